r"""Plain text with `\t \m \g \l` lines, as in the SIGMORPHON 2023 shared task."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from rapidfuzz import fuzz

from ..record.igt import IGT, LABELS
from ..record.operations import SentenceEdit
from ..record.source import SourceInfo
from ..record.wordforms import extract_letters
from ..util.files import encode_chunks, read_lines
from .common.base import Format, ReadOptions, group_extras
from .common.markers import (
    BOM,
    Field,
    detect_newline,
    get_bom,
    is_unmarked,
    iter_fields,
    join_fields,
    make_field,
    replace_value,
    report_unmarked_lines,
    split_fields,
)
from .common.notation import normalize_notation
from .common.patch import Patch
from .common.typed_words import restore_raw_words
from .common.word_lines import find_word_lines, has_word_count_change, update_word_line

NAME = "text"
# In the order in which they are written.
MARKERS = {
    "t": "text",
    "m": "morphemes",
    "p": "pos",
    "g": "glosses",
    "l": "translation",
    "autom": "auto_morphemes",
    "auto": "auto_glosses",
    "autocrc": "auto_crc",
    "autop": "auto_pos",
    "autofault": "auto_fault",
}
# The label for each marker. A label's first marker is the one that is written. A document name
# applies until the next one.
_LABEL_MARKERS = {"doc": "document", "ref": "id", "id": "id", "speaker": "speaker", "sp": "speaker"}
_MARKER_RANKS = {marker: rank for rank, marker in enumerate(MARKERS)}
_SOURCE_MARKERS = {"t", "m"}
_ANALYSIS_LINES = ("morphemes", "glosses")


class TextPayload(TypedDict):
    """The payload of a plain text record's source."""

    raw: str
    """The record's lines, with their terminators."""
    labels: NotRequired[dict[str, str | None]]
    """The value of each label that has a line in `raw`. If it is absent, `raw` is parsed."""


def matches_file(path: Path, head: str) -> bool:
    r"""Return whether `head`, the start of the file, has a `\t` or `\m` line."""
    return re.search(rf"(?:^|[\r\n])[{BOM} \t]*\\[tm]\s", head, re.IGNORECASE) is not None


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each group of marked lines."""
    file_name, document, is_first_record = str(path), None, True
    unmarked_lines: list[int] = []
    for fields in _group_records(iter_fields(read_lines(path, options.encoding))):
        lines, labels, extras = _parse_fields(fields)
        start_line = next(field.line_number for field in fields if field.marker in MARKERS)
        if extras:
            unmarked_lines += [
                field.line_number
                for field in fields
                if is_unmarked(field) and (field.line_number > start_line or not is_first_record)
            ]
        is_first_record, document = False, labels.get("document", document)
        source = SourceInfo(
            format=NAME,
            location=f"{file_name}:{start_line}",
            encoding=options.encoding,
            extras=group_extras(extras),
            payload=TextPayload(raw="".join([field.raw for field in fields]), labels=labels),
        )
        lines.update(labels, document=document)
        yield IGT(**lines, source=source)
    report_unmarked_lines(path, unmarked_lines)


def _parse_fields(
    fields: Iterable[Field],
) -> tuple[dict[str, Any], dict[str, str | None], list[tuple[str, str]]]:
    """Return one record's lines and labels by name, and the names and values of other fields."""
    lines: dict[str, Any] = {}
    labels: dict[str, str | None] = {}
    extras = []
    for field in fields:
        marker = field.marker
        if marker in MARKERS:
            lines[MARKERS[marker]] = field.value or None
        elif marker in _LABEL_MARKERS and _LABEL_MARKERS[marker] not in labels:
            labels[_LABEL_MARKERS[marker]] = field.value or None
        elif not field.raw.isspace():
            extras.append((f"\\{marker}" if marker else "titles and comments", field.value))
    if lines.get("morphemes") and lines.get("glosses"):
        lines["morphemes"], lines["glosses"] = normalize_notation(
            lines["morphemes"], lines["glosses"]
        )
    if not (lines.get("text") or lines.get("morphemes")):
        lines["text"] = ""
    return lines, labels, extras


