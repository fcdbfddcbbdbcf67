"""List the texts, attributes, times and references of any XML document."""

import re
from collections.abc import Iterable

from lxml import etree

from .channels import ARCHIVE_PREFIX, GENERATED_NAME, Value

GUESSES_NOTE = "Guesses by spacy-igt:"
"""The start of a note that only repeats guesses."""

_ID_ATTRIBUTES = frozenset(["id", "ANNOTATION_ID", "TIME_SLOT_ID"])
_TIME_ATTRIBUTES = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
_REFERENCE_ATTRIBUTES = frozenset(
    [
        *_TIME_ATTRIBUTES,
        *("ANNOTATION_REF", "PREVIOUS_ANNOTATION", "REF1", "REF2", "REFS"),
        *("alignment", "segmentation", "content", "source", "target", "head", "dep", "children"),
    ]
)
# These name a channel, or describe the current value and are rewritten together with it.
_NON_VALUE_ATTRIBUTES = frozenset(
    ["TIER_ID", "lang", "analysisStatus", "CVE_REF", "DATE", "separator", "written"]
)
_REFERENCED_ID = re.compile(r"(?<![\[\w:])[^\W\d][\w.-]*")


def list_xml_values(text: str) -> tuple[Iterable[Value], list[Value]]:
    """Return the values of the XML in `text`, and its references to ids that do not exist.

    `text` may be one element without its namespace declarations.
    """
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, recover=True
    )
    root = etree.fromstring(text.encode(errors="replace"), parser)
    collector = _Collector(root)
    for node in (*root.itersiblings(preceding=True), root, *root.itersiblings()):
        collector.visit(node, "", "", ())
    dangling = [entry for entry in collector.references if entry[1] not in collector.ids]
    return collector.values, dangling


class _Collector:
    """Accumulates values, ids and references during a depth-first traversal."""

    def __init__(self, root: etree._Element) -> None:
        self.values: list[Value] = []
        self.references: list[Value] = []
        self.ids: set[str] = set()
        slots = root.iter("TIME_SLOT")
        self._slot_times = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in slots}

    def visit(
        self, element: etree._Element, parent_tag: str, tier: str, times: tuple[str | None, ...]
    ) -> None:
        """Collect `element` and its descendants. `tier` and `times` are inherited from above."""
        if not isinstance(element.tag, str):
            self.values.append(("XML comments", element.text or "", ()))
            return
        tag, attributes = element.tag.rpartition("}")[2], dict(element.items())
        if (parent_tag, tag) == ("phrases", "word"):  # FLEx has two names for this element.
            tag = "phrase"
        tier_name = attributes.get("TIER_ID") or (attributes.get("id") if tag == "tier" else None)
        # An item's `type` names its channel, whereas a morph's `type` is a value.
        name = tier_name or attributes.pop("type" if tag == "item" else "NAME", "")
        name = name.removeprefix(ARCHIVE_PREFIX)
        if GENERATED_NAME.fullmatch(name) or (element.text or "").startswith(GUESSES_NOTE):
            return
        if tier_name:
            tier = f"tier '{name}'"
        if _TIME_ATTRIBUTES[0] in attributes:
            times = tuple(self._slot_times.get(attributes.get(key)) for key in _TIME_ATTRIBUTES)
        channel = tier or _describe_element(parent_tag, tag, name, attributes.get("lang"))
        is_declaration = _is_declaration(tag, element)
        for key, value in attributes.items():
            if key in _ID_ATTRIBUTES:
                self.ids.add(value)
            elif key in _REFERENCE_ATTRIBUTES:
                self.references += [(channel, id, ()) for id in _REFERENCED_ID.findall(value)]
            elif not (
                is_declaration or key in _NON_VALUE_ATTRIBUTES or GENERATED_NAME.fullmatch(key)
            ):
                key = key.removeprefix(ARCHIVE_PREFIX)
                self.values.append((f"attribute {key} of {tier or f'<{tag}>'}", value, ()))
        # A `<run>` holds part of its item's text.
        texts = element.itertext() if name and not tier_name else [element.text or ""]
        self.values.append((channel, "".join(texts), times))
        for child in element if tier_name or not name else ():
            self.visit(child, tag, tier, times)
            if child.tail and not child.tail.isspace():
                self.values.append((channel, child.tail, times))


def _is_declaration(tag: str, element: etree._Element) -> bool:
    """Return whether the attributes of `element` only describe a tier that guesses may create."""
    return tag in ("tier", "LINGUISTIC_TYPE", "CONSTRAINT") or element.get("PARENT_REF") is not None


def _describe_element(parent_tag: str, tag: str, name: str, language: str | None) -> str:
    if not name:
        return f"<{tag}>"
    return f"<{parent_tag}> item '{name}'" + (f" ({language})" if language else "")
