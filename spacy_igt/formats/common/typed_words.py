"""Preserve the notation that `normalize_notation` rewrites, in words that an edit leaves alone."""

import re

from ...record.igt import IGT
from ...record.leipzig import replace_words
from ...record.sequence_diff import diff_sequences
from .notation import normalize_notation

_RAW_WORD_PATTERN = re.compile(r"(?:\{[^{}]*\}|\S)+")


def restore_raw_words(raw_lines: tuple[str, str], old: IGT, new: IGT) -> tuple[str, str]:
    """Return the morpheme and gloss lines of `new`, with unchanged words in their raw spelling.

    `raw_lines` are the lines that `old` was read from, and may have `{come out}` for `come.out`. If
    the result would not be read as `new`, return the lines of `new` as they are.
    """
    old_lines, new_lines = ((record.morphemes or "", record.glosses or "") for record in (old, new))
    if raw_lines == old_lines:
        return new_lines
    morphemes, glosses = map(_restore_line, raw_lines, old_lines, new_lines)
    is_equivalent = morphemes and glosses and normalize_notation(morphemes, glosses) == new_lines
    return (morphemes, glosses) if is_equivalent else new_lines


def _restore_line(raw_line: str, old_line: str, new_line: str) -> str:
    """Return `new_line`, with each word that `old_line` also has spelled as in `raw_line`."""
    raw_words, old_words = _RAW_WORD_PATTERN.findall(raw_line), old_line.split()
    if len(raw_words) != len(old_words):
        return new_line
    replacements = [
        (new_index, raw_words[old_index])
        for run in diff_sequences(old_words, new_line.split())
        if run.is_equal
        for old_index, new_index in zip(run.old, run.new, strict=True)
    ]
    return replace_words(new_line, replacements)
