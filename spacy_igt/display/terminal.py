"""Formatting a record for a terminal."""

import shutil

from ..record.igt import IGT, format_interlinear


def format_record(record: IGT, width: int | None = None) -> str:
    """Return `record` as text in aligned columns, wrapped to `width` terminal cells.

    `width` defaults to the terminal's width. Output to a file or a pipe is then not wrapped.
    """
    return format_interlinear(record, width or shutil.get_terminal_size(fallback=(0, 0)).columns)
