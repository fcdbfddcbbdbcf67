import re
from dataclasses import replace

import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.util.errors import FormatError
from support.paths import FIXTURES

STORY = FIXTURES / "story.flextext"
GUESS = "guess"


def build_item(kind, text, status=""):
    lang = "en" if kind.startswith("gls") else "xx"
    status = status and f' analysisStatus="{status}"'
    return f'<item type="{kind}" lang="{lang}"{status}>{text}</item>'


def build_word(text, *morphs, status="", gloss=""):
    """Return the markup of a `<word>`. Each of `morphs` is `form|gloss|type`."""
    cells = [[*morph.split("|"), "", ""] for morph in morphs]
    inner = "".join(
        f"<morph{kind and f' type={kind!r}'}>"
        f"{build_item('txt', form)}{build_item('gls', gls)}</morph>"
        for form, gls, kind, *_ in cells
    )
    status = status and f' analysisStatus="{status}"'
    morphemes = inner and f"<morphemes{status}>{inner}</morphemes>"
    return f"<word>{build_item('txt', text)}{morphemes}{gloss}</word>"


@pytest.fixture
def phrase_file(tmp_path):
    def write_phrase(*words, phrase="phrase", name="in.flextext"):
        path = tmp_path / name
        path.write_text(
            "<document><interlinear-text><paragraphs><paragraph><phrases>"
            f"<{phrase}><words>{''.join(words)}</words></{phrase}>"
            "</phrases></paragraph></paragraphs></interlinear-text></document>",
            encoding="utf-8",
        )
        return path

    return write_phrase


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out.flextext"


def make_glossed_story():
    first, second, third = read(STORY)
    second = replace(
        second,
        morphemes="kedi çık-ma-dı",
        auto_morphemes="kedi ***",
        glosses="cat come.out-NEG-PST",
        auto_glosses="cat come.out-***-PST",
    )
    lines = {"morphemes": "ev-de mi ?", "glosses": "house-LOC Q ?"}
    return [
        first,
        second,
        replace(third, **lines, **{f"auto_{name}": line for name, line in lines.items()}),
    ]


def test_lines_are_read_and_selected_languages_are_logged(caplog):
    first, second, third = read(STORY)
    assert first == IGT(
        text="Evden çıktı .",
        morphemes="ev-den çık-tı .",
        glosses="house-ABL come.out-PST.3SG .",
        translation="She came out of the house.",
    )
    assert (first.id, first.place) == ("1", f"{STORY}:8")
    assert {"notes", "time codes", "glosses in de"} <= set(first.source.extras)
    assert (second.glosses, [word.guessed for word in second.words]) == (
        "*** ***-NEG-***",
        [True, False],
    )
    assert (third.text, third.is_glossed) == ("Evde mi?", False)
    assert "took 'en' for the gloss line (--gloss-tier can choose 'de')" in caplog.text


def test_options_choose_a_writing_system():
    first = next(read(STORY, gloss_tier="de", translation_tier="DE"))
    assert (first.glosses, first.translation) == ("Haus-*** ***-*** .", "Sie kam aus dem Haus.")
    with pytest.raises(FormatError, match="no writing system 'fr'; give --gloss-tier one of en, "):
        list(read(STORY, gloss_tier="fr"))


@pytest.mark.parametrize(
    ("morphs", "morphemes", "glosses"),
    [
        (["na-|1SG|prefix", "bit|want|stem", "=ma|=ACC|enclitic"], "na-bit=ma", "1SG-want=ACC"),
        (["ko|REFL|proclitic", "*mi|how|bound stem", "tsu|3|clitic"], "ko=mi=tsu", "REFL=how=3"),
        (["-um-|AV|infix", "sulat|write|root"], "sulat<um>", "write<AV>"),
        (["sulat|write|root", "-in-|PV|infix", "-an|LOC|suffix"], "sulat<in>-an", "write<PV>-LOC"),
        (["bar~|ATT|prefix", "bar|red|stem"], "bar~bar", "ATT~red"),
        (["go kerkap|son-in-law|phrase"], "go_kerkap", "son.in.law"),
        (["mu|go", "|", "|3SG"], "mu-∅", "go-3SG"),
        (["\n <run>a</run>\n <run>b</run>\n|<run>x</run><run> </run><run>y</run>"], "ab", "x.y"),
    ],
)
def test_morph_types_and_affix_delimiters(phrase_file, morphs, morphemes, glosses):
    (record,) = read(phrase_file(build_word("w", *morphs), phrase="word", name="old.xml"))
    assert (record.morphemes, record.glosses, record.problem) == (morphemes, glosses, None)


@pytest.mark.parametrize("status", ["guess", "guessByHumanApproved", GUESS])
def test_guess_statuses_are_not_read_as_manual(phrase_file, status):
    path = phrase_file(
        build_word("ab", "a|x", "-b|Y", status=status),
        build_word("c", "c|z", status="humanApproved"),
        build_word("d", gloss=build_item("gls", "maybe", status)),
    )
    (record,) = read(path)
    assert record.glosses == "x-Y z maybe"
    assert record.without_guesses().glosses == "***-*** z ***"
    assert [w.guessed for w in record.words] == [True, False, True]


