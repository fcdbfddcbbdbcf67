"""Select the tier or `<igt>` attribute that holds each field of a record."""

from pathlib import Path

from ..common import xmlfile
from ..common.base import ReadOptions
from ..common.tier_selection import resolve_requested_tier

# The tier type for each line, and the field of ReadOptions that selects a tier of a type by id.
TIER_TYPES = {
    "text": "phrases",
    "morphemes": "morphemes",
    "glosses": "glosses",
    "pos": "pos",
    "translation": "translations",
}
OPTIONS_BY_TIER_TYPE = {
    "phrases": "text_tier",
    "morphemes": "morpheme_tier",
    "glosses": "gloss_tier",
    "translations": "translation_tier",
}
# `original-id` is written only for a record id that is invalid in Xigt or already in use.
LABEL_ATTRIBUTES = {"document": "doc-id", "id": "original-id", "speaker": "speaker"}
# The <igt> attributes for a record's `auto_fault` and `auto_pos`.
FAULT_ATTRIBUTE = "auto-fault"
POS_MARKER_ATTRIBUTE = "auto-pos"


def resolve_requested_ids(
    path: Path, root: xmlfile.Element, options: ReadOptions
) -> dict[str, str]:
    """Return the tier id that `options` requests for each tier type.

    Raises FormatError, which names `path`, if the corpus `root` has no such tier.
    """
    requested_ids = {}
    for tier_type, option in OPTIONS_BY_TIER_TYPE.items():
        tiers = root.iterfind(f"{{*}}igt/{{*}}tier[@type='{tier_type}']")
        tier_ids = sorted({tier.get("id", "") for tier in tiers})
        if tier_id := resolve_requested_tier(path, f"{tier_type} tier", option, options, tier_ids):
            requested_ids[tier_type] = tier_id
    return requested_ids
