"""Convert the journals of version 0.4.0, which were a single JSON object without a newline."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from secrets import token_hex
from typing import Any

from ..record.igt import IGT
from ..record.merge import copy_fields
from ..record.wordforms import extract_sentence_letters
from ..util.files import replace_atomically, translate_os_errors
from .identity import SentenceIndex, SentenceKey, get_attributes
from .journal import (
    STATE_FIELDS,
    EditState,
    Event,
    JournalEdit,
    make_damage_error,
    make_position_event,
    make_state_events,
    serialize_events,
)

_PREFIX = b'{"position":'
# The lists of changes in such a journal, oldest first.
_STATES = {"saved": EditState.SAVED, "set_aside": EditState.UNAPPLIED, "unsaved": EditState.PENDING}


def migrate_journal(path: Path, records: Sequence[IGT], round_trip: Callable[[IGT], IGT]) -> None:
    """Replace the journal at `path` with the current format, if version 0.4.0 wrote it.

    records: The sentences of the reviewed file.
    round_trip: Returns an edited sentence as it would read back from that file.
    """
    if not path.exists():
        return
    with translate_os_errors(path, "read"), path.open("rb") as file:
        if file.read(len(_PREFIX)) != _PREFIX:
            return
        content = _PREFIX + file.read()
    try:
        events = list(_convert_journal(json.loads(content), records, round_trip))
    except (ValueError, LookupError, TypeError) as error:
        raise make_damage_error(str(path), error) from None
    with translate_os_errors(path, "written"), replace_atomically(path) as staged_path:
        staged_path.write_bytes(serialize_events(events))


def _convert_journal(
    data: Mapping[str, Any], records: Sequence[IGT], round_trip: Callable[[IGT], IGT]
) -> Iterator[Event]:
    index = SentenceIndex(records)
    for list_name, state in _STATES.items():
        edits = []
        for change in data.get(list_name, ()):
            before, after = IGT(**change["before"]), IGT(**change["after"])
            keys = [_make_key(index, records, change["number"], side) for side in (before, after)]
            if match := index.find(keys):
                current = records[match.sentence_index]
                before, after = (
                    round_trip(copy_fields(side, current, STATE_FIELDS)) for side in (before, after)
                )
            edits.append(JournalEdit(token_hex(8), keys, before, after))
            yield edits[-1].to_event()
        yield from make_state_events(edits, state)
    yield make_position_event(int(data["position"]))


def _make_key(
    index: SentenceIndex, records: Sequence[IGT], sentence_index: int, record: IGT
) -> SentenceKey:
    """Return a key for `record`. Its old index only tells apart duplicates with equal labels."""
    content = extract_sentence_letters(record)
    if sentence_index in index.get_group(content):
        current = records[sentence_index]
        if (current.id, current.translation) == (record.id, record.translation):
            return index.make_key(sentence_index)
    attributes = get_attributes(record)
    return SentenceKey(content, attributes, list(attributes))
