"""Identify unsupported file types, so that an error can name the type and how to convert it."""

import re
import zipfile
from pathlib import Path

from .markers import BOM

_COPY_CONTENT_HINT = "copy its content into a plain text file or a spreadsheet"
# Keyed by the file's magic number.
_BINARY_FILE_TYPES = {
    b"%PDF": f"a PDF; {_COPY_CONTENT_HINT}",
    b"{\\rtf": "a word processor's RTF document; save it as plain text",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file; save it as plain text, .xlsx or CSV",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"SQLite": "a database; export its content as CSV",
    **dict.fromkeys([b"\x89PNG", b"\xff\xd8\xff", b"GIF8"], "an image; expected a text file"),
    **dict.fromkeys([b"RIFF", b"ID3", b"OggS", b"fLaC"], "a recording; expected a transcription"),
}
# Keyed by a member of the zip archive.
_ZIP_FILE_TYPES = {
    "word/document.xml": "a Word document; save it as plain text",
    "content.xml": "an OpenDocument file; save it as plain text, .xlsx or CSV",
}
_TEXT_FILE_TYPES = {
    r"\s*(\{\s*[\"}]|\[\s*[\[{\"\]])": "JSON; a corpus has to be JSON Lines, and a lexicon a table",
    r"(?s).*\\(documentclass|begin\{(exe|document)\}|gll |begingl)": f"LaTeX; {_COPY_CONTENT_HINT}",
    r"(?is)\s*(<\?xml.*?>\s*)?<(!doctype )?html": f"a web page; {_COPY_CONTENT_HINT}",
    r'File type = "ooTextFile': "a Praat TextGrid; import it into ELAN, and save it as .eaf",
}


def describe_unsupported_file(path: Path, head: str) -> str | None:
    """Return the type of an unsupported file and a conversion hint, or None if it may be plain
    text.

    `head` is the start of the file's decoded text.
    """
    from .xmlfile import parse_root_name  # Imported on use, since it needs lxml.

    with path.open("rb") as file:
        first_bytes = file.read(8)
    if first_bytes.startswith(b"PK\x03\x04"):
        matches = (
            description
            for member, description in _ZIP_FILE_TYPES.items()
            if member in list_zip_members(path)
        )
        return next(matches, "a zip archive; unpack it, and name the files or the directory")
    if description := next(
        (
            description
            for magic, description in _BINARY_FILE_TYPES.items()
            if first_bytes.startswith(magic)
        ),
        None,
    ):
        return description
    text = head.lstrip(BOM)
    description = next(
        (
            description
            for pattern, description in _TEXT_FILE_TYPES.items()
            if re.match(pattern, text)
        ),
        None,
    )
    root = text.lstrip().startswith("<?xml") and parse_root_name(head)
    return description or (
        f"unsupported XML with the root <{root}>; export it as FLExText, ELAN or CSV"
        if root
        else None
    )


def is_workbook(path: Path) -> bool:
    """Return whether `path` is an `.xlsx` workbook, regardless of its suffix."""
    return "xl/workbook.xml" in list_zip_members(path)


def list_zip_members(path: Path) -> list[str]:
    """Return the member names of the zip archive at `path`, or [] if it is not a valid archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        return []
