"""Grams: the grammatical labels in a gloss, as opposed to the stems that translate a word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from string import digits

from ..util.collections import BoundedCache
from ..util.delimited import find_header, normalize_column_name, read_rows
from ..util.errors import FormatError
from ..util.files import read_text
from .leipzig import normalize_form, split_segments

_PART_PATTERN = re.compile(r"[^.:;_\\/>()\[\]+,]+")
_PERSON_GRAM_PATTERN = re.compile(r"\$.+|[1-4]+(sg?|pl?|du?|ns)?([a-z]{1,4})?")
_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ", "ABCDEFGHIJKLMNOPQRSTUVWYZ")
_GRAM_VARIANT_PATTERN = re.compile(r"[A-Z]{3,}\d*[a-z]{1,2}")
# In lower case these are often words of an English or Spanish translation.
_AMBIGUOUS_GRAM_PATTERN = re.compile(
    "a|act|active|add|all|ant|art|con|del|dual|el|exist|focus|future|habit|ill|in|mid|on|part"
    "|pass|passive|past|pot|red|res|sing|super|to|top"
)


def split_gloss_parts(gloss: str) -> list[str]:
    """Split `gloss` at its inner punctuation: `go.out:PST` gives `go`, `out` and `PST`."""
    return _PART_PATTERN.findall(gloss)


def select_main_stem(stems: Iterable[str]) -> str:
    """Return the longest of `stems`, which carries the meaning in `be.afraid`, or "" if empty."""
    return max(stems, key=len, default="")


def to_uppercase_gram(gram: str) -> str:
    """Return `gram` in upper case, with small capitals converted and a leading `$` removed."""
    return unicodedata.normalize("NFC", gram.strip()).translate(_SMALL_CAPITALS).upper().lstrip("$")


def get_standard_gram(gram: str) -> str:
    """Return the standard spelling of `gram`: `PST` for `past` and `PST2`.

    A gram that is not on the built-in list is only converted to upper case.
    """
    name = to_uppercase_gram(gram)
    row = _load_builtin_grams().get(name) or _load_builtin_grams().get(name.rstrip(digits))
    return row["gram"] if row else name


class GramList:
    """The built-in grams and a user's custom ones, each with its domain.

    custom_grams: The domain of each additional gram. None removes a built-in gram.
    """

    def __init__(self, custom_grams: Mapping[str, str | None] | None = None) -> None:
        self.custom_grams = dict(custom_grams or {})
        self._domains = {
            name: row["domain"] for name, row in _load_builtin_grams().items()
        } | self.custom_grams
        self._splits = BoundedCache(self._split)

    def get_domain(self, gram: str) -> str | None:
        """Return the domain of `gram`, such as `case` or `tense`, or None if it is not listed."""
        return self._domains.get(to_uppercase_gram(gram))

    def split(self, gloss: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the stems and the grams of `gloss`."""
        return self._splits[gloss]

    def get_main_stem(self, gloss: str) -> str:
        """Return the normalized main stem of `gloss`, or "" if it has only grams."""
        return normalize_form(select_main_stem(self.split(gloss)[0]))

    def _split(self, gloss: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        gloss_parts = split_gloss_parts(gloss)
        stems = [part for part in gloss_parts if not self.is_gram(part)]
        # A listed part that is also a word is a gram in `3sg.top`, but not in `hill.top`.
        if len(stems) < len(gloss_parts) and all(map(self.get_domain, stems)):
            stems = []
        return tuple(stems), tuple(part for part in gloss_parts if part not in stems)

    def iter_spans(self, gloss_word: str) -> Iterator[tuple[str, bool]]:
        """Yield consecutive spans of `gloss_word` for typesetting, and whether each is a gram."""
        for segment in split_segments(gloss_word):
            grams, rest = self.split(segment)[1], segment
            for part in split_gloss_parts(segment):
                before, _, rest = rest.partition(part)
                yield from ((before, False), (part, part in grams))
            yield rest, False

    def is_gram(self, part: str, is_affix: bool = False) -> bool:
        """Return whether `part` of a gloss is a gram, regardless of the other parts.

        is_affix: Whether it glosses an affix, in which case a word such as `past` is a gram too.
        """
        if part == "I":  # the English pronoun
            return False
        if part.translate(_SMALL_CAPITALS).isupper():
            return True
        if _PERSON_GRAM_PATTERN.fullmatch(part):
            return True
        if self.get_domain(part) is None:
            return to_uppercase_gram(part) not in self.custom_grams and bool(
                _GRAM_VARIANT_PATTERN.fullmatch(part)
            )
        if not _AMBIGUOUS_GRAM_PATTERN.fullmatch(part):
            return True
        # `go-past` has a gram, but `3SG-sing` has a word.
        return is_affix and part == _load_builtin_grams().get(to_uppercase_gram(part), {}).get(
            "meaning"
        )


def list_builtin_grams() -> list[str]:
    """Return every spelling on the built-in gram list, in upper case."""
    return list(_load_builtin_grams())


def read_grams(path: Path) -> dict[str, str]:
    """Return the domain of each gram in the table at `path`, such as ODIN's gram list.

    Raise FormatError if the file is missing or lacks the columns `gram` and `domain`.
    """
    domains: dict[str, str] = {}
    for row in _read_table(path):
        domains.setdefault(to_uppercase_gram(row["gram"]), row.get("domain", "").lower())
    return domains


def _read_table(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise FormatError(f"The gram list {path} does not exist; check the path.")
    lines = read_text(path).removeprefix("\ufeff").splitlines()
    header_match = find_header(
        lines, lambda cells: {"gram", "domain"} <= set(map(normalize_column_name, cells))
    )
    if not header_match:
        raise FormatError(
            f"{path}: a gram list needs a header row with the columns gram and domain."
        )
    delimiter, header = header_match
    names = list(map(normalize_column_name, header.cells))
    cells = (map(str.strip, row.cells) for row in read_rows(lines, delimiter, header.line))
    rows = (dict(zip(names, row_cells, strict=False)) for row_cells in cells)
    return [row for row in rows if row.get("gram")]


@cache
def _load_builtin_grams() -> dict[str, dict[str, str]]:
    """Return the row of the built-in table for each spelling."""
    rows = _read_table(Path(__file__).with_name("grams.tsv"))
    return {name: row for row in rows for name in (row["gram"], *row.get("spellings", "").split())}
