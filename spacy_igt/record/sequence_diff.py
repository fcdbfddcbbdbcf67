"""Match the words or morphs of a sentence before an edit to those after it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from os.path import commonprefix
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from .leipzig import SEPARATORS, normalize_form, to_nfc


class Run(NamedTuple):
    """Consecutive indices of the old sequence, and those of the new one that correspond."""

    old: range
    new: range
    is_equal: bool


class FormMatch(NamedTuple):
    """The old forms that one new form continues."""

    old_indices: list[int]
    """In order, every old form whose dependants this form inherits. Empty for an added form."""
    primary_index: int | None
    """The element of `old_indices` whose id this form keeps."""
    is_unchanged: bool
    """Whether the form at `primary_index` is spelled the same, ignoring affix delimiters."""


def diff_sequences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Run]:
    """Split `old` and `new` into alternating equal and unequal runs that cover both."""
    runs: list[Run] = []
    old_end = new_end = 0
    for old_start, new_start, size in Indel.editops(old, new).as_matching_blocks():
        if old_start > old_end or new_start > new_end:
            runs.append(Run(range(old_end, old_start), range(new_end, new_start), False))
        old_end, new_end = old_start + size, new_start + size
        if size:
            runs.append(Run(range(old_start, old_end), range(new_start, new_end), True))
    return runs


def diff_spellings(old: Sequence[str], new: Sequence[str]) -> list[Run]:
    """Like `diff_sequences`, but exact when only the boundaries between the strings moved.

    For `["b", "a", "a"]` and `["ba", "a"]`, a plain diff may pair the wrong `a`. If both sides
    spell the same text, the runs end at their common boundaries instead.
    """
    if old == new or "".join(old) != "".join(new) or not (all(old) and all(new)):
        return diff_sequences(old, new)
    old_ends, new_ends = (
        {offset: index for index, offset in enumerate(accumulate(map(len, side), initial=0))}
        for side in (old, new)
    )
    boundaries = [(index, new_ends[end]) for end, index in old_ends.items() if end in new_ends]
    return [
        Run(range(old_start, old_end), range(new_start, new_end), old[old_start] == new[new_start])
        for (old_start, new_start), (old_end, new_end) in pairwise(boundaries)
    ]


def match_forms(old_forms: Sequence[str], new_forms: Sequence[str]) -> list[FormMatch]:
    """Return, for each of `new_forms`, the old morphs or words that it continues.

    Every old index is in exactly one match, unless `new_forms` is empty, and order is preserved.
    A form that was split goes to the part that has most of its letters. A form that was removed
    goes to its left neighbour, or to its right neighbour if it was the first.
    """
    if not new_forms:
        return []
    old, new = ([_strip_delimiters(form) for form in side] for side in (old_forms, new_forms))
    successors: list[int] = []
    for run in diff_spellings(old, new):
        if len(run.old) == len(run.new):
            successors += run.new
        elif not run.new:
            successors += [max(run.new.start - 1, 0)] * len(run.old)
        else:
            overlaps = _find_overlaps(
                [old[index] for index in run.old], [new[index] for index in run.new]
            )
            successors += [run.new[offset] for offset in overlaps]
    groups: list[list[int]] = [[] for _ in new]
    for old_index, new_index in enumerate(successors):
        groups[new_index].append(old_index)
    return [_make_match(group, form, old) for group, form in zip(groups, new, strict=True)]


def _strip_delimiters(form: str) -> str:
    return to_nfc(form.strip().strip(SEPARATORS) or form)


def _make_match(old_indices: list[int], form: str, old_forms: Sequence[str]) -> FormMatch:
    def compute_similarity(index: int) -> tuple[bool, int, int]:
        old_form = old_forms[index]
        return (
            old_form == form,
            Indel.similarity(old_form, form),
            len(commonprefix([old_form, form])),
        )

    primary_index = max(old_indices, key=compute_similarity, default=None)
    is_unchanged = primary_index is not None and old_forms[primary_index] == form
    return FormMatch(old_indices, primary_index, is_unchanged)


def _find_overlaps(old_forms: Sequence[str], new_forms: Sequence[str]) -> list[int]:
    """Return, for each old form, the index of the new form that has most of its letters."""
    old, new = ([normalize_form(form) for form in side] for side in (old_forms, new_forms))
    old_form_indices, new_form_indices = (
        [index for index, form in enumerate(side) for _ in form] for side in (old, new)
    )
    votes: list[Counter[int]] = [Counter() for _ in old]
    for opcode in Levenshtein.opcodes("".join(old), "".join(new)):
        old_span = old_form_indices[opcode.src_start : opcode.src_end]
        new_span = new_form_indices[opcode.dest_start : opcode.dest_end]
        for old_index, new_index in zip(old_span, new_span, strict=False):
            votes[old_index][new_index] += 1
    winners = (max(counts, key=counts.__getitem__, default=0) for counts in votes)
    return list(accumulate(winners, max))
