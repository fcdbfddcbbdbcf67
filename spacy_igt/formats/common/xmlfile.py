"""Parse XML safely and edit it in place, so that unedited text is preserved byte for byte.

A reader calls `load_xml`, and stores in each record's source the fragment that
`XMLFile.extract_fragments` yields for it. A writer edits `parse_fragment(fragment["raw"])`, and
passes the fragments with their new `raw` to `assemble_fragments`. For records of another format, it
builds a document with `render_element`, then parses it and extracts the fragments.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from xml.sax import saxutils

from lxml import etree

from ...util.errors import FormatError
from ...util.files import read_text
from .losses import INVALID_XML_CHARACTER_PATTERN
from .markers import BOM, detect_newline

Element: TypeAlias = etree._Element
XMLFragment = Mapping[str, Any]

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# libxml2's own limit, which is in force as long as `huge_tree` is off.
MAX_DEPTH = 256
# An ancestor's other content, such as a title, is copied to each record up to this length.
_MAX_SHARED_LENGTH = 2000
_MAX_SHARED_ELEMENTS = 12

_QUOTED = "\"[^\"]*+\"|'[^']*+'"
_COMMENT_OR_INSTRUCTION = r"<!--.*?-->|<\?.*?\?>"
_MISC = rf"{BOM}?(?>\s+|{_COMMENT_OR_INSTRUCTION})*+"
_DOCTYPE = rf"<!DOCTYPE(?:[^\[>\"']++|{_QUOTED})*+"
_INTERNAL_SUBSET_PATTERN = re.compile(rf"{_MISC}{_DOCTYPE}\[", re.DOTALL)
_ROOT_PATTERN = re.compile(rf"{_MISC}(?:{_DOCTYPE}(?:\[.*?\]\s*)?>{_MISC})?<([^\s/>]+)", re.DOTALL)
_MARKUP_PATTERN = re.compile(
    rf"{_COMMENT_OR_INSTRUCTION}|<!\[CDATA\[.*?\]\]>|{_DOCTYPE}>|(</[^>]++>)|(<(?:[^>\"']++|{_QUOTED})++>)",
    re.DOTALL,
)
_ATTRIBUTE_PATTERN = re.compile(rf"\s+([^\s=]+)\s*=\s*({_QUOTED})")
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARED_ENCODING_PATTERN = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"'](?!(?i:utf))([\w.-]+)")
_SPECIAL_CHARACTER_PATTERN = re.compile(f'[&<>"\\t\\n\\r]|{INVALID_XML_CHARACTER_PATTERN.pattern}')
_ESCAPES = {"\r": "&#13;"}
_ATTRIBUTE_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", **_ESCAPES}


class Span(NamedTuple):
    """The character offsets of an element, and of its content, in the text."""

    start: int
    inner_start: int
    inner_end: int
    end: int


def parse_root_name(head: str) -> str | None:
    """Return the name of the root element, or None if `head` is not the start of an XML file."""
    match = _ROOT_PATTERN.match(head)
    return match[1] if match else None


def get_element_text(element: Element | None) -> str:
    """Return the stripped text of `element` and its descendants, or "" for None."""
    if element is None:
        return ""
    if len(element) == 0:
        return (element.text or "").strip()
    # Whitespace that only puts a child on a separate line is layout.
    return "".join(text for text in element.itertext() if text.strip() or "\n" not in text).strip()


def escape_xml(text: str, entities: dict[str, str] = _ESCAPES) -> str:
    """Escape `text` and its `entities`. Raises FormatError on a character invalid in XML."""
    if not _SPECIAL_CHARACTER_PATTERN.search(text):
        return text
    if invalid_match := INVALID_XML_CHARACTER_PATTERN.search(text):
        context = text[max(0, invalid_match.start() - 20) : invalid_match.end() + 20]
        raise FormatError(
            f"XML cannot hold the character U+{ord(invalid_match[0]):04X} in {context!r}; "
            "remove it from the input."
        )
    return saxutils.escape(text, entities)


def render_element(
    name: str, content: str | Sequence[str] = (), /, **attributes: str | None
) -> str:
    """Return the markup of the element `name`.

    content: A text to escape, or the markup of child elements to put on indented lines.
    attributes: Those whose value is None are omitted.
    """
    tag_content = name + "".join(map(_render_attribute, attributes, attributes.values()))
    if isinstance(content, str):
        # Line breaks in markup are layout, so those of the text are written as references.
        inner = escape_xml(content).replace("\n", "&#10;")
    elif content:
        inner = "\n".join(["", *content]).replace("\n", "\n  ") + "\n"
    else:
        return f"<{tag_content}/>"
    return f"<{tag_content}>{inner}</{name}>"


@lru_cache(1 << 10)
def _render_attribute(name: str, value: str | None) -> str:
    return "" if value is None else f' {name}="{escape_xml(value, _ATTRIBUTE_ESCAPES)}"'


def get_declared_encoding(path: Path) -> str | None:
    """Return the encoding in a file's XML declaration, unless it is absent or a form of Unicode."""
    with path.open("rb") as file:
        declared = _DECLARED_ENCODING_PATTERN.match(file.read(200))
    return declared[1].decode() if declared else None


