"""Commands do not overwrite files that contain other work, unless they are forced to."""

import getpass
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import spacy

from spacy_igt import IGT, read, write
from spacy_igt.pipeline.language import IGTLanguage

BLANK_PIPELINE_OPTIONS = ("--translation-model", "blank:en")
SUFFIXES = [".txt", ".sfm", ".csv", ".jsonl", ".flextext", ".eaf", ".xml", ".spacy"]
HOUSE = IGT(text="Evde", morphemes="ev-de", glosses="house-LOC", translation="At home.")
WATER = IGT(text="Su var", translation="There is water.")


def read_contents(path):
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file.read_bytes() for file in files if file.is_file()]


@pytest.fixture
def assert_not_overwritten(cli):
    """Assert that a command fails with `reason` and preserves `output`, unless it is forced."""

    def run_and_check(output, *arguments, reason=""):
        before = read_contents(output)
        code, _, messages = cli(*arguments)
        assert code == 1
        assert f"{output} was not replaced" in messages
        assert reason in messages
        assert read_contents(output) == before
        assert cli(*arguments, "--force")[0] == 0
        assert read_contents(output) != before

    return run_and_check


@pytest.fixture
def make_corpus(tmp_path):
    def write_records(name, *records):
        write(tmp_path / name, records, force=True)
        return tmp_path / name

    return write_records


@pytest.fixture
def model(cli, make_corpus, tmp_path):
    cli(
        "train", make_corpus("corpus.txt", HOUSE), "-o", tmp_path / "model", *BLANK_PIPELINE_OPTIONS
    )
    return tmp_path / "model"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_omitting_the_output_argument_does_not_overwrite_the_last_input(
    assert_not_overwritten, make_corpus, suffix
):
    first, last = make_corpus(f"1{suffix}", HOUSE), make_corpus(f"2{suffix}", WATER)
    assert_not_overwritten(last, "convert", first, last, reason="the sentence")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_glossing_again_replaces_guesses_but_not_corrections(
    cli, assert_not_overwritten, make_corpus, model, suffix
):
    new = make_corpus("new.txt", replace(HOUSE, morphemes=None, glosses=None))
    output = new.with_name(f"out{suffix}")
    assert cli("gloss", model, new, "-o", output)[0] == 0
    make_corpus("new.txt", WATER, *read(new))
    assert cli("gloss", model, new, "-o", output, "--min-confidence", "0.01")[0] == 0
    first, second = read(output)
    write(output, [first, replace(second, glosses="home-LOC")])
    assert_not_overwritten(output, "gloss", model, new, "-o", output, reason="gloss")


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (".txt", "\\l", "\\note ask again\n\\l"),
        (".txt", "At home.", "In the house."),
        (".sfm", "\\ft", "\\nt ask again\n\\ft"),
        (".jsonl", '"text"', '"note": "ask again", "text"'),
        (".csv", "und", "tur"),
        (".flextext", "</words>", '</words><item type="note" lang="en">ask again</item>'),
        (".flextext", "<paragraphs>", '<item type="title" lang="en">Home</item><paragraphs>'),
        (".eaf", '"5000"', '"4321"'),
        (".xml", "</igt>", '<tier id="n" type="notes"><item id="n1">ask again</item></tier></igt>'),
    ],
)
def test_edited_notes_times_and_translations_are_not_overwritten(
    cli, assert_not_overwritten, make_corpus, suffix, old, new
):
    source = make_corpus("in.txt", HOUSE)
    output = source.with_name(f"out{suffix}")
    cli("convert", source, output)
    output.write_text(output.read_text("utf-8").replace(old, new), "utf-8")
    assert_not_overwritten(output, "convert", source, output)


def test_output_that_is_not_a_corpus_is_rejected_before_glossing(
    assert_not_overwritten, make_corpus, model, tmp_path
):
    (tmp_path / "notes.txt").write_text("<html><p>Buy milk.")
    output = tmp_path / "notes.txt"
    assert_not_overwritten(
        output, "gloss", model, make_corpus("new.txt", WATER), "-o", output, reason="not a corpus"
    )
    output.write_text("Buy milk.")
    assert_not_overwritten(
        output, "gloss", model, make_corpus("new.txt", WATER), "-o", output, reason="would lose"
    )


