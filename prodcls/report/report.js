const headings = [...document.querySelectorAll(".headings button")];

function compare(a, b, order) {
  if (!("value" in a.dataset)) return order * a.textContent.localeCompare(b.textContent);
  const [x, y] = [a.dataset.value, b.dataset.value];
  // Categories with no score come last in either order.
  return x === "" || y === "" ? (x === "") - (y === "") : order * (x - y);
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const order = heading.dataset.order === "1" ? -1 : 1;
  for (const other of headings) delete other.dataset.order;
  heading.dataset.order = order;
  const cell = (item) => item.querySelector(".row").children[column];
  for (const family of document.querySelectorAll(".tree ul")) {
    family.append(...[...family.children].sort((a, b) => compare(cell(a), cell(b), order)));
  }
}));

for (const [id, open] of [["open-all", true], ["close-all", false]]) {
  document.getElementById(id).addEventListener("click", () => {
    for (const details of document.querySelectorAll(".tree details")) details.open = open;
  });
}
