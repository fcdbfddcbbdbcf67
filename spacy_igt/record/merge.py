"""Three-way merge of a sentence, field by field, on exact strings.

The fields are the text, the translation, and each word's segmentation, glosses and part of speech.
A guess counts as an empty field.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from ..util.errors import IGTError
from .conventions import Conventions
from .editing import RecordEditor, SurfaceWord, get_surface_words, is_marked_unknown
from .igt import AUTO_LINES, IGT
from .leipzig import UNGLOSSED, UNKNOWN, Word
from .operations import diff_words
from .pos import get_pos_tags
from .provenance.checksums import Tag, decode_tags
from .provenance.markers import with_new_glosses
from .status import AnnotationStatus

ANALYSIS_FIELDS = (
    *("morphemes", "glosses", "pos", *AUTO_LINES),
    *("wordforms", "by_column", "fault", "details"),
)
_LINE_FIELDS = ("text", "translation")


class MergeResult(NamedTuple):
    """The result of `merge_records`."""

    record: IGT
    has_conflict: bool
    """Whether both sides changed a field to different values. `record` then has our value."""


class _TaggedWord(NamedTuple):
    surface_word: SurfaceWord
    tag: Tag


def merge_records(base: IGT, ours: IGT, theirs: IGT) -> MergeResult:
    """Apply the changes from `base` to `ours` to `theirs`, whose labels and source are kept."""
    merger = _Merger()
    lines: dict[str, Any] = {}
    for name in _LINE_FIELDS:
        if merger.should_take_ours(
            *(_split_line(getattr(side, name)) for side in (base, ours, theirs))
        ):
            lines[name] = getattr(ours, name)
    record = merger.merge_analyses(base, ours, theirs)
    return MergeResult(replace(record, **lines) if lines else record, merger.has_conflict)


def has_same_manual_work(first: IGT, second: IGT) -> bool:
    """Return whether two records are equal in every field, apart from whitespace and guesses."""
    if first.lines == second.lines:
        return True
    for name in _LINE_FIELDS:
        if _split_line(getattr(first, name)) != _split_line(getattr(second, name)):
            return False
    return _get_analysis_value(first) == _get_analysis_value(second)


def copy_fields(source: IGT, target: IGT, names: Sequence[str]) -> IGT:
    """Return `target` with the fields `names` of `source`."""
    if "auto_crc" in names:
        names = (*names, "_checksum_binding")  # The checksums stay bound to `source`'s markers.
    return replace(target, **{name: getattr(source, name) for name in names})


class _Merger:
    """Decides each field, and remembers whether any was in conflict."""

    def __init__(self) -> None:
        self.has_conflict = False

    def should_take_ours(self, base: Hashable, ours: Hashable, theirs: Hashable) -> bool:
        """Return whether our value of a field must replace theirs."""
        if ours in (base, theirs):
            return False
        self.has_conflict |= theirs != base
        return True

    def merge_analyses(self, base: IGT, ours: IGT, theirs: IGT) -> IGT:
        """Return `theirs` with the merged morphemes, glosses and parts of speech."""
        values = [_get_analysis_value(record) for record in (base, ours, theirs)]
        has_both_changed = len(set(values)) == 3
        has_guesses = any(getattr(theirs, name) for name in AUTO_LINES)
        if has_both_changed or (has_guesses and base.lines != theirs.lines):
            try:
                return self._merge_words(base, ours, theirs)
            except IGTError:
                pass  # The lines are misaligned, so the whole analysis is one field.
        return (
            copy_fields(ours, theirs, ANALYSIS_FIELDS) if self.should_take_ours(*values) else theirs
        )

    def _merge_words(self, base: IGT, ours: IGT, theirs: IGT) -> IGT:
        base_words, our_words, their_words = map(_list_tagged_words, (base, ours, theirs))
        merged: list[_TaggedWord] = []
        for base_span, our_span, their_span in _iter_chunks(base, ours, theirs):
            chunks = base_words[base_span], our_words[our_span], their_words[their_span]
            if all(len(chunk) == 1 for chunk in chunks):
                merged.append(self._merge_word(*(chunk[0] for chunk in chunks)))
            else:
                merged += (
                    chunks[1]
                    if self.should_take_ours(*map(_get_words_value, chunks))
                    else chunks[2]
                )
        if merged == their_words:
            return theirs
        editor = RecordEditor(theirs, get_surface_words(theirs), Conventions())
        record = editor.replace_words(
            [word.surface_word for word in merged], [word.tag for word in merged]
        )
        # Details are keyed by form and gloss, so those of both sides can be combined.
        if ours.details:
            their_details = theirs.details.words if theirs.details else {}
            details = ours.details._replace(words={**ours.details.words, **their_details})
            record = replace(record, details=details)
        return record

    def _merge_word(self, base: _TaggedWord, ours: _TaggedWord, theirs: _TaggedWord) -> _TaggedWord:
        sides = base, ours, theirs
        tag = (
            ours.tag
            if self.should_take_ours(*(_get_tag_value(side.tag) for side in sides))
            else theirs.tag
        )
        values = [_get_word_value(side.surface_word.word) for side in sides]
        base_value, our_value, their_value = values
        if not (our_value and their_value and _has_same_morphemes(our_value, their_value)):
            return _TaggedWord(
                ours.surface_word if self.should_take_ours(*values) else theirs.surface_word, tag
            )
        base_glosses: Sequence[str | None] = [None] * len(our_value.glosses)
        if base_value and _has_same_morphemes(base_value, our_value):
            base_glosses = base_value.glosses
        glosses = tuple(
            versions[1] or UNGLOSSED if self.should_take_ours(*versions) else None
            for versions in zip(base_glosses, our_value.glosses, their_value.glosses, strict=True)
        )
        wordform, word = theirs.surface_word
        return _TaggedWord(
            SurfaceWord.from_provenance(
                wordform, with_new_glosses(word, glosses, AnnotationStatus.MANUAL)
            ),
            tag,
        )


class _WordValue(NamedTuple):
    """The manual segmentation of a word, and the manual gloss of each morpheme."""

    form: str
    glosses: tuple[str | None, ...]


def _has_same_morphemes(first: _WordValue, second: _WordValue) -> bool:
    return (first.form, len(first.glosses)) == (second.form, len(second.glosses))


def _split_line(line: str | None) -> tuple[str, ...]:
    return tuple((line or "").split())


def _get_tag_value(tag: Tag) -> str:
    return "" if tag.status else tag.text


def _get_word_value(word: Word) -> _WordValue | None:
    if word.guessed or word.punctuation:
        return None
    glosses = (
        UNKNOWN
        if is_marked_unknown(word, morpheme)
        else None
        if morpheme.guessed
        else morpheme.gloss
        for morpheme in word.morphemes
    )
    return _WordValue(word.form, tuple(glosses))


def _get_words_value(words: Sequence[_TaggedWord]) -> Hashable:
    values = ((_get_word_value(word.surface_word.word), _get_tag_value(word.tag)) for word in words)
    return tuple(value for value in values if any(value))


def _get_analysis_value(record: IGT) -> Hashable:
    tags = tuple(filter(None, map(_get_tag_value, decode_tags(record.pos, record.auto_pos))))
    if record.problem:
        return _split_line(record.morphemes), _split_line(record.glosses), tags
    values = (_get_word_value(surface_word.word) for surface_word in get_surface_words(record))
    return tuple(filter(None, values)), tags


def _list_tagged_words(record: IGT) -> list[_TaggedWord]:
    words, tags = get_surface_words(record), get_pos_tags(record)
    if tags is None or len(tags) != len(words):
        raise IGTError("The lines of the record do not pair up word for word.")
    return list(map(_TaggedWord, words, tags))


def _iter_chunks(base: IGT, ours: IGT, theirs: IGT) -> Iterator[tuple[slice, slice, slice]]:
    """Yield corresponding spans of words, cut at every word boundary that all three share."""
    our_starts, their_starts = (_map_boundaries(base, side) for side in (ours, theirs))
    for start, stop in pairwise(sorted(our_starts.keys() & their_starts.keys())):
        yield (
            slice(start, stop),
            slice(our_starts[start], our_starts[stop]),
            slice(their_starts[start], their_starts[stop]),
        )


def _map_boundaries(base: IGT, other: IGT) -> dict[int, int]:
    """Map the word indices of `base` to those of `other`. An insertion joins the next word."""
    starts: dict[int, int] = {}
    for run in diff_words(base, other):
        starts.setdefault(run.old.start, run.new.start)
    return starts | {len(base.words): len(other.words)}
