"""The syntax of one CoNLL-U sentence: its comments, rows and MISC attributes."""

import re
from collections.abc import Iterator

from ..common.markers import BOM, detect_newline

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
COLUMN_COUNT = 10
UNSPECIFIED = "_"
_LEADING_BLANK_LINES_PATTERN = re.compile(rf"{BOM}?(?:\s*[\r\n])?")
_LINE_BREAK_PATTERN = re.compile(r"\r\n|\r|\n")
_UNESCAPED = {"\\\\": "\\", "\\p": "|", "\\s": " "}


class Row:
    """A syntactic word, a multiword range or an empty node. MISC keys are case-insensitive."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = cells

    @classmethod
    def from_form(cls, form: str) -> "Row":
        """Return a word row that has only `form`. `Block.renumber_rows` sets its ID."""
        return cls(["0", form, *[UNSPECIFIED] * (COLUMN_COUNT - 2)])

    @property
    def is_word(self) -> bool:
        """Whether the ID is an integer, unlike the range `1-2` and the empty node `1.1`."""
        return self.cells[ID].isdecimal()

    def iter_attributes(self) -> Iterator[tuple[str, str]]:
        """Yield the key and the escaped value of each MISC attribute."""
        for attribute in self._split_misc():
            key, _, value = attribute.partition("=")
            yield key, value

    def get_attributes(self) -> dict[str, str]:
        """Return the escaped MISC values by lowercase key. The last of a repeated key counts."""
        return {key.lower(): value for key, value in self.iter_attributes()}

    def set_attribute(self, key: str, escaped_value: str) -> None:
        """Set a MISC attribute, keeping its position and spelling. An empty value removes it."""
        attributes = self._split_misc()
        keys = [attribute.partition("=")[0] for attribute in attributes]
        indices = [index for index, name in enumerate(keys) if name.lower() == key.lower()]
        index, key = (indices[-1], keys[indices[-1]]) if indices else (len(keys), key)
        attributes[index : index + 1] = [f"{key}={escaped_value}"] if escaped_value else []
        self.cells[MISC] = "|".join(attributes) or UNSPECIFIED

    def _split_misc(self) -> list[str]:
        misc = self.cells[MISC]
        return [] if misc in ("", UNSPECIFIED) else misc.split("|")


class Block:
    """The mutable lines of one sentence, parsed from `raw`."""

    def __init__(self, raw: str = "") -> None:
        leading = _LEADING_BLANK_LINES_PATTERN.match(raw)
        assert leading is not None
        body = raw[leading.end() :]
        lines = [line for line in _LINE_BREAK_PATTERN.split(body) if line.strip()]
        self._prefix, self._newline = leading[0], detect_newline(raw)
        self._suffix = body[body.rindex(lines[-1]) + len(lines[-1]) :] if lines else ""
        self._comment_lines = [line for line in lines if line.startswith("#")]
        self.rows = [Row(line.split("\t")) for line in lines if not line.startswith("#")]

    @property
    def word_rows(self) -> list[Row]:
        """The rows of the syntactic words."""
        return [row for row in self.rows if row.is_word]

    def find_syntax_error(self) -> str | None:
        """Return a description of the first row that does not have COLUMN_COUNT columns."""
        counts = (len(row.cells) for row in self.rows if len(row.cells) != COLUMN_COUNT)
        if count := next(counts, None):
            return f"a row has {count} columns and not {COLUMN_COUNT}; separate them with tabs"
        return None

    def get_comments(self) -> dict[str, str]:
        """Return the comments' values by lowercase key. The last of a repeated key counts."""
        return dict(map(_parse_comment, self._comment_lines))

    def set_comment(self, key: str, value: str | None) -> None:
        """Set the comment with the lowercase `key`. An empty `value` removes it."""
        value = " ".join((value or "").split())
        comments = list(map(_parse_comment, self._comment_lines))
        index = max((i for i, (name, _) in enumerate(comments) if name == key), default=None)
        if index is None:
            self._comment_lines += [f"# {key} = {value}"] if value else []
        elif comments[index][1].split() != value.split():
            prefix = self._comment_lines[index].partition("=")[0].rstrip()
            self._comment_lines[index : index + 1] = [f"{prefix} = {value}"] if value else []

    def renumber_rows(self) -> None:
        """Number the rows from 1. The block must have no ranges, empty nodes or dependencies."""
        for number, row in enumerate(self.rows, 1):
            row.cells[ID] = str(number)

    def serialize(self, newline: str | None = None) -> str:
        """Return the text, with the original blank lines. `newline` is for a new block."""
        lines = [*self._comment_lines, *("\t".join(row.cells) for row in self.rows)]
        suffix = newline * 2 if newline else self._suffix
        return self._prefix + (newline or self._newline).join(lines) + suffix


def escape_value(value: str, *, keep_spaces: bool = False) -> str:
    """Return `value` as a MISC value, with escapes for backslashes, pipes and spaces."""
    value = value.replace("\\", "\\\\").replace("|", "\\p")
    return value if keep_spaces else value.replace(" ", "\\s")


def unescape_value(value: str) -> str:
    """Return the text that the MISC value `value` stands for."""
    return re.sub(r"\\[\\ps]", lambda match: _UNESCAPED[match[0]], value)


def _parse_comment(line: str) -> tuple[str, str]:
    key, _, value = line[1:].partition("=")
    return key.strip().lower(), value.strip()
