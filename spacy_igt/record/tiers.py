"""The tiers that a model was trained on, so that it does not gloss another language's tier."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from ..util.errors import ModelError
from .igt import IGT
from .leipzig import strip_diacritics

# Tier names, by file format and then by reading option.
Tiers = Mapping[str, Mapping[str, str]]

_GLOSS_OPTION = "gloss_tier"
# Other tiers are stored only if the user selected them, since they are often speaker-specific.
_ALWAYS_STORED_OPTIONS = (_GLOSS_OPTION, "translation_tier")
_ENGLISH_PATTERN = re.compile("en|eng|english|ge|eg")
_NON_LANGUAGE_PATTERN = re.compile("gls?|mgl?|ig|tier|txt|of")
_LANGUAGE_PATTERN = re.compile(
    "[a-z]{2,3}|spanish|french|german|russian|portuguese|indonesian|chinese"
)


def learn_tiers(records: Iterable[IGT]) -> dict[str, dict[str, str]]:
    """Return the most frequent tier names of the glossed `records`, by format and option."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for source in (record.source for record in records if record.is_glossed):
        for option, name in source.tiers.items():
            if option in _ALWAYS_STORED_OPTIONS or option in source.named_tiers:
                counts[source.format or "", option, name] += 1
    tiers: dict[str, dict[str, str]] = {}
    for (format, option, name), _ in counts.most_common():
        tiers.setdefault(format, {}).setdefault(option, name)
    return tiers


def check_gloss_tier(record: IGT, tiers: Tiers) -> None:
    """Raise ModelError if the gloss tier names of `record` and `tiers` imply different languages.

    A tier that the user selected explicitly is always accepted.
    """
    name = record.source.tiers.get(_GLOSS_OPTION) if tiers else None
    if not name or _GLOSS_OPTION in record.source.named_tiers:
        return
    training_tiers = [
        format_tiers[_GLOSS_OPTION]
        for format_tiers in tiers.values()
        if _GLOSS_OPTION in format_tiers
    ]
    languages = set(map(infer_tier_language, training_tiers)) - {None}
    if languages and infer_tier_language(name) not in (*languages, None):
        raise ModelError(
            f"{record.place}: the glosses are on '{name}', but this model was trained on "
            f"'{training_tiers[0]}', which seems to be another language. Name the tier to use with "
            "--gloss-tier, or in Python with read(path, gloss_tier=...) or "
            "read(path, tiers=nlp.tiers)."
        )


@lru_cache(1 << 8)
def infer_tier_language(tier: str) -> str | None:
    """Return the language in the name `tier`: `es` for `morph-gls-es`, and None for `gloss`."""
    for word in re.findall("[a-z]+", strip_diacritics(tier)):
        if _ENGLISH_PATTERN.fullmatch(word):
            return "en"
        if _LANGUAGE_PATTERN.fullmatch(word) and not _NON_LANGUAGE_PATTERN.fullmatch(word):
            return word
    return None
