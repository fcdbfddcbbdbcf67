"""The source model and the translation model of section 4.1."""

import logging
from collections.abc import Sequence
from heapq import nlargest
from typing import Any

from ...models.inputs import (
    MAX_ALTERNATIVES,
    CorrectionCounts,
    DocumentContext,
    Hypothesis,
    Sentence,
    Translation,
    Vectors,
)
from ...record.grams import GramList
from ...record.leipzig import Morpheme, normalize_form, to_single_gloss
from ...record.status import Origin
from ...util.errors import ModelError
from ..crfsuite import SuiteCRF
from .features import (
    SPECIAL_LABELS,
    UNSUPPORTED,
    extract_source_features,
    extract_translation_features,
    list_morphemes,
    make_source_labels,
    make_translation_labels,
    select_training_indices,
)

logger = logging.getLogger("spacy_igt")

# A rough rate for 50 iterations of both CRFs, in morphemes times labels squared.
_OPERATIONS_PER_MINUTE = 3e8
_WARNING_THRESHOLD_MINUTES = 5


class SourceModel:
    """The CRF from morphemes to glosses. It implements the Glosser protocol."""

    def __init__(self, crf: SuiteCRF) -> None:
        self.crf = crf

    @property
    def is_trained(self) -> bool:
        """Whether the model has been fitted or loaded."""
        return self.crf.is_trained

    def fit(
        self, sentences: Sequence[Sentence], grams: GramList, vectors: Vectors, seed: int
    ) -> None:
        """Train on the `sentences` that pass the paper's filter. Raise ModelError if none does."""
        usable_sentences = [sentences[index] for index in select_training_indices(sentences)]
        if not usable_sentences:
            raise ModelError(
                "McMillan-Major's system learns only from records with a gloss for every "
                "morpheme, and there is none; complete some, or use the default config."
            )
        labels = list(map(make_source_labels, usable_sentences))
        _warn_if_slow([label for sentence_labels in labels for label in sentence_labels], self.crf)
        self.crf.fit(
            map(extract_source_features, usable_sentences), labels, "Training the source CRF", seed
        )

    def predict(
        self,
        sentences: Sequence[Sentence],
        vectors: Vectors,
        corrections: CorrectionCounts,
        context: DocumentContext,
    ) -> list[list[list[Hypothesis]]]:
        """Return the hypotheses for each morpheme of each sentence, with marginal probabilities.

        The first hypothesis is the label in the most probable sequence. The paper's model does not
        use `vectors`, `corrections` or `context`.
        """
        predictions = []
        for sentence in sentences:  # Unbatched, since marginals over all labels are large.
            features = [extract_source_features(sentence)]
            (labels,), (marginals,) = (
                self.crf.predict(features),
                self.crf.compute_marginals(features),
            )
            predictions.append(
                list(map(_make_hypotheses, list_morphemes(sentence), labels, marginals))
            )
        return predictions

    def get_state(self) -> dict[str, Any]:
        """Return the CRF's state."""
        return self.crf.get_state()

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.crf.set_state(state)


def _make_hypotheses(
    morpheme: Morpheme, label: str, marginals: dict[str, float]
) -> list[Hypothesis]:
    """Return `label` and its alternatives. A special `label` is replaced by the morpheme's form."""
    top_labels = nlargest(MAX_ALTERNATIVES, marginals, key=marginals.__getitem__)
    alternatives = [other for other in top_labels if other != label and other not in SPECIAL_LABELS]
    first = (label, marginals[label], Origin.SEEN.value)
    if label in SPECIAL_LABELS:
        first = (
            to_single_gloss(morpheme.form) or morpheme.form,
            marginals[label],
            Origin.COPIED.value,
        )
    return [first, *((other, marginals[other], Origin.SEEN.value) for other in alternatives)]


def _warn_if_slow(labels: Sequence[str], crf: SuiteCRF) -> None:
    label_count = len(set(labels))
    minutes = (
        label_count**2 * len(labels) / _OPERATIONS_PER_MINUTE * crf.settings["max_iterations"] / 50
    )
    if minutes >= _WARNING_THRESHOLD_MINUTES:
        logger.warning(
            "This corpus has %s different glosses, and the cost of McMillan-Major's CRFs grows "
            "with the square of that: expect roughly %s of training. The default config is far "
            "quicker.",
            f"{label_count:,}",
            f"{minutes:.0f} minutes" if minutes < 100 else f"{minutes / 60:.0f} hours",
        )


class TranslationModel:
    """The CRF that labels each translation word with the gloss that it is aligned to."""

    def __init__(self, crf: SuiteCRF) -> None:
        self.crf = crf
        self.labels_by_word: dict[str, list[str]] = {}

    def fit(
        self, sentences: Sequence[Sentence], links: Sequence[Sequence[tuple[int, int]]], seed: int
    ) -> None:
        """Train on the translations of `sentences`.

        links: For each sentence, the (morpheme index, word index) pairs that give words their
            labels.
        """
        labels = list(map(make_translation_labels, sentences, links))
        label_sets: dict[str, set[str]] = {}
        for sentence, sentence_labels in zip(sentences, labels, strict=True):
            for word, label in zip(sentence.translation.words, sentence_labels, strict=True):
                if label not in SPECIAL_LABELS:
                    label_sets.setdefault(normalize_form(word), set()).add(label)
        self.labels_by_word = {word: sorted(label_sets[word]) for word in sorted(label_sets)}
        self.crf.set_state({})
        if label_sets:  # A corpus without translations has only the source model.
            features = (
                extract_translation_features(sentence.translation) for sentence in sentences
            )
            self.crf.fit(features, labels, "Training the translation CRF", seed)

    def predict(self, translation: Translation) -> list[str]:
        """Return a label for each word of `translation`, or an empty list if the CRF is untrained.

        A gloss that the word never had in training is replaced by UNSUPPORTED.
        """
        if not self.crf.is_trained:
            return []
        (labels,) = self.crf.predict([extract_translation_features(translation)])
        return [
            label
            if label in (*SPECIAL_LABELS, *self.labels_by_word.get(normalize_form(word), ()))
            else UNSUPPORTED
            for word, label in zip(translation.words, labels, strict=True)
        ]

    def get_state(self) -> dict[str, Any]:
        """Return the CRF's state, and each word's labels in training."""
        return {**self.crf.get_state(), "seen": self.labels_by_word}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.crf.set_state(state)
        self.labels_by_word = state["seen"]
