"""Read a user's lexicon from a table, a workbook, LIFT, a Toolbox dictionary or a FLEx project."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...record.details import Entry, attach_details
from ...util.errors import FormatError
from ...util.files import PathLike, check_size, read_head, translate_os_errors
from ..common import markers
from . import sheets, table

_SENSE_SEPARATOR_PATTERN = re.compile(r"\s*;\s+|\s+;|(?<=[a-z]{2});(?=[a-z]{2})")
_CORPUS_MARKER_PATTERN = re.compile(r"^\\(t|m|tx|mb) ", re.MULTILINE)

LexiconSource = PathLike | Mapping[str, str] | Iterable[PathLike | Entry | tuple[str, str]]


def read_lexicon(
    path: PathLike, encoding: str | None = None, *, language: str | None = None
) -> list[Entry]:
    """Read a lexicon file, and return its distinct entries in file order.

    path: A delimited table, an `.xlsx` workbook, a LIFT file, a Toolbox dictionary or a FLEx
        project.
    encoding: The encoding of a text file.
    language: The language code or column of the glosses to read, if the file has several.

    Raises FormatError if the file is not a valid lexicon, or has no morpheme with a gloss.
    """
    # Imported lazily, since they need lxml.
    from .. import fwdata
    from ..common.file_types import describe_unsupported_file, is_workbook
    from ..common.xmlfile import parse_root_name
    from . import lift, mdf

    path = Path(path)
    check_size(path)
    with translate_os_errors(path, "read"):
        head = read_head(path, encoding)
        if fwdata.matches_file(path, head):
            entries = fwdata.read_entries(path, language)
        elif is_workbook(path) or path.suffix.lower() in (".xlsx", ".xls"):
            entries = table.read(path, sheets.read_workbook(path), language)
        elif parse_root_name(head) == "lift" or path.suffix.lower() == ".lift":
            entries = lift.read(path, encoding, language)
        elif markers.is_dictionary(head):
            entries = mdf.read(path, encoding, language)
        elif parse_root_name(head) in (
            "document",
            "ANNOTATION_DOCUMENT",
            "xigt-corpus",
        ) or _CORPUS_MARKER_PATTERN.search(head):
            raise FormatError(
                f"{path} is a corpus and not a dictionary; train on it, "
                "or list its morphemes with spacy-igt lexicon."
            )
        elif file_type := describe_unsupported_file(path, head):
            raise FormatError(f"{path} is {file_type}.")
        else:
            entries = table.read(
                path, [table.read_delimited_sheet(path, encoding, language)], language
            )
    if not entries:
        raise FormatError(f"{path} has no morpheme with a gloss; fill in some glosses.")
    return list(dict.fromkeys(sense for entry in entries for sense in _split_senses(entry)))


def is_dictionary(path: Path, head: str) -> bool:
    """Return whether a file that is not a corpus is a lexicon, by its text's `head`."""
    from ..common.xmlfile import parse_root_name

    return parse_root_name(head) == "lift" or markers.is_dictionary(head) or table.has_header(head)


def _split_senses(entry: Entry) -> list[Entry]:
    """Return an entry for each sense: two for `way; path`, and one for `3SG;PST`.

    Only the first sense of a forced entry is forced.
    """
    glosses = list(filter(None, _SENSE_SEPARATOR_PATTERN.split(entry.gloss)))
    if len(glosses) < 2:
        return [entry]
    senses = (
        Entry(entry.form, gloss, entry.forced and not index) for index, gloss in enumerate(glosses)
    )
    return [attach_details(sense, entry.details) for sense in senses]


def load_lexicon_entries(
    lexicon: LexiconSource, encoding: str | None = None, language: str | None = None
) -> list[Entry]:
    """Return the entries of `lexicon`.

    lexicon: A path, a mapping from morpheme to gloss, or an iterable of paths, entries and
        (morpheme, gloss) pairs.
    encoding, language: Passed to `read_lexicon` for each path.
    """
    if isinstance(lexicon, str | os.PathLike):
        return read_lexicon(lexicon, encoding, language=language)
    entries = []
    for item in lexicon.items() if isinstance(lexicon, Mapping) else lexicon:
        if isinstance(item, str | os.PathLike):
            entries += read_lexicon(item, encoding, language=language)
        else:
            entries += _split_senses(item if isinstance(item, Entry) else Entry(*item))
    return entries
