"""A Toolbox file's conventions, each inferred from a sample of its records when first needed."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from ...record.leipzig import SEPARATORS, UNAMBIGUOUS_BOUNDARY
from ...util.collections import CACHE_SIZE
from ..common.cells import Granularity, SurfaceFormIndex
from ..common.cells.rows import CellGroup
from ..common.cells.word import split_delimiters
from . import columns
from .grid import Grid, Level, build_columns, find_unread_lines, get_line
from .payload import parse_payload
from .record import Record

_SAMPLE_SIZE = 40
_MIN_ALIGNED_RATIO = 0.7
# Without padding, a free translation may have one word for each column by chance.
_MIN_UNPADDED_COUNT = 3


class FileConventions:
    """How the records with `payloads` lay out their blocks and spell their glosses."""

    def __init__(self, payloads: Sequence[Mapping[str, Any]], markers: Mapping[str, str]) -> None:
        self._payloads, self._markers = payloads, markers
        self.get_level = lru_cache(CACHE_SIZE)(self._infer_level)
        self.get_spelling = lru_cache(CACHE_SIZE)(self._find_spelling)

    @cached_property
    def _analysed_records(self) -> list[Record]:
        markers = "|".join(re.escape(self._markers[role]) for role in ("morphemes", "glosses"))
        return self._sample_records(re.compile(rf"\\(?i:{markers})(?:@\S*)?[ \t]+\S"))

    @cached_property
    def is_padded(self) -> bool:
        """Whether blocks are aligned with spaces. True if the file has no evidence."""
        blocks = [block for record in self._analysed_records for block in record.blocks]
        votes = Counter(
            columns.is_padded(*block.lines.values())
            for block in blocks
            if block.is_analysed and sum(map(len, block.groups)) > 1
        )
        return 2 * votes[True] >= votes[False]

    @cached_property
    def granularity(self) -> Granularity:
        """WORD if a word's morphemes share a cell, and otherwise AFFIX."""
        blocks = (block for record in self._analysed_records for block in record.blocks)
        groups = [group for block in blocks if block.is_analysed for group in block.groups]
        return infer_granularity(groups) or Granularity.AFFIX

    @cached_property
    def has_delimited_glosses(self) -> bool:
        """Whether a gloss repeats the affix delimiters of its form."""
        return SurfaceFormIndex(
            word for record in self._analysed_records for word in record.words
        ).has_delimited_glosses

    def _find_spelling(self, gloss: str) -> str:
        """Return the most frequent spelling of `gloss`, such as `come out` for `come.out`."""
        segments = gloss.split(".")
        if len(segments) < 2 or not all(segments):
            return gloss
        pattern = re.compile(f"[{SEPARATORS} .]+".join(map(re.escape, segments)))
        raw_texts = (payload["raw"] for payload in self._payloads if segments[0] in payload["raw"])
        if all(match == gloss for raw in raw_texts for match in pattern.findall(raw)):
            return gloss
        words = (word for record in self._sample_records(pattern) for word in record.words)
        return SurfaceFormIndex(words).spell_gloss(gloss)

    def _infer_level(self, marker: str) -> Level | None:
        """Return the level of the lines with `marker`, or None if most are not aligned."""
        pattern = re.compile(rf"\\(?i:{re.escape(marker)})(?:@\S*)?[ \t]+\S")
        votes: Counter[str] = Counter()
        for record in self._sample_records(pattern):
            for block, indices in zip(record.blocks, find_unread_lines(record), strict=True):
                indices |= {
                    record.markers[role]: index for role, index in block.field_indices.items()
                }
                if marker in indices and (line := get_line(record.fields[indices[marker]])):
                    votes.update(
                        _classify_line(build_columns(block, 0, record.measure, [line])[0], line)
                    )
        is_certain = votes["certain"] or votes["aligned"] >= _MIN_UNPADDED_COUNT
        if not is_certain or votes["aligned"] < _MIN_ALIGNED_RATIO * votes["total"]:
            return None
        return Level.WORD if votes["word"] > votes["morph"] else Level.MORPH

    def _sample_records(self, pattern: re.Pattern[str]) -> list[Record]:
        """Parse up to twice _SAMPLE_SIZE evenly spaced records whose text matches `pattern`."""
        payloads = [payload for payload in self._payloads if pattern.search(payload["raw"])]
        return list(map(parse_payload, payloads[:: max(len(payloads) // _SAMPLE_SIZE, 1)]))


class FileSpellings(SurfaceFormIndex):
    """Spellings that search the file only for the glosses that are requested.

    Without `allow_respelling`, each gloss is spelled as in the record, and so has no spaces.
    """

    def __init__(self, conventions: FileConventions, *, allow_respelling: bool) -> None:
        super().__init__()
        self._conventions, self._allow_respelling = conventions, allow_respelling
        self.has_delimited_glosses = conventions.has_delimited_glosses

    def spell_gloss(self, gloss: str) -> str:
        """Return the file's most frequent spelling of `gloss`."""
        return self._conventions.get_spelling(gloss) if self._allow_respelling else gloss


def infer_granularity(groups: Sequence[CellGroup]) -> Granularity | None:
    """Return the granularity of most polymorphemic words in `groups`, or None if it has none."""
    affix_count = sum(len(group) > 1 for group in groups)
    word_count = sum(
        len(group) == 1 and bool(UNAMBIGUOUS_BOUNDARY.search(split_delimiters(group[0].form)[1]))
        for group in groups
    )
    if not affix_count + word_count:
        return None
    return Granularity.AFFIX if affix_count >= word_count else Granularity.WORD


def _classify_line(grid: Grid, line: str) -> list[str]:
    """Return the votes that `line` casts in `FileConventions._infer_level`."""
    if len(grid.columns) < 2:
        return []
    tokens = columns.tokenize_line(line, grid.measure)
    starts, column_starts = (
        {start for start, _ in tokens},
        {column.start for column in grid.columns},
    )
    is_positioned = len(starts) > 1 and len(starts & column_starts) >= _MIN_ALIGNED_RATIO * len(
        starts
    )
    is_counted = len(tokens) in (len(grid.columns), len(grid.words))
    if not (is_counted or (is_positioned and grid.is_padded)):
        return ["total"]
    votes = ["total", "aligned"]
    boundaries = [UNAMBIGUOUS_BOUNDARY.findall(column.form) for column in grid.columns]
    has_same_boundaries = boundaries == [UNAMBIGUOUS_BOUNDARY.findall(token) for _, token in tokens]
    if (is_positioned and grid.is_padded) or (has_same_boundaries and any(boundaries)):
        votes.append("certain")
    if len(grid.words) < len(grid.columns):
        word_starts = {word[0].start for word in grid.words}
        is_by_word = starts <= word_starts if is_positioned else len(tokens) == len(grid.words)
        votes.append("word" if is_by_word else "morph")
    return votes
