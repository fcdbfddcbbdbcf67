// The user's commands and their keys. The toolbar and the help dialog are built from COMMANDS.

import { requestJson } from "./api.js";
import { POS_SLOT, getInitialCell } from "./cells.js";
import { invalidateChoices } from "./choices.js";
import {
  cursor,
  getCurrentLocation,
  getCurrentView,
  moveByRow,
  moveBySentence,
  moveCursor,
  moveHorizontally,
  moveToUncertainCell,
  moveToUncertainCellInSentence,
  navigateTo,
  renderCursor,
} from "./cursor.js";
import { getElement, showMessage } from "./dom.js";
import { redoEdit, submitEdit, undoEdit } from "./edits.js";
import { startEditing } from "./field.js";
import { openRepairDialog } from "./mending.js";
import { focusOccurrences } from "./occurrences.js";
import { togglePlayback } from "./player.js";
import { getView, listUnfinishedIndices, pageState } from "./sheet.js";

// The current sentence, and its version when the cursor entered it or Tab last stopped at its end.
let lastVisit = { locationKey: null, version: null };

/** Approve the current sentence and go to the next unfinished one, or repair a misaligned one. */
export async function approveSentence() {
  if (getCurrentView().problem) return openRepairDialog();
  const [nextIndex] = listUnfinishedIndices(cursor.sentence + 1);
  const [origin, isLast] = [getCurrentLocation(), nextIndex === undefined];
  const approval = submitEdit("approve", { also: isLast ? [] : [nextIndex] });
  // Move at once, so that the browser paints the next sentence while the model glosses it again.
  if (!isLast) moveCursor(nextIndex, getInitialCell(getView(nextIndex)));
  const { hasChanged, hasReloaded } = await approval.catch(async (error) => {
    if (!error.isStopped && !error.isStale) await navigateTo(origin);
    throw error;
  });
  if (hasReloaded) return;
  if (getView(origin.sentence).state !== "finished") {
    await navigateTo(origin);
    return showMessage("Some morphemes have no gloss yet. Type them, or wait for the model.");
  }
  if (!isLast) return navigateTo({ file: pageState.file, sentence: nextIndex });
  const next = await requestJson("next", getCurrentLocation());
  if (next && (next.isInText || !hasChanged)) return navigateTo(next);
  showMessage(
    next ? "This text is finished. Press Enter for the next one." : "Every text is finished.",
  );
}

/** Store the version of the current sentence, if the cursor has just entered it. */
export function recordVisit() {
  const locationKey = JSON.stringify(getCurrentLocation());
  if (locationKey !== lastVisit.locationKey) {
    lastVisit = { locationKey, version: getCurrentView().version };
  }
}

/** Go to the next uncertain cell, but stop once before leaving an edited, unapproved sentence. */
async function advanceToUncertainCell() {
  const { version, state } = getCurrentView();
  if (moveToUncertainCellInSentence(1)) return;
  if (version === lastVisit.version || state !== "open") return moveToUncertainCell(1);
  lastVisit.version = version;
  showMessage("No later doubt in this sentence. Press Enter to approve it, or Tab to go on.");
}

/** Return a command that submits `action` for the word at the cursor, and reloads its choices. */
const createWordCommand = (action) => async () => {
  if (cursor.word === null) return showMessage("Move to a word first.");
  await submitEdit(action === "clear" && cursor.slot === POS_SLOT ? "tag" : action);
  invalidateChoices();
  moveCursor(cursor.sentence, action === "join" ? { word: cursor.word, slot: null } : cursor);
};

/** Return a command that runs `action`, and then reloads the choices. */
const withChoicesReload = (action) => async () => {
  await action();
  invalidateChoices();
  renderCursor();
};

const focusTextList = () => getElement("texts").querySelector("[aria-current=true]")?.focus();

/**
 * The commands. One with a `label` has a toolbar button, and one without `run` is only in the help.
 * `worksWhileTyping`: its key commits the typed text, and then runs the command.
 * `ignoresRepeat`: holding its key down runs it only once.
 */
export const COMMANDS = [
  {
    keys: ["Enter"],
    help: "Approve the sentence and go on, or fix it if it is misaligned",
    label: "Approve",
    ignoresRepeat: true,
    run: approveSentence,
  },
  {
    keys: ["Tab"],
    help: "Next doubt",
    label: "Next doubt",
    worksWhileTyping: true,
    run: advanceToUncertainCell,
  },
  {
    keys: ["Shift+Tab"],
    help: "Previous doubt",
    worksWhileTyping: true,
    run: () => moveToUncertainCell(-1),
  },
  { keys: ["1–9"], help: "Pick a gloss, or a word’s whole analysis. For 3SG, just keep typing" },
  { keys: ["Space", "F2"], help: "Edit the current value", run: startEditing },
  { keys: ["Enter", "Escape"], help: "While typing: accept, or cancel" },
  { keys: ["↓", "↑"], help: "While typing: choose a completion" },
  { keys: ["→"], help: "Right", run: () => moveHorizontally(1) },
  { keys: ["←"], help: "Left", run: () => moveHorizontally(-1) },
  { keys: ["↓"], help: "Down to the glosses, and the translation", run: () => moveByRow(1) },
  { keys: ["↑"], help: "Up to the morphemes", run: () => moveByRow(-1) },
  { keys: ["PageDown"], help: "Next sentence", run: () => moveBySentence(1) },
  { keys: ["PageUp"], help: "Previous sentence", run: () => moveBySentence(-1) },
  {
    keys: ["Ctrl+J"],
    help: "Join the word with the next",
    label: "Join",
    worksWhileTyping: true,
    run: createWordCommand("join"),
  },
  {
    keys: ["Delete"],
    help: "Remove the gloss or the analysis, so that it is guessed again",
    label: "Clear",
    run: createWordCommand("clear"),
  },
  { keys: ["Ctrl+Z"], help: "Undo", label: "Undo", run: withChoicesReload(undoEdit) },
  {
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    help: "Redo",
    label: "Redo",
    run: withChoicesReload(redoEdit),
  },
  {
    keys: ["Shift+Space"],
    help: "Play the sentence",
    label: "Play",
    isEnabled: (view) => view.clip !== null,
    ignoresRepeat: true,
    run: togglePlayback,
  },
  { keys: ["Ctrl+O"], help: "Go to the morpheme’s occurrences", run: focusOccurrences },
  {
    keys: ["Ctrl+B"],
    help: "Go back from an occurrence",
    run: () => getElement("back").hidden || history.back(),
  },
  { keys: ["Escape"], help: "Go to the list of texts, or back from any panel", run: focusTextList },
  {
    keys: ["?", "F1"],
    help: "Show these keys",
    label: "Keys",
    run: () => getElement("help").showModal(),
  },
];
