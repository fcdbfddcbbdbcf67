"""Write words and their parts of speech to the rows of a group. This is the inverse of `groups`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...record.editing import SurfaceWord
from ...record.leipzig import UNKNOWN, Word
from ..common.cells import Cell, Granularity, SurfaceFormIndex, TieredWord
from ..common.cells.revising import regloss_cells, respell_cell
from .block import FORM, HEAD, UNSPECIFIED, UPOS, XPOS, Block, Row, escape_value
from .distribution import Part, distribute_words, has_analysis, remove_repeated_text
from .groups import (
    JOIN_KEY,
    MORPHEME_GLOSS_KEY,
    SEGMENTATION_KEY,
    SKIP_KEY,
    SPLIT_KEY,
    TAG_KEY,
    WORD_GLOSS_KEY,
    YES,
    Group,
    find_gloss_key,
    group_rows,
    read_group_tags,
    read_row,
    read_words,
)

UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)


class GlossConvention:
    """How the sentences in `raw_texts` store glosses. They are parsed on first use."""

    def __init__(self, raw_texts: Iterable[str] = ()) -> None:
        self._raw_texts = list(raw_texts)

    @cached_property
    def key(self) -> str:
        """The MISC key that holds most of the glosses."""
        counts: Counter[str] = Counter()
        for raw in self._raw_texts:
            for line in raw.lower().splitlines():
                keys = (key for key in (MORPHEME_GLOSS_KEY, WORD_GLOSS_KEY) if _has_key(line, key))
                counts[next(keys, "")] += 1
        is_by_word = counts[WORD_GLOSS_KEY] > counts[MORPHEME_GLOSS_KEY]
        return WORD_GLOSS_KEY if is_by_word else MORPHEME_GLOSS_KEY

    @cached_property
    def spellings(self) -> SurfaceFormIndex:
        """The spellings of the glosses, such as `dog-PL` for `dog.PL` under an unsegmented word."""
        blocks = (block for block in map(Block, self._raw_texts) if not block.find_syntax_error())
        return SurfaceFormIndex(read_row(row) for block in blocks for row in block.word_rows)


def write_words(
    rows: Sequence[Row], words: Sequence[SurfaceWord], convention: GlossConvention
) -> None:
    """Set the MISC attributes of the consecutive `rows` so that they read as `words`."""
    is_joined = rows[0].get_attributes().get(JOIN_KEY.lower()) == YES
    if not is_joined and _has_words(rows, words):
        return
    old_shapes = _list_shapes(rows)
    _write_parts(rows, distribute_words(rows, words), convention)
    if not _has_words(rows, words):
        # The words cannot be divided at the rows' boundaries, or a PUNCT row has a gloss.
        parts = [Part(index, *written) for index, written in enumerate(words)]
        continuations = [[Part(len(words) - 1, row.cells[FORM], None)] for row in rows[1:]]
        row_parts = remove_repeated_text([parts, *continuations])
        _write_parts(rows, row_parts, convention, is_explicit=True)
    for row, old_shape, shape in zip(rows, old_shapes, _list_shapes(rows), strict=True):
        if shape != old_shape:
            row.set_attribute(TAG_KEY, "")


def _list_shapes(rows: Sequence[Row]) -> list[tuple[int, int, int]]:
    """Return each row's index in its group, and that group's numbers of rows and words."""
    return [
        (index, len(group), len(read_words(group)))
        for group in group_rows(rows)
        for index in range(len(group))
    ]


def _write_parts(
    rows: Sequence[Row],
    row_parts: Sequence[Sequence[Part]],
    convention: GlossConvention,
    *,
    is_explicit: bool = False,
) -> None:
    """Store each row's parts. With `is_explicit`, the first row lists its parts even if one."""
    previous_index = None
    for row, parts in zip(rows, row_parts, strict=True):
        if len(parts) > 1 or (is_explicit and row is rows[0]):
            _write_split_row(row, parts, convention)
        else:
            word = parts[0].word if parts else None
            if word and not has_analysis(word) and _is_text(word, parts[0].text):
                word = None
            if row.get_attributes().get(SPLIT_KEY.lower()):
                row.set_attribute(SPLIT_KEY, "")
                form, gloss = (word.form, _get_gloss(word)) if word else ("", "")
                _set_analysis(row, form, MORPHEME_GLOSS_KEY, gloss)
            else:
                _write_row(row, word, convention)
        is_joined = parts and parts[0].word_index == previous_index
        row.set_attribute(JOIN_KEY, YES if is_joined else "")
        row.set_attribute(SKIP_KEY, "" if parts else YES)
        previous_index = parts[-1].word_index if parts else None


def _write_split_row(row: Row, parts: Sequence[Part], convention: GlossConvention) -> None:
    is_split = row.get_attributes().get(SPLIT_KEY.lower())
    if not is_split and find_gloss_key(row) == WORD_GLOSS_KEY == convention.key:
        row.set_attribute(WORD_GLOSS_KEY, "")
    words = [part.word for part in parts]
    values = {
        SEGMENTATION_KEY: [
            word.form if word and (has_analysis(word) or not _is_text(word, part.text)) else ""
            for word, part in zip(words, parts, strict=True)
        ],
        MORPHEME_GLOSS_KEY: [_get_gloss(word) if word else "" for word in words],
        SPLIT_KEY: [part.text for part in parts],
    }
    for key, items in values.items():
        row.set_attribute(key, _join_items(items) if any(items) else "")


