"""Pairing the words of a predicted record with the gold words, for scores and reports."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel

from .igt import IGT
from .leipzig import UNGLOSSED, Word, normalize_form

_NO_WORD = Word("", "", ())


class WordPair(NamedTuple):
    """A gold word and a predicted word. A missing counterpart is an empty word."""

    position: int | None
    """The index of the predicted word in its record's `words`, or None if it is missing."""
    gold: Word
    predicted: Word

    @property
    def has_same_segmentation(self) -> bool:
        """Whether both words have the same morphemes, ignoring case and separators."""
        return get_normalized_forms(self.gold) == get_normalized_forms(self.predicted)


def get_normalized_forms(word: Word) -> list[str]:
    """Return the morphemes of `word` in lower case and without punctuation."""
    return [normalize_form(morpheme.form) for morpheme in word.morphemes]


def pair_scored_words(gold: IGT, predicted: IGT) -> list[WordPair]:
    """Pair the words of `gold` and `predicted`, except punctuation and gold words with a `***`."""
    gold_words = [word for word in gold.words if not word.punctuation]
    words = () if predicted.problem else predicted.words
    indexed_words = [(index, word) for index, word in enumerate(words) if not word.punctuation]
    spellings = (
        ["".join(get_normalized_forms(word)) for word in side]
        for side in (gold_words, [word for _, word in indexed_words])
    )
    pairs = []
    for gold_index, predicted_index in pair_indices(*spellings):
        position, word = (
            (None, _NO_WORD) if predicted_index is None else indexed_words[predicted_index]
        )
        pairs.append(
            WordPair(position, _NO_WORD if gold_index is None else gold_words[gold_index], word)
        )
    return [pair for pair in pairs if UNGLOSSED not in pair.gold.gloss]


def pair_indices(
    gold: Sequence[str], predicted: Sequence[str]
) -> Iterator[tuple[int | None, int | None]]:
    """Yield pairs of indices into `gold` and `predicted`, with None for a missing counterpart.

    Equal words are paired first, so that an insertion or deletion does not shift the others.
    """
    matching_blocks = Indel.opcodes(gold, predicted).as_matching_blocks()
    edges = [
        (block.a + shift, block.b + shift) for block in matching_blocks for shift in (0, block.size)
    ]
    for (gold_start, predicted_start), (gold_end, predicted_end) in pairwise([(0, 0), *edges]):
        yield from zip_longest(range(gold_start, gold_end), range(predicted_start, predicted_end))
