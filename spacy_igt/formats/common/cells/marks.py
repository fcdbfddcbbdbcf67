"""The provenance marker of a guessed cell: a copy of its content, then `||` and checksums."""

from collections.abc import Sequence

from ....record.leipzig import is_gap
from ....record.provenance.checksums import WordProvenance, format_checksums
from ....record.provenance.markers import (
    LineWords,
    ProvenanceFields,
    decode_provenance,
    encode_as_segment,
    format_gloss_marker,
)
from ....record.status import AnnotationStatus

_CHECKSUM_SEPARATOR = " || "


def join_cell_marker(copied_content: str | None, checksums: str | None) -> str:
    """Return the marker for `copied_content` and `checksums`, or "" if there is no content."""
    return (
        _CHECKSUM_SEPARATOR.join(filter(None, (copied_content, checksums)))
        if copied_content
        else ""
    )


def split_cell_marker(marker: str) -> tuple[str, str]:
    """Return the copied content and the checksums of `marker`. The checksums may be empty."""
    copied_content, separator, checksums = marker.strip().rpartition(_CHECKSUM_SEPARATOR)
    return (copied_content, checksums) if separator else (checksums, "")


def build_value_marker(value: str, status: AnnotationStatus) -> str:
    """Return the marker for a cell's whole `value`, or "" if it is manual or a placeholder."""
    if not status or is_gap(value):
        return ""
    word = WordProvenance(
        "", encode_as_segment(value), statuses=(min(status, AnnotationStatus.GUESS),)
    )
    return join_cell_marker(value, format_checksums([word]))


def parse_value_status(value: str, marker: str) -> AnnotationStatus:
    """Return the annotation status of a cell's whole `value`, given its `marker`."""
    copied_content, checksums = split_cell_marker(marker)
    statuses = (
        _decode_statuses(encode_as_segment(value), encode_as_segment(copied_content), checksums)
        if marker
        else ()
    )
    return min(statuses, default=AnnotationStatus.MANUAL)


def build_gloss_marker(gloss: str, statuses: Sequence[AnnotationStatus]) -> str:
    """Return the marker for a word's `gloss`, given the status of each of its segments."""
    word = WordProvenance("", gloss, statuses=tuple(statuses))
    return (
        join_cell_marker(format_gloss_marker(word), format_checksums([word]))
        if any(statuses)
        else ""
    )


def parse_gloss_statuses(gloss: str, marker: str) -> tuple[AnnotationStatus, ...]:
    """Return the status of each segment of a word's `gloss`, or () if `marker` is empty.

    Neither `gloss` nor the copied content in `marker` may contain spaces.
    """
    return _decode_statuses(gloss, *split_cell_marker(marker)) if marker else ()


def _decode_statuses(
    gloss: str, copied_content: str, checksums: str
) -> tuple[AnnotationStatus, ...]:
    lines = LineWords([""], [gloss], [0])
    return decode_provenance(
        lines, ProvenanceFields(None, copied_content, checksums)
    ).gloss_statuses[0]
