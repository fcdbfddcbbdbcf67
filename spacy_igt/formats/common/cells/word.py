"""The cells of one word, and their representation on a record's morpheme and gloss lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ....record import leipzig
from ....record.grams import GramList
from ....record.leipzig import (
    INFIX,
    SEGMENT_PATTERN,
    SEPARATORS,
    UNAMBIGUOUS_BOUNDARY,
    UNGLOSSED,
    is_punctuation,
)
from ....record.provenance.checksums import WordProvenance
from ....record.status import AnnotationStatus
from ....util.collections import CACHE_SIZE
from ....util.errors import AlignmentError
from ..notation import normalize_separators

HYPHEN, CLITIC = tuple(leipzig.UNAMBIGUOUS_SEPARATORS)
DEFAULT_GRAMS = GramList()
_NON_STEM_TYPE_SUFFIXES = ("fix", "clitic")
# Maps each ambiguous separator to a homoglyph that is not parsed as a morpheme boundary.
_AMBIGUOUS_TO_HOMOGLYPHS = str.maketrans("~–•<>‹›", "∼‒∙˂˃˂˃")
# The same for every separator, for a morph that consists of nothing else.
_SEPARATORS_TO_HOMOGLYPHS = _AMBIGUOUS_TO_HOMOGLYPHS | str.maketrans("-=", "\u2011꞊")


class Granularity(Enum):
    """The linguistic unit that one cell holds."""

    WORD = auto()
    """One or more morphemes, as in `inu-ga`, each of which needs a gloss."""
    AFFIX = auto()
    """Each affix has its own cell, so a hyphen on only one line is not a boundary."""
    MORPH = auto()
    """Exactly one morpheme, even if it contains separators."""


class Cell(NamedTuple):
    """A form and the gloss aligned with it, both as spelled in the file."""

    form: str
    """Includes any affix delimiters, as in `na-` and `=ga`."""
    gloss: str = ""
    morph_type: str = ""
    """One of FLEx's morph types, if known."""
    statuses: tuple[AnnotationStatus, ...] = ()
    """If the file has a marker per cell: the status of the gloss, or of each of its segments."""
    column_index: int | None = None
    """The cell's index in its row, if the file has rows."""

    @property
    def status(self) -> AnnotationStatus:
        """The annotation status of the gloss. It is manual if any segment is manual."""
        return (
            min(self.statuses, default=AnnotationStatus.MANUAL)
            if self.gloss
            else AnnotationStatus.MANUAL
        )

    @property
    def delimiters(self) -> tuple[str, str]:
        """The affix delimiters at the start and the end of the form. Each may be empty."""
        prefix, bare_form, suffix = split_delimiters(self.form)
        return (prefix[:1], suffix[-1:]) if bare_form else ("", "")

    @property
    def is_stem(self) -> bool:
        """Whether the morph type is a stem type or, without a type, the form has no delimiter."""
        return (
            not self.morph_type.endswith(_NON_STEM_TYPE_SUFFIXES)
            if self.morph_type
            else not any(self.delimiters)
        )


class WordPart(NamedTuple):
    """One cell's part of its word on the morpheme and gloss lines."""

    cell_index: int
    """The index in `TieredWord.cells`."""
    boundary: str
    """The separator that precedes it, or INFIX."""
    form: str
    gloss: str


class TieredWord(NamedTuple):
    """A word as its file stores it: a sequence of forms, each with its aligned gloss."""

    cells: tuple[Cell, ...]
    """Empty for punctuation and for an unsegmented word."""
    granularity: Granularity
    text: str = ""
    """The wordform, if the file stores it."""
    status: AnnotationStatus = AnnotationStatus.MANUAL
    """If the file has a marker per word: the status of the segmentation."""

    @property
    def parts(self) -> tuple[WordPart, ...]:
        """The parts in their order on the record's lines, where an infix follows its host."""
        return _compute_parts(self._without_column_indices())[0]

    @property
    def line_word(self) -> WordProvenance:
        """The word's form, gloss and statuses on the morpheme and gloss lines."""
        return _build_line_word(self._without_column_indices())

    @property
    def wordform(self) -> str:
        """`text`, or else the concatenated forms."""
        return self.text or "".join(part.form for part in self.parts)

    def _without_column_indices(self) -> "TieredWord":
        """Return the word without column indices, so that equal words share a cache entry."""
        if not self.cells or self.cells[0].column_index is None:
            return self
        return TieredWord(tuple([Cell(*cell[:4]) for cell in self.cells]), *self[1:])


