"""`render`, and its pages in a browser."""
# ruff: noqa: F811

import subprocess
import sys
from dataclasses import replace

import lxml.html
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError, read, render, write
from spacy_igt.record.grams import GramList
from spacy_igt.record.status import Evidence
from support.browser import (  # noqa: F401
    browser,
    chromium,
    get_computed_style,
    has_horizontal_scroll,
    measure_min_contrast,
    show,
)

# `anne` has a manual gloss. Of the guesses, one is confident, one doubtful and one withheld.
GLOSSED_RECORD = IGT(
    text="Annem kiraz aldı.",
    morphemes="anne-m kiraz al",
    glosses="mother-POSS.1SG cherry ***",
    auto_glosses="***-POSS.1SG cherry ***",
    translation="My mother bought cherries.",
    evidence=[
        Evidence("mother", 1.0, "given by a person", []),
        Evidence("POSS.1SG", 0.999, "seen in training", [("1SG", 0.001)]),
        Evidence("cherry", 0.62, "translation", [("plum", 0.25), ("kiraz", 0.1)]),
        Evidence(None, 0.3, "similar form", [("buy", 0.3), ("take", 0.2)]),
    ],
)
LONG_RECORD = replace(
    GLOSSED_RECORD,
    morphemes=" ".join([GLOSSED_RECORD.morphemes] * 6),
    glosses=" ".join([GLOSSED_RECORD.glosses] * 6),
    auto_glosses=" ".join([GLOSSED_RECORD.auto_glosses] * 6),
    translation="long" * 80,
    evidence=[*GLOSSED_RECORD.evidence] * 6,
)


def get_texts(html, class_name):
    """Return the text of each element of `class_name`, excluding tooltips and the legend."""
    tree = lxml.html.fromstring(html)
    for hidden in tree.find_class("igt-tip") + tree.find_class("igt-legend"):
        hidden.drop_tree()
    return [element.text_content() for element in tree.find_class(class_name)]


def test_render_accepts_one_or_many_docs_or_records(nlp, sample):
    docs = list(nlp.pipe(read(sample / "new.txt")))
    assert render(docs[0]) == render(docs[0]._.igt)
    # A list is shown under its text's name.
    assert render([docs[0]]).replace('<h2 dir="auto">new</h2>', "") == render(docs[0])
    glosses = " ".join(doc._.igt.glosses for doc in docs)
    assert get_texts(render(iter(docs), page=True), "igt-glosses") == glosses.split()
    assert get_texts(render([]), "igt-record") == []


def test_result_is_a_fragment_with_repr_html():
    html = render(GLOSSED_RECORD)
    assert isinstance(html, str)
    assert html._repr_html_() == html
    assert "<html" not in html


