"""Escape cells that a spreadsheet would evaluate as formulas, and unescape them on reading.

An apostrophe can also be a letter, so each row lists its escaped cells. The list has the role of
each such column, or for a column without a role its name after OTHER_COLUMN_PREFIX.
"""

from collections.abc import Collection, Mapping, Sequence

from ...util.delimited import FORMULA_ESCAPE, FORMULA_PATTERN, normalize_column_name

ESCAPED_ROLE = "escaped"
OTHER_COLUMN_PREFIX = "column:"


def get_column_keys(names: Sequence[str], columns: Mapping[str, int]) -> list[str]:
    """Return the key of each of the columns `names` in a row's list of escaped cells."""
    roles = {index: role for role, index in columns.items()}
    return [
        roles.get(index) or OTHER_COLUMN_PREFIX + normalize_column_name(name).lstrip(FORMULA_ESCAPE)
        for index, name in enumerate(names)
    ]


def unescape_cells(
    cells: Sequence[str], names: Sequence[str], columns: Mapping[str, int]
) -> list[str]:
    """Return `cells` without the apostrophes that `escape_cells` added."""
    index = columns.get(ESCAPED_ROLE, len(cells))
    if index >= len(cells) or not (escaped_keys := cells[index].split()):
        return list(cells)
    unescaped = [
        cell[1:] if column_key in escaped_keys and _is_escaped(cell) else cell
        for cell, column_key in zip(cells, get_column_keys(names, columns), strict=False)
    ]
    return unescaped + list(cells[len(names) :])


def escape_cells(
    cells: Mapping[int, str], column_keys: Sequence[str], escaped_keys: Collection[str]
) -> tuple[dict[int, str], str]:
    """Return the unescaped `cells`, by column index, as text cells, and the row's new list.

    `escaped_keys` are the entries of the row's list so far.
    """
    replaced_keys = {column_keys[index] for index in cells}
    formula_keys = [
        column_keys[index] for index, cell in cells.items() if FORMULA_PATTERN.match(cell)
    ]
    retained_keys = [
        name for name in escaped_keys if name in formula_keys or name not in replaced_keys
    ]
    escaped = {index: escape_formula(cell) for index, cell in cells.items()}
    return escaped, " ".join(dict.fromkeys(retained_keys + formula_keys))


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return FORMULA_ESCAPE + cell if FORMULA_PATTERN.match(cell) else cell


def _is_escaped(cell: str) -> bool:
    return cell.startswith(FORMULA_ESCAPE) and FORMULA_PATTERN.match(cell, 1) is not None
