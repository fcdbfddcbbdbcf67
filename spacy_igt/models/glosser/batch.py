"""Batches of sentences as flat arrays, so that feature extraction is vectorized."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...record.leipzig import normalize_form, to_nfc
from ..crf.arrays import (
    Hashes,
    Ints,
    SegmentShifter,
    compute_offsets,
    expand_ranges,
    get_segment_ids,
    get_segment_sizes,
)
from ..crf.hashing import hash_strings
from ..inputs import Sentence
from ..shared_features import Spelling, TranslationWords, compute_duplicate_keys

_NEIGHBOUR_RADIUS = 8
# Small enough for a batch's arrays to stay in the CPU cache.
_WORDS_PER_BATCH = 2000


def find_neighbour_pairs(rows: Ints, starts: Ints, segment_ids: Ints) -> tuple[Ints, Ints]:
    """Pair each of `rows` with every other row within _NEIGHBOUR_RADIUS in the same segment.

    `starts` and `segment_ids` describe the segments. Return the pairs as two parallel arrays.
    """
    first, end = starts[segment_ids[rows]], starts[segment_ids[rows] + 1]
    pair, other = expand_ranges(
        np.maximum(first, rows - _NEIGHBOUR_RADIUS), np.minimum(end, rows + _NEIGHBOUR_RADIUS + 1)
    )
    distinct = rows[pair] != other
    return rows[pair][distinct], other[distinct]


class MorphemeTable:
    """The morphemes of a batch of sentences, as columns with one row per morpheme.

    The `word_*` columns have one row per word. `word` and `sentence` hold indices into the batch.
    `form` and `separator` hold hashes; `forms` and `glosses` hold normalized strings.
    """

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        words = [word for sentence in sentences for word in sentence.words]
        self.items = [morpheme for word in words for morpheme in word.morphemes]
        self.forms = [normalize_form(morpheme.form) for morpheme in self.items]
        self.glosses = [morpheme.gloss and to_nfc(morpheme.gloss) for morpheme in self.items]
        self.form = hash_strings(self.forms)
        self.separator = hash_strings([morpheme.separator for morpheme in self.items])

        self.word_starts = compute_offsets([len(word.morphemes) for word in words])
        self.word = get_segment_ids(self.word_starts)
        self.morphemes_before = np.arange(len(self)) - self.word_starts[self.word]
        self.morphemes_after = self.word_starts[self.word + 1] - 1 - np.arange(len(self))
        """The number of morphemes that follow in the same word."""
        self.is_punctuation = np.array([word.punctuation for word in words], bool)[self.word]
        self.spelling = Spelling.from_words(
            (form for sentence in sentences for form in sentence.wordforms), self.word
        )
        self.word_form = self._hash_joined_forms(self.word_starts)
        self.word_first = self.form[self.word_starts[:-1]]
        self.word_last = self.form[self.word_starts[1:] - 1]

        first_words = compute_offsets(len(sentence.words) for sentence in sentences)
        self.word_sentence = get_segment_ids(first_words)
        self.sentence_starts = self.word_starts[first_words]
        self.sentence = self.word_sentence[self.word]
        self.index_in_document = np.array([sentence.sentence_index for sentence in sentences])[
            self.sentence
        ]
        """The index of the morpheme's sentence in its document."""
        self.words_before = self.word - first_words[self.sentence]
        self.words_after = first_words[self.sentence + 1] - 1 - self.word
        self.relative_position = (self.words_before + 0.5) / get_segment_sizes(first_words)[
            self.sentence
        ]
        self.group = self._hash_joined_forms(self.sentence_starts)
        """Per sentence, the group held out with it in training. By default, its duplicates."""
        translations = [sentence.translation for sentence in sentences]
        self.duplicate_key = compute_duplicate_keys(self.form, self.sentence_starts, translations)
        self.shift_in_sentence, self.shift_in_word = (
            SegmentShifter(self.sentence),
            SegmentShifter(self.word),
        )
        self._shift_words = SegmentShifter(self.word_sentence)
        self.constraints = {
            start + index: constraint
            for start, sentence in zip(self.sentence_starts.tolist(), sentences, strict=False)
            for index, constraint in sentence.constraints.items()
        }

    def __len__(self) -> int:
        return len(self.items)

    def _hash_joined_forms(self, starts: Ints) -> Hashes:
        return hash_strings(
            [" ".join(self.forms[start:end]) for start, end in pairwise(starts.tolist())]
        )

    def shift_by_words(self, word_values: Hashes, offset: int) -> Hashes:
        """For each morpheme, return `word_values` at `offset` words from its word, or 0 if none."""
        return self._shift_words(word_values, offset)[self.word]


class Batch(NamedTuple):
    """A batch of sentences: their morphemes, and the words of their translations."""

    sentence_indices: Ints
    """The index of each sentence in the sequence that was batched."""
    morphemes: MorphemeTable
    words: TranslationWords


def iter_batches(sentences: Sequence[Sentence], order: Ints) -> Iterator[Batch]:
    """Yield the `sentences` at the indices in `order`, in batches of similar word count."""
    ends = compute_offsets([len(sentences[index].words) for index in order.tolist()])
    batch_count = 1 + int(ends[-1]) // _WORDS_PER_BATCH
    boundaries = [
        ends.searchsorted(ends[-1] * index // batch_count) for index in range(batch_count)
    ]
    for start, end in pairwise([*boundaries, len(order)]):
        if selected := [sentences[index] for index in order[start:end].tolist()]:
            words = TranslationWords([sentence.translation for sentence in selected])
            yield Batch(order[start:end], MorphemeTable(selected), words)
