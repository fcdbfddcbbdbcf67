"""Read a Toolbox or Shoebox file as records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...record.igt import IGT
from ...record.source import SourceInfo
from ...util.files import read_text
from ..common.base import ReadOptions, TitleDeduplicator, group_extras
from ..common.markers import (
    BOM,
    Field,
    detect_newline,
    get_bom,
    is_dictionary,
    is_unmarked,
    report_unmarked_lines,
    split_fields,
)
from ..common.tier_selection import TIER_OPTIONS
from . import columns
from .payload import NAME, ToolboxPayload
from .record import (
    Record,
    find_blocks,
    get_base_marker,
    list_recordings,
    read_clip,
    split_marker_and_line,
)
from .tiers import (
    HEADER_MARKER,
    TEXT_ID_MARKER,
    choose_markers,
    list_candidate_markers,
    list_other_gloss_markers,
    parse_marker_language,
    split_records,
)

TOOLBOX_SUFFIXES = (".sfm", ".db", ".tbt", ".tbx", ".itx")
_SPEAKER_MARKERS = ("elanparticipant", "speaker", "spkr", "spk", "sp")


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path`, whose text starts with `head`, is a Toolbox text.

    A dictionary or a file in the plain text format does not match.
    """
    markers = list({get_base_marker(field) for field in split_fields(head)} - {""})
    source_markers = {
        *list_candidate_markers("text", markers),
        *list_candidate_markers("morphemes", markers),
    }
    # A project's dictionary is stored in the same directory as its texts.
    if "lx" in markers and (not source_markers or is_dictionary(head)):
        return False
    if HEADER_MARKER in markers:
        return True
    if not source_markers:
        return bool(markers) and path.suffix.lower() in TOOLBOX_SUFFIXES
    if not source_markers & {"t", "m"}:
        return True
    # The plain text format also uses \t and \m, with \g, \p and \l as its other lines.
    return "l" not in markers and not {"f", "ft", "tx", "mb", "ge", "gl"}.isdisjoint(markers)


def read_records(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each sentence of the file at `path`.

    Raises FormatError if no marker holds the text, or one that `options` requests is missing.
    """
    text = read_text(path, options.encoding)
    header, fields = _split_header(split_fields(text.removeprefix(BOM)))
    if not any(field.marker for field in fields):
        return
    first_index = next(index for index, field in enumerate(fields) if field.marker)
    report_unmarked_lines(
        path, [field.line_number for field in fields[first_index:] if is_unmarked(field)]
    )
    markers = choose_markers(path, fields, options)
    measure = _detect_measure(fields, markers, options.encoding)
    header, newline = get_bom(text) + header, detect_newline(text)
    tiers = {option: markers[role] for role, option in TIER_OPTIONS.items()}
    translation_language = parse_marker_language(markers["translation"])
    other_gloss_markers = set(
        list_other_gloss_markers(markers, list(set(map(get_base_marker, fields))))
    )
    read_markers = {marker for role, marker in markers.items() if role != "words"}
    records = list(split_records(fields, markers))
    # Some projects use \id to number each sentence, and not to identify a text.
    is_id_of_text = sum(get_base_marker(field) == TEXT_ID_MARKER for field in fields) < max(
        len(records), 2
    )
    text_id, titles, media = None, TitleDeduplicator(), list_recordings(fields)
    for record_fields in records:
        raw = "".join(field.raw for field in record_fields)
        by_marker = {
            get_base_marker(field): field for field in reversed(record_fields) if field.marker
        }
        if TEXT_ID_MARKER in by_marker and is_id_of_text:
            text_id = titles.make_unique(by_marker[TEXT_ID_MARKER].value)
        reference_field = by_marker.get("ref") or min(
            by_marker.values(), key=lambda field: field.line_number
        )
        speaker = next(
            (by_marker[marker] for marker in _SPEAKER_MARKERS if marker in by_marker), None
        )
        unread_fields = [
            field
            for field in record_fields
            if field.value and get_base_marker(field) not in read_markers
        ]
        label_fields = [
            reference_field,
            speaker,
            by_marker.get(TEXT_ID_MARKER) if is_id_of_text else None,
        ]
        unread_fields = [field for field in unread_fields if field not in label_fields]
        source = SourceInfo(
            format=NAME,
            location=f"{path}:{reference_field.line_number}",
            encoding=options.encoding,
            tiers=tiers,
            translation_language=translation_language,
            clip=read_clip(by_marker, media),
            extras=group_extras(
                (_get_extra_name(field), " ".join(field.value.split())) for field in unread_fields
            ),
            has_other_glosses=not other_gloss_markers.isdisjoint(
                map(get_base_marker, unread_fields)
            ),
            payload=ToolboxPayload(
                raw=raw, header=header, markers=markers, measure=measure, newline=newline
            ),
        )
        labels: dict[str, Any] = {
            "document": text_id,
            "id": reference_field.value
            if reference_field.value and get_base_marker(reference_field) not in read_markers
            else None,
            "speaker": (speaker.value if speaker else _find_speaker_suffix(record_fields)) or None,
        }
        yield replace(Record(raw, markers, measure).igt, **labels, source=source)


def _find_speaker_suffix(fields: Sequence[Field]) -> str | None:
    r"""Return the speaker from the first marker that has one, as in `\tx@Ayla`."""
    heads = (split_marker_and_line(field)[0] for field in fields if "@" in field.marker)
    return next((head.partition("@")[2] for head in heads), None)


def _get_extra_name(field: Field) -> str:
    return split_marker_and_line(field)[0] if field.marker else "text outside fields"


def _split_header(fields: list[Field]) -> tuple[str, list[Field]]:
    r"""Return the text of the header fields, such as `\_sh`, and the remaining fields."""
    body_index = next(
        (index for index, field in enumerate(fields) if field.marker and field.marker[0] != "_"),
        len(fields),
    )
    end = body_index if any(field.marker for field in fields[:body_index]) else 0
    return "".join(field.raw for field in fields[:end]), fields[end:]


def _detect_measure(fields: list[Field], markers: Mapping[str, str], encoding: str | None) -> str:
    """Return the key of the measure in MEASURES under which the file's columns align best."""
    is_utf8 = "é".encode(encoding or "utf-8").endswith("é".encode())
    votes = Counter({"bytes" if is_utf8 else "characters": 1})
    for block in find_blocks(fields, markers):
        lines = block.lines.values()
        if columns.is_padded(*lines) and not all(map(str.isascii, lines)):
            for name, measure in columns.MEASURES.items():
                votes[name] -= 2 * columns.count_columns(lines, measure)
    return votes.most_common(1)[0][0]
