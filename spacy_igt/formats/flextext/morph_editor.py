"""Apply a new segmentation or new glosses to the `<morph>` elements of a word."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...record import details as item_details
from ...record.details import GLOSS_ITEMS, MorphemeDetails
from ...record.leipzig import UNKNOWN, to_nfc, to_single_gloss
from ...record.sequence_diff import match_forms
from ..common.cells import Cell, Granularity, TieredWord
from ..common.cells.building import order_details_by_cell
from ..common.cells.revising import regloss_cells
from ..common.cells.word import split_delimiters
from ..common.lift import to_nfd
from ..common.xmlfile import Element, get_element_text, render_element
from ..conservation.channels import ARCHIVE_PREFIX
from .building import ENTRY_ITEMS, NewWord, WordBuilder
from .checksums import CHECKSUMS
from .item_editor import NEW_SENSE, ItemEditor, ensure_morphemes, find_form, has_generated_entry
from .phrase import NEW_ENTRY, find_items, find_nonempty_item, is_archived, is_guess, read_morph
from .tree import (
    append_element,
    insert_element,
    move_element,
    parse_element,
    remove_element,
    set_attribute,
    set_text,
)


class MorphChange(NamedTuple):
    """A `<morph>` element, with its cell before and after an edit."""

    element: Element
    old: Cell
    new: Cell
    details: MorphemeDetails
    """What the corpus knows about `new`."""


class MorphEditor:
    """Edits morphs in place.

    old_cells: The cell that was read from each `<morph>`, with its checked guess status.
    """

    def __init__(
        self, editor: ItemEditor, builder: WordBuilder, old_cells: Mapping[Element, Cell]
    ) -> None:
        self._editor, self._builder, self._old_cells = editor, builder, old_cells
        self._languages = builder.languages

    def match_glosses(self, morphs: Sequence[Element], new: NewWord) -> list[MorphChange] | None:
        """Pair `morphs` with the glosses of `new`. Return None if `new` has other morphemes."""
        old = TieredWord(tuple(map(self._read_cell, morphs)), Granularity.MORPH, new.text)
        if (cells := regloss_cells(old, new.word, self._builder.spellings)) is None:
            return None
        details = order_details_by_cell(old, new.details.morphemes)
        for index, (old_cell, cell) in enumerate(zip(old.cells, cells, strict=True)):
            # FLEx finds a sense only by the lexicon's spelling, such as `come out` for `come.out`.
            known = item_details.get_item_text(details[index].items, "gls", self._languages.gloss)
            if cell.gloss != old_cell.gloss and to_nfc(to_single_gloss(known)) == to_nfc(
                to_single_gloss(cell.gloss)
            ):
                cells[index] = cell._replace(gloss=known)
        return list(map(MorphChange, morphs, old.cells, cells, details))

    def distribute_morphs(
        self, morphs: Sequence[Element], words: Sequence[tuple[Element, NewWord]]
    ) -> list[list[MorphChange]]:
        """Distribute `morphs` over the `<word>` elements of `words`, merging and adding as needed.

        Return the changes that remain to be applied to the morphs of each word.
        """
        old = TieredWord(tuple(map(self._read_cell, morphs)), Granularity.MORPH)
        indices = [part.cell_index for part in old.parts]
        new_forms = [morpheme.raw_form for _, new in words for morpheme in new.word.morphemes]
        survivors: list[tuple[Element, bool]] = []
        for match in match_forms([part.form for part in old.parts], new_forms):
            if match.primary_index is None:
                survivors.append((parse_element(render_element("morph")), False))
                continue
            group = [morphs[indices[index]] for index in match.old_indices]
            survivor = morphs[indices[match.primary_index]]
            self._merge_morphs(group, survivor)
            survivors.append((survivor, match.is_unchanged))
        changes = []
        for element, new in words:
            count = len(new.word.morphemes)
            changes.append(self._arrange_morphs(element, new, survivors[:count]))
            del survivors[:count]
        return changes

    def _read_cell(self, morph: Element) -> Cell:
        return self._old_cells.get(morph) or read_morph(morph, self._languages, False)

    def _merge_morphs(self, group: Sequence[Element], survivor: Element) -> None:
        """Move the annotation of `group` to `survivor`, nearest morph first to preserve order."""
        index = group.index(survivor)
        for morph in [*reversed(group[:index]), *group[index + 1 :]]:
            self._archive_entry(morph, is_form_replaced=True)
            form = find_form(morph, self._languages.morpheme)
            glosses = [
                find_nonempty_item(morph, kind, self._languages.gloss) for kind in GLOSS_ITEMS
            ]
            for element in (form, *glosses):
                if element is not None:
                    self._editor.discard_element(element)
            for element in self._editor.replaceable.intersection(morph):
                self._editor.discard_element(element)
            for name in list(morph.attrib):
                self._editor.archive_attribute(morph, name)
            parent = survivor.getparent()
            remove_element(morph)
            is_after = group.index(morph) > index
            insert_element(parent, parent.index(survivor) + is_after, morph, is_new=False)
            self._editor.merge_items(morph, survivor)

    def _arrange_morphs(
        self, word: Element, new: NewWord, survivors: Sequence[tuple[Element, bool]]
    ) -> list[MorphChange]:
        """Put `survivors`, each a morph and whether its form is unchanged, into `word`."""
        spellings = []
        for (morph, is_unchanged), details in zip(survivors, new.details.morphemes, strict=True):
            if is_unchanged:
                old = self._read_cell(morph)
                glosses = (item for item in details.items if item.kind in GLOSS_ITEMS)
                details = MorphemeDetails(
                    old.morph_type, (item_details.Item("txt", "", old.form), *glosses)
                )
            spellings.append(MorphemeDetails(*details))
        indices = {id(details): index for index, details in enumerate(spellings)}
        morphemes, changes = ensure_morphemes(word), []
        for cell, spelling in self._builder.build_cells(new, spellings):
            index = indices[id(spelling)]
            morph, is_unchanged = survivors[index]
            old = self._read_cell(morph)
            if morph.getparent() is None:
                append_element(morphemes, morph)
            else:
                move_element(morph, morphemes)
            if is_unchanged and not old.morph_type and to_nfc(cell.form) == to_nfc(old.form):
                cell = cell._replace(morph_type="")
            elif cell.morph_type == "stem" and old.morph_type == "root":
                cell = cell._replace(morph_type=old.morph_type)
            if to_nfc(to_single_gloss(cell.gloss)) == to_nfc(to_single_gloss(old.gloss)):
                cell = cell._replace(gloss=old.gloss)
            changes.append(MorphChange(morph, old, cell, new.details.morphemes[index]))
        return changes

    def apply_change(self, change: MorphChange, is_in_guess: bool, approves_tags: bool) -> None:
        """Give a morph its new form, gloss and lexicon entry.

        is_in_guess: Whether the word's `<morphemes>` will be marked as a guess.
        approves_tags: Whether a guessed `msa` becomes manual when its gloss does.
        """
        morph, old, new, details = change
        editor, language = self._editor, self._languages.gloss
        gloss = find_nonempty_item(morph, "gls", language)
        was_guessed = gloss in editor.guessed
        is_other_morph = (to_nfc(old.form), old.morph_type) != (to_nfc(new.form), new.morph_type)
        # A gloss that is marked as a guess but fails its checksum was corrected in the XML.
        is_other_gloss = to_nfc(old.gloss) != to_nfc(new.gloss) or (was_guessed and not old.status)
        is_manual = new.gloss not in ("", UNKNOWN) and not new.status
        if is_other_gloss or is_other_morph or not (is_manual or is_in_guess):
            for element in editor.replaceable.intersection(morph):
                if element is not gloss and element.get("type") != "txt":
                    editor.discard_element(element)
        if is_other_morph or (
            is_other_gloss and old.gloss not in ("", UNKNOWN) and not was_guessed
        ):
            self._archive_entry(morph, _strip_markers(old.form) != _strip_markers(new.form))
        if is_other_morph:
            self._set_form(morph, old, new)
        if is_other_gloss:
            for kind in GLOSS_ITEMS[::2]:
                editor.set_item(morph, kind, language, None)
            editor.set_item(morph, "gls", language, new.gloss, bool(new.status))
        elif gloss is not None:
            (editor.guessed.add if new.status else editor.guessed.discard)(gloss)
        if is_manual and (is_other_morph or is_other_gloss or was_guessed):
            if was_guessed and not (approves_tags or is_other_gloss):
                for element in editor.replaceable.intersection(find_items(morph, "msa")):
                    editor.discard_element(element)
                details = details._replace(items=tuple(i for i in details.items if i.kind != "msa"))
            is_approved_sense = was_guessed and not is_guess(morph.getparent())
            self._link_entry(morph, new, details, is_other_gloss or is_approved_sense)

    def _set_form(self, morph: Element, old: Cell, new: Cell) -> None:
        self._editor.set_form(morph, self._languages.morpheme, new.form)
        if old.morph_type != new.morph_type:
            # A morph's `guid` is that of its type.
            for name in ("type", "guid"):
                self._editor.archive_attribute(morph, name)
            set_attribute(morph, "type", new.morph_type or None)

    def _archive_entry(self, morph: Element, is_form_replaced: bool = False) -> None:
        """Unlink `morph` from its lexicon entry, which belongs to a rejected form or gloss."""
        is_generated = is_form_replaced and has_generated_entry(morph)
        for kind in ENTRY_ITEMS:
            for element in find_items(morph, kind):
                if kind == "cf" and is_generated:
                    self._editor.discard_element(element)
                else:
                    self._editor.archive_item(element)

    def _link_entry(
        self, morph: Element, cell: Cell, details: MorphemeDetails, is_new_gloss: bool
    ) -> None:
        """Add the items by which FLEx finds the sense of a manual gloss.

        `is_new_gloss` says that the morph's current entry was not chosen for this gloss.
        """
        editor, language = self._editor, self._languages.gloss
        # Guesses in a language that has checksums of its own are approved separately.
        checked_languages = morph.xpath(f"../../item[@type='{CHECKSUMS}']/@lang")
        for element in morph.iterchildren("item"):
            if element.get("lang") == language or element.get("lang") not in checked_languages:
                editor.guessed.discard(element)
        expected_items = self._builder.list_morph_items(cell, details, in_guess=False)
        if item_details.get_item_text(details.items, "cf") and is_new_gloss:
            self._archive_entry(morph)
        has_entry = find_nonempty_item(morph, "cf") is not None
        archived_forms = map(
            to_nfc, map(get_element_text, find_items(morph, ARCHIVE_PREFIX + "cf"))
        )
        is_restored = to_nfc(item_details.get_item_text(expected_items, "cf")) in archived_forms
        is_generated = has_generated_entry(morph) or not (has_entry or is_restored)
        for kind, code, text in expected_items:
            if kind in GLOSS_ITEMS and code == language:
                if is_new_gloss:
                    editor.set_item(morph, kind, code, text)
            elif kind == NEW_ENTRY:
                if is_new_gloss or not has_entry:
                    editor.set_item(morph, kind, code, text if is_generated else NEW_SENSE)
                    # The new sense gets its own entry, which a homograph number would exclude.
                    for element in find_items(morph, "hn"):
                        editor.archive_item(element)
            elif find_nonempty_item(morph, kind, code) is None and not (
                has_entry and kind in ENTRY_ITEMS
            ):
                editor.set_item(morph, kind, code, text)
        # FLEx looks the sense up by the last gloss, whatever its language.
        glosses, gloss = find_items(morph, "gls"), find_nonempty_item(morph, "gls", language)
        if gloss is not None and gloss is not glosses[-1]:
            remove_element(gloss)
            insert_element(morph, morph.index(glosses[-1]) + 1, gloss, is_new=False)


def _strip_markers(form: str) -> str:
    return to_nfc(split_delimiters(form)[1])


def decompose_items(morphemes: Element) -> None:
    """Convert the items that FLEx compares with its lexicon to NFD."""
    for element in morphemes.iter("item"):
        if not is_archived(element):
            set_text(element, to_nfd(get_element_text(element)))
