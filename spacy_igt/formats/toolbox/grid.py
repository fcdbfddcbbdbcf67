"""A Toolbox block as a grid: a column for each form, with a cell on each aligned line."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from ..common.cells import Cell, TieredWord
from ..common.cells.rows import build_words_from_groups
from ..common.markers import Field
from . import columns
from .record import Block, Record, get_base_marker, split_marker_and_line

# A line is aligned by position if this proportion of its tokens start where a column does.
_MIN_ALIGNED_RATIO = 0.7
# Each line can be aligned by the cells of those before it.
_PARSING_ORDER = ("morphemes", "glosses", "words", "text", "pos")
_MISALIGNED_PARSING_ORDER = ("morphemes", "words", "text", "pos", "glosses")
_TOKEN_PATTERN = re.compile(r"\S+")


class Level(Enum):
    """The unit that a line's cells annotate."""

    WORD = auto()
    MORPH = auto()


class GridCell(NamedTuple):
    """The text of one line in one column."""

    text: str
    offset: int = 0
    """The distance from the column's start, which is not 0 if the line has drifted."""
    is_changed: bool = True


@dataclass(eq=False)
class Column:
    """A form, and the cells above and below it by marker."""

    form: str
    """Empty if the form was deleted, and the column only holds the cells of other lines."""
    block_index: int
    start: int | None = None
    """The position before the edit, or None if the column is new to its block."""
    cells: dict[str, GridCell] = field(default_factory=dict)

    def get_text(self, marker: str) -> str:
        """Return the text of the cell on the line `marker`, or an empty string."""
        return self.cells[marker].text if marker in self.cells else ""

    def move_to_block(self, block_index: int) -> None:
        """Assign the column to the block at `block_index`. In another block it has no position."""
        if block_index != self.block_index:
            self.block_index, self.start = block_index, None
            self.cells = {marker: GridCell(cell.text) for marker, cell in self.cells.items()}

    def set_text(self, marker: str, text: str) -> None:
        """Set the cell on the line `marker`. An empty `text` removes it."""
        old_cell = self.cells.get(marker, GridCell(""))
        if not text:
            self.cells.pop(marker, None)
        elif text.split() != old_cell.text.split():
            self.cells[marker] = GridCell(text, old_cell.offset)


