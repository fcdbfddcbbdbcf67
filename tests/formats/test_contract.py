"""The contract of every format that is both readable and writable."""

import pickle
import re
from dataclasses import replace

import pytest
import srsly
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt import IGT, read, write
from spacy_igt.formats.common.base import ReadOptions, is_writable
from spacy_igt.formats.reading import find_corpus_files
from spacy_igt.formats.registry import get_all_formats
from spacy_igt.record.documents import group_by_document
from spacy_igt.record.leipzig import to_nfc
from support.elan import LAYOUTS, UNANALYSED, build_eaf
from support.formats import (
    EDGE_CASE_LINES,
    SCHEMAS,
    count_schema_violations,
    count_xml_contents,
    extract_analyses,
    gloss_file,
    round_trip,
)
from support.paths import FIXTURES

SUFFIXES = [".txt", ".jsonl", ".spacy", ".sfm", ".csv", ".flextext", ".eaf", ".xml", ".conllu"]
# These formats store words instead of lines, and derive a missing text from the words.
TIERED_SUFFIXES = [".flextext", ".eaf", ".xml", ".conllu"]
PLAIN_TEXT = (
    "\\t evden çıktı\n\\m ev-den çık-tı\n\\g house-ABL exit-PST\n\\note mine\n\n\\t evde değil\n"
)
# Each sample has at least one unglossed sentence.
SAMPLES = {
    "text": (".txt", PLAIN_TEXT.encode()),
    "jsonl": (".jsonl", b'{"morphemes": "ev", "glosses": "hut", "n": 1}\n{"text":"evde"}\n'),
    "toolbox": (".sfm", (FIXTURES / "toolbox" / "market.sfm").read_bytes()),
    "cldf": (".csv", (FIXTURES / "cldf" / "examples.csv").read_bytes()),
    "flex": (".flextext", (FIXTURES / "story.flextext").read_bytes()),
    "conllu": (".conllu", (FIXTURES / "treebank.conllu").read_bytes()),
    "xigt": (".xml", (FIXTURES / "enriched.xml").read_bytes()),
} | {
    f"elan, {name}": (".eaf", build_eaf(tiers).encode())
    for name, tiers in (LAYOUTS | UNANALYSED).items()
}


@pytest.fixture(params=SUFFIXES)
def suffix(request):
    return request.param


@pytest.fixture(params=SAMPLES)
def sample(request, tmp_path):
    suffix, content = SAMPLES[request.param]
    (tmp_path / f"in{suffix}").write_bytes(content)
    return tmp_path / f"in{suffix}"


def test_the_contract_covers_every_format(tmp_path):
    for suffix in SUFFIXES:
        write(tmp_path / f"out{suffix}", [IGT(text="ev")])
    names = {format.name for _, format in find_corpus_files(tmp_path, ReadOptions())}
    assert names == {
        candidate.name
        for candidate in get_all_formats()
        if candidate.read and is_writable(candidate) and not candidate.variant_of
    }


@pytest.mark.parametrize("text", [None, "some other words"])
def test_edge_case_lines_round_trip(tmp_path, suffix, text):
    records = [
        IGT(text=text, morphemes=forms, glosses=glosses) for forms, glosses in EDGE_CASE_LINES
    ]
    actual = round_trip(tmp_path, suffix, records)
    assert list(map(extract_analyses, actual)) == list(map(extract_analyses, records))
    assert [bool(record.problem) for record in actual] == [
        bool(record.problem) for record in records
    ]
    if suffix not in TIERED_SUFFIXES:
        assert actual == records
    elif suffix == ".eaf":
        assert [(record.morphemes, record.glosses) for record in actual] == EDGE_CASE_LINES


def test_special_characters_round_trip(tmp_path, suffix):
    text = '=<b x="1">&amp; ]]> \\n, "2"'
    (record,) = round_trip(tmp_path, suffix, [IGT(text=text, translation=text)])
    assert (record.text, record.translation) == (text, text)


