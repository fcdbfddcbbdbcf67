// DOM and formatting helpers. Strings become text nodes, so user text is never parsed as HTML.

/** Return the element with `id`. */
export const getElement = (id) => document.getElementById(id);

/** Create a `tag` element with `attributes` and `children`. Falsy children are skipped. */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

/** Create a button that calls `onClick`. The other parameters are as for `createElement`. */
export function createButton(onClick, attributes, ...children) {
  const button = createElement("button", { type: "button", ...attributes }, ...children);
  button.addEventListener("click", onClick);
  return button;
}

/** Wrap `text` in a <bdi>, so that its writing direction does not reorder the text around it. */
export const createBidiText = (text) => createElement("bdi", {}, text);

/** Format `count` with `noun` in the singular or plural, as in "2 sentences". */
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Format `probability` as a percentage, rounded down so that only certainty shows as 100%. */
export const formatPercent = (probability) =>
  probability < 0.01 ? "<1%" : `${Math.floor(100 * probability + 1e-6)}%`;

/** Show `text` in the footer until the next command, styled as an error if `isError`. */
export function showMessage(text, isError = false) {
  getElement("message").textContent = text;
  getElement("message").classList.toggle("failed", isError);
}

/** Return a promise that resolves once the DOM changes made so far have been painted. */
export const waitForPaint = () =>
  new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** Return a function that schedules `action` before the next frame, at most once per frame. */
export function throttleToFrame(action) {
  let isScheduled = false;
  return () => {
    if (isScheduled) return;
    isScheduled = true;
    requestAnimationFrame(() => {
      isScheduled = false;
      action();
    });
  };
}
