// Submitting edits, and this tab's undo and redo history.

import { requestChange } from "./api.js";
import { cursor, getCurrentLocation, getCurrentView, navigateTo, reloadPage } from "./cursor.js";
import { showMessage } from "./dom.js";
import { showUnsentEdit } from "./notices.js";
import { applyResponse, pageState, refreshVisibleSentences, withRefreshPaused } from "./sheet.js";
import { showSaving } from "./status.js";

const MAX_UNDO_STEPS = 2000;
// The history is kept in sessionStorage, so that it survives a reload.
const editHistory = JSON.parse(sessionStorage.getItem(location.pathname)) ?? { undo: [], redo: [] };
addEventListener("pagehide", () =>
  sessionStorage.setItem(location.pathname, JSON.stringify(editHistory)),
);

/** Return the location and cell at the cursor, with the displayed version and words. */
export function getEditTarget() {
  const { version, words } = getCurrentView();
  const cell = { word: cursor.word, slot: cursor.slot };
  return { version, words, cell, sentenceLocation: getCurrentLocation() };
}

/**
 * Apply `action` to `target`, with the further request `fields`. The response says if the sentence
 * `hasChanged`, and if the page `hasReloaded` because another program had saved the file.
 */
export async function submitEdit(action, fields = {}, target = getEditTarget()) {
  const { version, words, cell, sentenceLocation } = target;
  const response = await sendEdit(sentenceLocation, {
    action,
    version,
    words,
    ...cell,
    word: cell.word ?? 0,
    ...fields,
  });
  const newVersion = response.sentences[0].version;
  if (newVersion !== version && !response.hasReloaded) {
    warnOfEarlierChanges(words, response.sentences[0].words, cell.word);
    editHistory.undo.push({ sentenceLocation, cell, before: version, after: newVersion });
    editHistory.undo.splice(0, editHistory.undo.length - MAX_UNDO_STEPS);
    editHistory.redo = [];
  }
  return { ...response, hasChanged: newVersion !== version };
}

/** List the changed words before `wordIndex`. The user has read those, and would not look again. */
function warnOfEarlierChanges(oldWords, newWords, wordIndex) {
  const changedWords = newWords.slice(0, wordIndex ?? newWords.length).filter((word, index) => {
    const old = oldWords[index];
    return old && !word.isPunctuation && (word.form !== old.form || word.gloss !== old.gloss);
  });
  const summary = changedWords.map(({ form, gloss }) => `${form} ‘${gloss}’`).join(", ");
  if (summary) showMessage(`That also changed an earlier guess in this sentence: ${summary}`, true);
}

/** Undo this tab's last edit. */
export const undoEdit = () => applyHistoryStep("undo", "redo", (step) => [step.after, step.before]);
/** Redo the last undone edit. */
export const redoEdit = () => applyHistoryStep("redo", "undo", (step) => [step.before, step.after]);

/** Undo the last edit, and do not offer it for redo. */
export async function discardLastEdit() {
  await undoEdit();
  editHistory.redo.pop();
}

/** Apply the top step of one stack and move it to the other. `getVersions` gives [from, to]. */
async function applyHistoryStep(sourceStack, targetStack, getVersions) {
  const step = editHistory[sourceStack].pop();
  if (!step) return showMessage(`There is nothing to ${sourceStack}.`);
  await navigateTo(step.sentenceLocation, () => step.cell);
  const [version, targetVersion] = getVersions(step);
  await sendEdit(step.sentenceLocation, { action: "go back", version, to_version: targetVersion });
  await navigateTo(step.sentenceLocation, () => step.cell);
  editHistory[targetStack].push(step);
}

/** Post an edit and show the result. The cursor does not wait for the other sentences. */
async function sendEdit(sentenceLocation, fields) {
  showSaving();
  try {
    const body = { ...sentenceLocation, ...fields };
    const response = await withRefreshPaused(() => requestChange("edit", body));
    const sentence = response.sentences[0].number;
    const hasReloaded =
      response.epoch !== pageState.epoch || sentence !== sentenceLocation.sentence;
    if (hasReloaded) await reloadPage({ file: sentenceLocation.file, sentence });
    else applyResponse(response);
    return { ...response, hasReloaded };
  } catch (error) {
    if (error.isStopped) showUnsentEdit(sentenceLocation.sentence - pageState.start + 1, fields);
    if (error.isStale) await reloadPage(sentenceLocation);
    throw error;
  } finally {
    refreshVisibleSentences();
  }
}
