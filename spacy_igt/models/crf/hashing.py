"""Stable hashes of strings and of their combinations."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.strings import hash_string  # type: ignore[attr-defined]

from .arrays import Hashes

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(29)


def hash_strings(strings: Iterable[str]) -> Hashes:
    """Return an array with the 64-bit hash of each of `strings`."""
    return np.fromiter(map(hash_string, strings), np.uint64)


def combine_hash(key: Any, value: Any) -> Any:
    """Return the hash of `key` combined with `value`. Accepts arrays, or scalars in a kernel."""
    key = (key ^ value) * _MULTIPLIER
    return key ^ (key >> _SHIFT)


def hash_columns(name: str, *columns: NDArray[Any]) -> Hashes:
    """Return one hash per row of the integer `columns`.

    name: The namespace of the hashes. Changing it invalidates saved counts and weights.
    """
    result: Any = np.uint64(hash_string(name))
    for column in columns:
        result = combine_hash(result, column.astype(np.uint64, copy=False))
    return result


def pack_row(*numbers: int) -> bytes:
    """Pack `numbers` as unsigned 64-bit integers. Bytes are the fastest rows to concatenate."""
    return array("Q", numbers).tobytes()


def unpack_rows(rows: Iterable[bytes], width: int) -> Hashes:
    """Convert `rows` from `pack_row`, of `width` values each, to a (width, row count) array."""
    return np.frombuffer(b"".join(rows), np.uint64).reshape(-1, width).T.copy()
