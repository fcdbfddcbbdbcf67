"""Revise a row's lists of forms and glosses, preserving the items that an edit does not affect."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...record.igt import IGT
from ...record.leipzig import UNGLOSSED, Word, is_punctuation
from ...record.operations import diff_words
from ...record.sequence_diff import Run, match_forms
from ..common.cells import HYPHEN, Cell, Granularity, SurfaceFormIndex, TieredWord, build_word_cells
from ..common.cells.revising import regloss_cells, respell_cell
from ..common.cells.rows import is_joined
from ..common.cells.segments import Segment, join_segments, split_forms, split_segments
from ..common.cells.word import split_delimiters
from .dependants import Span
from .example_row import NO_ITEM, ExampleRow
from .payload import Unit


class TableConventions:
    """How the rows of a table spell their analyses. `list_words` is called on first use."""

    def __init__(self, list_words: Callable[[], Sequence[TieredWord]]) -> None:
        self._list_words = list_words

    @cached_property
    def _statistics(self) -> tuple[SurfaceFormIndex, bool]:
        words = self._list_words()
        return SurfaceFormIndex(words), _count_affix_votes(words) > 0

    @property
    def spellings(self) -> SurfaceFormIndex:
        """The most frequent spelling of each gloss."""
        return self._statistics[0]

    @property
    def has_affix_cells(self) -> bool:
        """Whether most affixes are separate items, as in `ev`, `-den`."""
        return self._statistics[1]


class Revision(NamedTuple):
    """A row's analysis after an edit."""

    cells: list[Cell]
    """Each item's form and gloss, including those of placeholders."""
    word_sizes: list[int]
    """The number of items of each word."""
    spans: dict[Unit, list[Span]]
    """The correspondence between the old and the new units, for realigning dependent columns."""


