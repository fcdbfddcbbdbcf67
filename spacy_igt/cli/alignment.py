"""The alignment commands. Models are imported lazily, so that --help is fast."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..formats import read
from ..formats.alignments import choose_alignment_format, get_token_paths, read_alignments
from ..formats.writing import CorpusOutput
from ..record.alignment import Alignment
from ..record.igt import IGT
from ..util.errors import format_count
from ..util.progress import track
from .options import Files, Force, ReadOptions, add_read_options
from .outputs import AlignmentOutput

_MAX_LISTED_REJECTIONS = 20


class Level(StrEnum):
    """The source unit that is linked to translation words."""

    morpheme = "morpheme"
    word = "word"


class Direction(StrEnum):
    """The side on which a glued token's new head is searched for."""

    previous = "previous"
    next = "next"


AlignmentFile = Annotated[
    Path, typer.Argument(help="The .ma alignment file to read.", show_default=False)
]
Format = Annotated[
    str | None,
    typer.Option(
        help="The output format: ma, pharaoh or xigt. By default, the output's suffix decides."
    ),
]
KeepGlued = Annotated[
    bool, typer.Option("--keep-glued", help="In Pharaoh output, also write links for glued tokens.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The encoding of the input files, if it is not UTF-8.")
]


@add_read_options
def align(
    files: Files,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .ma, .pharaoh or .xml (Xigt) file to write.")
    ],
    level: Annotated[
        Level, typer.Option(help="The unit to link to translation words.")
    ] = Level.morpheme,
    model: Annotated[
        str | None,
        typer.Option(help="A trained model that fills in missing glosses before aligning."),
    ] = None,
    translation_model: Annotated[
        str | None, typer.Option(help="The spaCy pipeline that parses the translations.")
    ] = None,
    format: Format = None,
    keep_glued: KeepGlued = False,
    force: Force = False,
    read_options: ReadOptions,
) -> None:
    """Link the morphemes of each sentence to the words of its translation.

    No trained model is needed if the sentences are already glossed.
    """
    from .. import alignment
    from ..formats.xigt import with_alignment
    from ..training import runs

    output_format = choose_alignment_format(output, format, files)
    target: CorpusOutput | AlignmentOutput = (
        CorpusOutput(output, output_format, force, read_options)
        if output_format == "xigt"
        else AlignmentOutput(output, force)
    )
    nlp = runs.load_model(model) if model else None
    tiers = nlp.tiers if nlp else None
    records = list(
        read(files, tiers=tiers, skip=[output, *get_token_paths(output)], **read_options)
    )
    docs = []
    if nlp:
        unglossed = (nlp.make_doc(record, refresh=False) for record in records)
        docs = list(track(nlp.pipe(unglossed), "Glossing", len(records)))
    records = [doc._.igt for doc in docs] or records
    alignments = alignment.align(
        docs or records, level=level.value, nlp=nlp, translation_model=translation_model
    )
    if isinstance(target, CorpusOutput):
        target.write_records(map(with_alignment, records, alignments), tiers)
    else:
        target.write(alignments, output_format, keep_glued)
    _report_unlinked_segments(records, alignments)
    token_files_note = (
        ""
        if output_format == "xigt"
        else ", with tokens in {} and {}".format(*get_token_paths(output))
    )
    typer.echo(f"Wrote {format_count(len(records), 'segment')} to {output}{token_files_note}.")


def _report_unlinked_segments(records: Sequence[IGT], alignments: Sequence[Alignment]) -> None:
    """Print the locations of rejected segments, and the number of unglossed ones, to stderr."""
    pairs = list(zip(records, alignments, strict=True))
    rejected = [
        f"  {record.place}: {alignment.rejected}"
        for record, alignment in pairs
        if alignment.rejected
    ]
    if rejected:
        omitted_count = len(rejected) - _MAX_LISTED_REJECTIONS
        lines = rejected[:_MAX_LISTED_REJECTIONS]
        if omitted_count > 0:
            lines.append(f"  and {omitted_count:,} more")
        heading = f"{format_count(len(rejected), 'segment')} rejected, and left without links:"
        typer.echo("\n".join([heading, *lines]), err=True)
    if unglossed_count := sum(
        not (record.is_glossed or alignment.rejected) for record, alignment in pairs
    ):
        advice = "so few links were found; give --model to gloss them first"
        typer.echo(
            f"{format_count(unglossed_count, 'segment')} had no glosses, {advice}.", err=True
        )


def align_convert(
    file: AlignmentFile,
    output: Annotated[Path, typer.Argument(help="The .ma or .pharaoh file to write.")],
    *,
    detach: Annotated[
        bool, typer.Option("--detach", help="Detach all glued tokens from their heads.")
    ] = False,
    reattach: Annotated[
        list[str] | None,
        typer.Option(help="A glued word to attach to a new head, e.g. 'of'. May be repeated."),
    ] = None,
    to: Annotated[
        Direction,
        typer.Option(help="With --reattach, the new head: the previous or the next content word."),
    ] = (Direction.previous),
    format: Format = None,
    keep_glued: KeepGlued = False,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Convert a .ma alignment file to Pharaoh, or detach or reattach its glued tokens.

    A glued token has no counterpart in the other language, and is attached to a head word.
    """
    from .. import alignment

    choose_alignment_format(output, format, [file, *get_token_paths(file)])
    target = AlignmentOutput(output, force)
    alignments = read_alignments(file, encoding=encoding)
    if reattach:
        rule = alignment.to_next if to is Direction.next else alignment.to_previous
        alignments = [alignment.reattach(segment, reattach, rule) for segment in alignments]
    if detach:
        alignments = list(map(alignment.detach, alignments))
    target.write(alignments, format, keep_glued)
    typer.echo(f"Wrote {format_count(len(alignments), 'segment')} to {output}.")


def align_counts(file: AlignmentFile, *, encoding: Encoding = None) -> None:
    """Count the links and tags in a .ma alignment file, by type."""
    from ..alignment import count_features

    for name, count in count_features(read_alignments(file, encoding=encoding)).items():
        typer.echo(f"{name:<32}{count:>9,}")


def align_lexicon(file: AlignmentFile, *, encoding: Encoding = None) -> None:
    """Print the content morphemes of a .ma alignment file, with their translations and counts."""
    from ..alignment import extract_lexicon

    for form, translation, count in extract_lexicon(read_alignments(file, encoding=encoding)):
        typer.echo(f"{form}\t{translation}\t{count}")


def align_check(file: AlignmentFile, *, encoding: Encoding = None) -> None:
    """List the unannotated tokens and inconsistent links in a .ma alignment file.

    The exit status is 1 if any finding is an error.
    """
    from ..alignment import check_consistency

    alignments = read_alignments(file, encoding=encoding)
    findings = check_consistency(alignments, str(file))
    for finding in findings:
        typer.echo(finding)
    error_count = sum(finding.severity == "error" for finding in findings)
    has_tokens = any(alignment.source and alignment.target for alignment in alignments)
    typer.echo(
        f"{format_count(len(alignments), 'segment')}"
        f"{'' if has_tokens else ' without token files'}; "
        f"{format_count(error_count, 'error')}, "
        f"{format_count(len(findings) - error_count, 'warning')}."
    )
    raise typer.Exit(1 if error_count else 0)


COMMANDS = (align, align_convert, align_counts, align_lexicon, align_check)
