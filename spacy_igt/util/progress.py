"""Progress bars, which are displayed only on a terminal, and progress callbacks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import length_hint
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
# Called with the description of a task and its completed fraction.
ProgressCallback = Callable[[str, float], None]
_DELAY_SECONDS = 0.5
_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Iterate over `items`, with a progress bar labeled `description` after a short delay."""
    total = total or length_hint(items) or None
    if callback := _callback.get():
        items = _iter_with_callback(items, description, total or 1, callback)
    return tqdm(items, description, total, leave=False, disable=None, delay=_DELAY_SECONDS)


@contextmanager
def report_progress_to(callback: ProgressCallback) -> Iterator[None]:
    """Also report the progress of this thread's `track` calls to `callback`."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def _iter_with_callback(
    items: Iterable[Item], description: str, total: int, callback: ProgressCallback
) -> Iterator[Item]:
    for completed_count, item in enumerate(items):
        callback(description, min(completed_count / total, 1))
        yield item
