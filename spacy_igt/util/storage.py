"""Serializing model state as msgpack of plain data and arrays, so that loading runs no code."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import srsly

from .errors import ModelError
from .gc_tuning import raise_gc_threshold

FORMAT_VERSION = 3
_STATE_FILE_NAME = "state.msgpack"
_DAMAGED_MESSAGE = "This model is damaged; copy it again, or retrain it."

State = dict[str, Any]
Loaded = TypeVar("Loaded")


class VersionedState(NamedTuple):
    """The saved state of a component or other part of a model, with its format version."""

    version: int
    state: State

    def load(self, set_state: Callable[[State], Loaded]) -> Loaded:
        """Return `set_state(state)`. Raise ModelError if the state is outdated or damaged."""
        if self.version != FORMAT_VERSION:
            raise ModelError(
                f"A component of format version {self.version} cannot be loaded separately; "
                "load the whole model with spacy.load."
            )
        try:
            return set_state(self.state)
        except (KeyError, TypeError) as error:
            raise ModelError(_DAMAGED_MESSAGE) from error


def serialize_state(state: State) -> bytes:
    """Serialize `state` with the current format version. Weight arrays are stored sparsely."""
    tables = {
        name: _compress_weights(value) for name, value in state.items() if _is_weight_array(value)
    }
    other_values = {name: value for name, value in state.items() if name not in tables}
    return srsly.msgpack_dumps(
        {"format_version": FORMAT_VERSION, "state": other_values, "tables": tables}
    )


def _is_weight_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == np.float32


def _compress_weights(weights: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the length of `weights`, a bitmap of its nonzero entries, and their values."""
    is_nonzero = weights != 0
    return len(weights), np.packbits(is_nonzero), weights[is_nonzero.nonzero()]


def _decompress_weights(size: int, bitmap: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = np.zeros(size, np.float32)
    weights[np.unpackbits(bitmap, count=size).view(bool).nonzero()] = values
    return weights


def deserialize_state(data: bytes) -> VersionedState:
    """Deserialize `data` from `serialize_state`, of this release or an earlier one.

    Raise ModelError if it is damaged or has a newer format version.
    """
    try:
        saved = srsly.msgpack_loads(data)
        part = VersionedState(int(saved["format_version"]), saved["state"])
        for name, table in saved.get("tables", {}).items():
            part.state[name] = _decompress_weights(*table)
    except (ValueError, TypeError, KeyError, IndexError):
        raise ModelError(_DAMAGED_MESSAGE) from None
    if part.version > FORMAT_VERSION:
        raise ModelError(
            f"This model has format version {part.version}, and this spacy-igt reads up to "
            f"{FORMAT_VERSION}; upgrade spacy-igt."
        )
    return part


def write_state_file(directory: Path, data: bytes) -> None:
    """Write the serialized state `data` into `directory`, which is created if necessary."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / _STATE_FILE_NAME).write_bytes(data)


def read_state_file(directory: Path) -> bytes:
    """Return the data that `write_state_file` wrote into `directory`."""
    return (directory / _STATE_FILE_NAME).read_bytes()


class Serializable:
    """Implements spaCy's four serialization methods with `get_state` and `set_state`."""

    def get_state(self) -> State:
        """Return the trained state, as plain data and arrays."""
        return {}

    def set_state(self, state: State) -> None:
        """Restore `state`, a result of `get_state`."""

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the state. `exclude` is ignored."""
        return serialize_state(self.get_state())

    @raise_gc_threshold()
    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load `data`, a result of `to_bytes`, and return self."""
        deserialize_state(data).load(self.set_state)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the state to the directory `path`."""
        write_state_file(Path(path), self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the state from the directory `path`, and return self."""
        return self.from_bytes(read_state_file(Path(path)))
