"""The oracle for CLDF tables: values by column, and list items by the word at their index."""

import csv
import io
import re
from functools import partial

from .values import Value, compare_values, pair_sentences

MORPHEME_COLUMN = "Analyzed_Word"
_ITEM_SEPARATOR = re.compile(r"\t|\\t")


def compare_files(before, after):
    """Return the file's violations, and a check for each changed row."""
    (old_header, *old_rows), (new_header, *new_rows) = (
        csv.reader(io.StringIO(text, newline="")) for text in (before, after)
    )
    if new_header[: len(old_header)] != old_header:
        return [f"expected the header to start with {old_header}, got {new_header}"], []
    old_rows, new_rows = (
        [row + [""] * (len(new_header) - len(row)) for row in rows] for rows in (old_rows, new_rows)
    )
    violations, checks = pair_sentences(old_rows, new_rows, partial(_check_row, new_header))
    if old_header == new_header and not violations:
        changed_lines = set(before.splitlines(keepends=True)) - set(after.splitlines(keepends=True))
        changed_rows = [old for old, new in zip(old_rows, new_rows, strict=True) if old != new]
        if len(changed_lines) > sum(len(",".join(row).splitlines()) for row in changed_rows):
            violations.append("the quoting or line end of an unedited row changed")
    return violations, checks


def _list_values(header, row):
    cells = dict(zip(header, row, strict=False))
    for column in re.findall(r"\w+", cells.get("Escaped_Columns", "")):
        cells[column] = cells.get(column, "").removeprefix("'")
    forms = _ITEM_SEPARATOR.split(cells.get(MORPHEME_COLUMN, ""))
    values = []
    for column, cell in cells.items():
        items = _ITEM_SEPARATOR.split(cell)
        is_aligned = len(items) == len(forms) > 1 and column != MORPHEME_COLUMN
        anchors = forms if is_aligned else [None] * len(items)
        values += [Value(column, item, anchor) for item, anchor in zip(items, anchors, strict=True)]
    return values, len(forms)


def _check_row(header, old_row, new_row, scope):
    old_values, _ = _list_values(header, old_row)
    new_values, form_count = _list_values(header, new_row)
    if form_count == 1:  # Nothing shows which columns of a one-word row are aligned.
        old_values = [value._replace(anchor=None) for value in old_values]
    return compare_values(old_values, new_values, scope, count_additions=True)
