"""Render records to a staged file, and verify that file before it replaces the output.

Records are spooled first, because a file's format, encoding and line terminators depend on all its
records.
"""

import pickle
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from ..record.grams import GramList
from ..record.igt import IGT
from ..record.source import SourceInfo
from ..util.files import find_existing_parent, replace_atomically, translate_os_errors
from ..util.gc_tuning import raise_gc_threshold
from .common.base import Format, is_named_after_file
from .common.losses import LossTracker
from .patching import patch_record
from .registry import find_output_formats
from .round_trip import verify_round_trip

_BATCH_SIZE = 1000
# Of the cached properties, only `problem` is stored: reparsing the words is cheaper.
_STORED_ATTRIBUTES = (*(field.name for field in fields(IGT)), "problem")


class Spool:
    """A re-iterable buffer of records. `file` must be a private temporary file: it is unpickled."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._batch: list[IGT] = []
        self._stored_batch_count = 0
        self.sample_sources: dict[tuple[str | None, str | None], SourceInfo] = {}
        """The source of the first record of each format and encoding."""

    def append(self, record: IGT) -> None:
        """Add `record` to the end of the buffer."""
        source = record.source
        self.sample_sources.setdefault((source.format, source.encoding), source)
        self._batch.append(record)
        if len(self._batch) == _BATCH_SIZE:
            pickle.dump(list(map(_get_state, self._batch)), self._file)
            self._batch.clear()
            self._stored_batch_count += 1

    def __iter__(self) -> Iterator[IGT]:
        offset = 0  # Each iterator has its own, so that iterations can be nested.
        for _ in range(self._stored_batch_count):
            self._file.seek(offset)
            batch, offset = pickle.load(self._file), self._file.tell()
            for state in batch:
                record = object.__new__(IGT)
                vars(record).update(state)
                yield record
        yield from self._batch


def _get_state(record: IGT) -> dict[str, Any]:
    state = vars(record)
    return {name: state[name] for name in _STORED_ATTRIBUTES if name in state}


# The format that a shared suffix selects, unless the records come from another that has it.
_PREFERRED_FORMATS = ("text", "xigt", "gb4e")


class StagedFile(NamedTuple):
    """A file that is completely written, but has not replaced the output yet."""

    path: Path
    format: Format
    records: Iterable[IGT]
    """The records that it holds. They can be iterated more than once."""
    native_sources: Sequence[SourceInfo]
    """A sample of the sources whose format is `format`."""
    released: Counter[str]
    """The tokens that the edits to those sources were allowed to remove."""


@contextmanager
def stage_records(
    path: Path,
    records: Iterable[IGT],
    format: str | None,
    grams: GramList | None = None,
    *,
    allow_loss: bool = False,
) -> Iterator[StagedFile]:
    """Yield the new file for `path`. It replaces `path` unless the caller raises.

    Raises FormatError if the file would not read back as `records`, and DataLossError if an edit
    would delete a value that it does not name, unless `allow_loss` is set.
    """
    if variant := find_output_formats(path, format)[0].variant_of:
        format, records = variant[0].name, map(variant[1], records)
    with raise_gc_threshold(), _buffer_records(path, records, format) as (records, sources):
        target = select_format(path, format, sources)
        if target.for_output_path:
            target = target.for_output_path(path)
        if grams and target.accepts_grams and target.render:
            target = replace(target, render=partial(target.render, grams=grams))  # type: ignore[call-arg]
        native_sources = [source for source in sources if source.format == target.name]
        # A text that is named after its file needs no name inside another file of that format.
        is_single_file = len(native_sources) == len(sources) and _is_single_file(records)
        with translate_os_errors(path, "written"), replace_atomically(path) as staged_path:
            staged = StagedFile(staged_path, target, records, native_sources, Counter())
            losses = _write_and_verify(staged, path, is_single_file, allow_loss)
            companions = build_companions(target, staged_path, path, native_sources)
            yield staged
            write_companions(companions)
    for companion_path in companions:
        losses.add_companion(companion_path)
    losses.log_report(path)


def render_chunks(
    format: Format, records: Iterable[IGT], native_sources: Sequence[SourceInfo]
) -> Iterable[bytes]:
    """Return the content of a file. Records of `format` must already have been patched."""
    if format.stream:
        return format.stream(records, native_sources)
    assert format.render is not None
    return [format.render(list(records))]


def build_companions(
    format: Format, staged_path: Path, path: Path, native_sources: Sequence[SourceInfo]
) -> dict[Path, bytes]:
    """Return the files, such as CLDF metadata, that accompany `staged_path` once it is `path`."""
    encoding = format.get_output_encoding(native_sources) if native_sources else None
    return (
        dict(format.build_companions(staged_path, path, encoding))
        if format.build_companions
        else {}
    )


def write_companions(companions: dict[Path, bytes]) -> None:
    """Write the result of `build_companions`."""
    for path, content in companions.items():
        with replace_atomically(path) as staged_path:
            staged_path.write_bytes(content)


def remove_default_document(record: IGT) -> IGT:
    """Return `record` without its document name, if that is only the name of its file."""
    return replace(record, document=None) if is_named_after_file(record) else record


@contextmanager
def _buffer_records(
    path: Path, records: Iterable[IGT], format: str | None
) -> Iterator[tuple[Iterable[IGT], list[SourceInfo]]]:
    """Yield the records as a reusable iterable, and at least one source of each kind among them."""
    records = map(IGT.with_checksums, records)
    if not any(candidate.stream for candidate in find_output_formats(path, format)):
        record_list = list(records)
        yield record_list, [record.source for record in record_list]
        return
    with translate_os_errors(path, "written"):
        # The system's temporary directory may itself be in memory.
        file = TemporaryFile(dir=find_existing_parent(path))  # noqa: SIM115
    with file:
        spool = Spool(file)
        for record in records:
            spool.append(record)
        yield spool, list(spool.sample_sources.values())


def select_format(path: Path, format: str | None, sources: Sequence[SourceInfo]) -> Format:
    """Return the format to write `path` in, preferring the one that `sources` come from."""
    source_formats = {source.format for source in sources}
    return min(
        find_output_formats(path, format),
        key=lambda candidate: (
            path.suffix.lower() not in candidate.suffixes,
            source_formats != {candidate.name},
            candidate.name not in _PREFERRED_FORMATS,
        ),
    )


def _write_and_verify(
    staged: StagedFile, path: Path, is_single_file: bool, allow_loss: bool
) -> LossTracker:
    """Write `staged.path`. Raises FormatError, naming `path`, unless it reads back."""
    target, sources = staged.format, staged.native_sources
    invalid_indices: set[int] = set()
    while True:
        losses = LossTracker(target)
        records = losses.track_records(
            _prepare_records(staged.records, invalid_indices, is_single_file)
        )
        with staged.path.open("wb") as file:
            patched = _patch_records(staged, records, allow_loss)
            file.writelines(render_chunks(target, patched, sources))
        if not target.read:
            return losses
        prepared = _prepare_records(staged.records, invalid_indices, is_single_file)
        expected = LossTracker(target).track_records(prepared)
        if not (indices := verify_round_trip(expected, staged.path, path, target, sources, losses)):
            return losses
        invalid_indices |= indices


def _patch_records(staged: StagedFile, records: Iterable[IGT], allow_loss: bool) -> Iterator[IGT]:
    """Yield `records` with patched sources, and collect what they release in `staged.released`."""
    target = staged.format
    make_patcher = target.make_patcher if staged.native_sources else None
    patcher = make_patcher(staged.records) if make_patcher else None
    staged.released.clear()
    for record in records:
        if patcher and target.syntax and record.source.format == target.name:
            record, released, _ = patch_record(
                patcher, target.syntax, record, allow_loss=allow_loss
            )
            staged.released.update(released)
        yield record


def _is_single_file(records: Iterable[IGT]) -> bool:
    """Return whether all records that are named after their file come from the same file."""
    return len({record.document for record in records if is_named_after_file(record)}) < 2


def _prepare_records(
    records: Iterable[IGT], invalid_indices: Collection[int], is_single_file: bool
) -> Iterator[IGT]:
    """Yield the records to write. Those at `invalid_indices` get their problem in `auto_fault`."""
    for index, record in enumerate(records):
        if is_single_file:
            record = remove_default_document(record)
        yield replace(record, auto_fault=record.problem) if index in invalid_indices else record
