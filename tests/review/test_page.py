"""The page's keys and appearance. The tests share one server, and each has its own file."""

import wave
from itertools import count

import pytest
from playwright.sync_api import expect

from spacy_igt import IGT, read, write
from support.browser import has_horizontal_scroll, measure_min_contrast
from support.elan import build_eaf
from support.review import ReviewProcess

KNOWN_SENTENCE = IGT(morphemes="çocuk ev-de", translation="The child is in the house.")
HTML_PAYLOAD = "<img/src=x/onerror=alert(1)>"
TEXTS = {
    "doubts": [
        KNOWN_SENTENCE,
        IGT(text="Kedi vimbuyu gördü", translation="The cat saw it."),
        KNOWN_SENTENCE,
    ],
    "digits": [IGT(morphemes="ben kitap-ı oku-du-m", translation="I read the book.")],
    "analyses": [
        IGT(text="Dedem koyunları ahıra götürdü", translation="He took them to the barn.")
    ],
    "typing": [IGT(morphemes="gel-di", glosses="come-PST")] * 5 + [IGT(morphemes="git-ti gel-di")],
    "words": [IGT(text="Kitaplar ev de", translation="The books.", id="s1", speaker="Ayla")],
    "learning": [IGT(morphemes="tulba"), IGT(morphemes="tulba-dan"), IGT(morphemes="tulba-da")],
    "undo": [KNOWN_SENTENCE, IGT(morphemes="kedi gel-di")],
    "scripts": [IGT(morphemes="ספר-ים טוב-ים", translation="ספרים"), IGT(morphemes="inu ka")],
    "hostile": [
        IGT(morphemes="<b>x</b>", translation=HTML_PAYLOAD, id=HTML_PAYLOAD, document=HTML_PAYLOAD)
    ],
    "mending": [IGT(morphemes="ev-de kedi", glosses="house cat", translation="A cat at home.")],
    "occurrences": [IGT(morphemes="pomba-lar"), IGT(morphemes="bir pomba", glosses="one dove")],
    "looks": [
        IGT(text="Dedem vimbuları ahıra götürdü " * 3, translation="He took them."),
        IGT(morphemes="pazar-dan"),
    ],
    "tabs": [KNOWN_SENTENCE, IGT(morphemes="kedi gel-di")],
    "fast": [IGT(morphemes="flim flam flum"), IGT(morphemes="flim")],
    "long": [IGT(morphemes="ev", glosses="house")] * 249 + [IGT(morphemes="kedi vrak")],
}


@pytest.fixture(scope="module")
def shared_server(model_dir, tmp_path_factory):
    """The directory of TEXTS and an ELAN file with audio, and the URL of their review."""
    directory = tmp_path_factory.mktemp("texts")
    for name, records in TEXTS.items():
        write(directory / f"{name}.txt", records)
    (directory / "spoken.eaf").write_text(build_eaf({"tx": "ev|kedi", "tx=ft": "house|cat"}))
    with wave.open(str(directory / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 4))
    server = ReviewProcess(directory, "--model", model_dir)
    yield directory, server.url
    server.stop()


@pytest.fixture
def open_text(shared_server, visit):
    """A function that opens the text `name` in a new tab, which also has `read_saved_records`."""
    directory, url = shared_server
    names = sorted([*TEXTS, "spoken"])

    def open_tab(name, sentence_index=0, has_guesses=True):
        tab = visit(f"{url}#{names.index(name)}/{sentence_index}")
        tab.read_saved_records = lambda: (
            tab.wait_until_saved() and list(read(directory / f"{name}.txt"))
        )
        return tab.wait_for_guesses() if has_guesses else tab

    return open_tab


def locate_choices(tab):
    return tab.page.locator("#choices li")


def test_tab_visits_each_uncertain_cell(open_text):
    tab = open_text("doubts")
    assert tab.locate_sentence(0).locator(".igt-doubtful").count() == 0
    visited_cells = []
    for _ in count():
        tab.press("Tab")
        if "no later doubt" in tab.get_text("#message"):
            break
        visited_cells.append(tab.get_cursor())
    doubtful = tab.locate_sentence(1).locator(".igt-doubtful").all_text_contents()
    assert doubtful
    assert {(1, gloss) for gloss in doubtful} <= set(visited_cells)
    assert {sentence_index for sentence_index, _ in visited_cells} == {1}
    tab.press("ArrowDown", "ArrowDown", "ArrowDown", "Shift+Tab")
    assert tab.get_cursor() == visited_cells[-1]


def test_a_digit_picks_a_gloss_unless_it_starts_one(open_text):
    tab = open_text("digits").click(0, 1, 1)
    second_choice = locate_choices(tab).nth(1).locator("bdi").text_content()
    assert second_choice != tab.get_cursor()[1]
    assert tab.press("2").get_cursor()[1] == second_choice
    tab.press("ArrowRight", "ArrowRight", "ArrowRight").type("1SG.A").press("Enter")
    tab.click(0, 0, 0).type("9").press("Enter")
    assert [record.glosses for record in tab.read_saved_records()] == [
        f"9 ***-{second_choice} ***-***-1SG.A"
    ]
    tab.press("Control+z", "Control+z")
    assert [record.glosses for record in tab.read_saved_records()] == [
        f"*** ***-{second_choice} ***-***-***"
    ]


