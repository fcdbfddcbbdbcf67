"""Cross-validation that holds out whole texts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

from ..evaluation.breakdown import ErrorAnalysis, analyse_texts
from ..record.igt import IGT
from ..util.errors import IGTError
from ..util.progress import track
from . import runs
from .splits import assign_folds, select_glossed_records, split_by_fold

Scores = dict[str, Any]


def cross_validate(
    corpus: Iterable[IGT], folds: int = 5, unsegmented: bool = False, **settings: Any
) -> Scores:
    """Train and score one model per fold of `corpus`, and return the combined scores.

    folds: The maximum number of folds.
    unsegmented: Withhold the morphemes from the model when scoring.
    settings: Keyword arguments for `train`.

    The result has the keys of `evaluate`, with counts summed and ratios averaged, and also
    `calibration_error`, `held_out` (the unit that was held out), `spread` (each ratio's standard
    deviation) and `folds` (each fold's scores). Raise IGTError if `folds` is less than 2 or there
    are fewer than two distinct glossed sentences.
    """
    if folds < 2:
        raise IGTError(f"Expected at least 2 folds for cross-validation, but got folds={folds}.")
    records = select_glossed_records(corpus, "cross-validation")
    assignment = assign_folds(records, folds)
    results: list[Scores] = []
    breakdowns: list[ErrorAnalysis] = []
    for fold in track(sorted(set(assignment.fold_indices)), "Training models"):
        train, held_out = split_by_fold(records, assignment, fold)
        nlp = runs.train(train, **settings)
        is_unsegmented = unsegmented or nlp.config["corpora"]["dev"].get("unsegmented", False)
        scores, breakdown = analyse_texts(nlp, held_out, is_unsegmented)
        results.append(scores)
        breakdowns.append(breakdown)
    # Pool the folds, since sampling noise inflates the calibration error of a small sample.
    pooled = replace(
        breakdowns[0],
        predictions=[
            prediction for fold_breakdown in breakdowns for prediction in fold_breakdown.predictions
        ],
    )
    values = {key: _collect_values(results, key) for key in results[0]}
    return {
        **{key: _aggregate_values(fold_values) for key, fold_values in values.items()},
        "calibration_error": pooled.compute_calibration_error(),
        "held_out": "documents" if assignment.by_document else "runs of sentences",
        "spread": {
            key: stdev(fold_values)
            for key, fold_values in values.items()
            if fold_values[1:] and not _is_count(fold_values)
        },
        "folds": results,
    }


def _collect_values(results: Sequence[Scores], key: str) -> list[float]:
    return [scores[key] for scores in results if isinstance(scores.get(key), int | float)]


def _is_count(values: Sequence[float]) -> bool:
    return all(isinstance(value, int) for value in values)


def _aggregate_values(values: Sequence[float]) -> float | None:
    """Return the sum of counts or the mean of ratios, or None if `values` is empty."""
    if not values:
        return None
    return sum(values) if _is_count(values) else fmean(values)
