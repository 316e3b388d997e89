// The labels that are probably wrong, and the categories that may be one.

import { byId, call, counted, element, exclusively, pathElement, percent } from "./common.js";
import { answer } from "./history.js";
import { pickCategory } from "./picker.js";

async function showList(id, describe) {
  const [note, list] = byId(id).children;
  if (!note.textContent) note.textContent = "Checking each label with a model that never saw it…";
  const { text, items } = describe(await call(id));
  note.textContent = text;
  list.replaceChildren(...items.map((parts) => element("li", { className: "card" }, ...parts)));
}

// After the list is drawn again, the focus goes to the item that has moved into this one's place.
function button(text, id, change) {
  const onclick = async ({ target }) => {
    const list = byId(id).lastElementChild;
    const place = [...list.children].indexOf(target.closest("li"));
    const give = await change();
    if (!give) return;
    exclusively(async () => {
      await answer(...give);
      await (id === "suspects" ? showSuspects() : showDuplicates());
      list.children[place]?.querySelector("button").focus();
    });
  };
  return element("button", { onclick }, text);
}

function suspectParts({ row, name, category, suggestion, suspicion }) {
  const another = async () => {
    const chosen = await pickCategory();
    return chosen && [[row], chosen, name];
  };
  return [
    element("h3", { dir: "auto" }, name),
    element("p", {}, "Is in ", pathElement(category)),
    element("p", {}, "Looks like ", pathElement(suggestion), ` (${percent(suspicion)} that the label is wrong)`),
    element(
      "div",
      { className: "actions" },
      button("Accept", "suspects", () => [[row], { path: suggestion, isNew: true }, name]),
      button("Dismiss", "suspects", () => [[row], { path: category }, name]),
      button("Another category", "suspects", another),
    ),
  ];
}

function duplicateParts({ smaller, larger, reason, rows, size }) {
  const text = `Move the ${counted(rows.length, "product")} to “${larger.at(-1)}”`;
  return [
    element("p", {}, pathElement(smaller), ` (${counted(rows.length, "product")})`),
    element("p", {}, pathElement(larger), ` (${counted(size, "product")})`),
    element("p", { className: "muted" }, reason),
    element("div", { className: "actions" }, button(text, "duplicates", () => [rows, { path: larger, isNew: true }])),
  ];
}

export const showSuspects = () =>
  showList("suspects", ({ count, rows, note }) => ({
    text: note || `${counted(count, "label")} in the file may be wrong. One that you dismiss stays dismissed.`,
    items: rows.map(suspectParts),
  }));

export const showDuplicates = () =>
  showList("duplicates", ({ pairs }) => ({
    text: `${counted(pairs.length, "pair")} of categories may be one category.`,
    items: pairs.map(duplicateParts),
  }));
