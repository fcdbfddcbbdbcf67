"""Measure time and peak memory against corpus size, for training and glossing. Linux only."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_igt import read, write


def measure_command(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "spacy_igt", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The command failed: {' '.join(command)}")
    seconds, gigabytes = time.perf_counter() - start, usage.ru_maxrss / 1e6
    print(f"| {title} | {seconds:.0f} | {gigabytes:.2f} |", flush=True)


def main(corpus: Path, config: str = "default", train: bool = True, gloss: bool = True) -> None:
    """Train on a tenth of the corpus and on all of it; gloss it, and ten copies of it."""
    print("| | Seconds | GB |\n|---|--:|--:|")
    with TemporaryDirectory() as directory:
        tenth, text, model = (Path(directory, name) for name in ("tenth.txt", "in.txt", "model"))
        write(tenth, (record for index, record in enumerate(read(corpus)) if index % 10 == 0))
        if train:
            measure_command("train, all", "train", corpus, "-o", model, "--config", config)
        measure_command("train, a tenth", "train", tenth, "-o", model, "--config", config)
        for copies in (1, 10) if gloss else ():
            records = chain.from_iterable(map(read, repeat(corpus, copies)))
            write(text, (replace(record, glosses=None) for record in records), force=True)
            measure_command(
                f"gloss, {copies} times", "gloss", model, text, "-o", Path(directory, "out.txt")
            )


if __name__ == "__main__":
    typer.run(main)
