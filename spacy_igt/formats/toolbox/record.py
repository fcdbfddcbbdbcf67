"""Parse one Toolbox record: its interlinear blocks, its IGT and its media span."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...record.igt import AUTO_LINES, IGT, MAX_LINE_LENGTH
from ...record.leipzig import SEPARATORS, UNAMBIGUOUS_SEPARATORS, UNGLOSSED
from ..common.cells import HYPHEN, Cell, build_line_fields
from ..common.cells.rows import (
    CellGroup,
    build_words_from_groups,
    count_groups,
    count_words,
    group_cells,
    group_cells_by_text,
)
from ..common.markers import Field, split_fields
from ..common.placeholders import CLAUSE_BOUNDARY, is_placeholder
from . import columns

# The lines that wrap together, from top to bottom. `words` is the tokenized text.
INTERLINEAR_ROLES = ("text", "words", "morphemes", "glosses", "pos")
WHOLE_LINES = ("translation", *AUTO_LINES)
_SPACED_SEPARATOR_PATTERN = re.compile(f" ?([{UNAMBIGUOUS_SEPARATORS}]) ?")
_TIME_PATTERN = r"(?:\d{1,2}:){0,2}\d{1,6}(?:\.\d+)?"
# Toolbox plays any field that has a file name, a start time and an end time.
_SOUND_PATTERN = re.compile(rf"(.+\.\w{{3,4}})\s+({_TIME_PATTERN})\s+({_TIME_PATTERN})")
_SOUND_MARKERS = ("wav", "sound", "snd", "sf", "sfx", "audio", "aud", "mp3")


def join_affixes(line: str) -> str:
    """Return `line` without the spaces around its affix delimiters."""
    return _SPACED_SEPARATOR_PATTERN.sub(r"\1", line)


def get_base_marker(field: Field) -> str:
    r"""Return the marker of `field` without the speaker suffix that ELAN may add, as in `\tx@A`."""
    return field.marker.partition("@")[0]


def split_marker_and_line(field: Field) -> tuple[str, str]:
    """Return the marker of `field` as written, and its content with any leading padding."""
    text = field.raw.strip()
    head = text.split(maxsplit=1)[0]
    return head, field.value if "\n" in text or "\r" in text else text[len(head) + 1 :]


@dataclass
class Block:
    """One group of interlinear lines. A long sentence wraps into several."""

    field_indices: dict[str, int] = field(default_factory=dict)
    """The index in the record's fields of each line, by role."""
    lines: dict[str, str] = field(default_factory=dict)
    groups: list[CellGroup] = field(default_factory=list)
    placeholders: list[Cell] = field(default_factory=list)
    measure: columns.Measure = len
    error: str | None = None

    def get_line(self, *roles: str) -> str:
        """Return the first non-empty line among `roles`, or an empty string."""
        return next(filter(None, map(self.lines.get, roles)), "")

    @property
    def is_analysed(self) -> bool:
        """Whether the block has morphemes or glosses."""
        return bool(self.get_line("morphemes", "glosses"))

    def read_cells(self, file_measure: columns.Measure) -> None:
        """Fill `groups` with forms and glosses, or set `error`. `file_measure` is the default."""
        forms, glosses = self.get_line("morphemes", "words", "text"), self.get_line("glosses")
        if max(len(forms), len(glosses)) > MAX_LINE_LENGTH:
            self.error = f"a line is over the limit of {MAX_LINE_LENGTH:,} characters"
            return
        words = self.get_line("words", "text")
        measure = self.measure = columns.choose_measure(file_measure, words, forms, glosses)
        has_padding = columns.is_padded(*self.lines.values())
        paired_glosses = columns.pair_glosses(forms, glosses, measure, has_padding)
        if paired_glosses is None:
            self.error = (
                f"{len(glosses.split())} glosses do not line up with the "
                f"{len(forms.split())} forms above them"
            )
            return
        pairs = zip(columns.tokenize_line(forms, measure), paired_glosses, strict=True)
        cells = [Cell(form, gloss, column_index=start) for (start, form), gloss in pairs]
        if self.get_line("morphemes"):
            has_graid = (
                cells[0].form == CLAUSE_BOUNDARY == cells[0].gloss and CLAUSE_BOUNDARY not in words
            )
            if "<" in forms or "****" in forms or has_graid:
                self.placeholders = [cell for cell in cells if is_placeholder(cell, has_graid)]
            if word_cells := self.placeholders and [
                cell for cell in cells if cell not in self.placeholders
            ]:
                self.groups = group_cells_by_text(word_cells, words, (SEPARATORS, HYPHEN))
            else:
                self.placeholders, self.groups = (
                    [],
                    columns.group_words(cells, forms, words, measure),
                )
        else:
            # A text line that is glossed directly may itself be segmented.
            has_affixes = any(
                form != form.strip(UNAMBIGUOUS_SEPARATORS) != "" for form in forms.split()
            )
            self.groups = group_cells(
                cells, UNAMBIGUOUS_SEPARATORS if glosses and has_affixes else ""
            )


