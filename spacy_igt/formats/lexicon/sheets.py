"""Read and write the cells of spreadsheet files as text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ...util.delimited import FORMULA_ESCAPE, FORMULA_PATTERN, Row, format_row
from ...util.errors import FormatError
from ...util.files import MAX_FILE_SIZE, PathLike, replace_atomically, translate_os_errors
from ..common.markers import BOM

_DELIMITERS_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}
# An apostrophe is also a letter: `'-` alone is a prefix.
_NEEDS_ESCAPE_PATTERN = re.compile(f"{FORMULA_ESCAPE}*{FORMULA_PATTERN.pattern}.")
_QUOTED_FORMULA_PATTERN = re.compile('="([^"]*)"')
# A spreadsheet parses a form with a tone number, such as `-ma3`, as a cell reference.
_CELL_REFERENCE_PATTERN = re.compile(r"=-?[A-Z]{1,3}\d+")
# Error values are localized: #NAME?, #¿NOMBRE?, #ИМЯ?.
_ERROR_VALUE_PATTERN = re.compile(r"#[^\sa-z]+[?!]|#N/A|Err:\d{3}")


class Sheet(NamedTuple):
    """One table of a file."""

    name: str
    """The file's path, and the sheet's title if the file has several."""
    rows: list[Row]


class CoercedCell(str):
    """A cell whose input a spreadsheet has converted to a date or a formula result."""


def recover_cell_text(cell: str) -> str | None:
    """Return the text that was entered in `cell`, or None if a spreadsheet has destroyed it."""
    text = cell.strip()
    if isinstance(cell, CoercedCell) or _ERROR_VALUE_PATTERN.fullmatch(text):
        return None
    if quoted := _QUOTED_FORMULA_PATTERN.fullmatch(text):
        return quoted[1].strip()
    return (
        text[1:].strip()
        if text.startswith(FORMULA_ESCAPE) and _NEEDS_ESCAPE_PATTERN.match(text, 1)
        else text
    )


def read_workbook(path: Path) -> list[Sheet]:
    """Return the visible sheets. Raises FormatError if the workbook is invalid or too large."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_FILE_SIZE:
            with warnings.catch_warnings(action="ignore"):  # The warnings concern styles.
                return list(_iter_sheets(path))
    except Exception as error:  # openpyxl raises arbitrary exceptions on a corrupt file.
        raise FormatError(
            f"{path} cannot be read as an .xlsx workbook ({error}); save it as .xlsx or as CSV."
        ) from None
    raise FormatError(f"{path} unpacks to over the limit of {MAX_FILE_SIZE:,} bytes; split it.")


def _iter_sheets(path: Path) -> Iterator[Sheet]:
    from openpyxl import load_workbook

    # One view has the formulas, and the other their results.
    formula_book, result_book = (
        load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=data_only)
        for data_only in (False, True)
    )
    with closing(formula_book), closing(result_book):
        for formula_sheet, result_sheet in zip(
            formula_book.worksheets, result_book.worksheets, strict=True
        ):
            if result_sheet.sheet_state != "visible":
                continue
            formula_sheet.reset_dimensions()  # Some programs state a wrong size.
            result_sheet.reset_dimensions()
            pairs = zip(formula_sheet.values, result_sheet.values, strict=True)
            rows = [
                Row(row_number, "", list(map(_convert_cell, *pair)))
                for row_number, pair in enumerate(pairs, start=1)
            ]
            yield Sheet(
                f"{path}[{result_sheet.title}]" if result_book.worksheets[1:] else str(path), rows
            )


def _convert_cell(raw_value: Any, displayed_value: Any) -> str:
    """Return a cell as text, given its stored value or formula, and its evaluated value."""
    if displayed_value is None:
        # The cell was never evaluated, so a program wrote it as text, such as `=ke`.
        return (
            raw_value
            if isinstance(raw_value, str) and re.fullmatch(r"=[^\s(!$]+", raw_value)
            else ""
        )
    if isinstance(displayed_value, datetime.date | datetime.time | datetime.timedelta):
        return CoercedCell(displayed_value)
    if displayed_value == 0 and _CELL_REFERENCE_PATTERN.fullmatch(str(raw_value)):
        return CoercedCell(raw_value)
    if isinstance(displayed_value, bool):
        return str(displayed_value).lower()
    return str(
        int(displayed_value)
        if isinstance(displayed_value, float) and displayed_value.is_integer()
        else displayed_value
    )


def check_table_name(path: PathLike) -> None:
    """Raise FormatError if `write_table` does not support the suffix of `path`."""
    if Path(path).suffix.lower() not in (*_DELIMITERS_BY_SUFFIX, ".xlsx"):
        raise FormatError(f"{path}: unsupported table suffix. Expected .csv, .tsv or .xlsx.")


def write_table(path: PathLike, rows: Iterable[Sequence[str | int]]) -> None:
    """Write `rows` as CSV, TSV or `.xlsx`, so that no text is evaluated as a formula."""
    check_table_name(path)
    path = Path(path)
    with translate_os_errors(path, "written"), replace_atomically(path) as staged_path:
        if delimiter := _DELIMITERS_BY_SUFFIX.get(path.suffix.lower()):
            lines = (
                format_row([_escape_formula(str(cell)) for cell in row], delimiter, "\n")
                for row in rows
            )
            # Without the BOM, Excel decodes UTF-8 as a legacy encoding.
            staged_path.write_bytes((BOM + "".join(lines)).encode())
        else:
            _write_workbook(staged_path, rows)


def _escape_formula(text: str) -> str:
    return FORMULA_ESCAPE + text if _NEEDS_ESCAPE_PATTERN.match(text) else text


def _write_workbook(path: Path, rows: Iterable[Sequence[str | int]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook()
    for row_number, row in enumerate(rows, start=1):
        for column_number, value in enumerate(row, start=1):
            cell = workbook.active.cell(row_number, column_number)
            if isinstance(value, str):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
                # The text format also prevents coercion of later input in an empty cell.
                cell.data_type, cell.number_format = "s", "@"
            else:
                cell.value = value
    workbook.save(path)
