"""`suggest` and `spacy-igt suggest`."""

import csv
from dataclasses import replace

import pytest

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.formats.lexicon import read_lexicon
from spacy_igt.record.details import Entry
from spacy_igt.suggestions.pool import suggest
from spacy_igt.suggestions.selection import STRATEGIES

KNOWN = IGT(morphemes="kitap-ı masa-ya koy-du-m", translation="I put the book on the table.")
GIRAFFE = IGT(morphemes="zürafa gel-di", translation="Someone came.")
PENGUIN = IGT(morphemes="penguen gel-di", translation="Someone came.")
POOL = [KNOWN, PENGUIN, GIRAFFE, GIRAFFE, replace(GIRAFFE, morphemes="Zürafa-lar gel-di")]


@pytest.fixture
def run_suggest(nlp, cli, monkeypatch, tmp_path):
    """A function that runs `spacy-igt suggest` on records, with the already loaded model."""
    monkeypatch.setattr("spacy_igt.training.runs.load_model", lambda name: nlp)

    def run_command(*options, records=POOL, name="pool.txt"):
        write(tmp_path / name, records)
        return cli("suggest", "model", tmp_path / name, *options)

    return run_command


@pytest.mark.parametrize("strategy", ["errors", "coverage"])
def test_a_frequent_unseen_morpheme_is_suggested_first_and_once(nlp, strategy):
    actual = suggest(nlp, iter(POOL), sentences=2, strategy=strategy)
    assert [sentence.unseen for sentence in actual.sentences] == [["zürafa"], ["penguen"]]
    assert actual.sentences[1].record is PENGUIN
    assert (actual.sentences[1].position, actual.sentences[1].words) == (1, 2)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_unglossed_sentence_is_ranked_once(nlp, strategy):
    actual = suggest(nlp, POOL, sentences=None, strategy=strategy)
    positions = [sentence.position for sentence in actual.sentences]
    assert sorted(positions) == [0, 1, 2, 3, 4]
    assert positions[0] != 0


def test_unseen_morphemes_are_counted_case_insensitively(nlp):
    actual = suggest(nlp, POOL).morphemes
    assert [(morpheme.form, morpheme.occurrences) for morpheme in actual] == [
        ("zürafa", 3),
        ("penguen", 1),
    ]


def test_guessed_words_are_suggested_but_manually_glossed_ones_are_not(nlp):
    complete = replace(GIRAFFE, glosses="giraffe come-PST")
    partial = replace(PENGUIN, glosses="*** come-PST")
    guessed = replace(GIRAFFE, glosses="lion come-PST", auto_glosses="lion come-PST")
    misaligned = replace(KNOWN, glosses="book")
    actual = suggest(nlp, [complete, misaligned, partial, guessed])
    assert {(sentence.position, sentence.words) for sentence in actual.sentences} == {
        (2, 1),
        (3, 2),
    }
    assert [morpheme.form for morpheme in actual.morphemes] == ["penguen"]
    assert (actual.open_sentences, actual.broken) == (2, [misaligned])


def test_raw_text_is_segmented_first(nlp):
    texts = ["Çocuklar geldi.", "Penguenler geldi.", "Penguen geldi."]
    actual = suggest(nlp, [IGT(text=text) for text in texts])
    assert actual.sentences[0].position != 0
    assert actual.sentences[0].record.morphemes is None
    assert actual.morphemes[0].form.lower().startswith("pengu")


@pytest.mark.parametrize("settings", [{"strategy": "luck"}, {"sentences": -1}])
def test_an_invalid_setting_raises(nlp, settings):
    with pytest.raises(IGTError, match=r"Expected one of: errors|coverage|negative"):
        suggest(nlp, POOL, **settings)


def test_the_command_prints_source_locations(run_suggest, tmp_path):
    code, output, _ = run_suggest("--sentences", 2, "--morphemes", 1)
    assert code == 0
    assert f"{tmp_path / 'pool.txt'}:5: penguen gel-di  [new: penguen]" in output
    assert output.splitlines()[-1].split()[:2] == ["zürafa", "3"]


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "sfm", "csv", "flextext", "eaf", "xml"])
def test_the_sentences_are_written_in_their_order_without_guesses(run_suggest, tmp_path, suffix):
    path = tmp_path / f"next.{suffix}"
    assert (
        run_suggest("--sentences", 2, "-o", path, records=POOL[:4], name=f"pool.{suffix}")[0] == 0
    )
    assert [(record.morphemes, record.is_glossed) for record in read(path)] == [
        (PENGUIN.morphemes, False),
        (GIRAFFE.morphemes, False),
    ]


def test_the_table_is_a_lexicon_once_it_is_filled_in(run_suggest, tmp_path, caplog):
    path = tmp_path / "words.csv"
    run_suggest("--table", path, records=[IGT(morphemes="zürafa=qq", translation="=1+1")])
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert {row[5] for row in rows} == {"'=1+1"}
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *([form, "X", *rest] for form, _, *rest in rows)])
    assert set(read_lexicon(path)) == {Entry("zürafa", "X"), Entry("qq", "X")}
    assert not caplog.messages


@pytest.mark.parametrize("option", ["--output", "--table"])
def test_no_file_is_overwritten(run_suggest, tmp_path, option):
    (tmp_path / "mine.csv").write_text("a week's work")
    code, _, message = run_suggest(option, tmp_path / "mine.csv")
    assert (code, (tmp_path / "mine.csv").read_text()) == (1, "a week's work")
    assert "name a new file" in message


def test_a_fully_glossed_corpus_has_no_suggestions(run_suggest, tmp_path):
    records = [replace(GIRAFFE, glosses="giraffe come-PST")]
    code, output, _ = run_suggest("-o", tmp_path / "next.txt", records=records)
    assert (code, (tmp_path / "next.txt").exists()) == (0, False)
    assert "nothing to suggest" in output
