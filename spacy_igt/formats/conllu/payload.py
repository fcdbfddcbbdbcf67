"""The payload of a record that was read from CoNLL-U."""

from typing import TypedDict, cast

from ...record.source import SourceInfo

NAME = "conllu"


class Payload(TypedDict):
    """The payload of a CoNLL-U source."""

    raw: str
    """The sentence's exact text, with the blank lines after it."""


def get_raw_text(source: SourceInfo) -> str:
    """Return the text of the sentence that `source` was read from."""
    return cast(Payload, source.payload)["raw"]
