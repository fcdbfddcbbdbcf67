"""The pipeline (section 4.2): a CRF finds the morphemes, and a linear SVM labels them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .crf import LetterCRF, extract_letter_features
from .tagging import BEGIN, Chunk, LetterWord, Phrase, make_bio_tags, rank_labels

# Scales the SVM's margins, so that a label on its margin gets nearly all of the softmax.
_INVERSE_TEMPERATURE = 4.0
_MAX_ITERATIONS = 10_000


class CRFThenSVM:
    """A Tagger in two stages: a CRF for boundaries, then an SVM for labels."""

    def __init__(self, crf: LetterCRF) -> None:
        self.crf = crf

    def fit(self, phrases: Sequence[Phrase], seed: int) -> None:
        """Train the CRF on unlabelled boundaries, then the SVM on the CRF's predicted morphemes."""
        self.crf.fit([list(map(_remove_labels, phrase)) for phrase in phrases], seed)
        predicted = self.crf.analyse(
            [[word._replace(positions=()) for word in phrase] for phrase in phrases]
        )
        rows, labels = [], []
        for phrase, words in zip(phrases, predicted, strict=True):
            tags, previous_label = list(map(make_bio_tags, phrase)), ""
            for index, chunk, features in self._iter_morpheme_features(phrase, words):
                rows.append(dict.fromkeys([*features, _format_previous_label(previous_label)], 1.0))
                previous_label = tags[index][chunk.start][len(BEGIN) :]
                labels.append(previous_label)
        self._fit_svm(rows, labels, seed)

    def _fit_svm(self, rows: list[dict[str, float]], labels: list[str], seed: int) -> None:
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.svm import LinearSVC

        self._labels = sorted(set(labels))
        vectorizer = DictVectorizer()
        matrix = vectorizer.fit_transform(rows)
        self._feature_indices: dict[str, int] = vectorizer.vocabulary_
        self._weights = np.zeros((len(self._feature_indices), len(self._labels)), np.float32)
        if len(self._labels) > 1:
            # LIBLINEAR takes 32-bit indices only. One of the features is a bias.
            matrix.indices, matrix.indptr = np.int32(matrix.indices), np.int32(matrix.indptr)
            svm = LinearSVC(fit_intercept=False, max_iter=_MAX_ITERATIONS, random_state=seed)
            weights = svm.fit(matrix, labels).coef_
            # For two labels, it gives the weights of the second alone.
            self._weights[:] = (weights if len(weights) > 1 else np.vstack([-weights, weights])).T

    def analyse(self, phrases: Sequence[Phrase]) -> list[list[list[Chunk]]]:
        """Return the morphemes of each word of each phrase."""
        analyses = []
        for phrase, words in zip(phrases, self.crf.analyse(phrases), strict=True):
            labelled: list[list[Chunk]] = [[] for _ in phrase]
            previous_label = ""
            for index, chunk, features in self._iter_morpheme_features(phrase, words):
                labels = self._classify([*features, _format_previous_label(previous_label)])
                labelled[index].append(chunk._replace(labels=labels))
                previous_label = labels[0][0]
            analyses.append(labelled)
        return analyses

    def _classify(self, features: Sequence[str]) -> list[tuple[str, float]]:
        rows = sorted(
            {self._feature_indices[name] for name in features if name in self._feature_indices}
        )
        margins = self._weights[rows].sum(axis=0)
        weights = np.exp(_INVERSE_TEMPERATURE * (margins - margins.max())).tolist()
        return rank_labels(dict(zip(self._labels, weights, strict=True)))

    def _iter_morpheme_features(
        self, phrase: Phrase, words: Sequence[Sequence[Chunk]]
    ) -> Iterator[tuple[int, Chunk, list[str]]]:
        """Yield each morpheme's word index, chunk and features, except for the previous label."""
        chunks = [(index, chunk) for index, word in enumerate(words) for chunk in word]
        forms = [
            "",
            *(phrase[index].letters[chunk.start : chunk.end] for index, chunk in chunks),
            "",
        ]
        letters = [
            extract_letter_features(phrase, index, self.crf.window) for index in range(len(phrase))
        ]
        for chunk_index, (index, chunk) in enumerate(chunks):
            chunk_letters = letters[index][chunk.start : chunk.end]
            features = [
                f"{name}:{value}" for letter in chunk_letters for name, value in letter.items()
            ]
            features += [
                f"morpheme {offset}:{forms[chunk_index + 1 + offset]}" for offset in (-1, 0, 1)
            ]
            yield index, chunk, features

    def get_state(self) -> dict[str, Any]:
        """Return the CRF's state and the SVM's weights."""
        return {
            "crf": self.crf.get_state(),
            "labels": self._labels,
            "features": sorted(self._feature_indices, key=self._feature_indices.__getitem__),
            "weights": self._weights,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.crf.set_state(state["crf"])
        self._labels, self._weights = state["labels"], state["weights"]
        self._feature_indices = {name: row for row, name in enumerate(state["features"])}


def _remove_labels(word: LetterWord) -> LetterWord:
    return word._replace(positions=[position._replace(label="") for position in word.positions])


def _format_previous_label(label: str) -> str:
    return f"previous label:{label}"