def load_xml(path: Path, encoding: str | None = None) -> "XMLFile":
    """Parse the file at `path` in `encoding`, or else in its declared encoding.

    Raises FormatError if the XML is malformed, or declares or uses custom entities.
    """
    encoding = encoding or get_declared_encoding(path)
    return XMLFile(read_text(path, encoding), str(path), encoding)


def parse_fragment(raw: str) -> "XMLFile":
    """Parse `raw`, one element extracted from a file, tolerating undeclared namespace prefixes."""
    return XMLFile(raw, recover=True)


class XMLFile:
    """An XML text, its parsed tree, and pending edits. The tree never reflects the edits.

    name: The file name for error messages.
    recover: Whether to tolerate malformed XML.
    """

    def __init__(
        self, text: str, name: str = "XML", encoding: str | None = None, recover: bool = False
    ) -> None:
        self.text = text
        self.encoding = encoding or "utf-8"
        self.root = _parse_xml(text, name, recover)
        self._edits: list[tuple[int, int, str]] = []
        self._start_tags: dict[Element, str] = {}
        self._empty_element_contents: dict[Element, str] = {}

    @cached_property
    def spans(self) -> dict[Element, Span]:
        """The span of each element. lxml has no offsets, so tags are matched in order."""
        spans = {}
        elements = self.root.iter(etree.Element)
        stack: list[tuple[Element, int, int]] = []
        for match in _MARKUP_PATTERN.finditer(self.text):
            start, end = match.span()
            group_index = match.lastindex
            if group_index == 1:
                element, outer_start, inner_start = stack.pop()
                spans[element] = Span(outer_start, inner_start, start, end)
            elif group_index == 2 and self.text[end - 2] == "/":
                spans[next(elements)] = Span(start, end, end, end)
            elif group_index == 2:
                stack.append((next(elements), start, end))
        return spans

    @cached_property
    def newline(self) -> str:
        """The file's line terminator."""
        return detect_newline(self.text)

    @cached_property
    def digest(self) -> str:
        """A checksum of the text, which distinguishes this file's fragments from another's."""
        return f"{zlib.crc32(self.text.encode()):08x}{len(self.text):x}"

    def get_raw_text(self, element: Element) -> str:
        """Return the markup of `element` exactly as it is in the file."""
        span = self.spans[element]
        return self.text[span.start : span.end]

    def get_leading_whitespace(self, element: Element) -> str:
        """Return the whitespace that directly precedes `element`."""
        start = end = self.spans[element].start
        while start and self.text[start - 1] in " \t\r\n":
            start -= 1
        return self.text[start:end]

    def set_attribute(self, element: Element, name: str, value: str | None) -> None:
        """Set an attribute, or remove it if `value` is None."""
        if element.get(name) != value:
            self._start_tags[element] = _with_attribute(self._get_start_tag(element), name, value)

    def set_text(self, element: Element, text: str) -> None:
        """Replace the content of `element` with `text`, which is escaped."""
        self._set_content(element, escape_xml(text), self.spans[element].inner_end)

    def append_child(self, parent: Element, markup: str) -> None:
        """Add `markup` as the last child of `parent`."""
        if (
            last_child := next(parent.iterchildren(etree.Element, reversed=True), None)
        ) is not None:
            self.insert_after(last_child, markup)
        else:
            indentation = self.get_indentation(parent)
            indented = self._indent_markup(markup, indentation and indentation + "  ")
            self._set_content(parent, indented, self.spans[parent].inner_start)

    def insert_text(self, position: int, text: str) -> None:
        """Insert `text` verbatim at the offset `position`, after earlier insertions there."""
        self._edits.append((position, position, text))

    def append_text(self, parent: Element, text: str) -> None:
        """Insert `text` verbatim at the end of `parent`, before the indentation of its end tag."""
        span = self.spans[parent]
        if span.inner_start == span.end:
            self._set_content(parent, text + self.get_indentation(parent), span.end)
        else:
            content = self.text[span.inner_start : span.inner_end].rstrip(" \t\r\n")
            self.insert_text(span.inner_start + len(content), text)

    def insert_after(self, sibling: Element, markup: str) -> None:
        """Insert `markup` after `sibling`, with the same indentation."""
        position = self.spans[sibling].end
        self._edits.append(
            (position, position, self._indent_markup(markup, self.get_indentation(sibling)))
        )

    def insert_before(self, sibling: Element, markup: str) -> None:
        """Insert `markup` before `sibling`, with the same indentation."""
        position = self.spans[sibling].start - len(self.get_leading_whitespace(sibling))
        self._edits.append(
            (position, position, self._indent_markup(markup, self.get_indentation(sibling)))
        )

    def replace(self, element: Element, markup: str) -> None:
        """Replace `element` with `markup`."""
        span = self.spans[element]
        indented = self._indent_markup(markup, self.get_indentation(element)).lstrip()
        self._edits.append((span.start, span.end, indented))

    def remove(self, element: Element) -> None:
        """Remove `element` and its leading whitespace."""
        span = self.spans[element]
        self._edits.append((span.start - len(self.get_leading_whitespace(element)), span.end, ""))

    def render_edited_text(self) -> str:
        """Return the text with the edits applied, except those inside a removed element."""
        edits = list(self._edits)
        for element in {**self._start_tags, **self._empty_element_contents}:
            span, markup = self.spans[element], self._get_start_tag(element)
            if element in self._empty_element_contents:
                name = parse_root_name(markup)
                markup = f"{markup[:-2].rstrip()}>{self._empty_element_contents[element]}</{name}>"
            edits.append((span.start, span.inner_start, markup))
        # Insertions at one offset keep their order, and come before a removal that starts there.
        edits.sort(key=lambda edit: (edit[0], edit[0] != edit[1], -edit[1]))
        parts, position = [], 0
        for start, end, markup in edits:
            if start >= position:
                parts += [self.text[position:start], markup]
                position = end
        return "".join([*parts, self.text[position:]])

    def extract_fragments(self, elements: Sequence[Element]) -> Iterator[dict[str, Any]]:
        """Yield for each record element in `elements` the plain data that `assemble_fragments`
        needs.

        `raw` is the element's markup, and `lead` is the text between the previous record and it.
        `frames` has, for each ancestor, a key and the ancestor's text before its first record and
        after its last.
        """
        first_child: dict[Element, Element] = {}
        last_child: dict[Element, Element] = {}
        leading_texts = {self.root: ""}
        for child in elements:
            while child not in leading_texts:
                parent = child.getparent()
                leading_texts[child] = self.get_leading_whitespace(child)
                if first_child.setdefault(parent, child) is not child:
                    previous_end = self.spans[last_child[parent]].end
                    leading_texts[child] = self.text[previous_end : self.spans[child].start]
                last_child[parent] = child
                child = parent
        shared_frames: dict[Element, list[str]] = {}
        for element in elements:
            frames = []
            for ancestor in reversed(list(element.iterancestors())):
                frame = shared_frames.get(ancestor)
                if frame is None:
                    outer_children = first_child[ancestor], last_child[ancestor]
                    frame, shared_frames[ancestor] = self._build_frames(
                        ancestor, leading_texts[ancestor], *outer_children
                    )
                frames.append(frame)
            raw, leading_text = self.get_raw_text(element), leading_texts[element]
            yield {"raw": raw, "lead": leading_text, "frames": frames, "encoding": self.encoding}

    def _build_frames(
        self, element: Element, leading_text: str, first_child: Element, last_child: Element
    ) -> tuple[list[str], list[str]]:
        """Return an ancestor's [key, header, footer]: in full, and abridged for later records."""
        span = self.spans[element]
        start, end = (0, len(self.text)) if element is self.root else (span.start, span.end)
        header = self.text[start : self.spans[first_child].start].rstrip(" \t\r\n")
        footer = self.text[self.spans[last_child].end : end]
        key = f"{self.digest}:{span.start}"
        full_frame = [key, leading_text + header, footer]
        if len(header) + len(footer) > _MAX_SHARED_LENGTH:
            preceding_siblings = reversed(
                list(first_child.itersiblings(etree.Element, preceding=True))
            )
            header = self.text[start : span.inner_start] + self._join_short_elements(
                preceding_siblings
            )
            footer = (
                self._join_short_elements(last_child.itersiblings(etree.Element))
                + self.text[span.inner_end : end]
            )
        return full_frame, [
            key,
            self.get_leading_whitespace(element) + header if leading_text else header,
            footer,
        ]

    def _join_short_elements(self, elements: Iterable[Element]) -> str:
        """Join the `elements` that are short enough to copy to every record, such as titles."""
        texts = (
            self.get_leading_whitespace(element) + self.get_raw_text(element)
            for element in elements
        )
        return "".join(
            islice(
                (text for text in texts if len(text) <= _MAX_SHARED_LENGTH), _MAX_SHARED_ELEMENTS
            )
        )

    def _get_start_tag(self, element: Element) -> str:
        span = self.spans[element]
        return self._start_tags.get(element) or self.text[span.start : span.inner_start]

    def _set_content(self, element: Element, markup: str, end: int) -> None:
        """Replace the content of `element` up to the offset `end`. `<a/>` is expanded later."""
        span = self.spans[element]
        if span.inner_start == span.end:
            self._empty_element_contents[element] = (
                self._empty_element_contents.get(element, "") + markup
            )
        else:
            self._edits.append((span.inner_start, end, markup))

    def get_indentation(self, element: Element) -> str:
        """Return the line break and indent before `element`, or "" if it does not start a line."""
        _, line_break, indent = self.get_leading_whitespace(element).rpartition("\n")
        return line_break and self.newline + indent

    def _indent_markup(self, markup: str, indentation: str) -> str:
        return indentation + markup.replace("\n", indentation or self.newline)


