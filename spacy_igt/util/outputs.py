"""Output files of commands, with checks against overwriting manual work."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from .errors import FormatError
from .files import (
    check_not_directory,
    check_writable,
    compute_fingerprint,
    replace_atomically,
    translate_os_errors,
)
from .signatures import append_signature, is_unedited, make_sidecar_file


def make_file_lock(path: Path) -> FileLock:
    """Return a reentrant lock that prevents two processes from replacing `path` at once."""
    name = hashlib.sha1(os.fsencode(path.resolve())).hexdigest()
    return FileLock(Path(gettempdir(), f"spacy-igt-{name}.lock"), mode=0o666, is_singleton=True)


class Output:
    """An output file or directory. Create it before reading inputs, to detect later changes.

    The constructor raises AccessError if `path` is not writable. `force` allows overwriting.
    """

    def __init__(self, path: Path, force: bool = False) -> None:
        check_writable(path)
        self.path = path
        self._initial_fingerprint = compute_fingerprint(path)
        is_empty = not self._initial_fingerprint or (path.is_file() and not path.stat().st_size)
        self.is_guarded = not force and not is_empty
        """Whether `path` has content that must be checked before it is overwritten."""

    def make_overwrite_error(self, reason: str) -> FormatError:
        """Return the error that says that the output was not replaced, because of `reason`."""
        return FormatError(
            f"{self.path} was not replaced: {reason}. "
            "Name another output, or pass --force (force=True in Python) to replace it anyway."
        )

    def check_unchanged(self) -> None:
        """Raise FormatError if `path` has changed since this object was created."""
        if compute_fingerprint(self.path) != self._initial_fingerprint:
            raise FormatError(
                f"{self.path} changed while the command ran, so it was not replaced; "
                "run the command again."
            )

    @contextmanager
    def replace_atomically(self) -> Iterator[Path]:
        """Yield a staging path that then replaces `path`. Raise FormatError if `path` changed."""
        path = self.path
        with (
            translate_os_errors(path, "written"),
            make_file_lock(path),
            replace_atomically(path) as staged_path,
        ):
            yield staged_path
            self.check_unchanged()

    def write(self, content: bytes) -> None:
        """Replace the output with `content`."""
        with self.replace_atomically() as staged_path:
            staged_path.write_bytes(content)


class SignedOutput(Output):
    """A page or plot that ends in a checksum comment. It overwrites only an unedited one."""

    def __init__(self, path: Path, force: bool = False) -> None:
        check_not_directory(path)
        super().__init__(path, force)
        check_signed(self)

    def write(self, content: bytes) -> None:
        """Replace the output with `content` and its checksum."""
        super().write(append_signature(content, self.path.suffix))


class ChecksummedOutput(SignedOutput):
    """Like SignedOutput, for a format without comments. The checksum is in a sidecar file."""

    def write(self, content: bytes) -> None:
        """Replace the output with `content`, and write its sidecar file."""
        Output.write(self, content)
        for path, checksum in make_sidecar_file(self.path, content).items():
            path.write_bytes(checksum)


def check_signed(output: Output) -> None:
    """Raise FormatError if `output` has content that was edited or not written by spacy-igt."""
    if output.is_guarded and not is_unedited(output.path):
        raise output.make_overwrite_error("it has been edited, or is not spacy-igt's own")
