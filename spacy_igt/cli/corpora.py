"""The commands that convert, list and validate a corpus. None needs a model."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from ..display.pages import render
from ..display.terminal import format_record
from ..formats import read
from ..formats.common.base import ReadOptions as Options
from ..formats.overview import ReadSummary
from ..formats.reading import find_corpus_files, read_by_file
from ..formats.writing import CorpusOutput
from ..record import validation
from ..record.documents import select_by_ids
from ..record.grams import GramList, read_grams
from ..record.igt import IGT
from ..util.errors import IGTError, format_count
from ..util.outputs import ChecksummedOutput, SignedOutput
from .options import Files, Force, Format, Grams, ReadOptions, add_read_options
from .outputs import is_html_output, plan_output_jobs


@add_read_options
def convert(
    files: Files,
    output: Annotated[
        str, typer.Argument(help="The file to write, or a directory for one file per input.")
    ],
    *,
    format: Format = None,
    ids: Annotated[
        list[str] | None,
        typer.Option(
            "--id", help="Convert only the sentence with this ID or TEXT:ID. May be repeated."
        ),
    ] = None,
    grams: Grams = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Convert a corpus to another format, and report any data that the new format cannot store.

    If the output is a directory or ends in /, one file is written for each input file.
    """
    gram_list = GramList(read_grams(grams)) if grams else None
    output_jobs = plan_output_jobs(files, output, format, read_options)
    if ids and len(output_jobs) > 1:
        raise typer.BadParameter(f"--id needs a single output file, but {output} is a directory.")
    targets = [
        SignedOutput(path, force)
        if is_html_output(path, output_format)
        else CorpusOutput(path, output_format, force, read_options)
        for _, path, output_format in output_jobs
    ]
    for (inputs, path, _), target in zip(output_jobs, targets, strict=True):
        input_records, record_counter = read(inputs, skip=[path], **read_options), count()
        records = (
            record
            for record, _ in zip(
                select_by_ids(input_records, ids) if ids else input_records,
                record_counter,
                strict=False,
            )
        )
        if isinstance(target, CorpusOutput):
            target.write_records(records, grams=gram_list)
        else:
            target.write(render(records, page=True, grams=gram_list).encode())
        typer.echo(f"Wrote {format_count(next(record_counter), 'record')} to {path}.")


@add_read_options
def lexicon(
    files: Files,
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The .csv, .tsv or .lift file to write. By default, the list is printed.",
        ),
    ] = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """List the manually glossed morphemes of a corpus, with their parts of speech and counts.

    Guesses are ignored. The output can be passed to other commands with --lexicon.
    """
    from ..formats.lexicon.from_corpus import (
        list_morphemes,
        render_lexicon_lift,
        render_lexicon_table,
    )

    suffix = output.suffix.lower() if output else ".tsv"
    if suffix not in (".csv", ".tsv", ".lift"):
        raise typer.BadParameter(f"--output must end in .csv, .tsv or .lift, but got {output}.")
    target = output and ChecksummedOutput(output, force)
    entries = list_morphemes(read(files, skip=[output] if output else [], **read_options))
    if not entries:
        raise IGTError("No morpheme has a manual gloss. Add glosses, or approve guesses.")
    content = (
        render_lexicon_lift(entries)
        if suffix == ".lift"
        else render_lexicon_table(entries, "," if suffix == ".csv" else "\t")
    )
    if target:
        target.write(content)
    typer.echo(
        f"Wrote {format_count(len(entries), 'morpheme')} to {output}.\n"
        if target
        else content.decode(),
        nl=False,
    )


@add_read_options
def validate(files: Files, *, read_options: ReadOptions) -> None:
    """Show which tiers are read from each file, and list misaligned records and suspected typos.

    The exit status is 1 if any finding is an error.
    """
    counts_by_trainability: Counter[bool] = Counter()
    overviews: dict[Path, ReadSummary] = {}

    def iter_records() -> Iterator[IGT]:
        options = Options(**read_options)
        for path, file_records in read_by_file(find_corpus_files(files, options), options):
            overviews[path] = ReadSummary()
            yield from map(partial(count_record, overviews[path]), file_records)

    def count_record(overview: ReadSummary, record: IGT) -> IGT:
        overview.add_record(record)
        manual_record = record.without_guesses()
        counts_by_trainability[not manual_record.problem and manual_record.is_glossed] += 1
        return record

    findings = validation.validate(iter_records())
    _print_overviews(overviews)
    if findings:
        typer.echo("\n".join(map(str, findings)))
    error_count = sum(finding.severity == "error" for finding in findings)
    typer.echo(
        f"{format_count(counts_by_trainability.total(), 'record')}, "
        f"{counts_by_trainability[True]:,} with glosses to train on; "
        f"{format_count(error_count, 'error')}, "
        f"{format_count(len(findings) - error_count, 'warning')}."
    )
    raise typer.Exit(1 if error_count else 0)


def _print_overviews(overviews: Mapping[Path, ReadSummary]) -> None:
    """Print each distinct overview once, with a sample record from its first file."""
    paths_by_overview: dict[tuple[str, ...], list[Path]] = {}
    for path, overview in overviews.items():
        paths_by_overview.setdefault(tuple(overview.format_lines()), []).append(path)
    for lines, (first_path, *other_paths) in paths_by_overview.items():
        sample = overviews[first_path].sample
        others_note = f" and {format_count(len(other_paths), 'other file')}" if other_paths else ""
        output_lines = [*lines, *(format_record(sample).splitlines() if sample else ())]
        typer.echo("\n  ".join([f"{first_path}{others_note}", *output_lines]) + "\n")


COMMANDS = (convert, lexicon, validate)
