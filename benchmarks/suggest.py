"""Simulate annotation: word accuracy on dev.txt as more of train.txt gets its glosses.

A run starts from consecutive sentences at a random index. Each round selects sentences up to the
next budget of words, reveals their glosses and retrains. Morphemes are given.
"""

import logging
import random
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, stdev

import typer
from spacy.training import Example
from spacy.util import load_config, load_model_from_config

from spacy_igt import read
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.suggestions.pool import CandidatePool, get_training_vocabulary
from spacy_igt.suggestions.selection import STRATEGIES
from spacy_igt.training.runs import resolve_config_path

BUDGETS = (250, 500, 1000, 2000)
METHODS = ("corpus order", "random", *STRATEGIES)


class Simulation:
    def __init__(self, directory: Path) -> None:
        config = load_config(resolve_config_path("default"))
        config["nlp"]["pipeline"].remove("igt_segmenter")
        for section in (config["components"], config["initialize"]["components"]):
            del section["igt_segmenter"]
        self.nlp = load_model_from_config(config, auto_fill=True)
        self.pool, self.dev = (
            self._read_examples(directory / name) for name in ("train.txt", "dev.txt")
        )
        records = (example.reference._.igt for example in self.pool)
        self.word_counts = [
            sum(not word.punctuation for word in record.words) for record in records
        ]

    def _read_examples(self, path: Path) -> list[Example]:
        """Read examples and parse their translations once, so that no round parses them again."""
        examples = list(
            make_examples(self.nlp, (record for record in read(path) if not record.problem))
        )
        docs = [doc for example in examples for doc in (example.predicted, example.reference)]
        self.nlp.get_pipe("igt_translation").process(docs)
        return examples

    def compute_curve(self, method: str, seed: int) -> list[float]:
        """Return the word accuracy at each of BUDGETS when `method` selects the sentences."""
        rng = random.Random(seed)
        start = rng.randrange(len(self.pool))
        remaining = [*range(start, len(self.pool)), *range(start)]
        selected: list[int] = []
        word_count, accuracies = 0, []
        for budget in BUDGETS:
            for index in self._rank_sentences(remaining, method, rng) if selected else remaining:
                # The sentence that brings the word count nearest to the budget is the last.
                if word_count + self.word_counts[index] / 2 > budget:
                    break
                selected.append(index)
                word_count += self.word_counts[index]
            selected_set = set(selected)
            remaining = [index for index in remaining if index not in selected_set]
            self.nlp.initialize(lambda: [self.pool[index] for index in selected])
            accuracies.append(self._measure_accuracy())
        return accuracies

    def _rank_sentences(
        self, remaining: list[int], method: str, rng: random.Random
    ) -> Iterable[int]:
        if method == "corpus order":
            return remaining
        if method == "random":
            return rng.sample(remaining, len(remaining))
        pool = CandidatePool(get_training_vocabulary(self.nlp))
        for doc in self.nlp.pipe(self.pool[index].predicted for index in remaining):
            record = doc._.igt
            pool.add_record(record, record)
        return (remaining[sentence.position] for sentence in pool.rank_sentences(method))

    def _measure_accuracy(self) -> float:
        docs = self.nlp.pipe(example.predicted for example in self.dev)
        pairs = [Example(doc, gold.reference) for doc, gold in zip(docs, self.dev, strict=True)]
        return 100 * self.nlp.get_pipe("igt_combiner").score(pairs)["word_acc"]


def main(directories: list[Path], seeds: int = 4) -> None:
    logging.disable()
    print(f"| Corpus | Choice | {' | '.join(f'{budget:,}' for budget in BUDGETS)} |")
    print(f"|---|---|{'--:|' * len(BUDGETS)}")
    curves: dict[str, list[list[float]]] = {method: [] for method in METHODS}
    for directory in directories:
        simulation = Simulation(directory)
        for method in METHODS:
            runs = [simulation.compute_curve(method, seed) for seed in range(seeds)]
            curves[method] += runs
            cells = (f"{mean(scores):.1f}" for scores in zip(*runs, strict=True))
            print(f"| {directory.name} | {method} | {' | '.join(cells)} |", flush=True)
    print("\n| Choice | Points over random, after the start | Standard error |\n|---|--:|--:|")
    for method in METHODS:
        pairs = zip(curves[method], curves["random"], strict=True)
        gains = [mean(curve[1:]) - mean(baseline[1:]) for curve, baseline in pairs]
        if method != "random" and len(gains) > 1:
            print(f"| {method} | {mean(gains):+.1f} | {stdev(gains) / len(gains) ** 0.5:.1f} |")


if __name__ == "__main__":
    typer.run(main)
