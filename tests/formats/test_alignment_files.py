"""`.ma`, Pharaoh and Xigt alignment files, and the operations of Li et al. (2016) on them."""

import re
from dataclasses import replace

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from xigt.codecs import xigtxml

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.alignment import (
    Alignment,
    Link,
    Member,
    align,
    check_consistency,
    count_features,
    detach,
    extract_lexicon,
    parse_ma_line,
    read_alignments,
    reattach,
    write_alignments,
    write_xigt,
)
from spacy_igt.formats.xigt import given_links
from support.paths import FIXTURES

# Each form of link that Li et al. (2016) show, with different token numbers.
LINK_FORMS = (
    "2-3(COR) 1-(TIN) -1(TIN) 3[TOK]-4,5,6(COR) -2(COR)\n"
    "\n"
    "1[TYP]-1,3(COR) 3[GLU],4-2(INC) 2-(COR) -4[TYP](COR) 5-5(TIN)\n"
    "rejected\n"
)


def make_alignment(line, source, target):
    return replace(parse_ma_line(line), source=tuple(source.split()), target=tuple(target.split()))


ISLANDS = make_alignment(
    "1-4[GLU],5(COR) 2,4[GLU]-1[GLU],2(COR) 3-3(COR)", "Japonya ada lar ı", "the island s of Japan"
)


@pytest.mark.parametrize(
    "content",
    [
        LINK_FORMS,
        "\ufeff" + LINK_FORMS.replace("\n", "\r\n"),
        LINK_FORMS.lower().replace(" ", " \t"),
    ],
)
def test_ma_is_read_and_written_without_loss(content, tmp_path):
    (tmp_path / "in.ma").write_bytes(content.encode())
    alignments = read_alignments(tmp_path / "in.ma")
    assert alignments[2].links[1] == Link((Member(2, ("GLU",)), Member(3)), (Member(1),), "INC")
    write_alignments(tmp_path / "out.ma", alignments)
    assert (tmp_path / "out.ma").read_text() == LINK_FORMS


TAGS = st.lists(st.sampled_from(["GLU", "TYP", "TOK"]), max_size=2).map(tuple)
SIDE = st.lists(st.builds(Member, st.integers(0, 300), TAGS), max_size=3).map(tuple)
LINK = st.builds(Link, SIDE, SIDE, st.sampled_from(["COR", "TIN", "INC"]))


@given(st.lists(LINK.filter(lambda link: link.source or link.target), max_size=4))
def test_arbitrary_links_round_trip(links):
    alignment = Alignment(tuple(links))
    assert parse_ma_line(str(alignment)) == alignment
    assert detach(alignment).token_pairs(glued=True) == alignment.token_pairs()


@pytest.mark.parametrize(
    "link", ["1-2", "1-2(OK)", "1[X]-2(COR)", "0-1(COR)", "-(COR)", "1,-2(COR)", "a-1(COR)"]
)
def test_malformed_line_is_reported_with_its_location(link, tmp_path):
    (tmp_path / "bad.ma").write_text(f"1-1(COR)\n2-2(COR) {link}\n")
    with pytest.raises(IGTError, match=re.escape(f"bad.ma:2: '{link}'")):
        read_alignments(tmp_path / "bad.ma")


def test_token_files_must_match_the_links(tmp_path):
    write_alignments(tmp_path / "a.ma", [ISLANDS, Alignment()])
    assert read_alignments(tmp_path / "a.ma") == [ISLANDS, Alignment()]
    for tokens, message in ("the island\n", r"a.ma:1: .* target token 4"), ("a\nb\nc\n", "2 lines"):
        (tmp_path / "a.target.tok").write_text(tokens)
        with pytest.raises(IGTError, match=message):
            read_alignments(tmp_path / "a.ma")


def test_detach_and_reattach_move_glued_tokens():
    assert str(detach(ISLANDS)) == "1-5(COR) -4(COR) 2-2(COR) 4-(COR) -1(COR) 3-3(COR)"
    assert str(reattach(ISLANDS)) == "1-5(COR) 2,4[GLU]-1[GLU],2,4[GLU](COR) 3-3(COR)"
    assert str(reattach(ISLANDS, ["the"], lambda alignment, position: 4)).startswith("1-1[GLU],4")


def test_the_lexicon_has_content_morphemes_only():
    cities = make_alignment("1-1(COR) 2-2(COR) 3-3(COR) 4-4(TIN)", "kent ler . ev", "citi es . cat")
    men = make_alignment("1,2-1(COR)", "adam lar", "men")
    assert extract_lexicon([ISLANDS, ISLANDS, cities, men]) == [
        ("ada", "island", 2),
        ("adam", "men", 1),
        ("japonya", "japan", 2),
        ("kent", "city", 1),
    ]


def test_count_features_gives_the_categories_of_table_4():
    counts = count_features(map(parse_ma_line, LINK_FORMS.splitlines()))
    assert list(counts.values()) == [3, 2, 1, 3, 1, 2, 2, 4, 2]


def test_check_consistency_reports_each_kind_of_finding():
    typical = make_alignment("1-1(COR) 2-2(COR)", "it gel", "dog come")
    inconsistent = make_alignment("1-(TIN) 2-2(COR) -1(TIN)", "it gel", "dog come")
    other_sense = make_alignment("1-1(COR)", "it", "push")
    invalid = make_alignment("1-1(COR) 1-2[GLU](COR)", "su ver", "water the")
    findings = check_consistency([typical, typical, inconsistent, other_sense, invalid], "a.ma")
    assert [(finding.location, finding.code) for finding in findings] == [
        ("a.ma:3", "inconsistent"),
        ("a.ma:5", "unattended"),
        ("a.ma:5", "repeated"),
        ("a.ma:5", "headless"),
    ]


