"""Serialize the edits to a Document as changes to the parts that it was assembled from."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..common import xmlfile
from ..common.xmlfile import Element, get_element_text, render_element
from .document import PREVIOUS, SLOT_REFS, Annotation, Document, Tier
from .payload import AddedTier, Changes, Part
from .timeline import parse_integer

_PART_ID = re.compile(r"""\s(ANNOTATION_ID|TIME_SLOT_ID)\s*=\s*["']([^"']*)""")


def is_edited(document: Document) -> bool:
    """Return whether any annotation of `document` differs from its XML."""
    return any(_is_modified(a) for tier in document.tiers.values() for a in tier.annotations)


def collect_changes(
    document: Document, parts: Iterable[Part], earlier: Changes | None = None
) -> Changes:
    """Return the changes that turn the original `parts` into `document`.

    `earlier` are the changes that the XML of `document` already includes.
    """
    collector = _Collector(document, parts, earlier["replaced"] if earlier else ())
    collector.collect_slots()
    appended = {tier.id: collector.collect_tier(tier) for tier in document.tiers.values()}
    added_tiers = [
        _describe_tier(tier)
        for tier in document.tiers.values()
        if tier.element is None and (appended[tier.id] or tier.is_written_empty)
    ]
    return Changes(
        replaced=sorted(collector.replaced.items()),
        inserted=collector.inserted,
        appended={tier_id: text for tier_id, text in appended.items() if text},
        tiers=[*(earlier["tiers"] if earlier else ()), *added_tiers],
        last_annotation_number=collector.last_annotation_number,
        successor_ids={**(earlier["successor_ids"] if earlier else {}), **document.successor_ids},
    )


class _Collector:
    """Accumulates the replaced and inserted parts."""

    def __init__(self, document: Document, parts: Iterable[Part], replaced: Iterable[Part]) -> None:
        self._document, self._file = document, document.file
        matches = ((_PART_ID.search(text), offset) for offset, text in parts)
        self._offsets = {match.groups(): offset for match, offset in matches if match}
        self.replaced = dict(replaced)
        self.inserted: list[Part] = []
        self.last_annotation_number = 0
        self._indentation = self._find_indentation("TIER/ANNOTATION")

    def collect_slots(self) -> None:
        """Collect the new and newly aligned slots, and delete unaligned ones that became unused."""
        timeline, indentation = self._document.timeline, self._find_indentation("TIME_ORDER/*")
        annotations = [a for tier in self._document.tiers.values() for a in tier.annotations]
        used = {slot_id for a in annotations if not a.is_removed for slot_id in a.slots}
        elements = (a.element for a in annotations if a.element is not None)
        formerly_used = {element.get(name) for element in elements for name in SLOT_REFS}
        items: list[int | str] = []
        for slot_id in timeline.order:
            time = timeline.aligned_times.get(slot_id)
            value = None if time is None else str(time)
            if (offset := self._offsets.get(("TIME_SLOT_ID", slot_id))) is None:
                if slot_id in used:
                    markup = render_element("TIME_SLOT", TIME_SLOT_ID=slot_id, TIME_VALUE=value)
                    items.append(indentation + markup)
                continue
            items.append(offset)
            element = timeline.elements[slot_id]
            if time is None and slot_id not in used and slot_id in formerly_used:
                self.replaced[offset] = ""
            elif time != parse_integer(element.get("TIME_VALUE", "")):
                fragment = xmlfile.parse_fragment(self._file.get_raw_text(element))
                fragment.set_attribute(fragment.root, "TIME_VALUE", value)
                self.replaced[offset] = (
                    self._file.get_leading_whitespace(element) + fragment.render_edited_text()
                )
        self._insert_items(items)

    def collect_tier(self, tier: Tier) -> str:
        """Collect the changes to `tier`, and return the text to append at its end."""
        for annotation in filter(_is_modified, tier.annotations):
            if (offset := self._offsets.get(("ANNOTATION_ID", annotation.id))) is not None:
                self.replaced[offset] = "" if annotation.is_removed else self._render(annotation)
        items: list[int | str] = []
        for annotation in _iter_in_tree_order(tier):
            if (offset := self._offsets.get(("ANNOTATION_ID", annotation.id))) is not None:
                items.append(offset)
            elif number := parse_integer(annotation.id.removeprefix("a")):
                self.last_annotation_number = max(self.last_annotation_number, number)
                items.append(self._render(annotation))
        return self._insert_items(items)

    def _insert_items(self, items: Sequence[int | str]) -> str:
        """Insert each text in `items` next to the offsets in it. If it has none, join the texts."""
        first_offset = next((item for item in items if isinstance(item, int)), None)
        if first_offset is None:
            return "".join(map(str, items))
        key = first_offset - 1
        for item in items:
            if isinstance(item, int):
                key = item + 1
            else:
                self.inserted.append((key, item))
        return ""

    def _render(self, annotation: Annotation) -> str:
        if annotation.element is None:
            line_break = self._indentation or self._file.newline
            return self._indentation + _build_markup(annotation).replace("\n", line_break)
        wrapper = annotation.element.getparent()
        fragment = xmlfile.parse_fragment(self._file.get_raw_text(wrapper))
        element = fragment.root[wrapper.index(annotation.element)]
        for name, value in _get_references(annotation).items():
            fragment.set_attribute(element, name, value)
        value_element = element.find("ANNOTATION_VALUE")
        if annotation.value != get_element_text(value_element):
            # ELAN would restore the value of the old vocabulary entry.
            fragment.set_attribute(element, "CVE_REF", None)
            if value_element is None:
                fragment.append_child(element, render_element("ANNOTATION_VALUE", annotation.value))
            else:
                fragment.set_text(value_element, annotation.value)
        return self._file.get_leading_whitespace(wrapper) + fragment.render_edited_text()

    def _find_indentation(self, path: str) -> str:
        element = self._file.root.find(path)
        return "" if element is None else self._file.get_indentation(element)


def _iter_in_tree_order(tier: Tier) -> Iterator[Annotation]:
    """Yield the annotations of `tier` that were not removed, in the order of their parents."""
    if tier.parent is None:
        yield from tier.annotations
        return
    for parent in _iter_in_tree_order(tier.parent):
        yield from parent.children.get(tier, ())
    # A sentence whose ancestor is missing still has descendants.
    yield from (a for a in tier.annotations if a.parent is None and not a.is_removed)


def _is_modified(annotation: Annotation) -> bool:
    element: Element | None = annotation.element
    if element is None or annotation.is_removed:
        return (element is None) != annotation.is_removed
    return annotation.value != get_element_text(element.find("ANNOTATION_VALUE")) or any(
        element.get(name) != value for name, value in _get_references(annotation).items()
    )


def _get_references(annotation: Annotation) -> dict[str, str | None]:
    if annotation.slots:
        return dict(zip(SLOT_REFS, annotation.slots, strict=True))
    if annotation.parent is None:
        return {}
    return {"ANNOTATION_REF": annotation.parent.id, PREVIOUS: annotation.previous}


def _build_markup(annotation: Annotation) -> str:
    name = "ALIGNABLE_ANNOTATION" if annotation.slots else "REF_ANNOTATION"
    value = render_element("ANNOTATION_VALUE", annotation.value)
    element = render_element(
        name, [value], ANNOTATION_ID=annotation.id, **_get_references(annotation)
    )
    return render_element("ANNOTATION", [element])


def _describe_tier(tier: Tier) -> AddedTier:
    assert tier.parent is not None
    return AddedTier(
        id=tier.id,
        type=tier.type,
        constraint=tier.constraint or "",
        parent=tier.parent.id,
        participant=tier.participant,
    )
