"""The segmentation options of a word, and the draft segmentation of a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...record.conventions import Conventions
from ...record.igt import IGT
from ...record.leipzig import (
    UNGLOSSED,
    is_punctuation,
    join_morphemes,
    normalize_form,
    replace_words,
)
from ..crf.arrays import Floats
from .analyses import assemble_words, is_one_word
from .orthography import Orthography, detect_bracketed_words, detect_sentence_starts
from .proposals import RawSentence

_MAX_OPTIONS = 5
_MIN_PROBABILITY_RATIO = 0.002
FIXED_ROW = -1
"""The `row` of an option whose probability the rescorer must not change."""


class ScoredAnalysis(NamedTuple):
    """An analysis of a word, with its probability."""

    probability: float
    analysis: str
    row: int = FIXED_ROW
    """Its candidate index in the lattice, or FIXED_ROW."""


def iter_word_options(
    sentence: RawSentence,
    ranked_analyses: Iterator[list[ScoredAnalysis]],
    corrections: Iterator[str | None],
    orthography: Orthography,
) -> Iterator[list[ScoredAnalysis]]:
    """Yield the options of each word of `sentence`, spelled by `orthography`.

    One item of each iterator is consumed for each word.

    ranked_analyses: Each word's normalized analyses, most probable first.
    corrections: Each word's corrected analysis, or None.
    """
    tagged = zip(sentence.translation.words, sentence.translation.pos, strict=True)
    names = {normalize_form(word) for word, pos in tagged if pos == "PROPN"}
    keep_words, drop_rate = sentence.manual_analyses is not None, orthography.dropped_remarks
    is_bracketed = (
        detect_bracketed_words(sentence.words) if drop_rate > 0.5 and not keep_words else ()
    )
    for index, at_start in enumerate(detect_sentence_starts(sentence.words)):
        word, scored, correction = sentence.words[index], next(ranked_analyses), next(corrections)
        if correction is not None and (not keep_words or is_one_word(correction)):
            scored = [ScoredAnalysis(1.0, correction)]
        elif is_bracketed and is_bracketed[index]:
            non_empty = [
                ScoredAnalysis(score * (1 - drop_rate), form) for score, form, _ in scored if form
            ]
            scored = [ScoredAnalysis(drop_rate, ""), *non_empty]
        if sentence.manual_analyses and (manual_analysis := sentence.manual_analyses[index]):
            yield [ScoredAnalysis(1.0, manual_analysis)]
        elif is_punctuation(word):
            yield [ScoredAnalysis(1.0, orthography.format_punctuation(word))]
        else:
            yield [
                ScoredAnalysis(
                    probability,
                    orthography.format_analysis(analysis, word, at_start, names, keep_words),
                    row,
                )
                for probability, analysis, row in scored[:_MAX_OPTIONS]
                if probability >= _MIN_PROBABILITY_RATIO * scored[0].probability
            ]


# An analysis as spelled on the morpheme line, and its probability.
Option = tuple[str, float]
# The probability of a word's segmentation, and its alternatives.
WordChoice = tuple[float, Sequence[Option]]
CERTAIN_CHOICE: WordChoice = (1.0, ())


class Draft(NamedTuple):
    """A sentence with one segmentation chosen for each word."""

    record: IGT
    source_indices: list[list[int]]
    """For each word of `record`, the indices of the surface words that it comes from."""


class OptionFeatures(NamedTuple):
    """The rescorer's input columns for a sentence, with a row for each option of each word."""

    names: Sequence[str] = ()
    values: Floats = np.zeros((0, 0))


class SegmentationProposals(NamedTuple):
    """The candidate segmentations of one sentence, with the data needed to choose among them."""

    record: IGT
    """The record without the guesses that will be replaced."""
    surface_words: Sequence[str]
    options: list[list[Option]]
    """The options of each surface word, most probable first."""
    conventions: Conventions
    features: OptionFeatures

    def build_draft(self, analyses: Sequence[str]) -> Draft:
        """Return the draft for `analyses`, which has one analysis for each surface word."""
        return make_draft(self.record, self.surface_words, analyses, self.conventions)


def make_draft(
    manual_record: IGT,
    surface_words: Sequence[str],
    analyses: Sequence[str],
    conventions: Conventions,
) -> Draft:
    """Return a draft of `manual_record` that is segmented by `analyses`, with gloss placeholders.

    manual_record: A record without guesses. If it has a morpheme line, `analyses` replace its words
        one for one.
    analyses: One analysis for each of `surface_words`.
    """
    if manual_record.is_segmented:
        return Draft(
            _replace_unsegmented_words(manual_record, surface_words, analyses, conventions),
            [[index] for index in range(len(surface_words))],
        )
    words = assemble_words(analyses)
    if all(is_punctuation(form) for form, _ in words):
        words = assemble_words(surface_words)  # Keep the words if all of them are fillers.
    wordforms = tuple(
        " ".join([surface_words[index] for index in indices])
        if " " not in analyses[indices[0]]
        else _derive_wordform(form, surface_words[indices[0]], analyses[indices[0]])
        for form, indices in words
    )
    record = replace(
        manual_record, morphemes=" ".join([form for form, _ in words]), wordforms=wordforms
    )
    return Draft(conventions.add_gloss_placeholders(record), [indices for _, indices in words])


def _derive_wordform(form: str, surface_form: str, analysis: str) -> str:
    """Return the wordform of `form`, one of several words in the `analysis` of `surface_form`."""
    other_forms = [part for part in analysis.split(" ") if part != form]
    return (
        surface_form
        if all(map(is_punctuation, other_forms)) and not is_punctuation(form)
        else join_morphemes(form)
    )


def _replace_unsegmented_words(
    manual_record: IGT,
    surface_words: Sequence[str],
    analyses: Sequence[str],
    conventions: Conventions,
) -> IGT:
    """Put `analyses` on an existing morpheme line, marking those of guessed words as guesses."""
    padded_record = conventions.add_gloss_placeholders(manual_record)
    pairs = list(zip(padded_record.words, analyses, strict=True))
    columns = [
        (word.column, conventions.make_placeholder_gloss(analysis))
        for word, analysis in pairs
        if word.guessed and word.column is not None and not word.punctuation
    ]
    return replace(
        padded_record,
        morphemes=replace_words(padded_record.morphemes or "", enumerate(analyses)),
        glosses=replace_words(padded_record.glosses or "", columns),
        auto_morphemes=" ".join(
            analysis if word.guessed else UNGLOSSED for word, analysis in pairs
        ),
        wordforms=tuple(surface_words),
    )


def compute_word_choices(draft: Draft, options: Sequence[Sequence[Option]]) -> list[WordChoice]:
    """Return the probability and the ranked alternatives of each word of `draft`.

    options: The options of each surface word. `draft` must be built from the first of each.
    """
    choices: list[WordChoice] = []
    for word, source_indices in zip(draft.record.words, draft.source_indices, strict=True):
        chosen = [options[index][0] for index in source_indices]
        probability = 1.0
        for _, option_probability in chosen:
            probability *= option_probability
        alternatives = []
        for part_index, index in enumerate(() if word.punctuation else source_indices):
            for alternative, option_probability in options[index][1:]:
                parts = [analysis for analysis, _ in chosen]
                parts[part_index] = alternative
                line = " ".join(
                    [form for form, _ in assemble_words(parts) if not is_punctuation(form)]
                )
                alternatives.append(
                    (line, probability * option_probability / chosen[part_index][1])
                )
        choices.append((probability, sorted(alternatives, key=lambda option: -option[1])))
    return choices
