"""The exact effect of each kind of edit on the items of a Xigt file."""

import re
from dataclasses import replace

import pytest
from xigt.codecs import xigtxml

from spacy_igt import IGT, read, write
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record
from spacy_igt.util.errors import FormatError

ENRICHED = """\
<tier id="n" type="odin" state="normalized">
<item id="n1" tag="L">it-ler eve gel-di</item>
<item id="n2" tag="G">dog-PL home come-PST</item>
<item id="n3" tag="T">The dogs came home</item>
</tier>
<tier id="p" type="phrases" content="n">
<item id="p1" content="n1"/>
</tier>
<tier id="w" type="words" segmentation="p">
<item id="w1" segmentation="p1[0:6]"/>
<item id="w2" segmentation="p1[7:10]"/>
<item id="w3" segmentation="p1[11:17]"/>
</tier>
<tier id="m" type="morphemes" segmentation="w">
<item id="m1" segmentation="w1[0:2]" type="Root"/>
<item id="m2" segmentation="w1[3:6]" type="Suffix"/>
<item id="m3" segmentation="w2"/>
<item id="m4" segmentation="w3[0:3]"/>
<item id="m5" segmentation="w3[4:6]"/>
</tier>
<tier id="g" type="glosses" alignment="m" content="n">
<item id="g1" alignment="m1" content="n2[0:3]"/>
<item id="g2" alignment="m2" content="n2[4:6]"/>
<item id="g3" alignment="m3" content="n2[7:11]"/>
<item id="g4" alignment="m4" content="n2[12:16]"/>
<item id="g5" alignment="m5" content="n2[17:20]"/>
</tier>
<tier id="ph" type="phones" segmentation="m">
<item id="ph1" segmentation="m2[0:1]"/>
</tier>
<tier id="pos" type="pos" alignment="w">
<item id="pos1" alignment="w1">N</item>
<item id="pos2" alignment="w2">ADV</item>
</tier>
<tier id="x" type="syntax" alignment="w" content="pos" children="x">
<item id="x1" alignment="w1" content="pos1"/>
<item id="x2" children="x1">NP</item>
</tier>
<tier id="d" type="dependencies" dep="w" head="w">
<item id="d1" dep="w1" head="w3">nsubj</item>
</tier>
<tier id="t" type="translations" alignment="p" content="n">
<item id="t1" alignment="p1" content="n3"/>
</tier>
<tier id="tw" type="words" segmentation="t">
<item id="tw1" segmentation="t1[4:8]"/>
<item id="tw2" segmentation="t1[9:13]"/>
</tier>
<tier id="a" type="bilingual-alignments" source="tw" target="g">
<item id="a1" source="tw1" target="g1,g2"/>
<item id="a2" source="tw2" target="g4[0:4]"/>
</tier>
"""
WORDS = """\
<tier id="w" type="words">
<item id="w1">inu-ga</item>
<item id="w2">hoeta</item>
</tier>
"""
WORD_GLOSSES = """\
<tier id="gw" type="glosses" alignment="w">
<item id="gw1" alignment="w1">dog-NOM</item>
<item id="gw2" alignment="w2">barked</item>
</tier>
"""


def format_corpus(tiers):
    return f'<xigt-corpus>\n<igt id="i1">\n{tiers}</igt>\n</xigt-corpus>\n'


def replace_items(tiers, **markups):
    """Return `tiers` with the line of each named item replaced, or removed for a markup of None."""
    for item_id, markup in markups.items():
        line = re.search(f'<item id="{item_id}".*\n', tiers)[0]
        tiers = tiers.replace(
            line, "" if markup is None else markup.replace("...", line[:-1]) + "\n"
        )
    return tiers


def make_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "corpus.xml"


@pytest.fixture
def save_edits(path):
    """Return a function that saves each edit to a file of `tiers`, and returns the final tiers."""

    def save(tiers, *edits):
        path.write_text(format_corpus(tiers), encoding="utf-8")
        for edit in edits:
            [record] = read(path)
            write(path, [edit(record)])
        text = path.read_text(encoding="utf-8")
        xigtxml.loads(text)
        return text.removeprefix('<xigt-corpus>\n<igt id="i1">\n').removesuffix(
            "</igt>\n</xigt-corpus>\n"
        )

    return save


