// The loaded page of sentences. Each one's guesses are refreshed before it scrolls into view.

import { requestJson, showError } from "./api.js";
import { createElement, getElement, waitForPaint } from "./dom.js";

const BATCH_SIZE = 6;
// The symbol and the tooltip of a sentence's button, by the state of its view.
const STATE_BUTTONS = {
  finished: ["✓", "Approved"],
  open: ["", "Approve"],
  broken: ["!", "Fix"],
};

/**
 * The loaded page. `first` and `last` are the indices of its sentences, inclusive. Its whole text
 * runs from `start` to before `stop`. `epoch` and `edits` are the server's counters as last seen.
 */
export const pageState = { file: null, first: 0, last: -1, start: 0, stop: 0, epoch: 0, edits: 0 };
/** `isLocked(index)` says whether a sentence must not be redrawn. `onChange` follows a redraw. */
export const hooks = { isLocked: () => false, onChange: () => {} };

const views = new Map();
const freshIndices = new Set();
const visibleIndices = new Set();
// Incremented whenever the guesses may have changed, so that a stale response can be detected.
let generation = 0;
let isRefreshing = false;
let isEditPending = false;
let pendingEdit = Promise.resolve();

const visibilityObserver = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      visibleIndices[isIntersecting ? "add" : "delete"](Number(target.dataset.number));
    }
    refreshVisibleSentences();
  },
  { root: document.querySelector("main"), rootMargin: "15% 0px" },
);

/** Return the view of the sentence at `index`, or undefined if it is not on this page. */
export const getView = (index) => views.get(index);
/** Return whether the guesses of the sentence at `index` are up to date. */
export const isFresh = (index) => freshIndices.has(index);
/** Return the <article> of the sentence at `index`. */
export const getArticle = (index) => getElement("sentences").children[index - pageState.first];
/** Return whether the sentence at a location is on this page. */
export const isLoaded = ({ file, sentence }) => file === pageState.file && views.has(sentence);

/** Fetch and render the page that contains the location `target`, as yet without guesses. */
export async function loadPage(target) {
  const { name, sentences, ...textState } = await requestJson("page", target);
  const [first, last] = [sentences[0].number, sentences.at(-1).number];
  Object.assign(pageState, textState, { file: target.file, first, last });
  views.clear();
  visibleIndices.clear();
  visibilityObserver.disconnect();
  const articles = sentences.map((view) =>
    createElement("article", { "data-number": view.number }),
  );
  getElement("sentences").replaceChildren(...articles);
  sentences.forEach(renderSentence);
  for (const article of articles) visibilityObserver.observe(article);
  invalidateGuesses();
  getElement("earlier").hidden = first === pageState.start;
  getElement("later").hidden = last + 1 === pageState.stop;
  const isWholeText = getElement("earlier").hidden && getElement("later").hidden;
  const range = ` (${first - pageState.start + 1}–${last - pageState.start + 1})`;
  getElement("title").textContent = isWholeText ? name : name + range;
}

/** Mark the guesses of every sentence on the page as stale. */
export function invalidateGuesses() {
  generation += 1;
  freshIndices.clear();
}

/** Return the result of `sendEdit`, which invalidates the guesses. None are refreshed meanwhile. */
export async function withRefreshPaused(sendEdit) {
  invalidateGuesses();
  isEditPending = true;
  const response = sendEdit();
  pendingEdit = response.catch(() => {});
  try {
    return await response;
  } finally {
    isEditPending = false;
    invalidateGuesses();
  }
}

/** Call `requestJson`, but only after any pending edit has been answered and painted. */
export async function requestAfterEdit(path, body) {
  if (isEditPending) await pendingEdit.then(waitForPaint);
  return requestJson(path, body);
}

/** Render the `sentences` of a server response, and mark them as fresh. */
export function applyResponse({ sentences, edits }) {
  pageState.edits = Math.max(pageState.edits, edits);
  for (const view of sentences) {
    renderSentence(view);
    freshIndices.add(view.number);
  }
  hooks.onChange();
}

const needsRefresh = (index) => !isFresh(index) && !hooks.isLocked(index);

/** Return the next batch of stale sentences that are in or near the viewport. */
function listStaleVisibleIndices() {
  const indices = [...(isEditPending ? [] : visibleIndices)].filter(needsRefresh);
  return indices.sort((a, b) => a - b).slice(0, BATCH_SIZE);
}

/** Return up to BATCH_SIZE unfinished sentences from `startIndex`, in the direction of `step`. */
export function listUnfinishedIndices(startIndex, step = 1) {
  const indices = [];
  for (let index = startIndex; views.has(index) && indices.length < BATCH_SIZE; index += step) {
    if (views.get(index).state !== "finished") indices.push(index);
  }
  return indices;
}

/** Fetch and render new guesses for the stale sentences among `indices`. */
export async function refreshSentences(indices) {
  const sentences = indices.filter((index) => !isFresh(index));
  if (!sentences.length) return;
  const requestGeneration = generation;
  const response = await requestJson("sentences", { file: pageState.file, sentences });
  if (requestGeneration !== generation) return;
  const newViews = response.sentences.filter((view) => needsRefresh(view.number));
  applyResponse({ ...response, sentences: newViews });
}

/** Refresh the stale sentences in or near the viewport, one batch at a time. */
export async function refreshVisibleSentences() {
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    await waitForPaint(); // The result of the user's command is displayed first.
    for (let batch; (batch = listStaleVisibleIndices()).length;) await refreshSentences(batch);
  } catch (error) {
    showError(error);
  } finally {
    isRefreshing = false;
  }
}

/** Store and display `view`, and highlight the words whose guesses have changed. */
function renderSentence(view) {
  const oldView = views.get(view.number);
  views.set(view.number, view);
  if (oldView?.html === view.html && oldView.state === view.state) return;
  const article = getArticle(view.number);
  const [symbol, label] = STATE_BUTTONS[view.state];
  const attributes = { type: "button", tabindex: -1, title: label, "aria-label": label };
  article.className = view.state;
  article.setAttribute("aria-label", `Sentence ${view.number - pageState.start + 1}`);
  // The server has escaped the user's text, with the same code as for static pages.
  article.innerHTML = view.html;
  article.prepend(createElement("button", attributes, symbol));
  const hasGuess = (word) => word.morphemes.some((morpheme) => morpheme.mark);
  if (oldView?.words.some(hasGuess) && oldView.words.length === view.words.length) {
    article.querySelectorAll(".igt-word").forEach((column, index) => {
      const word = view.words[index];
      column.classList.toggle(
        "changed",
        hasGuess(word) && oldView.words[index].gloss !== word.gloss,
      );
    });
  }
}
