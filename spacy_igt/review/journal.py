"""The append-only journal of a reviewed file. An edit is durable here before it is acknowledged.

Each line is a JSON object whose `type` is one of:

- `edit`: a sentence's keys, and its fields before and after one edit;
- `state`: a new EditState for some edits;
- `key`: a newer key for an edit's sentence;
- `file`: the stamp and a content sample of the reviewed file, which identify it after a rename;
- `position`: the sentence index at which to resume.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from secrets import token_hex
from typing import Any

from ..record.igt import IGT
from ..record.merge import ANALYSIS_FIELDS
from ..util.errors import FormatError
from ..util.files import translate_os_errors
from .identity import SentenceKey

STATE_FIELDS = ("text", "translation", *ANALYSIS_FIELDS)
"""The fields of a record that an edit can change."""

Event = Mapping[str, Any]


class EditState(StrEnum):
    """What has happened to an edit. The values are stored."""

    PENDING = "pending"
    """It has not been written to the file yet."""
    SAVED = "saved"
    """It was written to the file, although another program may have overwritten it since."""
    UNAPPLIED = "unapplied"
    """The file lacks it, and it waits for the user's decision."""
    DISCARDED = "discarded"
    """The user chose another version."""


@dataclass(eq=False)
class JournalEdit:
    """One edit to one sentence. `before` and `after` are spelled as the file spells them."""

    sentence_id: str
    """Shared by the edits to one sentence."""
    keys: list[SentenceKey]
    """The sentence's keys, newest last."""
    before: IGT
    after: IGT
    accepted_loss: str | None = None
    """The description of the values that the user agreed to delete with it."""
    id: str = field(default_factory=lambda: token_hex(8))
    state: EditState = EditState.PENDING
    save_order: int = 0
    """Increases with each save, and is 0 until the edit has been saved."""

    def to_event(self) -> Event:
        """Return the journal line for this edit."""
        return {
            "type": "edit",
            "id": self.id,
            "sentence": self.sentence_id,
            "keys": self.keys,
            "before": _serialize_state(self.before),
            "after": _serialize_state(self.after),
            "accepted_loss": self.accepted_loss,
        }


class Journal:
    """The journal at `path`, with its events replayed.

    path: The journal's path. It is created by the first `append`.
    mode: The permission bits to create it with.
    directory_fd: If given, an open descriptor of its directory, which survives a rename.
    """

    def __init__(self, path: Path, mode: int = 0o600, directory_fd: int | None = None) -> None:
        self.path, self._mode, self._directory_fd = path, mode, directory_fd
        self.edits: dict[str, JournalEdit] = {}
        """By id, oldest first. Discarded edits are left out."""
        self.position: int | None = None
        self.file_event: Event | None = None
        self._save_count = 0
        self._size = 0
        """The length of the complete lines. Anything after it is left from a failed write."""

    def load(self) -> list[Event]:
        """Replay the stored events and return them. Raises FormatError if one is damaged."""
        if not self.path.exists():
            return []
        with translate_os_errors(self.path, "read"):
            *lines, _ = self.path.read_bytes().split(b"\n")
        events = []
        for line_number, line in enumerate(lines, start=1):
            try:
                events.append(json.loads(line))
                self._replay(events[-1])
            except (ValueError, LookupError, TypeError) as error:
                raise make_damage_error(f"{self.path}:{line_number}", error) from None
            self._size += len(line) + 1
        return events

    def append(self, events: Iterable[Event]) -> None:
        """Store `events` durably, then replay them. Raises AccessError if they are not stored."""
        events = list(events)
        if not events:
            return
        content = serialize_events(events)
        name = self.path if self._directory_fd is None else self.path.name

        def open_descriptor(path: str, flags: int) -> int:
            return os.open(path, flags, self._mode, dir_fd=self._directory_fd)

        with (
            translate_os_errors(self.path, "written"),
            open(name, "ab", opener=open_descriptor) as file,
        ):
            start = file.truncate(min(file.tell(), self._size))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if not start and self._directory_fd is not None:
                os.fsync(self._directory_fd)
        self._size = start + len(content)
        for event in events:
            self._replay(event)

    def _replay(self, event: Event) -> None:
        kind = event["type"]
        if kind == "edit":
            self.edits[event["id"]] = JournalEdit(
                event["sentence"],
                [SentenceKey(*key) for key in event["keys"]],
                IGT(**event["before"]),
                IGT(**event["after"]),
                event["accepted_loss"],
                event["id"],
            )
        elif kind == "state":
            self._set_state(event["ids"], EditState(event["state"]))
        elif kind == "key" and event["id"] in self.edits:
            self.edits[event["id"]].keys.append(SentenceKey(*event["key"]))
        elif kind == "file":
            self.file_event = event
        elif kind == "position":
            self.position = int(event["index"])

    def _set_state(self, edit_ids: Sequence[str], state: EditState) -> None:
        self._save_count += state is EditState.SAVED
        for edit in filter(None, map(self.edits.get, edit_ids)):
            edit.state = state
            if state is EditState.SAVED:
                edit.save_order = self._save_count
            elif state is EditState.DISCARDED:
                del self.edits[edit.id]


def make_state_events(edits: Iterable[JournalEdit], state: EditState) -> list[Event]:
    """Return the event that gives `edits` the new `state`, or no event if all of them have it."""
    edit_ids = [edit.id for edit in edits if edit.state is not state]
    return [{"type": "state", "state": state, "ids": edit_ids}] if edit_ids else []


def make_position_event(sentence_index: int) -> Event:
    """Return the event that makes the next review resume at `sentence_index`."""
    return {"type": "position", "index": sentence_index}


def serialize_events(events: Iterable[Event]) -> bytes:
    """Return the lines that store `events`."""
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def get_journal_path(path: Path) -> Path:
    """Return the path of the hidden journal of the file at `path`."""
    return path.with_name(f".{path.name}.review")


def make_damage_error(location: str, error: Exception) -> FormatError:
    """Return the error for a journal that cannot be parsed at `location`."""
    return FormatError(
        f"{location}: the review journal is damaged ({error!r}). Move it to another directory "
        "to continue from what the reviewed file itself contains."
    )


def _serialize_state(record: IGT) -> dict[str, Any]:
    return {name: value for name in STATE_FIELDS if (value := getattr(record, name)) is not None}
