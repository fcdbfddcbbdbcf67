"""What each kind of edit does to the other items of a FLEx word."""

import shutil
from dataclasses import replace

import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record
from support.formats import count_schema_violations
from support.paths import FIXTURES

FLEX_FIXTURES = FIXTURES / "flex"
TWO_LANGUAGES = FLEX_FIXTURES / "two-languages.flextext"
KAN = "root: txt=kan | cf=kana | hn=1 | gls=blood | gls/de=Blut | msa=n"
RU = "suffix: txt=-ru | cf=-ru | gls=PL | gls/de=Pl"
MO = "stem: txt=mo | cf=mo | hn=2 | gls/de=gehen"
KANRU_WORD = "word w1: txt=kanru | gls=bloods | gls/de=Blute | pos=common noun"
MO_WORD = "word w2: txt=mo | gls=goes | pos=v"
REANALYSED_WORD = (
    "word: txt=kanru | former-gls=bloods | gls/de=Blute | pos=common noun | former-guid=w1"
)


def list_items(path):
    """Return a line for each word and morph, with the type and text of each non-empty item."""

    def format_item(item):
        language = "/de" if item.get("lang") == "de" else ""
        status = "?" if item.get("analysisStatus") == "guess" else ""
        return f"{item.get('type')}{language}={item.text}{status}"

    def format_element(element):
        name = element.get("type") or " ".join(filter(None, (element.tag, element.get("guid"))))
        items = (
            item for item in element.findall("item") if item.text and "crc" not in item.get("type")
        )
        return f"{name}: {' | '.join(map(format_item, items))}"

    return list(map(format_element, etree.parse(path).xpath("//words/word | //morph")))


@pytest.fixture
def path(tmp_path):
    return shutil.copyfile(TWO_LANGUAGES, tmp_path / "text.flextext")


def save_edit(path, method_name, *arguments):
    """Apply an `Editor` method to the first record of `path`, and write the file in place."""
    first, *others = read(path)
    editor = RecordEditor(first, get_surface_words(first), Conventions())
    write(path, [getattr(editor, method_name)(*arguments), *others])


EDITS = {
    "correct a gloss": (
        ("set_gloss", 0, 0, "wing"),
        [
            f"{REANALYSED_WORD} | gls=wing-PL",
            "root: txt=kan | former-cf=kana | former-hn=1 | cf=kan | gls/de=Blut | gls=wing"
            " | former-msa=n | new-entry=yes",
            *(RU, MO_WORD, MO),
        ],
    ),
    "add a missing gloss": (
        ("set_gloss", 1, 0, "go"),
        [
            *(KANRU_WORD, KAN, RU),
            "word: txt=mo | former-gls=goes | pos=v | former-guid=w2 | gls=goes: go",
            "stem: txt=mo | cf=mo | former-hn=2 | gls/de=gehen | gls=go | new-entry=sense",
        ],
    ),
    "empty a gloss": (
        ("set_gloss", 0, 0, ""),
        [
            f"{REANALYSED_WORD} | gls=***-PL",
            "root: txt=kan | former-cf=kana | former-hn=1 | gls=??? | gls/de=Blut | former-msa=n",
            *(RU, MO_WORD, MO),
        ],
    ),
    "split a morph": (
        ("set_segmentation", 0, "ka-n-ru", "***-***-PL"),
        [
            f"{REANALYSED_WORD} | gls=***-***-PL",
            "root: txt=ka | former-cf=kana | former-hn=1 | gls/de=Blut | former-msa=n",
            *("suffix: txt=-n", RU, MO_WORD, MO),
        ],
    ),
    "merge morphs": (
        ("set_segmentation", 0, "kanru", "veins"),
        [
            f"{REANALYSED_WORD} | gls=veins",
            "root: txt=kanru | former-cf=kana | former-hn=1 | cf=kanru | gls/de=Blut Pl | gls=veins"
            " | former-msa=n | former-cf=-ru | former-type=suffix | former-guid=t2 | new-entry=yes",
            *(MO_WORD, MO),
        ],
    ),
    "join words": (
        ("join_words", 0),
        [
            "word: txt=kanru mo | former-gls=bloods | gls/de=Blute | pos=common noun.v"
            " | former-guid=w1 | former-gls=goes | former-guid=w2 | gls=bloods goes: blood-PL-***",
            *(KAN, RU, MO),
        ],
    ),
    "split a word": (
        ("set_segmentation", 0, "kan ru"),
        [
            f"{REANALYSED_WORD.replace('kanru', 'kan')} | gls=blood",
            *(KAN, "word: txt=ru | gls=PL", RU, MO_WORD, MO),
        ],
    ),
    "clear a word": (
        ("clear_annotation", 0, None),
        [
            REANALYSED_WORD.replace("| gls/de", "| former-gls/de"),
            "root: auto-txt=kan | former-cf=kana | former-hn=1 | auto-gls=blood"
            " | former-gls/de=Blut | former-msa=n",
            "suffix: auto-txt=-ru | former-cf=-ru | auto-gls=PL | former-gls/de=Pl",
            *(MO_WORD, MO),
        ],
    ),
    "tag a word": (
        ("set_pos_tag", 1, "aux"),
        [KANRU_WORD, KAN, RU, "word: txt=mo | gls=goes | pos=aux | former-guid=w2", MO],
    ),
    "tag morphs": (
        ("set_pos_tag", 0, "v-sfx"),
        [
            f"{KANRU_WORD.replace(' w1', '')} | former-guid=w1",
            *(KAN.replace("msa=n", "former-msa=n | msa=v"), f"{RU} | msa=sfx", MO_WORD, MO),
        ],
    ),
}


