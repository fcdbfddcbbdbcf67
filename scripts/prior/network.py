"""Fitting a rescorer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spacy_igt.models.crf.arrays import compute_offsets, expand_ranges, get_segment_ids
from spacy_igt.models.rescoring.rescorer import Rescorer, RescorerInputs

HIDDEN_SIZE = 32
EPOCHS = 10
BATCH_SIZE = 512
LEARN_RATE = 0.006
WEIGHT_DECAY = 4e-4
# The input that is a quarter of the log of the probability that the CRF gives to no candidate.
REMAINING_MASS_INDEX = 3


class LabelledInstances(NamedTuple):
    """Rescorer inputs with a flag on each correct candidate. An instance may have none."""

    column_names: Sequence[str]
    inputs: RescorerInputs
    is_correct: np.ndarray

    def select_instances(self, indices: np.ndarray) -> "LabelledInstances":
        starts, top_rows, log_probabilities, values = self.inputs
        _, rows = expand_ranges(starts[indices], starts[indices + 1])
        new_starts = compute_offsets(np.diff(starts)[indices])
        top_rows = new_starts[:-1] + (top_rows - starts[:-1])[indices]
        inputs = RescorerInputs(new_starts, top_rows, log_probabilities[rows], values[rows])
        return LabelledInstances(self.column_names, inputs, self.is_correct[rows])


def concatenate_instances(parts: Sequence[LabelledInstances]) -> LabelledInstances:
    inputs = [part.inputs for part in parts]
    row_offsets = compute_offsets(len(part.is_correct) for part in parts)
    combined = RescorerInputs(
        compute_offsets(np.concatenate([np.diff(part.starts) for part in inputs])),
        np.concatenate(
            [part.top_rows + offset for part, offset in zip(inputs, row_offsets, strict=False)]
        ),
        np.concatenate([part.log_probabilities for part in inputs]),
        np.concatenate([part.values for part in inputs]),
    )
    return LabelledInstances(
        parts[0].column_names, combined, np.concatenate([part.is_correct for part in parts])
    )


def fit_rescorer(instances: LabelledInstances) -> Rescorer:
    """Maximise the likelihood of `instances` with Adam, starting from the identity rescorer."""
    rng, width = np.random.default_rng(0), instances.inputs.values.shape[1]
    hidden = rng.normal(0, width**-0.5, (width + 1, HIDDEN_SIZE)).astype(np.float32)
    output = np.zeros((HIDDEN_SIZE + width + 1, 2), np.float32)
    output[HIDDEN_SIZE + REMAINING_MASS_INDEX, 1] = 4
    rescorer, weights = Rescorer(instances.column_names, hidden, output), (hidden, output)
    order = rng.permutation(len(instances.inputs.top_rows))
    batches = [
        instances.select_instances(indices)
        for indices in np.array_split(order, 1 + len(order) // BATCH_SIZE)
    ]
    steps = np.concatenate([rng.permutation(len(batches)) for _ in range(EPOCHS)])
    means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    for step, batch_index in enumerate(steps.tolist(), start=1):
        rate = LEARN_RATE * (1 - step / len(steps)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        rows = zip(
            weights, _compute_gradients(rescorer, batches[batch_index]), means, squares, strict=True
        )
        for weight, gradient, mean, square in rows:
            gradient += WEIGHT_DECAY * weight
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)
    return rescorer


def _compute_gradients(
    rescorer: Rescorer, batch: LabelledInstances
) -> tuple[np.ndarray, np.ndarray]:
    starts, top_rows, _, values = batch.inputs
    probabilities, none_probabilities, activations = rescorer.forward(batch.inputs)
    correct_mass = np.add.reduceat(probabilities * batch.is_correct, starts[:-1])
    errors = np.zeros((len(probabilities), 2), np.float32)
    errors[:, 0] = (
        probabilities
        - probabilities
        * batch.is_correct
        / np.maximum(correct_mass, 1e-30)[get_segment_ids(starts)]
    )
    errors[top_rows, 1] = none_probabilities - (correct_mass == 0)
    errors /= len(top_rows)
    activation_gradients = errors @ rescorer.output[:HIDDEN_SIZE].T * (activations > 0)
    return (
        np.vstack([values.T @ activation_gradients, activation_gradients.sum(axis=0)]),
        np.vstack([activations.T @ errors, values.T @ errors, errors.sum(axis=0)]),
    )
