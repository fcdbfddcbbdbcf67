"""Group the cells of a row into words, for files that have no word tier."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from ....record.leipzig import SEPARATORS, UNAMBIGUOUS_SEPARATORS, is_punctuation
from .revising import pair_ignoring_punctuation
from .word import HYPHEN, Cell, Granularity, TieredWord

CellGroup = list[Cell]


def group_cells(cells: Sequence[Cell], separators: str) -> list[CellGroup]:
    """Group adjacent `cells` that have one of the characters in `separators` between them."""
    groups: list[CellGroup] = [[cell] for cell in cells[:1]]
    for previous, cell in pairwise(cells):
        if is_joined(previous.form, cell.form, separators):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return groups


def group_cells_by_text(
    cells: Sequence[Cell], text: str, separator_sets: Iterable[str]
) -> list[CellGroup]:
    """Group `cells` by the first of `separator_sets` that best matches the word count of `text`."""
    word_count = count_words(text.split())
    groupings = (group_cells(cells, separators) for separators in separator_sets)
    return min(groupings, key=lambda groups: abs(count_groups(groups) - word_count))


def is_joined(left: str, right: str, separators: str = SEPARATORS) -> bool:
    """Return whether the form `left` ends, or the form `right` starts, with one of `separators`."""
    # A dash or tilde without other characters is punctuation.
    return any(
        edge in separators and (edge in UNAMBIGUOUS_SEPARATORS or form.strip(SEPARATORS))
        for edge, form in ((left[-1], left), (right[0], right))
    )


def count_words(forms: Iterable[str]) -> int:
    """Return the number of `forms` that are not punctuation."""
    return sum(not is_punctuation(form) for form in forms)


def count_groups(groups: Iterable[CellGroup]) -> int:
    """Return the number of `groups` that are not punctuation."""
    return count_words("".join(cell.form for cell in group) for group in groups)


def build_words_from_groups(
    groups: Sequence[CellGroup], has_one_gloss_per_cell: bool = False
) -> list[TieredWord]:
    """Return a word for each of `groups`.

    All words have AFFIX granularity if any affix has its own cell, or if `has_one_gloss_per_cell`
    is set. Otherwise they have WORD granularity.
    """
    pairs = (pair for group in groups for pair in pairwise(group))
    has_affix_cells = has_one_gloss_per_cell or any(
        is_joined(left.form, right.form, HYPHEN) for left, right in pairs
    )
    return [
        TieredWord(tuple(group), Granularity.AFFIX if has_affix_cells else Granularity.WORD)
        for group in groups
    ]


def align_glosses_to_forms(forms: Sequence[str], glosses: Sequence[str]) -> list[str] | None:
    """Return the gloss of each of `forms`, allowing for punctuation that only one row has.

    Return None if the rows cannot be aligned.
    """
    indices = pair_ignoring_punctuation(forms, glosses)
    return (
        None if indices is None else ["" if index is None else glosses[index] for index in indices]
    )
