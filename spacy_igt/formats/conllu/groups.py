"""Read the words of a record from the rows of a sentence.

Rows are the nodes of a dependency tree, so joining or splitting words never changes them.
MISC attributes record where the words of the analysis differ from the rows.
"""

from collections.abc import Iterable
from itertools import zip_longest

from ...record import leipzig
from ..common.cells import Cell, Granularity, TieredWord
from ..common.cells.word import is_word_aligned
from .block import FORM, UNSPECIFIED, UPOS, XPOS, Row, unescape_value

SEGMENTATION_KEY, MORPHEME_GLOSS_KEY, WORD_GLOSS_KEY = "MSeg", "MGloss", "Gloss"
JOIN_KEY = "MJoin"
"""`Yes` on a row whose first word continues the last word of the previous row."""
SPLIT_KEY = "MSplit"
"""The wordforms of a row that holds several words. MSeg and MGloss then have an item for each."""
SKIP_KEY = "MSkip"
"""`Yes` on a row that the analysis leaves out."""
TAG_KEY = "MTag"
"""The part of speech of each word of a group, if XPOS and UPOS do not give it."""
STRUCTURE_KEYS = (JOIN_KEY, SPLIT_KEY, SKIP_KEY)
YES = "Yes"

Group = list[Row]
"""Consecutive rows that hold their words together. It is usually one row with one word."""


def group_rows(rows: Iterable[Row]) -> list[Group]:
    """Return the word rows `rows`, with each row that has JOIN_KEY in its predecessor's group."""
    groups: list[Group] = []
    for row in rows:
        if groups and row.get_attributes().get(JOIN_KEY.lower()) == YES:
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def read_words(group: Group) -> list[TieredWord]:
    """Return the words that `group` holds."""
    word_parts: list[list[TieredWord]] = []
    for row in group:
        parts = read_parts(row)
        if word_parts and parts:
            word_parts[-1].append(parts.pop(0))
        word_parts += [[part] for part in parts]
    return list(map(_join_parts, word_parts))


def read_parts(row: Row) -> list[TieredWord]:
    """Return the words in `row` alone. The first and the last may be parts of longer words."""
    attributes = row.get_attributes()
    if attributes.get(SKIP_KEY.lower()) == YES:
        return []
    if not attributes.get(SPLIT_KEY.lower()):
        return [read_row(row)]
    keys = (SPLIT_KEY, SEGMENTATION_KEY, MORPHEME_GLOSS_KEY)
    items = zip_longest(*(_split_items(attributes.get(key.lower(), "")) for key in keys))
    return [
        TieredWord((Cell(form or text or "", gloss or ""),), Granularity.WORD, text or "")
        if form or gloss
        else TieredWord((), Granularity.WORD, text or UNSPECIFIED)
        for text, form, gloss in items
    ]


def _join_parts(parts: list[TieredWord]) -> TieredWord:
    if len(parts) == 1:
        return parts[0]
    cells = tuple(Cell(*part.line_word[:2]) for part in parts if part.cells)
    if not any(cell.gloss for part in parts for cell in part.cells):
        cells = tuple(Cell(cell.form) for cell in cells)
    return TieredWord(cells, Granularity.WORD, " ".join(part.text for part in parts))


def read_row(row: Row) -> TieredWord:
    """Return the analysis in a row that is not split. With `MGloss=_`, Gloss is not read."""
    attributes, text = row.get_attributes(), row.cells[FORM]
    form, gloss, word_gloss = (
        unescape_value(attributes.get(key.lower(), ""))
        for key in (SEGMENTATION_KEY, MORPHEME_GLOSS_KEY, WORD_GLOSS_KEY)
    )
    if gloss == UNSPECIFIED:
        gloss = word_gloss = ""
    is_punctuation = row.cells[UPOS] == "PUNCT" and leipzig.is_punctuation(text)
    if is_punctuation or not (form or gloss or word_gloss):
        return TieredWord((), Granularity.WORD, text)
    cell = Cell(form or text, _restore_separators(form, gloss) or word_gloss)
    word = TieredWord((cell,), Granularity.WORD, text)
    if gloss or not word_gloss or is_word_aligned(*word.line_word[:2]):
        return word
    # A word gloss need not have a part for each morpheme.
    return (
        word._replace(cells=(Cell(form),)) if form else word._replace(granularity=Granularity.MORPH)
    )


def find_gloss_key(row: Row) -> str | None:
    """Return the MISC key that `read_row` takes the gloss from, or None if there is no gloss."""
    if not any(cell.gloss for cell in read_row(row).cells):
        return None
    has_morpheme_gloss = row.get_attributes().get(MORPHEME_GLOSS_KEY.lower())
    return MORPHEME_GLOSS_KEY if has_morpheme_gloss else WORD_GLOSS_KEY


def read_group_tags(group: Group, word_count: int) -> list[str]:
    """Return the part of speech of each of the `word_count` words of `group`, or "" for none."""
    tags = _split_items(group[0].get_attributes().get(TAG_KEY.lower(), ""))
    tags = tags or [".".join(filter(None, map(read_row_tag, group)))]
    return ["_".join(tag.split()) for tag in (tags + [""] * word_count)[:word_count]]


def read_row_tag(row: Row) -> str:
    """Return the XPOS of `row`, or else its UPOS, or else ""."""
    return row.cells[XPOS] if row.cells[XPOS] != UNSPECIFIED else row.cells[UPOS].strip(UNSPECIFIED)


def _restore_separators(form: str, gloss: str) -> str:
    """Return `gloss` with the separators of `form`, if it has spaces in their place."""
    if " " not in gloss or is_word_aligned(
        *TieredWord((Cell(form, gloss),), Granularity.WORD).line_word[:2]
    ):
        return gloss
    glosses, parts = (
        leipzig.UNAMBIGUOUS_BOUNDARY.sub(" ", gloss).split(),
        leipzig.UNAMBIGUOUS_BOUNDARY.split(form),
    )
    if len(glosses) == 1 or len(glosses) != sum(map(bool, parts[::2])):
        return gloss
    remaining = iter(glosses)
    return "".join(
        part if index % 2 or not part else next(remaining) for index, part in enumerate(parts)
    )


def _split_items(value: str) -> list[str]:
    return ["" if item == UNSPECIFIED else unescape_value(item) for item in value.split()]
