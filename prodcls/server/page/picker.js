// A dialog to search and browse the tree. It draws only what it shows, so its size does not matter.

import { byId, element, pathElement } from "./common.js";

const MOST_MATCHES = 60;
const nodes = new Map();
const children = new Map();
const dialog = byId("picker");
const search = byId("picker-search");
const list = byId("picker-list");
let place = [];
let options = [];
let selected = 0;
let allowsNew = true;
let chosen = null;

const keyOf = (path) => JSON.stringify(path);
const plain = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();

export function addCategory(path) {
  if (!path.length || nodes.has(keyOf(path))) return;
  const parent = path.slice(0, -1);
  addCategory(parent);
  const node = { path, text: plain(path.join(" > ")), last: plain(path.at(-1)) };
  nodes.set(keyOf(path), node);
  if (!children.has(keyOf(parent))) children.set(keyOf(parent), []);
  children.get(keyOf(parent)).push(node);
}

function matches(query) {
  const steps = query.split(/[>›]/).map((step) => step.trim()).filter(Boolean);
  const wanted = plain(steps.join(" > "));
  const words = wanted.split(/[\s>]+/).filter(Boolean);
  const found = [];
  for (const node of nodes.values()) {
    if (!words.every((word) => node.text.includes(word))) continue;
    const missed = words.filter((word) => !node.last.includes(word)).length;
    const isExact = node.last === wanted || node.text === wanted;
    const closeness = isExact ? -1 : missed + (node.last.startsWith(words[0]) ? 0 : 0.5);
    found.push({ ...node, rank: 1000 * closeness + 10 * node.path.length + node.last.length });
  }
  const best = found.sort((a, b) => a.rank - b.rank).slice(0, MOST_MATCHES);
  const isNew = allowsNew && steps.length && !best.some((node) => node.text === wanted);
  return isNew ? [...best, { path: steps, isNew }] : best;
}

function optionElement(option, number) {
  const item = element("li", { id: `option-${number}`, role: "option", onclick: () => choose(option) });
  const shown = pathElement(search.value.trim() ? option.path : option.path.slice(-1));
  item.append(option.isNew ? element("span", {}, "+ Add a new category: ", shown) : shown);
  const below = children.get(keyOf(option.path));
  if (below) {
    const onclick = (event) => {
      event.stopPropagation();
      browse(option.path);
    };
    const ariaLabel = `Open ${option.path.at(-1)}`;
    item.append(element("button", { tabIndex: -1, ariaLabel, onclick }, `${below.length} ›`));
  }
  return item;
}

function draw() {
  const query = search.value.trim();
  options = query ? matches(query) : (children.get(keyOf(place)) ?? []);
  list.replaceChildren(...options.map(optionElement));
  byId("picker-up").disabled = !query && !place.length;
  byId("picker-place").textContent = query ? "Matches" : place.join(" › ") || "All categories";
  // A misspelling and Enter must not add a category, so that takes a step of its own.
  select(options[0]?.isNew ? -1 : 0);
}

function select(number) {
  list.children[selected]?.setAttribute("aria-selected", "false");
  selected = number;
  list.children[selected]?.setAttribute("aria-selected", "true");
  list.children[selected]?.scrollIntoView({ block: "nearest" });
  search.setAttribute("aria-activedescendant", list.children[selected]?.id ?? "");
}

function browse(path) {
  place = path;
  search.value = "";
  search.focus();
  draw();
}

function choose(option) {
  chosen = option;
  dialog.close();
}

search.oninput = draw;
byId("picker-up").onclick = () => browse(search.value ? place : place.slice(0, -1));
search.onkeydown = (event) => {
  const option = options[selected];
  const isAtEnd = search.selectionStart === search.value.length;
  const action = {
    ArrowDown: () => select((selected + 1) % options.length),
    ArrowUp: () => select((Math.max(selected, 0) || options.length) - 1),
    ArrowRight: isAtEnd && option && children.has(keyOf(option.path)) && (() => browse(option.path)),
    ArrowLeft: !search.value && (() => browse(place.slice(0, -1))),
    Enter: () => option && choose(option),
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  event.stopPropagation();
  action();
};

// Resolves to { path, isNew }, or to null if the dialog is cancelled.
export function pickCategory({ start = [], mayAdd = true } = {}) {
  allowsNew = mayAdd;
  chosen = null;
  dialog.showModal();
  browse(start);
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(chosen);
  });
}
