"""A correctable text, in which each sentence is glossed with the other sentences as context."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.util import minibatch

from ..models.corrections import Corrections
from ..models.inputs import MAX_SENTENCES, DocumentContext, OccurrenceIndex, Translation
from ..record.igt import IGT
from ..record.leipzig import SEGMENT_PATTERN, normalize_form
from ..record.status import Origin
from ..record.tiers import check_gloss_tier
from ..record.wordforms import get_wordforms
from ..util.errors import AlignmentError, IGTError
from ..util.gc_tuning import raise_gc_threshold
from .document_context import (
    MorphemeGuess,
    build_predicted_context,
    index_manual_annotations,
    index_revisions,
)
from .merging import merge_correction
from .resources import Resources
from .state import SentenceState, get_sentence_state, normalize_translation_line

_BATCH_SIZE = 256
_MIN_PROBABILITY = 0.02

_GuessesBySentence = Mapping[int, Sequence[MorphemeGuess]]


class _Version(NamedTuple):
    """An immutable snapshot of a document after some of its corrections."""

    records: tuple[IGT, ...]
    corrections: Corrections
    """The model's corrections, plus the manual annotation in `records`."""
    manual_occurrences: OccurrenceIndex
    sentence_indices: tuple[int, ...] = ()
    """The sentences that this version learned in addition to its parent's."""
    parent: "_Version | None" = None
    """The version that this one was derived from."""


