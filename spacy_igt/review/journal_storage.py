"""Lock a reviewed file, and open its journal, including one that a rename has left behind."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from heapq import nsmallest
from pathlib import Path

from filelock import FileLock, Timeout

from ..record.igt import IGT
from ..record.wordforms import extract_sentence_letters
from ..util.errors import FormatError, IGTError
from ..util.files import translate_os_errors
from .journal import Event, Journal, get_journal_path

_SAMPLE_SIZE = 16
_MIN_SHARED_COUNT = 3
_JOURNAL_PATTERN = get_journal_path(Path("*")).name

FileStamp = list[int]
"""A file's modification time, size and inode. A rename changes none of them."""


def get_file_stamp(path: Path) -> FileStamp:
    """Return the stamp of the file at `path`. Raises AccessError if there is none."""
    with translate_os_errors(path, "read"):
        status = path.stat()
    return [status.st_mtime_ns, status.st_size, status.st_ino]


def sample_contents(records: Iterable[IGT]) -> list[int]:
    """Return the smallest checksums of the sentences, most of which survive edits to the file."""
    checksums = {
        zlib.crc32(extract_sentence_letters(record).encode(errors="replace")) for record in records
    }
    return nsmallest(_SAMPLE_SIZE, checksums)


def make_file_event(stamp: FileStamp, sample: Sequence[int]) -> Event:
    """Return the journal event that identifies the reviewed file."""
    return {"type": "file", "stamp": stamp, "sample": list(sample)}


@contextmanager
def lock_for_review(path: Path) -> Iterator[None]:
    """Hold the review lock of the file at `path`. Raises IGTError if another review holds it.

    The lock file is beside `path`, so that it also excludes other machines on a shared drive.
    """
    lock_path = get_journal_path(path).with_suffix(".review-lock")
    lock = FileLock(lock_path, timeout=0, mode=0o666, thread_local=False)
    with translate_os_errors(lock_path, "written"):
        try:
            lock.acquire()
        except Timeout:
            raise IGTError(
                f"{path} is open in another spacy-igt review. Continue there, or stop it first."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file, but `release` deletes it.
            lock_path.unlink()
        lock.release()


class JournalStorage:
    """Opens the journals of one review. `resources` closes its directory descriptors."""

    def __init__(self, resources: ExitStack) -> None:
        self._resources = resources
        self._directory_fds: dict[Path, int | None] = {}
        self._orphans: dict[Path, list[Journal]] = {}

    def open_journal(self, path: Path, sample: Sequence[int]) -> Journal:
        """Return the loaded journal of the file at `path`, whose sentences give `sample`.

        If the file was renamed or moved to a nearby directory, the journal under its former name
        is merged into this one.
        """
        mode = stat.S_IMODE(path.stat().st_mode) & 0o666 | stat.S_IWUSR
        journal = Journal(get_journal_path(path), mode, self._open_directory(path.parent))
        journal.load()
        stamp = get_file_stamp(path)
        for orphan in self._list_orphans(path.parent):
            is_same_directory = orphan.path.parent == path.parent
            if orphan.path.exists() and _is_journal_of(orphan, stamp, sample, is_same_directory):
                with lock_for_review(_get_reviewed_path(orphan.path)):
                    journal.append(Journal(orphan.path).load())
                    orphan.path.unlink()
        return journal

    def _open_directory(self, directory: Path) -> int | None:
        if directory not in self._directory_fds:
            descriptor = None
            if os.open in os.supports_dir_fd:  # Windows does not rename a directory in use.
                descriptor = os.open(directory, os.O_RDONLY)
                self._resources.callback(os.close, descriptor)
            self._directory_fds[directory] = descriptor
        return self._directory_fds[directory]

    def _list_orphans(self, directory: Path) -> list[Journal]:
        """Return the journals without a file in `directory`, its parent, and their children."""
        if directory not in self._orphans:
            self._orphans[directory] = []
            paths = {
                path
                for root in (directory, directory.parent)
                for pattern in (_JOURNAL_PATTERN, f"*/{_JOURNAL_PATTERN}")
                for path in root.glob(pattern)
                if not os.path.exists(_get_reviewed_path(path))
            }
            for journal in map(Journal, sorted(paths)):
                with suppress(FormatError):  # It may be another user's, or of another file.
                    journal.load()
                    self._orphans[directory].append(journal)
        return self._orphans[directory]


def _get_reviewed_path(journal_path: Path) -> Path:
    return journal_path.with_name(journal_path.stem[1:] or "-")


def _is_journal_of(
    journal: Journal, stamp: FileStamp, sample: Sequence[int], is_same_directory: bool
) -> bool:
    if journal.file_event is None:
        return False
    is_similar = _is_same_text(journal.file_event["sample"], sample)
    return is_similar and (is_same_directory or journal.file_event["stamp"] == stamp)


def _is_same_text(old_sample: Sequence[int], sample: Sequence[int]) -> bool:
    """Return whether the text of `sample` has most sentences of the text of `old_sample`."""
    shared_count = len(set(old_sample).intersection(sample))
    if shared_count < _MIN_SHARED_COUNT:  # Unrelated texts can share a few short sentences.
        return 2 * shared_count > max(len(old_sample), len(sample))
    # Added sentences displace the larger checksums from a full sample, so those do not count.
    is_full = len(sample) == _SAMPLE_SIZE
    comparable = [checksum for checksum in old_sample if not is_full or checksum <= max(sample)]
    return 2 * shared_count > len(comparable)
