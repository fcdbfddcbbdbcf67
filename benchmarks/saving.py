"""Measure how long the review takes to save one edit, from the request until the file has it.

python benchmarks/saving.py DATA/formats/toolbox/dictionaria-daakaka/examples.sfm

It runs `spacy-igt review` on a copy of each file, and posts edits as the page does.
"""

import argparse
import json
import random
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import Request, urlopen

import numpy as np

from spacy_igt import read

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support.review import ReviewProcess

POLL_INTERVAL_SECONDS = 0.002


def request_json(url: str, body: Any = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def measure_edit(api_url: str, path: Path, sentence_index: int, gloss: str) -> tuple[float, float]:
    """Set a gloss. Return the seconds until it is acknowledged, and until `path` contains it."""
    body = {"file": 0, "sentences": [sentence_index]}
    (view,) = request_json(f"{api_url}/sentences", body)["sentences"]
    edit = {"file": 0, "sentence": sentence_index, "action": "gloss", "slot": 0, "text": gloss}
    old_inode, start = path.stat().st_ino, time.perf_counter()
    request_json(f"{api_url}/edit", edit | {"version": view["version"], "words": view["words"]})
    acknowledged = time.perf_counter()
    while path.stat().st_ino == old_inode:
        time.sleep(POLL_INTERVAL_SECONDS)
    saved = time.perf_counter()
    assert gloss.encode() in path.read_bytes()
    return acknowledged - start, saved - start


def measure_file(corpus: Path, edit_count: int) -> str:
    """Return a table row for `edit_count` edits to random sentences of `corpus`."""
    with TemporaryDirectory() as directory:
        path = Path(shutil.copy(corpus, directory))
        records = list(read(path))
        usable_indices = [
            index
            for index, record in enumerate(records)
            if record.is_finished and not record.words[0].punctuation
        ]
        server = ReviewProcess(path)
        try:
            api_url = f"{server.url}api"
            while not request_json(f"{api_url}/status")["timesTrained"]:
                time.sleep(0.5)
            indices = random.Random(0).choices(usable_indices, k=edit_count)
            times = np.array(
                [
                    measure_edit(api_url, path, index, f"new{number}")
                    for number, index in enumerate(indices)
                ]
            )
        finally:
            server.stop()
    figures = np.median(times[:, 0]), times[0, 1], np.median(times[:, 1]), times[:, 1].max()
    cells = [corpus.name, f"{len(records):,}", *(f"{figure:.2f}" for figure in figures)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--edits", type=int, default=30)
    arguments = parser.parse_args()
    print("| File | Sentences | Acknowledged: median | Saved: first | median | slowest |")
    print("|---|--:|--:|--:|--:|--:|")
    for corpus in arguments.corpora:
        print(measure_file(corpus, arguments.edits), flush=True)


if __name__ == "__main__":
    main()
