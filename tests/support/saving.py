"""A review of one file without its model, page or thread, so that a test controls each save."""

from contextlib import ExitStack
from dataclasses import replace
from threading import RLock

from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words
from spacy_igt.review.autosave import synchronize_file
from spacy_igt.review.journal_storage import lock_for_review
from spacy_igt.review.opening import open_files


class OfflineReview:
    """Edits are acknowledged when a method returns, and reach the file only on `save`."""

    def __init__(self, path, **options):
        with ExitStack() as resources:
            resources.enter_context(lock_for_review(path))
            (self.file,) = open_files([path], options, None, resources)
            self._resources = resources.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """Release the file as a killed process would, without saving."""
        self._resources.close()

    def save(self):
        synchronize_file(self.file, RLock(), lambda: None)

    def edit(self, sentence_index, editor_method, *arguments):
        """Apply `editor_method`, an unbound method of `Editor`, as the page does."""
        record = self.file.records[sentence_index]
        editor = RecordEditor(record, get_surface_words(record), Conventions())
        self.file.apply_edit(sentence_index, editor_method(editor, *arguments))

    def set_gloss(self, sentence_index, word_index, morpheme_index, gloss):
        self.edit(sentence_index, RecordEditor.set_gloss, word_index, morpheme_index, gloss)

    def set_translation(self, sentence_index, translation):
        record = replace(self.file.records[sentence_index], translation=translation)
        self.file.apply_edit(sentence_index, record)

    def get_conflict_indices(self):
        return [conflict.sentence_index for conflict in self.file.conflicts]

    def resolve_conflicts(self, use_ours):
        for conflict in list(self.file.conflicts):
            self.file.resolve_conflict(conflict, use_ours=use_ours)
        self.save()
