import csv
import io
import json
from dataclasses import replace

import pytest

from spacy_igt.formats import read, write
from spacy_igt.record.igt import IGT
from spacy_igt.util.errors import FormatError
from support.paths import FIXTURES

EXAMPLES = FIXTURES / "cldf" / "examples.csv"
HEADER = "ID,Primary_Text,Analyzed_Word,Gloss"
TERMS = "http://cldf.clld.org/v1.0/terms.rdf#"


def create_file(tmp_path, text, name="in.csv"):
    path = tmp_path / name
    path.write_bytes(text.encode())
    return path


def write_and_read_text(tmp_path, records, name="out.csv"):
    write(tmp_path / name, records)
    return (tmp_path / name).read_bytes().decode()


def parse_rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))


def convert_dialect(text, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(csv.reader(io.StringIO(text)))
    return buffer.getvalue()


def create_metadata(tmp_path, url="satz.csv"):
    columns = [
        {"name": "Satz", "propertyUrl": TERMS + "primaryText"},
        {"name": "Teile", "propertyUrl": TERMS + "analyzedWord", "separator": "|"},
        {"name": "Sinn", "propertyUrl": TERMS + "gloss", "separator": "|"},
    ]
    table = {"url": url, "dialect": {"delimiter": ":"}, "tableSchema": {"columns": columns}}
    description = {"dc:conformsTo": TERMS + "Generic", "tables": [{"url": "other.csv"}, table]}
    return create_file(tmp_path, json.dumps(description), "cldf-metadata.json")


def test_reads_an_example_table():
    first, second, third, fourth = read(EXAMPLES)
    assert first == IGT(
        text="Çocuklar evden çıktı.",
        morphemes="çocuk-lar ev-den çık-tı",
        glosses="child-PL house-ABL come.out-PST",
        translation="The children came out of the house.",
    )
    assert (first.place, first.id) == (f"{EXAMPLES}:2", "e1")
    assert list(first.source.extras) == ["Comment", "Language_ID"]
    assert second.glosses == "***-1SG.POSS come-PST"
    assert third == IGT(text="Kadın geldi.", translation="The woman came.")
    assert fourth.problem == "3 glosses do not line up with 2 words"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace("\t", "\\t"),
        lambda text: text.replace("Primary_Text,Analyzed_Word", "TEXT, analysed word"),
        lambda text: "Examples,,\n\n" + text.replace("\n", "\n,,,,,,\n\n"),
        lambda text: convert_dialect(text, delimiter=";"),
        lambda text: convert_dialect(text, delimiter="\t"),
        lambda text: convert_dialect(text, quoting=csv.QUOTE_ALL),
    ],
)
def test_csv_dialects_round_trip(tmp_path, change):
    text = change(EXAMPLES.read_text(encoding="utf-8"))
    records = list(read(create_file(tmp_path, text)))
    assert records == list(read(EXAMPLES))
    assert write_and_read_text(tmp_path, records) == text


@pytest.mark.parametrize(
    ("row", "morphemes", "glosses"),
    [
        (
            "evden geldi?,ev\t-den\tgel\t-di\t?,house\tABL\tcome\tPST\t",
            "ev-den gel-di ?",
            "house-ABL come-PST",
        ),
        ("kayınım,kayın\t-ım,brother-in-law\t1SG", "kayın-ım", "brother.in.law-1SG"),
        ("evden geldi,ev-den gel-di,house-ABL come-PST", "ev-den gel-di", "house-ABL come-PST"),
        ("her gün o,her gün\to,daily\t3SG", "her_gün o", "daily 3SG"),
        ("evde,ev\t=de,house\t=too", "ev=de", "house=too"),
        ("ev de,ev\t=de,house\t=too", "ev =de", "house =too"),
        ("geldi,#\t0\tZERO\tgel-di\t%,#\t0_he\tZERO\tcome-PST\t%", "gel-di", "come-PST"),
        ("o,#\to\t0,#\t3SG\tgive", "o 0", "3SG give"),
        ("0 ev,0\tev,0\thouse", "0 ev", "0 house"),
        ("evden geldi,evden\tgeldi,house-ABL\tcome-PST", "evden geldi", "house.ABL come.PST"),
        ("evden geldi,,from.house\tcame", None, "from.house came"),
    ],
    ids=[
        "morphemes",
        "hyphen-in-gloss",
        "spaces",
        "space-in-word",
        "clitic",
        "clitic-written-apart",
        "graid",
        "zero-verb",
        "digit",
        "unsegmented",
        "word-glosses",
    ],
)
def test_cell_layouts(tmp_path, row, morphemes, glosses):
    [record] = read(create_file(tmp_path, f"{HEADER}\n1,{row}\n"))
    assert (record.morphemes, record.glosses, record.problem) == (morphemes, glosses, None)


def test_metadata_names_the_columns_and_separators(tmp_path):
    table = create_file(tmp_path, "Satz:Teile:Sinn\nevden o:ev-den|o:house-ABL|3SG\n", "satz.csv")
    expected = [IGT(text="evden o", morphemes="ev-den o", glosses="house-ABL 3SG")]
    description = create_metadata(tmp_path)
    for path in (description, table, tmp_path, [description, table]):
        assert list(read(path)) == expected
    changed = [replace(record, glosses="home-ABL 3SG") for record in read(description)]
    assert (
        write_and_read_text(tmp_path, changed) == "Satz:Teile:Sinn\nevden o:ev-den|o:home-ABL|3SG\n"
    )
    assert list(read(tmp_path / "out.csv")) == changed


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("satz.csv", "missing; fetch or unzip"),
        ("../satz.csv", "outside its directory"),
        (5, "as CLDF"),
    ],
)
def test_invalid_metadata_raises_format_error(tmp_path, url, message):
    with pytest.raises(FormatError, match=message):
        list(read(create_metadata(tmp_path, url)))


