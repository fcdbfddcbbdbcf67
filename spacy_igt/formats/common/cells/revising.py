"""Update the glosses in a file's cells, and preserve everything else verbatim."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise

from ....record import leipzig
from ....record.leipzig import SEPARATORS, UNAMBIGUOUS_BOUNDARY, UNAMBIGUOUS_SEPARATORS, Word
from ....record.status import AnnotationStatus
from ....util.errors import AlignmentError
from .building import SurfaceFormIndex, get_cell_gloss
from .word import Cell, Granularity, TieredWord, split_delimiters


def regloss_cells(
    old_word: TieredWord, new_word: Word, surface_forms: SurfaceFormIndex
) -> list[Cell] | None:
    """Return the cells of `old_word` with the glosses of `new_word`, or None if forms differ."""
    if not old_word.parts or old_word.line_word.form != new_word.form:
        return None
    cells = list(old_word.cells)
    if old_word.granularity is Granularity.MORPH:
        for index, cell in _iter_reglossed_morphs(old_word, new_word, surface_forms):
            cells[index] = cell
    elif new_word.punctuation:
        return [
            cell if cell.gloss.strip() else cell._replace(gloss=new_word.gloss and cell.form)
            for cell in cells
        ]
    elif len(cells) == 1:
        return [
            _regloss_cell(
                cells[0], old_word.line_word.gloss, new_word.gloss, new_word.gloss, surface_forms
            )
        ]
    else:
        cell_glosses = _split_gloss_by_cell(new_word.gloss, [part.form for part in old_word.parts])
        if cell_glosses is None:
            return None
        gloss_pairs = {
            part.cell_index: (part.gloss, gloss)
            for part, gloss in zip(old_word.parts, cell_glosses, strict=True)
        }
        for index, cell in enumerate(cells):
            template = cell.form if surface_forms.has_delimited_glosses else ""
            cells[index] = _regloss_cell(
                cell, *gloss_pairs.get(index, ("", "")), template, surface_forms
            )
    return cells


def respell_cell(cell: Cell, old_cells: Sequence[Cell], surface_forms: SurfaceFormIndex) -> Cell:
    """Return `cell` with each morph and gloss spelled as in `old_cells`, or else as in the file.

    A record has `come.out` and `her_gün` where a file may have `come out` and `her gün`.
    """
    forms: dict[str, str] = {}
    glosses: dict[str, str] = {}
    for old_cell in old_cells:
        for form in map(str.strip, UNAMBIGUOUS_BOUNDARY.split(old_cell.form)[::2]):
            forms["_".join(form.split())] = form
        for gloss in map(str.strip, UNAMBIGUOUS_BOUNDARY.split(old_cell.gloss)[::2]):
            glosses[".".join(gloss.split())] = gloss
    return cell._replace(
        form="".join(forms.get(form, form) for form in UNAMBIGUOUS_BOUNDARY.split(cell.form)),
        gloss="".join(
            glosses.get(gloss) or surface_forms.spell_gloss(gloss)
            for gloss in UNAMBIGUOUS_BOUNDARY.split(cell.gloss)
        ),
    )


def pair_ignoring_punctuation(
    forms: Sequence[str], other_forms: Sequence[str]
) -> list[int | None] | None:
    """Return for each of `forms` the index of the same word in `other_forms`, or None for it.

    Return None instead of a list if the two sequences differ in more than punctuation.
    """
    try:
        return leipzig.pair_words(forms, other_forms)
    except AlignmentError:
        return None


def _iter_reglossed_morphs(
    tiered_word: TieredWord, new_word: Word, surface_forms: SurfaceFormIndex
) -> Iterator[tuple[int, Cell]]:
    """Yield the index and the updated cell of each morph whose gloss or status changes."""
    morpheme_counts = [1] * len(tiered_word.parts)
    if len(new_word.morphemes) != len(morpheme_counts):
        # An ambiguous separator inside a morph was parsed as a morpheme boundary.
        morpheme_counts = [
            len(leipzig.parse_word(part.form).morphemes) for part in tiered_word.parts
        ]
    morphemes = iter(new_word.morphemes)
    for part, morpheme_count in zip(tiered_word.parts, morpheme_counts, strict=True):
        cell, cell_morphemes = (
            tiered_word.cells[part.cell_index],
            list(islice(morphemes, morpheme_count)),
        )
        gloss = leipzig.to_single_gloss(
            " ".join(get_cell_gloss(new_word, morpheme) for morpheme in cell_morphemes)
        )
        status = min(
            (morpheme.status for morpheme in cell_morphemes if morpheme.gloss),
            default=AnnotationStatus.MANUAL,
        )
        old_word = leipzig.parse_word(part.form, part.gloss)
        if gloss != get_cell_gloss(old_word, old_word.morphemes[0]):
            yield (
                part.cell_index,
                cell._replace(
                    gloss=surface_forms.spell_morph_gloss(cell, gloss), statuses=(status,)
                ),
            )
        elif gloss and status != cell.status:
            yield part.cell_index, cell._replace(statuses=(status,))


def _split_gloss_by_cell(gloss: str, forms: Sequence[str]) -> list[str] | None:
    """Return the part of a word's `gloss` for each of its cell `forms`, or None if misaligned."""
    for separators in (SEPARATORS, UNAMBIGUOUS_SEPARATORS):
        segment_pattern = re.compile(f"[^{separators}]+")
        spans = [match.span() for match in segment_pattern.finditer(gloss)]
        ends = [0, *accumulate(len(segment_pattern.findall(form)) for form in forms)]
        if ends[-1] == len(spans):
            return [
                gloss[spans[start][0] : spans[end - 1][1]] if start < end else ""
                for start, end in pairwise(ends)
            ]
    return None


def _regloss_cell(
    cell: Cell, old_gloss: str, new_gloss: str, template: str, surface_forms: SurfaceFormIndex
) -> Cell:
    """Return `cell` with `new_gloss` for `old_gloss`, within the affix delimiters of `template`."""
    if old_gloss == new_gloss and cell.gloss.strip():
        return cell
    prefix, _, suffix = split_delimiters(template)
    raw_segments, old_segments, new_segments = (
        UNAMBIGUOUS_BOUNDARY.split(split_delimiters(gloss)[1])
        for gloss in (cell.gloss, old_gloss, new_gloss)
    )
    if not len(raw_segments) == len(old_segments) == len(new_segments):
        raw_segments = old_segments = [""] * len(new_segments)
    bare_gloss = "".join(
        raw_segment
        if raw_segment and old_segment == new_segment
        else surface_forms.spell_gloss(new_segment)
        for raw_segment, old_segment, new_segment in zip(
            raw_segments, old_segments, new_segments, strict=True
        )
    )
    return cell._replace(gloss=prefix + bare_gloss + suffix)
