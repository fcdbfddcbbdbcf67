"""The input and output types of the three taggers, and their conversion to and from BIO tags."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from .projection import Position

BEGIN, INSIDE = "B-", "I-"
_MAX_LABELS = 5
_MIN_PROBABILITY = 0.001


class LetterWord(NamedTuple):
    """A word as a string of letters."""

    letters: str
    """Empty for a placeholder, which only provides context for its neighbours."""
    pos: str | None = None
    positions: Sequence[Position] = ()
    """Its morphemes, if they are known. Outside training, they have no labels."""


Phrase = Sequence[LetterWord]


class Chunk(NamedTuple):
    """A predicted morpheme: a span of letters with its candidate labels."""

    start: int
    end: int
    labels: list[tuple[str, float]]
    """(label, probability) pairs, with the chosen label first."""
    boundary_probability: float = 1.0
    """The probability that `start` and `end` are correct."""


class Tagger(Protocol):
    """The interface of the paper's three models."""

    def fit(self, phrases: Sequence[Phrase], seed: int) -> None:
        """Train on `phrases` whose words have labelled positions."""

    def analyse(self, phrases: Sequence[Phrase]) -> list[list[list[Chunk]]]:
        """Return the morphemes of each word of each phrase, at its positions if it has any."""

    def get_state(self) -> dict[str, Any]:
        """Return the trained state, as plain data and arrays."""

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""


def make_bio_tags(word: LetterWord) -> list[str]:
    """Return a tag for each letter of `word`: BEGIN or INSIDE, plus its morpheme's label."""
    return [
        (BEGIN if index == start else INSIDE) + label
        for start, end, label in word.positions
        for index in range(start, end)
    ]


def decode_chunks(
    word: LetterWord, tags: Sequence[str], marginals: Sequence[Mapping[str, float]]
) -> list[Chunk]:
    """Group the letters of `word` into morphemes, at its positions if it has any.

    tags: The predicted tag of each letter.
    marginals: Each tag's probability at each letter.
    """
    if word.positions:
        # Use only B tags, which conditions the labels on a morpheme starting at that letter.
        return [
            Chunk(start, end, _rank_labels_with_prefix(marginals[start], BEGIN))
            for start, end, _ in word.positions
        ]
    starts = [
        index
        for index, tag in enumerate(tags)
        if not index
        or tag.startswith(BEGIN)
        or tag[len(INSIDE) :] != tags[index - 1][len(INSIDE) :]
    ]
    chunks = []
    for start, end in zip(starts, [*starts[1:], len(tags)], strict=False):
        prefix, label = tags[start][: len(BEGIN)], tags[start][len(BEGIN) :]
        indices = range(start or 1, end)  # A word's first letter always starts a morpheme.
        probability = math.prod(
            _sum_prefix_probability(marginals[index], tags[index][: len(BEGIN)])
            for index in indices
        )
        chunks.append(
            Chunk(
                start, end, _rank_labels_with_prefix(marginals[start], prefix, label), probability
            )
        )
    return chunks


def rank_labels(
    weights: Mapping[str, float], first_label: str | None = None
) -> list[tuple[str, float]]:
    """Return the top labels by `weights`, with normalized weights, omitting improbable ones.

    first_label: A label to put first, whatever its weight.
    """
    total = sum(weights.values()) or 1.0
    best, *others = sorted(weights, key=lambda label: (label != first_label, -weights[label]))
    alternatives = [label for label in others if weights[label] >= _MIN_PROBABILITY * total]
    return [(label, weights[label] / total) for label in [best, *alternatives][:_MAX_LABELS]]


def _rank_labels_with_prefix(
    marginals: Mapping[str, float], prefix: str, first_label: str | None = None
) -> list[tuple[str, float]]:
    weights = {
        tag[len(prefix) :]: weight for tag, weight in marginals.items() if tag.startswith(prefix)
    }
    return rank_labels(weights, first_label)


def _sum_prefix_probability(marginals: Mapping[str, float], prefix: str) -> float:
    return min(sum([weight for tag, weight in marginals.items() if tag.startswith(prefix)]), 1.0)
