"""The default segmenter: a CRF over the proposed analyses of each surface word."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from ...record.documents import make_folds
from ...record.grams import GramList
from ...record.igt import IGT
from ...util.collections import BoundedCache
from ...util.progress import track
from ..crf.counts import Counts
from ..crf.hashing import hash_columns, hash_string, hash_strings
from ..crf.model import LatticeCRF, TrainingBatch
from ..inputs import DocumentContext, ParsedRecord
from ..rescoring.cues import Cues
from ..rescoring.prior import Prior
from ..rescoring.rescorer import Rescorer, validate_feature_groups
from .analyses import extract_word_analyses, make_word_key
from .boundaries import BoundaryModel
from .compounds import count_consistent_compounds, merge_compounds
from .drafts import Option, OptionFeatures, ScoredAnalysis, iter_word_options
from .evidence import compute_analysis_columns, learn_morpheme_cues
from .examples import (
    SegmentedSentence,
    collect_glossed_forms,
    count_analyses,
    hash_word_positions,
    make_segmented_sentences,
)
from .features import SEGMENTER_FEATURE_GROUPS, SegmentationFeatures
from .inventory import Inventory
from .orthography import Orthography
from .proposals import Proposer, RawSentence, SearchSettings
from .taught import SegmentationCorrections

_FOLD_COUNT = 6
# Each set of corrections in use needs its own search tables, as large as the model's.
_MAX_CACHED_PROPOSERS = 4


class LatticeSegmenter:
    """The model registered as `spacy_igt.LatticeSegmenter.v1`."""

    orthography: Orthography

    def __init__(self, crf: LatticeCRF, prior: str | None = None) -> None:
        self.crf, self.prior = crf, prior
        self.rescorer: Rescorer | None = None
        self.cues = Cues()
        self.feature_groups: tuple[str, ...] = ()
        self._search_settings = SearchSettings()
        self._boundary_model: BoundaryModel | None = None
        self._set_inventory(Inventory())

    @property
    def is_trained(self) -> bool:
        """Whether the model has been trained or loaded."""
        return hasattr(self, "orthography")

    def fit(self, corpus: Sequence[ParsedRecord], grams: GramList, seed: int) -> None:
        """Train on `corpus` with all feature groups, starting from the prior's weights."""
        groups, initial_weights, self.rescorer = Prior.load(self.prior).segmenter
        validate_feature_groups(groups, SEGMENTER_FEATURE_GROUPS)
        self.cues = learn_morpheme_cues(corpus)
        batches = self.prepare_batches(corpus, grams, seed)
        self.crf.fit(batches, seed, "Training the segmenter", initial_weights=initial_weights)

    def prepare_batches(
        self, corpus: Sequence[ParsedRecord], grams: GramList, seed: int
    ) -> list[TrainingBatch]:
        """Learn the orthography, inventory and boundary model, and return the CRF's batches.

        There is one batch for each fold of `corpus`, with proposals from the other folds only.
        """
        records = [record for record, _ in corpus]
        word_analyses = list(map(extract_word_analyses, records))
        examples = make_segmented_sentences(corpus, word_analyses)
        self.orthography = Orthography.from_records(records, word_analyses)
        self.feature_groups = tuple(SEGMENTER_FEATURE_GROUPS)
        self._set_inventory(
            Inventory.from_words(
                count_analyses(examples),
                count_consistent_compounds(records),
                collect_glossed_forms(corpus),
                grams,
            )
        )
        self._duplicate_counts = _count_positional_analyses(examples)
        self._boundary_model = BoundaryModel.train(
            [entry for entry, _ in self._inventory.list_entries()], seed
        )
        folds = _split_into_folds(examples, records)
        with ThreadPoolExecutor(2) as pool:  # The compiled search releases the GIL.
            batches = pool.map(self._build_held_out_batch, folds)
            return list(track(batches, "Proposing segmentations", len(folds)))

    def _build_held_out_batch(self, examples: Sequence[SegmentedSentence]) -> TrainingBatch:
        """Build the batch for `examples`, as if the corpus contained only the other sentences."""
        held_out_counts = count_analyses(examples)
        rows = [
            (entry, count - held_out_counts[entry[:2]])
            for entry, count in self._inventory.list_entries()
        ]
        boundary_model = BoundaryModel.train([entry for entry, count in rows if count])
        proposer = Proposer(
            rows, self._inventory.gloss_summary, self._search_settings, boundary_model
        )
        proposed_sentences = proposer.propose_analyses([sentence for sentence, _ in examples])
        is_gold = [
            proposal.entry.analysis == analysis
            for proposed, (_, analyses) in zip(proposed_sentences, examples, strict=True)
            for proposals, analysis in zip(proposed.proposals, analyses, strict=True)
            for proposal in proposals
        ]
        lattice = SegmentationFeatures(proposed_sentences, proposer).build_lattice(
            self.feature_groups
        )
        return TrainingBatch(lattice, np.array(is_gold, bool))

    def _set_inventory(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._base_proposers = BoundedCache(self._build_proposer, _MAX_CACHED_PROPOSERS)
        self._extended_proposers = BoundedCache(self._extend_proposer, _MAX_CACHED_PROPOSERS)

    def _get_proposer(self, corrections: SegmentationCorrections) -> Proposer:
        """Return the cached proposer for the training inventory plus `corrections`."""
        proposer = self._base_proposers[corrections.inventory]
        recent = corrections.recent
        return self._extended_proposers[proposer, recent] if recent else proposer

    def _extend_proposer(self, layers: tuple[Proposer, Inventory]) -> Proposer:
        return layers[0].with_inventory(layers[1])

    def _build_proposer(self, user_inventory: Inventory) -> Proposer:
        inventory, summary = self._inventory, user_inventory.gloss_summary
        if user_inventory.counted_entries or summary.stem_glosses or summary.affixes:
            inventory = inventory.merge(user_inventory)
        return Proposer(
            inventory.list_entries(),
            inventory.gloss_summary,
            self._search_settings,
            self._boundary_model,
        )

    def find_words(
        self, sentence: RawSentence, corrections: SegmentationCorrections, unspaced: bool
    ) -> Sequence[str]:
        """Return the words to analyse, given the whitespace-separated words of `sentence`.

        unspaced: If True, the script has no spaces between words, so each chunk is split into
            words. Otherwise, known compounds are merged.
        """
        proposer = self._get_proposer(corrections)
        if unspaced:
            return [
                word for chunk in sentence.words for word in proposer.word_finder.split_words(chunk)
            ]
        if not proposer.has_compounds:
            return sentence.words

        def is_compound(key: str) -> bool:
            joined_count = proposer.get_word_frequency(key)
            return (
                joined_count > 0
                and joined_count > corrections.unjoined_counts[hash_strings([key])][0]
            )

        words = merge_compounds(sentence.words, is_compound)
        # A corrected sentence is looked up by its unmerged words.
        if len(words) < len(sentence.words) and corrections.has_sentence(sentence):
            return sentence.words
        return words

    def predict(
        self,
        sentences: Sequence[RawSentence],
        corrections: SegmentationCorrections,
        context: DocumentContext,
    ) -> list[tuple[list[list[Option]], OptionFeatures]]:
        """Return for each sentence its words' options, most probable first, and their features.

        corrections: The user's corrections, which add to and override the training data.
        context: The manual and predicted analyses in the rest of the document.
        """
        if not sentences:
            return []
        proposer = self._get_proposer(corrections)
        features = SegmentationFeatures(
            proposer.propose_analyses(sentences), proposer, self._duplicate_counts
        )
        probabilities = self.crf.compute_marginals(features.build_lattice(self.feature_groups))
        analyses = [proposal.entry.analysis for proposal in features.proposals]
        rows = list(map(ScoredAnalysis, probabilities.tolist(), analyses, range(len(analyses))))
        spans = pairwise(features.proposal_starts.tolist())
        ranked_analyses = (sorted(rows[start:end], reverse=True) for start, end in spans)
        corrected_analyses = map(
            corrections.analysis_by_position.get, hash_word_positions(sentences).tolist()
        )
        sentence_indices = np.array([sentence.sentence_index for sentence in sentences])
        columns = (
            compute_analysis_columns(features, sentence_indices, self.cues, context)
            if self.rescorer
            else {}
        )
        # The extra row (FIXED_ROW) and column ("settled") are for options that are not rescored.
        values = np.zeros((len(rows) + 1, len(columns) + 1), np.float32)
        values[:-1, :-1] = np.array(list(columns.values())).T.reshape(len(rows), -1)
        values[-1, -1] = 1
        predictions = []
        for sentence in sentences:
            word_options = list(
                iter_word_options(sentence, ranked_analyses, corrected_analyses, self.orthography)
            )
            sentence_values = values[[option.row for options in word_options for option in options]]
            options = [
                [(option.analysis, option.probability) for option in options]
                for options in word_options
            ]
            predictions.append((options, OptionFeatures((*columns, "settled"), sentence_values)))
        return predictions

    def get_state(self) -> dict[str, Any]:
        """Return the trained state as plain data and arrays."""
        return {
            "weights": self.crf.weights,
            "feature_groups": self.feature_groups,
            "orthography": self.orthography.to_dict(),
            "search": self._search_settings.to_dict(),
            "cuts": self._boundary_model and self._boundary_model.weights,
            "cues": self.cues.to_dict(),
            "rescorer": self.rescorer and self.rescorer.to_dict(),
            "repeats": self._duplicate_counts.to_dict(),
            **self._inventory.to_dict(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `get_state` returned."""
        self.crf.weights = state["weights"].copy()
        self.feature_groups = validate_feature_groups(
            state["feature_groups"], SEGMENTER_FEATURE_GROUPS
        )
        self.orthography = Orthography.from_dict(state["orthography"])
        self.cues = Cues.from_dict(state["cues"])
        self.rescorer = state["rescorer"] and Rescorer.from_dict(state["rescorer"])
        self._search_settings = SearchSettings.from_dict(state["search"])
        self._boundary_model = (
            None if state["cuts"] is None else BoundaryModel(state["cuts"].copy())
        )
        self._duplicate_counts = Counts.from_dict(state["repeats"])
        self._set_inventory(Inventory.from_dict(state))


def _split_into_folds(
    examples: Sequence[SegmentedSentence], records: Sequence[IGT]
) -> list[list[SegmentedSentence]]:
    """Split by document if there are enough; otherwise by sentence, keeping duplicates together."""
    sizes = [len(example.analyses) for example in examples]
    fold_indices, by_document = make_folds(
        [record.document for record in records], sizes, _FOLD_COUNT
    )

    if not by_document:
        texts = (" ".join(map(make_word_key, example.sentence.words)) for example in examples)
        fold_indices = [hash_string(text) % _FOLD_COUNT for text in texts]
    folds = defaultdict(list)
    for fold_index, example in zip(fold_indices, examples, strict=True):
        folds[fold_index].append(example)
    return list(folds.values())


def _count_positional_analyses(examples: Sequence[SegmentedSentence]) -> Counts:
    """Count each analysis by its word's position hash, for lookup in duplicate sentences."""
    analyses = hash_strings(
        " " if analysis is None else analysis
        for _, word_analyses in examples
        for analysis in word_analyses
    )
    position_hashes = hash_word_positions([sentence for sentence, _ in examples])
    return Counts.from_keys(hash_columns("analysed", position_hashes, analyses))
