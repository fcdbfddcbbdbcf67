"""Per-gloss error analysis: calibration, coverage and confusions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, zip_longest
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from spacy.scorer import Scorer
from spacy.training import Example

from ..models.vocabulary import TrainingVocabulary
from ..pipeline.examples import make_model_input
from ..pipeline.language import IGTLanguage
from ..pipeline.state import SentenceState, get_sentence_state
from ..record.documents import iter_windows
from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import UNGLOSSED, Morpheme, Word, normalize_form, to_nfc
from ..record.pairing import WordPair, pair_scored_words
from .scores import evaluate

BIN_COUNT = 10


@dataclass(frozen=True)
class ScoredPrediction:
    """A gold record and a system's prediction for it."""

    gold: IGT
    predicted: IGT

    @cached_property
    def word_pairs(self) -> list[WordPair]:
        """The pairs of gold and predicted words that are scored."""
        return pair_scored_words(self.gold, self.predicted)


class CalibrationBin(NamedTuple):
    """The size, mean confidence and accuracy of the confidence range that starts at `low`."""

    low: float
    size: int
    confidence: float
    accuracy: float


class Threshold(NamedTuple):
    """The coverage and accuracy of the glosses whose confidence is at least `confidence`."""

    confidence: float
    coverage: float
    accuracy: float


class GroupCounts(NamedTuple):
    """The number of gold morphemes in a group, and how many the model and the lookup gloss
    correctly.
    """

    size: int
    model: int
    lookup: int


class Confusion(NamedTuple):
    """One distinct error, with all its occurrences."""

    form: str
    """The morpheme, or "" if `gold` and `predicted` are segmentations of a word."""
    gold: str
    predicted: str
    occurrences: list[tuple[ScoredPrediction, WordPair]]


@dataclass
class ErrorAnalysis:
    """Statistics of a model's predictions, for the evaluation report."""

    predictions: Sequence[ScoredPrediction]
    vocabulary: TrainingVocabulary
    unsegmented: bool

    @property
    def grams(self) -> GramList:
        """The model's gram list."""
        return self.vocabulary.conventions.grams

    @cached_property
    def _outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """The confidence of each scorable gloss, and whether both it and its word's segmentation
        are correct.
        """
        outcomes = []
        for prediction in self.predictions:
            if not (evidence := prediction.predicted.evidence):
                continue
            starts = [0, *accumulate(len(word.morphemes) for word in prediction.predicted.words)]
            for pair in prediction.word_pairs:
                index, gold, predicted = pair
                pairs = zip_longest(gold.morphemes, predicted.morphemes)
                for offset, (expected, actual) in enumerate(pairs):
                    if index is not None and actual and (not expected or expected.gloss):
                        gloss, confidence, _, alternatives = evidence[starts[index] + offset]
                        if gloss is None and alternatives:  # Score a withheld gloss too.
                            actual = actual._replace(gloss=alternatives[0][0])
                        outcomes.append(
                            (
                                confidence,
                                pair.has_same_segmentation and _is_correct(expected, actual),
                            )
                        )
        confidences, is_correct = np.array(outcomes, float).reshape(-1, 2).T
        return confidences, is_correct

    def compute_bins(self) -> list[CalibrationBin]:
        """Return the non-empty bins among BIN_COUNT equal ranges of confidence."""
        confidences, is_correct = self._outcomes
        bin_indices = np.minimum((confidences * BIN_COUNT).astype(int), BIN_COUNT - 1)
        masks = ((index, bin_indices == index) for index in np.unique(bin_indices).tolist())
        return [
            CalibrationBin(
                index / BIN_COUNT,
                int(mask.sum()),
                confidences[mask].mean(),
                is_correct[mask].mean(),
            )
            for index, mask in masks
        ]

    def compute_calibration_error(self) -> float | None:
        """Return the size-weighted mean gap between the bins' confidence and accuracy, or None if
        empty.
        """
        bins = self.compute_bins()
        differences = [abs(item.confidence - item.accuracy) for item in bins]
        return (
            float(np.average(differences, weights=[item.size for item in bins])) if bins else None
        )

    def compute_thresholds(self, minimums: Iterable[float]) -> list[Threshold]:
        """Return the coverage and accuracy at each of `minimums` that retains any gloss."""
        confidences, is_correct = self._outcomes
        masks = ((minimum, confidences >= minimum) for minimum in minimums)
        return [
            Threshold(minimum, mask.mean(), is_correct[mask].mean())
            for minimum, mask in masks
            if mask.any()
        ]

    def compute_coverage_curve(self, points: int = 200) -> list[Threshold]:
        """Return thresholds at `points` even steps of coverage, from the most confident glosses to
        all.
        """
        confidences, _ = self._outcomes
        if not confidences.size:
            return []
        minimums = np.quantile(confidences, np.linspace(0, 1, points + 1), method="lower")
        return self.compute_thresholds(np.unique(minimums)[::-1].tolist())

    def count_groups(self) -> dict[tuple[str, str], GroupCounts]:
        """Return counts keyed by ("seen" or "unseen" in training, "stem" or "gram").

        A gloss is a "gram" if it contains no stem.
        """
        vocabulary = self.vocabulary
        counts: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0])
        for prediction in self.predictions:
            lookup_record = vocabulary.gloss_by_lookup(
                make_model_input(prediction.gold, self.unsegmented)
            )
            for column, scored in enumerate(
                (prediction, ScoredPrediction(prediction.gold, lookup_record)), 1
            ):
                for _, gold, predicted in scored.word_pairs:
                    for expected, actual in zip_longest(gold.morphemes, predicted.morphemes):
                        if expected and expected.gloss:
                            seen = (
                                "seen" if vocabulary.has_morpheme(expected.raw_form) else "unseen"
                            )
                            stems, _ = self.grams.split(to_nfc(expected.gloss))
                            row = counts[seen, "stem" if stems else "gram"]
                            row[0] += scored is prediction
                            row[column] += _is_correct(expected, actual)
        return {group: GroupCounts(*row) for group, row in sorted(counts.items())}

    def list_confusions(self) -> list[Confusion]:
        """Return the distinct errors, most frequent first. A wrong segmentation is one error."""
        confusions: dict[tuple[str, str, str], Confusion] = {}
        for prediction in self.predictions:
            for pair in prediction.word_pairs:
                for form, gold, predicted in _iter_errors(pair):
                    key = (normalize_form(form), to_nfc(gold), to_nfc(predicted))
                    confusion = confusions.setdefault(key, Confusion(form, gold, predicted, []))
                    confusion.occurrences.append((prediction, pair))
        return sorted(confusions.values(), key=lambda item: -len(item.occurrences))


