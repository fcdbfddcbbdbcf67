"""Find the files of a corpus, detect the format of each from its content, and read it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from uuid import uuid4

from ..record.igt import IGT
from ..record.source import FileVersion
from ..util.errors import FormatError
from ..util.files import (
    BACKUP_SUFFIX,
    MAX_FILE_SIZE,
    PathLike,
    check_size,
    compute_digest,
    read_head,
    read_text,
    translate_os_errors,
)
from ..util.gc_tuning import raise_gc_threshold
from .common.base import Format, ReadOptions, logger
from .common.file_types import describe_unsupported_file
from .common.losses import format_truncated_list
from .common.markers import BOM
from .common.tier_selection import TIER_OPTIONS
from .registry import get_all_formats

_MAX_LISTED_FILES = 20
_TABLE_SUFFIXES = (".csv", ".tsv")
# These files may quote an example, and would then be detected as a corpus.
_DOCUMENTATION_STEMS = ("readme", "license", "licence", "copying", "changelog")


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    tiers: Mapping[str, Mapping[str, str]] | None = None,
    skip: Iterable[PathLike] = (),
    **options: str | None,
) -> Iterator[IGT]:
    """Read corpus files, and return an iterator over their records.

    paths: A file, a directory, or several of either. Each file's format is detected from its
        content. Directories are searched recursively, and files in them that are not corpora are
        skipped with a warning.
    tiers: The tiers to prefer, by format name and option name. Pass `nlp.tiers` for those that a
        model was trained on. An explicit tier option takes precedence.
    skip: Files or directories to exclude when searching a directory.
    options: `encoding` is the files' text encoding. `text_tier`, `morpheme_tier`, `gloss_tier` and
        `translation_tier` each select the marker, tier, column, key or language code to read for
        that line.

    Raises FormatError if a path does not exist or contains no corpus, and during iteration if a
    file cannot be read. A misaligned sentence does not raise: its record has a `problem`.
    """
    read_options = ReadOptions(**options)  # type: ignore[arg-type]
    files = find_corpus_files(paths, read_options, skip)
    return (
        record
        for _, file_records in read_by_file(files, read_options, tiers)
        for record in file_records
    )


def read_by_file(
    files: Sequence[tuple[Path, Format]],
    options: ReadOptions,
    tiers: Mapping[str, Mapping[str, str]] | None = None,
) -> Iterator[tuple[Path, Iterator[IGT]]]:
    """Yield each of `files` with an iterator over its records. `tiers` is as for `read`.

    Every record gets a document name, by default its file's, that is unique across the files.
    """
    files_by_document: dict[str, Path] = {}

    def iter_records(file: Path, format: Format, file_label: str) -> Iterator[IGT]:
        preferred_tiers = (tiers or {}).get(format.name, {})
        with translate_os_errors(file, "read"):
            version = FileVersion(compute_digest(resolve_data_file(file)), uuid4().hex)
        for record in read_file(file, format, replace(options, preferred_tiers=preferred_tiers)):
            document = record.document or file_label
            if files_by_document.setdefault(document, file) != file:
                document = f"{document} ({file_label})"
            default_name = record.source.file_as_document if record.document else document
            source_info = replace(record.source, file_as_document=default_name, version=version)
            yield replace(record, document=document, source=source_info)

    for (file, format), file_label in zip(
        files, _make_file_labels([file for file, _ in files]), strict=True
    ):
        yield file, iter_records(file, format, file_label)


def _make_file_labels(files: Sequence[Path]) -> list[str]:
    """Return each file's stem or, if that is not unique, its path from the common directory."""
    stem_counts = Counter(file.stem for file in files)
    paths = [file.absolute() for file in files]
    common_directory = (
        os.path.commonpath([path.parent for path in paths]) if len(stem_counts) < len(files) else ""
    )
    return [
        path.stem if stem_counts[path.stem] == 1 else path.relative_to(common_directory).as_posix()
        for path in paths
    ]


