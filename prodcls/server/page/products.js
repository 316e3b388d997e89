// The table of all products.

import { byId, call, counted, element, exclusively, pathElement, percent, showError } from "./common.js";
import { answer } from "./history.js";
import { pickCategory } from "./picker.js";
import { showQuestion } from "./questions.js";

const TYPING_PAUSE_MS = 200;
let path = null;
let page = 0;
let latest = 0;
let typing = 0;

const boxes = () => [...byId("product-rows").querySelectorAll("input")];
const tickedRows = () => boxes().filter((box) => box.checked).map((box) => Number(box.value));

export async function showProducts() {
  const request = ++latest;
  const filters = { search: byId("search").value.trim(), status: byId("status").value, path, page };
  const found = await call("products", { ...filters, below: Number(byId("below").value) });
  if (request !== latest) return;
  page = found.page;
  byId("product-rows").replaceChildren(...found.rows.map(rowElement));
  const first = page * found.page_size;
  const last = first + found.rows.length;
  const range = `${first + 1} to ${last} of ${counted(found.count, "product")}, the least sure first`;
  byId("paging").textContent = found.count ? range : "No product passes these filters.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last >= found.count;
  byId("tick-all").checked = false;
  showTicks();
}

function rowElement(product, number) {
  const { row, id, name, status, confidence } = product;
  const box = element("input", { type: "checkbox", value: row, ariaLabel: name, onchange: showTicks });
  const onclick = () => move([row], product, number);
  const state = ["open", "sure"].includes(status) ? `${status}, ${percent(confidence)}` : status;
  return element(
    "tr",
    {},
    element("td", {}, box),
    element("td", {}, element("bdi", {}, name), element("small", {}, id)),
    element("td", {}, element("button", { title: "Change the category", onclick }, pathElement(product.path))),
    element("td", { className: status }, state),
  );
}

function showTicks() {
  byId("move").disabled = !tickedRows().length;
}

async function move(rows, product, number = 0) {
  const category = await pickCategory({ start: product?.path.slice(0, -1) });
  if (!category) return;
  exclusively(async () => {
    await answer(rows, category, product?.name);
    await Promise.all([showProducts(), showQuestion()]);
    byId("product-rows").querySelectorAll("button")[number]?.focus();
  });
}

function turnTo(number) {
  page = number;
  showProducts().catch(showError);
}

function filterBy(category) {
  path = category?.path ?? null;
  byId("filter-category").textContent = path ? `In ${path.at(-1)}` : "Any category";
  byId("clear-category").hidden = !path;
  turnTo(0);
}

byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => turnTo(0), TYPING_PAUSE_MS);
};
byId("status").onchange = byId("below").onchange = () => turnTo(0);
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
byId("filter-category").onclick = async () => filterBy((await pickCategory({ mayAdd: false })) ?? { path });
byId("clear-category").onclick = () => filterBy(null);
byId("move").onclick = () => move(tickedRows());
byId("tick-all").onchange = ({ target }) => {
  for (const box of boxes()) box.checked = target.checked;
  showTicks();
};
