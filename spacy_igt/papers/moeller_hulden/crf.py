"""The CRF over letters (section 4.1), and its features (section 3)."""

import logging
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from ..crfsuite import SuiteCRF
from .tagging import Chunk, LetterWord, Phrase, decode_chunks, make_bio_tags

logger = logging.getLogger("spacy_igt")
_PHRASE_BOUNDARY = "#"
# In letters times pairs of tags. Training takes several minutes at this size.
_WARNING_THRESHOLD_OPERATIONS = 4e9


def compute_letter_window(phrases: Sequence[Phrase]) -> int:
    """Return the rounded mean morpheme length plus 1, so that features reach the next morpheme."""
    words = (word for phrase in phrases for word in phrase)
    return round(fmean(end - start for word in words for start, end, _ in word.positions)) + 1


def extract_letter_features(phrase: Phrase, word_index: int, window: int) -> list[dict[str, str]]:
    """Return the features of each letter of `phrase[word_index]`.

    window: The maximum length of the letter n-grams before and after each letter.
    """
    letters, pos, _ = phrase[word_index]
    word_features = {"bias": "", "word from end": str(len(phrase) - word_index)}
    if pos:
        word_features["pos"] = pos
        for name, index in (("previous pos", word_index - 1), ("next pos", word_index + 1)):
            if neighbour := phrase[index].pos if 0 <= index < len(phrase) else _PHRASE_BOUNDARY:
                word_features[name] = neighbour
    features = []
    for index, letter in enumerate(letters):
        remaining_count = len(letters) - index - 1
        letter_features = {
            **word_features,
            "letter": letter,
            "letter from end": str(remaining_count) if index else "first",
        }
        for size in range(1, window + 1):
            if size <= index:
                letter_features[f"{size} before"] = letters[index - size : index]
            if size <= remaining_count:
                letter_features[f"{size} after"] = letters[index + 1 : index + 1 + size]
        features.append(letter_features)
    return features


class LetterCRF:
    """A Tagger that labels the letters of a whole phrase as one sequence."""

    def __init__(self, c1: float, c2: float, iterations: int) -> None:
        self.crf = SuiteCRF(algorithm="lbfgs", c1=c1, c2=c2, max_iterations=iterations)
        self.window = 0

    def fit(self, phrases: Sequence[Phrase], seed: int) -> None:
        """Train on the BIO tags of the letters of `phrases`."""
        self.window = compute_letter_window(phrases)
        tags = [[tag for word in phrase for tag in make_bio_tags(word)] for phrase in phrases]
        tag_count = len({tag for phrase_tags in tags for tag in phrase_tags})
        if tag_count**2 * sum(map(len, tags)) > _WARNING_THRESHOLD_OPERATIONS:
            logger.warning(
                "This corpus gives %s different tags, and the cost of Moeller & Hulden's CRF grows "
                "with the square of that: expect a long run. The default config is far quicker.",
                f"{tag_count:,}",
            )
        self.crf.fit(map(self._extract_features, phrases), tags, "Training the letter CRF", seed)

    def analyse(self, phrases: Sequence[Phrase]) -> list[list[list[Chunk]]]:
        """Return the morphemes of each word of each phrase."""
        return [list(self._predict_chunks(phrase)) for phrase in phrases]

    def _predict_chunks(self, phrase: Sequence[LetterWord]) -> Iterator[list[Chunk]]:
        features = [self._extract_features(phrase)]
        (tags,), (marginals,) = self.crf.predict(features), self.crf.compute_marginals(features)
        word_offsets = accumulate((len(word.letters) for word in phrase), initial=0)
        for word, (start, end) in zip(phrase, pairwise(word_offsets), strict=True):
            yield decode_chunks(word, tags[start:end], marginals[start:end])

    def _extract_features(self, phrase: Phrase) -> list[dict[str, str]]:
        words = (
            extract_letter_features(phrase, index, self.window) for index in range(len(phrase))
        )
        return [letter for word in words for letter in word]

    def get_state(self) -> dict[str, Any]:
        """Return the CRF's state and the size of the letter window."""
        return {"crf": self.crf.get_state(), "window": self.window}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.crf.set_state(state["crf"])
        self.window = state["window"]
