"""Apply a record's edits to the markup of the `<igt>` that it was read from."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from ...record.alignment import Alignment
from ...record.igt import IGT
from ...record.leipzig import is_optional_punctuation
from ...record.operations import SentenceEdit, derive_edit, get_word_pairs
from ...record.pos import get_pos_tags
from ...record.provenance.checksums import encode_tags
from ...record.source import SourceInfo
from ...util.errors import FormatError
from ..common.base import has_same_lines
from ..common.cells import Cell, SurfaceFormIndex
from ..common.patch import Patch
from ..common.xmlfile import parse_fragment
from .alignment_writer import add_alignment_tiers, list_replaceable_values
from .item_editor import ItemEditor
from .items import AUTO_ATTRIBUTE, WRITTEN_ATTRIBUTE
from .line_patch import remove_guessed_line, set_line
from .morpheme_patch import GlossSpeller
from .parsed_igt import ParsedIgt
from .payload import NAME, get_payload
from .tag_patch import compute_word_tags, remove_guessed_tags, set_word_tags
from .tiers import FAULT_ATTRIBUTE, POS_MARKER_ATTRIBUTE
from .word_patch import WordPatcher
from .writer import get_line_marker


class XigtPatcher:
    """Patches the Xigt records among `records`, with the gloss spellings that those use."""

    def __init__(self, records: Iterable[IGT]) -> None:
        self._records = records

    def open_sentence(self, source: SourceInfo) -> "XigtSentence":
        """Parse the `<igt>` in the payload of `source`."""
        return XigtSentence(source, self._spell_gloss)

    def _spell_gloss(self, morph: Cell, gloss: str) -> str:
        has_one_spelling = gloss.isalnum() and not any(morph.delimiters)
        return gloss if has_one_spelling else self._spellings.spell_morph_gloss(morph, gloss)

    @cached_property
    def _spellings(self) -> SurfaceFormIndex:
        # Only a record with a words tier has wordforms and cells.
        sources = (record.source for record in self._records if record.wordforms)
        payloads = (get_payload(source) for source in sources if source.format == NAME)
        parsed_igts = (
            ParsedIgt(parse_fragment(payload["raw"]).root, payload["choices"])
            for payload in payloads
        )
        return SurfaceFormIndex(word for parsed in parsed_igts for word in parsed.cells)


class XigtSentence:
    """One `<igt>`, as a SourceSentence."""

    def __init__(self, source: SourceInfo, spell_gloss: GlossSpeller) -> None:
        self._source, self._spell_gloss = source, spell_gloss
        payload = get_payload(source)
        self.text = payload["raw"]
        self._markup = _Markup(self.text, payload["choices"])
        self.record = self._markup.parsed.record

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Return the source with `edit` and any pending alignment applied, or None if unchanged."""
        markup, payload = self._markup, get_payload(self._source).copy()
        alignment = payload.pop("alignment", None)
        if edit.new.auto_pos and not edit.old.auto_pos:
            # Guessed parts of speech are not added to a file that has no marker for them.
            edit = derive_edit(edit.old, replace(edit.new, **remove_guessed_tags(edit.new)))  # type: ignore[arg-type]
        if stale_items := markup.parsed.list_stale_items():
            with markup.edit_items():
                for item in stale_items:
                    item.set_attribute(AUTO_ATTRIBUTE, None)
        if edit.changed_lines or bool(edit.old.fault) != bool(edit.new.fault):
            self._apply_changes(edit)
        payload["raw"], superseded = markup.text, markup.superseded
        if alignment:
            superseded = superseded + list_replaceable_values(markup.text)
            links = Alignment.from_dict(alignment)
            payload["raw"] = add_alignment_tiers(
                markup.text, payload["choices"], links, edit.new.translation
            )
        elif markup.text == self.text:
            return None
        return Patch(replace(self._source, payload=payload), superseded)

    def _apply_changes(self, edit: SentenceEdit) -> None:
        markup, old, new = self._markup, edit.old, edit.new
        if not markup.parsed.is_loaded:
            raise FormatError(f"{new.place}: cannot edit this <igt>, because {old.fault}.")
        has_word_tier = bool(markup.parsed.words)
        if "text" in edit.changed_lines and (
            markup.parsed.list_line_items("phrases") or not has_word_tier
        ):
            self._set_text(new)
        if has_word_tier:
            self._set_words(edit)
        else:
            self._set_analysis_lines(edit)
        markup.set_attribute(FAULT_ATTRIBUTE, new.auto_fault)
        self._set_text(new)
        is_text_hidden = new.text and not markup.parsed.record.text
        if is_text_hidden or (markup.parsed.record.fault and not new.fault and new.text):
            with markup.edit_items() as editor:
                phrases = editor.parsed.list_line_items("phrases")
                phrase = phrases[0] if phrases else set_line(editor, "text", new.text, None)
                phrase.set_attribute(WRITTEN_ATTRIBUTE, "yes")
        if "translation" in edit.changed_lines:
            markup.set_line("translation", new.translation)

    def _set_text(self, record: IGT) -> None:
        """Write the text of `record`, unless it has none or the file already has it."""
        current = self._markup.parsed.record
        if record.text and record.text.split() != (current.text or current.morphemes or "").split():
            self._markup.set_line("text", record.text)

    def _set_words(self, edit: SentenceEdit) -> None:
        """Apply the operations of `edit` to the words tier and the tiers below it."""
        markup, old, new = self._markup, edit.old, edit.new
        if new.problem:
            if not has_same_lines(old, new, ["morphemes", "glosses", "pos"]):
                raise FormatError(
                    f"{new.place}: a words tier cannot hold misaligned lines ({new.problem})."
                )
            return
        if len(get_word_pairs(old)) != len(markup.parsed.words):
            raise FormatError(f"{new.place}: cannot edit this <igt>, because {old.problem}.")
        tags = compute_word_tags(edit)
        with markup.edit_items() as editor:
            words = WordPatcher(editor, edit, self._spell_gloss).apply_edit()
            if tags is not None and len(tags) == len(words):
                set_word_tags(editor, words, tags)
        if tags is not None:
            markup.set_attribute(POS_MARKER_ATTRIBUTE, encode_tags(tags)["auto_pos"])

    def _set_analysis_lines(self, edit: SentenceEdit) -> None:
        """Write the lines that differ. Each can change how the next one is read."""
        markup, new = self._markup, edit.new
        if markup.parsed.has_odin_lines and new.is_glossed and not new.problem:
            # ODIN's language line counts as the morpheme line once there are glosses.
            morphemes, glosses = new.aligned_lines
            new = replace(new, morphemes=morphemes, glosses=glosses)
        for line in ("glosses", "morphemes"):
            if not getattr(new, line) and get_line_marker(markup.parsed.record, line):
                with markup.edit_items() as editor:
                    remove_guessed_line(editor, line)
        markup.superseded += _list_repeated_punctuation(edit)
        for line in ("glosses", "morphemes", "glosses"):
            current, marker = markup.parsed.record, get_line_marker(new, line)
            is_unconfirmed = line == "morphemes" and current.fault and not new.fault
            is_same = has_same_lines(new, current, [line]) and not is_unconfirmed
            if not is_same or marker != get_line_marker(current, line):
                markup.set_line(line, getattr(new, line), marker)
        if not has_same_lines(new, markup.parsed.record, ["pos"]):
            words, tags = markup.parsed.list_taggable_words(), get_pos_tags(new)
            if words and tags and len(words) == len(tags) == len((new.pos or "").split() or tags):
                with markup.edit_items() as editor:
                    set_word_tags(editor, words, tags)
            else:
                markup.set_line("pos", new.pos)
        markup.set_attribute(POS_MARKER_ATTRIBUTE, new.auto_pos)


