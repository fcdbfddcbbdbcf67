"""Caches, layered mappings and counting helpers.

Threads may share the caches: at worst, two compute the same value.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
CACHE_SIZE = 1 << 14
"""Enough for the words of a large corpus. A larger cache would only use more memory."""


class BoundedCache(dict[Key, Value]):
    """A dict that computes a missing key with `function`, and is cleared at `max_size` entries."""

    def __init__(self, function: Callable[[Key], Value], max_size: int = CACHE_SIZE) -> None:
        self._function, self._max_size = function, max_size

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._max_size:
            self.clear()
        value = self[key] = self._function(key)
        return value


class BatchCache(Generic[Key, Value]):
    """A bounded cache for a `function` that maps a list of keys to their values in one call."""

    def __init__(
        self, function: Callable[[list[Key]], Iterable[Value]], max_size: int = CACHE_SIZE
    ) -> None:
        self._function, self._max_size = function, max_size
        self._values: dict[Key, Value] = {}

    def __call__(self, keys: Iterable[Key]) -> Mapping[Key, Value]:
        """Return a mapping that contains `keys`, and possibly other keys."""
        values = self._values
        if len(values) >= self._max_size:
            values = self._values = {}  # Not `clear`: another thread may still be reading it.
        if missing_keys := [key for key in dict.fromkeys(keys) if key not in values]:
            values.update(zip(missing_keys, self._function(missing_keys), strict=True))
        return values


# A mapping that is less than this many times as large as its changes is copied instead.
_MIN_OVERLAY_RATIO = 20


def merge_mappings(base: Mapping[Key, Value], changes: Mapping[Key, Value]) -> Mapping[Key, Value]:
    """Return a mapping equal to `{**base, **changes}`, which may share `base`."""
    if isinstance(base, OverlayMapping):
        changes = {**base.changes, **changes}
        base = base.base
    if len(base) < _MIN_OVERLAY_RATIO * len(changes):
        return {**base, **changes}
    return OverlayMapping(base, changes) if changes else base


class OverlayMapping(Mapping[Key, Value]):
    """A read-only view of `base`, in which `changes` take precedence."""

    def __init__(self, base: Mapping[Key, Value], changes: Mapping[Key, Value]) -> None:
        self.base, self.changes = base, changes

    def get(self, key: Key, default: Any = None) -> Any:
        """Return the value of `key`, or `default`, without raising and catching a KeyError."""
        return self.changes[key] if key in self.changes else self.base.get(key, default)

    def __getitem__(self, key: Key) -> Value:
        return self.changes[key] if key in self.changes else self.base[key]

    def __contains__(self, key: object) -> bool:
        return key in self.changes or key in self.base

    def __iter__(self) -> Iterator[Key]:
        yield from self.base
        yield from (key for key in self.changes if key not in self.base)

    def __len__(self) -> int:
        return len(self.base) + sum(key not in self.base for key in self.changes)

    def __bool__(self) -> bool:
        return True


def find_most_frequent_values(pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """Return the most frequent value for each key in `pairs`. The first value wins a tie.

    The keys are sorted, so that their order reveals nothing about the corpus.
    """
    ranked_pairs = Counter(pairs).most_common()
    return dict(sorted(dict(pair for pair, _ in reversed(ranked_pairs)).items()))