def test_an_input_is_replaced_only_by_its_own_format(cli, assert_not_overwritten, tmp_path):
    path = tmp_path / "in.txt"
    path.write_text("\\t Evde\n\\note ask again\n")
    assert cli("convert", path, path)[0] == 0
    assert_not_overwritten(path, "convert", path, path, "--format", "jsonl", reason="\\note")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("out.tex", lambda model, corpus, output: ("convert", corpus, output)),
        ("out.html", lambda model, corpus, output: ("gloss", model, corpus, "-o", output)),
        ("out.html", lambda model, corpus, output: ("evaluate", model, corpus, "--report", output)),
        ("out.json", lambda model, corpus, output: ("evaluate", model, corpus, "-o", output)),
        (
            "out.ma",
            lambda model, corpus, output: ("align", corpus, "-o", output, *BLANK_PIPELINE_OPTIONS),
        ),
        (
            "out.png",
            lambda model, corpus, output: (
                "curve",
                corpus,
                "--dev",
                corpus,
                "--percents",
                100,
                "--plot",
                output,
                *BLANK_PIPELINE_OPTIONS,
            ),
        ),
    ],
)
def test_write_only_output_is_overwritten_unless_edited(
    cli, assert_not_overwritten, make_corpus, model, tmp_path, name, command
):
    output = tmp_path / name
    for record in HOUSE, replace(HOUSE, glosses="hut-LOC", translation="In the hut."):
        arguments = command(model, make_corpus("in.txt", record), output)
        assert cli(*arguments)[0] == 0
    output.write_bytes(b"mine " + output.read_bytes())
    assert_not_overwritten(output, *arguments)


def test_teaching_does_not_replace_another_model(
    cli, assert_not_overwritten, make_corpus, model, tmp_path
):
    other = tmp_path / "other"
    cli(
        "train",
        make_corpus("other.txt", IGT(morphemes="inu", glosses="dog")),
        "-o",
        other,
        *BLANK_PIPELINE_OPTIONS,
    )
    arguments = "teach", model, make_corpus("fixed.txt", HOUSE), "-o", other
    assert_not_overwritten(other, *arguments, reason="another model")
    assert cli(*arguments)[0] == 0
    more = make_corpus("more.txt", IGT(morphemes="su", glosses="water"))
    assert_not_overwritten(other, "teach", model, more, "-o", other, reason="corrections")


@pytest.mark.parametrize("correction", [HOUSE, IGT(text="Suda", morphemes="su-da")])
def test_training_does_not_replace_corrections(
    cli, assert_not_overwritten, make_corpus, model, correction
):
    assert cli("teach", model, make_corpus("fixed.txt", correction), "-o", model)[0] == 0
    assert_not_overwritten(
        model, "train", model.with_name("corpus.txt"), "-o", model, *BLANK_PIPELINE_OPTIONS
    )


def test_training_replaces_a_lexicon_only_with_all_its_entries(
    cli, assert_not_overwritten, model, tmp_path
):
    full_lexicon, partial_lexicon = tmp_path / "words.csv", tmp_path / "fewer.csv"
    full_lexicon.write_text("morpheme,gloss\nsu,water\nat,horse\n")
    partial_lexicon.write_text("morpheme,gloss\nsu,water\n")
    arguments = "train", tmp_path / "corpus.txt", "-o", model, *BLANK_PIPELINE_OPTIONS
    for _ in range(2):
        assert cli(*arguments, "--lexicon", full_lexicon)[0] == 0
    assert_not_overwritten(model, *arguments, "--lexicon", partial_lexicon, reason="lexicon")
    assert_not_overwritten(model, *arguments, reason="lexicon")


def test_concurrent_teach_runs_keep_all_corrections(make_corpus, model):
    glosses = {"su": "water", "at": "horse", "un": "flour"}
    files = [
        make_corpus(f"{form}.txt", IGT(morphemes=form, glosses=gloss))
        for form, gloss in glosses.items()
    ]
    command = [sys.executable, "-m", "spacy_igt", "teach", model]
    processes = [subprocess.Popen([*command, path, "-o", model]) for path in files]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert spacy.load(model)("su at un")._.igt.glosses == "water horse flour"


