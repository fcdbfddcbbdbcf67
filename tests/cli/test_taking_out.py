"""Directory outputs, and exporting lexicons, tables, HTML and LaTeX."""

import csv

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.formats.lexicon import read_lexicon

RECORDS = [
    IGT(text="Evde su.", morphemes="ev-de su", glosses="house-loco water", pos="n-case n", id="1"),
    IGT(morphemes="ev=mi", glosses="house=Q", auto_glosses="***=Q", translation="=A1", id="2_b"),
]


@pytest.fixture
def corpus(tmp_path):
    write(tmp_path / "story.txt", RECORDS)
    return tmp_path / "story.txt"


def read_csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_directory_output_has_one_file_per_input(cli, model_dir, tmp_path):
    for name in "a.eaf", "old/a.sfm":
        write(tmp_path / "in" / name, [IGT(text="Evde")])
    assert cli("gloss", model_dir, tmp_path / "in", "-o", f"{tmp_path}/out/")[0] == 0
    for name in "a.eaf", "old/a.sfm":
        assert [record.glosses for record in read(tmp_path / "out" / name)] == ["house-LOC"]
    assert cli("convert", tmp_path / "out", f"{tmp_path}/flex/", "--format", "flex")[0] == 0
    assert len(list((tmp_path / "flex").rglob("a.flextext"))) == 2
    write(tmp_path / "in" / "a.txt", [IGT(text="Su")])
    status, _, message = cli("convert", tmp_path / "in", f"{tmp_path}/both/", "--format", "flex")
    assert status == 1
    assert "would both be written" in message
    assert not (tmp_path / "both").exists()


def test_lexicon_export_has_only_manual_glosses_and_round_trips(cli, corpus, tmp_path):
    for name in "words.csv", "words.csv", "words.lift":
        assert cli("lexicon", corpus, "--output", tmp_path / name)[0] == 0
        entries = {entry[:2] for entry in read_lexicon(tmp_path / name)}
        assert entries == {("-de", "loco"), ("ev", "house"), ("su", "water")}
    rows = [
        (row["morpheme"], row["pos"], row["type"], row["count"])
        for row in read_csv_rows(tmp_path / "words.csv")
    ]
    assert rows == [
        ("de", "case", "suffix", "1"),
        ("ev", "n", "stem", "2"),
        ("su", "n", "stem", "1"),
    ]
    (tmp_path / "words.csv").write_text("mine")
    assert "was not replaced" in cli("lexicon", corpus, "--output", tmp_path / "words.csv")[2]


def test_a_table_has_a_row_for_each_morpheme(cli, corpus, tmp_path):
    for _ in range(2):
        assert cli("convert", corpus, tmp_path / "rows.csv", "--format", "morphemes")[0] == 0
    rows = read_csv_rows(tmp_path / "rows.csv")
    assert [
        (row["word_number"], row["morpheme"], row["gloss"], row["pos"], row["is_guess"])
        for row in rows
    ] == [
        ("1", "ev", "house", "n", "False"),
        ("1", "de", "loco", "case", "False"),
        ("2", "su", "water", "n", "False"),
        ("1", "ev", "house", "", "False"),
        ("1", "mi", "Q", "", "True"),
    ]
    assert (rows[-1]["type"], rows[-1]["sentence_translation"]) == ("enclitic", "'=A1")


def test_convert_writes_html_without_a_model(cli, corpus, tmp_path):
    assert cli("convert", corpus, tmp_path / "story.html")[0] == 0
    assert ">water<" in (tmp_path / "story.html").read_text("utf-8")


def test_latex_has_the_chosen_ids_with_labels_and_sources(cli, corpus, tmp_path):
    (tmp_path / "grams.txt").write_text("gram\tdomain\nloco\tcase\n")
    out, ids = tmp_path / "out.tex", ["--id", "2_b", "--id", "story:1"]
    assert cli("convert", corpus, out, *ids, "--grams", tmp_path / "grams.txt")[0] == 0
    text = out.read_text("utf-8")
    assert 0 < text.index(r"\label{ex:story-2-b}") < text.index(r"\label{ex:story-1}")
    assert r"\igtsource{story, 2\_b}" in text
    assert r"\textsc{loco}" in text
    assert "No sentence has the id '3'" in cli("convert", corpus, out, "--id", "3")[2]
    assert "would lose" in cli("convert", corpus, corpus, "--id", "1")[2]