def test_guess_in_a_manual_word_marks_only_its_item(output_path):
    write(output_path, make_glossed_story())
    assert list(read(output_path)) == make_glossed_story()
    root = etree.parse(output_path)
    (morphemes,) = root.xpath("//word[@guid='w4']/morphemes")
    assert morphemes.get("analysisStatus") is None
    assert [
        (element.text, element.get("analysisStatus")) for element in morphemes.iter("item")
    ] == [
        ("çık", None),
        ("come out", GUESS),  # as this file spells it
        ("v", None),
        ("-ma", None),
        ("NEG", None),
        ("-dı", None),
        ("PST", GUESS),
    ]
    assert root.xpath("//phrase[@guid='s3']//morphemes/@analysisStatus") == [GUESS] * 2
    added = root.xpath("//phrase[@guid='s3']//morph")
    assert [(morph.get("type"), morph[0].text) for morph in added[:2]] == [
        ("stem", "ev"),
        ("suffix", "-de"),
    ]
    assert output_path.read_text("utf-8").startswith(STORY.read_text("utf-8").partition("<!--")[0])


def test_removing_the_status_approves_a_word(output_path):
    write(output_path, make_glossed_story())
    output_path.write_text(
        output_path.read_text("utf-8").replace(f' analysisStatus="{GUESS}"', "", 1), "utf-8"
    )
    assert list(read(output_path))[1].without_guesses().glosses == "cat ***-NEG-***"


def test_guesses_can_be_refreshed_and_withdrawn(output_path):
    write(output_path, make_glossed_story())
    first, second, third = read(output_path)
    lines = {"morphemes": "evde mi ?", "glosses": "home Q ?"}
    third = replace(third, **lines, **{f"auto_{name}": line for name, line in lines.items()})
    records = [first, second.without_guesses(), third]
    write(output_path, records)
    assert list(read(output_path)) == records
    assert not etree.parse(output_path).xpath("//word[@guid='w4']//@analysisStatus")


def test_a_guess_in_one_language_leaves_the_others_approved(output_path):
    first, *_ = read(STORY, gloss_tier="de")
    glosses = {"glosses": "Haus-ABL ***-*** .", "auto_glosses": "***-ABL ***-*** ."}
    write(output_path, [replace(first, **glosses)])
    assert next(read(output_path)) == next(read(STORY))
    assert (
        next(read(output_path, gloss_tier="de")).without_guesses().glosses == "Haus-*** ***-*** ."
    )


def test_a_file_glossed_by_word_gets_word_glosses(phrase_file, output_path):
    path = phrase_file(build_word("hi", gloss=build_item("gls", "young man")), build_word("ho"))
    (record,) = read(path)
    assert record.glosses == "young.man ***"
    write(
        output_path, [replace(record, glosses="young.man young.man", auto_glosses="*** young.man")]
    )
    added = build_item("txt", "ho") + build_item("gls", "young man", GUESS)
    written = re.sub(
        '<item type="auto-crc"[^/]*/item>', "", output_path.read_text("utf-8"), count=1
    )
    assert written == path.read_text("utf-8").replace(build_item("txt", "ho"), added)


def test_ambiguous_separator_does_not_split_a_manual_morph(phrase_file, output_path):
    (record,) = read(phrase_file(build_word("taka", "ta~ka", "-n")))
    write(output_path, [replace(record, glosses="a~b-C", auto_glosses="a~b-C")])
    assert etree.parse(output_path).xpath("//morph/item/text()") == ["ta~ka", "a.b", "-n", "C"]


def test_a_subset_keeps_the_texts_header_and_no_other_phrase(output_path):
    write(output_path, list(read(STORY))[:0:-1])
    root = etree.parse(output_path)
    assert root.xpath("//phrase/@guid") == ["s3", "s2"]
    assert root.xpath("//item[@type='title']/text() | //@location") == ["Home & away", "story.wav"]


def test_other_formats_records_join_a_flex_file(output_path, caplog):
    extra = IGT(text="Inuga!", morphemes="inu=ga", glosses="dog=NOM")
    write(output_path, [next(read(STORY)), extra])
    assert list(read(output_path)) == [next(read(STORY)), extra]
    assert "qaa" not in caplog.text + output_path.read_text("utf-8")


def test_an_empty_phrase_is_counted_and_kept(phrase_file, output_path):
    path = phrase_file("<word/>")
    (record,) = read(path)
    assert record.problem == "no text and no morphemes"
    write(output_path, [record])
    assert output_path.read_bytes() == path.read_bytes()


def test_line_endings_and_bom_are_preserved(tmp_path, output_path):
    path = tmp_path / "windows.flextext"
    path.write_bytes(b"\xef\xbb\xbf" + STORY.read_bytes().replace(b"\n", b"\r\n"))
    pairs = zip(make_glossed_story(), read(path), strict=True)
    write(output_path, [replace(glossed, source=record.source) for glossed, record in pairs])
    assert list(read(output_path)) == make_glossed_story()
    assert output_path.read_bytes().startswith(b"\xef\xbb\xbf<?xml")
    assert not re.search(rb"(?<!\r)\n", output_path.read_bytes())


def test_wrong_root_element_is_rejected(tmp_path):
    (tmp_path / "a.flextext").write_text("<lift/>")
    with pytest.raises(FormatError, match="<lift> is not the root of a FLEx text"):
        list(read(tmp_path / "a.flextext"))


def test_punctuation_items_and_formless_morphs_are_not_glossed(phrase_file, output_path):
    formless = f"<morphemes><morph>{build_item('msa', 'v')}</morph></morphemes>"
    path = phrase_file(
        f"<word>{build_item('punct', 'okay')}</word>", build_word("ab", gloss=formless)
    )
    (record,) = read(path)
    write(output_path, [replace(record, glosses="x y", auto_glosses="x y")])
    assert output_path.read_bytes() == path.read_bytes()
