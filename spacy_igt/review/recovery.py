"""Compare the edits in a journal with what the file contains now."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..record.igt import IGT
from ..record.merge import MergeResult, copy_fields, has_same_manual_work, merge_records
from .identity import SentenceIndex, SentenceMatch
from .journal import STATE_FIELDS, EditState, Event, JournalEdit, make_state_events

Edits = Sequence[JournalEdit]


class SentenceHistory(NamedTuple):
    """The edits to one sentence, oldest first, and where that sentence is now."""

    match: SentenceMatch | None
    edits: list[JournalEdit]


def locate_histories(
    edits: Iterable[JournalEdit], records: Sequence[IGT], index: SentenceIndex
) -> list[SentenceHistory]:
    """Group `edits` by sentence, and find each sentence among `records` through `index`."""
    order = {edit: position for position, edit in enumerate(edits)}
    groups: dict[str, list[JournalEdit]] = {}
    for edit in order:
        groups.setdefault(edit.sentence_id, []).append(edit)
    missing: list[SentenceHistory] = []
    located: dict[int, SentenceHistory] = {}
    for group in groups.values():
        keys = [key for edit in reversed(group) for key in reversed(edit.keys)]
        match = index.find(keys) or _find_by_work(group, records, index.get_group(keys[0].content))
        if match is None:
            missing.append(SentenceHistory(None, group))
            continue
        history = located.setdefault(match.sentence_index, SentenceHistory(match, []))
        history.edits[:] = sorted([*history.edits, *group], key=order.__getitem__)
    return [*(located[sentence_index] for sentence_index in sorted(located)), *missing]


def replay_edits(edits: Edits, record: IGT) -> MergeResult:
    """Apply `edits` to `record` in order. Where one conflicts, its value wins."""
    if edits and _is_contiguous(edits):
        if record.lines == edits[-1].after.lines:
            return MergeResult(record, False)
        if record.lines == edits[0].before.lines:
            return MergeResult(copy_fields(edits[-1].after, record, STATE_FIELDS), False)
    has_conflict = False
    for edit in edits:
        record, is_conflicting = merge_records(edit.before, edit.after, record)
        has_conflict |= is_conflicting
    return MergeResult(record, has_conflict)


def contains_edits(record: IGT, edits: Edits) -> bool:
    """Return whether applying `edits` to `record` would change no manual work."""
    return has_same_manual_work(replay_edits(edits, record).record, record)


def count_written_edits(record: IGT, edits: Edits) -> int:
    """Return how many of the first `edits` are in `record`, as after a kill during a save."""
    if edits and record.lines == edits[0].before.lines:
        return 0
    counts = range(len(edits), 0, -1)
    return next((count for count in counts if contains_edits(record, edits[:count])), 0)


def get_latest_seen_save(histories: Iterable[SentenceHistory], records: Sequence[IGT]) -> int:
    """Return the `save_order` of the latest save whose effect is in `records`.

    The program that last wrote the file must have opened it after that save.
    """
    latest = 0
    for match, edits in histories:
        saved = [edit for edit in edits if edit.state is EditState.SAVED]
        if match is None or not saved or saved[-1].save_order <= latest:
            continue
        record = records[match.sentence_index]
        if not contains_edits(record, saved):
            continue
        # A value that was set, changed and set again only shows the first of those saves.
        proofs = (edit for edit in saved if contains_edits(edit.after, saved))
        if not contains_edits(saved[0].before, saved):
            latest = max(latest, next(proofs, saved[0]).save_order)
    return latest


def is_deliberate_change(edits: Edits, record: IGT | None, latest_seen_save: int) -> bool:
    """Return whether another program replaced `edits`, or deleted their sentence, knowingly.

    That is so if it had seen all of them, and `record` does not simply revert one.
    """
    if any(
        edit.state is not EditState.SAVED or edit.save_order > latest_seen_save for edit in edits
    ):
        return False
    return record is None or not any(_is_reverted(edit, record) for edit in edits)


def make_discard_events(edits: Edits, record: IGT | None) -> list[Event]:
    """Return the events that accept `record`, or the deletion of its sentence, over `edits`.

    The edits that `record` does contain count as saved, and so stay protected.
    """
    intact = [edit for edit in edits if record and contains_edits(record, [edit])]
    lost = [edit for edit in edits if edit not in intact]
    return make_state_events(lost, EditState.DISCARDED) + make_state_events(intact, EditState.SAVED)


def _is_reverted(edit: JournalEdit, record: IGT) -> bool:
    merged, has_conflict = merge_records(edit.before, edit.after, record)
    return not has_conflict and not has_same_manual_work(merged, record)


def _is_contiguous(edits: Edits) -> bool:
    """Return whether each of `edits` starts from the result of the previous one."""
    return all(first.after.lines == second.before.lines for first, second in pairwise(edits))


def _find_by_work(
    edits: Edits, records: Sequence[IGT], candidates: Sequence[int]
) -> SentenceMatch | None:
    """Return the only one of some ambiguous duplicates that has the work of the saved `edits`."""
    if any(edit.state is not EditState.SAVED for edit in edits):
        return None
    if contains_edits(edits[0].before, edits):
        return None  # The edits cancel out, so they identify nothing.
    matches = [index for index in candidates if contains_edits(records[index], edits)]
    return SentenceMatch(matches[0]) if len(matches) == 1 else None
