// The notices above the sentences: errors, recovered edits, outside changes and conflicts.

import { requestChange } from "./api.js";
import { createBidiText, createButton, createElement, formatCount, getElement } from "./dom.js";
import { focusField } from "./field.js";
import { runCommand } from "./keyboard.js";
import { openSentence } from "./mouse.js";

const MAX_LISTED_SENTENCES = 20;
const dismissedKeys = new Set();
let renderedKey = null;

const createNotice = (...children) => createElement("div", { class: "notice" }, ...children);
const createParagraph = (...children) => createElement("p", {}, ...children);

/** Show the notices for the server's status, unless they are already displayed. */
export function showNotices({ files, error }) {
  const key = JSON.stringify([error, files.map(({ unsaved, ...rest }) => rest)]);
  if (key === renderedKey) return;
  renderedKey = key;
  const fileNotices = files.flatMap((file, fileIndex) => [
    file.error &&
      createNotice(
        createParagraph(file.error),
        createParagraph("Your changes are kept, and will be saved as soon as possible."),
      ),
    createRecoveryNotice(file, fileIndex),
    createReloadNotice(file),
    file.setAside.length > 0 && createConflictNotice(file, fileIndex),
  ]);
  const notices = [error && createNotice(createParagraph(error)), ...fileNotices];
  getElement("notices").replaceChildren(...notices.filter(Boolean));
}

/** Report an edit that the server did not acknowledge, because it has stopped. */
export function showUnsentEdit(sentenceNumber, { action, text, glosses }) {
  const value = [text, glosses].filter(Boolean).join(" ");
  const actionName = { "go back": "undo", mend: "fix" }[action] ?? action;
  const summary = `Your last edit to sentence ${sentenceNumber} (${actionName}`;
  const advice =
    ") was not confirmed before the review stopped, and no later key was applied." +
    " Earlier edits are safe. The next review lists what it recovers; check this sentence then.";
  const paragraph = createParagraph(summary, value && ": ", createBidiText(value), advice);
  getElement("notices").append(createNotice(paragraph));
}

function createDismissButton(key) {
  const dismissNotice = (event) => {
    dismissedKeys.add(key);
    event.target.closest(".notice").remove();
    focusField();
  };
  return createButton(dismissNotice, {}, "OK");
}

function createRecoveryNotice({ name, recovered }, fileIndex) {
  const key = `recovered ${fileIndex}`;
  if (!recovered.length || dismissedKeys.has(key)) return null;
  const summary =
    `: recovered edits to ${formatCount(recovered.length, "sentence")}` +
    " that the last review had not yet written to the file.";
  const links = recovered
    .slice(0, MAX_LISTED_SENTENCES)
    .map(({ sentence, text }) =>
      createButton(() => openSentence(fileIndex, sentence), {}, createBidiText(text)),
    );
  const paragraph = createParagraph(createBidiText(name), summary);
  return createNotice(paragraph, ...links, createDismissButton(key));
}

function createReloadNotice({ name, timesReread: reloadCount, epoch }) {
  if (!reloadCount || dismissedKeys.has(epoch)) return null;
  const advice =
    " was changed by another program, and you now see those changes." +
    " Close it there before you go on, or that program’s next save will undo your work here.";
  return createNotice(createParagraph(createBidiText(name), advice), createDismissButton(epoch));
}

function createConflictNotice({ name, epoch, setAside: conflicts }, fileIndex) {
  // A `conflictIndex` of null resolves all the file's conflicts.
  const createResolveButton = (conflictIndex, restore, label) => {
    const body = { file: fileIndex, epoch, of: conflicts.length, change: conflictIndex, restore };
    const resolveConflict = () => {
      focusField();
      runCommand(() => requestChange("decide", body));
    };
    return createButton(resolveConflict, {}, label);
  };
  const createVersion = (title, text) =>
    createElement("div", {}, createElement("small", {}, title), createElement("pre", {}, text));
  const items = conflicts
    .slice(0, MAX_LISTED_SENTENCES)
    .flatMap(({ yours, theirs }, index) => [
      createElement(
        "div",
        { class: "versions" },
        createVersion("Yours", yours),
        createVersion("In the file", theirs ?? "The sentence was deleted or retranscribed."),
      ),
      theirs !== null && createResolveButton(index, true, "Use mine"),
      createResolveButton(index, false, "Keep the file’s"),
    ]);
  const summary =
    `: another program has changed ${formatCount(conflicts.length, "sentence")}` +
    " that you worked on here. The file’s version is kept until you choose.";
  return createNotice(
    createParagraph(createBidiText(name), summary),
    conflicts.length > 1 && createResolveButton(null, true, "Use all of mine"),
    conflicts.length > 1 && createResolveButton(null, false, "Keep all of the file’s"),
    ...items,
  );
}
