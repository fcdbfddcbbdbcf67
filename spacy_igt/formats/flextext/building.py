"""Build the markup of new words so that FLEx's importer links the approved ones.

The importer links a morph by its `cf` and its gloss as the lexicon spells them, and keeps a new
word's morphs only if the word has a word gloss.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from ...record import leipzig
from ...record.detail_memory import MetadataIndex
from ...record.details import GLOSS_ITEMS, Item, MorphemeDetails, WordDetails, get_item_text
from ...record.igt import IGT
from ...record.leipzig import Morpheme, Word
from ...record.pos import get_pos_tags, has_morpheme_tags, split_pos_tag
from ...record.provenance.checksums import Tag
from ...record.status import AnnotationStatus
from ...record.wordforms import get_wordforms
from ...util.collections import CACHE_SIZE
from ..common.cells import (
    Cell,
    Granularity,
    SurfaceFormIndex,
    TieredWord,
    get_cell_gloss,
    is_analysed,
)
from ..common.cells.building import build_morphs_with_details
from ..common.cells.word import split_delimiters
from ..common.lift import decorate_form, to_nfd
from ..common.xmlfile import render_element
from .checksums import CHECKSUMS, DETAILS_CHECKSUM, compute_checksums, hash_details
from .payload import NAME
from .phrase import APPROVED, GUESS, NEW_ENTRY, Languages, split_text

# The order in which FLEx exports a morph's items.
ITEM_ORDER = ("txt", "cf", "hn", "variantTypes", *GLOSS_ITEMS, "msa", NEW_ENTRY)
# The items that belong to a morph's lexicon entry and sense, apart from the gloss.
ENTRY_ITEMS = ("cf", "hn", "variantTypes", "msa", NEW_ENTRY)
_SOFT_MARKER = re.compile(f"^[{leipzig.AMBIGUOUS_SEPARATORS}]|[{leipzig.AMBIGUOUS_SEPARATORS}]$")


def generate_word_gloss(word: Word) -> str:
    """Return the gloss of `word` with UNGLOSSED for each guessed or emptied morpheme gloss."""
    gloss = word.with_glosses(
        [leipzig.UNGLOSSED if morpheme.guessed else None for morpheme in word.morphemes]
    )
    return gloss.replace(leipzig.UNKNOWN, leipzig.UNGLOSSED)


@lru_cache(CACHE_SIZE)
def build_item(kind: str, language: str, text: str, status: str | None = None) -> str:
    """Return the markup of an `<item>` of the type `kind`, with `status` as its analysisStatus."""
    return render_element("item", text, type=kind, lang=language, analysisStatus=status)


class NewWord(NamedTuple):
    """A word of a record, with its details in the file's writing systems."""

    text: str
    word: Word
    details: WordDetails
    tag: Tag = Tag()
    """The whole word's part of speech."""
    morpheme_tags: Sequence[Tag] = ()
    """Each morpheme's part of speech, if the record's line has those instead."""

    @property
    def has_guessed_tag(self) -> bool:
        """Whether the record's `pos` line has a guess for this word."""
        return any(tag.text and tag.status for tag in (self.tag, *self.morpheme_tags))

    @property
    def is_guess(self) -> bool:
        """Whether its segmentation is a guess, or all of its glosses are."""
        word = self.word
        guesses = [
            morpheme.guessed for morpheme in word.morphemes if get_cell_gloss(word, morpheme)
        ]
        return word.guessed or (bool(guesses) and all(guesses))

    @property
    def is_approved(self) -> bool:
        """Whether it is glossed and entirely manual, and so is to be imported."""
        word = self.word
        return (
            word.is_glossed
            and not word.guessed
            and not any(morpheme.guessed for morpheme in word.morphemes)
        )


class Analysis(NamedTuple):
    """The children of a `<word>`, after its text."""

    cells: TieredWord
    morphemes: str
    items: Sequence[tuple[Item, str | None]]
    """The word-level items, each with its analysisStatus."""
    checksum_items: Sequence[Item]


