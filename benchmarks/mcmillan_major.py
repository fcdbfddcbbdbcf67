"""Compare McMillan-Major's Tables 1 and 3 on ODIN with this reimplementation and the default.

Each model is saved as soon as it is trained, so an interrupted run can be resumed.
"""

import hashlib
import json
import random
import string
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from accuracy import make_held_out_config
from spacy.util import load_config

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.papers.mcmillan_major.scores import compute_paper_scores
from spacy_igt.record.grams import read_grams
from spacy_igt.record.leipzig import EDGE_PUNCTUATION, Morpheme, normalize_form
from spacy_igt.training import runs
from spacy_igt.util.files import replace_atomically

SCORES = {
    "accuracy": "Accuracy",
    "stem_p": "Stem precision",
    "stem_r": "Stem recall",
    "gram_p": "Gram precision",
    "gram_r": "Gram recall",
}
# The numbers of training and test records, then the values of SCORES.
PUBLISHED = {
    "jpn": (2062, 229, 77.8, 73.3, 71.6, 88.2, 85.4),
    "kor": (1956, 217, 75.6, 72.1, 70.5, 83.0, 80.5),
    "nob": (958, 107, 63.1, 63.8, 62.7, 73.5, 65.8),
    "tur": (894, 99, 60.3, 61.7, 61.1, 63.8, 56.1),
    "ita": (732, 81, 59.9, 63.6, 62.6, 60.6, 48.8),
    "rus": (1322, 147, 53.2, 60.9, 59.9, 67.4, 49.2),
}
PUNCTUATION = string.punctuation + EDGE_PUNCTUATION + "‘’"


def normalize_label(text: str) -> str:
    """Lowercase a form or gloss and strip its outer punctuation, as the author's code does."""
    return normalize_form(text.strip(PUNCTUATION) or text)


def preprocess_records(records: Iterable[IGT]) -> list[IGT]:
    """Return the first fully glossed record for each source line, without case or punctuation."""
    records_by_line: dict[str, IGT] = {}
    for record in records:
        words = (
            []
            if record.problem
            else [word.morphemes for word in record.words if not word.punctuation]
        )
        if words and all(morpheme.gloss for word in words for morpheme in word):
            forms, glosses = (
                " ".join(
                    "-".join(normalize_label(getattr(morph, field)) for morph in word)
                    for word in words
                )
                for field in ("form", "gloss")
            )
            normalized = IGT(morphemes=forms, glosses=glosses, translation=record.translation)
            if not normalized.problem:
                records_by_line.setdefault(forms, normalized)
    return list(records_by_line.values())


def list_morphemes(records: Iterable[IGT]) -> list[Morpheme]:
    return [morpheme for record in records for word in record.words for morpheme in word.morphemes]


def train_or_load(records: list[IGT], config: str, grams: Path, model: Path):
    """Return the model at `model`, training it unless it was made from the same data and config."""
    corpus, digest_path = model.with_suffix(".txt"), model.with_suffix(".stamp")
    corpus.unlink(missing_ok=True)
    write(corpus, records)
    settings = json.dumps(
        load_config(runs.resolve_config_path(config))["components"], sort_keys=True
    )
    digest = hashlib.sha256(
        corpus.read_bytes() + grams.read_bytes() + settings.encode()
    ).hexdigest()
    if not (model.exists() and digest_path.exists() and digest_path.read_text() == digest):
        typer.echo(f"Training {model}", err=True)
        start = time.process_time()
        digest_path.unlink(missing_ok=True)
        runs.train([corpus], model, config=config, grams=grams)
        digest_path.write_text(digest)
        typer.echo(f"Trained in {time.process_time() - start:.0f} s of CPU", err=True)
    return runs.load_model(str(model))


def score_model(nlp, gold: list[IGT], grams: set[str]) -> dict:
    def list_labels(records: Iterable[IGT]) -> list[str]:
        return [normalize_label(morpheme.gloss or "") for morpheme in list_morphemes(records)]

    docs = nlp.pipe(replace(record, glosses=None) for record in gold)
    return compute_paper_scores(
        zip(list_labels(gold), list_labels(doc._.igt for doc in docs), strict=True), grams
    )