class _RecordingScorer(Scorer):
    """A Scorer that stores the glossed Examples, which `nlp.evaluate` does not return."""

    examples: Sequence[Example] = ()

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        self.examples = list(examples)
        return super().score(self.examples, **settings)


def analyse_sentences(
    nlp: IGTLanguage, gold: Iterable[IGT], unsegmented: bool = False
) -> tuple[dict[str, Any], ErrorAnalysis]:
    """Gloss each record of `gold` on its own, and return the scores and the error analysis.

    The scores are those of `evaluate`, plus `calibration_error`. `unsegmented` is as for
    `evaluate`.
    """
    scorer = _RecordingScorer(nlp)
    scores = evaluate(nlp, gold, unsegmented, scorer)
    return _analyse_examples(nlp, scores, scorer.examples, unsegmented)


def analyse_texts(
    nlp: IGTLanguage, gold: Sequence[IGT], unsegmented: bool = False
) -> tuple[dict[str, Any], ErrorAnalysis]:
    """Like `analyse_sentences`, but gloss the aligned `gold` records by text, as `spacy-igt gloss`
    does.
    """
    examples: list[Example] = []
    start = perf_counter()
    for window in iter_windows(gold):
        document = nlp.document([make_model_input(record, unsegmented) for record in window])
        references = (SentenceState.from_record(record).make_doc(nlp.vocab) for record in window)
        examples += map(Example, document, references)
    speed = sum(map(len, examples)) / (perf_counter() - start)
    scores = Scorer(nlp).score(examples) | {"speed": speed}
    return _analyse_examples(nlp, scores, examples, unsegmented)


def _analyse_examples(
    nlp: IGTLanguage, scores: dict[str, Any], examples: Sequence[Example], unsegmented: bool
) -> tuple[dict[str, Any], ErrorAnalysis]:
    """Return `scores` with `calibration_error` added, and the error analysis of the glossed
    `examples`.
    """
    vocabulary = nlp.resources.vocabulary
    predictions = [
        ScoredPrediction(
            vocabulary.conventions.without_placeholders(record), example.predicted._.igt
        )
        for example in examples
        if (record := get_sentence_state(example.reference).manual_record).is_glossed
    ]
    analysis = ErrorAnalysis(predictions, vocabulary, unsegmented)
    return {**scores, "calibration_error": analysis.compute_calibration_error()}, analysis


def _is_correct(gold: Morpheme | None, predicted: Morpheme | None) -> bool:
    return bool(gold and predicted and to_nfc(gold.gloss or "") == to_nfc(predicted.gloss or ""))


def _iter_errors(pair: WordPair) -> Iterator[tuple[str, str, str]]:
    """Yield (form, gold, predicted) for each wrong gloss in `pair`, or once for a wrong
    segmentation.
    """
    if not pair.has_same_segmentation:
        yield "", _format_segmentation(pair.gold), _format_segmentation(pair.predicted)
        return
    for gold, predicted in zip(pair.gold.morphemes, pair.predicted.morphemes, strict=True):
        if gold.gloss and not _is_correct(gold, predicted):
            yield gold.form, gold.gloss, predicted.gloss or UNGLOSSED


def _format_segmentation(word: Word) -> str:
    """Return the segmentation of `word`, case-folded and without punctuation."""
    return "".join(
        morpheme._replace(form=normalize_form(morpheme.form), prefix="", suffix="").token
        for morpheme in word.morphemes
    )
