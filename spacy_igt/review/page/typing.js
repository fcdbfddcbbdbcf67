// Converts input to edits: text that is typed over a cell, and a choice that a digit picks.

import { enqueueTask, showError } from "./api.js";
import { POS_SLOT, getRowIndex } from "./cells.js";
import {
  getCurrentChoices,
  getSelectedChoice,
  invalidateChoices,
  updateCompletions,
} from "./choices.js";
import { cursor, renderCursor } from "./cursor.js";
import { showMessage } from "./dom.js";
import { discardLastEdit, submitEdit } from "./edits.js";
import { field, isTyping, startTyping, stopTyping } from "./field.js";
import { refreshVisibleSentences } from "./sheet.js";

// Set if the last key was a digit, which may turn out to be the start of a gloss such as 3SG.
let lastDigit = null;

/** Stop treating the last digit as the possible start of a gloss. */
export function clearLastDigit() {
  lastDigit = null;
}

/** Apply the choice numbered `key`, or start typing that digit if there is no such choice. */
export function pickByDigit(key) {
  const digit = (lastDigit = { key, hasEdited: false });
  enqueueTask(async () => {
    const choice = (await getCurrentChoices())[Number(key) - 1];
    if (choice) digit.hasEdited = await applyChoice(choice);
    else if (digit === lastDigit) {
      clearLastDigit();
      startTyping(key);
    }
  });
}

/** Submit a choice for the cell at the cursor, and return whether the sentence changed. */
export async function applyChoice({ form, gloss }) {
  const response = await (form
    ? submitEdit("segment", { text: form, glosses: gloss })
    : submitEdit(cursor.slot === POS_SLOT ? "tag" : "gloss", { text: gloss }));
  return response.hasChanged;
}

/** Handle the field's input `event`. Text after a digit undoes its pick, and follows that digit. */
export function handleInput(event) {
  const digit = lastDigit;
  clearLastDigit();
  if (digit && event.inputType === "insertText") {
    field.value = digit.key + field.value;
    enqueueTask(() => digit.hasEdited && discardLastEdit());
  }
  startTyping();
  enqueueTask(() => {
    if (isTyping()) updateCompletions().catch(showError);
  });
}

/** If the user is typing, submit the selected completion or else the typed text. */
export function commitTyping() {
  if (!isTyping()) return;
  const completion = getSelectedChoice();
  const text = stopTyping();
  enqueueTask(() => submitText(completion?.gloss ?? text));
}

/** Discard the typed text, and show the cell's value again. */
export function cancelTyping() {
  stopTyping();
  invalidateChoices();
  enqueueTask(() => {
    renderCursor();
    refreshVisibleSentences();
  });
}

/** Set the cell at the cursor to `text`. On an error, keep `text` in the field or the message. */
async function submitText(text) {
  const action =
    cursor.word === null ? "translate" : ["segment", "gloss", "tag"][getRowIndex(cursor)];
  invalidateChoices();
  try {
    const { slip: spelling } = await submitEdit(action, { text });
    if (spelling) {
      showMessage(`“${text}” may be a typo for “${spelling}”. To undo it, press Ctrl+Z.`, true);
    }
  } catch (error) {
    if (error.isStale) error.message += ` You had typed: ${text}`;
    else if (!isTyping()) startTyping(text);
    throw error;
  }
}
