// Downloads the file to import, and says what is in it.

import { byId, call, counted, element, exclusively } from "./common.js";

function download(name, content) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  element("a", { href, download: name }).click();
}

function offerElement({ threshold, filled, wrong }, isGeneral) {
  const text = `Also fill ${counted(filled, "product")}, with about ${Math.max(1, Math.round(wrong))} wrong`;
  return element("p", {}, element("button", { onclick: () => save(isGeneral, threshold) }, text));
}

export function save(isGeneral, threshold) {
  return exclusively(async () => {
    const file = await call("save", { threshold });
    const hasChanges = file.filled + file.corrected > 0;
    if (hasChanges) download(file.name, file.content);
    const corrected = file.corrected ? ` and corrects ${file.corrected.toLocaleString("en")}` : "";
    const lines = [
      hasChanges && `It fills in ${counted(file.filled, "category", "categories")}${corrected}.`,
      file.broader && `Of those, ${file.broader} are broader ones, since the exact category is in doubt.`,
      file.to_review && `${counted(file.to_review, "product is", "products are")} still open.`,
      ...Object.entries(file.unwritten).map(([why, count]) => `${counted(count, "product")} left because ${why}.`),
      hasChanges && file.is_whole && "It is the whole file. Importing it also sets stock and prices to those in it.",
      isGeneral && "Confidence is a general estimate, from other shops, so look over the products first.",
      file.offers.length && "The model's labels cannot vouch for 95% accuracy, so only your answers are filled in.",
    ];
    byId("saved-title").textContent = hasChanges ? `Saved ${file.name}` : "There is nothing to import yet";
    byId("saved-text").replaceChildren(
      ...(hasChanges && file.advice ? [element("p", {}, element("b", {}, file.advice))] : []),
      ...lines.filter(Boolean).map((line) => element("p", {}, line)),
      ...file.offers.map((offer) => offerElement(offer, isGeneral)),
    );
    if (!byId("saved").open) byId("saved").showModal();
  });
}