def _parse_xml(text: str, name: str, recover: bool) -> Element:
    if subset := _INTERNAL_SUBSET_PATTERN.match(text):
        line_number = text.count("\n", 0, subset.end()) + 1
        raise FormatError(
            f"{name}:{line_number}: a DOCTYPE that declares entities is unsafe to read; remove it."
        )
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, recover=recover
    )
    try:
        root = etree.fromstring(text.removeprefix(BOM).encode(), parser)
    except etree.XMLSyntaxError as error:
        location, reason = f"{name}:{error.lineno}", error.msg.partition(", line ")[0].strip()
        if "depth" in reason:
            reason = f"elements nest deeper than the limit of {MAX_DEPTH}"
        raise FormatError(
            f"{location}: the XML cannot be read ({reason}); fix that line, or export it again."
        ) from None
    for entity in root.iter(etree.Entity):
        raise FormatError(
            f"{name}:{entity.sourceline}: the entity {entity.text} is not defined; "
            "replace it with its text."
        )
    return root


def _with_attribute(start_tag: str, name: str, value: str | None) -> str:
    start = end = len(start_tag.removesuffix(">").removesuffix("/").rstrip())
    for match in _ATTRIBUTE_PATTERN.finditer(start_tag):
        if match[1] == name:
            start, end = match.span()
    return start_tag[:start] + _render_attribute(name, value) + start_tag[end:]


