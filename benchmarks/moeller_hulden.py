"""Reproduce Tables 2 and 3 of Moeller & Hulden (2018), and compare the default pipeline.

Each system's scores on each split are cached in the output directory.
"""

import hashlib
import json
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, pstdev
from typing import Annotated

import typer
from spacy.util import load_config, load_model_from_config

from spacy_igt import IGT, IGTError, read
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.formats.common.cells import Granularity, TieredWord, build_record_from_words
from spacy_igt.papers.moeller_hulden.projection import list_word_spellings
from spacy_igt.papers.moeller_hulden.scorer import score_labelled_positions, summarize_label_counts
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.record.grams import GramList
from spacy_igt.record.wordforms import get_wordforms
from spacy_igt.training.runs import resolve_config_path
from spacy_igt.util.files import replace_atomically

SYSTEMS = ("crf", "pipeline", "seq2seq", "default")
# The published F1 of each model, and of the CRF on each label.
TABLE_2 = {"crf": "0.895", "pipeline": "0.861", "seq2seq": "0.763"}
TABLE_3 = {"stem": 0.97, "AOR": 0.97, "FOC": 1.0, "OBL": 0.71, "GEN": 0.5, "ERG": 0.5, "DAT": 1.0}
TABLE_3 |= {"NEG": 0.86, "PTP": 0.89, **dict.fromkeys(["SBST", "IMPF", "PERF", "ELAT", "SUPER"], 1)}
TEST_RATIO = 0.2


def read_first_records(path: Path, max_words: int) -> list[IGT]:
    """Return the usable records of `path`, up to the one that contains word number `max_words`."""
    records, word_count = [], 0
    for record in map(IGT.without_guesses, read(path)):
        if word_count < max_words and record.is_glossed and not record.problem:
            records.append(record)
            word_count += len(list_word_spellings(record))
    if len(records) * TEST_RATIO < 1:
        raise IGTError(f"{path} has too few glossed sentences to hold a fifth of them out.")
    return records


def score_split(records: Sequence[IGT], system: str, split_seed: int) -> dict:
    """Train `system` on four fifths of `records`, and score the rest from their surface forms."""
    shuffled = random.Random(split_seed).sample(records, len(records))
    test_size = round(len(records) * TEST_RATIO)
    test, train = shuffled[:test_size], shuffled[test_size:]
    if system == "default":
        config = load_config(resolve_config_path("default"))
    else:
        overrides = {"components.igt_segmenter.model.model": system}
        config = load_config(resolve_config_path("moeller-hulden"), overrides)
    nlp = load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: make_examples(nlp, train))
    spellings = [spelling for record in records for _, spelling in list_word_spellings(record)]
    inputs = [
        build_record_from_words(
            [TieredWord((), Granularity.MORPH, word) for word in get_wordforms(gold)],
            None,
            pos=gold.pos,
            translation=gold.translation,
        )
        for gold in test
    ]
    settings = {"with_pos": inputs, "without_pos": [replace(record, pos=None) for record in inputs]}
    return {
        name: score_labelled_positions(
            zip(test, (doc._.igt for doc in nlp.pipe(setting_inputs)), strict=True),
            GramList(),
            spellings,
        )
        for name, setting_inputs in settings.items()
    }


def iter_cached_scores(
    directory: Path, records: Sequence[IGT], system: str, split_count: int, redo: bool
) -> Iterator[dict]:
    """Yield the scores of each split, computing them if `redo` or if `directory` lacks them."""
    digest = hashlib.sha256(repr(records).encode()).hexdigest()[:8]
    for split in range(split_count):
        file = directory / f"{digest}-{system}-{split}.json"
        if redo or not file.exists():
            typer.echo(f"{directory.name}: {system}, split {split + 1} of {split_count}", err=True)
            scores = score_split(records, system, split)
            with replace_atomically(file) as temporary_path:
                temporary_path.write_text(json.dumps(scores, indent=2) + "\n")
        yield json.loads(file.read_text())


def format_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def format_header(*titles: str) -> list[str]:
    return ["", format_row(*titles), "|---|" + "--:|" * (len(titles) - 1)]


def format_mean_and_deviation(runs: Sequence[dict], setting: str) -> str:
    values = [scores[setting]["position_f"] or 0 for scores in runs]
    return f"{fmean(values):.3f} ± {pstdev(values):.3f}"


