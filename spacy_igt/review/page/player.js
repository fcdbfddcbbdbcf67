// Playback of the current sentence's recording.

import { getCurrentView } from "./cursor.js";
import { createElement, showMessage } from "./dom.js";
import { pageState } from "./sheet.js";

const audio = createElement("audio", { preload: "metadata" });
let stopTimer = null;
let endSeconds = 0;
let loadedRecordingKey = null;
let playingSentenceKey = null;

document.body.append(audio);
audio.addEventListener("playing", () => {
  clearTimeout(stopTimer);
  // "timeupdate" fires only a few times a second, so playback would run into the next sentence.
  stopTimer = setTimeout(() => audio.pause(), 1000 * (endSeconds - audio.currentTime));
});

/** Play the current sentence, or stop if it is already playing. */
export function togglePlayback() {
  const { clip, number: sentenceIndex } = getCurrentView();
  if (!clip) {
    return showMessage("This sentence has no times, or its recording is not beside its file.");
  }
  const sentenceKey = `${pageState.file}/${sentenceIndex}`;
  const recordingKey = `${pageState.file}/${clip.name}`;
  const wasPlaying = !audio.paused && playingSentenceKey === sentenceKey;
  audio.pause();
  if (wasPlaying) return;
  playingSentenceKey = sentenceKey;
  if (loadedRecordingKey !== recordingKey) {
    loadedRecordingKey = recordingKey;
    audio.src = `media/${sentenceKey}`;
  }
  const startPlayback = () => {
    [audio.currentTime, endSeconds] = clip.times;
    audio.play().catch(handleError);
  };
  const handleError = (error) => {
    if (error.name !== "AbortError") showMessage(`This browser cannot play ${clip.name}.`, true);
  };
  Object.assign(audio, { onloadedmetadata: startPlayback, onerror: handleError });
  if (audio.readyState || audio.error) startPlayback();
}
