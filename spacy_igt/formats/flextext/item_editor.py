"""Set, merge, archive and discard the `<item>` elements of a phrase without losing a value."""

from collections.abc import Iterable

from ...record.details import GLOSS_ITEMS
from ...record.leipzig import to_nfc
from ..common.cells.word import split_delimiters
from ..common.xmlfile import Element, get_element_text, render_element
from ..conservation.channels import ARCHIVE_PREFIX, GENERATED_NAME
from .building import ITEM_ORDER, build_item
from .phrase import (
    APPROVED,
    CLEARED_PREFIX,
    GUESS,
    NEW_ENTRY,
    STATUS,
    Languages,
    find_items,
    find_morphemes,
    find_nonempty_item,
    is_archived,
    is_guess,
    list_archived_morphemes,
)
from .tree import (
    append_element,
    insert_element,
    move_element,
    parse_element,
    remove_element,
    set_attribute,
    set_text,
)

NEW_SENSE = "sense"
"""The value of a NEW_ENTRY item whose morph's `cf` must be kept, as it may be manual."""
_PERIOD_JOINED_KINDS = ("pos", "msa")


class ItemEditor:
    """Edits items, and tracks which are guesses until `write_statuses` marks them again."""

    def __init__(self, languages: Languages) -> None:
        self.languages = languages
        self.guessed: set[Element] = set()
        """The items that are neither manual nor approved."""
        self.replaceable: set[Element] = set()
        """The items of `guessed` that certainly hold no manual edit, and may be deleted."""
        self.superseded: list[str] = []
        """The guessed or generated values that were deleted, for `Patch.superseded`."""

    def set_item(
        self, parent: Element, kind: str, language: str, text: str | None, is_guessed: bool = False
    ) -> None:
        """Set the text of the item of `kind` in `language`. An empty `text` removes the item."""
        element = find_nonempty_item(parent, kind, language)
        if not text:
            if element is not None:
                remove_element(element)
            return
        if element is None:
            element = self._find_reusable_item(parent, kind, language, text, is_guessed)
        if element is None:
            element = parse_element(build_item(kind, language, text))
            insert_element(parent, _find_insertion_index(parent, kind), element)
        element.set("type", kind)
        if to_nfc(get_element_text(element)) != to_nfc(text):
            if element in self.guessed:
                self.superseded.append(get_element_text(element))
            set_text(element, text)
        (self.guessed.add if is_guessed else self.guessed.discard)(element)

    def set_form(self, parent: Element, language: str, text: str) -> None:
        """Set the `txt` item that the reader takes, or add one in `language`."""
        if (form := find_form(parent, language)) is None:
            self.set_item(parent, "txt", language, text)
        elif to_nfc(get_element_text(form)) != to_nfc(text):
            set_text(form, text)

    def _find_reusable_item(
        self, parent: Element, kind: str, language: str, text: str, is_guessed: bool
    ) -> Element | None:
        """Return an empty item of `kind`, or an archived one that has `text`, to make current."""
        archived = [] if is_guessed else find_items(parent, ARCHIVE_PREFIX + kind, language)
        matches = (
            element for element in archived if to_nfc(get_element_text(element)) == to_nfc(text)
        )
        return next(iter([*matches, *find_items(parent, kind, language)]), None)

    def discard_element(self, element: Element) -> None:
        """Delete `element`, which holds only guessed or generated values."""
        for node in element.iter("item", "morph"):
            values = [get_element_text(node)] if node.tag == "item" else node.values()
            self.superseded += [] if _is_marker(node) else values
        remove_element(element)

    def archive_item(self, element: Element) -> None:
        """Rename the item `element` so that FLEx ignores it. A replaceable guess is deleted."""
        if element in self.replaceable or _is_marker(element):
            self.discard_element(element)
        elif get_element_text(element) and not is_archived(element):
            element.set("type", ARCHIVE_PREFIX + element.get("type", ""))
            set_attribute(element, STATUS, None)
            self.guessed.discard(element)

    def archive_attribute(self, element: Element, name: str) -> None:
        """Move the attribute `name` of `element` to an archived item."""
        if value := element.attrib.pop(name, None):
            if value not in map(get_element_text, find_items(element, ARCHIVE_PREFIX + name)):
                markup = build_item(ARCHIVE_PREFIX + name, self.languages.gloss, value)
                append_element(element, parse_element(markup))
            self.superseded.append(value)

    def merge_items(self, source: Element, target: Element) -> None:
        """Move the items of `source` to its sibling `target`, and remove `source`.

        Two current items of one kind and language are joined in document order.
        """
        is_source_first = source.getparent().index(source) < source.getparent().index(target)
        for child in list(source):
            kind = child.get("type", "") if child.tag == "item" else ""
            is_joinable = kind and get_element_text(child) and not is_archived(child)
            existing = find_nonempty_item(target, kind, child.get("lang")) if is_joinable else None
            if existing is None:
                if child.tag != "item" or get_element_text(child):
                    move_element(child, target)
                continue
            texts = [get_element_text(existing), get_element_text(child)]
            separator = "." if kind in _PERIOD_JOINED_KINDS else " "
            set_text(existing, separator.join(texts[::-1] if is_source_first else texts))
        remove_element(source)

    def archive_morphemes(self, word: Element) -> None:
        """Remove the current analysis of `word`, keeping its manual items for `restore_morphemes`.

        The morphs stay, with archived items only, in a `<morphemes>` that FLEx skips as a guess.
        """
        if (morphemes := find_morphemes(word)) is None:
            return
        if not self.has_manual_details(morphemes):
            self.discard_element(morphemes)
            return
        for morph in morphemes.iterchildren("morph"):
            self._archive_morph(morph)
        morphemes.set(STATUS, GUESS)

    def _archive_morph(self, morph: Element) -> None:
        """Archive the current items of `morph`, and move them after those archived earlier."""
        form = find_form(morph, self.languages.morpheme)
        if form is None:
            append_element(
                morph, form := parse_element(build_item("txt", self.languages.morpheme, ""))
            )
        others = [
            child for child in morph.findall("item") if child is not form and not is_archived(child)
        ]
        for child in (form, *others):
            move_element(child, morph)
            kind = child.get("type", "")
            is_gloss = kind in GLOSS_ITEMS and child.get("lang") == self.languages.gloss
            if child is form or (is_gloss and child not in self.guessed) or kind == NEW_ENTRY:
                if kind == NEW_ENTRY:
                    set_text(child, NEW_SENSE)  # Its `cf` is now an archived value like any other.
                else:
                    self.superseded.append(get_element_text(child))
                child.set("type", CLEARED_PREFIX + kind)
                set_attribute(child, STATUS, None)
            elif get_element_text(child):
                self.archive_item(child)
            else:
                remove_element(child)

    def has_manual_details(self, morphemes: Element) -> bool:
        """Return whether `morphemes` has a manual item besides the forms and glosses being read."""
        line_keys = ("txt", self.languages.morpheme), ("gls", self.languages.gloss)
        return any(
            get_element_text(element)
            and element not in self.replaceable
            and not _is_marker(element)
            and (element.get("type"), element.get("lang")) not in line_keys
            and not (element.get("type") == "cf" and has_generated_entry(element.getparent()))
            for element in morphemes.iter("item")
        )

    def restore_morphemes(self, word: Element) -> None:
        """Undo `archive_morphemes`, if `word` has archived morphs and no current ones."""
        archived = list_archived_morphemes(word)
        if not archived or find_morphemes(word) is not None:
            return
        for morph in archived[0].iterchildren("morph"):
            for form in find_items(morph, CLEARED_PREFIX + "txt"):
                for element in [form, *form.itersiblings("item")]:
                    kind = element.get("type", "").removeprefix(ARCHIVE_PREFIX)
                    element.set("type", kind.removeprefix(CLEARED_PREFIX))
        set_attribute(archived[0], STATUS, None)

    def write_statuses(self, elements: Iterable[Element], is_in_guess: bool) -> None:
        """Mark each item whose status differs from its parent's, which `is_in_guess` gives."""
        for element in elements:
            if not get_element_text(element) or is_archived(element) or _is_marker(element):
                continue
            if (element in self.guessed) == is_in_guess:
                set_attribute(element, STATUS, None)
            elif is_guess(element, is_in_guess) == is_in_guess:
                element.set(STATUS, APPROVED if is_in_guess else GUESS)


