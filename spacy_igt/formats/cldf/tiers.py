"""Determine the role of each column of a table from its metadata, its name or its content."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...record.igt import LABELS
from ...util import delimited
from ...util.delimited import DELIMITERS, Row, normalize_column_name
from ...util.errors import FormatError
from ...util.files import read_text
from ..common.base import ReadOptions
from ..common.markers import BOM
from ..common.tier_detection import SAMPLE_SIZE, detect_line_tiers, is_note_tier
from ..common.tier_selection import (
    TIER_OPTIONS,
    TierSelection,
    report_tier_selections,
    resolve_requested_tier,
    uses_default_markers,
)

TERMS_HOST = "cldf.clld.org"
# The accepted column names for each role, in order of preference. The writer uses the first.
COLUMNS = {
    "id": ("ID",),
    "original_id": ("Original_ID",),
    "document": ("Text_ID", "document"),
    "speaker": ("Speaker_ID", "speaker", "participant"),
    "text": ("Primary_Text", "text", "sentence", "transcription", "utterance", "orthography"),
    "morphemes": (
        *("Analyzed_Word", "analysed word", "analyzed words", "analyzed text", "analyzed"),
        *("morphemes", "segmentation", "segmented", "segmented text"),
    ),
    "glosses": ("Gloss", "glosses"),
    "translation": ("Translated_Text", "translation", "free translation", "english"),
    "pos": ("Part_Of_Speech", "pos", "gloss pos"),
    "conformance": ("LGR_Conformance",),
    "auto_morphemes": ("Auto_Analyzed_Word",),
    "auto_glosses": ("Auto_Gloss",),
    "auto_crc": ("Auto_CRC",),
    "auto_pos": ("Auto_Part_Of_Speech",),
    "auto_fault": ("Auto_Fault",),
    "derived": ("Derived_Columns",),
    "former_glosses": ("former-Gloss",),
    "word_sizes": ("Items_Per_Word",),
    "escaped": ("Escaped_Columns",),
}
ROLES_BY_PROPERTY = {
    "id": "id",
    "contributionReference": "document",
    "primaryText": "text",
    "analyzedWord": "morphemes",
    "gloss": "glosses",
    "translatedText": "translation",
    "lgrConformance": "conformance",
}


class TableInfo(NamedTuple):
    """The path of an example table, and the properties that its metadata declares."""

    path: Path
    columns: Mapping[str, str] = {}
    """The column name for each role, which is a key of COLUMNS."""
    separator: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


def read_metadata(path: Path) -> TableInfo:
    """Return the first example table that the CLDF metadata file at `path` describes.

    Raises FormatError if the file is invalid or describes no such table.
    """
    try:
        metadata = json.loads(read_text(path).removeprefix(BOM))
        tables = [(table, _get_columns_by_role(table)) for table in metadata["tables"]]
        examples = [
            (table, columns)
            for table, columns in tables
            if "text" in columns or table.get("dc:conformsTo", "").endswith("#ExampleTable")
        ]
        if not examples:
            raise FormatError(f"{path} describes no ExampleTable, so it has no glossed text.")
        table, columns = examples[0]
        dialect = (metadata.get("dialect") or {}) | (table.get("dialect") or {})
        return TableInfo(
            path.parent / table["url"],
            {role: str(column["name"]) for role, column in columns.items()},
            _to_optional_text(
                columns.get("morphemes", columns.get("glosses", {})).get("separator")
            ),
            _to_optional_text(dialect.get("delimiter")),
            _to_optional_text(dialect.get("encoding")),
        )
    except FormatError:
        raise
    except json.JSONDecodeError as error:
        raise FormatError(f"{path}:{error.lineno}: this is not JSON ({error.msg}).") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise FormatError(
            f"{path} does not describe its tables as CLDF does; read the CSV file itself."
        ) from None


def _to_optional_text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _get_columns_by_role(table: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    columns = table.get("tableSchema", {}).get("columns", ())
    terms = ((column.get("propertyUrl", "").rpartition("#")[2], column) for column in columns)
    return {ROLES_BY_PROPERTY[term]: column for term, column in terms if term in ROLES_BY_PROPERTY}


def find_table_info(path: Path, head: str) -> TableInfo:
    """Return the properties of the table at `path`, whose text starts with `head`.

    They come from the first metadata file in its directory whose columns are all in the header.
    That file may name another table, so that it also applies to a glossed copy.
    """
    for metadata_path in sorted(path.parent.glob("*metadata.json")):
        try:
            table = read_metadata(metadata_path)
        except (FormatError, OSError):
            continue  # Invalid metadata is an error only if the user named that file.
        header_match = find_header(head, table)
        if header_match and set(table.columns.values()) <= {
            cell.strip() for cell in header_match[1].cells
        }:
            return table._replace(path=path, encoding=None)
    return TableInfo(path)


def find_columns(header: Sequence[str], table: TableInfo) -> dict[str, list[int]]:
    """Return the indices of the candidate columns in `header` for each role, the best first."""
    keys = [normalize_column_name(name) for name in header]
    candidates = {}
    for role, names in COLUMNS.items():
        accepted_keys = (
            [normalize_column_name(table.columns[role])]
            if role in table.columns
            else map(normalize_column_name, names)
        )
        if indices := [
            index
            for accepted_key in accepted_keys
            for index, column_key in enumerate(keys)
            if column_key == accepted_key
        ]:
            candidates[role] = indices
    return candidates


def find_header(text: str, table: TableInfo) -> tuple[str, Row] | None:
    """Return the delimiter and the header row of `text`, or None if it is not an example table."""

    def is_header(cells: list[str]) -> bool:
        roles = find_columns(cells, table).keys()
        lines = roles & {"text", "morphemes", "glosses", "translation"}
        is_standard = normalize_column_name(COLUMNS["text"][0]) in map(normalize_column_name, cells)
        is_named = bool(roles & table.columns.keys() & {"text", "morphemes"})
        return bool(roles & {"text", "morphemes"}) and (len(lines) > 1 or is_standard or is_named)

    lines = io.StringIO(text.removeprefix(BOM), newline="")
    return delimited.find_header(lines, is_header, (table.delimiter or "")[:1] + DELIMITERS)


def get_values_by_role(cells: Sequence[str], columns: Mapping[str, int]) -> dict[str, str]:
    """Return the unescaped `cells` of a row by their keys in COLUMNS."""
    return {role: cells[index] for role, index in columns.items() if index < len(cells)}


def get_row_labels(values: Mapping[str, str]) -> dict[str, Any]:
    """Return the document, id and speaker in `values`, which are a row's cells by role."""
    labels = {name: values.get(name, "").strip() or None for name in LABELS}
    return labels | {"id": values.get("original_id") or labels["id"]}


