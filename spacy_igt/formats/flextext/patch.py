"""Apply a sentence's edit operations to its `<phrase>`, changing as little as possible."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ...record import details as item_details
from ...record.detail_memory import MetadataIndex
from ...record.details import GLOSS_ITEMS, get_word_details
from ...record.igt import IGT
from ...record.operations import Operation, OperationKind, SentenceEdit
from ...record.source import SourceInfo
from ..common import xmlfile
from ..common.cells import Cell, Granularity, SurfaceFormIndex, TieredWord
from ..common.patch import Patch
from ..common.xmlfile import Element, get_element_text, render_element
from .building import NewWord, WordBuilder, build_item
from .item_editor import ItemEditor
from .notes import GUESSES_NOTE
from .payload import get_payload
from .phrase import Languages, Phrase, find_items, list_morphs, parse_line_note
from .tag_editor import apply_tag
from .tree import EditableFragment, append_element, insert_element, parse_element, remove_element
from .word_editor import OldWord, WordEditor, record_guesses


class FlexPatcher:
    """Holds the spellings and lexicon entries of `records`, computed when an edit needs them."""

    def __init__(self, records: Iterable[IGT]) -> None:
        self._records = records

    @cached_property
    def memory(self) -> MetadataIndex:
        """The details of the manually analysed words."""
        return MetadataIndex.learn(self._records)

    @cached_property
    def spellings(self) -> SurfaceFormIndex:
        """The spelling of each manual gloss."""
        return SurfaceFormIndex(
            word for record in self._records for word in _iter_manual_cells(record)
        )

    def open_sentence(self, source: SourceInfo) -> "FlexSentence":
        """Parse the phrase in `source`."""
        return FlexSentence(self, source)


class FlexSentence:
    """One `<phrase>`, parsed from the payload of its source."""

    def __init__(self, patcher: FlexPatcher, source: SourceInfo) -> None:
        self._patcher, self._source, self._payload = patcher, source, get_payload(source)
        self.text: str = self._payload["piece"]["raw"]
        self._languages = Languages(*self._payload["languages"])
        self._editor = ItemEditor(self._languages)

    @cached_property
    def _file(self) -> xmlfile.XMLFile:
        return xmlfile.parse_fragment(self.text)

    @cached_property
    def _phrase(self) -> Phrase:
        return Phrase(self._file.root, self._languages)

    @cached_property
    def record(self) -> IGT:
        """The phrase's lines and details."""
        return self._phrase.add_details(self._phrase.to_record())

    @cached_property
    def _builder(self) -> WordBuilder:
        patcher = self._patcher
        return WordBuilder(
            self._languages, patcher.spellings, patcher.memory, self._payload["by_word"]
        )

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Apply `edit`. Return None if the phrase's markup stays the same."""
        phrase, new, editor = self._phrase, edit.new, self._editor
        operations = self._add_marker_updates(edit)
        note = self._source.payload.get(GUESSES_NOTE)
        if new.fault or not (edit.changed_lines or operations or note is not None):
            return None
        fragment = EditableFragment(self._file)
        if note is not None:
            self._set_guesses_note(note)
        if "translation" in edit.changed_lines:
            editor.set_item(phrase.element, "gls", self._languages.translation, new.translation)
        has_word_elements = any(word.element is not None for word in phrase.words)
        if operations and has_word_elements and not edit.old.problem:
            self._apply_operations(edit, operations)
        elif operations or (phrase.misaligned_lines and not new.problem):
            self._build_words(new)
        if "text" in edit.changed_lines or operations:
            self._set_text(edit)
        if (markup := fragment.serialize()) == self.text:
            return None
        payload = {**self._payload, "piece": {**self._payload["piece"], "raw": markup}}
        payload.pop(GUESSES_NOTE, None)
        return Patch(replace(self._source, payload=payload), editor.superseded)

    def _add_marker_updates(self, edit: SentenceEdit) -> list[Operation]:
        """Return the operations, plus one for each word whose guess was edited in the XML."""
        operations = list(edit.operations)
        is_analysed = edit.new.is_segmented or edit.new.is_glossed
        if edit.old.problem or edit.new.problem or not is_analysed:
            return operations
        for index, word in enumerate(self._phrase.words):
            changes = [op for op in edit.operations if op.kind is not OperationKind.SET_TAG]
            if word.has_stale_checksums and not any(index in op.old for op in changes):
                shift = sum(len(op.new) - len(op.old) for op in changes if op.old.stop <= index)
                old, new = range(index, index + 1), range(index + shift, index + shift + 1)
                operations.insert(0, Operation(OperationKind.SET_GLOSS, old, new))
        return operations

    def _set_guesses_note(self, text: str) -> None:
        element = self._phrase.element
        for note in find_items(element, "note"):
            if get_element_text(note).startswith(GUESSES_NOTE):
                remove_element(note)
        if text:
            append_element(element, parse_element(build_item("note", self._languages.gloss, text)))

    def _set_text(self, edit: SentenceEdit) -> None:
        """Write the text line, unless the phrase has none and its words spell the new text."""
        element, language = self._phrase.element, self._languages.text
        if self._phrase.text:
            if "text" in edit.changed_lines and edit.new.text:
                self._editor.set_form(element, language, edit.new.text)
            return
        words = Phrase(element, self._languages).words
        if (
            edit.new.text
            and edit.new.text.split() != " ".join(w.analysis.wordform for w in words).split()
        ):
            insert_element(element, 0, parse_element(build_item("txt", language, edit.new.text)))

    def _build_words(self, new: IGT) -> None:
        """Add the words of `new` to a phrase that has only its text, or its misaligned lines."""
        element = self._phrase.element
        for note in find_items(element, "note") if self._phrase.misaligned_lines else ():
            if parse_line_note(note):
                self._editor.discard_element(note)
        for word in self._phrase.words:
            if word.element is not None:
                remove_element(word.element)
        if (words := element.find("words")) is None:
            append_element(element, words := parse_element(render_element("words")))
        for markup in self._builder.build_words(new):
            append_element(words, parse_element(markup))

    def _apply_operations(self, edit: SentenceEdit, operations: Sequence[Operation]) -> None:
        old_words = [
            OldWord(word.element, word, parsed_word)
            for word, parsed_word in zip(self._phrase.words, edit.old.words, strict=True)
        ]
        new_words = self._builder.list_new_words(edit.new, is_native=True)
        elements: dict[int, Element] = {}
        for operation in operations:
            olds = [old_words[index] for index in operation.old]
            news = [new_words[index] for index in operation.new]
            if operation.kind is OperationKind.REPLACE_WORDS:
                previous = self._find_previous_element(operation, old_words, elements)
                edited = self._replace_words(olds, news, previous, "text" in edit.changed_lines)
                elements.update(zip(operation.new, edited, strict=True))
            elif operation.kind is OperationKind.SET_TAG:
                if operation.new and operation.new.start not in elements:
                    record_guesses(self._editor, olds[0])
                    elements[operation.new.start] = olds[0].element
                for index, new in zip(operation.new, news, strict=True):
                    if find_items(elements[index], "txt"):
                        apply_tag(self._editor, elements[index], new)
            else:
                elements[operation.new.start] = olds[0].element
                if _is_editable(olds[0], news[0]):
                    new = news[0]._replace(text=olds[0].source.analysis.wordform)
                    WordEditor(self._editor, self._builder, olds, [new]).apply_edit(
                        is_respelled=False
                    )

    def _find_previous_element(
        self, operation: Operation, old_words: Sequence[OldWord], elements: dict[int, Element]
    ) -> Element | None:
        """Return the element of the word before `operation`, or None at the start of the phrase."""
        if not operation.new.start:
            return None
        previous = elements.get(operation.new.start - 1)
        if previous is None:
            candidates = (old.element for old in reversed(old_words[: operation.old.start]))
            previous = next((word for word in candidates if word.getparent() is not None), None)
        return previous

    def _replace_words(
        self,
        olds: Sequence[OldWord],
        news: Sequence[NewWord],
        previous: Element | None,
        is_text_changed: bool,
    ) -> list[Element]:
        """Replace `olds` with `news`, after the word `previous`. Return the elements of `news`."""
        old_words = [old for old in olds if not old.word.punctuation]
        new_words = [new for new in news if not new.word.punctuation]
        edited: list[Element] = []
        if old_words and new_words:
            editor = WordEditor(self._editor, self._builder, old_words, new_words)
            edited = editor.apply_edit(is_respelled=True)
        for old in olds:
            # Punctuation that the morpheme line omits stays, unless the text line repeats it.
            is_redundant = self._phrase.text and len(old.element) == 1
            is_replaced = is_text_changed or is_redundant or len(new_words) < len(news)
            if is_replaced if old.word.punctuation else not new_words:
                self._editor.superseded += old.element.values()
                remove_element(old.element)
        parent, remaining, elements = self._phrase.element.find("words"), iter(edited), []
        for new in news:
            if edited and not new.word.punctuation:
                previous = next(remaining)
            else:
                anchors = parent.findall("scrMilestone")[-1:] if previous is None else [previous]
                previous = parse_element(self._builder.build_word(new))
                insert_element(parent, parent.index(anchors[0]) + 1 if anchors else 0, previous)
            elements.append(previous)
        return elements