class RowReviser:
    """Builds the Revision of `row`.

    can_merge: Returns whether the adjacent items at two indices may become one.
    """

    def __init__(
        self, row: ExampleRow, conventions: TableConventions, can_merge: Callable[[int, int], bool]
    ) -> None:
        self._row, self._conventions, self._can_merge = row, conventions, can_merge
        self._old_words = row.list_editable_words()

    @cached_property
    def _has_affix_cells(self) -> bool:
        votes = _count_affix_votes(self._old_words) if self._row.has_forms else 0
        return votes > 0 if votes else self._conventions.has_affix_cells

    def revise(self, new: IGT) -> Revision:
        """Return the items for the aligned record `new`."""
        runs = list(diff_words(self._row.igt, new))
        word_cells = [cells for run in runs for cells in self._revise_run(run, new)]
        runs = _attach_deletions(runs)
        used_indices = {cell.column_index for word in self._old_words for cell in word.cells}
        placeholders = [
            cell for cell in self._row.raw_cells if cell.column_index not in used_indices
        ]
        # A placeholder precedes the first item that continues an item after it.
        entries: list[tuple[int, int | None, Cell]] = [
            (cell.column_index or 0, None, cell) for cell in placeholders
        ]
        position = -1
        for word_index, cells in enumerate(word_cells):
            for cell in cells:
                position = max(
                    position, position if cell.column_index is None else cell.column_index
                )
                entries.append((position, word_index, cell))
        entries.sort(key=lambda entry: entry[0])
        forms_by_word: list[dict[int, str]] = [{} for _ in word_cells]
        cell_spans = []
        for index, (position, owner_index, cell) in enumerate(entries):
            if owner_index is None:
                cell_spans.append(Span({position: cell.form}, {index: cell.form}))
            else:
                forms_by_word[owner_index][index] = cell.form.strip()
        for run in runs:
            old_cells = [cell for index in run.old for cell in self._old_words[index].cells]
            new_forms = {
                entry_index: form
                for index in run.new
                for entry_index, form in forms_by_word[index].items()
            }
            cell_spans.append(Span(self._claim_forms(old_cells, used_indices), new_forms))
        spans: dict[Unit, list[Span]] = {"cell": cell_spans}
        spans |= self._build_word_spans(runs, new)
        return Revision([cell for *_, cell in entries], list(map(len, word_cells)), spans)

    def _claim_forms(self, cells: Sequence[Cell], unclaimed: set[int | None]) -> dict[int, str]:
        """Return the forms of `cells` by index. An item that holds several words counts once."""
        forms = {
            cell.column_index or 0: cell.form for cell in cells if cell.column_index in unclaimed
        }
        unclaimed.difference_update(forms)
        return forms

    def _build_word_spans(self, runs: Sequence[Run], new: IGT) -> dict[Unit, list[Span]]:
        old_forms = self._row.list_unit_forms("word")
        if len(old_forms) != len(self._old_words):
            return {}
        new_forms = [word.form for word in new.words]
        old_morphs, new_morphs = _number_morphs(old_forms), _number_morphs(new_forms)
        spans: dict[Unit, list[Span]] = {"word": [], "morph": []}
        for old_indices, new_indices, _ in runs:
            spans["word"].append(
                Span(
                    {index: old_forms[index] for index in old_indices},
                    {index: new_forms[index] for index in new_indices},
                )
            )
            spans["morph"].append(
                Span(
                    dict(morph for index in old_indices for morph in old_morphs[index]),
                    dict(morph for index in new_indices for morph in new_morphs[index]),
                )
            )
        return spans

    def _revise_run(self, run: Run, new: IGT) -> list[list[Cell]]:
        old_words, words = (
            [self._old_words[index] for index in run.old],
            [new.words[index] for index in run.new],
        )
        if run.is_equal and (cells := self._regloss_word(old_words[0], words[0])):
            return [cells]
        old_cells = [cell for word in old_words for cell in word.cells]
        old_morphs = [(form, cell) for cell in old_cells for form in split_forms(cell.form)]
        segments = [split_segments(word.form, word.gloss) for word in words]
        new_forms = [segment.form for word_segments in segments for segment in word_segments]
        matches = match_forms([form for form, _ in old_morphs], new_forms)
        origins = ([old_morphs[index][1] for index in match.old_indices] for match in matches)
        word_cells = [
            self._build_cells(
                word, word_segments, [next(origins) for _ in word_segments], old_words
            )
            for word, word_segments in zip(words, segments, strict=True)
        ]
        if word_cells and old_cells and word_cells[0][0].column_index is None:
            word_cells[0][0] = word_cells[0][0]._replace(column_index=old_cells[0].column_index)
        return word_cells

    def _regloss_word(self, old: TieredWord, word: Word) -> list[Cell] | None:
        """Return the items of `old` with the glosses of `word`, if it has the same morphemes."""
        raw_cells = self._row.raw_cells
        if not raw_cells or old.line_word.form != word.form:
            return None
        word_raw_cells = [raw_cells[cell.column_index or 0] for cell in old.cells]
        is_unglossed = not any(cell.gloss.strip() for cell in old.cells)
        if old.line_word.gloss == word.gloss and not (is_unglossed and not self._row.glosses):
            return word_raw_cells
        for spellings in self._iter_spellings():
            cells = regloss_cells(old, word, spellings)
            if cells and (word.punctuation or self._is_read_as(cells, old.granularity, word)):
                return [
                    raw_cell if cell == old_cell else raw_cell._replace(gloss=cell.gloss)
                    for raw_cell, old_cell, cell in zip(
                        word_raw_cells, old.cells, cells, strict=True
                    )
                ]
        return None

    def _iter_spellings(self) -> Iterator[SurfaceFormIndex]:
        """Yield the table's spellings, and then the record's for a word that those would break."""
        yield self._conventions.spellings
        yield self._conventions.spellings.without_spellings()

    def _is_read_as(self, cells: Sequence[Cell], granularity: Granularity, word: Word) -> bool:
        texts = (text for cell in cells for text in (cell.form, cell.gloss))
        if self._row.separator == " " and any(" " in text.strip() for text in texts):
            return False
        return TieredWord(tuple(cells), granularity).line_word[:2] == (word.form, word.gloss)

    def _build_cells(
        self,
        word: Word,
        segments: Sequence[Segment],
        origins: Sequence[Sequence[Cell]],
        old_words: Sequence[TieredWord],
    ) -> list[Cell]:
        """Return the items of `word`. `origins` has the old items that each segment continues."""
        start = next((cells[0].column_index for cells in origins if cells), None)
        if word.punctuation:
            return [Cell(word.form, word.gloss, column_index=start)]
        cells = list(self._divide_word(word, segments, origins, old_words))
        old_cells = [cell for old in old_words for cell in old.cells]
        if not self._row.raw_cells:
            old_cells += [Cell("", gloss) for gloss in self._row.glosses]
        granularity = old_words[0].granularity if old_words else Granularity.WORD
        respelled = [respell_cell(cell, old_cells, self._conventions.spellings) for cell in cells]
        candidates = (
            items for items in (respelled, cells) if self._is_read_as(items, granularity, word)
        )
        return next(candidates, [Cell(word.form, word.gloss, column_index=start)])

    def _divide_word(
        self,
        word: Word,
        segments: Sequence[Segment],
        origins: Sequence[Sequence[Cell]],
        old_words: Sequence[TieredWord],
    ) -> Iterator[Cell]:
        """Yield an item for each run of `segments` between the boundaries that the row needs."""
        affix_cells = build_word_cells(word, Granularity.AFFIX, SurfaceFormIndex())
        start, prefix = 0, segments[0].before
        for index in range(1, len(segments) + 1):
            left = [cell for cells in origins[start:index] for cell in cells]
            suffix, next_prefix = segments[index - 1].after, ""
            if index < len(segments):
                right = origins[index]
                if not self._is_item_boundary(left, right, old_words):
                    continue
                is_prefix = (
                    len(affix_cells) == len(segments) and affix_cells[index - 1].delimiters[1]
                )
                if left and right and left[-1] != right[0]:
                    has_suffix = bool(left[-1].delimiters[1])
                    has_prefix = bool(right[0].delimiters[0]) or not has_suffix
                else:
                    has_suffix, has_prefix = bool(is_prefix), not is_prefix
                suffix, next_prefix = suffix * has_suffix, suffix * has_prefix
            form, gloss = join_segments(segments[start:index])
            if self._has_gloss_separators(left) or (start, index) == (0, len(segments)):
                gloss = prefix + gloss + suffix
            yield Cell(
                prefix + form + suffix, gloss, column_index=left[0].column_index if left else None
            )
            start, prefix = index, next_prefix

    def _is_item_boundary(
        self, left: Sequence[Cell], right: Sequence[Cell], old_words: Sequence[TieredWord]
    ) -> bool:
        """Return whether the morphs that continue `left` and `right` are in separate items."""
        if self._has_affix_cells:
            return True
        if not (left and right) or left[-1].column_index == right[0].column_index:
            return False
        is_same_word = any(left[-1] in old.cells and right[0] in old.cells for old in old_words)
        left_index, right_index = left[-1].column_index or 0, right[0].column_index or 0
        is_adjacent = right_index == left_index + 1
        return is_same_word or not (is_adjacent and self._can_merge(left_index, right_index))

    def _has_gloss_separators(self, old_cells: Sequence[Cell]) -> bool:
        """Return whether the gloss that replaces those of `old_cells` repeats its separators."""
        affixes = [cell for cell in old_cells if any(cell.delimiters) and cell.gloss.strip()]
        if affixes:
            return any(Cell(affixes[0].gloss).delimiters)
        return self._conventions.spellings.has_delimited_glosses


