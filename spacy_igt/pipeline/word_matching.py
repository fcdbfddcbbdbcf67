"""Matching the words and morphemes of two versions of a sentence."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ..record.editing import SurfaceWord, get_surface_words
from ..record.igt import IGT
from ..record.leipzig import normalize_form
from ..record.wordforms import extract_letters

MorphemePosition = tuple[int, int]
"""The index of a word in its sentence, and the index of a morpheme in that word."""
_Forms = dict[MorphemePosition, str]
_MIN_SIMILARITY = 0.5


class WordMatches(NamedTuple):
    """Maps positions in the new version of a sentence to positions in the original."""

    words: dict[int, int]
    morphemes: dict[MorphemePosition, MorphemePosition]
    respelled_words: set[int]
    """The keys of `words` whose wordform is similar to the original's, but not equal."""
    groups: list[tuple[list[int], list[int]]]
    """The original and the new indices of each matched word, and of each joined or split run."""


def match_words(original: IGT, new: IGT) -> WordMatches:
    """Match the words of two aligned records, and then the morphemes of corresponding words.

    Words that were joined or split have no match, but their morphemes do.
    """
    original_words, new_words = get_surface_words(original), get_surface_words(new)
    original_keys, new_keys = _get_word_keys(original_words), _get_word_keys(new_words)
    runs = list(_align_runs(original_keys, new_keys))
    word_matches = {
        index: original_index
        for original_run, run in runs
        if len(original_run) == len(run)
        for original_index, index in zip(original_run, run, strict=True)
        if _is_similar(original_keys[original_index], new_keys[index])
    }
    for index, key in new_keys.items():  # Match the words that have moved.
        for original_index, original_key in original_keys.items():
            if key == original_key and original_index not in word_matches.values():
                word_matches.setdefault(index, original_index)
    morpheme_matches: dict[MorphemePosition, MorphemePosition] = {}
    for index, original_index in word_matches.items():
        original_forms = _get_forms(original_words, [original_index])
        forms = _get_forms(new_words, [index])
        matches = _match_forms(original_forms, forms)
        is_in_order = all(position[1] == match[1] for position, match in matches.items())
        if is_in_order and len(forms) == len(original_forms):  # At most respelled.
            matches = dict(zip(forms, original_forms, strict=True))
        morpheme_matches |= matches
    groups = [([original_index], [index]) for index, original_index in word_matches.items()]
    for original_run, run in runs:
        original_indices = [i for i in original_run if i not in word_matches.values()]
        indices = [i for i in run if i not in word_matches]
        original_letters = "".join(original_keys[i] for i in original_indices)
        if indices and _is_similar(original_letters, "".join(new_keys[i] for i in indices)):
            groups.append((original_indices, indices))
        original_forms = _get_forms(original_words, original_indices)
        morpheme_matches |= _match_forms(original_forms, _get_forms(new_words, indices))
    respelled_words = {i for i, j in word_matches.items() if new_keys[i] != original_keys[j]}
    return WordMatches(word_matches, morpheme_matches, respelled_words, groups)


def _get_word_keys(words: Sequence[SurfaceWord]) -> dict[int, str]:
    """Return the letters of each wordform by its index, omitting punctuation."""
    return {
        i: extract_letters(text) or text
        for i, (text, word) in enumerate(words)
        if not word.punctuation
    }


def _align_runs(
    original_keys: dict[int, str], new_keys: dict[int, str]
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the original and the new word indices of each run of equal or of changed words."""
    matcher = SequenceMatcher(None, [*original_keys.values()], [*new_keys.values()], autojunk=False)
    for _, original_start, original_end, start, end in matcher.get_opcodes():
        yield list(original_keys)[original_start:original_end], list(new_keys)[start:end]


def _get_forms(words: Sequence[SurfaceWord], indices: Sequence[int]) -> _Forms:
    """Return the case-folded form of each morpheme in the words at `indices`."""
    return {
        (i, j): normalize_form(morpheme.form)
        for i in indices
        for j, morpheme in enumerate(words[i].word.morphemes)
    }


def _match_forms(original_forms: _Forms, forms: _Forms) -> dict[MorphemePosition, MorphemePosition]:
    """Map positions in `forms` to those in `original_forms`, most similar pairs first."""
    candidates = sorted(
        (-Indel.normalized_similarity(form, original_form), position, original_position)
        for position, form in forms.items()
        for original_position, original_form in original_forms.items()
        if _is_similar(form, original_form)
    )
    matches: dict[MorphemePosition, MorphemePosition] = {}
    for _, position, original_position in candidates:
        if original_position not in matches.values():
            matches.setdefault(position, original_position)
    return matches


def _is_similar(first: str, second: str) -> bool:
    """Return whether two strings can be spellings of the same word or morpheme."""
    return Indel.normalized_similarity(first, second) >= _MIN_SIMILARITY
