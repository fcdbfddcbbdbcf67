// Requests to the server, and the queue that runs a fast typist's commands in order.

import { showMessage } from "./dom.js";

const HTTP_FORBIDDEN = 403;
const HTTP_CONFLICT = 409;
const STOPPED_MESSAGE = "The review has stopped. Run spacy-igt review again, and open its address.";

/** A request that the server rejected or did not answer. Its message is shown to the user. */
class ApiError extends Error {
  constructor(message, status, isDataLoss = false) {
    super(message);
    this.isStale = status === HTTP_CONFLICT;
    this.isStopped = message === STOPPED_MESSAGE;
    this.isDataLoss = isDataLoss;
  }
}

/** POST `body` to `api/<path>`, or GET without a body, and return the JSON. Throws ApiError. */
export async function requestJson(path, body) {
  const postOptions = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, body ? postOptions : {}).catch(() => null);
  if (!response || response.status === HTTP_FORBIDDEN) throw new ApiError(STOPPED_MESSAGE);
  const data = await response.json().catch(() => undefined);
  // The server may stop between sending the headers and the body.
  if (response.ok && data === undefined) throw new ApiError(STOPPED_MESSAGE);
  if (response.ok) return data;
  const message =
    data?.error ?? data?.detail?.[0].msg ?? `The request failed (error ${response.status}).`;
  throw new ApiError(message, response.status, data?.isDataLoss);
}

/** Send a change. If it would delete other annotation, send it again only if the user agrees. */
export async function requestChange(path, body) {
  try {
    return await requestJson(path, body);
  } catch (error) {
    if (!error.isDataLoss) throw error;
    if (confirm(`${error.message}\n\nDelete those values and apply the edit?`)) {
      return requestJson(path, { ...body, allow_loss: true });
    }
    throw new ApiError(`${error.message} It was not applied.`);
  }
}

let queueTail = Promise.resolve();
let pendingCount = 0;
let lastTaskId = 0;
let lastCancelledId = 0;

/** Return whether a task is queued or running. */
export const isBusy = () => pendingCount > 0;

/** Run `task` after all earlier tasks. A failure cancels the queued tasks, which depend on it. */
export function enqueueTask(task) {
  const taskId = ++lastTaskId;
  const isCancelled = () => taskId <= lastCancelledId;
  pendingCount += 1;
  document.body.dataset.busy = "true";
  queueTail = queueTail
    .then(() => isCancelled() || task())
    .catch((error) => {
      lastCancelledId = lastTaskId;
      showError(error);
    })
    .finally(() => {
      pendingCount -= 1;
      document.body.dataset.busy = isBusy();
    });
}

/** Show the message of `error`. Unless it is an ApiError, also report it as uncaught. */
export function showError(error) {
  showMessage(error.message, true);
  if (!(error instanceof ApiError)) reportError(error);
}
