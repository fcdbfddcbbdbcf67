"""The oracle for Toolbox files: values by marker, and cells by the morph in their column."""

import re
import unicodedata
from collections import Counter
from functools import partial

from .values import Value, compare_values, is_generated_tier, pair_sentences, split_tokens

MORPHEME_MARKERS = ("mb", "m")
MIN_ALIGNED_RATIO = 0.7
SAMPLE_RECORD_COUNT = 100
_RECORD_START = re.compile(r"^(?=\\(?:ref|id)\b)", re.M)
_FIELD = re.compile(r"\\(\S+) ?(.*)", re.S)
_CELL = re.compile(r"[^ \t]+")


def compare_files(before, after):
    """Return the file's violations, and a check for each changed record."""
    old_records, new_records = _RECORD_START.split(before), _RECORD_START.split(after)
    aligned_markers = _find_aligned_markers(old_records[:SAMPLE_RECORD_COUNT])
    return pair_sentences(old_records, new_records, partial(_check_record, aligned_markers))


def _split_blocks(record):
    """Return the record's interlinear blocks, each a dict of line content by marker."""
    blocks, marker = [{}], ""
    for line in re.split(r"\r\n|\r|\n", record):
        if match := _FIELD.match(line):
            marker = match[1]
            if marker in blocks[-1]:
                blocks.append({})
            blocks[-1][marker] = match[2]
        elif line.strip():
            blocks[-1][marker] = f"{blocks[-1].get(marker, '')} {line}"
        else:
            blocks.append({})
    return blocks


def _measure_bytes(text):
    return len(text.encode("utf-8", "surrogateescape"))


def _locate_cells(block):
    """Return each line's cells by offset, in bytes or characters, and the morpheme line's cells."""
    morpheme_marker = next(filter(block.__contains__, MORPHEME_MARKERS), None)
    candidates = []
    for measure in (_measure_bytes, len):
        lines = {
            marker: {measure(line[: cell.start()]): cell[0] for cell in _CELL.finditer(line)}
            for marker, line in block.items()
        }
        morphs = lines.get(morpheme_marker, {})
        aligned_count = sum(len(cells.keys() & morphs.keys()) for cells in lines.values())
        candidates.append((aligned_count, lines, morphs))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _find_aligned_markers(records):
    """Return the markers whose cells usually start in the column of a morph."""
    aligned_counts, cell_counts = Counter(), Counter()
    for block in (block for record in records for block in _split_blocks(record)):
        lines, morphs = _locate_cells(block)
        for marker, cells in lines.items() if morphs else ():
            cell_counts[marker] += len(cells.keys() - {0})
            aligned_counts[marker] += len(cells.keys() & morphs.keys() - {0})
    return {
        marker
        for marker, cell_count in cell_counts.items()
        if aligned_counts[marker] > MIN_ALIGNED_RATIO * cell_count
    }


def _is_accent(form):
    return all(map(unicodedata.combining, form))


def _is_aligned(line, cells, morphs):
    """Return whether each cell starts in a morph's column, or continues one as in `do, make`."""
    gaps = re.findall(r"([ \t]*)[^ \t]+", line)
    stray_gaps = [gap for offset, gap in zip(cells, gaps, strict=True) if offset not in morphs]
    return set(stray_gaps) <= {" "} and len(stray_gaps) <= (1 - MIN_ALIGNED_RATIO) * len(cells)


def _list_values(record, aligned_markers, *, require_alignment):
    """Return the cells. With `require_alignment`, those of a drifting line have no anchor."""
    values = []
    for block in _split_blocks(record):
        lines, morphs = _locate_cells(block)
        # A stray combining accent is not a morph that a cell can belong to.
        anchors = {offset: form for offset, form in morphs.items() if not _is_accent(form)}
        if not require_alignment:  # An indented cell is still in the column of its morph.
            indented = {offset + n: form for offset, form in anchors.items() for n in (2, 1)}
            anchors = indented | anchors
        suffix_offsets = {offset for offset, form in morphs.items() if form[0] in "-="}
        has_cell_per_morph = all(len(split_tokens(form)) < 2 for form in morphs.values())
        for marker, cells in lines.items():
            is_on_morph = has_cell_per_morph and bool(suffix_offsets) and suffix_offsets <= {*cells}
            is_anchored = marker in aligned_markers and marker not in MORPHEME_MARKERS
            if require_alignment and not _is_aligned(block[marker], cells, morphs):
                is_anchored = False
            values += [
                Value(marker, cell, anchors.get(offset) if is_anchored else None, is_on_morph)
                for offset, cell in cells.items()
            ]
    return values


def _check_record(aligned_markers, old_record, new_record, scope):
    old_values = _list_values(old_record, aligned_markers, require_alignment=True)
    new_values = _list_values(new_record, aligned_markers, require_alignment=False)
    violations = compare_values(old_values, new_values, scope, count_additions=True)
    old_markers, new_markers = (
        {marker for block in _split_blocks(record) for marker in block}
        for record in (old_record, new_record)
    )
    blank_markers = old_markers - {value.tier for value in old_values}
    violations += [
        f"{marker}: the empty line is deleted"
        for marker in sorted(blank_markers - new_markers)
        if not is_generated_tier(marker)
    ]
    return violations
