"""Occurrence counts of hashed keys."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import CountTable, Hashes, compute_offsets
from .hashing import hash_columns


class Counts:
    """An immutable counter: sorted unique `keys`, and the parallel array of their `counts`."""

    def __init__(self, keys: Hashes, counts: NDArray[np.int32]) -> None:
        self.keys, self.counts = keys, counts

    @classmethod
    def from_keys(cls, occurrences: Hashes) -> "Counts":
        """Count the keys in `occurrences`."""
        keys, counts = np.unique(occurrences, return_counts=True)
        return cls(keys, counts.astype(np.int32))

    def to_dict(self) -> dict[str, Any]:
        """Serialize the counts to a dict of arrays."""
        return {"keys": self.keys, "counts": self.counts}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Counts":
        """Deserialize the output of `to_dict`."""
        # Loaded arrays are read-only, for which Numba would compile each kernel again.
        return cls(data["keys"].copy(), data["counts"].copy())

    @cached_property
    def table(self) -> CountTable:
        """The counts with a bucket index, for lookups in the kernels."""
        bits = max(len(self.keys).bit_length() - 2, 1)
        shift = np.uint64(64 - bits)
        sizes = np.bincount((self.keys >> shift).view(np.int64), minlength=1 << bits)
        return CountTable(self.keys, self.counts, compute_offsets(sizes).astype(np.int32), shift)

    def __getitem__(self, keys: Hashes) -> NDArray[np.int32]:
        from .kernels import look_up_counts

        return look_up_counts(self.table, keys)

    def __add__(self, other: "Counts") -> "Counts":
        indices = np.searchsorted(self.keys, other.keys)
        is_new = indices == np.searchsorted(self.keys, other.keys, "right")
        counts = self.counts.copy()
        counts[indices[~is_new]] += other.counts[~is_new]
        return Counts(
            np.insert(self.keys, indices[is_new], other.keys[is_new]),
            np.insert(counts, indices[is_new], other.counts[is_new]),
        )


NO_COUNTS = Counts.from_keys(np.zeros(0, np.uint64))


@dataclass(frozen=True)
class CountView:
    """The training counts, plus those of corrections, minus those of a held-out group."""

    trained: Counts
    corrections: Counts = NO_COUNTS
    """The counts from a user's corrected sentences."""
    held_out: Counts = NO_COUNTS
    """In training, each group's contribution to `trained`, hidden from its own sentences."""

    def get_counts(self, keys: Hashes, groups: Hashes) -> NDArray[np.int32]:
        """Return the count of each of `keys`, excluding the corresponding group in `groups`."""
        counts = self.trained[keys]
        if len(self.corrections.keys):
            counts += self.corrections[keys]
        if len(self.held_out.keys):
            counts -= self.held_out[hash_columns("group", keys, groups.ravel())]
        return counts