class Document(Sequence[Doc]):
    """A sequence of glossed Docs for the sentences of one text. Create it with `nlp.document`.

    Sentences are glossed on access, using the other sentences and all corrections so far. A
    document uses the corrections that the model had when it was created, and never modifies the
    model. Threads may share it.
    """

    def __init__(
        self,
        nlp: Any,
        records: Iterable[IGT],
        refresh: bool | None = None,
        learned_records: Container[IGT] = (),
    ) -> None:
        """Learn the manual annotation in `records`. See `IGTLanguage.document` for the other
        parameters.

        learned_records: Records that the model has already learned. They are used only as context.
        """
        self._nlp, self._refresh = nlp, refresh
        self._resources: Resources = nlp.resources
        self._history_lock = Lock()  # Held while a version is derived from the latest one.
        self._translation_cache: dict[str, Translation] = {}
        input_records = tuple(map(_extract_record, records))
        if len(input_records) > MAX_SENTENCES:
            raise IGTError(
                f"Expected at most {MAX_SENTENCES:,} records in a document, "
                f"but got {len(input_records):,}."
            )
        for record in input_records:
            check_gloss_tier(record, nlp.tiers)
        learned_indices = [
            index for index, record in enumerate(input_records) if record in learned_records
        ]
        base_version = _Version(
            input_records,
            self._resources.corrections,
            self._index_annotations(input_records, learned_indices),
        )
        states = _make_annotated_states(
            input_records, sorted(set(range(len(input_records))).difference(learned_indices))
        )
        self._versions = [
            self._learn_sentences(base_version, list(states), {}) if states else base_version
        ]

    @property
    def records(self) -> Sequence[IGT]:
        """The record of each sentence, as given or as last corrected, without new guesses."""
        return self._versions[-1].records

    @property
    def corrections(self) -> Corrections:
        """The model's corrections, plus those learned from this document."""
        return self._versions[-1].corrections

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: Any) -> Any:
        """Gloss the sentence at `index` and return its Doc, or a list of Docs if `index` is a
        slice.
        """
        selection = range(len(self))[index]
        if isinstance(selection, int):
            return next(self.gloss_sentences([selection]))
        return list(self.gloss_sentences(selection))

    def __iter__(self) -> Iterator[Doc]:
        """Yield each sentence's Doc. A correction during iteration applies to all later Docs."""
        start, batch_size = 0, _BATCH_SIZE
        while start < len(self):
            version = self._versions[-1]
            for doc in self.gloss_sentences(range(start, min(start + batch_size, len(self)))):
                start += 1
                yield doc
                if self._versions[-1] is not version:
                    break
            batch_size = min(2 * batch_size, _BATCH_SIZE) if self._versions[-1] is version else 1

    def correct(self, index: int, record: IGT | Doc) -> None:
        """Merge `record` into the sentence at `index`, and learn its manual annotation.

        The result replaces what an earlier correction of the same sentence taught.

        record: The corrected record, or a Doc that contains it. Annotation that it does not state
            is kept.

        Raise AlignmentError if the merged record is misaligned, and IndexError if `index` is out of
        range. The document is then unchanged.
        """
        sentence_index, record = range(len(self))[index], _extract_record(record)
        check_gloss_tier(record, self._nlp.tiers)
        with self._history_lock:
            latest = self._versions[-1]
            records = list(latest.records)
            records[sentence_index] = merged = merge_correction(records[sentence_index], record)
            if problem := merged.without_guesses().problem:
                raise AlignmentError(f"{merged.place}: {problem}; nothing was corrected.")
            # Roll back to before this sentence was learned, and replay the later corrections.
            version, replayed_indices = _find_rollback_point(sentence_index, latest)
            version = version._replace(records=tuple(records))
            for indices in filter(None, (replayed_indices, [sentence_index])):
                version = self._learn_sentences(version, indices, self._first_pass_guesses)
            self._versions.append(version)

    def undo(self) -> None:
        """Revert the most recent correction. Raise IGTError if there is none."""
        with self._history_lock:
            if len(self._versions) == 1:
                raise IGTError("No correction is left to undo.")
            self._versions.pop()

    def gloss_sentences(self, sentence_indices: Sequence[int]) -> Iterator[Doc]:
        """Return an iterator over the Docs at `sentence_indices`, all glossed with the current
        corrections.
        """
        version = self._versions[-1]
        sentences = [(index, version.records[index]) for index in sentence_indices]
        return self._run_pipeline(
            sentences, self._build_resources(version, self._predicted_context)
        )

    def predict_variants(self, index: int, records: Iterable[IGT]) -> Iterator[Doc]:
        """Gloss each of `records` as if it were the sentence at `index`, without learning from it,
        and return an iterator over the Docs.
        """
        resources = self._build_resources(self._versions[-1], self._predicted_context)
        return self._run_pipeline([(index, record) for record in records], resources)

    def _index_annotations(
        self, records: Sequence[IGT], sentence_indices: Iterable[int]
    ) -> OccurrenceIndex:
        """Index the manual annotation of the `records` at `sentence_indices`."""
        states = _make_annotated_states(records, sentence_indices)
        conventions = self._resources.conventions
        corpus = [state.make_training_record(conventions) for state in states.values()]
        return index_manual_annotations(corpus, list(states)) if states else OccurrenceIndex()

    def _learn_sentences(
        self, version: _Version, sentence_indices: Sequence[int], guesses: _GuessesBySentence
    ) -> _Version:
        """Return a child of `version` that has also learned the sentences at `sentence_indices`.

        guesses: The first-pass guesses, used to record which ones the annotation revises.
        """
        occurrences = version.manual_occurrences.exclude_sentences(sentence_indices)
        version = version._replace(
            manual_occurrences=occurrences, sentence_indices=tuple(sentence_indices), parent=version
        )
        if not (states := _make_annotated_states(version.records, sentence_indices)):
            return version
        for state in states.values():
            state.translation_cache = self._translation_cache
        corpus = self._nlp.prepare_training_records(list(states.values()))
        occurrences = index_manual_annotations(corpus, list(states))
        revisions = index_revisions(corpus, list(states), guesses)
        corrections = version.corrections.with_sentences(corpus, self._resources.vocabulary)
        return version._replace(
            corrections=corrections.with_metadata(
                [state.manual_record for state in states.values()]
            ),
            manual_occurrences=version.manual_occurrences.merge_with(occurrences).merge_with(
                revisions
            ),
        )

    @cached_property
    @raise_gc_threshold()
    def _first_pass_guesses(self) -> _GuessesBySentence:
        """The guesses for each unfinished sentence of the initial version, made without context."""
        initial = self._versions[0]
        context_flags = (getattr(pipe, "reads_context", False) for _, pipe in self._nlp.pipeline)
        if len(initial.records) < 2 or not any(context_flags):
            return {}
        indices = [index for index, record in enumerate(initial.records) if not record.is_finished]
        sentences = [(index, initial.records[index]) for index in indices]
        docs = self._run_pipeline(sentences, self._build_resources(initial, DocumentContext()))
        return {
            index: list(_extract_guesses(index, doc))
            for index, doc in zip(indices, docs, strict=True)
        }

    @cached_property
    @raise_gc_threshold()
    def _predicted_context(self) -> DocumentContext:
        """The document context built from the first-pass guesses."""
        guesses = list(chain.from_iterable(self._first_pass_guesses.values()))
        lines = map(normalize_translation_line, self._versions[0].records)
        translations = [self._translation_cache.get(line, Translation()) for line in lines]
        return build_predicted_context(guesses, translations) if guesses else DocumentContext()

    def _build_resources(self, version: _Version, predicted_context: DocumentContext) -> Resources:
        context = predicted_context._replace(manual=version.manual_occurrences)
        return replace(self._resources, corrections=version.corrections, context=context)

    def _run_pipeline(
        self, sentences: Iterable[tuple[int, IGT]], resources: Resources
    ) -> Iterator[Doc]:
        """Yield a Doc glossed with `resources` for each (sentence index, record) in `sentences`."""
        for batch in minibatch(sentences, _BATCH_SIZE):
            drafts = [self._nlp.make_doc(record, refresh=self._refresh) for _, record in batch]
            for (sentence_index, _), draft in zip(batch, drafts, strict=True):
                state = get_sentence_state(draft)
                state.sentence_index, state.resources = sentence_index, resources
                state.translation_cache = self._translation_cache
            yield from self._nlp.pipe(drafts) if len(drafts) > 1 else map(self._nlp, drafts)


