"""Measure how many words of new texts need manual correction, and the calibration error there."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from accuracy import make_held_out_config
from rapidfuzz.distance import Levenshtein

import spacy_igt
from spacy_igt import IGT, read
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.evaluation.breakdown import analyse_sentences, analyse_texts
from spacy_igt.record.documents import group_by_document

PUNCTUATION = '.,;!?"“”«»()[]…—–'


def list_word_analyses(record: IGT) -> list[tuple[str, str]]:
    pairs = zip((record.morphemes or "").split(), (record.glosses or "").split(), strict=False)
    stripped = ((form.strip(PUNCTUATION), gloss.strip(PUNCTUATION)) for form, gloss in pairs)
    return [(form.lower(), gloss) for form, gloss in stripped if form]


def count_corrections(docs: Iterable, text: Sequence[IGT]) -> Counter[str]:
    """Count the words, and those to replace, add or remove, excluding unglossed gold words."""
    counts = Counter[str]()
    for doc, gold in zip(docs, text, strict=True):
        expected = list_word_analyses(gold)
        unglossed_count = sum("***" in gloss for _, gloss in expected)
        counts["corrections"] += max(
            Levenshtein.distance(list_word_analyses(doc._.igt), expected) - unglossed_count, 0
        )
        counts["words"] += len(expected) - unglossed_count
    return counts


def strip_annotations(text: Sequence[IGT]) -> list[IGT]:
    return [IGT(text=record.text, translation=record.translation) for record in text]


def simulate_corrections(nlp, text: Sequence[IGT]) -> Iterable:
    """Yield each sentence's prediction, and then correct it. Finally teach the whole `text`."""
    document = nlp.document(strip_annotations(text))
    for index, gold in enumerate(text):
        yield document[index]
        document.correct(index, gold)
    nlp.teach(text)


def measure_corpus(nlp, gold: Sequence[IGT]) -> dict[str, float]:
    texts = list(map(list, group_by_document(gold)))
    results = {}
    for setting, unsegmented in (("morphemes given", False), ("raw text", True)):
        for mode, score in (("alone", analyse_sentences), ("whole texts", analyse_texts)):
            error = score(nlp, gold, unsegmented)[0]["calibration_error"]
            results[f"Calibration error: {setting}, {mode}"] = 100 * error
    gloss_functions = {
        "Each sentence alone": lambda text: nlp.pipe(strip_annotations(text)),
        "Untaught": lambda text: nlp.document(strip_annotations(text)),
        "Taught": lambda text: simulate_corrections(
            nlp, text
        ),  # Last, since it learns the gold data.
    }
    for title, gloss in gloss_functions.items():
        counts = sum((count_corrections(gloss(text), text) for text in texts), Counter[str]())
        results[title] = 100 * counts["corrections"] / counts["words"]
    return results


def main(
    corpora: Annotated[list[Path], typer.Argument(help="Directories with train/ and new/.")],
    priors: Annotated[Path | None, typer.Option(help="From make_prior.py --held-out.")] = None,
    config: str = "default",
    translation_model: str | None = None,
    models: Annotated[Path | None, typer.Option(help="A directory to save the models in.")] = None,
) -> None:
    results = {}
    for corpus in corpora:
        with TemporaryDirectory() as temporary_directory:
            nlp = spacy_igt.train(
                corpus / "train",
                models and models / corpus.name,
                config=make_held_out_config(corpus.name, config, priors, Path(temporary_directory)),
                translation_model=translation_model,
            )
        results[corpus.name] = measure_corpus(
            nlp, [record for record in read(corpus / "new") if not record.problem]
        )
    print("|", " | ".join(["", *results, "mean"]), "|\n|---|" + "--:|" * (len(results) + 1))
    for title in results[corpora[0].name]:
        values = [result[title] for result in results.values()]
        print("|", " | ".join([title, *(f"{value:.1f}" for value in [*values, mean(values)])]), "|")


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
