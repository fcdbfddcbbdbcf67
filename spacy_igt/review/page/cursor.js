// The cursor and its movements. A location is {file, sentence}, both indices. A `step` is 1 or -1.

import { requestJson } from "./api.js";
import {
  POS_SLOT,
  TRANSLATION_CELL,
  clampCell,
  compareCells,
  getCellElement,
  getInitialCell,
  getRowIndex,
  listCells,
  listUncertainCells,
} from "./cells.js";
import { showMessage, throttleToFrame } from "./dom.js";
import {
  getArticle,
  getView,
  isLoaded,
  listUnfinishedIndices,
  loadPage,
  pageState,
  refreshSentences,
} from "./sheet.js";

/** The index of the current sentence, and the `word` and `slot` of the current cell. */
export const cursor = { sentence: null, ...TRANSLATION_CELL };
/** The functions to call when the cursor has moved, or its cell may have changed. */
export const cursorListeners = [];

/** Return the view of the sentence at the cursor. */
export const getCurrentView = () => getView(cursor.sentence);
/** Return the location of the sentence at the cursor. */
export const getCurrentLocation = () => ({ file: pageState.file, sentence: cursor.sentence });
/** Return the element of the cell at the cursor. */
export const getCurrentElement = () => getCellElement(getArticle(cursor.sentence), cursor);

/** Clamp the cursor to an existing cell, highlight that cell, and call `cursorListeners`. */
export function renderCursor() {
  if (!getCurrentView()) return;
  Object.assign(cursor, clampCell(getCurrentView(), cursor));
  for (const [className, element] of [
    ["cursor", getCurrentElement()],
    ["current", getArticle(cursor.sentence)],
  ]) {
    const previous = document.querySelector(`.${className}`);
    if (previous !== element) previous?.classList.remove(className);
    element.classList.add(className);
  }
  for (const listener of cursorListeners) listener();
}

/** Move the cursor to a cell of the loaded sentence at `sentenceIndex`, and scroll to it. */
export function moveCursor(sentenceIndex, { word, slot }) {
  Object.assign(cursor, { sentence: sentenceIndex, word, slot });
  renderCursor();
  scrollToCursor();
}

const scrollToCursor = throttleToFrame(() => getCurrentView() && scrollToSentence(cursor.sentence));

/** Store the cursor's location in the URL fragment, so that Back and a reload return to it. */
export function storeLocationInUrl() {
  const hash = `#${pageState.file}/${cursor.sentence}`;
  if (getCurrentView() && hash !== location.hash) history.replaceState(history.state, "", hash);
}

/** Go to the location `target`, loading its page if needed. `pickCell` maps its view to a cell. */
export async function navigateTo(target, pickCell = getInitialCell) {
  if (!isLoaded(target)) {
    await loadPage(target);
    moveCursor(target.sentence, TRANSLATION_CELL);
    showMessage("Glossing…");
    await refreshSentences([target.sentence]);
    showMessage("");
  }
  await refreshSentences([target.sentence]);
  moveCursor(target.sentence, pickCell(getView(target.sentence)));
}

/** Load the page of the location `target` again, as after the server has reloaded its file. */
export async function reloadPage(target = getCurrentLocation()) {
  const cell = { ...cursor };
  pageState.file = null;
  await navigateTo(target, () => cell).catch(async () => navigateTo(await requestJson("start")));
}

/** Go `step` sentences on, unless that leaves the text. `pickCell` is as for `navigateTo`. */
export async function moveBySentence(step, pickCell) {
  const sentence = cursor.sentence + step;
  if (sentence >= pageState.start && sentence < pageState.stop) {
    await navigateTo({ file: pageState.file, sentence }, pickCell);
  }
}

/** Move along the row, to the right if `step` is 1, and at its end into the adjacent sentence. */
export async function moveHorizontally(step) {
  const isRightToLeft = getArticle(cursor.sentence).querySelector(".igt-record").dir === "rtl";
  const offset = isRightToLeft ? -step : step;
  const listRowCells = (view) =>
    listCells(view).filter((cell) => getRowIndex(cell) === getRowIndex(cursor));
  const cells = listRowCells(getCurrentView());
  const next = cells[cells.findIndex((cell) => !compareCells(cell, cursor)) + offset];
  if (cursor.word === null) return;
  const pickCell = (view) => listRowCells(view).at(offset > 0 ? 0 : -1) ?? TRANSLATION_CELL;
  if (next) moveCursor(cursor.sentence, next);
  else await moveBySentence(offset, pickCell);
}

/** Move one row, down if `step` is 1, and from the first or last row into the adjacent sentence. */
export async function moveByRow(step) {
  const { sentence, word, slot } = cursor;
  const { words } = getCurrentView();
  if (word === null) {
    if (step > 0) await moveBySentence(1, () => ({ word: 0, slot: null }));
    else if (words.length) moveCursor(sentence, getInitialCell(getCurrentView()));
    else await moveBySentence(-1, () => TRANSLATION_CELL);
  } else if (step > 0) {
    const isBelow = (cell) => cell.word === word && getRowIndex(cell) > getRowIndex(cursor);
    moveCursor(sentence, listCells(getCurrentView()).find(isBelow) ?? TRANSLATION_CELL);
  } else if (slot === null) await moveBySentence(-1, () => TRANSLATION_CELL);
  else moveCursor(sentence, { word, slot: slot === POS_SLOT ? 0 : null });
}

/** Move to this sentence's next uncertain cell in the direction of `step`. Return false if none. */
export function moveToUncertainCellInSentence(step) {
  const isAhead = (cell) => step * compareCells(cell, cursor) > 0;
  const cells = listUncertainCells(getCurrentView()).filter(isAhead);
  if (cells.length) moveCursor(cursor.sentence, cells.at(step > 0 ? 0 : -1));
  return cells.length > 0;
}

/** Move to the text's next uncertain cell or misaligned sentence in the direction of `step`. */
export async function moveToUncertainCell(step) {
  if (moveToUncertainCellInSentence(step)) return;
  const [origin, originCell] = [getCurrentLocation(), { ...cursor }];
  let index = cursor.sentence + step;
  while (index >= pageState.start && index < pageState.stop) {
    if (!getView(index)) await loadPage({ file: pageState.file, sentence: index });
    const batch = listUnfinishedIndices(index, step);
    await refreshSentences(batch);
    const match = batch
      .map(getView)
      .find((view) => view.problem || listUncertainCells(view).length);
    if (match) {
      const cell = listUncertainCells(match).at(step > 0 ? 0 : -1);
      return moveCursor(match.number, cell ?? TRANSLATION_CELL);
    }
    index = (batch.at(-1) ?? (step > 0 ? pageState.last : pageState.first)) + step;
  }
  await navigateTo(origin, () => originCell);
  showMessage(`This text has no ${step > 0 ? "later" : "earlier"} doubt.`);
}

/** Keep the sentence in the upper part of the viewport, so that the next ones are visible too. */
function scrollToSentence(sentenceIndex) {
  const main = document.querySelector("main");
  const viewport = main.getBoundingClientRect();
  const { top, bottom, height } = getArticle(sentenceIndex).getBoundingClientRect();
  if (height > viewport.height) getCurrentElement().scrollIntoView({ block: "nearest" });
  else if (top < viewport.top || bottom > viewport.top + 0.85 * viewport.height) {
    const margin = Math.min(0.15 * viewport.height, (viewport.height - height) / 2);
    main.scrollTop += top - viewport.top - margin;
  }
}
