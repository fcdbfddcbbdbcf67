"""Calibration of the glosser's probabilities.

A CRF is overconfident, and assigns all probability mass to its candidates. So each frequency class
of morphemes has two parameters: an inverse temperature, and a factor for the mass that is reserved
for "none of these".
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..crf.arrays import Flags, Floats, Ints, get_segment_ids
from .batch import MorphemeTable
from .candidates import Candidates
from .candidates.sources import CandidateSource

# The frequency classes: unseen, seen once or twice, seen up to 19 times, and frequent.
_CLASS_BY_BAND = np.array([0, 1, 1, 2, 2, 3, 3])
_FREQUENT_CLASS = 3
_SINGLETON_SMOOTHING, _MAX_CONSTRAINED_UNSEEN_PROBABILITY = 0.3, 0.04
# The probability that a new document glosses even a very frequent morpheme differently.
_DRIFT_PROBABILITY = 0.015
_INVERSE_TEMPERATURES = np.linspace(0.4, 1.3, 19)
_RESERVED_MASSES = np.exp(np.linspace(-3, 2, 21))
# The prior (inverse temperature, reserved mass) of each class, which small corpora stay close to.
DEFAULT_CALIBRATION = np.array([[0.95, 0.6], [0.95, 0.8], [0.9, 0.5], [0.95, 0.6]])
_TEMPERATURE_SCALE, _MASS_SCALE, _DEGREES_OF_FREEDOM = 0.05, 0.4, 15


class CalibrationInputs(NamedTuple):
    """The inputs of calibration other than the CRF's probabilities."""

    frequency_class: Ints
    """The frequency class of each morpheme."""
    unseen_gloss_probability: Floats
    """For each morpheme, the Good-Turing probability of a gloss not yet seen with it."""
    is_none: Flags
    """Flags the "none of these" candidates."""
    is_scored: Flags
    """Flags the morphemes that have a gold gloss to be scored against."""


class HeldOutResult(NamedTuple):
    """The CRF's probabilities for a batch of held-out sentences, with the gold candidates."""

    starts: Ints
    probabilities: Floats
    is_gold: Flags
    inputs: CalibrationInputs


def make_calibration_inputs(morphemes: MorphemeTable, candidates: Candidates) -> CalibrationInputs:
    """Compute the calibration inputs of a batch of `morphemes` and their `candidates`."""
    classes = _CLASS_BY_BAND[candidates.frequency_band]
    singleton_count = np.add.reduceat(candidates.count == 1, candidates.starts[:-1], dtype=np.int64)
    good_turing = (singleton_count + _SINGLETON_SMOOTHING) / (candidates.frequency + 1)
    unseen = good_turing + _DRIFT_PROBABILITY
    # A user's lexicon is assumed to list all glosses of a morpheme, unlike a few examples.
    constrained = list(morphemes.constraints)
    classes[constrained] = _FREQUENT_CLASS
    unseen[constrained] = np.minimum(unseen[constrained], _MAX_CONSTRAINED_UNSEEN_PROBABILITY)
    is_scored = np.fromiter(map(bool, morphemes.glosses), bool)
    return CalibrationInputs(
        classes, unseen, candidates.sources == CandidateSource.NONE.value, is_scored
    )


def calibrate_probabilities(
    probabilities: Floats, starts: Ints, inputs: CalibrationInputs, parameters: Floats
) -> Floats:
    """Return the calibrated `probabilities` of the candidates that `starts` delimits.

    parameters: One (inverse temperature, reserved mass) row per frequency class.
    """
    inverse_temperature, reserved_mass = parameters[inputs.frequency_class].T
    positions = get_segment_ids(starts)
    scaled = probabilities ** inverse_temperature[positions]
    gloss_mass, none_mass = _sum_masses(scaled, starts, inputs)
    return scaled / (gloss_mass + reserved_mass * none_mass)[positions]


def fit_calibration(results: Sequence[HeldOutResult]) -> Floats:
    """Return the `parameters` for `calibrate_probabilities`, by grid search on `results`.

    They minimize the prior's penalty plus the Brier score of the top gloss's confidence.
    """
    distance = (
        (_INVERSE_TEMPERATURES[:, None] - DEFAULT_CALIBRATION[:, 0, None, None])
        / _TEMPERATURE_SCALE
    ) ** 2
    distance = (
        distance
        + (np.log(_RESERVED_MASSES / DEFAULT_CALIBRATION[:, 1, None, None]) / _MASS_SCALE) ** 2
    )
    # A Student's t prior: weak evidence barely moves the parameters; strong evidence moves them
    # far.
    loss = (_DEGREES_OF_FREEDOM + 2) / 2 * np.log1p(distance / _DEGREES_OF_FREEDOM)
    for starts, probabilities, is_gold, inputs in results:
        classes, _, is_none, is_scored = inputs
        best = np.maximum.reduceat(probabilities * ~is_none, starts[:-1])
        is_correct = np.maximum.reduceat(probabilities * (is_gold & ~is_none), starts[:-1]) == best
        rows = np.flatnonzero(is_scored)
        class_mask = np.arange(len(DEFAULT_CALIBRATION))[:, None] == classes[rows]
        for index, exponent in enumerate(_INVERSE_TEMPERATURES):
            gloss_mass, none_mass = _sum_masses(probabilities**exponent, starts, inputs)
            total_mass = gloss_mass[rows, None] + _RESERVED_MASSES * none_mass[rows, None]
            confidence = best[rows, None] ** exponent / total_mass
            # The Brier score is more robust to inconsistently glossed texts than the likelihood.
            loss[:, index] += 3 * class_mask @ (confidence - is_correct[rows, None]) ** 2
    temperature_indices, mass_indices = np.divmod(
        loss.reshape(len(DEFAULT_CALIBRATION), -1).argmin(axis=1), len(_RESERVED_MASSES)
    )
    return np.column_stack(
        [_INVERSE_TEMPERATURES[temperature_indices], _RESERVED_MASSES[mass_indices]]
    )


def _sum_masses(scaled: Floats, starts: Ints, inputs: CalibrationInputs) -> tuple[Floats, Floats]:
    """Return each morpheme's total `scaled` mass for real glosses, and for "none of these".

    Without a "none of these" candidate, the latter is the morpheme's unseen gloss probability.
    """
    last = starts[1:] - 1
    none_mass = np.where(inputs.is_none[last], scaled[last], inputs.unseen_gloss_probability)
    return np.add.reduceat(scaled * ~inputs.is_none, starts[:-1]), none_mass
