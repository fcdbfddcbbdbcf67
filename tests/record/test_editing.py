"""The edits of the review page, and their round trip through each format."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record
from spacy_igt.record.leipzig import join_morphemes
from support.elan import LAYOUTS, build_eaf
from support.examples import get_example_count
from support.formats import count_xml_contents, round_trip
from support.paths import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


def make_editor(record, displayed=None):
    return RecordEditor(record, get_surface_words(displayed or record), Conventions())


def make_guessed_record(morphemes, glosses, **lines):
    return IGT(
        morphemes=morphemes,
        glosses=glosses,
        auto_morphemes=morphemes,
        auto_glosses=glosses,
        **lines,
    )


def test_edit_does_not_store_displayed_guesses():
    raw = IGT(text="Inuga hoeta")
    displayed = make_guessed_record("inu-ga hoe-ta", "dog-NOM bark-PST", text=raw.text)
    edited = make_editor(raw, displayed).set_gloss(0, 0, "small hound")
    assert (edited.morphemes, edited.glosses) == ("inu-ga hoeta", "small.hound-*** ***")
    assert [word.guessed for word in edited.words] == [False, True]
    assert make_editor(raw, displayed).set_gloss(1, 0, "howl-PRF").glosses == "*** howl-PRF"
    assert make_editor(raw, displayed).approve_all() == IGT(
        text=raw.text, morphemes=displayed.morphemes, glosses=displayed.glosses
    )


def test_edit_preserves_stored_guesses():
    saved = make_guessed_record("inu-ga hoe-ta", "dog-NOM bark-PST")
    edited = make_editor(saved, make_guessed_record("inu-ga hoe-ta", "cat-NOM cry-PST")).set_gloss(
        0, 1, "SBJ"
    )
    assert (edited.glosses, edited.auto_glosses) == ("dog-SBJ bark-PST", "dog-*** bark-PST")


def test_manual_glosses_follow_their_morphemes():
    record = IGT(text="Inugato  da", morphemes="inu-gato   da", glosses="dog-X      COP")
    assert make_editor(record).set_segmentation(0, "inu-ga=to").glosses == "dog-X=***      COP"
    assert make_editor(record).join_words(0).glosses == "dog-X-COP"
    split = make_editor(record).set_segmentation(0, "inu gato")
    assert (split.glosses, split.wordforms) == ("dog X COP", ("Inu", "gato", "da"))


def test_invalid_edit_raises_with_its_reason():
    record = IGT(morphemes="inu .", glosses="dog .")
    with pytest.raises(IGTError, match="No word follows"):
        make_editor(record).join_words(0)
    with pytest.raises(IGTError, match="at least one word"):
        make_editor(record).set_segmentation(0, " ")
    with pytest.raises(IGTError, match="Punctuation takes no gloss"):
        make_editor(record).set_gloss(1, 0, "stop")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    directory = tmp_path_factory.mktemp("layouts")
    for index, layout in enumerate(LAYOUTS.values()):
        (directory / f"{index}.eaf").write_text(build_eaf(layout), "utf-8")
    fixture_names = (
        "story.flextext",
        "toolbox/market.sfm",
        "cldf/examples.csv",
        "files-0.2.0/glossed.txt",
    )
    paths = [*sorted(directory.iterdir()), *(FIXTURES / name for name in fixture_names)]
    return [(path.suffix, list(read(path))) for path in paths].copy  # A short repr.


EDITS = [
    lambda record_editor, index, form: record_editor.set_gloss(index, 0, "new"),
    lambda record_editor, index, form: record_editor.set_segmentation(
        index, f"{form[0]}-{form[1:]}"
    ),
    lambda record_editor, index, form: record_editor.set_segmentation(
        index, f"{form[0]} {form[1:]}"
    ),
    lambda record_editor, index, form: record_editor.set_segmentation(index, f"zed {form}"),
    lambda record_editor, index, form: record_editor.set_segmentation(index, f"{form} zed"),
    lambda record_editor, index, form: record_editor.join_words(index),
    lambda record_editor, index, form: record_editor.clear_annotation(index, None),
    lambda record_editor, index, form: record_editor.clear_annotation(index, 0),
]


@settings(max_examples=get_example_count(quick=150, full=400))
@given(st.data())
def test_random_edits_round_trip_in_the_source_format(corpora, tmp_path_factory, data):
    directory, files = tmp_path_factory.mktemp("edits"), corpora()
    suffix, records = files[data.draw(st.integers(0, len(files) - 1))]
    sentence_index = data.draw(
        st.sampled_from([index for index, candidate in enumerate(records) if not candidate.problem])
    )
    record = records[sentence_index]
    for apply_edit in data.draw(st.lists(st.sampled_from(EDITS), min_size=1, max_size=3)):
        words = [surface_word.word for surface_word in get_surface_words(record)]
        word_index = data.draw(st.integers(0, len(words) - 1))
        form, has_next = (
            join_morphemes(words[word_index].form),
            words[word_index + 1 :] and not words[word_index + 1].punctuation,
        )
        if form.isalpha() and form[1:] and (has_next or apply_edit is not EDITS[5]):
            record = apply_edit(make_editor(record), word_index, form)
    record = replace(record, translation="A new one.")
    reloaded = round_trip(
        directory, suffix, [*records[:sentence_index], record, *records[sentence_index + 1 :]]
    )
    assert get_translation_and_manual_glosses(
        reloaded.pop(sentence_index)
    ) == get_translation_and_manual_glosses(record)
    others = [other for index, other in enumerate(records) if index != sentence_index]
    assert [(other.text, other.glosses) for other in reloaded] == [
        (other.text, other.glosses) for other in others
    ]


def get_translation_and_manual_glosses(record):
    morphemes = (morpheme for word in record.words for morpheme in word.morphemes)
    return record.translation, [
        morpheme.gloss for morpheme in morphemes if morpheme.gloss and not morpheme.guessed
    ]


@pytest.mark.parametrize("name", ["story.flextext", "toolbox.eaf"])
def test_split_preserves_the_annotation_of_other_words(tmp_path, name):
    path = FIXTURES / name
    if name.endswith(".eaf"):
        (path := tmp_path / name).write_text(build_eaf(LAYOUTS["toolbox"]), "utf-8")
    first, *others = read(path)
    word, output_path = first.words[0], tmp_path / f"out{path.suffix}"
    write(output_path, [make_editor(first).set_segmentation(0, f"zed {word.form}"), *others])
    lost = {text for _, text in count_xml_contents(path) - count_xml_contents(output_path)}
    assert next(read(output_path)).words[0].form == "zed"
    assert lost <= {"", first.wordforms[0]}


@pytest.mark.parametrize("suffix", [".txt", ".sfm", ".eaf", ".flextext", ".csv", ".jsonl"])
def test_repair_removes_the_stored_fault(tmp_path, suffix):
    broken = IGT(text="Inuga hoeta", morphemes="inu-ga hoe-ta", glosses="dog bark-PST")
    (reloaded,) = round_trip(tmp_path, suffix, [broken])
    (reloaded,) = round_trip(
        tmp_path,
        suffix,
        [repair_record(reloaded, reloaded.text, "inu-ga hoe-ta", "dog-NOM bark-PST")],
    )
    assert (reloaded.glosses, reloaded.problem) == ("dog-NOM bark-PST", None)
    assert "dog bark" not in (tmp_path / f"out{suffix}").read_text("utf-8")
