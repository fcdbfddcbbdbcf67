"""Decide whether a new file may replace an existing one without deleting manual work."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..record.igt import IGT
from ..record.tiers import Tiers
from ..util.errors import FormatError
from .common.base import ReadOptions, suppress_logging
from .conservation.check import find_losses, format_losses
from .conservation.inventory import take_file_inventory
from .conservation.released import count_guessed_tokens
from .data_loss import AnnotationKey, KeyExtractor, find_first_loss, iter_annotation_keys
from .reading import find_corpus_files, read_by_file
from .rendering import StagedFile
from .round_trip import read_back


class ExistingFile:
    """The file at an output path, read as a corpus.

    path: The output path.
    read_options: The keywords of `read` to try first. The defaults are tried next.
    tiers: The tiers that a model prefers, as for `read`.
    """

    def __init__(self, path: Path, read_options: Mapping[str, Any], tiers: Tiers | None) -> None:
        self._path, self._read_options, self._tiers = path, read_options, tiers

    def find_missing_annotation(
        self, records: Iterable[IGT], iter_keys: KeyExtractor
    ) -> str | None:
        """Return why `records` cannot replace the file, if they lack a key from `iter_keys`."""
        try:
            loss = find_first_loss(self._read_records, records, iter_keys)
        except _NotACorpusError:
            return "it holds something that is not a corpus"
        return loss and f"that would lose {loss}"

    def find_loss(self, staged: StagedFile, old_digest: bytes) -> str | None:
        """Return why `staged` cannot replace the file, whose digest is `old_digest`, or None."""
        target, sources = staged.format, staged.native_sources
        new_encoding = target.get_output_encoding(sources) if sources else None
        versions = (record.source.version for record in staged.records)
        # Edits to the file's own records are deliberate, and were checked sentence by sentence.
        is_patch = any(version and version.digest == old_digest for version in versions)
        if is_patch and target.syntax and sources:
            ((_, old_format),) = find_corpus_files(self._path, ReadOptions(encoding=new_encoding))
            old_encoding = new_encoding
        else:
            iter_keys = (
                _iter_location_key if is_patch and not target.syntax else iter_annotation_keys
            )
            is_empty = next(iter(staged.records), None) is None
            new_records = [] if is_empty else read_back(staged.path, target, sources)
            if loss := self.find_missing_annotation(new_records, iter_keys):
                return loss
            old_encoding = next(self._read_records()).source.encoding
            ((_, old_format),) = find_corpus_files(self._path, ReadOptions(encoding=old_encoding))
        if not (old_format.syntax and target.syntax):
            return (
                None if old_format.name == target.name else f"it is in the {old_format.name} format"
            )
        before = take_file_inventory(self._path, old_format.syntax, old_encoding)
        after = take_file_inventory(staged.path, target.syntax, new_encoding)
        released = staged.released.copy()
        if not is_patch and find_losses(before, after, released):
            for record in self._read_records():
                released.update(count_guessed_tokens(record))
        losses = find_losses(before, after, released)
        return f"that would lose {format_losses(losses)}" if losses else None

    def _read_records(self) -> Iterator[IGT]:
        for options in ReadOptions(**self._read_options), ReadOptions():
            try:
                files = find_corpus_files(self._path, options)
                records = suppress_logging(next(read_by_file(files, options, self._tiers))[1])
                yield next(records)
            except (FormatError, StopIteration):
                continue
            yield from records
            return
        raise _NotACorpusError


class _NotACorpusError(Exception):
    """No record can be read from the existing file."""


def _iter_location_key(record: IGT) -> Iterator[AnnotationKey]:
    yield AnnotationKey("the sentence", record.source.location)
