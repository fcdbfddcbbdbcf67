"""Automatic interlinear glossing with spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .display.pages import render
from .formats import read, write
from .record.igt import IGT
from .util.errors import IGTError

if TYPE_CHECKING:
    from .suggestions.pool import suggest
    from .training.runs import train

__all__ = ["IGT", "IGTError", "read", "render", "suggest", "train", "write"]
# Imported lazily, so that reading and writing files does not wait for spaCy to load.
_LAZY_MODULES = {"suggest": ".suggestions.pool", "train": ".training.runs"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name], __name__), name)
