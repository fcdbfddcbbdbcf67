"""`spacy train` and `nlp.to_disk` do not delete a lexicon or taught sentences."""

import subprocess
import sys

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.training.initialize import init_nlp
from spacy.training.loop import train as run_training_loop
from spacy.util import load_config

from spacy_igt import IGT, IGTError, write
from spacy_igt.pipeline.language import IGTLanguage
from spacy_igt.training.runs import resolve_config_path
from spacy_igt.util.files import compute_fingerprint

CORPUS = [IGT(morphemes="ev-de", glosses="house-LOC", translation="in the house")]
HEDGEHOG = IGT(morphemes="kirpi", glosses="hedgehog")
CONFIG = resolve_config_path("default")
REFUSAL = "was not replaced: its model has a lexicon or corrections"


@pytest.fixture
def overrides(tmp_path):
    write(tmp_path / "corpus.txt", CORPUS)
    paths = {f"paths.{name}": str(tmp_path / "corpus.txt") for name in ("train", "dev")}
    return paths | {"components.igt_translation.model": "blank:en"}


@pytest.fixture
def save_taught_model(trained_on, tmp_path):
    def save_model(name="model-best", work="lexicon"):
        model = trained_on(CORPUS)
        if work == "lexicon":
            model.add_lexicon({"kirpi": "hedgehog"})
        else:
            model.teach(HEDGEHOG)
        model.to_disk(tmp_path / name)
        return tmp_path / name

    return save_model


def get_gloss(directory):
    return spacy.load(directory)(IGT(morphemes="kirpi"))._.igt.glosses


@pytest.mark.parametrize("work", ["lexicon", "sentence"])
@pytest.mark.parametrize("name", ["model-best", "model-last"])
def test_spacy_train_refuses_before_training(
    save_taught_model, overrides, tmp_path, monkeypatch, name, work
):
    directory = save_taught_model(name, work)
    expected = compute_fingerprint(directory)
    monkeypatch.setattr(IGTLanguage, "fit", lambda *_: pytest.fail("training started"))
    with pytest.raises(IGTError, match=f"{name} {REFUSAL}.*--system.force true"):
        spacy_train(CONFIG, tmp_path, overrides=overrides)
    assert compute_fingerprint(directory) == expected


def test_spacy_train_needs_a_lexicon_with_the_saved_entries(save_taught_model, overrides, tmp_path):
    directory, lexicon = save_taught_model(), tmp_path / "words.csv"
    overrides["paths.lexicon"] = str(lexicon)
    lexicon.write_text("morpheme,gloss\nsu,water\n")
    with pytest.raises(IGTError, match=REFUSAL):
        spacy_train(CONFIG, tmp_path, overrides=overrides)
    assert get_gloss(directory) == "hedgehog"
    lexicon.write_text("morpheme,gloss\nsu,water\nkirpi,hedgehog\n")
    spacy_train(CONFIG, tmp_path, overrides=overrides)
    assert spacy.load(directory)("su")._.igt.glosses == "water"


def test_the_training_loop_refuses_when_called_directly(save_taught_model, overrides, tmp_path):
    directory = save_taught_model()
    with pytest.raises(IGTError, match=REFUSAL):
        run_training_loop(init_nlp(load_config(CONFIG, overrides)), tmp_path)
    assert get_gloss(directory) == "hedgehog"


def test_spacy_train_replaces_an_untaught_model_but_no_other_file(overrides, tmp_path):
    for _ in range(2):
        spacy_train(CONFIG, tmp_path, overrides=overrides)
    (tmp_path / "model-best" / "notes.txt").write_text("notes")
    with pytest.raises(IGTError, match=r"contains 'notes\.txt'"):
        spacy_train(CONFIG, tmp_path, overrides=overrides)


def test_the_override_applies_to_one_run(save_taught_model, overrides, tmp_path):
    directory = save_taught_model()
    options = [f"--{name}={value}" for name, value in overrides.items()]
    command = [sys.executable, "-m", "spacy", "train", CONFIG, "-o", tmp_path, *options]
    subprocess.run([*command, "--system.force", "true"], check=True, capture_output=True)
    assert get_gloss(directory) != "hedgehog"
    model = spacy.load(directory)
    model.teach(HEDGEHOG)
    model.to_disk(directory)
    with pytest.raises(IGTError, match=REFUSAL):
        spacy_train(directory / "config.cfg", tmp_path, overrides=overrides)


@pytest.mark.parametrize("work", ["lexicon", "sentence"])
def test_to_disk_needs_force_to_delete_taught_work(save_taught_model, trained_on, work):
    directory, untaught = save_taught_model(work=work), trained_on(CORPUS)
    expected = compute_fingerprint(directory)
    with pytest.raises(IGTError, match=f"{REFUSAL}.*force=True"):
        untaught.to_disk(directory)
    with pytest.raises(IGTError, match=REFUSAL):
        spacy.load(directory).to_disk(directory, exclude=["igt_corrections"])
    assert compute_fingerprint(directory) == expected
    untaught.to_disk(directory, force=True)
    assert get_gloss(directory) != "hedgehog"


def test_to_disk_saves_a_revised_correction_but_not_a_stale_model(save_taught_model):
    directory = save_taught_model(work="sentence")
    model, stale_model = spacy.load(directory), spacy.load(directory)
    for gloss in ("urchin", "porcupine"):
        model.teach(IGT(morphemes="kirpi", glosses=gloss))
        model.to_disk(directory)
    with pytest.raises(IGTError, match=REFUSAL):
        stale_model.to_disk(directory)
    assert get_gloss(directory) == "porcupine"