class WordBuilder:
    """Builds the markup of `<word>` elements.

    spellings: The file's spellings of forms and glosses.
    memory: The details of the file's other words, used for words that have none.
    by_word: Whether the file has word glosses instead of morphs.
    """

    def __init__(
        self,
        languages: Languages,
        spellings: SurfaceFormIndex,
        memory: MetadataIndex,
        by_word: bool,
    ) -> None:
        self.languages, self.spellings, self.memory = languages, spellings, memory
        self.by_word = by_word

    def list_new_words(self, record: IGT, is_native: bool = False) -> list[NewWord]:
        """Return a NewWord for each word of `record`. `is_native` says that it is from FLEx."""
        if not record.is_segmented and not record.is_glossed:
            record_words = [
                word._replace(status=AnnotationStatus.UNSEGMENTED) for word in record.words
            ]
        else:
            record_words = list(record.words)
        tags = get_pos_tags(record) or [Tag()] * len(record_words)
        is_by_morpheme = has_morpheme_tags(record)
        languages = (record.details and record.details.languages) or self.memory.languages
        words = []
        for text, word, word_tag in zip(get_wordforms(record), record_words, tags, strict=True):
            items, morphemes = self.memory.complete_details(word, record.details)
            segments = split_pos_tag(word, word_tag.text) if is_by_morpheme else None
            if is_native and segments and len(segments) == 1 and not word_tag.status:
                segments = None
            # The items of a guessed morph are not written, so its word stores a manual tag.
            is_manual_beside_guess = bool(word_tag.text and not word_tag.status) and any(
                morpheme.status for morpheme in word.morphemes
            )
            if is_manual_beside_guess and not is_native:
                segments = None
            morpheme_tags = [Tag(segment, word_tag.status) for segment in segments or ()]
            morphemes = tuple(
                details._replace(
                    items=self._map_languages(
                        _tag_morpheme(details.items, morpheme, morph_tag), languages
                    )
                )
                for details, morpheme, morph_tag in zip(
                    morphemes, word.morphemes, morpheme_tags or repeat(Tag()), strict=False
                )
            )
            is_word_tag = not segments and (
                is_native
                or is_manual_beside_guess
                or get_item_text(items, "pos")
                or word_tag.text != get_item_text(morphemes[0].items, "msa")
            )
            word_tag = word_tag if is_word_tag else Tag()
            items = self._map_languages(_replace_tag(items, "pos", word_tag.text), languages)
            words.append(
                NewWord(text, word, WordDetails(items, morphemes), word_tag, morpheme_tags)
            )
        return words

    def _map_languages(
        self, items: Iterable[Item], source_languages: Sequence[str]
    ) -> tuple[Item, ...]:
        """Return `items` with `source_languages` replaced by the writing systems of this file."""
        file_languages = self.languages
        code_map = dict(zip(source_languages[1:3], file_languages[1:3], strict=False))

        def map_language(kind: str, code: str) -> str:
            return code_map.get(code, code) or (
                file_languages.morpheme if kind in ITEM_ORDER[:3] else file_languages.gloss
            )

        return tuple(Item(kind, map_language(kind, code), text) for kind, code, text in items)

    def build_words(self, record: IGT) -> list[str]:
        """Return the markup of each `<word>` of `record`."""
        if not record.is_segmented and not record.is_glossed:
            return list(map(self._build_unanalysed_word, split_text(record.text or "")))
        return list(map(self.build_word, self.list_new_words(record, record.source.format == NAME)))

    def _build_unanalysed_word(self, text: str) -> str:
        kind = "punct" if leipzig.is_punctuation(text) else "txt"
        return render_element("word", [build_item(kind, self.languages.text, text)])

    def build_word(self, new_word: NewWord) -> str:
        """Return the markup of the `<word>` for `new_word`."""
        if new_word.word.punctuation:
            return render_element(
                "word", [build_item("punct", self.languages.text, new_word.word.form)]
            )
        text = leipzig.split_punctuation(new_word.text)[1]
        children = [build_item("txt", self.languages.text, text)]
        if is_analysed(new_word.word, new_word.text):
            _, morphemes, items, checksum_items = self.build_analysis(new_word._replace(text=text))
            children += [
                morphemes,
                *(build_item(*word_item, status) for word_item, status in items),
            ]
            children += [build_item(*checksum_item) for checksum_item in checksum_items]
        elif new_word.tag.text and not new_word.tag.status:
            children.append(build_item("pos", self.languages.gloss, new_word.tag.text))
        return render_element("word", list(filter(None, children)))

    def is_by_word(self, word: Word) -> bool:
        """Return whether `word` gets a word gloss and no morphs, like the rest of its file."""
        return self.by_word and len(word.morphemes) == 1 and bool(word.morphemes[0].gloss)

    def build_cells(
        self, new_word: NewWord, details: Sequence[MorphemeDetails]
    ) -> list[tuple[Cell, MorphemeDetails]]:
        """Like `described_morphs`, with the spaces of a multiword unit restored in its forms."""
        morphs = build_morphs_with_details(new_word.word, self.spellings, details)
        if " " not in new_word.text or "_" in new_word.text:
            return morphs
        return [
            (cell._replace(form=_restore_spaces(cell.form)), details) for cell, details in morphs
        ]

    def build_analysis(self, new_word: NewWord, allow_by_word: bool = True) -> Analysis:
        """Return the morphemes, word-level items and checksums of `new_word`.

        The importer ignores the status of a single morph, so only whole words are marked as
        guesses.

        allow_by_word: If False, build morphs even in a file that is glossed by word.
        """
        word, language = new_word.word, self.languages.gloss
        cell_details = self.build_cells(new_word, new_word.details.morphemes)
        cells = tuple(cell for cell, _ in cell_details)
        in_guess = new_word.is_guess
        items, morphs = self.list_word_items(new_word, in_guess), []
        if allow_by_word and self.is_by_word(word):
            cell_word = TieredWord(
                (cells[0]._replace(form=new_word.text),),
                Granularity.MORPH,
                new_word.text,
                cells[0].status,
            )
            items = [entry for entry in items if entry[0][:2] != ("gls", language)]
            items.insert(
                0, (Item("gls", language, cells[0].gloss), get_status_override(cells[0], False))
            )
        else:
            cell_word = TieredWord(cells, Granularity.MORPH, new_word.text, word.status)
            morphs = [
                self.list_morph_items(cell, details, in_guess) for cell, details in cell_details
            ]
        checksums = compute_checksums(cell_word)
        checksum_items = [Item(CHECKSUMS, language, checksums)] if checksums else []
        checksummed_items = [entry for morph in morphs for entry in morph] + [
            entry for entry, status in items if status
        ]
        if in_guess and (
            details_checksum := hash_details(
                (entry._replace(text=leipzig.to_nfc(entry.text)) for entry in checksummed_items),
                language,
            )
        ):
            checksum_items.append(Item(DETAILS_CHECKSUM, language, details_checksum))
        statuses = {"txt": APPROVED if in_guess and not word.guessed else None}
        children = [
            render_element(
                "morph",
                [
                    build_item(
                        *entry[:2],
                        to_nfd(entry.text),
                        statuses.get(entry.kind) or self._get_item_status(entry, cell, in_guess),
                    )
                    for entry in morph
                ],
                type=cell.morph_type,
            )
            for cell, morph in zip(cells, morphs, strict=False)
        ]
        markup = render_element("morphemes", children, analysisStatus=GUESS if in_guess else None)
        return Analysis(cell_word, markup if morphs else "", items, checksum_items)

    def _get_item_status(self, morph_item: Item, cell: Cell, in_guess: bool) -> str | None:
        return (
            get_status_override(cell, in_guess)
            if morph_item[:2] == ("gls", self.languages.gloss)
            else None
        )

    def list_word_items(self, new_word: NewWord, in_guess: bool) -> list[tuple[Item, str | None]]:
        """Return the word glosses and part of speech of `new_word`, each with its status."""
        items = list(new_word.details.items) if in_guess or new_word.is_approved else []
        if new_word.is_approved and not get_item_text(items, "gls"):
            items.insert(0, Item("gls", self.languages.gloss, generate_word_gloss(new_word.word)))
        if (
            new_word.tag.text
            and new_word.tag.status is AnnotationStatus.MANUAL
            and not get_item_text(items, "pos")
        ):
            items.append(Item("pos", self.languages.gloss, new_word.tag.text))
        is_manual_tag = bool(new_word.tag.text) and new_word.tag.status is AnnotationStatus.MANUAL
        # The importer would treat a guessed category in an approved word as approved.
        return [
            (
                word_item,
                GUESS if in_guess and not (word_item.kind == "pos" and is_manual_tag) else None,
            )
            for word_item in items
            if in_guess or word_item.kind != "pos" or not new_word.tag.status
        ]

    def list_morph_items(self, cell: Cell, details: MorphemeDetails, in_guess: bool) -> list[Item]:
        """Return the items of the morph `cell`. `in_guess` is whether its whole word is a guess.

        A guessed gloss in a manual analysis gets no entry, because FLEx would import it.
        """
        _, form_language, language, _ = self.languages
        form, gloss = Item("txt", form_language, cell.form), Item("gls", language, cell.gloss)
        if cell.gloss in ("", leipzig.UNKNOWN) or (cell.status and not in_guess):
            tags = [] if cell.status else [item for item in details.items if item.kind == "msa"]
            return [form, gloss, *tags] if cell.gloss else [form, *tags]
        items = [morph_item for morph_item in details.items if morph_item[:2] != form[:2]]
        if "".join(get_item_text(items, kind, language) for kind in GLOSS_ITEMS) != cell.gloss:
            items = [
                morph_item
                for morph_item in items
                if morph_item.kind not in GLOSS_ITEMS or morph_item.language != language
            ]
            items.append(gloss)
        if not cell.status and not get_item_text(items, "cf"):
            items.append(Item("cf", form_language, cell.form))
        if (
            not details.type
            and not get_item_text(details.items, "cf")
            and not get_item_text(items, NEW_ENTRY)
        ):
            items.append(Item(NEW_ENTRY, language, "yes"))
        # A known entry may have another type than this morph, so its own markers are kept.
        if not get_item_text(details.items, "cf") or _SOFT_MARKER.search(
            get_item_text(items, "cf")
        ):
            items = [
                morph_item._replace(text=decorate_form(morph_item.text, cell.morph_type))
                if morph_item.kind == "cf" and cell.morph_type
                else morph_item
                for morph_item in items
            ]
        # The importer uses the last item of each type.
        return sorted(
            [form, *(morph_item for morph_item in items if morph_item.kind in ITEM_ORDER)],
            key=lambda morph_item: (
                ITEM_ORDER.index(morph_item.kind),
                morph_item.language in (form_language, language),
            ),
        )