def _group_records(fields: Iterable[Field]) -> Iterator[list[Field]]:
    """Yield the fields of each record.

    A record ends where one of its markers repeats, or a new paragraph has a text or morpheme line.
    """
    record: list[Field] = []
    seen_markers: set[str] = set()
    paragraph_start = 0
    for field in fields:
        marker = field.marker
        if marker in MARKERS:
            if marker in seen_markers or (
                paragraph_start
                and marker in _SOURCE_MARKERS
                and not _is_segmentation_of_text(field, record, seen_markers)
            ):
                split_index = paragraph_start or len(record)
                yield record[:split_index]
                record, seen_markers = record[split_index:], set()
            seen_markers.add(marker)
            paragraph_start = 0
        elif not marker and seen_markers and field.is_blank:
            paragraph_start = len(record) + 1
        record.append(field)
    if seen_markers:
        yield record


def _is_segmentation_of_text(field: Field, record: list[Field], seen_markers: set[str]) -> bool:
    """Return whether `field` is the morpheme line for `record`, which has only a text line."""
    if field.marker != "m" or seen_markers != {"t"}:
        return False
    text = extract_letters(next(other.value for other in record if other.marker == "t"))
    morphemes = extract_letters(field.value)
    is_other_script = set(text).isdisjoint(morphemes) and text.isascii() != morphemes.isascii()
    words = (
        line_field.value.split()
        for line_field in (next(other for other in record if other.marker == "t"), field)
    )
    pairs = [
        (extract_letters(text_word), extract_letters(segmented_word))
        for text_word, segmented_word in zip(*words, strict=False)
    ]
    has_other_first_word = any(fuzz.ratio(*pair) < 50 for pair in pairs[:1])
    return (
        is_other_script
        or not morphemes
        or fuzz.ratio(text, morphemes) >= (80 if has_other_first_word else 50)
    )


def stream(records: Iterable[IGT], native_sources: Sequence[SourceInfo]) -> Iterator[bytes]:
    """Yield the text of each record: its payload if it is native, and otherwise new lines."""
    newline = detect_newline(native_sources[0].payload["raw"]) if native_sources else "\n"
    return encode_chunks(
        _iter_chunks(records, newline), (source.encoding for source in native_sources)
    )


def _iter_chunks(records: Iterable[IGT], newline: str) -> Iterator[str]:
    previous, document = "", None
    for record in records:
        if record.source.format == NAME:
            chunk, labels = record.source.payload["raw"], record.source.payload.get("labels")
        else:
            chunk, labels = _render_record(record, newline), {}
        if labels is None or not _has_labels(record, labels, document):
            chunk = _set_labels(chunk, record, record.document != document, newline)
        document = record.document
        if previous:
            chunk = chunk.removeprefix(BOM)
        yield _get_record_separator(previous, chunk, newline) + chunk if previous else chunk
        previous = chunk


def _has_labels(record: IGT, labels: Mapping[str, str | None], document: str | None) -> bool:
    """Return whether `labels` are those of `record`. `document` is the default for its document."""
    actual = labels.get("document", document), labels.get("id"), labels.get("speaker")
    return actual == (record.document, record.id, record.speaker)


def _set_labels(raw: str, record: IGT, opens_document: bool, newline: str) -> str:
    """Return `raw` with the id and speaker of `record`, and with its document where needed."""
    fields = split_fields(raw.removeprefix(BOM))
    for name in LABELS:
        markers = [marker for marker in _LABEL_MARKERS if _LABEL_MARKERS[marker] == name]
        value = " ".join((getattr(record, name) or "").split())
        index = next(
            (field_index for field_index, field in enumerate(fields) if field.marker in markers),
            None,
        )
        if index is not None and fields[index].value.split() != value.split():
            fields[index] = replace_value(fields[index], value, newline)
        elif index is None and (opens_document if name == "document" else value):
            index = next(
                (
                    field_index
                    for field_index, field in enumerate(fields)
                    if field.marker in MARKERS
                ),
                0,
            )
            fields.insert(index, make_field(markers[0], value, newline))
    return get_bom(raw) + join_fields(fields, newline)


def _get_record_separator(previous: str, following: str, newline: str) -> str:
    """Return the text to insert between two records so that they are read as separate records."""
    if previous.endswith(newline * 2):
        return ""
    fields = split_fields(previous)
    if fields[-1].is_blank:
        return ""
    is_terminated = previous.endswith(("\r", "\n"))
    first_marker = split_fields(following)[0].marker
    if (
        is_terminated
        and first_marker in MARKERS
        and any(field.marker == first_marker for field in fields)
    ):
        return ""
    return newline if is_terminated else newline * 2


