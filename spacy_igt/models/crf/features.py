"""Building sparse rows of hashed features."""

from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Features, Flags, Floats, Ints
from .hashing import hash_string

_EMPTY = np.zeros(0, np.int64)


class FeatureBuilder:
    """Collect features column by column, and build a sparse matrix from them.

    Hashing is deferred until `build`, so that one sentence costs a single kernel call.
    """

    def __init__(self, row_mask: Flags, scale: float = 1.0) -> None:
        """Start an empty matrix.

        row_mask: One flag per row. Rows where it is False get no features.
        scale: A factor applied to every feature value.
        """
        self.row_mask, self._scale = row_mask, np.float32(scale)
        self._layout: list[tuple[int, int, int, bool, bool]] = []
        self._columns: list[NDArray[Any]] = [_EMPTY]
        self._values: list[NDArray[Any]] = [_EMPTY]
        self._rows: list[NDArray[Any]] = [_EMPTY]

    def add(
        self, name: str, *columns: NDArray[Any], value: Any = 1.0, rows: Ints | None = None
    ) -> None:
        """Add a feature whose key is the hash of `name` and one item of each of `columns`.

        name: Hashed into the key, so changing it invalidates saved weights.
        value: A scalar or an array. The feature is omitted where it is 0.
        rows: The row of each item of `columns` and `value`. By default, item `i` is in row `i`.
        """
        is_array = type(value) is np.ndarray
        self._values.append(value if is_array else _make_scalar_array(value))
        self._columns += columns
        if rows is not None:
            self._rows.append(rows)
        size = len(self.row_mask if rows is None else rows)
        self._layout.append(
            (_hash_feature_name(name), size, len(columns), is_array, rows is not None)
        )

    def add_dense(self, name: str, vectors: Floats, rows: Ints) -> None:
        """Add one feature per column of `vectors`, which has a vector for each of `rows`."""
        axis = np.tile(np.arange(vectors.shape[1]), len(rows))
        self.add(name, axis, value=vectors.ravel(), rows=rows.repeat(vectors.shape[1]))

    def build(self) -> Features:
        """Hash the added features, and return them grouped by row."""
        from .kernels import gather_features

        layout = np.fromiter(chain.from_iterable(self._layout), np.int64).reshape(-1, 5)
        columns = np.concatenate(self._columns, dtype=np.uint64, casting="unsafe")
        values = np.concatenate(self._values, dtype=np.float32, casting="unsafe")
        rows = np.concatenate(self._rows, dtype=np.int64)
        return Features(*gather_features(layout, columns, values, rows, self.row_mask, self._scale))


@cache
def _hash_feature_name(name: str) -> int:
    return int(np.uint64(hash_string(name)).view(np.int64))


@cache
def _make_scalar_array(value: float) -> Floats:
    return np.array([value], np.float32)
