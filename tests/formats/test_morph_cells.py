"""Converting between a record's words and cells that hold one morph each."""

import pytest

from spacy_igt import IGT
from spacy_igt.formats.common.cells import (
    Cell,
    Granularity,
    SurfaceFormIndex,
    TieredWord,
    build_record_from_words,
    build_word_cells,
)


@pytest.mark.parametrize("grain", list(Granularity))
@pytest.mark.parametrize("glosses", ["dog-??? ***", "???-*** ???", "???-??? sleep"])
def test_emptied_gloss_survives_conversion_to_cells_and_back(grain, glosses):
    record = IGT(text="tavuna mir", morphemes="tavu-na mir", glosses=glosses)
    words = [
        TieredWord(tuple(build_word_cells(word, grain, SurfaceFormIndex())), grain)
        for word in record.words
    ]
    assert build_record_from_words(words, record.text).glosses == glosses


@pytest.mark.parametrize(
    ("separator", "gloss", "expected"),
    [
        ("-", "-", ("\u2011", "\u2011")),
        ("--", "-", ("\u2011\u2011", "\u2011")),
        ("=", "=", ("꞊", "꞊")),
        ("~", "~", ("∼", "∼")),
        ("–", "–", ("‒", "‒")),
        ("-", "LINK", ("\u2011", "LINK")),
        ("-", "", ("\u2011", None)),
    ],
)
def test_separator_only_morph_keeps_its_form_and_gloss(separator, gloss, expected):
    cells = (Cell("tavu", "dog"), Cell(separator, gloss), Cell("-na", "-PL"))
    (word,) = build_record_from_words([TieredWord(cells, Granularity.MORPH, "tavuna")], None).words
    actual = [(morpheme.form, morpheme.gloss) for morpheme in word.morphemes]
    assert actual == [("tavu", "dog"), expected, ("na", "PL")]
