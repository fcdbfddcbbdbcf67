"""Read a CoNLL-U file as records."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ...record.igt import AUTO_LINES, IGT
from ...record.provenance.checksums import Tag, encode_tags
from ...record.source import SourceInfo
from ...util.files import read_lines
from ..common.base import ReadOptions, group_extras
from ..common.cells import build_record_from_words
from ..common.markers import BOM
from .block import DEPS, FEATS, FORM, HEAD, ID, LEMMA, UNSPECIFIED, UPOS, Block, Row
from .groups import (
    MORPHEME_GLOSS_KEY,
    SEGMENTATION_KEY,
    STRUCTURE_KEYS,
    TAG_KEY,
    WORD_GLOSS_KEY,
    find_gloss_key,
    group_rows,
    read_group_tags,
    read_words,
)
from .payload import NAME, Payload
from .tiers import DOCUMENT_KEY, UNALIGNED_KEYS, select_translation_key

_FIRST_ROW_PATTERN = re.compile(r"^1(?:-\d+)?(?:\t[^\t\n]*){9}$", re.MULTILINE)
_SPEAKER_KEYS = ("speaker_id", "speaker")
_READ_COMMENTS = frozenset(
    ["text", "sent_id", DOCUMENT_KEY, *_SPEAKER_KEYS, *AUTO_LINES, *UNALIGNED_KEYS.values()]
)
_READ_ATTRIBUTES = frozenset(
    key.lower() for key in (SEGMENTATION_KEY, MORPHEME_GLOSS_KEY, TAG_KEY, *STRUCTURE_KEYS)
)


def matches_file(path: Path, head: str) -> bool:
    """Return whether the file at `path`, whose text starts with `head`, is CoNLL-U."""
    return path.suffix.lower() == ".conllu" or _FIRST_ROW_PATTERN.search(head) is not None


def read_records(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each sentence of the file at `path`."""
    blocks = [
        (line_number, raw, Block(raw))
        for line_number, raw in _split_blocks(read_lines(path, options.encoding))
    ]
    key_counts = Counter(key for *_, block in blocks for key in block.get_comments())
    translation_key = select_translation_key(path, options, key_counts)
    language = "".join(re.findall(r"^text[_\[]([a-z]{2,3})\]?$", translation_key))
    document = None
    for line_number, raw, block in blocks:
        document = block.get_comments().get(DOCUMENT_KEY, document) or None
        source = SourceInfo(
            format=NAME,
            location=f"{path}:{line_number}",
            encoding=options.encoding,
            tiers={"translation_tier": translation_key},
            translation_language=language or None,
            extras=group_extras(_iter_unread_values(block, _READ_COMMENTS | {translation_key})),
            has_word_tier=True,
            payload=Payload(raw=raw),
        )
        yield build_record(block, translation_key, document=document, source=source)


def build_record(block: Block, translation_key: str, **fields: Any) -> IGT:
    """Return the record that `block` holds. `fields` are further keywords for IGT."""
    comments = block.get_comments()
    fields |= {name: comments.get(name) for name in AUTO_LINES}
    fields |= {"translation": comments.get(translation_key) or None, "id": comments.get("sent_id")}
    fields["speaker"] = next(filter(None, map(comments.get, _SPEAKER_KEYS)), None)
    if error := block.find_syntax_error():
        return IGT(text=comments.get("text", ""), fault=error, **fields)
    unaligned: dict[str, Any] = {name: comments.get(key) for name, key in UNALIGNED_KEYS.items()}
    groups = [(group, read_words(group)) for group in group_rows(block.word_rows)]
    words = [word for _, group_words in groups for word in group_words]
    if any(unaligned.values()) or not words:
        text = comments.get("text", None if unaligned["morphemes"] else "")
        record = IGT(text=text, **unaligned, **fields)
    else:
        tags = [Tag(tag) for group, words in groups for tag in read_group_tags(group, len(words))]
        record = build_record_from_words(
            words, comments.get("text"), pos=encode_tags(tags)["pos"], **fields
        )
    lacks_checksums = record.auto_crc is None and (record.auto_glosses or record.auto_morphemes)
    return replace(record, auto_crc="") if lacks_checksums else record


def _split_blocks(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each sentence's first line number and its text, with the blank lines after it."""
    block, start = "", 0
    for is_blank, run in groupby(
        enumerate(lines, 1), lambda pair: not pair[1].removeprefix(BOM).strip()
    ):
        numbers, texts = zip(*run, strict=True)
        if start and not is_blank:
            yield start, block
            block = ""
        block, start = block + "".join(texts), start if is_blank else numbers[0]
    if start:
        yield start, block


def _iter_unread_values(block: Block, read_keys: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield a name and a value for everything in `block` that is on none of its record's lines."""
    for key, value in block.get_comments().items():
        if key not in read_keys:
            yield f"the comment '{key}'", value or key
    for row in () if block.find_syntax_error() else block.rows:
        if not row.is_word:
            name = "multiword tokens" if "-" in row.cells[ID] else "empty nodes"
            yield name, f"{row.cells[ID]} {row.cells[FORM]}"
        yield from _iter_unread_cells(row)


def _iter_unread_cells(row: Row) -> Iterator[tuple[str, str]]:
    cells = row.cells
    if set(dependency := cells[HEAD : DEPS + 1]) != {UNSPECIFIED}:
        yield "dependencies", " ".join(dependency)
    if cells[LEMMA] != UNSPECIFIED:
        yield "lemmas", cells[LEMMA]
    # The `pos` line may have the same tag, but cannot say that it is a universal one.
    for name, column in ("UPOS", UPOS), ("FEATS", FEATS):
        if cells[column] != UNSPECIFIED:
            yield f"the {name} column", f"{name}={cells[column]}"
    for key, value in row.iter_attributes():
        is_gloss = key.lower() == WORD_GLOSS_KEY.lower() and find_gloss_key(row) == WORD_GLOSS_KEY
        if not (row.is_word and (is_gloss or key.lower() in _READ_ATTRIBUTES)):
            yield f"the MISC key '{key}'", f"{key}={value}"
