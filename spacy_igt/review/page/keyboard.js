// Key handling, and the help dialog that lists the keys.

import { enqueueTask } from "./api.js";
import { moveSelection } from "./choices.js";
import { COMMANDS } from "./commands.js";
import { cursor, getCurrentView } from "./cursor.js";
import { createElement, getElement, showMessage } from "./dom.js";
import { field, focusField, isTyping } from "./field.js";
import { cancelTyping, clearLastDigit, commitTyping, handleInput, pickByDigit } from "./typing.js";

const KEY_NAMES = { " ": "Space", ArrowRight: "→", ArrowLeft: "←", ArrowDown: "↓", ArrowUp: "↑" };
const TYPING_ACTIONS = {
  Enter: commitTyping,
  Escape: cancelTyping,
  "↓": () => moveSelection(1),
  "↑": () => moveSelection(-1),
};
// Browsers report this keyCode for every key that an input method has consumed.
const IME_KEY_CODE = 229;

/** Commit any typed text, clear the message, and queue the function `command`. */
export function runCommand(command) {
  clearLastDigit();
  showMessage("");
  commitTyping();
  enqueueTask(() => getCurrentView() && command());
}

/** Return the name of a key event as COMMANDS spells it, such as "Ctrl+Shift+Z". */
function getKeyName({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  if (altKey) return null; // Many layouts type extra letters with Alt or Ctrl+Alt (AltGr).
  const hasControl = ctrlKey || metaKey;
  // On a non-Latin layout, such as Cyrillic or Arabic, shortcuts use the physical key position.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace("Key", "");
  const name = KEY_NAMES[key] ?? (hasControl && key.length === 1 ? letter : key);
  const hasShift = shiftKey && (hasControl || name.length > 1);
  return `${hasControl ? "Ctrl+" : ""}${hasShift ? "Shift+" : ""}${name}`;
}

/** Return the function that handles the key `event`, or a falsy value to leave it to the field. */
function findKeyAction(event) {
  const name = getKeyName(event);
  const command = COMMANDS.find(({ run, keys }) => run && keys.includes(name));
  if (isTyping()) {
    return TYPING_ACTIONS[name] ?? (command?.worksWhileTyping && (() => runCommand(command.run)));
  }
  const isOnWord = cursor.word !== null;
  if (/^[1-9]$/.test(name) && isOnWord) return () => pickByDigit(name);
  if (name === "?" && !isOnWord) return null;
  return command && (() => (event.repeat && command.ignoresRepeat) || runCommand(command.run));
}

/** Add the key listeners, and fill the help dialog. */
export function initKeyboard() {
  field.addEventListener("keydown", (event) => {
    const action = !event.isComposing && event.keyCode !== IME_KEY_CODE && findKeyAction(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  field.addEventListener("input", handleInput);
  addEventListener("keydown", (event) => {
    if (
      event.key === "Escape" &&
      event.target !== field &&
      !document.querySelector("dialog[open]")
    ) {
      focusField();
    }
  });
  const createHelpRow = ({ keys, help }) => {
    const keyLabels = keys.flatMap((key) => [createElement("kbd", {}, key), " "]);
    const header = createElement("th", { scope: "row" }, ...keyLabels);
    return createElement("tr", {}, header, createElement("td", {}, help));
  };
  getElement("keys").append(...COMMANDS.map(createHelpRow));
}
