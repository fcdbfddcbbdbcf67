"""Read a CLDF example table, or any other delimited table of sentences, as records."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...record.igt import IGT
from ...record.source import SourceInfo
from ...util.delimited import (
    MAX_TITLE_ROWS,
    Row,
    detect_delimiter,
    normalize_column_name,
    read_rows,
)
from ...util.errors import FormatError
from ...util.files import check_size, read_text
from ..common.base import ReadOptions, group_extras, suppress_logging
from ..common.cells import CLITIC, HYPHEN
from ..common.markers import BOM, get_bom
from ..common.tier_detection import SAMPLE_SIZE
from ..common.tier_selection import TIER_OPTIONS
from ..conservation.channels import ARCHIVE_PREFIX
from .dependants import find_dependants
from .escaping import unescape_cells
from .example_row import DOUBLED_TAB, LITERAL_TAB, TAB, ExampleRow
from .metadata import build_metadata_files
from .payload import NAME, Payload, Style, get_payload
from .tiers import (
    TERMS_HOST,
    TableInfo,
    choose_columns,
    choose_marker_columns,
    detect_columns_by_content,
    find_header,
    find_other_gloss_columns,
    find_row_error,
    find_table_info,
    get_row_labels,
    get_values_by_role,
    read_metadata,
)


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path`, whose text starts with `head`, is an example table or its metadata."""
    if path.suffix.lower() == ".json":
        return TERMS_HOST in head
    is_table = path.suffix.lower() in (".csv", ".tsv")
    table = find_table_info(path, head) if is_table else TableInfo(path)
    header_match = find_header(head, table)
    # With another suffix, such as a spreadsheet's .txt, the header must be on the first line.
    return header_match is not None and (is_table or header_match[1].line == 1)


