"""Input layouts that occur in real projects, and the minimal inputs of a new project."""

import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from spacy_igt import IGT, read, train, write
from spacy_igt.formats.lexicon import read_lexicon
from spacy_igt.util.errors import FormatError

FILES = Path(__file__).parents[1] / "fixtures" / "reading"
MORPHEMES = ["bolo-na tami-ko nari-ti", "wanu leki-ko poku-ti", "pira-na duma-ko moga-ti"]
GLOSSES = ["dog-PL child-ACC see-PST", "woman fish-ACC eat-PST", "bird-PL stone-ACC find-PST"]
TEXTS = ["Bolona tamiko nariti.", "Wanu lekiko pokuti.", "Pirana dumako mogati."]
TRANSLATIONS = ["The dogs saw the child.", "The woman ate the fish.", "The birds found the stone."]


def read_line_values(name, line_name):
    return [getattr(record, line_name) for record in read(FILES / name)]


@pytest.mark.parametrize(
    "name",
    [
        "cldf-doubled-backslash.csv",
        "elan-glosses-in-mb.eaf",
        "elan-hyphen-as-own-annotation.eaf",
        "elan-pause-labels.eaf",
        "elan-side-tiers-as-sentences.eaf",
        "elan-subdivided-gloss-periods.eaf",
        "elan-translation-over-intonation-units.eaf",
        "elan-word-translation-as-gloss.eaf",
        "three-lines.txt",
        "toolbox-f-taken-over-fe.txt",
        "toolbox-hyphens-only-in-text.txt",
        "toolbox-id-line-inside-record.txt",
    ],
)
def test_every_layout_gives_the_same_records(name):
    actual = [
        (record.morphemes, record.glosses, record.translation) for record in read(FILES / name)
    ]
    assert actual == list(zip(MORPHEMES, GLOSSES, TRANSLATIONS, strict=True))


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    [
        ("cldf-backslash-t-in-form.csv", r"bolo:dog za\tem/o:3SG:PST\take"),
        ("cldf-clitic-left-apart.csv", "bolo:dog keru:house me:INS sile:carry"),
        ("elan-word-glosses-unnoticed.eaf", "Bolona:the.dogs tamiko:the.child"),
        ("glossed.conllu", "bolo:dog na:PL nari:see ti:PST"),
        ("notation-braces.txt", "vuri:come.out tami:child"),
        ("notation-bracket-kept-in-gloss.txt", "tu:two mar:man ke:ADD"),
        ("toolbox-bracketed-gloss.txt", "zoru:[river.name] be:LOC nari:see ti:PST"),
    ],
)
def test_glosses_align_with_their_morphemes(name, expected_prefix):
    record = next(iter(read(FILES / name)))
    pairs = [
        f"{morpheme.form}:{morpheme.gloss}" for word in record.words for morpheme in word.morphemes
    ]
    assert " ".join(pairs).startswith(expected_prefix)
    assert not record.problem


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("cldf-not-considered.csv", "glosses", ["dog-PL see-PST", None]),
        ("elan-note-as-text-and-national-translation.eaf", "text", TEXTS),
        ("joined-across-blank-line.txt", "morphemes", [None, "köpek gel-di"]),
        ("notation-unicode-hyphens.txt", "morphemes", ["bolo-na", "tami-ko", "wanu=le"]),
        ("pairs.csv", "translation", TRANSLATIONS[:2]),
        ("sentences.txt", "text", TEXTS),
        ("speech-over-rows.tsv", "problem", [None] * 4),
    ],
)
def test_line_has_the_expected_value_in_each_record(name, line, expected):
    assert read_line_values(name, line) == expected


def test_english_is_preferred_to_a_more_complete_translation_tier():
    actual = read_line_values("elan-note-as-text-and-national-translation.eaf", "translation")
    assert actual == [None, *TRANSLATIONS[1:]]


def test_placeholders_are_not_read_as_morphemes_or_glosses():
    assert (
        read_line_values("elan-graid-placeholders.eaf", "morphemes")[0] == "bolo=na tami-ko nari-ti"
    )
    record = next(iter(read(FILES / "elan-percent-for-unknown.eaf")))
    assert record.glosses == f"{GLOSSES[0]} ***"
    assert not record.problem


def test_glossing_preserves_pause_labels(cli, model_dir, tmp_path):
    before = (FILES / "elan-pause-labels.eaf").read_text("utf-8")
    (tmp_path / "in.eaf").write_text(before.replace(">dog<", "><"), "utf-8")
    assert cli("gloss", model_dir, tmp_path / "in.eaf", "-o", tmp_path / "out.eaf")[0] == 0
    after = (tmp_path / "out.eaf").read_text("utf-8")
    for label in ">&lt;p:&gt;<", ">****<", ">&lt;&lt;fp&gt;ee&gt;<":
        assert after.count(label) >= before.count(label) > 0
    records = list(read(tmp_path / "out.eaf"))
    assert [record.morphemes for record in records] == MORPHEMES
    assert records[0].words[0].morphemes[0].guessed


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("elan-side-tiers-as-sentences.eaf", "not those under 'Mft@A', 'comm'"),
        ("scription-first-record-marked.txt", "not read: 8, such as line 11"),
    ],
)
def test_unread_content_is_logged(name, message, caplog):
    list(read(FILES / name))
    assert message in caplog.text


