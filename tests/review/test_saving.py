"""Saving, merging and recovery in the review, without a browser."""

import errno
import os
import shutil
import tempfile
from dataclasses import replace

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.record.editing import RecordEditor, repair_record
from spacy_igt.review.corpus_file import StaleError
from spacy_igt.review.journal import EditState
from spacy_igt.util.errors import FormatError, IGTError
from support.paths import FIXTURES
from support.saving import OfflineReview

STORY = [
    IGT(text="Kedi geldi", morphemes="kedi gel-di", glosses="cat come-PST", translation="It came."),
    IGT(text="Evde su", morphemes="ev-de su", glosses="house-LOC water", translation="Water here."),
    IGT(text="Kitap", morphemes="kitap", glosses="book", translation="A book."),
]
SUFFIXES = [".txt", ".sfm", ".csv", ".jsonl", ".flextext", ".eaf", ".xml", ".conllu", ".spacy"]


@pytest.fixture
def story(tmp_path):
    write(tmp_path / "texts" / "story.txt", STORY)
    return tmp_path / "texts" / "story.txt"


@pytest.fixture(params=SUFFIXES)
def any_story(request, tmp_path):
    write(tmp_path / f"story{request.param}", STORY)
    return tmp_path / f"story{request.param}"


def read_glosses(path):
    return [record.glosses for record in read(path)]


def replace_text(path, old, new):
    content = path.read_text("utf-8")
    assert old in content
    path.write_text(content.replace(old, new, 1), "utf-8")


def save_gloss(path, sentence_index, gloss):
    with OfflineReview(path) as review:
        review.set_gloss(sentence_index, 0, 0, gloss)
        review.save()


@pytest.mark.parametrize(
    "edit",
    [
        (RecordEditor.set_gloss, 0, 0, "House"),
        (RecordEditor.set_gloss, 0, 0, "hóuse"),
        (RecordEditor.set_gloss, 0, 0, ""),
        (RecordEditor.set_segmentation, 0, "ev=de"),
        (RecordEditor.set_segmentation, 0, "év-de"),
        (RecordEditor.join_words, 0),
        (RecordEditor.clear_annotation, 0, None),
        (RecordEditor.set_pos_tag, 1, "n"),
    ],
    ids=lambda edit: f"{edit[0].__name__}{edit[1:]}",
)
def test_an_overwritten_edit_is_a_conflict_until_resolved(any_story, edit):
    old_content = any_story.read_bytes()
    with OfflineReview(any_story) as review:
        review.edit(1, *edit)
        review.save()
    edited_records = list(read(any_story))
    assert any_story.read_bytes() != old_content
    with OfflineReview(any_story) as review:
        assert review.get_conflict_indices() == []
        any_story.write_bytes(old_content)
        review.save()
        assert review.get_conflict_indices() == [1]
        assert any_story.read_bytes() == old_content
    with OfflineReview(any_story) as review:
        assert review.get_conflict_indices() == [1]
        review.resolve_conflicts(use_ours=True)
    assert list(read(any_story)) == edited_records
    with OfflineReview(any_story) as review:
        assert review.get_conflict_indices() == []


def test_undo_restores_the_exact_bytes(any_story):
    with OfflineReview(any_story) as review:
        old_content = review.file.snapshot.editor.render()
        review.edit(1, RecordEditor.join_words, 0)
        review.save()
        review.file.restore_version(1, review.file.epoch)
        review.save()
    assert any_story.read_bytes() == old_content


def test_a_killed_review_recovers_its_acknowledged_edits(any_story):
    with OfflineReview(any_story) as review:
        review.set_gloss(2, 0, 0, "tome")
        review.set_translation(0, "The cat came.")
    assert read_glosses(any_story)[2] == "book"
    with OfflineReview(any_story) as review:
        assert review.file.recovered_indices == [0, 2]
        review.save()
    assert read_glosses(any_story)[2] == "tome"
    assert next(read(any_story)).translation == "The cat came."


def test_overwritten_edits_of_several_runs_merge_with_a_new_translation(story):
    old_content = story.read_text("utf-8")
    save_gloss(story, 0, "kitten")
    save_gloss(story, 2, "tome")
    story.write_text(old_content.replace("It came.", "It arrived."), "utf-8")
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == [0, 2]
        review.resolve_conflicts(use_ours=True)
    assert read_glosses(story) == ["kitten come-PST", "house-LOC water", "tome"]
    assert next(read(story)).translation == "It arrived."


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_changes_to_different_fields_of_a_sentence_merge(story, is_saved_first):
    with OfflineReview(story) as review:
        review.set_gloss(1, 0, 0, "home")
        if is_saved_first:
            review.save()
        replace_text(story, "Water here.", "There is water.")
        replace_text(story, "LOC water", "INE juice")
        review.save()
        assert review.get_conflict_indices() == []
    merged = list(read(story))[1]
    assert (merged.glosses, merged.translation) == ("home-INE juice", "There is water.")


