"""A character-level model of morpheme boundaries, which uses no morpheme inventory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..crf.arrays import (
    Floats,
    Lattice,
    SegmentShifter,
    compute_offsets,
    get_segment_ids,
    get_segment_sizes,
    truncate_hashes,
)
from ..crf.features import FeatureBuilder
from ..crf.hashing import hash_strings
from ..crf.model import LatticeCRF, TrainingBatch
from .inventory import WordAnalysis

# For each feature, the number of characters before and after the candidate boundary.
_WINDOWS = [
    *((before, after) for before in range(4) for after in range(4) if 0 < before + after <= 5),
    *((4, 0), (5, 0), (0, 4), (0, 5)),
]
_LABELS = truncate_hashes(hash_strings(["joined", "cut"]))
_TABLE_BITS = 18
_MAX_LOG_ODDS = 6.0
_CONFIDENT_LOG_ODDS = 3.0


class BoundaryModel:
    """Predicts whether a morpheme boundary follows each character of a word."""

    def __init__(self, weights: NDArray[np.float32]) -> None:
        self.weights = weights

    @classmethod
    def train(cls, entries: Sequence[WordAnalysis], seed: int = 0) -> "BoundaryModel":
        """Train a model on `entries`, unweighted by frequency because unseen words resemble rare
        ones.
        """
        entries = [entry for entry in entries if entry.surface_form and entry.units]
        crf = LatticeCRF(epochs=4, learn_rate=0.15, l2=0.003, max_table_bits=_TABLE_BITS)
        if entries:
            ends = compute_offsets(
                [len(segment) for entry in entries for segment, _ in entry.units]
            )
            is_boundary = np.bincount(ends)[1:] > 0
            is_gold = np.column_stack([~is_boundary, is_boundary]).ravel()
            crf.fit(
                [TrainingBatch(_build_lattice([entry.surface_form for entry in entries]), is_gold)],
                seed,
            )
        return cls(crf.weights)

    def predict_log_odds(self, words: Sequence[str]) -> list[Floats]:
        """Return for each word the log odds of a boundary after each character; 0 for the last."""
        if not words:
            return []
        lattice = _build_lattice(words)
        probabilities = (
            LatticeCRF(0, 0, 0, self.weights).compute_marginals(lattice).reshape(-1, 2) + 1e-9
        )
        log_odds = np.clip(
            np.log(probabilities[:, 1] / probabilities[:, 0]), -_MAX_LOG_ODDS, _MAX_LOG_ODDS
        )
        log_odds[lattice.sentence_starts[1:] - 1] = 0
        return [log_odds[start:end] for start, end in pairwise(lattice.sentence_starts.tolist())]


def iter_top_segmentations(
    word: str, log_odds: Sequence[float], max_count: int
) -> Iterator[list[str]]:
    """Yield the most probable segments of `word`, then variants with one uncertain boundary
    flipped.

    log_odds: The log odds of a boundary after each character.
    max_count: The maximum number of segmentations to yield.
    """
    best = {offset for offset, score in enumerate(log_odds[:-1], start=1) if score > 0}
    margins = sorted((abs(score), offset) for offset, score in enumerate(log_odds[:-1], start=1))
    variants = [
        best ^ {offset}
        for margin, offset in margins[: max_count - 1]
        if margin < _CONFIDENT_LOG_ODDS
    ]
    for boundaries in (best, *variants):
        yield [word[start:end] for start, end in pairwise([0, *sorted(boundaries), len(word)])]


def score_boundaries(entries: Iterable[WordAnalysis], log_odds: Sequence[float]) -> Iterator[float]:
    """Yield the log probability of each entry's boundaries, relative to the most probable ones.

    entries: Analyses of one word.
    log_odds: The log odds of a boundary after each character of that word.
    """
    best_score = sum([value for value in log_odds if value > 0])
    for entry in entries:
        score, end = -best_score, 0
        for segment, _ in entry.units:
            if segment:
                end += len(segment)
                score += log_odds[end - 1]
        yield score


def _build_lattice(words: Sequence[str]) -> Lattice:
    """Build a lattice with two candidates, "joined" and "cut", for each character of `words`."""
    starts = compute_offsets(map(len, words))
    word_indices, size = get_segment_ids(starts), int(starts[-1])
    code_points, shift = (
        np.fromiter(map(ord, "".join(words)), np.uint64),
        SegmentShifter(word_indices),
    )
    neighbours = {offset: shift(code_points, offset) for offset in range(-4, 6)}
    from_start = np.arange(size) - starts[word_indices]
    from_end = get_segment_sizes(starts)[word_indices] - 1 - from_start
    features = FeatureBuilder(np.ones(size, bool))
    features.add("bias")
    features.add("place", np.minimum(from_start, 5), np.minimum(from_end, 5))
    for left, right in _WINDOWS:
        features.add(
            f"letters {left} {right}",
            *(neighbours[offset] for offset in range(1 - left, right + 1)),
        )
    return Lattice(
        sentence_starts=starts,
        candidate_starts=2 * np.arange(size + 1),
        labels=np.tile(_LABELS, (size, 1)),
        links=np.zeros(size, np.int64),
        context_features=features.build(),
        candidate_features=FeatureBuilder(np.zeros(2 * size, bool)).build(),
        priors=np.zeros(2 * size),
    )
