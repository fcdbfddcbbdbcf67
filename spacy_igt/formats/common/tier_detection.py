"""Detect from a tier's content which line of a record it holds. Used by ELAN, Toolbox and tables.

A tier is represented by its values: one for each sentence or word, and "" where it has none. Each
ratio is computed on the first SAMPLE_SIZE items.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, permutations

from rapidfuzz import fuzz

from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, is_punctuation
from ...record.wordforms import extract_letters
from ...util.errors import FormatError
from ...util.languages import ENGLISH, classify_sentences
from .cells.word import DEFAULT_GRAMS
from .placeholders import is_filler
from .tier_selection import TIER_OPTIONS, format_tier_flag

TierValues = Sequence[str]
SAMPLE_SIZE = 200
_MATCH_THRESHOLD = 0.6
# A tier whose score is more than this below the best score is not a candidate.
_SCORE_MARGIN = 0.25
_MIN_GRAM_RATIO = 0.15
_NOTE_TIER_PATTERN = re.compile(
    r"^(nt|nq|dt|so|cmt?|com|lit|auto.*|elan.*|_.*|id|ref)$|not[ae]|[ck]omm|source|remark"
)


def _compute_true_ratio(results: Iterable[object]) -> float:
    """Return the fraction of the first SAMPLE_SIZE `results` that are truthy, or 0 if empty."""
    sample = list(map(bool, islice(results, SAMPLE_SIZE)))
    return sum(sample) / max(len(sample), 1)


def _pair_values(first: TierValues, second: TierValues) -> Iterable[tuple[str, str]]:
    """Pair the values of two tiers, and skip each pair that contains a filler."""
    return (
        (left, right)
        for left, right in zip(first, second, strict=False)
        if not (is_filler(left) or is_filler(right))
    )


def _split_morphemes(value: str) -> list[str]:
    return [
        segment
        for segment in UNAMBIGUOUS_BOUNDARY.sub(" ", value).split()
        if not is_punctuation(segment)
    ]


def compute_alignment_ratio(forms: TierValues, glosses: TierValues) -> float:
    """Return the fraction of value pairs that have exactly one gloss for each morpheme."""
    return _compute_true_ratio(
        len(_split_morphemes(form)) == len(_split_morphemes(gloss))
        for form, gloss in _pair_values(forms, glosses)
    )


def compute_coverage_ratio(forms: TierValues, glosses: TierValues) -> float:
    """Return the fraction of value pairs that have at least one gloss for each morpheme.

    In a column layout, one gloss may consist of several words.
    """
    return _compute_true_ratio(
        len(_split_morphemes(form)) <= len(_split_morphemes(gloss))
        for form, gloss in _pair_values(forms, glosses)
    )


def compute_similarity_ratio(first: TierValues, second: TierValues) -> float:
    """Return the fraction of value pairs with similar letters, as a text and its morphemes have."""
    letter_pairs = (
        ["".join(map(extract_letters, value.split())) for value in pair]
        for pair in _pair_values(first, second)
    )
    return _compute_true_ratio(fuzz.ratio(*pair) >= 100 * _MATCH_THRESHOLD for pair in letter_pairs)


def has_grams(tier: TierValues) -> bool:
    """Return whether grams such as `PST` are frequent enough in `tier` for it to hold glosses."""
    segments = (
        segment for value in tier if not is_filler(value) for segment in _split_morphemes(value)
    )
    return (
        _compute_true_ratio(
            any(map(DEFAULT_GRAMS.get_domain, DEFAULT_GRAMS.split(segment)[1]))
            and not segment.islower()
            for segment in segments
        )
        >= _MIN_GRAM_RATIO
    )


def is_gloss_tier(forms: TierValues, tier: TierValues) -> bool:
    """Return whether `tier` aligns with `forms`, and is not another spelling of them."""
    return (
        compute_alignment_ratio(forms, tier) >= _MATCH_THRESHOLD
        and compute_similarity_ratio(forms, tier) < _MATCH_THRESHOLD
    )


def has_running_text(tier: TierValues) -> bool:
    """Return whether most values of `tier` are distinct phrases, unlike notes or labels."""
    is_multiword = (sum(word[:1].isalpha() for word in value.split()) > 1 for value in tier)
    return _compute_true_ratio(is_multiword) > 0.5 and 2 * len(set(tier[:SAMPLE_SIZE])) > len(
        tier[:SAMPLE_SIZE]
    )


def is_english(tier: TierValues) -> bool:
    """Return whether the words of `tier` are identified as English."""
    return classify_sentences(value for value in tier if not is_filler(value)) == ENGLISH


def select_top_scoring_tiers(
    tiers: Mapping[str, TierValues], score_tier: Callable[[TierValues], float]
) -> list[str]:
    """Return the names of the `tiers` that score within _SCORE_MARGIN of the best.

    Empty tiers are not scored, and are always included.
    """
    scores = {
        name: score_tier(tier) for name, tier in tiers.items() if not all(map(is_filler, tier))
    }
    min_score = max(scores.values(), default=0) - _SCORE_MARGIN
    return [name for name in tiers if scores.get(name, min_score) >= min_score]


def require_unique_tier(location: object, line_name: str, candidates: Sequence[str]) -> str | None:
    """Return the only tier name in `candidates`, or None if there is none.

    Raises FormatError, naming `location` and the option for `line_name`, if there are several.
    """
    if len(candidates) > 1:
        raise FormatError(
            f"{location}: any of {', '.join(map(repr, candidates))} may hold the {line_name}; "
            f"choose one with {format_tier_flag(TIER_OPTIONS[line_name])}."
        )
    return next(iter(candidates), None)


def detect_line_tiers(
    location: object,
    known_lines: Mapping[str, TierValues],
    unassigned_tiers: Mapping[str, TierValues],
) -> dict[str, str]:
    """Return a mapping from line name to tier name, for the lines detected by content.

    location: The file to name in an error.
    known_lines: The values of each line that was already identified by its tier's name.
    unassigned_tiers: The values of the other tiers, by tier name.

    Raises FormatError if several tiers match a required line.
    """
    lines, detected = dict(known_lines), {}
    remaining = {name: tier for name, tier in unassigned_tiers.items() if _has_words(tier)}

    def assign_tier(
        line_name: str, predicate: Callable[[TierValues], object], is_required: bool = True
    ) -> None:
        names = (
            []
            if line_name in lines
            else [name for name, tier in remaining.items() if predicate(tier)]
        )
        if line_name == "translation" and names[1:]:
            names = [name for name in names if is_english(remaining[name])] or names
        if (is_required or not names[1:]) and (
            name := require_unique_tier(location, line_name, names)
        ):
            detected[line_name], lines[line_name] = name, remaining.pop(name)

    if "glosses" in lines:
        assign_tier(
            "morphemes", lambda tier: _is_segmented(tier) and is_gloss_tier(tier, lines["glosses"])
        )
    elif "morphemes" not in lines:
        pairs = permutations(remaining.values(), 2)
        form_tiers = [
            form_tier
            for form_tier, gloss_tier in pairs
            if not has_grams(form_tier)
            and has_grams(gloss_tier)
            and is_gloss_tier(form_tier, gloss_tier)
        ]
        assign_tier("morphemes", lambda tier: tier in form_tiers and _is_segmented(tier))
    if "morphemes" in lines:
        assign_tier(
            "glosses", lambda tier: has_grams(tier) and is_gloss_tier(lines["morphemes"], tier)
        )
        assign_tier(
            "text",
            lambda tier: compute_similarity_ratio(lines["morphemes"], tier) >= _MATCH_THRESHOLD,
            is_required=False,
        )
    if not {"text", "morphemes"} & lines.keys():
        if len(remaining) > 1:
            assign_tier("translation", lambda tier: has_running_text(tier) and is_english(tier))
        assign_tier("text", lambda tier: has_running_text(tier) or len(remaining) == 1)
    if source_tier := lines.get("text") or lines.get("morphemes"):
        assign_tier(
            "translation",
            lambda tier: (
                has_running_text(tier)
                and compute_similarity_ratio(source_tier, tier) < _MATCH_THRESHOLD
                and not has_grams(tier)
            ),
            is_required=False,
        )
    return detected


def _has_words(tier: TierValues) -> bool:
    return any(char.isalpha() for value in tier if not is_filler(value) for char in value)


def _is_segmented(tier: TierValues) -> bool:
    return _compute_true_ratio(UNAMBIGUOUS_BOUNDARY.search(value) for value in tier if value) >= 0.5


def is_note_tier(name: str) -> bool:
    """Return whether the tier `name` denotes notes or metadata, whatever the tier contains."""
    return _NOTE_TIER_PATTERN.search(name.lower()) is not None


def is_text_tier(words: TierValues, tier: TierValues) -> bool:
    """Return whether `tier` is the text of `words`: mostly filled, and similar or in another
    script.
    """
    is_filled = (
        _compute_true_ratio(
            value for word_value, value in zip(words, tier, strict=True) if word_value
        )
        > 0.5
    )
    character_sets = (set("".join(map(extract_letters, values))) for values in (words, tier))
    return is_filled and (
        compute_similarity_ratio(words, tier) >= _MATCH_THRESHOLD
        or next(character_sets).isdisjoint(next(character_sets))
    )


def has_shared_vocabulary(tier: TierValues, source_tier: TierValues) -> bool:
    """Return whether enough words of `tier` occur in `source_tier` to be the same language."""
    vocabulary = {extract_letters(word) for value in source_tier for word in value.split()}
    return (
        _compute_true_ratio(
            extract_letters(word) in vocabulary for value in tier for word in value.split()
        )
        >= _SCORE_MARGIN
    )
