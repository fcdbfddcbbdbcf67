"""Apply new analyses to the morpheme and gloss items of an `<igt>` that has a words tier."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from xigt.errors import XigtError

from ...record import leipzig
from ...record.leipzig import INFIX, SEPARATORS, UNGLOSSED, UNKNOWN, Morpheme, Word, is_unanalysed
from ...record.sequence_diff import FormMatch, match_forms
from ...record.status import AnnotationStatus
from ..common.cells import Cell, get_cell_gloss
from ..common.cells.marks import build_value_marker
from .item_editor import ItemEditor
from .items import (
    AUTO_ATTRIBUTE,
    SEPARATOR_ATTRIBUTE,
    SafeItem,
    WordItems,
    get_morpheme_values,
    get_status,
    has_morpheme_boundary,
    infer_separators,
    join_item_values,
    parse_word_text,
    uses_spans,
)

GlossSpeller = Callable[[Cell, str], str]
"""Returns the file's most frequent spelling of a gloss under a morph."""


class MorphemePatcher:
    """Updates morphemes and glosses. Pass it every word of the sentence, in order."""

    def __init__(self, editor: ItemEditor, spell_gloss: GlossSpeller) -> None:
        parsed = editor.parsed
        words = parsed.words[0].word.tier
        self._editor, self._spell_gloss = editor, spell_gloss
        self._morphemes = editor.ensure_tier(
            "morphemes", parsed.select_tier("morphemes", words), words
        )
        glosses = parsed.select_tier("glosses", self._morphemes)
        self._glosses = editor.ensure_tier("glosses", glosses, self._morphemes)
        self._uses_spans = uses_spans(self._morphemes)
        self._last_morpheme: SafeItem | None = None
        self._last_gloss: SafeItem | None = None

    def skip_word(self, items: WordItems) -> None:
        """Leave a word unchanged. Later items are inserted after its items."""
        for morpheme, glosses in zip(items.morphemes, items.glosses, strict=True):
            self._last_morpheme = morpheme
            self._last_gloss = glosses[-1] if glosses else self._last_gloss

    def list_forms(self, items: WordItems) -> list[str]:
        """Return the form of each morpheme item. A placeholder has the form that it selects."""
        forms = []
        for item, value in zip(items.morphemes, get_morpheme_values(items), strict=True):
            if value == UNGLOSSED and "segmentation" in item.attributes:
                with suppress(XigtError, KeyError):
                    value = item.resolve_ref("segmentation")
            forms.append(_normalize_form(value))
        return forms

    def set_glosses(self, items: WordItems, old: Word, new: Word) -> bool:
        """Give a word the glosses and statuses of `new`, which has the same morphemes as `old`.

        Returns False, without any change, if the word needs other morpheme items for that.
        """
        if not items.morphemes:
            return self._set_word_gloss(items, new)
        if not len(items.morphemes) == len(old.morphemes) == len(new.morphemes):
            return False
        self._set_segmentation_status(items.morphemes, new.status)
        rows = zip(items.morphemes, items.glosses, old.morphemes, new.morphemes, strict=True)
        for item, glosses, old_morpheme, morpheme in rows:
            is_unchanged = get_cell_gloss(old, old_morpheme) == get_cell_gloss(new, morpheme)
            if glosses or not is_unchanged or morpheme.guessed:
                self._set_gloss(items, item, glosses, new, morpheme)
        self._last_morpheme = items.morphemes[-1]
        return True

    def set_analyses(
        self,
        old_words: Sequence[WordItems],
        old_forms: Sequence[str],
        new_words: Sequence[tuple[WordItems, Word]],
    ) -> None:
        """Distribute the morphemes of `old_words` over `new_words`, and give those their analyses.

        `old_forms` is the result of `list_forms` for `old_words`, from before any word changed.
        """
        morphemes = [item for items in old_words for item in items.morphemes]
        glosses = [group for items in old_words for group in items.glosses]
        form_lists = [
            [word.form]
            if is_unanalysed(word)
            else [morpheme.raw_form for morpheme in word.morphemes]
            for _, word in new_words
        ]
        matches = iter(match_forms(old_forms, [form for forms in form_lists for form in forms]))
        for (items, word), forms in zip(new_words, form_lists, strict=True):
            word_matches = list(islice(matches, len(forms)))
            if is_unanalysed(word):
                indices = word_matches[0].old_indices
                rows = [(morphemes[index], old_forms[index], glosses[index]) for index in indices]
                self._clear_analysis(items, word, rows)
                continue
            self._set_forms(items, word, word_matches, morphemes)
            for item, morpheme, match in zip(
                items.morphemes, word.morphemes, word_matches, strict=True
            ):
                group = [gloss for index in match.old_indices for gloss in glosses[index]]
                self._set_gloss(items, item, group, word, morpheme)

    def _set_word_gloss(self, items: WordItems, word: Word) -> bool:
        """Update the gloss of a word that has no morpheme items, if that can hold `word`."""
        is_manual = not word.guessed and all(
            morpheme.gloss and not morpheme.guessed for morpheme in word.morphemes
        )
        morphemes = parse_word_text("_".join(items.word.value().split()), word.gloss)
        if not (items.word_glosses and is_manual and tuple(morphemes) == word.morphemes):
            return False
        tier = items.word_glosses[0].tier
        self._editor.set_annotation(items.word_glosses, word.gloss, tier, items.word, None)
        return True

    def _set_forms(
        self,
        items: WordItems,
        word: Word,
        matches: Sequence[FormMatch],
        old_items: Sequence[SafeItem],
    ) -> None:
        """Fill `items.morphemes` with an item for each morpheme of `word`."""
        offset = 0
        for morpheme, match in zip(word.morphemes, matches, strict=True):
            if match.primary_index is None:
                item = self._add_morpheme(items.word, morpheme.raw_form)
            else:
                item = old_items[match.primary_index]
                self._editor.merge_items([old_items[index] for index in match.old_indices], item)
                is_blank = not item.value().strip()
                if _normalize_form(item.value()) != morpheme.raw_form or is_blank:
                    item.set_value(morpheme.raw_form)
            # A guess keeps explicit text, so that it can be edited manually.
            use_span = self._uses_spans and not word.guessed
            offset = self._editor.attach_item(
                item, items.word, item.value(), offset, use_span=use_span
            )
            items.morphemes.append(item)
            self._last_morpheme = item
        self._editor.order_items(items.morphemes)
        self._set_separators(items, word)
        self._set_segmentation_status(items.morphemes, word.status)

    def _add_morpheme(self, word_item: SafeItem, value: str) -> SafeItem:
        reference = {"segmentation" if self._morphemes.segmentation else "alignment": word_item.id}
        return self._editor.add_item(self._morphemes, self._last_morpheme, value, **reference)

    def _set_separators(self, items: WordItems, word: Word) -> None:
        """Give the `separator` attribute to the morphemes whose boundary would be misread."""
        inferred_separators = infer_separators(items)
        rows = zip(items.morphemes, word.morphemes, inferred_separators, strict=True)
        for item, morpheme, inferred in rows:
            if item.attributes.get(SEPARATOR_ATTRIBUTE, inferred) != morpheme.separator:
                is_needed = morpheme.separator and morpheme.separator != inferred
                item.set_attribute(SEPARATOR_ATTRIBUTE, morpheme.separator if is_needed else None)

    def _set_segmentation_status(
        self, morphemes: Sequence[SafeItem], status: AnnotationStatus
    ) -> None:
        _set_status(morphemes, " ".join(item.value().strip() for item in morphemes), status)

    def _set_gloss(
        self,
        items: WordItems,
        morpheme_item: SafeItem,
        glosses: Sequence[SafeItem],
        word: Word,
        morpheme: Morpheme,
    ) -> None:
        """Make `glosses`, the items of `morpheme_item`, read as the gloss of `morpheme`."""
        # Without an item, the morpheme would inherit its part of the word's gloss.
        gloss = get_cell_gloss(word, morpheme) or (UNGLOSSED if items.word_glosses else "")
        if _is_spelling_of_gloss(join_item_values(glosses), gloss, morpheme):
            self._editor.order_items(glosses)
        else:
            value = gloss and self._spell_gloss(Cell(morpheme_item.value()), gloss)
            glosses = self._editor.set_annotation(
                glosses, value, self._glosses, morpheme_item, self._last_gloss
            )
        _set_status(
            glosses,
            join_item_values(glosses),
            morpheme.status if morpheme.gloss else AnnotationStatus.MANUAL,
        )
        self._last_gloss = glosses[-1] if glosses else self._last_gloss

    def _clear_analysis(
        self, items: WordItems, word: Word, rows: Sequence[tuple[SafeItem, str, Sequence[SafeItem]]]
    ) -> None:
        """Remove the morphemes in `rows`, each with its form and glosses, or make placeholders."""
        editor = self._editor
        # Without a placeholder, the reader would take the analysis from another tier.
        needs_placeholder = not word.punctuation and bool(
            items.word_glosses
            or has_morpheme_boundary(items.word.value())
            or editor.parsed.has_gloss_line
        )
        offset = 0
        for item, form, glosses in rows:
            is_punctuation = word.punctuation and form == word.form
            retained_glosses = [
                gloss for gloss in glosses if is_punctuation or editor.clear_item(gloss)
            ]
            if is_punctuation or editor.clear_item(item, keep=needs_placeholder):
                offset = editor.attach_item(
                    item, items.word, form, offset, use_span=self._uses_spans
                )
                self.skip_word(WordItems(items.word, [item], [retained_glosses]))
        if needs_placeholder and not rows:
            self._last_morpheme = self._add_morpheme(items.word, UNGLOSSED)


def _normalize_form(value: str) -> str:
    """Return the text of a morpheme item as it appears on the morpheme line."""
    return leipzig.to_single_form(value.strip().strip(SEPARATORS) or value) or leipzig.ZERO


def _is_spelling_of_gloss(value: str, gloss: str, morpheme: Morpheme) -> bool:
    """Return whether the item text `value` is a spelling of `gloss` under `morpheme`."""
    value = leipzig.to_single_gloss(value)
    if leipzig.is_gap(value) or leipzig.is_gap(gloss):
        return value == gloss or (not gloss and value != UNKNOWN and leipzig.is_gap(value))
    if value == leipzig.to_single_gloss(gloss) or morpheme.separator == INFIX:
        return value == leipzig.to_single_gloss(gloss)
    # The gloss may repeat the punctuation of its form.
    return leipzig.parse_word(morpheme.raw_form, value).morphemes[0].gloss == gloss


def _set_status(items: Sequence[SafeItem], value: str, status: AnnotationStatus) -> None:
    """Set the guess markers of `items`, which together have `value`."""
    if not status or get_status(items, value) is not status:
        for item in items:
            item.set_attribute(AUTO_ATTRIBUTE, build_value_marker(value, status) or None)
