"""An XML fragment that is edited as a tree, and serialized with its unchanged markup intact."""

from lxml import etree

from ..common import xmlfile
from ..common.xmlfile import Element

_INDENT = "  "


class EditableFragment:
    """Tracks changes to the tree of `file`. Create it before modifying `file.root`."""

    def __init__(self, file: xmlfile.XMLFile) -> None:
        self._file = file
        self._snapshots = {
            element: (_serialize_with_lxml(element), element.items()) for element in file.spans
        }

    def serialize(self, element: Element | None = None) -> str:
        """Return the markup of `element`, or by default of the whole fragment."""
        element = self._file.root if element is None else element
        old_markup, old_attributes = self._snapshots.get(element, (None, None))
        markup = _serialize_with_lxml(element)
        if markup == old_markup:
            return self._file.get_raw_text(element)
        if not isinstance(element.tag, str):
            return markup.replace("\n", self._file.newline)
        if old_attributes == element.items():
            span = self._file.spans[element]
            start_tag = self._file.text[span.start : span.inner_start]
        else:
            start_tag = markup[: markup.index(">") + 1]
        start_tag = start_tag.removesuffix(">").removesuffix("/").rstrip()
        content = self._escape_text(element.text) + "".join(
            self.serialize(child) + self._escape_text(child.tail) for child in element
        )
        name = start_tag[1:].split()[0]
        return f"{start_tag}>{content}</{name}>" if content else f"{start_tag}/>"

    def _escape_text(self, text: str | None) -> str:
        return xmlfile.escape_xml(text or "").replace("\n", self._file.newline)


def parse_element(markup: str) -> Element:
    """Parse the result of `xmlfile.tag`, for `insert_element`."""
    return xmlfile.parse_fragment(markup).root


def insert_element(parent: Element, index: int, element: Element, *, is_new: bool = True) -> None:
    """Insert `element` at `index`, indented like its siblings.

    If `is_new`, the lines inside `element` are indented to match. Pass False to move an element
    that was removed from the same depth.
    """
    if len(parent):
        whitespace = _get_whitespace_before(parent[min(index, len(parent) - 1)])
    else:
        outer_whitespace = _get_whitespace_before(parent)
        whitespace = outer_whitespace and outer_whitespace + _INDENT
        parent.text = parent.text if (parent.text or "").strip() else outer_whitespace
    if is_new and whitespace:
        etree.indent(element, _INDENT)
        for node in element.iter():
            node.tail = node.tail and node.tail.replace("\n", whitespace)
            node.text = node.text.replace("\n", whitespace) if len(node) else node.text
    if index:
        element.tail, parent[index - 1].tail = parent[index - 1].tail, whitespace
    else:
        element.tail, parent.text = parent.text, whitespace
    parent.insert(index, element)


def append_element(parent: Element, element: Element, *, is_new: bool = True) -> None:
    """Like `insert_element`, after the last child of `parent`."""
    insert_element(parent, len(parent), element, is_new=is_new)


def remove_element(element: Element) -> None:
    """Detach `element`, together with the whitespace before it."""
    parent, previous = element.getparent(), element.getprevious()
    if previous is None:
        parent.text = (parent.text or "").rstrip() + (element.tail or "")
    else:
        previous.tail = (previous.tail or "").rstrip() + (element.tail or "")
    parent.remove(element)
    element.tail = None


def move_element(element: Element, parent: Element) -> None:
    """Make `element` the last child of `parent`, which is at the depth of its current parent."""
    remove_element(element)
    append_element(parent, element, is_new=False)


def set_text(element: Element, text: str) -> None:
    """Replace the content of `element` with `text`, unless it already has that text."""
    if xmlfile.get_element_text(element) != text:
        element[:], element.text = [], text


def set_attribute(element: Element, name: str, value: str | None) -> None:
    """Set the attribute `name`, or remove it if `value` is None."""
    if value is None:
        element.attrib.pop(name, None)
    else:
        element.set(name, value)


def _get_whitespace_before(element: Element) -> str:
    """Return the line break and indentation before `element`, or "" if it starts no line."""
    previous, parent = element.getprevious(), element.getparent()
    text = previous.tail if previous is not None else None if parent is None else parent.text
    if not isinstance(element.tag, str) and previous is not None and "\n" not in (text or ""):
        return _get_whitespace_before(previous)  # A comment at the end of its sibling's line.
    _, line_break, indentation = (text or "").rpartition("\n")
    return line_break + indentation if line_break and not indentation.strip() else ""


def _serialize_with_lxml(element: Element) -> str:
    return str(etree.tostring(element, encoding="unicode", with_tail=False))