@dataclass
class Grid:
    """One block of a record."""

    block: Block
    field_indices: dict[str, int]
    """The index in the record's fields of each line in `levels` or `unaligned_lines`."""
    is_padded: bool
    measure: columns.Measure
    """Gives the width of a text. Unlike that of `block`, it also fits the unread lines."""
    columns: list[Column] = field(default_factory=list)
    levels: dict[str, Level] = field(default_factory=dict)
    """The level of each aligned line, by marker."""
    unaligned_lines: dict[str, str] = field(default_factory=dict)
    """The lines that are read but have no cells, such as a text line that is a phrase."""
    words: list[list[Column]] = field(default_factory=list)
    """The columns of each word. Placeholders, such as pauses, are in none."""

    def iter_cells(self, marker: str) -> Iterator[tuple[Column, GridCell]]:
        """Yield the cells of the line `marker`, each with its column."""
        return ((column, column.cells[marker]) for column in self.columns if marker in column.cells)

    def add_line(self, marker: str, line: str, level: Level) -> bool:
        """Divide `line` among the columns. Return False, and add nothing, if it is not aligned."""
        token_columns = self.assign_tokens(line, level)
        if token_columns is None:
            return False
        self.levels[marker] = level
        if level is Level.WORD:  # A word's first token may have drifted to its second column.
            heads = {
                column: word[0]
                for word in self.words
                if word[0] not in token_columns
                for column in word
            }
            token_columns = [heads.get(column, column) for column in token_columns]
        starts = [start for start, _ in columns.tokenize_line(line, self.measure)]
        indices = [match.start() for match in _TOKEN_PATTERN.finditer(line)] + [len(line)]
        run_starts = [
            index
            for index, column in enumerate(token_columns)
            if not index or column is not token_columns[index - 1]
        ]
        for first, stop in zip(run_starts, [*run_starts[1:], len(token_columns)], strict=False):
            # Other whitespace is content: in an 8-bit encoding, it may be part of a UTF-8 letter.
            text = line[indices[first] : indices[stop]].rstrip(" \t")
            offset = starts[first] - (token_columns[first].start or 0)
            token_columns[first].cells[marker] = GridCell(text, offset, is_changed=False)
        return True

    def assign_tokens(self, line: str, level: Level) -> list[Column] | None:
        """Return the column of each token of `line`, or None if the line is not aligned."""
        tokens = columns.tokenize_line(line, self.measure)
        if not tokens or not self.columns:
            return None if tokens else []
        # A line may have drifted from the forms, but still be aligned with other lines.
        anchors = {
            (column.start or 0) + cell.offset: column
            for column in self.columns
            for cell in column.cells.values()
        }
        anchors |= {column.start or 0: column for column in self.columns}
        aligned_ratio = sum(start in anchors for start, _ in tokens) / len(tokens)
        is_line_padded = columns.is_padded(line)
        form_columns = [column for column in self.columns if column.form]
        delimiters = [Cell(column.form).delimiters for column in form_columns]
        if level is Level.MORPH:
            # Matching delimiters outweigh positions, but glosses are paired as the reader does.
            has_same_delimiters = any(map(any, delimiters)) and delimiters == [
                Cell(token).delimiters for _, token in tokens
            ]
            if has_same_delimiters and line.rstrip() != self.block.get_line("glosses"):
                return form_columns
            if (token_columns := self._pair_with_forms(line)) and len(token_columns) == len(tokens):
                return token_columns
        elif aligned_ratio >= (_MIN_ALIGNED_RATIO if self.is_padded else 1):
            return self._assign_by_position(tokens, anchors)
        elif len(tokens) == len(self.words) and (is_line_padded or not self.is_padded):
            return [word[0] for word in self.words]
        is_aligned = self.is_padded and (is_line_padded or aligned_ratio >= _MIN_ALIGNED_RATIO)
        return self._assign_by_position(tokens, anchors) if is_aligned else None

    def add_formless_columns(self, line: str) -> None:
        """Add a column for each token of the word-level `line` that is above no word."""
        tokens = columns.tokenize_line(line, self.measure)
        starts = [word[0].start or 0 for word in self.words]
        token_starts = {start for start, _ in tokens}
        covered_count = sum(
            not token_starts.isdisjoint(range(word_start, word_start + columns.MAX_INDENT + 1))
            for word_start in starts
        )
        if not self.columns or covered_count < _MIN_ALIGNED_RATIO * len(starts):
            return
        for start, token in tokens:
            index = bisect_right([column.start or 0 for column in self.columns], start)
            left, right = self.columns[max(index - 1, 0) : index], self.columns[index : index + 1]
            is_free = all(start > self._find_end(column) for column in left) and all(
                start + self.measure(token) < (column.start or 0) for column in right
            )
            is_inside_word = any(column in word[1:] for column in right for word in self.words)
            if is_free and not is_inside_word:
                self.columns.insert(index, Column("", self.columns[0].block_index, start))

    def _find_end(self, column: Column) -> int:
        ends = (cell.offset + self.measure(cell.text) for cell in column.cells.values())
        return (column.start or 0) + max(self.measure(column.form), *ends, 0)

    def _pair_with_forms(self, line: str) -> list[Column]:
        """Return the column of each token, if the reader would pair `line` with the forms."""
        forms = self.block.get_line("morphemes", "words", "text")
        form_columns = [column for column in self.columns if column.form]
        cells = columns.pair_glosses(forms, line, self.block.measure, self.is_padded)
        pairs = zip(form_columns, cells or (), strict=False)
        return [column for column, cell in pairs for _ in cell.split()]

    def _assign_by_position(
        self, tokens: Sequence[tuple[int, str]], anchors: Mapping[int, Column]
    ) -> list[Column]:
        """Return the column of each token: its anchor, or else the nearest column."""
        starts = [column.start or 0 for column in self.columns]
        indices, previous_end = [], 0
        for start, token in tokens:
            index, end = max(bisect_right(starts, start) - 1, 0), start + self.measure(token)
            if start in anchors:
                index = self.columns.index(anchors[start])
            elif index + 1 < len(starts):
                # After a single space, a token may be the second word of a cell.
                is_nearer = starts[index + 1] - start < start - starts[index]
                index += is_nearer and (start > previous_end + 1 or end > starts[index + 1])
            indices.append(index)
            previous_end = end
        return [self.columns[index] for index in accumulate(indices, max)]


