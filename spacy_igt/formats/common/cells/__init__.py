"""The word model of formats with columns or tiers: a sequence of cells, each a form and a gloss.

A reader builds a `TieredWord` for each word, and passes them to `build_line_fields` or
`build_record_from_words`. A writer updates a word's cells with `regloss_cells`, or creates them
with `build_word_cells`. In every format, a form therefore keeps the gloss that its file aligns with
it.
"""

from .building import SurfaceFormIndex, build_word_cells, get_cell_gloss, is_analysed
from .lines import LINES_STORED_AS_NOTES, build_line_fields, build_record_from_words
from .word import CLITIC, HYPHEN, Cell, Granularity, TieredWord, is_lexical_gloss

__all__ = [
    "CLITIC",
    "HYPHEN",
    "LINES_STORED_AS_NOTES",
    "Cell",
    "Granularity",
    "SurfaceFormIndex",
    "TieredWord",
    "build_line_fields",
    "build_record_from_words",
    "build_word_cells",
    "get_cell_gloss",
    "is_analysed",
    "is_lexical_gloss",
]
