"""Apply a changed part of speech to a `<word>` element."""

from ...record import details as item_details
from ...record.leipzig import to_nfc, to_single_gloss
from ..common.cells import Granularity, TieredWord
from ..common.xmlfile import Element, get_element_text
from .building import NewWord
from .checksums import DETAILS_CHECKSUM
from .item_editor import ItemEditor
from .morph_editor import decompose_items
from .phrase import (
    compute_details_checksum,
    find_items,
    find_morphemes,
    find_nonempty_item,
    is_guess,
    is_guessed_by_flex,
    list_morphs,
    read_morph,
)


def apply_tag(editor: ItemEditor, element: Element, new: NewWord) -> None:
    """Write the part of speech of `new` to `element`, whose analysis is already up to date.

    A guessed tag is written only into a guessed analysis, because FLEx's importer reads no status
    of a `pos` or `msa` item.
    """
    language, morphemes = editor.languages.gloss, find_morphemes(element)
    is_in_guess = is_guess(morphemes)
    seal = compute_details_checksum(element, language)
    is_sealed = is_in_guess and get_element_text(
        find_nonempty_item(element, DETAILS_CHECKSUM, language)
    ) == (seal or "")
    old_values = _list_manual_tags(editor, element)
    if new.morpheme_tags:
        _set_morph_tags(editor, element, new, is_in_guess)
    else:
        _set_word_tag(editor, element, new, is_in_guess)
    if (
        morphemes is not None
        and not is_in_guess
        and old_values != _list_manual_tags(editor, element)
    ):
        editor.archive_attribute(element, "guid")
        decompose_items(morphemes)
    if is_sealed and not is_guessed_by_flex(element):
        editor.set_item(
            element, DETAILS_CHECKSUM, language, compute_details_checksum(element, language)
        )


def _list_manual_tags(editor: ItemEditor, element: Element) -> list[str]:
    tags = element.xpath(".//item[@type='pos' or @type='msa']")
    return [get_element_text(tag) for tag in tags if tag not in editor.guessed]


def _set_word_tag(editor: ItemEditor, element: Element, new: NewWord, is_in_guess: bool) -> None:
    language, tag = editor.languages.gloss, new.tag
    old_item = find_nonempty_item(element, "pos", language)
    if old_item in editor.guessed and not tag.text:
        editor.discard_element(old_item)
        return
    spellings = get_element_text(old_item), item_details.get_item_text(new.details.items, "pos")
    text = next(
        (text for text in spellings if to_nfc(to_single_gloss(text)) == to_nfc(tag.text)), tag.text
    )
    if tag.status and not is_in_guess:
        text = ""
    editor.set_item(element, "pos", language, text, bool(tag.status))
    editor.write_statuses(find_items(element, "pos", language), is_guessed_by_flex(element))


def _set_morph_tags(editor: ItemEditor, element: Element, new: NewWord, is_in_guess: bool) -> None:
    language, morphs = editor.languages.gloss, list_morphs(element)
    cells = tuple(read_morph(morph, editor.languages, False) for morph in morphs)
    parts = TieredWord(cells, Granularity.MORPH).parts
    for part, tag in zip(parts, new.morpheme_tags, strict=False):
        morph = morphs[part.cell_index]
        old_item = find_nonempty_item(morph, "msa", language)
        if not tag.text or tag.status:
            continue  # A guessed `msa` is written with its guessed analysis.
        if (
            to_nfc(to_single_gloss(get_element_text(old_item))) != to_nfc(tag.text)
            or old_item in editor.guessed
        ):
            if old_item is not None:
                editor.archive_item(old_item)
            editor.set_item(morph, "msa", language, tag.text)
            editor.write_statuses(find_items(morph, "msa", language), is_in_guess)