def score_language(
    directory: Path, configs: list[str], grams: Path, models: Path, shuffle: bool
) -> dict:
    records = list(read(directory / "train.txt"))
    train_size = len(records)
    records += read(directory / "dev.txt")
    if shuffle:
        random.Random(0).shuffle(records)
        models /= "shuffled"
    train = preprocess_records(records[:train_size])
    training_lines = {record.morphemes for record in train}
    test = [
        record
        for record in preprocess_records(records[train_size:])
        if record.morphemes not in training_lines
    ]
    gram_set = set(map(normalize_form, read_grams(grams)))
    systems = {}
    for config in configs:
        name = Path(config).stem
        with TemporaryDirectory() as temporary_directory:
            held_out_config = make_held_out_config(
                directory.name, config, None, Path(temporary_directory)
            )
            nlp = train_or_load(train, held_out_config, grams, models / f"{directory.name}-{name}")
        systems[name] = score_model(nlp, test, gram_set)
        strategy = nlp.get_pipe("igt_combiner").strategy
        if getattr(strategy, "affix_grams", None) is False:
            strategy.affix_grams = True
            systems[f"{name}, affix_grams"] = score_model(nlp, test, gram_set)
    pairs = {(morph.form, morph.gloss) for morph in list_morphemes(train)}
    seen_ratio = mean((morph.form, morph.gloss) in pairs for morph in list_morphemes(test))
    return {"train": len(train), "test": len(test), "seen": seen_ratio, "systems": systems}


def format_cells(values: list[float]) -> list[str]:
    return [f"{value:.1f}" for value in [*values, mean(values)]]


def format_table(results: dict[str, dict]) -> str:
    published = [PUBLISHED[language] for language in results]
    rows = [["", "", *results, "mean"], ["---", "---", *["--:"] * (len(results) + 1)]]
    rows.append(
        [
            "Train / test",
            "published",
            *(f"{figures[0]} / {figures[1]}" for figures in published),
            "",
        ]
    )
    rows.append(
        ["", "here", *(f"{result['train']} / {result['test']}" for result in results.values()), ""]
    )
    seen_percentages = [100 * result["seen"] for result in results.values()]
    rows.append(["Seen with its gloss", "here", *format_cells(seen_percentages)])
    for column, (key, title) in enumerate(SCORES.items(), 2):
        lines = {"published": [figures[column] for figures in published]}
        for result in results.values():
            for system, scores in result["systems"].items():
                lines.setdefault(system, []).append(100 * (scores[key] or 0))
        for system, values in lines.items():
            rows.append([title if system == "published" else "", system, *format_cells(values)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(
    data: Annotated[Path, typer.Argument(help="Contains odin-ita/train.txt, dev.txt and so on.")],
    grams: Annotated[Path, typer.Option(help="The ODIN gram list.")],
    languages: str = "nob,ita,tur,rus,jpn,kor",
    configs: str = "mcmillan-major,default",
    models: Path = Path("training/papers"),
    output: Path | None = None,
    shuffle: Annotated[bool, typer.Option(help="Shuffle and resplit train and dev.")] = False,
) -> None:
    if unknown := set(languages.split(",")) - set(PUBLISHED):
        raise IGTError(
            f"Unknown language {min(unknown)!r}. Expected one of: {', '.join(PUBLISHED)}."
        )
    directories = {language: data / f"odin-{language}" for language in languages.split(",")}
    for file in (
        directory / name for directory in directories.values() for name in ("train.txt", "dev.txt")
    ):
        if not file.exists():
            raise IGTError(f"{file} does not exist; docs/results/papers.md describes the data.")
    results = {}
    for language, directory in directories.items():
        results[language] = score_language(directory, configs.split(","), grams, models, shuffle)
        if output:
            with replace_atomically(output) as temporary_path:
                temporary_path.write_text(json.dumps(results, indent=2) + "\n")
    print(
        format_table({language: results[language] for language in PUBLISHED if language in results})
    )


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
