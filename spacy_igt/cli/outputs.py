"""Plan the output files of a command, and write them without deleting manual work."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..formats.alignments import get_token_paths, render_alignment_files
from ..formats.common.base import ReadOptions as Options
from ..formats.common.base import is_writable
from ..formats.reading import find_corpus_files, resolve_data_file
from ..formats.registry import find_output_formats
from ..record.alignment import Alignment
from ..util.errors import FormatError
from ..util.files import check_not_directory
from ..util.outputs import Output
from ..util.signatures import compute_content_checksum, get_sidecar_path
from .options import ReadOptions


class ScoresOutput(Output):
    """A JSON file of scores. Without `force`, it overwrites only another file of scores."""

    def __init__(self, path: Path, force: bool) -> None:
        check_not_directory(path)
        super().__init__(path, force)
        if self.is_guarded and not _contains_scores(path):
            raise self.make_overwrite_error("it contains something other than scores")

    def write_scores(self, scores: Any) -> None:
        """Write `scores` as JSON."""
        self.write((json.dumps(scores, indent=2) + "\n").encode())


class AlignmentOutput:
    """A `.ma` or Pharaoh file and its token files.

    Without `force`, only unedited files that spacy-igt wrote are overwritten. These formats have no
    comments, so their checksums are stored in a hidden file in the same directory.
    """

    def __init__(self, path: Path, force: bool) -> None:
        self._path, self._checksums_path = path, get_sidecar_path(path)
        self._outputs = {file: Output(file, force) for file in (path, *get_token_paths(path))}

    def write(self, alignments: Iterable[Alignment], format: str | None, keep_glued: bool) -> None:
        """Write `alignments` to all of the files. If one has been edited, raise and write none.

        format: "ma" or "pharaoh", or None to infer it from the suffix.
        keep_glued: In Pharaoh, also write links for glued tokens.
        """
        contents_by_path = render_alignment_files(self._path, alignments, format, keep_glued)
        stored_checksums = (
            self._checksums_path.read_text().split() if self._checksums_path.is_file() else []
        )
        with ExitStack() as stack:
            for file, content in contents_by_path.items():
                output = self._outputs[file]
                if output.is_guarded and compute_content_checksum(file.read_bytes()) not in (
                    *stored_checksums,
                    compute_content_checksum(content),
                ):
                    raise output.make_overwrite_error(
                        "it has been edited, or was not written by spacy-igt"
                    )
                stack.enter_context(output.replace_atomically()).write_bytes(content)
        self._checksums_path.write_text(
            "".join(f"{compute_content_checksum(data)}\n" for data in contents_by_path.values())
        )


def _contains_scores(path: Path) -> bool:
    """Return whether `path` contains the scores of `evaluate` or the points of `curve`."""
    try:
        data = json.loads(path.read_bytes())
        scores: Mapping[str, Any] = data[0]["scores"] if isinstance(data, list) else data
        return "sentences" in scores and not {"word_acc", "position_f"}.isdisjoint(scores)
    except (ValueError, LookupError, TypeError):
        return False


HTML_FORMAT = "html"


def plan_output_jobs(
    inputs: Sequence[Path], output: str, format: str | None, options: ReadOptions
) -> list[tuple[list[Path], Path, str | None]]:
    """Return (input paths, output path, format name or None) for each file to write.

    output: A file for all of `inputs`, or a directory (existing, or ending in a slash) that
        receives one file per input file.
    format: The output format. If None, a file in a directory keeps its input's format.

    Raise FormatError if two inputs would be written to the same file.
    """
    output_path = Path(output)
    if not (output_path.is_dir() or output.endswith(("/", os.sep))):
        return [(list(inputs), output_path, format)]
    jobs_by_target: dict[Path, tuple[list[Path], Path, str | None]] = {}
    for input_path in inputs:
        for path, input_format in find_corpus_files(input_path, Options(**options), [output_path]):
            data_file = resolve_data_file(path)
            relative_path = (
                data_file.relative_to(input_path) if input_path.is_dir() else Path(data_file.name)
            )
            output_format = format or (
                input_format.name
                if is_writable(input_format)
                else input_format.default_output_format
            )
            if output_format != input_format.name and (
                input_format.suffixes
                or output_format != input_format.default_output_format
                or not relative_path.suffix
            ):
                relative_path = relative_path.with_suffix(
                    ".html"
                    if output_format == HTML_FORMAT
                    else find_output_formats(relative_path, output_format)[0].default_suffix
                )
            if (target := output_path / relative_path) in jobs_by_target:
                raise FormatError(
                    f"{jobs_by_target[target][0][0]} and {path} would both be written to {target}; "
                    "rename one, or use a separate output directory for each."
                )
            jobs_by_target[target] = [path], target, output_format
    return list(jobs_by_target.values())


def is_html_output(path: Path, format: str | None) -> bool:
    """Return whether `format` is HTML or, without a format, `path` has an HTML suffix."""
    return format == HTML_FORMAT or (not format and path.suffix.lower() in (".html", ".htm"))
