import pickle
import tempfile

import pytest

from spacy_igt.papers.crfsuite import SuiteCRF
from spacy_igt.util.errors import ModelError

WORDS = ["abc", "cab", "", "bb", "ca", "acb"]
FEATURES = [[{"letter": letter} for letter in word] for word in WORDS]
LABELS = [list(word.upper()) for word in WORDS]


def fit_crf(algorithm="l2sgd", seed=0):
    crf = SuiteCRF(algorithm=algorithm, c2=0.1, max_iterations=20)
    crf.fit(FEATURES, LABELS, "Training", seed)
    return crf


@pytest.mark.parametrize("algorithm", ["l2sgd", "lbfgs"])
def test_fit_learns_labels_without_output_or_leftover_files(
    algorithm, tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    crf = fit_crf(algorithm)
    assert crf.predict(FEATURES) == LABELS
    marginals = crf.compute_marginals(FEATURES)
    assert [[max(item, key=item.get) for item in word] for word in marginals] == LABELS
    assert sum(marginals[0][0].values()) == pytest.approx(1)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_state_and_pickle_round_trips_preserve_marginals():
    crf, restored = fit_crf(), SuiteCRF()
    assert not restored.is_trained
    restored.set_state(crf.get_state())
    for copy in restored, pickle.loads(pickle.dumps(crf)):
        assert copy.compute_marginals(FEATURES) == crf.compute_marginals(FEATURES)


def test_the_seed_determines_the_model():
    first, repeated, other = (fit_crf(seed=seed).compute_marginals(FEATURES) for seed in (0, 0, 1))
    assert first == repeated != other


def test_empty_training_data_raises():
    with pytest.raises(ModelError, match="no record"):
        SuiteCRF().fit([[]], [[]], "Training")


def test_a_model_does_not_list_words_in_the_order_of_the_corpus():
    words, crf = ["zebra", "yak", "wolf", "xerus"], SuiteCRF(algorithm="l2sgd", max_iterations=5)
    crf.fit([[{"word": word} for word in words]], [[word.upper() for word in words]], "Training")
    for names in words, [word.upper() for word in words]:
        model = crf.get_state()["model"]
        assert sorted(names, key=lambda name: model.index(name.encode())) == sorted(names)
