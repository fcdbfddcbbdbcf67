// The single text input. It is positioned over the cursor, and is visible only while typing.

import { getCellText } from "./cells.js";
import { cursor, getCurrentElement, getCurrentView } from "./cursor.js";
import { formatPercent, getElement, throttleToFrame } from "./dom.js";

/** The input element. */
export const field = getElement("field");
const measuringContext = new OffscreenCanvas(1, 1).getContext("2d");
let announcedArticle = null;

/** Return whether the field is visible and holds uncommitted text. */
export const isTyping = () => field.classList.contains("typing");
/** Give the field the keyboard focus, without scrolling. */
export const focusField = () => field.focus({ preventScroll: true });

/** Show the field, with the value `text`. */
export function startTyping(text = field.value) {
  if (text !== field.value) field.value = text;
  field.classList.add("typing");
  positionField();
}

/** Start typing from the cell's current value, with the caret at its end. */
export function startEditing() {
  focusField();
  if (isTyping()) return;
  field.setSelectionRange(field.value.length, field.value.length);
  startTyping();
}

/** Hide the field, and return its value. */
export function stopTyping() {
  field.classList.remove("typing");
  // A key that arrives before the cursor has moved must replace this value, not extend it.
  field.select();
  return field.value;
}

/** Move the field to the cursor and, unless the user is typing, load the cell's value. */
export function updateField() {
  positionField();
  if (isTyping()) return;
  field.value = getCellText(getCurrentView(), cursor);
  // Typing replaces a gloss, but appends to a translation.
  field.setSelectionRange(cursor.word === null ? field.value.length : 0, field.value.length);
  announceCell();
}

// Measuring forces a layout, so it is deferred until all DOM changes have been made.
const positionField = throttleToFrame(() => {
  if (!getCurrentView()) return;
  const container = getElement("sheet").getBoundingClientRect();
  const cell = getCurrentElement().getBoundingClientRect();
  if (isTyping()) measuringContext.font = getComputedStyle(field).font;
  const preferredWidth = Math.max(
    cell.width + 6,
    isTyping() ? measuringContext.measureText(field.value).width + 30 : 0,
  );
  const width = Math.min(preferredWidth, container.width - 12);
  const isRightToLeft = getCurrentElement().closest(".igt-record").dir === "rtl";
  const left = (isRightToLeft ? cell.right + 6 - width : cell.left) - container.left;
  const { bottom } = getCurrentElement().closest("article").getBoundingClientRect();
  Object.assign(field.style, {
    top: `${cell.top - container.top}px`,
    left: `${Math.max(6, Math.min(left, container.width - width - 6))}px`,
    width: `${width}px`,
    height: `${cell.height + 6}px`,
  });
  getElement("choices").style.top = `calc(${bottom - container.top}px - 1.9rem)`;
});

/** Describe the cell in the live region. The focus never moves, so a screen reader needs this. */
function announceCell() {
  const view = getCurrentView();
  const word = view.words[cursor.word];
  const morpheme = word?.morphemes[cursor.slot];
  const unit = morpheme ?? word;
  const wordLabel =
    word && `${cursor.slot === null ? "Morphemes" : "Part of speech"} of ${word.text}`;
  const label = (morpheme ? `Gloss of ${morpheme.form}` : wordLabel) ?? "Translation";
  field.setAttribute("aria-label", label);
  const isGuess = morpheme ? morpheme.mark : word?.status;
  const guessStatus = isGuess ? `, ${unit.isDoubt ? "doubtful" : "guess"}` : "";
  const confidence = isGuess && unit.confidence ? ` ${formatPercent(unit.confidence)}` : "";
  const parts = [`${label}: ${field.value || "none"}${guessStatus}${confidence}.`];
  const article = getCurrentElement().closest("article");
  if (article !== announcedArticle) {
    const words = view.words.map(({ form, gloss }) => `${form}: ${gloss}`).join(", ");
    const content = view.problem ? `not aligned, ${view.problem}` : words;
    parts.unshift(`${article.ariaLabel}, ${view.state}. ${content}. ${view.translation}`);
  }
  announcedArticle = article;
  if (!getElement("spoken").textContent.endsWith(parts.join(" "))) {
    getElement("spoken").textContent = parts.join(" ");
  }
}