def find_blocks(fields: Sequence[Field], markers: Mapping[str, str]) -> list[Block]:
    """Group the interlinear `fields` into blocks. `markers` maps roles to markers."""
    roles = {markers[role]: role for role in INTERLINEAR_ROLES}
    blocks: list[Block] = []
    for index, record_field in enumerate(fields):
        if role := roles.get(get_base_marker(record_field)):
            if not blocks or role in blocks[-1].field_indices:
                blocks.append(Block())
            blocks[-1].field_indices[role] = index
            blocks[-1].lines[role] = split_marker_and_line(record_field)[1]
    return blocks


class Record:
    """The parsed fields, blocks and words of one sentence.

    raw: The text of its fields.
    markers: The marker of each role.
    measure: A key of MEASURES.
    """

    def __init__(self, raw: str, markers: Mapping[str, str], measure: str) -> None:
        self.raw, self.markers, self.measure_name = raw, markers, measure
        self.measure = columns.MEASURES[measure]
        self.fields = split_fields(raw)
        self._indices_by_marker: dict[str, list[int]] = {}
        for index, record_field in enumerate(self.fields):
            self._indices_by_marker.setdefault(get_base_marker(record_field), []).append(index)
        self.blocks = find_blocks(self.fields, markers)
        for block in self.blocks:
            block.read_cells(self.measure)
        analysed_count = count_groups(
            group for block in self.blocks if block.is_analysed for group in block.groups
        )
        analysed_count += sum(
            count_words(block.get_line("morphemes").split()) for block in self.blocks if block.error
        )
        unanalysed_count = count_groups(
            group for block in self.blocks if not block.is_analysed for group in block.groups
        )
        if analysed_count > count_words(self._read_line("text").split()) - unanalysed_count / 2:
            # The text wraps independently of its analysis, which covers all of it.
            for block in self.blocks:
                block.groups = block.groups if block.is_analysed else []
        self.words = build_words_from_groups(
            [group for block in self.blocks for group in block.groups]
        )

    def get_field_indices(self, role: str) -> list[int]:
        """Return the indices of the fields that hold the line `role`."""
        return self._indices_by_marker.get(self.markers[role], [])

    def _read_line(self, role: str) -> str:
        value = " ".join(
            filter(None, (self.fields[index].value for index in self.get_field_indices(role)))
        )
        return " ".join(value.split()) if role in INTERLINEAR_ROLES else value

    def _read_joined_line(self, role: str) -> str | None:
        return join_affixes(self._read_line(role)) or None

    @cached_property
    def igt(self) -> IGT:
        """The record as an IGT."""
        lines: dict[str, Any] = {role: self._read_line(role) or None for role in WHOLE_LINES}
        is_segmented = bool(self._read_line("morphemes"))
        text = self._read_line("text") or (None if is_segmented else self._read_line("words"))
        lines.update(text=text, pos=self._read_joined_line("pos"))
        read_error = next((block.error for block in self.blocks if block.error), None)
        if read_error or lines["auto_fault"]:
            morphemes, glosses = (
                self._read_joined_line("morphemes"),
                self._read_joined_line("glosses"),
            )
            return IGT(morphemes=morphemes, glosses=glosses, fault=read_error, **lines)
        lines |= build_line_fields(self.words)
        morphemes = lines["morphemes"]
        if HYPHEN in (morphemes or "").split():  # A dash that is a word joins no tags either.
            parts = f" {self._read_line('pos')} ".split(f" {HYPHEN} ")
            lines["pos"] = f" {HYPHEN} ".join(map(join_affixes, parts)).strip() or None
        if not is_segmented and (lines["glosses"] is None or morphemes == text):
            lines.update(morphemes=None, text=text or "")
            return IGT(**lines)
        unanalysed_flags = [not block.is_analysed for block in self.blocks for _ in block.groups]
        if is_segmented and any(unanalysed_flags) and not lines["auto_morphemes"]:
            flagged_forms = zip(morphemes.split(), unanalysed_flags, strict=True)
            lines["auto_morphemes"] = " ".join(
                form if is_unanalysed else UNGLOSSED for form, is_unanalysed in flagged_forms
            )
        return IGT(**lines)


def list_recordings(fields: Sequence[Field]) -> list[tuple[str, int]]:
    """Return each media URL that ELAN exported in a file's `fields`, with an offset of 0."""
    urls = (field.value for field in fields if get_base_marker(field) == "elanmediaurl")
    return [(url, 0) for url in dict.fromkeys(urls)]


def read_clip(fields: Mapping[str, Field], media: Sequence[tuple[str, int]]) -> list[Any]:
    """Return a record's start and end in milliseconds, and its recordings, for `SourceInfo.clip`.

    fields: The record's fields by marker. A sound field takes precedence over ELAN's times.
    media: The recordings of the whole file.
    """
    for marker in _SOUND_MARKERS:
        if marker in fields and (match := _SOUND_PATTERN.fullmatch(fields[marker].value)):
            return [_parse_milliseconds(match[2]), _parse_milliseconds(match[3]), [(match[1], 0)]]
    times = (
        fields[time_marker].value if time_marker in fields else ""
        for time_marker in ("elanbegin", "elanend")
    )
    return [*map(_parse_milliseconds, times), media]


def _parse_milliseconds(time: str) -> int:
    """Convert `time`, in the format `[[hours:]minutes:]seconds`. An invalid value gives 0."""
    parts = reversed(time.split(":")) if re.fullmatch(_TIME_PATTERN, time) else ()
    return round(1000 * sum(float(part) * 60**exponent for exponent, part in enumerate(parts)))
