"""The columns that have an item for each word or morph, and their realignment after an edit."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, get_args

from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, UNGLOSSED, is_punctuation
from ...record.sequence_diff import match_forms
from ..common.cells.segments import split_forms
from .example_row import DOUBLED_TAB, LITERAL_TAB, NO_ITEM, TAB, ExampleRow
from .payload import Dependant, Unit

_SAMPLE_SIZE = 30
_DEPENDENT_ROLES = ("pos", "former_glosses")
_FILLERS = ("∅", "_", "-", NO_ITEM, UNGLOSSED, "")
_ANNOTATION_NAME_PATTERN = re.compile(r"(?i)gloss|graid|speech|(\b|_)(pos|ps|tags?)(\b|_)")
# A space-separated cell may be prose whose word count matches by coincidence.
_MIN_SPACED_ROW_COUNT, _MIN_SPACED_RATIO = 3, 0.9


class Span(NamedTuple):
    """Consecutive units of a row before and after an edit. Each maps an index to its form."""

    old: dict[int, str]
    new: dict[int, str]


def find_dependants(
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    columns: Mapping[str, int],
    get_example: Callable[[int], ExampleRow],
) -> list[Dependant]:
    """Return the columns of a table that have an item for each cell, word or morph.

    rows: The cells of each row under the header `names`.
    columns: The columns that are read. Only those of _DEPENDENT_ROLES may be a dependant.
    get_example: Returns the analysis of the row at an index.
    """
    read_indices = {index for role, index in columns.items() if role not in _DEPENDENT_ROLES}
    dependants = []
    for column_index, name in enumerate(names):
        if column_index in read_indices:
            continue
        cells = (
            (row_index, row[column_index])
            for row_index, row in enumerate(rows)
            if column_index < len(row)
        )
        filled = ((row_index, cell) for row_index, cell in cells if cell.strip())
        sample = [
            (cell, get_example(row_index)) for row_index, cell in islice(filled, _SAMPLE_SIZE)
        ]
        is_annotation = column_index == columns.get("pos") or bool(
            _ANNOTATION_NAME_PATTERN.search(name)
        )
        if sample and (dependant := _classify_column(column_index, sample, is_annotation)):
            dependants.append(dependant)
    return dependants


def split_items(cell: str, separator: str) -> list[str]:
    """Return the items of the list in `cell`. A space as `separator` stands for any whitespace."""
    return cell.split() if separator == " " else cell.split(separator)


def realign_cell(
    cell: str, dependant: Dependant, old_row: ExampleRow, spans: Mapping[Unit, Sequence[Span]]
) -> str:
    """Return `cell` with an item for each new unit in `spans`, if it had one for each old unit.

    The items of units that merge are joined by periods. The item of a unit that is split stays
    with the part that has most of its letters, and the other parts get the column's filler.
    """
    items = split_items(cell, dependant.separator)
    units = (unit for unit in (dependant.unit, *get_args(Unit)) if unit in spans)
    unit = next((unit for unit in units if len(old_row.list_unit_forms(unit)) == len(items)), None)
    if unit is None or not cell.strip():
        return cell
    new_items: dict[int, str] = {}
    for span in spans[unit]:
        old_items = [items[index] for index in span.old]
        new_items |= zip(span.new, _realign_span(old_items, span, dependant), strict=True)
    ordered_items = [new_items[index] for index in sorted(new_items)]
    return cell if ordered_items == items else dependant.separator.join(ordered_items)


def _classify_column(
    column_index: int, sample: Sequence[tuple[str, ExampleRow]], is_annotation: bool
) -> Dependant | None:
    """Return the column as a Dependant, or None if the cells in `sample` are not aligned lists."""
    table_separator = sample[0][1].style["separator"]
    votes: Counter[tuple[str, Unit]] = Counter()
    for cell, example in sample:
        separators = (table_separator, TAB, DOUBLED_TAB, LITERAL_TAB)
        separator = next(
            (candidate for candidate in separators if candidate != " " and candidate in cell), " "
        )
        if (item_count := len(split_items(cell, separator))) > 1:
            units = (
                unit for unit in get_args(Unit) if len(example.list_unit_forms(unit)) == item_count
            )
            votes.update((separator, unit) for unit in units)
    ranking = sorted(votes, key=lambda vote: (vote[0] == " ", -votes[vote]))
    if not ranking:
        is_single = is_annotation and all(len(example.forms) == 1 for _, example in sample)
        return (
            Dependant(column_index, table_separator, "cell", NO_ITEM, False) if is_single else None
        )
    separator, unit = ranking[0]
    if separator == " " and not is_annotation:
        list_count = sum(len(example.forms) > 1 for _, example in sample)
        min_count = max(_MIN_SPACED_ROW_COUNT, _MIN_SPACED_RATIO * list_count)
        if table_separator != " " or votes[separator, unit] < min_count:
            return None
    pairs = list(_iter_paired_items(sample, separator, unit))
    counts = Counter(item for item, form in pairs if item in _FILLERS and not is_punctuation(form))
    filler = max(counts, key=counts.__getitem__, default=UNGLOSSED if is_annotation else NO_ITEM)
    sizes = [(len(split_forms(item)), len(split_forms(form))) for item, form in pairs]
    is_matching = [item_size == form_size for item_size, form_size in sizes if form_size > 1]
    return Dependant(column_index, separator, unit, filler, 2 * sum(is_matching) > len(is_matching))


def _iter_paired_items(
    sample: Sequence[tuple[str, ExampleRow]], separator: str, unit: Unit
) -> Iterator[tuple[str, str]]:
    for cell, example in sample:
        items, forms = split_items(cell, separator), example.list_unit_forms(unit)
        if len(items) == len(forms):
            yield from zip(items, forms, strict=True)


def _realign_span(items: Sequence[str], span: Span, dependant: Dependant) -> Sequence[str]:
    """Return an item for each new unit of `span`, given the `items` of its old units."""
    old_forms, new_forms = list(span.old.values()), list(span.new.values())
    old_morphs, new_morphs = (list(map(split_forms, forms)) for forms in (old_forms, new_forms))
    if old_morphs == new_morphs:
        return items
    item_parts = list(map(split_forms, items))
    # The item of a word that is no longer segmented stays whole, for a later segmentation.
    is_cleared = len(old_forms) == len(new_forms) == len(new_morphs[0]) == 1 if new_forms else True
    is_matching = list(map(len, item_parts)) == list(map(len, old_morphs))
    if is_cleared or not (dependant.is_segmented and is_matching):
        return _merge_items(items, old_forms, new_forms, dependant.filler)
    flat_parts, flat_old, flat_new = (
        [part for parts in side for part in parts] for side in (item_parts, old_morphs, new_morphs)
    )
    new_parts = iter(_merge_items(flat_parts, flat_old, flat_new, UNGLOSSED))
    return [
        "".join(
            part if index % 2 or not part.strip() else next(new_parts)
            for index, part in enumerate(UNAMBIGUOUS_BOUNDARY.split(form))
        )
        if form.strip("-= ")
        else next(new_parts)
        for form in new_forms
    ]


def _merge_items(
    items: Sequence[str], old_forms: Sequence[str], new_forms: Sequence[str], filler: str
) -> list[str]:
    """Return an item for each of `new_forms`: those of the old forms that it continues, joined."""
    merged = []
    for match in match_forms(old_forms, new_forms):
        inherited = [items[index] for index in match.old_indices]
        values = [item for item in inherited if item not in (filler, UNGLOSSED, NO_ITEM, "")]
        merged.append(".".join(values) if values else next(iter(inherited), filler))
    return merged