def find_row_error(row: Row, header: Row) -> str | None:
    """Return why the cells of `row` cannot be assigned to the columns of `header`, or None."""
    if row.read_error and len(row.cells) != len(header.cells):
        return row.read_error
    if "".join(row.cells[len(header.cells) :]).strip():
        return f"the row has {len(row.cells)} cells but the header has {len(header.cells)}"
    return None


def detect_columns_by_content(
    table: TableInfo, header: Sequence[str], rows: Sequence[Row], columns: Mapping[str, int]
) -> tuple[TableInfo, dict[str, int]]:
    """Return `table` and `columns` with the further lines that the content of `rows` identifies.

    Raises FormatError if neither a text column nor a morpheme column is found.
    """
    sample = [row.cells for row in rows if "".join(row.cells).strip()][:SAMPLE_SIZE]
    tiers = [
        ["".join(cells[index : index + 1]).strip() for cells in sample]
        for index in range(len(header))
    ]
    known_tiers = {line: tiers[index] for line, index in columns.items() if line in TIER_OPTIONS}
    other_tiers = {
        name: tiers[index]
        for index, name in enumerate(header)
        if index not in columns.values() and not is_note_tier(name)
    }
    detected_names = (
        {}
        if normalize_column_name(COLUMNS["text"][0]) in map(normalize_column_name, header)
        else detect_line_tiers(table.path, known_tiers, other_tiers)
    )
    report_tier_selections(
        table.path,
        [TierSelection(TIER_OPTIONS[line], name, ()) for line, name in detected_names.items()],
    )
    columns = {**columns, **{line: header.index(name) for line, name in detected_names.items()}}
    if not {"text", "morphemes"} & columns.keys():
        raise FormatError(
            f"{table.path}: could not detect the text column; "
            f"give --text-tier one of {', '.join(header)}."
        )
    return table._replace(columns={**table.columns, **detected_names}), columns


def choose_columns(table: TableInfo, header: Sequence[str], options: ReadOptions) -> dict[str, int]:
    """Return the index in `header` for each role, and log any choice between several columns.

    A column that `options` requests takes precedence, and gets no other role.
    """
    requested_names = {
        role: name
        for role, option in TIER_OPTIONS.items()
        if (
            name := resolve_requested_tier(
                table.path, "column", option, options, header, normalize_column_name
            )
        )
    }
    candidates = find_columns(header, table._replace(columns={**table.columns, **requested_names}))
    selections = []
    for role, option in TIER_OPTIONS.items():
        if role not in requested_names and len(candidates.get(role, ())) > 1:
            first, *others = (header[index] for index in candidates[role])
            selections.append(TierSelection(option, first, others))
    report_tier_selections(table.path, selections)
    requested_indices = {candidates[role][0] for role in requested_names}
    return {
        role: indices[0]
        for role, indices in candidates.items()
        if role in requested_names or indices[0] not in requested_indices
    }


def find_other_gloss_columns(header: Sequence[str], columns: Mapping[str, int]) -> list[int]:
    """Return the indices of the gloss columns in `header` that are not among `columns`."""
    names = (
        (index, normalize_column_name(name))
        for index, name in enumerate(header)
        if index not in columns.values()
    )
    return [
        index
        for index, name in names
        if "gloss" in name and not name.startswith(("auto", "former"))
    ]


def choose_marker_columns(
    header: Sequence[str],
    rows: Sequence[Row],
    columns: Mapping[str, int],
    other_gloss_indices: Sequence[int],
) -> dict[str, str]:
    """Return the names of the guess marker columns by role, or {} if the default names apply.

    With several gloss columns, a marker column's name may end with the name of the selected one.
    """
    if "glosses" not in columns:
        return {}
    name = header[columns["glosses"]].strip()
    suffixed_names = {role: f"{COLUMNS[role][0]}_{name}" for role in ("auto_glosses", "auto_crc")}
    if suffixed_names["auto_glosses"] in header:
        return suffixed_names
    marker_rows = rows if "auto_glosses" in columns else ()
    markers, glosses, *other_glosses = (
        " ".join(cell for row in marker_rows for cell in row.cells[index : index + 1])
        for index in (columns.get("auto_glosses", 0), columns["glosses"], *other_gloss_indices)
    )
    is_default_column = not other_gloss_indices or normalize_column_name(name) in map(
        normalize_column_name, COLUMNS["glosses"]
    )
    return (
        {}
        if uses_default_markers(is_default_column, markers, glosses, other_glosses)
        else suffixed_names
    )
