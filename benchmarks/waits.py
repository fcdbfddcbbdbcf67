"""Measure latencies: loading a model, its first call, a correction, and a long sentence."""

import random
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

import spacy
import typer

from spacy_igt import IGT, read
from spacy_igt.pipeline.examples import make_model_input

LEXICON_SIZE = 50_000
SHORT_WORD_COUNT, LONG_WORD_COUNT = 250, 2500


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def print_teaching_latency(title: str, nlp, gold: list[IGT]) -> None:
    """Print the time of a call with and without `teach`.

    Each sentence is used once, so that no step benefits from another's caches.
    """
    call_times, teach_and_call_times = [], []
    for record, correction, next_record in zip(gold[::3], gold[1::3], gold[2::3], strict=False):
        call_times.append(measure_seconds(nlp, make_model_input(record, True)))
        teach_and_call_times.append(
            measure_seconds(nlp.teach, correction)
            + measure_seconds(nlp, make_model_input(next_record, True))
        )
    call_ms, teach_and_call_ms = 1000 * mean(call_times), 1000 * mean(teach_and_call_times)
    print(
        f"{title}: a call {call_ms:.0f} ms, teach and a call {teach_and_call_ms:.0f} ms, "
        f"{teach_and_call_ms / call_ms:.1f} times; at most {max(teach_and_call_times):.2f} s"
    )


def make_random_lexicon(gold: list[IGT]) -> dict[str, str]:
    letters = [char for record in gold for char in (record.text or "").lower() if char.isalpha()]
    choose = random.Random(0).choices
    return {
        "".join(choose(letters, k=6 + index % 4)): f"thing{index}" for index in range(LEXICON_SIZE)
    }


def make_sentence(word_count: int, gold: list[IGT]) -> IGT:
    """Return a record of `word_count` short words, so that it is within the line length limit."""
    text, translation = (
        " ".join(
            islice(
                cycle(word for line in lines for word in line.split() if len(word) < 8), word_count
            )
        )
        for lines in (
            [record.text or "" for record in gold],
            [record.translation or "-" for record in gold],
        )
    )
    return IGT(text=text, translation=translation)


def main(
    model: Path, test: Path, scenario: str = typer.Argument(help="teach, lexicon or long")
) -> None:
    gold = [record for record in read(test) if not record.problem]
    start = time.perf_counter()
    nlp = spacy.load(model)
    load_seconds, first_call_seconds = (
        time.perf_counter() - start,
        measure_seconds(nlp, make_model_input(gold.pop(), True)),
    )
    print(f"spacy.load: {load_seconds:.1f} s; the first call: {first_call_seconds:.2f} s")
    if scenario == "long":
        short_seconds, long_seconds = (
            measure_seconds(nlp, make_sentence(word_count, gold[offset:]))
            for word_count, offset in ((SHORT_WORD_COUNT, 0), (LONG_WORD_COUNT, 50))
        )
        comparison = f"{long_seconds / short_seconds:.1f} times {SHORT_WORD_COUNT}"
        print(f"{LONG_WORD_COUNT:,} words: {long_seconds:.1f} s, {comparison}")
        return
    if scenario == "lexicon":
        add_seconds = measure_seconds(nlp.add_lexicon, make_random_lexicon(gold)) + measure_seconds(
            nlp, "xq zj"
        )
        print(f"{LEXICON_SIZE:,} entries and a call: {add_seconds:.1f} s")
    print_teaching_latency(scenario, nlp, gold)


if __name__ == "__main__":
    typer.run(main)
