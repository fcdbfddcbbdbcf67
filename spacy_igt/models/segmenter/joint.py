"""Joint choice of each word's segmentation and glosses."""

import math
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from ...record.status import Origin
from ..crf.arrays import compute_offsets, get_segment_ids
from ..inputs import Hypothesis
from ..rescoring.rescorer import CandidateTable, Rescorer
from ..shared_features import interpolate_duplicate_counts
from .drafts import Draft, Option, SegmentationProposals

# Gloss probabilities below this are too unreliable to be evidence about the segmentation.
_MIN_GLOSS_PROBABILITY = 0.2
# At most this many options of a word are glossed, and only with these odds against the first.
_MAX_GLOSSED_OPTIONS, _MIN_ODDS = 3, 0.04
_KNOWN_ORIGINS = (Origin.SEEN.value, Origin.LEXICON.value)
# These names are stored in the prior and in saved models. "fit" is the gloss probability.
_GLOSS_COLUMNS = ("glossed", "fit", "log fit", "known fit", "new fit", "translated", "morphemes")
_NOT_GLOSSED = (0.0,) * len(_GLOSS_COLUMNS)

SentenceOptions = list[list[Option]]
# A sentence index, and an analysis for each surface word of that sentence.
GlossRequest = tuple[int, tuple[str, ...]]


class GlossedDraft:
    """A draft with the ranked gloss hypotheses of each of its morphemes."""

    def __init__(self, draft: Draft, hypotheses: list[list[Hypothesis]]) -> None:
        self.draft, self.hypotheses = draft, hypotheses

    @cached_property
    def _top_hypotheses(self) -> dict[int, list[Hypothesis]]:
        """By surface word index, the top-ranked hypothesis of each of the word's morphemes."""
        best: dict[int, list[Hypothesis]] = {}
        hypotheses = iter(self.hypotheses)
        for word, source_indices in zip(
            self.draft.record.words, self.draft.source_indices, strict=True
        ):
            word_hypotheses = [ranked[0] for ranked in islice(hypotheses, len(word.morphemes))]
            for index in source_indices:
                best.setdefault(index, []).extend(word_hypotheses)
        return best

    def compute_probability(self, word_index: int) -> float:
        """Return the probability that all glosses of the surface word at `word_index` are correct.

        The result is at least _MIN_GLOSS_PROBABILITY.
        """
        hypotheses = self._top_hypotheses.get(word_index, ())
        joint = math.prod([probability for _, probability, _ in hypotheses])
        return max(joint, _MIN_GLOSS_PROBABILITY)

    def compute_features(self, word_index: int) -> tuple[float, ...]:
        """Return the values of _GLOSS_COLUMNS for the surface word at `word_index`."""
        known, new, translated, hypotheses = 1.0, 1.0, 0.0, self._top_hypotheses.get(word_index, ())
        for _, probability, origin in hypotheses:
            if origin in _KNOWN_ORIGINS:
                known *= probability
            else:
                new *= probability
                translated += probability if origin == Origin.TRANSLATION else 0
        joint, scaled_length = known * new, min(len(hypotheses), 6) / 3
        return 1, joint, math.log(joint + 0.003) / 3, known, new, translated, scaled_length


GlossFunction = Callable[[Sequence[GlossRequest]], list[GlossedDraft]]


def choose_segmentations(
    sentences: Sequence[SegmentationProposals],
    rescorer: Rescorer | None,
    gloss_drafts: GlossFunction,
) -> list[tuple[SentenceOptions, GlossedDraft]]:
    """Rerank each word's top options by the probability of their glosses in the sentence.

    Return for each sentence the reranked options, and the glossed draft of the first ones.

    rescorer: The segmenter's rescorer, or None to rerank by the gloss probabilities alone.
    gloss_drafts: Builds and glosses a draft for each request.
    """
    cache: dict[GlossRequest, GlossedDraft] = {}

    def gloss_cached(requests: Sequence[GlossRequest]) -> list[GlossedDraft]:
        uncached = [request for request in dict.fromkeys(requests) if request not in cache]
        cache.update(zip(uncached, gloss_drafts(uncached), strict=True))
        return [cache[request] for request in requests]

    if sentences and rescorer:
        reranked = _rerank_with_rescorer(sentences, rescorer, gloss_cached)
    else:
        reranked = _rerank_by_gloss_probability(
            [sentence.options for sentence in sentences], gloss_cached
        )
    return list(zip(reranked, gloss_cached(_request_top_options(reranked)), strict=True))


