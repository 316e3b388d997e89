// Gives answers, and keeps what is needed to take them back.

import { byId, call, counted } from "./common.js";
import { addCategory } from "./picker.js";

const steps = [];

export function record(message, takeBack) {
  steps.push(takeBack);
  byId("last").textContent = message;
  byId("undo").disabled = false;
}

// The server replies once the answer is on disk, and only then does the page show it as taken.
export async function answer(rows, { path, isNew = false }, name) {
  const taken = await call("answer", { rows, path, is_new: isNew });
  addCategory(taken.path);
  const what = rows.length === 1 && name ? name : counted(rows.length, "product");
  record(`✓ ${taken.path.at(-1)}: ${what}`, async () => {
    await call("undo", { key: taken.undo });
    return rows[0];
  });
}

// Returns the row of the product that is open again.
export async function undo() {
  if (!steps.length) return undefined;
  const row = await steps.at(-1)();
  steps.pop();
  byId("last").textContent = "Undone.";
  byId("undo").disabled = !steps.length;
  return row;
}