def test_options_choose_among_columns(tmp_path, caplog):
    path = create_file(
        tmp_path, "Primary_Text,Translated_Text,English,German\nev,casa,house,Haus\n"
    )
    assert next(read(path)).translation == "casa"
    assert "--translation-tier can choose 'English'" in caplog.text
    assert next(read(path, translation_tier="german")).translation == "Haus"
    with pytest.raises(FormatError, match=r"no column 'French'; .* English, German"):
        list(read(path, translation_tier="French"))


def test_invalid_rows_are_reported_and_preserved(tmp_path):
    text = f'{HEADER}\n1,"ev,ev\n2,a,b,c,d\n3,ev,ev,\n'
    quote, surplus, valid = read(create_file(tmp_path, text))
    assert "not valid CSV" in quote.problem
    assert surplus.problem == "the row has 5 cells but the header has 4"
    assert write_and_read_text(tmp_path, [quote, surplus, valid]) == text
    guessed = replace(valid, glosses="house", auto_glosses="house")
    crc = guessed.with_checksums().auto_crc
    assert write_and_read_text(tmp_path, [quote, surplus, guessed]) == (
        f'{HEADER},Auto_Gloss,Auto_CRC\n1,"ev,ev\n2,a,b,c,,,d\n3,ev,ev,house,house,{crc}\n'
    )


def test_guesses_change_only_their_own_cells(tmp_path):
    first, second, *rest = read(EXAMPLES)
    second = replace(second, glosses="in.law-1SG.POSS come-PST", auto_glosses="in.law-*** ***-***")
    empty_markers = {"Auto_Gloss": "", "Auto_CRC": ""}
    expected = [row | empty_markers for row in parse_rows(EXAMPLES.read_text(encoding="utf-8"))]
    expected[1]["Auto_CRC"] = second.with_checksums().auto_crc
    expected[1] |= {"Gloss": "in.law-1SG.POSS\tcome-PST", "Auto_Gloss": "in.law-*** ***-***"}
    assert parse_rows(write_and_read_text(tmp_path, [first, second, *rest])) == expected


def test_guesses_follow_the_table_conventions(tmp_path):
    text = f"{HEADER}\n1,çıktı,çık\\t-tı,come out\\tPST\n2,çıktı,#\\tZERO\\tçık\\t-tı,\n"
    first, second = read(create_file(tmp_path, text))
    actual = write_and_read_text(tmp_path, [first, replace(second, glosses="come.out-PST")])
    assert actual == text.removesuffix("\n") + "#\\tZERO\\tcome out\\tPST\n"


def test_new_cells_do_not_run_as_formulas(tmp_path):
    records = [
        IGT(text="=1+1", morphemes="-ti", glosses="-PST", translation="@home"),
        IGT(text="'=a", morphemes="'-a", translation="+ 1"),
    ]
    rows = parse_rows(write_and_read_text(tmp_path, records))
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert rows[0]["Primary_Text"] == "'=1+1"
    assert list(read(tmp_path / "out.csv")) == records


def test_writes_a_new_table_with_unique_ids(tmp_path):
    record = IGT(text="evde o", morphemes="ev-de o", glosses="house-LOC 3SG", id="a.1")
    first, second = parse_rows(
        write_and_read_text(tmp_path, [record, record], "out.tsv"), delimiter="\t"
    )
    assert first == {
        "ID": "a_1",
        "Language_ID": "und",
        "Primary_Text": "evde o",
        "Analyzed_Word": "ev-de\to",
        "Gloss": "house-LOC\t3SG",
        "Translated_Text": "",
        "LGR_Conformance": "MORPHEME_ALIGNED",
        "Original_ID": "a.1",
    }
    assert second["ID"] == "a_1-2"


def test_records_of_several_tables_keep_all_their_columns(tmp_path):
    other = create_file(tmp_path, "Speaker;gloss;text\nAyla;house;ev\n")
    records = [*reversed(list(read(EXAMPLES))), *read(other), IGT(text="okul")]
    rows = parse_rows(write_and_read_text(tmp_path, records))
    assert (rows[3]["Comment"], rows[4]["Speaker_ID"]) == ("said twice, slowly", "Ayla")
    assert list(read(tmp_path / "out.csv")) == records


@pytest.mark.parametrize(
    ("dataset", "record_count", "min_usable_count"),
    [
        ("multicast-kalamang", 889, 849),
        ("multicast-jinghpaw", 999, 999),
        ("multicast-sanzhi", 412, 405),
        ("lapollaqiang", 1276, 1255),
        ("dictionaria-daakaka", 761, 730),
        ("dictionaria-sidaama", 1191, 1178),
        ("yawarana", 55, 55),
    ],
)
def test_real_tables(real_data, tmp_path, dataset, record_count, min_usable_count):
    directory = real_data / "formats" / "cldf" / dataset
    [table] = (path for path in directory.glob("*.csv") if path.name != "languages.csv")
    records = list(read(table))
    assert len(records) == record_count
    assert sum(record.is_glossed and not record.problem for record in records) >= min_usable_count
    assert list(read(next(directory.glob("*.json")))) == records
    assert write_and_read_text(tmp_path, records).encode() == table.read_bytes()
