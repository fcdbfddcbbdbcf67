"""Segmented sentences, converted to examples for training and for corrections."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...record.leipzig import normalize_form
from ..crf.arrays import Hashes, compute_offsets
from ..inputs import ParsedRecord
from ..shared_features import Spelling, compute_duplicate_keys
from .analyses import make_word_key, normalize_analysis
from .inventory import AnalysisKey, GlossedForms
from .proposals import RawSentence


class SegmentedSentence(NamedTuple):
    """A sentence with the normalized analysis of each surface word, or None where unknown."""

    sentence: RawSentence
    analyses: list[str | None]


def make_segmented_sentences(
    corpus: Sequence[ParsedRecord], word_analyses: Iterable[tuple[list[str], list[str | None]]]
) -> list[SegmentedSentence]:
    """Return an example for each record of `corpus`.

    word_analyses: The result of `extract_word_analyses` for each record.
    """
    return [
        SegmentedSentence(
            RawSentence(words, translation),
            [analysis and normalize_analysis(analysis) for analysis in analyses],
        )
        for (words, analyses), (_, translation) in zip(word_analyses, corpus, strict=True)
    ]


def count_analyses(examples: Iterable[SegmentedSentence]) -> Counter[AnalysisKey]:
    """Count the (word key, analysis) pairs in `examples`, skipping unknown analyses."""
    return Counter(
        (make_word_key(word), analysis)
        for sentence, analyses in examples
        for word, analysis in zip(sentence.words, analyses, strict=True)
        if analysis is not None and make_word_key(word)
    )


def collect_glossed_forms(corpus: Sequence[ParsedRecord]) -> GlossedForms:
    """Return the normalized form and the gloss of each glossed morpheme in `corpus`."""
    morphemes = (
        morpheme for record, _ in corpus for word in record.words for morpheme in word.morphemes
    )
    return [
        (normalize_form(morpheme.form), morpheme.gloss) for morpheme in morphemes if morpheme.gloss
    ]


def hash_word_positions(sentences: Sequence[RawSentence]) -> Hashes:
    """Return for each surface word a hash of its index, its sentence and the translation."""
    return compute_duplicate_keys(
        Spelling.from_words(word for sentence in sentences for word in sentence.words).word,
        compute_offsets(len(sentence.words) for sentence in sentences),
        [sentence.translation for sentence in sentences],
    )