@pytest.mark.parametrize("suffix", [".flextext", ".eaf", ".xml"])
def test_xml_preserves_line_breaks_and_replaces_invalid_characters(tmp_path, suffix):
    assert round_trip(tmp_path, suffix, [IGT(text="a\n2")])[0].text == "a\n2"
    assert round_trip(tmp_path, suffix, [IGT(text="a\0")])[0].text == "a␀"


@pytest.mark.parametrize(
    "suffix",
    [candidate for candidate in SUFFIXES if candidate not in (".txt", ".jsonl", ".conllu")],
)
def test_empty_corpus_round_trips(tmp_path, suffix):
    assert round_trip(tmp_path, suffix, []) == []


@st.composite
def guessed_records(draw):
    forms = st.text("abçı'ɔ̀", min_size=1, max_size=5).filter(lambda form: form.strip("'"))
    glosses = st.sampled_from(["PL", "1SG", "go", "come.out", "дом", "+HUM", "***"])
    morphemes = st.tuples(st.sampled_from("-="), forms, glosses, st.booleans())
    words = draw(st.lists(st.lists(morphemes, min_size=1, max_size=3), min_size=1, max_size=4))

    def build_line(get_segment):
        return " ".join(
            "".join(morpheme[0] + get_segment(morpheme) for morpheme in word)[1:] for word in words
        )

    form_line = build_line(lambda morpheme: morpheme[1])
    unsegmented_text = form_line.replace("-", "").replace("=", "")
    return IGT(
        text=draw(
            st.sampled_from(
                [None, unsegmented_text, f"{unsegmented_text} .", f"eh {unsegmented_text}", "eh"]
            )
        ),
        morphemes=form_line,
        glosses=build_line(lambda morpheme: morpheme[2]),
        auto_glosses=build_line(lambda morpheme: morpheme[2] if morpheme[3] else "***"),
        translation=draw(st.sampled_from([None, '"Go", he said; \\ft', "=1+1", "'-a"])),
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=50)
@given(record=guessed_records())
def test_records_round_trip_when_rendered_or_patched(tmp_path_factory, suffix, record):
    directory = tmp_path_factory.getbasetemp()
    if suffix == ".conllu":  # The format requires NFC.
        record = replace(
            record, text=record.text and to_nfc(record.text), morphemes=to_nfc(record.morphemes)
        )
    unglossed = replace(record, glosses=None, auto_glosses=None)
    drafts = [record, unglossed, replace(unglossed, morphemes=None) if record.text else unglossed]
    drafts = round_trip(directory, suffix, drafts)
    patched = [replace(record, text=draft.text, source=draft.source) for draft in drafts]
    for actual in [drafts[0], *round_trip(directory, suffix, patched)]:
        text = record.text or actual.text if suffix in TIERED_SUFFIXES else record.text
        assert (actual.text, actual.translation) == (text, record.translation)
        assert [word.morphemes for word in actual.words] == [
            word.morphemes for word in record.words
        ]