def split_delimiters(text: str) -> tuple[str, str, str]:
    """Split `text` into its leading separators, its content and its trailing separators."""
    text = text.strip()
    without_prefix = text.lstrip(SEPARATORS)
    content = without_prefix.rstrip(SEPARATORS)
    return text[: len(text) - len(without_prefix)], content.strip(), without_prefix[len(content) :]


def is_lexical_gloss(gloss: str) -> bool:
    """Return whether `gloss` has no gram or placeholder: `brother-in-law`, but not `dog-NOM`."""
    _, grams = DEFAULT_GRAMS.split(leipzig.to_single_gloss(gloss))
    return not grams and UNGLOSSED not in gloss


def is_word_aligned(form: str, gloss: str) -> bool:
    """Return whether `gloss` has one segment for each morpheme of `form`."""
    try:
        leipzig.parse_word(form, gloss)
    except AlignmentError:
        return False
    return True


@lru_cache(CACHE_SIZE)
def _build_line_word(word: TieredWord) -> WordProvenance:
    parts, trailing_separators = _compute_parts(word)
    if not parts and not trailing_separators:
        unspaced_text = word.text.replace(" ", "")
        if unspaced_text and is_punctuation(unspaced_text):
            return WordProvenance(
                unspaced_text, unspaced_text if word.granularity is Granularity.MORPH else ""
            )
        form = leipzig.to_single_form(word.text) or leipzig.ZERO
        return WordProvenance(form, UNGLOSSED, AnnotationStatus.UNSEGMENTED)
    statuses: list[AnnotationStatus] = []
    for part in parts:
        cell, segment_count = word.cells[part.cell_index], len(SEGMENT_PATTERN.findall(part.gloss))
        has_segment_statuses = len(cell.statuses) == segment_count and cell.gloss
        statuses += cell.statuses if has_segment_statuses else [cell.status] * segment_count
    form, gloss = _join_parts(parts)
    return WordProvenance(
        form + trailing_separators, gloss + trailing_separators, word.status, tuple(statuses)
    )


def _join_parts(parts: Sequence[WordPart]) -> tuple[str, str]:
    form = gloss = ""
    for part in parts:
        before, after = ("<", ">") if part.boundary == INFIX else (part.boundary, "")
        form, gloss = form + before + part.form + after, gloss + before + part.gloss + after
    return form, gloss


@lru_cache(CACHE_SIZE)
def _compute_parts(word: TieredWord) -> tuple[tuple[WordPart, ...], str]:
    """Return the parts of `word`, and any separators after the last one."""
    if word.granularity is Granularity.MORPH:
        parts = tuple(_iter_morph_parts(word.cells))
        if len(parts) > 1 and not _is_morph_count_preserved(parts):
            parts = tuple(map(_escape_separators, parts))
        return parts, ""
    if len(word.cells) == 1:
        form, gloss = _normalize_cell(word.cells[0].form, word.cells[0].gloss, word.granularity)
        if not split_delimiters(gloss)[1] and not is_punctuation(
            form
        ):  # A lone `-` means "no gloss".
            gloss = leipzig.make_placeholder_gloss(form)
        return (WordPart(0, "", form, gloss),), ""
    word_parts: list[WordPart] = []
    boundary = ""
    for index, cell in enumerate(word.cells):
        prefix, bare_form, suffix = split_delimiters(cell.form)
        form, gloss = _normalize_cell(bare_form, split_delimiters(cell.gloss)[1], word.granularity)
        boundary = boundary or prefix
        if form:
            if not gloss or (leipzig.is_unknown(gloss) and UNAMBIGUOUS_BOUNDARY.search(form)):
                gloss = leipzig.make_placeholder_gloss(form)
            word_parts.append(
                WordPart(index, boundary or (HYPHEN if word_parts else ""), form, gloss)
            )
            boundary = suffix
    return tuple(word_parts), boundary