def test_a_digit_or_a_click_picks_a_whole_analysis(open_text):
    tab = open_text("analyses").click(0, 2)
    expect(locate_choices(tab).nth(1)).to_be_visible()
    analyses = [
        locate_choices(tab).nth(index).locator("bdi").all_text_contents() for index in (0, 1)
    ]
    for pick, (form, gloss) in (
        (lambda: tab.press("2"), analyses[1]),
        (locate_choices(tab).first.click, analyses[0]),
    ):
        pick()
        (record,) = tab.wait_until_idle().read_saved_records()
        assert record.morphemes == f"Dedem koyunları {form} götürdü"
        assert [word.gloss for word in record.words if not word.guessed] == [gloss]


def test_typing_offers_completions_and_flags_a_typo(open_text):
    tab = open_text("typing", 5).click(5, 0, 0).type("co")
    expect(locate_choices(tab).first).to_contain_text("come")
    assert tab.press("ArrowDown", "Enter").get_cursor() == (5, "come")
    tab.click(5, 1, 1).type("PAST")
    expect(tab.page.locator("#choices .slip")).to_contain_text("PST")
    assert "typo for “PST”" in tab.press("Enter").get_text("#message")
    tab.type("dropped").press("Escape")
    tab.click(5, 0, 1).press("Backspace", "Enter", "Enter")
    assert tab.read_saved_records()[5].glosses == "come-??? come-PAST"
    assert "finished" in tab.locate_sentence(5).get_attribute("class")


def test_words_are_segmented_joined_and_split(open_text):
    tab = open_text("words")
    assert tab.get_text(".igt-labels") == "s1 · Ayla"
    tab.click(0, 1).press("Control+j")
    assert (tab.get_line("form"), tab.get_line("glosses")) == (
        "kitap-lar ev-de",
        "book-PL house-LOC",
    )
    tab.replace_cell(0, 0, None, "kitap lar")
    assert tab.get_line("glosses").startswith("book PL ")
    tab.press("ArrowDown", "ArrowDown", "Space", "Backspace").type(" are home?").press(
        "Enter", "Enter"
    )
    (record,) = tab.read_saved_records()
    assert (record.text, record.morphemes) == ("Kitaplar ev de", "kitap lar ev-de")
    assert (record.translation, record.is_finished) == ("The books are home?", True)


def test_a_correction_updates_guesses_but_not_approved_sentences(open_text):
    tab = open_text("learning").replace_cell(2, 0, 0, "boat").press("Enter")
    expect(tab.locate_sentence(1)).to_contain_text("boat-ABL")
    tab.replace_cell(0, 0, 0, "raft")
    expect(tab.locate_sentence(1).locator(".igt-guess, .igt-doubtful").first).to_be_visible()
    assert [record.glosses for record in tab.read_saved_records()] == ["raft", None, "boat-LOC"]
    assert tab.get_line("glosses", 2) == "boat-LOC"
    tab.press("Delete")
    assert tab.get_line("glosses", 0) == "boat"
    assert not tab.read_saved_records()[0].is_glossed


def test_undo_and_redo_include_approvals_and_survive_a_reload(open_text, shared_server):
    original_content = (shared_server[0] / "undo.txt").read_bytes()
    tab = open_text("undo").replace_cell(0, 0, 0, "kid").press("Enter", "Enter")
    approved_glosses = [record.glosses for record in tab.read_saved_records()]
    assert approved_glosses == ["kid house-LOC", "cat come-PST"]
    tab.page.reload()
    tab.wait_until_idle().press("Control+z", "Control+z", "Control+z")
    assert tab.get_cursor() == (0, "child")
    assert tab.read_saved_records()
    assert (shared_server[0] / "undo.txt").read_bytes() == original_content
    tab.press("Control+Shift+z", "Control+y", "Control+y")
    assert [record.glosses for record in tab.read_saved_records()] == approved_glosses


def test_input_methods_accents_and_right_to_left(open_text):
    tab = open_text("scripts").click(0, 0, 0).press("ArrowLeft", "ArrowLeft").type("טוב")
    assert tab.page.locator("#field").evaluate("field => field.matches(':dir(rtl)')")
    tab.press("Enter").click(1, 0, 0)
    cdp_session = tab.page.context.new_cdp_session(tab.page)
    cdp_session.send(
        "Input.imeSetComposition", {"text": "いぬ", "selectionStart": 2, "selectionEnd": 2}
    )
    # An input method consumes digits and Enter to choose among its own candidates.
    for key in "2", "Enter":
        cdp_session.send(
            "Input.dispatchKeyEvent",
            {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229},
        )
    cdp_session.send("Input.insertText", {"text": "犬"})
    tab.press("Enter").locate_sentence(1).locator(".igt-form").last.dblclick()
    tab.wait_until_idle()
    tab.page.keyboard.insert_text("\u0303\u0301")
    first, second = tab.press("Enter").read_saved_records()
    assert first.glosses == "***-*** טוב-***"
    assert (second.morphemes, second.glosses) == ("inu ka\u0303\u0301", "犬 ***")


