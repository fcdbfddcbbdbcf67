// Click handling, and the toolbar.

import { findCell, getInitialCell } from "./cells.js";
import { getItemChoice } from "./choices.js";
import { COMMANDS, approveSentence } from "./commands.js";
import { cursorListeners, getCurrentView, moveCursor, navigateTo } from "./cursor.js";
import { createButton, getElement } from "./dom.js";
import { focusField, isTyping, startEditing } from "./field.js";
import { runCommand } from "./keyboard.js";
import { getView, pageState } from "./sheet.js";
import { applyChoice, cancelTyping } from "./typing.js";

function handleSentenceClick(event) {
  const article = event.target.closest("article");
  if (!article) return;
  const sentenceIndex = Number(article.dataset.number);
  const cell = findCell(event.target);
  // Focusing the field would clear a text selection that the user has made for copying.
  if (!cell && !event.target.closest("button") && !getSelection().isCollapsed) return;
  focusField();
  runCommand(() => moveCursor(sentenceIndex, cell ?? getInitialCell(getView(sentenceIndex))));
  if (event.target.closest("button, .igt-problem")) runCommand(approveSentence);
  else if (cell && event.detail > 1) runCommand(startEditing);
}

function handleChoiceClick(event) {
  const choice = getItemChoice(event.target.closest("li"));
  if (!choice) return;
  if (isTyping()) cancelTyping();
  focusField();
  runCommand(() => applyChoice(choice));
}

/** Build the toolbar, and add the click listeners. */
export function initMouse() {
  for (const command of COMMANDS.filter(({ label }) => label)) {
    const onClick = () => {
      focusField();
      runCommand(command.run);
    };
    const title = `${command.help} (${command.keys[0]})`;
    const button = createButton(onClick, { title }, command.label);
    getElement("toolbar").append(button);
    cursorListeners.push(() => {
      button.disabled = command.isEnabled?.(getCurrentView()) === false;
    });
  }
  const addClickListener = (id, listener) => getElement(id).addEventListener("click", listener);
  addClickListener("sentences", handleSentenceClick);
  addClickListener("choices", handleChoiceClick);
  addClickListener("back", () => history.back());
  addClickListener("earlier", () => openSentence(pageState.file, pageState.first - 1));
  addClickListener("later", () => openSentence(pageState.file, pageState.last + 1));
}

/** Focus the field, and queue a move to the sentence at `sentenceIndex` of a file. */
export function openSentence(fileIndex, sentenceIndex) {
  focusField();
  runCommand(() => navigateTo({ file: fileIndex, sentence: sentenceIndex }));
}
