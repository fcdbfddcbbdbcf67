"""The payload of a record that was read from Xigt."""

from typing import Any, NotRequired, TypedDict, cast

from ...record.source import SourceInfo

NAME = "xigt"


class XigtPayload(TypedDict):
    """The value of `SourceInfo.payload` for a record that was read from Xigt."""

    raw: str
    """The markup of the `<igt>` element."""
    lead: str
    """The text between the previous `<igt>` and this one."""
    frames: list[list[str]]
    """The text of the enclosing elements, as `XMLFile.extract_fragments` returns it."""
    id: str | None
    choices: dict[str, str]
    """The tier id that the user selected, by tier type."""
    labels: NotRequired[dict[str, str]]
    """The element's id and label attributes. Versions up to 0.4.0 did not store them."""
    alignment: NotRequired[dict[str, Any]]
    """An `Alignment` that the writer has to add."""


def get_payload(source: SourceInfo) -> XigtPayload:
    """Return the payload of `source`, whose format must be Xigt."""
    return cast(XigtPayload, source.payload)
