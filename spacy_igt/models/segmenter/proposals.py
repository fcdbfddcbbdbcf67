"""The candidate analyses of a surface word: attested ones, plus generated ones if it is rare."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...record.igt import IGT
from ...record.leipzig import is_punctuation
from ...record.wordforms import get_wordforms
from ...util.collections import BatchCache, merge_mappings
from ..inputs import Translation
from ..stored_keys import export_fields, import_fields
from .analyses import BOUNDARY_PATTERN, is_one_word, make_word_key, normalize_analysis
from .boundaries import BoundaryModel, iter_top_segmentations, score_boundaries
from .compounds import KEY_SEPARATOR
from .generator import Generator
from .inventory import MAX_WORD_LENGTH, GlossSummary, Inventory, WordAnalysis
from .word_finder import WordFinder

NOT_GENERATED = 1.0
"""The `generator_score` of a proposal that the generator did not produce."""
_MAX_ATTESTED = 16
_MAX_BOUNDARY_PROPOSALS = 3
# Proposals are cached because a document is glossed twice, and again after each correction.
_MAX_CACHED_WORDS = 4096
# Field of SearchSettings -> key in saved models. The keys must not change.
_SEARCH_KEYS = {
    "max_rare_count": "rare",
    "max_analyses": "most",
    "use_reduplication": "reduplicates",
}


class SearchSettings(NamedTuple):
    """The limits of the search for analyses. A model's weights are valid for its own settings."""

    max_rare_count: int = 2
    """A word with at most this training frequency also gets generated analyses."""
    max_analyses: int = 10
    use_reduplication: bool = True

    def to_dict(self) -> dict[str, Any]:
        """Serialize the settings under their stored keys."""
        return export_fields(self, _SEARCH_KEYS)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "SearchSettings":
        """Deserialize the output of `to_dict`."""
        return cls(**import_fields(data, _SEARCH_KEYS))


class RawSentence(NamedTuple):
    """A sentence to segment."""

    words: Sequence[str]
    """The surface words."""
    translation: Translation = Translation()
    manual_analyses: Sequence[str | None] | None = None
    """Each word's manual analysis or None. If this is set, words are not split or merged."""
    sentence_index: int = 0
    """The index of the sentence in its document."""

    @classmethod
    def from_draft(cls, draft: IGT, translation: Translation) -> "RawSentence | None":
        """Return the segmenter's input, or None if `draft` is invalid or fully segmented."""
        if (draft.is_segmented and not draft.auto_morphemes) or draft.problem:
            return None
        if not draft.is_segmented:
            return cls((draft.text or "").split(), translation)
        analyses = [
            None if word.guessed and not word.punctuation else word.form for word in draft.words
        ]
        return cls(list(get_wordforms(draft)), translation, analyses) if None in analyses else None


class Proposal(NamedTuple):
    """One candidate analysis of a surface word."""

    entry: WordAnalysis
    frequency: int = 0
    """How often the word had this analysis in training."""
    generator_score: float = NOT_GENERATED
    """The generator's log probability relative to its best analysis, or NOT_GENERATED."""
    boundary_score: float = 0.0
    """The boundary model's log probability relative to its best segmentation."""


class ProposedSentence(NamedTuple):
    """A sentence with the proposals for each of its surface words."""

    words: Sequence[str]
    translation: Translation
    proposals: Sequence[Sequence[Proposal]]


