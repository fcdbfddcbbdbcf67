"""The terminal table of scores, and the row and column titles that the report shares."""

from typing import Any

from rich import box
from rich.table import Table

ROWS = {
    "word_acc": "Word accuracy",
    "word_acc_no_punct": "Without punctuation",
    "morpheme_acc": "Morpheme accuracy",
    "morpheme_error_rate": "Morpheme error rate",
    "stem_p": "Stem precision",
    "stem_r": "Stem recall",
    "gram_p": "Gram precision",
    "gram_r": "Gram recall",
    "segmentation_acc": "Segmentation accuracy",
    "segmentation_f": "Segmentation F1",
}
# These have no subsets and no baseline. The first four are Moeller & Hulden's.
SINGLE_ROWS = {
    "position_p": "Labelled-position P",
    "position_r": "Labelled-position R",
    "position_f": "Labelled-position F1",
    "position_affix_f": "Affix F1",
    "pos_acc": "Parts of speech",
    "calibration_error": "Calibration error",
}
COLUMNS = {"": "All", "new_": "New sentences", "unseen_": "Unseen morphemes"}
SIZES = ("sentences", "words", "morphemes")


def make_score_table(scores: dict[str, Any]) -> Table:
    """Return a terminal table of `scores`, with the lookup baseline's in brackets."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("%, model (lookup)", no_wrap=True)
    for title in COLUMNS.values():
        table.add_column(title, justify="right", no_wrap=True)
    for key, title in ROWS.items():
        if scores.get(key) is not None:
            table.add_row(title, *(_format_cell(scores, subset + key) for subset in COLUMNS))
    for key, title in SINGLE_ROWS.items():
        if scores.get(key) is not None:
            table.add_row(title, _format_cell(scores, key))
    table.add_section()
    for key in SIZES:
        counts = (scores.get(subset + key) for subset in COLUMNS)
        table.add_row(
            key.title(), *("" if count is None else f"{count:,}" for count in counts), style="dim"
        )
    return table


def format_percentage(fraction: float | None) -> str:
    """Return `fraction` as a percentage without the % sign, or "-" if it is None."""
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def _format_cell(scores: dict[str, Any], key: str) -> str:
    model, lookup = format_percentage(scores[key]), format_percentage(scores.get(f"lookup_{key}"))
    deviation = scores.get("spread", {}).get(key) if key in ROWS else None
    deviation_text = "" if deviation is None else f" {f'±{format_percentage(deviation)}':>5}"
    return f"[bold]{model}[/bold]{deviation_text} {f'({lookup})':>7}"
