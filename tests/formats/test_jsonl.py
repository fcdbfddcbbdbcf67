"""The JSON Lines format."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt import IGT, read, write
from spacy_igt.record.status import Evidence
from spacy_igt.util.errors import FormatError

DOG = '{"id": 7, "morphemes": "inu-ga", "start": 1.50, "speaker": {"name": "Ren\\u00e9"}}'


@pytest.fixture
def write_input(tmp_path):
    def write_file(text, name="in.jsonl", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write_file


def test_glossing_adds_keys_and_preserves_other_members(write_input):
    path = write_input(DOG + "\n")
    [record] = read(path)
    write(path, [replace(record, glosses="dog-NOM", auto_glosses="***-NOM")])
    added = '"glosses": "dog-NOM", "auto_glosses": "***-NOM", "auto_crc": "9966*:*-2687#6799"'
    assert path.read_text() == f"{DOG[:-1]}, {added}}}\n"
    [record] = read(path)
    assert [morpheme.guessed for morpheme in record.words[0].morphemes] == [False, True]
    write(path, [replace(record, glosses=None, auto_glosses=None)])
    assert path.read_text() == DOG + "\n"


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"text": "inu"', "not valid JSON"),
        ('["inu"]', "not a JSON object"),
        ('{"text": "inu", "glosses": 3}', "'glosses' is neither a string nor a list"),
        ('{"text": "\\ud800"}', "invalid character"),
        ("[" * 100_000, "nested too deeply"),
        ("{}", "no text and no morphemes"),
    ],
    ids=range(6),
)
def test_invalid_line_is_reported_and_round_trips(write_input, line, fault):
    text = f"\ufeff\r\n{DOG}\r\n\r\n{line}\r\n  {DOG}"
    path = write_input(text)
    first, invalid, last = records = list(read(path))
    assert (first.problem, last.problem) == (None, None)
    assert [record.place for record in records] == [
        f"{path}:{line_number}" for line_number in (2, 4, 5)
    ]
    assert fault in invalid.problem
    write(path, records)
    assert path.read_bytes() == text.encode()
    write(path, records[::-1])
    assert list(read(path)) == records[::-1]


def test_glossing_fills_missing_glosses_and_is_idempotent(nlp, write_input):
    path = write_input('{"morphemes": "kitap-ı masa-ya koy-du-m", "n": 1.0}\n')
    write(path, (doc._.igt for doc in nlp.pipe(read(path))))
    first_output = path.read_text()
    assert first_output.startswith('{"morphemes": "kitap-ı masa-ya koy-du-m", "n": 1.0, ')
    assert json.loads(first_output)["auto_glosses"] == "book-ACC table-DAT put-PST-1SG"
    write(path, (doc._.igt for doc in nlp.pipe(read(path))))
    assert path.read_text() == first_output


GLOSSED = IGT(
    morphemes="inu-ga !",
    glosses="***-NOM !",
    auto_glosses="***-NOM !",
    translation="The dog!",
    evidence=[
        Evidence(None, 0.31416, "translation", [("dog", 0.31416), ("inu", 0.1)]),
        Evidence("NOM", 0.9, "seen in training", []),
        Evidence("!", 1.0, "copied", []),
    ],
)


def test_evidence_is_written_for_each_morpheme(tmp_path):
    write(tmp_path / "out.jsonl", [GLOSSED])
    withheld, suffix, punctuation = json.loads((tmp_path / "out.jsonl").read_text())[
        "auto_evidence"
    ]
    assert withheld == {
        "word": 0,
        "form": "inu",
        "gloss": None,
        "confidence": 0.3142,
        "origin": "translation",
        "alternatives": [
            {"gloss": "dog", "confidence": 0.3142},
            {"gloss": "inu", "confidence": 0.1},
        ],
    }
    assert (suffix["form"], suffix["gloss"], punctuation["word"]) == ("ga", "NOM", 1)
    assert list(read(tmp_path / "out.jsonl")) == [GLOSSED]


@pytest.mark.parametrize("change", [{"glosses": "dog-NOM !"}, {"morphemes": "inu", "glosses": "a"}])
def test_the_evidence_of_a_changed_record_is_not_written(tmp_path, change):
    write(tmp_path / "out.jsonl", [replace(GLOSSED, **change)])
    assert "confidence" not in (tmp_path / "out.jsonl").read_text()


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("{", '{"checked": true, ', True),
        ('"***-NOM !"', '"dog-NOM !"', False),
        ("The dog!", "The cat!", False),
        (', "auto_glosses": "***-NOM !"', "", False),
    ],
)
def test_stored_evidence_is_removed_after_its_lines_are_edited(tmp_path, old, new, is_kept):
    path = tmp_path / "out.jsonl"
    write(path, [GLOSSED])
    path.write_text(edited := path.read_text().replace(old, new, 1))
    write(path, read(path))
    assert (path.read_text() == edited) == is_kept
    assert ("auto_evidence" in path.read_text()) == is_kept


def test_reglossing_refreshes_the_evidence_and_preserves_a_user_key(nlp, write_input):
    path = write_input('{"text": "Kitabı koydum.", "evidence": "hearsay"}\n')
    write(path, (doc._.igt for doc in nlp.pipe(read(path))))
    path.write_text(path.read_text().replace('"glosses": "', '"glosses": "my.'))
    [doc] = nlp.pipe(read(path))
    write(path, [doc._.igt])
    data = json.loads(path.read_text())
    assert data["evidence"] == "hearsay"
    assert data["auto_evidence"][0]["origin"] == "given by a person"
    assert [item["gloss"] for item in data["auto_evidence"]] == [token._.gloss for token in doc]


def test_alternative_keys_and_word_lists_are_read_and_preserved(write_input):
    path = write_input(
        '{"Transcription": "inuga", "segmentation": ["inu-ga", "ka"], "gloss": []}\n'
    )
    [record] = read(path)
    assert (record.text, record.morphemes) == ("inuga", "inu-ga ka")
    write(path, [replace(record, glosses="dog-NOM Q")])
    assert json.loads(path.read_text())["gloss"] == ["dog-NOM", "Q"]


def test_files_with_different_keys_are_merged_under_one_set(write_input, tmp_path):
    paths = [
        write_input('{"text": "a", "glosses": "A"}', "a.jsonl"),
        write_input('{"sentence": "b", "gloss": "B"}'),
    ]
    write(tmp_path / "out.jsonl", read(paths))
    assert list(read(tmp_path / "out.jsonl")) == list(read(paths))


def test_unknown_keys_require_a_tier_option(write_input):
    path = write_input('{"src": "inu", "en": "dog"}\n')
    with pytest.raises(FormatError, match=r"--text-tier.*src, en"):
        list(read(path))
    with pytest.raises(FormatError, match="no key 'fr'; give --translation-tier one of src, en"):
        list(read(path, text_tier="src", translation_tier="fr"))
    records = read(path, text_tier="src", translation_tier="en")
    assert list(records) == [IGT(text="inu", translation="dog")]


def test_a_choice_between_keys_is_reported(write_input, caplog):
    [record] = read(write_input('{"text": "inu", "gloss": "a", "glosses": "b"}'))
    assert record.glosses == "b"
    assert "took 'glosses' for the gloss line (--gloss-tier can choose" in caplog.text


def test_json_array_is_rejected(write_input):
    with pytest.raises(FormatError, match="one whole JSON object on each line"):
        list(read(write_input(json.dumps([{"text": "inu"}], indent=2))))


def test_format_is_detected_by_content(write_input):
    assert [record.morphemes for record in read(write_input(DOG, "corpus.json"))] == ["inu-ga"]


def test_explicit_encoding_is_preserved(write_input):
    path = write_input('{"text": "café"}\n', encoding="cp1252")
    write(path, [replace(record, glosses="кофе") for record in read(path, encoding="cp1252")])
    assert list(read(path, encoding="cp1252")) == [IGT(text="café", glosses="кофе")]


def test_conversion_reports_lost_keys(write_input, tmp_path, caplog):
    write(tmp_path / "out.txt", read(write_input(DOG)))
    assert "the key 'speaker' (1 record)" in caplog.text


lines = st.text(min_size=1, max_size=12)
records = st.builds(IGT, text=lines, glosses=st.none() | lines, translation=st.none() | lines)


@settings(max_examples=60)
@given(st.lists(st.tuples(records, records), min_size=1, max_size=3))
def test_any_lines_survive_writing_and_patching(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    old, new = map(list, zip(*pairs, strict=True))
    write(path, old, force=True)
    assert list(read(path)) == old
    write(
        path,
        [
            replace(new_record, source=old_record.source)
            for old_record, new_record in zip(read(path), new, strict=True)
        ],
    )
    assert list(read(path)) == new
