"""Read a Toolbox dictionary that uses the fields of the Multi-Dictionary Formatter."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...record.details import Entry
from ...util.errors import format_count
from ...util.files import read_text
from ..common.base import logger
from ..common.markers import Field, split_fields
from ..common.tier_selection import choose_lexicon_language
from .lift import extract_short_definition

_HEADWORD_MARKERS = ("lx", "se")
_VARIANT_MARKERS = ("a", "va")
# The language of each gloss field: English, vernacular, national and regional.
_LANGUAGES_BY_MARKER = {"ge": "en", "gv": "gv", "gn": "gn", "gr": "gr", "gl": "en"}


def read(path: Path, encoding: str | None, language: str | None) -> list[Entry]:
    """Return an entry for each form and gloss. `language` is a code, or a marker such as `gn`."""
    fields = [field for field in split_fields(read_text(path, encoding)) if field.value]
    codes = [
        _LANGUAGES_BY_MARKER[field.marker]
        for field in fields
        if field.marker in _LANGUAGES_BY_MARKER
    ]
    requested_language = language and language.lstrip("\\").lower()
    language = choose_lexicon_language(
        path,
        codes or ["en"],
        requested_language and _LANGUAGES_BY_MARKER.get(requested_language, requested_language),
    )
    entries, skipped_count = [], 0
    for entry_fields in _split_entries(fields):
        forms = [
            field.value
            for field in entry_fields
            if field.marker in (*_HEADWORD_MARKERS, *_VARIANT_MARKERS)
        ]
        glosses = [
            field.value
            for field in entry_fields
            if _LANGUAGES_BY_MARKER.get(field.marker) == language
        ]
        if not glosses and language == "en":
            glosses = list(
                filter(
                    None,
                    (
                        extract_short_definition(field.value)
                        for field in entry_fields
                        if field.marker == "de"
                    ),
                )
            )
        # Toolbox uses an underscore to keep a multiword gloss in one column.
        entries += [Entry(form, gloss.replace("_", " ")) for form in forms for gloss in glosses]
        skipped_count += not glosses
    if skipped_count and entries:
        logger.warning(
            "%s: skipped %s with no gloss.", path, format_count(skipped_count, "entry", "entries")
        )
    return entries


def _split_entries(fields: Sequence[Field]) -> Iterator[Sequence[Field]]:
    starts = [index for index, field in enumerate(fields) if field.marker in _HEADWORD_MARKERS]
    return (fields[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