def fill_glosses(cells: Sequence[Cell], row: ExampleRow) -> list[str]:
    """Return the gloss item of each of `cells`. An empty item that `row` already had stays."""
    is_new_list = len(row.glosses) != len(row.forms) or row.separator == " "
    glosses = []
    for cell in cells:
        if cell.gloss or (cell in row.raw_cells and not is_new_list):
            glosses.append(cell.gloss)
        elif row.is_placeholder(cell):
            glosses.append(cell.form)
        else:
            glosses.append(NO_ITEM if is_punctuation(cell.form) else UNGLOSSED)
    return glosses


def _count_affix_votes(words: Sequence[TieredWord]) -> int:
    """Return the number of hyphens between items minus the number of items that contain one."""
    pairs = (pair for word in words for pair in pairwise(word.cells))
    separate_count = sum(is_joined(left.form, right.form, HYPHEN) for left, right in pairs)
    return separate_count - sum(
        HYPHEN in split_delimiters(cell.form)[1] for word in words for cell in word.cells
    )


def _attach_deletions(runs: Sequence[Run]) -> list[Run]:
    """Merge each run that only deletes words into its predecessor, or else into its successor."""
    merged: list[Run] = []
    for run in runs:
        if merged and not (run.new and merged[-1].new):
            old, new, _ = merged.pop()
            run = Run(range(old.start, run.old.stop), range(new.start, run.new.stop), False)
        merged.append(run)
    return merged


def _number_morphs(word_forms: Sequence[str]) -> list[list[tuple[int, str]]]:
    """Return the index in the sentence and the form of each morph of each word."""
    numbered, count = [], 0
    for morphs in map(split_forms, word_forms):
        numbered.append(list(enumerate(morphs, count)))
        count += len(morphs)
    return numbered