@pytest.mark.parametrize("name", ["new.txt", "not yet there.txt", "page.html"])
def test_concurrently_modified_output_is_not_overwritten(
    cli, make_corpus, model, monkeypatch, name
):
    new = make_corpus("new.txt", WATER)
    output, make_doc = new.with_name(name), IGTLanguage.make_doc

    def modify_output_and_make_doc(*arguments, **settings):
        output.write_text("\\t Saved meanwhile\n")
        return make_doc(*arguments, **settings)

    monkeypatch.setattr(IGTLanguage, "make_doc", modify_output_and_make_doc)
    code, _, messages = cli("gloss", model, new, "-o", output, "--force")
    assert code == 1
    assert f"{output} changed while the command ran" in messages
    assert output.read_text() == "\\t Saved meanwhile\n"


def test_model_modified_during_training_is_not_overwritten(cli, model, monkeypatch):
    initialize = IGTLanguage.initialize

    def modify_model_and_initialize(*arguments, **settings):
        nlp = spacy.load(model)
        nlp.add_lexicon({"su": "water"})
        nlp.to_disk(model)
        return initialize(*arguments, **settings)

    monkeypatch.setattr(IGTLanguage, "initialize", modify_model_and_initialize)
    assert cli("train", model.with_name("corpus.txt"), "-o", model, *BLANK_PIPELINE_OPTIONS)[0] == 1
    assert spacy.load(model)("su")._.igt.glosses == "water"


@pytest.mark.parametrize("command", ["convert", "gloss"])
def test_output_inside_an_input_directory_is_not_read(cli, make_corpus, model, command):
    texts = make_corpus("texts/1.txt", HOUSE).parent
    make_corpus("texts/2.txt", WATER)
    output = texts / "all.txt"
    arguments = (
        ("convert", texts, output)
        if command == "convert"
        else ("gloss", model, texts, "-o", output)
    )
    for _ in range(2):
        assert cli(*arguments)[0] == 0
    assert [record.text for record in read(output)] == ["Evde", "Su var"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "corpus.txt", "-o", "corpus.txt/model"),
        ("teach", "nowhere", "corpus.txt", "-o", "corpus.txt/model"),
        ("gloss", "nowhere", "corpus.txt", "-o", "corpus.txt/page.html"),
        pytest.param(
            ("gloss", "nowhere", "corpus.txt", "-o", "read-only.txt"),
            marks=pytest.mark.skipif(getpass.getuser() == "root", reason="root may write anything"),
        ),
        ("evaluate", "nowhere", "corpus.txt", "-o", "corpus.txt/scores.json"),
        ("curve", "corpus.txt", "--config", "nowhere", "--plot", "corpus.txt/curve.png"),
    ],
)
def test_unwritable_output_is_reported_before_other_errors(
    cli, make_corpus, tmp_path, monkeypatch, arguments
):
    shutil.copy(make_corpus("corpus.txt", WATER), tmp_path / "read-only.txt")
    (tmp_path / "read-only.txt").chmod(0o444)
    monkeypatch.chdir(tmp_path)
    code, _, messages = cli(*arguments)
    assert code == 1
    assert messages.startswith(f"Error: {arguments[-1]} ")


@pytest.mark.parametrize("suffix", [".txt", ".eaf", ".flextext", ".sfm"])
def test_approve_makes_guesses_manual_and_backs_up_the_file(
    cli, model_dir, sample, tmp_path, suffix
):
    path = tmp_path / f"glossed{suffix}"
    cli("gloss", model_dir, sample / "new.txt", "-o", path)
    before, guessed = path.read_bytes(), list(read(path))
    assert not any(record.is_finished for record in guessed)
    assert "in 6 sentences" in cli("approve", tmp_path)[1]
    assert [(record.glosses, record.is_finished) for record in read(path)] == [
        (record.glosses, True) for record in guessed
    ]
    assert "in 0 sentences" in cli("approve", tmp_path)[1]
    assert path.with_name(f"{path.name}.original").read_bytes() == before