def test_changes_to_one_field_conflict_and_leave_the_file_unchanged(story):
    with OfflineReview(story) as review:
        review.set_gloss(1, 0, 0, "home")
        replace_text(story, "house-LOC water", "hut-LOC juice")
        review.save()
        assert review.get_conflict_indices() == [1]
        assert read_glosses(story)[1] == "hut-LOC juice"
        review.resolve_conflicts(use_ours=True)
    assert read_glosses(story)[1] == "home-LOC juice"


def test_a_discarded_conflict_does_not_return(story):
    old_content = story.read_bytes()
    save_gloss(story, 0, "kitten")
    story.write_bytes(old_content)
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == [0]
        review.resolve_conflicts(use_ours=False)
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == []
    assert story.read_bytes() == old_content


def test_a_gloss_reverted_in_a_later_run_does_not_conflict(story):
    save_gloss(story, 0, "kitten")
    save_gloss(story, 0, "cat")
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == []


def test_an_outside_change_made_after_reading_the_edit_does_not_conflict(story):
    save_gloss(story, 0, "kitten")
    save_gloss(story, 2, "tome")
    replace_text(story, "kitten", "tomcat")
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == []
    assert read_glosses(story)[0] == "tomcat come-PST"


def test_guesses_added_outside_do_not_conflict(story, nlp):
    write(story, [IGT(text="Kedi geldi"), IGT(text="Çocuklar geldi")], force=True)
    save_gloss(story, 0, "kitten")
    with OfflineReview(story) as review:
        review.set_gloss(1, 0, 0, "youth")
        write(story, nlp.pipe(read(story)))
        review.save()
        assert review.get_conflict_indices() == []
    assert read_glosses(story) == ["kitten come-PST", "youth come-PST"]


@pytest.mark.parametrize("new_path", ["texts/tale.txt", "done/story.txt", "texts/done/tale.txt"])
@pytest.mark.parametrize("is_edited_first", [False, True])
def test_edits_follow_a_renamed_file(story, tmp_path, new_path, is_edited_first):
    new_path = tmp_path / new_path
    new_path.parent.mkdir(exist_ok=True)
    with OfflineReview(story) as review:
        if is_edited_first:
            review.set_gloss(0, 0, 0, "kitten")
            review.save()
        story.rename(new_path)
        review.set_gloss(2, 0, 0, "tome")
        with pytest.raises(FormatError):
            review.save()
        with pytest.raises(IGTError, match="open in another spacy-igt review"):
            OfflineReview(new_path)
    with OfflineReview(new_path) as review:
        review.save()
    assert read_glosses(new_path)[2] == "tome"
    assert not story.exists()


def test_edits_follow_a_renamed_directory(story, tmp_path):
    with OfflineReview(story) as review:
        story.parent.rename(tmp_path / "renamed")
        review.set_gloss(2, 0, 0, "tome")
        with pytest.raises(FormatError):
            review.save()
    assert not story.parent.exists()
    with OfflineReview(tmp_path / "renamed" / story.name) as review:
        review.save()
    assert read_glosses(tmp_path / "renamed" / story.name)[2] == "tome"


@pytest.mark.parametrize("old_count", [3, 40])
def test_edits_follow_a_file_that_was_renamed_and_doubled_in_length(tmp_path, old_count):
    records = [IGT(morphemes=f"k{'a' * index}", glosses="old") for index in range(2 * old_count)]
    write(tmp_path / "old.txt", records[:old_count])
    with OfflineReview(tmp_path / "old.txt") as review:
        review.set_gloss(0, 0, 0, "kitten")
    (tmp_path / "old.txt").unlink()
    write(tmp_path / "new.txt", records)
    with OfflineReview(tmp_path / "new.txt") as review:
        review.save()
    assert read_glosses(tmp_path / "new.txt")[:2] == ["kitten", "old"]


def test_another_text_does_not_adopt_the_journal_of_a_deleted_file(story):
    save_gloss(story, 0, "kitten")
    story.unlink()
    write(story.with_name("other.txt"), [STORY[0], IGT(text="Yok"), IGT(text="Var")])
    with OfflineReview(story.with_name("other.txt")) as review:
        assert review.file.journal.edits == {}


def test_a_stale_page_edits_the_sentence_that_it_shows(story):
    broken = IGT(morphemes="göl-de", glosses="lake", translation="In the lake.")
    write(story, [*read(story), broken])
    with OfflineReview(story) as review:
        version = review.file.get_version(3)
        write(story, [IGT(morphemes="yol", glosses="road"), *read(story)])
        review.save()
        index = review.file.locate_version(3, version)
        review.file.apply_edit(
            index, repair_record(review.file.records[index], "", "göl-de", "lake-LOC")
        )
        review.save()
        with pytest.raises(StaleError):
            review.file.locate_version(3, version)
    assert read_glosses(story)[3:] == ["book", "lake-LOC"]


