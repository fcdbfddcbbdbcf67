"""Reducing the frequency of garbage collection."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# The number of allocations that triggers a collection. Python's default is in the hundreds.
_RAISED_THRESHOLD = 1_000_000


@contextmanager
def raise_gc_threshold() -> Iterator[None]:
    """Collect garbage rarely in this context. A full collection visits every live object."""
    # Not `gc.disable`, which srsly undoes whenever it reads anything.
    threshold = gc.get_threshold()[0]
    if not 0 < threshold < _RAISED_THRESHOLD:  # Already raised, or disabled by the application.
        yield
        return
    gc.set_threshold(_RAISED_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(threshold)
