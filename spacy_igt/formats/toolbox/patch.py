"""Apply an edit to the fields of one Toolbox record, changing only cells and column widths."""

from collections.abc import Sequence
from dataclasses import replace

from ...record.leipzig import replace_words
from ...record.operations import SentenceEdit, derive_edit
from ...record.pos import get_pos_tags
from ...record.sequence_diff import diff_sequences
from ...record.source import SourceInfo
from ..common.base import has_same_lines
from ..common.patch import Patch
from .analysis import AnalysisEditor
from .conventions import FileConventions
from .disambiguation import render_unambiguous_lines
from .fields import FieldEditor
from .grid import Column, Grid, build_grids
from .layout import render_lines
from .payload import parse_payload
from .record import INTERLINEAR_ROLES, WHOLE_LINES, Record

_ANALYSIS_LINES = ("morphemes", "glosses", "pos")


class ToolboxPatcher:
    """Opens the sentences of one file, which share its `conventions`."""

    def __init__(self, conventions: FileConventions) -> None:
        self._conventions = conventions

    def open_sentence(self, source: SourceInfo) -> "ToolboxSentence":
        """Parse the record in the payload of `source`."""
        return ToolboxSentence(source, self._conventions)


class ToolboxSentence:
    """The fields of one record."""

    def __init__(self, source: SourceInfo, conventions: FileConventions) -> None:
        self._source, self._conventions = source, conventions
        self._parsed = parse_payload(source.payload)
        self.record, self.text = self._parsed.igt, self._parsed.raw

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Return the patched source, or None if `edit` changes nothing."""
        is_realigned = edit.old.fault and not edit.new.problem
        if not (edit.changed_lines or is_realigned):
            return None
        payload = self._source.payload
        raw = patch_fields(self._parsed, edit, self._conventions, payload["newline"])
        return Patch(replace(self._source, payload={**payload, "raw": raw}))


def patch_fields(
    record: Record, edit: SentenceEdit, conventions: FileConventions, newline: str
) -> str:
    """Return the text of `record` after `edit`."""
    new = edit.new
    if not set(INTERLINEAR_ROLES).isdisjoint(edit.changed_lines) or (
        edit.old.problem and not new.problem
    ):
        if not record.blocks:
            editor = FieldEditor(record, newline)
            editor.add_line(editor.find_last_index(), record.markers["text"], new.text or "")
            record = editor.parse()
            edit = derive_edit(record.igt, new)
        record = _patch_blocks(record, edit, conventions, newline)
    editor = FieldEditor(record, newline)
    for role in WHOLE_LINES:
        if not has_same_lines(record.igt, new, [role]):
            editor.replace_lines(role, getattr(new, role) or "")
    return editor.join()


def _patch_blocks(
    record: Record, edit: SentenceEdit, conventions: FileConventions, newline: str
) -> Record:
    """Apply the changes to the text line and the analysis, through a grid for each block."""
    old, new, markers = edit.old, edit.new, record.markers
    grids, cell_words = build_grids(record, conventions.get_level)
    old_lines = [render_lines(grid, markers) for grid in grids]
    for grid in grids:
        cells = (cell for column in grid.columns for cell in column.cells.values())
        if not grid.is_padded and not any(cell.offset for cell in cells):
            grid.is_padded = conventions.is_padded
    if "text" in edit.changed_lines:
        _replace_text(grids, markers["text"], new.text or "")
    changed_roles = [role for role in _ANALYSIS_LINES if role in edit.changed_lines]
    is_word_glossed = new.is_glossed and not new.is_segmented
    if new.problem:
        verbatim_roles = changed_roles
    else:
        verbatim_roles = (
            ["pos"] if "pos" in changed_roles and not (new.pos and get_pos_tags(new)) else []
        )
        if changed_roles or old.problem or is_word_glossed:
            AnalysisEditor(record, grids, cell_words, edit, conventions).apply()
    editor = FieldEditor(record, newline)
    for grid, old_block_lines in zip(grids, old_lines, strict=True):
        lines = render_lines(grid, markers)
        if lines == old_block_lines:
            continue
        if not new.problem and (new.is_segmented or new.is_glossed):
            lines = render_unambiguous_lines(grid, markers, record.measure)
        editor.write_block(
            grid,
            {
                marker: line
                for marker, line in lines.items()
                if line != old_block_lines.get(marker, "")
            },
        )
    record = editor.parse()
    for role in verbatim_roles:
        editor = FieldEditor(record, newline)
        editor.replace_lines(role, " ".join((getattr(new, role) or "").split()))
        record = editor.parse()
    return record


def _replace_text(grids: Sequence[Grid], marker: str, text: str) -> None:
    """Replace the tokens of the text line that differ from those of `text`, each in its cell."""
    containers: list[tuple[Grid, Column | None, str]] = []
    for grid in grids:
        containers += [(grid, column, cell.text) for column, cell in grid.iter_cells(marker)]
        if marker in grid.unaligned_lines:
            containers.append((grid, None, grid.unaligned_lines[marker]))
    if not containers:
        grids[0].unaligned_lines[marker] = " ".join(text.split())
        return
    container_indices = [
        index for index, (*_, old_text) in enumerate(containers) for _ in old_text.split()
    ]
    old_tokens = [token for *_, old_text in containers for token in old_text.split()]
    new_tokens = text.split()
    tokens_by_container: list[list[str]] = [[] for _ in containers]
    for run in diff_sequences(old_tokens, new_tokens):
        for offset, new_index in enumerate(run.new):
            old_index = max(min(run.old.start + offset, run.old.stop - 1), 0)
            tokens_by_container[container_indices[old_index]].append(new_tokens[new_index])
    for (grid, column, old_text), tokens in zip(containers, tokens_by_container, strict=True):
        has_same_count = len(tokens) == len(old_text.split())
        new_text = (
            replace_words(old_text, enumerate(tokens)) if has_same_count else " ".join(tokens)
        )
        if column:
            column.set_text(marker, new_text)
        else:
            grid.unaligned_lines[marker] = new_text
