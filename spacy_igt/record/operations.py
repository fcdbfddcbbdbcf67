"""The edit operations that turn a sentence, as its file has it, into a changed record.

Every writer that patches a file applies these operations, and the conservation check allows
only the losses that they name.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..util.errors import AlignmentError
from . import leipzig
from .igt import IGT, LINES
from .pos import get_pos_tags
from .provenance.checksums import Tag
from .sequence_diff import Run, diff_spellings
from .status import AnnotationStatus
from .wordforms import extract_letters, get_wordforms


class OperationKind(Enum):
    """What an operation does to its words."""

    SET_GLOSS = auto()
    """One word keeps its morphemes, and a gloss or a guess status changes."""
    RESEGMENT = auto()
    """One word gets other morphemes, or its analysis is cleared. Its glosses may change too."""
    REALIGN = auto()
    """One word of a misaligned sentence gets morphemes and glosses that align."""
    REPLACE_WORDS = auto()
    """Words are joined, split, inserted, deleted or respelled. Either range may be empty."""
    SET_TAG = auto()
    """The parts of speech change. It follows any other operation on the same words."""


class Operation(NamedTuple):
    """One change to some consecutive words."""

    kind: OperationKind
    old: range
    """Indices into `get_word_pairs(edit.old)`, which match `edit.old.words` if it aligns."""
    new: range
    """Indices into `edit.new.words`."""


class SentenceEdit(NamedTuple):
    """All the differences between a sentence in its file and the record to write."""

    old: IGT
    new: IGT
    changed_lines: tuple[str, ...] = ()
    """The names in LINES whose values differ by more than whitespace."""
    operations: tuple[Operation, ...] = ()
    """In sentence order. Empty if `new` is misaligned, or neither record has an analysis."""


def derive_edit(old: IGT, new: IGT) -> SentenceEdit:
    """Return the smallest edit that turns `old`, as read from a file, into `new`."""
    if old.lines == new.lines and bool(old.fault) == bool(new.fault):
        return SentenceEdit(old, new)
    changed_lines = tuple(
        name
        for name, old_line, new_line in zip(LINES, old.lines, new.lines, strict=True)
        if (old_line or "").split() != (new_line or "").split()
    )
    is_analysed = any(record.is_segmented or record.is_glossed for record in (old, new))
    if new.problem or not is_analysed:
        return SentenceEdit(old, new, changed_lines)
    has_new_tags = not {"pos", "auto_pos"}.isdisjoint(changed_lines)
    return SentenceEdit(old, new, changed_lines, tuple(_derive_operations(old, new, has_new_tags)))


def get_word_pairs(record: IGT) -> list[tuple[str, str | None]]:
    """Return the form and gloss of each word, even if `record` is misaligned.

    Every gloss is None if the two lines do not pair up word for word.
    """
    if not record.problem:
        return [(word.form, word.gloss) for word in record.words]
    forms = ((record.morphemes if record.is_segmented else record.text) or "").split()
    glosses = (record.glosses or "").split()
    try:
        columns = leipzig.pair_words(forms, glosses, record.by_column)
    except AlignmentError:
        return [(form, None) for form in forms]
    pairs = zip(forms, columns, strict=True)
    return [(form, "" if column is None else glosses[column]) for form, column in pairs]


def get_word_tags(record: IGT) -> Sequence[Tag]:
    """Return a Tag for each word pair, which is empty if the `pos` line does not fit the words."""
    return get_pos_tags(record) or [Tag()] * len(get_word_pairs(record))


def diff_words(old: IGT, new: IGT) -> Iterator[Run]:
    """Yield one equal run for each word that both records have, and unequal runs for the rest.

    A word is the same if its wordform is, whatever its analysis. `new` must be aligned.
    """
    old_forms = [form for form, _ in get_word_pairs(old)]
    new_forms = [word.form for word in new.words]
    has_wordforms = new.wordforms is not None and len(new.wordforms) == len(new_forms)
    if has_wordforms and not old.problem:
        old_forms, new_forms = list(get_wordforms(old)), list(get_wordforms(new))
    old_keys, new_keys = (
        [extract_letters(form) or form for form in side] for side in (old_forms, new_forms)
    )
    for run in diff_spellings(old_keys, new_keys):
        # Without wordforms, other letters at the same position only show a new segmentation.
        is_resegmented = len(run.old) == len(run.new) and (old.problem or not has_wordforms)
        if not run.is_equal and not is_resegmented:
            yield run
            continue
        for old_index, new_index in zip(run.old, run.new, strict=True):
            yield Run(range(old_index, old_index + 1), range(new_index, new_index + 1), True)


def _derive_operations(old: IGT, new: IGT, has_new_tags: bool) -> Iterator[Operation]:
    old_pairs = get_word_pairs(old)
    new_tags = get_pos_tags(new) if has_new_tags else None
    old_tags = get_word_tags(old) if new_tags else ()
    for run in diff_words(old, new):
        kind: OperationKind | None = OperationKind.REPLACE_WORDS
        if run.is_equal and old.problem:
            word = new.words[run.new.start]
            is_same = old_pairs[run.old.start] == (word.form, word.gloss) and not old.fault
            kind = None if is_same else OperationKind.REALIGN
        elif run.is_equal:
            kind = _classify_word_change(old, run.old.start, new, run.new.start)
        if kind:
            yield Operation(kind, run.old, run.new)
        if new_tags and _select_tags(old_tags, run.old) != _select_tags(new_tags, run.new):
            yield Operation(OperationKind.SET_TAG, run.old, run.new)


def _select_tags(tags: Sequence[Tag], indices: range) -> list[Tag]:
    selected = [tags[index] for index in indices]
    return selected if any(tag.text for tag in selected) else []


def _classify_word_change(
    old: IGT, old_index: int, new: IGT, new_index: int
) -> OperationKind | None:
    old_word, new_word = old.words[old_index], new.words[new_index]
    was_segmented, is_segmented = _is_segmented(old, old_word), _is_segmented(new, new_word)
    if old_word.form != new_word.form or was_segmented != is_segmented:
        return OperationKind.RESEGMENT
    is_same = not is_segmented or old_word._replace(column=new_word.column) == new_word
    return None if is_same else OperationKind.SET_GLOSS


def _is_segmented(record: IGT, word: leipzig.Word) -> bool:
    """Return whether `word` has an analysis, as opposed to only its wordform."""
    is_analysed = record.is_segmented or record.is_glossed
    return word.punctuation or (is_analysed and word.status is not AnnotationStatus.UNSEGMENTED)
