"""Read an Excel workbook of sentences, treating each sheet as a table. Read-only."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..record.igt import IGT
from ..util.delimited import format_row
from ..util.errors import FormatError
from . import cldf
from .common.base import Format, ReadOptions, logger
from .common.file_types import is_workbook
from .lexicon.sheets import Sheet, read_workbook


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path`, whose text starts with `head`, is an `.xlsx` workbook."""
    return head.startswith("PK") and is_workbook(path)


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each row. If several sheets have sentences, each sheet is a document."""
    sheets, errors = {}, []
    for sheet in read_workbook(path):
        try:
            if text := _render_csv(sheet):
                sheets[sheet.name] = list(cldf.read_text_as_table(path, text, options))
        except FormatError as error:
            errors.append((sheet.name, error))
    if not sheets:
        raise errors[0][1] if errors else FormatError(f"{path} is empty; check that it was saved.")
    for name, _ in errors:
        logger.warning("%s: skipped, since it has no column of sentences.", name)
    for name, records in sheets.items():
        title = name.removeprefix(str(path)).strip(" ,:[]") if len(sheets) > 1 else None
        yield from (replace(record, document=record.document or title) for record in records)


def _render_csv(sheet: Sheet) -> str:
    rows = {row.line: row.cells for row in sheet.rows if any(map(str.strip, row.cells))}
    return "".join(
        format_row(rows.get(line_number, []), ",", "\n")
        for line_number in range(1, max(rows, default=0) + 1)
    )


FORMAT = Format(
    name="xlsx",
    suffixes=(".xlsx",),
    matches_file=matches_file,
    read=read,
    default_output_format=cldf.NAME,
)
