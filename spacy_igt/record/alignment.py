"""The LDC's morpheme-alignment scheme (Li et al. 2016): links, their types, and tagged tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CORRECT, INCORRECT = "COR", "TIN"
# The paper spells "incorrect" in two ways.
TYPES = (CORRECT, INCORRECT, "INC")
GLUE, TYPO, MISTOKENIZED = TAGS = ("GLU", "TYP", "TOK")
SIDES = ("source", "target")
LEVELS = ("morpheme", "word")


class Member(NamedTuple):
    """A token within a link."""

    position: int
    """The zero-based token index. `.ma` files count from 1."""
    tags: tuple[str, ...] = ()

    @property
    def is_glued(self) -> bool:
        """Whether the token has no counterpart, and is only attached to its head."""
        return GLUE in self.tags


class Link(NamedTuple):
    """Tokens that translate each other. If one side is empty, the other is untranslated."""

    source: tuple[Member, ...]
    target: tuple[Member, ...]
    type: str = CORRECT

    def get_positions(self, side: str, glued: bool = False) -> list[int]:
        """Return the token indices on `side` ("source" or "target"), with glued ones if `glued`."""
        return [member.position for member in getattr(self, side) if glued or not member.is_glued]

    @property
    def is_translated(self) -> bool:
        """Whether the link has tokens on both sides."""
        return bool(self.source and self.target)

    def __str__(self) -> str:
        source, target = (
            ",".join(
                f"{member.position + 1}{''.join(f'[{tag}]' for tag in member.tags)}"
                for member in side
            )
            for side in (self.source, self.target)
        )
        return f"{source}-{target}({self.type})"


@dataclass(frozen=True)
class Alignment:
    """The links of one sentence. As a string, it is the sentence's line of a `.ma` file."""

    links: tuple[Link, ...] = ()
    source: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    """The tokens of each side. Both are empty for a `.ma` file without token files."""
    rejected: str | None = field(default=None, compare=False)
    """The reason why the segment has no links, or None."""
    level: str = field(default="morpheme", compare=False)
    source_morpheme_indices: tuple[int | None, ...] = field(default=(), compare=False, repr=False)
    """The record's morpheme index for each source token, or None for split-off punctuation."""
    target_token_indices: tuple[int, ...] = field(default=(), compare=False, repr=False)
    """The index in the parsed translation of the token that each target token is part of."""

    def token_pairs(self, glued: bool = False) -> list[tuple[int, int]]:
        """Return the linked index pairs of `source` and `target`, with glued tokens if `glued`."""
        return sorted(
            {
                (source, target)
                for link in self.links
                for source in link.get_positions("source", glued)
                for target in link.get_positions("target", glued)
            }
        )

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The linked tokens of `doc` and `doc._.translation`, without the glued ones.

        For words, and for an alignment read from a file, these are the `token_pairs`.
        """
        if not self.source_morpheme_indices:
            return self.token_pairs()
        mapped_pairs = (
            (self.source_morpheme_indices[source], self.target_token_indices[target])
            for source, target in self.token_pairs()
        )
        return sorted({(morpheme, word) for morpheme, word in mapped_pairs if morpheme is not None})

    def get_texts(self, link: Link, side: str) -> list[str]:
        """Return the tokens of `link` on `side` ("source" or "target"), without glued ones."""
        return [getattr(self, side)[position] for position in link.get_positions(side)]

    def iter_members(self, side: str) -> Iterator[tuple[Member, Link]]:
        """Yield each linked token on `side` ("source" or "target"), with its link."""
        return ((member, link) for link in self.links for member in getattr(link, side))

    def __str__(self) -> str:
        return " ".join(map(str, self.links))

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`. The keys are stored in `.spacy` files."""
        links = [
            [*([tuple(member) for member in side] for side in link[:2]), link.type]
            for link in self.links
        ]
        return {
            "links": links,
            "source": self.source,
            "target": self.target,
            "rejected": self.rejected,
            "level": self.level,
            "source_owners": self.source_morpheme_indices,
            "target_owners": self.target_token_indices,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Alignment":
        """Build the alignment from the result of `to_dict`."""
        links = tuple(
            Link(_parse_members(source), _parse_members(target), type)
            for source, target, type in data["links"]
        )
        return cls(
            links,
            tuple(data.get("source", ())),
            tuple(data.get("target", ())),
            data.get("rejected"),
            data.get("level", "morpheme"),
            tuple(data.get("source_owners", ())),
            tuple(data.get("target_owners", ())),
        )


def _parse_members(data: Sequence[tuple[int, Sequence[str]]]) -> tuple[Member, ...]:
    return tuple(Member(position, tuple(tags)) for position, tags in data)
