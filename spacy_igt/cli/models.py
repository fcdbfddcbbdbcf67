"""The commands that train or apply a model. spaCy is imported lazily, so that --help is fast."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from ..display.pages import render
from ..display.terminal import format_record
from ..formats import read
from ..formats.writing import CorpusOutput
from ..record.documents import iter_windows
from ..record.igt import IGT
from ..record.validation import ProblemLog, report_problems
from ..util.errors import format_count
from ..util.outputs import Output, SignedOutput, make_file_lock
from ..util.progress import track
from .options import (
    Config,
    Files,
    Force,
    Format,
    Grams,
    LexiconLanguage,
    Lexicons,
    Model,
    ReadOptions,
    TranslationModel,
    add_read_options,
    read_lexicons,
)
from .outputs import is_html_output, plan_output_jobs


@add_read_options
def train(
    files: Annotated[
        list[Path] | None, typer.Argument(help="The corpus files or directories to train on.")
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The directory to save the model in.")
    ],
    dev: Annotated[
        Path | None, typer.Option(help="A corpus to score the model on. It is not trained on.")
    ] = None,
    config: Config = "default",
    translation_model: TranslationModel = None,
    grams: Grams = None,
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Train a model on glossed sentences, on a lexicon, or on both.

    Guesses and misaligned records are not trained on.
    """
    from ..training import runs

    nlp = runs.train(
        files or [],
        output,
        dev=dev,
        config=config,
        translation_model=translation_model,
        grams=grams,
        lexicon=lexicons or (),
        lexicon_language=lexicon_language,
        force=force,
        **read_options,
    )
    if "position_f" in (performance := nlp.meta.get("performance", {})):
        typer.echo(f"On {dev}: labelled-position F1 {performance['position_f']:.3f}.")
    elif performance:
        typer.echo(
            f"On {dev}: word accuracy {performance['word_acc']:.1%}, "
            f"morpheme accuracy {performance['morpheme_acc']:.1%}."
        )
    typer.echo(f"Saved the model in {output}.")


@add_read_options
def gloss(
    model: Model,
    files: Files,
    *,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            help="The file or directory to write. By default, the result is printed.",
        ),
    ] = None,
    format: Format = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Also replace earlier guesses.")
    ] = False,
    min_confidence: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="Leave a morpheme unglossed if its confidence is below this value."
        ),
    ] = None,
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Fill in missing morphemes and glosses, and mark them as guesses.

    Manual annotations are never changed. The output may be the input file.
    """
    output_jobs = [
        (
            inputs,
            SignedOutput(path, force)
            if is_html_output(path, output_format)
            else CorpusOutput(path, output_format, force, read_options),
        )
        for inputs, path, output_format in (
            plan_output_jobs(files, output, format, read_options) if output else ()
        )
    ]
    skip = [Path(output)] if output else []
    # Raise for a missing input file before the slow loading of the model.
    read(files, skip=skip, **read_options)
    from ..training import runs

    nlp = runs.load_model(
        model, read_lexicons(lexicons, lexicon_language, read_options), min_confidence
    )
    for inputs, target in output_jobs:
        _gloss_files(nlp, inputs, target, refresh, read_options)
    if not output:
        _gloss_files(nlp, files, None, refresh, read_options)


def _gloss_files(
    nlp: Any, files: list[Path], target: Output | None, refresh: bool, read_options: ReadOptions
) -> None:
    """Gloss `files` and write the result to `target`, or print it if `target` is None."""
    problems, totals = ProblemLog(), Counter[str]()
    grams, is_html = nlp.resources.conventions.grams, isinstance(target, SignedOutput)

    def iter_docs() -> Iterator[tuple[Any, IGT]]:
        records = read(files, tiers=nlp.tiers, skip=[target.path] if target else [], **read_options)
        for window in iter_windows(records):
            # Free each text's vocabulary entries, unless its Docs are needed later for HTML.
            with nullcontext() if is_html else nlp.memory_zone():
                yield from zip(nlp.document(window, refresh=refresh), window, strict=True)

    def iter_glossed() -> Iterator[Any]:
        for doc, input_record in track(iter_docs(), "Glossing") if target else iter_docs():
            record = doc._.igt
            if record.evidence is None:
                problems.add_record(record)
            elif not refresh and record.auto_glosses and record.lines == input_record.lines:
                record = input_record  # Retain any evidence stored by the model that glossed it.
            totals.update(records=1, guessed=bool(record.auto_glosses))
            yield doc if is_html else record

    if isinstance(target, CorpusOutput):
        if not any(path.resolve() == target.path.resolve() for path in files):
            input_records = read(files, tiers=nlp.tiers, skip=[target.path], **read_options)
            target.check_inputs(input_records, nlp.tiers)
        target.write_records(iter_glossed(), nlp.tiers, grams)
    elif target:
        target.write(render(iter_glossed(), page=True, grams=grams).encode())
    else:
        for record_index, record in enumerate(iter_glossed()):
            typer.echo(("\n" if record_index else "") + format_record(record))
    problems.report("passed through unchanged")
    if target:
        record_count_text = format_count(totals["records"], "record")
        typer.echo(
            f"Wrote {record_count_text} to {target.path}, {totals['guessed']:,} with guesses."
        )


@add_read_options
def teach(
    model: Model,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files or directories of corrected sentences.")
    ] = None,
    *,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="The directory to save the updated model in. It may be MODEL itself.",
        ),
    ],
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Add corrected sentences and lexicon entries to a model, without retraining it."""
    from ..training import runs
    from ..training.saving import ModelOutput

    if not files and not lexicons:
        raise typer.BadParameter("expected a file of corrected sentences, or --lexicon.")
    # A concurrent run waits for the lock, and then loads the model that this run has saved.
    with make_file_lock(output):
        target = ModelOutput(output, force or Path(model).resolve() == output.resolve())
        entries = read_lexicons(lexicons, lexicon_language, read_options)
        nlp = runs.load_model(model, entries)
        input_records = read(files or [], tiers=nlp.tiers, skip=[output], **read_options)
        records = [record.without_guesses() for record in input_records]
        report_problems(records, "left out")
        annotated_records = [record for record in records if record.is_annotated]
        if files:
            nlp.teach(annotated_records)
        target.save(nlp, is_retrained=False)
    counts = (
        format_count(len(annotated_records), "record"),
        format_count(len(entries), "entry", "entries"),
    )
    typer.echo(f"Saved the model in {output}, with {counts[0]} and {counts[1]} added.")


COMMANDS = (train, gloss, teach)