@pytest.mark.parametrize(("edit", "expected"), EDITS.values(), ids=EDITS)
def test_edit_keeps_every_other_item(path, edit, expected):
    save_edit(path, *edit)
    assert list_items(path) == expected


@pytest.mark.parametrize("edit", [edit for edit, _ in EDITS.values()], ids=EDITS)
def test_edited_file_fits_the_schema(real_data, path, edit):
    save_edit(path, *edit)
    assert not count_schema_violations(real_data, path)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_edit_keeps_the_markup_of_unchanged_elements(path, newline):
    original = TWO_LANGUAGES.read_bytes().replace(b"\n", newline)
    path.write_bytes(original)
    save_edit(path, "set_pos_tag", 0, "adj")
    archived_guid = newline + b" " * 16 + b'<item type="former-guid" lang="en">w1</item>'
    expected = original.replace(b' guid="w1"', b"")
    assert path.read_bytes() == expected.replace(
        b"common noun</item>", b"adj</item>" + archived_guid
    )


def test_file_editor_restores_the_original_bytes(path):
    (record,) = read(path)
    file_editor = FileEditor(path, [record])
    file_editor.set_record(0, file_editor.patch_record(replace(record, translation="It <goes>.")))
    assert file_editor.render() == path.read_bytes().replace(b"The blood goes", b"It &lt;goes&gt;")
    file_editor.set_record(0, None)
    assert file_editor.render() == path.read_bytes()


@pytest.mark.parametrize("is_guessed_between", [False, True])
def test_segmenting_a_cleared_word_restores_its_items(nlp, path, is_guessed_between):
    save_edit(path, "clear_annotation", 0, None)
    for refresh in (False, True) if is_guessed_between else ():
        (record,) = read(path)
        write(path, [nlp(nlp.make_doc(record, refresh=refresh))._.igt])
        assert next(read(path)).words[0].guessed
    save_edit(path, "set_segmentation", 0, "kan-ru", "blood-PL")
    assert list_items(path)[:3] == [f"{REANALYSED_WORD} | gls=blood-PL", KAN, RU]


def test_new_entry_lacks_the_other_glosses_of_the_rejected_entry(path):
    save_edit(path, "set_gloss", 0, 0, "wing")
    lift = etree.parse(path.with_suffix(".new-entries.lift"))
    assert lift.xpath("//sense//text()[normalize-space()] | //sense//@value") == ["wing"]


def test_mending_a_misaligned_sentence_replaces_its_notes_with_words(tmp_path):
    path = tmp_path / "text.flextext"
    write(path, [IGT(text="kanru mo", morphemes="kan-ru mo", glosses="blood go")])
    write(path, [repair_record(next(read(path)), "kanru mo", "kan-ru mo", "blood-PL go")])
    assert next(read(path)).glosses == "blood-PL go"
    assert not etree.parse(path).xpath("//item[@type='note']")


