"""The inputs of the models: a sentence, its translation and its document context."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import Morpheme, Word, normalize_form, split_segments, to_nfc
from ..record.wordforms import get_wordforms
from .crf.arrays import Floats, Hashes, Ints, expand_ranges
from .crf.counts import Counts

MAX_SENTENCES = 1 << 20
DECAY_LENGTHS = (4, 25, 300)
"""The distances, in sentences, over which an occurrence's weight decays by a factor of e."""
# Occurrences counted on either side. More add little, and the limit makes the cost per sentence
# independent of the document's length.
_MAX_NEIGHBOURS = 24
_INDEX_MASK = np.uint64(MAX_SENTENCES - 1)


class OccurrenceIndex(NamedTuple):
    """An immutable index of weighted occurrences of hashed keys in a document's sentences."""

    entries: Hashes = np.zeros(0, np.uint64)
    """The sorted keys, with their low bits replaced by the sentence index."""
    weights: Floats = np.zeros(0)

    @classmethod
    def from_keys(
        cls, keys: Hashes, sentence_indices: Ints, weights: Floats | float = 1.0
    ) -> "OccurrenceIndex":
        """Index `keys` at `sentence_indices`, summing the `weights` of duplicates in a sentence."""
        entries, inverse = np.unique(_make_entries(keys, sentence_indices), return_inverse=True)
        return cls(entries, np.bincount(inverse, np.broadcast_to(weights, len(keys))).astype(float))

    def merge_with(self, other: "OccurrenceIndex") -> "OccurrenceIndex":
        """Return the union of this index and `other`, which must cover different sentences."""
        indices = self.entries.searchsorted(other.entries)
        return OccurrenceIndex(
            *(np.insert(old, indices, new) for old, new in zip(self, other, strict=True))
        )

    def exclude_sentences(self, sentence_indices: Sequence[int]) -> "OccurrenceIndex":
        """Return a copy without the occurrences in the sentences at `sentence_indices`."""
        is_retained = np.isin(
            (self.entries & _INDEX_MASK).astype(np.int64), sentence_indices, invert=True
        )
        return OccurrenceIndex(self.entries[is_retained], self.weights[is_retained])

    def count_nearby(self, keys: Hashes, sentence_indices: Ints) -> Floats:
        """Sum the weights of each key's occurrences in other sentences, decayed by distance.

        sentence_indices: The sentence from which each of `keys` is looked up.

        Return an array with one row per value of DECAY_LENGTHS and one column per key.
        """
        if not len(self.entries):
            return np.zeros((len(DECAY_LENGTHS), len(keys)))
        search = self.entries.searchsorted
        centre = search(_make_entries(keys, sentence_indices))
        first = np.maximum(search(keys & ~_INDEX_MASK), centre - _MAX_NEIGHBOURS)
        end = np.minimum(search(keys | _INDEX_MASK, "right"), centre + _MAX_NEIGHBOURS)
        row, entry = expand_ranges(first, end)
        distance = np.abs(
            (self.entries[entry] & _INDEX_MASK).astype(np.int64) - sentence_indices[row]
        )
        weights = self.weights[entry] * (distance > 0)
        decayed = (weights * np.exp((1 - distance) / length) for length in DECAY_LENGTHS)
        return np.array([np.bincount(row, column, len(keys)) for column in decayed], float)


def _make_entries(keys: Hashes, sentence_indices: Ints) -> Hashes:
    return keys & ~_INDEX_MASK | sentence_indices.astype(np.uint64)


class DocumentContext(NamedTuple):
    """Evidence from a whole document. The default is empty, for an isolated sentence."""

    manual: OccurrenceIndex = OccurrenceIndex()
    """The manual glosses and segmentations."""
    predicted: OccurrenceIndex = OccurrenceIndex()
    """The first-pass predictions, made for each sentence in isolation."""
    pooled_glosses: Mapping[str, Sequence[str]] = {}
    """The most probable glosses of each recurring rare form, summed over the document."""

    @property
    def is_empty(self) -> bool:
        """Whether there are no manual or predicted occurrences."""
        return not (len(self.manual.entries) or len(self.predicted.entries))


# Maps words of the translation's language to unit vectors, or to zeros if they are unknown.
Vectors = Callable[[Sequence[str]], Floats]


def make_zero_vectors(words: Sequence[str]) -> Floats:
    """Return a zero vector for each of `words`, for a pipeline without word vectors."""
    return np.zeros((len(words), 1), np.float32)


def normalize_rows(vectors: Floats) -> Floats:
    """Return `vectors` with each non-zero row scaled to unit length."""
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]


