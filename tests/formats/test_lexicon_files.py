"""Reading lexicons from tables, workbooks and LIFT, and writing tables."""

import datetime
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt import IGTError
from spacy_igt.formats.lexicon import read_lexicon
from spacy_igt.formats.lexicon.sheets import write_table
from spacy_igt.record.details import Entry
from support.paths import FIXTURES

LEXICONS = FIXTURES / "lexicon"
EXPECTED_ENTRIES = [Entry("inu", "dog, hound"), Entry("-ga", "NOM")]


def write_file(directory, text, name="lexicon.csv", encoding="utf-8"):
    (directory / name).write_bytes(text.encode(encoding))
    return directory / name


def write_workbook(directory, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "lexicon.xlsx")
    return directory / "lexicon.xlsx"


def test_reads_a_table():
    assert read_lexicon(LEXICONS / "table.csv") == [
        Entry("çocuk", "child"),
        Entry("gel", "come out"),
        Entry("-di", "PST", forced=True),
        Entry("=mi", "Q"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'inu,"dog, hound"\n-ga,NOM',
        "inu;dog, hound\n-ga;NOM\n",
        "inu\tdog, hound\r-ga\tNOM\r",
        "My words;;\n;;\n;inu;dog, hound\n;-ga;NOM\n",
        "\ufeffMorpheme;Gloss\r\ninu;dog, hound\r\n;\r\n'-ga;NOM\r\n",
        "sep=;\nWords, 2024\n\nNo.;MEANING;Lexeme Form\n1;dog, hound;inu\n2;NOM;-ga\n",
        'Gloss,Japanese\n"dog, hound",inu\nNOM,"=""-ga"""\n',
        "form|gloss|morph type\n inu | dog, hound |stem\nform|gloss|morph type\nga|NOM|suffix\n",
        "\\lx\t\\ge\ninu\tdog, hound\nneko\t\numa\t???\n-ga\tNOM\n-ga\tNOM\n",
        "morphemes;definition;English gloss\ninu;a pet;dog, hound\n-ga;a case;NOM\n",
    ],
)
def test_reads_table_layout_variants(tmp_path, text):
    assert read_lexicon(write_file(tmp_path, text)) == EXPECTED_ENTRIES


def test_first_row_that_only_resembles_a_header_is_an_entry(tmp_path):
    assert read_lexicon(write_file(tmp_path, "kata,word\narti,meaning\n"))[0] == Entry(
        "kata", "word"
    )


def test_apostrophe_is_a_letter_unless_it_escapes_a_formula(tmp_path):
    entries = read_lexicon(write_file(tmp_path, "'ab,father\n'-,1SG\n'=ke,'=ADD\n-'m,1PL\n"))
    assert [entry.form for entry in entries] == ["'ab", "'-", "=ke", "-'m"]
    assert entries[2].gloss == "=ADD"


def test_a_cell_may_list_allomorphs(tmp_path):
    entries = read_lexicon(
        write_file(tmp_path, "form\tgloss\n-lar/-ler\tPL\nben, ban\t1SG\n/ui\tone\n")
    )
    assert [entry.form for entry in entries] == ["-lar", "-ler", "ben", "ban", "/ui"]


def test_chooses_among_gloss_columns(tmp_path, caplog):
    path = write_file(tmp_path, "Form,Gloss (en),Gloss (fr)\ninu,dog,chien\n")
    assert read_lexicon(path) == [Entry("inu", "dog")]
    assert "can choose 'Gloss (fr)'" in caplog.text
    assert read_lexicon(path, language="FR") == [Entry("inu", "chien")]
    with pytest.raises(IGTError, match=r"no column 'de'.*Gloss \(en\)"):
        read_lexicon(path, language="de")


def test_non_utf8_encoding_must_be_specified(tmp_path):
    path = write_file(tmp_path, "çocuk\tchild\n", "unicode.txt", "utf-16")
    assert read_lexicon(path, "utf-16") == [Entry("çocuk", "child")]
    with pytest.raises(IGTError, match="--encoding"):
        read_lexicon(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("form,gloss\ninu,dog\n#NAME?,NOM\n", r"csv:3: .*column 1 into '#NAME\?'"),
        ("form;gloss\nke;#¿NOMBRE?\n", "csv:2: .*column 2"),
        ("form,gloss\nErr:509,\n", "csv:2: .*Err:509"),
        ("form,gloss\n,dog\n", "csv:2: the gloss 'dog' has no morpheme"),
        ("form,gloss\ninu,dog, hound\n", "csv:2: .*more cells"),
        ('form,gloss\ninu,"dog\nneko,cat\n', "csv:2: .*quotation"),
        ("form,gloss,force\ninu,dog,maybe\n", "csv:2: 'maybe'"),
        ("form,gloss,force\ninu,dog,x\nInu,cur,TRUE\n", "csv:3: .*csv:2; force only one"),
        ("inu,n,dog\n", "csv:1: .*among 3 columns"),
        ("morpheme,forced\ninu,yes\n", "csv:1: 'forced' holds neither"),
        ("POS,Gloss\nn,dog\n", "csv:1: 'POS' holds neither"),
        ("form,gloss\ninu,\n", "no morpheme with a gloss"),
        (",\n\n", "is empty"),
        ("PK\x03\x04 and no more", "is a zip archive"),
    ],
)
def test_invalid_table_is_rejected_with_its_location(tmp_path, text, message):
    with pytest.raises(IGTError, match=message):
        read_lexicon(write_file(tmp_path, text))


