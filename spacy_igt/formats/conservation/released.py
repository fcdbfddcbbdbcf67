"""The values that an edit, or a new set of guesses, is allowed to remove from a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ...record.details import get_word_details
from ...record.igt import IGT
from ...record.leipzig import INFIX, Word
from ...record.operations import (
    Operation,
    OperationKind,
    SentenceEdit,
    get_word_pairs,
    get_word_tags,
)
from ...record.sequence_diff import diff_spellings
from ...record.wordforms import get_wordforms
from .inventory import tokenize

_ANALYSIS_LINES = ("morphemes", "glosses", "pos")


def count_tokens(values: Iterable[str | None]) -> Counter[str]:
    """Return the multiset of the tokens in `values`."""
    return Counter(token for value in values if value for token in tokenize(value))


def count_released_tokens(edit: SentenceEdit) -> Counter[str]:
    """Return the tokens of the old values that `edit` replaces or removes."""
    old, new = edit.old, edit.new
    released = count_tokens(
        value for operation in edit.operations for value in _iter_replaced_values(edit, operation)
    )
    for name in edit.changed_lines:
        # Operations cover the lines of an analysis, unless those do not split into words.
        is_covered = name in _ANALYSIS_LINES and edit.operations and not old.problem
        if not name.startswith("auto") and (not is_covered or name == "pos"):
            removed = count_tokens([getattr(old, name)]) - count_tokens([getattr(new, name)])
            released = released | removed if name in _ANALYSIS_LINES else released + removed
    return released


def count_guessed_tokens(record: IGT) -> Counter[str]:
    """Return the tokens of everything that a model added to `record`."""
    if record.problem:
        return count_tokens([record.glosses]) - count_tokens([record.without_guesses().glosses])
    if not (record.auto_glosses or record.auto_morphemes or record.auto_pos):
        return Counter()
    values = [tag.text for tag in get_word_tags(record) if tag.status]
    for word, wordform in zip(record.words, get_wordforms(record), strict=True):
        values += [word.form, wordform, *_list_forms(word)] if word.guessed else []
        values += [morpheme.gloss or "" for morpheme in word.morphemes if morpheme.guessed]
        values += _iter_guessed_details(record, word)
    return count_tokens(values)


def _iter_replaced_values(edit: SentenceEdit, operation: Operation) -> Iterator[str | None]:
    old, new = edit.old, edit.new
    if operation.kind is OperationKind.SET_TAG:
        tags = get_word_tags(old)
        yield from (tags[index].text for index in operation.old)
    elif old.problem:
        pairs = get_word_pairs(old)
        for index in operation.old:
            yield from pairs[index]
            if operation.kind is OperationKind.REPLACE_WORDS:
                yield from (old.wordforms or ())[index : index + 1]
    elif operation.kind is OperationKind.REPLACE_WORDS:
        for index in operation.old:
            word = old.words[index]
            yield from (get_wordforms(old)[index], word.gloss, *_list_forms(word))
            yield from _iter_guessed_details(old, word)
    else:
        old_word, new_word = old.words[operation.old.start], new.words[operation.new.start]
        yield from _iter_replaced_morphemes(old_word, new_word)
        yield from _iter_guessed_details(old, old_word)


def _iter_replaced_morphemes(old_word: Word, new_word: Word) -> Iterator[str | None]:
    old_forms, new_forms = (
        [morpheme.raw_form for morpheme in word.morphemes] for word in (old_word, new_word)
    )
    has_infix = any(
        morpheme.separator == INFIX for morpheme in (*old_word.morphemes, *new_word.morphemes)
    )
    if old_word.guessed or new_word.guessed or (has_infix and old_word.form != new_word.form):
        yield from (old_word.gloss, *_list_forms(old_word))
        return
    for run in diff_spellings(old_forms, new_forms):
        for offset, old_index in enumerate(run.old):
            morpheme = old_word.morphemes[old_index]
            if not run.is_equal:
                yield morpheme.raw_form
            if not run.is_equal or morpheme.gloss != new_word.morphemes[run.new[offset]].gloss:
                yield morpheme.gloss


def _list_forms(word: Word) -> Sequence[str]:
    """Return the forms of `word`. A host is listed both whole and as its infix divides it."""
    forms = [morpheme.raw_form for morpheme in word.morphemes]
    has_infix = any(morpheme.separator == INFIX for morpheme in word.morphemes)
    return [*forms, word.form] if has_infix else forms


def _iter_guessed_details(record: IGT, word: Word) -> Iterator[str]:
    """Yield the morph types, citation forms and other details that came with a guess."""
    details = get_word_details(word, record.details)
    if word.guessed or any(morpheme.guessed for morpheme in word.morphemes):
        yield from chain.from_iterable(details.items)
    for morpheme, morpheme_details in zip(word.morphemes, details.morphemes, strict=True):
        if word.guessed or morpheme.guessed:
            yield morpheme_details.type
            yield from chain.from_iterable(morpheme_details.items)