class Translation(NamedTuple):
    """A parsed translation, as columns. A column is empty if the pipeline does not supply it."""

    words: Sequence[str] = ()
    lemmas: Sequence[str] = ()
    pos: Sequence[str] = ()
    tags: Sequence[str] = ()
    morphs: Sequence[str] = ()
    deps: Sequence[str] = ()
    heads: Sequence[int] = ()
    spaces: Sequence[bool] = ()
    encodings: Floats | None = None
    """From igt_encoder, each word's contextual vector, with the principal axes first."""
    labels: Sequence[str] = ()
    """The gloss that each word corresponds to, if a component predicts it."""


class ParsedRecord(NamedTuple):
    """A record without guesses, encoded in the model's alphabet, and its parsed translation."""

    record: IGT
    translation: Translation


# Labels with their counts, most frequent first.
LabelCounts = Sequence[tuple[str, int]]


class LexiconConstraint(NamedTuple):
    """The glosses that a user's lexicon and corrections give one morpheme."""

    glosses: LabelCounts
    forced: str | None = None
    """If set, the only gloss that the morpheme may take."""


class Sentence(NamedTuple):
    """A segmented sentence, in which some morphemes may already be glossed."""

    words: Sequence[Word]
    wordforms: Sequence[str]
    """The surface form of each word, with its punctuation."""
    translation: Translation = Translation()
    pos: Sequence[str] = ()
    """Each morpheme's part of speech, if the record has one for each. Used in training only."""
    constraints: Mapping[int, LexiconConstraint] = {}
    """The lexicon constraints, by morpheme index. Never used in training."""
    sentence_index: int = 0
    """The index of the sentence in its document, for lookups in `DocumentContext`."""
    document: str | None = None
    """The document's name. Used in training only, to hold out whole documents."""


MAX_ALTERNATIVES = 5
# A gloss, its probability and its origin. A plain tuple, since it is serialized with Docs.
Hypothesis = tuple[str, float, str]


# Maps normalized forms to the glosses of similar morphemes, each with its similarity.
SimilarGlossFinder = Callable[[Iterable[str]], Mapping[str, Sequence[tuple[str, float]]]]


class CorrectionCounts(NamedTuple):
    """What corrected sentences add to a glosser's training statistics."""

    counts: Counts
    find_similar_glosses: SimilarGlossFinder
    """Looks up the glosses of the most similar corrected morphemes."""


class Glosser(Protocol):
    """The interface that igt_source_crf requires of its model."""

    @property
    def is_trained(self) -> bool:
        """Whether it has been fitted or loaded."""

    def fit(
        self, sentences: Sequence[Sentence], grams: GramList, vectors: Vectors, seed: int
    ) -> None:
        """Train on the glossed `sentences`. `grams` tells grams from stems in their glosses."""

    def predict(
        self,
        sentences: Sequence[Sentence],
        vectors: Vectors,
        corrections: CorrectionCounts,
        context: DocumentContext,
    ) -> list[list[list[Hypothesis]]]:
        """Return at least one hypothesis per morpheme of each sentence, most probable first.

        A model may ignore `corrections`, from a user's corrected sentences, and `context`, from the
        rest of the document.
        """

    def get_state(self) -> dict[str, Any]:
        """Return the trained state as plain data and arrays."""

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `get_state` returned."""


def make_training_sentence(record: IGT, translation: Translation) -> Sentence:
    """Convert `record` to glosser input. A word with a guessed segmentation is one morpheme."""
    wordforms = get_wordforms(record)
    words = [
        Word(form, "", (Morpheme(form),)) if word.guessed and not word.punctuation else word
        for word, form in zip(record.words, wordforms, strict=True)
    ]
    pos = [tag for word in (record.pos or "").split() for tag in _split_pos_tags(word)]
    is_aligned = len(pos) == sum(len(word.morphemes) for word in words)
    return Sentence(
        words, wordforms, translation, pos if is_aligned else (), document=record.document
    )


def list_glossed_morphemes(sentences: Sequence[Sentence]) -> list[tuple[str, str, int]]:
    """Return (normalized form, gloss, index in `sentences`) for each glossed morpheme."""
    return [
        (normalize_form(morpheme.form), to_nfc(morpheme.gloss), index)
        for index, sentence in enumerate(sentences)
        for word in sentence.words
        for morpheme in word.morphemes
        if morpheme.gloss
    ]


def _split_pos_tags(word: str) -> list[str]:
    return [tag for tag in split_segments(word)[::2] if tag] or [word]


def make_training_sentences(corpus: Iterable[ParsedRecord]) -> list[Sentence]:
    """Convert the glossed records of `corpus` to glosser input, and skip the others."""
    return [make_training_sentence(*parsed) for parsed in corpus if parsed.record.is_glossed]
