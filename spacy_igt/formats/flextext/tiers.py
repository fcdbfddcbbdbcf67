"""Select the writing system that holds each line of a FLEx text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...record.tiers import infer_tier_language
from ..common.base import ReadOptions
from ..common.tier_selection import (
    TierSelection,
    report_tier_selections,
    resolve_requested_tier,
    select_most_frequent,
)
from ..common.xmlfile import Element, get_element_text
from .checksums import CHECKSUMS
from .phrase import CLEARED_PREFIX, Languages

# The code that FLEx gives a language without one of its own.
UNKNOWN_LANGUAGE = "qaa"
_ENGLISH = ("en", "eng")


def choose_languages(
    path: Path, root: Element, phrases: Sequence[Element], options: ReadOptions
) -> Languages:
    """Return the writing system of each line of `phrases`, and log the alternatives.

    `options` take precedence. Raises FormatError if one names a code that `root` does not use.
    """
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for phrase in phrases:
        for item in phrase.iterfind(".//item[@lang]"):
            parent = item.getparent()
            level = "phrase" if parent is phrase else parent.tag
            # Cleared glosses count too, so that clearing a word does not change the choice.
            kind = "gls" if item.get("type") == CLEARED_PREFIX + "gls" else item.get("type")
            counts[level, kind][item.get("lang")] += bool(get_element_text(item))
    file_codes = list(dict.fromkeys(root.xpath(".//@lang", smart_strings=False)))
    choices = []

    def choose_language(line: str, item_counts: Counter[str], default: str, *preferred: str) -> str:
        codes = (
            [*file_codes, *_list_new_gloss_languages(options, file_codes)]
            if line == "gloss"
            else file_codes
        )
        if requested := resolve_requested_tier(
            path, "writing system", f"{line}_tier", options, codes
        ):
            return requested
        selected = select_most_frequent(item_counts, preferred) or default
        if others := [code for code in +item_counts if code != selected]:
            choices.append(TierSelection(f"{line}_tier", selected, others))
        return selected

    def get_first_nonempty(*keys: tuple[str, str]) -> Counter[str]:
        return next((counts[key] for key in keys if +counts[key]), counts[keys[0]])

    text = choose_language(
        "text", get_first_nonempty(("word", "txt"), ("phrase", "txt")), UNKNOWN_LANGUAGE
    )
    morpheme = choose_language("morpheme", +counts["morph", "txt"], text, text)
    glosses = get_first_nonempty(("morph", "gls"), ("word", "gls"))
    declared = root.xpath("*/languages/language[not(@vernacular='true')]/@lang")
    analysis = select_most_frequent(glosses or Counter(map(str, declared)), _ENGLISH) or _ENGLISH[0]
    translation = choose_language(
        "translation", counts["phrase", "gls"], analysis, *_ENGLISH, analysis
    )
    gloss = choose_language("gloss", glosses, translation, *_ENGLISH, *counts["word", CHECKSUMS])
    report_tier_selections(path, choices)
    return Languages(text, morpheme, gloss, translation)


def _list_new_gloss_languages(options: ReadOptions, file_codes: Sequence[str]) -> list[str]:
    """Return the model's gloss language in a list, unless `file_codes` has a code for it."""
    code = options.preferred_tiers.get("gloss_tier")
    return (
        [code]
        if code and infer_tier_language(code) not in map(infer_tier_language, file_codes)
        else []
    )
