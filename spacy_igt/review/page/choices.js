// The list under the current sentence: numbered choices for the cell, or completions while typing.

import { requestJson, showError } from "./api.js";
import { cursor, getCurrentLocation, getCurrentView } from "./cursor.js";
import { createBidiText, createElement, formatPercent, getElement } from "./dom.js";
import { field, isTyping } from "./field.js";
import { getCurrentOccurrences } from "./occurrences.js";
import { requestAfterEdit } from "./sheet.js";

const MAX_CHOICES = 9;
const listElement = getElement("choices");
// The list keeps its order until the cursor moves, so that a second digit picks what is displayed.
let cacheKey = null;
let choicesPromise = Promise.resolve([]);
let displayedChoices = [];
let selectedIndex = -1;

/** Return a promise of the cell's choices. Each has a `gloss`, and for a whole word a `form`. */
export const getCurrentChoices = () => choicesPromise;
/** Return the completion that was selected with the arrow keys, if any. */
export const getSelectedChoice = () => displayedChoices[selectedIndex];
/** Return the choice that the list element `item` displays. */
export const getItemChoice = (item) => displayedChoices[[...listElement.children].indexOf(item)];

/** Make the next `updateChoices` load the list again. */
export function invalidateChoices() {
  cacheKey = null;
}

/** Load and show the choices for the cell at the cursor, unless they are already displayed. */
export function updateChoices() {
  if (isTyping()) return;
  const view = getCurrentView();
  const word = view.words[cursor.word];
  const morpheme = word?.morphemes[cursor.slot];
  // A new guess gives a new list, but a value that the user has just picked from this one does not.
  const isGuess = morpheme?.mark || (cursor.slot === null && word?.status);
  const cellKey = JSON.stringify([getCurrentLocation(), cursor, morpheme?.form ?? word?.text]);
  const key =
    isGuess || !cacheKey?.startsWith(cellKey) ? cellKey + word?.form + word?.gloss : cacheKey;
  if (key === cacheKey) return;
  cacheKey = key;
  renderChoices(morpheme ? listModelChoices(morpheme) : []);
  const request = (choicesPromise = fetchChoices(view, word).catch(
    (error) => showError(error) ?? [],
  ));
  request.then((choices) => request === choicesPromise && !isTyping() && renderChoices(choices));
}

/** Load and show the completions of the gloss that is being typed. */
export async function updateCompletions() {
  const prefix = field.value;
  const form = getCurrentView().words[cursor.word]?.morphemes[cursor.slot]?.form;
  invalidateChoices();
  moveSelection(null);
  if (form === undefined) return renderChoices([]);
  const { completions, slip: spelling } = await requestJson("completions", { form, typed: prefix });
  if (!isTyping() || prefix !== field.value) return;
  const choices = completions
    .filter(([gloss]) => gloss !== spelling)
    .map(([gloss, count]) => ({ gloss, count }));
  renderChoices(spelling ? [{ gloss: spelling, isSpellingFix: true }, ...choices] : choices);
}

/** Move the selection through the completions by `step`, or clear it if `step` is null. */
export function moveSelection(step) {
  const stateCount = displayedChoices.length + 1;
  selectedIndex = step === null ? -1 : ((selectedIndex + 1 + step + stateCount) % stateCount) - 1;
  [...listElement.children].forEach((item, index) => {
    item.ariaSelected = index === selectedIndex;
  });
  field.setAttribute("aria-activedescendant", listElement.children[selectedIndex]?.id ?? "");
}

/** Return a morpheme's gloss and its alternatives. `chance` is the server's key for probability. */
function listModelChoices({ gloss, confidence, alternatives }) {
  const pairs = gloss ? [[gloss, confidence], ...alternatives] : alternatives;
  return pairs.map(([candidate, probability]) => ({ gloss: candidate, chance: probability }));
}

async function fetchChoices(view, word) {
  if (!word || word.isPunctuation) return [];
  if (!word.morphemes[cursor.slot]) {
    const { version, words } = view;
    const body = { ...getCurrentLocation(), word: cursor.word, version, words };
    return requestAfterEdit(cursor.slot === null ? "analyses" : "tags", body);
  }
  const choices = listModelChoices(word.morphemes[cursor.slot]);
  for (const { gloss, count } of await getCurrentOccurrences()) {
    const existing = choices.find((choice) => choice.gloss === gloss);
    if (existing) existing.count = count;
    else choices.push({ gloss, count });
  }
  return choices.slice(0, MAX_CHOICES);
}

function renderChoices(choices) {
  displayedChoices = choices;
  const items = choices.map(({ form, gloss, chance: probability, count, isSpellingFix }, index) =>
    createElement(
      "li",
      { id: `choice-${index}`, role: "option", class: isSpellingFix ? "slip" : "" },
      isSpellingFix && createElement("small", {}, "Did you mean"),
      !isTyping() && createElement("kbd", {}, String(index + 1)),
      form && createElement("i", {}, createBidiText(form)),
      createBidiText(gloss),
      createElement("small", {}, probability ? formatPercent(probability) : count && `${count}×`),
    ),
  );
  listElement.replaceChildren(...items);
  field.ariaExpanded = items.length > 0;
  moveSelection(null);
}