def _rerank_with_rescorer(
    sentences: Sequence[SegmentationProposals], rescorer: Rescorer, gloss_drafts: GlossFunction
) -> list[SentenceOptions]:
    """Gloss each sentence with its words' first options, then second, and so on; then rescore."""
    requests, request_keys = [], []
    for sentence_index, sentence in enumerate(sentences):
        for rank in range(_MAX_GLOSSED_OPTIONS):
            word_indices = [
                word_index
                for word_index, options in enumerate(sentence.options)
                if len(options) > rank and options[rank][1] >= _MIN_ODDS * options[0][1]
            ]
            if word_indices:
                requests.append(
                    (sentence_index, _select_analyses(sentence.options, rank, set(word_indices)))
                )
                request_keys.append((sentence_index, rank, word_indices))
    features = {
        (sentence_index, word_index, rank): glossed.compute_features(word_index)
        for (sentence_index, rank, word_indices), glossed in zip(
            request_keys, gloss_drafts(requests), strict=True
        )
        for word_index in word_indices
    }
    word_options = [options for sentence in sentences for options in sentence.options]
    gloss_rows = [
        features.get((sentence_index, word_index, rank), _NOT_GLOSSED)
        for sentence_index, sentence in enumerate(sentences)
        for word_index, options in enumerate(sentence.options)
        for rank in range(len(options))
    ]
    columns = dict(zip(_GLOSS_COLUMNS, np.array(gloss_rows).T, strict=True))
    analysis_rows = np.concatenate([sentence.features.values for sentence in sentences])
    columns |= dict(zip(sentences[0].features.names, analysis_rows.T, strict=True))
    analyses, probabilities = zip(
        *(option for options in word_options for option in options), strict=True
    )
    table = CandidateTable(
        compute_offsets(map(len, word_options)), analyses, np.array(probabilities), columns
    )
    rescored = interpolate_duplicate_counts(
        rescorer(table), columns["repeats"], get_segment_ids(table.starts)
    )
    rescored = np.where(columns["settled"] > 0, table.probabilities, rescored)
    # A word is correct only if its segmentation and its glosses both are.
    joint_scores = rescored * np.maximum(columns["fit"], _MIN_GLOSS_PROBABILITY)
    rows = zip(joint_scores.tolist(), analyses, rescored.tolist(), strict=True)
    return [
        [_rank_options(list(islice(rows, len(options)))) for options in sentence.options]
        for sentence in sentences
    ]


def _rank_options(rows: list[tuple[float, str, float]]) -> list[Option]:
    """Put the option with the best joint score first, and cap the others' probabilities at its own.

    rows: A (joint score, analysis, probability) triple for each option of one word.
    """
    (_, analysis, top_probability), *others = sorted(rows, key=lambda row: -row[0])
    rest = [(other, min(probability, top_probability)) for _, other, probability in others]
    return [(analysis, top_probability), *sorted(rest, key=lambda option: -option[1])]


def _rerank_by_gloss_probability(
    sentences: Sequence[SentenceOptions], gloss_drafts: GlossFunction
) -> list[SentenceOptions]:
    """Rerank the top two options of each word, for a segmenter without a rescorer."""
    # By sentence and word index, the first option's gloss probability if the second could win.
    ambiguous: dict[int, dict[int, float]] = {}
    for sentence_index, glossed in enumerate(gloss_drafts(_request_top_options(sentences))):
        for word_index, options in enumerate(sentences[sentence_index]):
            odds = options[1][1] / options[0][1] if len(options) > 1 else 0
            if odds > _MIN_GLOSS_PROBABILITY and odds > (
                probability := glossed.compute_probability(word_index)
            ):
                ambiguous.setdefault(sentence_index, {})[word_index] = probability
    requests = [
        (sentence_index, _select_analyses(sentences[sentence_index], 1, probabilities))
        for sentence_index, probabilities in ambiguous.items()
    ]
    reranked = [list(options) for options in sentences]
    for (sentence_index, probabilities), glossed in zip(
        ambiguous.items(), gloss_drafts(requests), strict=True
    ):
        for word_index, probability in probabilities.items():
            reranked[sentence_index][word_index] = _reweight_options(
                sentences[sentence_index][word_index],
                (probability, glossed.compute_probability(word_index)),
            )
    return reranked


def _request_top_options(sentences: Sequence[SentenceOptions]) -> list[GlossRequest]:
    return [
        (index, tuple(ranked[0][0] for ranked in options))
        for index, options in enumerate(sentences)
    ]


def _select_analyses(
    options: SentenceOptions, rank: int, word_indices: Container[int]
) -> tuple[str, ...]:
    """Return the analysis at `rank` for the words at `word_indices`, otherwise the first."""
    chosen = (
        ranked[rank] if index in word_indices else ranked[0] for index, ranked in enumerate(options)
    )
    return tuple(analysis for analysis, _ in chosen)


def _reweight_options(options: list[Option], gloss_probabilities: Sequence[float]) -> list[Option]:
    """Redistribute the first options' probability mass in proportion to `gloss_probabilities`."""
    glossed, rest = options[: len(gloss_probabilities)], options[len(gloss_probabilities) :]
    weights = [
        probability * factor
        for (_, probability), factor in zip(glossed, gloss_probabilities, strict=True)
    ]
    scale = sum(probability for _, probability in glossed) / sum(weights)
    glossed = [(option[0], weight * scale) for option, weight in zip(glossed, weights, strict=True)]
    return sorted(glossed + rest, key=lambda option: -option[1])