def _is_text(word: Word, text: str) -> bool:
    """Return whether `word` has the form that the unanalysed wordform `text` reads as."""
    return word.form == TieredWord((), Granularity.WORD, text).line_word.form


def write_group_tags(
    group: Group, tags: Sequence[str], *, is_universal: bool, keep_columns: bool
) -> None:
    """Set a part of speech for each word of `group`.

    is_universal: Whether all the sentence's tags are in UNIVERSAL_TAGS.
    keep_columns: Whether XPOS and UPOS must not change. Those of joined or split rows never do,
        since they describe the nodes of the tree.
    """
    if read_group_tags(group, len(tags)) == list(tags):
        return
    row = group[0]
    keep_columns = keep_columns or TAG_KEY.lower() in row.get_attributes()
    row.set_attribute(TAG_KEY, "")
    if len(group) == len(tags) == 1 and not keep_columns:
        _set_tag_column(row, tags[0], is_universal)
    if read_group_tags(group, len(tags)) != list(tags):
        row.set_attribute(TAG_KEY, _join_items(tags))


def _set_tag_column(row: Row, tag: str, is_universal: bool) -> None:
    """Put `tag` in UPOS if that column is the one in use, and else in XPOS."""
    has_upos, has_xpos, has_head = (
        row.cells[column] != UNSPECIFIED for column in (UPOS, XPOS, HEAD)
    )
    if tag:
        fits_upos = tag in UNIVERSAL_TAGS and (has_upos or (is_universal and not has_head))
    else:
        fits_upos = not has_head  # A node of a tree must have a UPOS.
    row.cells[UPOS if fits_upos and not has_xpos else XPOS] = tag or UNSPECIFIED


def _has_words(rows: Sequence[Row], words: Sequence[SurfaceWord]) -> bool:
    """Return whether `rows` hold the forms and glosses of `words`."""
    old_words = [word for group in group_rows(rows) for word in read_words(group)]
    return len(old_words) == len(words) and all(
        _is_same_analysis(old, word) for old, (_, word) in zip(old_words, words, strict=True)
    )


def _is_same_analysis(old: TieredWord, word: Word) -> bool:
    form, gloss = old.line_word[:2]
    if word.punctuation:
        return form == word.form and (not old.cells or gloss == word.gloss or not word.gloss)
    if (has_analysis(word) and not old.cells) or form != word.form:
        return False
    if old.cells and not has_analysis(word) and _is_text(word, old.text):
        return False
    return gloss == word.gloss or not (_get_gloss(word) or any(cell.gloss for cell in old.cells))


def _has_key(lowercase_line: str, key: str) -> bool:
    return any(f"{delimiter}{key.lower()}=" in lowercase_line for delimiter in "\t|")


def _get_gloss(word: Word) -> str:
    return word.gloss if word.is_glossed or word.punctuation or UNKNOWN in word.gloss else ""


def _join_items(items: Iterable[str]) -> str:
    return " ".join(escape_value(item) or UNSPECIFIED for item in items)


def _write_row(row: Row, word: Word | None, convention: GlossConvention) -> None:
    """Store `word` in `row`, or with None remove the analysis. A separate word gloss stays."""
    old, old_key, attributes = read_row(row), find_gloss_key(row), row.get_attributes()
    if _is_same_analysis(old, word) if word else not old.cells:
        return
    is_same_form = word is not None and old.line_word.form == word.form
    if old_key == WORD_GLOSS_KEY:
        key = old_key if is_same_form or word is None else convention.key
    else:
        has_gloss = {MORPHEME_GLOSS_KEY.lower(), WORD_GLOSS_KEY.lower()} & attributes.keys()
        key = MORPHEME_GLOSS_KEY if has_gloss else convention.key
    form = gloss = ""
    if word:
        spellings = convention.spellings if key == WORD_GLOSS_KEY else SurfaceFormIndex()
        (cell,) = regloss_cells(old, word, spellings) or [
            respell_cell(Cell(word.form, word.gloss), old.cells, spellings)
        ]
        form, gloss = cell.form, cell.gloss if _get_gloss(word) else ""
        is_implied = old_key or (key == WORD_GLOSS_KEY and len(word.morphemes) == 1)
        if is_same_form and gloss and is_implied and SEGMENTATION_KEY.lower() not in attributes:
            form = ""
    _set_analysis(row, form, key, gloss)
    if word and not _is_same_analysis(read_row(row), word):  # The file's spelling is ambiguous.
        _set_analysis(row, word.form, key, _get_gloss(word))


def _set_analysis(row: Row, form: str, gloss_key: str, gloss: str) -> None:
    attributes = row.get_attributes()
    for key, value in (SEGMENTATION_KEY, form), (gloss_key, gloss):
        keep_spaces = " " in attributes.get(key.lower(), "")
        row.set_attribute(key, escape_value(value.strip(), keep_spaces=keep_spaces))
    if not gloss and find_gloss_key(row):
        row.set_attribute(MORPHEME_GLOSS_KEY, UNSPECIFIED)
