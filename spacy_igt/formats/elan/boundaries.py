"""Choose the time intervals of words or morphs whose boundaries an edit moves."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ...record.leipzig import strip_diacritics
from ...record.sequence_diff import Run
from .document import TIME_SUBDIVISION, Annotation, Document
from .timeline import divide_interval

Interval = tuple[str, ...]
"""A start slot and an end slot."""


class _Boundary(NamedTuple):
    """A point at which consecutive units can be divided."""

    letter_offset: float
    """Its position in the concatenated letters of the old forms."""
    time: int
    slots: tuple[str, ...] = ()
    """The end slot of the left part and the start slot of the right one, if they exist."""


def compute_intervals(
    document: Document,
    units: Sequence[Annotation],
    old_forms: Sequence[str],
    new_forms: Sequence[str],
    runs: Sequence[Run],
) -> list[Interval]:
    """Return an interval for each of `new_forms`, which replace the time-aligned `units`.

    `runs` is the diff of `old_forms` and `new_forms`. Its equal runs keep their intervals, unless
    they inherit a removed neighbour's time or an inserted one has no other.
    """
    # By the index of a new boundary, the old boundary that it coincides with.
    old_indices: dict[int, int] = {}
    for run in runs:
        old_indices.update(zip(run.new, run.old, strict=True) if run.is_equal else ())
        old_indices[run.new.start] = run.old.start
    old_indices |= {0: 0, len(new_forms): len(units)}
    for run in runs:
        if run.old or _find_gap(document, units, run.old.start, len(run.new)):
            continue
        # The inserted forms take time from the neighbour that has more dependants to divide at.
        index = run.old.start
        left, right = (_count_divisions(units, i, len(run.new)) for i in (index - 1, index))
        del old_indices[run.new.start if left >= right else run.new.stop]
    intervals: list[Interval] = []
    for (new_start, old_start), (new_end, old_end) in pairwise(sorted(old_indices.items())):
        forms = new_forms[new_start:new_end]
        if old_start == old_end:
            intervals += _fill_gap(document, units, old_start, len(forms))
        else:
            old = slice(old_start, old_end)
            intervals += _divide_units(document, units[old], old_forms[old], forms)
    return intervals


def find_boundary(old_forms: Sequence[str], index: int, new_forms: Sequence[str]) -> int | None:
    """Return the index of the new form whose letters start where `old_forms[index]` did."""
    old_letters, new_letters = (list(map(_get_letters, side)) for side in (old_forms, new_forms))
    old_offset = sum(map(len, old_letters[:index]))
    offset = round(_map_offset("".join(old_letters), "".join(new_letters), old_offset))
    starts = list(accumulate(map(len, new_letters[:-1])))
    return starts.index(offset) + 1 if offset in starts else None


def list_aligned_children(unit: Annotation) -> list[Annotation]:
    """Return the children of `unit` that have times of their own."""
    return [child for children in unit.children.values() for child in children if child.slots]


def _count_divisions(units: Sequence[Annotation], index: int, needed_count: int) -> int:
    """Return how many new boundaries fit into `units[index]`, up to `needed_count`, or -1."""
    if not 0 <= index < len(units):
        return -1
    children = list_aligned_children(units[index])
    return min(len(children) - 1, needed_count) if children else needed_count


def _find_gap(
    document: Document, units: Sequence[Annotation], index: int, min_duration: int
) -> Interval | None:
    """Return the unannotated interval where a unit would be inserted at `index`, if any."""
    unit = units[max(index - 1, 0)]
    if unit.parent is None or unit.tier.constraint == TIME_SUBDIVISION:
        return None
    siblings = unit.parent.children[unit.tier]
    start_slot, end_slot = unit.parent.interval
    slots = [start_slot, *(slot for sibling in siblings for slot in sibling.slots), end_slot]
    gap_index = 2 * (siblings.index(unit) + bool(index))
    gap = tuple(slots[gap_index : gap_index + 2])
    start, end = map(document.timeline.get_time, gap)
    return gap if end - start >= min_duration else None


def _fill_gap(
    document: Document, units: Sequence[Annotation], index: int, count: int
) -> Iterator[Interval]:
    gap = _find_gap(document, units, index, count)
    assert gap is not None
    start, end = map(document.timeline.get_time, gap)
    times = divide_interval(start, end, count)
    return pairwise([document.add_slot(units[0].tier, time, gap) for time in times])


def _divide_units(
    document: Document,
    units: Sequence[Annotation],
    old_forms: Sequence[str],
    new_forms: Sequence[str],
) -> list[Interval]:
    """Return an interval for each of `new_forms`. Together they span `units`."""
    tier, bounds = units[0].tier, (units[0].slots[0], units[-1].slots[1])
    if len(new_forms) == 1:
        retained = [
            unit for unit, form in zip(units, old_forms, strict=True) if form == new_forms[0]
        ]
        removed = [unit for unit in units if unit not in retained[:1]]
        can_leave_gap = tier.constraint != TIME_SUBDIVISION
        if retained and can_leave_gap and not any(map(list_aligned_children, removed)):
            return [retained[0].slots]
        return [bounds]
    old_letters, new_letters = (list(map(_get_letters, side)) for side in (old_forms, new_forms))
    candidates = _list_boundaries(document, units, old_letters, len(new_forms) - 1)
    slots, first_index = [bounds[0]], 0
    for index, offset in enumerate(accumulate(map(len, new_letters[:-1]))):
        target = _map_offset("".join(new_letters), "".join(old_letters), offset)
        remaining_count = len(new_forms) - 2 - index
        allowed = range(first_index, len(candidates) - remaining_count)
        chosen_index = min(allowed, key=lambda i: abs(candidates[i].letter_offset - target))
        boundary, first_index = candidates[chosen_index], chosen_index + 1
        is_usable = boundary.slots and (
            not tier.needs_aligned_slots or boundary.slots[1] in document.timeline.aligned_times
        )
        if is_usable:
            slots += boundary.slots
        else:
            slots += [document.add_slot(tier, boundary.time, (slots[-1], bounds[1]))] * 2
    slots.append(bounds[1])
    return list(zip(slots[::2], slots[1::2], strict=True))


def _list_boundaries(
    document: Document, units: Sequence[Annotation], letters: Sequence[str], min_count: int
) -> list[_Boundary]:
    """Return at least `min_count` boundaries inside the span of `units`, in order."""
    boundaries = [_Boundary(0, document.get_span(units[0])[0])]
    offset = 0
    for index, (unit, unit_letters) in enumerate(zip(units, letters, strict=True)):
        if index:
            slots = (units[index - 1].slots[1], unit.slots[0])
            boundaries.append(_Boundary(offset, document.get_span(unit)[0], slots))
        for inner in _iter_inner_boundaries(document, unit, unit_letters):
            boundaries.append(inner._replace(letter_offset=offset + inner.letter_offset))
        offset += len(unit_letters)
    boundaries.append(_Boundary(offset, document.get_span(units[-1])[1]))
    # As a last resort a dependant is divided, which the conservation check reports.
    while len(boundaries) - 2 < min_count:
        pairs = enumerate(pairwise(boundaries), start=1)
        index, (left, right) = max(pairs, key=lambda item: item[1][1].time - item[1][0].time)
        middle = (left.letter_offset + right.letter_offset) / 2
        end_time = document.timeline.get_time(right.slots[0]) if right.slots else right.time
        boundaries.insert(index, _Boundary(middle, (left.time + end_time) // 2))
    return boundaries[1:-1]


def _iter_inner_boundaries(
    document: Document, unit: Annotation, letters: str
) -> Iterator[_Boundary]:
    """Yield the boundaries between the dependants of `unit`, or else those between its letters."""
    start, end = document.get_span(unit)
    spans = list(map(document.get_span, list_aligned_children(unit)))
    if not spans:
        times = list(divide_interval(start, end, len(letters)))
        yield from (_Boundary(offset, times[offset]) for offset in range(1, len(letters)))
        return
    children = max((c for tier, c in unit.children.items() if tier.is_aligned), key=len)
    values = [_get_letters(child.value) for child in children]
    for child, offset in zip(children[1:], accumulate(map(len, values)), strict=False):
        time = document.get_span(child)[0]
        # A dependant that spans the whole unit cannot be kept whole, wherever the boundary is.
        if not any(span[0] < time < span[1] for span in spans if span != (start, end)):
            letter_offset = _map_offset("".join(values), letters, offset)
            yield _Boundary(letter_offset, time, (child.slots[0],) * 2)


def _get_letters(text: str) -> str:
    """Return the letters and digits of `text` without case or diacritics, and never ""."""
    return "".join(filter(str.isalnum, strip_diacritics(text))) or "?"


def _map_offset(source: str, target: str, offset: int) -> float:
    """Return the position in `target` that corresponds to `offset` in `source`.

    Between the letters that both strings have, the position is interpolated.
    """
    anchors = [(0, 0)]
    for source_start, target_start, size in Indel.editops(source, target).as_matching_blocks():
        anchors += [(source_start, target_start), (source_start + size, target_start + size)]
    for (source_start, target_start), (source_end, target_end) in pairwise(anchors):
        if source_start < offset <= source_end:
            ratio = (offset - source_start) / (source_end - source_start)
            return target_start + ratio * (target_end - target_start)
    return 0
