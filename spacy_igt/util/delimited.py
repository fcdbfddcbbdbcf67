"""Reading and writing CSV and other delimited text, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
# A spreadsheet evaluates a cell that starts like this, unless an apostrophe precedes it.
FORMULA_PATTERN = re.compile(r"\s*[=+\-@]")
FORMULA_ESCAPE = "'"


class Row(NamedTuple):
    """A row's one-based line number, exact text and cells, and its syntax error if it has one."""

    line: int
    raw: str
    cells: list[str]
    read_error: str | None = None


def normalize_column_name(name: str) -> str:
    """Return `name` case-folded, without whitespace, underscores and hyphens."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def read_rows(lines: Sequence[str], delimiter: str, start: int = 0) -> Iterator[Row]:
    """Yield the rows from `lines[start]` on. A stray quotation mark affects only its own line."""
    while start < len(lines):
        remaining_lines = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(remaining_lines, delimiter=delimiter, strict=True)
        try:
            cells = next(reader)
            row_lines = lines[start : start + reader.line_num]
            # Quoted speech may span several lines, each of which is a complete row.
            if len(row_lines) > 1 and {line.count(delimiter) + 1 for line in row_lines} == {
                len(cells)
            } != {1}:
                row_lines, cells = row_lines[:1], row_lines[0].rstrip("\r\n").split(delimiter)
            row = Row(start + 1, "".join(row_lines), cells)
            start += len(row_lines)
        except csv.Error as error:
            cells = lines[start].rstrip("\r\n").split(delimiter)
            row = Row(start + 1, lines[start], cells, f"the row is not valid CSV ({error})")
            start += 1
        yield row


def find_header(
    lines: Iterable[str], is_header: Callable[[list[str]], bool], delimiters: str = DELIMITERS
) -> tuple[str, Row] | None:
    """Return the delimiter and the first row whose cells satisfy `is_header`, or None.

    Each of `delimiters` is tried on the first MAX_TITLE_ROWS `lines`, since a title may precede it.
    """
    for line_number, line in enumerate(islice(lines, MAX_TITLE_ROWS), start=1):
        for delimiter in delimiters:
            row = next(read_rows([line], delimiter))
            if is_header(row.cells):
                return delimiter, row._replace(line=line_number)
    return None


def detect_delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter that splits the most `lines`; on a tie, the one that occurs earliest."""

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        rows = read_rows(lines[: 5 * MAX_TITLE_ROWS], delimiter)
        first_cells = [row.cells[0] for row in rows if len(row.cells) > 1]
        return len(first_cells), -sum(map(len, first_cells))

    return max(DELIMITERS, key=score_delimiter)


def format_row(cells: Sequence[str], delimiter: str, newline: str, quote_all: bool = False) -> str:
    """Return `cells` as a row that ends in `newline`, quoted where necessary or if `quote_all`."""
    buffer = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    # `csv` quotes cells that contain a character of `lineterminator`, so it must have both.
    csv.writer(buffer, delimiter=delimiter, lineterminator="\r\n", quoting=quoting).writerow(cells)
    return buffer.getvalue().removesuffix("\r\n") + newline


def patch_row(row: Row, cells: Sequence[str], delimiter: str, quote_all: bool = False) -> str:
    """Return the text of `row` with `cells`. It keeps its line end and each cell's quoting."""
    body = row.raw.rstrip("\r\n")
    newline, texts, offset = row.raw[len(body) :], [], 0
    for old_cell, cell in zip_longest(row.cells, cells):
        is_quoted = quote_all
        if old_cell is not None:
            is_quoted = body.startswith('"', offset)
            old_text = _quote_cell(old_cell) if is_quoted else old_cell
            if not body.startswith(old_text, offset):  # It has a stray quotation mark.
                return format_row(cells, delimiter, newline, quote_all)
            offset += len(old_text) + len(delimiter)
        if cell is not None:
            needs_quotes = cell != old_cell and any(char in cell for char in f'"\r\n{delimiter}')
            texts.append(_quote_cell(cell) if is_quoted or needs_quotes else cell)
    return delimiter.join(texts) + newline


def _quote_cell(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def format_safe_table(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    """Return `rows` as delimited text, with an apostrophe before each formula-like cell."""
    texts = (["" if cell is None else str(cell) for cell in row] for row in rows)
    escaped_rows = (
        [FORMULA_ESCAPE + cell if FORMULA_PATTERN.match(cell) else cell for cell in row]
        for row in texts
    )
    return "".join(format_row(row, delimiter, "\n") for row in escaped_rows)
