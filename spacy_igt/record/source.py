"""Where a record was read from, and what its writer needs to patch that file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The key of each shared field in `.spacy` files and journals. Every other key is the payload's.
_STORED_KEYS = {
    "format": "format",
    "location": "place",
    "encoding": "encoding",
    "file_as_document": "file_as_document",
    "tiers": "tiers",
    "other_tiers": "other_tiers",
    "named_tiers": "named_tiers",
    "translation_language": "translation_language",
    "extras": "extras",
    "clip": "clip",
    "has_no_text": "has_no_text",
    "has_word_tier": "has_word_tier",
    "has_other_glosses": "has_other_glosses",
}


class FileVersion(NamedTuple):
    """The content of a file at the time of one call of `read`."""

    digest: bytes
    read_id: str
    """Unique to that call, even if another call found the same content."""


@dataclass(frozen=True, kw_only=True)
class SourceInfo:
    """The value of `IGT.source`. It is false for a record that was not read from a file."""

    format: str | None = None
    """The name of the format that `payload` belongs to."""
    location: str | None = None
    """The position for messages, such as `corpus.txt:12`."""
    encoding: str | None = None
    file_as_document: str | None = None
    """The document name that `read` derived from the file name, if the file declares none."""
    tiers: Mapping[str, str] = field(default_factory=dict)
    """The tier that each line was read from, by the reading option that selects it."""
    other_tiers: Mapping[str, str] = field(default_factory=dict)
    """Like `tiers`, for the lines whose tier names a model must not store."""
    named_tiers: Mapping[str, str] = field(default_factory=dict)
    """The entries of `tiers` that the user set explicitly."""
    translation_language: str | None = None
    """The language code of the translation, if the file declares it."""
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values that are on none of the record's lines, by a name for messages."""
    clip: Sequence[Any] | None = None
    """The sentence's start, end and recordings, in the field order of `Clip`."""
    has_no_text: bool = False
    """Whether the file has no text line, so that `IGT.text` is the joined wordforms."""
    has_word_tier: bool = False
    """Whether the file stores each wordform separately, as part of its text."""
    has_other_glosses: bool = False
    """Whether another tier glosses the same morphemes."""
    payload: Mapping[str, Any] = field(default_factory=dict)
    """Plain data for the writer of `format`, which declares it as a TypedDict."""
    version: FileVersion | None = field(default=None, compare=False)
    """Set by `read`. It is not stored by `to_dict`."""

    def __bool__(self) -> bool:
        return bool(self.format or self.location or self.payload)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`, without the fields that are empty."""
        shared = ((key, getattr(self, name)) for name, key in _STORED_KEYS.items())
        return {**self.payload, **{key: value for key, value in shared if value}}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "SourceInfo":
        """Build a SourceInfo from the result of `to_dict`, in this or an earlier release."""
        payload = dict(data)
        shared = {name: payload.pop(key) for name, key in _STORED_KEYS.items() if key in payload}
        extras = shared.get("extras", {})
        if not isinstance(extras, Mapping):  # Version 0.2.0 stored only the names.
            shared["extras"] = {name: [name] for name in extras}
        return cls(**shared, payload=payload)


NO_SOURCE = SourceInfo()
