"""The learning curve as a table and as a plot. Both take the points as dictionaries."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

from rich import box
from rich.table import Table

from ..util.errors import format_count

Points = Sequence[Mapping[str, Any]]

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
# Titles by score key: first of the table's columns, then of the plot's panels.
_GLOSS_SCORES = (
    {
        "word_acc": "Word",
        "morpheme_acc": "Morpheme",
        "stem_p": "Stem P",
        "stem_r": "R",
        "gram_p": "Gram P",
        "gram_r": "R",
    },
    {"word_acc": "Word accuracy", "morpheme_acc": "Morpheme accuracy"},
)
# For Moeller & Hulden's system, which glosses no stems.
_POSITION_SCORES = (
    {
        "position_p": "Position P",
        "position_r": "R",
        "position_f": "F1",
        "position_affix_f": "Affix F1",
    },
    {"position_f": "Labelled-position F1", "position_affix_f": "Affix F1"},
)
# By (selection, score prefix). The styles stay distinct in greyscale and for colour-blind readers.
_LINE_STYLES = {
    ("initial", ""): {"label": "Initial records", "color": "#0072B2", "marker": "o"},
    ("random", ""): {"label": "Random records", "color": "#D55E00", "marker": "s"},
    ("random", "lookup_"): {
        "label": "Lookup, random records",
        "color": "0.5",
        "ls": "--",
        "marker": ".",
    },
}


def make_curve_table(points: Points) -> Table:
    """Return a terminal table with a row for each of `points`, and a single row for 100%."""
    columns, _ = _select_score_titles(points)
    table = Table(
        box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1), caption=_format_caption(points)
    )
    table.add_column("Training data", no_wrap=True)
    for title in ("Records", "Words", *columns.values()):
        table.add_column(title, justify="right", no_wrap=True)
    for point in points:
        if point["percent"] == 100 and point["selection"] == "random":
            continue
        name = "all" if point["percent"] == 100 else f"{point['selection']} {point['percent']}%"
        scores = (point["scores"].get(key) for key in columns)
        cells = ("-" if score is None else f"{100 * score:.1f}" for score in scores)
        table.add_row(name, f"{point['records']:,}", f"{point['words']:,}", *cells)
    return table


def plot_curve(points: Points, suffix: str) -> bytes:
    """Return an image of `points` in the format of `suffix`, which is one of PLOT_SUFFIXES."""
    from matplotlib.figure import Figure

    _, titles = _select_score_titles(points)
    figure = Figure(figsize=(9, 4), dpi=150, layout="constrained")
    panels = figure.subplots(1, len(titles), sharex=True, sharey=True)
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for (selection, prefix), style in _LINE_STYLES.items():
            coordinates = [
                (point["records"], 100 * score)
                for point in points
                if point["selection"] == selection
                and (score := point["scores"].get(prefix + key)) is not None
            ]
            if coordinates:
                axes.plot(*zip(*coordinates, strict=True), **style)
        axes.set(title=title, xlabel="Training records")
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel=_format_caption(points))
    panels[0].set_xlim(left=0)
    figure.legend(
        handles=list(panels[0].lines), loc="outside lower center", ncols=len(_LINE_STYLES)
    )
    buffer = BytesIO()
    figure.savefig(buffer, format=suffix[1:].lower())
    return buffer.getvalue()


def _format_caption(points: Points) -> str:
    return f"% on {format_count(points[0]['scores']['sentences'], 'test sentence')}"


def _select_score_titles(points: Points) -> tuple[dict[str, str], dict[str, str]]:
    """Return the titles of the table columns and of the plot panels, each by score key."""
    return _GLOSS_SCORES if points[0]["scores"].get("position_f") is None else _POSITION_SCORES
