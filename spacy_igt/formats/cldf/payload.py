"""The payload of a record that was read from a table."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from ...record.source import SourceInfo
from ...util.delimited import Row, read_rows
from ..common.markers import BOM
from .tiers import COLUMNS

NAME = "cldf"
Unit = Literal["cell", "word", "morph"]


class Style(TypedDict):
    """The conventions of a table's lists of forms and glosses."""

    separator: str
    has_tabs: NotRequired[bool]
    is_segmented: bool
    has_graid: bool


class Dependant(NamedTuple):
    """A column, other than the forms and glosses, that has an item for each unit of a row.

    Payloads store the fields by position, so their order must not change.
    """

    column_index: int
    separator: str
    unit: Unit
    """`cell` stands for an item of the list of forms, which may be a placeholder."""
    filler: str
    """The item under a unit that has no value."""
    is_segmented: bool
    """Whether an item has a part for each morph of its unit, as `casa-ABL` has."""


class Payload(TypedDict):
    """One row, and what its table shares. Version 0.4.0 stored none of the optional keys."""

    header: str
    """The exact text of the header row, after any byte order mark."""
    delimiter: str
    is_tsv: bool
    columns: Mapping[str, int]
    """The index of the column for each key of COLUMNS that the header has."""
    style: Style
    described: Sequence[Any]
    """The `columns`, `separator` and `delimiter` of the TableInfo, in that order."""
    mark_names: Mapping[str, str]
    """The names of the marker and archive columns that derive from the gloss column's name."""
    raw: str
    """The exact text of the row."""
    title: str
    """The text above the header, in the first row's payload."""
    blank_rows: Sequence[str]
    """The text of the blank rows before and after the row."""
    dependants: NotRequired[Sequence[Sequence[Any]]]
    """The fields of each Dependant."""
    labels: NotRequired[Sequence[str | None]]
    """The document and the speaker that the row names."""
    added_cells: NotRequired[Mapping[str, str]]
    """The cells that an edit has set in columns that the header lacks, by their key in COLUMNS."""


def get_payload(source: SourceInfo) -> Payload:
    """Return the payload of `source`, which must be of this format."""
    return cast(Payload, source.payload)


def parse_row(raw: str, delimiter: str) -> Row:
    """Return the first row of `raw`, which has no cells if `raw` is empty."""
    lines = list(io.StringIO(raw.removeprefix(BOM), newline=""))
    return next(read_rows(lines, delimiter), Row(0, "", []))


@lru_cache(8)
def parse_header(raw: str, delimiter: str) -> Row:
    """Like `parse_row`, but cached, since all the rows of a table share their header."""
    return parse_row(raw, delimiter)


def get_column_name(payload: Payload, role: str) -> str:
    """Return the name for a new column with the key `role` of COLUMNS."""
    return payload.get("mark_names", {}).get(role, COLUMNS[role][0])


def unpack_row(payload: Payload) -> tuple[list[str], list[str], dict[str, int]]:
    """Return the column names, a cell for each, and the index of each role, with `added_cells`."""
    names = list(parse_header(payload["header"], payload["delimiter"]).cells)
    cells = parse_row(payload["raw"], payload["delimiter"]).cells[: len(names)]
    cells += [""] * (len(names) - len(cells))
    columns = dict(payload["columns"])
    for role, cell in payload.get("added_cells", {}).items():
        columns[role] = len(names)
        names.append(get_column_name(payload, role))
        cells.append(cell)
    return names, cells, columns
