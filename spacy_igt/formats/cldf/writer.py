"""Write records as a table. Rows that were read from a table keep their text."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from ...record.igt import IGT
from ...record.source import SourceInfo
from ...util.delimited import FORMULA_PATTERN, format_row, patch_row, read_rows
from ...util.files import encode_text
from ..common.markers import Field, detect_newline, get_bom, join_fields
from .escaping import ESCAPED_ROLE, escape_cells, escape_formula, get_column_keys, unescape_cells
from .example_row import TAB, WHOLE_LINES, ExampleRow, derive_text
from .patch import build_analysis_values, has_quoted_header
from .payload import (
    NAME,
    Payload,
    get_column_name,
    get_payload,
    parse_header,
    parse_row,
    unpack_row,
)
from .tiers import get_row_labels, get_values_by_role

_LANGUAGE_COLUMN = "Language_ID"
_UNDETERMINED_LANGUAGE = "und"
_NEW_TABLE = Payload(
    header="ID,Language_ID,Primary_Text,Analyzed_Word,Gloss,Translated_Text\r\n",
    delimiter=",",
    is_tsv=False,
    columns={"id": 0, "text": 2, "morphemes": 3, "glosses": 4, "translation": 5},
    style={"separator": TAB, "is_segmented": True, "has_graid": False},
    described=(),
    mark_names={},
    raw="",
    title="",
    blank_rows=("", ""),
)

Cells = dict[int, str]
"""The cells of a row by their index in the output."""


def render_table(records: Sequence[IGT], is_tsv: bool = False) -> bytes:
    """Return `records` as an encoded CSV table, or with `is_tsv` as a tab-separated one.

    The header comes from the first record that was read from a table, as does the delimiter if that
    table had the same file type.
    """
    sources = [record.source for record in records if record.source.format == NAME]
    table = _TableBuilder(sources, is_tsv)
    rows = [table.collect_cells(record, row_number) for row_number, record in enumerate(records, 1)]
    chunks = table.serialize_header()
    for record, cells in zip(records, rows, strict=True):
        chunks += table.serialize_row(record.source, cells)
    text = join_fields((Field("", chunk) for chunk in chunks if chunk), table.newline)
    return encode_text(table.bom + text, (source.encoding for source in sources))


class _TableBuilder:
    """The columns of the output: those of the first of `sources`, then any that a row needs."""

    def __init__(self, sources: Sequence[SourceInfo], is_tsv: bool) -> None:
        self._sources = sources
        self._first_payload = payload = get_payload(sources[0]) if sources else _NEW_TABLE
        self._header = parse_header(payload["header"], payload["delimiter"])
        self._names, self._columns = list(self._header.cells), dict(payload["columns"])
        new_delimiter = TAB if is_tsv else ","
        self._delimiter = payload["delimiter"] if payload["is_tsv"] == is_tsv else new_delimiter
        self.newline, self.bom = detect_newline(payload["header"]), get_bom(payload["header"])
        self._path = _get_path(sources[0]) if sources else ""
        is_workbook = PurePath(self._path).suffix.lower() == ".xlsx"
        self._is_same_syntax = self._delimiter == payload["delimiter"] and not is_workbook
        self._used_ids: set[str] | None = None

    def collect_cells(self, record: IGT, row_number: int) -> Cells | None:
        """Return the cells for `record`, or None if the text in its source has them all."""
        if record.source.format != NAME:
            return self._merge_escaped_cells({}, self._build_cells(record, row_number))
        payload, is_verbatim = get_payload(record.source), self._is_verbatim(record.source)
        has_same_labels = tuple(payload.get("labels", ())) == (record.document, record.speaker)
        if is_verbatim and has_same_labels and not payload.get("added_cells"):
            return None
        names, raw_cells, columns = unpack_row(payload)
        cells = unescape_cells(raw_cells, names, columns)
        roles = {index: role for role, index in columns.items()}
        shared_count = len(self._header.cells) if self._has_same_columns(payload) else 0
        indices = list(range(shared_count))
        for index, name in list(enumerate(names))[shared_count:]:
            role = roles.get(index)
            indices.append(
                self._ensure_role_column(role)
                if role
                else self._ensure_unread_column(name, indices)
            )
        changes = {} if is_verbatim else dict(zip(indices, cells, strict=True))
        labels = get_row_labels(get_values_by_role(cells, columns))
        for name in "document", "speaker":
            if (label := getattr(record, name)) != labels[name]:
                changes[self._ensure_role_column(name)] = label or ""
        return self._merge_escaped_cells(
            dict(zip(indices, raw_cells, strict=True)) if is_verbatim else {}, changes
        )

    def serialize_header(self) -> list[str]:
        """Return the text of the title and the header. Call it after `collect_cells`."""
        title, delimiter = self._first_payload.get("title", ""), self._first_payload["delimiter"]
        verbatim_count = len(self._header.cells) if self._is_same_syntax else 0
        names = self._names[:verbatim_count] + list(
            map(escape_formula, self._names[verbatim_count:])
        )
        if self._is_same_syntax:
            return [
                title,
                patch_row(self._header, names, delimiter, has_quoted_header(self._first_payload)),
            ]
        rows = [row.cells for row in read_rows(title.splitlines(keepends=True), delimiter)]
        return [self._write_row(list(map(escape_formula, cells))) for cells in (*rows, names)]

    def serialize_row(self, source: SourceInfo, cells: Cells | None) -> list[str]:
        """Return the text of a result of `collect_cells`, between the row's blank rows."""
        texts = [(cells or {}).get(index, "") for index in range(len(self._names))]
        if source.format != NAME:
            return [self._write_row(texts)]
        payload = get_payload(source)
        raw, delimiter = payload["raw"], payload["delimiter"]
        before, after = payload["blank_rows"] if delimiter == self._delimiter else ("", "")
        if cells is None and len(self._names) == len(self._header.cells):
            return [before, raw, after]
        row, width = (
            parse_row(raw, delimiter),
            len(parse_header(payload["header"], delimiter).cells),
        )
        if cells is None:
            texts[: len(row.cells[:width])] = row.cells[:width]
        if not self._is_verbatim(source):
            raw = self._write_row(texts + list(map(escape_formula, row.cells[width:])))
        else:
            texts += row.cells[width:]
            padded_width = len(texts) if row.read_error else width
            if texts != row.cells + [""] * (padded_width - len(row.cells)):
                raw = patch_row(row, texts, delimiter, has_quoted_header(self._first_payload))
        return [before, raw, after]

    def _is_verbatim(self, source: SourceInfo) -> bool:
        """Return whether the row of `source` is from the text file that the output is a copy of."""
        is_same_file = self._is_same_syntax and _get_path(source) == self._path
        return is_same_file and self._has_same_columns(get_payload(source))

    def _has_same_columns(self, payload: Payload) -> bool:
        first_payload = self._first_payload
        return (
            payload["header"] == first_payload["header"]
            and payload["columns"] == first_payload["columns"]
        )

    def _ensure_role_column(self, role: str) -> int:
        """Return the index of the column for the key `role` of COLUMNS, adding it if needed."""
        if role not in self._columns:
            self._columns[role] = len(self._names)
            self._names.append(get_column_name(self._first_payload, role))
        return self._columns[role]

    def _ensure_unread_column(self, name: str, used_indices: Sequence[int]) -> int:
        """Return the index of an unread column `name` outside `used_indices`, or add one."""
        read_indices = self._columns.values()
        if any(self._names[index] == name for index in read_indices):
            name += "_Other"
        for index, existing_name in enumerate(self._names):
            if existing_name == name and index not in used_indices and index not in read_indices:
                return index
        self._names.append(name)
        return len(self._names) - 1

    def _merge_escaped_cells(self, verbatim_cells: Cells, new_cells: Cells) -> Cells:
        """Return `verbatim_cells` updated with `new_cells`, in which formulas are escaped."""
        list_index = self._columns.get(ESCAPED_ROLE, -1)
        new_cells = {index: cell for index, cell in new_cells.items() if index != list_index}
        escaped_keys = verbatim_cells.get(list_index, "").split()
        if not new_cells or not (
            escaped_keys or any(map(FORMULA_PATTERN.match, new_cells.values()))
        ):
            return verbatim_cells | new_cells
        column_keys = get_column_keys(self._names, self._columns)
        escaped_cells, escaped_list = escape_cells(new_cells, column_keys, escaped_keys)
        return (
            verbatim_cells | escaped_cells | {self._ensure_role_column(ESCAPED_ROLE): escaped_list}
        )

    def _build_cells(self, record: IGT, row_number: int) -> Cells:
        """Return the unescaped cells for a record of another format."""
        row = ExampleRow({}, self._first_payload["style"])
        values = {name: (getattr(record, name) or "").strip() for name in WHOLE_LINES}
        values["pos"] = row.separator.join((record.pos or "").split())
        values |= build_analysis_values(record, row)
        values |= {"document": record.document or "", "speaker": record.speaker or ""}
        values["id"] = self._create_id(record, row_number)
        if record.id and record.id != values["id"]:
            values["original_id"] = record.id
        if not values["text"]:
            values |= {"text": derive_text([record.morphemes or ""]), "derived": "text"}
        if record.is_segmented and not record.problem:
            # This also tells the reader that each item is a word, whatever its separators.
            values["conformance"] = "MORPHEME_ALIGNED"
        cells = {self._ensure_role_column(role): value for role, value in values.items() if value}
        if _LANGUAGE_COLUMN in self._names:
            cells[self._names.index(_LANGUAGE_COLUMN)] = _UNDETERMINED_LANGUAGE
        return cells

    def _create_id(self, record: IGT, row_number: int) -> str:
        """Return an unused identifier that has only the characters that CLDF allows."""
        if self._used_ids is None:
            rows = (unpack_row(get_payload(source)) for source in self._sources)
            self._used_ids = {
                get_values_by_role(cells, columns).get("id", "") for _, cells, columns in rows
            }
        identifier = re.sub(r"[^A-Za-z0-9_-]+", "_", record.id or str(row_number))
        while identifier in self._used_ids:
            identifier += f"-{row_number}"
        self._used_ids.add(identifier)
        return identifier

    def _write_row(self, cells: Sequence[str]) -> str:
        return format_row(
            cells, self._delimiter, self.newline, has_quoted_header(self._first_payload)
        )


def _get_path(source: SourceInfo) -> str:
    return (source.location or "").rpartition(":")[0]