def assemble_fragments(fragments: Sequence[XMLFragment]) -> bytes:
    """Return a file with each of `fragments` inside its ancestors, under the first one's root."""
    frames: dict[str, tuple[str, str]] = {}
    for record_fragment in fragments:
        for key, header, footer in record_fragment["frames"]:
            frames[key] = max(frames.get(key, ("", "")), (header, footer), key=_get_frame_length)
    roots = [
        frames[key]
        for key in dict.fromkeys(record_fragment["frames"][0][0] for record_fragment in fragments)
    ]
    parts = [_merge_namespaces([header for header, _ in roots])]
    open_keys: list[str] = []
    for record_fragment in fragments:
        keys = [frame[0] for frame in record_fragment["frames"][1:]]
        while open_keys != keys[: len(open_keys)]:
            parts.append(frames[open_keys.pop()][1])
        parts += [frames[key][0] for key in keys[len(open_keys) :]]
        parts += [record_fragment["lead"], record_fragment["raw"]]
        open_keys = keys
    parts += [*(frames[key][1] for key in reversed(open_keys)), roots[0][1]]
    return encode_xml("".join(parts), fragments[0]["encoding"])


def encode_xml(text: str, encoding: str) -> bytes:
    """Encode `text`, using a character reference for each character that `encoding` lacks."""
    return text.encode(encoding, "xmlcharrefreplace")


def _get_frame_length(frame: tuple[str, str]) -> int:
    return len(frame[0]) + len(frame[1])


def _merge_namespaces(headers: Sequence[str]) -> str:
    """Return the first of `headers`, with the namespace declarations of all of them on its root."""
    first, *others = (
        next(match for match in _MARKUP_PATTERN.finditer(header) if match[2]) for header in headers
    )
    start_tag = first[0]
    for other in others:
        for name, quoted in _ATTRIBUTE_PATTERN.findall(other[0]):
            if name.startswith("xmlns:") and name not in dict(
                _ATTRIBUTE_PATTERN.findall(start_tag)
            ):
                start_tag = f"{start_tag[:-1]} {name}={quoted}>"
    return headers[0][: first.start()] + start_tag + headers[0][first.end() :]
