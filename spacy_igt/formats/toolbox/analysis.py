"""Apply an edit's morphemes, glosses and parts of speech to the grids of a record."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...record.igt import IGT
from ...record.leipzig import (
    SEPARATORS,
    UNAMBIGUOUS_BOUNDARY,
    UNAMBIGUOUS_SEPARATORS,
    UNGLOSSED,
    UNKNOWN,
    Word,
    is_punctuation,
    is_unanalysed,
)
from ...record.operations import SentenceEdit, diff_words
from ...record.pos import get_pos_tags
from ...record.sequence_diff import Run, diff_spellings
from ...record.status import AnnotationStatus
from ...record.wordforms import extract_letters
from ..common.cells import Granularity, TieredWord, build_word_cells
from ..common.cells.revising import regloss_cells
from .conventions import FileConventions, FileSpellings, infer_granularity
from .grid import Column, Grid, Level
from .record import Record, join_affixes
from .restructuring import Restructurer
from .values import copy_delimiters


class AnalysisEditor:
    """Changes `grids`, whose words are `cell_words`, to hold the words of `edit.new`."""

    def __init__(
        self,
        record: Record,
        grids: Sequence[Grid],
        cell_words: Sequence[TieredWord],
        edit: SentenceEdit,
        conventions: FileConventions,
    ) -> None:
        self._grids, self._cell_words, self._conventions = grids, cell_words, conventions
        self._markers, self._edit, self._old, self._new = record.markers, edit, edit.old, edit.new
        self._old_words = [word for grid in grids for word in grid.words]
        self._levels = {marker: level for grid in grids for marker, level in grid.levels.items()}
        morph_lines = (item for grid in grids for item in grid.levels.items())
        self._levels |= {marker: level for marker, level in morph_lines if level is Level.MORPH}
        self._levels |= {self._markers[role]: Level.MORPH for role in ("morphemes", "glosses")}
        self._is_parallel = not edit.old.problem and len(edit.old.words) == len(cell_words)
        self._has_glosses = self._new.is_glossed or any(
            UNKNOWN in word.gloss for word in self._new.words
        )
        self._restructured_indices: set[int] = set()
        self._added_indices: list[int] = []
        # If cells of the tag line have run together, the record's tags are on the wrong words.
        has_same_tags = _list_tag_segments(edit.old) == _list_tag_segments(edit.new)
        self._keeps_shifted_tags = has_same_tags and self._has_shifted_tags()

    def apply(self) -> None:
        """Update the columns, words and levels of every grid."""
        old_forms = [[column.form for column in grid.columns] for grid in self._grids]
        words: list[list[Column]] = []
        for run in self._pair_words():
            if len(run.old) == len(run.new) == 1 and self._set_glosses(run.old[0], run.new[0]):
                words.append(self._old_words[run.old[0]])
            else:
                words += self._replace_words(run, words[-1][0].block_index if words else 0)
                self._restructured_indices.update(run.new)
                untagged = [index for index in run.new if not self._get_tag(words[index])]
                self._added_indices += untagged[: max(len(run.new) - len(run.old), 0)]
                if words and not run.new:
                    self._attach_punctuation(run.old, words[-1][0])
        self._distribute_columns(words)
        self._set_tags(words)
        new_words = iter(self._new.words)
        for grid, forms in zip(self._grids, old_forms, strict=True):
            self._complete_lines(grid, [next(new_words) for _ in grid.words], forms)

    def _pair_words(self) -> Iterator[Run]:
        """Yield runs that cover the old and new words. Runs of equal length have one word each."""
        if self._is_parallel:
            runs = list(diff_words(self._old, self._new))
        else:
            old_forms = [word.line_word.form for word in self._cell_words]
            sides = old_forms, [word.form for word in self._new.words]
            runs = diff_spellings(
                *([extract_letters(form) or form for form in side] for side in sides)
            )
        for run in runs:
            if len(run.old) != len(run.new):
                yield run
            else:
                pairs = zip(run.old, run.new, strict=True)
                yield from (
                    Run(range(old_index, old_index + 1), range(new_index, new_index + 1), True)
                    for old_index, new_index in pairs
                )

    def _get_spellings(self, grid: Grid) -> FileSpellings:
        allow_respelling = grid.is_padded and not self._old.problem
        return FileSpellings(self._conventions, allow_respelling=allow_respelling)

    def _set_glosses(self, old_index: int, new_index: int) -> bool:
        """Give an old word the glosses of a new one. Return False if their morphemes differ."""
        word, cell_word = self._old_words[old_index], self._cell_words[old_index]
        new_word, grid = self._new.words[new_index], self._grids[word[0].block_index]
        if not grid.block.is_analysed and len(new_word.morphemes) > 1 and self._new.is_segmented:
            return False  # The hyphens of a written word are not columns yet.
        old_word = self._old.words[old_index] if self._is_parallel else cell_word.line_word
        is_same = (old_word.form, old_word.gloss) == (new_word.form, new_word.gloss)
        if is_same and grid.block.get_line("glosses") and not grid.block.error:
            return True
        cells = regloss_cells(cell_word, new_word, self._get_spellings(grid))
        # A gloss can change how its form is read: a hyphen may become a boundary.
        if not cells or cell_word._replace(cells=tuple(cells)).line_word.form != new_word.form:
            return False
        for column, cell in zip(word, cells, strict=True):
            column.set_text(self._markers["glosses"], cell.gloss)
        return True

    def _replace_words(self, run: Run, default_block_index: int) -> list[list[Column]]:
        old_words = [self._old_words[index] for index in run.old]
        new_words = [self._new.words[index] for index in run.new]
        block_index = old_words[0][0].block_index if old_words else default_block_index
        grid = self._grids[block_index]
        granularity = infer_granularity(grid.block.groups) if grid.block.is_analysed else None
        granularity = (
            (granularity or self._conventions.granularity)
            if self._new.is_segmented
            else Granularity.WORD
        )
        replaced = [self._old.words[index] for index in run.old] if self._is_parallel else []
        restructurer = Restructurer(
            markers=self._markers,
            levels=self._levels,
            has_delimited_glosses=self._conventions.has_delimited_glosses,
            allow_spaces=grid.is_padded,
            has_new_tags="pos" in self._edit.changed_lines,
            has_unsegmented_word=not (self._new.is_segmented and grid.block.get_line("morphemes"))
            or any(word.status is AnnotationStatus.UNSEGMENTED for word in (*replaced, *new_words)),
        )
        cells = [
            build_word_cells(word, granularity, self._get_spellings(grid)) for word in new_words
        ]
        for left, right in pairwise(old_words if new_words else ()):
            self._move_word_cells_left(left[-1], right[0])
        return restructurer.replace_words(old_words, cells, block_index)

    def _move_word_cells_left(self, left: Column, right: Column) -> None:
        """Move the word-level cells between two columns to `left`, so that they stay in order."""
        columns = [column for grid in self._grids for column in grid.columns]
        for column in columns[columns.index(left) + 1 : columns.index(right)]:
            for marker in [name for name in column.cells if self._levels[name] is Level.WORD]:
                text = column.cells.pop(marker).text
                left.set_text(marker, f"{left.get_text(marker)} {text}".lstrip())

    def _attach_punctuation(self, old_indices: range, column: Column) -> None:
        """Append to the text in `column` the written punctuation that the analysis omits."""
        for first, *_ in (self._old_words[index] for index in old_indices):
            texts = {marker: cell.text for marker, cell in first.cells.items()}
            is_written = all(self._levels[marker] is Level.WORD for marker in texts)
            is_adjacent = first.block_index == column.block_index
            is_new = not self._grids[column.block_index].block.is_analysed
            if not (
                is_new and is_written and is_adjacent and is_punctuation("".join(texts.values()))
            ):
                return
            for marker, text in texts.items():
                column.set_text(marker, f"{column.get_text(marker)} {text}".lstrip())
            first.cells.clear()

    def _distribute_columns(self, words: Sequence[list[Column]]) -> None:
        """Give each grid its `words`, with the columns that are in no word in their old order."""
        old_columns = [column for grid in self._grids for column in grid.columns]
        ranks = {column: rank for rank, column in enumerate(old_columns)}
        word_columns = {column for word in words for column in word}
        others = [
            old_column
            for old_column in reversed(old_columns)
            if old_column not in word_columns and (old_column.form or old_column.cells)
        ]
        # A block that kept only its text would be read as more words.
        block_indices = sorted({word[0].block_index for word in words})
        for column in (
            old_column
            for old_column in others
            if block_indices and old_column.block_index not in block_indices
        ):
            position = max(bisect_left(block_indices, column.block_index) - 1, 0)
            column.move_to_block(block_indices[position])
        for grid in self._grids:
            grid.words, grid.columns = [], []
        for word in words:
            grid = self._grids[word[0].block_index]
            grid.words.append(word)
            rank = next((ranks[column] for column in word if column in ranks), -1)
            for column in word:
                while others and ranks[others[-1]] < ranks.get(column, rank):
                    other = others.pop()
                    if other.block_index > column.block_index:  # It is inside a joined word.
                        other.move_to_block(column.block_index)
                    self._grids[other.block_index].columns.append(other)
                grid.columns.append(column)
        for other in reversed(others):
            self._grids[other.block_index].columns.append(other)
        for grid in self._grids:
            first_start = grid.columns[0].start if grid.columns else 0
            if first_start and not grid.block.get_line("morphemes", "words", "text")[:1].isspace():
                for column in grid.columns:  # Its first word has moved to the previous block.
                    column.start = column.start and column.start - first_start

    def _has_shifted_tags(self) -> bool:
        """Return whether the old record gives a word another tag than its columns hold."""
        tags = get_pos_tags(self._old) if self._is_parallel else None
        pairs = zip(self._old_words, tags or (), strict=False)
        is_aligned = all(self._markers["pos"] not in grid.unaligned_lines for grid in self._grids)
        return is_aligned and any(
            tag.text and tag.text != self._get_tag(word) for word, tag in pairs
        )

    def _get_tag(self, word: Sequence[Column]) -> str:
        texts = (column.get_text(self._markers["pos"]) for column in word)
        return join_affixes(" ".join(filter(None, texts)))

    def _set_tags(self, words: Sequence[list[Column]]) -> None:
        """Write the tags of the new record under those of `words` that have other tags."""
        marker, is_changed = self._markers["pos"], "pos" in self._edit.changed_lines
        tags = get_pos_tags(self._new) if self._new.pos else None
        if tags is None or not (is_changed or (self._is_parallel and get_pos_tags(self._old))):
            return
        if self._keeps_shifted_tags:
            for index in self._added_indices:
                words[index][0].set_text(marker, UNGLOSSED)
            return
        self._levels.setdefault(marker, Level.MORPH)
        for grid in self._grids:
            if marker in grid.unaligned_lines and (is_changed or self._restructured_indices):
                del grid.unaligned_lines[marker]
                is_changed = True
        for index, (word, tag) in enumerate(zip(words, tags, strict=True)):
            if not (is_changed or index in self._restructured_indices):
                continue
            text = tag.text or ("" if self._new.words[index].punctuation else UNGLOSSED)
            if text and text != self._get_tag(word):
                for column, cell_text in zip(word, _divide_tag(text, word), strict=True):
                    column.set_text(marker, cell_text)

    def _complete_lines(self, grid: Grid, words: Sequence[Word], old_forms: list[str]) -> None:
        """Give `grid` a morpheme or gloss cell in every column, or in none if it needs no line."""
        block, new = grid.block, self._new
        morphemes, glosses = self._markers["morphemes"], self._markers["glosses"]
        has_glosses = self._has_glosses and (
            block.get_line("glosses")
            or any(word.is_glossed or UNKNOWN in word.gloss for word in words)
        )
        is_as_written = old_forms == [column.form for column in grid.columns] and (
            self._old.is_segmented if block.is_analysed else all(map(is_unanalysed, words))
        )
        has_morphemes = new.is_segmented and (
            block.get_line("morphemes") or not is_as_written or all(map(is_unanalysed, new.words))
        )
        keeps_placeholders = "glosses" not in self._edit.changed_lines and block.get_line("glosses")
        word_columns = {column for word in grid.words for column in word}
        for column in grid.columns:
            if not has_morphemes or morphemes not in column.cells:
                column.set_text(morphemes, column.form if has_morphemes else "")
            if not (has_glosses or keeps_placeholders):
                column.set_text(glosses, "")
            elif column not in word_columns and not block.get_line("glosses"):
                column.set_text(glosses, column.form)
        grid.unaligned_lines.pop(morphemes, None)
        grid.unaligned_lines.pop(glosses, None)
        used_markers = {marker for column in grid.columns for marker in column.cells}
        for marker, level in self._levels.items():
            if marker in used_markers or marker in grid.field_indices:
                grid.levels.setdefault(marker, level)


def _list_tag_segments(record: IGT) -> list[str]:
    segments = re.split(rf"[{UNAMBIGUOUS_SEPARATORS}\s.]+", record.pos or "")
    return [segment for segment in segments if segment != UNGLOSSED]


def _divide_tag(tag: str, word: Sequence[Column]) -> list[str]:
    """Return the cells for `tag`: a segment per morph if the counts match, or else one cell."""
    segments = UNAMBIGUOUS_BOUNDARY.split(tag)[::2]
    morphs = [column for column in word if column.form.strip(SEPARATORS)]
    if len(segments) != len(morphs) or len(word) == 1:
        return [tag] + [""] * (len(word) - 1)
    texts = {
        column: copy_delimiters(segment, column.form)
        for column, segment in zip(morphs, segments, strict=True)
    }
    cells = [texts.get(column, column.form) for column in word]
    if join_affixes(" ".join(cells)) == tag:
        return cells
    # The forms have no delimiters, or others than the tag's.
    remaining = iter(re.findall(f"[{UNAMBIGUOUS_SEPARATORS}]?[^{UNAMBIGUOUS_SEPARATORS}]*", tag))
    return [next(remaining) if column in texts else "" for column in word]