def _render_record(record: IGT, newline: str) -> str:
    required_markers = ("g",) if record.is_segmented else ("t", "g")
    fields = (
        make_field(marker, value, newline).raw
        for marker, name in MARKERS.items()
        if (value := (getattr(record, name) or "").strip()) or marker in required_markers
    )
    return "".join(fields) + newline


def set_lines(raw: str, values: Mapping[str, str | None], newline: str) -> str:
    """Return the marked text `raw` with `values`, whose keys are names in LINES.

    An empty value removes a guess marker's line, and empties any other line.
    """
    fields = split_fields(raw.removeprefix(BOM))
    for rank, (marker, name) in enumerate(MARKERS.items()):
        if name not in values:
            continue
        value, markers = (values[name] or "").strip(), [field.marker for field in fields]
        if marker in markers:
            index = markers.index(marker)
            if not value and name.startswith("auto"):
                del fields[index]
            elif fields[index].value != value:
                fields[index] = replace_value(fields[index], value, newline)
        elif value:
            earlier_indices = [
                field_index
                for field_index, other_marker in enumerate(markers)
                if _MARKER_RANKS.get(other_marker, rank) < rank
            ]
            known_indices = (
                field_index
                for field_index, other_marker in enumerate(markers)
                if other_marker in MARKERS
            )
            index = earlier_indices[-1] + 1 if earlier_indices else next(known_indices, 0)
            fields.insert(index, make_field(marker, value, newline))
    return get_bom(raw) + join_fields(fields, newline)


class _Patcher:
    """Opens the sentences of a plain text file."""

    def __init__(self, records: Iterable[IGT]) -> None:
        self._records = records
        sources = (record.source for record in records if record.source.format == NAME)
        self.newline = detect_newline(next((source.payload["raw"] for source in sources), ""))

    @cached_property
    def word_lines(self) -> set[str]:
        """The unread markers, with their backslashes, whose lines have an item for each word."""
        records = (record for record in self._records if record.source.format == NAME)
        # The records may have been edited since their unread lines were written.
        originals = (
            replace(_Sentence(record.source, self).record, source=record.source)
            for record in records
            if record.source.extras
        )
        return find_word_lines(originals)

    def open_sentence(self, source: SourceInfo) -> "_Sentence":
        return _Sentence(source, self)


class _Sentence:
    """The marked lines of one record."""

    def __init__(self, source: SourceInfo, patcher: _Patcher) -> None:
        self._source, self._patcher = source, patcher
        self.text: str = source.payload["raw"]
        self._fields = split_fields(self.text.removeprefix(BOM))
        lines, self._labels, _ = _parse_fields(self._fields)
        self.record = IGT(**lines)

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        old, new, newline = edit.old, edit.new, self._patcher.newline
        labels = self._labels
        old_labels = [labels[name] or "" for name in labels if labels[name] != getattr(new, name)]
        if old.lines == new.lines and not old_labels:
            return None
        values = {
            name: getattr(new, name)
            for name in MARKERS.values()
            if (getattr(old, name) or "") != (getattr(new, name) or "")
        }
        if not values.keys().isdisjoint(_ANALYSIS_LINES):
            raw_values = {MARKERS.get(field.marker): field.value for field in self._fields}
            raw_lines = raw_values.get("morphemes", ""), raw_values.get("glosses", "")
            values |= zip(_ANALYSIS_LINES, restore_raw_words(raw_lines, old, new), strict=True)
        raw = self._update_word_lines(edit) if has_word_count_change(edit) else self.text
        raw = set_lines(raw, values, newline)
        if old_labels:
            payload = TextPayload(raw=_set_labels(raw, new, False, newline))
        else:
            payload = TextPayload(raw=raw, labels=labels)
        return Patch(replace(self._source, payload=payload), old_labels)

    def _update_word_lines(self, edit: SentenceEdit) -> str:
        """Return the sentence's text, with the items of unread lines joined or split as words."""
        fields, newline = list(self._fields), self._patcher.newline
        for index, field in enumerate(fields):
            is_unread = (
                field.marker and field.marker not in MARKERS and field.marker not in _LABEL_MARKERS
            )
            if is_unread and f"\\{field.marker}" in self._patcher.word_lines:
                line = update_word_line(field.value, edit)
                if line.split() != field.value.split():
                    fields[index] = replace_value(field, line, newline)
        return get_bom(self.text) + join_fields(fields, newline)


FORMAT = Format(
    name=NAME,
    suffixes=(".txt",),
    stream=stream,
    make_patcher=_Patcher,
    syntax="markers",
    matches_file=matches_file,
    read=read,
)
