"""The payload of a record that was read from an ELAN file. `.spacy` files store these keys."""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict, cast

from ...record.source import SourceInfo

NAME = "elan"

Part = tuple[int, str]
"""An offset, and the text that starts there. An element's text includes its leading whitespace."""


class AddedTier(TypedDict):
    """A tier that the original file lacks."""

    id: str
    type: str
    constraint: str
    parent: str
    participant: str


class Changes(TypedDict):
    """The differences between some parts in the original file and after editing."""

    replaced: Sequence[Part]
    """The new text of original parts. It is empty for a deleted one."""
    inserted: Sequence[Part]
    """New elements, in order. Each has the offset of an adjacent part, plus or minus 1."""
    appended: Mapping[str, str]
    """By tier id, the new annotations that have no adjacent original part."""
    tiers: Sequence[AddedTier]
    last_annotation_number: int
    """The highest number in a new annotation's id, or 0."""
    successor_ids: Mapping[str, str]
    """As in Document."""


class Payload(TypedDict):
    """The payload of a record's source. Earlier releases stored only the required keys."""

    annotation: str
    """The id of the sentence's annotation."""
    number: NotRequired[int]
    """The index of the sentence in its file."""
    layout: Sequence[str | bool | None]
    """The fields of its Layout, with ids in place of tiers."""
    adopted: Mapping[str, str]
    """For each independent tier that is read as a dependent one, the id of its parent."""
    paired: NotRequired[Sequence[str]]
    """The ids of the tiers with `is_paired`."""
    file: str
    """The digest of the original text."""
    shell: Sequence[Part]
    parts: Sequence[Part]
    """The original text of the sentence's ancestors, descendants, slots and vocabulary entries."""
    unowned_parts: NotRequired[Sequence[Part]]
    """In a file's first record, the parts that belong to no sentence."""
    link_sets: NotRequired[Sequence[Part]]
    """The unowned parts that refer to the sentence's annotations."""
    estimated_times: NotRequired[Mapping[str, int]]
    """The times of the unaligned slots of the sentence and its ancestors."""
    changes: NotRequired[Changes]


def get_payload(source: SourceInfo) -> Payload:
    """Return the payload of a `source` whose format is ELAN."""
    return cast(Payload, source.payload)
