"""Read text without markers: one sentence per line, or examples of three or four lines.

The format cannot be detected, so such a file is read only if its path is given explicitly. Its
records are written as plain text with markers.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ..record.igt import IGT
from ..record.source import SourceInfo
from ..util.files import read_lines
from .common.base import Format, ReadOptions, logger
from .common.markers import BOM
from .common.notation import normalize_notation
from .common.tier_detection import compute_alignment_ratio, compute_similarity_ratio, has_grams
from .text import NAME, TextPayload, set_lines

_EXAMPLE_NUMBER_PATTERN = re.compile(
    r"\s*(?:\((\d+[a-z]?)\)|(\d+[a-z]?)[.)](?=\s)|(?=[a-z][.)]\s))\s*(?:([a-z])[.)]\s+)?"
)
_QUOTED_TRANSLATION_PATTERN = re.compile("[‘'`“\"«„](.*)[’'”\"»“](\\s*[(\\[].*[)\\]])?")

Block = list[tuple[int, str]]


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each example or, if the file is not mostly examples, for each line."""
    lines = [line.removeprefix(BOM).strip() for line in read_lines(path, options.encoding)]
    blocks = list(_iter_blocks(lines))
    examples = [_parse_example(block) for block in blocks]

    def build_record(values: dict[str, Any], line_number: int, comments: Sequence[str] = ()) -> IGT:
        raw = "".join(f"# {line.removeprefix('# ')}\n" for line in comments) + "\n"
        source = SourceInfo(
            format=NAME,
            location=f"{path}:{line_number}",
            encoding=options.encoding,
            extras={"titles and comments": list(comments)} if comments else {},
            payload=TextPayload(raw=set_lines(raw, values, "\n"), labels={}),
        )
        return IGT(**values, source=source)

    if not any(examples) or 2 * sum(map(bool, examples)) < sum(len(block) > 2 for block in blocks):
        yield from (
            build_record({"text": line}, line_number)
            for line_number, line in enumerate(lines, 1)
            if line
        )
        return
    parsed_blocks = [
        (block, example or _parse_example(block, must_align=False))
        for block, example in zip(blocks, examples, strict=True)
    ]
    if unread_lines := [line for block, example in parsed_blocks if not example for line in block]:
        logger.warning(
            "%s: lines outside any example are not read: %d, such as line %d.",
            path,
            len(unread_lines),
            unread_lines[0][0],
        )
    # Unread lines are attached to a record as comments, so that writing preserves them.
    last_index, pending_comments = (
        max(index for index, (_, example) in enumerate(parsed_blocks) if example),
        [],
    )
    for index, (block, example) in enumerate(parsed_blocks[: last_index + 1]):
        pending_comments += [line for _, line in block if not example]
        if example:
            pending_comments += [
                line
                for later_block, _ in parsed_blocks[index + 1 :]
                if index == last_index
                for _, line in later_block
            ]
            yield build_record(example, block[0][0], pending_comments)
            pending_comments = []


def _iter_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Yield blocks of numbered `lines`. A blank line, comment or quoted translation ends one."""
    for is_non_empty, run in groupby(enumerate(lines, 1), lambda pair: bool(pair[1])):
        block: Block = []
        for line_number, line in run if is_non_empty else ():
            block.append((line_number, line))
            if line.startswith("#") or (
                len(block) > 2 and _QUOTED_TRANSLATION_PATTERN.fullmatch(line)
            ):
                yield block
                block = []
        if block:
            yield block


def _parse_example(block: Block, must_align: bool = True) -> dict[str, Any] | None:
    """Return the IGT fields of `block`, or None if it is not an interlinear example.

    With `must_align`, it must also have a gloss line that aligns with its morphemes.
    """
    lines = [line for _, line in block]
    number_match = _EXAMPLE_NUMBER_PATTERN.match(lines[0])
    lines = list(filter(None, [lines[0][number_match.end() if number_match else 0 :], *lines[1:]]))
    if len(lines) not in (3, 4):
        return None
    *text, morphemes, glosses, translation = lines
    morphemes, glosses = normalize_notation(morphemes, glosses)
    quoted = _QUOTED_TRANSLATION_PATTERN.fullmatch(translation)
    is_glossed = has_grams([glosses]) or quoted or ("-" in morphemes and "-" in glosses)
    is_aligned = compute_alignment_ratio([morphemes], [glosses]) and not compute_similarity_ratio(
        [morphemes], [glosses]
    )
    if must_align and not (is_glossed and is_aligned):
        return None
    return {
        "id": "".join(filter(None, number_match.groups())) or None if number_match else None,
        "text": text[0] if text else None,
        "morphemes": morphemes,
        "glosses": glosses,
        "translation": quoted[1] + (quoted[2] or "") if quoted else translation,
    }


FORMAT = Format(
    name="unmarked", suffixes=(), read=read, syntax="markers", default_output_format=NAME
)
