"""Reading and encoding text, and replacing files and directories atomically."""

import codecs
import errno
import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from .errors import AccessError, FormatError

MAX_FILE_SIZE = 500_000_000
BACKUP_SUFFIX = ".original"
"""Appended to the name of a file to name its backup."""
_HEAD_SIZE = 1 << 16
_ACL_ATTRIBUTES = ("system.posix_acl_access", "system.posix_acl_default")
_UNSUPPORTED_FSYNC_ERRORS = (errno.EINVAL, errno.ENOTSUP, errno.EBADF, errno.EACCES)

PathLike = str | os.PathLike[str]


@contextmanager
def translate_os_errors(path: Path, participle: str) -> Iterator[None]:
    """Convert an OSError to an AccessError for `path`. `participle` is "read" or "written"."""
    try:
        yield
    except OSError as error:
        is_disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "make room on the disk" if is_disk_full else "check the path and its permissions"
        raise AccessError(
            f"{path} cannot be {participle} ({error.strerror or error}); {remedy}."
        ) from None


def check_size(path: Path, limit: int = MAX_FILE_SIZE) -> None:
    """Raise FormatError if the file at `path` is larger than `limit` bytes."""
    with translate_os_errors(path, "read"):
        if path.stat().st_size > limit:
            raise FormatError(f"{path} is over the limit of {limit:,} bytes; split it.")


def read_head(path: Path, encoding: str | None = None) -> str:
    """Return the start of the file at `path`, for format detection. Invalid bytes are replaced."""
    with translate_os_errors(path, "read"), path.open("rb") as file:
        try:
            return file.read(_HEAD_SIZE).decode(encoding or "utf-8", errors="replace")
        except LookupError:
            return read_text(path, encoding)  # Raises, explaining the unknown encoding.


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the exact text at `path`, including any byte order mark and carriage returns.

    Raise FormatError if `encoding` (default: UTF-8) is unknown or cannot decode the file.
    """
    try:
        return path.read_bytes().decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(
            f"{path}:{line}: byte {error.start} is not valid {encoding or 'UTF-8'}; "
            "name the file's encoding with --encoding, such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise FormatError(
            f"Unknown encoding '{encoding}'. Expected a name such as cp1252 or utf-16."
        ) from None


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Like `read_text`, but yield one line at a time."""
    try:
        with path.open(encoding=encoding or "utf-8", newline="") as file:
            yield from file
    except (UnicodeError, LookupError) as error:
        read_text(path, encoding)  # Raises with the line number, if it can be determined.
        raise FormatError(f"{path}: {error}; name another encoding, such as utf-16-le.") from None


def get_common_encoding(encodings: Iterable[str | None]) -> str | None:
    """Return the value that all `encodings` have, or None if they differ."""
    distinct = set(encodings)
    return distinct.pop() if len(distinct) == 1 else None


def encode_text(text: str, encodings: Iterable[str | None]) -> bytes:
    """Encode `text` as `encode_chunks` does."""
    return b"".join(encode_chunks([text], encodings))


def encode_chunks(texts: Iterable[str], encodings: Iterable[str | None]) -> Iterator[bytes]:
    """Encode `texts`, the chunks of one file, in the common value of `encodings`, or else UTF-8.

    Raise FormatError if that encoding lacks a character.
    """
    encoding = get_common_encoding(encodings) or "utf-8"
    try:
        yield from codecs.iterencode(texts, encoding)
    except UnicodeEncodeError as error:
        raise FormatError(
            f"{encoding} has no '{error.object[error.start]}', which the output needs; "
            "save the input file as UTF-8 and try again."
        ) from None


def find_existing_parent(path: Path) -> Path:
    """Return the nearest ancestor of `path` that exists."""
    return next(parent for parent in path.resolve().parents if parent.exists())


def check_not_directory(path: Path) -> None:
    """Raise FormatError if the output file `path` is a directory."""
    with translate_os_errors(path, "written"):
        if path.is_dir():
            raise FormatError(f"{path} is a directory; expected a file path.")


def check_writable(path: Path) -> None:
    """Raise AccessError if `path` is read-only, or if `replace_atomically` could not write it."""
    with translate_os_errors(path, "written"):
        directory = find_existing_parent(path)
        if not directory.is_dir() or not os.access(directory, os.W_OK):
            raise AccessError(f"{path} cannot be written: {directory} is not a writable directory.")
        if path.exists() and not os.access(path, os.W_OK):
            raise AccessError(
                f"{path} is read-only; choose another path, or change its permissions."
            )
        TemporaryFile(dir=directory).close()


def compute_fingerprint(path: Path) -> list[tuple[str, bytes]]:
    """Return the name and digest of each file at or under `path`, to detect changes."""
    with translate_os_errors(path, "read"):
        files = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*")))
        return [(str(file), compute_digest(file)) for file in files]


def compute_digest(path: Path) -> bytes:
    """Return the SHA-1 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def create_backup(path: Path) -> None:
    """Copy `path` to its name plus BACKUP_SUFFIX, unless that backup already exists."""
    backup_path = path.with_name(path.name + BACKUP_SUFFIX)
    if not backup_path.exists():
        with replace_atomically(backup_path) as staged_path:
            shutil.copyfile(path, staged_path)
            staged_path.chmod(path.stat().st_mode | stat.S_IWUSR)


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a path to build a file or directory at, which then durably replaces `path`.

    The result has the permissions of what it replaces, or else inherits its parent directory's.
    """
    path = path.resolve()
    missing_directories = [parent for parent in path.parents if not parent.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    # `tempfile` would use mode 0o700. On Windows that sets an owner-only ACL, which the new file
    # inherits and keeps when it is moved.
    staging_directory = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}")
    staging_directory.mkdir()
    new_path, old_path = staging_directory / "new", staging_directory / "old"
    try:
        if os.name == "posix" and path.exists() and not path.stat().st_mode & stat.S_IROTH:
            # Keep restricted content private. The setgid bit and the default ACL still apply.
            staging_directory.chmod(staging_directory.stat().st_mode & ~0o077)
        yield new_path
        for staged_path in (*(new_path.rglob("*") if new_path.is_dir() else ()), new_path):
            _flush_to_disk(staged_path)
        if path.exists():
            _copy_permissions(path, new_path)
        if path.is_dir() and new_path.is_dir():
            path.rename(old_path)
        new_path.replace(path)
        for changed_path in (path, *missing_directories):
            _flush_to_disk(changed_path.parent)
    finally:
        if old_path.exists() and not path.exists():
            old_path.rename(path)  # If this raises, the only copy stays in the staging directory.
        shutil.rmtree(staging_directory, ignore_errors=True)


def _copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the mode of `source`, and its group and POSIX ACL where that is permitted."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, -1, source.stat().st_gid)
    if hasattr(os, "getxattr"):
        for attribute in _ACL_ATTRIBUTES:
            with suppress(OSError):
                os.setxattr(target, attribute, os.getxattr(source, attribute))
    shutil.copymode(source, target)


def _flush_to_disk(path: Path) -> None:
    """Call fsync on a file or, on POSIX, on a directory whose file system supports that."""
    is_directory, is_posix = path.is_dir(), os.name == "posix"
    if path.is_symlink() or (is_directory and not is_posix):
        return
    try:
        descriptor = os.open(path, os.O_RDONLY if is_posix else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if not is_directory or error.errno not in _UNSUPPORTED_FSYNC_ERRORS:
            raise
