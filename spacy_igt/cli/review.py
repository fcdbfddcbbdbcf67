"""The commands that turn guesses into manual annotations: `review` and `approve`."""

import signal
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from ..formats import read
from ..formats.common.base import ReadOptions as Options
from ..formats.common.base import is_writable
from ..formats.reading import find_corpus_files, resolve_data_file
from ..formats.writing import CorpusOutput
from ..record.igt import IGT
from ..record.validation import report_problems
from ..util.errors import IGTError, format_count
from ..util.files import create_backup
from .options import (
    STANDARD_INPUT_NAME,
    Files,
    Force,
    LexiconLanguage,
    Lexicons,
    ReadOptions,
    TranslationModel,
    add_read_options,
    read_lexicons,
)

# During background training, a request waits this long each time that it needs the GIL.
_THREAD_SWITCH_INTERVAL_SECONDS = 0.0002


@add_read_options
def review(
    files: Files,
    *,
    model: Annotated[
        str | None, typer.Option(help="A trained model to use instead of training on the files.")
    ] = None,
    lexicons: Lexicons = None,
    lexicon_language: LexiconLanguage = None,
    translation_model: TranslationModel = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, help="The local port of the review page; 0 selects any free port."
        ),
    ] = 0,
    no_browser: Annotated[
        bool,
        typer.Option("--no-browser", help="Print the page's address without opening a browser."),
    ] = False,
    read_options: ReadOptions,
) -> None:
    """Review and correct guesses in the browser.

    Whatever you approve or type is saved in the input files. Without --model, a model is trained on
    those files. Press Ctrl+C to stop.
    """
    from ..review.opening import open_session
    from ..review.server import Server

    if any(path.name == STANDARD_INPUT_NAME for path in files):
        raise typer.BadParameter(
            "review saves edits in its input files, so it cannot read standard input."
        )
    if model and translation_model:
        raise typer.BadParameter(
            "a model includes its translation pipeline; pass --model or --translation-model."
        )
    entries, server = read_lexicons(lexicons, lexicon_language, read_options), Server(port)
    with open_session(files, model, entries, translation_model, **read_options) as session:
        sys.setswitchinterval(_THREAD_SWITCH_INTERVAL_SECONDS)
        for signal_name in (
            "SIGTERM",
            "SIGHUP",
        ):  # As with Ctrl+C, pending edits are saved before exit.
            if hasattr(signal, signal_name):
                signal.signal(getattr(signal, signal_name), signal.default_int_handler)
        typer.echo(server.url)
        for file in session.files:
            if file.recovered_indices:
                sentence_count_text = format_count(len(file.recovered_indices), "sentence")
                typer.echo(
                    f"Recovered unsaved edits to {sentence_count_text} of {file.target}.", err=True
                )
        typer.echo("Do not share this address. Press Ctrl+C to stop.", err=True)
        if not no_browser:  # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run(session)
    messages = [
        f"{file.target} lacks the changes to {format_count(len(file.pending_edits), 'sentence')}: "
        f"{file.error or 'it could not be written.'} They are kept in {file.journal.path}."
        for file in session.files
        if file.pending_edits
    ]
    if messages:
        advice = "Review the file again to save them. If you moved it, move that journal with it."
        raise IGTError("\n".join([*messages, advice]))


@add_read_options
def approve(
    files: Files,
    *,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file to write instead of changing the inputs."),
    ] = None,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Approve all guesses in the files, so that they count as manual annotations.

    Use it after checking them in another tool. Each file is changed in place, and the first change
    saves a copy as FILE.original. Misaligned records keep their guesses.
    """
    if output:
        _approve_files(files, CorpusOutput(output, None, force, read_options), read_options)
        return
    if any(path.name == STANDARD_INPUT_NAME for path in files):
        raise typer.BadParameter("standard input cannot be changed in place; pass --output FILE.")
    file_formats = find_corpus_files(files, Options(**read_options))
    for path, file_format in file_formats:
        if not is_writable(file_format) and any(map(_has_guesses, read(path, **read_options))):
            raise IGTError(
                f"{path} has guesses, but {file_format.name} files cannot be written, so nothing "
                "was approved. Pass --output FILE to save an approved copy in another format."
            )
    for path, file_format in file_formats:
        if not is_writable(file_format):
            typer.echo(f"{path} has no guesses to approve.")
            continue
        target = CorpusOutput(resolve_data_file(path), file_format.name, force, read_options)
        _approve_files([path], target, read_options, overwrites_input=True)


def _has_guesses(record: IGT) -> bool:
    return bool(record.auto_glosses or record.auto_morphemes or record.auto_pos)


def _approve_files(
    inputs: list[Path], output: CorpusOutput, options: ReadOptions, overwrites_input: bool = False
) -> None:
    """Write the records of `inputs` to `output` with their guesses approved.

    overwrites_input: If True, back up the original first, and write only if a record changed.
    """
    records = list(read(inputs, skip=[output.path], **options))
    # The glosses of a misaligned record match no morphemes, so nobody can have checked them.
    approved = [record if record.problem else record.approved() for record in records]
    changed_count = sum(
        (old.provenance_fields[:2], old.auto_pos) != (new.provenance_fields[:2], new.auto_pos)
        for old, new in zip(records, approved, strict=True)
    )
    if overwrites_input and changed_count:
        create_backup(output.path)
    if changed_count or not overwrites_input:
        output.write_records(approved)
    typer.echo(
        f"Approved the guesses in {format_count(changed_count, 'sentence')} of {output.path}."
    )
    report_problems(
        (record for record in records if any(record.provenance_fields)), "left with their guesses"
    )


COMMANDS = (review, approve)
