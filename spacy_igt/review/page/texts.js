// The list of texts, each with its count of finished sentences.

import { createBidiText, createButton, createElement, getElement } from "./dom.js";
import { openSentence } from "./mouse.js";
import { pageState } from "./sheet.js";

let renderedKey = null;
let latestTexts = [];

/** Show `texts`, by default those of the last call, and highlight the current one. */
export function showTexts(texts = latestTexts) {
  latestTexts = texts;
  const key = JSON.stringify(texts.map(({ file, name, start }) => [file, name, start]));
  // The buttons are reused if possible, because one of them may have the focus.
  if (key !== renderedKey) getElement("texts").replaceChildren(...texts.map(createTextItem));
  renderedKey = key;
  texts.forEach(({ file, start, size, finished }, index) => {
    const button = getElement("texts").children[index].firstChild;
    const isCurrent = file === pageState.file && start === pageState.start;
    const countLabel = `${finished}/${size}`;
    if (button.ariaCurrent !== String(isCurrent)) {
      button.ariaCurrent = isCurrent;
      if (isCurrent) button.scrollIntoView({ block: "nearest" });
    }
    if (button.lastChild.textContent === countLabel) return;
    button.lastChild.textContent = countLabel;
    button.querySelector("progress").value = finished / size;
  });
}

function createTextItem({ name }, index) {
  const openText = () => openSentence(latestTexts[index].file, latestTexts[index].next);
  const progress = createElement("progress", { "aria-hidden": true });
  const children = [createBidiText(name), progress, createElement("small")];
  return createElement("li", {}, createButton(openText, { title: name }, ...children));
}

/** Make the up and down arrow keys move the focus through the list. */
export function initTextList() {
  getElement("texts").addEventListener("keydown", (event) => {
    const sibling = { ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key];
    if (!sibling) return;
    event.preventDefault();
    event.target.closest("li")[sibling]?.firstChild.focus();
  });
}
