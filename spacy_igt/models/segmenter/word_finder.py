"""Word segmentation of text without spaces, based on the morphemes of the training words."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise, product

from ...record.leipzig import is_punctuation, normalize_form, split_punctuation

_MAX_NEW_MORPHEME_LENGTH = 12
_SMOOTHING = 0.05
_CLAUSE_PATTERN = re.compile(r".+?(?:[。、，！？；：…,;]+[”»」』)]*|$)", re.DOTALL)
# Whether a morpheme starts its word, and whether it ends it.
_Edges = tuple[bool, bool]
_ALL_EDGES: list[_Edges] = list(product((False, True), (False, True)))


class WordFinder:
    """Finds the most probable morpheme sequence, with each morpheme's word-edge flags."""

    def __init__(self, words: Iterable[tuple[Sequence[str], int]]) -> None:
        """Estimate the model from `words`: pairs of a word's normalized segments and its count."""
        counts: dict[str, Counter[_Edges]] = defaultdict(Counter)
        self._words = set()
        for segments, count in words:
            segments = list(filter(None, segments))
            self._words.add("".join(segments))
            for index, segment in enumerate(segments):
                counts[segment][index == 0, index == len(segments) - 1] += count
        total = sum(edge_counts.total() for edge_counts in counts.values()) + 1
        self._scores = {
            segment: _compute_log_probabilities(edge_counts, total)
            for segment, edge_counts in counts.items()
        }
        self._max_length = max([_MAX_NEW_MORPHEME_LENGTH, *map(len, counts)])
        # New morphemes get the probability mass of singletons, and the positions of all types.
        new_probability = (
            sum(edge_counts.total() == 1 for edge_counts in counts.values()) + 1
        ) / total
        type_counts = Counter(
            edges for edge_counts in counts.values() for edges in edge_counts
        ) + Counter(_ALL_EDGES)
        self._new_scores = _compute_log_probabilities(
            type_counts, type_counts.total() / new_probability
        )
        self._char_counts = Counter("".join(counts))

    def split_words(self, text: str) -> list[str]:
        """Split `text`, which has no spaces, into words whose concatenation is `text`."""
        words = []
        for clause in _CLAUSE_PATTERN.findall(text):
            prefix, form, _ = split_punctuation(clause)
            boundaries = [
                0,
                *(len(prefix) + offset for offset in self._find_boundaries(form)),
                len(clause),
            ]
            words += [clause[start:end] for start, end in pairwise(boundaries)]
        return words

    def _find_boundaries(self, text: str) -> list[int]:
        """Return the offsets of the word boundaries inside `text`."""
        key = "".join(
            char if len(normalize_form(char)) != 1 else normalize_form(char) for char in text
        )
        if key in self._words or is_punctuation(text):
            return []
        total = self._char_counts.total() + len(self._char_counts) + 1
        prefix_scores = [
            0.0,
            *accumulate(math.log((self._char_counts[char] + 1) / total) for char in key),
        ]
        # Viterbi table: (offset, whether a word ends there) -> (best score, previous state).
        best: dict[tuple[int, bool], tuple[float, tuple[int, bool]]] = {(0, True): (0.0, (0, True))}
        for end in range(1, len(key) + 1):
            if end < len(key) and unicodedata.category(key[end])[0] == "M":
                continue  # No morpheme starts at a vowel sign or an accent.
            for start in range(max(end - self._max_length, 0), end):
                known_scores = self._scores.get(key[start:end])
                spelling_score = 0 if known_scores else prefix_scores[end] - prefix_scores[start]
                for (starts_word, ends_word), score in (known_scores or self._new_scores).items():
                    if previous := best.get((start, starts_word)):
                        option = previous[0] + score + spelling_score, (start, starts_word)
                        best[end, ends_word] = max(best.get((end, ends_word), option), option)
        boundaries, state = [], (len(key), True)
        while state in best and (state := best[state][1])[0]:
            boundaries += [state[0]] if state[1] else []
        return boundaries[::-1]


def _compute_log_probabilities(counts: Counter[_Edges], total: float) -> dict[_Edges, float]:
    return {edges: math.log((counts[edges] + _SMOOTHING) / total) for edges in _ALL_EDGES}
