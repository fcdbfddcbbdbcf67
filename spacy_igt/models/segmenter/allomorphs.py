"""Alignment of surface words with their morphemes, and the spelling rules derived from it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from os.path import commonprefix

import numpy as np
from rapidfuzz.distance import Levenshtein

from ...record.leipzig import strip_diacritics
from ...util.collections import CACHE_SIZE

# A surface segment and the morpheme that it realizes, such as ("kitab", "kitap").
Unit = tuple[str, str]
# (old, new, rate): `old` is spelled `new` in this ratio of the morphemes that contain `old`.
SpellingRules = Sequence[tuple[str, str, float]]

_ALIGNMENT_ITERATIONS = 3
_EDIT_COST = 2.0
_BEAM_WIDTH = 4
_MAX_EXTRA_LENGTH = 3
_MIN_RULE_MORPHEMES = 2
_MIN_RULE_RATE = 0.01
_MAX_RULES = 80
_MAX_RULE_LENGTH = 3
_MAX_SEARCH_LENGTH = 100


def align_morphemes(words: Sequence[tuple[str, Sequence[str]]]) -> list[list[Unit]]:
    """Split each surface form into one unit for each of its morphemes.

    The first iteration minimizes edit distance. Later ones prefer the spellings that a morpheme has
    in other words, so that a spelling change is attributed to the same morpheme throughout.

    words: Pairs of a surface form and its morphemes.
    """
    aligned = [[(morpheme, morpheme) for morpheme in morphemes] for _, morphemes in words]
    changed_indices = [
        index
        for index, (surface_form, morphemes) in enumerate(words)
        if "".join(morphemes) != surface_form
    ]
    for index in changed_indices:
        aligned[index] = []
    get_similarity = cache(_compute_similarity)
    for _ in range(_ALIGNMENT_ITERATIONS):
        counts = Counter(unit for units in aligned for unit in units)

        @cache
        def compute_cost(segment: str, morpheme: str, counts: Counter[Unit] = counts) -> float:
            other_count = max(counts.get((segment, morpheme), 0) - 1, 0)
            return -math.log(other_count + get_similarity(segment, morpheme))

        for index in changed_indices:
            surface_form, morphemes = words[index]
            paths: dict[int, tuple[float, list[Unit]]] = {0: (0.0, [])}
            for morpheme_number, morpheme in enumerate(morphemes, start=1):
                next_paths: dict[int, tuple[float, list[Unit]]] = {}
                for start in sorted(paths, key=lambda offset: paths[offset][0])[:_BEAM_WIDTH]:
                    path_cost, units = paths[start]
                    max_end = min(start + len(morpheme) + _MAX_EXTRA_LENGTH, len(surface_form))
                    is_last = morpheme_number == len(morphemes)
                    for end in (len(surface_form),) if is_last else range(start, max_end + 1):
                        total_cost = path_cost + compute_cost(surface_form[start:end], morpheme)
                        if end not in next_paths or total_cost < next_paths[end][0]:
                            next_paths[end] = (
                                total_cost,
                                [*units, (surface_form[start:end], morpheme)],
                            )
                paths = next_paths
            aligned[index] = paths[len(surface_form)][1]
    return aligned


def _compute_similarity(segment: str, morpheme: str) -> float:
    """Return a similarity in (0, 1] by edit distance, in which a diacritic costs half an edit."""
    distance = Levenshtein.distance(segment, morpheme) + Levenshtein.distance(
        strip_diacritics(segment), strip_diacritics(morpheme)
    )
    return math.exp(-_EDIT_COST * min(distance, 200) / 2)


def learn_spelling_rules(
    counts: Mapping[Unit, int], normalize: Callable[[str], str] = str
) -> SpellingRules:
    """Return the spelling changes that several morphemes show, each with its rate.

    counts: The frequency of each unit.
    normalize: Applied to segments and morphemes before they are compared.
    """
    spellings = {morpheme: normalize(morpheme) for _, morpheme in counts}
    change_counts = Counter(
        _extract_change(spellings[morpheme], segment)
        for segment, morpheme in _normalize_unit_counts(counts, normalize)
        if segment != spellings[morpheme]
    )
    find_containing = _make_substring_finder([f" {spelling} " for spelling in spellings.values()])
    rates = (
        (*change, count / (len(find_containing(change[0])) + 1))
        for change, count in change_counts.most_common(_MAX_RULES)
        if change and count >= _MIN_RULE_MORPHEMES
    )
    return [(old, new, rate) for old, new, rate in rates if rate >= _MIN_RULE_RATE]


def compute_emissions(
    counts: Mapping[Unit, int], rules: SpellingRules, normalize: Callable[[str], str] = str
) -> dict[Unit, float]:
    """Return P(segment | morpheme) for attested units, and for those that `rules` derive.

    counts: The frequency of each unit.
    normalize: Applied to spellings before they are compared, and to the returned segments.
    """
    totals: Counter[str] = Counter()
    for (_, morpheme), count in counts.items():
        totals[morpheme] += count
    weights = _normalize_unit_counts(counts, normalize)
    padded = {morpheme: f" {normalize(morpheme)} " for morpheme in totals}
    for morpheme, spelling in padded.items():
        weights[spelling[1:-1], morpheme] += 0.5
    morphemes, find_containing = list(padded), _make_substring_finder(list(padded.values()))
    for old, new, rate in rules:
        for morpheme in map(morphemes.__getitem__, find_containing(old)):
            prefix, _, suffix = padded[morpheme].rpartition(old)
            if (prefix + suffix).strip():
                weights[(prefix + new + suffix).strip(), morpheme] += rate
    return {unit: weight / (totals[unit[1]] + 1) for unit, weight in weights.items()}


def _make_substring_finder(spellings: Sequence[str]) -> Callable[[str], list[int]]:
    """Return a cached function from a substring to the indices of `spellings` that contain it."""
    # Truncate, because NumPy pads every row to the length of the longest.
    table = np.array([spelling[:_MAX_SEARCH_LENGTH] for spelling in spellings], str)
    return cache(lambda substring: np.flatnonzero(np.strings.find(table, substring) >= 0).tolist())


def _normalize_unit_counts(
    counts: Mapping[Unit, int], normalize: Callable[[str], str]
) -> dict[Unit, float]:
    """Sum `counts` by normalized segment and morpheme, skipping suspected typos."""
    weights: dict[Unit, float] = defaultdict(float)
    for (segment, morpheme), count in counts.items():
        # A segment seen once that shares no character with its morpheme is probably a typo.
        if count > 1 or len(segment) < 2 or not set(segment).isdisjoint(morpheme):
            weights[normalize(segment), morpheme] += count
    return weights


@lru_cache(CACHE_SIZE)
def _extract_change(morpheme: str, segment: str) -> tuple[str, str] | None:
    """Return the (old, new) replacement that turns `morpheme` into `segment`.

    A space stands for a morpheme edge. Return None if the two share neither a prefix nor a suffix,
    or if the replacement is longer than _MAX_RULE_LENGTH.
    """
    prefix_length = len(commonprefix([morpheme, segment]))
    suffix_length = len(
        commonprefix([morpheme[prefix_length:][::-1], segment[prefix_length:][::-1]])
    )
    old, new = (
        morpheme[prefix_length : len(morpheme) - suffix_length],
        segment[prefix_length : len(segment) - suffix_length],
    )
    if not (prefix_length or suffix_length) or max(len(old), len(new)) > _MAX_RULE_LENGTH:
        return None
    if prefix_length and suffix_length:
        # An insertion needs the preceding character as its context.
        return (
            (old, new) if old else (morpheme[prefix_length - 1], morpheme[prefix_length - 1] + new)
        )
    return (f"{old} ", f"{new} ") if prefix_length else (f" {old}", f" {new}")
