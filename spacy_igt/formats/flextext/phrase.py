"""Read one FLEx phrase into a record, keeping the element that each word comes from."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import replace
from itertools import filterfalse
from typing import Any, NamedTuple

from ...record import leipzig
from ...record.details import GLOSS_ITEMS, NO_DETAILS, Details, Item, MorphemeDetails, WordDetails
from ...record.igt import IGT
from ...record.leipzig import to_nfc
from ...record.provenance.checksums import Tag, encode_tags
from ...record.status import AnnotationStatus
from ..common.cells import (
    LINES_STORED_AS_NOTES,
    Cell,
    Granularity,
    TieredWord,
    build_record_from_words,
)
from ..common.xmlfile import Element, get_element_text
from ..conservation.channels import ARCHIVE_PREFIX
from .checksums import CHECKSUMS, DETAILS_CHECKSUM, compute_checksums, hash_details, verify_statuses

STATUS = "analysisStatus"
APPROVED = "humanApproved"
# Of FLEx's statuses for a guess, this is the one that every version of its importer respects.
GUESS = "guess"
# FLEx's importer ignores items of unknown types, such as this one.
NEW_ENTRY = "new-entry"
# A cleared morph keeps its form and gloss under this prefix, to be matched to a later analysis.
CLEARED_PREFIX = "auto-"
# Files of version 0.2.0 have no checksums, but a status that FLEx does not export.
_LEGACY_GUESS_STATUS = "guessByStatisticalAnalysis"
LINE_NOTE = "Unaligned {}: {}"
_LINE_NOTE = re.compile(LINE_NOTE.format(f"({'|'.join(LINES_STORED_AS_NOTES)})", "(.*)"), re.DOTALL)


class Languages(NamedTuple):
    """The writing system of each line. Payloads store the fields in this order."""

    text: str
    morpheme: str
    gloss: str
    translation: str


class FlexWord(NamedTuple):
    """A word's cells, with the element that they are from."""

    analysis: TieredWord
    element: Element | None = None
    """None where the phrase has only its text."""
    by_word: bool = False
    """Whether the word gloss is used instead of morph glosses."""
    is_untouched_guess: bool = False
    """Whether the whole word is a guess by spacy-igt without manual additions."""
    has_replaceable_guess: bool = False
    """Whether the items that are marked as guesses certainly hold no manual work."""
    has_stale_checksums: bool = False
    """Whether a guess was edited or approved in the XML after its checksums were written."""
    has_edited_guess: bool = False
    """Whether a gloss is marked as a guess, although its checksum shows a manual edit."""


def find_items(parent: Element, kind: str, language: str | None = None) -> list[Element]:
    """Return the child items of `parent` with the type `kind`, in `language` if it is given."""
    return [
        item
        for item in parent.iterchildren("item")
        if item.get("type") == kind and language in (None, item.get("lang", language))
    ]


def find_nonempty_item(parent: Element, kind: str, language: str | None = None) -> Element | None:
    """Return the first item of `find_items` that has text, or None."""
    return _ItemIndex(parent).find_first(kind, language)


class _ItemIndex:
    """The child items of `parent`, indexed by type for repeated lookups of non-empty ones."""

    def __init__(self, parent: Element) -> None:
        self._by_kind: dict[str, list[Element]] = {}
        for item in parent:
            if item.tag == "item":
                self._by_kind.setdefault(item.get("type"), []).append(item)

    def find_first(self, kind: str, language: str | None = None) -> Element | None:
        for item in self._by_kind.get(kind, ()):
            if language in (None, item.get("lang", language)) and get_element_text(item):
                return item
        return None

    def find_vernacular(self, kind: str, language: str) -> Element | None:
        """Like `find_first`, but fall back to any writing system, as for a loan or a quotation."""
        item = self.find_first(kind, language)
        return self.find_first(kind) if item is None else item


def is_guess(item: Element | None, default: bool = False) -> bool:
    """Return whether `item` is a guess. Without a status it has `default`, that of its parent."""
    status = None if item is None else item.get(STATUS)
    return default if status is None else status != APPROVED


def _read_status(item: Element | None, default: bool = False) -> AnnotationStatus:
    return AnnotationStatus.UNVERIFIED if is_guess(item, default) else AnnotationStatus.MANUAL


