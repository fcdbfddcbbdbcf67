"""Grouping records into documents, selecting them by id, and assigning them to folds."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from ..util.errors import IGTError
from .igt import IGT

MAX_WINDOW_SIZE = 1000
# With fewer documents, one atypical text would dominate every score.
_MIN_DOCUMENTS = 3


class Folds(NamedTuple):
    """A partition of a corpus for cross-validation."""

    fold_indices: list[int]
    """The zero-based fold index of each record."""
    by_document: bool
    """Whether the folds consist of whole documents rather than runs of sentences."""


def group_by_document(records: Iterable[IGT]) -> Iterator[Iterator[IGT]]:
    """Yield each run of consecutive `records` that have the same `document`."""
    return (run for _, run in groupby(records, lambda record: record.document))


def iter_windows(records: Iterable[IGT]) -> Iterator[list[IGT]]:
    """Yield each document of `records` in lists of at most MAX_WINDOW_SIZE, to bound memory use."""
    for document in group_by_document(records):
        while window := list(islice(document, MAX_WINDOW_SIZE)):
            yield window


def select_by_ids(records: Iterable[IGT], ids: Sequence[str]) -> list[IGT]:
    """Return the `records` that have `ids`, in the order of `ids`. An id may be `DOCUMENT:ID`.

    Raise IGTError if an id matches no record, or records of several documents.
    """
    records_by_id: dict[str, list[IGT]] = {record_id: [] for record_id in ids}
    for record in records:
        for name in {record.id or "", f"{record.document}:{record.id}"} & records_by_id.keys():
            records_by_id[name].append(record)
    for name, matches in records_by_id.items():
        if not matches:
            raise IGTError(f"No sentence has the id '{name}'; check it against the file.")
        if len(texts := dict.fromkeys(record.document for record in matches)) > 1:
            examples = " or ".join(f"'{text}:{name}'" for text in list(texts)[:2])
            raise IGTError(f"Several texts have the id '{name}'; give one such as {examples}.")
    return [record for matches in records_by_id.values() for record in matches]


def make_folds(names: Sequence[str | None], sizes: Sequence[int], fold_count: int) -> Folds:
    """Assign records to at most `fold_count` folds of about equal size.

    names, sizes: The document name and the size of each record.

    Documents stay whole, unless there are too few or one exceeds two thirds of the corpus.
    """
    totals = dict.fromkeys(names, 0)
    for name, size in zip(names, sizes, strict=True):
        totals[name] += size
    if len(totals) < _MIN_DOCUMENTS or 3 * max(totals.values()) > 2 * sum(sizes):
        return Folds(_split_into_runs(sizes, fold_count), by_document=False)
    fold_sizes, fold_by_name = [0] * min(fold_count, len(totals)), {}
    for name in sorted(totals, key=lambda name: -totals[name]):
        fold_by_name[name] = fold = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold] += max(totals[name], 1)
    return Folds([fold_by_name[name] for name in names], by_document=True)


def _split_into_runs(sizes: Sequence[int], fold_count: int) -> list[int]:
    """Return a fold index for each of `sizes`, so that each fold is one consecutive run."""
    starts = list(accumulate(sizes, initial=0))
    runs = [start * fold_count // max(starts[-1], 1) for start in starts[:-1]]
    # Renumber the folds, since a very long sentence may leave one empty.
    fold_by_run = {run: fold_index for fold_index, run in enumerate(dict.fromkeys(runs))}
    return [fold_by_run[run] for run in runs]
