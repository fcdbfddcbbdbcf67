"""Track and report the data that a format conversion loses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...record.igt import IGT, LABELS, LINES
from ...record.leipzig import SEGMENT_PATTERN, to_nfc, to_single_gloss
from ...util.errors import format_count
from .base import Format, is_named_after_file, logger

_MAX_LISTED_LOCATIONS, _MAX_LISTED_REPLACEMENTS = 3, 20
INVALID_XML_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES_START = 0x2400


def format_truncated_list(names: Sequence[str], total_count: int) -> str:
    """Join `names` with commas, and append "and N more" if `total_count` exceeds their number."""
    remainder = f" and {total_count - len(names):,} more" if total_count > len(names) else ""
    return ", ".join(names) + remainder


def replace_invalid_xml_characters(record: IGT) -> IGT:
    """Return `record` with a space or a symbol for each character that XML cannot hold."""
    if not _find_invalid_xml_character(record):
        return record
    values = ((name, getattr(record, name)) for name in (*LINES, *LABELS) if name != "auto_crc")
    changes: dict[str, Any] = {name: _sanitize_text(value) for name, value in values if value}
    wordforms = record.wordforms and tuple(map(_sanitize_text, record.wordforms))
    return replace(record, **changes, wordforms=wordforms).with_checksums()


def _find_invalid_xml_character(record: IGT) -> str | None:
    values = (getattr(record, name) for name in (*LINES, *LABELS))
    match = INVALID_XML_CHARACTER_PATTERN.search("".join(filter(None, values)))
    return match[0] if match else None


def _sanitize_text(text: str) -> str:
    return INVALID_XML_CHARACTER_PATTERN.sub(
        lambda match: _get_replacement_character(match[0]), text
    )


def _get_replacement_character(character: str) -> str:
    if character.isspace():  # such as a word processor's manual line break
        return " "
    return chr(_CONTROL_PICTURES_START + ord(character)) if character < " " else "\ufffd"


def _iter_detail_values(record: IGT) -> Iterator[str]:
    """Yield the parts of speech, morph types and item texts of `record`, without spaces."""
    yield from (record.pos or "").split() + SEGMENT_PATTERN.findall(
        (record.pos or "").replace(" ", "-")
    )
    for word in record.details.words.values() if record.details else ():
        yield from (to_single_gloss(morpheme.type) for morpheme in word.morphemes)
        items = (*word.items, *(item for morpheme in word.morphemes for item in morpheme.items))
        yield from (to_single_gloss(item.text) for item in items)


def _iter_non_line_values(record: IGT) -> Iterator[str]:
    """Yield the details and extras of `record`, without spaces."""
    yield from _iter_detail_values(record)
    yield from (
        to_single_gloss(value) for values in record.source.extras.values() for value in values
    )


class LossTracker:
    """Counts the data in a sequence of records that the `target` format cannot store."""

    def __init__(self, target: Format) -> None:
        self._target = target
        self._lost_counts: Counter[str] = Counter()
        self._invalid_count = 0
        self._companion_names: list[str] = []
        self._invalid_locations: list[str] = []
        self._replaced_characters: list[str] = []

    def track_records(self, records: Iterable[IGT]) -> Iterator[IGT]:
        """Yield `records`, sanitized for the target's syntax, and count what each will lose."""
        target = self._target
        for record in records:
            if self._is_converted(record):
                self._track_record(record)
            yield self._sanitize_for_xml(record) if target.syntax == "xml" else record

    def _sanitize_for_xml(self, record: IGT) -> IGT:
        if character := _find_invalid_xml_character(record):
            self._replaced_characters.append(f"U+{ord(character):04X} at {record.place}")
        return replace_invalid_xml_characters(record) if character else record

    def track_round_trip(self, record: IGT, reread_record: IGT) -> None:
        """Count the labels, tags and extras of `record` that `reread_record` lacks."""
        for name in LABELS:
            expected, actual = (
                to_nfc(getattr(version, name) or "").split() for version in (record, reread_record)
            )
            is_explicit = name != "document" or not is_named_after_file(record)
            if expected and expected != actual and is_explicit:
                self._lost_counts[f"{name}s"] += 1
        if record.pos and not reread_record.pos and not reread_record.details:
            self._lost_counts["the pos line"] += 1
        if self._is_converted(record) and record.source.extras:
            self._track_extras(record, set(_iter_non_line_values(reread_record)))

    def add_companion(self, path: Path) -> None:
        """Include the companion file at `path` in the report, unless it is a hidden file."""
        self._companion_names += [] if path.name.startswith(".") else [path.name]

    def _is_converted(self, record: IGT) -> bool:
        # A DocBin stores each record whole, with its source.
        return self._target.name not in ("docbin", record.source.format)

    def _track_extras(self, record: IGT, stored_values: set[str]) -> None:
        for name, values in record.source.extras.items():
            if not stored_values.issuperset(map(to_single_gloss, filter(None, values))):
                self._lost_counts[name] += 1

    def _track_record(self, record: IGT) -> None:
        if not self._target.read:
            lines = {name: getattr(record, name) for name in self._target.unsupported_fields}
            self._lost_counts.update(
                f"{name}s" if name in LABELS else f"the {name} line"
                for name in lines
                if lines[name]
            )
            self._track_extras(
                record, set(_iter_detail_values(record) if self._target.has_details else ())
            )
        if record.problem:
            self._invalid_count += 1
            if len(self._invalid_locations) < _MAX_LISTED_LOCATIONS:
                self._invalid_locations.append(record.place)

    def log_report(self, path: Path) -> None:
        """Log one warning about the output file `path`, if there is anything to report."""
        messages = []
        if self._lost_counts:
            summary = ", ".join(
                f"{name} ({format_count(count, 'record')})"
                for name, count in self._lost_counts.most_common()
            )
            messages.append(f"the {self._target.name} format could not hold {summary}")
        if self._invalid_count:
            locations = format_truncated_list(self._invalid_locations, self._invalid_count)
            messages.append(
                f"{format_count(self._invalid_count, 'record')} with a fault had to be written "
                f"unaligned, as far as readable ({locations}; spacy-igt validate lists all)"
            )
        if replaced := self._replaced_characters:
            messages.append(
                f"XML cannot hold control characters, so each was replaced by a space or a symbol "
                f"({format_truncated_list(replaced[:_MAX_LISTED_REPLACEMENTS], len(replaced))})"
            )
        if self._companion_names:
            messages.append(f"{' and '.join(self._companion_names)} goes with it")
        if messages:
            logger.warning("%s: %s.", path, "; ".join(messages))
