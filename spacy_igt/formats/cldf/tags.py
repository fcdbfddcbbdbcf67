"""Parts of speech in a column that has an item under each item of the list of forms."""

from collections.abc import Sequence
from itertools import pairwise

from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, UNGLOSSED
from ..common.cells import HYPHEN, TieredWord
from ..common.cells.segments import split_forms
from ..common.cells.word import split_delimiters

NO_ITEM = "…"
"""The item for a missing value. CLDF does not allow empty items in a list."""


def read_word_tag(word: TieredWord, items: Sequence[str]) -> str:
    """Return the tag of `word`, whose cells are at their indices in `items`, or "" for none."""
    texts = [_normalize_item(items[cell.column_index or 0]) for cell in word.cells]
    boundaries = {part.cell_index: part.boundary for part in word.parts}
    tag = ""
    for index, text in enumerate(texts):
        if text and tag:
            tag = (
                tag.rstrip("-=")
                + (boundaries.get(index) or HYPHEN)
                + (split_delimiters(text)[1] or text)
            )
        tag = tag or text
    return tag if tag.strip("*-=") or not tag.strip("-=") else ""


def write_word_tag(word: TieredWord, items: list[str], tag: str) -> None:
    """Set the `items` under the cells of `word` so that `read_word_tag` returns `tag`."""
    parts = UNAMBIGUOUS_BOUNDARY.split(tag)
    sizes = [len(split_forms(cell.form)) for cell in word.cells]
    if len(parts[::2]) == len(sizes):
        sizes = [1] * len(sizes)
    if not tag:
        texts = [UNGLOSSED] * len(sizes)
    elif len(parts[::2]) == sum(sizes):
        starts = [2 * sum(sizes[:index]) for index in range(len(sizes) + 1)]
        texts = ["".join(parts[start : end - 1]) for start, end in pairwise(starts)]
    else:
        texts = [tag, *[NO_ITEM] * (len(sizes) - 1)]
    for cell, text in zip(word.cells, texts, strict=True):
        if text not in (
            item := _normalize_item(items[cell.column_index or 0]),
            split_delimiters(item)[1],
        ):
            items[cell.column_index or 0] = text or UNGLOSSED


def _normalize_item(item: str) -> str:
    """Return `item` as it stands on a record's `pos` line."""
    text = ".".join(item.split()) or UNGLOSSED
    return "" if text == NO_ITEM else text
