"""Checksums of output files that are never read back, such as pages, plots and LaTeX.

A matching checksum shows that spacy-igt wrote the file, and that it has not been edited since.
"""

import re
import zlib
from pathlib import Path

_SIGNATURE_PATTERN = re.compile(rb"(.*)(?:<!--|%) spacy-igt ([0-9a-f]{8})(?: -->)?\s*", re.DOTALL)


def append_signature(content: bytes, suffix: str) -> bytes:
    """Return `content` plus a checksum line, in the comment syntax for the file `suffix`."""
    comment = "<!-- {} -->\n" if suffix.lower() in (".html", ".htm", ".svg") else "% {}\n"
    return content + comment.format(f"spacy-igt {compute_content_checksum(content)}").encode()


def has_valid_signature(content: bytes) -> bool:
    """Return whether `content` ends in a checksum line that matches the rest."""
    match = _SIGNATURE_PATTERN.fullmatch(content)
    return match is not None and match[2].decode() == compute_content_checksum(match[1])


def compute_content_checksum(content: bytes) -> str:
    """Return the CRC-32 of `content` as eight hexadecimal digits, ignoring carriage returns."""
    # Git may have changed the line ends.
    return format(zlib.crc32(content.replace(b"\r", b"")), "08x")


def get_sidecar_path(path: Path) -> Path:
    """Return the path of the hidden sidecar file that stores the checksum of `path`."""
    return path.with_name(f".{path.name}.checksums")


def make_sidecar_file(path: Path, content: bytes) -> dict[Path, bytes]:
    """Return the sidecar path for `path`, mapped to the checksum line for `content`."""
    return {get_sidecar_path(path): f"{compute_content_checksum(content)}\n".encode()}


def is_unedited(path: Path) -> bool:
    """Return whether the file at `path` matches its checksum line or its sidecar file."""
    content, sidecar_path = path.read_bytes(), get_sidecar_path(path)
    return has_valid_signature(content) or (
        sidecar_path.is_file() and compute_content_checksum(content) in sidecar_path.read_text()
    )
