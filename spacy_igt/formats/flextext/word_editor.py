"""Apply one edit operation to the `<word>` elements of a phrase."""

from collections.abc import Sequence
from typing import NamedTuple

from ...record import leipzig
from ...record.leipzig import Word, to_nfc, to_single_gloss
from ...record.sequence_diff import match_forms
from ...record.status import AnnotationStatus
from ..common.cells import Cell, Granularity, TieredWord, is_analysed
from ..common.xmlfile import Element, get_element_text, render_element
from .building import NewWord, WordBuilder, generate_word_gloss
from .checksums import CHECKSUMS, DETAILS_CHECKSUM, compute_checksums
from .item_editor import ItemEditor, insert_morphemes
from .morph_editor import MorphChange, MorphEditor, decompose_items
from .phrase import (
    GUESS,
    STATUS,
    FlexWord,
    compute_details_checksum,
    find_items,
    find_morphemes,
    find_nonempty_item,
    is_archived,
    is_guess,
    is_guessed_by_flex,
    list_morphs,
)
from .tree import insert_element, parse_element, remove_element, set_attribute
from .word_gloss import (
    choose_word_gloss,
    count_manual_glosses,
    invalidate_word_gloss,
    restore_other_word_glosses,
)


class OldWord(NamedTuple):
    """A `<word>` element, with what was read from it."""

    element: Element
    source: FlexWord
    word: Word


