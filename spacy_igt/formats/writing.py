"""Write records to a file, unless that would delete manual work that the file holds."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..record.grams import GramList
from ..record.igt import IGT
from ..record.tiers import Tiers
from ..util.files import PathLike, check_not_directory, check_writable, compute_digest
from ..util.outputs import Output, check_signed, make_file_lock
from .common.base import suppress_logging
from .data_loss import iter_sentence_and_gloss_keys
from .registry import find_output_formats
from .rendering import stage_records
from .replacement import ExistingFile

if TYPE_CHECKING:
    from spacy.tokens import Doc

# For each path that this process has written: the digests of that file and of its records' origins.
_last_writes: dict[Path, tuple[bytes, bytes]] = {}


def write(
    path: PathLike,
    records: "Iterable[IGT | Doc]",
    format: str | None = None,
    *,
    grams: GramList | None = None,
    force: bool = False,
) -> None:
    """Write records or glossed Docs to a file, which is replaced only if every check passes.

    path: The file to write.
    records: IGT records or Docs. Those that were read from the output's format keep their original
        text, including the tiers that were not read.
    format: The format's name. By default, the suffix of `path` selects it.
    grams: The glosses that LaTeX output sets in small capitals.
    force: Write even if that deletes manual annotation, in an existing file or an edited sentence.

    Data that the format cannot store is logged. Plain text and JSON Lines are written in constant
    memory.

    Raises FormatError if the file cannot be written, or if manual annotation would be deleted.
    """
    igts = (record if isinstance(record, IGT) else record._.igt for record in records)
    CorpusOutput(Path(path), format, force).write_records(igts, grams=grams)


def check_output(path: PathLike, format: str | None = None) -> None:
    """Raise FormatError if `write` would reject `path` or `format`. Call it before slow work."""
    path = Path(path)
    check_not_directory(path)
    find_output_formats(path, format)
    check_writable(path)


class CorpusOutput(Output):
    """A corpus file to write. Create it before reading any input.

    `read_options` are the keywords of `read` for the inputs, and are tried on an existing output.
    """

    def __init__(
        self,
        path: Path,
        format: str | None,
        force: bool,
        read_options: Mapping[str, Any] | None = None,
    ) -> None:
        check_output(path, format)
        super().__init__(path, force)
        self._format, self._force, self._read_options = format, force, read_options or {}
        if not any(candidate.read for candidate in find_output_formats(path, format)):
            check_signed(self)
            self.is_guarded = False

    def check_inputs(self, records: Iterable[IGT], tiers: Tiers | None = None) -> None:
        """Raise FormatError now if glossing `records` cannot reproduce the existing output."""
        if self.is_guarded:
            existing = ExistingFile(self.path, self._read_options, tiers)
            if loss := existing.find_missing_annotation(
                suppress_logging(iter(records)), iter_sentence_and_gloss_keys
            ):
                raise self.make_overwrite_error(loss)

    def write_records(
        self, records: Iterable[IGT], tiers: Tiers | None = None, grams: GramList | None = None
    ) -> None:
        """Write `records`. Raises FormatError if that would delete manual work."""
        staging = stage_records(self.path, records, self._format, grams, allow_loss=self._force)
        with ExitStack() as until_replaced, staging as staged:
            until_replaced.enter_context(make_file_lock(self.path))
            self.check_unchanged()
            new_digest, origins = compute_digest(staged.path), _hash_origins(staged.records)
            if self.is_guarded and (old_digest := compute_digest(self.path)) != new_digest:
                # A program may save the same records again after editing them further.
                is_repeated_save = _last_writes.get(self.path.resolve()) == (old_digest, origins)
                existing = ExistingFile(self.path, self._read_options, tiers)
                if not is_repeated_save and (loss := existing.find_loss(staged, old_digest)):
                    raise self.make_overwrite_error(loss)
        if origins:
            _last_writes[self.path.resolve()] = new_digest, origins


def _hash_origins(records: Iterable[IGT]) -> bytes:
    """Return a digest of the `read` call and location of each record, or b"" if one has none."""
    hasher = hashlib.sha1()
    for record in records:
        if record.source.version is None:
            return b""
        origin = record.source.version.read_id, record.source.location
        hasher.update(repr(origin).encode(errors="replace"))
    return hasher.digest()