@pytest.mark.parametrize(
    ("reader", "name", "message"),
    [
        (read, "table-one-word-a-row.tsv", "one word a row"),
        (read, "mdf-dictionary-as-corpus.db", "is a dictionary"),
        (read_lexicon, "lexicon-json-file.json", "is JSON"),
        (read_lexicon, "elan-pause-labels.eaf", "is a corpus"),
    ],
)
def test_error_states_the_file_type(reader, name, message):
    with pytest.raises(FormatError, match=message):
        list(reader(FILES / name))


def test_numeric_columns_are_not_read_as_morphemes(tmp_path):
    (tmp_path / "places.csv").write_text("Name,Code,Latitude,Longitude\nBolo,bol,1.5,-54.7\n")
    with pytest.raises(FormatError, match="--text-tier"):
        list(read(tmp_path / "places.csv"))


def test_markdown_fence_is_not_read_as_a_sentence(tmp_path):
    table = (FILES / "pairs.csv").read_text("utf-8-sig")
    (tmp_path / "pairs.csv").write_text(f"```csv\n{table}```\n", "utf-8")
    assert [record.text for record in read(tmp_path / "pairs.csv")] == TEXTS[:2]


def make_zip_archive(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(member, "é" * 50)
    return content.getvalue()


@pytest.mark.parametrize("reader", [read, read_lexicon])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_zip_archive("word/document.xml"), "a Word document"),
        (make_zip_archive("story.eaf"), "a zip archive"),
        (gzip.compress(b"story"), "a gzip archive"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
    ],
    ids=["Word", "zip", "gzip", "PDF"],
)
def test_binary_file_error_does_not_suggest_an_encoding(reader, content, message, tmp_path):
    (tmp_path / "story").write_bytes(content)
    with pytest.raises(FormatError, match=message) as error:
        list(reader(tmp_path / "story"))
    assert "--encoding" not in str(error.value)


def test_tier_options_select_workbook_columns(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Story one"], [], ["Said", "Meant"], *zip(TEXTS, TRANSLATIONS, strict=True)]:
        workbook.active.append(list(row))
    workbook.save(tmp_path / "story.xlsx")
    records = read(tmp_path / "story.xlsx", text_tier="Said", translation_tier="Meant")
    assert [(record.text, record.translation) for record in records] == list(
        zip(TEXTS, TRANSLATIONS, strict=True)
    )


def test_each_sheet_of_sentences_is_a_document(tmp_path):
    workbook = openpyxl.Workbook()
    for title, text in zip(["Hunt", "Feast"], TEXTS, strict=False):
        sheet = workbook.create_sheet(title)
        sheet.append(["Sentence", "Translation"])
        sheet.append([text, "It happened."])
    workbook.save(tmp_path / "stories.xlsx")
    assert [record.document for record in read(tmp_path / "stories.xlsx")] == ["Hunt", "Feast"]


def test_gloss_reads_sentences_from_standard_input(cli, model_dir, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Çocuklar geldi.\n".encode())))
    exit_code, output, _ = cli("gloss", model_dir, "-")
    assert exit_code == 0
    assert "child-PL" in output


def test_mdf_dictionary_is_read_as_a_lexicon():
    entries = read_lexicon(FILES / "mdf-dictionary.db")
    assert {entry.form: entry.gloss for entry in entries} == {
        "bolo": "dog",
        "tami": "child",
        "-na": "PL",
    }


def test_semicolon_splits_a_gloss_into_senses(tmp_path):
    (tmp_path / "words.csv").write_text("morpheme,gloss\nyol,way; path\n", "utf-8")
    assert [entry.gloss for entry in read_lexicon(tmp_path / "words.csv")] == ["way", "path"]


def test_a_dictionary_alone_trains_a_model(cli, tmp_path):
    dictionary = FILES / "mdf-dictionary.db"
    assert cli("train", "--lexicon", dictionary, "-o", tmp_path / "model")[0] == 0
    write(tmp_path / "new.txt", [IGT(text="bolona tami")])
    exit_code, output, _ = cli("gloss", tmp_path / "model", tmp_path / "new.txt")
    assert exit_code == 0
    assert "dog-PL" in output
    assert "child" in output


def test_spanish_translations_use_an_english_model_only_on_request(caplog):
    nlp = train(FILES / "spanish-translations.txt")
    assert not nlp.config["components"]["igt_translation"]["model"].startswith("en_")
    assert "translations are in 'es'" in caplog.text
    nlp = train(FILES / "spanish-translations.txt", translation_model="blank:en")
    assert nlp.config["components"]["igt_translation"]["model"] == "blank:en"


def test_validate_prints_the_tier_of_each_line(cli):
    output = cli("validate", FILES / "elan-glosses-in-mb.eaf")[1]
    assert "morphemes from 'wd" in output
    assert "glosses from 'mb" in output
    assert TRANSLATIONS[0] in output


@pytest.mark.parametrize(
    ("name", "record_count"),
    [
        ("elan/doreco/kamas-flower.eaf", 84),
        ("elan/doreco/dalabon-mt.eaf", 134),
        ("elan/doreco/evenki-lr1.eaf", 20),
        ("elan/multicast-nafsan/mc_nafsan_kori.eaf", 46),
        ("conllu/ud-pesh/pay_chibergis-ud-test.conllu", 524),
        ("fwbackup/flextrans/german.fwbackup", 2),
        ("fwbackup/flextrans/spanish.fwbackup", 8),
    ],
)
def test_real_files_read_with_no_options(real_data, name, record_count):
    records = list(read(real_data / "more-formats" / name))
    words = [word for record in records if not record.problem for word in record.words]
    forms = {morpheme.form for word in words if not word.punctuation for morpheme in word.morphemes}
    assert len(records) == record_count
    assert not forms & {"<p:>", "****", "ZERO"}
