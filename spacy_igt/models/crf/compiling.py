"""The Numba compilation settings of all kernels. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Without zero-division checks, Numba can also eliminate most reference counting. "reassoc" allows
# sums to be reordered, and therefore vectorized.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc"}}


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` with Numba, releasing the GIL, and cache it on disk if possible."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache directory is writable, as in a container.
        return njit(**_OPTIONS)(function)
