"""Recovering examples from ODIN's lines. The examples here are made up."""

from dataclasses import replace
from xml.sax.saxutils import escape

import pytest

from spacy_igt import read, write


def format_tier(tier_id, tier_type, block):
    rows = [line.strip().partition("|") for line in block.strip().splitlines()]
    items = "".join(
        f'<item id="{tier_id}{number}" tag="{tag.strip()}">{escape(text)}</item>'
        for number, (tag, _, text) in enumerate(rows, start=1)
    )
    return f'<tier id="{tier_id}" type="{tier_type}">{items}</tier>'


@pytest.fixture
def read_example(tmp_path):
    def read_example(raw, clean=None):
        tiers = format_tier("o", "odin-raw", raw) + (
            format_tier("c", "odin-clean", clean) if clean else ""
        )
        # As in ODIN 2.0, the alignment dangles.
        tiers += """<tier id="p" type="phrases" content="o"><item id="p0" content="o1"/></tier>
        <tier id="g" type="glosses" content="o"><item id="g0" content="o2" alignment="p1"/>
        </tier>"""
        (tmp_path / "in.xml").write_text(f'<xigt-corpus><igt id="i">{tiers}</igt></xigt-corpus>')
        [record] = read(tmp_path / "in.xml")
        return record

    return read_example


RECOVERABLE_CASES = {
    "labels": ("L| (12) a. inu-ga hoe-ta \n G| dog-NOM bark-PST", "dog-NOM bark-PST"),
    "wrapped": ("L|inu-ga \n G|dog-NOM \n B| \n L|hoe-ta \n G|bark-PST", "dog-NOM bark-PST"),
    "citation": ("L+AC|inu-ga hoe-ta (Doe 1999: 3) \n G|dog-NOM bark-PST", "dog-NOM bark-PST"),
    "remark": ("L+CN|inu-ga hoe-ta     plain past \n G|dog-NOM bark-PST", "dog-NOM bark-PST"),
    "language": ("L+LN|Japanese    inu-ga hoe-ta \n G|dog-NOM bark-PST", "dog-NOM bark-PST"),
    "trace": ("L+SY|inu-ga ti hoe-ta \n G|dog-NOM bark-PST", "dog-NOM bark-PST"),
    "accents": ("L+CR|inu-ga hoe-ta \n L+CR|  ´ \n G|dog-NOM bark-PST", "dog-NOM bark-PST"),
    "stray space": ("L|inu-ga hoe-ta \n G|dog -NOM bark-PST", "dog-NOM bark-PST"),
    "columns": ("L|inu-ga        hoe-ta \n G|big dog-NOM   bark-PST", "big.dog-NOM bark-PST"),
    "grams": ("L|inu-ga hoe-ta \n G|dog-3SG NOM bark-PST", "dog-3SG.NOM bark-PST"),
}


@pytest.mark.parametrize(("lines", "glosses"), RECOVERABLE_CASES.values(), ids=RECOVERABLE_CASES)
def test_noise_is_removed(read_example, lines, glosses):
    record = read_example(lines)
    assert (record.problem, record.morphemes, record.glosses) == (None, "inu-ga hoe-ta", glosses)


AMBIGUOUS_CASES = {
    "no columns": "L|inu-ga hoe-ta \n G|big dog-NOM bark-PST",
    "gloss missing": "L|inu ga hoeta \n G|dog barked",
    "errors cancel": "L|inu ga    hoeta \n G|dog       bark PST",
    "blocks cancel": "L|inu ga \n G|dog \n L|hoeta \n G|bark PST",
    "torn": "L+CR|inu \n L+CR|      hoeta ka \n G|dog   barked",
    "two gloss lines": "L|inu hoeta \n G+CR|dog bark \n G+CR|   PST",
    "glossed mark": "L|inu * hoeta \n G|big dog barked",
    "side by side": "L-T+DB|inu 'dog'    neko 'cat'",
}


@pytest.mark.parametrize("lines", AMBIGUOUS_CASES.values(), ids=AMBIGUOUS_CASES)
def test_ambiguous_lines_are_reported_as_misaligned(read_example, lines):
    assert read_example(lines).problem


def test_a_word_that_does_not_show_its_parts_has_one_gloss(read_example):
    record = read_example("L|inu-ga hoeta \n G|dog-NOM bark-PST")
    assert (record.morphemes, record.glosses) == ("inu-ga hoeta", "dog-NOM bark:PST")


def test_the_cleaned_tier_comes_first_unless_it_lost_a_word(read_example):
    assert read_example("L|imu \n G|dog", "L|inu \n G|dog").morphemes == "inu"
    assert (
        read_example("L|Mari hoeta \n G|M. barked", "L|Mari hoeta \n G|barked").glosses
        == "M. barked"
    )
    assert (
        read_example("L|bo: hoeta \n G|1SG barked", "L|hoeta \n G|1SG barked").glosses
        == "1SG barked"
    )


@pytest.mark.parametrize(
    "lines",
    [
        "T|  `The dog's \n T| barking.' (Doe 1999)",
        "T|*'The dog's barking.' or \n T+AL|'A dog barks.'",
        "T|The dog's barking.' (lit. sounding)",
    ],
)
def test_the_translation_is_the_first_without_its_quotes(read_example, lines):
    assert read_example(f"L|inu \n G|dog \n {lines}").translation == "The dog's barking."


def test_a_dictionary_entry_is_left_to_be_glossed(read_example):
    record = read_example("L-T|  b. hoeru    'bark, howl'")
    assert (record.text, record.glosses, record.translation) == ("hoeru", None, "bark, howl")
    assert record.problem is None


def test_edits_preserve_the_odin_lines(read_example, tmp_path):
    record = read_example("L|(1) inu-ga hoeta \n G|dog-??? bark-PST")
    glossed = replace(record, glosses="dog-NOM bark:PST", auto_glosses="***-NOM ***")
    for changed in (glossed, replace(record, glosses=None)):
        write(tmp_path / "out.xml", [changed])
        assert list(read(tmp_path / "out.xml")) == [changed]
        assert ">dog-??? bark-PST<" in (tmp_path / "out.xml").read_text()
