"""Apply an edit to one row of a table. Unaffected cells keep their text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ...record.igt import IGT
from ...record.leipzig import UNGLOSSED, UNKNOWN
from ...record.operations import SentenceEdit
from ...record.pos import get_pos_tags
from ...record.source import SourceInfo
from ...util.delimited import FORMULA_ESCAPE, format_row, patch_row
from ...util.errors import FormatError
from ..common.cells import TieredWord
from ..common.markers import BOM
from ..common.patch import Patch
from ..common.placeholders import NOT_CONSIDERED
from ..common.tag_markers import realign_tag_marker
from .dependants import find_dependants, realign_cell, split_items
from .escaping import ESCAPED_ROLE, escape_cells, get_column_keys, unescape_cells
from .example_row import LITERAL_TAB, NO_ITEM, TAB, WHOLE_LINES, ExampleRow, derive_text
from .payload import NAME, Dependant, Payload, get_payload, parse_header, parse_row, unpack_row
from .revision import Revision, RowReviser, TableConventions, fill_glosses
from .tags import read_word_tag, write_word_tag
from .tiers import find_row_error, get_row_labels, get_values_by_role

_ANALYSIS_LINES = frozenset(["morphemes", "glosses"])


class TablePatcher:
    """Opens the table rows among `records`, which share their conventions."""

    def __init__(self, records: Iterable[IGT]) -> None:
        sources = [record.source for record in records if record.source.format == NAME]

        def list_words() -> list[TieredWord]:
            return [word for source in sources for word in self.open_sentence(source).row.words]

        self._conventions = TableConventions(list_words)

    def open_sentence(self, source: SourceInfo) -> "TableSentence":
        """Return the row that `source` holds."""
        return TableSentence(source, self._conventions)


class TableSentence:
    """One row of a table."""

    def __init__(self, source: SourceInfo, conventions: TableConventions) -> None:
        self._source, self._conventions, self._payload = source, conventions, get_payload(source)
        self._names, self._raw_cells, self._columns = unpack_row(self._payload)
        self._cells = unescape_cells(self._raw_cells, self._names, self._columns)
        self.row = ExampleRow(
            get_values_by_role(self._cells, self._columns), self._payload["style"]
        )

    @cached_property
    def record(self) -> IGT:
        """The row as the reader gives it."""
        record = self.row.igt
        has_markers = record.auto_glosses or record.auto_morphemes
        return replace(
            record,
            **get_row_labels(self.row.values),
            fault=self._find_syntax_error() or record.fault,
            auto_crc=record.auto_crc or ("" if has_markers else None),
        )

    @property
    def text(self) -> str:
        """The header and the row. A last, empty column shows the delimiter of a single column."""
        return "".join(format_row([*row, ""], ",", "\n") for row in (self._names, self._raw_cells))

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Return the source with `edit` applied, or None if no cell changes."""
        if not (edit.changed_lines or edit.operations):
            return None
        if error := self._find_syntax_error():
            raise FormatError(f"{edit.new.place}: cannot edit this row, because {error}.")
        new, changed_lines = edit.new, set(edit.changed_lines)
        whole_lines = (name for name in WHOLE_LINES if name in changed_lines)
        values = dict(self.row.values)
        values |= {name: (getattr(new, name) or "").strip() for name in whole_lines}
        cells = list(self._cells)
        word_sizes = [len(word.cells) for word in self.row.words]
        if changed_lines & _ANALYSIS_LINES or (edit.old.problem and not new.problem):
            word_sizes = self._set_analysis(new, values, cells)
        if not new.problem:
            self._set_word_sizes(values, word_sizes)
        if not changed_lines.isdisjoint(["pos", "auto_pos", *_ANALYSIS_LINES]):
            self._set_tags(new, values, "pos" in changed_lines)
        if self.row.has_derived_text and not new.text:
            values["text"] = derive_text(ExampleRow(values, self.row.style).forms)
        payload = self._build_payload(values, cells)
        if payload == self._payload:
            return None
        return Patch(replace(self._source, payload=payload), self._list_superseded_values())

    @cached_property
    def _dependants(self) -> list[Dependant]:
        """The table's dependent columns, and any others that are detected in this row."""
        stored = [Dependant(*fields) for fields in self._payload.get("dependants", ())]
        detected = find_dependants(self._names, [self._cells], self._columns, lambda _: self.row)
        return list({column.column_index: column for column in (*detected, *stored)}.values())

    def _find_syntax_error(self) -> str | None:
        payload = self._payload
        row = parse_row(payload["raw"], payload["delimiter"])
        return find_row_error(row, parse_header(payload["header"], payload["delimiter"]))

    def _set_analysis(self, new: IGT, values: dict[str, str], cells: list[str]) -> list[int]:
        """Put the analysis of `new` in `values`, and realign the dependants in `cells`.

        Return the number of items of each word, if the row has a list of forms.
        """
        row = self.row
        if new.problem or not (new.is_segmented or (new.is_glossed and not row.has_forms)):
            values |= build_analysis_values(new, row)
            return []
        revision = RowReviser(row, self._conventions, self._can_merge).revise(new)
        forms = [cell.form for cell in revision.cells]
        if new.is_segmented and (forms != row.forms or not row.has_forms):
            values["morphemes"] = row.separator.join(forms)
        if self._needs_glosses(new, revision):
            if (glosses := fill_glosses(revision.cells, row)) != row.glosses:
                values["glosses"] = row.separator.join(glosses)
        elif row.igt.is_glossed or UNKNOWN in values.get("glosses", "") or forms != row.forms:
            values["glosses"] = ""
        for dependant in self._dependants:
            index = dependant.column_index
            cells[index] = realign_cell(cells[index], dependant, row, revision.spans)
        values |= {
            role: cells[column_index]
            for role, column_index in self._columns.items()
            if cells[column_index] != self._cells[column_index]
        }
        if row.has_graid and NOT_CONSIDERED in row.glosses:
            self._archive_not_considered(revision, values)
        return revision.word_sizes

    def _archive_not_considered(self, revision: Revision, values: dict[str, str]) -> None:
        """Move each NOT_CONSIDERED that a gloss has replaced to the same index of another list."""
        row = self.row
        items = [
            NOT_CONSIDERED if raw_cell.gloss == NOT_CONSIDERED else UNGLOSSED
            for raw_cell in row.raw_cells
        ]
        column = Dependant(0, TAB, "cell", UNGLOSSED, False)
        items = realign_cell(TAB.join(items), column, row, revision.spans).split(TAB)
        if len(items) != len(revision.cells):
            return
        archived = split_items(values.get("former_glosses", ""), row.separator)
        archived = archived if len(archived) == len(items) else [UNGLOSSED] * len(items)
        for index, (item, cell) in enumerate(zip(items, revision.cells, strict=True)):
            if item not in (UNGLOSSED, cell.gloss):
                archived[index] = f"{archived[index]}.{item}".removeprefix(f"{UNGLOSSED}.")
        if set(archived) != {UNGLOSSED}:
            values["former_glosses"] = row.separator.join(archived)

    def _needs_glosses(self, new: IGT, revision: Revision) -> bool:
        """Return whether a word has a gloss, or an item has one that is on no line of `new`."""
        return has_gloss_items(new) or any(
            cell.gloss == NOT_CONSIDERED or (cell.gloss and self.row.is_placeholder(cell))
            for cell in revision.cells
        )

    def _can_merge(self, left_index: int, right_index: int) -> bool:
        """Return False if a dependant has a numeric identifier, such as a referent, under both."""
        lists = (
            split_items(self._cells[dependant.column_index], dependant.separator)
            for dependant in self._dependants
        )
        return not any(
            items[left_index].isdecimal() and items[right_index].isdecimal()
            for items in lists
            if len(items) == len(self.row.forms)
        )

    def _set_word_sizes(self, values: dict[str, str], word_sizes: Sequence[int]) -> None:
        """Store `word_sizes` in `values` if the items would otherwise group into other words."""
        implied_row = ExampleRow(values | {"word_sizes": ""}, self.row.style)
        implied_sizes = [len(word.cells) for word in implied_row.words]
        is_needed = implied_sizes != list(word_sizes) and sum(implied_sizes) == sum(word_sizes)
        values["word_sizes"] = " ".join(map(str, word_sizes)) if is_needed else ""

    def _set_tags(self, new: IGT, values: dict[str, str], has_new_tags: bool) -> None:
        """Put the parts of speech of `new` in `values`, and align their marker with them."""
        # Version 0.4.0 read the column as it stands, and its records may have been stored.
        stored_line = self.row.values.get("pos", "").replace(LITERAL_TAB, " ")
        has_new_tags = has_new_tags and (new.pos or "").split() != stored_line.split()
        row, tags = ExampleRow(values, self.row.style), get_pos_tags(new)
        column = next(
            (
                dependant
                for dependant in self._dependants
                if dependant.column_index == self._columns.get("pos")
            ),
            None,
        )
        items = row.tag_items
        if column and column.unit == "cell" and not values.get("pos", "").strip():
            items = [NO_ITEM] * len(row.forms)
        if items is None or tags is None or len(tags) != len(row.words) or not new.pos:
            if has_new_tags:
                separator = column.separator if column else row.separator
                values["pos"] = separator.join((new.pos or "").split())
            return
        if has_new_tags:
            for cell_word, word, tag in zip(row.words, new.words, tags, strict=True):
                is_omitted = word.punctuation and not tag.text
                if not is_omitted and read_word_tag(cell_word, items) != tag.text:
                    write_word_tag(cell_word, items, tag.text)
            if items != row.tag_items:
                values["pos"] = (column.separator if column else row.separator).join(items)
        stored_tags = [read_word_tag(word, items) for word in row.words]
        values["auto_pos"] = realign_tag_marker(new, stored_tags) or ""

    def _build_payload(self, values: dict[str, str], cells: list[str]) -> Payload:
        """Return the payload for the unescaped `values`, by role, and the other `cells`."""
        columns, names, old_cells = dict(self._columns), list(self._names), list(self._cells)
        for role, value in {**values, ESCAPED_ROLE: ""}.items():
            if role not in columns and (value or role == ESCAPED_ROLE):
                columns[role] = len(names)
                for sequence in names, cells, old_cells:
                    sequence.append("")
            if role in columns and role != ESCAPED_ROLE:
                cells[columns[role]] = value
        changes = {index: cell for index, cell in enumerate(cells) if cell != old_cells[index]}
        escaped_keys = self.row.values.get(ESCAPED_ROLE, "").split()
        changes, escaped_list = escape_cells(changes, get_column_keys(names, columns), escaped_keys)
        if escaped_list.split() != escaped_keys:
            changes[columns[ESCAPED_ROLE]] = escaped_list
        new_cells = dict(enumerate(self._raw_cells)) | changes
        payload = self._payload.copy()
        width = len(parse_header(payload["header"], payload["delimiter"]).cells)
        if any(index < width for index in changes):
            row = parse_row(payload["raw"], payload["delimiter"])
            row_cells = [new_cells[index] for index in range(width)] + row.cells[width:]
            payload["raw"] = patch_row(
                row, row_cells, payload["delimiter"], has_quoted_header(payload)
            )
        added = {role: new_cells.get(index) for role, index in columns.items() if index >= width}
        if any(added.values()) or "added_cells" in payload:
            payload["added_cells"] = {role: cell for role, cell in added.items() if cell}
        return payload

    def _list_superseded_values(self) -> list[str]:
        """Return the fillers and the bookkeeping cells of the row, which hold no annotation."""
        row = self.row
        values = [row.values.get(role, "") for role in (ESCAPED_ROLE, "word_sizes")]
        values += [FORMULA_ESCAPE] * len(row.values.get(ESCAPED_ROLE, "").split())
        values += [row.values["text"]] if row.has_derived_text else []
        values += [gloss for gloss in row.glosses if gloss == NO_ITEM]
        for dependant in self._dependants:
            items = split_items(self._cells[dependant.column_index], dependant.separator)
            values += [item for item in items if item in (dependant.filler, NO_ITEM)]
        return values


def has_quoted_header(payload: Payload) -> bool:
    """Return whether the table of `payload` puts quotation marks around every cell."""
    return payload["header"].lstrip(BOM).startswith('"')


def has_gloss_items(record: IGT) -> bool:
    """Return whether a morpheme of the aligned `record` has a gloss, or an emptied one."""
    return record.is_glossed or any(UNKNOWN in word.gloss for word in record.words)


def build_analysis_values(record: IGT, row: ExampleRow) -> dict[str, str]:
    """Return the cells of forms and glosses for `record`, with one item for each word."""
    forms, glosses = (record.morphemes or "").split(), (record.glosses or "").split()
    if not record.problem and not has_gloss_items(record):
        glosses = []
    elif record.is_segmented and not record.problem:
        glosses = [word.gloss or NO_ITEM for word in record.words]
    # CLDF allows no two lists of unequal length, so such lines are one item each.
    is_unequal = forms and glosses and len(forms) != len(glosses)
    separator = " " if is_unequal and not row.forms else row.separator
    return {"morphemes": separator.join(forms), "glosses": separator.join(glosses)}
