"""Training and inference for the lattice CRF."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.progress import track
from .arrays import Flags, Floats, Ints, Lattice, get_segment_ids

_MIN_TABLE_BITS = 16
# Smaller weights, about half of all, are zeroed: they have little effect, and zeros are not saved.
_MIN_WEIGHT = 1e-3


class TrainingBatch(NamedTuple):
    """A lattice with its gold candidates."""

    lattice: Lattice
    is_gold: Flags
    """Flags the correct candidates. A position with none is unconstrained."""
    sentence_indices: Ints | None = None
    """The sentences of `lattice` to train on, or None for all."""


@dataclass
class LatticeCRF:
    """A linear-chain CRF with hashed weights, in which each position has its own candidates."""

    epochs: int
    learn_rate: float
    l2: float
    weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(1, np.float32))
    max_table_bits: int = 22
    """The weight table grows with the corpus, up to `2 ** max_table_bits` entries."""

    def fit(
        self,
        batches: Sequence[TrainingBatch],
        seed: int,
        description: str | None = None,
        batches_per_sentence: int = 1,
        initial_weights: Mapping[int, float] | None = None,
    ) -> None:
        """Set `weights` by maximizing the likelihood of the gold candidates in `batches`.

        seed: Seeds the order of the sentences.
        description: The label of the progress bar, or None for no bar.
        batches_per_sentence: How many batches contain each sentence. `epochs` is divided by it.
        initial_weights: Initial weights of candidate features, by feature key.
        """
        from . import kernels

        lattices = [batch.lattice for batch in batches]
        size = sum(
            len(lattice.candidate_features.keys) + 8 * len(lattice.context_features.keys)
            for lattice in lattices
        )
        bits = min(max(size.bit_length(), _MIN_TABLE_BITS), self.max_table_bits)
        weights = np.zeros(1 << bits, np.float32)
        accumulators = np.zeros((1 << bits, 3), np.float32)
        table = weights, accumulators
        if initial_weights:
            weights[np.array(list(initial_weights)) % len(weights)] = list(initial_weights.values())
        rng = np.random.default_rng(seed)
        passes = list(batches) * math.ceil(self.epochs / batches_per_sentence)
        for pass_index, batch in enumerate(track(passes, description) if description else passes):
            lattice, is_gold, indices = batch
            positions = get_segment_ids(lattice.candidate_starts)
            allowed = is_gold | (np.bincount(positions, is_gold) == 0)[positions]
            all_indices = np.arange(len(lattice.sentence_starts) - 1)
            order = rng.permutation(all_indices if indices is None else indices)
            progress = (pass_index / len(passes), (pass_index + 1) / len(passes))
            kernels.train_epoch(lattice, allowed, order, table, progress, self.learn_rate, self.l2)
        weights -= accumulators[:, kernels.AVERAGE_OFFSET]
        weights *= np.abs(weights) >= _MIN_WEIGHT
        self.weights = weights

    def compute_marginals(self, lattice: Lattice) -> Floats:
        """Return the marginal probability of each candidate in `lattice`."""
        from . import kernels

        return kernels.compute_marginals(lattice, self.weights)
