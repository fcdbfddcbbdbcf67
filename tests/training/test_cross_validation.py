"""Holding out whole texts, and `spacy_igt.train`."""

import json
from dataclasses import replace
from statistics import fmean, stdev

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.cli.package import generate_readme

import spacy_igt
from spacy_igt import IGT, IGTError, read, write
from spacy_igt.training.splits import assign_folds, split_held_out

BLANK_SETTINGS = {"translation_model": "blank:en"}


def make_text(name, size):
    """Return `size` records of the document `name`, with a stem that no other document has."""
    stem = f"k{name}"
    return [
        IGT(morphemes=f"{stem}-ga {index}", glosses=f"{name}thing-NOM {index}", document=name)
        for index in range(size)
    ]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(2, 10))
def test_folds_by_document_never_split_a_text(sizes, count):
    records = [
        record for index, size in enumerate(sizes) for record in make_text(f"t{index}", size)
    ]
    records += [replace(records[0], morphemes="other 1", glosses="other 1"), records[0]]
    folds = assign_folds(records, count)
    assert set(folds.fold_indices) == set(range(max(folds.fold_indices) + 1))
    assert 2 <= len(set(folds.fold_indices)) <= count
    assert folds.fold_indices[0] == folds.fold_indices[-1]
    pairs = set(zip((record.document for record in records), folds.fold_indices, strict=True))
    assert len(pairs) == len(sizes) or not folds.by_document


def test_the_text_nearest_to_a_tenth_is_held_out(caplog):
    train, held_out = split_held_out(
        [*make_text("a", 40), *make_text("b", 2), *make_text("c", 11), *make_text("d", 47)]
    )
    assert (len(train), {record.document for record in held_out}) == (89, {"c"})
    assert not caplog.messages


def test_cross_validation_scores_held_out_texts(cli, tmp_path):
    for name, size in zip("abcd", (6, 6, 4, 8), strict=True):
        write(tmp_path / "texts" / f"{name}.txt", make_text(name, size))
    output, blank = tmp_path / "metrics.json", ("--translation-model", "blank:en")
    for _ in range(2):
        code, table, messages = cli("cross-validate", tmp_path / "texts", *blank, "-o", output)
        assert (code, messages) == (0, "")
    scores = json.loads(output.read_text())
    folds = [fold["word_acc"] for fold in scores["folds"]]
    assert sorted(fold["sentences"] for fold in scores["folds"]) == [4, 6, 6, 8]
    assert (scores["held_out"], scores["sentences"]) == ("documents", 24)
    assert max(folds) <= 0.5
    assert scores["unseen_words"] >= 24
    assert scores["word_acc"] == pytest.approx(fmean(folds))
    assert scores["spread"]["word_acc"] == pytest.approx(stdev(folds))
    assert "4 folds of documents" in table
    assert "±" in table

    spacy_igt.train(make_text("a", 6), tmp_path / "model", **BLANK_SETTINGS)
    cli("evaluate", tmp_path / "model", tmp_path / "texts", "-o", output)
    assert json.loads(output.read_text()).keys() <= scores.keys()


def test_a_single_text_is_split_into_runs_with_a_warning(cli, sample, tmp_path):
    options = "--translation-model", "blank:en", "--folds", "2", "--unsegmented"
    code, table, messages = cli("cross-validate", sample / "dev.txt", *options)
    assert code == 0
    assert "Segmentation accuracy" in table
    assert "2 folds of runs of sentences" in table
    assert "too few texts" in messages
    write(tmp_path / "one.txt", make_text("a", 1) * 2)
    assert "two different glossed sentences" in cli("cross-validate", tmp_path / "one.txt")[2]


def test_train_accepts_files_or_records_and_any_lexicon_type(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.csv").write_text("morpheme,gloss\nzorpa,yak\n")
    corpus = sample / "dev.txt"
    models = [
        spacy_igt.train(str(corpus), lexicon="words.csv", **BLANK_SETTINGS),
        spacy_igt.train(read(corpus), lexicon={"zorpa": "yak"}, **BLANK_SETTINGS),
        spacy_igt.train([corpus], lexicon=[tmp_path / "words.csv"], **BLANK_SETTINGS),
    ]
    first, *others = (model("Zorpalar geldi.")._.igt for model in models)
    assert first.glosses.startswith("yak-PL")
    assert all(record.evidence == first.evidence for record in others)
    assert [path.name for path in tmp_path.iterdir()] == ["words.csv"]
    with pytest.raises(IGTError, match="does not exist"):
        spacy_igt.train("nowhere")


def test_model_metadata_has_corpus_counts_but_no_names(tmp_path):
    train = [
        replace(record, speaker="Zyxwia")
        for record in (*make_text("secretone", 5), *make_text("b", 3))
    ]
    train = [
        replace(record, morphemes="k-ga 1", glosses="x-NOM 1") for record in train[:5]
    ] + train[5:]
    spacy_igt.train(train, tmp_path / "model", dev=make_text("b", 4), **BLANK_SETTINGS)
    meta = spacy.load(tmp_path / "model").meta
    assert meta["trained_on"] == {"documents": 2, "sentences": 8, "words": 16}
    assert (meta["scored_on"]["sentences"], meta["scored_on"]["documents_in_training"]) == (4, 1)
    readme = generate_readme(meta)
    assert "trained on 16 words in 8 sentences of 2 texts" in readme
    assert "on 4 sentences of 1 text" in readme
    assert "a copy of 3 of them" in readme
    assert "`WORD_ACC`" in readme
    assert "`SENTENCES`" not in readme
    saved = b"".join(
        path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file()
    )
    assert b"secretone" not in saved
    assert b"Zyxwia" not in saved