def read_records(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each non-blank row of the table that `path` is or describes.

    Raises FormatError if the table, its header or its sentence column cannot be found.
    """
    return _read_table(path, *_load_table(path, options), options)


def read_back(path: Path, options: ReadOptions, source: SourceInfo) -> Iterator[IGT]:
    """Read the newly written table at `path` with the metadata that is stored in `source`.

    The metadata file may not exist beside `path`.
    """
    table = TableInfo(path, *(get_payload(source)["described"] if source else ()))
    return _read_table(path, table, options.encoding, read_text(path, options.encoding), options)


def build_companions(
    temporary_path: Path, output_path: Path, encoding: str | None
) -> dict[Path, bytes]:
    """Return the content of the metadata file for a new table, by path, or {} if none is needed.

    temporary_path: The file that has the table now, in `encoding`.
    output_path: The final path of the table.
    """
    text = read_text(temporary_path, encoding)
    table = find_table_info(output_path, text)
    header_match = find_header(text, table)
    first_record = header_match and next(
        suppress_logging(_read_table(output_path, table, encoding, text, ReadOptions())), None
    )
    return (
        build_metadata_files(output_path, header_match[1].cells, first_record.source)
        if header_match and first_record
        else {}
    )


def _read_table(
    path: Path, table: TableInfo, encoding: str | None, text: str, options: ReadOptions
) -> Iterator[IGT]:
    table, header_match = _locate_header(table, text, options)
    if header_match is None:
        raise FormatError(f"{table.path} lacks the header row that {path} describes; restore it.")
    delimiter, header = header_match
    lines = list(io.StringIO(text.removeprefix(BOM), newline=""))
    rows = list(read_rows(lines, delimiter, header.line))
    columns = choose_columns(table, header.cells, options)
    if not table.separator:  # The table has no metadata.
        table, columns = detect_columns_by_content(table, header.cells, rows, columns)
    _check_one_sentence_per_row(table, rows, columns)
    other_gloss_indices = find_other_gloss_columns(header.cells, columns)
    marker_names = choose_marker_columns(header.cells, rows, columns, other_gloss_indices)
    if "glosses" in columns:
        marker_names["former_glosses"] = ARCHIVE_PREFIX + header.cells[columns["glosses"]].strip()
    for role, name in marker_names.items():
        columns.pop(role, None)
        if name in header.cells:
            columns[role] = header.cells.index(name)
    filled_rows = list(_attach_blank_rows(rows))
    cells = [unescape_cells(row.cells, header.cells, columns) for _, row, _ in filled_rows]
    values = [get_values_by_role(row_cells, columns) for row_cells in cells]
    style = _detect_style(table, header.cells, values)
    get_sample = cache(lambda index: ExampleRow(values[index], style))
    table_payload = Payload(
        header=get_bom(text) + header.raw,
        delimiter=delimiter,
        is_tsv=table.path.suffix.lower() == ".tsv",
        columns=columns,
        style=style,
        described=[dict(table.columns), table.separator, table.delimiter],
        mark_names=marker_names,
        dependants=list(map(list, find_dependants(header.cells, cells, columns, get_sample))),
        raw="",
        title="",
        blank_rows=(),
    )
    tiers = {
        option: header.cells[columns[role]]
        for role, option in TIER_OPTIONS.items()
        if role in columns
    }
    unread_indices = [index for index in range(len(header.cells)) if index not in columns.values()]
    for index, (blank_before, row, blank_after) in enumerate(filled_rows):
        record, labels = ExampleRow(values[index], style).igt, get_row_labels(values[index])
        unread_cells = {
            column_index: cells[index][column_index]
            for column_index in unread_indices
            if column_index < len(row.cells)
        }
        payload = table_payload.copy()
        payload["raw"], payload["blank_rows"] = row.raw, [blank_before, blank_after]
        payload["title"] = "" if index else "".join(lines[: header.line - 1])
        payload["labels"] = [labels["document"], labels["speaker"]]
        source = SourceInfo(
            format=NAME,
            location=f"{table.path}:{row.line}",
            encoding=encoding,
            tiers=tiers,
            extras=group_extras(
                (header.cells[column_index], cell)
                for column_index, cell in unread_cells.items()
                if cell
            ),
            has_other_glosses=any(
                unread_cells.get(column_index, "").strip() for column_index in other_gloss_indices
            ),
            payload=payload,
        )
        read_error = find_row_error(row, header) or record.fault
        yield replace(record, **labels, fault=read_error, source=source)


def read_text_as_table(path: Path, text: str, options: ReadOptions) -> Iterator[IGT]:
    """Yield the records of the CSV `text`, which was converted from the file at `path`."""
    return _read_table(path, TableInfo(path, delimiter=","), None, text, options)


def _locate_header(
    table: TableInfo, text: str, options: ReadOptions
) -> tuple[TableInfo, tuple[str, Row] | None]:
    """Return `table` with its delimiter and header row, or with None if its metadata fits no row.

    If no column has a known name, the header is the first row with the most non-empty cells.
    """
    requested_columns = {
        role: name for role, option in TIER_OPTIONS.items() if (name := getattr(options, option))
    }
    requested_columns = {
        **{
            role: preferred_name
            for role, option in TIER_OPTIONS.items()
            if (preferred_name := options.preferred_tiers.get(option))
        },
        **requested_columns,
    }
    header_match = find_header(text, table) or find_header(
        text, table._replace(columns=requested_columns)
    )
    if header_match or table.separator:
        return table, header_match
    lines = list(io.StringIO(text.removeprefix(BOM), newline=""))
    delimiter = table.delimiter or detect_delimiter(lines)
    rows = list(read_rows(lines[:MAX_TITLE_ROWS], delimiter))
    header = max(rows, key=lambda row: sum(bool(cell.strip()) for cell in row.cells))
    if any(
        len(cell.split()) > 3 or cell.strip().endswith((".", "?", "!")) for cell in header.cells
    ):
        raise FormatError(
            f"{table.path}:{header.line}: expected a header row, but this row is a sentence. "
            "Add a row above it that names the columns, such as Text and Translation."
        )
    return table, (delimiter, header)


def _check_one_sentence_per_row(
    table: TableInfo, rows: Sequence[Row], columns: Mapping[str, int]
) -> None:
    """Raise FormatError if the table has a row for each word, which repeats the sentence."""
    values = [
        get_values_by_role(row.cells, columns)
        for row in rows[:SAMPLE_SIZE]
        if "".join(row.cells).strip()
    ]
    texts = {row_values.get("text") for row_values in values}
    is_by_word = all(len(row_values.get("glosses", "").split()) == 1 for row_values in values)
    if is_by_word and len(values) > 3 and None not in texts and 2 * len(texts) <= len(values):
        raise FormatError(
            f"{table.path} has one word a row; put each sentence in one row, with spaces "
            "between its words and between their glosses."
        )


def _load_table(path: Path, options: ReadOptions) -> tuple[TableInfo, str | None, str]:
    """Return the table that `path` is or describes, its encoding and its text."""
    if path.suffix.lower() != ".json":
        text = read_text(path, options.encoding)
        return find_table_info(path, text), options.encoding, text
    table = read_metadata(path)
    if not table.path.resolve().is_relative_to(path.parent.resolve()):
        raise FormatError(
            f"{path} names {table.path}, which is outside its directory. Read that file directly."
        )
    if not table.path.is_file():
        raise FormatError(f"{path} names {table.path}, which is missing; fetch or unzip it.")
    check_size(table.path)
    # utf-8-sig drops a BOM when decoding and always adds one when encoding; utf-8 preserves it.
    encoding = options.encoding or (table.encoding or "").lower().removesuffix("-sig") or None
    return table, encoding, read_text(table.path, encoding)


def _detect_style(
    table: TableInfo, header: Sequence[str], rows: Sequence[Mapping[str, str]]
) -> Style:
    forms = "\n".join(row.get("morphemes", "") for row in rows)
    sample = forms.strip() or "\n".join(row.get("glosses", "") for row in rows)
    tabs = (TAB, DOUBLED_TAB, LITERAL_TAB)
    used_separators = [
        separator for separator in (table.separator, *tabs) if separator and separator in sample
    ]
    default_separator = table.separator or (" " if " " in sample else TAB)
    return {
        "separator": used_separators[0] if used_separators else default_separator,
        "has_tabs": TAB in sample,
        "is_segmented": not forms.strip() or HYPHEN in forms or CLITIC in forms,
        "has_graid": "graid" in map(normalize_column_name, header),
    }


def _attach_blank_rows(rows: Sequence[Row]) -> Iterator[tuple[str, Row, str]]:
    """Yield each non-blank row between the text of the blank rows before and after it.

    Only the first such row has blank rows before it.
    """
    # A table that was copied from Markdown may still end with its fence.
    filled_indices = [
        index for index, row in enumerate(rows) if "".join(row.cells).strip() not in ("", "```")
    ]
    for index, end in zip(filled_indices, [*filled_indices[1:], len(rows)], strict=False):
        before = rows[:index] if index == filled_indices[0] else []
        after = rows[index + 1 : end]
        yield "".join(row.raw for row in before), rows[index], "".join(row.raw for row in after)