def parse_line_note(note: Element) -> tuple[str, str] | None:
    """Return the name and text of the misaligned line in `note`, or None for any other note."""
    match = _LINE_NOTE.fullmatch(get_element_text(note))
    return (match[1], match[2]) if match else None


def split_text(text: str) -> list[str]:
    """Split `text` into words and separate punctuation tokens, as FLEx does."""
    return [part for word in text.split() for part in leipzig.split_punctuation(word) if part]


def is_archived(item: Element) -> bool:
    """Return whether `item` keeps a value that an edit replaced."""
    return bool(item.get("type", "").startswith(ARCHIVE_PREFIX))


def list_archived_morphemes(word: Element) -> list[Element]:
    """Return the `<morphemes>` of `word` that only keep the items of a cleared analysis."""
    return list(filter(_has_only_archived_items, word.iterchildren("morphemes")))


def _has_only_archived_items(morphemes: Element) -> bool:
    if not is_guess(morphemes) or morphemes.find("morph/item") is None:
        return False
    kinds = (item.get("type", "") for item in morphemes.iter("item"))
    return all(kind.startswith((ARCHIVE_PREFIX, CLEARED_PREFIX)) for kind in kinds)


def find_morphemes(word: Element) -> Element | None:
    """Return the `<morphemes>` that holds the current analysis of `word`, if it has one."""
    return next(filterfalse(_has_only_archived_items, word.iterchildren("morphemes")), None)


def list_morphs(word: Element) -> list[Element]:
    """Return the `<morph>` elements of the current analysis of `word`."""
    morphemes = find_morphemes(word)
    return [] if morphemes is None else list(morphemes.iterchildren("morph"))


def read_morph(morph: Element, languages: Languages, is_in_guess: bool) -> Cell:
    """Return the cell of `morph`. `is_in_guess` is the status of its `<morphemes>`."""
    item_index, (_, form_language, language, _) = _ItemIndex(morph), languages
    form = get_element_text(item_index.find_vernacular("txt", form_language))
    form = form or get_element_text(item_index.find_vernacular("cf", form_language))
    prefix, gloss, suffix = [item_index.find_first(kind, language) for kind in GLOSS_ITEMS]
    full_gloss = (
        ""
        if gloss is None
        else get_element_text(prefix) + get_element_text(gloss) + get_element_text(suffix)
    )
    return Cell(form, full_gloss, morph.get("type", ""), (_read_status(gloss, is_in_guess),))


def compute_details_checksum(word: Element, language: str) -> str | None:
    """Return the value for the DETAILS_CHECKSUM item of `word`, or None if it needs none."""
    return hash_details(
        (item._replace(text=to_nfc(item.text)) for item in _list_checksummed_items(word)), language
    )


def is_guessed_by_flex(word: Element) -> bool:
    """Return whether FLEx guessed the morphemes of `word`, and so its gloss and category too."""
    morphemes = find_morphemes(word)
    if morphemes is None or not is_guess(morphemes):
        return False
    return morphemes.get(STATUS) != _LEGACY_GUESS_STATUS and not find_items(word, CHECKSUMS)


def _read_items(parent: Element, kinds: Container[str] | None = None) -> tuple[Item, ...]:
    elements = (
        element
        for element in parent.iterchildren("item")
        if kinds is None or element.get("type") in kinds
    )
    return tuple(
        [
            Item(element.get("type", ""), element.get("lang", ""), text)
            for element in elements
            if (text := get_element_text(element))
        ]
    )


def _list_checksummed_items(word: Element) -> list[Item]:
    """Return the items of the morphs of `word`, and its word-level items that are guesses."""
    morph_items = [item for morph in list_morphs(word) for item in _read_items(morph)]
    guesses = (element for element in word.iterchildren("item") if is_guess(element))
    return morph_items + [
        Item(element.get("type", ""), element.get("lang", ""), get_element_text(element))
        for element in guesses
    ]


