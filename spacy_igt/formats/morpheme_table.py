"""Write a table with a row for each morpheme, for pandas, R or a spreadsheet. Write-only."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..record.details import MorphemeDetails, get_item_text, get_word_details
from ..record.igt import IGT
from ..record.pos import get_pos_tags, has_morpheme_tags, split_pos_tag
from ..record.provenance.checksums import Tag
from ..record.wordforms import get_wordforms
from ..util.delimited import format_safe_table
from ..util.signatures import make_sidecar_file
from .common.base import Format
from .common.cells import Cell, Granularity, SurfaceFormIndex, TieredWord
from .common.cells.building import build_morphs_with_details

# The header of the file, in the order of the fields of MorphemeRow.
COLUMNS = (
    *("document", "sentence_id", "speaker", "sentence_number", "word_number", "morpheme_number"),
    *("word", "word_pos", "morpheme", "gloss", "pos", "type", "citation_form", "is_guess"),
    "sentence_translation",
)


class MorphemeRow(NamedTuple):
    """One occurrence of a morpheme. The numbers start at 1."""

    document: str | None
    sentence_id: str | None
    speaker: str | None
    sentence_number: int
    word_number: int
    morpheme_number: int
    word: str
    word_pos: str
    morpheme: str
    gloss: str | None
    pos: str
    type: str
    citation_form: str
    is_guess: bool
    sentence_translation: str | None


def iter_morpheme_rows(
    records: Iterable[IGT],
) -> Iterator[tuple[MorphemeRow, Cell, MorphemeDetails]]:
    """Yield the row, cell and details of each morpheme in `records`.

    Punctuation, unanalysed records and records with a problem are skipped.
    """
    for sentence_number, record in enumerate(records, 1):
        if record.problem or not (record.is_segmented or record.is_glossed):
            continue
        tags = get_pos_tags(record) or [Tag()] * len(record.words)
        words = zip(get_wordforms(record), record.words, tags, strict=True)
        for word_number, (text, word, tag) in enumerate(
            (item for item in words if not item[1].punctuation), 1
        ):
            details = get_word_details(word, record.details)
            is_by_morpheme = has_morpheme_tags(record) or not get_item_text(details.items, "pos")
            morpheme_tags = split_pos_tag(word, tag.text) if is_by_morpheme else None
            cells = [
                cell
                for cell, _ in build_morphs_with_details(
                    word, SurfaceFormIndex(), details.morphemes
                )
            ]
            cell_indices = [
                part.cell_index for part in TieredWord(tuple(cells), Granularity.MORPH).parts
            ]
            for morpheme_index, (morpheme, morpheme_details) in enumerate(
                zip(word.morphemes, details.morphemes, strict=True)
            ):
                cell = cells[
                    cell_indices[morpheme_index]
                    if len(cell_indices) == len(cells)
                    else morpheme_index
                ]
                row = MorphemeRow(
                    *(
                        record.document,
                        record.id,
                        record.speaker,
                        sentence_number,
                        word_number,
                        morpheme_index + 1,
                        text,
                    ),
                    word_pos="" if morpheme_tags and has_morpheme_tags(record) else tag.text,
                    morpheme=morpheme.form,
                    gloss=morpheme.gloss,
                    pos=get_item_text(morpheme_details.items, "msa")
                    or (morpheme_tags[morpheme_index] if morpheme_tags else ""),
                    type=cell.morph_type,
                    citation_form=get_item_text(morpheme_details.items, "cf").strip("-="),
                    is_guess=morpheme.guessed or word.guessed,
                    sentence_translation=record.translation,
                )
                yield row, cell, morpheme_details


def _render_table(records: Sequence[IGT], delimiter: str) -> bytes:
    return format_safe_table(
        [COLUMNS, *(row for row, *_ in iter_morpheme_rows(records))], delimiter
    ).encode()


FORMAT = Format(
    name="morphemes",
    suffixes=(".csv",),
    render=partial(_render_table, delimiter=","),
    build_companions=lambda staged_path, path, _: make_sidecar_file(path, staged_path.read_bytes()),
    requires_explicit_name=True,
    has_details=True,
)
TAB_FORMAT = replace(FORMAT, suffixes=(".tsv",), render=partial(_render_table, delimiter="\t"))
