"""The segmenter's CRF features: each surface word's context and each proposal's properties.

Feature names are hashed and group names are stored in models, so neither may change.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz, process

from ...record.conventions.alphabet import unescape_letters
from ...record.leipzig import normalize_form, strip_diacritics
from ..crf.arrays import (
    Flags,
    Floats,
    Hashes,
    Lattice,
    compute_offsets,
    compute_segment_argmax,
    expand_ranges,
    get_segment_ids,
    shift_within_segments,
    truncate_hashes,
)
from ..crf.counts import NO_COUNTS, Counts
from ..crf.features import FeatureBuilder
from ..crf.hashing import hash_columns, hash_string, hash_strings
from ..shared_features import (
    FREQUENCY_BANDS,
    Spelling,
    TranslationWords,
    classify_reduplicants,
    compute_duplicate_bonus,
    compute_duplicate_keys,
)
from .proposals import NOT_GENERATED, ProposedSentence, Proposer

_OPEN_POS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")
_MIN_SIMILARITY_PERCENT = 60
_PROPERTY_SCALE = 4.0
_PRIOR_WEIGHT = 0.5
_GENERATOR_WEIGHT = 0.5
_NAME_BONUS = 4.0


class SegmentationFeatures:
    """Feature arrays for a batch of sentences, with a row for each word, proposal or unit.

    `word_sentence` maps words to sentences, `proposal_word` proposals to words, and `unit_proposal`
    units to proposals. Only words with several proposals have unit rows.
    """

    def __init__(
        self,
        sentences: Sequence[ProposedSentence],
        proposer: Proposer,
        duplicate_counts: Counts = NO_COUNTS,
    ) -> None:
        frequencies, gloss_summary = proposer.morpheme_frequency, proposer.gloss_summary
        self.gloss_summary = gloss_summary
        self.translations = [sentence.translation for sentence in sentences]
        self.translation_words = TranslationWords(self.translations)
        self.sentence_starts = compute_offsets(len(sentence.words) for sentence in sentences)
        self.word_sentence = get_segment_ids(self.sentence_starts)
        self.spelling = Spelling.from_words(
            word for sentence in sentences for word in sentence.words
        )
        word_proposals = [options for sentence in sentences for options in sentence.proposals]
        self.proposal_starts = compute_offsets(map(len, word_proposals))
        self.is_ambiguous = np.diff(self.proposal_starts) > 1

        self.proposal_word = get_segment_ids(self.proposal_starts)
        self.proposals = [proposal for options in word_proposals for proposal in options]
        self.proposal_count = np.array([proposal.frequency for proposal in self.proposals])
        """How often the word had each proposal's analysis in training."""
        self.generator_score = np.array([proposal.generator_score for proposal in self.proposals])
        self.word_frequency = np.add.reduceat(self.proposal_count, self.proposal_starts[:-1])
        self.count_ratio = (
            self.proposal_count / np.maximum(self.word_frequency, 1)[self.proposal_word]
        )
        self.properties = FeatureBuilder(self.is_ambiguous[self.proposal_word], _PROPERTY_SCALE)
        self.context = FeatureBuilder(self.is_ambiguous)

        rows = np.flatnonzero(self.is_ambiguous[self.proposal_word])
        unit_lists = [self.proposals[row].entry.units for row in rows.tolist()]
        self.unit_proposal = np.repeat(rows, np.array(list(map(len, unit_lists)), np.int64))
        self.segments = [segment for units in unit_lists for segment, _ in units]
        self.morphemes = [morpheme for units in unit_lists for _, morpheme in units]
        self.unit_frequency = np.array(
            [frequencies.get(form, 0) for form in self.morphemes], np.int64
        )
        self.is_new = self.unit_frequency == 0
        affixes = gloss_summary.affixes
        self.is_affix = np.array([form in affixes for form in self.morphemes], bool) & ~self.is_new

        entries = [proposal.entry for proposal in self.proposals]
        self.analysis = hash_strings([entry.analysis for entry in entries])
        endings = [entry.units[-1][1] if entry.units else "" for entry in entries]
        self.ending = hash_strings(
            [form if not form or form in affixes else "stem" for form in endings]
        )
        self.clipped_score = np.where(
            self.generator_score == NOT_GENERATED, 0, np.maximum(self.generator_score, -20)
        )
        """`generator_score` clipped at -20, and 0 for proposals that were not generated."""
        self.similarity = self._compute_similarity()
        self.boundary_score = np.clip(
            [proposal.boundary_score for proposal in self.proposals], -20, 0
        )
        self.segment_length = np.fromiter(map(len, self.segments), np.int64)
        keys = compute_duplicate_keys(self.spelling.word, self.sentence_starts, self.translations)
        self.duplicate_count = duplicate_counts[
            hash_columns("analysed", keys[self.proposal_word], self.analysis)
        ]
        """Each proposal's count at this word index in training duplicates of the sentence."""
        generator_term = _GENERATOR_WEIGHT * self.clipped_score * (self.proposal_count == 0)
        self.priors = _PRIOR_WEIGHT * (np.log(self.count_ratio + 0.02) + generator_term)
        name_bonus = _NAME_BONUS * (self.similarity == 1)
        self.priors += (
            compute_duplicate_bonus(self.duplicate_count, self.proposal_word) + name_bonus
        )

    def build_lattice(self, groups: Collection[str]) -> Lattice:
        """Return the lattice of the proposals, with the features of the named `groups`."""
        for name, add_group in SEGMENTER_FEATURE_GROUPS.items():
            if name in groups:
                add_group(self)
        is_attested = self.proposal_count > 0
        return Lattice(
            sentence_starts=self.sentence_starts,
            candidate_starts=self.proposal_starts,
            labels=truncate_hashes(
                hash_columns("analysis", self.analysis * is_attested),
                hash_columns("ending", self.ending),
            ),
            links=np.zeros(len(self.word_sentence), np.int64),
            context_features=self.context.build(),
            candidate_features=self.properties.build(),
            priors=self.priors,
        )

    @cached_property
    def _capitalization(self) -> Hashes:
        """A hash of each word's case, and of whether punctuation or the sentence start precedes."""
        previous_punctuation = shift_within_segments(
            self.spelling.punctuation, -1, self.word_sentence
        )
        return hash_columns(
            "capital", self.spelling.shape, previous_punctuation != hash_strings([" "])
        )

    def _add_context_features(self) -> None:
        """Add features of each word, its neighbours and the nearby translation words."""
        features, spelling, sentence = self.context, self.spelling, self.word_sentence
        top_ending = self.ending[compute_segment_argmax(self.priors, self.proposal_starts)]
        position = np.arange(len(sentence)) - self.sentence_starts[sentence]
        length = np.diff(self.sentence_starts)[sentence]
        features.add("bias")
        features.add("word", spelling.word, value=self.word_frequency > 0)
        features.add("capital", self._capitalization)
        features.add("punctuation", spelling.punctuation)
        features.add("from start", np.minimum(position, 2))
        features.add("from end", np.minimum(length - position, 3))
        for offset in (-2, -1, 1, 2):
            features.add(f"word {offset}", shift_within_segments(spelling.word, offset, sentence))
            features.add(f"ending {offset}", shift_within_segments(top_ending, offset, sentence))
        for offset in (-1, 1):
            features.add(f"start {offset}", shift_within_segments(spelling.start, offset, sentence))
            features.add(f"end {offset}", shift_within_segments(spelling.end, offset, sentence))
            features.add(
                f"punctuation {offset}",
                shift_within_segments(spelling.punctuation, offset, sentence),
            )
        words = self.translation_words
        rows = np.flatnonzero(self.is_ambiguous & (self.word_frequency > 1))
        row, word = expand_ranges(*words.get_window(sentence[rows], (position / length)[rows]))
        features.add("translation", words.lemma[word], value=0.5, rows=rows[row])

    def _add_count_features(self) -> None:
        """Add features of each proposal's training count, generator score and number of units."""
        add, score = self.properties.add, self.clipped_score
        band = FREQUENCY_BANDS.searchsorted(self.word_frequency, "right")[self.proposal_word]
        add("attested", band, value=self.proposal_count > 0)
        add("share", value=np.log(np.where(self.proposal_count > 0, self.count_ratio, 1)) / 2)
        add("loss", value=score / 4)
        add("loss by band", band, value=score / 4)
        add("best", band, value=self.generator_score == 0)
        add("not generated", band, value=self.generator_score == NOT_GENERATED)
        unit_count = np.minimum(np.bincount(self.unit_proposal, minlength=len(self.proposals)), 5)
        new_count = np.minimum(np.bincount(self.unit_proposal, self.is_new, len(self.proposals)), 2)
        add("size", unit_count, new_count, value=0.5)
        capitalization = self._capitalization[self.proposal_word]
        add("new and capital", new_count, unit_count == 1, capitalization, value=0.5)

    def _add_unit_features(self) -> None:
        """Add features of each unit's morpheme, spelling and neighbouring units."""
        row, is_new, is_affix = self.unit_proposal, self.is_new, self.is_affix

        def add_feature(name: str, *columns: Hashes, value: Flags | float = 1.0) -> None:
            self.properties.add(name, *columns, value=value / _PROPERTY_SCALE, rows=row)

        def hash_slices(part: slice, strings: Sequence[str] = self.segments) -> Hashes:
            return hash_strings([string[part] for string in strings])

        segment, morpheme = hash_strings(self.segments), hash_strings(self.morphemes)
        is_changed, is_frequent = segment != morpheme, self.unit_frequency > 2
        kind = np.where(is_affix, morpheme, hash_columns("stem", is_new))
        previous_kind, next_kind = (
            shift_within_segments(kind, -1, row),
            shift_within_segments(kind, 1, row),
        )
        first_char, last_char = hash_slices(slice(1)), hash_slices(slice(-1, None))
        length = np.minimum(self.segment_length, 9)
        add_feature("unit", self._frequency_band, is_affix, is_changed, value=2.0)
        add_feature("unit length", length, is_new, is_affix, value=2.0)
        add_feature("morpheme", morpheme, value=is_frequent)
        add_feature("spelt", morpheme, segment, value=is_frequent)
        add_feature(
            "morphemes", morpheme, shift_within_segments(morpheme, 1, row), value=is_frequent
        )
        add_feature("kinds", previous_kind, kind)
        add_feature("last kind", kind, value=next_kind == 0)
        add_feature("three kinds", previous_kind, kind, next_kind)
        add_feature("letter before", kind, first_char, shift_within_segments(last_char, -1, row))
        add_feature("letter after", kind, last_char, shift_within_segments(first_char, 1, row))
        underlying_last_char = hash_slices(slice(-1, None), self.morphemes)
        add_feature("change", last_char, underlying_last_char, next_kind, value=is_changed)
        add_feature("new start", hash_slices(slice(2)), value=is_new)
        add_feature("new end", hash_slices(slice(-2, None)), value=is_new)

    @cached_property
    def _frequency_band(self) -> Hashes:
        return np.minimum(np.log2(self.unit_frequency + 1), 7).astype(np.uint64)

    def _add_gloss_features(self) -> None:
        """Add features for whether the gloss of a known stem occurs in the translation."""
        add, row, stems = self.properties.add, self.unit_proposal, self.gloss_summary.stem_glosses
        lemmas = [
            {*map(normalize_form, translation.lemmas), *map(normalize_form, translation.words)}
            for translation in self.translations
        ]
        sentences = self.word_sentence[self.proposal_word[row]].tolist()
        pairs = zip(sentences, self.morphemes, strict=True)
        is_matched = np.array(
            [not lemmas[index].isdisjoint(stems.get(form, ())) for index, form in pairs], bool
        )
        is_matched &= ~self.is_new
        has_translation = np.array(list(map(bool, lemmas)))[sentences]
        band = np.minimum(self._frequency_band, 4)
        is_known_stem = ~self.is_new & ~self.is_affix
        add("found", is_matched, band, value=has_translation & is_known_stem, rows=row)
        match_count = np.bincount(row, is_matched & ~self.is_affix, len(self.proposals))
        add("any found", value=match_count > 0)
        self.properties.add(
            "found for", hash_strings(self.morphemes), value=is_matched / 2, rows=row
        )

    def _add_boundary_features(self) -> None:
        """Add features of the boundary model's score and of reduplication."""
        add, score = self.properties.add, self.boundary_score
        is_unseen = self.word_frequency[self.proposal_word] == 0
        is_generated = self.generator_score != NOT_GENERATED
        add("cut score", is_unseen, value=score / 3)
        add("cut band", is_unseen, is_generated, np.sqrt(-2 * score).astype(int), value=0.5)
        is_start = np.diff(self.unit_proposal, prepend=-1) != 0
        unit_lists = (
            self.proposals[row].entry.units for row in self.unit_proposal[is_start].tolist()
        )
        shapes = np.array(
            [
                shape
                for units in unit_lists
                for shape in classify_reduplicants([form for _, form in units])
            ],
            int,
        )
        add("reduplicant", shapes, self.is_new, value=shapes > 0, rows=self.unit_proposal)

    def _add_split_name_feature(self) -> None:
        """Flag proposals that split a proper noun of the translation, which rarely has an affix."""
        words = self.translation_words
        names = hash_columns("name", words.word, words.sentence)[words.pos == hash_string("PROPN")]
        is_name = np.isin(hash_columns("name", self.spelling.word, self.word_sentence), names)[
            self.proposal_word
        ]
        is_split = np.bincount(self.unit_proposal, minlength=len(self.proposal_word)) > 1
        self.properties.add("cut name", value=2.0 * (is_name & is_split))

    def _add_coverage_features(self) -> None:
        """Add features of the translation's content words that no known word accounts for.

        A new stem is plausible only if such a word remains for it.
        """
        add, stems = self.properties.add, self.gloss_summary.stem_glosses
        top_ranked = compute_segment_argmax(self.priors, self.proposal_starts).tolist()
        uncovered = []
        for index, translation in enumerate(self.translations):
            words = range(*self.sentence_starts[index : index + 2].tolist())
            known_proposals = [
                self.proposals[top_ranked[word]] for word in words if self.word_frequency[word]
            ]
            covered = {
                gloss
                for proposal in known_proposals
                for _, form in proposal.entry.units
                for gloss in stems.get(form, ())
            }
            tagged = zip(map(normalize_form, translation.lemmas), translation.pos, strict=True)
            uncovered.append({lemma for lemma, pos in tagged if pos in _OPEN_POS} - covered)
        sentence = self.word_sentence[self.proposal_word]
        unseen_count = np.bincount(self.word_sentence, self.word_frequency == 0)
        surplus = np.clip(np.array(list(map(len, uncovered))) - unseen_count, -1, 2)[sentence] + 1
        pairs = zip(sentence[self.unit_proposal].tolist(), self.morphemes, strict=True)
        is_covering = np.array(
            [not uncovered[index].isdisjoint(stems.get(form, ())) for index, form in pairs], bool
        )
        is_stem = ~self.is_new & ~self.is_affix
        new_count, covering_count, unmatched_count = (
            np.minimum(np.bincount(self.unit_proposal, flags, len(self.proposal_word)), 2)
            for flags in (self.is_new, is_stem & is_covering, is_stem & ~is_covering)
        )
        is_unseen = self.word_frequency[self.proposal_word] == 0
        add("stems", new_count, covering_count, unmatched_count, is_unseen)
        add("stems and surplus", new_count > 0, covering_count > 0, surplus, value=is_unseen / 2)
        length = np.minimum(self.segment_length, 6)
        weight = is_stem * is_unseen[self.unit_proposal] / 2
        add("idle stem", length, is_covering, value=weight, rows=self.unit_proposal)

    def _compute_similarity(self) -> Floats:
        """Return each proposal's maximum similarity between a new stem and a translation word.

        The range is 0 to 1. Names and loanwords score high.
        """
        similarity = np.zeros(len(self.proposal_word))
        spellings = [
            [strip_diacritics(word) for word in translation.words if len(word) > 2]
            for translation in self.translations
        ]
        for unit in np.flatnonzero(self.is_new).tolist():
            row, stem = (
                self.unit_proposal[unit],
                strip_diacritics(unescape_letters(self.morphemes[unit])),
            )
            choices = (
                spellings[self.word_sentence[self.proposal_word[row]]] if len(stem) > 2 else ()
            )
            if match := process.extractOne(
                stem, choices, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY_PERCENT
            ):
                similarity[row] = max(similarity[row], match[1] / 100)
        return similarity

    def _add_similarity_features(self) -> None:
        """Add features of the similarity between new stems and the words of the translation."""
        add, similarity = self.properties.add, self.similarity
        max_similarity = np.maximum.reduceat(similarity, self.proposal_starts[:-1])[
            self.proposal_word
        ]
        add("resemblance", value=2.5 * np.maximum(similarity - _MIN_SIMILARITY_PERCENT / 100, 0))
        add("in translation", value=similarity == 1)
        add("likest", value=(similarity > 0.7) & (similarity == max_similarity))


SEGMENTER_FEATURE_GROUPS = {
    "counts": SegmentationFeatures._add_count_features,
    "units": SegmentationFeatures._add_unit_features,
    "glosses": SegmentationFeatures._add_gloss_features,
    "names": SegmentationFeatures._add_similarity_features,
    "cuts": SegmentationFeatures._add_boundary_features,
    "whole names": SegmentationFeatures._add_split_name_feature,
    "unexplained": SegmentationFeatures._add_coverage_features,
    "context": SegmentationFeatures._add_context_features,
}