class WordEditor:
    """Turns `old_words`, which are consecutive, into `new_words`. Neither is empty."""

    def __init__(
        self,
        editor: ItemEditor,
        builder: WordBuilder,
        old_words: Sequence[OldWord],
        new_words: Sequence[NewWord],
    ) -> None:
        self._editor, self._builder, self._language = editor, builder, builder.languages.gloss
        self._old_words, self._new_words = old_words, new_words
        old_cells: dict[Element, Cell] = {}
        for old in old_words:
            record_guesses(editor, old)
            if not old.source.by_word:
                old_cells.update(
                    zip(list_morphs(old.element), old.source.analysis.cells, strict=True)
                )
        self._morph_editor = MorphEditor(editor, builder, old_cells)
        olds, news = [old.word for old in old_words], [new.word for new in new_words]
        is_edited_in_xml = any(old.source.has_edited_guess for old in old_words)
        self._is_reanalysed = is_edited_in_xml or _list_lines(olds) != _list_lines(news)
        self._is_manual_change = is_edited_in_xml or _list_manual_lines(olds) != _list_manual_lines(
            news
        )
        keeps_glosses = count_manual_glosses(olds) <= count_manual_glosses(news)
        self._is_additive = keeps_glosses and len(news) == 1 and not is_edited_in_xml
        self._had_manual_morphs = any(_has_manual_morphs(old.element) for old in old_words)
        self._was_open = all(word.guessed for word in olds)
        self._retained_glosses: dict[Element, str] = {}
        self._rejected_glosses: list[str] = []

    def apply_edit(self, is_respelled: bool) -> list[Element]:
        """Return the element of each new word. `is_respelled` says that the wordforms change."""
        for old in self._old_words:
            self._release_old_analysis(old, is_respelled)
        morphs = [morph for old in self._old_words for morph in list_morphs(old.element)]
        elements = self._rearrange_words() if is_respelled else [self._old_words[0].element]
        words = [
            (element, new)
            for element, new in zip(elements, self._new_words, strict=True)
            if is_analysed(new.word, new.text)
        ]
        changes: list[list[MorphChange]] = []
        if morphs and not is_respelled:
            changes = list(filter(None, [self._morph_editor.match_glosses(morphs, words[0][1])]))
        if not changes and (morphs or not self._is_rebuilt(words)):
            changes = self._morph_editor.distribute_morphs(morphs, words)
        for index, (element, new) in enumerate(words):
            if changes:
                self._edit_analysis(element, new, changes[index])
            else:
                self._build_analysis(element, new)
        for element in elements:
            for morphemes in element.findall("morphemes") if morphs else ():
                if not len(morphemes):
                    remove_element(morphemes)
        return elements

    def _is_rebuilt(self, words: Sequence[tuple[Element, NewWord]]) -> bool:
        """Return whether `words`, which inherit no morphs, get the markup of new words."""
        return all(new.is_guess or self._is_by_word(new) for _, new in words)

    def _is_by_word(self, new: NewWord) -> bool:
        """Return whether `new` is stored as a word gloss without morphs."""
        was_by_word = len(self._old_words) == 1 and self._old_words[0].source.by_word
        if len(new.word.morphemes) != 1 or (self._had_manual_morphs and not was_by_word):
            return False
        is_as_written = new.word.guessed or new.word.form == leipzig.to_single_form(new.text)
        is_emptied = leipzig.UNKNOWN in new.word.gloss
        uses_word_glosses = was_by_word or self._builder.is_by_word(new.word)
        return is_as_written and uses_word_glosses and not is_emptied

    def _release_old_analysis(self, old: OldWord, is_respelled: bool) -> None:
        """Archive or delete whatever belongs to `old` and does not fit the new words."""
        editor, element, news = self._editor, old.element, self._new_words
        if self._is_manual_change or is_respelled:
            # When merging a text, FLEx takes the analysis that `guid` names and ignores the morphs.
            editor.archive_attribute(element, "guid")
        analysed = [new for new in news if is_analysed(new.word, new.text)]
        if len(news) == 1 and analysed and self._is_by_word(news[0]) and old.source.by_word:
            return
        is_manual = any(not new.word.guessed for new in analysed)
        self._release_word_items(old, is_manual)
        morphemes = find_morphemes(element)
        is_same_form = not is_respelled and bool(analysed) and old.word.form == news[0].word.form
        if (
            morphemes is not None
            and is_guess(morphemes)
            and not editor.has_manual_details(morphemes)
        ):
            has_archive = len(element.findall("morphemes")) > 1
            if not is_same_form or news[0].is_guess or has_archive:
                editor.discard_element(morphemes)
        elif not is_manual and not (is_same_form and old.word.guessed):
            editor.archive_morphemes(element)
        if is_manual and not all(new.is_guess and old.word.guessed for new in analysed):
            editor.restore_morphemes(element)

    def _release_word_items(self, old: OldWord, is_manual: bool) -> None:
        editor, element = self._editor, old.element
        glosses = find_items(element, "gls", self._language)
        has_manual_gloss = any(get_element_text(g) and g not in editor.guessed for g in glosses)
        if self._is_manual_change if has_manual_gloss else self._is_reanalysed:
            self._rejected_glosses += map(get_element_text, glosses)
            manual_text = invalidate_word_gloss(editor, element, old.word)
            self._retained_glosses[element] = manual_text if self._is_additive else ""
        if self._is_reanalysed or not self._new_words[0].is_approved:
            for guess in editor.replaceable.intersection(element):
                editor.discard_element(guess)
        if not is_manual and not old.word.guessed:
            # With any manual word gloss, the word would still be read as analysed.
            for gloss in find_items(element, "gls"):
                editor.archive_item(gloss)
        if not is_manual:
            for marker in find_items(element, CHECKSUMS, self._language):
                remove_element(marker)
        if not is_manual and old.source.is_untouched_guess:
            editor.set_item(element, DETAILS_CHECKSUM, self._language, None)

    def _rearrange_words(self) -> list[Element]:
        """Merge, split and respell the old elements. Return the element of each new word."""
        editor, olds, language = self._editor, self._old_words, self._builder.languages.text
        parent = olds[0].element.getparent()
        index, elements = parent.index(olds[0].element), []
        old_texts = [old.source.analysis.wordform for old in olds]
        matches = match_forms(old_texts, [new.text for new in self._new_words])
        for new, match in zip(self._new_words, matches, strict=True):
            if match.primary_index is None:
                element = parse_element(render_element("word"))
                insert_element(parent, index, element)
            else:
                element = olds[match.primary_index].element
                self._merge_words([olds[i].element for i in match.old_indices], element)
            for marker in find_items(element, CHECKSUMS, self._language) + find_items(
                element, DETAILS_CHECKSUM
            ):
                remove_element(marker)
            editor.set_item(element, "punct", language, None)
            editor.set_form(element, language, new.text)
            elements.append(element)
            index = parent.index(element) + 1
        return elements

    def _merge_words(self, group: Sequence[Element], survivor: Element) -> None:
        texts = (self._retained_glosses.get(element) for element in group)
        self._retained_glosses[survivor] = " ".join(filter(None, texts))
        index = group.index(survivor)
        for element in [*reversed(group[:index]), *group[index + 1 :]]:
            for name in list(element.attrib):
                self._editor.archive_attribute(element, name)
            self._editor.merge_items(element, survivor)

    def _build_analysis(self, element: Element, new: NewWord) -> None:
        """Give `element` a guessed analysis, or a gloss for the whole word."""
        editor, language = self._editor, self._language
        if self._is_by_word(new):
            (morpheme,) = new.word.morphemes
            old_text = get_element_text(find_nonempty_item(element, "gls", language))
            is_same = to_nfc(to_single_gloss(old_text)) == to_nfc(morpheme.gloss or "")
            text = (
                old_text if is_same else self._builder.spellings.spell_gloss(morpheme.gloss or "")
            )
            editor.set_item(element, "gls", language, text, morpheme.guessed)
            cell = Cell(new.text, text, statuses=(morpheme.status,))
            cells = TieredWord((cell,), Granularity.MORPH, new.text, cell.status)
        else:
            analysis = self._builder.build_analysis(new, allow_by_word=False)
            insert_morphemes(element, parse_element(analysis.morphemes))
            cells = analysis.cells
            for (kind, code, text), status in analysis.items:
                if status and find_nonempty_item(element, kind, code) is None:
                    editor.set_item(element, kind, code, text, is_guessed=True)
        editor.write_statuses(element.iterchildren("item"), is_in_guess=False)
        editor.set_item(element, CHECKSUMS, language, compute_checksums(cells))
        if not self._is_by_word(new):
            editor.set_item(
                element, DETAILS_CHECKSUM, language, compute_details_checksum(element, language)
            )

    def _edit_analysis(
        self, element: Element, new: NewWord, changes: Sequence[MorphChange]
    ) -> None:
        """Apply `changes` to the morphs of `element`, and update its own items and its markers."""
        editor, language = self._editor, self._language
        morphemes = changes[0].element.getparent()
        is_in_guess = new.word.guessed or (new.is_guess and is_guess(morphemes))
        for change in changes:
            self._morph_editor.apply_change(
                change, is_in_guess, new.is_approved and not new.has_guessed_tag
            )
            for form in find_items(change.element, "txt"):
                (editor.guessed.add if new.word.guessed else editor.guessed.discard)(form)
        if is_in_guess != is_guess(morphemes):
            set_attribute(morphemes, STATUS, GUESS if is_in_guess else None)
        if not is_in_guess:
            self._update_word_items(element, new)
        if self._is_manual_change:
            decompose_items(morphemes)
        editor.write_statuses(morphemes.iter("item"), is_in_guess)
        editor.write_statuses(element.iterchildren("item"), is_in_guess=False)
        cells = TieredWord(
            tuple(change.new for change in changes), Granularity.MORPH, new.text, new.word.status
        )
        editor.set_item(element, CHECKSUMS, language, compute_checksums(cells))
        if not is_in_guess:
            editor.set_item(element, DETAILS_CHECKSUM, language, None)

    def _update_word_items(self, element: Element, new: NewWord) -> None:
        """Approve or add the gloss and part of speech of a word with manual morphs."""
        editor, language = self._editor, self._language
        if self._was_open:
            restore_other_word_glosses(editor, element)
        for guess in editor.guessed.intersection(element) if new.is_approved else ():
            if guess.get("type") == "pos" and new.has_guessed_tag:
                editor.archive_item(guess)  # FLEx imports a part of speech whatever its status.
            else:
                editor.guessed.discard(guess)
        is_needed = new.is_approved or element in self._retained_glosses
        if (
            is_needed
            and self._is_manual_change
            and find_nonempty_item(element, "gls", language) is None
        ):
            retained_text = self._retained_glosses.get(element, "")
            text = choose_word_gloss(new, language, retained_text, self._rejected_glosses)
            editor.set_item(element, "gls", language, text)


