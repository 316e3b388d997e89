// One product at a time, and the progress.

import { byId, call, counted, element, exclusively, pathElement, percent } from "./common.js";
import { answer, record } from "./history.js";
import { pickCategory } from "./picker.js";

const skipped = new Set();
let current = {};
let isExplaining = false;

const likeBoxes = () => [...byId("like").querySelectorAll("input")];

// Shows the next question, or that about `row`.
export async function showQuestion(row) {
  current = await call("question", { skipped: [...skipped], row });
  const { total, settled, remaining, product } = current;
  byId("progress").value = settled / total;
  byId("settled").textContent = `${settled.toLocaleString("en")} of ${counted(total, "product")} settled.`;
  byId("remaining").textContent = remaining ? `About ${counted(remaining, "answer")} to go.` : "";
  byId("asking").hidden = !product;
  byId("finished").hidden = Boolean(product);
  byId("finished-title").textContent = remaining ? "Only skipped products are left" : "Every product is settled";
  byId("unskip").hidden = !remaining;
  if (!product) return;
  byId("name").textContent = product.name || "(no name)";
  byId("extra").textContent = [`id ${product.id}`, product.extra].filter(Boolean).join(" · ");
  byId("description").textContent = product.description;
  byId("candidates").replaceChildren(...current.candidates.map(candidateElement));
  byId("like").replaceChildren(...current.like.map(likeElement));
  showGroup();
  if (!byId("questions").hidden) {
    byId("question").focus({ preventScroll: true });
    explain();
  }
}

function candidateElement({ path, confidence }, number) {
  const button = element(
    "button",
    { className: "candidate", onclick: () => choose(number) },
    element("kbd", {}, String(number + 1)),
    pathElement(path),
    element("span", { className: "chance" }, percent(confidence)),
    element("span", { className: "why" }),
  );
  return element("li", {}, button);
}

function likeElement({ row, name }) {
  const box = element("input", { type: "checkbox", value: row, onchange: showGroup });
  return element("li", {}, element("label", {}, box, element("span", { dir: "auto" }, name)));
}

function showGroup() {
  const boxes = likeBoxes();
  const ticked = boxes.filter((box) => box.checked).length;
  const group = byId("group");
  group.disabled = !boxes.length;
  group.checked = ticked > 0;
  group.indeterminate = ticked > 0 && ticked < boxes.length;
  let text = boxes.length ? `Answer ${boxes.length} more with it` : "None is much like it";
  if (ticked) text = `${ticked} more will get this answer`;
  byId("group-text").textContent = text;
}

// One request at a time, so that quick answers leave no queue of stale ones behind.
async function explain() {
  if (isExplaining || !current.product) return;
  isExplaining = true;
  const asked = current;
  const paths = asked.candidates.map(({ path }) => path);
  const { reasons = [] } = await call("reasons", { row: asked.product.row, paths }).catch(() => ({}));
  isExplaining = false;
  if (asked !== current) return explain();
  const lines = byId("candidates").querySelectorAll(".why");
  reasons.forEach(({ words, similar }, number) => {
    const like = similar.length ? `like ${similar.map((name) => `“${name}”`).join(", ")}` : "";
    lines[number].replaceChildren(...words.map((word) => element("mark", {}, word)), like);
    lines[number].title = like;
  });
}

async function give(category) {
  const others = likeBoxes().filter((box) => box.checked).map((box) => Number(box.value));
  await answer([current.product.row, ...others], category, current.product.name);
  await showQuestion();
}

function choose(number) {
  const candidate = current.candidates?.[number];
  if (candidate) exclusively(() => give(candidate));
}

async function chooseAnother() {
  if (!current.product || document.body.ariaBusy) return;
  const category = await pickCategory();
  if (category) exclusively(() => give(category));
}

function skip() {
  if (!current.product) return;
  const { row, name } = current.product;
  exclusively(() => {
    skipped.add(row);
    record(`Skipped: ${name}`, () => {
      skipped.delete(row);
      return row;
    });
    return showQuestion();
  });
}

byId("other").onclick = chooseAnother;
byId("skip").onclick = skip;
byId("group").onchange = ({ target }) => {
  for (const box of likeBoxes()) box.checked = target.checked;
  showGroup();
};
byId("unskip").onclick = () => {
  skipped.clear();
  exclusively(showQuestion);
};

export const questionKeys = {
  ...Object.fromEntries([1, 2, 3, 4, 5].map((key) => [key, () => choose(key - 1)])),
  enter: () => choose(0),
  "/": chooseAnother,
  s: skip,
  g: () => byId("group").click(),
};
