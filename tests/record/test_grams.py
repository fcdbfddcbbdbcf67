"""Splitting glosses into stems and grams, and reading gram lists."""

import pytest

from spacy_igt.record.grams import GramList, get_standard_gram, read_grams


@pytest.mark.parametrize(
    ("gloss", "stems", "grams"),
    [
        ("go.out:PST", ("go", "out"), ("PST",)),
        ("1sg.abs", (), ("1sg", "abs")),
        ("ᴄᴏᴍ.ᴘʟ", (), ("ᴄᴏᴍ", "ᴘʟ")),
        ("$3sg", (), ("$3sg",)),
        ("[F.SG]pour(PFV)", ("pour",), ("F", "SG", "PFV")),
        ("hill.top", ("hill", "top"), ()),
        ("3sg.top", (), ("3sg", "top")),
        ("Nom", (), ("Nom",)),
        ("I", ("I",), ()),
        ("be.pres", ("be",), ("pres",)),
        ("IMPFa", (), ("IMPFa",)),
        ("cooking.pot", ("cooking", "pot"), ()),
        ("Top", (), ("Top",)),
    ],
)
def test_a_gloss_splits_into_stems_and_grams(gloss, stems, grams):
    assert GramList().split(gloss) == (stems, grams)


@pytest.mark.parametrize(("part", "is_gram"), [("past", True), ("sing", False), ("all", False)])
def test_full_name_of_a_gram_is_a_gram_on_an_affix(part, is_gram):
    assert not GramList().is_gram(part)
    assert GramList().is_gram(part, is_affix=True) == is_gram


def test_gram_variants_map_to_the_standard_spelling():
    assert list(map(get_standard_gram, ["pres", "Past2", "ᴘʟᴜʀ", "surp"])) == [
        "PRS",
        "PST",
        "PL",
        "SURP",
    ]


def test_standard_grams_have_their_domain():
    assert list(map(GramList().get_domain, ["ERG", "pst", "ᴘʟ", "3", "dog"])) == [
        "case",
        "tense",
        "number",
        "person",
        None,
    ]


@pytest.mark.parametrize(
    "table",
    [
        "gram\tdomain\nsurp\tmood\n",
        "\ufeffMy grams\r\n\r\nDomain;Gram\r\n;\r\nMood;SURP\r\n",
        'gram,domain,meaning\n"surp",mood,"surprise, shock"\n',
        "gram_lexicon_id\ttype_id\tgram\tdomain\tidentifier\n1\t0\tSURP\tmood\tSURP\n",
    ],
)
def test_read_grams_accepts_several_table_layouts(tmp_path, table):
    (tmp_path / "grams").write_bytes(table.encode())
    assert read_grams(tmp_path / "grams") == {"SURP": "mood"}


def test_read_grams_reads_the_odin_list(real_data):
    grams = GramList(read_grams(real_data / "grams" / "odin_lexicon.txt"))
    assert (grams.get_domain("masc"), grams.split("pres")) == ("gender", ((), ("pres",)))
