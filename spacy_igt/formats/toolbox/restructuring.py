"""Replace the columns of words that are re-segmented, joined or split, and move their cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from operator import attrgetter

from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, is_gap, to_single_form, to_single_gloss
from ...record.sequence_diff import FormMatch, match_forms
from ..common.cells import HYPHEN, Cell
from ..common.cells.word import split_delimiters
from .grid import Column, GridCell, Level
from .values import copy_delimiters, divide_value, merge_values

Word = list[Column]


@dataclass(frozen=True, kw_only=True)
class Restructurer:
    """Builds the columns for new words from those of the words that they replace."""

    markers: Mapping[str, str]
    levels: Mapping[str, Level]
    """The level of every aligned line in the record."""
    has_delimited_glosses: bool
    allow_spaces: bool
    """Whether a cell may contain spaces, as it may in a padded block."""
    has_new_tags: bool
    """Whether the edit changes the parts of speech, so that a deleted form loses its own."""
    has_unsegmented_word: bool
    """Whether an old or new word is unsegmented, so that its cell may annotate several morphs."""

    def replace_words(
        self, old_words: Sequence[Word], new_words: Sequence[Sequence[Cell]], block_index: int
    ) -> list[Word]:
        """Return the columns of `new_words`, which reuse those of `old_words` that they continue.

        An old column that is not reused keeps only the cells that could not be moved.
        `block_index` is the block of a first word that continues no old column.
        """
        old_columns = [column for word in old_words for column in word]
        word_lines = self._remove_word_cells(old_words) if new_words else {}
        old_forms = ["".join(column.form for column in word) for word in old_words]
        word_starts = {word[0].block_index: word[0].start for word in reversed(old_words)}
        morphs = [
            candidate
            for word in old_words
            for candidate in word
            if split_delimiters(candidate.form)[1] or len(word) == 1
        ]
        cells = [cell for word in new_words for cell in word]
        matches = match_forms([column.form for column in morphs], [cell.form for cell in cells])
        sources = [
            None if match.primary_index is None else morphs[match.primary_index]
            for match in matches
        ]
        sizes = [len(word) for word in new_words]
        cells, connectors = _keep_delimiters(cells, sizes, sources, old_words)
        texts = self._compute_morph_cells(morphs, cells, matches, sources)
        for column in old_columns:
            if column not in connectors.values() and column not in sources:
                self._clear_column(column, is_moved=bool(cells) and column in morphs)
        words: list[Word] = []
        index = 0
        for size in sizes:
            word: Word = []
            for _ in range(size):
                column = sources[index] or Column("", block_index)
                column.form = cells[index].form
                for marker, values in texts.items():
                    column.set_text(marker, values[index])
                word += [connectors[index], column] if index in connectors else [column]
                index += 1
            block_index = next(
                (candidate.block_index for candidate in word if candidate.start is not None),
                block_index,
            )
            for column in word:
                column.move_to_block(block_index)
            words.append(word)
        _set_first_starts([column for word in words for column in word], word_starts)
        self._add_word_cells(word_lines, old_forms, words)
        return words

    def _clear_column(self, column: Column, *, is_moved: bool) -> None:
        """Remove the form of an old column that is not reused, and the cells that it loses."""
        roles = ["morphemes", "glosses", *(["pos"] if self.has_new_tags else [])]
        analysis = [self.markers[role] for role in roles]
        column.form = ""
        column.cells = {
            marker: cell
            for marker, cell in column.cells.items()
            if not is_moved
            and marker not in analysis
            and (split_delimiters(cell.text)[1] or self.levels[marker] is Level.WORD)
        }

    def _compute_morph_cells(
        self,
        morphs: Sequence[Column],
        cells: Sequence[Cell],
        matches: Sequence[FormMatch],
        sources: Sequence[Column | None],
    ) -> dict[str, list[str]]:
        """Return the text of each of `cells` on every morph-level line."""
        forms = [cell.form for cell in cells]
        texts = {
            marker: self._move_values(marker, morphs, forms, matches)
            for marker, level in self.levels.items()
            if level is Level.MORPH
        }
        texts[self.markers["morphemes"]] = forms
        texts[self.markers["glosses"]] = list(map(self._spell_gloss, cells, sources))
        return texts

    def _spell_gloss(self, cell: Cell, source: Column | None) -> str:
        """Return the gloss of `cell`, as it was typed in `source` if it is the same gloss."""
        old_gloss = source.get_text(self.markers["glosses"]) if source else ""
        core, old_core = split_delimiters(cell.gloss)[1], split_delimiters(old_gloss)[1]
        is_one_morph = not UNAMBIGUOUS_BOUNDARY.search(core)
        if core and is_one_morph and to_single_gloss(core) == to_single_gloss(old_core):
            if source and source.form == cell.form:
                return old_gloss
            if " " in old_core or any(cell.delimiters):
                core = old_core
        if not core:
            return cell.gloss
        return copy_delimiters(core, cell.form) if self.has_delimited_glosses else core

    def _move_values(
        self,
        marker: str,
        morphs: Sequence[Column],
        forms: Sequence[str],
        matches: Sequence[FormMatch],
    ) -> list[str]:
        """Return the values of `morphs` on the line `marker`, redistributed over `forms`."""
        values = [column.get_text(marker) for column in morphs]
        is_composite = self.has_unsegmented_word or any(
            _has_boundary(column.form) for column in morphs
        )
        if is_composite and len(morphs) < len(forms) and all(values):
            whole = merge_values(values, allow_spaces=self.allow_spaces, separator=HYPHEN)
            if parts := divide_value(whole, forms):
                return (
                    list(map(copy_delimiters, parts, forms))
                    if self.has_delimited_glosses
                    else parts
                )
        texts = []
        for form, match in zip(forms, matches, strict=True):
            indices = match.old_indices
            by_morph = self.has_unsegmented_word or (
                _has_boundary(form) and any(_has_boundary(values[index]) for index in indices)
            )
            text = merge_values(
                (values[index] for index in indices),
                allow_spaces=self.allow_spaces,
                separator=HYPHEN if by_morph else ".",
            )
            old_delimiters = [Cell(morphs[index].form).delimiters for index in indices]
            had_delimiters = old_delimiters == [Cell(values[index]).delimiters for index in indices]
            has_new_delimiters = old_delimiters != [Cell(form).delimiters]
            if had_delimiters and has_new_delimiters and self.has_delimited_glosses:
                text = copy_delimiters(text, form)
            texts.append(text)
        return texts

    def _remove_word_cells(self, words: Sequence[Word]) -> dict[str, list[GridCell]]:
        """Remove the word-level cells from `words`, and return one for each word by marker."""
        lines: dict[str, list[GridCell]] = {}
        for marker in (marker for marker, level in self.levels.items() if level is Level.WORD):
            for word in words:
                offset = word[0].cells.get(marker, GridCell("")).offset
                cells = [column.cells.pop(marker) for column in word if marker in column.cells]
                text = " ".join(cell.text for cell in cells)
                lines.setdefault(marker, []).append(GridCell(text, offset))
        return lines

    def _add_word_cells(
        self, lines: Mapping[str, Sequence[GridCell]], old_forms: Sequence[str], words: list[Word]
    ) -> None:
        """Put each cell of `lines` in the first column of the word that continues its own."""
        matches = match_forms(
            old_forms, ["".join(column.form for column in word) for word in words]
        )
        if len(old_forms) == 1:  # A word that is split keeps its cells above its first part.
            matches.sort(key=lambda match: not match.old_indices)
        for marker, cells in lines.items():
            is_spaced = self.allow_spaces and marker != self.markers["pos"]
            is_spaced = is_spaced or marker in (self.markers["text"], self.markers["words"])
            texts = [token for cell in cells for token in cell.text.split(" ") if token]
            if len(cells) >= len(words) or len(texts) != len(words):
                groups = ([cells[index].text for index in match.old_indices] for match in matches)
                texts = [
                    " ".join(filter(None, group))
                    if is_spaced
                    else merge_values(group, allow_spaces=False)
                    for group in groups
                ]
            for word, text in zip(words, texts, strict=True):
                word[0].set_text(marker, text)
            if texts and texts[0]:
                words[0][0].cells[marker] = GridCell(texts[0], cells[0].offset)


def _has_boundary(text: str) -> bool:
    return UNAMBIGUOUS_BOUNDARY.search(split_delimiters(text)[1]) is not None


def _set_first_starts(columns: Sequence[Column], starts: Mapping[int, int | None]) -> None:
    """Give the first of `columns` in each block the position in `starts` for that block."""
    for block_index, (first, *others) in groupby(columns, key=attrgetter("block_index")):
        if (start := starts.get(block_index)) is not None:
            first.start = start
            for column in others:
                column.start = None if column.start == start else column.start


def _keep_delimiters(
    cells: Sequence[Cell],
    word_sizes: Sequence[int],
    sources: Sequence[Column | None],
    old_words: Sequence[Word],
) -> tuple[list[Cell], dict[int, Column]]:
    """Return `cells` with each affix delimiter on the side where the old columns had it.

    `sources` has the old column that each cell continues. Also return the old columns that hold
    only a delimiter, as in `ev - den`, by the index of the cell that they precede.
    """
    forms = [list(split_delimiters(cell.form)) for cell in cells]
    for parts, cell, source in zip(forms, cells, sources, strict=True):
        # The record has a look-alike for a hyphen inside one morph.
        old_core = split_delimiters(source.form)[1] if source else ""
        if to_single_form(old_core) == parts[1] and not is_gap(cell.gloss) and len(cells) > 1:
            parts[1] = old_core
    successors = {left: right for word in old_words for left, right in pairwise(word)}
    word_starts = set(accumulate(word_sizes))
    connectors = {}
    for index, (left, right) in enumerate(pairwise(sources), start=1):
        delimiter = forms[index - 1][2] + forms[index][0]
        if index in word_starts or len(delimiter) != 1:
            continue
        suffix = Cell(left.form).delimiters[1] if left else ""
        prefix = Cell(right.form).delimiters[0] if right else ""
        between = successors.get(left) if left else None
        if between and between.form == delimiter and right and successors.get(between) is right:
            connectors[index] = between
            suffix, prefix = suffix and delimiter, prefix and delimiter
        elif suffix or prefix:
            is_unchanged = between is right and suffix == prefix
            suffix, prefix = suffix and delimiter, delimiter if is_unchanged or not suffix else ""
        elif forms[index - 1][0] and left:  # A suffix does not become a prefix.
            prefix = delimiter
        else:
            continue
        forms[index - 1][2], forms[index][0] = suffix, prefix
    pairs = zip(cells, forms, strict=True)
    return [
        cell._replace(form="".join(form)) if form[1] else cell for cell, form in pairs
    ], connectors
