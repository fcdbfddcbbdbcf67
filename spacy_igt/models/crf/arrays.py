"""The array types of the CRF, and the candidate lattice that is built from them.

`starts` holds the offset of each segment, followed by the total length. A segment is any slice of
the array, such as the candidates of one position or the morphemes of one word.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def compute_offsets(sizes: Iterable[int] | NDArray[Any]) -> Ints:
    """Return the `starts` array for consecutive segments with the given `sizes`."""
    sizes = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.int64)
    starts = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=starts[1:])
    return starts


def get_segment_sizes(starts: Ints) -> Ints:
    """Return the length of each segment that `starts` delimits."""
    return starts[1:] - starts[:-1]


def get_segment_ids(starts: Ints) -> Ints:
    """Return the segment index of each item in the segments that `starts` delimits."""
    return np.arange(len(starts) - 1).repeat(get_segment_sizes(starts))


def expand_ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Return parallel arrays of `i` and `j`, for every `j` in `range(starts[i], ends[i])`."""
    bounds = compute_offsets(ends - starts)
    rows = get_segment_ids(bounds)
    return rows, np.arange(bounds[-1]) + (starts - bounds[:-1])[rows]


def sort_segment_indices(probabilities: Floats, starts: Ints) -> Ints:
    """Return the indices that sort each segment by descending `probabilities`, stably."""
    return np.lexsort((-probabilities, get_segment_ids(starts)))


def compute_segment_argmax(scores: Floats, starts: Ints) -> Ints:
    """Return the flat index of the first maximum of `scores` in each (non-empty) segment."""
    segment_ids = get_segment_ids(starts)
    max_indices = np.flatnonzero(scores == np.maximum.reduceat(scores, starts[:-1])[segment_ids])
    return max_indices[np.searchsorted(max_indices, starts[:-1])]


def shift_within_segments(values: Hashes, offset: int, segment_ids: Ints) -> Hashes:
    """Return `values[i + offset]` for each `i`, or 0 where that lies outside the segment of `i`."""
    return SegmentShifter(segment_ids)(values, offset)


class SegmentShifter:
    """`shift_within_segments` for fixed `segment_ids`, with the indices cached per offset."""

    def __init__(self, segment_ids: Ints) -> None:
        self._segment_ids, self._rows = segment_ids, np.arange(len(segment_ids))
        self._cache: dict[int, tuple[Ints, Hashes]] = {}

    def __call__(self, values: Hashes, offset: int) -> Hashes:
        """Return `values[i + offset]` for each `i`, or 0 where that is in another segment."""
        cached = self._cache.get(offset)
        if cached is None:
            rows = self._rows + offset
            is_inside = rows < len(rows) if offset > 0 else rows >= 0
            shifted_ids = self._segment_ids.take(rows, mode="clip")
            is_in_segment = is_inside & (shifted_ids == self._segment_ids)
            cached = self._cache[offset] = rows * is_inside, is_in_segment.astype(np.uint64)
        return values[cached[0]] * cached[1].view(values.dtype)


class Features(NamedTuple):
    """A sparse matrix of hashed features in CSR layout: `starts` delimits each row."""

    starts: Ints
    keys: NDArray[np.uint32]
    values: NDArray[np.float32]


class Lattice(NamedTuple):
    """A batch of sentences: sequences of positions, each with its own candidates."""

    sentence_starts: Ints
    """Delimits each sentence's positions."""
    candidate_starts: Ints
    """Delimits each position's candidates, of which there is at least one."""
    labels: Ints
    """One row of labels per candidate, such as its gloss and its class. Each label is crossed
    with the position's context features, and with the previous position's label in that
    column."""
    links: Ints
    """The type of boundary before each position. Each type has its own transition weights."""
    context_features: Features
    """One row per position."""
    candidate_features: Features
    """One row per candidate."""
    priors: Floats
    """A fixed score added to each candidate. It dominates when the corpus is very small."""


def truncate_hashes(*columns: Hashes) -> Ints:
    """Stack hash `columns` as 30-bit integers, which the kernels can combine without overflow."""
    return (np.array(columns).T.copy() >> np.uint64(34)).view(np.int64)


class CountTable(NamedTuple):
    """Sorted keys and their counts, with a bucket index on the keys' leading bits."""

    keys: Hashes
    counts: NDArray[np.int32]
    buckets: NDArray[np.int32]
    """The offset in `keys` of each bucket. A key's bucket is `key >> shift`."""
    shift: np.uint64