def _read_details(word: FlexWord, language: str) -> WordDetails:
    """Return the current items of `word`, without those of morphs whose entry may not fit."""
    if word.element is None:
        return WordDetails((), ())
    morphs, morphemes = list_morphs(word.element), []
    for part in () if word.by_word else word.analysis.parts:
        morph, cell = morphs[part.cell_index], word.analysis.cells[part.cell_index]
        # The entry of a manual morph says nothing about a gloss that was guessed for it.
        is_guessed_sense = cell.status and not is_guess(morph.getparent())
        if is_guessed_sense or (word.has_edited_guess and _is_edited_guess(morph, cell, language)):
            morphemes.append(NO_DETAILS)
            continue
        morph_items = [
            item for item in _read_items(morph) if not item.kind.startswith(ARCHIVE_PREFIX)
        ]
        if _is_composed(word.analysis.text):
            morph_items = [
                item if item.text.isascii() else item._replace(text=to_nfc(item.text))
                for item in morph_items
            ]
        morphemes.append(MorphemeDetails(morph.get("type", ""), tuple(morph_items)))
    word_items = () if word.has_edited_guess else _read_items(word.element, ("gls", "pos"))
    return WordDetails(word_items, tuple(morphemes) or (NO_DETAILS,))


def _is_composed(wordform: str) -> bool:
    """Return whether to read a word's morphs as NFC. They are written as NFD for the importer."""
    # A tone morpheme's combining mark can make an otherwise composed word neither NFC nor NFD.
    return unicodedata.is_normalized("NFC", wordform) or not unicodedata.is_normalized(
        "NFD", wordform
    )


def _is_edited_guess(morph: Element, cell: Cell, language: str) -> bool:
    """Return whether `morph` marks its gloss as a guess, although `cell` was checked as manual."""
    gloss = find_nonempty_item(morph, "gls", language)
    return gloss is not None and not cell.status and is_guess(gloss, is_guess(morph.getparent()))


