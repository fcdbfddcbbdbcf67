r"""The `\t \m \g \l` format."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt import IGT, read, write
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words

CANONICAL_TEXT = (
    "\\t Inuga.\n\\m inu-ga\n\\p N-X\n\\g dog-NOM\n\\l A dog.\n\n\\t Neko\n\\m neko\n\\g\n\\l Cat\n"
)
RECORDS = [
    IGT(text="Inuga.", morphemes="inu-ga", pos="N-X", glosses="dog-NOM", translation="A dog."),
    IGT(text="Neko", morphemes="neko", translation="Cat"),
]
VARIANTS = {
    "clean": CANONICAL_TEXT,
    "BOM and CRLF": "\ufeff" + CANONICAL_TEXT.replace("\n", "\r\n"),
    "CR": CANONICAL_TEXT.replace("\n", "\r"),
    "capitals": CANONICAL_TEXT.replace("\\t", "\\T").replace("\\g", "\\G"),
    "tabs": CANONICAL_TEXT.replace("\\m ", "\\m\t"),
    "indented": CANONICAL_TEXT.replace("\\", "  \\").replace("\n", " \n"),
    "title": "My corpus\n\n" + CANONICAL_TEXT,
    "comments": CANONICAL_TEXT.replace("\\l", "# check\n\\l"),
    "no blank lines": CANONICAL_TEXT.replace("\n\n", "\n"),
    "double spaced": CANONICAL_TEXT.replace("\n", "\n\n"),
    "a stray blank line": CANONICAL_TEXT.replace("\\m inu", "\n\\m inu"),
    "no last line end": CANONICAL_TEXT.rstrip(),
    "wrapped": CANONICAL_TEXT.replace("A dog.", "A\n  dog."),
    "other markers": CANONICAL_TEXT.replace("\\l", "\\nt a note\n\\l"),
    "translation first": CANONICAL_TEXT.replace("\\l Cat\n", "").replace(
        "\\t Neko", "\\l Cat\n\\t Neko"
    ),
}


@pytest.fixture
def write_input(tmp_path):
    def save(text):
        (tmp_path / "in.txt").write_bytes(text.encode())
        return tmp_path / "in.txt"

    return save


@pytest.mark.parametrize("name", VARIANTS)
def test_layout_variants_give_equal_records_and_round_trip(write_input, name):
    path = write_input(VARIANTS[name])
    records = list(read(path))
    assert records == RECORDS
    write(path, records)
    assert path.read_bytes().decode() == VARIANTS[name]


@pytest.mark.parametrize("name", VARIANTS)
def test_glossing_adds_lines_and_changes_no_other(write_input, name):
    path = write_input(VARIANTS[name])
    glossed = [RECORDS[0], replace(RECORDS[1], glosses="cat", auto_glosses="cat")]
    write(
        path,
        [replace(new, source=old.source) for new, old in zip(glossed, read(path), strict=True)],
    )
    assert list(read(path)) == glossed
    removed_lines = set(VARIANTS[name].splitlines()) - set(path.read_bytes().decode().splitlines())
    assert [line.strip().lower() for line in removed_lines] == ["\\g"]


def test_record_location_is_its_first_marked_line(write_input):
    path = write_input("Title\n\n" + CANONICAL_TEXT)
    assert [record.place for record in read(path)] == [f"{path}:3", f"{path}:9"]


def test_text_line_is_not_joined_to_a_dissimilar_morpheme_line(write_input):
    assert list(read(write_input("\\t Inuga\n\n\\m neko\n\\g cat\n"))) == [
        IGT(text="Inuga"),
        IGT(morphemes="neko", glosses="cat"),
    ]


def test_record_without_text_or_morphemes_has_a_problem(write_input):
    assert [
        record.problem for record in read(write_input(CANONICAL_TEXT + "\n\\g cat\n\\l Cat\n"))
    ][2:] == ["no text and no morphemes"]


def test_removing_the_marker_approves_the_guesses(write_input):
    text = "\\t inuga\n\\m inu-ga\n\\g dog-NOM\n\\autom inu-ga\n"
    (guessed,), (approved,) = (
        list(read(write_input(text + "\\auto dog-NOM\n"))),
        read(write_input(text)),
    )
    assert guessed.without_guesses() == IGT(text="inuga")
    assert not approved.without_guesses().words[0].guessed


def test_a_line_break_in_a_value_cannot_start_a_field(tmp_path):
    write(tmp_path / "out.txt", [IGT(text="a", translation="b\n\\g c")])
    assert list(read(tmp_path / "out.txt")) == [IGT(text="a", translation="b \\g c")]


line_texts = st.text("ab-\\#t é", min_size=1, max_size=8).map(str.strip).filter(bool)
optional_lines = st.none() | line_texts
records = st.builds(
    IGT,
    text=line_texts,
    morphemes=optional_lines,
    glosses=optional_lines,
    translation=optional_lines,
)


@given(
    st.lists(
        records | st.builds(IGT, morphemes=line_texts, pos=optional_lines), min_size=1, max_size=4
    )
)
def test_arbitrary_records_round_trip_in_either_order(tmp_path_factory, expected):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    write(path, expected, force=True)
    assert list(read(path)) == expected
    write(path, list(read(path))[::-1])
    assert list(read(path)) == expected[::-1]


ANNOTATED = (
    "\\t evden geldi\n\\m ev-den gel-di\n\\g house-ABL come-PST\n"
    "\\gn Haus-ABL kommen-PRT\n\\role OBL PREDICATE\n\\cyr эвден гелди\n\\nt {}\n\n"
)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            lambda editor: editor.join_words(0),
            "\\m ev-den-gel-di\n\\g house-ABL-come-PST\n"
            "\\gn Haus-ABL-kommen-PRT\n\\role OBL.PREDICATE\n",
        ),
        (
            lambda editor: editor.set_segmentation(1, "gel di"),
            "\\m ev-den gel di\n\\g house-ABL come PST\n"
            "\\gn Haus-ABL kommen PRT\n\\role OBL PREDICATE ***\n",
        ),
        (
            lambda editor: editor.set_segmentation(1, ""),
            "\\m ev-den\n\\g house-ABL\n\\gn Haus-ABL kommen-PRT\n\\role OBL PREDICATE\n",
        ),
    ],
    ids=["join", "split", "omit"],
)
def test_only_lines_with_an_item_for_each_word_follow_word_edits(write_input, edit, expected):
    remainder = ANNOTATED.format("checked") + ANNOTATED.format("ask a speaker")
    path = write_input(ANNOTATED.format("two words") + remainder)
    first, *others = read(path)
    write(path, [edit(RecordEditor(first, get_surface_words(first), Conventions())), *others])
    unchanged = "\\cyr эвден гелди\n\\nt two words\n\n" + remainder
    assert path.read_text(encoding="utf-8") == "\\t evden geldi\n" + expected + unchanged


def test_edit_preserves_the_raw_notation_of_other_words(write_input):
    text = "\\m çık ev‐den ya\n\\G {come out} house‐ABL EMPH\n"
    path = write_input(text)
    [record] = read(path)
    write(path, [replace(record, glosses=record.glosses.replace("EMPH", "Q"))])
    assert path.read_text(encoding="utf-8") == text.replace("EMPH", "Q")


def test_changed_id_is_written_in_place(write_input):
    path = write_input("\\ref old\n\\t ev\n")
    write(path, [replace(record, id="new") for record in read(path)])
    assert path.read_text(encoding="utf-8") == "\\ref new\n\\t ev\n"


def test_unmarked_text_renders_as_marked_text_without_patches(write_input):
    path = write_input("(1) ev-den\nhouse-ABL\n‘from home’\n")
    expected = "\\ref 1\n\\m ev-den\n\\g house-ABL\n\\l from home\n\n"
    assert FileEditor(path, list(read(path))).render().decode() == expected
