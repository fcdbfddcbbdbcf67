"""Apply edits to ELAN sentences, each in a document that holds only that sentence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...record.igt import IGT
from ...record.operations import SentenceEdit
from ...record.source import SourceInfo
from ..common.cells import LINES_STORED_AS_NOTES, SurfaceFormIndex
from ..common.cells.building import is_representable_as_morph_cells
from ..common.patch import Patch
from ..common.xmlfile import XMLFile
from .changes import collect_changes, is_edited
from .document import Document, Tier
from .identifiers import IdAllocator
from .line_editor import write_lines
from .morph_editor import MorphEditor
from .parts import assemble_file, assemble_sentence
from .payload import Payload, get_payload
from .sentence import SentenceAnnotations, with_missing_tiers, with_word_tiers
from .tiers import Layout
from .word_editor import WordEditor
from .words import MorphSentence, TieredSentence, WordSentence, open_sentence


def write_analysis(
    sentence: SentenceAnnotations, edit: SentenceEdit, get_spellings: Callable[[], SurfaceFormIndex]
) -> None:
    """Apply the changes to morphemes, glosses and parts of speech in `edit` to `sentence`."""
    if isinstance(sentence, MorphSentence):
        MorphEditor(sentence, edit, get_spellings).apply_operations()
    elif isinstance(sentence, WordSentence):
        WordEditor(sentence, edit, get_spellings).apply_operations()
    else:
        write_lines(sentence, edit)


class ElanPatcher:
    """Holds the ids and conventions of the one file that all `records` come from."""

    def __init__(self, records: Sequence[IGT]) -> None:
        self._records = records
        self._payloads = [get_payload(record.source) for record in records]
        changes = (payload["changes"] for payload in self._payloads if "changes" in payload)
        added_tiers = ((tier["id"], tier["parent"]) for c in changes for tier in c["tiers"])
        self._ids = IdAllocator(lambda: assemble_file(self._payloads), added_tiers)

    def open_sentence(self, source: SourceInfo) -> "_SourceSentence":
        """Parse the sentence in `source`."""
        payload = get_payload(source)
        text = assemble_sentence(payload)
        (sentence,) = self._parse_sentences(text, [payload])
        return _SourceSentence(source, text, sentence, lambda: self._spellings)

    @cached_property
    def _spellings(self) -> SurfaceFormIndex:
        sentences = self._parse_sentences(assemble_file(self._payloads), self._payloads)
        readable = (sentence for sentence in sentences if not sentence.is_too_long())
        return SurfaceFormIndex(
            word for sentence in readable for word in sentence.read_cell_words()
        )

    @cached_property
    def _fits_morph_cells(self) -> bool:
        return all(map(is_representable_as_morph_cells, self._records))

    def _parse_sentences(self, text: str, payloads: Sequence[Payload]) -> list[SentenceAnnotations]:
        """Return the sentences of `payloads` in `text`, with their missing tiers planned."""
        times = {slot: t for p in payloads for slot, t in p.get("estimated_times", {}).items()}
        document = Document(XMLFile(text), ids=self._ids, estimated_times=times)
        for tier_id, parent_id in payloads[0]["adopted"].items():
            document.reparent_tier(document.tiers[tier_id], document.tiers[parent_id])
        for tier_id in payloads[0].get("paired", ()):
            document.tiers[tier_id].is_paired = True
        layouts: dict[tuple[Any, ...], Layout] = {}
        annotations = {}
        for names in dict.fromkeys(tuple(payload["layout"]) for payload in payloads):
            fields: list[Any] = [document.tiers[n] if isinstance(n, str) else n for n in names]
            layout = Layout(*fields)
            if layout.unit is layout.sentence:
                layout = with_word_tiers(document, layout, self._fits_morph_cells)
            layouts[names] = with_missing_tiers(document, layout)
            annotations.update({a.id: a for a in layout.sentence.annotations})
        return [
            open_sentence(document, layouts[tuple(p["layout"])], annotations[p["annotation"]])
            for p in payloads
        ]


class _SourceSentence:
    """Implements SourceSentence. `text` is the document that `sentence` was parsed from."""

    def __init__(
        self,
        source: SourceInfo,
        text: str,
        sentence: SentenceAnnotations,
        get_spellings: Callable[[], SurfaceFormIndex],
    ) -> None:
        self.text = text
        self._source, self._sentence, self._get_spellings = source, sentence, get_spellings

    @cached_property
    def record(self) -> IGT:
        """The sentence as the reader gives it."""
        return self._sentence.to_record(source=self._source)

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Apply `edit`, and return the new source, or None if no annotation changed."""
        sentence, old, new = self._sentence, edit.old, edit.new
        if isinstance(sentence, TieredSentence) and not old.problem:
            sentence.remove_stale_markers(old)
        for name in ("text", "translation"):
            if (tier := getattr(sentence.layout, name)) and name in edit.changed_lines:
                sentence.set_value(sentence.annotation, tier, getattr(new, name) or "")
        is_changed = edit.changed_lines or edit.operations
        if is_changed and not new.problem and not sentence.is_too_long():
            for name in LINES_STORED_AS_NOTES if old.problem else ():
                if note_tier := sentence.find_note_tier(name):
                    self._clear_note(note_tier)
            write_analysis(sentence, edit, self._get_spellings)
        if not is_edited(sentence.document):
            return None
        payload = get_payload(self._source)
        changes = collect_changes(sentence.document, payload["parts"], payload.get("changes"))
        source = replace(self._source, payload={**payload, "changes": changes})
        return Patch(source, sentence.document.superseded)

    def _clear_note(self, tier: Tier) -> None:
        """Remove a misaligned line, whose mended version moves to the interlinear tiers."""
        sentence = self._sentence
        sentence.document.superseded.append(sentence.annotation.get_value_on(tier))
        sentence.set_value(sentence.annotation, tier, "")
