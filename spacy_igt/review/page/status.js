// The save status in the header, and the training progress in the footer.

import { formatCount, getElement } from "./dom.js";

function setSaveLabel(text, className = "") {
  if (getElement("saving").textContent !== text) getElement("saving").textContent = text;
  getElement("saving").className = className;
}

/** Show that an edit has not reached the file yet. */
export const showSaving = () => setSaveLabel("Saving…");
/** Show that the server no longer responds. */
export const showStopped = () => setSaveLabel("Stopped", "failed");

/** Show the save status of `files`. It is "Saved" only once the files contain every edit. */
export function showSaveStatus(files) {
  const failedFiles = files.filter((file) => file.error && file.unsaved);
  const failedCount = failedFiles.reduce((sum, file) => sum + file.unsaved, 0);
  const hasConflicts = files.some((file) => file.setAside.length);
  if (failedCount) setSaveLabel(`${formatCount(failedCount, "sentence")} not saved`, "failed");
  else if (hasConflicts) setSaveLabel("Some edits need your decision", "failed");
  else if (files.some((file) => file.unsaved)) showSaving();
  else setSaveLabel("Saved", "saved");
}

/** Show the training `progress`, or hide the progress bar if it is null. */
export function showTrainingProgress(progress) {
  getElement("training").hidden = !progress;
  if (!progress) return;
  const text = [progress.task, progress.step.toLowerCase()].filter(Boolean).join(": ");
  getElement("training").querySelector("span").textContent = text;
  getElement("training").querySelector("progress").value = progress.share;
}