def find_corpus_files(
    paths: PathLike | Iterable[PathLike], options: ReadOptions, skip: Iterable[PathLike] = ()
) -> list[tuple[Path, Format]]:
    """Return the files that `read` would read, each with its format."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    skipped = [Path(path).resolve() for path in skip]
    files = [file for path in paths for file in _find_files_at(Path(path), options, skipped)]
    described_tables = {_find_described_table(file) for file, _ in files}
    return [(file, format) for file, format in files if file.resolve() not in described_tables]


def read_file(path: Path, format: Format, options: ReadOptions) -> Iterator[IGT]:
    """Yield the records of the file at `path`, read as `format`."""
    assert format.read is not None
    with translate_os_errors(path, "read"):
        with raise_gc_threshold():  # Most readers parse the whole file for their first record.
            records = finalize_records(format.read(path, options), options)
            first_records = list(islice(records, 1))
        yield from chain(first_records, records)


def finalize_records(records: Iterable[IGT], options: ReadOptions) -> Iterator[IGT]:
    """Yield a reader's `records` with the post-processing that all formats share.

    It stores the explicit tier options in the source, and sets `auto_crc` to "" for guesses that
    have no checksums.
    """
    explicit_tiers = {
        option_name: name
        for option_name in TIER_OPTIONS.values()
        if (name := getattr(options, option_name))
    }
    for record in records:
        if explicit_tiers and record.source.tiers:
            record = replace(record, source=replace(record.source, named_tiers=explicit_tiers))
        if record.auto_crc is None and (record.auto_glosses or record.auto_morphemes):
            record = replace(record, auto_crc="")
        yield record


def _find_files_at(
    path: Path, options: ReadOptions, skip: Sequence[Path]
) -> list[tuple[Path, Format]]:
    with translate_os_errors(path, "read"):
        if not path.exists():
            raise FormatError(f"{path} does not exist; check the path.")
        if path.is_dir():
            return _find_files_in_directory(path, options, skip)
    if format := _detect_format(path, options):
        return [(path, format)]
    with translate_os_errors(path, "read"):
        return [(path, _choose_fallback_format(path, options))]


def _find_files_in_directory(
    directory: Path, options: ReadOptions, skip: Sequence[Path]
) -> list[tuple[Path, Format]]:
    suffixes = {
        suffix for candidate in get_all_formats() if candidate.read for suffix in candidate.suffixes
    }
    # A directory that was given explicitly is read, even if outputs are written to it.
    skip = [
        skipped_path
        for skipped_path in skip
        if not directory.resolve().is_relative_to(skipped_path)
    ]
    files, skipped, outputs = [], [], []
    for file in sorted(directory.rglob("*")):
        relative_path = file.relative_to(directory)
        if (
            file.is_dir()
            or file.suffix == BACKUP_SUFFIX
            or any(part.startswith(".") for part in relative_path.parts)
        ):
            continue
        if any(map(file.resolve().is_relative_to, skip)):
            outputs.append(f"{relative_path}, which is the output")
            continue
        is_candidate = file.suffix.lower() in suffixes or _find_described_table(file)
        if not is_candidate or file.stem.lower() in _DOCUMENTATION_STEMS:
            skipped.append(str(relative_path))
        elif format := _detect_format(file, options):
            files.append((file, format))
        elif file.suffix.lower() in _TABLE_SUFFIXES and _has_requested_column(file, options):
            files.append((file, _get_format("cldf")))
        elif "\0" in (head := read_head(file, options.encoding)) and not describe_unsupported_file(
            file, head
        ):
            skipped.append(f"{relative_path} (if it is UTF-16, pass --encoding utf-16)")
        else:
            skipped.append(str(relative_path))
    skipped += () if files else outputs
    skipped_list = format_truncated_list(skipped[:_MAX_LISTED_FILES], len(skipped))
    if not files:
        content = f"only {skipped_list}" if skipped else "no files at all"
        raise FormatError(f"{directory} contains no corpus ({content}); pass a file path instead.")
    if skipped:
        logger.warning("%s: skipped files that are not corpora: %s.", directory, skipped_list)
    return files


def _detect_format(path: Path, options: ReadOptions) -> Format | None:
    """Return the first format that matches the file, or None. Raises FormatError if too large."""
    head = read_head(path, options.encoding)
    candidates = get_all_formats() if head.strip(BOM).strip() else []
    format = next(
        (
            candidate
            for candidate in candidates
            if candidate.matches_file and candidate.matches_file(path, head)
        ),
        None,
    )
    check_size(path, format.max_file_size if format else MAX_FILE_SIZE)
    return format


def _choose_fallback_format(path: Path, options: ReadOptions) -> Format:
    """Choose a format for an explicitly given file that no format matches, or raise FormatError."""
    from .lexicon import is_dictionary

    head = read_head(path, options.encoding)
    if file_type := describe_unsupported_file(path, head):
        raise FormatError(f"{path} is {file_type}.")
    if is_dictionary(path, head):
        raise FormatError(f"{path} is a dictionary and not a corpus; pass it with --lexicon.")
    text = read_text(path, options.encoding)
    if not text.strip(BOM).strip():
        raise FormatError(f"{path} is empty; check that it was saved.")
    if "\0" in text:
        raise FormatError(
            f"{path} is not {options.encoding or 'UTF-8'} text; "
            "specify the file's encoding with --encoding, such as utf-16-le."
        )
    lines = [line for line in head.splitlines() if line.strip()]
    has_columns = (
        len(lines) > 1
        and len({line.count("\t") for line in lines[:-1] + lines[1:2]}) == 1
        and "\t" in lines[0]
    )
    if (
        path.suffix.lower() in _TABLE_SUFFIXES
        or has_columns
        or _has_requested_column(path, options)
    ):
        return _get_format("cldf")
    if path.suffix.lower() in ("", ".txt", ".text") and not any(
        line.lstrip(BOM).startswith("\\") for line in lines
    ):
        return _get_format("unmarked")
    names = ", ".join(format.name for format in get_all_formats() if format.matches_file)
    raise FormatError(
        f"{path} does not match any readable format ({names}); "
        "if it has a sentence on each line, give it the suffix .txt."
    )


def _get_format(name: str) -> Format:
    return next(format for format in get_all_formats() if format.name == name)


def _has_requested_column(path: Path, options: ReadOptions) -> bool:
    from .cldf.tiers import TableInfo, find_header

    requested = {"text": options.text_tier, "morphemes": options.morpheme_tier}
    columns = {line: name for line, name in requested.items() if name}
    return bool(
        columns and find_header(read_head(path, options.encoding), TableInfo(path, columns))
    )


def resolve_data_file(path: Path) -> Path:
    """Return the file that contains the sentences: `path`, or its table if it is CLDF metadata."""
    return _find_described_table(path) or path


def _find_described_table(path: Path) -> Path | None:
    """Return the path of the table that `path` describes, or None if it is not CLDF metadata."""
    from .cldf.tiers import read_metadata

    try:
        table = read_metadata(path).path if path.suffix.lower() == ".json" else None
    except (FormatError, OSError):
        return None  # If the user named the file, its reader explains what is wrong.
    return table.resolve() if table and table.is_file() else None
