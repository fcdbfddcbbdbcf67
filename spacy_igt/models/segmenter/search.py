"""The compiled beam search over morpheme sequences. Importing this module imports Numba."""

from typing import Any, NamedTuple

import numpy as np

from ..crf.arrays import Floats, Ints
from ..crf.compiling import compile_kernel

EDGE_CLASS, RARE_CLASS = 0, 1
"""The morpheme classes of every model: the word edge, and all rare or new morphemes."""
NEW_UNIT, PATH_END, _FINAL_UNIT = -1, -2, -3
PARENT, UNIT, END, CLASS, PREVIOUS_CLASS = range(5)  # The columns of a path.
_BEAM_WIDTH = 12
_PRUNING_MARGIN = 11.0

# The paths, their scores, and for each beam the threshold that a new path must exceed.
Beams = tuple[Ints, Floats, Floats]


class SearchTables(NamedTuple):
    """The trigram model over morpheme classes, and each unit's class and score."""

    bigram: Floats
    backoff: Floats
    trigram_keys: Ints
    trigram: Floats
    unit_class: Ints
    unit_score: Floats
    zero_unit_count: int
    """The number of units with an empty segment, which come first."""


class SearchInput(NamedTuple):
    """The words to search, concatenated."""

    char_starts: Ints
    char_scores: Floats
    """Four scores for each character: for starting, continuing and ending a new morpheme, and
    for ending any morpheme."""
    row_starts: Ints
    rows: Ints
    """A row for each known segment: its start, its end, and the start and end of its units."""


@compile_kernel
def _score_transition(tables: SearchTables, first: int, second: int, third: int) -> float:
    """Return log P(third | first, second) for three morpheme classes."""
    size = len(tables.bigram)
    probability = tables.backoff[first, second] * tables.bigram[second, third]
    if tables.backoff[first, second] < 1:
        key = (first * size + second) * size + third
        index = np.searchsorted(tables.trigram_keys, key)
        if index < len(tables.trigram_keys) and tables.trigram_keys[index] == key:
            probability += tables.trigram[index]
    return np.log(probability)


@compile_kernel
def _extend_path(
    tables: SearchTables,
    beams: Beams,
    parent: int,
    unit: Any,
    end: int,
    emission: float,
    target: int,
) -> None:
    """Extend the path `parent` by `unit`, which ends at the character offset `end`.

    If the result exceeds the threshold of the beam `target`, it replaces that beam's worst path.
    """
    paths, scores, thresholds = beams
    unit_class = (
        tables.unit_class[unit] if unit >= 0 else RARE_CLASS if unit == NEW_UNIT else EDGE_CLASS
    )
    score = scores[parent] + emission
    score += _score_transition(
        tables, paths[parent, PREVIOUS_CLASS], paths[parent, CLASS], unit_class
    )
    if score <= thresholds[target]:
        return
    beam_start = target * _BEAM_WIDTH
    worst, lowest = beam_start, score
    for index in range(beam_start, beam_start + _BEAM_WIDTH):
        if scores[index] < scores[worst]:
            worst = index
    scores[worst] = score
    paths[worst, PARENT], paths[worst, UNIT], paths[worst, END] = parent, unit, end
    paths[worst, CLASS], paths[worst, PREVIOUS_CLASS] = unit_class, paths[parent, CLASS]
    for index in range(beam_start, beam_start + _BEAM_WIDTH):
        lowest = min(lowest, scores[index])
    thresholds[target] = max(thresholds[target], score - _PRUNING_MARGIN, lowest)


@compile_kernel
def _fill_beams(tables: SearchTables, char_scores: Floats, spans: Ints) -> Beams:
    """Run the beam search on one word, whose known segments are `spans`.

    Each character offset has two beams, the second for paths that end in a zero morpheme. The last
    beam has the complete paths.
    """
    length = len(char_scores)
    final_beam = 2 * (length + 1)
    thresholds = np.full(final_beam + 1, -np.inf)
    scores = np.full(len(thresholds) * _BEAM_WIDTH, -np.inf)
    paths = np.zeros((len(scores), 5), np.int64)
    beams = (paths, scores, thresholds)
    scores[0] = 0.0
    span = 0
    for start in range(length + 1):
        first_span, beam = span, 2 * start
        while span < len(spans) and spans[span, 0] == start:
            span += 1
        for parent in range(beam * _BEAM_WIDTH, (beam + 2) * _BEAM_WIDTH):
            score = scores[parent]
            if not score > -np.inf or score < thresholds[beam]:
                continue
            for unit in range(tables.zero_unit_count if parent < (beam + 1) * _BEAM_WIDTH else 0):
                if score + tables.unit_score[unit] > max(thresholds[beam], thresholds[beam + 1]):
                    _extend_path(
                        tables, beams, parent, unit, start, tables.unit_score[unit], beam + 1
                    )
            if start == length:
                _extend_path(tables, beams, parent, np.int64(_FINAL_UNIT), start, 0.0, final_beam)
                continue
            for row in range(first_span, span):
                end = spans[row, 1]
                for unit in range(spans[row, 2], spans[row, 3]):
                    emission = tables.unit_score[unit] + char_scores[end - 1, 3]
                    if score + emission > thresholds[2 * end]:
                        _extend_path(tables, beams, parent, unit, end, emission, 2 * end)
            spelling_score = 0.0
            # Forbid consecutive new morphemes: they can split anywhere, and would fill the beam.
            for end in range(
                start + 1, start + 1 if paths[parent, UNIT] == NEW_UNIT else length + 1
            ):
                spelling_score += char_scores[end - 1, 0 if end == start + 1 else 1]
                emission = spelling_score + char_scores[end - 1, 2] + char_scores[end - 1, 3]
                if score + emission > thresholds[2 * end]:
                    _extend_path(tables, beams, parent, np.int64(NEW_UNIT), end, emission, 2 * end)
    return beams


@compile_kernel
def search_analyses(tables: SearchTables, batch: SearchInput) -> tuple[list[int], list[float]]:
    """Return the best analyses of the words in `batch` as one flat list, and their log
    probabilities.

    Each analysis is encoded as its word's index, then each unit's index and end offset from the
    last unit to the first, then PATH_END.
    """
    encoded, path_scores = [0][:0], [0.0][:0]
    for word_index in range(len(batch.char_starts) - 1):
        char_scores = batch.char_scores[
            batch.char_starts[word_index] : batch.char_starts[word_index + 1]
        ]
        rows = batch.rows[batch.row_starts[word_index] : batch.row_starts[word_index + 1]]
        paths, scores, thresholds = _fill_beams(tables, char_scores, rows)
        for index in range(len(scores) - _BEAM_WIDTH, len(scores)):
            if scores[index] > -np.inf and scores[index] >= thresholds[-1]:
                encoded.append(word_index)
                step = paths[index, PARENT]
                while step:
                    encoded.append(paths[step, UNIT])
                    encoded.append(paths[step, END])
                    step = paths[step, PARENT]
                encoded.append(PATH_END)
                path_scores.append(scores[index])
    return encoded, path_scores
