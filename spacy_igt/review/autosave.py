"""The thread that writes edits to the reviewed files, and reloads what other programs save."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import RLock, Thread

from ..formats.rendering import write_companions
from ..util.errors import IGTError
from ..util.files import compute_digest, create_backup, replace_atomically, translate_os_errors
from ..util.outputs import make_file_lock
from .corpus_file import CorpusFile
from .journal_storage import get_file_stamp
from .snapshot import read_snapshot

logger = logging.getLogger("spacy_igt")
_POLL_INTERVAL_SECONDS = 0.3


class AutosaveThread:
    """Synchronizes `files` with the disk, on request and at every poll.

    files: The files under review.
    lock: Guards them. It is not held while a file is read, rendered or written.
    on_reload: Called with `lock` held, after a file has been read again.
    """

    def __init__(
        self, files: Sequence[CorpusFile], lock: RLock, on_reload: Callable[[], None]
    ) -> None:
        self._files, self._lock, self._on_reload = files, lock, on_reload
        self._requests: SimpleQueue[CorpusFile | None] = SimpleQueue()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def request_save(self, file: CorpusFile) -> None:
        """Save `file` as soon as the current save has finished."""
        self._requests.put(file)

    def close(self) -> None:
        """Save the pending edits and stop. The caller must not hold the lock."""
        self._requests.put(None)
        self._thread.join()

    def _run(self) -> None:
        is_closing = False
        while not is_closing:
            files = self._files
            with suppress(Empty):
                requested = self._requests.get(timeout=_POLL_INTERVAL_SECONDS)
                files, is_closing = [requested] if requested else files, requested is None
            for file in files:
                try:
                    synchronize_file(file, self._lock, self._on_reload)
                except Exception as error:  # The thread must survive, and retry at the next poll.
                    if not isinstance(error, IGTError) and file.error != repr(error):
                        logger.exception("Could not save %s.", file.target)
                    file.error = str(error) if isinstance(error, IGTError) else repr(error)


def synchronize_file(file: CorpusFile, lock: RLock, on_reload: Callable[[], None]) -> None:
    """Load any outside change to `file`, then write its pending edits. Raises FormatError."""
    is_modified = get_file_stamp(file.target) != file.stamp
    while True:
        if is_modified:
            _reload_if_changed(file, lock, on_reload)
        try:
            _save_pending_edits(file, lock)
            break
        except _FileChangedError:
            is_modified = True
    if file.has_stale_companions:
        with translate_os_errors(file.target, "written"), make_file_lock(file.target):
            write_companions(file.snapshot.editor.build_companions(file.target))
        file.has_stale_companions = False
    file.error = None


class _FileChangedError(Exception):
    """Another program wrote the file while its new content was being prepared."""


def _reload_if_changed(file: CorpusFile, lock: RLock, on_reload: Callable[[], None]) -> None:
    stamp = get_file_stamp(file.target)
    with translate_os_errors(file.target, "read"):
        if compute_digest(file.target) == file.digest:
            file.stamp = stamp
            return
    snapshot = read_snapshot(file.path, file.options)
    with lock:
        file.reload(snapshot)
        on_reload()


def _save_pending_edits(file: CorpusFile, lock: RLock) -> None:
    with lock:
        edits = [edit for pending in file.pending_edits.values() for edit in pending]
        if not edits:
            return
        editor = file.snapshot.editor
        records = editor.get_records()
    path = file.target
    content = editor.render(records)
    with translate_os_errors(path, "written"), ExitStack() as until_replaced:
        with replace_atomically(path) as staged_path:
            staged_path.write_bytes(content)
            companions = editor.build_companions(staged_path)
            new_digest, stamp = compute_digest(staged_path), get_file_stamp(staged_path)
            if compute_digest(path) == file.snapshot.digest:
                editor.verify_assembly()
                create_backup(path)
            until_replaced.enter_context(make_file_lock(path))
            if compute_digest(path) != file.digest:
                raise _FileChangedError
        with lock:
            file.mark_saved(edits, new_digest, stamp)
        file.has_stale_companions = True
        write_companions(companions)
        file.has_stale_companions = False