@pytest.fixture(scope="module")
def tagging_model(trained_on, tmp_path_factory):
    records = [
        IGT(morphemes=f"{noun}-ni {verb}-ta", glosses=f"{gloss}-PL come-PST", pos="N-sfx V-sfx")
        for noun, gloss in [("mula", "dog"), ("teki", "cat"), ("lesi", "bird")]
        for verb in ("pan", "lom")
    ]
    model_directory = tmp_path_factory.mktemp("tagging") / "model"
    trained_on(records).to_disk(model_directory)
    return model_directory


def test_manual_word_tag_survives_glossing_and_refreshing(cli, tagging_model, tmp_path):
    path = shutil.copyfile(FLEX_FIXTURES / "word-pos.flextext", tmp_path / "text.flextext")
    for options in (), ("--refresh",), ("--refresh", "--min-confidence", "1"):
        assert cli("gloss", tagging_model, path, "-o", path, *options)[0] == 0
        assert list_items(path)[0] == "word: txt=Teki | pos=PROPN"


@pytest.mark.parametrize(
    "suffixes",
    [
        (".flextext",),
        (".flextext", ".eaf"),
        (".jsonl", ".flextext"),
        (".eaf", ".flextext", ".jsonl"),
        (".spacy", ".flextext", ".txt"),
    ],
)
def test_guessed_tags_never_become_manual(cli, tagging_model, tmp_path, suffixes):
    first_path, *other_paths = (tmp_path / f"text{suffix}" for suffix in suffixes)
    assert cli("gloss", tagging_model, FLEX_FIXTURES / "partial.txt", "-o", first_path)[0] == 0
    path = first_path
    for output_path in other_paths:
        assert cli("convert", path, output_path)[0] == 0
        path = output_path
    assert next(read(path)).without_guesses().pos is None
    assert cli("lexicon", path, "-o", tmp_path / "lexicon.lift")[0] == 0
    for lift_path in tmp_path.glob("*.lift"):
        lift = etree.parse(lift_path)
        assert sorted(lift.xpath("//gloss/text/text()")) == ["PST", "hound"]
        assert not lift.xpath("//grammatical-info")
    assert not etree.parse(tmp_path / "text.flextext").xpath("//item[@type='msa' or @type='pos']")


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("mirok_sela", ["mirok sela"]),
        ("mir-ok-_sela", ["mir", "ok", "sela"]),
        ("mirok_-sela", ["mirok", "sela"]),
        ("mirok-_-sela", ["mirok", "∅", "sela"]),
    ],
)
def test_space_in_a_word_is_not_written_as_an_underscore(tmp_path, form, expected):
    first, second = read(FLEX_FIXTURES / "two-word-unit.flextext")
    gloss = "-".join(["sleep"] * len(expected))
    guessed = replace(
        second,
        morphemes=f"tavu-na {form}",
        auto_morphemes=f"*** {form}",
        glosses=f"dog-PL {gloss}",
        auto_glosses=f"***-*** {gloss}",
        auto_crc=None,
    )
    write(tmp_path / "out.flextext", [first, guessed])
    xpath = "//morphemes[@analysisStatus]/morph/item[@type='txt']/text()"
    actual = etree.parse(tmp_path / "out.flextext").xpath(xpath)
    assert [text.strip("-") for text in actual] == expected
    assert list(read(tmp_path / "out.flextext"))[1].without_guesses().glosses.split()[0] == "dog-PL"


def test_gloss_corrected_in_the_xml_outdates_the_guessed_entry(tmp_path):
    path = tmp_path / "text.flextext"
    first = next(read(FLEX_FIXTURES / "flex-correction-lost.flextext"))
    lines = {"morphemes": "kan-ru", "glosses": "blood-PL"}
    markers = {f"auto_{name}": line for name, line in lines.items()}
    write(path, [IGT(text="kanru", details=first.details, **lines, **markers)])
    path.write_text(path.read_text("utf-8").replace(">blood<", ">wing<"), "utf-8")
    write(path, [next(read(path)).approved()])
    assert list_items(path) == [
        "word: txt=kanru | gls=wing-PL",
        "stem: txt=kan | cf=kan | gls=wing | new-entry=yes",
        "suffix: txt=-ru | cf=-ru | gls=PL",
    ]
