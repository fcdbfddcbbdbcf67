"""Read one sentence of an ELAN document into a record, and set its annotations."""

import re
from collections.abc import Sequence
from typing import Any

from ...record.igt import IGT
from ...record.leipzig import SEPARATORS
from ..common.cells import LINES_STORED_AS_NOTES, TieredWord
from ..common.cells.marks import split_cell_marker
from ..common.placeholders import is_non_speech
from ..conservation.channels import ARCHIVE_PREFIX
from .document import ASSOCIATION, SUBDIVISION, Annotation, Document, Tier
from .tiers import (
    ARCHIVE_TYPE,
    GENERATED_SUBDIVISION_TYPE,
    GENERATED_TYPE,
    INTERNAL_TYPES,
    MARKER_TYPE,
    Layout,
    split_tier_name,
)

NOTE_TIER = "unaligned {}"
MAX_UNITS = 3000
_SPACED_SEPARATOR = re.compile(rf" ?([{SEPARATORS}]) ?")


def with_word_tiers(document: Document, layout: Layout, by_morph: bool) -> Layout:
    """Return `layout` with new word, morpheme and gloss tiers, if it has only whole sentences.

    With `by_morph` each morpheme gets an annotation, and otherwise each word's morphemes get one.
    """
    if layout.unit is not layout.sentence or layout.morpheme or layout.gloss:
        return layout
    speaker = layout.sentence.id.partition("@")[2] or layout.sentence.id
    suffix = "" if speaker == "text" else f"@{speaker}"
    word = document.ensure_tier(
        f"words{suffix}", layout.text or layout.sentence, GENERATED_SUBDIVISION_TYPE, SUBDIVISION
    )
    tier_type = (
        (GENERATED_SUBDIVISION_TYPE, SUBDIVISION) if by_morph else (GENERATED_TYPE, ASSOCIATION)
    )
    morpheme = document.ensure_tier(f"morphemes{suffix}", word, *tier_type)
    gloss = document.ensure_tier(f"glosses{suffix}", morpheme, GENERATED_TYPE)
    unit = morpheme if by_morph else word
    return layout._replace(unit=unit, by_morph=by_morph, word=word, morpheme=morpheme, gloss=gloss)


def with_missing_tiers(document: Document, layout: Layout) -> Layout:
    """Return `layout` with a new morpheme, gloss and translation tier wherever it lacks one."""
    speaker = layout.sentence.id.partition("@")[2] or layout.sentence.id
    parent = layout.word or (layout.text if layout.unit is layout.sentence else None) or layout.unit
    morpheme = layout.morpheme or document.ensure_tier(
        f"morphemes@{speaker}", parent, GENERATED_TYPE
    )
    gloss = layout.gloss or document.ensure_tier(f"glosses@{speaker}", morpheme, GENERATED_TYPE)
    translation = layout.translation or document.ensure_tier(
        f"translation@{speaker}", layout.sentence, GENERATED_TYPE
    )
    return layout._replace(morpheme=morpheme, gloss=gloss, translation=translation)


def _find_marker_tier(tier: Tier | None) -> Tier | None:
    """Return the child of `tier` that holds its provenance markers, which repeat each guess."""
    return next(
        (child for child in (tier.children if tier else ()) if child.type == MARKER_TYPE), None
    )


def read_marker(annotations: Sequence[Annotation]) -> str:
    """Return the provenance marker of the first of `annotations`, or "" if there is none."""
    return (
        annotations[0].get_value_on(_find_marker_tier(annotations[0].tier)) if annotations else ""
    )


