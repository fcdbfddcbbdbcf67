"""The content of a reviewed file at one time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..formats import read
from ..formats.common.base import suppress_logging
from ..formats.file_editor import FileEditor
from ..formats.reading import resolve_data_file
from ..record.igt import IGT
from ..util.errors import FormatError
from .journal_storage import FileStamp, get_file_stamp, sample_contents


class FileSnapshot(NamedTuple):
    """A file's records, with what patches them and what identifies that version of the file."""

    records: list[IGT]
    editor: FileEditor
    digest: bytes
    stamp: FileStamp
    sample: list[int]
    """Checksums of some sentences, from `sample_contents`."""


def read_snapshot(path: Path, options: Mapping[str, Any], is_quiet: bool = True) -> FileSnapshot:
    """Read `path` with the keywords `options` of `read`. With `is_quiet`, nothing is logged.

    Raises FormatError if the file cannot be read, has no sentences, or changes meanwhile.
    """
    data_path = resolve_data_file(path).resolve()
    stamp = get_file_stamp(data_path)
    record_iterator = read(path, **options)
    records = list(suppress_logging(record_iterator) if is_quiet else record_iterator)
    if not records:
        raise FormatError(f"{path} has no sentences to review.")
    if get_file_stamp(data_path) != stamp:
        raise FormatError(f"Another program was writing {data_path} while it was being read.")
    version = records[0].source.version
    assert version is not None
    editor = FileEditor(data_path, records)
    return FileSnapshot(records, editor, version.digest, stamp, sample_contents(records))
