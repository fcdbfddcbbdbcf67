"""One row of an example table: its items, its words and its record."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ...record.igt import AUTO_LINES, IGT, MAX_LINE_LENGTH
from ...record.leipzig import (
    SEPARATORS,
    UNAMBIGUOUS_SEPARATORS,
    UNGLOSSED,
    is_punctuation,
    join_morphemes,
)
from ..common.cells import CLITIC, HYPHEN, Cell, Granularity, TieredWord, build_line_fields
from ..common.cells.rows import (
    CellGroup,
    align_glosses_to_forms,
    build_words_from_groups,
    count_groups,
    count_words,
    group_cells,
    group_cells_by_text,
)
from ..common.cells.segments import split_forms
from ..common.placeholders import CLAUSE_BOUNDARY, clear_graid_placeholder, is_placeholder
from .payload import Style, Unit
from .tags import NO_ITEM, read_word_tag

TAB, LITERAL_TAB, DOUBLED_TAB = "\t", "\\t", "\\\\t"
WHOLE_LINES = ("text", "translation", *AUTO_LINES)
_ANALYSIS_ROLES = ("morphemes", "glosses")


class ExampleRow:
    """The analysis in a row. `values` has its unescaped cells by the keys of COLUMNS."""

    def __init__(self, values: Mapping[str, str], style: Style) -> None:
        self.values, self.style = values, style
        self.separator = self._find_separator()
        self.has_forms = bool(self._split_items("morphemes"))
        self.forms = self._split_items("morphemes") or values.get("text", "").split()
        self.glosses = self._split_items("glosses")
        self.cells = self._pair_cells()
        # A row that declares Leipzig conformance has no placeholders unless its table does.
        is_plain = CLAUSE_BOUNDARY in values.get("text", "") or values.get("conformance")
        opens_clause = self.forms[:1] == [CLAUSE_BOUNDARY] and not is_plain
        self.has_graid = self.has_forms and (style["has_graid"] or opens_clause)
        groups = self._group_into_words(
            [
                cell._replace(gloss=clear_graid_placeholder(cell.gloss, self.has_graid))
                for cell in self.cells or ()
                if not self.is_placeholder(cell)
            ]
        )
        is_word_aligned_row = (
            values.get("conformance") == "WORD_ALIGNED" or not style["is_segmented"]
        )
        self.words = build_words_from_groups(groups, self.has_forms and is_word_aligned_row)

    def _find_separator(self) -> str:
        forms, glosses = (self.values.get(role, "") for role in _ANALYSIS_ROLES)
        table_separator = self.style["separator"]
        for separator in (table_separator, TAB):
            if separator != " " and separator in forms + glosses:
                return separator
        if LITERAL_TAB in forms and not self.style.get("has_tabs"):
            return LITERAL_TAB
        # Manually entered rows use spaces.
        word_count = len((forms or self.values.get("text", "")).split())
        is_spaced = (
            (forms or glosses) and word_count > 1 and len(glosses.split()) in (0, word_count)
        )
        return " " if is_spaced else table_separator

    def _split_items(self, role: str) -> list[str]:
        value = self.values.get(role, "")
        if not value.strip():
            return []
        return value.split() if self.separator == " " else value.split(self.separator)

    def _pair_cells(self) -> list[Cell] | None:
        """Return a Cell for each form, or None if the lists are too long or cannot be paired."""
        forms, glosses = [form.strip() for form in self.forms], self.glosses
        if sum(map(len, forms + glosses)) > 2 * MAX_LINE_LENGTH:
            return None
        if not "".join(glosses).strip():
            glosses = [""] * len(forms)
        paired_glosses = (
            glosses if len(forms) == len(glosses) else align_glosses_to_forms(forms, glosses)
        )
        if paired_glosses is None:
            return None
        paired_glosses = [
            "" if gloss == NO_ITEM != form and is_punctuation(form) else gloss
            for form, gloss in zip(forms, paired_glosses, strict=True)
        ]
        cells = [
            Cell(*pair, column_index=index)
            for index, pair in enumerate(zip(forms, paired_glosses, strict=True))
        ]
        return None if any(cell.gloss.strip() and not cell.form for cell in cells) else cells

    def is_placeholder(self, cell: Cell) -> bool:
        """Return whether `cell` is an item that holds no morpheme."""
        return not cell.form or is_placeholder(cell, self.has_graid)

    def _group_into_words(self, cells: list[Cell]) -> list[CellGroup]:
        """Group affixes and clitics with their hosts, where the text has them as one word."""
        sizes = [int(size) for size in self.values.get("word_sizes", "").split() if _is_size(size)]
        if self.has_forms and sum(sizes) == len(cells):
            remaining = iter(cells)
            return [list(islice(remaining, size)) for size in sizes]
        has_words = self.values.get("conformance") or self.values.get("auto_morphemes")
        # The guess marker line has an item for each word.
        if marker_count := self.has_forms and len(self.values.get("auto_morphemes", "").split()):
            groupings = (
                group_cells(cells, separators)
                for separators in ("", SEPARATORS, UNAMBIGUOUS_SEPARATORS, HYPHEN)
            )
            if matching_groups := next(
                (groups for groups in groupings if len(groups) == marker_count), None
            ):
                return matching_groups
        is_by_word = self.values.get("conformance") == "WORD_ALIGNED" and not marker_count
        if self.has_forms and is_by_word and not self.has_graid:
            return group_cells_by_text(cells, self.values.get("text", ""), ("", CLITIC))
        if not self.has_forms or (has_words and not self.has_graid):
            return group_cells(cells, "")
        joiners = (CLITIC, "") if has_words else (SEPARATORS, UNAMBIGUOUS_SEPARATORS, HYPHEN)
        text = self.values.get("text", "")
        # Affixes remain separate words only if a column or the text's word count confirms it.
        allows_separate_affixes = has_words or count_groups(group_cells(cells, "")) == count_words(
            text.split()
        )
        return group_cells_by_text(
            cells, text, (*joiners, "") if allows_separate_affixes else joiners
        )

    @cached_property
    def igt(self) -> IGT:
        """The row as a record."""
        lines: dict[str, Any] = {
            role: self.values.get(role, "").strip() or None for role in WHOLE_LINES
        }
        if self.has_derived_text:
            lines["text"] = None
        lines["pos"] = self._read_tag_line() or None
        lines |= build_line_fields(self.words)
        morphemes, glosses = lines.pop("morphemes"), lines.pop("glosses")
        if self.cells is None or lines["auto_fault"]:
            morphemes, glosses = " ".join(self.forms), " ".join(self.glosses)
            lines["fault"] = (
                None if self.cells else self._describe_pairing_error(morphemes, glosses)
            )
        elif self.has_forms and not morphemes:
            lines["fault"] = "the analysis has placeholders but no words"
        if self.has_forms and morphemes:
            lines["morphemes"] = morphemes
        else:
            lines["text"] = lines["text"] or ""
        return IGT(glosses=glosses or None, **lines)

    @property
    def has_derived_text(self) -> bool:
        """Whether the text is still the one that the writer derived because CLDF requires one."""
        return "text" in self.values.get("derived", "") and self.values[
            "text"
        ].strip() == derive_text(self.forms)

    def _describe_pairing_error(self, morphemes: str, glosses: str) -> str:
        if max(len(morphemes), len(glosses)) > MAX_LINE_LENGTH:
            return f"a cell is over the limit of {MAX_LINE_LENGTH:,} characters"
        counts = [sum(bool(cell.strip()) for cell in row) for row in (self.forms, self.glosses)]
        return f"{counts[1]} glosses do not line up with {counts[0]} words"

    @property
    def tag_items(self) -> list[str] | None:
        """The items of the parts of speech, if there is one under each form."""
        cell = self.values.get("pos", "")
        separators = (
            candidate for candidate in (self.separator, TAB, LITERAL_TAB) if candidate != " "
        )
        separator = next((candidate for candidate in separators if candidate in cell), None)
        is_one_item = separator is None and self.separator != " " and len(self.forms) == 1
        items = [cell] if is_one_item else cell.split(separator)
        return items if cell.strip() and self.cells and len(items) == len(self.cells) else None

    def _read_tag_line(self) -> str:
        if (items := self.tag_items) is None:
            return " ".join(self.values.get("pos", "").replace(LITERAL_TAB, TAB).split())
        tags = [read_word_tag(word, items) for word in self.words]
        return " ".join(tag or UNGLOSSED for tag in tags) if any(tags) else ""

    @cached_property
    def raw_cells(self) -> list[Cell]:
        """Each form and its gloss exactly as stored. Empty if the two lists cannot be paired."""
        if self.cells is None or self.values.get("auto_fault", "").strip():
            return []
        is_paired = len(self.glosses) == len(self.forms)
        glosses = self.glosses if is_paired else [cell.gloss for cell in self.cells]
        pairs = enumerate(zip(self.forms, glosses, strict=True))
        return [Cell(form, gloss, column_index=index) for index, (form, gloss) in pairs]

    def list_editable_words(self) -> list[TieredWord]:
        """Return the cells of each element of `get_word_pairs(self.igt)`."""
        if self.raw_cells and self.has_forms:
            return list(self.words)
        if self.raw_cells:
            return [TieredWord((cell,), Granularity.WORD) for cell in self.cells or ()]
        forms = ((form, index) for index, item in enumerate(self.forms) for form in item.split())
        return [
            TieredWord((Cell(form, column_index=index),), Granularity.WORD) for form, index in forms
        ]

    def list_unit_forms(self, unit: Unit) -> list[str]:
        """Return the form of each item, word or morph of the row."""
        if unit == "cell":
            return self.forms
        forms = [word.line_word.form for word in self.words]
        return forms if unit == "word" else [morph for form in forms for morph in split_forms(form)]


def _is_size(text: str) -> bool:
    return text.isdecimal() and len(text) < 6 and int(text) > 0


def derive_text(forms: Sequence[str]) -> str:
    """Return the text for a sentence that has only the segmented `forms`."""
    return " ".join(map(join_morphemes, " ".join(forms).split())) or NO_ITEM
