// Starts the page, and routes its views and keys.

import { showDuplicates, showSuspects } from "./checks.js";
import { byId, call, exclusively, showError } from "./common.js";
import { undo } from "./history.js";
import { addCategory } from "./picker.js";
import { showProducts } from "./products.js";
import { questionKeys, showQuestion } from "./questions.js";
import { save } from "./saving.js";

const views = { questions: showQuestion, products: showProducts, suspects: showSuspects, duplicates: showDuplicates };
let view = "questions";

function open(name) {
  view = name;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    byId(tab.dataset.view).hidden = tab.dataset.view !== name;
  }
  return views[name]();
}

function takeBack() {
  exclusively(async () => {
    await showQuestion(await undo());
    if (view !== "questions") await views[view]();
  });
}

document.onkeydown = (event) => {
  const { target, key } = event;
  const isTyping = target.matches("input:not([type=checkbox]), select");
  const isPressing = key === "Enter" && target.matches("button");
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || isPressing || isModified || event.repeat || document.querySelector("dialog[open]")) return;
  const action = { ...(view === "questions" && questionKeys), u: takeBack }[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
};
for (const tab of document.querySelectorAll("[data-view]")) {
  tab.onclick = () => open(tab.dataset.view).catch(showError);
}
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}
byId("undo").onclick = takeBack;
window.onhashchange = () => location.reload(); // A new token, after a restart on the same port.

exclusively(async () => {
  const { nodes, file, is_general: isGeneral } = await call("categories");
  nodes.forEach(addCategory);
  byId("file").textContent = file;
  byId("save").onclick = () => save(isGeneral);
  await open(view);
});