def test_reads_every_sheet_of_a_workbook_that_has_the_columns(tmp_path, caplog):
    path = write_workbook(
        tmp_path,
        About=[["Collected in May"]],
        Stems=[["Stems"], [], ["Gloss", "Form", "Date"], ["dog", "inu", datetime.date(2024, 5, 1)]],
        Affixes=[["morpheme", "gloss", "force"], ["-m", 1, True], ["=ke", "ADD", False]],
    )
    assert read_lexicon(path) == [Entry("inu", "dog"), Entry("-m", "1", True), Entry("=ke", "ADD")]
    assert "[About]: skipped" in caplog.text


@pytest.mark.parametrize("cell", ["#NAME?", datetime.date(2024, 3, 1)])
def test_coerced_workbook_cell_is_rejected(tmp_path, cell):
    with pytest.raises(IGTError, match=r"xlsx\[Words\]:2: .*column 1"):
        read_lexicon(write_workbook(tmp_path, Words=[["inu", "dog"], [cell, "NOM"]]))


def test_suffix_evaluated_as_a_cell_reference_is_rejected(tmp_path):
    path, evaluated_path = write_workbook(tmp_path, Words=[["=-MA3", "Q"]]), tmp_path / "run.xlsx"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(evaluated_path, "w") as new:
        for name in old.namelist():  # A spreadsheet stores the result with the formula.
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v>0</v>"))
    with pytest.raises(IGTError, match="column 1 into '=-MA3'"):
        read_lexicon(evaluated_path)


cells = st.text("aé'-=+@,;\"|1", min_size=1, max_size=4).map(lambda text: text + "k")


@settings(max_examples=60)
@given(st.lists(st.tuples(cells.filter(lambda cell: not set(cell) & set(",;")), cells), min_size=1))
def test_written_table_round_trips(tmp_path_factory, pairs):
    for name in ("table.csv", "table.tsv"):
        path = tmp_path_factory.getbasetemp() / name
        write_table(path, [("morpheme", "gloss"), *pairs])
        assert read_lexicon(path) == [Entry(*pair) for pair in dict.fromkeys(pairs)]


def test_written_table_contains_no_formulas(tmp_path):
    rows = [("morpheme", "gloss"), ("=ke", "@SUM(1)"), ("-ga", "007")]
    write_table(tmp_path / "table.csv", rows)
    assert (tmp_path / "table.csv").read_text("utf-8").endswith("'=ke,'@SUM(1)\n'-ga,007\n")
    write_table(tmp_path / "table.xlsx", rows)
    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}
    assert read_lexicon(tmp_path / "table.xlsx") == [Entry(*row) for row in rows[1:]]


def test_reads_a_lift_export(caplog):
    assert [entry[:2] for entry in read_lexicon(LEXICONS / "export.lift")] == [
        *[("yüz", "face"), ("yüz", "surface"), ("yüz", "hundred")],
        *[("-lar", "PL"), ("-ler", "PL"), ("=la", "PL"), ("<um>", "AV"), ("na-", "NEG")],
        *[("koş", "run"), ("yuz", "hundred")],
    ]
    assert "can choose 'de'" in caplog.text
    assert "skipped 1 entry" in caplog.text


def test_chooses_the_language_of_a_lift_export():
    entries = read_lexicon(LEXICONS / "export.lift", language="DE")
    assert [entry.gloss for entry in entries] == ["Gesicht", "hundert", "hundert"]
    with pytest.raises(IGTError, match="one of: en, de"):
        read_lexicon(LEXICONS / "export.lift", language="fr")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<lift>\n<entry></lift>", "lift:2: the XML cannot be read"),
        ('<!DOCTYPE lift [<!ENTITY a "b">]><lift/>', "unsafe"),
        ("<lift-ranges/>", "is not LIFT"),
        ("<lift/>", "no morpheme with a gloss"),
    ],
)
def test_invalid_lift_file_is_rejected(tmp_path, text, message):
    with pytest.raises(IGTError, match=message):
        read_lexicon(write_file(tmp_path, text, "export.lift"))
