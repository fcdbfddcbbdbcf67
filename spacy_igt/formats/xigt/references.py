"""Compute and rewrite Xigt's reference expressions, such as `w1[0:3],w2`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rapidfuzz.distance import Indel

REFERENCE_ATTRIBUTES = frozenset(
    ["alignment", "segmentation", "content", "source", "target", "head", "dep", "children"]
)
_SELECTION_PATTERN = re.compile(r"([a-zA-Z][-.\w]*)(?:\[([^\]]*)\])?")
_SPAN_PATTERN = re.compile(r"(-?\d+):(-?\d+)")
_ID_LIST_PATTERN = re.compile(r"[-.\w]+(?:([, ])[-.\w]+)+")


class TargetChange(NamedTuple):
    """What an edit did to an item that references may name."""

    new_id: str
    """The id of the item that continues it."""
    old_value: str
    new_value: str


def rewrite_expression(
    expression: str, changes: Mapping[str, TargetChange], *, defines_value: bool
) -> tuple[str, bool]:
    """Return `expression` adjusted to `changes`, and whether it selects the same text as before.

    A span follows its text. If that text no longer exists, the whole item is selected instead.
    With `defines_value`, a reference to a whole item is treated as a span over its old value.
    """
    is_exact = True

    def rewrite_selection(selection: re.Match[str]) -> str:
        nonlocal is_exact
        if (change := changes.get(selection[1])) is None:
            return selection[0]
        if change.old_value == change.new_value:
            return change.new_id + selection[0].removeprefix(selection[1])
        ranges = selection[2] or (f"0:{len(change.old_value)}" if defines_value else "")
        spans = [
            _shift_span(int(start), int(end), change)
            for start, end in _SPAN_PATTERN.findall(ranges)
        ]
        if not spans or None in spans:
            is_exact = False
            return change.new_id
        shifted_spans = iter(spans)
        return f"{change.new_id}[{_SPAN_PATTERN.sub(lambda _: next(shifted_spans) or '', ranges)}]"

    rewritten = _SELECTION_PATTERN.sub(rewrite_selection, expression)
    id_list = _ID_LIST_PATTERN.fullmatch(rewritten) if rewritten != expression else None
    if id_list and not (defines_value and is_exact):
        rewritten = id_list[1].join(dict.fromkeys(rewritten.split(id_list[1])))
    return rewritten, is_exact


def find_selection(
    value: str, parent_id: str, parent_value: str, start: int
) -> tuple[str, int] | None:
    """Return an expression that selects `value` in `parent_value`, and its end offset.

    The search begins at the offset `start`. Returns None if `value` does not occur there.
    """
    if value == parent_value and start == 0:
        return parent_id, len(value)
    spans = []
    for token in value.split(" "):
        if not token or (offset := parent_value.find(token, start)) < 0:
            return None
        start = offset + len(token)
        spans.append(f"{offset}:{start}")
    return f"{parent_id}[{','.join(spans)}]", start


def _shift_span(start: int, end: int, change: TargetChange) -> str | None:
    """Return the span of `change.new_value` with the text of an old span, or None."""
    old, new = change.old_value, change.new_value
    start, end, _ = slice(start, end).indices(len(old))
    if not (text := old[start:end]):
        return "0:0"
    boundaries = _get_word_boundaries(old, start, end)
    # A whole word must not become part of a longer word that happens to contain its letters.
    offsets = [
        offset
        for offset in _iter_offsets(text, new)
        if all(
            is_boundary or not was_boundary
            for was_boundary, is_boundary in zip(
                boundaries, _get_word_boundaries(new, offset, offset + len(text)), strict=True
            )
        )
    ]
    blocks = Indel.editops(old, new).as_matching_blocks()
    expected = next(
        block.b + start - block.a
        for block in blocks
        if block.a + block.size > start or not block.size
    )
    # If the text occurs less often than before, this may be the occurrence that was deleted.
    if expected not in offsets and (not offsets or new.count(text) < old.count(text)):
        return None
    offset = min(offsets, key=lambda candidate: abs(candidate - expected))
    return f"{offset}:{offset + len(text)}"


def _iter_offsets(substring: str, text: str) -> Iterator[int]:
    offset = -1
    while (offset := text.find(substring, offset + 1)) >= 0:
        yield offset


def _get_word_boundaries(text: str, start: int, end: int) -> tuple[bool, bool]:
    """Return whether `text[start:end]` has no alphanumeric neighbour on the left, and right."""
    return not text[max(start - 1, 0) : start].isalnum(), not text[end : end + 1].isalnum()
