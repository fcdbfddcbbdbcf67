"""One file under review: its sentences, their versions, and which edits the file still lacks."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from ..formats.reading import resolve_data_file
from ..record.igt import IGT
from ..util.errors import DataLossError, FormatError, IGTError
from . import recovery
from .identity import SentenceIndex
from .journal import (
    EditState,
    Event,
    JournalEdit,
    get_journal_path,
    make_position_event,
    make_state_events,
)
from .journal_migration import migrate_journal
from .journal_storage import FileStamp, JournalStorage, make_file_event
from .snapshot import FileSnapshot

_version_numbers = count(1)
# A page that is more outside saves behind than this must reload before it can edit.
_MAX_PREVIOUS_EPOCHS = 3


class StaleError(IGTError):
    """An edit was made to a version of a sentence that is no longer the latest."""


class Conflict(NamedTuple):
    """Edits that the file lacks, and that are not applied until the user decides."""

    sentence_index: int | None
    """None if the sentence is gone, or cannot be told from its duplicates."""
    edits: Sequence[JournalEdit]


class _Version(NamedTuple):
    """One state of a sentence."""

    record: IGT
    patched: IGT | None
    """The record with its patched source. None for the sentence as it was read."""
    stored: IGT
    """The record as it reads back from the file."""
    accepted_loss: str | None = None


class _Epoch(NamedTuple):
    """The sentences between two reads of the file."""

    number: int
    """The version of each sentence as it was read. Later versions have higher numbers."""
    sentence_index: SentenceIndex
    version_numbers: dict[int, int]
    """The current version of each edited sentence."""
    stored_records: list[IGT]


class CorpusFile:
    """The caller must not use it from two threads at once.

    path: The file to read, which may be the metadata of a table.
    options: The keywords of `read`.
    snapshot: Its current content.
    storage: Opens its journal.
    """

    def __init__(
        self,
        path: Path,
        options: Mapping[str, Any],
        snapshot: FileSnapshot,
        storage: JournalStorage,
    ) -> None:
        self.path, self.options, self.target = path, options, resolve_data_file(path).resolve()
        self.error: str | None = None
        """Why the file cannot be read or written at present."""
        self.has_stale_companions = False
        """Whether the file was saved but its companion files could not be written."""
        self.reload_count = 0
        self.snapshot = snapshot
        self._previous_epochs: deque[_Epoch] = deque(maxlen=_MAX_PREVIOUS_EPOCHS)
        migrate_journal(get_journal_path(self.target), snapshot.records, self._round_trip_record)
        self.journal = storage.open_journal(self.target, snapshot.sample)
        self._load(snapshot)
        self.recovered_indices = sorted(self.pending_edits)
        """The sentences with edits that an earlier run acknowledged but did not save."""

    @property
    def epoch(self) -> int:
        """A number that changes whenever the file is read again."""
        return self._epoch.number

    def reload(self, snapshot: FileSnapshot) -> None:
        """Continue from `snapshot`, which another program wrote, and merge the edits into it."""
        self._previous_epochs.appendleft(self._epoch)
        self.reload_count += 1
        self.recovered_indices = []
        self._load(snapshot)

    def get_version(self, index: int) -> int:
        """Return the number of the current version of the sentence at `index`."""
        return self._epoch.version_numbers.get(index, self.epoch)

    def locate_version(self, index: int, version: int) -> int:
        """Return the current index of the sentence that a page shows at `index` in `version`.

        Raises StaleError if that sentence has changed since.
        """
        if version >= self.epoch:
            if version != self.get_version(index):
                raise StaleError(
                    "This sentence has been changed in another tab, so your edit was not applied. "
                    "Check the sentence and make the edit again."
                )
            return index
        old = next((epoch for epoch in self._previous_epochs if epoch.number <= version), None)
        if old and old.version_numbers.get(index, old.number) == version:
            match = self._epoch.sentence_index.find([old.sentence_index.make_key(index)])
            current = match and self._epoch.stored_records[match.sentence_index]
            if match and current and current.lines == old.stored_records[index].lines:
                return match.sentence_index
        raise StaleError(
            f"Another program has changed {self.target.name}, so your edit was not applied. "
            "Check the sentence and make the edit again."
        )

    def apply_edit(self, index: int, record: IGT, *, allow_loss: bool = False) -> None:
        """Make `record` the sentence at `index`, once the journal has stored the edit.

        Raises DataLossError if that would delete other annotation, unless `allow_loss` is set,
        and FormatError if the file or the journal cannot hold it. Nothing has changed then.
        """
        accepted_loss = self._get_current(index).accepted_loss
        version = self._make_version(record, accepted_loss, allow_loss)
        number = next(_version_numbers)
        self._commit(index, number, version)
        self._versions[index, number] = version

    def restore_version(self, index: int, number: int) -> None:
        """Undo or redo: make an earlier version of the sentence at `index` the current one."""
        if number < self.epoch:
            raise StaleError(
                f"Another program has changed {self.target.name} since that edit, "
                "so it cannot be undone."
            )
        self._commit(index, number, self._get_version(index, number))

    def get_conflict_record(self, conflict: Conflict) -> IGT:
        """Return the sentence as it would be with the edits of `conflict`."""
        if conflict.sentence_index is None:
            return conflict.edits[-1].after
        stored = self._epoch.stored_records[conflict.sentence_index]
        return recovery.replay_edits(self._get_edits(conflict.sentence_index), stored).record

    def resolve_conflict(
        self, conflict: Conflict, *, use_ours: bool, allow_loss: bool = False
    ) -> None:
        """Apply the edits of `conflict` if `use_ours`, and otherwise discard them permanently."""
        index = conflict.sentence_index
        if use_ours and index is not None:
            self.apply_edit(index, self.get_conflict_record(conflict), allow_loss=allow_loss)
            self.pending_edits[index][:0] = conflict.edits
        else:
            record = None if index is None else self._epoch.stored_records[index]
            self.journal.append(recovery.make_discard_events(conflict.edits, record))
        self.conflicts.remove(conflict)

    def mark_saved(self, edits: Sequence[JournalEdit], digest: bytes, stamp: FileStamp) -> None:
        """Record that the file, now with `digest` and `stamp`, contains `edits`."""
        self.digest, self.stamp = digest, stamp
        file_event = make_file_event(stamp, self.snapshot.sample)
        self.journal.append([*make_state_events(edits, EditState.SAVED), file_event])
        # A conflict that was resolved during the save has added UNAPPLIED edits.
        unsaved_states = (EditState.PENDING, EditState.UNAPPLIED)
        for index, pending in list(self.pending_edits.items()):
            pending[:] = [edit for edit in pending if edit.state in unsaved_states]
            if not pending:
                del self.pending_edits[index]

    def _load(self, snapshot: FileSnapshot) -> None:
        """Start a new epoch from `snapshot`, and merge the journal's edits into it."""
        self.snapshot, self.digest, self.stamp = snapshot, snapshot.digest, snapshot.stamp
        self.records = list(snapshot.records)
        stored = list(snapshot.records)
        self._epoch = _Epoch(next(_version_numbers), SentenceIndex(stored), {}, stored)
        self._versions: dict[tuple[int, int], _Version] = {}
        self._edit_ids: dict[int, list[str]] = {}
        self.pending_edits: dict[int, list[JournalEdit]] = {}
        """The edits that the next save will write, by sentence index."""
        self.conflicts: list[Conflict] = []
        edits = self.journal.edits.values()
        histories = recovery.locate_histories(edits, stored, self._epoch.sentence_index)
        latest_seen_save = recovery.get_latest_seen_save(histories, stored)
        events = [
            event for history in histories for event in self._recover(history, latest_seen_save)
        ]
        for match, history_edits in histories:
            key = match and self._epoch.sentence_index.make_key(match.sentence_index)
            if match and not match.is_retranscribed and key != history_edits[-1].keys[-1]:
                events.append({"type": "key", "id": history_edits[-1].id, "key": key})
        # If the disk is full, the next load reaches the same result from the older events.
        with suppress(FormatError):
            self.journal.append([*events, *self._make_file_events()] if histories else [])

    def _recover(self, history: recovery.SentenceHistory, latest_seen_save: int) -> list[Event]:
        """Apply the pending edits of `history` where they merge, and list any conflict."""
        match, edits = history
        index, events, record = match and match.sentence_index, [], None
        unapplied = [edit for edit in edits if edit.state is EditState.PENDING]
        if match and index is not None:
            self._edit_ids[index] = [edit.id for edit in edits]
            written_count = recovery.count_written_edits(self.records[index], unapplied)
            events += make_state_events(unapplied[:written_count], EditState.SAVED)
            unapplied = unapplied[written_count:]
            if unapplied and not match.is_retranscribed and self._reapply(index, unapplied):
                unapplied = []
            record = self._epoch.stored_records[index]
            if not unapplied and recovery.contains_edits(record, edits):
                return events
        if recovery.is_deliberate_change(edits, record, latest_seen_save):
            return recovery.make_discard_events(edits, record)
        pending = self.pending_edits.get(index, ()) if index is not None else ()
        self.conflicts.append(Conflict(index, [edit for edit in edits if edit not in pending]))
        return make_state_events(self.conflicts[-1].edits, EditState.UNAPPLIED)

    def _reapply(self, index: int, edits: Sequence[JournalEdit]) -> bool:
        """Merge `edits` into the sentence at `index`. Return False if that needs the user."""
        record, has_conflict = recovery.replay_edits(edits, self.records[index])
        if has_conflict:
            return False
        try:
            version = self._make_version(record, edits[-1].accepted_loss, allow_loss=False)
        except FormatError:
            return False
        number = next(_version_numbers)
        self._versions[index, number] = version
        self._activate(index, number, version)
        self.pending_edits[index] = list(edits)
        return True

    def _make_version(self, record: IGT, accepted_loss: str | None, allow_loss: bool) -> _Version:
        """Patch `record` into its source. Raises DataLossError for a loss that is not accepted."""
        editor = self.snapshot.editor
        try:
            patched, accepted_loss = editor.patch_record(record), None
        except DataLossError as error:
            if not allow_loss and error.description != accepted_loss:
                raise
            patched, accepted_loss = editor.patch_record(record, allow_loss=True), error.description
        return _Version(record, patched, editor.read_patched(record, patched), accepted_loss)

    def _round_trip_record(self, record: IGT) -> IGT:
        """Return `record` as it would read back from the file, or as is if it is unwritable."""
        try:
            return self._make_version(record, None, allow_loss=False).stored
        except FormatError:
            return record

    def _commit(self, index: int, number: int, version: _Version) -> None:
        """Activate `version` and append the edit to the journal. Roll back if the append fails."""
        old_number, old = self.get_version(index), self._get_current(index)
        sentence_index, earlier_edits = self._epoch.sentence_index, self._get_edits(index)
        old_key = sentence_index.make_key(index)
        self._activate(index, number, version)
        new_key = sentence_index.make_key(index)
        edit = JournalEdit(
            earlier_edits[-1].sentence_id if earlier_edits else token_hex(8),
            [new_key] if new_key == old_key else [old_key, new_key],
            old.stored,
            version.stored,
            version.accepted_loss,
        )
        try:
            events = [*self._make_file_events(), edit.to_event(), make_position_event(index)]
            self.journal.append(events)
        except FormatError:
            self._activate(index, old_number, old)
            raise
        self._edit_ids.setdefault(index, []).append(edit.id)
        self.pending_edits.setdefault(index, []).append(self.journal.edits[edit.id])

    def _activate(self, index: int, number: int, version: _Version) -> None:
        self.records[index] = version.record
        self._epoch.stored_records[index] = version.stored
        self._epoch.version_numbers[index] = number
        self._epoch.sentence_index.update(index)
        self.snapshot.editor.set_record(index, version.patched)

    def _make_file_events(self) -> list[Event]:
        event = make_file_event(self.stamp, self.snapshot.sample)
        return [] if event == self.journal.file_event else [event]

    def _get_edits(self, index: int) -> list[JournalEdit]:
        return list(filter(None, map(self.journal.edits.get, self._edit_ids.get(index, ()))))

    def _get_current(self, index: int) -> _Version:
        return self._get_version(index, self.get_version(index))

    def _get_version(self, index: int, number: int) -> _Version:
        if number == self.epoch:
            return _Version(self.snapshot.records[index], None, self.snapshot.records[index])
        return self._versions[index, number]