class Proposer:
    """Proposes analyses from an inventory's entries. The search tables are built lazily."""

    def __init__(
        self,
        rows: Sequence[tuple[WordAnalysis, int]],
        gloss_summary: GlossSummary,
        settings: SearchSettings,
        boundary_model: BoundaryModel | None,
    ) -> None:
        self.gloss_summary, self._settings = gloss_summary, settings
        self._boundary_model = boundary_model
        self._entries = [entry for entry, count in rows if count]
        self.morpheme_frequency: Mapping[str, int] = _count_morphemes(self._entries)
        """The number of word types that contain each morpheme."""
        attested = defaultdict(list)
        for entry, count in rows:
            if count:
                attested[entry.surface_form].append(Proposal(entry, count))
        self._attested: Mapping[str, list[Proposal]] = dict(attested)
        self.has_compounds = any(map(_is_compound, self._entries))
        for proposals in attested.values():
            if len(proposals) > _MAX_ATTESTED:
                proposals.sort(key=lambda proposal: -proposal.frequency)
                del proposals[_MAX_ATTESTED:]

    @cached_property
    def generator(self) -> Generator:
        """The generator of analyses for rare words."""
        return Generator(self._entries, self.morpheme_frequency, self._settings.use_reduplication)

    @cached_property
    def _rare_word_cache(self) -> BatchCache[str, list[Proposal]]:
        proposer = _RareWordProposer(
            self.generator, self._boundary_model, self._attested, self._settings.max_analyses
        )
        return BatchCache(proposer.propose_analyses, _MAX_CACHED_WORDS)

    @cached_property
    def word_finder(self) -> WordFinder:
        """The word segmenter for text without spaces."""
        attested = (proposal for proposals in self._attested.values() for proposal in proposals)
        return WordFinder(
            ([segment for segment, _ in proposal.entry.units], proposal.frequency)
            for proposal in attested
        )

    def with_inventory(self, inventory: Inventory) -> "Proposer":
        """Return a copy with the entries of a small `inventory` added, sharing the large tables."""
        extended = copy(self)
        extended.gloss_summary = self.gloss_summary.merge(
            inventory.gloss_summary, self.morpheme_frequency
        )
        attested: dict[str, list[Proposal]] = {}
        added = []
        for entry, count in inventory.counted_entries.values():
            word = entry.surface_form
            proposals = attested.get(word) or self._attested.get(word, [])
            by_analysis = {proposal.entry.analysis: proposal for proposal in proposals}
            if entry.analysis not in by_analysis:
                added.append(entry)
            stored_entry, stored_count, *_ = by_analysis.get(entry.analysis, Proposal(entry))
            by_analysis[entry.analysis] = Proposal(stored_entry, stored_count + count)
            attested[word] = list(by_analysis.values())
        extended._attested = merge_mappings(self._attested, attested)
        counts = {
            morpheme: count + self.morpheme_frequency.get(morpheme, 0)
            for morpheme, count in _count_morphemes(added).items()
        }
        extended.morpheme_frequency = merge_mappings(self.morpheme_frequency, counts)
        extended.has_compounds = self.has_compounds or any(map(_is_compound, added))
        extended.generator = self.generator.with_entries(added, extended.morpheme_frequency)
        for cached_name in ("word_finder", "_rare_word_cache"):
            vars(extended).pop(cached_name, None)
        return extended

    def get_word_frequency(self, key: str) -> int:
        """Return the total count of the attested analyses of the word `key`."""
        return sum([proposal.frequency for proposal in self._attested.get(key, ())])

    def propose_analyses(self, sentences: Sequence[RawSentence]) -> list[ProposedSentence]:
        """Return `sentences` with at least one proposal for each word.

        Punctuation and manually segmented words get exactly one.
        """
        fixed_analyses = [
            [
                manual or (word if is_punctuation(word) else None)
                for word, manual in _pair_with_manual_analyses(sentence)
            ]
            for sentence in sentences
        ]
        proposals = self._propose_for_words(
            make_word_key(word)
            for sentence, analyses in zip(sentences, fixed_analyses, strict=True)
            for word, analysis in zip(sentence.words, analyses, strict=True)
            if not analysis
        )
        proposed_sentences = []
        for sentence, analyses in zip(sentences, fixed_analyses, strict=True):
            options = []
            for word, analysis in zip(sentence.words, analyses, strict=True):
                candidates = [] if analysis else proposals[make_word_key(word)]
                if sentence.manual_analyses is not None:
                    candidates = [
                        proposal for proposal in candidates if is_one_word(proposal.entry.analysis)
                    ]
                options.append(
                    candidates
                    or [_make_fixed_proposal(normalize_analysis(analysis or make_word_key(word)))]
                )
            proposed_sentences.append(
                ProposedSentence(sentence.words, sentence.translation, options)
            )
        return proposed_sentences

    def _propose_for_words(self, words: Iterable[str]) -> dict[str, list[Proposal]]:
        """Map each word key in `words` to its proposals."""
        proposals = {word: self._attested.get(word, []) for word in words}
        rare_words = [
            word
            for word, attested in proposals.items()
            if self.get_word_frequency(word) <= self._settings.max_rare_count
            and not (attested and _is_compound(attested[0].entry))
        ]
        if not rare_words:  # The generator is slow to build, and only rare words need it.
            return proposals
        generated = self._rare_word_cache(rare_words)
        return proposals | {word: generated[word] for word in rare_words}


