"""Edits to Toolbox files change only cells and column widths."""

from dataclasses import replace
from textwrap import dedent

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.formats.toolbox.record import Record
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record

SENTENCE = r"""
    \ref 1
    \tx Evden      geldi       ya
    \mot evden      geldi       ya
    \mb ev    -den gel    -di  ya
    \ge house -ABL come   -PST EMPH
    \gn Haus  -ABL kommen -PRT doch
    \ps n     -sfx v      -sfx prt
    \nt not yet checked
    \ft He came from home.
"""
WRAPPED = r"""
    \ref 1
    \tx evden      gel
    \mb ev    -den gel
    \ge house -ABL come
    \gn Haus  -ABL kommen

    \tx di  ya
    \mb di  ya
    \ge PST EMPH
    \gn PRT doch

    \ft He came from home.
"""


def make_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


def format_file(text):
    return dedent(text).lstrip("\n")


@pytest.fixture
def apply_edits(tmp_path):
    """Return a function that saves each edit to the first record, and returns the file's text."""

    def apply(text, *edits):
        path = tmp_path / "in.sfm"
        path.write_text(format_file(text), encoding="utf-8")
        for edit in edits:
            first, *others = read(path)
            edited = edit(first)
            write(path, [edited, *others])
            actual = next(read(path))
            assert (actual.morphemes, actual.glosses) == (edited.morphemes, edited.glosses)
        return path.read_text(encoding="utf-8")

    return apply


def test_gloss_that_fits_its_column_changes_one_line(apply_edits):
    actual = apply_edits(SENTENCE, lambda record: make_editor(record).set_gloss(0, 0, "home"))
    assert actual == format_file(SENTENCE).replace("house -ABL", "home  -ABL")


def test_emptied_gloss_is_stored(apply_edits):
    actual = apply_edits(SENTENCE, lambda record: make_editor(record).set_gloss(0, 0, ""))
    assert actual == format_file(SENTENCE).replace("house -ABL", "???   -ABL")


def test_join_keeps_written_words_and_the_columns_of_unread_lines(apply_edits):
    actual = apply_edits(SENTENCE, lambda record: make_editor(record).join_words(1))
    assert actual == format_file(r"""
        \ref 1
        \tx Evden      geldi ya
        \mot evden      geldi ya
        \mb ev    -den gel    -di  -ya
        \ge house -ABL come   -PST -EMPH
        \gn Haus  -ABL kommen -PRT -doch
        \ps n     -sfx v      -sfx -prt
        \nt not yet checked
        \ft He came from home.
    """)


def test_split_indents_the_written_word_and_adds_no_line(apply_edits):
    actual = apply_edits(SENTENCE, lambda record: make_editor(record).set_segmentation(1, "gel di"))
    assert actual == format_file(r"""
        \ref 1
        \tx Evden      geldi       ya
        \mot evden       geldi      ya
        \mb ev    -den gel    di   ya
        \ge house -ABL come   PST  EMPH
        \gn Haus  -ABL kommen PRT  doch
        \ps n     -sfx v      sfx  prt
        \nt not yet checked
        \ft He came from home.
    """)


def test_merged_morphs_combine_their_unread_cells(apply_edits):
    actual = apply_edits(
        SENTENCE, lambda record: make_editor(record).set_segmentation(1, "geldi", "came")
    )
    assert actual == format_file(r"""
        \ref 1
        \tx Evden      geldi       ya
        \mot evden      geldi       ya
        \mb ev    -den geldi       ya
        \ge house -ABL came        EMPH
        \gn Haus  -ABL kommen.PRT  doch
        \ps n     -sfx v.sfx       prt
        \nt not yet checked
        \ft He came from home.
    """)


def test_segmenting_a_cleared_word_reuses_its_unread_cells(apply_edits):
    def clear(record):
        return make_editor(record).clear_annotation(1, None)

    def segment(record):
        return make_editor(record).set_segmentation(1, "gel-di", "come-PST")

    assert "\\gn Haus  -ABL kommen-PRT  doch\n" in apply_edits(SENTENCE, clear)
    assert apply_edits(SENTENCE, clear, segment) == format_file(SENTENCE)


def test_omitted_word_keeps_its_unread_cells_in_their_column(apply_edits):
    actual = apply_edits(SENTENCE, lambda record: make_editor(record).set_segmentation(1, ""))
    assert actual == format_file(r"""
        \ref 1
        \tx Evden      geldi       ya
        \mot evden      geldi       ya
        \mb ev    -den             ya
        \ge house -ABL             EMPH
        \gn Haus  -ABL kommen -PRT doch
        \ps n     -sfx             prt
        \nt not yet checked
        \ft He came from home.
    """)


def test_join_across_blocks_moves_the_second_word_up(apply_edits):
    actual = apply_edits(WRAPPED, lambda record: make_editor(record).join_words(1))
    assert actual == format_file(r"""
        \ref 1
        \tx evden      gel di
        \mb ev    -den gel    -di
        \ge house -ABL come   -PST
        \gn Haus  -ABL kommen -PRT

        \tx ya
        \mb ya
        \ge EMPH
        \gn doch

        \ft He came from home.
    """)


def test_block_is_removed_when_its_last_word_is_joined(apply_edits):
    actual = apply_edits(WRAPPED, *[lambda record: make_editor(record).join_words(1)] * 2)
    assert actual == format_file(r"""
        \ref 1
        \tx evden      gel di ya
        \mb ev    -den gel     -di  -ya
        \ge house -ABL come    -PST -EMPH
        \gn Haus  -ABL kommen  -PRT -doch

        \ft He came from home.
    """)


