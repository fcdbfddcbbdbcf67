"""Formatting text in aligned columns for a terminal."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

_COLUMN_SEPARATOR = "  "
_LEFT_TO_RIGHT_MARK = "\u200e"
_LINE_BREAK_PATTERN = re.compile("[\t-\r\x85\u2028\u2029]+")
_CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# An unterminated bidirectional embedding, override or isolate reorders the text after it.
_DIRECTION_CONTROL_PATTERN = re.compile("[\u202a-\u202e\u2066-\u2069]")
# wcwidth gives zero width to the character after a zero-width joiner, which suits only emoji.
_JOINER_BEFORE_LETTER = re.compile(r"\u200d(?=\w)")


def escape_control_characters(text: str) -> str:
    r"""Return `text` on one line, with each control character escaped, as in `\x1b`."""
    if text.isprintable():
        return text
    text = _DIRECTION_CONTROL_PATTERN.sub("", _LINE_BREAK_PATTERN.sub(" ", text))
    return _CONTROL_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def is_right_to_left(text: str) -> bool:
    """Return whether at least half of the letters of `text` are in a right-to-left script."""
    if text.isascii():
        return False
    directions = list(map(unicodedata.bidirectional, text))
    return directions.count("R") + directions.count("AL") >= max(directions.count("L"), 1)


def format_columns(rows: Sequence[Sequence[str]], width: int | None = None) -> list[str]:
    """Return a line for each of `rows`, with the cells aligned in columns.

    Columns that exceed `width` continue in another block of lines, after an empty line.
    """
    columns = [
        [escape_control_characters(cell) for cell in column] for column in zip(*rows, strict=True)
    ]
    lines: list[str] = []
    for block in _split_into_blocks(columns, width):
        if lines:
            lines.append("")
        for row in zip(*map(_pad_column, block), strict=True):
            line = _COLUMN_SEPARATOR.join(row).rstrip()
            # Only a column that exceeds `width` is wrapped, and it is alone in its block.
            lines += wrap_text(line, width) if len(block) == 1 else [line]
    return lines


def wrap_text(text: str, width: int | None = None) -> list[str]:
    """Wrap `text` to lines of at most `width` cells. Combining marks stay with their letter."""
    text = escape_control_characters(text)
    if not width or _measure_width(text) <= width:
        return [text]
    import wcwidth

    return wcwidth.wrap(text, width, break_on_hyphens=False)


def _split_into_blocks(columns: list[list[str]], width: int | None) -> Iterator[list[list[str]]]:
    block: list[list[str]] = []
    offset = 0
    for column in columns:
        column_width = max(map(_measure_width, column))
        if width and block and offset + column_width > width:
            yield block
            block, offset = [], 0
        block.append(column)
        offset += column_width + len(_COLUMN_SEPARATOR)
    yield block


def _pad_column(column: list[str]) -> list[str]:
    column_width = max(map(_measure_width, column))
    return [
        _isolate_direction(cell) + " " * (column_width - _measure_width(cell)) for cell in column
    ]


def _isolate_direction(cell: str) -> str:
    """Put left-to-right marks around a right-to-left `cell`, so that a terminal keeps the order."""
    return cell.join([_LEFT_TO_RIGHT_MARK] * 2) if is_right_to_left(cell) else cell


@lru_cache(1 << 12)
def _measure_width(text: str) -> int:
    if text.isascii():
        return len(text)
    import wcwidth  # Imported lazily, since every `spacy.load` imports this module.

    return wcwidth.wcswidth(_JOINER_BEFORE_LETTER.sub("", text))
