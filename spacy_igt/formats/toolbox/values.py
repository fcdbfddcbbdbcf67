"""Combine and divide the values of cells when their forms are merged or split."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, UNGLOSSED
from ..common.cells import HYPHEN, Cell
from ..common.cells.word import split_delimiters


def merge_values(values: Iterable[str], *, allow_spaces: bool, separator: str = ".") -> str:
    """Return `values` as one cell, joined by `separator`. Empty values and `***` are omitted.

    With HYPHEN as `separator`, the values keep their own affix delimiters, so that
    `divide_value` can separate them again.
    """
    values = list(filter(None, values))
    if len(values) < 2:
        return "".join(values)
    if separator != HYPHEN:
        values = [value for value in values if split_delimiters(value)[1] != UNGLOSSED] or values[
            :1
        ]
    merged = values[0]
    for value in values[1:]:
        (prefix, left, left_suffix), (right_prefix, right, suffix) = (
            split_delimiters(merged),
            split_delimiters(value),
        )
        joiner = (left_suffix or right_prefix or HYPHEN)[0] if separator == HYPHEN else separator
        if separator != HYPHEN and not all(any(map(str.isalnum, side)) for side in (left, right)):
            joiner = " " if allow_spaces else HYPHEN  # A period would become part of `?` or `#`.
        merged = prefix + joiner.join(filter(None, (left, right))) + suffix
    return merged


def divide_value(value: str, forms: Sequence[str]) -> list[str] | None:
    """Return the part of `value` for each of `forms`, or None unless it has one per morpheme."""
    segments = UNAMBIGUOUS_BOUNDARY.split(split_delimiters(value)[1])
    ends = [
        0,
        *accumulate(
            len(UNAMBIGUOUS_BOUNDARY.split(split_delimiters(form)[1])) + 1 for form in forms
        ),
    ]
    if ends[-1] != len(segments) + 1:
        return None
    return ["".join(segments[start : end - 1]) for start, end in pairwise(ends)]


def copy_delimiters(value: str, form: str) -> str:
    """Return `value` with the affix delimiters of `form` in place of its own."""
    core = split_delimiters(value)[1]
    return core.join(Cell(form).delimiters) if core else value
