"""A model reads and writes the tiers that it was trained on."""

import json
import shutil
from pathlib import Path

import pytest
import spacy

from spacy_igt import IGT, IGTError, read, write
from support.paths import FIXTURES

BILINGUAL_FILE = FIXTURES / "safety" / "two-gloss-languages.sfm"
BLANK_MODEL_OPTIONS = ("--translation-model", "blank:xx")
SPANISH_OPTIONS = ("--gloss-tier", "gs", "--translation-tier", "fts")


@pytest.fixture
def train(cli, tmp_path):
    def run(name, corpus, *options):
        assert cli("train", corpus, "-o", tmp_path / name, *BLANK_MODEL_OPTIONS, *options)[0] == 0
        return tmp_path / name

    return run


@pytest.fixture
def bilingual_path(tmp_path):
    return Path(shutil.copy(BILINGUAL_FILE, tmp_path))


def test_gloss_evaluate_and_teach_read_the_models_tiers(cli, train, bilingual_path):
    model = train("es", BILINGUAL_FILE, *SPANISH_OPTIONS)
    assert "100.0" in cli("evaluate", model, bilingual_path)[1]
    assert cli("teach", model, bilingual_path, "-o", model)[0] == 0
    assert cli("gloss", model, bilingual_path, "-o", bilingual_path)[0] == 0
    _, second = read(bilingual_path, tiers=spacy.load(model).tiers)
    assert (second.glosses, second.translation) == ("perro ver-PST", "El perro vio.")
    assert list(read(bilingual_path))[1].glosses is None
    assert "El perro vio." in cli("gloss", model, BILINGUAL_FILE)[1]


def test_tier_names_survive_conversion_to_docbin(cli, train, bilingual_path, tmp_path):
    cli("convert", BILINGUAL_FILE, tmp_path / "train.spacy", *SPANISH_OPTIONS)
    cli("gloss", train("es", tmp_path / "train.spacy"), bilingual_path, "-o", bilingual_path)
    assert list(read(bilingual_path, gloss_tier="gs"))[1].glosses == "perro ver-PST"


def test_missing_gloss_tier_is_added_next_to_another_languages(cli, train, tmp_path):
    path = tmp_path / "in.sfm"
    path.write_text("\\ref 1\n\\tx bolo\n\\mb bolo\n\\ge ***\n")
    cli("gloss", train("es", BILINGUAL_FILE, *SPANISH_OPTIONS), path, "-o", path)
    assert "\\ge ***\n" in path.read_text()
    assert "\\gs perro\n" in path.read_text()


def test_flex_gets_the_models_writing_system(cli, train, tmp_path):
    corpus, input_path = tmp_path / "es.flextext", tmp_path / "new.flextext"
    write(corpus, [IGT(morphemes="bolo", glosses="perro")])
    corpus.write_text(corpus.read_text().replace('"en"', '"es"'))
    write(input_path, [IGT(morphemes="bolo bolo", glosses="dog ***")])
    cli("gloss", train("es", corpus), input_path, "-o", input_path)
    assert next(read(input_path, gloss_tier="en")).glosses == "dog ***"
    assert next(read(input_path, gloss_tier="es")).glosses == "perro perro"


def test_tier_of_another_language_is_rejected_unless_selected(cli, train, tmp_path):
    model, input_path = train("es", BILINGUAL_FILE, *SPANISH_OPTIONS), tmp_path / "new.flextext"
    write(input_path, [IGT(text="bolo")])
    code, _, messages = cli("gloss", model, input_path, "-o", input_path)
    assert code == 1
    assert "'en'" in messages
    assert "--gloss-tier" in messages
    assert cli("gloss", model, input_path, "-o", input_path, "--gloss-tier", "en")[0] == 0
    nlp = spacy.load(model)
    for process in nlp, nlp.teach:
        with pytest.raises(IGTError, match=r"tiers=nlp\.tiers"):
            process(next(read(BILINGUAL_FILE)))


def test_other_tier_name_for_the_same_language_is_accepted(cli, train, tmp_path):
    path = tmp_path / "in.sfm"
    path.write_text("\\ref 1\n\\tx bolo bolo\n\\mb bolo bolo\n\\gl pup ***\n")
    cli("gloss", train("en", BILINGUAL_FILE), path, "-o", path)
    assert next(read(path)).glosses == "pup dog"


@pytest.mark.parametrize(
    ("name", "text", "tiers"),
    [
        ("in.sfm", "\\ref 1\n\\tx bolona\n\\ge\n\\gs\n", ("ge", "gs")),
        ("in.csv", "Primary_Text,Gloss,Gloss_es\nbolona,,\n", ("Gloss", "Gloss_es")),
        (
            "in.jsonl",
            json.dumps({"text": "bolona", "gloss": "", "gloss_es": ""}),
            ("gloss", "gloss_es"),
        ),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_each_gloss_tier_has_separate_markers(cli, train, tmp_path, name, text, tiers, order):
    path = tmp_path / name
    path.write_text(text)
    runs = list(
        zip(
            (train("en", BILINGUAL_FILE), train("es", BILINGUAL_FILE, *SPANISH_OPTIONS)),
            tiers,
            strict=True,
        )
    )[::order]
    for model, tier in runs * 2:
        assert cli("gloss", model, path, "-o", path, "--gloss-tier", tier, "--refresh")[0] == 0
    records = [next(read(path, gloss_tier=tier)) for tier in tiers]
    assert [record.glosses for record in records] == ["dog-PL", "perro-PL"]
    assert not any(record.without_guesses().is_annotated for record in records)


def test_marker_without_a_tier_name_belongs_to_the_tier_that_it_matches(tmp_path):
    path = tmp_path / "in.sfm"
    path.write_text("\\ref 1\n\\mb bolo -na\n\\ge dog -PL\n\\gs perro -PL\n\\auto perro-PL\n")
    assert next(read(path)).without_guesses().glosses == "dog-PL"
    assert next(read(path, gloss_tier="gs")).without_guesses().glosses is None
