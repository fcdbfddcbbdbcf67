"""Read a Xigt XML file as records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...record.igt import IGT
from ...record.source import SourceInfo
from ..common import xmlfile
from ..common.base import ReadOptions, group_extras
from ..common.tier_selection import TierSelection, report_tier_selections
from .alignment_writer import is_generated_tier
from .parsed_igt import ParsedIgt
from .payload import NAME, XigtPayload
from .tiers import (
    FAULT_ATTRIBUTE,
    LABEL_ATTRIBUTES,
    OPTIONS_BY_TIER_TYPE,
    POS_MARKER_ATTRIBUTE,
    resolve_requested_ids,
)

_LABEL_KEYS = ("id", *LABEL_ATTRIBUTES.values())
_READ_ATTRIBUTES = (FAULT_ATTRIBUTE, POS_MARKER_ATTRIBUTE, *_LABEL_KEYS)


def matches_file(path: Path, head: str) -> bool:
    """Return whether the file at `path`, whose text starts with `head`, is a Xigt corpus."""
    return xmlfile.parse_root_name(head) == "xigt-corpus"


def read_records(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each `<igt>` of the file at `path`.

    Raises FormatError if the XML is invalid or lacks a tier that `options` requests.
    """
    file = xmlfile.load_xml(path, options.encoding)
    requested_ids = resolve_requested_ids(path, file.root, options)
    elements = file.root.findall("{*}igt")
    metadata = list(map(file.get_raw_text, file.root.iterfind("{*}metadata")))
    tiers = {
        OPTIONS_BY_TIER_TYPE[tier_type]: tier_id for tier_type, tier_id in requested_ids.items()
    }
    reported_types = set()
    for element, xml_fragment in zip(elements, file.extract_fragments(elements), strict=True):
        parsed = ParsedIgt(element, requested_ids)
        for tier_type, tier_ids in parsed.candidate_ids.items():
            if tier_type not in reported_types:
                reported_types.add(tier_type)
                report_tier_selections(
                    path,
                    [TierSelection(OPTIONS_BY_TIER_TYPE[tier_type], tier_ids[0], tier_ids[1:])],
                )
        igt_id = element.get("id")
        labels: dict[str, Any] = {name: element.get(key) for name, key in LABEL_ATTRIBUTES.items()}
        labels["id"] = labels["id"] or igt_id
        payload = XigtPayload(
            raw=xml_fragment["raw"],
            lead=xml_fragment["lead"],
            frames=xml_fragment["frames"],
            id=igt_id,
            choices=requested_ids,
            labels={key: value for key in _LABEL_KEYS if (value := element.get(key))},
        )
        source = SourceInfo(
            format=NAME,
            location=f"{path}: {igt_id}" if igt_id else f"{path}:{element.sourceline}",
            encoding=file.encoding,
            tiers=tiers,
            extras=group_extras(_iter_unread_values(parsed, metadata)),
            has_no_text=bool(parsed.words) and not parsed.list_line_items("phrases"),
            has_word_tier=bool(parsed.words),
            has_other_glosses=_has_other_glosses(parsed),
            payload=payload,
        )
        metadata = [""] if metadata else []  # Only the first record's extras have its content.
        yield replace(parsed.record, **labels, source=source)


def _iter_unread_values(parsed: ParsedIgt, metadata: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield a name and a value for each tier, attribute and metadata that the record omits."""
    element, used_ids = parsed.element, {tier.id for tier in parsed.used_tiers.values()}
    for tier in element.iterfind("{*}tier"):
        if tier.get("id") not in used_ids:
            items = () if is_generated_tier(tier) else tier.iterfind("{*}item")
            content = " ".join(f"{item.text or ''} {item.values()}" for item in items)
            yield f"other {tier.get('type')} tiers", content
    values = [value for name, value in element.items() if name not in _READ_ATTRIBUTES]
    values += (" ".join(child.itertext()).strip() for child in element.iterfind(".//{*}metadata"))
    yield from (("metadata", value) for value in (*metadata, *values))


def _has_other_glosses(parsed: ParsedIgt) -> bool:
    """Return whether a tier that is not read annotates the morphemes."""
    used_tiers = parsed.used_tiers.values()
    morpheme_tier_ids = {tier.id for tier in used_tiers if tier.type == "morphemes"}
    other_tiers = (
        tier for tier in parsed.tiers if not any(tier is used_tier for used_tier in used_tiers)
    )
    return any((tier.alignment or tier.segmentation) in morpheme_tier_ids for tier in other_tiers)
