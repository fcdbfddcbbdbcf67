// The dialog for repairing a misaligned sentence by editing its lines.

import { enqueueTask } from "./api.js";
import { getCurrentLocation, getCurrentView, navigateTo } from "./cursor.js";
import { getElement } from "./dom.js";
import { getEditTarget, submitEdit } from "./edits.js";

const LINE_NAMES = ["text", "morphemes", "glosses"];
const dialog = getElement("mending");
const form = dialog.querySelector("form");
// The sentence that the dialog was opened on, even if the page reloads behind it.
let editTarget = null;

/** Return whether the dialog is open. */
export const isRepairDialogOpen = () => dialog.open;

/** Open the dialog with the lines of the current sentence. */
export function openRepairDialog() {
  const { lines, problem } = getCurrentView();
  editTarget = getEditTarget();
  LINE_NAMES.forEach((name, index) => {
    form.elements[name].value = lines[index] ?? "";
  });
  getElement("problem").textContent = `Not aligned: ${problem}`;
  dialog.showModal();
  form.elements.glosses.focus();
}

form.elements.cancel.addEventListener("click", () => dialog.close());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const lines = Object.fromEntries(new FormData(form));
  enqueueTask(async () => {
    try {
      await submitEdit("mend", lines, editTarget);
    } catch (error) {
      getElement("problem").textContent = error.message;
      return;
    }
    dialog.close();
    await navigateTo(getCurrentLocation());
  });
});