def _extract_record(sentence: IGT | Doc) -> IGT:
    if isinstance(sentence, Doc):
        return sentence._.igt
    if not isinstance(sentence, IGT):
        raise IGTError(f"A document requires IGT records, not {type(sentence).__name__}.")
    return sentence


def _make_annotated_states(
    records: Sequence[IGT], sentence_indices: Iterable[int]
) -> dict[int, SentenceState]:
    """Return, by index, states for the manually annotated `records` at `sentence_indices`."""
    states = {index: SentenceState.from_record(records[index]) for index in sentence_indices}
    return {index: state for index, state in states.items() if state.manual_record.is_annotated}


def _find_rollback_point(sentence_index: int, latest: _Version) -> tuple[_Version, list[int]]:
    """Find the version from before the sentence at `sentence_index` was learned.

    Return that version and the indices of the other sentences to replay on it, oldest first. If the
    sentence was never learned, return `latest` and an empty list.
    """
    version, batches = latest, []
    while version.parent:
        batches.append(version.sentence_indices)
        if sentence_index in version.sentence_indices:
            replayed = chain.from_iterable(reversed(batches))
            return version.parent, [index for index in replayed if index != sentence_index]
        version = version.parent
    return latest, []


def _extract_guesses(sentence_index: int, doc: Doc) -> Iterator[MorphemeGuess]:
    """Yield the guessed morphemes of `doc`, and the unseen morphemes of its alternative
    segmentations.
    """
    state = get_sentence_state(doc)
    if not state.evidence or state.resources is None:
        return
    vocabulary, evidence = state.resources.vocabulary, iter(state.evidence)
    make_key, draft = (
        vocabulary.conventions.alphabet.make_key,
        vocabulary.conventions.encode_record(state.draft),
    )
    rows = zip(draft.words, get_wordforms(draft), state.get_word_choices(), strict=True)
    for word, wordform, (word_probability, alternatives) in rows:
        for morpheme, (gloss, confidence, origin, other_glosses) in zip(
            word.morphemes, evidence, strict=False
        ):
            if word.punctuation or origin in (Origin.GIVEN, Origin.EARLIER):
                continue
            form, options = normalize_form(morpheme.form), [(gloss, confidence), *other_glosses]
            glosses = [
                (label, probability / word_probability)
                for label, probability in options
                if label and probability >= _MIN_PROBABILITY
            ]
            yield MorphemeGuess(
                sentence_index,
                wordform,
                form,
                word_probability,
                glosses,
                form not in vocabulary.glosses,
            )
        for analysis, analysis_probability in alternatives:
            for form in (
                map(make_key, SEGMENT_PATTERN.findall(analysis))
                if analysis_probability >= _MIN_PROBABILITY
                else ()
            ):
                if form not in vocabulary.glosses:
                    yield MorphemeGuess(
                        sentence_index, wordform, form, analysis_probability, (), True
                    )
