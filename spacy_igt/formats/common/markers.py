"""Parse and edit backslash-marked fields, preserving the exact text of their lines."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .base import logger

BOM = "\ufeff"
_LINE_PATTERN = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_BREAK_PATTERN = re.compile(r"\r\n|\r|\n")
_MARKER_PATTERN = re.compile(rf"[{BOM}\s]*\\(\S+)")
# Twice as fast as the NamedTuple constructor, which matters because it runs for every line.
_new_tuple = tuple.__new__


class Field(NamedTuple):
    """A marker with its content."""

    marker: str
    """In lower case and without its backslash. Empty for blank lines, titles and comments."""
    raw: str
    """The marker's line and its continuation lines, with their line terminators."""
    line_number: int = 0

    @property
    def value(self) -> str:
        """The content without the marker, joined into one line."""
        if self.raw[:1] == "\\" and self.marker:
            content = self.raw[len(self.raw.split(None, 1)[0]) :].strip()
        else:
            content = _MARKER_PATTERN.sub("", self.raw, count=1).strip()
        if "\n" not in content and "\r" not in content:
            return content
        return " ".join(filter(None, (line.strip() for line in _LINE_PATTERN.findall(content))))

    @property
    def is_blank(self) -> bool:
        """Whether the field consists only of whitespace."""
        return not self.raw.strip()


def split_fields(text: str) -> list[Field]:
    """Split `text` into fields, whose `raw` texts concatenate to `text`."""
    return list(iter_fields(io.StringIO(text, newline="")))


def iter_fields(lines: Iterable[str]) -> Iterator[Field]:
    """Yield the fields in `lines`. Their `raw` texts concatenate to the same text as `lines`."""
    marker, raw, start_line = "", "", 0
    continuation: list[str] = []
    for line_number, line in enumerate(lines, start=1):
        match = _MARKER_PATTERN.match(line)
        if marker and not match and not line.isspace() and not line.startswith("#"):
            continuation.append(line)
            continue
        if continuation:
            raw += "".join(continuation)
            continuation.clear()
        if raw:
            yield _new_tuple(Field, (marker, raw, start_line))
        marker, raw, start_line = match[1].lower() if match else "", line, line_number
    if raw:
        yield Field(marker, raw + "".join(continuation), start_line)


def make_field(marker: str, value: str, newline: str) -> Field:
    """Return a single-line field, so that a line break in `value` cannot start another field."""
    return Field(marker, f"\\{marker} {' '.join(value.splitlines())}".rstrip() + newline)


def replace_value(field: Field, value: str, newline: str) -> Field:
    """Return `field` with `value` on one line, preserving its marker and indentation."""
    match = _MARKER_PATTERN.match(field.raw)
    assert match is not None
    line = f"{match[0]} {_LINE_BREAK_PATTERN.sub(' ', value)}".rstrip(" \t")
    return field._replace(raw=line + newline)


def get_bom(text: str) -> str:
    """Return the byte order mark at the start of `text`, or "" if it has none."""
    return BOM if text.startswith(BOM) else ""


def detect_newline(text: str) -> str:
    """Return the first line terminator in `text`, or a line feed if it has none."""
    match = re.search(r"\r\n|\r|\n", text)
    return match[0] if match else "\n"


def join_fields(fields: Iterable[Field], newline: str) -> str:
    """Concatenate `fields`, adding `newline` to any unterminated field but the last."""
    raw_texts = [field.raw for field in fields]
    terminated = [raw if raw.endswith(("\r", "\n")) else raw + newline for raw in raw_texts[:-1]]
    return "".join(terminated + raw_texts[-1:])


def is_unmarked(field: Field) -> bool:
    """Return whether `field` is text that has no marker and is not a comment."""
    return not field.marker and not field.is_blank and not field.raw.lstrip().startswith("#")


def report_unmarked_lines(path: Path, line_numbers: Sequence[int]) -> None:
    """Log a warning that the lines of `path` at `line_numbers` were not read, if there are any."""
    if line_numbers:
        logger.warning(
            "%s: lines with no marker are not read: %d, such as line %d.",
            path,
            len(line_numbers),
            line_numbers[0],
        )


def is_dictionary(text: str) -> bool:
    """Return whether the records in the marked `text` are lexemes and not sentences."""
    # A table's header may have markers too, but on one line.
    markers = [field.marker for field in split_fields(text) if "\\ge" not in field.value]
    return markers.count("lx") > sum(map(markers.count, ("ref", "tx", "t")))