def _normalize_cell(form: str, gloss: str, granularity: Granularity) -> tuple[str, str]:
    """Return `form` and `gloss` without spaces, and without hyphens that are not boundaries."""
    form = "".join("_".join(segment.split()) for segment in UNAMBIGUOUS_BOUNDARY.split(form))
    gloss = "".join(".".join(segment.split()) for segment in UNAMBIGUOUS_BOUNDARY.split(gloss))
    if not (form and gloss):
        return form, ""
    if granularity is Granularity.WORD and not (form + gloss).isascii():
        form, gloss = normalize_separators(form, gloss)
    if not is_word_aligned(form, gloss):
        if not UNAMBIGUOUS_BOUNDARY.search(split_delimiters(form)[1]):
            if granularity is Granularity.AFFIX or is_lexical_gloss(gloss):
                return form, leipzig.to_single_gloss(gloss)
        elif granularity is Granularity.AFFIX and not UNAMBIGUOUS_BOUNDARY.search(gloss):
            return leipzig.to_single_form(form), gloss
    return form, gloss


def _iter_morph_parts(cells: Sequence[Cell]) -> Iterator[WordPart]:
    previous = Cell("")
    for position, (index, is_infix) in enumerate(_order_morphs(cells)):
        cell = cells[index]
        boundary = (
            INFIX if is_infix else _choose_separator(previous, cell, position) if position else ""
        )
        yield WordPart(index, boundary, *_normalize_morph(cell))
        previous = previous if is_infix else cell


def _normalize_morph(cell: Cell) -> tuple[str, str]:
    """Return the form and gloss of a one-morph `cell` as they are spelled on a record's lines.

    A form that consists only of separators is spelled with look-alike characters, and so is such a
    gloss under it. UNKNOWN is preserved; any other placeholder gloss becomes UNGLOSSED.
    """
    # FLEx puts an asterisk before a bound stem.
    form = (cell.form.removeprefix("*") if "bound" in cell.morph_type else cell.form).strip()
    gloss = leipzig.to_single_gloss(cell.gloss)
    if form and not split_delimiters(form)[1]:
        form = form.translate(_SEPARATORS_TO_HOMOGLYPHS)
        gloss = gloss or leipzig.to_single_gloss(cell.gloss.translate(_SEPARATORS_TO_HOMOGLYPHS))
    is_missing = gloss != leipzig.UNKNOWN and leipzig.is_gap(gloss)
    form = leipzig.to_single_form(form.strip(SEPARATORS)) or leipzig.ZERO
    return form, UNGLOSSED if is_missing else gloss


def _order_morphs(cells: Sequence[Cell]) -> list[tuple[int, bool]]:
    """Return (cell index, is_infix) for each non-empty cell, with each infix after its host."""
    non_empty_indices = [index for index, cell in enumerate(cells) if cell.form or cell.gloss]
    host_indices = [
        index for index in non_empty_indices if not cells[index].morph_type.startswith("infix")
    ]
    sort_keys = []
    for index in non_empty_indices:
        position = bisect_left(host_indices, index)
        previous_host = host_indices[position - 1] if position else index
        next_host = host_indices[position] if position < len(host_indices) else previous_host
        host = next_host if next_host == index or cells[next_host].is_stem else previous_host
        sort_keys.append((host, host != index, index))
    return [(index, is_infix) for _, is_infix, index in sorted(sort_keys)]


def _choose_separator(left: Cell, right: Cell, position: int) -> str:
    """Return the separator between two morphs. `position` is the index of `right` in the word."""
    delimiters = left.delimiters[1] + right.delimiters[0]
    is_proclitic = left.morph_type == "proclitic" or (left.morph_type == "clitic" and position == 1)
    if is_proclitic or right.morph_type in ("enclitic", "clitic"):
        delimiters += CLITIC
    return delimiters.replace(HYPHEN, "")[:1] or HYPHEN


def _is_morph_count_preserved(parts: Sequence[WordPart]) -> bool:
    """Return whether joining `parts` and parsing the result gives one morpheme for each part."""
    form, gloss = _join_parts(parts)
    if not re.search("[~–•<‹]", form):
        return True
    return is_word_aligned(form, gloss) and len(leipzig.parse_word(form, gloss).morphemes) == len(
        parts
    )


def _escape_separators(part: WordPart) -> WordPart:
    """Return `part` without the characters that could be parsed as morpheme boundaries."""
    gloss = leipzig.sanitize_gloss(part.gloss)
    return part._replace(
        form=part.form.translate(_AMBIGUOUS_TO_HOMOGLYPHS), gloss=gloss or UNGLOSSED
    )
