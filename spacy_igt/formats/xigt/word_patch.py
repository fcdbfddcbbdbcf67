"""Apply an edit to an `<igt>` that is read from its words tier."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein
from xigt import ref

from ...record.igt import IGT
from ...record.leipzig import SEPARATORS, Word
from ...record.operations import OperationKind, SentenceEdit, diff_words, get_word_pairs
from ...record.provenance.markers import get_word_provenance
from ...record.sequence_diff import Run, match_forms
from ...record.status import AnnotationStatus
from ...record.wordforms import extract_letters, get_wordforms
from ..common.cells import Granularity
from .item_editor import ItemEditor
from .items import WRITTEN_ATTRIBUTE, SafeItem, WordItems, has_morpheme_boundary, uses_spans
from .morpheme_patch import GlossSpeller, MorphemePatcher

# Below this, the new words are other words, and not the old text with new boundaries.
_MIN_SPLIT_SIMILARITY = 0.6


class WordPatcher:
    """Applies `edit` to the words, morphemes and glosses of `editor.parsed`."""

    def __init__(self, editor: ItemEditor, edit: SentenceEdit, spell_gloss: GlossSpeller) -> None:
        self._editor, self._edit = editor, edit
        self._words = editor.parsed.words
        self._tier = self._words[0].word.tier
        self._uses_spans = uses_spans(self._tier)
        self._morphemes = MorphemePatcher(editor, spell_gloss)
        # Placeholders resolve their spans in the words, so this precedes any change to those.
        self._old_morpheme_forms = list(map(self._morphemes.list_forms, self._words))
        self._old_forms = [form for form, _ in get_word_pairs(edit.old)]
        self._has_new_text = "text" in edit.changed_lines and bool(edit.new.text)
        self._phrase_offsets: dict[SafeItem, int] = {}
        self._result: list[WordItems] = []

    def apply_edit(self) -> list[WordItems]:
        """Apply every operation except SET_TAG, and return the items of the resulting words."""
        old, new = self._edit.old, self._edit.new
        if not (new.is_segmented or new.is_glossed):
            for index, form in enumerate(self._old_forms):
                word = Word(form, "", (), status=AnnotationStatus.UNSEGMENTED)
                self._set_analysis(
                    index, old.words[index] if _is_punctuation_at(old, index) else word
                )
            return self._words
        kinds = {
            operation.new.start: operation.kind
            for operation in self._edit.operations
            if operation.new and operation.kind is not OperationKind.SET_TAG
        }
        runs = list(diff_words(old, new))
        respellings = self._find_respellings(runs)
        if "pos" not in self._edit.changed_lines:
            self._detach_tags([index for run in runs if not run.new for index in run.old])
        for run in _include_deleted_words(runs):
            if not run.is_equal:
                self._replace_words(run)
                continue
            index, word = run.old.start, new.words[run.new.start]
            items, kind = self._words[index], kinds.get(run.new.start)
            if value := respellings.get((index, run.new.start)):
                self._editor.superseded.append(items.word.value())
                self._set_word_value(items.word, value)
                kind = OperationKind.RESEGMENT
            self._attach_word(items.word, is_changed=bool(value))
            self._result.append(items)
            if kind is None or (kind is OperationKind.REALIGN and self._is_aligned_as(index, word)):
                self._morphemes.skip_word(items)
            elif kind is not OperationKind.SET_GLOSS or not self._morphemes.set_glosses(
                items, old.words[index], word
            ):
                self._set_analysis(index, word)
        return self._result

    def _detach_tags(self, word_indices: Sequence[int]) -> None:
        """Keep the tags of deleted words as unaligned items, so that no other word gets them."""
        for index in word_indices:
            for tag in self._words[index].tags:
                self._editor.detach_item(tag)
            self._words[index].tags = []

    def _is_aligned_as(self, index: int, word: Word) -> bool:
        """Return whether the word at `index` of a misaligned sentence already reads as `word`."""
        cells = self._editor.parsed.cells[index]
        return (
            cells.granularity is Granularity.MORPH
            and cells.line_word[:3] == get_word_provenance(word)[:3]
        )

    def _set_analysis(self, index: int, word: Word) -> None:
        items = self._words[index]
        self._ensure_id(items.word)
        new_items = WordItems(items.word, word_glosses=items.word_glosses)
        self._morphemes.set_analyses([items], self._old_morpheme_forms[index], [(new_items, word)])

    def _find_respellings(self, runs: Sequence[Run]) -> dict[tuple[int, int], str]:
        """Return the words that an edit of the text respelled, by their old and new indices."""
        old, new = self._edit.old, self._edit.new
        if not self._has_new_text or old.problem:
            return {}
        old_text = old.text or old.morphemes or ""
        old_forms = get_wordforms(replace(old, text=old_text, wordforms=None))
        new_forms = get_wordforms(replace(new, wordforms=None))
        pairs = ((run.old.start, run.new.start) for run in runs if run.is_equal)
        return {
            (old_index, new_index): form
            for old_index, new_index in pairs
            if (form := new_forms[new_index]) != old_forms[old_index]
            and form in (new.text or "")
            and self._words[old_index].word.value() in old_forms[old_index]
            and not _has_only_extra_punctuation(self._words[old_index].word.value(), form)
        }

    def _replace_words(self, run: Run) -> None:
        """Join, split, insert or respell the words of `run`, and give them their analyses."""
        editor, new = self._editor, self._edit.new
        old_words = [self._words[index] for index in run.old]
        new_words = [new.words[index] for index in run.new]
        old_forms = [self._old_forms[index] for index in run.old]
        matches = match_forms(old_forms, [word.form for word in new_words])
        # The operation releases the wordforms, which lack the separators that these items show.
        editor.superseded += filter(
            has_morpheme_boundary, (items.word.value() for items in old_words)
        )
        new_items = []
        for match, value in zip(matches, self._compute_word_values(run), strict=True):
            merged = [old_words[index] for index in match.old_indices]
            if match.primary_index is None:
                item = self._add_word(
                    value, (old_words or self._result[-1:] or self._words)[0].word
                )
            else:
                item = old_words[match.primary_index].word
                self._ensure_id(item)
                editor.merge_items([items.word for items in merged], item)
            self._set_word_value(item, value)
            self._attach_word(item, is_changed=editor.get_old_value(item) != value)
            word_glosses = [gloss for items in merged for gloss in items.word_glosses]
            tags = [tag for items in merged for tag in items.tags]
            editor.order_items(word_glosses)
            editor.order_items(tags)
            new_items.append(WordItems(item, word_glosses=word_glosses, tags=tags))
            self._result.append(new_items[-1])
        forms = [form for index in run.old for form in self._old_morpheme_forms[index]]
        self._morphemes.set_analyses(old_words, forms, list(zip(new_items, new_words, strict=True)))

    def _compute_word_values(self, run: Run) -> list[str]:
        """Return the text of each new word of `run`, spelled as in the old items if possible."""
        new = self._edit.new
        wordforms = [get_wordforms(new)[index] for index in run.new]
        old_values = [self._words[index].word.value() for index in run.old]
        if self._has_new_text and all(form in (new.text or "") for form in wordforms):
            return wordforms
        values_by_letters = {extract_letters(value) or value: value for value in old_values}
        return _split_at_wordforms(" ".join(old_values), wordforms) or [
            values_by_letters.get(extract_letters(form) or form, form) for form in wordforms
        ]

    def _add_word(self, value: str, template: SafeItem) -> SafeItem:
        """Insert a word after the last one so far, in the same phrase as the word `template`."""
        references = {
            name: ids[0]
            for name in ("segmentation", "alignment")
            if (ids := ref.ids(template.attributes.get(name, "")))
        }
        previous = self._result[-1].word if self._result else None
        return self._editor.add_item(self._tier, previous, value, **references)

    def _set_word_value(self, item: SafeItem, value: str) -> None:
        if item.value() != value:
            item.set_value(value)
        if self._editor.parsed.has_odin_lines:
            item.set_attribute(WRITTEN_ATTRIBUTE, "yes" if " " in value else None)

    def _attach_word(self, item: SafeItem, *, is_changed: bool) -> None:
        """Advance past `item` in its phrase, and update its reference if `is_changed`."""
        ids = ref.ids(item.segmentation or item.alignment or "")
        phrase = self._tier.igt.get_item(ids[0]) if ids else None
        if phrase is None or not (phrase_value := self._editor.get_old_value(phrase)):
            return
        start = self._phrase_offsets.get(phrase, 0)
        if is_changed:
            start = self._editor.attach_item(
                item, phrase, item.value(), start, use_span=self._uses_spans
            )
        elif (offset := phrase_value.find(item.value(), start)) >= 0:
            start = offset + len(item.value())
        self._phrase_offsets[phrase] = start

    def _ensure_id(self, item: SafeItem) -> None:
        if item.id is None:
            item.id = item.attributes["id"] = self._editor.generate_id(self._tier.id)


def _is_punctuation_at(record: IGT, index: int) -> bool:
    """Return whether the word at `index` of `record` is punctuation."""
    return not record.problem and record.words[index].punctuation


def _has_only_extra_punctuation(value: str, text_word: str) -> bool:
    """Return whether `text_word` is `value` with nothing but punctuation around it."""
    return value in text_word and not any(map(str.isalnum, text_word.replace(value, "", 1)))


def _include_deleted_words(runs: Sequence[Run]) -> list[Run]:
    """Merge each run of deleted words with an adjacent run, whose words inherit the dependants."""
    merged: list[Run] = []
    for run in runs:
        if merged and not (run.new and merged[-1].new):
            last = merged.pop()
            run = Run(
                range(last.old.start, run.old.stop), range(last.new.start, run.new.stop), False
            )
        merged.append(run)
    return merged


def _split_at_wordforms(text: str, wordforms: Sequence[str]) -> list[str] | None:
    """Split `text` into parts that correspond to `wordforms`, or return None if it cannot be."""
    keys = list(map(extract_letters, wordforms))
    offsets = [offset for offset, character in enumerate(text) for _ in extract_letters(character)]
    old_letters, new_letters = "".join(map(extract_letters, text)), "".join(keys)
    min_similarity = _MIN_SPLIT_SIMILARITY if len(keys) > 1 else 1
    if (
        not all(keys)
        or Levenshtein.normalized_similarity(old_letters, new_letters) < min_similarity
    ):
        return None
    opcodes = Levenshtein.opcodes(new_letters, old_letters)
    letter_counts = [
        next(
            min(opcode.dest_start + boundary - opcode.src_start, opcode.dest_end)
            for opcode in opcodes
            if opcode.src_end > boundary
        )
        for boundary in accumulate(map(len, keys[:-1]))
    ]
    if any(start >= end for start, end in pairwise([0, *letter_counts, len(offsets)])):
        return None
    boundaries = [0]
    for letter_count in letter_counts:
        space = text.find(" ", offsets[letter_count - 1], offsets[letter_count])
        boundaries.append(offsets[letter_count] if space < 0 else space)
    parts = [text[start:end].strip() for start, end in pairwise([*boundaries, len(text)])]
    return [part.rstrip(SEPARATORS) for part in parts[:-1]] + parts[-1:]
