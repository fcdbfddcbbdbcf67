"""Read and write alignment files: the LDC's `.ma`, Pharaoh's `i-j`, and their token files."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..record.alignment import SIDES, TAGS, TYPES, Alignment, Link, Member
from ..util.errors import FormatError, format_count
from ..util.files import PathLike, read_text, replace_atomically
from .common.markers import BOM
from .writing import check_output

# The paper has no example of a rejected segment. It is written as an empty line, unless it was
# read as this word.
REJECTED = "rejected"
FORMATS_BY_SUFFIX = {".ma": "ma", ".pharaoh": "pharaoh", ".align": "pharaoh", ".xml": "xigt"}

_MEMBER = r"[0-9]{1,9}(?:\[\w+\])*"
_SIDE = rf"(?:{_MEMBER}(?:,{_MEMBER})*)?"
_LINK_PATTERN = re.compile(rf"({_SIDE})-({_SIDE})\((\w+)\)")


def get_token_paths(path: PathLike) -> list[Path]:
    """Return the token files, as `story.source.tok` and `story.target.tok` for `story.ma`."""
    path = Path(path)
    stem = path.stem if path.suffix.lower() == ".ma" else path.name
    return [path.with_name(f"{stem}.{side}.tok") for side in SIDES]


def parse_ma_line(line: str) -> Alignment:
    """Parse one line of a `.ma` file. Raises FormatError if a link is invalid."""
    if line.strip().lower() == REJECTED:
        return Alignment(rejected=REJECTED)
    links = tuple(map(_parse_link, line.split()))
    return Alignment(links, rejected=None if links else "an empty line")


def _parse_link(text: str) -> Link:
    quoted_text = repr(text if len(text) < 60 else text[:60] + "…")
    match = _LINK_PATTERN.fullmatch(text.upper())
    if not match:
        raise FormatError(f"{quoted_text} is not a link; expected e.g. 3[GLU],4-2(COR) or -5(TIN).")
    source, target = (
        tuple(
            Member(int(token_number) - 1, tuple(tags))
            for token_number, *tags in (
                re.findall(r"\w+", member_text) for member_text in side.split(",") if member_text
            )
        )
        for side in match.group(1, 2)
    )
    if match[3] not in TYPES:
        raise FormatError(f"{quoted_text} has an unknown link type; use one of {', '.join(TYPES)}.")
    if any(tag not in TAGS for member in source + target for tag in member.tags):
        raise FormatError(f"{quoted_text} has an unknown tag; use one of {', '.join(TAGS)}.")
    if not source + target or any(member.position < 0 for member in source + target):
        raise FormatError(f"{quoted_text} needs a token number, counted from 1.")
    return Link(source, target, match[3])


def read_alignments(
    path: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    *,
    encoding: str | None = None,
) -> list[Alignment]:
    """Read a `.ma` file, and return an Alignment for each line.

    path: The `.ma` file.
    source, target: The token files. For `story.ma`, the defaults are `story.source.tok` and
        `story.target.tok`, if they exist.
    encoding: The encoding of all three files. The default is UTF-8.

    Raises FormatError if a file is missing, a link is invalid, or the tokens do not match.
    """
    alignments = []
    for line_number, line in enumerate(_read_lines(Path(path), encoding), start=1):
        try:
            alignments.append(parse_ma_line(line))
        except FormatError as error:
            raise FormatError(f"{path}:{line_number}: {error}") from None
    for side, explicit_path, default_path in zip(
        SIDES, (source, target), get_token_paths(path), strict=True
    ):
        if explicit_path or default_path.exists():
            alignments = _attach_tokens(
                alignments, path, side, Path(explicit_path or default_path), encoding
            )
    return alignments


def _read_lines(path: Path, encoding: str | None) -> list[str]:
    if not path.is_file():
        raise FormatError(f"{path} is not a file; check the path.")
    *lines, last_line = re.split(r"\r\n?|\n", read_text(path, encoding).removeprefix(BOM))
    return [*lines, last_line] if last_line else lines


def _attach_tokens(
    alignments: Sequence[Alignment],
    path: PathLike,
    side: str,
    token_path: Path,
    encoding: str | None,
) -> list[Alignment]:
    """Return `alignments`, read from `path`, with the tokens of `side` from `token_path`."""
    lines = [tuple(line.split()) for line in _read_lines(token_path, encoding)]
    # Text editors add and remove empty lines at the end of a file.
    while lines[len(alignments) :] and not lines[-1]:
        lines.pop()
    if len(lines) > len(alignments) or any(
        alignment.links for alignment in alignments[len(lines) :]
    ):
        raise FormatError(
            f"{path} has {format_count(len(alignments), 'line')} "
            f"but {token_path} has {len(lines):,}; "
            "expected one line per sentence in both."
        )
    lines += [()] * (len(alignments) - len(lines))
    with_tokens = []
    for line_number, (alignment, tokens) in enumerate(zip(alignments, lines, strict=True), start=1):
        for member, link in alignment.iter_members(side):
            if member.position >= len(tokens):
                raise FormatError(
                    f"{path}:{line_number}: '{link}' refers to {side} token {member.position + 1}, "
                    f"but that line of {token_path} has {format_count(len(tokens), 'token')}."
                )
        with_tokens.append(replace(alignment, **{side: tokens}))  # type: ignore[arg-type]
    return with_tokens


def choose_alignment_format(path: PathLike, format: str | None, inputs: Iterable[Path] = ()) -> str:
    """Return the name of the format to write `path` in: `format`, or else the one for its suffix.

    Raises FormatError if the format is unknown, an output is not writable, or writing would
    overwrite one of `inputs` or an unrelated token file.
    """
    path, format_names = Path(path), list(dict.fromkeys(FORMATS_BY_SUFFIX.values()))
    format_name = format.lower() if format else FORMATS_BY_SUFFIX.get(path.suffix.lower())
    if format_name not in format_names:
        raise FormatError(
            f"{path}: unknown format. Expected a suffix among {', '.join(FORMATS_BY_SUFFIX)}, "
            f"or a --format among {', '.join(format_names)}."
        )
    files = [path] if format_name == "xigt" else [path, *get_token_paths(path)]
    for file in files:
        check_output(file, "text")
        if file.exists() and any(
            input_path.exists() and file.samefile(input_path) for input_path in inputs
        ):
            raise FormatError(f"{file} is an input, and would be lost; choose another output.")
        if file.exists() and not path.exists():
            raise FormatError(f"{file} is in the way of the tokens; choose another output.")
    return format_name


def write_alignments(
    path: PathLike, alignments: Iterable[Alignment], format: str | None = None, glued: bool = False
) -> None:
    """Write `alignments` to `path`, and their tokens, if they have any, to token files next to it.

    format: "ma" or "pharaoh". By default, the suffix of `path` selects it.
    glued: Whether Pharaoh output includes glued tokens, which it has no tag to distinguish.

    Raises FormatError if the format is unknown or a file cannot be written.
    """
    with ExitStack() as replacements:
        for file, content in render_alignment_files(path, alignments, format, glued).items():
            replacements.enter_context(replace_atomically(file)).write_bytes(content)


def render_alignment_files(
    path: PathLike, alignments: Iterable[Alignment], format: str | None, glued: bool
) -> dict[Path, bytes]:
    """Return the content of each file that `write_alignments` would write, by path."""
    format_name, alignments = choose_alignment_format(path, format), list(alignments)
    if format_name == "xigt":
        raise FormatError(f"{path}: Xigt needs the records too; use spacy-igt align or write_xigt.")
    lines = [
        _format_ma_line(alignment)
        if format_name == "ma"
        else _format_pharaoh_line(alignment, glued)
        for alignment in alignments
    ]
    contents = {Path(path): lines}
    for side, file in zip(SIDES, get_token_paths(path), strict=True):
        if any(alignment.source or alignment.target for alignment in alignments) or not any(lines):
            contents[file] = [" ".join(getattr(alignment, side)) for alignment in alignments]
    return {file: "".join(f"{line}\n" for line in rows).encode() for file, rows in contents.items()}


def _format_ma_line(alignment: Alignment) -> str:
    return REJECTED if alignment.rejected == REJECTED else str(alignment)


def _format_pharaoh_line(alignment: Alignment, glued: bool) -> str:
    return " ".join(f"{source}-{target}" for source, target in alignment.token_pairs(glued))
