"""The joint model, over any of the paper's three taggers."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ...models.inputs import Hypothesis, Translation
from ...models.segmenter.analyses import extract_word_analyses, make_word_key
from ...models.segmenter.drafts import Draft, Option, make_draft
from ...models.segmenter.orthography import Orthography, detect_sentence_starts
from ...models.segmenter.proposals import RawSentence
from ...record.conventions import Conventions
from ...record.grams import GramList
from ...record.igt import IGT
from ...record.leipzig import (
    UNAMBIGUOUS_SEPARATORS,
    Word,
    is_punctuation,
    normalize_form,
    to_single_form,
)
from ...record.status import Origin
from ...util.collections import find_most_frequent_values
from .phrases import (
    SentenceWords,
    get_morpheme_letters,
    make_segmented_words,
    make_training_phrases,
    make_unsegmented_words,
)
from .projection import STEM, label_morphemes
from .tagging import Chunk, Tagger, rank_labels

_AFFIX, _CLITIC = tuple(UNAMBIGUOUS_SEPARATORS)

# For each morpheme of a word, its labels with their probabilities.
_Labels = list[list[tuple[str, float]]]


class MoellerHulden:
    """A model that segments words and labels their morphemes in one step, using `tagger`."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    @property
    def is_trained(self) -> bool:
        """Whether the model has been fitted or loaded."""
        return hasattr(self, "_orthography")

    def fit(self, corpus: Sequence[tuple[IGT, Translation]], grams: GramList, seed: int) -> None:
        """Train the tagger on `corpus`, and learn the separators and spelling of morpheme lines."""
        records = [record for record, _ in corpus if record.is_glossed]
        self.tagger.fit(make_training_phrases(records, grams), seed)
        label_counts: dict[str, Counter[str]] = defaultdict(Counter)
        boundaries: list[tuple[str, str]] = []
        words = (word for record in records for word in record.words)
        for word in (word for word in words if not (word.guessed or word.punctuation)):
            if labels := label_morphemes(word, grams):
                for morpheme, label in zip(word.morphemes, labels, strict=True):
                    label_counts[normalize_form(morpheme.form)][label] += 1
                separators = [
                    _CLITIC if morph.separator == _CLITIC else _AFFIX
                    for morph in word.morphemes[1:]
                ]
                boundaries += zip(
                    map(_make_separator_key, labels, labels[1:]), separators, strict=True
                )
        self._label_counts = {
            form: dict(sorted(label_counts[form].items())) for form in sorted(label_counts)
        }
        self._separators = find_most_frequent_values(boundaries)
        self._orthography = Orthography.from_records(
            records, list(map(extract_word_analyses, records))
        )

    def analyse(
        self, sentences: Sequence[tuple[IGT, RawSentence | None]], conventions: Conventions
    ) -> list[tuple[Draft | None, list[list[Option]], list[list[Hypothesis]]]]:
        """Segment and label `sentences`.

        sentences: Each record with its words to segment, or with None if it is fully segmented.

        Return, for each, the segmented draft or None, each word's segmentation options, and each
        morpheme's hypotheses.
        """
        unsegmented = {index: (record, raw) for index, (record, raw) in enumerate(sentences) if raw}
        inputs = [make_unsegmented_words(raw, record.pos) for record, raw in unsegmented.values()]
        tagged_sentences = self._tag_sentences(inputs)
        records = [record for record, _ in sentences]
        labels: list[list[_Labels]] = [[[] for _ in record.words] for record in records]
        drafts, options = {}, {}
        for (index, (record, sentence)), word_chunks in zip(
            unsegmented.items(), tagged_sentences, strict=True
        ):
            words = list(
                map(_merge_invalid_chunks, map(make_word_key, sentence.words), word_chunks)
            )
            segmentations = list(self._iter_segmentations(sentence, words))
            analyses = [analysis for analysis, _ in segmentations]
            draft = make_draft(record, sentence.words, analyses, conventions)
            drafts[index], options[index] = draft, [[option] for option in segmentations]
            records[index] = draft.record
            labels[index] = [
                [chunk.labels for chunk in words[word_index]]
                for word_index, *_ in draft.source_indices
            ]
        self._label_remaining_morphemes(records, labels)
        return [
            (drafts.get(index), options.get(index, []), list(hypotheses))
            for index, hypotheses in enumerate(map(self._iter_hypotheses, records, labels))
        ]

    def _tag_sentences(self, sentences: Sequence[SentenceWords]) -> Iterator[list[list[Chunk]]]:
        """Yield the chunks of each word of each sentence; punctuation has none."""
        phrases = [[word for word in sentence if word] for sentence in sentences]
        for sentence, words in zip(sentences, map(iter, self.tagger.analyse(phrases)), strict=True):
            yield [next(words) if word else [] for word in sentence]

    def _iter_segmentations(
        self, sentence: RawSentence, words: Sequence[Sequence[Chunk]]
    ) -> Iterator[Option]:
        """Yield each word's text on the morpheme line, with its probability."""
        is_one_word = sentence.manual_analyses is not None
        for index, at_start in enumerate(detect_sentence_starts(sentence.words)):
            surface_form, chunks = sentence.words[index], words[index]
            if sentence.manual_analyses and (manual_analysis := sentence.manual_analyses[index]):
                yield manual_analysis, 1.0
            elif is_punctuation(surface_form):
                yield self._orthography.format_punctuation(surface_form), 1.0
            else:
                analysis = self._insert_separators(make_word_key(surface_form), chunks)
                formatted = self._orthography.format_analysis(
                    analysis, surface_form, at_start, (), is_one_word
                )
                yield formatted, math.prod(chunk.boundary_probability for chunk in chunks)

    def _insert_separators(self, letters: str, chunks: Sequence[Chunk]) -> str:
        """Return `letters` with separators between `chunks`. A hyphen within a chunk is not one."""
        analysis = to_single_form(letters[: chunks[0].end] if chunks else letters)
        for left, right in pairwise(chunks):
            key = _make_separator_key(left.labels[0][0], right.labels[0][0])
            analysis += self._separators.get(key, _AFFIX)
            analysis += to_single_form(letters[right.start : right.end])
        return analysis

    def _label_remaining_morphemes(
        self, records: Sequence[IGT], labels: list[list[_Labels]]
    ) -> None:
        """Fill in `labels` for words that the tagger did not segment, keeping their boundaries."""
        pending_indices = [
            index
            for index, record in enumerate(records)
            if any(map(_needs_labels, record.words, labels[index]))
        ]
        tagged_sentences = self._tag_sentences(
            [make_segmented_words(records[index]) for index in pending_indices]
        )
        for index, words in zip(pending_indices, tagged_sentences, strict=True):
            for word_index, word in enumerate(records[index].words):
                if _needs_labels(word, labels[index][word_index]):
                    chunk_labels = (chunk.labels for chunk in words[word_index])
                    labels[index][word_index] = [
                        next(chunk_labels) if letters else []
                        for letters in get_morpheme_letters(word)
                    ]

    def _iter_hypotheses(
        self, record: IGT, labels: Sequence[_Labels]
    ) -> Iterator[list[Hypothesis]]:
        for word, word_labels in zip(record.words, labels, strict=True):
            if word.punctuation:
                yield [(word.form, 1.0, Origin.COPIED.value)]
                continue
            for morpheme, options in zip(word.morphemes, word_labels, strict=True):
                counts = self._label_counts.get(normalize_form(morpheme.form), {})
                # A morpheme without letters of its own can only be looked up.
                yield [
                    (
                        label,
                        probability,
                        (Origin.SEEN if label in counts else Origin.SIMILAR_FORM).value,
                    )
                    for label, probability in options or rank_labels(counts or {STEM: 0})
                ]

    def get_state(self) -> dict[str, Any]:
        """Return the trained state, as plain data and arrays."""
        return {
            "tagger": self.tagger.get_state(),
            "seen": self._label_counts,
            "separators": self._separators,
            "orthography": self._orthography.to_dict(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.tagger.set_state(state["tagger"])
        self._label_counts, self._separators = state["seen"], state["separators"]
        self._orthography = Orthography.from_dict(state["orthography"])


def _make_separator_key(left_label: str, right_label: str) -> str:
    """Return the key for the separator between two morphemes: the affix's label and its side."""
    return f"{left_label} " if right_label == STEM else f" {right_label}"


def _needs_labels(word: Word, labels: _Labels) -> bool:
    return not word.punctuation and len(labels) != len(word.morphemes)


def _merge_invalid_chunks(letters: str, chunks: Sequence[Chunk]) -> list[Chunk]:
    """Merge each chunk that starts with a combining mark, or is a hyphen, into the previous one."""
    merged: list[Chunk] = []
    for chunk in chunks:
        segment = letters[chunk.start : chunk.end]
        if merged and (unicodedata.combining(segment[0]) or not to_single_form(segment)):
            merged[-1] = merged[-1]._replace(end=chunk.end)
        else:
            merged.append(chunk)
    return merged
