"""A linear model that reranks candidates, and the feature groups that it reads.

Its inputs depend on no particular gloss or morpheme, so one set of weights serves every language.
They are trained by simulating the annotation of documents in other languages, and are part of the
prior.

A feature is hashed by its name, so a released group never changes: a better one gets a new name.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.errors import ModelError
from ..crf.arrays import Floats, Ints, compute_segment_argmax, get_segment_ids


def validate_feature_groups(names: Iterable[str], supported: Collection[str]) -> tuple[str, ...]:
    """Return the group `names` of a saved model or prior as a tuple.

    Raise ModelError if one of them is not in `supported`.
    """
    names = tuple(names)
    if unknown := [name for name in names if name not in supported]:
        raise ModelError(
            f"The saved weights require the features '{unknown[0]}', which this version does not "
            "provide; upgrade spacy-igt."
        )
    return names


_MIN_PROBABILITY = 1e-5
Columns = Mapping[str, NDArray[Any]]


class CandidateTable(NamedTuple):
    """The competing candidates of a batch of positions (morphemes or words), one per row."""

    starts: Ints
    """Delimits each position's candidates, of which there is at least one."""
    candidates: Sequence[str]
    probabilities: Floats
    """The CRF's probability of each candidate."""
    columns: Columns
    """The input features, by name. Values are mostly from 0 to 1, and 0 without evidence."""


class RescorerInputs(NamedTuple):
    """A `CandidateTable` as network inputs. `values` has one row per candidate."""

    starts: Ints
    top_rows: Ints
    """The row of each position's most probable candidate under the CRF."""
    log_probabilities: Floats
    values: Floats

    @classmethod
    def from_table(cls, table: CandidateTable, names: Sequence[str]) -> "RescorerInputs":
        """Build four inputs from the probabilities of `table`, followed by its columns `names`."""
        starts, _, probabilities, columns = table
        positions, top_rows = get_segment_ids(starts), compute_segment_argmax(probabilities, starts)
        logs = np.log(np.maximum(probabilities, _MIN_PROBABILITY))
        log_remainder = np.log(
            np.maximum(1 - np.add.reduceat(probabilities, starts[:-1]), _MIN_PROBABILITY)
        )
        derived = (
            probabilities,
            logs / 4,
            probabilities[top_rows][positions],
            log_remainder[positions] / 4,
        )
        values = np.array([*derived, *(columns[name] for name in names)], np.float32)
        return cls(starts, top_rows, logs, values.T)


@dataclass
class Rescorer:
    """A network with one hidden layer and two outputs: a candidate, and "none of these"."""

    names: Sequence[str]
    hidden: Floats
    """The hidden layer's weights: one row per input, then the bias."""
    output: Floats
    """The output layer's weights: one row per hidden unit, one per input, then the bias."""

    def __call__(self, table: CandidateTable) -> Floats:
        """Return each candidate's new probability. A position's remainder is "none of these".

        Raise ModelError if `table` lacks a column in `names`.
        """
        return self.forward(
            RescorerInputs.from_table(table, validate_feature_groups(self.names, table.columns))
        )[0]

    def forward(self, inputs: RescorerInputs) -> tuple[Floats, Floats, Floats]:
        """Return the candidates' probabilities, those of "none of these", and the activations."""
        starts, top_rows, log_probabilities, values = inputs
        units = np.maximum(values @ self.hidden[:-1] + self.hidden[-1], 0)
        size = units.shape[1]
        outputs = units @ self.output[:size] + values @ self.output[size:-1] + self.output[-1]
        odds = np.exp(np.clip(log_probabilities + outputs[:, 0], -30, 30))
        none_odds = np.exp(np.clip(outputs[top_rows, 1].astype(float), -30, 30))
        totals = np.add.reduceat(odds, starts[:-1]) + none_odds
        return odds / totals[get_segment_ids(starts)], none_odds / totals, units

    def to_dict(self) -> dict[str, Any]:
        """Serialize to JSON-compatible data, with the weights rounded to four decimals."""
        hidden, output = (layer.astype(float).round(4) for layer in (self.hidden, self.output))
        return {"names": list(self.names), "hidden": hidden.tolist(), "output": output.tolist()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Rescorer":
        """Deserialize the output of `to_dict`."""
        return cls(data["names"], np.array(data["hidden"]), np.array(data["output"]))


def make_ratio_columns(name: str, counts: Floats, positions: Ints) -> Columns:
    """Return two columns named after `name`: each count's smoothed ratio, and its log total.

    counts, positions: The count and the position of each candidate. Totals are per position.
    """
    totals = np.bincount(positions, counts)[positions]
    return {f"{name}: share": counts / (totals + 0.3), f"{name}: total": np.log1p(totals) / 2}
