"""Render the lines of a grid, moving a column only if a changed cell needs the space."""

from collections.abc import Mapping, Sequence

from ...record.leipzig import UNGLOSSED, is_punctuation
from . import columns
from .grid import Column, Grid, Level
from .values import merge_values


def render_lines(grid: Grid, markers: Mapping[str, str]) -> dict[str, str]:
    """Return the content of each line of `grid` by marker. `markers` maps roles to markers."""
    if grid.is_padded:
        starts = _compute_starts(grid)
        lines = {marker: _render_padded(grid, marker, starts) for marker in grid.levels}
    else:
        lines = {marker: _render_unpadded(grid, marker, markers) for marker in grid.levels}
    for marker, line in grid.unaligned_lines.items():
        lines[marker] = " ".join(filter(None, (line, lines.get(marker))))
    return lines


def _compute_starts(grid: Grid) -> list[int]:
    """Return the position of each column. No column becomes narrower than it was."""
    measure = grid.measure
    indices = {column: index for index, column in enumerate(grid.columns)}
    spans = (grid.columns[indices[word[0]] + 1 : indices[word[-1]] + 1] for word in grid.words)
    inner_columns = {column for span in spans for column in span}
    starts: list[int] = []
    shift = 0
    # For each line: the first free position, and whether the cell before it has changed.
    ends: dict[str, tuple[int, bool]] = {}
    # A word that starts above a morph would make the reader begin a new word there.
    word_starts: set[int] = set()
    for column in grid.columns:
        start = starts[-1] + 1 if starts else 0
        if column.start is not None:
            start = max(start, column.start + shift)
        for marker, (end, is_changed) in ends.items():
            is_spanned = grid.levels[marker] is Level.WORD and column in inner_columns
            if marker in column.cells:
                start = max(start, end - column.cells[marker].offset)
            elif (is_changed or column.start is None) and not is_spanned:
                start = max(start, end)
        while start in word_starts and column in inner_columns:
            start += 1
        if column.start is not None:
            shift = start - column.start
        for marker, cell in column.cells.items():
            end = start + cell.offset + measure(cell.text) + (not cell.text[-1].isspace())
            ends[marker] = end, cell.is_changed
            if cell.is_changed and grid.levels[marker] is Level.WORD:
                tokens = columns.tokenize_line(cell.text, measure)[1:]
                word_starts.update(
                    start + cell.offset + token_start
                    for token_start, token in tokens
                    if not is_punctuation(token)
                )
        starts.append(start)
    return starts


def _render_padded(grid: Grid, marker: str, starts: Sequence[int]) -> str:
    parts, end = [], 0
    for column, start in zip(grid.columns, starts, strict=True):
        if cell := column.cells.get(marker):
            padding = max(start + cell.offset - end, 0)
            parts.append(" " * padding + cell.text)
            end += padding + grid.measure(cell.text)
    return "".join(parts)


def _render_unpadded(grid: Grid, marker: str, markers: Mapping[str, str]) -> str:
    """Return a line whose cells are paired with the forms by count, so that none may be missing."""
    separator = "\t" if "\t" in grid.block.get_line("morphemes", "words", "text") else " "
    texts = [cell.text for _, cell in grid.iter_cells(marker)]
    if not texts or marker in (markers["text"], markers["words"], markers["morphemes"]):
        return separator.join(texts)
    units: list[Column] = grid.columns
    if grid.levels[marker] is Level.WORD or marker == markers["pos"]:
        inner_columns = {column for word in grid.words for column in word[1:]}
        units = [
            column for column in units if column not in inner_columns or marker in column.cells
        ]
    texts, pending = [], []
    for column in units:
        pending.append(column.get_text(marker))
        if column.form:  # The cells of a deleted form are merged into the next column's.
            text, pending = merge_values(pending, allow_spaces=False), []
            texts.append(text or ("" if is_punctuation(column.form) else UNGLOSSED))
    texts[-1:] = [merge_values([*texts[-1:], *pending], allow_spaces=False)]
    return separator.join(filter(None, texts))
