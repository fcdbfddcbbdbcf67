"""Conversion between a morpheme line and one analysis for each surface word of the text.

An analysis is usually one segmented word. It is empty for a filler that the morpheme line omits,
contains a space if one surface word becomes several words, and starts or ends with JOIN_MARKER if
it is a clitic that the text writes as a separate word.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import Indel

from ...record.igt import IGT
from ...record.leipzig import (
    SEPARATORS,
    UNAMBIGUOUS_SEPARATORS,
    Word,
    is_punctuation,
    normalize_form,
    split_punctuation,
)
from ...record.wordforms import extract_letters, get_wordforms, link_words
from ...util.collections import CACHE_SIZE

JOIN_MARKER = "\t"
BOUNDARY_PATTERN = re.compile(f"([{SEPARATORS}<>‹› {JOIN_MARKER}]+)")


@lru_cache(CACHE_SIZE)
def make_word_key(surface_form: str) -> str:
    """Normalize `surface_form` for lookup: fold case, strip punctuation, replace spaces by `_`."""
    return normalize_form("_".join(split_punctuation(surface_form)[1].split()))


@lru_cache(CACHE_SIZE)
def normalize_analysis(analysis: str) -> str:
    """Normalize the case and Unicode form of each morpheme in `analysis`."""
    return "".join(map(normalize_form, BOUNDARY_PATTERN.split(analysis)))


def extract_word_analyses(record: IGT) -> tuple[list[str], list[str | None]]:
    """Return the surface words of a training `record` and their analyses, None where unknown.

    A covert word, which only the morpheme line has, joins the analysis of the next surface word, or
    of the last one at the end of the sentence.
    """
    words = record.words
    forms = [word.form for word in words]
    surface_words = (record.text or "").split()
    if record.wordforms or not surface_words:
        return list(get_wordforms(record)), [_join_manual_forms([word]) for word in words]
    analyses: list[str | None] = [None] * len(surface_words)
    covert_words: list[Word] = []
    last_index = None
    for text_indices, word_indices in link_words(surface_words, forms):
        linked_words = [words[index] for index in word_indices]
        if not text_indices:
            covert_words += linked_words
        elif not linked_words:
            analyses[text_indices[0]] = ""
        else:
            analysis = _join_manual_forms(covert_words + linked_words)
            parts = (
                _split_analysis(analysis, [surface_words[index] for index in text_indices])
                if analysis
                else []
            )
            for last_index, part in zip(text_indices, parts, strict=False):
                analyses[last_index] = part
            covert_words = []
    if (
        covert_words
        and last_index is not None
        and (final_analysis := _join_manual_forms(covert_words))
    ):
        analyses[last_index] = f"{analyses[last_index]} {final_analysis}"
    return surface_words, analyses


def _join_manual_forms(words: Sequence[Word]) -> str | None:
    """Join the forms of `words` by spaces, or return None if any is guessed or is punctuation."""
    if any(word.guessed or word.punctuation for word in words):
        return None
    return " ".join([split_punctuation(word.form)[1] for word in words])


def _split_analysis(analysis: str, surface_words: Sequence[str]) -> list[str]:
    """Split `analysis` at separators into one part for each surface word; [] if impossible."""
    if len(surface_words) == 1:
        return [analysis]
    first_letters, other_letters = (
        extract_letters(surface_words[0]),
        "".join(map(extract_letters, surface_words[1:])),
    )
    separator_indices = [
        index for index in range(1, len(analysis) - 1) if analysis[index] in UNAMBIGUOUS_SEPARATORS
    ]
    if not separator_indices:
        return []
    split_index = min(
        separator_indices,
        key=lambda index: (
            Indel.distance(extract_letters(analysis[:index]), first_letters)
            + Indel.distance(extract_letters(analysis[index:]), other_letters)
        ),
    )
    # Treat the shorter word as the clitic, so that its host keeps its standalone analysis.
    if len(first_letters) < len(other_letters):
        left, right = analysis[: split_index + 1] + JOIN_MARKER, analysis[split_index + 1 :]
    else:
        left, right = analysis[:split_index], JOIN_MARKER + analysis[split_index:]
    other_parts = _split_analysis(right, surface_words[1:])
    return [left, *other_parts] if other_parts else []


def is_one_word(analysis: str) -> bool:
    """Return whether `analysis` is exactly one word of the morpheme line."""
    return bool(analysis) and " " not in analysis and JOIN_MARKER not in analysis


def assemble_words(analyses: Sequence[str]) -> list[tuple[str, list[int]]]:
    """Return the words of the morpheme line, each with its source indices in `analyses`.

    Clitics are joined to their hosts, and empty analyses are dropped.
    """
    words: list[tuple[str, list[int]]] = []
    for index, analysis in enumerate(analyses):
        for part in filter(None, analysis.split(" ")):
            previous, source_indices = words[-1] if words else ("", [])
            if (previous.endswith(JOIN_MARKER) or part.startswith(JOIN_MARKER)) and _can_join(
                previous, part
            ):
                continuation = part.lstrip(
                    JOIN_MARKER + UNAMBIGUOUS_SEPARATORS
                    if previous.endswith(JOIN_MARKER)
                    else JOIN_MARKER
                )
                words[-1] = (previous.rstrip(JOIN_MARKER) + continuation, [*source_indices, index])
            else:
                words.append((part, [index]))
    return [(_strip_join_markers(word), source_indices) for word, source_indices in words]


def _can_join(left: str, right: str) -> bool:
    """Return whether two words can be joined: neither is punctuation, and none lies between."""
    left, right = left.strip(JOIN_MARKER), right.strip(JOIN_MARKER)
    has_inner_punctuation = split_punctuation(left)[2] or split_punctuation(right)[0]
    return not (has_inner_punctuation or is_punctuation(left) or is_punctuation(right))


def _strip_join_markers(word: str) -> str:
    """Turn a clitic without a host into a word, by removing its JOIN_MARKER and separator."""
    if JOIN_MARKER not in word:
        return word
    return re.sub(
        f"{JOIN_MARKER}[{UNAMBIGUOUS_SEPARATORS}]?|[{UNAMBIGUOUS_SEPARATORS}]{JOIN_MARKER}",
        "",
        word,
    )
