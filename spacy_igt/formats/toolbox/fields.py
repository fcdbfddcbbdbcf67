"""Replace, add and remove the fields of a Toolbox record."""

from collections.abc import Iterable, Mapping

from ..common.markers import Field, join_fields, make_field, replace_value
from .grid import Grid, get_line
from .record import INTERLINEAR_ROLES, Record, split_marker_and_line


class FieldEditor:
    """Replaces, adds and removes the fields of a record, which keep their original indices."""

    def __init__(self, record: Record, newline: str) -> None:
        self._record, self._newline = record, newline
        self._fields: list[Field | None] = list(record.fields)
        self._added: dict[int, list[Field]] = {}

    def write_block(self, grid: Grid, lines: Mapping[str, str]) -> None:
        """Write the changed `lines` of `grid`, by marker. Remove the block if it is now empty."""
        markers, indices = self._record.markers, grid.field_indices
        is_empty = not (grid.columns or any(grid.unaligned_lines.values()))
        if is_empty and len(self._record.blocks) > 1:
            self._remove_block(indices.values())
            return
        is_unsegmented = lines.get(markers["morphemes"]) == ""
        analysis_markers = markers["morphemes"], markers["glosses"]
        order = [markers[role] for role in INTERLINEAR_ROLES]
        order += [marker for marker in lines if marker not in order]
        for rank, marker in enumerate(order):
            if marker not in lines:
                continue
            if marker not in indices:
                above = [indices[other] for other in order[:rank] if other in indices]
                index = max(above) if above else min(indices.values()) - 1
                self.add_line(index, marker, lines[marker], min(indices.values()))
            elif is_unsegmented and marker in analysis_markers and not lines[marker]:
                self._fields[indices[marker]] = None
            else:
                self._set_line(indices[marker], lines[marker])

    def replace_lines(self, role: str, value: str) -> None:
        """Replace all the lines of `role` by one line with `value`."""
        record, value = self._record, value.strip()
        indices = record.get_field_indices(role)
        is_retained = (
            bool(value) or role == "translation"
        )  # A translation may be what ends a record.
        for index in indices[is_retained:]:
            self._fields[index] = None
        if indices and is_retained:
            self._set_line(indices[0], value)
        elif value and role in INTERLINEAR_ROLES:
            self.add_line(max(record.blocks[0].field_indices.values()), record.markers[role], value)
        elif value:
            self.add_line(self.find_last_index(), record.markers[role], value)

    def add_line(self, index: int, marker: str, line: str, model_index: int | None = None) -> None:
        """Add a field after `index`, with the speaker suffix of the field at `model_index`."""
        model = self._record.fields[index if model_index is None else model_index]
        _, at_sign, speaker = split_marker_and_line(model)[0].partition("@")
        field = make_field(marker + at_sign + speaker, line, self._newline)
        self._added.setdefault(index, []).append(field)

    def find_last_index(self) -> int:
        """Return the index of the last field that has a marker."""
        return max(index for index, field in enumerate(self._record.fields) if field.marker)

    def join(self) -> str:
        """Return the text of the edited record."""
        fields = list(self._added.get(-1, ()))
        for index, field in enumerate(self._fields):
            fields += filter(None, (field, *self._added.get(index, ())))
        return join_fields(fields, self._newline)

    def parse(self) -> Record:
        """Return the edited record."""
        return Record(self.join(), self._record.markers, self._record.measure_name)

    def _set_line(self, index: int, line: str) -> None:
        field = self._record.fields[index]
        if line != get_line(field):
            self._fields[index] = replace_value(field, line, self._newline)

    def _remove_block(self, indices: Iterable[int]) -> None:
        """Remove the fields at `indices`, and the blank line that separated them from the rest."""
        indices = sorted(indices)
        fields = self._record.fields
        if indices[0] and fields[indices[0] - 1].is_blank:
            indices.append(indices[0] - 1)
        for index in indices:
            self._fields[index] = None
