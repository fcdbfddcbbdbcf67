"""The time slots of an ELAN document."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from ..common.xmlfile import Element


def parse_integer(text: str) -> int | None:
    """Return `text` as a non-negative integer, or None if it is not one."""
    return int(text) if text.isdecimal() and len(text) < 20 else None


class Timeline:
    """Each slot's time in milliseconds, which is an estimate if the slot is unaligned.

    root: The document's root element.
    estimates: The times of unaligned slots whose neighbours are missing from this document.
    """

    def __init__(self, root: Element, estimates: Mapping[str, int]) -> None:
        slots = root.iterfind("TIME_ORDER/TIME_SLOT")
        self.elements: dict[str, Element] = {slot.get("TIME_SLOT_ID", ""): slot for slot in slots}
        self.order = list(self.elements)
        """The slot ids in file order, including the added ones."""
        self.aligned_times = {
            slot_id: time
            for slot_id, element in self.elements.items()
            if (time := parse_integer(element.get("TIME_VALUE", ""))) is not None
        }
        self._times = {**estimates, **self.aligned_times}

    def get_time(self, slot_id: str) -> int:
        """Return the stated or estimated time of a slot, or 0 if it has neither."""
        return self._times.get(slot_id, 0)

    def estimate_times(self, intervals: Iterable[tuple[str, ...]]) -> None:
        """Space the unaligned slots of one tier's `intervals` evenly, as ELAN displays them."""
        next_slots = {interval[0]: interval[1] for interval in intervals}
        for start_slot in [slot_id for slot_id in next_slots if slot_id in self._times]:
            chain: dict[str, None] = {}
            slot_id = next_slots[start_slot]
            while slot_id not in self._times and slot_id not in chain:
                chain[slot_id] = None
                slot_id = next_slots.get(slot_id, slot_id)
            if chain:
                times = self._interpolate_times(start_slot, slot_id, len(chain))
                self._times.update(zip(chain, times, strict=True))

    def _interpolate_times(self, start_slot: str, end_slot: str, slot_count: int) -> Iterable[int]:
        start = self._times[start_slot]
        consecutive = range(start + 1, start + 1 + slot_count)
        # Version 0.4.0 estimated consecutive milliseconds, and wrote them on dependent tiers.
        if end_slot not in self._times or self._stated_times.issuperset(consecutive):
            return consecutive
        return list(divide_interval(start, self._times[end_slot], slot_count + 1))[1:-1]

    @cached_property
    def _stated_times(self) -> set[int]:
        return set(self.aligned_times.values())

    def add_slot(self, slot_id: str, time: int, bounds: tuple[str, ...], is_aligned: bool) -> None:
        """Insert a slot in time order, after the slot `bounds[0]` and before `bounds[1]`."""
        index = self.order.index(bounds[0]) + 1
        while (
            index < len(self.order)
            and self.order[index] != bounds[1]
            and self.get_time(self.order[index]) <= time
        ):
            index += 1
        self.order.insert(index, slot_id)
        self._times[slot_id] = time
        if is_aligned:
            self.aligned_times[slot_id] = time


def divide_interval(start: int, end: int, part_count: int) -> Iterator[int]:
    """Yield the boundaries of `part_count` equal parts, from `start` to `end` inclusive."""
    return (start + (end - start) * index // part_count for index in range(part_count + 1))