class SentenceAnnotations:
    """A sentence with each line in one annotation."""

    def __init__(self, document: Document, layout: Layout, annotation: Annotation) -> None:
        self.document = document
        self.layout = layout
        self.annotation = annotation
        self.text = annotation.get_value_on(layout.text)

    def to_record(self, **fields: Any) -> IGT:
        """Return the sentence as a record. `fields` are further arguments for IGT."""
        translation = self.annotation.get_value_on(self.layout.translation)
        fields["translation"] = None if is_non_speech(translation) else translation or None
        tiers = {name: self.find_note_tier(name) for name in LINES_STORED_AS_NOTES}
        misaligned_lines: dict[str, Any] = {
            name: self.annotation.get_value_on(tier) or None for name, tier in tiers.items()
        }
        if any(misaligned_lines.values()):
            return IGT(
                text=self.text or (None if misaligned_lines["morphemes"] else ""),
                **misaligned_lines,
                **fields,
            )
        if self.is_too_long():
            read_error = f"the sentence is over the limit of {MAX_UNITS:,} words or morphs"
            return IGT(text=self.text, fault=read_error, **fields)
        return self._read_record(fields)

    def find_note_tier(self, line: str) -> Tier | None:
        """Return the tier that holds the line named `line` of misaligned sentences."""
        _, at_sign, speaker = self.layout.sentence.id.partition("@")
        name, tiers = NOTE_TIER.format(line), self.document.tiers
        return tiers.get(name + at_sign + speaker) or tiers.get(name)

    def find_pos_tier(self) -> Tier | None:
        """Return the tier that has a whole line of parts of speech in each annotation."""
        line_tiers = (
            tier for tier in self.document.tiers.values() if tier.level is self.layout.sentence
        )
        named = (
            tier
            for tier in line_tiers
            if tier.type not in INTERNAL_TYPES and {"pos", "ps"} & set(split_tier_name(tier.id))
        )
        return next((tier for tier in named if tier not in self.layout), None)

    def is_too_long(self) -> bool:
        """Return whether the sentence has more than MAX_UNITS words or morphs."""
        return len(self.annotation.find_related(self.layout.unit)) > MAX_UNITS

    def read_cell_words(self) -> Sequence[TieredWord]:
        """Return the cells of each word. There are none where each line is one annotation."""
        return ()

    def set_marker(self, annotation: Annotation, marker: str) -> None:
        """Set the provenance marker of `annotation`, or remove it if `marker` is empty."""
        tier, marker_tier = annotation.tier, _find_marker_tier(annotation.tier)
        if marker:
            marker_tier = marker_tier or self.document.ensure_tier(
                f"auto-{tier.id}", tier, MARKER_TYPE
            )
            self.document.ensure_annotation(annotation, marker_tier).value = marker
        else:
            for old_marker in annotation.find_related(marker_tier):
                self.document.remove(old_marker)

    def set_value(
        self, anchor: Annotation, tier: Tier | None, value: str, marker: str = ""
    ) -> None:
        """Set the value of `anchor` on `tier`, with the provenance `marker` ("" for a manual
        value).
        """
        assert tier is not None
        if not (value or anchor.find_related(tier)):
            return
        annotation = self.document.ensure_annotation(anchor, tier)
        if anchor.get_value_on(tier) != value:
            annotation.value = value
            for other in anchor.find_related(tier)[1:]:
                other.value = ""
                if not (other.slots or any(other.iter_descendants())):
                    self.document.remove(other)
        self.set_marker(annotation, marker)

    def archive_value(self, annotation: Annotation) -> None:
        """Move the value of `annotation` to a dependent tier that is never read."""
        tier = annotation.tier
        archives = (child for child in tier.children if child.type == ARCHIVE_TYPE)
        archive = next(archives, None) or self.document.ensure_tier(
            ARCHIVE_PREFIX + tier.id, tier, ARCHIVE_TYPE
        )
        archived = self.document.ensure_annotation(annotation, archive)
        archived.value, annotation.value = f"{archived.value} {annotation.value}".strip(), ""

    def _read_record(self, fields: dict[str, Any]) -> IGT:
        for name, tier in (("morphemes", self.layout.morpheme), ("glosses", self.layout.gloss)):
            annotations = self.annotation.find_related(tier)
            fields[name] = (
                _normalize_line(" ".join(annotation.value for annotation in annotations)) or None
            )
            guessed_line, checksums = split_cell_marker(read_marker(annotations))
            fields[f"auto_{name}"] = _normalize_line(guessed_line) or None
            fields["auto_crc"] = checksums or fields.get("auto_crc")
        tags = self.annotation.find_related(self.find_pos_tier())
        fields["pos"] = _normalize_line(" ".join(annotation.value for annotation in tags)) or None
        fields["auto_pos"] = read_marker(tags) or None
        return IGT(text=self.text or (None if fields["morphemes"] else ""), **fields)


def _normalize_line(value: str) -> str:
    """Return `value` with words separated by spaces. If it has tabs, only those separate words."""
    if "\t" not in value:
        return value.strip()
    return " ".join(filter(None, (collapse_to_word(cell, ".") for cell in value.split("\t"))))


def collapse_to_word(value: str, joiner: str) -> str:
    """Return `value` without spaces around separators, and with `joiner` for each other space."""
    return _SPACED_SEPARATOR.sub(r"\1", " ".join(value.split())).replace(" ", joiner)
