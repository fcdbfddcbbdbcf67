// A cell is one editable value of a sentence, as {word, slot}. `word` is a word index, or null for
// the translation. `slot` is a morpheme index for a gloss, POS_SLOT for the part of speech, or null
// for the word's segmentation. A view is the server's data for one sentence (see view.py).

/** The slot of a word's part of speech, which sorts after all its glosses. */
export const POS_SLOT = Number.MAX_SAFE_INTEGER;
/** The cell of the translation. */
export const TRANSLATION_CELL = { word: null, slot: null };

const hasPosCell = (word) => word.tag !== null && !word.isPunctuation;

/** Return the row of a word's cell: 0 for its segmentation, 1 for a gloss, 2 for its POS. */
export const getRowIndex = ({ slot }) => (slot === null ? 0 : slot === POS_SLOT ? 2 : 1);

/** Return the cells of the words of `view` in reading order, each word before its glosses. */
export function listCells(view) {
  return view.words.flatMap((word, wordIndex) => {
    const glossSlots = word.isPunctuation ? [] : word.morphemes.keys();
    const slots = [null, ...glossSlots, ...(hasPosCell(word) ? [POS_SLOT] : [])];
    return slots.map((slot) => ({ word: wordIndex, slot }));
  });
}

/** Return the cells of `view` whose value is missing or is a low-confidence guess. */
export function listUncertainCells(view) {
  return listCells(view).filter((cell) => {
    const word = view.words[cell.word];
    return cell.slot === null ? word.isDoubt : word.morphemes[cell.slot]?.isDoubt;
  });
}

/** Return the first uncertain cell of `view`, or else its first gloss, or else its translation. */
export const getInitialCell = (view) =>
  listUncertainCells(view)[0] ??
  listCells(view).find(({ slot }) => slot !== null) ??
  TRANSLATION_CELL;

/** Return a negative number if cell `a` precedes cell `b`, and 0 if they are the same. */
export const compareCells = (a, b) =>
  (a.word ?? Number.MAX_SAFE_INTEGER) - (b.word ?? Number.MAX_SAFE_INTEGER) ||
  (a.slot ?? -1) - (b.slot ?? -1);

/** Return the cell of `view` that is closest to the given one, which an edit may have removed. */
export function clampCell(view, { word, slot }) {
  if (word === null || !view.words.length) return TRANSLATION_CELL;
  const wordIndex = Math.min(word, view.words.length - 1);
  const { isPunctuation, morphemes } = view.words[wordIndex];
  if (slot === POS_SLOT && hasPosCell(view.words[wordIndex])) return { word: wordIndex, slot };
  const isForm = slot === null || isPunctuation;
  return { word: wordIndex, slot: isForm ? null : Math.min(slot, morphemes.length - 1) };
}

/** Return the value of a cell of `view`. */
export function getCellText(view, { word, slot }) {
  if (word === null) return view.translation;
  if (slot === POS_SLOT) return view.words[word].tag;
  return slot === null ? view.words[word].form : view.words[word].morphemes[slot].gloss;
}

/** Return the element that displays a cell of the sentence in `article`. */
export function getCellElement(article, { word, slot }) {
  if (word === null) return article.querySelector(".igt-translation");
  const column = article.querySelectorAll(".igt-word")[word];
  if (slot === POS_SLOT) return column.querySelector(".igt-pos");
  const gloss = slot === null ? null : column.querySelector(`[data-slot="${slot}"]`);
  return gloss ?? column.querySelector(".igt-form");
}

/** Return the cell that contains the element `target`, or null. */
export function findCell(target) {
  const column = target.closest(".igt-word");
  if (!column) return target.closest(".igt-translation") && TRANSLATION_CELL;
  const slot = target.closest(".igt-pos") ? POS_SLOT : target.closest("[data-slot]")?.dataset.slot;
  const word = [...column.parentElement.children].indexOf(column);
  return { word, slot: slot === undefined ? null : Number(slot) };
}
