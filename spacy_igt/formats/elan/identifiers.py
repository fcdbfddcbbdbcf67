"""Ids for new annotations, time slots and tiers, unique across the sentences of one file."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count

_ANNOTATION_NUMBER = re.compile(
    r"""(?:ANNOTATION_ID\s*=\s*["']a?|lastUsedAnnotationId["']\s*>\s*a?)(\d{1,19})\s*["'<]"""
)
_SLOT_NUMBER = re.compile(r"""TIME_SLOT_ID\s*=\s*["']ts(\d{1,19})["']""")


class IdAllocator:
    """Never returns the same annotation or slot id twice.

    get_text: Returns the XML whose ids are taken. It is called only when an id is first needed.
    added_tiers: The id and parent id of each tier that earlier patches added.
    """

    def __init__(
        self, get_text: Callable[[], str], added_tiers: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._get_text = get_text
        self._tier_parents = dict(added_tiers)

    def allocate_annotation_id(self) -> str:
        """Return an unused id such as `a12`."""
        return f"a{next(self._annotation_numbers)}"

    def allocate_slot_id(self) -> str:
        """Return an unused id such as `ts12`."""
        return f"ts{next(self._slot_numbers)}"

    def allocate_tier_id(self, name: str, parent_id: str, is_taken: Callable[[str], bool]) -> str:
        """Return the id of the added tier `name` under `parent_id`, the same in every sentence.

        Primes are appended while the id belongs to another parent, or `is_taken` by the file.
        """
        while self._tier_parents.get(name) != parent_id:
            if name in self._tier_parents or is_taken(name):
                name += "'"
            else:
                self._tier_parents[name] = parent_id
        return name

    @cached_property
    def _annotation_numbers(self) -> Iterator[int]:
        return self._count_unused(_ANNOTATION_NUMBER)

    @cached_property
    def _slot_numbers(self) -> Iterator[int]:
        return self._count_unused(_SLOT_NUMBER)

    def _count_unused(self, pattern: re.Pattern[str]) -> Iterator[int]:
        return count(max(map(int, pattern.findall(self._get_text())), default=0) + 1)
