"""Time training, and glossing through each interface, beside other systems and parsing alone.

Every measurement runs in a new process, so that none benefits from another's caches.
"""

import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc

from spacy_igt import read, write
from spacy_igt.pipeline.examples import make_model_input

RUNS = 3
SINGLE_CALLS = 100
COMMAND = ("-m", "spacy_igt")


def measure_rate(model: str, corpus: Path, interface: str, unsegmented: bool = False) -> float:
    """Return morphemes per second through `interface`, after loading and one warm-up sentence."""
    gold = [record for record in read(corpus) if not record.problem]
    gold = gold[: SINGLE_CALLS + 1] if "call" in interface else gold
    tokens = [[morph.token for word in record.words for morph in word.morphemes] for record in gold]
    nlp = spacy.load(model, exclude=["ner"])
    if interface == "tagger":
        first, *inputs = tokens
        nlp(Doc(nlp.vocab, first))
        inputs = (Doc(nlp.vocab, words) for words in inputs)
    elif "parse" in interface:
        first, *inputs = [record.translation or "" for record in gold]
        nlp(first)
    else:
        first, *inputs = [make_model_input(record, unsegmented) for record in gold]
        nlp(first)
    start = time.perf_counter()
    run = nlp.document if interface == "document" else nlp.pipe
    for doc in map(nlp, inputs) if "call" in interface else run(inputs):
        _ = doc._.igt if nlp.lang == "igt" else doc.to_array("TAG")
    return sum(map(len, tokens[1:])) / (time.perf_counter() - start)


def measure_best_rates(*settings: tuple) -> list[float]:
    """Return each setting's best rate. Runs are interleaved, since a machine's speed drifts."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rounds = [
            [pool.submit(measure_rate, *setting).result() for setting in settings]
            for _ in range(RUNS)
        ]
    return list(map(max, zip(*rounds, strict=True)))


def measure_process_seconds(*arguments: object) -> float:
    """Return the wall-clock time of a Python process run with `arguments`."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def measure_megabytes(directory: Path) -> float:
    return sum(file.stat().st_size for file in directory.rglob("*")) / 1e6


def print_measurement(
    title: str, value: float, unit: str, ratio: float | None = None, reference_name: str = ""
) -> None:
    figure = f"{value:,.1f}" if unit == "s" else f"{value:,.0f}"
    print(
        f"{title}: {figure} {unit}" + (f", {ratio:.2f} times {reference_name}" if ratio else ""),
        flush=True,
    )


def print_rates(settings: dict[str, tuple], reference: tuple | None, reference_name: str) -> None:
    """Print the rate of each of `settings`, and its ratio to that of `reference`, if any."""
    rates = measure_best_rates(*settings.values(), *([reference] if reference else []))
    for title, value in zip(settings, rates, strict=False):
        print_measurement(
            title, value, "morphemes/s", value / rates[-1] if reference else None, reference_name
        )


def main(
    train: Path,
    test: Path,
    config: Annotated[str, typer.Option(help="The config to time.")] = "default",
    translation_model: str = "en_core_web_md",
    tagger: Annotated[bool, typer.Option(help="Train spaCy's tagger too: minutes.")] = False,
    mcmillan_major: Annotated[bool, typer.Option(help="Train that config too: slow.")] = False,
) -> None:
    with TemporaryDirectory() as directory:
        default_model, fast_model, reference_model, sentence_file = (
            f"{directory}/{name}" for name in ("a", "b", "c", "one.txt")
        )

        def measure_training(name: str, output: str) -> float:
            options = "--config", name, "--translation-model", translation_model
            return measure_process_seconds(*COMMAND, "train", train, "-o", output, *options)

        print_measurement("train, fast", measure_training("fast", fast_model), "s")
        print_measurement(
            f"train, {config}", default_seconds := measure_training(config, default_model), "s"
        )
        print_measurement("model", total_megabytes := measure_megabytes(Path(default_model)), "MB")
        print_measurement(
            "its own part",
            total_megabytes - measure_megabytes(Path(default_model, "igt_translation")),
            "MB",
        )
        if mcmillan_major:
            elapsed = measure_training("mcmillan-major", reference_model)
            print_measurement(
                "train, mcmillan-major", elapsed, "s", elapsed / default_seconds, "the default's"
            )
        if tagger:
            elapsed = measure_process_seconds(
                Path(__file__).with_name("tagger.py"), train, reference_model
            )
            print_measurement(
                "train, tagger", elapsed, "s", elapsed / default_seconds, "the default's"
            )

        write(sentence_file, [make_model_input(next(read(test)))])
        load_arguments = "-c", f"import spacy; spacy.load({translation_model!r})"
        rounds = [
            (
                measure_process_seconds(*load_arguments),
                measure_process_seconds(*COMMAND, "gloss", default_model, sentence_file),
            )
            for _ in range(RUNS)
        ]
        load_seconds, cold_start_seconds = map(min, zip(*rounds, strict=True))
        print_measurement(
            "gloss, one sentence",
            cold_start_seconds,
            "s",
            cold_start_seconds / load_seconds,
            "a bare load of the parser",
        )
        for command in ("evaluate", "suggest"):
            print_measurement(
                command, measure_process_seconds(*COMMAND, command, default_model, test), "s"
            )
        align_arguments = "align", test, "-o", f"{directory}/links.ma", "--translation-model"
        print_measurement(
            "align", measure_process_seconds(*COMMAND, *align_arguments, translation_model), "s"
        )

        for scenario in ("teach", "lexicon", "long"):
            script = Path(__file__).with_name("waits.py")
            subprocess.run([sys.executable, script, default_model, test, scenario], check=True)

        is_translated = any(record.translation for record in read(test))
        for interface, title in (("pipe", "nlp.pipe"), ("call", "nlp(igt)")):
            settings = {
                f"{title}, morphemes given": (default_model, test, interface, False),
                f"{title}, raw text": (default_model, test, interface, True),
            }
            if interface == "pipe":
                settings["nlp.document, raw text"] = (default_model, test, "document", True)
            parse_setting = translation_model, test, f"parse {interface}"
            print_rates(settings, parse_setting if is_translated else None, "the parse")
        for corpus, name in ((test, "the test file"), (train, "the training file")):
            settings = {f"nlp.pipe, fast, on {name}": (fast_model, corpus, "pipe")}
            print_rates(
                settings, (reference_model, corpus, "tagger") if tagger else None, "the tagger"
            )


if __name__ == "__main__":
    typer.run(main)
