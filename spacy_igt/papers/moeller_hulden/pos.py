"""Parts of speech as optional features: used if the input has them, and never required."""

from collections.abc import Sequence
from typing import Any

from ...record.leipzig import is_punctuation, normalize_form, pair_words
from ...util.errors import AlignmentError
from .tagging import Chunk, Phrase, Tagger


def parse_word_pos(words: Sequence[str], pos_line: str | None) -> list[str | None]:
    """Return the normalized tag on `pos_line` for each of `words`, or None for an untagged word.

    Every tag is None if the line cannot be aligned with `words`.
    """
    tags = (pos_line or "").split()
    try:
        columns = range(len(tags)) if len(tags) == len(words) else pair_words(words, tags)
    except AlignmentError:
        return [None] * len(words)
    return [
        None if index is None or is_punctuation(tags[index]) else normalize_form(tags[index])
        for index in columns
    ]


class OptionalPOS:
    """A pair of Taggers, since one trained with parts of speech is inaccurate without them."""

    def __init__(self, with_pos: Tagger, without_pos: Tagger) -> None:
        self.with_pos, self.without_pos = with_pos, without_pos
        self._training_pos: set[str] = set()

    def fit(self, phrases: Sequence[Phrase], seed: int) -> None:
        """Train a tagger without parts of speech, and one with them if the corpus has any."""
        self._training_pos = {
            word.pos for phrase in phrases for word in phrase if word.pos and word.letters
        }
        self.without_pos.fit([_filter_pos(set(), phrase) for phrase in phrases], seed)
        if self._training_pos:
            self.with_pos.fit(phrases, seed)

    def analyse(self, phrases: Sequence[Phrase]) -> list[list[list[Chunk]]]:
        """Return each word's morphemes, from `with_pos` if its tag occurred in training."""
        return [self._analyse_phrase(_filter_pos(self._training_pos, phrase)) for phrase in phrases]

    def _analyse_phrase(self, phrase: Phrase) -> list[list[Chunk]]:
        chunks_without_pos: list[list[Chunk]] = []
        chunks_with_pos: list[list[Chunk]] = []
        if any(word.pos for word in phrase):
            (chunks_with_pos,) = self.with_pos.analyse([phrase])
        if not all(word.pos for word in phrase):
            (chunks_without_pos,) = self.without_pos.analyse([_filter_pos(set(), phrase)])
        return [
            (chunks_with_pos if word.pos else chunks_without_pos)[index]
            for index, word in enumerate(phrase)
        ]

    def get_state(self) -> dict[str, Any]:
        """Return the states of both taggers, and the parts of speech in training."""
        return {
            "pos": sorted(self._training_pos),
            "with_pos": self.with_pos.get_state() if self._training_pos else None,
            "without_pos": self.without_pos.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self._training_pos = set(state["pos"])
        self.without_pos.set_state(state["without_pos"])
        if self._training_pos:
            self.with_pos.set_state(state["with_pos"])


def _filter_pos(allowed_tags: set[str], phrase: Phrase) -> Phrase:
    return [word if word.pos in allowed_tags else word._replace(pos=None) for word in phrase]
