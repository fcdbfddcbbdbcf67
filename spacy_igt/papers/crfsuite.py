"""A linear-chain CRF in sklearn-crfsuite, as the published systems use."""

import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import pycrfsuite

from ..util.errors import ModelError
from ..util.progress import track

# One mapping for each item of a sequence. A string value makes the feature `name:value`.
Features = Sequence[Mapping[str, str | float]]

_CALIBRATION_TRIALS = 19
_HELD_OUT_GROUP = 1  # The group that sklearn-crfsuite does not train on, once it is given X_dev.
# A tagger stores its current sequence, so it is not thread-safe.
_tagger_lock = Lock()


class SuiteCRF:
    """A CRF that takes the settings of `sklearn_crfsuite.CRF`, and stores its model in memory."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self.set_state({})

    @property
    def is_trained(self) -> bool:
        """Whether the model has been fitted or loaded."""
        return bool(self._model)

    @property
    def labels(self) -> list[str]:
        """The labels that occurred in training."""
        return self._tagger.labels()

    def fit(
        self,
        features: Iterable[Features],
        labels: Iterable[Sequence[str]],
        description: str,
        seed: int = 0,
    ) -> None:
        """Train on sequences of `features` and their `labels`, skipping empty sequences.

        description: The title of the progress bar.

        Raise ModelError if every sequence is empty.
        """
        from sklearn_crfsuite import CRF

        pairs = [pair for pair in zip(features, labels, strict=True) if pair[0]]
        if not pairs:
            raise ModelError(f"{description}: no record is usable; expected glossed records.")
        step_count = self.settings.get("max_iterations") or 0
        if self.settings.get("algorithm") == "l2sgd":
            step_count += _CALIBRATION_TRIALS
        progress = iter(track(range(step_count), description, step_count))

        class Trainer(pycrfsuite.Trainer):
            def __init__(self, **settings: Any) -> None:
                super().__init__(**settings)
                _assign_alphabetical_ids(self, pairs)

            def message(self, message: str) -> None:
                if message.startswith(("*****", "Trial #")):  # Each starts a pass over the data.
                    next(progress, None)

        if os.name == "posix":  # CRFsuite shuffles with the C library's generator.
            ctypes.CDLL(None).srand(seed + 1)  # 0 and 1 are the same seed there.
        with TemporaryDirectory() as directory:
            model_path = Path(directory, "model.crfsuite")
            crf = CRF(**self.settings, model_filename=str(model_path), trainer_cls=Trainer)
            crf.fit(*zip(*pairs, strict=True), X_dev=[], y_dev=[])
            self.set_state({"model": model_path.read_bytes()})

    def predict(self, features: Iterable[Features]) -> list[list[str]]:
        """Return the most probable labels of each sequence in `features`."""
        with _tagger_lock:
            return [self._tagger.tag(items) if items else [] for items in features]

    def compute_marginals(self, features: Iterable[Features]) -> list[list[dict[str, float]]]:
        """Return each label's probability at each item of each sequence in `features`."""
        labels, get_marginal = self.labels, self._tagger.marginal
        marginals = []
        for items in features:
            with _tagger_lock:
                if items:
                    self._tagger.set(items)
                marginals.append(
                    [
                        {label: get_marginal(label, index) for label in labels}
                        for index in range(len(items))
                    ]
                )
        return marginals

    def get_state(self) -> dict[str, Any]:
        """Return the state, which contains CRFsuite's model file as bytes."""
        return {"model": self._model}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`. An empty `state` resets the model to untrained."""
        self._tagger = pycrfsuite.Tagger()
        self._model: bytes = state.get("model", b"")  # The tagger reads these bytes in place.
        if self._model:
            self._tagger.open_inmemory(self._model)

    def __getstate__(self) -> dict[str, Any]:
        return {"settings": self.settings, **self.get_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.settings = state["settings"]
        self.set_state(state)


def _assign_alphabetical_ids(
    trainer: pycrfsuite.Trainer, pairs: Sequence[tuple[Features, Sequence[str]]]
) -> None:
    """Register every feature and label with `trainer` in sorted order, as held-out sequences.

    A model file lists them in order of first occurrence, which would otherwise reveal the corpus.
    """
    items = (item for features, _ in pairs for item in pycrfsuite.ItemSequence(features).items())
    names = sorted({name for item in items for name in item})
    for label in sorted({label for _, labels in pairs for label in labels}):
        trainer.append([names], [label], _HELD_OUT_GROUP)
        names = []
