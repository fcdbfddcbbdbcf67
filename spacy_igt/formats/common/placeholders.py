"""Placeholder values that corpora use for a missing word or annotation, in any format."""

import re

from ...record.leipzig import NON_WORD_LABEL_PATTERN
from .cells.word import Cell

PAUSE = "<p:>"
_NOT_ANALYSED = "****"
_FILLER_PATTERN = re.compile(r"(?i)x{2,}|[\W_]*|n/?a|null")
# GRAID has cells for clause boundaries and for zero arguments.
CLAUSE_BOUNDARY = "#"
_GRAID_FORM_PATTERN = re.compile(r"#+|%|ZERO")
_GRAID_ZERO_GLOSS_PATTERN = re.compile(r"|0(_.*)?")
NOT_CONSIDERED = "NC"


def is_non_speech(form: str) -> bool:
    """Return whether `form` is a DoReCo label, such as a pause, or the filler aligned with one."""
    return form == _NOT_ANALYSED or NON_WORD_LABEL_PATTERN.fullmatch(form) is not None


def strip_label(word: str) -> str:
    """Return `word` without its DoReCo label: `ka` for the false start `<<fs>ka>`."""
    return word[:-1].partition(">")[2] if NON_WORD_LABEL_PATTERN.fullmatch(word) else word


def is_filler(value: str) -> bool:
    """Return whether a tier's `value` has no content, as with "", `xxx` and `n/a`."""
    return is_non_speech(value) or _FILLER_PATTERN.fullmatch(value) is not None


def is_placeholder(cell: Cell, has_graid: bool) -> bool:
    """Return whether `cell` is a non-speech label or, with `has_graid`, a GRAID-only cell."""
    is_zero = cell.form == "0" and _GRAID_ZERO_GLOSS_PATTERN.fullmatch(cell.gloss)
    return is_non_speech(cell.form) or bool(
        has_graid and (is_zero or _GRAID_FORM_PATTERN.fullmatch(cell.form))
    )


def clear_graid_placeholder(gloss: str, has_graid: bool) -> str:
    """Return `gloss`, or "" if `has_graid` is set and it is GRAID's "not considered" label."""
    return "" if has_graid and gloss == NOT_CONSIDERED else gloss