def _is_editable(old: OldWord, new: NewWord) -> bool:
    """Return whether the word can hold the analysis of `new`."""
    if new.word.punctuation and not old.source.analysis.parts:
        return False
    if not find_items(old.element, "txt") and find_items(old.element, "punct"):
        return False  # FLEx stores words of other languages as punctuation, and analyses none.
    # Morphs that were exported without their forms cannot be matched to guessed ones.
    has_items = any(
        get_element_text(child) for morph in list_morphs(old.element) for child in morph
    )
    return bool(old.source.analysis.parts) or not has_items or not new.word.guessed


def _iter_manual_cells(record: IGT) -> Iterator[TieredWord]:
    """Yield the manually glossed words of `record`, in the spelling of its details."""
    if not (record.details and record.details.languages) or record.problem:
        return
    language = Languages(*record.details.languages).gloss
    for word in record.words:
        details, cells = get_word_details(word, record.details), []
        for morpheme, (_, morph_items) in zip(word.morphemes, details.morphemes, strict=True):
            if morpheme.gloss and not morpheme.guessed:
                source_items = morph_items or details.items
                texts = (
                    item_details.get_item_text(source_items, kind, language) for kind in GLOSS_ITEMS
                )
                cells.append(
                    Cell(
                        item_details.get_item_text(morph_items, "txt") or word.form, "".join(texts)
                    )
                )
        yield TieredWord(tuple(cells), Granularity.MORPH)
