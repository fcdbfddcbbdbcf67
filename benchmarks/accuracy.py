"""Train on each language's train.txt, score on its dev.txt, and print a Markdown table."""

import json
import time
from itertools import pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from spacy.util import load_config

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.evaluation.breakdown import analyse_sentences
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.models.rescoring.prior import Prior
from spacy_igt.pipeline.examples import make_model_input
from spacy_igt.record.leipzig import to_nfc
from spacy_igt.training import runs
from spacy_igt.util.files import replace_atomically

LANGUAGES_WITH_SPANISH_TRANSLATIONS = {"usp"}
ROWS = {
    "Lookup": ("segmented", "lookup_word_acc"),
    "Morphemes given": ("segmented", "word_acc"),
    "Morphemes given, new sentences": ("segmented", "new_word_acc"),
    "Morphemes given: morpheme accuracy": ("segmented", "morpheme_acc"),
    "Morphemes given: unseen morphemes": ("segmented", "unseen_morpheme_acc"),
    "Raw text": ("unsegmented", "word_acc"),
    "Raw text, new sentences": ("unsegmented", "new_word_acc"),
    "Raw text: segmentation accuracy": ("unsegmented", "segmentation_acc"),
    "Calibration error": ("segmented", "calibration_error"),
    "Right gloss among the first three": ("segmented", "top_three"),
    "Unseen morphemes, with a lexicon": ("with lexicon", "unseen_morpheme_acc"),
}


def make_held_out_config(
    corpus: str, config: str, priors_directory: Path | None, temporary_directory: Path
) -> str:
    """Return the name or path of a config whose prior was not trained on `corpus`.

    If the prior of `config` was, write a copy to `temporary_directory` that uses the held-out prior
    in `priors_directory`, or no prior if that is None.
    """
    settings = load_config(runs.resolve_config_path(config))
    models = [
        component["model"] for component in settings["components"].values() if "model" in component
    ]
    models_with_prior = [
        model for model in models if isinstance(model, dict) and model.get("prior")
    ]
    if not any(corpus in Prior.load(model["prior"]).corpora for model in models_with_prior):
        return config
    for model in models_with_prior:
        model["prior"] = priors_directory and str(priors_directory / f"{corpus}.json")
    settings.to_disk(temporary_directory / "config.cfg", interpolate=False)
    return str(temporary_directory / "config.cfg")


def compute_top_three_accuracy(nlp, gold: list[IGT]) -> float:
    hits = []
    for record, doc in zip(gold, nlp.pipe(map(make_model_input, gold)), strict=True):
        morphemes = (morpheme for word in record.words for morpheme in word.morphemes)
        for morpheme, token in zip(morphemes, doc, strict=False):
            candidates = [token._.gloss, *(gloss for gloss, _ in token._.alternatives[:2])]
            hits += [to_nfc(morpheme.gloss) in candidates] if morpheme.gloss else []
    return mean(hits)


def score_language(directory: Path, config: str, priors: Path | None, folds: int) -> dict:
    """Return the scores on dev.txt or, with `folds`, the mean over folds of train.txt."""
    train = [record for record in read(directory / "train.txt") if not record.problem]
    splits = [(train, [record for record in read(directory / "dev.txt") if not record.problem])]
    if folds:
        fold_ranges = pairwise(len(train) * fold // folds for fold in range(folds + 1))
        splits = [(train[:start] + train[end:], train[start:end]) for start, end in fold_ranges]
    results = [score_split(directory.name, *split, config, priors) for split in splits]
    return {
        setting: {name: mean(result[setting][name] or 0 for result in results) for name in scores}
        for setting, scores in results[0].items()
    }


def score_split(
    language: str, train: list[IGT], gold: list[IGT], config: str, priors: Path | None
) -> dict:
    translation_model = (
        "es_core_news_md" if language in LANGUAGES_WITH_SPANISH_TRANSLATIONS else None
    )
    with TemporaryDirectory() as temporary_directory:
        corpus, model = Path(temporary_directory, "train.txt"), Path(temporary_directory, "model")
        write(corpus, train)
        config = make_held_out_config(language, config, priors, Path(temporary_directory))
        start = time.perf_counter()
        runs.train([corpus], model, config=config, translation_model=translation_model)
        results = {"training": {"seconds": time.perf_counter() - start}}
        nlp = runs.load_model(str(model))
    results["segmented"] = analyse_sentences(nlp, gold)[0] | {
        "top_three": compute_top_three_accuracy(nlp, gold)
    }
    results["unsegmented"] = evaluate(nlp, gold, unsegmented=True)
    # This must be last, since the lexicon reveals gold glosses to the model.
    is_seen = nlp.resources.vocabulary.has_morpheme
    morphemes = (morph for record in gold for word in record.words for morph in word.morphemes)
    nlp.add_lexicon(
        (morph.raw_form, morph.gloss)
        for morph in morphemes
        if morph.gloss and not is_seen(morph.raw_form)
    )
    results["with lexicon"] = evaluate(nlp, gold)
    return {
        setting: {key: value for key, value in scores.items() if not isinstance(value, dict)}
        for setting, scores in results.items()
    }


def main(
    data: Path,
    languages: Annotated[str, typer.Option()],
    config: str = "default",
    output: Path | None = None,
    priors: Annotated[Path | None, typer.Option(help="From make_prior.py --held-out.")] = None,
    folds: Annotated[int, typer.Option(help="Cross-validate within train.txt instead.")] = 0,
) -> None:
    directories = [data / language for language in languages.split(",")]
    if missing := [
        directory for directory in directories if not (directory / "train.txt").exists()
    ]:
        raise IGTError(
            f"{missing[0] / 'train.txt'} does not exist; run `spacy project assets --extra`, "
            "or point --vars.benchmark_data at a directory with those files for each language."
        )
    results = {}
    for directory in directories:
        results[directory.name] = score_language(directory, config, priors, folds)
        typer.echo(
            f"{directory.name}: trained in {results[directory.name]['training']['seconds']:.1f} s"
        )
    print("|", " | ".join(["", *results, "mean"]), "|")
    print("|---|" + "--:|" * (len(results) + 1))
    for title, (setting, name) in ROWS.items():
        values = [100 * (result[setting][name] or 0) for result in results.values()]
        print("|", " | ".join([title, *(f"{value:.1f}" for value in [*values, mean(values)])]), "|")
    if output:
        with replace_atomically(output) as temporary_path:
            temporary_path.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
