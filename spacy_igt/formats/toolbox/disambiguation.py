"""Make a rendered block unambiguous, if the reader would pair or group its cells differently."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import pairwise

from ...record.leipzig import join_morphemes
from ..common.cells import HYPHEN
from ..common.cells.rows import is_joined
from . import columns
from .grid import Grid, GridCell, Level
from .layout import render_lines
from .record import INTERLINEAR_ROLES, Block


def render_unambiguous_lines(
    grid: Grid, markers: Mapping[str, str], measure: columns.Measure
) -> dict[str, str]:
    """Return the lines of `grid` by marker, in the least changed layout that reads as `grid`.

    A block has no syntax for which gloss belongs to which form, or for where a word ends, so the
    reader infers both from positions. `measure` is the file's.
    """

    def read_back(candidate: Grid) -> Block:
        return _parse_block(render_lines(candidate, markers), markers, measure)

    block = read_back(grid)
    adjust: _Adjustment
    for adjust in (_realign_glosses, _realign, _remove_gloss_spaces):
        if not _has_same_glosses(block, grid, markers["glosses"]):
            adjust(grid, markers)
            block = read_back(grid)
    if block.get_line("morphemes") and not _has_same_words(block, grid):
        for adjustments in _WORD_ADJUSTMENTS:
            candidate = deepcopy(grid, {id(grid.block): grid.block})
            for adjust in adjustments:
                adjust(candidate, markers)
            block = read_back(candidate)
            has_same_glosses = _has_same_glosses(block, candidate, markers["glosses"])
            if has_same_glosses and _has_same_words(block, candidate):
                return render_lines(candidate, markers)
    return render_lines(grid, markers)


def _parse_block(
    lines: Mapping[str, str], markers: Mapping[str, str], measure: columns.Measure
) -> Block:
    block = Block(lines={role: lines.get(markers[role], "").rstrip() for role in INTERLINEAR_ROLES})
    block.read_cells(measure)
    return block


def _has_same_glosses(block: Block, grid: Grid, marker: str) -> bool:
    actual = {cell.column_index: cell.gloss for group in block.groups for cell in group}
    actual |= {cell.column_index: cell.gloss for cell in block.placeholders}
    expected = [column.get_text(marker).split() for column in grid.columns if column.form]
    return [
        actual[start].split() for start in sorted(actual, key=lambda position: position or 0)
    ] == expected


def _has_same_words(block: Block, grid: Grid) -> bool:
    actual = [[cell.form for cell in group] for group in block.groups]
    return actual == [[column.form for column in word] for word in grid.words]


def _realign(grid: Grid, markers: Mapping[str, str]) -> None:
    """Move every cell to the start of its column, and let every cell widen its column."""
    grid.is_padded = True
    for column in grid.columns:
        column.cells = {marker: GridCell(cell.text) for marker, cell in column.cells.items()}


def _realign_glosses(grid: Grid, markers: Mapping[str, str]) -> None:
    """Move each gloss of a padded block to the start of its column."""
    for column, cell in grid.iter_cells(markers["glosses"]):
        column.cells[markers["glosses"]] = GridCell(cell.text)


def _remove_gloss_spaces(grid: Grid, markers: Mapping[str, str]) -> None:
    """Spell `come out` as `come.out`."""
    for column, cell in grid.iter_cells(markers["glosses"]):
        column.set_text(markers["glosses"], ".".join(cell.text.split()))


def _indent_wordform(grid: Grid, markers: Mapping[str, str], offset: int = 1) -> None:
    """Move each written word that is above several words `offset` spaces to the right.

    Forms under a word that starts where they do are its morphemes, even without delimiters.
    Otherwise, the reader groups the forms by their delimiters.
    """
    marker = markers["words" if grid.block.get_line("words") else "text"]
    column = None
    for word in grid.words:
        if marker in word[0].cells:
            column = word[0]
        elif column:
            column.cells[marker] = GridCell(column.cells[marker].text, offset)


def _indent_affixes(grid: Grid, markers: Mapping[str, str], offset: int) -> None:
    """Move all columns but the first of each word, away from a written word above them."""
    for column in (column for word in grid.words for column in word[1:]):
        column.cells = {
            marker: GridCell(cell.text, cell.offset + offset)
            for marker, cell in column.cells.items()
        }


def _add_word_line(grid: Grid, markers: Mapping[str, str]) -> None:
    """Add a line with one wordform for each word, unless the block has a word line."""
    if grid.block.get_line("words"):
        return
    grid.levels[markers["words"]] = Level.WORD
    for word in grid.words:
        wordform = join_morphemes("".join(column.form for column in word))
        word[0].set_text(markers["words"], wordform)
        for column in word:
            column.set_text(markers["morphemes"], column.form)


def _mark_affixes(grid: Grid, markers: Mapping[str, str]) -> None:
    """Put a hyphen before each form that only its position ties to the previous one."""
    for left, right in (pair for word in grid.words for pair in pairwise(word)):
        if not is_joined(left.form, right.form):
            right.form = HYPHEN + right.form
            right.set_text(markers["morphemes"], right.form)


_Adjustment = Callable[[Grid, Mapping[str, str]], None]
# The second is needed where an indent of 1 is aligned under another measure.
_INDENTS: Sequence[_Adjustment] = (
    _indent_wordform,
    partial(_indent_wordform, offset=columns.MAX_INDENT),
)
_AFFIX_INDENTS: Sequence[_Adjustment] = [
    partial(_indent_affixes, offset=offset) for offset in (1, 2, 3)
]
# The alternatives, in order of how much they change.
_WORD_ADJUSTMENTS: Sequence[Sequence[_Adjustment]] = (
    *([indent] for indent in _INDENTS),
    *([indent, _indent_wordform] for indent in _AFFIX_INDENTS),
    *([_realign, indent] for indent in _INDENTS),
    [_realign, _add_word_line],
    [_realign, _mark_affixes, _indent_wordform],
)
