"""The part of a Toolbox file that a record's source stores."""

from collections.abc import Mapping
from typing import Any, TypedDict

from .record import Record
from .tiers import DEFAULT_MARKERS

NAME = "toolbox"


class ToolboxPayload(TypedDict):
    """The payload of a Toolbox record's source."""

    raw: str
    """The record's fields, with their line terminators."""
    header: str
    """The file's byte order mark and header fields."""
    markers: Mapping[str, str]
    """The marker of each role. Version 0.2.0 stored fewer roles."""
    measure: str
    """A key of MEASURES."""
    newline: str


def parse_payload(payload: Mapping[str, Any]) -> Record:
    """Parse the record in a ToolboxPayload."""
    return Record(payload["raw"], {**DEFAULT_MARKERS, **payload["markers"]}, payload["measure"])
