// The side panel: the other occurrences of the morpheme at the cursor, grouped by gloss.

import { enqueueTask, showError } from "./api.js";
import {
  cursor,
  getCurrentLocation,
  getCurrentView,
  navigateTo,
  storeLocationInUrl,
} from "./cursor.js";
import { createBidiText, createButton, createElement, formatCount, getElement } from "./dom.js";
import { focusField } from "./field.js";
import { requestAfterEdit } from "./sheet.js";

let cacheKey = null;
let groupsPromise = Promise.resolve([]);

/** Return a promise of the current morpheme's groups, each with `gloss`, `count` and `examples`. */
export const getCurrentOccurrences = () => groupsPromise;

/** Load the occurrences of the morpheme at the cursor, unless they are already displayed. */
export function updateOccurrences() {
  getElement("back").hidden = !history.state?.hasJumped;
  const form = getCurrentForm();
  const key = JSON.stringify([getCurrentLocation(), form]);
  if (key === cacheKey) return;
  cacheKey = key;
  loadOccurrences(form, null);
}

/** Move the keyboard focus to the first occurrence. */
export function focusOccurrences() {
  getElement("occurrences").querySelector("button")?.focus();
}

/** Return the morpheme at the cursor, or a whole word's longest, which is probably the stem. */
function getCurrentForm() {
  const word = getCurrentView().words[cursor.word];
  if (!word || word.isPunctuation) return null;
  const forms = word.morphemes.map((morpheme) => morpheme.form);
  return (
    forms[cursor.slot] ??
    forms.reduce((longest, form) => (form.length > longest.length ? form : longest))
  );
}

/** Fetch and show the occurrences of `form`, with more examples for `expandedGloss` unless null. */
async function loadOccurrences(form, expandedGloss) {
  const response = form
    ? requestAfterEdit("occurrences", { ...getCurrentLocation(), form, gloss: expandedGloss })
    : Promise.resolve([]);
  const request = (groupsPromise = response.catch((error) => showError(error) ?? []));
  const groups = await request;
  if (request !== groupsPromise) return;
  const title = form
    ? ["Occurrences of ", createElement("i", {}, createBidiText(form))]
    : ["Occurrences"];
  getElement("morpheme").replaceChildren(...title);
  const emptyNote =
    form && !groups.length && createElement("small", {}, "Nobody has glossed it yet.");
  const morphemes = getCurrentView().words[cursor.word]?.morphemes;
  const currentGloss = morphemes?.find((morpheme) => morpheme.form === form)?.gloss;
  const sections = groups
    .toSorted((a, b) => (b.gloss === currentGloss) - (a.gloss === currentGloss))
    .map((group) => createSection(form, group, group.gloss === expandedGloss));
  getElement("occurrences").replaceChildren(createElement("div", {}, emptyNote, ...sections));
  if (expandedGloss !== null)
    sections
      .find((section) => section.dataset.gloss === expandedGloss)
      ?.querySelector("button")
      ?.focus();
}

function createSection(form, { gloss, count, examples }, isExpanded) {
  const source = count ? formatCount(count, "time") : "in the model or a lexicon";
  const hasMore = !isExpanded && examples.length > 0 && count > examples.length + 1;
  return createElement(
    "section",
    { "data-gloss": gloss },
    createElement("h3", {}, createBidiText(gloss), " ", createElement("small", {}, source)),
    createElement("ul", {}, ...examples.map(createExample)),
    hasMore && createButton(() => loadOccurrences(form, gloss), {}, "More"),
  );
}

function createExample({ file, sentence, word, slot, label, before, form, after, translation }) {
  const navigateToExample = () => {
    focusField();
    enqueueTask(() => {
      storeLocationInUrl();
      history.pushState({ hasJumped: true }, "");
      return navigateTo({ file, sentence }, () => ({ word, slot }));
    });
  };
  const words = [`${before} `, createElement("b", {}, form), ` ${after}`];
  const lines = [
    createElement("i", { class: "example", dir: "auto" }, ...words),
    createElement("small", { dir: "auto" }, translation),
  ];
  return createElement("li", {}, createButton(navigateToExample, { title: label }, ...lines));
}
