"""Extract a lexicon from the manually glossed morphemes of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...record.details import Item, MorphemeDetails, get_item_text
from ...record.igt import IGT
from ...record.leipzig import normalize_form, strip_diacritics, to_nfc
from ...util.delimited import format_safe_table
from ..common.languages import identify_gloss_language
from ..common.lift import render_lift
from ..flextext.writer import NEW_LANGUAGES
from ..morpheme_table import iter_morpheme_rows

COLUMNS = ("morpheme", "gloss", "pos", "type", "citation_form", "count")


class LexiconRow(NamedTuple):
    """A morpheme and gloss, with its frequency and its most frequent details in the corpus."""

    cells: tuple[str, str, str, str, str]
    """The values of all COLUMNS but the count."""
    count: int  # type: ignore[assignment]
    details: MorphemeDetails


def list_morphemes(records: Iterable[IGT]) -> list[LexiconRow]:
    """Return a row for each distinct morpheme and manual gloss in `records`.

    The rows are in alphabetical order, with each morpheme's most frequent gloss first.
    """
    variant_counts: dict[tuple[str, ...], Counter] = defaultdict(Counter)
    manual_records = [record.without_guesses() for record in records]
    gloss_language = identify_gloss_language(manual_records) or NEW_LANGUAGES.gloss
    for row, cell, details in iter_morpheme_rows(manual_records):
        if row.gloss and not row.is_guess:
            form = row.morpheme.join(cell.delimiters)
            default_items = (
                Item("txt", "", form),
                Item("cf", "", form),
                Item("gls", "", cell.gloss),
                Item("msa", "", row.pos),
            )
            items = (
                *details.items,
                *(
                    item
                    for item in default_items
                    if item.text and not get_item_text(details.items, item.kind)
                ),
            )
            items = tuple(_set_default_language(item, gloss_language) for item in items)
            cells = row.morpheme, row.gloss, row.pos, row.type, row.citation_form
            variant_counts[normalize_form(row.morpheme), to_nfc(row.gloss), *cell.delimiters][
                cells, MorphemeDetails(row.type, items)
            ] += 1
    lexicon_rows = [
        LexiconRow(row, counts.total(), details)
        for counts in variant_counts.values()
        for (row, details), _ in counts.most_common(1)
    ]
    return sorted(
        lexicon_rows,
        key=lambda lexicon_row: (
            strip_diacritics(lexicon_row.cells[0]),
            normalize_form(lexicon_row.cells[0]),
            -lexicon_row.count,
            lexicon_row.cells,
        ),
    )


def render_lexicon_table(rows: Sequence[LexiconRow], delimiter: str) -> bytes:
    """Return `rows` as a table that `read_lexicon` can read.

    Affixes are identified by the type column, because a spreadsheet evaluates `-ga` as a formula.
    """
    return format_safe_table(
        [COLUMNS, *((*row.cells, row.count) for row in rows)], delimiter
    ).encode()


def render_lexicon_lift(rows: Sequence[LexiconRow]) -> bytes:
    """Return `rows` as LIFT, in the writing systems that `list_morphemes` assigned."""
    return render_lift(row.details for row in rows)


def _set_default_language(item: Item, gloss_language: str) -> Item:
    """Return `item` with a writing system: its own, or the default for a form or for a gloss."""
    default_language = NEW_LANGUAGES.morpheme if item.kind in ("txt", "cf") else gloss_language
    return item._replace(language=item.language or default_language)