def pool_scores(runs: Sequence[dict]) -> dict:
    counts = defaultdict(Counter)
    for scores in runs:
        for label, label_scores in scores["with_pos"]["position_per_type"].items():
            counts[label].update(
                {key: label_scores[key] for key in ("right", "predicted", "instances")}
            )
    return summarize_label_counts(counts)


def format_overall_rows(
    name: str, records: Sequence[IGT], results: dict[str, list[dict]]
) -> list[str]:
    settings = {name: "with_pos"}
    if any(record.pos for record in records):
        settings["… POS withheld"] = "without_pos"
    return [
        format_row(title, *(format_mean_and_deviation(runs, setting) for runs in results.values()))
        for title, setting in settings.items()
    ]


def format_label_table(name: str, results: dict[str, list[dict]]) -> list[str]:
    """Return table rows of the first system's precision, recall and F1, and the others' F1."""
    (first_system, first_scores), *others = [
        (system, pool_scores(runs)) for system, runs in results.items()
    ]
    titles = [f"{first_system} P", "R", "F1", *(f"{system} F1" for system, _ in others)]
    lines = format_header(name, "Published F1", *titles, "Instances")
    by_label = first_scores["position_per_type"]
    for label, published in TABLE_3.items():
        if count := by_label.get(label, {}).get("instances"):
            values = [published, *(by_label[label][key] for key in "prf")]
            values += [scores["position_per_type"][label]["f"] for _, scores in others]
            lines.append(format_row(label, *(f"{value:.2f}" for value in values), f"{count:,}"))
    total = sum(label_scores["instances"] for label_scores in by_label.values())
    affix_count = total - by_label["stem"]["instances"]
    for title, published, prefix, count in (
        ("All labels", "0.90", "position_", total),
        ("All affixes", "0.82", "position_affix_", affix_count),
        ("All labels, macro", "", "position_macro_", total),
        ("All affixes, macro", "", "position_affix_macro_", affix_count),
    ):
        values = [
            *(first_scores[prefix + key] for key in "prf"),
            *(scores[prefix + "f"] for _, scores in others),
        ]
        lines.append(
            format_row(title, published, *(f"{value or 0:.2f}" for value in values), f"{count:,}")
        )
    return lines


def format_data_row(name: str, records: Sequence[IGT]) -> str:
    spellings = [spelling for record in records for _, spelling in list_word_spellings(record)]
    mismatch_count = sum(letters != "".join(morphemes) for letters, morphemes in spellings)
    scores = score_labelled_positions(zip(records, records, strict=True), GramList())
    counts = len(records), len(spellings), mismatch_count, scores["unprojected_words"]
    return format_row(name, *(f"{count:,}" for count in counts))


def main(
    files: Annotated[list[Path], typer.Argument(help="Corpora, each scored on its own.")],
    output: Annotated[Path, typer.Option(help="The directory for the scores and tables.md.")],
    systems: str = ",".join(SYSTEMS),
    redo: Annotated[str, typer.Option(help="Systems to train again, such as default.")] = "",
    splits: Annotated[int, typer.Option(min=1)] = 5,
    words: Annotated[int, typer.Option(help="How many of a corpus's words to use.")] = 3000,
) -> None:
    system_names, redo_names = systems.split(","), redo.split(",")
    if unknown := {*system_names, *filter(None, redo_names)} - set(SYSTEMS):
        raise IGTError(f"Unknown system {min(unknown)!r}. Expected one of: {', '.join(SYSTEMS)}.")
    corpora = {f"{path.parent.name}/{path.stem}": read_first_records(path, words) for path in files}
    logging.getLogger("spacy_igt").setLevel(logging.ERROR)  # The tables count what is left out.
    data_rows = format_header(
        "Corpus", "Sentences", "Words", "Differs from morphemes", "Not projected"
    )
    overall_lines = format_header("Labelled-position F1", *system_names)
    overall_lines.append(
        format_row("Published", *(TABLE_2.get(system, "") for system in system_names))
    )
    label_lines = []
    for name, records in corpora.items():
        directory = output / name.replace("/", "-")
        results = {
            system: list(
                iter_cached_scores(directory, records, system, splits, system in redo_names)
            )
            for system in system_names
        }
        data_rows.append(format_data_row(name, records))
        overall_lines += format_overall_rows(name, records, results)
        label_lines += format_label_table(name, results)
    tables = "\n".join([*data_rows, *overall_lines, *label_lines]).lstrip() + "\n"
    with replace_atomically(output / "tables.md") as temporary_path:
        temporary_path.write_text(tables, encoding="utf-8")
    typer.echo(tables, nl=False)


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