class _RareWordProposer(NamedTuple):
    """Combines the attested and the generated analyses of rare words."""

    generator: Generator
    boundary_model: BoundaryModel | None
    attested: Mapping[str, list[Proposal]]
    max_analyses: int

    def propose_analyses(self, words: list[str]) -> Iterator[list[Proposal]]:
        """Yield the proposals for each word key in `words`, in order."""
        odds = {}
        if self.boundary_model:
            short_words = [word for word in words if 0 < len(word) <= MAX_WORD_LENGTH]
            arrays = self.boundary_model.predict_log_odds(short_words)
            odds = dict(zip(short_words, map(np.ndarray.tolist, arrays), strict=True))
        generated_by_word = self.generator.propose_analyses(words, self.max_analyses, odds)
        for word, generated in generated_by_word.items():
            options = {
                proposal.entry.analysis: proposal for proposal in self.attested.get(word, ())
            }
            best_score = max([score for _, score in generated])
            for entry, score in generated:
                count = options[entry.analysis].frequency if entry.analysis in options else 0
                options[entry.analysis] = Proposal(entry, count, score - best_score)
            if word in odds:
                yield self._add_boundary_proposals(options, generated[0][0], odds[word])
            else:
                yield list(options.values())

    def _add_boundary_proposals(
        self, options: dict[str, Proposal], best: WordAnalysis, log_odds: Sequence[float]
    ) -> list[Proposal]:
        """Add the segmentations that the morpheme search misses, and set each `boundary_score`."""
        word, generator = best.surface_form, self.generator
        segmentations = (
            *iter_top_segmentations(word, log_odds, _MAX_BOUNDARY_PROPOSALS),
            *generator.iter_reduplications(word, best),
        )
        for segments in segmentations:
            if entry := generator.analyse_segments(word, segments):
                options.setdefault(entry.analysis, Proposal(entry))
        scores = score_boundaries((proposal.entry for proposal in options.values()), log_odds)
        return [
            Proposal(*proposal[:3], score)
            for proposal, score in zip(options.values(), scores, strict=True)
        ]


def _count_morphemes(entries: Iterable[WordAnalysis]) -> Counter[str]:
    return Counter([morpheme for entry in entries for _, morpheme in entry.units])


def _is_compound(entry: WordAnalysis) -> bool:
    return KEY_SEPARATOR in entry.surface_form and bool(entry.analysis) and not entry.units


def _pair_with_manual_analyses(sentence: RawSentence) -> Iterable[tuple[str, str | None]]:
    return zip(
        sentence.words, sentence.manual_analyses or [None] * len(sentence.words), strict=True
    )


def _make_fixed_proposal(analysis: str) -> Proposal:
    """Return a proposal for a given `analysis`, with each morpheme as its own surface segment."""
    units = [(morpheme, morpheme) for morpheme in BOUNDARY_PATTERN.split(analysis)[::2]]
    return Proposal(WordAnalysis(analysis, analysis, units), frequency=1)
