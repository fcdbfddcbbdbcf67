"""List every value in a file by its syntax alone, without knowing which tier means what."""

import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...util.collections import CACHE_SIZE
from ...util.delimited import MAX_TITLE_ROWS, detect_delimiter, read_rows
from ...util.files import read_lines
from ..common.base import Syntax
from .channels import ARCHIVE_PREFIX, GENERATED_NAME, NO_CHANNEL, Value

# Tables and CoNLL-U write a tab, a space and a pipe as `\t`, `\s` and `\p`.
_DELIMITER = re.compile(r"\\+[tsp]|[\s\-=~–•<>‹›‐‑−－꞊＝]")
_ALPHANUMERIC = re.compile(r"\d+|[^\W\d_]+")
_PLACEHOLDER = re.compile(r"[*_]|.*(\*\*|\?\?|__|%%).*")
_MARKER_LINE = re.compile(r"\s*\\(\S+)(.*)", re.DOTALL)
_CONLLU_COLUMNS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS")


class Entry(NamedTuple):
    """One token of a value."""

    channel: str
    """The tier, marker, column or key, as it is named in messages."""
    token: str
    times: tuple[str | None, ...] = ()
    """The start and end of a time-aligned annotation."""


class Inventory(NamedTuple):
    """The content of a file, or of one sentence's part of it."""

    entries: Counter[Entry]
    dangling_references: Counter[Entry]
    """The references to ids that do not exist, with the id as the token."""


@lru_cache(CACHE_SIZE)
def tokenize(value: str) -> tuple[str, ...]:
    """Split `value` into tokens that do not depend on its spacing, separators or normal form.

    `come out` and `come.out` both give `come` and `out`. A segment without letters or digits,
    such as `#`, is one token. Placeholders such as `***` give none.
    """
    tokens: list[str] = []
    for segment in _DELIMITER.split(unicodedata.normalize("NFC", value)):
        if alphanumeric := _ALPHANUMERIC.findall(segment):
            tokens += alphanumeric
        elif segment and not _PLACEHOLDER.fullmatch(segment):
            tokens.append(segment)
    return tuple(tokens)


def take_inventory(lines: Iterable[str], syntax: Syntax) -> Inventory:
    """Return the inventory of a text, given as `lines` that keep their line terminators."""
    lines = (line.removeprefix("\ufeff") for line in lines)
    dangling_references: Counter[Entry] = Counter()
    if syntax == "xml":
        from .xml_values import list_xml_values  # lxml is imported on first use.

        values, references = list_xml_values("".join(lines))
        dangling_references.update(Entry(*reference) for reference in references)
    else:
        values = _VALUE_ITERATORS[syntax](lines)
    entries = Counter(
        Entry(channel, token, times)
        for channel, value, times in values
        for token in tokenize(value)
    )
    return Inventory(entries, dangling_references)


def take_text_inventory(text: str, syntax: Syntax) -> Inventory:
    """Return the inventory of `text`."""
    return take_inventory([text] if syntax == "xml" else io.StringIO(text, newline=""), syntax)


def take_file_inventory(path: Path, syntax: Syntax, encoding: str | None) -> Inventory:
    """Return the inventory of the file at `path`. XML may declare its own `encoding`."""
    if syntax == "xml":
        from ..common.xmlfile import get_declared_encoding

        encoding = encoding or get_declared_encoding(path)
    return take_inventory(read_lines(path, encoding), syntax)


def _iter_marker_values(lines: Iterable[str]) -> Iterator[Value]:
    marker = None
    for line in lines:
        if match := _MARKER_LINE.match(line):
            marker, line = match.groups()
        elif line.isspace() or line.startswith("#"):
            marker = None
        if marker is None:
            yield NO_CHANNEL, line, ()
        elif not GENERATED_NAME.fullmatch(marker):
            yield f"\\{marker.lower().removeprefix(ARCHIVE_PREFIX)}", line, ()


def _iter_table_values(lines: Iterable[str]) -> Iterator[Value]:
    all_lines = list(lines)
    rows = [row.cells for row in read_rows(all_lines, detect_delimiter(all_lines))]
    header = max(rows[:MAX_TITLE_ROWS], key=lambda row: sum(map(bool, row)), default=[])
    for row in (row for row in rows if row is not header):
        for index, cell in enumerate(row):
            name = header[min(index, len(header) - 1)].strip() if header else ""
            if not GENERATED_NAME.fullmatch(name):
                yield f"column '{name.removeprefix(ARCHIVE_PREFIX)}'", cell, ()


def _iter_conllu_values(lines: Iterable[str]) -> Iterator[Value]:
    for line in lines:
        if line.startswith("#"):
            key, has_value, value = line[1:].partition("=")
            if not has_value:
                yield "comments", key, ()
            elif not GENERATED_NAME.fullmatch(key.strip()):
                yield f"comment '{key.strip().removeprefix(ARCHIVE_PREFIX)}'", value, ()
            continue
        cells = line.rstrip("\r\n").split("\t")[1:]
        for name, cell in zip(_CONLLU_COLUMNS, cells, strict=False):
            # Token numbers change when words are joined or split, so only their presence counts.
            value = re.sub(r"\d+(\.\d+)?", "0", cell) if name in ("HEAD", "DEPS") else cell
            yield f"column {name}", value, ()
        for attribute in "|".join(cells[len(_CONLLU_COLUMNS) :]).split("|"):
            key, has_value, value = attribute.partition("=")
            key = key.removeprefix(ARCHIVE_PREFIX)
            if not has_value:
                yield "column MISC", key, ()
            elif key in _CONLLU_COLUMNS:
                yield f"column {key}", value, ()
            elif not GENERATED_NAME.fullmatch(key):
                yield f"MISC key '{key}'", value, ()


def _iter_json_values(lines: Iterable[str]) -> Iterator[Value]:
    for line in lines:
        try:
            members = json.loads(line).items()
        except (ValueError, AttributeError, RecursionError):
            yield NO_CHANNEL, line, ()
            continue
        for key, value in members:
            if not GENERATED_NAME.fullmatch(key):
                yield f"key '{key}'", " ".join(_iter_scalars(value)), ()


def _iter_scalars(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif value is not None:
            yield str(value)


_VALUE_ITERATORS: Mapping[str, Callable[[Iterable[str]], Iterable[Value]]] = {
    "markers": _iter_marker_values,
    "table": _iter_table_values,
    "conllu": _iter_conllu_values,
    "json": _iter_json_values,
}
