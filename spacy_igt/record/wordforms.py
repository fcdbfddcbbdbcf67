"""Aligning the words of a text line with those of its morpheme line.

Their counts often differ: punctuation and fillers are omitted, clitics are written separately, and
implicit words are inserted.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix

from rapidfuzz.distance import Indel

from ..util.collections import CACHE_SIZE
from .igt import IGT
from .leipzig import is_punctuation, join_morphemes, normalize_form, strip_diacritics

# The cost of each link shape: its number of text words and of morpheme-line words.
_SHAPE_COSTS = {
    (1, 1): 0.0,
    (2, 1): 1.5,
    (3, 1): 3.0,
    (1, 2): 1.5,
    (1, 3): 3.0,
    (1, 0): 1.0,
    (0, 1): 1.0,
}
_MIN_BAND_WIDTH = 3  # The minimum half-width of the diagonal band that is searched.

WordLink = tuple[list[int], list[int]]


@lru_cache(CACHE_SIZE)
def extract_letters(word: str) -> str:
    """Return the letters and digits of `word`, without case, diacritics and zero morphemes."""
    return "".join(filter(str.isalnum, strip_diacritics(join_morphemes(word))))


def link_words(text_words: Sequence[str], segmented_words: Sequence[str]) -> list[WordLink]:
    """Align `text_words` with `segmented_words`, ignoring punctuation.

    Return the links in order, each as a list of indices into either sequence. One list may be
    empty.
    """
    text_indices = [index for index, word in enumerate(text_words) if not is_punctuation(word)]
    segmented_indices = [
        index for index, word in enumerate(segmented_words) if not is_punctuation(word)
    ]
    left, right = (
        [text_words[index] for index in text_indices],
        [segmented_words[index] for index in segmented_indices],
    )
    if _can_pair_by_index(left, right):
        return [
            ([text_index], [word])
            for text_index, word in zip(text_indices, segmented_indices, strict=True)
        ]
    shapes = _find_link_shapes(
        tuple(map(extract_letters, left)), tuple(map(extract_letters, right))
    )
    links, text_start, segmented_start = [], 0, 0
    for text_size, size in shapes:
        links.append(
            (
                text_indices[text_start : text_start + text_size],
                segmented_indices[segmented_start : segmented_start + size],
            )
        )
        text_start, segmented_start = text_start + text_size, segmented_start + size
    return links


def get_wordforms(record: IGT) -> Sequence[str]:
    """Return the surface form of each of `record.words`, or else its concatenated morphemes."""
    if record.wordforms is not None and len(record.wordforms) == len(record.words):
        return record.wordforms
    return _infer_wordforms(record.text or "", record.aligned_lines[0])


def make_sentence_key(record: IGT) -> str:
    """Return a key that duplicates of `record` share: its normalized morphemes, or else text."""
    if not record.is_segmented:
        return normalize_form(" ".join((record.text or record.morphemes or "").split()))
    words = (word for word in record.words if not word.punctuation)
    return " ".join(
        "-".join(normalize_form(morpheme.form) for morpheme in word.morphemes) for word in words
    )


# Cached because each pipeline component requests them.
@lru_cache(1 << 12)
def _infer_wordforms(text: str, morphemes: str) -> tuple[str, ...]:
    forms, text_words = morphemes.split(), text.split()
    surface_forms = list(map(join_morphemes, forms))
    for text_indices, segmented_indices in link_words(text_words, forms) if text_words else ():
        if text_indices and len(segmented_indices) == 1:
            surface_forms[segmented_indices[0]] = " ".join(
                [text_words[index] for index in text_indices]
            )
    return tuple(surface_forms)


def _can_pair_by_index(left: list[str], right: list[str]) -> bool:
    """Return whether the words pair by index. A shift would give at least two dissimilar pairs."""
    if len(left) != len(right):
        return False
    if sum(map(_are_dissimilar, left, right)) <= 1:
        return True
    # Lines in different scripts have no letters in common, so only the index can pair them.
    return set("".join(map(extract_letters, left))).isdisjoint("".join(map(extract_letters, right)))


@lru_cache(CACHE_SIZE)
def _are_dissimilar(surface_form: str, segmented: str) -> bool:
    if surface_form == join_morphemes(segmented):
        return False
    return (
        Indel.normalized_distance(extract_letters(surface_form), extract_letters(segmented)) > 0.3
    )


@lru_cache(1 << 12)
def _find_link_shapes(left: tuple[str, ...], right: tuple[str, ...]) -> list[tuple[int, int]]:
    """Return the shape of each link. The common prefix and suffix are paired without a search."""
    prefix_length = len(commonprefix([left, right]))
    suffix_length = len(commonprefix([left[prefix_length:][::-1], right[prefix_length:][::-1]]))
    middle = _search_link_shapes(
        left[prefix_length : len(left) - suffix_length],
        right[prefix_length : len(right) - suffix_length],
    )
    return [(1, 1)] * prefix_length + middle + [(1, 1)] * suffix_length


def _search_link_shapes(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Return the sequence of link shapes with the lowest cost, by banded dynamic programming."""
    best: dict[tuple[int, int], tuple[float, tuple[int, int]]] = {(0, 0): (0.0, (0, 0))}
    slope = len(right) / max(len(left), 1)
    band_width = (
        _MIN_BAND_WIDTH + int(slope) + min(abs(len(left) - len(right)), 8 * _MIN_BAND_WIDTH)
    )
    left_ngrams, right_ngrams = _join_ngrams(left), _join_ngrams(right)
    for i in range(len(left) + 1):
        diagonal = round(i * slope)
        last = len(right) if i == len(left) else min(diagonal + band_width, len(right))
        for j in range(max(diagonal - band_width, 0), last + 1):
            best_step = best.get((i, j), (math.inf, (0, 0)))
            for shape, cost in _SHAPE_COSTS.items():
                previous = best.get((i - shape[0], j - shape[1]))
                if previous and previous[0] + cost <= best_step[0]:
                    distance = Indel.distance(left_ngrams[i][shape[0]], right_ngrams[j][shape[1]])
                    best_step = min(best_step, (previous[0] + cost + distance, shape))
            if best_step[0] < math.inf:
                best[i, j] = best_step
    shapes, i, j = [], len(left), len(right)
    while i or j:
        shapes.append(best[i, j][1])
        i, j = i - shapes[-1][0], j - shapes[-1][1]
    return shapes[::-1]


def _join_ngrams(words: Sequence[str]) -> list[list[str]]:
    """Return, for each end index, the concatenations of the 0 to 3 `words` before it."""
    return [
        ["".join(words[end - size : end]) for size in range(4)] for end in range(len(words) + 1)
    ]


def extract_sentence_letters(record: IGT) -> str:
    """Return the letters of the sentence, which no analysis of a transcribed sentence changes."""
    return "".join(map(extract_letters, (record.text or record.morphemes or "").split()))
