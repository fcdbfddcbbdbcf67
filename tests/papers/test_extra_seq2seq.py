import pickle

import pytest
import spacy
from spacy.cli.train import train as spacy_train

from spacy_igt import IGT, read, write
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.training import runs

torch = pytest.importorskip("torch")

STEMS = ["bal", "tir", "mop", "duk", "zev", "gof", "pix", "wum", "bolt", "trim", "dop", "zik"]
AFFIXES = {"an": "GEN", "es": "PL", "y": "DAT"}
RECORDS = [
    IGT(text=f"{stem}{affix} {stem}", morphemes=f"{stem}-{affix} {stem}", glosses=f"x-{gloss} x")
    for stem in STEMS
    for affix, gloss in AFFIXES.items()
]
SETTINGS = {"model": "seq2seq", "hidden": 32, "batch_size": 4, "epochs": 30}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    torch.set_num_threads(1)
    directory = tmp_path_factory.mktemp("seq2seq")
    write(directory / "train.txt", RECORDS)
    settings = spacy.util.load_config(runs.resolve_config_path("moeller-hulden"))
    settings["components"]["igt_segmenter"]["model"].update(SETTINGS)
    settings.to_disk(directory / "config.cfg", interpolate=False)
    return directory / "config.cfg"


@pytest.fixture(scope="module")
def model(config):
    runs.train([config.parent / "train.txt"], config.parent / "model", config=str(config))
    return spacy.load(config.parent / "model")


def test_unseen_words_are_segmented_and_glossed(model):
    result = model(IGT(text="Bipan, tokes."))._.igt
    assert (result.morphemes, result.glosses) == ("bip-an tok-es", "stem-GEN stem-PL")
    assert evaluate(model, RECORDS, unsegmented=True)["position_f"] > 0.9


def test_manual_morphemes_and_glosses_are_preserved(model):
    record = IGT(morphemes="bip-an tokes tok-es", glosses="fox-*** *** ***-DU")
    result = model(record)._.igt
    assert (result.morphemes, result.glosses) == (record.morphemes, "fox-GEN stem stem-DU")


@pytest.mark.parametrize("text", ["ъюя ∅ 12", "...", "bal" * 2000])
def test_unseen_letters_and_lines_without_letters_are_accepted(model, text):
    result = model(IGT(text=text))._.igt
    assert not result.problem
    assert "***" not in (result.glosses or "")


def test_spacy_train_gives_the_same_model_and_loading_preserves_the_global_rng(model, config):
    corpus = str(config.parent / "train.txt")
    spacy_train(config, config.parent, overrides={"paths.train": corpus, "paths.dev": corpus})
    state = torch.get_rng_state()
    retrained = spacy.load(config.parent / "model-best")
    assert torch.equal(state, torch.get_rng_state())
    assert (
        retrained.get_pipe("igt_segmenter").to_bytes() == model.get_pipe("igt_segmenter").to_bytes()
    )


def test_model_can_be_pickled(model):
    assert pickle.loads(pickle.dumps(model))("bipan")._.igt == model("bipan")._.igt


@pytest.mark.slow
def test_the_published_settings_learn_the_sample(sample, tmp_path):
    overrides = {"paths.train": str(sample / "train.txt"), "paths.dev": str(sample / "dev.txt")}
    overrides["components.igt_segmenter.model.model"] = "seq2seq"
    spacy_train(runs.resolve_config_path("moeller-hulden"), tmp_path, overrides=overrides)
    model = spacy.load(tmp_path / "model-best")
    assert evaluate(model, read(sample / "dev.txt"), unsegmented=True)["position_f"] > 0.6
