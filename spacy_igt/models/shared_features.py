"""Features that the glosser and the segmenter share.

Duplicate sentences have their own features, which the CRFs cannot learn: each sentence's
duplicates are held out while it is trained on.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..record.leipzig import normalize_form, split_punctuation
from ..util.collections import CACHE_SIZE
from .crf.arrays import Floats, Hashes, Ints, compute_offsets, get_segment_ids, get_segment_sizes
from .crf.hashing import hash_columns, hash_string, hash_strings, pack_row, unpack_rows
from .inputs import Translation
from .stored_keys import KeyTable

_CONTENT_POS = frozenset(["NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "INTJ", "X", ""])
# Limits a morpheme to this many translation words on either side, for long paragraphs.
_WINDOW_RADIUS = 60
FREQUENCY_BANDS = np.array([1, 2, 3, 6, 20, 100])


SPELLING_KEYS: KeyTable = {
    "word": "word",
    "start": "start",
    "end": "end",
    "shape": "shape",
    "punctuation": "punctuation",
}
"""The name under which each field of `Spelling` is hashed into features."""


class Spelling(NamedTuple):
    """Hashed orthographic features, with one row per surface word.

    word: The normalized word, without punctuation.
    start, end: Its first two and last two characters.
    shape: Whether it starts with a capital, a digit or another character.
    punctuation: Its leading and trailing punctuation.
    """

    word: Hashes
    start: Hashes
    end: Hashes
    shape: Hashes
    punctuation: Hashes

    @classmethod
    def from_words(
        cls, surface_forms: Iterable[str], rows: Ints | slice = slice(None)
    ) -> "Spelling":
        """Compute the columns for `surface_forms`, and select `rows` from them (by default all)."""
        table = unpack_rows(map(_pack_spelling, surface_forms), len(cls._fields))
        return cls(*np.ascontiguousarray(table[:, rows]))


@lru_cache(CACHE_SIZE)
def _pack_spelling(surface_form: str) -> bytes:
    prefix, form, suffix = split_punctuation(surface_form)
    normalized = normalize_form(form)
    shape = "A" if form[:1].isupper() else "9" if form[:1].isdigit() else "a"
    return pack_row(
        *map(
            hash_string, (normalized, normalized[:2], normalized[-2:], shape, f"{prefix} {suffix}")
        )
    )


@lru_cache(CACHE_SIZE)
def _pack_token(word: str, lemma: str, pos: str, tag: str, morph: str) -> bytes:
    is_word = word[0].isalnum()
    hashed = map(hash_string, (normalize_form(word), normalize_form(lemma), pos, tag, morph))
    return pack_row(*hashed, is_word, is_word and pos in _CONTENT_POS)


class TranslationWords:
    """The tokens of a batch of translations, as columns with one row per token.

    `starts` delimits each translation. `sentence` and `head` hold indices into the batch. `word`,
    `lemma`, `pos`, `tag` and `dep` hold hashes; `words`, `lemmas` and `*_names` hold strings.
    """

    def __init__(self, translations: Sequence[Translation]) -> None:
        self.starts = compute_offsets(len(parse.words) for parse in translations)
        self.sentence = get_segment_ids(self.starts)
        self.words = [word for parse in translations for word in parse.words]
        self.lemmas = [lemma for parse in translations for lemma in parse.lemmas]
        self.pos_names = [pos for parse in translations for pos in parse.pos]
        self.dep_names = [dep for parse in translations for dep in parse.deps]
        tags = [tag for parse in translations for tag in parse.tags]
        morphs = [morph for parse in translations for morph in parse.morphs]
        table = unpack_rows(
            map(_pack_token, self.words, self.lemmas, self.pos_names, tags, morphs), 7
        )
        self.word, self.lemma, self.pos, tag, morph = table[:5]
        self.is_word, self.is_content = table[5:].astype(bool)
        # Some pipelines' tags are no finer than their parts of speech.
        self.tag = hash_columns("tag", tag, morph)
        self.dep = hash_strings(self.dep_names)
        heads = np.array([head for parse in translations for head in parse.heads], np.int64)
        self.head = heads + self.starts[self.sentence]
        encodings = [parse.encodings for parse in translations if parse.encodings is not None]
        self.encodings = np.concatenate(encodings, dtype=np.float32) if encodings else None
        token_index = np.arange(len(self.words)) - self.starts[self.sentence]
        self.relative_position = (token_index + 0.5) / get_segment_sizes(self.starts)[self.sentence]

    def get_window(self, sentence_indices: Ints, relative_position: Floats) -> tuple[Ints, Ints]:
        """Return the first and end token rows of the translation window of each source position.

        sentence_indices: The sentence of each position.
        relative_position: Its position within that sentence, from 0 to 1.
        """
        first, end = self.starts[sentence_indices], self.starts[sentence_indices + 1]
        centre = first + (relative_position * (end - first)).astype(np.int64)
        return np.maximum(first, centre - _WINDOW_RADIUS), np.minimum(end, centre + _WINDOW_RADIUS)


_DUPLICATE_BONUS = 5.0
_MODEL_PSEUDO_COUNT = 0.7


def compute_duplicate_keys(
    forms: Hashes, sentence_starts: Ints, translations: Sequence[Translation]
) -> Hashes:
    """Hash each position's index with all `forms` of its sentence and with its translation."""
    sentence = get_segment_ids(sentence_starts)
    index = np.arange(len(forms)) - sentence_starts[sentence]
    sentence_hash = np.add.reduceat(hash_columns("placed", forms, index), sentence_starts[:-1])
    translation = hash_strings([" ".join(parse.words).lower() for parse in translations])
    return hash_columns("repeat", sentence_hash[sentence], translation[sentence], index)


