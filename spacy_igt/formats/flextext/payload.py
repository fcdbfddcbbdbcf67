"""The payload of a record that was read from a FLEx text."""

from collections.abc import Sequence
from typing import TypedDict, cast

from ...record.source import SourceInfo
from ..common.xmlfile import XMLFragment

NAME = "flex"


class Payload(TypedDict):
    """What the writer needs to patch and assemble one phrase. `.spacy` files store these keys."""

    languages: Sequence[str]
    """The writing system of each line, in the field order of `Languages`."""
    by_word: bool
    """Whether the file has word glosses and no manual morphs."""
    piece: XMLFragment
    """The markup of the phrase and of its ancestors."""


def get_payload(source: SourceInfo) -> Payload:
    """Return the payload of `source`, whose format must be NAME."""
    return cast(Payload, source.payload)
