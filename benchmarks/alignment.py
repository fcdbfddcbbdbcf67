"""Score `spacy-igt align --level word` on a table of gloss lines, translations and links."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_igt import IGT, write
from spacy_igt.alignment import read_alignments


def main(table: Path) -> None:
    """Score the aligner on TABLE, which has a header and 1-based word links such as `1-2 3-1`."""
    rows = [line.split("\t") for line in table.read_text("utf-8").splitlines()[1:]]
    with TemporaryDirectory() as directory:
        corpus, output = Path(directory, "corpus.txt"), Path(directory, "corpus.ma")
        write(
            corpus, [IGT(morphemes=line, glosses=line, translation=text) for line, text, _ in rows]
        )
        command = ["spacy_igt", "align", corpus, "--level", "word", "--output", output]
        subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
        predicted = [
            {f"{i + 1}-{j + 1}" for i, j in alignment.pairs}
            for alignment in read_alignments(output)
        ]
    sentences = list(zip(predicted, (set(links.split()) for _, _, links in rows), strict=True))
    print("| Sentences | Count | Precision | Recall | F1 |\n|---|--:|--:|--:|--:|")
    for name, subset in ("odd", sentences[::2]), ("even", sentences[1::2]), ("all", sentences):
        correct_count = sum(len(actual & expected) for actual, expected in subset)
        link_count, gold_count = (sum(map(len, side)) for side in zip(*subset, strict=True))
        scores = (
            correct_count / link_count,
            correct_count / gold_count,
            2 * correct_count / (link_count + gold_count),
        )
        print(f"| {name} | {len(subset)} | {' | '.join(f'{score:.3f}' for score in scores)} |")


if __name__ == "__main__":
    typer.run(main)
