"""The learning curve: scores on one test set, for growing subsets of the training data."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..evaluation.scores import evaluate
from ..record.igt import IGT
from ..util.errors import IGTError
from ..util.progress import track
from . import runs
from .splits import select_glossed_records, split_held_out

# Maps each field of a point to its key in the JSON output.
_POINT_KEYS = {
    "selection": "selection",
    "percent": "percent",
    "records": "records",
    "words": "words",
    "scores": "scores",
}


@dataclass
class CurvePoint:
    """The scores of a model that was trained on one subset of the corpus."""

    selection: str
    """`initial` for the corpus's first records, or `random`."""
    percent: int
    records: int
    """The number of training records."""
    words: int
    """The number of training words, excluding punctuation."""
    scores: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """Return this point as it is written to JSON."""
        return {key: getattr(self, field_name) for field_name, key in _POINT_KEYS.items()}


def compute_learning_curve(
    corpus: Iterable[IGT],
    test: Iterable[IGT] | None = None,
    *,
    percents: Sequence[int] = (25, 50, 75, 100),
    seed: int = 0,
    unsegmented: bool = False,
    **settings: Any,
) -> list[CurvePoint]:
    """Train and score a model on an initial and a random subset of `corpus` for each of `percents`.

    test: The records to score on. If None, about a tenth of `corpus` is held out.
    seed: The seed of the random subsets, each of which contains the smaller ones.
    unsegmented: Withhold the morphemes from the model when scoring.
    settings: Keyword arguments for `train`.

    Return the points in order of percentage. Raise IGTError if a percentage is out of range or
    there are too few glossed records.
    """
    if not percents or not all(0 < percent <= 100 for percent in percents):
        raise IGTError(f"Expected percents from 1 to 100, but got {list(percents)}.")
    train = select_glossed_records(corpus, "training")
    train, gold = (
        split_held_out(train)
        if test is None
        else (train, select_glossed_records(test, "evaluation"))
    )
    orders = {"initial": list(range(len(train))), "random": list(range(len(train)))}
    random.Random(seed).shuffle(orders["random"])
    subsets = {
        (selection, percent): tuple(sorted(order[: max(len(train) * percent // 100, 1)]))
        for percent in sorted(percents)
        for selection, order in orders.items()
    }
    scores = {}
    distinct_subsets = dict.fromkeys(subsets.values())
    for subset in track(distinct_subsets, "Training models", len(distinct_subsets)):
        nlp = runs.train([train[index] for index in subset], **settings)
        is_unsegmented = unsegmented or nlp.config["corpora"]["dev"].get("unsegmented", False)
        scores[subset] = evaluate(nlp, gold, is_unsegmented)
    word_counts = [sum(not word.punctuation for word in record.words) for record in train]
    return [
        CurvePoint(
            selection, percent, len(subset), sum(word_counts[i] for i in subset), scores[subset]
        )
        for (selection, percent), subset in subsets.items()
    ]
