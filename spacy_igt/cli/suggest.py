"""The `suggest` command, which selects what to annotate next."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..formats import check_output, read, write
from ..formats.lexicon.sheets import check_table_name, write_table
from ..suggestions.selection import DEFAULT_STRATEGY, STRATEGIES
from ..util.columns import escape_control_characters, format_columns
from ..util.errors import FormatError, format_count
from ..util.progress import track
from .options import Files, Format, Model, ReadOptions, add_read_options

if TYPE_CHECKING:
    from ..suggestions.pool import SuggestedSentence, UnseenMorpheme

_TABLE_HEADER = ("morpheme", "gloss", "count", "guess", "in word", "sentence meaning", "place")


@add_read_options
def suggest(
    model: Model,
    files: Files,
    *,
    sentences: Annotated[int, typer.Option(min=0, help="The number of sentences to suggest.")] = 20,
    morphemes: Annotated[
        int, typer.Option(min=0, help="The number of unseen morphemes to list.")
    ] = 20,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A new corpus file for the suggested sentences."),
    ] = None,
    format: Format = None,
    table: Annotated[
        Path | None,
        typer.Option(
            help="A new .csv, .tsv or .xlsx file for the morphemes, to fill in as a lexicon."
        ),
    ] = None,
    strategy: Annotated[
        str, typer.Option(help=f"How sentences are ranked. One of: {', '.join(STRATEGIES)}.")
    ] = DEFAULT_STRATEGY,
    read_options: ReadOptions,
) -> None:
    """List the sentences to annotate next, and the unseen morphemes to look up first.

    A morpheme is unseen if it has no gloss in training, in a lexicon or in these files.
    """
    from ..record.validation import report_problems
    from ..suggestions import pool
    from ..training import runs

    _check_new_files(output, format, table)
    nlp = runs.load_model(model)
    records = track(read(files, tiers=nlp.tiers, **read_options), "Glossing")
    suggestions = pool.suggest(
        nlp, records, sentences=sentences, morphemes=morphemes, strategy=strategy
    )
    report_problems(suggestions.broken, "passed over")
    if not suggestions.open_sentences:
        typer.echo("No sentence is left to gloss, so there is nothing to suggest.")
        return
    if sentences:
        _print_sentences(suggestions.sentences, suggestions.open_sentences)
    if morphemes:
        _print_morphemes(suggestions.morphemes)
    if output and suggestions.sentences:
        # Formats with texts, paragraphs or times need their records in order.
        ordered_sentences = sorted(suggestions.sentences, key=lambda sentence: sentence.position)
        _check_new_files(output, format, None)  # It may have been created during glossing.
        write(output, [sentence.record for sentence in ordered_sentences], format)
        typer.echo(f"Wrote {format_count(len(ordered_sentences), 'sentence')} to {output}.")
    if table and suggestions.morphemes:
        rows = [
            (form, "", count, guess or "", word, record.translation or "", record.place)
            for form, count, guess, word, record in suggestions.morphemes
        ]
        _check_new_files(None, None, table)
        write_table(table, [_TABLE_HEADER, *rows])
        typer.echo(
            f"Wrote {format_count(len(rows), 'morpheme')} to {table}; fill in its gloss column."
        )


def _check_new_files(output: Path | None, format: str | None, table: Path | None) -> None:
    """Raise FormatError unless `output` and `table` are distinct, writable, and new or empty."""
    if output:
        check_output(output, format)
    if table:
        check_table_name(table)
        check_output(table, "cldf")
    if output and table and output.resolve() == table.resolve():
        raise FormatError(f"{table} is both --output and --table; name two different files.")
    # Users fill in these files, so an existing one may contain manual annotations.
    for path in filter(None, (output, table)):
        if path.exists() and path.stat().st_size:
            raise FormatError(f"{path} exists and would be lost; name a new file, or remove it.")


def _print_sentences(sentences: "list[SuggestedSentence]", candidate_count: int) -> None:
    word_count_text = format_count(sum(sentence.words for sentence in sentences), "word")
    sentence_count_text = f"{len(sentences):,} of {format_count(candidate_count, 'sentence')}"
    typer.echo(f"Annotate these next ({sentence_count_text}, {word_count_text}):")
    for record, _, _, unseen_forms in sentences:
        line = (record.text or "").strip() or record.morphemes
        unseen_note = f"  [new: {', '.join(unseen_forms)}]" if unseen_forms else ""
        typer.echo(escape_control_characters(f"{record.place}: {line}{unseen_note}"))
    typer.echo()


def _print_morphemes(morphemes: "list[UnseenMorpheme]") -> None:
    if not morphemes:
        typer.echo("No morpheme is unseen.")
        return
    rows = [
        (form, f"{count:,}", guess or "", word, record.place)
        for form, count, guess, word, record in morphemes
    ]
    typer.echo("Look these up first:")
    typer.echo(
        "\n".join(format_columns([("morpheme", "count", "guess", "in word", "place"), *rows]))
    )


COMMANDS = (suggest,)
