"""Select the sentence comments that hold a record's translation and other fields."""

import re
from collections import Counter
from pathlib import Path

from ...record.source import SourceInfo
from ..common.base import ReadOptions
from ..common.tier_selection import (
    TierSelection,
    report_tier_selections,
    resolve_requested_tier,
    select_most_frequent,
)

DOCUMENT_KEY = "newdoc id"
DEFAULT_TRANSLATION_KEY = "translation"
UNALIGNED_KEYS = {name: f"unaligned_{name}" for name in ("morphemes", "glosses", "pos")}
"""The comments that hold the lines of a misaligned record, which cannot be put on rows."""
_TRANSLATION_KEY_PATTERN = re.compile(r"text_[a-z]{2,3}|text\[[a-z]{2,3}\]|translation|english")
_ENGLISH_KEYS = ("text_en", "text_eng", "text[en]", "text[eng]", "translation", "english")


def get_translation_key(source: SourceInfo) -> str:
    """Return the key of the comment that the translation of `source` is read from."""
    return source.tiers.get("translation_tier", DEFAULT_TRANSLATION_KEY)


def select_translation_key(path: Path, options: ReadOptions, key_counts: Counter[str]) -> str:
    """Return the key of the comment that holds the translations, and log any alternatives.

    key_counts: The number of sentences that have each comment key in the file at `path`.
    """
    if requested_key := resolve_requested_tier(
        path, "comment", "translation_tier", options, list(key_counts)
    ):
        return requested_key
    counts = {
        key: count for key, count in key_counts.items() if _TRANSLATION_KEY_PATTERN.fullmatch(key)
    }
    selected_key = select_most_frequent(counts, _ENGLISH_KEYS) or DEFAULT_TRANSLATION_KEY
    if other_keys := [key for key in counts if key != selected_key]:
        report_tier_selections(path, [TierSelection("translation_tier", selected_key, other_keys)])
    return selected_key
