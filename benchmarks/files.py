"""Time each reader and writer, `convert` and `validate`, on a corpus's first records.

A cell gives records per CPU second on the large input and, in brackets, the ratio of that time to
the time on an input of a tenth the size. Every measurement runs in a new process, so that none
benefits from another's caches.
"""

import gc
import io
import logging
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from importlib import import_module
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_igt import IGT, cli, read, write
from spacy_igt.formats.common.xmlfile import render_element
from spacy_igt.formats.lexicon import read_lexicon
from spacy_igt.formats.lexicon.sheets import write_table

SIZE_RATIO = 10
CORPUS_FORMATS = ("txt", "jsonl", "sfm", "csv", "flextext", "eaf", "xml", "spacy")
WRITE_ONLY_FORMATS = ("gb4e", "expex")
LEXICON_FORMATS = ("tsv", "xlsx", "lift")

# Each prepare_* function prepares its input, and returns the task to be timed.
Task = Callable[[], object]


def prepare_write(directory: Path, format_name: str) -> Task:
    records = list(read(directory / "given.txt"))
    if format_name in WRITE_ONLY_FORMATS:
        return lambda: write(directory / "corpus.tex", records, format_name)
    return lambda: write(directory / f"corpus.{format_name}", records, force=True)


def prepare_read(directory: Path, format_name: str) -> Task:
    if format_name in LEXICON_FORMATS:
        return lambda: read_lexicon(directory / f"lexicon.{format_name}")
    return lambda: sum(1 for _ in read(directory / f"corpus.{format_name}"))


def prepare_patch(directory: Path, format_name: str) -> Task:
    records = list(map(with_guesses, read(directory / f"corpus.{format_name}")))
    return lambda: write(directory / f"patched.{format_name}", records, force=True)


def prepare_convert(directory: Path, format_name: str) -> Task:
    return lambda: run_command(
        "convert", directory / f"corpus.{format_name}", directory / f"from-{format_name}.txt"
    )


def prepare_validate(directory: Path, format_name: str) -> Task:
    return lambda: run_command("validate", directory / f"corpus.{format_name}")


COLUMNS = {
    "Write": (prepare_write, CORPUS_FORMATS + WRITE_ONLY_FORMATS),
    "Read": (prepare_read, CORPUS_FORMATS + LEXICON_FORMATS),
    "Write back with guesses": (prepare_patch, CORPUS_FORMATS),
    "`convert` to .txt": (prepare_convert, CORPUS_FORMATS),
    "`validate`": (prepare_validate, CORPUS_FORMATS),
}


def with_guesses(record: IGT) -> IGT:
    glosses = (record.glosses or "").upper() or None
    return record if record.problem else replace(record, glosses=glosses, auto_glosses=glosses)


def run_command(*arguments: object) -> None:
    with suppress(SystemExit), redirect_stdout(io.StringIO()):
        cli.app(list(map(str, arguments)))


def make_inputs(corpus: Path, directory: Path, size: int) -> None:
    records = list(islice(read(corpus), size))
    if len(records) < size:
        raise typer.BadParameter(f"{corpus} has only {len(records):,} records.")
    write(directory / "given.txt", records, "text", force=True)
    words = (word for record in records if not record.problem for word in record.words)
    morphemes = (morph for word in words for morph in word.morphemes if morph.gloss)
    pairs = list(islice(((morph.form, morph.gloss) for morph in morphemes), size))
    for suffix in ("tsv", "xlsx"):
        write_table(directory / f"lexicon.{suffix}", [("morpheme", "gloss"), *pairs])
    entries = [
        [
            render_element(
                "lexical-unit", [render_element("form", [render_element("text", form)], lang="und")]
            ),
            render_element(
                "sense", [render_element("gloss", [render_element("text", gloss)], lang="en")]
            ),
        ]
        for form, gloss in pairs
    ]
    (directory / "lexicon.lift").write_text(
        render_element("lift", [render_element("entry", entry) for entry in entries]), "utf-8"
    )


def measure_cpu_seconds(
    prepare: Callable[[Path, str], Task], directory: Path, format_name: str
) -> float:
    if format_name == "spacy":
        import_module("spacy")  # Its first use would import it, which is not what is being timed.
    task = prepare(directory, format_name)
    gc.collect()  # Otherwise the timing could include collecting the preparation's garbage.
    start = time.process_time()
    task()
    return time.process_time() - start


def main(corpus: Path, size: int = 10_000) -> None:
    logging.disable()
    list(islice(read(corpus), 1))  # Imports the formats, which is not what is being timed.
    import_module("openpyxl")
    print(f"| Format | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    with (
        TemporaryDirectory() as temporary_directory,
        get_context("fork").Pool(1, maxtasksperchild=1) as pool,
    ):
        directories = Path(temporary_directory, "small"), Path(temporary_directory, "large")
        for directory, count in zip(directories, (size // SIZE_RATIO, size), strict=True):
            pool.apply(make_inputs, (corpus, directory, count))
        for format_name in CORPUS_FORMATS + WRITE_ONLY_FORMATS + LEXICON_FORMATS:
            cells = []
            for prepare, formats in COLUMNS.values():
                if format_name in formats:
                    small, large = (
                        pool.apply(measure_cpu_seconds, (prepare, directory, format_name))
                        for directory in directories
                    )
                cells.append(
                    f"{size / large:,.0f} (×{large / small:.1f})" if format_name in formats else ""
                )
            print(f"| {format_name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
