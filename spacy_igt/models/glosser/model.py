"""The default glosser: a CRF over each morpheme's own candidate glosses."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...record.grams import GramList
from ...record.status import Origin
from ..crf.arrays import Floats, compute_offsets, get_segment_ids, sort_segment_indices
from ..crf.counts import CountView
from ..crf.model import LatticeCRF
from ..inputs import (
    MAX_ALTERNATIVES,
    CorrectionCounts,
    DocumentContext,
    Hypothesis,
    Sentence,
    Vectors,
)
from ..rescoring.cues import Cues
from ..rescoring.prior import Prior
from ..rescoring.rescorer import Rescorer, validate_feature_groups
from ..shared_features import interpolate_duplicate_counts
from .batch import MorphemeTable, iter_batches
from .calibration import (
    HeldOutResult,
    calibrate_probabilities,
    fit_calibration,
    make_calibration_inputs,
)
from .candidates import Candidates
from .candidates.sources import COPIES, CandidateSource
from .evidence import build_gloss_table, learn_gloss_cues
from .features import GLOSSER_GROUPS
from .features.inputs import FeatureInputs
from .lattice import build_gloss_lattice
from .lexicon import Lexicon
from .training import BLOCK_COUNT, PreparedBatch, make_training_set

# Blocks of the corpus are held out in turn until calibration has the minimum number of morphemes.
_MIN_HELD_OUT_MORPHEMES, _MAX_HELD_OUT_MORPHEMES = 4000, 20_000
# A weight table that fits in the CPU cache trains twice as fast, with the same confidence.
_CALIBRATION_TABLE_BITS = 19
_ORIGINS = [
    origin.value
    for origin in (
        Origin.TRANSLATION,
        Origin.SIMILAR_FORM,
        Origin.COPIED,
        Origin.SEEN,
        Origin.LEXICON,
    )
]
_TRANSLATION, _SIMILAR, _COPIED, _SEEN, _LEXICON = range(len(_ORIGINS))


class LatticeGlosser:
    """The model registered as `spacy_igt.LatticeGlosser.v1`. `prior` is passed to `Prior.load`."""

    lexicon: Lexicon
    calibration: Floats

    def __init__(self, crf: LatticeCRF, prior: str | None = None) -> None:
        self.crf, self.prior = crf, prior
        self.feature_groups: tuple[str, ...] = ()
        self.rescorer: Rescorer | None = None
        self.cues = Cues()

    @property
    def is_trained(self) -> bool:
        """Whether it has been fitted or loaded."""
        return hasattr(self, "lexicon")

    def fit(
        self, sentences: Sequence[Sentence], grams: GramList, vectors: Vectors, seed: int
    ) -> None:
        """Train the CRF on `sentences` with every feature group, and calibrate it.

        Raise ModelError if the prior is invalid or needs an unsupported feature group.
        """
        groups, initial_weights, self.rescorer = Prior.load(self.prior).glosser
        validate_feature_groups(groups, GLOSSER_GROUPS)
        lexicon, views = make_training_set(sentences, grams, vectors, seed)
        all_batches = [prepared.batch for view in views for prepared in view]
        with ThreadPoolExecutor(1) as executor:
            results = executor.submit(list, self._predict_held_out(views, initial_weights, seed))
            self.crf.fit(all_batches, seed, "Training the glosser", len(views), initial_weights)
            self.cues = learn_gloss_cues(sentences)
            self.calibration = fit_calibration(results.result())
        self.lexicon, self.feature_groups = lexicon, GLOSSER_GROUPS

    def _predict_held_out(
        self, views: list[list[PreparedBatch]], initial_weights: Mapping[int, float], seed: int
    ) -> Iterator[HeldOutResult]:
        """Yield predictions for blocks of the corpus, each from a CRF trained on the others."""
        morpheme_count = 0
        for block in sorted(range(BLOCK_COUNT), key=lambda block: abs(block - BLOCK_COUNT // 2)):
            if not any(block in prepared.blocks for prepared in views[0]):
                continue
            training_batches = [
                prepared.batch._replace(sentence_indices=np.flatnonzero(prepared.blocks != block))
                for view in views
                for prepared in view
            ]
            crf = replace(self.crf, max_table_bits=_CALIBRATION_TABLE_BITS)
            crf.fit(training_batches, seed, None, len(views), initial_weights)
            for (lattice, is_gold, _), blocks, inputs in views[0]:
                is_scored = (
                    inputs.is_scored & (blocks == block)[get_segment_ids(lattice.sentence_starts)]
                )
                morpheme_count += is_scored.sum()
                inputs = inputs._replace(is_scored=is_scored)
                yield HeldOutResult(
                    lattice.candidate_starts, crf.compute_marginals(lattice), is_gold, inputs
                )
                if morpheme_count >= _MAX_HELD_OUT_MORPHEMES:
                    return
            if morpheme_count >= _MIN_HELD_OUT_MORPHEMES:
                return

    def predict(
        self,
        sentences: Sequence[Sentence],
        vectors: Vectors,
        corrections: CorrectionCounts,
        context: DocumentContext,
    ) -> list[list[list[Hypothesis]]]:
        """Implement `Glosser.predict`. A morpheme's existing gloss is its only hypothesis."""
        lexicon, counts = self.lexicon, CountView(self.lexicon.counts, corrections.counts)
        predictions = []
        for batch in iter_batches(sentences, np.arange(len(sentences))):
            morphemes = batch.morphemes
            candidates = Candidates(
                morphemes,
                batch.words,
                lexicon,
                True,
                context.pooled_glosses,
                corrections.find_similar_glosses,
            )
            inputs = FeatureInputs(batch, candidates, lexicon, counts, vectors)
            lattice = build_gloss_lattice(inputs, self.feature_groups)
            probabilities = self._adjust_marginals(
                inputs, self.crf.compute_marginals(lattice), context
            )
            hypotheses = self._make_hypotheses(morphemes, candidates, probabilities)
            starts = morphemes.sentence_starts.tolist()
            predictions += [hypotheses[start:end] for start, end in pairwise(starts)]
        return predictions

    def _adjust_marginals(
        self, inputs: FeatureInputs, marginals: Floats, context: DocumentContext
    ) -> Floats:
        """Calibrate `marginals`, rescore them in `context`, and interpolate duplicate counts."""
        morphemes, candidates = inputs.morphemes, inputs.candidates
        positions = candidates.position
        calibration_data = make_calibration_inputs(morphemes, candidates)
        probabilities = calibrate_probabilities(
            marginals, candidates.starts, calibration_data, self.calibration
        )
        if self.rescorer and not context.is_empty:
            rows, table = build_gloss_table(inputs, probabilities, self.cues, context)
            probabilities = np.zeros(len(probabilities))
            probabilities[rows] = self.rescorer(table)
        return np.where(
            morphemes.is_punctuation[positions],
            1,
            interpolate_duplicate_counts(probabilities, inputs.duplicate_count, positions),
        )

    def _make_hypotheses(
        self, morphemes: MorphemeTable, candidates: Candidates, probabilities: Floats
    ) -> list[list[Hypothesis]]:
        """Return each morpheme's most probable glosses, with their probabilities and origins."""
        is_real = candidates.sources != CandidateSource.NONE.value
        order = sort_segment_indices(np.where(is_real, probabilities, -1), candidates.starts)
        rank = np.arange(len(order)) - candidates.starts[candidates.position]
        top_rows = order[is_real[order] & (rank <= MAX_ALTERNATIVES)]
        sources, positions = candidates.sources[top_rows], candidates.position[top_rows]
        origins = np.where(
            sources & ~CandidateSource.SIMILAR_FORM.value == 0, _SIMILAR, _TRANSLATION
        )
        origins[sources & COPIES > 0] = _COPIED
        origins[candidates.count[top_rows] > 0] = _SEEN
        origins[candidates.is_user_only[top_rows]] = _LEXICON
        origins[morphemes.is_punctuation[positions]] = _COPIED
        glosses = [candidates.glosses[row] for row in top_rows.tolist()]
        starts = compute_offsets(np.bincount(positions)).tolist()
        names = map(_ORIGINS.__getitem__, origins.tolist())
        flat = list(zip(glosses, probabilities[top_rows].tolist(), names, strict=True))
        return [flat[start:end] for start, end in pairwise(starts)]

    def get_state(self) -> dict[str, Any]:
        """Return the trained state as plain data and arrays."""
        return {
            "weights": self.crf.weights,
            "lexicon": self.lexicon.to_dict(),
            "calibration": self.calibration,
            "cues": self.cues.to_dict(),
            "rescorer": self.rescorer and self.rescorer.to_dict(),
            "feature_groups": self.feature_groups,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` from `get_state`. Raise ModelError for an unknown feature group."""
        self.crf.weights = state["weights"].copy()
        self.lexicon = Lexicon.from_dict(state["lexicon"])
        self.lexicon.warm_caches()
        self.calibration = state["calibration"]
        self.cues = Cues.from_dict(state["cues"])
        self.rescorer = state["rescorer"] and Rescorer.from_dict(state["rescorer"])
        self.feature_groups = validate_feature_groups(state["feature_groups"], GLOSSER_GROUPS)