def test_a_new_gloss_shifts_the_spans_into_it(save_edits):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_gloss(2, 0, "PFV.come"))
    assert actual == replace_items(
        ENRICHED,
        g4='<item id="g4" alignment="m4" content="n2[12:16]">PFV.come</item>',
        a2='<item id="a2" source="tw2" target="g4[4:8]"/>',
    )


def test_a_span_whose_text_is_gone_selects_the_whole_item(save_edits):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_gloss(2, 0, "go"))
    assert actual == replace_items(
        ENRICHED,
        g4='<item id="g4" alignment="m4" content="n2[12:16]">go</item>',
        a2='<item id="a2" source="tw2" target="g4"/>',
    )


def test_merged_morphemes_pass_their_dependants_to_the_survivor(save_edits):
    actual = save_edits(
        ENRICHED, lambda record: make_editor(record).set_segmentation(0, "itler", "dogs")
    )
    assert actual == replace_items(
        ENRICHED,
        m1=None,
        m2='<item id="m2" segmentation="w1" type="Suffix" former-type="Root">itler</item>',
        g1='<item id="g1" alignment="m2" content="n2[0:3]">dogs</item>',
        g2=None,
        ph1='<item id="ph1" segmentation="m2">l</item>',
        a1='<item id="a1" source="tw1" target="g1"/>',
    )


def test_a_split_morpheme_keeps_its_id_on_the_larger_part(save_edits):
    actual = save_edits(
        ENRICHED, lambda record: make_editor(record).set_segmentation(1, "ev=e", "home=DAT")
    )
    assert actual == replace_items(
        ENRICHED,
        m3='<item id="m3" segmentation="w2[0:2]"/>\n'
        '<item id="m6" segmentation="w2[2:3]" separator="="/>',
        g3='...\n<item id="g6" alignment="m6">DAT</item>',
    )


def test_a_new_separator_overrides_the_one_in_the_word(save_edits, path):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_segmentation(2, "gel=di"))
    assert actual == replace_items(
        ENRICHED, m5='<item id="m5" segmentation="w3[4:6]" separator="="/>'
    )
    assert next(read(path)).glosses == "dog-PL home come=PST"


def test_joined_words_keep_their_morphemes_tags_and_dependencies(save_edits, path):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).join_words(0))
    assert actual == replace_items(
        ENRICHED,
        w1='<item id="w1" segmentation="p1[0:6,7:10]" written="yes"/>',
        w2=None,
        m3='<item id="m3" segmentation="w1[7:10]"/>',
        pos2='<item id="pos2" alignment="w1">ADV</item>',
    )
    [record] = read(path)
    assert (record.glosses, record.pos) == ("dog-PL-home come-PST", "N.ADV ***")


def test_a_split_word_keeps_its_dependants_on_the_larger_part(save_edits):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_segmentation(2, "gel di"))
    assert actual == replace_items(
        ENRICHED,
        w3='<item id="w3" segmentation="p1[11:14]"/>\n<item id="w4" segmentation="p1[15:17]"/>',
        m4='<item id="m4" segmentation="w3"/>',
        m5='<item id="m5" segmentation="w4"/>',
    )


def test_a_split_with_respelled_morphemes_keeps_the_text_of_the_words(save_edits):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_segmentation(2, "gel dI4"))
    assert actual == replace_items(
        ENRICHED,
        w3='<item id="w3" segmentation="p1[11:14]"/>\n<item id="w4" segmentation="p1[15:17]"/>',
        m4='<item id="m4" segmentation="w3"/>',
        m5='<item id="m5" segmentation="w4">dI4</item>',
    )


def test_a_cleared_word_keeps_placeholders_for_its_dependants(save_edits, path):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).clear_annotation(0, None))
    assert actual == replace_items(
        ENRICHED,
        m1='<item id="m1" segmentation="w1[0:2]" type="Root">***</item>',
        m2='<item id="m2" segmentation="w1[3:6]" type="Suffix">***</item>',
        g1='<item id="g1" alignment="m1" content="n2[0:3]">***</item>',
        g2='<item id="g2" alignment="m2" content="n2[4:6]">***</item>',
        ph1='<item id="ph1" segmentation="m2">l</item>',
    )
    assert [word.guessed for word in next(read(path)).words] == [True, False, False]


