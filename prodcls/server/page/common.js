// Calls to the server, and building elements. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function pathElement(path) {
  const above = path.slice(0, -1).map((step) => `${step} › `).join("");
  const parts = [element("span", { className: "above" }, above), element("b", {}, path.at(-1))];
  return element("span", { dir: "auto" }, ...parts);
}

export const counted = (count, one, several = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : several}`;

// Rounded down, so that only a certainty shows as 100%.
export const percent = (share) => (share < 0.01 ? "<1%" : `${Math.floor(100 * share)}%`);

export async function call(name, body = {}) {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("prodcls does not answer. Earlier answers are kept: start `prodcls review` again.");
  });
  const content = await response.json();
  if (!response.ok) throw new Error(content.error);
  return content;
}

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

// Runs one change at a time. A key that is pressed meanwhile would answer an unseen product.
export async function exclusively(action) {
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  try {
    showError(null);
    await action();
  } catch (error) {
    showError(error);
  } finally {
    document.body.ariaBusy = null;
  }
}
