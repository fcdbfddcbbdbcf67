"""The list of all formats, and their lookup by name or by suffix."""

from functools import cache
from pathlib import Path

from ..util.errors import FormatError
from .common.base import Format, is_writable


@cache
def get_all_formats() -> list[Format]:
    """Return all formats in detection order: a file is read by the first one that matches it."""
    # Imported on first use, since every `spacy.load` on the machine imports this package.
    from . import (
        cldf,
        conllu,
        docbin,
        elan,
        flextext,
        fwdata,
        jsonl,
        latex,
        morpheme_table,
        text,
        toolbox,
        unmarked,
        workbook,
        xigt,
    )

    modules = (
        docbin,
        fwdata,
        workbook,
        flextext,
        elan,
        xigt,
        jsonl,
        conllu,
        cldf,
        toolbox,
        text,
        morpheme_table,
        unmarked,
    )
    variants = (cldf.TAB_FORMAT, morpheme_table.TAB_FORMAT, flextext.NOTES_FORMAT)
    return [*(module.FORMAT for module in modules), *variants, latex.GB4E, latex.EXPEX]


def find_output_formats(path: Path, format: str | None) -> list[Format]:
    """Return the formats that can write `path`: those named `format`, or else those for its suffix.

    Raises FormatError if there is none.
    """
    writable = list(filter(is_writable, get_all_formats()))
    if format is not None:
        if name_matches := [
            candidate for candidate in writable if candidate.name == format.lower()
        ]:
            return [
                candidate for candidate in name_matches if path.suffix.lower() in candidate.suffixes
            ] or name_matches
        names = ", ".join(dict.fromkeys(candidate.name for candidate in writable))
        raise FormatError(f"Unknown format {format!r}; choose one of {names}.")
    implicit_formats = [candidate for candidate in writable if not candidate.requires_explicit_name]
    if suffix_matches := [
        candidate for candidate in implicit_formats if path.suffix.lower() in candidate.suffixes
    ]:
        return suffix_matches
    suffixes = ", ".join(
        sorted({suffix for candidate in writable for suffix in candidate.suffixes})
    )
    if any(path.suffix.lower() in candidate.suffixes for candidate in get_all_formats()):
        raise FormatError(
            f"{path}: {path.suffix} files can be read but not written. "
            f"Expected an output suffix among: {suffixes}."
        )
    raise FormatError(
        f"{path}: unknown suffix {path.suffix!r}. Expected one of {suffixes}, or a --format."
    )
