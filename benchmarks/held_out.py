"""Cross-validate on each file with its morphemes given."""

from pathlib import Path

import typer

from spacy_igt import read
from spacy_igt.training.cross_validation import cross_validate


def main(files: list[Path], folds: int = 3) -> None:
    print("| File | Records | Usable | Held out | Model | Lookup |\n|---|--:|--:|---|--:|--:|")
    for file in files:
        records = list(read(file))
        scores = cross_validate(records, folds)
        sizes = f"{len(records):,} | {scores['sentences']:,} | {scores['held_out']}"
        model, lookup = (100 * scores[f"{prefix}word_acc_no_punct"] for prefix in ("", "lookup_"))
        deviation = 100 * scores["spread"]["word_acc_no_punct"]
        print(
            f"| {file.name} | {sizes} | {model:.1f} ± {deviation:.1f} | {lookup:.1f} |", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