def record_guesses(editor: ItemEditor, old: OldWord) -> None:
    """Add the guessed items of `old` to `editor.guessed` and `editor.replaceable`."""
    element = old.element
    morphemes, is_flex_guess = find_morphemes(element), is_guessed_by_flex(element)
    word_items = find_items(element, "gls") + find_items(element, "pos")
    guesses = [item for item in word_items if is_guess(item, is_flex_guess)]
    for morph in list_morphs(element):
        current_items = (item for item in morph.iterchildren("item") if not is_archived(item))
        guesses += (item for item in current_items if is_guess(item, is_guess(morphemes)))
    editor.guessed.update(guesses)
    if old.source.has_replaceable_guess:
        editor.replaceable.update(guesses)


def _has_manual_morphs(element: Element) -> bool:
    return bool(list_morphs(element)) and not is_guess(find_morphemes(element))


def _list_lines(words: Sequence[Word]) -> list[tuple[str, str]]:
    return [
        (to_nfc(word.form), to_nfc(word.gloss))
        for word in words
        if word.status is not AnnotationStatus.UNSEGMENTED
    ]


def _list_manual_lines(words: Sequence[Word]) -> list[tuple[str, str]]:
    """Return the form and the manual glosses of each manually segmented word."""
    return [
        (to_nfc(word.form), to_nfc(generate_word_gloss(word))) for word in words if not word.guessed
    ]
