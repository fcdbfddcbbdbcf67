import json
import shutil

import pytest
import spacy

from spacy_igt import IGT, read
from spacy_igt.training.runs import resolve_config_path

CORPUS = (
    "\\m inu-ga\n\\g dog-NOM\n\n\\m neko-ga hoe\n\\g cat-NOM\n\n\\m neko-o\n\\g cat-erstwhile\n"
)
BLANK_PIPELINE_OPTIONS = ("--translation-model", "blank:en")


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "my $corpus 100%.txt"
    path.write_text(CORPUS)
    return path


def test_train_reports_skipped_records(cli, corpus, tmp_path):
    code, _, messages = cli(
        "train", corpus, "--output", tmp_path / "model", *BLANK_PIPELINE_OPTIONS
    )
    assert code == 0
    assert messages.splitlines() == [
        "1 misaligned or broken record left out of training:",
        f"  {corpus}:4: 2 words but 1 on the gloss line",
    ]
    model = spacy.load(tmp_path / "model")
    assert model(IGT(morphemes="neko-ga"))._.igt.glosses == "cat-NOM"
    assert "performance" not in model.meta


def test_train_takes_a_gram_list_and_a_dev_file(cli, corpus, tmp_path):
    (tmp_path / "grams.tsv").write_text("gram\tdomain\nerstwhile\ttense\n")
    options = ("--grams", tmp_path / "grams.tsv", "--dev", corpus, *BLANK_PIPELINE_OPTIONS)
    assert "word accuracy 100.0%" in cli("train", corpus, "-o", tmp_path / "model", *options)[1]
    grams = spacy.load(tmp_path / "model").resources.conventions.grams
    assert grams.split("cat.erstwhile") == (("cat",), ("erstwhile",))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt does not exist; check the path."),
        (["new.txt", *BLANK_PIPELINE_OPTIONS], "there is nothing to train on"),
        (["train.txt", "--translation-model", "xx_core_none"], "spacy download xx_core_none"),
        (["train.txt", "--translation-model", "blank:zzz"], "'blank:zzz' is not installed"),
        (
            ["train.txt", "--config", "nope"],
            "Unknown config 'nope'. Expected a file, or one of: default",
        ),
        (["train.txt", "--config", "dev.txt"], "dev.txt is not a valid config"),
        (["train.txt", "--grams", "dev.txt"], "needs a header row"),
        (["train.txt", "--dev", "new.txt", *BLANK_PIPELINE_OPTIONS], "nothing to score against"),
    ],
)
def test_failed_training_reports_the_error_and_keeps_the_existing_model(
    cli, corpus, sample, tmp_path, monkeypatch, arguments, message
):
    model = tmp_path / "model"
    cli("train", corpus, "-o", model, *BLANK_PIPELINE_OPTIONS)
    before = {path: path.read_bytes() for path in model.rglob("*") if path.is_file()}
    monkeypatch.chdir(sample)
    code, _, messages = cli("train", *arguments, "--output", model)
    assert code == 1
    assert message in messages
    assert messages.count("\n") == 1
    assert {path: path.read_bytes() for path in model.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("epochs = 4", "epochs = 0", "Expected epochs >= 1"),
        ("epochs = 4", "epoch = 4", "epoch"),
        ("LatticeGlosser.v1", "Nothing.v1", "Nothing.v1"),
    ],
)
def test_invalid_config_setting_is_reported(cli, corpus, tmp_path, old, new, expected):
    (tmp_path / "own.cfg").write_text(resolve_config_path("default").read_text().replace(old, new))
    code, _, messages = cli("train", corpus, "-o", tmp_path / "m", "--config", tmp_path / "own.cfg")
    assert code == 1
    assert expected in messages
    assert messages.count("\n") == 1


def test_an_interrupted_save_keeps_the_earlier_model(cli, corpus, tmp_path, monkeypatch):
    def interrupt(*arguments, **settings):
        raise KeyboardInterrupt

    cli("train", corpus, "-o", tmp_path / "model", *BLANK_PIPELINE_OPTIONS)
    monkeypatch.setattr("spacy_igt.pipeline.combiner.Combiner.to_disk", interrupt)
    assert cli("train", corpus, "-o", tmp_path / "model", *BLANK_PIPELINE_OPTIONS)[0] != 0
    assert spacy.load(tmp_path / "model")("inu-ga")._.igt.glosses == "dog-NOM"
    assert sorted(tmp_path.iterdir()) == [tmp_path / "model", corpus]


def test_train_does_not_overwrite_a_directory_with_other_files(cli, corpus, tmp_path):
    code, _, messages = cli("train", corpus, "--output", tmp_path, *BLANK_PIPELINE_OPTIONS)
    assert code == 1
    assert "holds something other than a model" in messages
    assert corpus.read_text() == CORPUS


def test_gloss_in_place_is_idempotent(cli, model_dir, sample, tmp_path):
    path = shutil.copy(sample / "new.txt", tmp_path / "new.txt")
    assert cli("gloss", model_dir, path, "--output", path)[1].endswith("6 with guesses.\n")
    first = path.read_bytes()
    assert all(
        record.auto_glosses == record.glosses and not record.problem for record in read(path)
    )
    cli("gloss", model_dir, path, "--output", path)
    assert path.read_bytes() == first


def test_gloss_reports_misaligned_records_and_leaves_them_unchanged(
    cli, model_dir, corpus, tmp_path
):
    code, _, messages = cli("gloss", model_dir, corpus, "--output", tmp_path / "out.txt")
    assert code == 0
    assert f"{corpus}:4" in messages
    assert (tmp_path / "out.txt").read_text() == CORPUS


def test_gloss_needs_a_glossing_model(cli, corpus):
    assert "neither a model directory nor an installed model" in cli("gloss", "nope", corpus)[2]
    assert "is not a glossing model" in cli("gloss", "blank:en", corpus)[2]


def test_evaluate_prints_the_saved_scores(cli, model_dir, sample, tmp_path):
    output = tmp_path / "scores.json"
    _, table, _ = cli("evaluate", model_dir, sample / "dev.txt", "--unsegmented", "-o", output)
    scores = json.loads(output.read_text())
    for title, name in (("Word accuracy", "word_acc"), ("Segmentation F1", "segmentation_f")):
        row = next(line for line in table.splitlines() if title in line).split()
        assert row[2:4] == [f"{100 * scores[name]:.1f}", f"({100 * scores[f'lookup_{name}']:.1f})"]


def test_evaluate_needs_gold_glosses(cli, model_dir, sample):
    code, _, messages = cli("evaluate", model_dir, sample / "new.txt")
    assert code == 1
    assert "nothing to score against" in messages


def test_convert_preserves_records(cli, corpus, tmp_path):
    assert cli("convert", corpus, tmp_path / "out.spacy")[0] == 0
    assert list(read(tmp_path / "out.spacy")) == list(read(corpus))


def test_validate_exits_with_1_on_errors_only(cli, corpus, sample):
    code, output, _ = cli("validate", corpus)
    assert code == 1
    assert f"\n{corpus}:4: error" in output
    assert output.endswith("3 records, 2 with glosses to train on; 1 error, 0 warnings.\n")
    assert cli("validate", sample / "train.txt")[0] == 0


def test_gloss_writes_html(cli, model_dir, sample, tmp_path):
    assert cli("gloss", model_dir, sample / "new.txt", "-o", tmp_path / "new.html")[0] == 0
    page = (tmp_path / "new.html").read_text("utf-8")
    assert page.lower().startswith("<!doctype html>")
    assert "cherry" in page
