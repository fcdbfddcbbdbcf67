"""Distribute words over the rows that spell them, so that each morph stays in its row."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...record import leipzig
from ...record.editing import SurfaceWord
from ...record.leipzig import Word, normalize_form
from ...record.sequence_diff import match_forms
from ...record.status import AnnotationStatus
from ..common.cells import HYPHEN
from ..common.cells.segments import Segment, join_segments, split_forms, split_segments
from .block import FORM, Row
from .groups import read_parts, read_row


class Part(NamedTuple):
    """The part of one word that is stored in one row."""

    word_index: int
    text: str
    """Its wordform."""
    word: Word | None
    """Its form and gloss. None if the word's morphs are all in other rows."""


def has_analysis(word: Word) -> bool:
    """Return whether `word` has a segmentation or a gloss, and not only a wordform."""
    return word.status is not AnnotationStatus.UNSEGMENTED and (
        not word.punctuation or word.column is not None
    )


def distribute_words(rows: Sequence[Row], words: Sequence[SurfaceWord]) -> list[list[Part]]:
    """Return the parts of `words` for each of `rows`. A row that no word spells gets none."""
    if len(rows) == 1 or not words:
        return [
            [Part(index, *wordform_pair) for index, wordform_pair in enumerate(words)] for _ in rows
        ]
    old_forms = [
        [part.line_word.form for part in read_parts(row) or [read_row(row)]] for row in rows
    ]
    old_morphs = [
        (row_index, morph)
        for row_index, forms in enumerate(old_forms)
        for form in forms
        for morph in split_forms(form)
    ]
    segments = [
        (word_index, segment)
        for word_index, wordform_pair in enumerate(words)
        for segment in _split_word(wordform_pair)
    ]
    row_segments: list[list[tuple[int, Segment]]] = [[] for _ in rows]
    matches = match_forms(
        [segment.form for _, segment in segments], [morph for _, morph in old_morphs]
    )
    for (row_index, _), match in zip(old_morphs, matches, strict=True):
        row_segments[row_index] += [segments[index] for index in match.old_indices]
    row_parts = [
        [
            _build_part(index, words[index], [segment for _, segment in run], row, forms)
            for index, run in groupby(indexed_segments, lambda pair: pair[0])
        ]
        for row, forms, indexed_segments in zip(rows, old_forms, row_segments, strict=True)
    ]
    _fill_empty_rows(rows, row_parts, words)
    return remove_repeated_text(row_parts)


def remove_repeated_text(row_parts: Sequence[Sequence[Part]]) -> list[list[Part]]:
    """Return `row_parts` without the text that a part repeats from a row that has no morph."""
    empty_parts = [part for parts in row_parts for part in parts if part.word is None]

    def trim_part(part: Part) -> Part:
        text = part.text
        for other in reversed(empty_parts):
            if part.word and other.word_index == part.word_index:
                trimmed = text.removesuffix(f" {other.text}")
                text = trimmed if trimmed != text else text.removeprefix(f"{other.text} ")
        return part._replace(text=text)

    return [list(map(trim_part, parts)) for parts in row_parts]


def _split_word(written: SurfaceWord) -> list[Segment]:
    """Return the morphs of an analysed word, or else the space-separated parts of its wordform."""
    text, word = written
    if word.punctuation:
        return [Segment(word.form, "")]
    if has_analysis(word):
        return split_segments(word.form, word.gloss)
    return [Segment(part, "") for part in text.split() or [word.form]]


def _build_part(
    word_index: int,
    written: SurfaceWord,
    segments: Sequence[Segment],
    row: Row,
    old_forms: Sequence[str],
) -> Part:
    """Return `segments` as a part of `written`, for a row that held `old_forms` so far.

    A hyphen between two rows is implied, unless the row already spelled it.
    """
    if len(segments) == len(_split_word(written)):
        return Part(word_index, *written)
    if not has_analysis(written.word):
        return Part(
            word_index, *SurfaceWord.from_text(" ".join(segment.form for segment in segments))
        )
    form, gloss = join_segments(segments)
    before, after = segments[0].before, segments[-1].after
    word_form = written.word.form
    is_first, is_last = word_form.startswith(before + form), word_form.endswith(form + after)
    prefix = before if is_first or before != HYPHEN or old_forms[0].startswith(before) else ""
    suffix = after if is_last or old_forms[-1].endswith(after) else ""
    form, gloss = prefix + form + suffix, prefix + gloss + suffix
    old_texts = {part.line_word.form: part.text for part in read_parts(row)}
    text = old_texts.get(form) or leipzig.join_morphemes(form)
    return Part(word_index, text, leipzig.parse_word(form, gloss))


def _fill_empty_rows(
    rows: Sequence[Row], row_parts: Sequence[list[Part]], words: Sequence[SurfaceWord]
) -> None:
    """Give each row that has no morph to the adjacent word whose wordform includes it, if any."""
    for index, (row, parts) in enumerate(zip(rows, row_parts, strict=True)):
        if parts:
            continue
        previous = [part.word_index for part in row_parts[index - 1][-1:] if index]
        following = [later[0].word_index for later in row_parts[index + 1 :] if later][:1]
        for word_index in previous + following:
            is_inside = previous == following
            if is_inside or normalize_form(row.cells[FORM]) in normalize_form(
                words[word_index].text
            ):
                parts.append(Part(word_index, row.cells[FORM], None))
                break