class Phrase:
    """A `<phrase>`, read in the chosen writing systems."""

    def __init__(self, element: Element, languages: Languages) -> None:
        self.element = element
        self.languages = languages
        self.text = get_element_text(_ItemIndex(element).find_vernacular("txt", languages.text))
        self.translation = get_element_text(
            find_nonempty_item(element, "gls", languages.translation)
        )
        words = map(self._read_word, element.iterfind("words/word"))
        self.words = [word for word in words if word.analysis.wordform]
        self.misaligned_lines: dict[str, Any] = {}
        if not self.words:
            self.misaligned_lines = dict(
                filter(None, map(parse_line_note, find_items(element, "note")))
            )
        if not self.words and not self.misaligned_lines:
            self.words = [
                FlexWord(TieredWord((), Granularity.MORPH, token))
                for token in split_text(self.text)
            ]

    def to_record(self, **fields: Any) -> IGT:
        """Return the phrase as a record. `fields` are further arguments for IGT."""
        fields["translation"] = self.translation or None
        if not self.words:
            return IGT(text=self.text, **self.misaligned_lines, **fields)
        fields |= encode_tags(list(map(self._read_tag, self.words)))
        return build_record_from_words([word.analysis for word in self.words], self.text, **fields)

    def add_details(self, record: IGT) -> IGT:
        """Return `record`, read from this phrase, with the other items of its words and morphs."""
        word_pairs = [] if record.problem else list(zip(record.words, self.words, strict=False))
        pairs = (
            (word, _read_details(flex_word, self.languages.gloss))
            for word, flex_word in word_pairs
            if word.is_glossed
        )
        return replace(record, details=Details.from_words(pairs, self.languages))

    def _read_tag(self, word: FlexWord) -> Tag:
        if (item := self.find_pos_item(word.element)) is not None:
            return Tag(leipzig.to_single_gloss(get_element_text(item)))
        if word.element is None or not find_items(word.element, DETAILS_CHECKSUM):
            return Tag()
        text = leipzig.to_single_gloss(
            get_element_text(find_nonempty_item(word.element, "pos", self.languages.gloss))
        )
        return Tag(
            text, AnnotationStatus.GUESS if word.is_untouched_guess else AnnotationStatus.AMBIGUOUS
        )

    def find_pos_item(self, word: Element | None) -> Element | None:
        """Return the manual part-of-speech item of `word`, or None."""
        item = None if word is None else find_nonempty_item(word, "pos", self.languages.gloss)
        is_in_guess = item is not None and is_guessed_by_flex(item.getparent())
        return None if is_guess(item, is_in_guess) else item

    def _read_word(self, word: Element) -> FlexWord:
        item_index = _ItemIndex(word)
        text_item = item_index.find_vernacular("txt", self.languages.text)
        text = get_element_text(item_index.find_first("punct") if text_item is None else text_item)
        analysis = find_morphemes(word)
        guessed = is_guess(analysis)
        elements = [] if analysis is None else list(analysis.iterchildren("morph"))
        morphs = [read_morph(element, self.languages, guessed) for element in elements]
        if _is_composed(text):
            morphs = [Cell(to_nfc(morph.form), to_nfc(morph.gloss), *morph[2:]) for morph in morphs]
        word_gloss = item_index.find_first("gls", self.languages.gloss)
        checksums = get_element_text(item_index.find_first(CHECKSUMS, self.languages.gloss))
        # Glossing a whole word makes FLEx give it one morph without a type or a gloss.
        is_unsegmented = len(morphs) <= 1 and not any(
            morph.morph_type or morph.gloss for morph in morphs
        )
        # Guessed morphemes would make FLEx drop a manual word gloss, in any language.
        has_manual_gloss = not morphs and any(
            get_element_text(gloss) and not is_guess(gloss) for gloss in find_items(word, "gls")
        )
        has_gloss = word_gloss is not None and not (morphs and is_guess(word_gloss))
        if is_unsegmented and text and (has_gloss or has_manual_gloss):
            status = _read_status(word_gloss)
            cell = Cell(text, get_element_text(word_gloss), statuses=(status,))
            cell_word = verify_statuses(
                TieredWord((cell,), Granularity.MORPH, text, status), checksums
            )
            return FlexWord(
                cell_word._replace(status=AnnotationStatus.MANUAL)
                if has_manual_gloss
                else cell_word,
                word,
                by_word=True,
                has_replaceable_guess=cell_word.status > AnnotationStatus.AMBIGUOUS,
                has_stale_checksums=_are_stale(checksums, cell_word),
            )
        if not guessed and not any(morph.status for morph in morphs):
            cells = TieredWord(tuple(morphs), Granularity.MORPH, text)
            return FlexWord(cells, word, has_stale_checksums=bool(checksums))
        # Approving any item of a morph also approves the word's segmentation.
        is_approved = word.find(f"morphemes/morph/item[@{STATUS}='{APPROVED}']") is not None
        status = AnnotationStatus.MANUAL if is_approved else _read_status(analysis)
        cells = verify_statuses(
            TieredWord(tuple(morphs), Granularity.MORPH, text, status), checksums
        )
        details_checksum = get_element_text(
            item_index.find_first(DETAILS_CHECKSUM, self.languages.gloss)
        )
        language = self.languages.gloss
        # Up to version 0.4.0, the items were not normalized for the details checksum.
        are_details_intact = bool(details_checksum) and (
            details_checksum == compute_details_checksum(word, language)
            or details_checksum == hash_details(_list_checksummed_items(word), language)
        )
        has_stale_checksums = _are_stale(checksums, cells)
        if has_additions := self._has_additions(word, cells.status, are_details_intact):
            cells = cells._replace(status=min(cells.status, AnnotationStatus.AMBIGUOUS))
        is_untouched = (
            are_details_intact
            or is_guessed_by_flex(word)
            or not (details_checksum or has_stale_checksums)
        )
        pairs = zip(elements, cells.cells, strict=False)
        return FlexWord(
            cells,
            word,
            is_untouched_guess=are_details_intact and guessed,
            has_replaceable_guess=guessed and bool(is_untouched) and not has_additions,
            has_stale_checksums=has_stale_checksums,
            has_edited_guess=has_stale_checksums
            and any(_is_edited_guess(morph, cell, language) for morph, cell in pairs),
        )

    def _has_additions(
        self, word: Element, status: AnnotationStatus, are_details_intact: bool
    ) -> bool:
        """Return whether annotation, such as in another language, was added to guessed morphs."""
        language = self.languages.gloss
        if any(item.get("lang") != language for item in find_items(word, CHECKSUMS)):
            return True
        # In a guess by FLEx, the entries and the glosses in other languages are part of the guess.
        return (
            status is AnnotationStatus.GUESS
            and not are_details_intact
            and any(
                item.get("type") != "txt"
                and (item.get("type"), item.get("lang")) != ("gls", language)
                for morph in list_morphs(word)
                for item in filter(get_element_text, morph.iterchildren("item"))
            )
        )


def _are_stale(checksums: str, word: TieredWord) -> bool:
    """Return whether the stored `checksums` of `word` differ from those it would get now."""
    return bool(checksums) and checksums != compute_checksums(word, checksums)