def test_alignment_commands_convert_count_and_check(cli, tmp_path):
    path = tmp_path / "a.ma"
    write_alignments(path, [ISLANDS])
    assert cli("align-convert", path, tmp_path / "b.pharaoh")[0] == 0
    assert (tmp_path / "b.pharaoh").read_text() == "0-4 1-1 2-2\n"
    cli("align-convert", path, tmp_path / "b.pharaoh", "--keep-glued", "--reattach", "of")
    assert (tmp_path / "b.pharaoh").read_text() == "0-4 1-0 1-1 1-3 2-2 3-0 3-1 3-3\n"
    cli("align-convert", path, tmp_path / "c.ma", "--detach")
    assert read_alignments(tmp_path / "c.ma") == [detach(ISLANDS)]
    assert cli("align-convert", path, path, "--detach")[0] == 1
    assert cli("align-lexicon", path)[1] == "ada\tisland\t1\njaponya\tjapan\t1\n"
    assert re.search(r"attached morphs +2\n", cli("align-counts", path)[1])
    assert cli("align-check", path)[:2] == (0, "1 segment; 0 errors, 0 warnings.\n")


@pytest.fixture(scope="module")
def unparsed():
    nlp = spacy.blank("igt")
    nlp.add_pipe("igt_translation", config={"model": "blank:en"})
    return nlp


ODIN = """<xigt-corpus><igt id="i1"><tier id="r" type="odin" state="raw">
<item id="r1" tag="L">it-ler gel-di</item><item id="r2" tag="G">dog-PL come-PST</item>
<item id="r3" tag="T">`The dogs did come'</item></tier></igt></xigt-corpus>"""
DOGS = IGT(morphemes="it-ler gel-di", glosses="dog-PL come-PST", translation="The dogs did come")


@pytest.mark.parametrize("from_odin", [False, True])
@pytest.mark.parametrize(
    ("level", "pairs"),
    [("morpheme", [(0, 1), (2, 3), (3, 2)]), ("word", [(0, 1), (1, 1), (2, 3), (3, 3)])],
)
def test_xigt_links_are_guesses_until_approved(from_odin, level, pairs, unparsed, tmp_path):
    path = tmp_path / "a.xml"
    if from_odin:
        path.write_text(ODIN)

    def export_links(records):
        write_xigt(path, records, align(records, level=level, nlp=unparsed))
        return path.read_text()

    first_export = export_links(list(read(path)) if from_odin else [DOGS])
    (record,) = read(path)
    assert (record.morphemes, record.glosses) == (DOGS.morphemes, DOGS.glosses)
    assert record.translation == DOGS.translation
    assert given_links(record, DOGS.translation.split()) is None
    assert len(xigtxml.loads(first_export)[0].tiers) == len(
        xigtxml.loads(export_links([record]))[0].tiers
    )

    path.write_text(re.sub(r'(<item [^>]*) auto="[^"]*"', r"\1", first_export))
    assert export_links(list(read(path))).count('type="bilingual-alignments"') == 2
    assert given_links(next(read(path)), DOGS.translation.split()) == pairs


def test_records_without_manual_links_give_none():
    assert given_links(DOGS, ["The"]) is None
    assert given_links(next(read(FIXTURES / "enriched.xml")), ["a"]) is None


def test_reads_links_written_by_intent(real_data):
    (record,) = read(real_data / "formats/xigt/intent/kor-ex.xml")
    pairs = given_links(record, re.findall(r"\w+|\S", record.translation))
    assert pairs == [(0, 0), (2, 3), (4, 5), (6, 4), (7, 1), (8, 1)]


@pytest.mark.parametrize("from_odin", [False, True])
@pytest.mark.parametrize("overwrites_input", [False, True])
def test_aligning_again_at_another_level_replaces_the_tiers(
    from_odin, overwrites_input, unparsed, tmp_path
):
    input_path, output_path = tmp_path / "in.xml", tmp_path / "out.xml"
    if from_odin:
        input_path.write_text(ODIN)
    else:
        write(input_path, [DOGS])

    def write_links(source_path, target_path, level):
        records = list(read(source_path))
        write_xigt(target_path, records, align(records, level=level, nlp=unparsed))
        [igt] = xigtxml.loads(target_path.read_text())
        return sorted((tier.type, [item.value() or "" for item in tier]) for tier in igt)

    expected = write_links(input_path, tmp_path / "expected.xml", "word")
    assert write_links(input_path, output_path, "morpheme") != expected
    assert (
        write_links(output_path if overwrites_input else input_path, output_path, "word")
        == expected
    )


def test_a_guessed_link_stays_a_guess_when_its_gloss_is_merged(unparsed, tmp_path):
    path = tmp_path / "a.xml"
    write_xigt(path, [DOGS], align([DOGS], nlp=unparsed))
    (record,) = read(path)
    write(path, [replace(record, morphemes="it-ler geldi", glosses="dog-PL came")])
    assert 'target="g2.2"' not in path.read_text()
    assert given_links(next(read(path)), DOGS.translation.split()) is None
