"""Measure the review page's latency for each key press. Needs chromium on PATH.

python benchmarks/review.py DATA/formats/toolbox/dictionaria-daakaka/examples.sfm

The corpus's last sentences are stripped of their analyses. A scripted user then restores them in
the browser, while the model is trained on the rest and each change is saved to the whole file.
"""

import argparse
import shutil
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from spacy_igt import read, write
from spacy_igt.record.leipzig import normalize_form

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support.browser import CHROMIUM_FLAGS
from support.review import ReviewPage, ReviewProcess

# Times each key press until its sentence is up to date, and until all visible sentences are.
INSTALL_TIMER_SCRIPT = """async () => {
  const { isBusy } = await import("./api.js");
  const { isFresh, pageState } = await import("./sheet.js");
  const waitForFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const waitUntil = async (predicate) => { do await waitForFrame(); while (!predicate()); };
  const getVisibleIndices = () => {
    const { left, top, bottom } = document.querySelector("main").getBoundingClientRect();
    const getIndex = (y) =>
      document.elementFromPoint(left + 5, y).closest("article")?.dataset.number;
    const first = Number(getIndex(top + 1) ?? pageState.first);
    const length = (getIndex(bottom - 1) ?? pageState.last) - first + 1;
    return Array.from({ length }, (_, offset) => first + offset);
  };
  const isTyping = () => document.querySelector("#field.typing");
  addEventListener("keydown", ({ timeStamp }) => {
    window.timing = (async () => {
      await waitUntil(() => !isBusy());
      const sentenceLatency = performance.now() - timeStamp;
      const isDone = () => isTyping() || getVisibleIndices().every(isFresh);
      if (!isDone()) await waitUntil(isDone);
      return [sentenceLatency, performance.now() - timeStamp];
    })();
  }, true);
}"""
GET_VIEW_SCRIPT = """async () => {
  const { getCurrentView, cursor } = await import("./cursor.js");
  return { ...getCurrentView(), cursor };
}"""


class ScriptedUser:
    """Corrects sentences with the keyboard, and records the latencies by type of action."""

    def __init__(self, review_page: ReviewPage, pause_seconds: float) -> None:
        self.page, self.pause_seconds = review_page.page, pause_seconds
        self.latencies: dict[str, list[list[float]]] = defaultdict(list)
        self.page.evaluate(INSTALL_TIMER_SCRIPT)

    def press_key(self, action: str, key: str) -> None:
        self.page.keyboard.press(key)
        self.latencies[action].append(self.page.evaluate("window.timing"))
        time.sleep(self.pause_seconds)

    def move_cursor(self, word_index: int, morpheme_index: int | None) -> None:
        for _ in range(100):
            cursor = self.page.evaluate(GET_VIEW_SCRIPT)["cursor"]
            if (cursor["slot"] is None) != (morpheme_index is None) or cursor["word"] is None:
                is_up = morpheme_index is None or cursor["word"] is None
                self.press_key("move", "ArrowUp" if is_up else "ArrowDown")
            elif (cursor["word"], cursor["slot"]) == (word_index, morpheme_index):
                return
            else:
                is_left = (word_index, morpheme_index or 0) < (cursor["word"], cursor["slot"] or 0)
                self.press_key("move", "ArrowLeft" if is_left else "ArrowRight")

    def set_value(self, word_index: int, morpheme_index: int | None, text: str) -> None:
        """Enter `text` as a gloss, or as the word's morphemes if `morpheme_index` is None."""
        self.move_cursor(word_index, morpheme_index)
        choices = self.page.locator(
            "#choices li > bdi" if morpheme_index is not None else "#choices li i"
        )
        if text in (texts := choices.all_text_contents()):
            self.press_key("pick", str(texts.index(text) + 1))
        else:
            self.page.keyboard.insert_text(text)
            self.press_key(
                "type a gloss" if morpheme_index is not None else "type morphemes", "Enter"
            )

    def complete_sentence(self, gold) -> None:
        gold_words = [word for word in gold.words if not word.punctuation]
        for position, word in enumerate(gold_words):
            words = self.page.evaluate(GET_VIEW_SCRIPT)["words"]
            word_indices = [
                index for index, word_view in enumerate(words) if not word_view["isPunctuation"]
            ]
            if len(word_indices) != len(gold_words):
                break
            index = word_indices[position]
            forms = [normalize_form(morph_view["form"]) for morph_view in words[index]["morphemes"]]
            if forms != [normalize_form(morph.form) for morph in word.morphemes]:
                self.set_value(index, None, word.form)
            for morpheme_index, morpheme in enumerate(word.morphemes):
                morph_views = self.page.evaluate(GET_VIEW_SCRIPT)["words"][index]["morphemes"]
                if (
                    morpheme.gloss
                    and morph_views[morpheme_index:]
                    and morph_views[morpheme_index]["gloss"] != morpheme.gloss
                ):
                    self.set_value(index, morpheme_index, morpheme.gloss)
        self.press_key("approve", "Enter")


def print_latencies(latencies: dict[str, list[list[float]]]) -> None:
    edits = [
        latency for action, samples in latencies.items() if action != "move" for latency in samples
    ]
    print("| Key | Times | Its sentence: median | 95% | All in view: median | 95% |")
    print("|---|--:|--:|--:|--:|--:|")
    for action, samples in {**latencies, "all but moves": edits}.items():
        figures = np.percentile(samples, [50, 95], axis=0).T.ravel()
        print(
            f"| {action} | {len(samples)} | "
            + " | ".join(f"{figure:.0f}" for figure in figures)
            + " |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--stripped", type=int, default=1000, help="final sentences to strip")
    parser.add_argument("--finished", type=int, default=150, help="sentences to restore")
    parser.add_argument("--pause", type=float, default=0.2, help="seconds between keys")
    arguments = parser.parse_args()
    gold = list(read(arguments.corpus))
    first_index = len(gold) - arguments.stripped
    stripped = [
        replace(record, morphemes=None, glosses=None, pos=None) for record in gold[first_index:]
    ]
    with TemporaryDirectory() as directory, sync_playwright() as driver:
        path = Path(directory, arguments.corpus.name)
        write(path, gold[:first_index] + stripped)
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        start, server = time.perf_counter(), ReviewProcess(path)
        try:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            review_page = ReviewPage(page, f"{server.url}#0/{first_index}").wait_until_idle()
            print(f"The page is open after {time.perf_counter() - start:.0f} s.")
            review_page.wait_for_guesses()
            print(f"It has guesses after {time.perf_counter() - start:.0f} s.")
            user = ScriptedUser(review_page, arguments.pause)
            for completed_count in range(arguments.finished):
                record = gold[page.evaluate(GET_VIEW_SCRIPT)["number"]]
                if record.problem or page.evaluate(GET_VIEW_SCRIPT)["problem"]:
                    user.press_key("move", "PageDown")
                    continue
                user.complete_sentence(record)
                for key in (
                    ("Control+z", "Control+y", "PageDown") if completed_count % 10 == 0 else ()
                ):
                    user.press_key("move" if key == "PageDown" else "undo, redo", key)
            start = time.perf_counter()
            review_page.wait_until_saved()
            print(f"The last change is in the file after {time.perf_counter() - start:.0f} s.")
        finally:
            print(server.stop()[1], file=sys.stderr)
        print_latencies(user.latencies)


if __name__ == "__main__":
    main()
