"""The commands that score a trained model, or cross-validate on a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ..display.scores import make_score_table
from ..formats import read
from ..util.outputs import SignedOutput
from .options import (
    Config,
    Files,
    Force,
    Grams,
    LexiconLanguage,
    Lexicons,
    Model,
    ReadOptions,
    ScoresFile,
    TranslationModel,
    Unsegmented,
    add_read_options,
    read_lexicons,
)
from .outputs import ScoresOutput


@add_read_options
def evaluate(
    model: Model,
    files: Files,
    *,
    unsegmented: Unsegmented = False,
    output: ScoresFile = None,
    report: Annotated[
        Path | None,
        typer.Option(help="An .html file for a report of scores, confidence and errors."),
    ] = None,
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Score a model against the manual glosses of a corpus.

    Each score is shown beside that of the lookup baseline, which gives each morpheme its most
    frequent gloss in training.
    """
    inputs = [*files, Path(model, "meta.json")]
    _check_output_path(output, "--output", (".json",), inputs)
    _check_output_path(report, "--report", (".html", ".htm"), inputs)
    scores_file = output and ScoresOutput(output, force)
    report_file = report and SignedOutput(report, force)
    from ..evaluation.breakdown import analyse_sentences
    from ..training import runs

    nlp = runs.load_model(model, read_lexicons(lexicons, lexicon_language, read_options))
    records = list(read(files, tiers=nlp.tiers, **read_options))
    scores, breakdown = analyse_sentences(nlp, records, unsegmented)
    Console().print(make_score_table(scores))
    if scores_file:
        scores_file.write_scores(scores)
    if report_file:
        from ..display.report import render_report

        report_file.write(render_report(scores, breakdown, model, files).encode())
        typer.echo(f"Wrote the report to {report}.")


@add_read_options
def cross_validate(
    files: Files,
    *,
    folds: Annotated[
        int, typer.Option(min=2, help="The number of folds to divide the texts into.")
    ] = 5,
    unsegmented: Unsegmented = False,
    output: ScoresFile = None,
    config: Config = "default",
    translation_model: TranslationModel = None,
    grams: Grams = None,
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Estimate the accuracy to expect on a new text, by cross-validation.

    The texts are divided into folds. Each fold is scored with a model trained on all the others.
    """
    _check_output_path(output, "--output", (".json",), files)
    scores_file = output and ScoresOutput(output, force)
    records = read(files, **read_options)
    from ..training import cross_validation

    scores = cross_validation.cross_validate(
        records,
        folds,
        unsegmented,
        config=config,
        translation_model=translation_model,
        grams=grams,
        lexicon=read_lexicons(lexicons, lexicon_language, read_options),
    )
    Console().print(make_score_table(scores))
    typer.echo(
        f"Means of {len(scores['folds'])} folds of {scores['held_out']}; "
        "± is the standard deviation between them."
    )
    if scores_file:
        scores_file.write_scores(scores)


def _check_output_path(
    path: Path | None, option_name: str, suffixes: Sequence[str], inputs: Sequence[Path]
) -> None:
    """Raise BadParameter if `path` has none of `suffixes`, or is one of `inputs`."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"{path} must end in {suffixes[0]}.", param_hint=option_name)
    if path.exists() and any(
        input_path.exists() and input_path.samefile(path) for input_path in inputs
    ):
        raise typer.BadParameter(f"{path} is an input; name a new file.", param_hint=option_name)


COMMANDS = (evaluate, cross_validate)
