"""The state of a review session: its files, their texts and the edits made to them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from threading import RLock
from typing import Any, NamedTuple

from ..models.enrichment import MetadataAnnotator
from ..models.inputs import MAX_ALTERNATIVES, Translation
from ..pipeline.document import Document
from ..pipeline.language import IGTLanguage
from ..record.details import Entry
from ..record.editing import RecordEditor, is_annotation_complete, repair_record
from ..record.grams import GramList
from ..record.igt import IGT
from ..record.pos import get_pos_tags
from ..record.provenance.checksums import Tag
from ..util.errors import IGTError
from .autosave import AutosaveThread
from .concordance import Concordance
from .corpus_file import CorpusFile
from .learner import BackgroundTrainer, Page
from .media import Recording, find_recording
from .requests import (
    CellRequest,
    ConflictResolution,
    EditRequest,
    SentenceLocation,
    SentencesRequest,
)
from .view import SentenceViewBuilder, build_display_words

# All the sentences of a page are glossed when it is opened, and the user waits for that.
MAX_PAGE_SIZE = 200


class Text(NamedTuple):
    """Consecutive sentences of one file that belong to the same document."""

    file_index: int
    name: str
    sentence_indices: range

    def get_page_range(self, sentence_index: int) -> range:
        """Return the indices of the sentences on the page that contains `sentence_index`.

        Pages are of about equal size, so that the last one is not much shorter than the others.
        """
        page_count = -(-len(self.sentence_indices) // MAX_PAGE_SIZE)
        page_size = -(-len(self.sentence_indices) // page_count)
        start = (sentence_index - self.sentence_indices.start) // page_size * page_size
        return self.sentence_indices[start : start + page_size]


def split_into_texts(file_index: int, records: Sequence[IGT]) -> list[Text]:
    """Split `records`, the sentences of the file at `file_index`, wherever the document changes."""
    groups = groupby(range(len(records)), lambda index: records[index].document)
    runs = ((name, list(indices)) for name, indices in groups)
    return [Text(file_index, name or "", range(run[0], run[-1] + 1)) for name, run in runs]


JSONObject = dict[str, Any]
_PageKey = tuple[int, range]
"""The index of a file, and the indices of the sentences on one of its pages."""


class Session:
    """The files under review, with their model and indexes. Callers must hold `lock`.

    files: The editable files.
    read_only_records: More training data, from files that cannot be written back.
    nlp, retrain, lexicon: As for BackgroundTrainer.
    """

    def __init__(
        self,
        files: Sequence[CorpusFile],
        nlp: IGTLanguage,
        read_only_records: Sequence[IGT] = (),
        *,
        retrain: bool,
        lexicon: Sequence[Entry] = (),
    ) -> None:
        self._read_only_records = read_only_records
        self.files, self.lock = files, RLock()
        self.trainer = BackgroundTrainer(nlp, self.lock, retrain=retrain, lexicon=lexicon)
        self.change_count = 0
        """The number of edits and reloads so far, from which a page detects that it is stale."""
        self._model_glosses = _list_model_glosses(nlp)
        with self.lock:
            self._rebuild_indexes()
        self._autosave = AutosaveThread(files, self.lock, self._rebuild_indexes)

    def close(self) -> None:
        """Save the pending edits and stop autosaving. The caller must not hold `lock`."""
        self._autosave.close()

    def _rebuild_indexes(self) -> None:
        """Index every file, at startup and after another program has changed one."""
        self.texts: list[Text] = []
        self.complete_flags = [
            list(map(is_annotation_complete, file.records)) for file in self.files
        ]
        """Whether each sentence needs no more work, by file index and sentence index."""
        self.concordance = Concordance()
        self.concordance.add_external_glosses(self._model_glosses)
        for file_index, file in enumerate(self.files):
            self.texts += split_into_texts(file_index, file.records)
            for sentence_index, record in enumerate(file.records):
                self.concordance.update_counts(file_index, sentence_index, record)
        self._notify_change(None)

    def _notify_change(self, page_key: _PageKey | None) -> None:
        """Count a change on the page `page_key`, or anywhere if None, and tell the trainer."""
        self.change_count += 1
        self.trainer.invalidate_document(page_key)
        complete_count = len(self._read_only_records) + sum(map(sum, self.complete_flags))
        self.trainer.train_if_needed(complete_count, self._list_records)

    def _list_records(self, excluded_page: _PageKey = (0, range(0))) -> list[IGT]:
        editable_records = (
            record
            for file_index, file in enumerate(self.files)
            for sentence_index, record in enumerate(file.records)
            if file_index != excluded_page[0] or sentence_index not in excluded_page[1]
        )
        return [*self._read_only_records, *editable_records]

    def find_text(self, file_index: int, sentence_index: int) -> Text:
        """Return the text that contains a sentence.

        Raises IGTError if there is no such sentence, as after the file was shortened.
        """
        for text in self.texts:
            if text.file_index == file_index and sentence_index in text.sentence_indices:
                return text
        raise IGTError("That sentence is no longer in its file. Choose a text from the list.")

    def _get_page_range(self, file_index: int, sentence_index: int) -> range:
        return self.find_text(file_index, sentence_index).get_page_range(sentence_index)

    def _get_document(self, file_index: int, page_range: range) -> Document | None:
        key = file_index, page_range
        records = self.files[file_index].records[page_range.start : page_range.stop]
        return self.trainer.get_document(Page(key, records, lambda: self._list_records(key)))

    def get_page(self, location: SentenceLocation) -> JSONObject:
        """Return the page that contains the sentence at `location`, without running the model."""
        text = self.find_text(location.file, location.sentence)
        page_range = text.get_page_range(location.sentence)
        return {
            "name": text.name,
            "start": text.sentence_indices.start,
            "stop": text.sentence_indices.stop,
            "epoch": self.files[location.file].epoch,
            "sentences": [self._build_view(location.file, index) for index in page_range],
        }

    def gloss_sentences(self, request: SentencesRequest) -> JSONObject:
        """Return the views of the requested sentences, with guesses that reflect every edit.

        A sentence that is not on the same page as the first one is left out.
        """
        file_index, docs = request.file, {}
        page_range = self._get_page_range(file_index, request.sentences[0])
        indices = [index for index in dict.fromkeys(request.sentences) if index in page_range]
        if incomplete := [index for index in indices if not self.complete_flags[file_index][index]]:
            document = self._get_document(file_index, page_range)
            offsets = [index - page_range.start for index in incomplete]
            predictions = document.gloss_sentences(offsets) if document else ()
            docs = dict(zip(incomplete, predictions, strict=False))
        views = [self._build_view(file_index, index, docs.get(index)) for index in indices]
        return {"sentences": views, "edits": self.change_count}

    def _build_view(self, file_index: int, sentence_index: int, doc: Any = None) -> JSONObject:
        """Return the page's data for one sentence, with the guesses of `doc` if it is given."""
        file, recording = self.files[file_index], self.locate_recording(file_index, sentence_index)
        record = file.records[sentence_index]
        words = build_display_words(record, doc)
        tags = self._predict_tags(doc._.igt if doc else record, len(words))
        return {
            "number": sentence_index,
            "version": file.get_version(sentence_index),
            "clip": recording and {"name": recording.path.name, "times": recording[1:]},
            **_get_view_builder(self.trainer.nlp).build_view(record, words, tags),
        }

    def _predict_tags(self, record: IGT, word_count: int) -> list[Tag] | None:
        """Return each word's manual or guessed part of speech.

        Return None if the corpus has no parts of speech, or those of `record` do not fit its words.
        """
        annotator = self.trainer.get_annotator()
        if not word_count or not (record.pos or annotator.tagger):
            return None
        if not record.is_glossed:
            return None if record.pos else [Tag()] * word_count
        return get_pos_tags(annotator.annotate_record(record, Translation(), self.grams))

    @property
    def grams(self) -> GramList:
        """The grammatical labels that the current model recognizes."""
        return self.trainer.nlp.resources.conventions.grams

    def _add_word_details(self, record: IGT, is_approved: bool) -> IGT:
        """Return `record` with details from the corpus, and guessed ones only if `is_approved`."""
        annotator = self.trainer.get_annotator()
        if not annotator or record.problem or not record.is_glossed:
            return record
        annotator = annotator if is_approved else MetadataAnnotator(annotator.memory)
        return replace(
            record, details=annotator.annotate_record(record, Translation(), self.grams).details
        )

    def locate_recording(self, file_index: int, sentence_index: int) -> Recording | None:
        """Return the recording of a sentence, or None if there is none beside its file."""
        file = self.files[file_index]
        return find_recording(file.records[sentence_index], file.target.parent)

    def apply_edit(self, edit: EditRequest) -> JSONObject:
        """Apply `edit`, and return the sentence once the edit is durable in the journal.

        If another program has moved the sentence, the result has its new index and a new `epoch`.
        Raises StaleError if the sentence has changed since the page showed it.
        """
        file = self.files[edit.file]
        index = file.locate_version(edit.sentence, edit.version)
        other_indices = edit.prefetch_indices if edit.version >= file.epoch else []
        old_record, suggested_spelling = file.records[index], None
        if edit.action == "go back":
            file.restore_version(index, edit.to_version)
        elif (new_record := self._edit_record(old_record, edit)) is not old_record:
            suggested_spelling = self._suggest_spelling(edit)
            new_record = self._add_word_details(new_record, edit.action == "approve")
            file.apply_edit(index, new_record, allow_loss=edit.allow_loss)
        if file.records[index] is not old_record:
            self._propagate_edit(edit.file, index, old_record)
        request = SentencesRequest(file=edit.file, sentences=[index, *other_indices])
        return self.gloss_sentences(request) | {"slip": suggested_spelling, "epoch": file.epoch}

    def _propagate_edit(self, file_index: int, sentence_index: int, old_record: IGT) -> None:
        """Request a save, and update the indexes and the trainer, after a sentence has changed."""
        self._autosave.request_save(self.files[file_index])
        new_record = self.files[file_index].records[sentence_index]
        self.concordance.update_counts(file_index, sentence_index, old_record, -1)
        self.concordance.update_counts(file_index, sentence_index, new_record)
        self.complete_flags[file_index][sentence_index] = is_annotation_complete(new_record)
        self._notify_change((file_index, self._get_page_range(file_index, sentence_index)))

    def _edit_record(self, record: IGT, edit: EditRequest) -> IGT:
        """Return the result of `edit` on `record`. Nothing is stored."""
        if edit.action == "mend":
            return repair_record(record, edit.text, edit.morphemes, edit.glosses or "")
        if edit.action == "translate":
            is_same = edit.text.split() == (record.translation or "").split()
            return record if is_same else replace(record, translation=edit.text.strip() or None)
        conventions = self.trainer.nlp.resources.conventions
        editor = RecordEditor(record, [word.editor_word for word in edit.words], conventions)
        if edit.action == "approve":
            return editor.approve_all([word.tag for word in edit.words if word.tag is not None])
        if edit.action == "tag":
            return editor.set_pos_tag(edit.word, edit.text)
        if edit.action == "gloss":
            return editor.set_gloss(edit.word, edit.morpheme_index or 0, edit.text)
        if edit.action == "segment":
            return editor.set_segmentation(edit.word, edit.text, edit.glosses)
        if edit.action == "join":
            return editor.join_words(edit.word)
        return editor.clear_annotation(edit.word, edit.morpheme_index)

    def _suggest_spelling(self, edit: EditRequest) -> str | None:
        """Return the established spelling if `edit` sets a gloss that looks misspelled."""
        if edit.action != "gloss":
            return None
        form = edit.words[edit.word].editor_word.word.morphemes[edit.morpheme_index or 0].form
        return self.concordance.suggest_spelling(form, edit.text, self.grams)

    def predict_alternatives(self, cell: CellRequest) -> Iterable[tuple[str, str, float]]:
        """Yield (form, glosses, probability) for each other segmentation of the word at `cell`."""
        alternatives = [pair for pair in cell.words[cell.word].alternatives if pair[0]]
        if not (alternatives := alternatives[:MAX_ALTERNATIVES]):
            return
        page_range = self._get_page_range(cell.file, cell.sentence)
        if not (document := self._get_document(cell.file, page_range)):
            return
        # Every word's segmentation is given, so the model only has to predict the glosses.
        record = self.files[cell.file].records[cell.sentence]
        forms = [word.form for word in cell.words]
        lines = (
            " ".join([*forms[: cell.word], form, *forms[cell.word + 1 :]])
            for form, _ in alternatives
        )
        variants = [
            IGT(text=record.text, morphemes=line, translation=record.translation) for line in lines
        ]
        docs = document.predict_variants(cell.sentence - page_range.start, variants)
        for (form, probability), doc in zip(alternatives, docs, strict=True):
            words = doc._.words[cell.word : cell.word + len(form.split())]
            yield form, " ".join(word.glosses for word in words), probability

    def resolve_conflicts(self, resolution: ConflictResolution) -> None:
        """Apply or discard the edits of one conflict, or of all the file's conflicts.

        Raises IGTError if the page's list of conflicts is stale.
        """
        file, conflict_index = self.files[resolution.file], resolution.conflict_index
        if (resolution.epoch, resolution.conflict_count) != (file.epoch, len(file.conflicts)):
            raise IGTError("The list of conflicts has changed. Check it and choose again.")
        selected = file.conflicts if conflict_index is None else [file.conflicts[conflict_index]]
        for conflict in list(selected):
            index = conflict.sentence_index
            if not resolution.restore:
                file.resolve_conflict(conflict, use_ours=False)
            elif index is not None:
                old_record = file.records[index]
                file.resolve_conflict(conflict, use_ours=True, allow_loss=resolution.allow_loss)
                self._propagate_edit(resolution.file, index, old_record)


@lru_cache(1)  # The builder is reused because it caches the HTML of each gloss.
def _get_view_builder(nlp: IGTLanguage) -> SentenceViewBuilder:
    return SentenceViewBuilder(nlp.resources.conventions.grams)


def _list_model_glosses(nlp: IGTLanguage) -> list[tuple[str, str]]:
    """Return the (form, gloss) pairs in the training vocabulary and the lexicon of `nlp`."""
    lexicon = nlp.corrections.lexicon.glosses.items()
    lexicon_pairs = [(key.strip("-"), gloss) for key, glosses in lexicon for gloss in glosses]
    return [*nlp.resources.vocabulary.glosses.items(), *lexicon_pairs]
