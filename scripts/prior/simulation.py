"""Simulating the review of held-out texts, to collect training instances for the rescorers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from spacy.tokens import Doc

from spacy_igt import IGT
from spacy_igt.models.rescoring.rescorer import CandidateTable, RescorerInputs
from spacy_igt.models.segmenter.analyses import extract_word_analyses, normalize_analysis
from spacy_igt.models.segmenter.proposals import RawSentence
from spacy_igt.pipeline.examples import make_model_input
from spacy_igt.pipeline.language import IGTLanguage
from spacy_igt.pipeline.state import get_sentence_state
from spacy_igt.record.conventions.alphabet import unescape_letters
from spacy_igt.record.leipzig import is_punctuation, split_punctuation, to_nfc

from .network import LabelledInstances, concatenate_instances

Text = Sequence[IGT]
# The gold label of each instance in a sentence, or None to exclude it from training.
GoldLabels = list[str | None]


class Recorder:
    """A rescorer that records its inputs and returns the probabilities unchanged.

    normalize: Applied to a candidate before it is compared with the gold label.
    """

    def __init__(self, normalize: Callable[[str], str]) -> None:
        self._normalize = normalize
        self._tables: list[CandidateTable] = []
        self.instances: list[LabelledInstances] = []

    def __call__(self, table: CandidateTable) -> np.ndarray:
        self._tables.append(table)
        return table.probabilities

    def discard_pending(self) -> None:
        self._tables.clear()

    def label_pending(self, labels: GoldLabels) -> None:
        """Label the instances recorded since the last call; discard them if the counts differ."""
        sizes = [len(table.starts) - 1 for table in self._tables]
        if sum(sizes) == len(labels):
            for table, end in zip(self._tables, np.cumsum(sizes), strict=True):
                self.instances.append(
                    self._label_table(table, labels[end - len(table.starts) + 1 : end])
                )
        self.discard_pending()

    def _label_table(self, table: CandidateTable, labels: GoldLabels) -> LabelledInstances:
        expected = np.repeat(np.array(labels, object), np.diff(table.starts))
        is_correct = np.array(list(map(self._normalize, table.candidates)), object) == expected
        is_usable = np.array([label is not None for label in labels])
        if "settled" in table.columns:
            is_usable &= table.columns["settled"][table.starts[:-1]] == 0
        names = list(table.columns)
        instances = LabelledInstances(names, RescorerInputs.from_table(table, names), is_correct)
        return instances.select_instances(np.flatnonzero(is_usable))


def collect_gloss_instances(nlp: IGTLanguage, texts: Sequence[Text]) -> LabelledInstances:
    """Gloss the gold morphemes of `texts` with a lexicon, without one, and with corrections."""
    recorder = nlp.get_pipe("igt_source_crf").model.rescorer = Recorder(to_nfc)

    def get_labels(gold: IGT, doc: Doc) -> GoldLabels:
        labels = [
            morph.gloss and to_nfc(morph.gloss) for word in gold.words for morph in word.morphemes
        ]
        return labels if len(labels) == len(doc) else [None] * len(doc)

    original_corrections = nlp.corrections
    words = (word for text in texts for record in text for word in record.words)
    morphemes = [morph for word in words for morph in word.morphemes]
    nlp.add_lexicon((morph.raw_form, morph.gloss) for morph in morphemes if morph.gloss)
    for excerpt in (text[: len(text) // 3] for text in texts):
        docs = iter(nlp.document(map(make_model_input, excerpt)))
        recorder.label_pending(_collect_labels(get_labels, excerpt, docs))
    nlp.corrections = original_corrections
    return _simulate_review(nlp, texts, recorder, get_labels, unsegmented=False)


def collect_segmentation_instances(nlp: IGTLanguage, texts: Sequence[Text]) -> LabelledInstances:
    """Segment `texts` one sentence at a time, as whole texts, and with corrections."""
    segmenter, conventions = nlp.get_pipe("igt_segmenter").model, nlp.resources.conventions
    recorder = segmenter.rescorer = Recorder(_normalize_without_punctuation)

    def get_labels(gold: IGT, doc: Doc) -> GoldLabels:
        words, analyses = extract_word_analyses(conventions.encode_training_record(gold))
        sentence = RawSentence(words, get_sentence_state(doc).translation)
        input_words = segmenter.find_words(
            sentence, nlp.corrections.segmentations, conventions.unspaced
        )
        labels, remaining = [], iter(analyses)
        for word in input_words:
            first, *others = islice(remaining, len(word.split()))
            labels.append(
                None
                if others
                else first and _normalize_without_punctuation(unescape_letters(first))
            )
        return labels

    for text in texts:
        docs = nlp.pipe(make_model_input(gold, True) for gold in text)
        recorder.label_pending(_collect_labels(get_labels, text, docs))
    return _simulate_review(nlp, texts, recorder, get_labels, unsegmented=True)


def _simulate_review(
    nlp: IGTLanguage,
    texts: Sequence[Text],
    recorder: Recorder,
    get_labels: Callable[[IGT, Doc], GoldLabels],
    unsegmented: bool,
) -> LabelledInstances:
    inputs_by_text = [[make_model_input(gold, unsegmented) for gold in text] for text in texts]
    for with_corrections in (False, True):
        for text, inputs in zip(texts, inputs_by_text, strict=True):
            document = nlp.document(inputs)
            document[0]  # Run the first pass, whose instances are not used.
            recorder.discard_pending()
            if not with_corrections:
                recorder.label_pending(_collect_labels(get_labels, text, iter(document)))
                continue
            for index, gold in enumerate(text):
                recorder.label_pending(get_labels(gold, document[index]))
                document.correct(index, gold)
            nlp.teach(text)
    return concatenate_instances(recorder.instances)


def _collect_labels(
    get_labels: Callable[[IGT, Doc], GoldLabels], text: Text, docs: Iterator[Doc]
) -> GoldLabels:
    return [label for gold, doc in zip(text, docs, strict=True) for label in get_labels(gold, doc)]


def _normalize_without_punctuation(analysis: str) -> str:
    words = (split_punctuation(word)[1] for word in analysis.split(" ") if not is_punctuation(word))
    return normalize_analysis(" ".join(words))
