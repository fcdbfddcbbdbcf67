"""Write edited items into the text of their tier. Unchanged items keep their bytes."""

from collections.abc import Sequence

from ...record.sequence_diff import diff_sequences
from ..common.xmlfile import Element, XMLFile, parse_fragment, render_element
from .items import SafeItem


def serialize_tier(file: XMLFile, tier: Element, items: Sequence[SafeItem]) -> None:
    """Record in `file` the edits that give the element `tier` exactly `items`, in that order."""
    elements = tier.findall("{*}item")
    indices = {element: index for index, element in enumerate(elements)}
    new_indices = [indices.get(item.element, len(elements)) for item in items]
    for run in diff_sequences(range(len(elements)), new_indices):
        if run.is_equal:
            for index in run.new:
                _update_element(file, items[index].element, items[index])
            continue
        if markup := "\n".join(_format_item(file, items[index]) for index in run.new):
            if run.old.start:
                file.insert_after(elements[run.old.start - 1], markup)
            elif elements:
                file.insert_before(elements[0], markup)
            else:
                file.append_child(tier, markup)
        for index in run.old:
            file.remove(elements[index])


def format_new_item(item: SafeItem) -> str:
    """Return the markup of an item that has no element yet."""
    return render_element("item", () if item.text is None else item.text, **item.attributes)


def _format_item(file: XMLFile, item: SafeItem) -> str:
    """Return the markup of a new item, or of one that has moved within `file`."""
    if item.element is None:
        return format_new_item(item)
    item_file = parse_fragment(file.get_raw_text(item.element))
    _update_element(item_file, item_file.root, item)
    return item_file.render_edited_text()


def _update_element(file: XMLFile, element: Element, item: SafeItem) -> None:
    """Record in `file` the edits that make `element` match `item`."""
    old_attributes = dict(element.attrib)
    if old_attributes != item.attributes:
        for name in {**old_attributes, **item.attributes}:
            if old_attributes.get(name) != item.attributes.get(name):
                file.set_attribute(element, name, item.attributes.get(name))
    if item.text != element.text:
        file.set_text(element, item.text or "")