def compute_duplicate_bonus(counts: Ints, positions: Ints) -> Floats:
    """Return a score bonus for each candidate, proportional to its count in duplicate sentences.

    counts: How often each candidate was correct in duplicates of its sentence.
    positions: The lattice position of each candidate.
    """
    return _DUPLICATE_BONUS * counts / np.maximum(np.bincount(positions, counts), 1)[positions]


def interpolate_duplicate_counts(probabilities: Floats, counts: Ints, positions: Ints) -> Floats:
    """Interpolate `probabilities` with `counts`, which dominate if there are many duplicates.

    `counts` and `positions` are as in `compute_duplicate_bonus`.
    """
    total = np.bincount(positions, counts)[positions]
    return (counts + _MODEL_PSEUDO_COUNT * probabilities) / (total + _MODEL_PSEUDO_COUNT)


NOT_REDUPLICANT, PREFIXED, SUFFIXED = range(3)
"""A reduplicant's position relative to its base. The values are hashed into features."""
# A single letter matches its neighbour's too often by coincidence.
_MIN_REDUPLICANT_LENGTH = 2


def classify_reduplicants(forms: Sequence[str]) -> list[int]:
    """Label each morpheme in `forms` as NOT_REDUPLICANT, PREFIXED or SUFFIXED.

    A form is PREFIXED if the next form starts with it, and SUFFIXED if the previous form ends with
    it. Forms shorter than _MIN_REDUPLICANT_LENGTH are ignored. ["bar", "bar"] gives [PREFIXED,
    SUFFIXED].
    """
    labels = [NOT_REDUPLICANT] * len(forms)
    for index in range(len(forms) - 1):
        left, right = forms[index], forms[index + 1]
        if len(left) >= _MIN_REDUPLICANT_LENGTH and right.startswith(left):
            labels[index] = PREFIXED
        if len(right) >= _MIN_REDUPLICANT_LENGTH and left.endswith(right):
            labels[index + 1] = SUFFIXED
    return labels


def find_doubled_substrings(letters: str) -> Iterator[tuple[int, int, int]]:
    """Yield (start, middle, end) of each immediately repeated substring, longest first."""
    for size in range(len(letters) // 2, _MIN_REDUPLICANT_LENGTH - 1, -1):
        for start in range(len(letters) - 2 * size + 1):
            middle = start + size
            if letters.startswith(letters[start:middle], middle):
                yield start, middle, middle + size
