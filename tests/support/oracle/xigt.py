"""The oracle for Xigt corpora: items by id, with their resolved text and their references."""

import re
from typing import NamedTuple

from lxml import etree

from .values import Value, compare_values, is_generated_tier, pair_sentences, split_tokens
from .xml_tree import find_lost_elements, split_document

REFERENCE_ATTRIBUTES = ("alignment", "content", "segmentation", "source", "target", "head", "dep")
STRUCTURE_ATTRIBUTES = ("id", "separator", "written")
# These repeat each other's text by reference, so one edit can change several of them.
LINE_TIER_TYPES = ("phrases", "words", "morphemes", "glosses", "translations")
MAX_REFERENCE_DEPTH = 20
_SELECTION = re.compile(r"([+,]?)\s*([^\s+,\[\]]+)(?:\[([^\]]*)\])?")
_SPAN = re.compile(r"([+,]?)(-?\d+):(-?\d+)")


class Item(NamedTuple):
    tier: str
    tier_type: str
    text: str
    has_own_text: bool
    attributes: dict


def compare_files(before, after):
    """Return the file's violations, and a check for each changed `igt` element."""
    old_igts, old_root = split_document(before, "//*[local-name()='igt']")
    new_igts, new_root = split_document(after, "//*[local-name()='igt']")
    violations, checks = pair_sentences(old_igts, new_igts, _check_igt)
    return violations + find_lost_elements(old_root, new_root), checks


def _resolve_text(element, elements_by_id, depth=0):
    """Return the item's own text, or else the text that its `content` or `segmentation` selects."""
    if element is None or depth > MAX_REFERENCE_DEPTH:
        return ""
    if element.text:
        return element.text
    text = ""
    expression = element.get("content") or element.get("segmentation") or ""
    for operator, item_id, spans in _SELECTION.findall(expression):
        selected = _resolve_text(elements_by_id.get(item_id), elements_by_id, depth + 1)
        if spans:
            selected = "".join(
                " " * (span_operator == ",") + selected[int(start) : int(end)]
                for span_operator, start, end in _SPAN.findall(spans)
            )
        text += " " * (operator == ",") + selected
    return text


def _parse_igt(xml):
    """Return the items by id, the count of repeated ids, and the root without its items."""
    root = etree.fromstring(xml)
    elements = list(root.iter("{*}item"))
    elements_by_id = {element.get("id"): element for element in elements}
    items = {
        item_id: Item(
            element.getparent().get("id") or "",
            element.getparent().get("type") or "",
            _resolve_text(element, elements_by_id),
            bool(element.text),
            {name: text for name, text in element.items() if not is_generated_tier(name)},
        )
        for item_id, element in elements_by_id.items()
    }
    for element in elements:
        element.getparent().remove(element)
    return items, len(elements) - len(items), root


def _list_targets(item, attribute):
    return [item_id for _, item_id, _ in _SELECTION.findall(item.attributes.get(attribute, ""))]


def _find_dangling_references(items):
    return {
        (item_id, attribute, target_id)
        for item_id, item in items.items()
        for attribute in REFERENCE_ATTRIBUTES
        for target_id in _list_targets(item, attribute)
        if target_id not in items
    }


def _list_values(items):
    return [
        Value(f"{item.tier_type}/{item.tier}", item.text, is_copy=item.tier_type in LINE_TIER_TYPES)
        for item in items
    ]


def _is_overridden_line(old, new):
    """Return whether `new` has its own text, where `old` only referred to a line of ODIN's.

    That line stays in its tier, with the noise that a reader leaves out.
    """
    is_line = old.tier_type in LINE_TIER_TYPES and len(old.text.split()) > 1
    return is_line and not old.has_own_text and bool(new and new.has_own_text)


def _check_igt(old_xml, new_xml, scope):
    old_items, old_duplicate_count, old_root = _parse_igt(old_xml)
    new_items, new_duplicate_count, new_root = _parse_igt(new_xml)
    old_values = _list_values(
        item
        for item_id, item in old_items.items()
        if not _is_overridden_line(item, new_items.get(item_id))
    )
    new_values = _list_values(new_items.values())
    violations = compare_values(old_values, new_values, scope)
    for tier in old_root.iter("{*}tier"):
        # A tier may gain a reference attribute, and its items are compared below.
        for new_tier in new_root.xpath("//*[@id=$id]", id=tier.get("id") or ""):
            for name in set(new_tier.keys()) - set(tier.keys()):
                del new_tier.attrib[name]
    violations += find_lost_elements(old_root, new_root)
    if new_duplicate_count > old_duplicate_count:
        violations.append("an item id is repeated")
    dangling = _find_dangling_references(new_items) - _find_dangling_references(old_items)
    violations += [f"dangling reference {reference}" for reference in sorted(dangling)]
    named_tokens = scope.count_tokens("removed", "changed_words", "moved").keys()

    def is_named(item):
        tokens = split_tokens(item.text)
        if item.tier_type.startswith("odin"):
            return False
        if not tokens:
            return item.tier_type in (*LINE_TIER_TYPES, "pos")
        return not named_tokens.isdisjoint(tokens)

    def has_named_target(item, attribute):
        targets = (old_items.get(target_id) for target_id in _list_targets(item, attribute))
        return any(target and is_named(target) for target in targets)

    for item_id, old in old_items.items():
        new = new_items.get(item_id)
        if new is None:
            is_merged = any(has_named_target(old, name) for name in REFERENCE_ATTRIBUTES)
            if not (is_named(old) or (is_merged and split_tokens(old.text))):
                violations.append(f"{old.tier}: item {item_id} ({old.text!r}) is deleted")
            continue
        if old.tier_type.startswith("odin") and new.text != old.text:
            violations.append(f"{old.tier}: ODIN's line {item_id} changed to {new.text!r}")
        for name, text in old.attributes.items():
            if text == new.attributes.get(name) or name in STRUCTURE_ATTRIBUTES:
                continue
            if name in REFERENCE_ATTRIBUTES:
                is_permitted = is_named(old) or has_named_target(old, name)
            else:
                former_name = f"former-{name.removeprefix('former-')}"
                is_permitted = text in new.attributes.get(former_name, "")
            if not is_permitted:
                violations.append(f"{old.tier}: item {item_id} lost {name}={text!r}")
    return violations
