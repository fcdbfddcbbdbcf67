"""Normalize variants of the Leipzig notation."""

import re

from ...record.leipzig import (
    UNAMBIGUOUS_BOUNDARY,
    normalize_form,
    parse_lines,
    replace_words,
    to_single_form,
    to_single_gloss,
)
from ...util.errors import AlignmentError

_HOMOGLYPHS_TO_SEPARATORS = str.maketrans("‐‑−－꞊＝", "----==")
_HOMOGLYPH_PATTERN = re.compile("[‐‑−－꞊＝]")
_BRACED_PHRASE_PATTERN = re.compile(r"\{([^{}]*\s[^{}]*)\}")


def normalize_notation(morphemes: str, glosses: str) -> tuple[str, str]:
    """Return both lines with `{come out}` as one word, and with ASCII separators for homoglyphs."""
    if "{" in morphemes + glosses:
        joined = (
            _BRACED_PHRASE_PATTERN.sub(lambda match: to_single_form(match[1]), morphemes),
            _BRACED_PHRASE_PATTERN.sub(lambda match: to_single_gloss(match[1]), glosses),
        )
        morphemes, glosses = joined if _are_lines_aligned(*joined) else (morphemes, glosses)
    forms, gloss_words = morphemes.split(), glosses.split()
    if not _HOMOGLYPH_PATTERN.search(morphemes + glosses) or len(forms) != len(gloss_words):
        return morphemes, glosses
    forms, gloss_words = map(list, zip(*map(normalize_separators, forms, gloss_words), strict=True))
    return replace_words(morphemes, enumerate(forms)), replace_words(
        glosses, enumerate(gloss_words)
    )


def normalize_separators(form: str, gloss: str) -> tuple[str, str]:
    """Replace homoglyphs of `-` and `=`, if `form` and `gloss` then have the same separators."""
    normalized = (
        form.translate(_HOMOGLYPHS_TO_SEPARATORS),
        gloss.translate(_HOMOGLYPHS_TO_SEPARATORS),
    )
    form_separators, gloss_separators = (UNAMBIGUOUS_BOUNDARY.findall(text) for text in normalized)
    # A name that is copied as its own gloss is not evidence of a boundary.
    return (
        normalized
        if form_separators == gloss_separators and normalize_form(form) not in normalize_form(gloss)
        else (form, gloss)
    )


def _are_lines_aligned(morphemes: str, glosses: str) -> bool:
    try:
        return bool(parse_lines(morphemes, glosses))
    except AlignmentError:
        return False
