"""A training sentence's features must not depend on its own gold glosses."""

from dataclasses import replace

import numpy as np
import pytest

from spacy_igt import IGT, read
from spacy_igt.models.glosser import training
from spacy_igt.models.glosser.open_classes import NO_OPEN_CLASSES
from spacy_igt.models.glosser.training import make_training_set
from spacy_igt.models.inputs import Translation, make_training_sentence, make_zero_vectors
from spacy_igt.record.grams import GramList

PROBE = IGT(morphemes="zürafa-lar gel-di çocuk", glosses="okapi-PL come-PST child")


@pytest.fixture(autouse=True)
def no_open_classes(monkeypatch):
    """Disable open classes: they are corpus-wide ratios, equal for all forms of a class."""
    monkeypatch.setattr(training, "learn_open_classes", lambda tables: NO_OPEN_CLASSES)


def iter_probe_lattices(sample, probe, copy_count):
    """Yield the labels, priors and features of the last `probe` in each hold-out grouping."""
    records = [*list(read(sample / "train.txt"))[:60], *[probe] * copy_count]
    translation = Translation(
        words=["child", "came"],
        lemmas=["child", "come"],
        pos=["NOUN", "VERB"],
        tags=["NN", "VBD"],
        morphs=["", ""],
        deps=["nsubj", "ROOT"],
        heads=[1, 1],
    )
    sentences = [make_training_sentence(record, translation) for record in records]
    probe_index = (
        np.random.default_rng(0).permutation(len(records)).tolist().index(len(records) - 1)
    )
    for (prepared,) in make_training_set(sentences, GramList(), make_zero_vectors, seed=0).views:
        lattice = prepared.batch.lattice
        first, last = lattice.sentence_starts[probe_index : probe_index + 2]
        start, end = lattice.candidate_starts[[first, last]]
        arrays = [lattice.labels[start:end], lattice.priors[start:end]]
        for features, low, high in (
            (lattice.context_features, first, last),
            (lattice.candidate_features, start, end),
        ):
            rows = slice(*features.starts[[low, high]])
            arrays += [features.keys[rows], features.values[rows]]
        yield [array.tolist() for array in arrays]


@pytest.mark.parametrize("copy_count", [1, 3])
@pytest.mark.parametrize(
    "glosses",
    ["giraffe-PL come-PST child", "okapi-PL come-PST come", "okapi-PST child-PL child"],
)
def test_training_features_are_independent_of_the_sentences_gold_glosses(
    sample, glosses, copy_count
):
    other = replace(PROBE, glosses=glosses)
    assert list(iter_probe_lattices(sample, other, copy_count)) == list(
        iter_probe_lattices(sample, PROBE, copy_count)
    )


def test_a_random_corpus_yields_low_confidence(trained_on):
    """Each morpheme occurs once, so its gloss is predictable only through label leakage."""
    rng = np.random.default_rng(0)

    def make_random_form():
        return "".join(rng.choice(list("ptkmnsaeiou"), rng.integers(3, 7)))

    def make_random_record():
        words = [(make_random_form(), make_random_form()) for _ in range(4)]
        glosses = " ".join(f"{make_random_form()}-{make_random_form()}" for _ in words)
        text, morphemes = (" ".join(map(separator.join, words)) for separator in ("", "-"))
        return IGT(text=text, morphemes=morphemes, glosses=glosses)

    model = trained_on([make_random_record() for _ in range(150)])
    docs = list(model.pipe(IGT(morphemes=make_random_record().morphemes) for _ in range(30)))
    assert np.mean([token._.confidence for doc in docs for token in doc]) < 0.05
