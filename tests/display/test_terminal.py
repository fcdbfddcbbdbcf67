"""Records in a terminal."""

import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from spacy_igt import IGT, read
from spacy_igt.display.terminal import format_record

CHERRIES = IGT(
    text="Annem pazardan kiraz getirdi.",
    morphemes="anne-m pazar-dan kiraz getir-di",
    glosses="mother-POSS.1SG market-ABL cherry bring-PST",
    translation="My mother brought cherries from the market.",
)


def test_a_short_record_is_formatted_as_by_str(sample):
    misaligned = IGT(morphemes="ev-de", glosses="home", translation="at home")
    for record in (*read(sample / "dev.txt"), *read(sample / "new.txt"), misaligned):
        assert format_record(record, 200) == str(record)


def test_columns_wrap_together():
    assert format_record(CHERRIES, 27).splitlines() == [
        "Annem pazardan kiraz",
        "getirdi.",
        "anne-m           pazar-dan",
        "mother-POSS.1SG  market-ABL",
        "",
        "kiraz   getir-di",
        "cherry  bring-PST",
        "‘My mother brought cherries",
        "from the market.’",
    ]


def test_terminal_width_wraps_format_record_but_not_str(monkeypatch):
    monkeypatch.setenv("COLUMNS", "27")
    assert format_record(CHERRIES) == format_record(CHERRIES, 27)
    assert len(str(CHERRIES).splitlines()) == 4


def test_output_to_a_pipe_is_not_wrapped(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    read_fd, write_fd = os.pipe()
    with open(read_fd), open(write_fd, "w") as pipe:
        monkeypatch.setattr("sys.__stdout__", pipe)
        output = format_record(IGT(morphemes="ev-de " * 50, glosses="home-LOC " * 50))
    assert len(output.splitlines()) == 2


@pytest.mark.parametrize(
    ("form", "cells"),
    [
        ("e\u0301\u0331", 1),
        ("q\u0313ʷ", 2),
        ("犬が", 4),
        (unicodedata.normalize("NFD", "한글"), 4),
        ("a\u200db", 2),
    ],
)
def test_padding_uses_terminal_cell_width(form, cells):
    forms, _ = format_record(IGT(morphemes=f"{form} b", glosses="lengthy B"), 80).splitlines()
    assert forms == form + " " * (9 - cells) + "b"


def test_right_to_left_words_keep_their_columns():
    forms, glosses = format_record(IGT(morphemes="בית גדול", glosses="house big"), 80).splitlines()
    assert (forms, glosses) == ("\u200eבית\u200e    \u200eגדול\u200e", "house  big")


def test_a_sentence_with_every_gloss_withheld_keeps_its_columns():
    assert (
        format_record(IGT(morphemes="a-b c", glosses="***-*** ***")) == "a-b      c\n***-***  ***"
    )


def test_control_characters_are_escaped():
    record = IGT(morphemes="a\x1b[2Jb c", glosses="x\x07 y", translation="one\r\ntwo\x9b\u202e")
    assert format_record(record, 80).splitlines() == [
        r"a\x1b[2Jb  c",
        r"x\x07      y",
        r"‘one two\x9b’",
    ]


LETTERS = ["a", "b", "犬", "e\u0301", "ש", "\x1b", "\x00", "\udc80", "\u202e"]
words = st.lists(st.sampled_from(LETTERS), min_size=1, max_size=12).map("".join)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=8), st.integers(2, 40))
def test_every_line_fits_and_no_letter_is_lost(pairs, width):
    forms, glosses = map(" ".join, zip(*pairs, strict=True))
    record = IGT(morphemes=forms, glosses=glosses, translation=glosses)
    lines = format_record(record, width).split("\n")
    assert all(0 <= wcswidth(line) <= width for line in lines)
    assert not any(line.startswith("\u0301") for line in lines)
    for letter in "犬ש\u0301":
        assert "".join(lines).count(letter) == (forms + glosses * 2).count(letter)
    assert "".join(lines).encode()