@pytest.mark.parametrize(("new_text", "expected_index"), [("evden", 1), ("su", None)])
def test_an_edit_is_never_applied_to_a_duplicate_of_its_sentence(story, new_text, expected_index):
    sentences = [IGT(text=text) for text in ("kedi", "evde", "evde", "kitap")]
    write(story, sentences, force=True)
    save_gloss(story, 1, "inside")
    write(story, [sentences[0], IGT(text=new_text), *sentences[2:]], force=True)
    with OfflineReview(story) as review:
        assert review.get_conflict_indices() == [expected_index]


def test_an_edit_follows_a_moved_and_renumbered_duplicate(tmp_path):
    path = tmp_path / "story.sfm"
    sentences = [IGT(text="evet", translation=text) for text in ("Yes.", "Indeed.", "Right.")]
    write(path, sentences)
    with OfflineReview(path) as review:
        review.set_gloss(0, 0, 0, "yes")
        write(path, sentences[::-1])
        review.save()
    assert read_glosses(path) == [None, None, "yes"]


def test_the_journal_is_only_appended_to(story):
    journal_path, contents = story.with_name(".story.txt.review"), [b""]
    for gloss in "kitten", "tomcat", "cat":
        save_gloss(story, 0, gloss)
        contents.append(journal_path.read_bytes())
        assert contents[-1].startswith(contents[-2])
    assert len(set(contents)) == 4


def test_a_damaged_journal_is_reported_with_its_line(story):
    save_gloss(story, 0, "kitten")
    journal_path = story.with_name(".story.txt.review")
    journal_path.write_bytes(b"{}\n" + journal_path.read_bytes())
    with pytest.raises(FormatError, match=r"\.story\.txt\.review:1: the review journal is damaged"):
        OfflineReview(story)


@pytest.mark.skipif(os.name == "nt", reason="compares POSIX permissions")
def test_the_journal_has_the_permissions_of_its_file(story):
    story.chmod(0o600)
    save_gloss(story, 0, "kitten")
    assert story.with_name(".story.txt.review").stat().st_mode & 0o777 == 0o600


def test_the_lock_does_not_depend_on_the_temporary_directory(story, tmp_path, monkeypatch):
    with OfflineReview(story):
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        with pytest.raises(IGTError, match="open in another spacy-igt review"):
            OfflineReview(story)
    assert [path.name for path in story.parent.iterdir()] == ["story.txt"]


def test_an_unencodable_edit_is_not_acknowledged(tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes("\\m çocuk\n".encode("cp1252"))
    with OfflineReview(path, encoding="cp1252") as review:
        with pytest.raises(FormatError, match="cp1252 has no 'ə'"):
            review.set_gloss(0, 0, 0, "kəd")
        assert review.file.records[0].glosses is None
        assert review.file.journal.edits == {}


def test_a_journal_of_version_0_4_0_opens(tmp_path):
    """Never regenerate the fixture. It has one saved, one conflicting and one unsaved change."""
    path = tmp_path / "story.sfm"
    shutil.copy(FIXTURES / "journal-0.4.0" / "story.sfm", path)
    shutil.copy(FIXTURES / "journal-0.4.0" / "journal.json", tmp_path / ".story.sfm.review")
    with OfflineReview(path) as review:
        assert review.file.journal.position == 2
        assert review.file.recovered_indices == [2]
        assert review.get_conflict_indices() == [1]
        review.resolve_conflicts(use_ours=True)
    expected = ["cat ***-***", "house-LOC", "child-PL", None]
    assert read_glosses(path) == expected

    write(path, [replace(record, glosses=None) for record in read(path)])
    with OfflineReview(path) as review:
        assert review.get_conflict_indices() == [0, 1, 2]
        review.resolve_conflicts(use_ours=True)
    assert read_glosses(path) == expected


def test_a_conflict_resolved_during_a_save_is_saved_next(story, monkeypatch):
    with OfflineReview(story) as review:
        review.set_gloss(1, 0, 0, "home")
        replace_text(story, "house-LOC", "hut-LOC")
        review.save()
        review.set_gloss(0, 0, 0, "kitten")
        editor, (conflict,) = review.file.snapshot.editor, review.file.conflicts
        render = editor.render

        def resolve_and_render(records):
            if review.file.conflicts:
                review.file.resolve_conflict(conflict, use_ours=True)
            return render(records)

        with monkeypatch.context() as patches:
            patches.setattr(editor, "render", resolve_and_render)
            review.save()
        review.save()
        assert {edit.state for edit in review.file.journal.edits.values()} == {EditState.SAVED}
    assert read_glosses(story)[:2] == ["kitten come-PST", "home-LOC water"]


def test_a_companion_file_that_could_not_be_written_is_retried(tmp_path, monkeypatch):
    def fail_to_write(companions):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path, lift_path = tmp_path / "story.flextext", tmp_path / "story.new-entries.lift"
    write(path, STORY)
    with OfflineReview(path) as review:
        review.set_gloss(0, 0, 0, "unheard")
        with monkeypatch.context() as patches, pytest.raises(FormatError):
            patches.setattr("spacy_igt.review.autosave.write_companions", fail_to_write)
            review.save()
        assert "unheard" not in lift_path.read_text("utf-8")
        review.save()
    assert "unheard" in lift_path.read_text("utf-8")
