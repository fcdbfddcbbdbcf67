"""The prior: initial weights, trained on other languages, that depend on no gloss or morpheme."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...util.errors import ModelError
from .rescorer import Rescorer

DEFAULT_PRIOR = "default"


class InitialWeights(NamedTuple):
    """The prior of the glosser, or of the segmenter."""

    feature_groups: Sequence[str] = ()
    """The feature groups with which `weights` were trained."""
    weights: Mapping[int, float] = {}
    """The CRF weights, by feature key."""
    rescorer: Rescorer | None = None

    def to_dict(self) -> dict[str, Any]:
        """Serialize to JSON-compatible data, with the weights rounded to three decimals."""
        keys = sorted(self.weights)
        return {
            "feature_groups": self.feature_groups,
            "keys": keys,
            "weights": [round(self.weights[key], 3) for key in keys],
            "rescorer": self.rescorer and self.rescorer.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "InitialWeights":
        """Deserialize the output of `to_dict`."""
        weights = dict(zip(data["keys"], data["weights"], strict=True))
        rescorer = data.get("rescorer") and Rescorer.from_dict(data["rescorer"])
        return cls(data.get("feature_groups", ()), weights, rescorer)


class Prior(NamedTuple):
    """The contents of a prior file: initial weights for the glosser and the segmenter."""

    corpora: Sequence[str] = ()
    """The names of the corpora that it was trained on."""
    glosser: InitialWeights = InitialWeights()
    segmenter: InitialWeights = InitialWeights()

    @classmethod
    def load(cls, name: str | None) -> "Prior":
        """Load the prior `name`: DEFAULT_PRIOR, the path of a file, or None for an empty prior.

        Raise ModelError if the file is unreadable or is not a valid prior.
        """
        if name is None:
            return cls()
        path = Path(__file__).with_name("prior.json") if name == DEFAULT_PRIOR else Path(name)
        try:
            saved = json.loads(path.read_bytes())
            segmenter = (
                InitialWeights.from_dict(saved["segmenter"])
                if "segmenter" in saved
                else InitialWeights()
            )
            return cls(saved["corpora"], InitialWeights.from_dict(saved), segmenter)
        except (OSError, ValueError, KeyError, TypeError):
            raise ModelError(
                f"'{name}' is not a valid prior. "
                f'Expected "{DEFAULT_PRIOR}", null, or a file written by make_prior.py.'
            ) from None

    def save(self, path: Path, credit: str) -> None:
        """Write the prior to `path` as JSON. `credit` is the attribution for its corpora."""
        saved = {"credit": credit, "corpora": self.corpora, **self.glosser.to_dict()}
        saved["segmenter"] = self.segmenter.to_dict()
        path.write_text(json.dumps(saved, separators=(",", ":")) + "\n")
