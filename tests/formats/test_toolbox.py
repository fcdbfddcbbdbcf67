import re
import unicodedata
from dataclasses import replace

import pytest

from spacy_igt.formats import read, write
from spacy_igt.record.igt import IGT
from spacy_igt.util.errors import FormatError
from support.paths import FIXTURES

MARKET = FIXTURES / "toolbox" / "market.sfm"
HEADER = "\\_sh v3.0  400  Text\n\n"


def create_file(tmp_path, text, name="in.sfm", encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(text.encode(encoding))
    return path


def write_and_read_text(tmp_path, records, name="out.sfm"):
    write(tmp_path / name, records)
    return (tmp_path / name).read_text(encoding="utf-8")


def get_analysis(record):
    return record.morphemes, record.glosses


def test_reads_wrapped_byte_aligned_columns():
    first, second, third, fourth = read(MARKET)
    assert first == IGT(
        text="Çocuklar evden çıktı.",
        morphemes="çocuk-lar ev-den çık-tı",
        glosses="child-PL house-ABL come.out-PST",
        pos="n-sfx n-sfx v-sfx",
        translation="The children came out of the house.",
    )
    assert (first.place, first.id) == (f"{MARKET}:6", "market.001")
    assert {"\\ELANBegin", "\\gn", "\\nt"} < set(first.source.extras)
    assert get_analysis(second) == (
        "kayın-ım gel-di ve çık-tı",
        "brother.in.law-1SG.POSS come-PST *** ***-PST",
    )
    assert third == IGT(text="Kadın geldi.", translation="The woman came.")
    assert fourth.problem == "3 glosses do not line up with the 2 forms above them"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace("\n", "\n\n").replace("out\n\nof", "out of"),
        lambda text: "My field notes\n" + text.removeprefix(HEADER),
        lambda text: re.sub(r"\\\w+", lambda marker: marker[0].upper(), text),
        lambda text: re.sub(r"\\(tx|mb|ge|ps|ft)", r"\\\1@Ayla", text),
        lambda text: re.sub(r"\\(ref|id) .*\n", "", text),
        lambda text: text.replace("\\ref", "\\block"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_file_variants_round_trip(tmp_path, change):
    path = create_file(tmp_path, change(MARKET.read_text(encoding="utf-8")))
    records = list(read(path))
    composed = [unicodedata.normalize("NFC", str(record)) for record in records]
    assert composed == list(map(str, read(MARKET)))
    write(tmp_path / "out.sfm", records)
    assert (tmp_path / "out.sfm").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("lines", "morphemes", "glosses"),
    [
        (
            ["tx çığlık   attı", "mb çığlık   at -tı", "ge loud cry    -PST"],
            "çığlık at-tı",
            "loud.cry ***-PST",
        ),
        (
            ["tx evden     geldi", "mb ev    den gel  di", "ge house ABL come PST"],
            "ev-den gel-di",
            "house-ABL come-PST",
        ),
        (
            ["tx evden geldi", "mb ev -den gel -di", "ge house -ABL come -PST"],
            "ev-den gel-di",
            "house-ABL come-PST",
        ),
        (["tx evde mi", "mb ev - de mi", "ge house LOC Q"], "ev-de mi", "house-LOC Q"),
        (
            ["tx ev    - okul", "mb ev    - okul", "ge house - school"],
            "ev - okul",
            "house - school",
        ),
        (
            ["tx o   sumulat", "mb o   -um- sulat", "ge 3SG -AV- write"],
            "o -um-sulat",
            "3SG -AV-write",
        ),
        (
            ["tx evden geldi", "mb ev-den      gel-di", "ge house come"],
            "ev-den gel-di",
            "house come",
        ),
        (["tx evden - geldi", "ge from.house came"], None, "from.house came"),
        (["tx ev -den", "ge house -ABL"], "ev-den", "house-ABL"),
        (
            ["tx evden geldi", "mb ev -den", "ge house -ABL", "mb gel -di", "ge come -PST"],
            "ev-den gel-di",
            "house-ABL come-PST",
        ),
        (
            ["mb bugün  oturtturmak -tı", "ge now     sit -PST"],
            "bugün oturtturmak-tı",
            "now sit-PST",
        ),
        (["tx evden", "tx geldi", "mb ev -den gel -di"], "ev-den gel-di", None),
    ],
    ids=[
        "characters",
        "no-hyphens",
        "unaligned",
        "free-hyphen",
        "dash",
        "infix",
        "unaligned-glosses",
        "word-glosses",
        "morphemes-in-text",
        "wrapped-analysis",
        "shortened-gloss",
        "wrapped-text",
    ],
)
def test_layouts(tmp_path, lines, morphemes, glosses):
    [record] = read(create_file(tmp_path, "\\ref 1\n" + "".join(f"\\{line}\n" for line in lines)))
    assert get_analysis(record) == (morphemes, glosses)


def test_block_without_analysis_is_unsegmented(tmp_path):
    [record] = read(create_file(tmp_path, "\\ref 1\n\\tx evden\n\\mb ev -den\n\n\\tx geldi\n"))
    assert [(word.form, word.guessed) for word in record.words] == [
        ("ev-den", False),
        ("geldi", True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\id a\n\\ref 1\n\\t ev\n\\m ev\n\\g house\n\\l A house\n\\nt note\n", "text"),
        ("\\ref 1\n\\t ev\n\\m ev\n\\p n\n\\g house\n", "text"),
        ("\\ref 1\n\\t ev\n\\m ev\n\\g house\n\\p n\n\\f A house\n", "toolbox"),
        (HEADER + "\\ref 1\n\\t ev\n\\m ev\n\\g house\n", "toolbox"),
        ("\\tx ev\n\\mb ev\n\\ge house\n", "toolbox"),
    ],
)
def test_toolbox_and_plain_text_are_detected_and_preserved(tmp_path, text, expected):
    [record] = read(create_file(tmp_path, text, "in.txt"))
    assert (record.source.format, record.glosses) == (expected, "house")
    assert write_and_read_text(tmp_path, [record], "out.txt") == text


def test_selected_gloss_marker_is_logged(caplog):
    list(read(MARKET))
    assert "took '\\ge' for the gloss line (--gloss-tier can choose '\\gn')" in caplog.text
    caplog.clear()
    assert next(read(MARKET, gloss_tier="\\gn")).glosses == "Kind-PL Haus-ABL ausgehen-PST"
    assert not caplog.text
    with pytest.raises(FormatError, match=r"no marker '\\german'; give --gloss-tier one of .*\\gn"):
        list(read(MARKET, gloss_tier="german"))


def test_custom_markers_are_detected_by_content(tmp_path, caplog):
    path = create_file(tmp_path, HEADER + "\\ref 1\n\\satz ev -den\n\\sinn house -ABL\n")
    for options in {}, {"morpheme_tier": "satz"}, {"morpheme_tier": "satz", "gloss_tier": "sinn"}:
        [record] = read(path, **options)
        assert get_analysis(record) == ("ev-den", "house-ABL")
    assert "took '\\sinn' for the gloss line" in caplog.text


def test_dictionary_in_the_directory_is_skipped(tmp_path):
    create_file(tmp_path, "\\_sh v3.0  400  MDF 4.0\n\n\\lx ev\n\\ge house\n", "lexicon.db")
    create_file(tmp_path, HEADER + "\\ref 1\n\\tx ev\n", "texts.db")
    assert list(read(tmp_path)) == [IGT(text="ev")]


def test_a_legacy_file_keeps_its_encoding_and_markers(tmp_path):
    text = HEADER + "\\ref 1\n\\t gözler\n\\m göz -ler\n\\p n   -sfx\n\\f eyes\n"
    path = create_file(tmp_path, text, "in.db", "cp1252")
    with pytest.raises(FormatError, match=r"in.db:4: .*--encoding"):
        list(read(path))
    [record] = read(path, encoding="cp1252")
    write(path, [replace(record, glosses="eye-PL")])
    assert path.read_bytes() == text.replace("\\p", "\\g eye -PL\n\\p").encode("cp1252")
    with pytest.raises(FormatError, match="cp1252 has no 'ı'"):
        write(path, [replace(record, glosses="ı-PL")])


def test_guess_uses_the_file_spelling_and_changes_nothing_else(tmp_path):
    first, second, *rest = read(MARKET)
    second = replace(
        second,
        glosses="brother.in.law-1SG.POSS come-PST and come.out-PST",
        auto_glosses="***-*** ***-*** and come.out-***",
    )
    original = MARKET.read_text(encoding="utf-8")
    marker_lines = f"\\auto {second.auto_glosses}\n\\autocrc {second.with_checksums().auto_crc}\n"
    assert write_and_read_text(tmp_path, [first, second, *rest]) == original.replace(
        "\\tx ve çıktı\n\\mb ve çık    -tı\n\\ge    ***      -PST\n",
        "\\tx ve  çıktı\n\\mb ve  çık    -tı\n\\ge and come out -PST\n",
    ).replace("went out.\n", f"went out.\n{marker_lines}")


def test_every_aligned_line_widens_with_its_columns(tmp_path):
    lines = "\\tx ev   geldi\n\\mb ev   gel    -di\n{}\\gn Haus kommen -PST\n\\nt ok  then\n"
    [record] = read(create_file(tmp_path, "\\ref 1\n" + lines.format("\\ge\n")))
    assert write_and_read_text(tmp_path, [replace(record, glosses="dwelling come-PST")]) == (
        "\\ref 1\n\\tx ev       geldi\n\\mb ev       gel    -di\n\\ge dwelling come   -PST\n"
        "\\gn Haus     kommen -PST\n\\nt ok  then\n"
    )


def test_an_unaligned_record_only_gains_its_glosses(tmp_path):
    text = "\\ref 1\n\\tx ev geldi\n\\mb ev gel-di\n"
    [record] = read(create_file(tmp_path, text))
    glossed = replace(record, glosses="house come-PST")
    assert write_and_read_text(tmp_path, [glossed]) == text + "\\ge house come-PST\n"


def test_new_morphemes_go_under_their_words_in_each_block(tmp_path):
    [record] = read(create_file(tmp_path, "\\ref 1\n\\tx Evden ,\n\n\\tx geldi .\n"))
    glossed = replace(record, morphemes="ev-den gel-di", glosses="house-ABL come-PST")
    assert write_and_read_text(tmp_path, [glossed]) == (
        "\\ref 1\n\\tx Evden ,\n\\mb ev    -den\n\\ge house -ABL\n\n"
        "\\tx geldi .\n\\mb gel  -di\n\\ge come -PST\n"
    )


def test_writes_a_new_file_with_byte_aligned_morphemes(tmp_path):
    record = IGT(
        text="çıktı watoto",
        morphemes="çık-tı wa-toto",
        glosses="exit-PST PL-child",
        translation="one\n\\ref two",
    )
    assert write_and_read_text(tmp_path, [record]) == HEADER + (
        "\\id text\n\\ref 001\n\\tx çıktı   watoto\n\\mb çık -tı wa- toto\n"
        "\\ge exit  -PST PL- child\n\\ft one \\ref two\n\n"
    )


def test_a_subset_keeps_its_header_and_text(tmp_path):
    third = list(read(MARKET))[2]
    assert write_and_read_text(tmp_path, [third]) == HEADER + (
        "\\id market\n\\ref market.003\n\\tx Kadın geldi.\n\\ft The woman came.\n\n"
    )


def test_records_of_several_files_share_the_first_ones_markers(tmp_path):
    shoebox = create_file(tmp_path, "\\ref 9\n\\t ev\n\\m ev\n\\g house\n\\f A house")
    records = [*read(shoebox), *reversed(list(read(MARKET))), IGT(text="okul")]
    write(tmp_path / "out.sfm", records)
    assert list(read(tmp_path / "out.sfm")) == records


def test_overlong_line_invalidates_only_its_record(tmp_path):
    text = f"\\ref 1\n\\tx {'ev ' * 10_000}\n\\ref 2\n\\tx ev\n"
    long, short = read(create_file(tmp_path, text))
    assert "over the limit of 20,000 characters" in long.problem
    assert short == IGT(text="ev")
    assert write_and_read_text(tmp_path, [long, short]) == text


@pytest.mark.parametrize(
    ("name", "encoding", "record_count", "min_usable_count"),
    [
        pytest.param("dictionaria-daakaka/examples.sfm", None, 7017, 6890, marks=pytest.mark.slow),
        # One more than its 551 \ref lines: a sentence follows an \id and has no \ref.
        ("kakabe/kakabe.txt", None, 552, 530),
        # UTF-8 but for five stray bytes, which only an 8-bit encoding lets through.
        ("poio-hinuq/toolbox.txt", "latin-1", 295, 200),
        ("unboxer-pemon/pem_txt_tb.txt", None, 2, 2),
        ("unboxer-pemon/pem_txt_sb.db", "cp1252", 7, 7),
    ],
)
def test_real_files(real_data, tmp_path, name, encoding, record_count, min_usable_count):
    path = real_data / "formats" / "toolbox" / name
    if encoding:
        with pytest.raises(FormatError, match=rf"{path.name}:\d+: .*--encoding"):
            list(read(path))
    records = list(read(path, encoding=encoding))
    assert len(records) == record_count
    assert sum(record.is_glossed and not record.problem for record in records) >= min_usable_count
    write(tmp_path / path.name, records)
    assert (tmp_path / path.name).read_bytes() == path.read_bytes()