def _list_repeated_punctuation(edit: SentenceEdit) -> list[str]:
    """Return the punctuation of each line that `edit` removes, where it repeats the sentence's."""
    old, new = edit.old, edit.new
    sentence = new.morphemes or new.text or ""
    lines = (getattr(old, name) for name in ("morphemes", "glosses") if not getattr(new, name))
    words = (word for line in lines for word in (line or "").split())
    return [word for word in words if is_optional_punctuation(word) and word in sentence]


class _Markup:
    """The current text of an `<igt>` and its ParsedIgt, during a sequence of changes."""

    def __init__(self, text: str, requested_ids: Mapping[str, str]) -> None:
        self._requested_ids = requested_ids
        self.superseded: list[str] = []
        self._parse_text(text)

    @contextmanager
    def edit_items(self) -> Iterator[ItemEditor]:
        """Yield an editor for the items of `parsed`, and apply its changes afterwards."""
        editor = ItemEditor(self._file, self.parsed)
        yield editor
        self.superseded += editor.superseded
        self._parse_text(editor.serialize())

    def set_line(self, line: str, value: str | None, marker: str | None = None) -> None:
        """Set the record field `line`, which is stored whole."""
        with self.edit_items() as editor:
            set_line(editor, line, value, marker)

    def set_attribute(self, name: str, value: str | None) -> None:
        """Set an attribute of the `<igt>`, or remove it if `value` is None."""
        if self._file.root.get(name) != value:
            self._file.set_attribute(self._file.root, name, value)
            self._parse_text(self._file.render_edited_text())

    def _parse_text(self, text: str) -> None:
        self.text, self._file = text, parse_fragment(text)
        self.parsed = ParsedIgt(self._file.root, self._requested_ids)
