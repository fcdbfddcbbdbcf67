"""The `curve` command, which measures a learning curve."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ..display.curve import PLOT_SUFFIXES, make_curve_table, plot_curve
from ..formats import read
from ..util.outputs import SignedOutput
from .options import (
    Config,
    Files,
    Force,
    Grams,
    ReadOptions,
    ScoresFile,
    TranslationModel,
    Unsegmented,
    add_read_options,
)
from .outputs import ScoresOutput


@add_read_options
def curve(
    files: Files,
    *,
    dev: Annotated[
        Path | None,
        typer.Option(help="The test corpus. By default, a tenth of the corpus is held out."),
    ] = None,
    percents: Annotated[
        str, typer.Option(help="The percentages of the corpus to train on, separated by commas.")
    ] = "25,50,75,100",
    seed: Annotated[int, typer.Option(help="The seed for the random selection of sentences.")] = 0,
    unsegmented: Unsegmented = False,
    config: Config = "default",
    translation_model: TranslationModel = None,
    grams: Grams = None,
    output: ScoresFile = None,
    plot: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf file for a plot of the curve.")
    ] = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Measure how accuracy grows with the amount of training data.

    Models are trained on each percentage of the corpus, taken both from its start and at random,
    and are scored on the same test sentences.
    """
    from ..training.curve import compute_learning_curve

    inputs = [path.resolve() for path in (*files, dev, grams) if path]
    for path, suffixes, option_name in (
        (output, (".json",), "--output"),
        (plot, PLOT_SUFFIXES, "--plot"),
    ):
        if path and (path.suffix.lower() not in suffixes or path.is_dir()):
            raise typer.BadParameter(
                f"expected a {' or '.join(suffixes)} file, but got {path}.", param_hint=option_name
            )
        if path and path.resolve() in inputs:
            raise typer.BadParameter(
                f"{path} is an input file; name another.", param_hint=option_name
            )
    try:
        percentages = [
            int(percentage) for percentage in percents.replace(",", " ").replace("%", " ").split()
        ]
    except ValueError:
        raise typer.BadParameter(
            f"expected whole numbers, as in 25,50,75,100, but got {percents!r}.",
            param_hint="--percents",
        ) from None
    scores_file = output and ScoresOutput(output, force)
    plot_file = plot and SignedOutput(plot, force)
    curve_points = compute_learning_curve(
        read(files, **read_options),
        read(dev, **read_options) if dev else None,
        percents=percentages,
        seed=seed,
        unsegmented=unsegmented,
        config=config,
        translation_model=translation_model,
        grams=grams,
    )
    points = [point.to_dict() for point in curve_points]
    Console().print(make_curve_table(points))
    if scores_file:
        scores_file.write_scores(points)
    if plot_file:
        plot_file.write(plot_curve(points, plot_file.path.suffix))


COMMANDS = (curve,)