def test_a_later_segmentation_reuses_the_placeholders(save_edits):
    actual = save_edits(
        ENRICHED,
        lambda record: make_editor(record).clear_annotation(0, None),
        lambda record: make_editor(record).set_segmentation(0, "it-ler", "hound-PL"),
    )
    assert actual == replace_items(
        ENRICHED,
        p1='<item id="p1" content="n1" written="yes"/>',
        m1='<item id="m1" segmentation="w1[0:2]" type="Root"></item>',
        m2='<item id="m2" segmentation="w1[3:6]" type="Suffix"></item>',
        g1='<item id="g1" alignment="m1" content="n2[0:3]">hound</item>',
        g2='<item id="g2" alignment="m2" content="n2[4:6]">PL</item>',
        ph1='<item id="ph1" segmentation="m2">l</item>',
    )


def test_a_cleared_gloss_without_dependants_is_removed(save_edits):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).clear_annotation(2, 1))
    assert actual == replace_items(ENRICHED, g5=None)


def test_an_emptied_gloss_is_stored_as_unknown(save_edits, path):
    actual = save_edits(ENRICHED, lambda record: make_editor(record).set_gloss(1, 0, ""))
    expected_item = '<item id="g3" alignment="m3" content="n2[7:11]">???</item>'
    assert actual == replace_items(ENRICHED, g3=expected_item)
    assert next(read(path)).glosses == "dog-PL ??? come-PST"


def test_manual_tags_are_saved_and_guessed_ones_are_not(save_edits):
    def set_tags(record):
        return replace(record, pos="PROPN ADV V", auto_pos=None)

    def guess_tag(record):
        return replace(record, pos="PROPN ADV V", auto_pos="*** *** V || ?")

    expected = replace_items(
        ENRICHED,
        pos1='<item id="pos1" alignment="w1">PROPN</item>',
        x1='<item id="x1" alignment="w1" content="pos1">N</item>',
    )
    assert save_edits(ENRICHED, guess_tag) == expected
    new_item = '...\n<item id="pos3" alignment="w3">V</item>'
    assert save_edits(ENRICHED, set_tags) == replace_items(expected, pos2=new_item)


def test_the_first_tag_adds_a_tier(save_edits):
    actual = save_edits(WORDS, lambda record: make_editor(record).set_pos_tag(1, "V"))
    assert actual == WORDS + (
        '<tier id="pos" type="pos" alignment="w">\n'
        '  <item id="pos1" alignment="w2">V</item>\n</tier>\n'
    )


def test_a_new_translation_shifts_its_words_or_gives_them_text(save_edits):
    actual = save_edits(
        ENRICHED, lambda record: replace(record, translation="Two big dogs became calm")
    )
    assert actual == replace_items(
        ENRICHED,
        t1='<item id="t1" alignment="p1" content="n3">Two big dogs became calm</item>',
        tw1='<item id="tw1" segmentation="t1[8:12]"/>',
        tw2='<item id="tw2" segmentation="t1">came</item>',
    )


def test_repair_inserts_a_word_and_shifts_the_later_ones(save_edits):
    lines = "itler eve dün geldi", "it-ler eve dün gel-di", "dog-PL home yesterday come-PST"
    tiers = replace_items(
        ENRICHED,
        p1='<item id="p1">itler eve geldi</item>',
        w1='<item id="w1" segmentation="p1[0:5]"/>',
        w2='<item id="w2" segmentation="p1[6:9]"/>',
        w3='<item id="w3" segmentation="p1[10:15]"/>',
        m2='<item id="m2" segmentation="w1[2:5]"/>',
        m5='<item id="m5" segmentation="w3[3:5]"/>',
    )
    assert save_edits(tiers, lambda record: repair_record(record, *lines)) == replace_items(
        tiers,
        p1='<item id="p1">itler eve dün geldi</item>',
        w2='...\n<item id="w4" segmentation="p1[10:13]"/>',
        w3='<item id="w3" segmentation="p1[14:19]"/>',
        m3='...\n<item id="m6" segmentation="w4"/>',
        g3='...\n<item id="g6" alignment="m6">yesterday</item>',
    )


def test_the_tag_of_a_deleted_word_stays_unaligned(save_edits, path):
    actual = save_edits(
        ENRICHED, lambda record: repair_record(record, "", "it-ler gel-di", "dog-PL come-PST")
    )
    assert actual == replace_items(
        ENRICHED, w2=None, m3=None, g3=None, pos2='<item id="pos2">ADV</item>'
    )
    assert next(read(path)).pos == "N ***"


