"""The compiled kernels against brute force and finite differences."""

import itertools
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt.models.crf import kernels
from spacy_igt.models.crf.arrays import Lattice, compute_offsets
from spacy_igt.models.crf.counts import Counts
from spacy_igt.models.crf.features import FeatureBuilder
from spacy_igt.models.crf.hashing import hash_columns
from spacy_igt.models.crf.model import LatticeCRF, TrainingBatch
from support.paths import ROOT

TABLE_SIZE = 64
# For each sentence, the number of candidates at each position. A sentence may be empty.
shapes = st.lists(st.lists(st.integers(1, 3), max_size=4), min_size=1, max_size=3)


def make_random_features(rng, size):
    builder = FeatureBuilder(np.ones(size, bool))
    for name in "ab":
        builder.add(name, rng.integers(5, size=size), value=rng.integers(-1, 2, size=size))
    return builder.build()


def make_random_problem(shape, seed):
    rng = np.random.default_rng(seed)
    starts = compute_offsets(size for sentence in shape for size in sentence)
    positions, candidates = len(starts) - 1, starts[-1]
    lattice = Lattice(
        sentence_starts=compute_offsets(map(len, shape)),
        candidate_starts=starts,
        labels=rng.integers(4, size=(candidates, 2)),
        links=rng.integers(2, size=positions),
        context_features=make_random_features(rng, positions),
        candidate_features=make_random_features(rng, candidates),
        priors=rng.normal(size=candidates),
    )
    return lattice, rng.normal(size=TABLE_SIZE).astype(np.float32) / 2, rng


def iter_path_weights(lattice: Lattice, weights, sentence):
    """Yield every path with its unnormalised probability, from the definition of the model."""

    def score_row(features, row, label):
        items = range(features.starts[row], features.starts[row + 1])
        return sum(
            weights[(int(features.keys[item]) + label) % TABLE_SIZE] * features.values[item]
            for item in items
        )

    positions = range(*lattice.sentence_starts[sentence : sentence + 2])
    choices = [range(*lattice.candidate_starts[position : position + 2]) for position in positions]
    for path in itertools.product(*choices):
        score = 0.0
        for step, (position, node) in enumerate(zip(positions, path, strict=True)):
            score += lattice.priors[node] + score_row(lattice.candidate_features, node, 0)
            for column, label in enumerate(lattice.labels[node]):
                score += score_row(lattice.context_features, position, label)
                if step:
                    previous_label = lattice.labels[path[step - 1], column]
                    key = kernels.hash_transition(
                        previous_label, label, lattice.links[position], column
                    )
                    score += weights[key % TABLE_SIZE]
        yield path, math.exp(score)


@given(shapes, st.integers(0, 1000))
def test_marginals_match_enumeration(shape, seed):
    lattice, table, _ = make_random_problem(shape, seed)
    expected = np.zeros(lattice.candidate_starts[-1])
    for sentence in range(len(shape)):
        paths = dict(iter_path_weights(lattice, table.astype(float), sentence))
        for path, weight in paths.items():
            expected[list(path)] += weight / sum(paths.values())
    assert kernels.compute_marginals(lattice, table) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=25)
@given(shapes, st.integers(0, 1000))
def test_gradient_matches_finite_differences(shape, seed):
    lattice, table, rng = make_random_problem(shape, seed)
    allowed = rng.random(lattice.candidate_starts[-1]) < 0.4
    allowed[lattice.candidate_starts[:-1]] = True

    def compute_loss(weights):
        paths = dict(iter_path_weights(lattice, weights, 0))
        allowed_mass = sum(weight for path, weight in paths.items() if allowed[list(path)].all())
        return -math.log(allowed_mass / sum(paths.values()))

    weights = table.astype(float)
    actual_loss, (keys, derivatives) = kernels.compute_sentence_gradient(lattice, allowed, 0, table)
    expected = [
        (compute_loss(weights + step) - compute_loss(weights)) / 1e-6
        for step in np.eye(TABLE_SIZE) * 1e-6
    ]
    assert actual_loss == pytest.approx(compute_loss(weights), abs=1e-5)
    # The kernel skips errors below 1e-3.
    assert np.bincount(keys % TABLE_SIZE, derivatives, TABLE_SIZE) == pytest.approx(
        expected, abs=1e-2
    )


def test_training_raises_the_probability_of_the_gold_candidates():
    lattice, _, _ = make_random_problem([[3, 2], [], [2]], seed=1)
    is_gold = np.array([0, 1, 0, 1, 0, 0, 1], bool)
    crf = LatticeCRF(epochs=200, learn_rate=0.5, l2=0.0)
    crf.fit([TrainingBatch(lattice, is_gold)], seed=0, description="")
    assert (crf.compute_marginals(lattice)[is_gold] > 0.9).all()


@given(st.lists(st.integers(0, 300), max_size=400))
def test_counts_are_looked_up_by_hash(values):
    counts = Counts.from_keys(hash_columns("x", np.array(values, np.int64)))
    assert counts[hash_columns("x", np.arange(310))].tolist() == [
        values.count(value) for value in range(310)
    ]


def test_counts_are_looked_up_at_both_ends_of_the_key_range():
    keys = np.array([0, 1, 2, 2**64 - 2, 2**64 - 1], np.uint64)
    assert Counts.from_keys(keys)[keys].tolist() == [1] * 5


@given(st.lists(st.integers(0, 30)), st.lists(st.integers(0, 30)))
def test_adding_counts_sums_each_key(first, second):
    def count_values(values):
        return Counts.from_keys(hash_columns("x", np.array(values, np.int64)))

    keys = hash_columns("x", np.arange(32))
    expected = [(first + second).count(value) for value in range(32)]
    assert (count_values(first) + count_values(second))[keys].tolist() == expected


def test_kernels_run_without_a_writable_cache_directory(tmp_path):
    """A file blocks each cache path, since permissions do not restrict root."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "spacy_igt", tmp_path / "spacy_igt", ignore=ignored)
    for blocked in ("spacy_igt/models/crf/__pycache__", "home"):
        (tmp_path / blocked).touch()
    code = "from spacy_igt.models.crf import kernels; print(kernels.hash_transition(0, 1, 2, 3))"
    environment = {"HOME": str(tmp_path / "home")}
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.stdout == "6\n", result.stderr