def test_rendering_records_does_not_import_spacy():
    code = (
        "import sys, spacy_igt as s; s.render(s.IGT(text='a')); assert 'spacy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_invalid_arguments_are_rejected(nlp):
    for invalid in ("ev-de", None, [GLOSSED_RECORD, 3], nlp("ev-de")[:1]):
        with pytest.raises(IGTError, match="render takes Docs or IGT records"):
            render(invalid)
    with pytest.raises(IGTError, match="holds no IGT record"):
        render(spacy.blank("xx")("ev"))
    with pytest.raises(IGTError, match="probability"):
        render(GLOSSED_RECORD, doubtful_below=80)


def test_guessed_doubtful_and_withheld_glosses_have_their_css_classes():
    html = render(GLOSSED_RECORD)
    actual = [get_texts(html, f"igt-{name}") for name in ("guess", "doubtful", "withheld")]
    assert actual == [["POSS.1SG"], ["cherry"], ["***"]]
    assert get_texts(render(GLOSSED_RECORD, doubtful_below=0.5), "igt-doubtful") == []


def test_guesses_from_a_file_are_marked_without_a_confidence(tmp_path):
    write(tmp_path / "saved.txt", [GLOSSED_RECORD])
    html = render(read(tmp_path / "saved.txt"))
    assert get_texts(html, "igt-guess") == ["POSS.1SG", "cherry"]
    assert lxml.html.fromstring(html).find_class("igt-tip") == []


def test_a_guessed_segmentation_is_marked():
    record = IGT(text="evde", morphemes="ev-de", auto_morphemes="ev-de", glosses="***-***")
    assert get_texts(render(record), "igt-guess") == ["ev-de"]


def test_an_edit_invalidates_the_evidence():
    corrected = replace(GLOSSED_RECORD, glosses="mother-POSS.1SG plum buy")
    assert get_texts(render(corrected), "igt-doubtful") == []
    resegmented = replace(GLOSSED_RECORD, morphemes="annem kiraz al", glosses="mother cherry ***")
    assert "62%" not in render(resegmented)


def test_unglossed_and_misaligned_records_are_shown_as_they_are():
    html = render([IGT(text="Evde.", translation="At home."), IGT(morphemes="ev-de", glosses="x")])
    assert get_texts(html, "igt-text") == ["Evde.", "ev-de", "x"]
    assert get_texts(html, "igt-problem") == [
        "Not aligned: 'ev-de' has 2 morphemes but 'x' has 1 gloss"
    ]


def test_only_grams_are_small_capitals():
    record = IGT(morphemes="a-b c d", glosses="go.out:PST-1sg I hill.zork")
    assert get_texts(render(record), "igt-gram") == ["PST", "1sg"]
    assert get_texts(render(record, grams=GramList({"ZORK": "case"})), "igt-gram")[-1] == "zork"


@pytest.mark.parametrize("gloss", ["big<PL>", "<PL>big", "bi<PL>g"])
def test_an_infix_and_its_host_each_have_one_tooltip(gloss):
    evidence = [Evidence("big", 0.9, "lexicon", []), Evidence("PL", 0.4, "copied", [])]
    record = IGT(morphemes="ku<r>al", glosses=gloss, auto_glosses=gloss, evidence=evidence)
    html = render(record)
    assert (get_texts(html, "igt-glosses"), get_texts(html, "igt-doubtful")) == ([gloss], ["PL"])
    assert html.count('tabindex="0"') == 2


line_texts = st.text("ab-=<>&\"'./*~ Pש", max_size=14)


@given(line_texts, line_texts, line_texts)
def test_any_text_is_escaped(morphemes, glosses, translation):
    record = IGT(
        morphemes=morphemes, glosses=glosses, auto_glosses=glosses, translation=translation
    )
    html = render(record)
    assert {element.tag for element in lxml.html.fromstring(html).iter()} <= {
        *("html", "head", "style", "body", "div", "span")
    }
    if not record.problem and record.is_glossed:
        assert get_texts(html, "igt-form") == [word.form for word in record.words]
        assert get_texts(html, "igt-glosses") == [word.gloss for word in record.words]
    assert [text[1:-1] for text in get_texts(html, "igt-translation")] == (
        [translation.strip()] if translation.strip() else []
    )


def test_markup_in_a_corpus_is_displayed_and_not_executed(show):
    markup = '</div></style></title><img src=x onerror="console.log(1)">&amp;\x1b'
    word = "<img/src/onerror"
    hostile = IGT(
        text=markup,
        morphemes=word,
        glosses=word,
        auto_glosses=word,
        translation=markup,
        evidence=[Evidence(word, 0.5, markup, [(markup, 0.2)])],
    )
    records = [hostile, IGT(morphemes=markup, glosses="a"), IGT(text=markup, fault=markup)]
    for html in (render(records, page=True, title=markup), render(records)):
        page = show(html)
        assert page.locator("img, script").count() == 0
        assert page.locator(".igt-text").first.inner_text() == markup.replace("\x1b", r"\x1b")
        assert page.locator(".igt-tip").text_content().count(markup[:-1]) == 2


@pytest.mark.parametrize("width", [1000, 320])
def test_glosses_are_aligned_under_their_words(show, width):
    page = show(render(LONG_RECORD, page=True), width)
    forms, glosses = (
        page.locator(name).evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
        for name in (".igt-form", ".igt-glosses")
    )
    assert len(forms) == 18
    assert len({form["top"] for form in forms}) > 1
    for form, gloss in zip(forms, glosses, strict=True):
        assert gloss["left"] == form["left"]
        assert 0 <= gloss["top"] - form["bottom"] < 5
    assert not has_horizontal_scroll(page)


def test_right_to_left_text_runs_from_the_right(show):
    record = IGT(morphemes="ספר-ים גדול", glosses="book-PL big", translation="Big books.")
    page = show(render([record, replace(record, glosses="کتاب-PL بزرگ")], page=True))
    first, second, *_ = (form.bounding_box() for form in page.locator(".igt-form").all())
    gloss = page.locator(".igt-glosses").first.bounding_box()
    assert first["x"] > second["x"] > 500
    assert gloss["x"] + gloss["width"] == pytest.approx(first["x"] + first["width"])
    book, plural, _, stem, gram, _ = (
        element.bounding_box()["x"] for element in page.locator(".igt-gloss").all()
    )
    assert book < plural
    assert gram < stem
    assert get_computed_style(page.locator(".igt-translation").first, "direction") == "ltr"


@pytest.mark.parametrize("media", ["screen", "print"])
def test_gloss_styles_do_not_depend_on_colour(show, media):
    page = show(render(GLOSSED_RECORD, page=True), media=media)
    manual, guess, doubtful, withheld = page.locator(".igt-gloss").all()
    assert get_computed_style(manual, "text-decoration-line") == "none"
    assert [
        get_computed_style(element, "text-decoration-style") for element in (guess, doubtful)
    ] == [
        "dotted",
        "wavy",
    ]
    assert get_computed_style(doubtful, "content", "::after") == '"?"'
    assert get_computed_style(withheld, "border-top-style") == "dashed"
    assert (
        get_computed_style(page.locator(".igt-gram").first, "font-variant-caps") == "all-small-caps"
    )
    assert "confidence under 80%" in page.locator(".igt-legend").inner_text()


def test_alternatives_show_on_hover_and_from_the_keyboard(show):
    page = show(render(GLOSSED_RECORD, page=True))
    tooltip, tooltip_texts = page.locator(".igt-tip:visible"), []
    assert tooltip.count() == 0
    for _ in range(3):
        page.keyboard.press("Tab")
        tooltip_texts.append(" ".join(tooltip.inner_text().split()))
    assert tooltip_texts == [
        "m POSS.1SG 99% 1SG <1% Guess · seen in training",
        "kiraz cherry 62% plum 25% kiraz 10% Doubtful · translation",
        "al buy 30% take 20% Withheld · similar form",
    ]
    page.locator("h1").click()
    page.locator(".igt-gloss.igt-doubtful").hover()
    assert "plum" in tooltip.inner_text()


def test_tooltips_stay_in_a_narrow_window(show):
    page = show(render(LONG_RECORD, page=True), 320, 480)
    for _ in range(18):
        page.keyboard.press("Tab")
        box = page.locator(".igt-tip:visible").bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"]
        assert 0 <= box["y"] <= 480 - box["height"]


def test_a_tooltip_far_down_a_long_page_is_not_clipped(show):
    page = show(render([GLOSSED_RECORD] * 150, page=True))
    page.locator(".igt-gloss.igt-doubtful").nth(100).focus()
    heading = page.locator(".igt-tip:visible b")
    assert heading.evaluate(
        "e => e.contains((r => document.elementFromPoint(r.x + 2, r.y + 2))"
        "(e.getBoundingClientRect()))"
    )


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_page_has_sufficient_contrast(show, scheme):
    page = show(
        render([GLOSSED_RECORD, IGT(morphemes="a-b", glosses="c")], page=True), scheme=scheme
    )
    page.keyboard.press("Tab")
    assert measure_min_contrast(page) >= 4.5
    assert (
        get_computed_style(page.locator("body"), "background-color") == "rgb(255, 255, 255)"
    ) == (scheme == "light")


def test_fragments_work_in_a_dark_notebook_without_changing_its_styles(show):
    notebook = '<!DOCTYPE html><meta charset="utf-8"><body style="background:#111;color:#eee">'
    notebook += "<h1>Notes</h1><div><b>Some</b> <i>text</i> <small>here</small></div>"
    style_query = """[...document.querySelectorAll("body, h1, h1 + div, h1 + div *")].map(element =>
        ["font", "color", "margin", "padding"].map(name => getComputedStyle(element)[name]))"""
    before = show(notebook).evaluate(style_query)
    page = show(notebook + render(GLOSSED_RECORD) + render(GLOSSED_RECORD))
    assert page.evaluate(style_query) == before
    assert page.locator("[id]").count() == 0
    page.locator(".igt-gloss.igt-doubtful").last.hover()
    assert page.locator(".igt-tip:visible").count() == 1
    assert measure_min_contrast(page) >= 4.5


def test_links_join_glosses_with_the_translation(show, nlp):
    record = IGT(morphemes="anne-m kiraz getir-di", translation="My mother brought cherries <b>.")
    unlinked = nlp(record)
    doc = nlp.create_pipe("igt_aligner")(nlp(record))
    assert (2, 3) in doc._.alignment.pairs
    assert "data-links=" not in render(unlinked)
    page = show(render([doc, doc, unlinked], page=True))
    assert page.locator(".igt-translation").first.inner_text() == f"‘{record.translation}’"

    get_links_script = """record => [".igt-glosses", ".igt-translation"].map(line =>
        [...record.querySelectorAll(`${line} [data-links]`)].map(badge =>
            [badge.previousSibling.innerText, badge.dataset.links.split(",")]))"""
    glosses, words = page.locator(".igt-record").first.evaluate(get_links_script)
    assert {
        (gloss, word)
        for gloss, numbers in glosses
        for word, (number,) in words
        if number in numbers
    } == {
        (doc[morpheme]._.gloss, doc._.translation[word].text)
        for morpheme, word in doc._.alignment.pairs
    }

    cherries = page.locator(".igt-translation span", has_text="cherries")
    gloss, transparent = page.locator(".igt-gloss").nth(2), "rgba(0, 0, 0, 0)"
    default_colour = get_computed_style(gloss, "background-color")
    cherries.first.hover()
    assert (
        get_computed_style(gloss, "background-color")
        == get_computed_style(cherries.first, "background-color")
        != default_colour
    )
    page.mouse.move(0, 0)
    gloss.focus()
    assert [
        get_computed_style(element, "background-color") == transparent for element in cherries.all()
    ] == [
        False,
        True,
    ]
    assert "Linked to ‘cherries’" in page.locator(".igt-tip:visible").inner_text()


def test_a_page_shows_each_texts_name_and_each_sentences_id_and_speaker(show):
    records = [
        IGT(text="ev", document="<The fox>", id="1.1", speaker="<b>Ayşe</b>"),
        IGT(text="su", document="<The fox>", id="1.2"),
        IGT(text="at", document="Rain"),
    ]
    page = show(render(records, page=True))
    assert page.locator("h2").all_inner_texts() == ["<The fox>", "Rain"]
    assert page.locator(".igt-labels").all_inner_texts() == ["1.1 · <b>Ayşe</b>", "1.2"]