def test_a_word_gloss_is_corrected_in_place(save_edits):
    actual = save_edits(
        WORDS + WORD_GLOSSES, lambda record: make_editor(record).set_gloss(0, 1, "TOP")
    )
    assert actual == WORDS + WORD_GLOSSES.replace("dog-NOM", "dog-TOP")


def test_repair_of_a_mismatched_word_gloss_adds_morpheme_glosses(save_edits, path):
    morphemes = (
        '<tier id="m" type="morphemes" alignment="w">\n<item id="m1" alignment="w2">hoe</item>\n'
        '<item id="m2" alignment="w2">ta</item>\n</tier>\n'
    )
    tiers = WORDS + WORD_GLOSSES + morphemes

    def repair_glosses(record):
        assert record.problem == "'barked' does not fit the morphemes of 'hoeta'"
        return repair_record(record, record.text, record.morphemes, "dog-NOM bark-PST")

    assert save_edits(tiers, repair_glosses) == tiers + (
        '<tier id="g" type="glosses" alignment="m">\n  <item id="g1" alignment="m1">bark</item>\n'
        '  <item id="g2" alignment="m2">PST</item>\n</tier>\n'
    )
    assert next(read(path)).glosses == "dog-NOM bark-PST"


def test_a_line_of_several_items_changes_only_in_the_edited_item(save_edits):
    tiers = (
        '<tier id="p" type="phrases">\n<item id="p1">inu-ga hoe-ta</item>\n</tier>\n'
        '<tier id="g" type="glosses" alignment="p">\n<item id="g1" alignment="p1">dog-NOM</item>\n'
        '<item id="g2" alignment="p1">bark-PST</item>\n</tier>\n'
    )
    actual = save_edits(tiers, lambda record: make_editor(record).set_gloss(1, 0, "howl"))
    assert actual == tiers.replace("bark", "howl")


@pytest.mark.parametrize(
    "tiers",
    [
        '<tier id="p" type="phrases">\n<item id="p1">inu hoeta ?</item>\n</tier>\n',
        '<tier id="r" type="odin">\n<item id="r1" tag="L">inu hoeta ?</item>\n</tier>\n',
        WORDS.replace("inu-ga", "inu").replace("</tier>", '<item id="w3">?</item>\n</tier>'),
    ],
    ids=["phrases", "odin", "words"],
)
def test_removing_all_guesses_restores_the_original_tiers(save_edits, tiers):
    def add_guesses(record):
        morphemes, glosses = "inu hoe-ta ?", "dog bark-PST ?"
        markers = {"auto_morphemes": morphemes, "auto_glosses": glosses}
        return replace(record, morphemes=morphemes, glosses=glosses, **markers)

    def remove_analysis(record):
        return replace(record, morphemes=None, glosses=None, auto_morphemes=None, auto_glosses=None)

    assert "PST" in save_edits(tiers, add_guesses)
    assert save_edits(tiers, add_guesses, remove_analysis) == tiers


def test_a_floating_morpheme_has_the_form_of_its_word(path):
    morphemes = '<tier id="m" type="morphemes" alignment="w"><item id="m1" alignment="w2"/></tier>'
    path.write_text(format_corpus(WORDS + morphemes))
    assert next(read(path)).morphemes == "inu-ga hoeta"


def test_an_igt_with_a_repeated_id_cannot_be_edited(save_edits):
    with pytest.raises(FormatError, match='cannot edit this <igt>, because Id "w" already exists'):
        save_edits(WORDS + WORDS, lambda record: replace(record, translation="A dog barked"))


def test_the_file_editor_patches_from_the_original_and_restores_it(path):
    path.write_text(format_corpus(ENRICHED), encoding="utf-8")
    [record] = read(path)
    file_editor = FileEditor(path, [record])
    file_editor.set_record(0, file_editor.patch_record(make_editor(record).join_words(0)))
    file_editor.set_record(0, file_editor.patch_record(make_editor(record).clear_annotation(2, 1)))
    assert file_editor.render().decode() == format_corpus(replace_items(ENRICHED, g5=None))
    file_editor.set_record(0, None)
    assert file_editor.render() == path.read_bytes()


def test_an_unknown_gloss_survives_conversion_to_xigt(path):
    write(path, [IGT(text="inuga", morphemes="inu-ga", glosses="dog-???")])
    assert next(read(path)).glosses == "dog-???"
