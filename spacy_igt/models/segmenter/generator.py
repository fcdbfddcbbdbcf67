"""Generation of analyses for unseen words, from a model of the structure of the training words.

A word is a sequence of morphemes under a trigram model over word types, in which all rare morphemes
share one class. A morpheme is either known and spelled as in training, or new and scored by a
character bigram model.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...record.leipzig import SEPARATORS, strip_diacritics
from ...util.collections import CACHE_SIZE, BoundedCache, merge_mappings
from ..crf.arrays import Floats, Ints, compute_offsets
from ..shared_features import PREFIXED, find_doubled_substrings
from .allomorphs import Unit, compute_emissions, learn_spelling_rules
from .analyses import JOIN_MARKER
from .inventory import MAX_WORD_LENGTH, WordAnalysis
from .separators import SeparatorModel

if TYPE_CHECKING:
    from .search import SearchInput

# A surface segment, the morpheme that it realizes, and the emission log probability.
ScoredUnit = tuple[str, str, float]

_MAX_CLASSES = 1000
_MIN_CLASS_WORDS = 4
_UNSEGMENTED_PENALTY = -4.0
_BOUNDARY_WEIGHT = 0.5
_MAX_ZERO_UNITS = 12
_ACCENT_PENALTY = math.log(0.05)
_IMPOSSIBLE_SCORE = -50.0


class Generator:
    """Proposes sequences of known and new morphemes that realize a surface word."""

    def __init__(
        self, entries: Sequence[WordAnalysis], frequency: Mapping[str, int], use_reduplication: bool
    ) -> None:
        """Estimate the model from the analyses in `entries`.

        frequency: The number of word types that contain each morpheme.
        use_reduplication: Whether to learn the separators of reduplicants, and so propose them.
        """
        from .search import EDGE_CLASS, RARE_CLASS, SearchTables

        frequent = [morpheme for morpheme, count in frequency.items() if count >= _MIN_CLASS_WORDS]
        frequent = sorted(frequent, key=frequency.__getitem__, reverse=True)[:_MAX_CLASSES]
        self.classes = {
            morpheme: class_id for class_id, morpheme in enumerate(frequent, start=RARE_CLASS + 1)
        }
        rare = {
            morpheme: count for morpheme, count in frequency.items() if morpheme not in self.classes
        }
        new_count = list(rare.values()).count(1) + 1
        rare_total = sum(rare.values()) + new_count
        self._new_score = math.log(new_count / rare_total)
        self._character_model = _CharacterModel(list(frequency))
        self._separators = SeparatorModel(entries, use_reduplication)
        self._rare_total = rare_total
        counts = Counter([unit for entry in entries for unit in entry.units])
        self._counts: Mapping[Unit, int] = counts
        self._unstable_accents = _find_unstable_accents(counts)
        self._rules = learn_spelling_rules(counts)
        self._unaccented_rules = (
            learn_spelling_rules(counts, self._strip_unstable_accents)
            if self._unstable_accents
            else ()
        )
        units = self._score_units(counts, frequency)
        zero_units = [unit for unit in units if not unit[0]]
        zero_units.sort(key=lambda unit: -unit[2] - math.log(frequency[unit[1]]))
        self._units = zero_units[:_MAX_ZERO_UNITS] + sorted(unit for unit in units if unit[0])
        self._unit_ranges = [_index_unit_ranges(self._units, 0)]
        """One table for the initial units, and one for each call of `with_entries`."""
        classes = [
            class_id
            for surface_form, _, entry_units in entries
            if surface_form and entry_units
            for class_id in (
                EDGE_CLASS,
                EDGE_CLASS,
                *[self.classes.get(morpheme, RARE_CLASS) for _, morpheme in entry_units],
                EDGE_CLASS,
            )
        ]
        self._tables = SearchTables(
            *_estimate_trigram_model(np.array(classes, np.int64), len(frequent) + 2),
            np.array(
                [self.classes.get(morpheme, RARE_CLASS) for _, morpheme, _ in self._units], np.int64
            ),
            np.array([score for _, _, score in self._units], float),
            min(len(zero_units), _MAX_ZERO_UNITS),
        )

    def _score_units(self, counts: Counter[Unit], frequency: Mapping[str, int]) -> list[ScoredUnit]:
        """Score the units in `counts`, and their variants under the spelling rules."""

        def iter_scored(probabilities: dict[Unit, float]) -> Iterator[ScoredUnit]:
            for (segment, morpheme), probability in probabilities.items():
                if morpheme not in self.classes:
                    probability *= frequency[morpheme] / self._rare_total
                yield segment, morpheme, math.log(probability)

        units = list(iter_scored(compute_emissions(counts, self._rules)))
        # Accents may shift, so also index each unit without them, prefixed and with a penalty.
        if self._unstable_accents:
            unaccented = iter_scored(
                compute_emissions(counts, self._unaccented_rules, self._strip_unstable_accents)
            )
            units += [
                (JOIN_MARKER + segment, morpheme, score + _ACCENT_PENALTY)
                for segment, morpheme, score in unaccented
                if segment
            ]
        return units

    def with_entries(
        self, entries: Sequence[WordAnalysis], frequency: Mapping[str, int]
    ) -> "Generator":
        """Return a copy that also has the units of `entries`, without re-estimating the model.

        frequency: The morpheme frequencies, including those of `entries`.
        """
        from .search import RARE_CLASS

        counts = Counter(
            unit for entry in entries for unit in entry.units if unit not in self._counts
        )
        added = sorted(unit for unit in self._score_units(counts, frequency) if unit[0])
        extended, tables = copy(self), self._tables
        extended._counts = merge_mappings(self._counts, counts)
        extended._units = self._units + added
        extended._unit_ranges = [*self._unit_ranges, _index_unit_ranges(added, len(self._units))]
        classes = np.array(
            [self.classes.get(morpheme, RARE_CLASS) for _, morpheme, _ in added], np.int64
        )
        extended._tables = tables._replace(
            unit_class=np.append(tables.unit_class, classes),
            unit_score=np.append(tables.unit_score, [score for _, _, score in added]),
        )
        return extended

    def propose_analyses(
        self, words: Sequence[str], max_count: int, boundary_odds: Mapping[str, Sequence[float]]
    ) -> dict[str, list[tuple[WordAnalysis, float]]]:
        """Map each normalized word to its best analyses and their log probabilities, best first.

        max_count: The maximum number of searched analyses. The unsegmented word is added if it is
            not among them.
        boundary_odds: The boundary model's log odds for each character, for some of `words`.
        """
        from .search import NEW_UNIT, PATH_END, search_analyses

        searched = [word for word in words if len(word) <= MAX_WORD_LENGTH]
        encoded, scores = search_analyses(
            self._tables, self._build_search_input(searched, boundary_odds)
        )
        paths: dict[str, list[tuple[float, list[int]]]] = {word: [] for word in words}
        offset = 0
        for score in scores:
            stop = encoded.index(PATH_END, offset)
            paths[searched[encoded[offset]]].append((score, encoded[stop - 1 : offset : -1]))
            offset = stop + 1
        proposals, known_units = {}, self._units
        for word, word_paths in paths.items():
            options: dict[str, tuple[WordAnalysis, float]] = {}
            for score, path in sorted(word_paths, reverse=True):
                units, start = [], 0
                for end, unit in zip(path[::2], path[1::2], strict=True):
                    segment, start = word[start:end], end
                    morpheme = (
                        segment.strip(SEPARATORS) if unit == NEW_UNIT else known_units[unit][1]
                    )
                    units.append((segment, morpheme))
                analysis = self._separators.join_morphemes([morpheme for _, morpheme in units])
                if analysis and analysis not in options:
                    options[analysis] = (WordAnalysis(word, analysis, units), score)
                    if len(options) == max_count:
                        break
            if word not in options:  # Any word may be a name or a loanword without affixes.
                spelling_score = self._character_model.score_morpheme(word)
                whole_score = self._new_score + spelling_score + _UNSEGMENTED_PENALTY
                options[word] = (WordAnalysis(word, word, [(word, word)]), whole_score)
            proposals[word] = list(options.values())
        return proposals

    def analyse_segments(self, word: str, segments: Sequence[str]) -> WordAnalysis | None:
        """Return the analysis of `word` as `segments`, or None if it would be malformed.

        Each segment becomes the morpheme that it realizes most often, or else a new morpheme.
        """
        morphemes = list(map(self._find_most_frequent_morpheme, segments))
        analysis = self._separators.join_morphemes(morphemes)
        units = list(zip(segments, morphemes, strict=True))
        return WordAnalysis(word, analysis, units) if analysis else None

    def _find_most_frequent_morpheme(self, segment: str) -> str:
        most_frequent, max_count = segment.strip(SEPARATORS), 0
        for ranges in self._unit_ranges:
            for unit_index in range(*ranges.get(segment, (0, 0))):
                morpheme = self._units[unit_index][1]
                if (count := self._counts.get((segment, morpheme), 0)) > max_count:
                    most_frequent, max_count = morpheme, count
        return most_frequent

    def iter_reduplications(self, word: str, best: WordAnalysis) -> Iterator[list[str]]:
        """Yield segmentations of `word` that split off a repeated substring.

        best: The top-ranked analysis, whose boundaries outside the repetition are retained.
        """
        ends = set(accumulate(len(segment) for segment, _ in best.units))
        sides = self._separators.by_reduplicant_side
        for start, middle, end in islice(find_doubled_substrings(word), 2 if sides else 0):
            outside = {boundary for boundary in ends if not start < boundary < end}
            for side in sides:
                boundaries = sorted(outside | {0, middle, start if side == PREFIXED else end})
                yield [word[left:right] for left, right in pairwise(boundaries)]

    def _strip_unstable_accents(self, text: str) -> str:
        return _strip_accents(text, self._unstable_accents)

    def _build_search_input(
        self, words: Sequence[str], boundary_odds: Mapping[str, Sequence[float]]
    ) -> "SearchInput":
        """Find the known segments in `words`, and score the characters for new morphemes."""
        from .search import SearchInput

        rows: list[int] = []
        row_starts = [0]
        for word in words:
            spellings: list[Sequence[str]] = [word]
            if self._unstable_accents:
                spellings.append([self._strip_unstable_accents(letter) for letter in word])
            variants = zip(("", JOIN_MARKER), spellings, strict=False)
            searches = [(*variant, ranges) for variant in variants for ranges in self._unit_ranges]
            for start in range(len(word)):
                for key, letters, ranges in searches:
                    for end in range(start + 1, len(word) + 1):
                        key += letters[end - 1]
                        if (units := ranges.get(key)) is None:
                            break
                        if units[1]:  # An empty range marks a mere prefix of known segments.
                            rows += (start, end, *units)
            row_starts.append(len(rows) // 4)
        char_scores = self._character_model.score_characters(words)
        new_scores = char_scores + np.array([self._new_score, 0, 0])
        odds = [value for word in words for value in boundary_odds.get(word) or [0.0] * len(word)]
        return SearchInput(
            compute_offsets(map(len, words)),
            np.column_stack([new_scores, _BOUNDARY_WEIGHT * np.array(odds, float)]),
            np.array(row_starts),
            np.array(rows, np.int64).reshape(-1, 4),
        )


def _index_unit_ranges(units: Sequence[ScoredUnit], offset: int) -> dict[str, tuple[int, int]]:
    """Map each segment to its index range in the sorted `units`, counting from `offset`."""
    ranges: dict[str, tuple[int, int]] = {}
    for segment, count in Counter([segment for segment, _, _ in units]).items():
        ranges[segment] = (offset, offset + count)
        offset += count
    for segment in list(ranges):  # Add all prefixes, because lookup stops at the first missing key.
        while (segment := segment[:-1]) and segment not in ranges:
            ranges[segment] = (0, 0)
    return ranges


def _find_unstable_accents(units: Iterable[Unit]) -> str:
    """Return the accents that appear, disappear or move when morphemes are joined.

    Any other accent is treated as part of its letter.
    """
    accents: set[str] = set()
    for segment, morpheme in units:
        if segment != morpheme and strip_diacritics(segment) == strip_diacritics(morpheme):
            left, right = (
                Counter(unicodedata.normalize("NFD", text)) for text in (segment, morpheme)
            )
            accents.update(left - right, right - left)
            accents.update(filter(unicodedata.combining, left) if left == right else ())
    return "".join(sorted(accents))


@lru_cache(CACHE_SIZE)
def _strip_accents(text: str, accents: str) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(char for char in decomposed if char not in accents)


def _estimate_trigram_model(classes: Ints, size: int) -> tuple[Floats, Floats, Ints, Floats]:
    """Return the Witten-Bell estimates `bigram`, `backoff`, `trigram_keys` and `trigram`.

    classes: The concatenated words, each as EDGE_CLASS twice, its classes, and EDGE_CLASS.
    size: The number of classes.
    """
    first, second, third = classes[:-2], classes[1:-1], classes[2:]
    within_word = (second > 0) | (third > 0)
    keys, counts = np.unique(
        ((first * size + second) * size + third)[within_word], return_counts=True
    )
    unigram = np.bincount(keys % size, counts, size) + 1
    pairs = np.bincount(keys % size**2, counts, size**2).reshape(size, size)
    type_counts = (pairs > 0).sum(axis=1, keepdims=True) + 1
    bigram = (pairs + type_counts * unigram / unigram.sum()) / (
        pairs.sum(axis=1, keepdims=True) + type_counts
    )
    context = keys // size
    type_counts = 2.0 * np.bincount(context, minlength=size**2) + 1
    totals = np.bincount(context, counts, size**2) + type_counts
    return bigram, (type_counts / totals).reshape(size, size), keys, counts / totals[context]


class _CharacterModel:
    """A character bigram model of the known morphemes. A space stands for a morpheme edge."""

    def __init__(self, morphemes: Sequence[str]) -> None:
        self._bigram_counts = Counter(
            pair for morpheme in morphemes for pair in pairwise(f" {morpheme} ")
        )
        self._unigram_counts = Counter("".join(morphemes) + " " * len(morphemes))
        self._total = self._unigram_counts.total() + len(self._unigram_counts) + 1
        self._scores = BoundedCache(self._score_bigram)

    def _score_bigram(self, pair: tuple[str, str]) -> float:
        previous, char = pair
        if previous == " " and unicodedata.combining(char):  # A split before an accent.
            return _IMPOSSIBLE_SCORE
        unigram = (self._unigram_counts[char] + 1) / self._total
        return math.log(
            (self._bigram_counts[pair] + 10 * unigram) / (self._unigram_counts[previous] + 10)
        )

    def score_morpheme(self, morpheme: str) -> float:
        return sum(map(self._scores.__getitem__, pairwise(f" {morpheme} ")))

    def score_characters(self, words: Sequence[str]) -> Floats:
        """Return each character's log probability of starting, continuing and ending a morpheme."""
        chars, previous_chars = "".join(words), "".join(f" {word}"[:-1] for word in words)
        edges = " " * len(chars)
        sides = (edges, chars), (previous_chars, chars), (chars, edges)
        scores = [[self._scores[pair] for pair in zip(*side, strict=True)] for side in sides]
        return np.array(scores, float).T