def test_join_keeps_a_tag_that_has_drifted_into_the_previous_column(apply_edits):
    text = r"""
        \ref 1
        \tx i    ona      ya
        \mb *i   on  -a   ya
        \ge ***  he  -DAT EMPH
        \ps *** pn   -sfx prt
    """
    assert apply_edits(text, lambda record: make_editor(record).join_words(0)) == format_file(r"""
        \ref 1
        \tx i ona          ya
        \mb *i-   on  -a   ya
        \ge ***-  he  -DAT EMPH
        \ps ***- pn   -sfx prt
    """)


def test_join_keeps_a_pause_in_its_position(apply_edits):
    text = r"""
        \ref 1
        \tx gel  <p:> di
        \mb gel  <p:> di
        \ge come <p:> PST
    """
    actual = apply_edits(text, lambda record: make_editor(record).join_words(0))
    assert actual.splitlines()[1:] == [
        "\\tx gel <p:> di",
        "\\mb gel  <p:> -di",
        "\\ge come <p:> -PST",
    ]


def test_repair_changes_only_the_gloss_line(apply_edits):
    def realign_glosses(record):
        assert record.problem
        return repair_record(record, record.text, record.morphemes, "house-ABL come-PST EMPH")

    text = SENTENCE.replace("come   -PST EMPH", "come   -PST EMPH   PH")
    assert apply_edits(text, realign_glosses) == format_file(SENTENCE)


def test_new_text_and_translation_keep_the_analysis(apply_edits):
    def edit(record):
        return replace(record, text="Evden geldi ya!", translation="He did come.")

    expected = format_file(SENTENCE).replace("ya\n\\mot", "ya!\n\\mot")
    assert apply_edits(SENTENCE, edit) == expected.replace("He came from home.", "He did come.")


def test_unpadded_block_stays_unpadded(apply_edits):
    text = r"""
        \ref 1
        \tx evden geldi ya
        \mb ev-den gel-di ya
        \ge house-ABL come-PST EMPH
        \gn Haus-ABL kommen-PRT doch
        \ot evden o geldi
    """
    assert apply_edits(text, lambda record: make_editor(record).join_words(1)) == format_file(r"""
        \ref 1
        \tx evden geldi ya
        \mb ev-den gel-di-ya
        \ge house-ABL come-PST-EMPH
        \gn Haus-ABL kommen-PRT-doch
        \ot evden o geldi
    """)


def test_cleared_gloss_does_not_select_another_gloss_line(apply_edits):
    text = "\\ref 1\n\\tx ev geldi\n\\mb ev gel-di\n\\ge house come-PST\n\\gn Haus kommen-PRT\n"
    actual = apply_edits(text, lambda record: make_editor(record).clear_annotation(0, 0))
    assert actual == text.replace("house", "***")


def test_utf8_bytes_survive_in_a_file_read_as_latin1(tmp_path):
    path = tmp_path / "in.sfm"
    path.write_text("\\ref 1\n\\mb ev  ya\n\\ge hut EMPH\n\\gn là déjà\n", encoding="utf-8")
    [record] = read(path, encoding="latin-1")
    write(path, [replace(record, glosses="house EMPH")])
    expected = "\\ref 1\n\\mb ev    ya\n\\ge house EMPH\n\\gn là   déjà\n"
    assert path.read_text(encoding="utf-8") == expected


def test_one_patch_parses_only_a_sample_of_a_large_file(tmp_path, monkeypatch):
    path = tmp_path / "in.sfm"
    path.write_text(format_file(SENTENCE) * 2000, encoding="utf-8")
    records, parsed, initialize = list(read(path)), [], Record.__init__
    monkeypatch.setattr(Record, "__init__", lambda *args: parsed.append(initialize(*args)))
    editor = FileEditor(path, records)
    assert editor.render() == path.read_bytes()
    assert not parsed
    editor.set_record(0, editor.patch_record(make_editor(records[0]).set_gloss(0, 0, "big.house")))
    assert b"\\ge big.house -ABL" in editor.render()
    assert len(parsed) < 250


def test_new_file_names_the_language_of_spanish_glosses(tmp_path, caplog):
    record = IGT(
        text="mula panta",
        morphemes="mula pan-ta",
        glosses="perro venir-PST",
        auto_glosses="perro ***-***",
        translation="El perro vino a la casa de mi madre.",
    )
    path = tmp_path / "out.sfm"
    write(path, [record])
    markers = [line.split()[0] for line in path.read_text(encoding="utf-8").splitlines() if line]
    assert markers[3:] == ["\\tx", "\\mb", "\\gl_es", "\\ft_es", "\\auto_gl_es", "\\autocrc_gl_es"]
    [actual] = read(path)
    assert actual == record
    assert actual.source.translation_language == "es"
    assert not caplog.text


def test_hyphenated_word_can_be_analysed_as_two_words(apply_edits):
    def analyse(record):
        return replace(record, morphemes="o gel di", glosses="he come PST")

    assert apply_edits("\\ref 1\n\\tx o gel-di\n\\mot o gel-di\n", analyse) == format_file(r"""
        \ref 1
        \tx o  gel-di
        \mot o   gel-di
        \mb o  gel     di
        \ge he come    PST
    """)


def test_a_dash_between_words_does_not_join_their_tags(tmp_path):
    path = tmp_path / "dash.sfm"
    path.write_text("\\ref 1\n\\tx le  - a\n\\mb le  - a\n\\ge FOC - 3SG\n\\ps prt - pron\n")
    assert next(read(path)).pos == "prt - pron"