def find_form(parent: Element, language: str) -> Element | None:
    """Return the `txt` item that the reader takes: the one in `language`, or else the first."""
    form = find_nonempty_item(parent, "txt", language)
    return find_nonempty_item(parent, "txt") if form is None else form


def has_generated_entry(morph: Element) -> bool:
    """Return whether the `cf` of `morph` was generated from its form, for a new entry."""
    form, lexeme_form = (
        to_nfc(split_delimiters(get_element_text(find_nonempty_item(morph, kind)))[1])
        for kind in ("txt", "cf")
    )
    return get_element_text(find_nonempty_item(morph, NEW_ENTRY)) == "yes" and form == lexeme_form


def ensure_morphemes(word: Element) -> Element:
    """Return the current `<morphemes>` of `word`, after adding an empty one if it has none."""
    if (morphemes := find_morphemes(word)) is None:
        morphemes = parse_element(render_element("morphemes"))
        insert_morphemes(word, morphemes)
    return morphemes


def insert_morphemes(word: Element, morphemes: Element) -> None:
    """Insert new `morphemes` after the text of `word`. FLEx reads only the first `<morphemes>`."""
    indices = [word.index(text) + 1 for text in find_items(word, "txt")[-1:]] or [len(word)]
    indices += map(word.index, word.iterchildren("morphemes"))
    insert_element(word, min(indices), morphemes)


def _is_marker(element: Element) -> bool:
    return element.tag == "item" and bool(GENERATED_NAME.fullmatch(element.get("type", "")))


def _find_insertion_index(parent: Element, kind: str) -> int:
    """Return the index for a new item. In a morph, it precedes other items of the same `kind`."""
    later_kinds = (
        ITEM_ORDER[ITEM_ORDER.index(kind) :] if parent.tag == "morph" and kind in ITEM_ORDER else ()
    )
    indices = (index for index, child in enumerate(parent) if child.get("type") in later_kinds)
    return next(indices, len(parent))
