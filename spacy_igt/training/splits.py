"""Splitting a corpus by whole texts, since splitting by shuffled sentences inflates scores."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..record.documents import Folds, make_folds
from ..record.igt import IGT
from ..record.validation import report_problems
from ..record.wordforms import make_sentence_key
from ..util.errors import IGTError

logger = logging.getLogger("spacy_igt")
_HOLD_OUT_FOLD_COUNT = 10


class Split(NamedTuple):
    """The training and held-out parts of a corpus."""

    train: list[IGT]
    held_out: list[IGT]


def select_glossed_records(records: Iterable[IGT], purpose: str) -> list[IGT]:
    """Return the `records` that have aligned manual glosses, without their guesses.

    purpose: What the records are for, such as "training". It appears in messages.

    Log the misaligned records. Raise IGTError if no record qualifies.
    """
    manual_records = [record.without_guesses() for record in records]
    report_problems(
        [record for record in manual_records if record.problem], f"left out of {purpose}"
    )
    glossed_records = [
        record for record in manual_records if record.is_glossed and not record.problem
    ]
    if not glossed_records:
        raise IGTError(
            f"No record for {purpose} has aligned manual glosses. Pass a manually glossed file."
        )
    return glossed_records


def assign_folds(records: Sequence[IGT], count: int) -> Folds:
    """Assign `records` to at most `count` folds of whole texts, or else warn and use runs of
    sentences.

    Raise IGTError if there are fewer than two distinct sentences.
    """
    keys = list(map(make_sentence_key, records))
    first_indices = {key: index for index, key in reversed(list(enumerate(keys)))}
    if len(first_indices) < 2:
        raise IGTError(
            "Training and scoring require two different glossed sentences, "
            f"but got {len(first_indices)}."
        )
    document_names = [record.document for record in records]
    sizes = [int(first_indices[key] == index) for index, key in enumerate(keys)]
    folds = make_folds(document_names, sizes, count)
    if folds.by_document:
        return folds
    logger.warning(
        "The corpus has too few texts of similar size to hold out whole ones, so runs of "
        "sentences are held out. A new text may score lower."
    )
    # Duplicates of a sentence go into the fold of its first occurrence.
    runs = [folds.fold_indices[first_indices[key]] for key in keys]
    fold_indices = {run: index for index, run in enumerate(sorted(set(runs)))}
    return Folds([fold_indices[run] for run in runs], by_document=False)


def split_by_fold(records: Sequence[IGT], folds: Folds, fold: int) -> Split:
    """Return the split of `records` that holds out those in the fold with index `fold`."""
    pairs = list(zip(records, folds.fold_indices, strict=True))
    return Split(
        [record for record, index in pairs if index != fold],
        [record for record, index in pairs if index == fold],
    )


def split_held_out(records: Sequence[IGT]) -> Split:
    """Return a deterministic split that holds out about a tenth of the glossed `records`."""
    folds = assign_folds(records, _HOLD_OUT_FOLD_COUNT)
    sizes, target_size = Counter(folds.fold_indices), len(records) / _HOLD_OUT_FOLD_COUNT
    # Compare by ratio, so that half the target size is as distant as twice the target size.
    nearest_fold = min(
        sizes, key=lambda fold: max(sizes[fold] / target_size, target_size / sizes[fold])
    )
    return split_by_fold(records, folds, nearest_fold if folds.by_document else max(sizes))
