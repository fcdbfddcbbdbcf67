"""Detect the columns of a table of morphemes and glosses, and read its rows as entries."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...record.details import Entry
from ...record.leipzig import is_unknown, normalize_form, strip_diacritics
from ...util.delimited import (
    MAX_TITLE_ROWS,
    Row,
    detect_delimiter,
    find_header,
    normalize_column_name,
    read_rows,
)
from ...util.errors import FormatError, format_count
from ...util.files import read_text
from ..common.base import logger
from ..common.markers import BOM
from ..common.tier_selection import report_lexicon_choice
from .affixes import add_affix_delimiters
from .sheets import Sheet, recover_cell_text

# The accepted names of each column, in order of preference and in normalized form.
_FORM_NAMES = (
    *("morpheme", "morph", "form", "lexemeform", "lexeme", "lexicalunit", "headword", "lx"),
    *("morphem", "morfema", "forma", "forme", "lemma", "entry", "citationform", "word"),
    *("stem", "root", "affix", "vernacular", "source"),
)
_GLOSS_NAMES = ("gloss", "glosse", "glosa", "glose", "ge")
_MEANING_NAMES = ("meaning", "english", "translation", "sense", "definition")
_FORCE_NAMES = ("force", "forced", "always")
_TYPE_NAMES = ("morphtype", "morphemetype", "type")
_OTHER_COLUMN_NAMES = (
    *_FORCE_NAMES,
    *_TYPE_NAMES,
    "pos",
    "partofspeech",
    "category",
    "note",
    "comment",
    "frequency",
)
# Boolean values, as spreadsheets in several languages write them.
_TRUE_VALUES = {"yes", "y", "x", "1", "true", "force", "forced", "always", "✓", "✔"}
_TRUE_VALUES |= {"ja", "oui", "si", "sim", "wahr", "vrai", "verdadero"}
_FALSE_VALUES = {"", "no", "n", "0", "-", "false", "nein", "non", "nao", "falsch", "faux", "falso"}
_ALLOMORPH_SEPARATOR_PATTERN = re.compile(r"[,;]\s+|\s+[/~]\s+|[,;/](?=[-=]\w)|(?<=\w[-=])[,;/]")


class EntryColumns(NamedTuple):
    """The layout of a lexicon table, as column indices."""

    first_row_index: int
    """The index of the first row of entries."""
    form: int
    gloss: int
    header: Sequence[str] = ()
    force: int | None = None
    morph_type: int | None = None
    other_glosses: Sequence[int] = ()
    """The gloss columns that were not selected."""


def has_header(text: str) -> bool:
    """Return whether the table in `text` has a header with a morpheme column and a gloss column."""

    def is_header(cells: list[str]) -> bool:
        names = list(map(_normalize_column_name, cells))
        return bool(
            _find_columns(names, _FORM_NAMES[:8])
            and _find_columns(names, _GLOSS_NAMES + _MEANING_NAMES)
        )

    return find_header(io.StringIO(text.removeprefix(BOM), newline=""), is_header) is not None


def read_delimited_sheet(path: Path, encoding: str | None, language: str | None) -> Sheet:
    """Read a text table, split at the delimiter of its header, or else the most likely one."""
    text = read_text(path, encoding).removeprefix(BOM)
    if "\0" in text:
        raise FormatError(f"{path} is not text; if it is UTF-16, pass --encoding utf-16.")
    lines = io.StringIO(text, newline="").readlines()
    header = find_header(
        lines, lambda cells: bool(_detect_columns_by_header([Row(0, "", cells)], language))
    )
    delimiter = header[0] if header else detect_delimiter(lines)
    rows = list(read_rows(lines, delimiter))
    if delimiter == "\t":  # Such files are often written with no quoting at all.
        rows = [row._replace(read_error=None) for row in rows]
    return Sheet(str(path), rows)


def read(path: Path, sheets: Sequence[Sheet], language: str | None) -> list[Entry]:
    """Return the entries of each sheet that has a header, or else of the first non-empty sheet.

    Raises FormatError if a row is invalid, or if one morpheme has two forced glosses.
    """
    sheets = [
        Sheet(name, non_empty_rows)
        for name, rows in sheets
        if (non_empty_rows := [row for row in rows if any(map(str.strip, row.cells))])
    ]
    if not sheets:
        raise FormatError(f"{path} is empty; check that it was saved.")
    layouts = [_detect_columns_by_header(sheet.rows, language) for sheet in sheets]
    if not any(layouts):
        layouts[0] = _detect_columns_by_position(sheets[0], language)
    entries: list[Entry] = []
    forced_glosses: dict[str, tuple[str, str]] = {}
    for sheet, columns in zip(sheets, layouts, strict=True):
        if columns is None:
            logger.warning("%s: skipped, since it has no morpheme and gloss columns.", sheet.name)
            continue
        for location, entry in _iter_entries(sheet, columns):
            entries.append(entry)
            if entry.forced:
                gloss, other_location = forced_glosses.setdefault(
                    normalize_form(entry.form), (entry.gloss, location)
                )
                if gloss != entry.gloss:
                    raise FormatError(
                        f"{location}: '{entry.form}' is forced to be '{entry.gloss}', but to be "
                        f"'{gloss}' at {other_location}; force only one."
                    )
    return entries


def _normalize_column_name(cell: str) -> str:
    """Normalize a header cell, so that `Lexeme Form (seh):` equals `lexeme_forms`."""
    name = normalize_column_name(re.sub(r"\(.*\)|\[.*\]|[\\:*?]", "", strip_diacritics(cell)))
    return name if name.endswith("ss") or name == "pos" else name.removesuffix("s")


def _find_columns(names: Sequence[str], accepted_names: Sequence[str]) -> list[int]:
    return [
        index
        for accepted_name in accepted_names
        for index, name in enumerate(names)
        if name == accepted_name
    ]


def _split_words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalize_form(cell))


def _find_gloss_columns(header: Sequence[str], language: str | None) -> list[int]:
    """Return the indices of the gloss columns, best first, restricted to `language` if set."""
    names = list(map(_normalize_column_name, header))
    qualified_indices = [
        index
        for index, cell in enumerate(header)
        if len(words := _split_words(cell)) == 2
        and set(_GLOSS_NAMES) & set(map(_normalize_column_name, words))
    ]
    indices = list(
        dict.fromkeys(
            _find_columns(names, _GLOSS_NAMES)
            + qualified_indices
            + _find_columns(names, _MEANING_NAMES)
        )
    )
    if not language:
        return indices
    exact_indices = [
        index
        for index, cell in enumerate(header)
        if normalize_column_name(cell) == normalize_column_name(language)
    ]
    return exact_indices or [
        index for index in indices if normalize_form(language) in _split_words(header[index])
    ]


def _detect_columns_by_header(rows: Sequence[Row], language: str | None) -> EntryColumns | None:
    for first_row_index, row in enumerate(rows[:MAX_TITLE_ROWS], start=1):
        names = list(map(_normalize_column_name, row.cells))
        forms, glosses = _find_columns(names, _FORM_NAMES), _find_gloss_columns(row.cells, language)
        if forms and glosses:
            force, morph_type = (
                next(iter(_find_columns(names, accepted_names)), None)
                for accepted_names in (_FORCE_NAMES, _TYPE_NAMES)
            )
            return EntryColumns(
                first_row_index, forms[0], glosses[0], row.cells, force, morph_type, glosses[1:]
            )
    return None


def _detect_columns_by_position(sheet: Sheet, language: str | None) -> EntryColumns:
    """Treat two columns as morpheme and gloss, unless a partial header shows the reverse order.

    Raises FormatError if the sheet does not have exactly two such columns.
    """
    filled_columns = [
        [column for column, cell in enumerate(row.cells) if cell.strip()] for row in sheet.rows
    ]
    start_index = next((index for index, cells in enumerate(filled_columns) if len(cells) > 1), 0)
    first_row, used_columns = (
        sheet.rows[start_index],
        sorted({column for cells in filled_columns[start_index:] for column in cells}),
    )
    if language and (named_columns := _detect_columns_by_header(sheet.rows, None)):
        raise FormatError(
            f"{sheet.name} has no column '{language}'; give --lexicon-language one of: "
            f"{', '.join(filter(None, named_columns.header))}."
        )
    if len(used_columns) != 2:
        row = next(
            (
                candidate
                for candidate, columns in zip(sheet.rows, filled_columns, strict=True)
                if len(columns) > 2
            ),
            first_row,
        )
        raise FormatError(
            f"{sheet.name}:{row.line}: cannot identify the morpheme and the gloss among "
            f"{format_count(len(used_columns), 'column')}; add a header row with the names "
            "'morpheme' and 'gloss'."
        )
    names = {column: _normalize_column_name(first_row.cells[column]) for column in used_columns}
    for known, other in (used_columns, used_columns[::-1]):
        if names[known] in _FORM_NAMES + _GLOSS_NAMES and names[other] in _OTHER_COLUMN_NAMES:
            raise FormatError(
                f"{sheet.name}:{first_row.line}: '{first_row.cells[other]}' holds neither "
                "morphemes nor glosses; a lexicon needs the columns 'morpheme' and 'gloss'."
            )
    for form, gloss in (used_columns, used_columns[::-1]):
        # Names such as `word` and `meaning` are not enough here, since they are glosses too.
        if names[form] == _FORM_NAMES[0] or names[gloss] in (_GLOSS_NAMES[0], "english"):
            return EntryColumns(start_index + 1, form, gloss, first_row.cells)
    return EntryColumns(start_index, used_columns[0], used_columns[1])


def _iter_entries(sheet: Sheet, columns: EntryColumns) -> Iterator[tuple[str, Entry]]:
    """Yield the location and the entry for each allomorph in each row of `sheet`."""
    header, unglossed_lines = columns.header, []
    if other_gloss_names := [header[column] for column in columns.other_glosses]:
        report_lexicon_choice(sheet.name, header[columns.gloss], other_gloss_names)
    for row in sheet.rows[columns.first_row_index :]:
        location = f"{sheet.name}:{row.line}"
        if row.cells == header:
            continue
        if row.read_error:
            raise FormatError(f"{location}: {row.read_error}; fix its quotation marks.")
        if row.raw and header and "".join(row.cells[len(header) :]).strip():
            raise FormatError(
                f"{location}: the row has more cells than the header; "
                "put quotation marks around a cell that contains the delimiter."
            )
        forms, gloss, force, morph_type = (
            _get_cell_text(row, column, location)
            for column in (columns.form, columns.gloss, columns.force, columns.morph_type)
        )
        if not gloss or is_unknown(gloss):
            if forms:
                unglossed_lines.append(row.line)
            continue
        if not forms:
            raise FormatError(f"{location}: the gloss '{gloss}' has no morpheme; fill it in.")
        if (
            strip_diacritics(force) not in _TRUE_VALUES
            and strip_diacritics(force) not in _FALSE_VALUES
        ):
            raise FormatError(f"{location}: '{force}' is invalid for force; expected yes or no.")
        for form in filter(None, _ALLOMORPH_SEPARATOR_PATTERN.split(forms)):
            yield (
                location,
                Entry(
                    add_affix_delimiters(form, morph_type),
                    gloss,
                    strip_diacritics(force) in _TRUE_VALUES,
                ),
            )
    if unglossed_lines:
        count = format_count(len(unglossed_lines), "row")
        logger.warning(
            "%s: skipped %s with no gloss, first row %d.", sheet.name, count, unglossed_lines[0]
        )


def _get_cell_text(row: Row, column: int | None, location: str) -> str:
    if column is None or column >= len(row.cells):
        return ""
    text = recover_cell_text(row.cells[column])
    if text is None:
        raise FormatError(
            f"{location}: a spreadsheet has turned column {column + 1} into '{row.cells[column]}'; "
            "type it again with an apostrophe first, as in '-ga."
        )
    return text
