"""Request handlers for the panels around the sentences: texts, choices, occurrences and status.

Each returns JSON data, whose keys the scripts in page/ read.
"""

from collections.abc import Iterator
from heapq import nsmallest

from ..record.igt import IGT
from ..record.leipzig import normalize_form
from .concordance import Occurrence, make_word_key
from .corpus_file import Conflict, CorpusFile
from .requests import CellRequest, CompletionRequest, OccurrenceRequest, SentenceLocation
from .session import JSONObject, Session

MAX_CHOICES = 9
_MAX_PREVIEW_EXAMPLES, _MAX_EXPANDED_EXAMPLES = 3, 200
_MAX_GLOSSES = 12
_CONTEXT_WORD_COUNT = 3
_MAX_SHOWN_CONFLICTS = 20


def get_status(session: Session) -> JSONObject:
    """Return the state that the page polls: training, saving, and the progress of each text."""
    trainer, progress = session.trainer, session.trainer.progress
    return {
        "edits": session.change_count,
        "timesTrained": trainer.training_count,
        "progress": progress
        and {"task": progress.task, "step": progress.step, "share": progress.completed_ratio},
        "error": trainer.error,
        "files": [_get_file_status(file) for file in session.files],
        "texts": [
            {
                "file": text.file_index,
                "name": text.name,
                "start": indices.start,
                "size": len(indices),
                "finished": sum(flags),
                "next": indices[0 if all(flags) else flags.index(False)],
            }
            for text in session.texts
            for indices in [text.sentence_indices]
            for flags in [session.complete_flags[text.file_index][indices.start : indices.stop]]
        ],
    }


def _get_file_status(file: CorpusFile) -> JSONObject:
    return {
        "name": file.target.name,
        "epoch": file.epoch,
        "unsaved": len(file.pending_edits),
        "error": file.error,
        "timesReread": file.reload_count,
        "recovered": [
            {"sentence": index, "text": file.records[index].text or file.records[index].morphemes}
            for index in file.recovered_indices
        ],
        "setAside": [
            _describe_conflict(file, conflict, has_versions=position < _MAX_SHOWN_CONFLICTS)
            for position, conflict in enumerate(file.conflicts)
        ],
    }


def _describe_conflict(file: CorpusFile, conflict: Conflict, has_versions: bool) -> JSONObject:
    """Return the sentence index of `conflict`, and with `has_versions` the text of both sides."""
    index = conflict.sentence_index
    if not has_versions:
        return {"sentence": index}
    file_version = None if index is None else _format_manual_work(file.records[index])
    user_version = _format_manual_work(file.get_conflict_record(conflict))
    return {"sentence": index, "yours": user_version, "theirs": file_version}


def _format_manual_work(record: IGT) -> str:
    manual_record = record.without_guesses()
    return "\n".join(filter(None, (str(manual_record), manual_record.pos)))


def find_start_location(session: Session) -> JSONObject:
    """Return the first incomplete sentence from the last edit on, wrapping around at the end.

    If every sentence is complete, return the last edited one, or else the first.
    """
    modification_times = {
        file_index: file.journal.path.stat().st_mtime_ns
        for file_index, file in enumerate(session.files)
        if file.journal.position is not None and file.journal.path.exists()
    }
    file_index = max(modification_times, key=modification_times.__getitem__, default=0)
    position = session.files[file_index].journal.position or 0
    last_edited = file_index, min(position, len(session.complete_flags[file_index]) - 1)
    incomplete = _list_incomplete_sentences(session)
    later = (location for location in incomplete if location >= last_edited)
    file_index, sentence_index = next(later, incomplete[0] if incomplete else last_edited)
    return {"file": file_index, "sentence": sentence_index}


def find_next_location(session: Session, location: SentenceLocation) -> JSONObject | None:
    """Return the next incomplete sentence after `location`, or None if all are complete.

    The sentences of the same text come first, and the search wraps around.
    """
    current = location.file, location.sentence
    text = session.find_text(*current)

    def get_sort_key(other: tuple[int, int]) -> tuple[bool, bool, tuple[int, int]]:
        is_outside_text = other[0] != text.file_index or other[1] not in text.sentence_indices
        return is_outside_text, other <= current, other

    best = min(_list_incomplete_sentences(session), key=get_sort_key, default=None)
    return best and {"file": best[0], "sentence": best[1], "isInText": not get_sort_key(best)[0]}


