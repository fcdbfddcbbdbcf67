"""The occurrence index of a document, and the training of a rescorer."""

import math
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt.models.crf.arrays import compute_offsets
from spacy_igt.models.crf.hashing import hash_strings
from spacy_igt.models.inputs import DECAY_LENGTHS, OccurrenceIndex
from spacy_igt.models.rescoring.rescorer import CandidateTable, Rescorer, RescorerInputs
from support.paths import ROOT

occurrence_lists = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20)), max_size=30)


def build_index(rows):
    return OccurrenceIndex.from_keys(
        hash_strings(key for key, _ in rows), np.array([index for _, index in rows], int)
    )


@given(occurrence_lists, st.sampled_from("abcd"), st.integers(0, 20))
def test_occurrences_in_other_sentences_decay_with_distance(rows, key, sentence_index):
    odd, even = [row for row in rows if row[1] % 2], [row for row in rows if not row[1] % 2]
    actual = (
        build_index(even)
        .merge_with(build_index(odd))
        .count_nearby(hash_strings([key]), np.array([sentence_index]))
    )
    distances = [
        abs(index - sentence_index)
        for other, index in rows
        if other == key and index != sentence_index
    ]
    expected = [
        sum(math.exp((1 - distance) / length) for distance in distances) for length in DECAY_LENGTHS
    ]
    assert actual.ravel().tolist() == pytest.approx(expected)


def test_a_rescorer_learns_from_a_feature_that_the_crf_lacks():
    """The hint flags the gold one of two candidates, but 20% of positions have no gold one."""
    network = runpy.run_path(str(ROOT / "scripts/prior/network.py"))
    rng, size = np.random.default_rng(0), 40_000
    hint = np.eye(2)[rng.integers(2, size=size)].ravel()
    is_gold = (hint > 0) & (rng.random(size) > 0.2).repeat(2)
    table = CandidateTable(
        compute_offsets([2] * size), "ab" * size, np.tile([0.6, 0.39], size), {"hint": hint}
    )
    fitted = network["fit_rescorer"](
        network["LabelledInstances"](["hint"], RescorerInputs.from_table(table, ["hint"]), is_gold)
    )
    probabilities = Rescorer.from_dict(fitted.to_dict())(table)
    assert probabilities[hint > 0].mean() == pytest.approx(0.8, abs=0.02)
    assert probabilities[hint == 0].max() < 0.02