@pytest.mark.parametrize("suffix", [candidate for candidate in SUFFIXES if candidate != ".spacy"])
def test_edited_guess_becomes_manual(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write(path, [IGT(morphemes="ev-de", glosses="house-LOC", auto_glosses="house-LOC")])
    assert next(read(path)).without_guesses().glosses is None
    # Xigt and CoNLL-U have the provenance marker before the gloss.
    prefix = {".xml": ">", ".conllu": "MGloss="}.get(suffix, "")
    path.write_text(path.read_text().replace(f"{prefix}house", f"{prefix}abode", 1))
    assert next(read(path)).without_guesses().glosses == "abode-***"


def test_serialized_sources_reproduce_the_file(sample, tmp_path):
    content = sample.read_bytes()
    records = round_trip(tmp_path, ".spacy", pickle.loads(pickle.dumps(list(read(sample)))))
    sample.unlink()
    sources = (
        srsly.msgpack_loads(srsly.msgpack_dumps(record.source.to_dict())) for record in records
    )
    write(
        sample,
        [replace(record, source=source) for record, source in zip(records, sources, strict=True)],
    )
    assert sample.read_bytes() == content


def test_glossing_adds_only_guesses_and_is_idempotent(nlp, sample, tmp_path):
    first_output, second_output = (sample.with_stem(stem) for stem in ("once", "twice"))
    records, input_records = gloss_file(nlp, sample, first_output), list(read(sample))
    assert any(record.auto_glosses for record in records)
    assert all(record.is_glossed for record in records if not record.problem)
    expected = list(map(extract_analyses, records))
    assert list(map(extract_analyses, read(first_output))) == expected
    if sample.suffix in SCHEMAS:
        assert not count_xml_contents(sample) - count_xml_contents(first_output)
    elif sample.suffix not in TIERED_SUFFIXES:
        assert [record.without_guesses() for record in read(first_output)] == input_records
    gloss_file(nlp, first_output, second_output)
    assert second_output.read_bytes() == first_output.read_bytes()
    for suffix in SUFFIXES:
        assert (
            list(map(extract_analyses, round_trip(tmp_path, suffix, read(first_output))))
            == expected
        )


def test_train_reports_a_file_without_training_data(cli, tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    write(path, [IGT(text="ev"), IGT(morphemes="ev", glosses="house", auto_glosses="house")])
    exit_code, _, messages = cli(
        "train", path, "-o", tmp_path / "m", "--translation-model", "blank:en"
    )
    assert exit_code == 1
    assert "nothing to train on" in messages.lower()


@pytest.mark.parametrize(
    "sample", [name for name in SAMPLES if SAMPLES[name][0] in SCHEMAS], indirect=True
)
def test_written_samples_are_schema_valid(nlp, sample, real_data, tmp_path):
    records = gloss_file(nlp, sample, sample)
    assert not count_schema_violations(real_data, sample)
    edge_cases = [IGT(morphemes=forms, glosses=glosses) for forms, glosses in EDGE_CASE_LINES]
    for suffix in SCHEMAS:
        for selection in (records[:0:-1], records + edge_cases, []):
            (tmp_path / f"out{suffix}").unlink(missing_ok=True)
            write(tmp_path / f"out{suffix}", selection)
            assert not count_schema_violations(real_data, tmp_path / f"out{suffix}")


LABELLED_RECORDS = [
    IGT(text="ev", document="The fox, part 1", id="fox 1.1", speaker="Ayşe K."),
    IGT(text="evde", document="The fox, part 1", id="2", speaker="=B"),
    IGT(morphemes="ev-de", glosses="house-LOC", document="02", id="2"),
    IGT(text="su", document="02", id="<3>", speaker="Ayşe K."),
]


def get_labels(records):
    return [(record.document, record.id, record.speaker) for record in records]


def test_documents_ids_and_speakers_survive_every_conversion(tmp_path, suffix, caplog):
    converted = round_trip(tmp_path, suffix, LABELLED_RECORDS)
    assert get_labels(converted) == get_labels(LABELLED_RECORDS)
    for other_suffix in SUFFIXES:
        assert get_labels(round_trip(tmp_path, other_suffix, converted)) == get_labels(
            LABELLED_RECORDS
        ), other_suffix
    assert not re.search("documents|ids|speakers", caplog.text.replace(str(tmp_path), ""))


def test_documents_of_several_files_stay_separate(tmp_path, suffix):
    for name in ("a/one", "b/one", "two"):
        write(tmp_path / "in" / f"{name}{suffix}", [IGT(text="ev"), IGT(text=name)])
    records = list(read(tmp_path / "in"))
    for corpus in (records, round_trip(tmp_path, suffix, records)):
        assert [len(list(document)) for document in group_by_document(corpus)] == [2, 2, 2]
