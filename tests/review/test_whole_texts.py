"""End-to-end tests that correct and approve whole texts in the browser, against a real server."""

import re
from collections import Counter

from spacy_igt import IGT, read, write
from support.elan import build_eaf
from support.formats import count_xml_contents

# The model has not seen some of these stems, nor that the last clitic is joined to its host.
STORY = [
    IGT(text=text, morphemes=morphemes, glosses=glosses, translation=translation)
    for text, morphemes, glosses, translation in [
        ("Çocuklar geldi", "çocuk-lar gel-di", "child-PL come-PST", "The children came."),
        ("Zorpalar evde", "zorpa-lar ev-de", "yak-PL abode-LOC", "The beasts are at home."),
        (
            "Dedem zorpayı gördü",
            "dede-m zorpa-yı gör-dü",
            "elder-POSS.1SG yak-ACC see-PST",
            "He saw it.",
        ),
        ("Kirpi de uyudu", "kirpi=de uyu-du", "hedgehog=ADD sleep-PST", "The hedgehog slept too."),
    ]
]
UNTOUCHED = IGT(text="Annem gitti", translation="My mother went.")
TEXTS = [*STORY, UNTOUCHED]


def make_toolbox_file():
    return "\\_sh v3.0  400  Text\r\n\r\n\\id toolbox\r\n\r\n" + "".join(
        f"\\ref s.{index}\r\n\\tx {record.text}\r\n\\ft {record.translation}\r\n"
        f"\\nt note {index}\r\n\r\n"
        for index, record in enumerate(TEXTS)
    )


def make_flex_file():
    def format_phrase(sentence_index, record):
        words = "".join(
            f'<word guid="w{sentence_index}-{word_index}">'
            f'<item type="txt" lang="tr">{word}</item></word>'
            for word_index, word in enumerate(record.text.split())
        )
        return (
            f'<phrase><item type="segnum" lang="en">{sentence_index}</item><words>{words}</words>'
            f'<item type="gls" lang="en">{record.translation}</item>'
            f'<item type="note" lang="en">note {sentence_index}</item></phrase>\n'
        )

    phrases = "".join(format_phrase(*item) for item in enumerate(TEXTS))
    return (
        "<document><interlinear-text><paragraphs><paragraph><phrases>\n"
        f"{phrases}</phrases></paragraph></paragraphs></interlinear-text></document>"
    )


def make_elan_file():
    lines = {
        name: "|".join(getattr(record, name) for record in TEXTS)
        for name in ("text", "translation")
    }
    return build_eaf(
        {"tx@A": lines["text"], "tx@A=ft@A": lines["translation"], "tx@A=nt@A": "a|b|c|d|e"}
    )


def correct_and_approve(tab, sentence_index, expected):
    """Correct the current sentence, which is at `sentence_index`, to `expected`, and approve it."""
    assert tab.get_cursor()[0] == sentence_index
    if len(tab.get_line("form").split()) > len(expected.words):
        tab.click(sentence_index, 0).press("Control+j")
    for word_index, word in enumerate(expected.words):
        if tab.get_line("form").split()[word_index] != word.form:
            tab.replace_cell(sentence_index, word_index, None, word.form)
        for morpheme_index, morpheme in enumerate(word.morphemes):
            column = tab.locate_sentence().locator(".igt-word").nth(word_index)
            if column.locator(f"[data-slot='{morpheme_index}']").text_content() != morpheme.gloss:
                tab.replace_cell(sentence_index, word_index, morpheme_index, morpheme.gloss)
    tab.press("Enter")


def count_contents_without_guids(path):
    items = count_xml_contents(path).elements()
    return Counter((re.sub(r"'guid': '[^']*'", "", xml_path), text) for xml_path, text in items)


def get_compared_fields(record):
    analysis = (record.morphemes, record.glosses) if record.is_annotated else None
    return record.text, analysis, record.translation, record.auto_glosses


