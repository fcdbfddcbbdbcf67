"""Convert the cells of a sentence to the lines of its record."""

from collections.abc import Sequence
from typing import Any

from ....record import leipzig
from ....record.igt import AUTO_LINES, IGT
from ....record.provenance.markers import encode_provenance
from .word import TieredWord, is_word_aligned

# Misaligned lines cannot be split into cells, so writers store them as notes.
LINES_STORED_AS_NOTES = ("morphemes", "glosses", *AUTO_LINES)


def build_line_fields(words: Sequence[TieredWord]) -> dict[str, Any]:
    """Return the IGT keyword arguments for a record with one word for each of `words`."""
    line_words = [word.line_word for word in words]
    forms, glosses = [word.form for word in line_words], [word.gloss for word in line_words]
    columns: Sequence[int | None] = [None] * len(words)
    gloss_text = None
    if any(cell.gloss.strip() for word in words for cell in word.cells):
        gloss_text, columns = leipzig.build_gloss_line(forms, glosses, by_column=True)
    fields = {"morphemes": " ".join(forms) or None, "glosses": gloss_text, "by_column": True}
    if read_error := next(filter(None, map(_find_cell_mismatch, words)), None):
        fields["fault"] = read_error
    if any(word.status or any(word.statuses) for word in line_words):
        fields |= encode_provenance(line_words, gloss_text, columns)._asdict()
    return fields


def build_record_from_words(words: Sequence[TieredWord], text: str | None, **fields: Any) -> IGT:
    """Build the record for a file that links each analysis to a wordform.

    text: The text line. If it is empty, the wordforms are joined instead.
    fields: Further IGT keyword arguments. Those that are not None override the derived ones.
    """
    wordforms = tuple(word.wordform for word in words)
    explicit_fields = {name: value for name, value in fields.items() if value is not None}
    return IGT(
        text=text or " ".join(wordforms),
        wordforms=wordforms,
        **build_line_fields(words) | explicit_fields,
    )


def _find_cell_mismatch(word: TieredWord) -> str | None:
    """Return an error message if a cell's form and gloss are misaligned although the word aligns.

    A missing gloss in one cell and an extra gloss in the next cancel out on the record's lines.
    """
    if len(word.cells) < 2 or not is_word_aligned(*word.line_word[:2]):
        return None
    mismatched_parts = (part for part in word.parts if not is_word_aligned(part.form, part.gloss))
    return next(
        (f"'{part.gloss}' does not fit '{part.form}' above it" for part in mismatched_parts), None
    )
