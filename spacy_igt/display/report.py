"""The HTML report that `evaluate --report` writes."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from ..evaluation.breakdown import (
    BIN_COUNT,
    Confusion,
    ErrorAnalysis,
    GroupCounts,
    ScoredPrediction,
)
from ..record.leipzig import to_nfc
from ..record.pairing import WordPair
from ..util.columns import escape_control_characters
from ..util.errors import format_count
from . import charts, scores
from .markup import RecordWriter, escape
from .pages import read_display_asset, render_standalone_page

# These limits make the page's size independent of the corpus's.
_MAX_CONFUSIONS = 50
_MAX_EXAMPLES_PER_CONFUSION = 5
_CONFIDENCE_THRESHOLDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def render_report(
    results: dict[str, Any], breakdown: ErrorAnalysis, model: str, files: Sequence[Path]
) -> str:
    """Return the evaluation report as a standalone HTML page.

    results, breakdown: The scores and the error analysis of the model on the gold corpus.
    model: The model's directory or name.
    files: The files of the gold corpus.
    """
    # Reports are shared, so they name files without their directories.
    model, gold = Path(model).resolve().name, ", ".join(file.resolve().name for file in files)
    writer = RecordWriter(breakdown.grams)
    confusions = breakdown.list_confusions()
    top_confusions = [
        (
            confusion,
            len(confusion.occurrences),
            [_render_example(writer, *example) for example in _select_examples(confusion)],
        )
        for confusion in confusions[:_MAX_CONFUSIONS]
    ]
    bins, thresholds = (
        breakdown.compute_bins(),
        breakdown.compute_thresholds(_CONFIDENCE_THRESHOLDS),
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(
        percent=scores.format_percentage,
        counted=format_count,
        visible=escape_control_characters,
        number="{:,}".format,
        strip_directory=partial(_strip_directory, files),
    )
    body = environment.from_string(read_display_asset("report.html")).render(
        model=model,
        gold=gold,
        unsegmented=breakdown.unsegmented,
        results=results,
        scores=scores,
        groups=_sum_group_counts(breakdown),
        bins=bins,
        bin_width=1 / BIN_COUNT,
        thresholds=thresholds,
        render_coverage_chart=partial(
            charts.render_coverage_chart, breakdown.compute_coverage_curve(), thresholds
        ),
        render_calibration_chart=partial(charts.render_calibration_chart, bins),
        confusions=confusions,
        error_count=sum(len(confusion.occurrences) for confusion in confusions),
        top_confusions=top_confusions,
        top_error_count=sum(count for _, count, _ in top_confusions),
        writer=writer,
    )
    return render_standalone_page(
        f"{model} on {gold}",
        body,
        read_display_asset("records.css") + read_display_asset("report.css"),
    )


def _strip_directory(files: Sequence[Path], location: str) -> str:
    """Remove from `location` the longest prefix that is the directory of one of `files`."""
    shortened = (location.removeprefix(os.path.join(file.parent, "")) for file in files)
    return min(shortened, key=len, default=location)


def _sum_group_counts(breakdown: ErrorAnalysis) -> dict[str, GroupCounts]:
    """Return the counts by row title, for seen, unseen and all stems and grams."""
    groups, rows = breakdown.count_groups(), {}
    for seen_status in ("seen", "unseen", ""):
        for morpheme_type in ("stem", "gram", ""):
            members = [
                counts
                for key, counts in groups.items()
                if {seen_status, morpheme_type} - {""} <= set(key)
            ]
            if members and (seen_status or morpheme_type):
                title = f"{seen_status or 'all'} {morpheme_type or 'morpheme'}s".capitalize()
                rows[title] = GroupCounts(*map(sum, zip(*members, strict=True)))
    return rows


def _select_examples(confusion: Confusion) -> Sequence[tuple[ScoredPrediction, WordPair]]:
    """Return the first occurrences of `confusion`, each from a different sentence."""
    examples_by_record: dict[Any, tuple[ScoredPrediction, WordPair]] = {}
    for prediction, pair in confusion.occurrences:
        examples_by_record.setdefault(prediction.gold, (prediction, pair))
        if len(examples_by_record) == _MAX_EXAMPLES_PER_CONFUSION:
            break
    return list(examples_by_record.values())


def _render_example(
    writer: RecordWriter, prediction: ScoredPrediction, wrong_pair: WordPair
) -> tuple[str, str]:
    """Return the sentence's location, and its HTML with the gold analysis under each wrong word.

    The word of `wrong_pair` is outlined.
    """
    corrections = {}
    for pair in prediction.word_pairs:
        gold, has_same_segmentation = pair.gold, pair.has_same_segmentation
        if pair.position is None or (
            has_same_segmentation and to_nfc(gold.gloss) == to_nfc(pair.predicted.gloss)
        ):
            continue
        form = (
            ""
            if has_same_segmentation
            else f'<i dir="auto">{escape(gold.form) or "no such word"}</i>'
        )
        gloss = f'<span dir="auto">{writer.typeset(gold.gloss)}</span>'
        corrections[pair.position] = f'<ins class="gold">{form}{gloss}</ins>'
    sentence_html = writer.render_record(
        prediction.predicted, corrections=corrections, outlined_index=wrong_pair.position
    )
    return prediction.gold.place, sentence_html
