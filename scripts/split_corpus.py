"""The project's convert step: split a corpus into train.spacy and dev.spacy."""

import re
from pathlib import Path

import typer

from spacy_igt import IGT, write
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.formats.common.base import ReadOptions
from spacy_igt.formats.reading import find_corpus_files, read_by_file
from spacy_igt.record.wordforms import make_sentence_key
from spacy_igt.training.splits import split_held_out

# The file and directory names that assign records to a split, such as `dev` or `lez-dev2`.
SPLIT_PATTERNS = {
    split_name: re.compile(rf"(.*[-_. ])?({names})[-_ ]?\d*", re.IGNORECASE)
    for split_name, names in {
        "train": "train|training",
        "dev": "dev|development|valid|validation",
        "test": "test",
    }.items()
}
# The project's output directories, which may be inside the corpus directory.
GENERATED_DIRECTORIES = ("training/model-best", "metrics", "packages")


def split_off_dev(records: list[IGT]) -> tuple[list[IGT], list[IGT]]:
    """Return the training and dev records. Only manually glossed `records` are held out."""
    manual_by_id = {id(record): record.without_guesses() for record in records}
    scorable = [
        manual for manual in manual_by_id.values() if manual.is_glossed and not manual.problem
    ]
    held_out_ids = set(map(id, split_held_out(scorable).held_out))
    return (
        [record for record in records if id(manual_by_id[id(record)]) not in held_out_ids],
        [record for record in records if id(manual_by_id[id(record)]) in held_out_ids],
    )


def infer_split_name(file: Path, corpus: Path) -> str | None:
    """Return the split named by the outermost matching component of `file` within `corpus`."""
    names = file.relative_to(corpus).with_suffix("").parts if corpus.is_dir() else ()
    return next(
        (
            split_name
            for name in names
            for split_name in SPLIT_PATTERNS
            if SPLIT_PATTERNS[split_name].fullmatch(name)
        ),
        None,
    )


def split_corpus(corpus: Path, skip: list[Path]) -> dict[str, list[IGT]]:
    splits: dict[str, list[IGT]] = {split_name: [] for split_name in SPLIT_PATTERNS}
    unassigned = {}
    for file, records in read_by_file(
        find_corpus_files(corpus, ReadOptions(), skip), ReadOptions()
    ):
        if split_name := infer_split_name(file, corpus):
            splits[split_name] += records
        else:
            unassigned[file] = list(records)
    held_out_keys = {make_sentence_key(record) for record in splits["dev"] + splits["test"]}
    for file, records in unassigned.items():
        retained = [record for record in records if make_sentence_key(record) not in held_out_keys]
        splits["train"] += retained
        if held_out_keys:
            duplicate_count = len(records) - len(retained)
            note = f", less {duplicate_count:,} that are held out" if duplicate_count else ""
            print(f"{file}: its {len(records):,} records go to training{note}")
    if not splits["dev"]:
        splits["train"], splits["dev"] = split_off_dev(splits["train"])
    return splits


def main(corpus: Path, output: Path) -> None:
    paths = {split_name: output / f"{split_name}.spacy" for split_name in SPLIT_PATTERNS}
    for split_name, records in split_corpus(
        corpus, [*paths.values(), *map(Path, GENERATED_DIRECTORIES)]
    ).items():
        if records or split_name != "test":
            write(paths[split_name], records, force=True)  # These are derived from `corpus`.
            print(f"{paths[split_name]}: {len(records):,} records")


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