def get_status_override(cell: Cell, in_guess: bool) -> str | None:
    """Return the analysisStatus for the gloss of `cell`, or None if it agrees with `in_guess`."""
    if bool(cell.status) == in_guess:
        return None
    return GUESS if cell.status else APPROVED


def _restore_spaces(form: str) -> str:
    """Return `form` with a space for each inner underscore, and without outer underscores.

    A form that consists only of underscores becomes a zero morph.
    """
    prefix, body, suffix = split_delimiters(form)
    return prefix + (body.replace("_", " ").strip() or (body and leipzig.ZERO)) + suffix


def _tag_morpheme(items: Sequence[Item], morpheme: Morpheme, tag: Tag) -> Sequence[Item]:
    """Return a morpheme's `items` with `tag`, unless that would make a guessed tag manual."""
    if not tag.status or morpheme.guessed:
        return _replace_tag(items, "msa", tag.text)
    # An `msa` without a writing system may be a copy of the guess.
    return [
        item
        for item in items
        if item[:2] != ("msa", "") or leipzig.to_single_gloss(item.text) != tag.text
    ]


def _replace_tag(items: Sequence[Item], kind: str, tag: str) -> Sequence[Item]:
    """Return `items` with `tag` as their item of type `kind`, keeping an equivalent spelling."""
    if not tag or leipzig.to_single_gloss(get_item_text(items, kind)) == tag:
        return items
    return [*(other for other in items if other.kind != kind), Item(kind, "", tag)]
