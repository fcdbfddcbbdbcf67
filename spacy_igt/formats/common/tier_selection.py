"""Select among a file's candidate tiers, and report the option that overrides each selection.

In this module, `location` is the file or sheet to name in a message.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...record.leipzig import normalize_form
from ...util.errors import FormatError
from .base import ReadOptions, logger

_MAX_LISTED_TIERS = 30
# For each line of a record, the field of ReadOptions that selects it.
TIER_OPTIONS = {
    "text": "text_tier",
    "morphemes": "morpheme_tier",
    "glosses": "gloss_tier",
    "translation": "translation_tier",
}


class TierSelection(NamedTuple):
    """A tier that was selected automatically, and the other candidates."""

    option_name: str
    """The field of ReadOptions that overrides the selection."""
    selected: str
    alternatives: Sequence[str]


def format_tier_flag(option_name: str) -> str:
    """Return the CLI flag for the ReadOptions field `option_name`, such as `--gloss-tier`."""
    return "--" + option_name.replace("_", "-")


def resolve_requested_tier(
    location: object,
    tier_noun: str,
    option_name: str,
    options: ReadOptions,
    tier_names: Sequence[str],
    normalize_name: Callable[[str], str] = normalize_form,
) -> str | None:
    """Return the name in `tier_names` that the user or the model requests, or None if neither does.

    tier_noun: The format's term for a tier, such as "column", for the error message.
    option_name: The field of `options` that holds the request.
    normalize_name: Applied to both names if there is no exact match.

    Raises FormatError if the requested tier does not exist.
    """
    if not (requested_tier := options.get_requested_tier(option_name, tier_names)):
        return None
    if requested_tier in tier_names:
        return requested_tier
    if matches := [
        name for name in tier_names if normalize_name(name) == normalize_name(requested_tier)
    ]:
        return matches[0]
    raise make_missing_tier_error(location, tier_noun, option_name, requested_tier, tier_names)


def make_missing_tier_error(
    location: object,
    tier_noun: str,
    option_name: str,
    requested_tier: str,
    tier_names: Sequence[str],
) -> FormatError:
    """Return the error for a `requested_tier` that is not in `tier_names`."""
    names = ", ".join(tier_names[:_MAX_LISTED_TIERS])
    hint = (
        f"give {format_tier_flag(option_name)} one of {names}"
        if names
        else f"omit {format_tier_flag(option_name)}"
    )
    return FormatError(f"{location} has no {tier_noun} '{requested_tier}'; {hint}.")


def select_most_frequent(counts: Mapping[str, int], preferred: Iterable[str] = ()) -> str | None:
    """Return the key of `counts` with the highest count, or None if `counts` is empty.

    The first name in `preferred` that has at least half of that count takes precedence.
    """
    most_frequent = max(counts, key=counts.__getitem__, default=None)
    if most_frequent is None:
        return None
    eligible_names = (
        name for name in preferred if 2 * counts.get(name, -1) >= counts[most_frequent]
    )
    return next(eligible_names, most_frequent)


def uses_default_markers(
    is_default_tier: bool, marker_text: str, gloss_text: str, other_gloss_texts: Iterable[str]
) -> bool:
    """Return whether the guess markers without a tier name belong to the gloss tier being read.

    Every other gloss tier has separate markers, named after it. The default markers belong to the
    tier with which they share the most tokens.

    is_default_tier: Whether this is the format's default gloss tier, which wins a tie.
    marker_text: The content of the default markers.
    gloss_text: The content of the gloss tier being read.
    other_gloss_texts: The content of each other gloss tier.
    """
    if not (marker_tokens := Counter(re.findall(r"\w+", marker_text))):
        return is_default_tier
    overlap, *other_overlaps = (
        (marker_tokens & Counter(re.findall(r"\w+", tier))).total()
        for tier in (gloss_text, *other_gloss_texts)
    )
    return all(
        overlap > other_overlap or (overlap == other_overlap and is_default_tier)
        for other_overlap in other_overlaps
    )


def choose_lexicon_language(
    location: object, codes: Iterable[str], requested_language: str | None
) -> str:
    """Return the language in which to read a dictionary's glosses, given each gloss's code.

    Raises FormatError if `requested_language` is set and is not among `codes`.
    """
    counts = Counter(codes)
    if not requested_language:
        selected = select_most_frequent(counts, ("en", "eng")) or ""
        report_lexicon_choice(location, selected, [code for code in counts if code != selected])
        return selected
    if matches := [code for code in counts if code.lower() == requested_language.lower()]:
        return matches[0]
    raise FormatError(
        f"{location} has no glosses in '{requested_language}'; "
        f"give --lexicon-language one of: {', '.join(counts)}."
    )


def report_lexicon_choice(location: object, selected: str, alternatives: Sequence[str]) -> None:
    """Log the `selected` gloss language of a lexicon, if there are `alternatives`."""
    if alternatives:
        logger.warning(
            "%s: took the glosses in '%s' (--lexicon-language can choose %s).",
            *(location, selected, _format_alternatives(alternatives)),
        )


def report_tier_selections(location: object, selections: Iterable[TierSelection]) -> None:
    """Log the selected tier and the alternatives for each of `selections`."""
    messages = dict.fromkeys(
        f"took '{selected}' for the {option_name.removesuffix('_tier')} line "
        f"({format_tier_flag(option_name)} can choose "
        f"{_format_alternatives(alternatives) or 'another'})"
        for option_name, selected, alternatives in selections
    )
    if messages:
        logger.warning("%s: %s.", location, "; ".join(messages))


def _format_alternatives(names: Iterable[str]) -> str:
    return " or ".join(f"'{name}'" for name in names)
