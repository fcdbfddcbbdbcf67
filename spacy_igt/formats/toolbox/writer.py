"""Assemble a Toolbox file from the payloads of native records, and new fields for the others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...record.igt import IGT
from ...record.operations import derive_edit
from ...util.files import encode_text
from ...util.languages import ENGLISH, UNKNOWN
from ..common.languages import classify_translations, identify_gloss_language
from ..common.markers import BOM, Field, join_fields, make_field, split_fields
from .conventions import FileConventions
from .patch import ToolboxPatcher, patch_fields
from .payload import NAME, ToolboxPayload
from .record import Record, get_base_marker
from .tiers import DEFAULT_MARKERS, TEXT_ID_MARKER

_NEW_HEADER = "\\_sh v3.0  400  Text\n\n"
_TEXT_ID_PATTERN = re.compile(rf"(?:^|[\r\n])\s*\\{TEXT_ID_MARKER}(?!\S)", re.IGNORECASE)
# Unlike `ge`, this marker does not say that the glosses are in English.
_NEUTRAL_GLOSS_MARKER = "gl"


def make_patcher(records: Iterable[IGT]) -> ToolboxPatcher:
    """Return a patcher for the Toolbox records among `records`. It parses none of them yet."""
    payloads = [record.source.payload for record in records if record.source.format == NAME]
    return ToolboxPatcher(FileConventions(payloads, payloads[0]["markers"]))


def render_file(records: Sequence[IGT]) -> bytes:
    """Return the whole file, with the header and markers of the first native record."""
    sources = [record.source for record in records if record.source.format == NAME]
    file_payload: Mapping[str, Any] = sources[0].payload if sources else _describe_new_file(records)
    header, newline, markers = (
        file_payload["header"],
        file_payload["newline"],
        {**DEFAULT_MARKERS, **file_payload["markers"]},
    )
    conventions = FileConventions([source.payload for source in sources], markers)
    chunks = [Field("", header)] if header.removeprefix(BOM) else []
    text_id = None
    for sentence_number, record in enumerate(records, start=1):
        payload, is_native = record.source.payload, record.source.format == NAME
        if not is_native:
            raw = make_field("ref", record.id or f"{sentence_number:03}", newline).raw
            if record.speaker:
                raw += make_field("ELANParticipant", record.speaker, newline).raw
            empty = Record(raw + newline, markers, file_payload["measure"])
            raw = patch_fields(empty, derive_edit(empty.igt, record), conventions, newline)
        elif payload["markers"] == file_payload["markers"]:
            raw = payload["raw"]
        else:
            raw = _rename_markers(
                payload["raw"], {**DEFAULT_MARKERS, **payload["markers"]}, markers
            )
        document = record.document or text_id or (None if is_native else "text")
        if document and document != text_id and not _TEXT_ID_PATTERN.search(raw):
            chunks.append(make_field(TEXT_ID_MARKER, document, newline))
        text_id = document
        chunks.append(Field("", raw))
    text = (BOM if header == BOM else "") + join_fields(chunks, newline)
    return encode_text(text, (source.encoding for source in sources))


def _describe_new_file(records: Sequence[IGT]) -> ToolboxPayload:
    r"""Return a payload without a record. Its markers name any language but English: `\gl_es`."""
    markers = dict(DEFAULT_MARKERS)
    gloss_code, translation_code = identify_gloss_language(records), classify_translations(records)
    if translation_code not in (None, UNKNOWN, ENGLISH):
        markers["translation"] += f"_{translation_code}"
    if gloss_code not in (None, ENGLISH):
        markers["glosses"] = f"{_NEUTRAL_GLOSS_MARKER}_{gloss_code}"
        for role in ("auto_glosses", "auto_crc"):
            markers[role] += f"_{markers['glosses']}"
    elif gloss_code is None and translation_code not in (None, ENGLISH):
        markers["glosses"] = _NEUTRAL_GLOSS_MARKER
    return ToolboxPayload(
        raw="", header=_NEW_HEADER, markers=markers, measure="bytes", newline="\n"
    )


def _rename_markers(raw: str, old_markers: Mapping[str, str], markers: Mapping[str, str]) -> str:
    """Return the record `raw` with the marker in `markers` for each role in `old_markers`."""
    # An unread marker of this record must not be read as one of the file's lines.
    names = {marker: f"{marker}_other" for marker in markers.values()}
    names |= {marker: markers[role] for role, marker in old_markers.items()}
    return "".join(_rename_field(field, names) for field in split_fields(raw))


def _rename_field(field: Field, names: Mapping[str, str]) -> str:
    marker = get_base_marker(field)
    if marker not in names:
        return field.raw
    indent, _, rest = field.raw.partition("\\")
    return f"{indent}\\{names[marker]}{rest[len(marker) :]}"