def _list_incomplete_sentences(session: Session) -> list[tuple[int, int]]:
    """Return (file index, sentence index) pairs in corpus order."""
    return [
        (file_index, sentence_index)
        for file_index, flags in enumerate(session.complete_flags)
        for sentence_index, flag in enumerate(flags)
        if not flag
    ]


def list_analysis_choices(session: Session, cell: CellRequest) -> list[JSONObject]:
    """Return up to MAX_CHOICES analyses of the word at `cell`.

    The displayed one comes first, then the model's alternatives, then the corpus's manual ones.
    """
    word = cell.words[cell.word]
    corpus_analyses = session.concordance.count_analyses(word.text)
    counts = {
        (make_word_key(form), gloss): count for (form, gloss), count in reversed(corpus_analyses)
    }
    candidates = [
        (word.form, word.gloss, word.confidence if word.status else None),
        *session.predict_alternatives(cell),
        *((form, gloss, None) for (form, gloss), _ in corpus_analyses),
    ]
    choices: dict[tuple[str, str], JSONObject] = {}
    for form, gloss, probability in candidates:
        key = make_word_key(form), gloss
        choice = {"form": form, "gloss": gloss, "chance": probability, "count": counts.get(key, 0)}
        choices.setdefault(key, choice)
    return list(choices.values())[:MAX_CHOICES]


def list_tag_choices(session: Session, cell: CellRequest) -> list[JSONObject]:
    """Return up to MAX_CHOICES parts of speech for the word at `cell`, the displayed one first."""
    word = cell.words[cell.word]
    counts = dict(session.concordance.count_tags(word.form, len(word.editor_word.word.morphemes)))
    tags = list(dict.fromkeys(filter(None, (word.tag, *counts))))[:MAX_CHOICES]
    return [{"gloss": tag, "count": counts.get(tag, 0)} for tag in tags]


def list_completions(session: Session, request: CompletionRequest) -> JSONObject:
    """Return the completions of a partly typed gloss, and its correction if it looks misspelled."""
    concordance, prefix = session.concordance, normalize_form(request.prefix)
    spelling = concordance.suggest_spelling(request.form, request.prefix, session.grams)
    is_unfinished = (
        spelling
        and normalize_form(spelling) != prefix
        and normalize_form(spelling).startswith(prefix)
    )
    return {
        "completions": concordance.complete_gloss(request.form, request.prefix),
        "slip": None if is_unfinished else spelling,
    }


def list_occurrences(session: Session, request: OccurrenceRequest) -> list[JSONObject]:
    """Return each gloss of `request.form`, with its count and the nearest other examples."""
    occurrences_by_gloss = session.concordance.get_occurrences(request.form)

    def get_distance(occurrence: Occurrence) -> tuple[int, int, Occurrence]:
        file_distance = abs(occurrence.file_index - request.file)
        return file_distance, abs(occurrence.sentence_index - request.sentence), occurrence

    def iter_examples(gloss: str) -> Iterator[JSONObject]:
        others = (
            occurrence
            for occurrence in occurrences_by_gloss.get(gloss, ())
            if occurrence[:2] != (request.file, request.sentence)
        )
        limit = _MAX_EXPANDED_EXAMPLES if gloss == request.gloss else _MAX_PREVIEW_EXAMPLES
        nearest = nsmallest(limit, others, get_distance)
        return (_describe_occurrence(session, occurrence) for occurrence in nearest)

    return [
        {"gloss": gloss, "count": count, "examples": list(iter_examples(gloss))}
        for gloss, count in [*session.concordance.count_glosses(request.form).items()][
            :_MAX_GLOSSES
        ]
    ]


def _describe_occurrence(session: Session, occurrence: Occurrence) -> JSONObject:
    """Return the position of `occurrence`, and its word in context."""
    file_index, sentence_index, word_index, morpheme_index = occurrence
    record = session.files[file_index].records[sentence_index]
    forms = [word.form for word in record.words]
    return {
        "file": file_index,
        "sentence": sentence_index,
        "word": word_index,
        "slot": morpheme_index,
        "label": " ".join(filter(None, (record.document, record.id))),
        "before": " ".join(forms[max(word_index - _CONTEXT_WORD_COUNT, 0) : word_index]),
        "form": forms[word_index],
        "after": " ".join(forms[word_index + 1 : word_index + 1 + _CONTEXT_WORD_COUNT]),
        "translation": record.translation or "",
    }