def build_grids(
    record: Record, get_level: Callable[[str], Level | None]
) -> tuple[list[Grid], list[TieredWord]]:
    """Return a grid for each block of `record`, and a CellWord for each word of those grids.

    `get_level` gives the level of a marker's lines in this file, or None if they are not aligned.
    """
    grids: list[Grid] = []
    groups: list[columns.CellGroup] = []
    for block_index, (block, unread_indices) in enumerate(
        zip(record.blocks, find_unread_lines(record), strict=True)
    ):
        unread_lines = {
            marker: get_line(record.fields[field_index])
            for marker, field_index in unread_indices.items()
        }
        unread_lines = {
            marker: line for marker, line in unread_lines.items() if line and get_level(marker)
        }
        grid, block_groups = build_columns(
            block, block_index, record.measure, unread_lines.values()
        )
        grids.append(grid)
        groups += block_groups
        roles = _MISALIGNED_PARSING_ORDER if block.error else _PARSING_ORDER
        for role in (role for role in roles if role in block.field_indices):
            marker, index = record.markers[role], block.field_indices[role]
            line, grid.field_indices[marker] = get_line(record.fields[index]), index
            level = Level.WORD if role in ("text", "words") else Level.MORPH
            if level is Level.WORD and grid.is_padded and block.get_line("morphemes"):
                grid.add_formless_columns(line)
            if not grid.add_line(
                marker, line, _get_line_level(line, get_level(marker)) if role == "pos" else level
            ):
                grid.unaligned_lines[marker] = line
        for marker, line in unread_lines.items():
            if grid.add_line(marker, line, _get_line_level(line, get_level(marker))):
                grid.field_indices[marker] = unread_indices[marker]
    return grids, build_words_from_groups(groups)


def _get_line_level(line: str, file_level: Level | None) -> Level:
    """Return `file_level`, unless it is unknown or `line` has cells for affixes."""
    has_affixes = any(any(Cell(token).delimiters) for token in line.split())
    return Level.MORPH if has_affixes or file_level is None else file_level


def build_columns(
    block: Block, block_index: int, file_measure: columns.Measure, unread_lines: Iterable[str]
) -> tuple[Grid, Sequence[columns.CellGroup]]:
    """Return a grid with the columns and words of `block` but no cells, and the words' groups."""
    lines = [*block.lines.values(), *unread_lines]
    measure = columns.find_grid_measure(file_measure, lines)
    grid = Grid(block, {}, columns.is_padded(*block.lines.values()), measure)
    if block.error:  # Its forms still make words.
        block = Block(lines={**block.lines, "glosses": ""})
        block.read_cells(file_measure)
    cells = [*(cell for group in block.groups for cell in group), *block.placeholders]
    cells.sort(key=lambda cell: cell.column_index or 0)
    tokens = columns.tokenize_line(block.get_line("morphemes", "words", "text"), measure)
    by_start = {
        cell.column_index: Column(cell.form, block_index, start)
        for cell, (start, _) in zip(cells, tokens, strict=False)
    }
    grid.columns = list(by_start.values())
    grid.words = [[by_start[cell.column_index] for cell in group] for group in block.groups]
    return grid, block.groups


def find_unread_lines(record: Record) -> list[dict[str, int]]:
    """Return, for each block, the field index of each unread marker that may belong to it."""
    read_markers = {"", *record.markers.values()}
    block_starts = [min(block.field_indices.values()) for block in record.blocks]
    indices_by_marker: dict[str, list[int]] = {}
    for index, record_field in enumerate(record.fields):
        if (marker := get_base_marker(record_field)) not in read_markers:
            indices_by_marker.setdefault(marker, []).append(index)
    lines: list[dict[str, int]] = [{} for _ in block_starts]
    for marker, indices in indices_by_marker.items() if lines else ():
        is_one_per_block = len(indices) == len(lines)  # Then it may precede its block.
        for count, index in enumerate(indices):
            block_index = count if is_one_per_block else bisect_right(block_starts, index) - 1
            lines[max(block_index, 0)].setdefault(marker, index)
    return lines


def get_line(record_field: Field) -> str:
    """Return the content of a field like `split_marker_and_line`, but keep non-ASCII whitespace."""
    raw, line = record_field.raw, split_marker_and_line(record_field)[1]
    return line and line + raw[len(raw.rstrip()) :].rstrip(" \t\r\n")