def test_html_in_user_text_is_escaped(open_text):
    tab = open_text("hostile").replace_cell(0, 0, 0, "<i>&amp;")
    assert tab.get_text("#title") == HTML_PAYLOAD
    assert HTML_PAYLOAD in tab.locate_sentence().text_content()
    assert tab.page.locator("img, article b, article i").count() == 0


def test_the_dialog_repairs_a_misaligned_sentence(open_text):
    tab = open_text("mending", has_guesses=False)
    assert "'ev-de' has 2 morphemes" in tab.get_text(".igt-problem")
    tab.press("Enter")
    tab.page.get_by_label("Glosses").fill("house-LOC")
    assert "2 words but 1" in tab.press("Enter").get_text("#problem")
    tab.page.get_by_label("Glosses").fill("house-LOC ***")
    tab.press("Enter").wait_for_guesses().press("Enter")
    assert [record.glosses for record in tab.read_saved_records()] == ["house-LOC cat"]


def test_the_side_panel_navigates_to_other_occurrences(open_text):
    tab = open_text("occurrences").click(0, 0, 0)
    expect(tab.page.locator("#occurrences h3")).to_have_text(["dove 1 time"])
    assert tab.press("Control+o", "Enter").get_cursor() == (1, "dove")
    tab.press("Control+b")
    expect(tab.locate_sentence()).to_have_attribute("data-number", "0")


def test_playback_covers_only_the_current_sentence(open_text):
    tab = open_text("spoken", 1).press("Shift+Space")
    audio = "document.querySelector('audio')"
    tab.page.wait_for_function(f"() => {audio}.played.length && {audio}.paused")
    start, end = tab.page.evaluate(f"[{audio}.played.start(0), {audio}.played.end(0)]")
    assert start == pytest.approx(1, abs=0.05)
    assert 1.6 < end < 3


def test_a_stale_edit_from_another_tab_is_rejected(open_text):
    first_tab, second_tab = open_text("tabs"), open_text("tabs")
    second_tab.click(0, 0, 0).type("youth")
    first_tab.replace_cell(0, 0, 0, "kid").press("Enter").wait_until_saved()
    assert second_tab.page.locator("#field").input_value() == "youth"
    message = second_tab.press("Enter").get_text("#message")
    assert "another tab" in message
    assert "youth" in message
    assert second_tab.get_line("glosses") == "kid house-LOC"
    second_tab.replace_cell(0, 1, 0, "home")
    assert "another tab" in first_tab.press("Control+z").get_text("#message")
    assert first_tab.read_saved_records()[0].glosses == "kid home-LOC"


def test_keys_pressed_while_the_page_is_busy_are_applied_in_order(open_text):
    tab = open_text("fast")
    for gloss in "one", "two", "three":
        tab.page.keyboard.type(gloss)
        tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")
    assert [record.glosses for record in tab.wait_until_idle().read_saved_records()] == [
        "one two three",
        None,
    ]
    assert tab.get_cursor() == (1, "one")


def test_a_long_text_is_paginated(open_text):
    tab = open_text("long", has_guesses=False)
    assert tab.get_text("#title") == "long (1–125)"
    assert tab.press("Enter").get_cursor()[0] == 249
    tab.page.get_by_text("Earlier sentences").click()
    assert tab.wait_until_idle().get_cursor()[0] == 124
    assert tab.press("Tab").get_cursor()[0] == 249


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_page_fits_the_viewport_with_enough_contrast(open_text, width, scheme):
    tab = open_text("looks")
    tab.page.set_viewport_size({"width": width, "height": 700})
    tab.page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    expect(locate_choices(tab).first).to_be_visible()
    assert not has_horizontal_scroll(tab.page)
    assert tab.page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert measure_min_contrast(tab.page) >= 4.5


def test_cursor_moves_are_announced_to_screen_readers(open_text):
    tab = open_text("looks").press("PageDown")
    assert tab.get_text("#spoken").startswith("Sentence 2, open. pazar-dan: market-ABL.")
    tab.press("ArrowRight")
    assert tab.get_text("#spoken").startswith("Gloss of dan: ABL, guess")
    expect(tab.page.get_by_role("combobox", name="Gloss of dan")).to_be_focused()
    tab.press("?")
    expect(tab.page.get_by_role("dialog", name="Keys")).to_contain_text("Next doubt")
    tab.press("Escape", "Escape")
    expect(tab.page.get_by_role("button", name="looks 0/2")).to_be_focused()
    tab.press("ArrowDown", "Enter")
    assert tab.get_text("#title") == "mending"
