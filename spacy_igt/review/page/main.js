// The entry point: initializes the page, and polls the server for changes.

import { enqueueTask, isBusy, requestJson } from "./api.js";
import { invalidateChoices, updateChoices } from "./choices.js";
import { recordVisit } from "./commands.js";
import {
  cursor,
  cursorListeners,
  getCurrentLocation,
  navigateTo,
  reloadPage,
  renderCursor,
  storeLocationInUrl,
} from "./cursor.js";
import { showMessage } from "./dom.js";
import { focusField, isTyping, updateField } from "./field.js";
import { initKeyboard, runCommand } from "./keyboard.js";
import { isRepairDialogOpen } from "./mending.js";
import { initMouse } from "./mouse.js";
import { showNotices } from "./notices.js";
import { updateOccurrences } from "./occurrences.js";
import {
  hooks,
  invalidateGuesses,
  pageState,
  refreshSentences,
  refreshVisibleSentences,
} from "./sheet.js";
import { showSaveStatus, showStopped, showTrainingProgress } from "./status.js";
import { initTextList, showTexts } from "./texts.js";

const POLL_INTERVAL_MS = 400;
let trainingCount = null;

const isEditing = () => isTyping() || isRepairDialogOpen();

/** Go to the sentence in the URL fragment, or else to the one that the server proposes. */
async function navigateToUrlFragment() {
  const [, file, sentence] = location.hash.match(/^#(\d+)\/(\d+)$/) ?? [];
  const navigateToStart = async () => navigateTo(await requestJson("start"));
  await (file
    ? navigateTo({ file: Number(file), sentence: Number(sentence) }).catch(navigateToStart)
    : navigateToStart());
  focusField();
}

/** Fetch the server's status and show it. Reload or refresh the sentences if they are stale. */
async function syncWithServer() {
  const status = await requestJson("status");
  showTexts(status.texts);
  showTrainingProgress(status.progress);
  showNotices(status);
  if (!isBusy()) storeLocationInUrl();
  // A status from before the latest edit would wrongly report that edit as saved.
  if (isBusy() || status.edits < pageState.edits || pageState.file === null) return;
  showSaveStatus(status.files);
  if (status.files[pageState.file].epoch !== pageState.epoch) {
    if (!isEditing()) enqueueTask(reloadPage);
  } else if (status.edits > pageState.edits || status.timesTrained !== trainingCount) {
    // If unfocused tabs refreshed too, the model would switch between their texts at every key.
    if (trainingCount !== status.timesTrained || document.hasFocus()) refreshGuesses(status);
  }
}

/** Fetch new guesses, after `status` has reported a new model or an edit from another tab. */
function refreshGuesses(status) {
  const isFirstModel = !trainingCount && status.timesTrained > 0;
  [pageState.edits, trainingCount] = [status.edits, status.timesTrained];
  invalidateGuesses();
  enqueueTask(async () => {
    await refreshSentences([cursor.sentence]);
    invalidateChoices();
    if (isFirstModel && !isEditing()) await navigateTo(getCurrentLocation());
    else renderCursor();
    refreshVisibleSentences();
  });
}

async function pollServer() {
  try {
    if (!document.hidden) await syncWithServer();
  } catch (error) {
    showStopped();
    showMessage(error.message, true);
  }
  setTimeout(pollServer, POLL_INTERVAL_MS);
}

hooks.isLocked = (sentenceIndex) => sentenceIndex === cursor.sentence && isEditing();
hooks.onChange = renderCursor;
cursorListeners.push(recordVisit, updateField, updateOccurrences, updateChoices, showTexts);
initKeyboard();
initMouse();
initTextList();
new ResizeObserver(renderCursor).observe(document.querySelector("#sentences"));
addEventListener("popstate", () => runCommand(navigateToUrlFragment));
addEventListener("beforeunload", (event) => (isEditing() || isBusy()) && event.preventDefault());
enqueueTask(async () => {
  trainingCount = (await requestJson("status")).timesTrained;
  await navigateToUrlFragment();
});
pollServer();