def test_each_format_saves_only_the_approved_annotation(review, visit, model_dir, tmp_path):
    file_contents = {
        "elan.eaf": make_elan_file(),
        "flex.flextext": make_flex_file(),
        "toolbox.sfm": make_toolbox_file(),
    }
    for name, content in file_contents.items():
        (tmp_path / name).write_bytes(content.encode())
    write(
        tmp_path / "plain.txt",
        [IGT(text=record.text, translation=record.translation) for record in TEXTS],
    )
    originals = {path: path.read_bytes() for path in tmp_path.iterdir()}
    server = review(tmp_path, "--model", model_dir)
    tab = visit(server.url)
    for path in sorted(originals):
        tab.page.locator("#texts button", has_text=path.stem).click()
        tab.wait_until_idle().wait_for_guesses()
        for sentence_index, expected in enumerate(STORY):
            correct_and_approve(tab, sentence_index, expected)
        assert tab.get_line("glosses").startswith("mother")
    tab.wait_until_saved()
    assert tab.page.locator("#texts small").all_text_contents() == ["4/5"] * 4

    for path, original in originals.items():
        assert list(map(get_compared_fields, read(path))) == list(
            map(get_compared_fields, TEXTS)
        ), path
        assert b"auto" not in path.read_bytes()
        assert b"guess" not in path.read_bytes()
        backup_path = path.with_name(f"{path.name}.original")
        assert backup_path.read_bytes() == original
        if path.suffix == ".eaf":
            assert not count_xml_contents(backup_path) - count_xml_contents(path)
        elif path.suffix != ".flextext":
            saved_lines = set(path.read_bytes().splitlines(keepends=True))
            assert all(
                line in saved_lines
                for line in original.splitlines(keepends=True)
                if line[1:2] not in b"gt"
            )
    # An analysed word's guid becomes a `former-guid` item. Apart from that, only the two words
    # that were joined are new elements.
    flex_paths = tmp_path / "flex.flextext.original", tmp_path / "flex.flextext"
    old_guids, new_guids = (re.findall(r"w\d-\d", path.read_text("utf-8")) for path in flex_paths)
    assert new_guids == old_guids
    lost = count_contents_without_guids(flex_paths[0]) - count_contents_without_guids(flex_paths[1])
    assert {text for _, text in lost} == {"", "Kirpi", "de"}
    assert server.stop()[0] == 0


def test_an_untrained_model_learns_from_each_approved_sentence(review, visit, tmp_path):
    later_record = IGT(text="Zorpalar geldi", translation="They arrived.")
    write(
        tmp_path / "a.txt",
        [IGT(text=record.text, translation=record.translation) for record in STORY[:2]],
    )
    write(tmp_path / "b.txt", [later_record])
    tab = visit(review(tmp_path, "--translation-model", "blank:en").url).wait_for_guesses()
    for sentence_index, expected in enumerate(STORY[:2]):
        correct_and_approve(tab, sentence_index, expected)
    assert "This text is finished" in tab.get_text("#message")
    tab.press("Enter")
    assert tab.get_text("#title") == "b"
    assert (tab.get_line("form"), tab.get_line("glosses")) == (
        "zorpa-lar gel-di",
        "yak-PL come-PST",
    )


def test_a_lexicon_alone_gives_guesses(review, visit, tmp_path):
    (tmp_path / "words.tsv").write_text("form\tgloss\nzorpa\tyak\n-lar\tPL\ngel\tcome\n-di\tPST\n")
    write(tmp_path / "a.txt", [IGT(text="Zorpalar geldi", translation="They arrived.")])
    options = "--lexicon", tmp_path / "words.tsv", "--translation-model", "blank:en"
    tab = visit(review(tmp_path / "a.txt", *options).url).wait_for_guesses()
    assert tab.get_line("glosses") == "yak-PL come-PST"


def test_without_a_model_the_review_trains_and_shows_progress(review, visit, sample, tmp_path):
    for name in "train.txt", "new.txt":
        (tmp_path / name).write_bytes((sample / name).read_bytes())
    server = review(tmp_path)
    tab = visit(server.url)
    tab.page.wait_for_selector("#training:has-text('Learning from 27')")
    assert (
        tab.wait_for_guesses().get_line("glosses") == "mother-POSS.1SG market-ABL cherry bring-PST"
    )
    server.stop()  # The lock files exist while it runs.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.txt", "train.txt"]


def test_parts_of_speech_are_shown_corrected_and_saved(review, visit, tmp_path):
    tagged_records = [
        IGT(morphemes=f"{stem}-de", glosses=f"{stem}ish-LOC", pos="n-case") for stem in ("ev", "su")
    ]
    write(tmp_path / "a.sfm", [*tagged_records, IGT(morphemes="göl-de"), IGT(morphemes="göl ev")])
    tab = visit(review(tmp_path, "--translation-model", "blank:en").url).wait_for_guesses()
    assert tab.press("ArrowDown").get_cursor() == (2, "n-case")
    tab.type("adj-case").press("Enter", "Enter")
    assert tab.get_line("pos") == "adj n"
    tab.wait_until_saved()
    assert [(record.pos, record.auto_pos) for record in read(tmp_path / "a.sfm")][2:] == [
        ("adj-case", None),
        (None, None),
    ]
