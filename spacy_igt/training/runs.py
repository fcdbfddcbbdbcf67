"""Training and loading models through spaCy's standard functions."""

import configparser
import io
import os
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import spacy
from spacy.training.initialize import init_nlp
from spacy.training.loop import train as run_training_loop
from spacy.util import RegistryError, load_config, load_model_from_config
from thinc.api import Config, ConfigValidationError

from ..evaluation.scores import NO_GOLD_MESSAGE, evaluate
from ..formats import read, write
from ..formats.common.base import suppress_logging
from ..formats.lexicon import LexiconSource, load_lexicon_entries
from ..pipeline.combiner import Combiner
from ..pipeline.examples import make_examples
from ..pipeline.language import IGTLanguage
from ..record.details import Entry
from ..record.igt import IGT
from ..util.errors import IGTError, ModelError
from ..util.files import PathLike
from .model_card import add_scoring_metadata
from .saving import ModelOutput

Corpus = PathLike | IGT | Iterable[PathLike | IGT]


def resolve_config_path(name: str) -> Path:
    """Return the path of the bundled config called `name`, or else of the file `name`.

    Raise ModelError if neither exists.
    """
    bundled = {file.stem: file for file in Path(str(files("spacy_igt.configs"))).glob("*.cfg")}
    if name not in bundled and not Path(name).is_file():
        raise ModelError(
            f"Unknown config '{name}'. Expected a file, or one of: {', '.join(sorted(bundled))}."
        )
    return bundled.get(name, Path(name))


def train(
    corpus: Corpus = (),
    output: PathLike | None = None,
    *,
    dev: Corpus | None = None,
    config: PathLike = "default",
    translation_model: str | None = None,
    grams: PathLike | None = None,
    lexicon: LexiconSource = (),
    lexicon_language: str | None = None,
    force: bool = False,
    **read_options: str | None,
) -> IGTLanguage:
    """Train a glossing model on the manual annotation in `corpus`, and return it.

    corpus: Files, directories or records. It may be empty if there is a `lexicon`.
    output: The directory to save the model to. An earlier model there is replaced only after the
        new one is written.
    dev: Files, directories or records to score on. The scores are stored in `nlp.meta`.
    config: The name of a bundled config, or the path of a config file.
    translation_model: The spaCy pipeline for the translations. By default, the config's pipeline is
        used, unless it is English and the translations are not.
    grams: The path of a file that lists the corpus's grams.
    lexicon: Entries to add to the model, in any form that `nlp.add_lexicon` accepts.
    lexicon_language: The language whose glosses are read from `lexicon`.
    force: Replace the model in `output` even if its lexicon or corrections would be lost.
    read_options: Keyword arguments for `read`, such as `format` and `encoding`.

    Raise IGTError if an input or the config is invalid, if there is nothing to train on, or if
    `output` may not be replaced.
    """
    model_output = ModelOutput(Path(output), force) if output else None
    entries = load_lexicon_entries(lexicon, read_options.get("encoding"), lexicon_language)
    options: dict[str, Any] = {**read_options, "skip": [str(output)] if output else []}
    with TemporaryDirectory() as temporary_directory:
        paths = {
            "train": _convert_to_paths(corpus, Path(temporary_directory, "train.spacy")),
            "dev": _convert_to_paths(dev, Path(temporary_directory, "dev.spacy"))
            if dev is not None
            else [],
        }
        nlp = _train_from_paths(
            paths, options, os.fspath(config), translation_model, grams, entries, model_output
        )
    if model_output:
        model_output.save(nlp, is_retrained=True)
    return nlp


def train_on_records(records: Iterable[IGT], translation_model: str) -> IGTLanguage:
    """Return a model with the default config, trained on the manual annotation in `records`, if
    any.

    translation_model: The name of the spaCy pipeline for the translations.
    """
    return _train_from_config(
        _set_translation_model(_load_config("default"), translation_model), records
    )


def is_trainable(record: IGT) -> bool:
    """Return whether `record` has manual annotation that a model can learn from."""
    return record.without_guesses().is_annotated


def _train_from_config(settings: Config, records: Iterable[IGT]) -> IGTLanguage:
    nlp = cast(IGTLanguage, load_model_from_config(settings, auto_fill=True))
    nlp.fit(list(make_examples(nlp, filter(is_trainable, records))))
    return nlp


def _set_translation_model(settings: Config, name: str | None) -> Config:
    """Make `settings` use the translation pipeline `name`, unless it is None or "auto", and return
    them.
    """
    if name not in (None, "auto") and "igt_translation" in settings["components"]:
        settings["components"]["igt_translation"]["model"] = name
        initialize_settings = (
            settings["initialize"].setdefault("components", {}).setdefault("igt_translation", {})
        )
        initialize_settings["follow_language"] = False
    return settings


def _convert_to_paths(corpus: Corpus, records_path: Path) -> list[str]:
    """Return paths for `corpus`, writing any records to `records_path`, since spaCy reads only
    paths.
    """
    items = [corpus] if isinstance(corpus, str | os.PathLike | IGT) else list(corpus)
    paths = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    if records := [item for item in items if not isinstance(item, str | os.PathLike)]:
        write(records_path, records)
        paths.append(str(records_path))
    return paths


def _train_from_paths(
    paths: dict[str, list[str]],
    read_options: dict[str, Any],
    config: str,
    translation_model: str | None,
    grams: PathLike | None,
    lexicon: Sequence[Entry],
    model_output: ModelOutput | None,
) -> IGTLanguage:
    """Train on `paths["train"]` and score on `paths["dev"]`. See `train` for the rest."""
    read(paths["train"], **read_options)  # Raise for a missing file before training starts.
    dev = list(read(paths["dev"], **read_options))
    if paths["dev"] and not any(record.without_guesses().is_glossed for record in dev):
        raise IGTError(NO_GOLD_MESSAGE)
    settings = _set_translation_model(_load_config(config), translation_model)
    if model_output:
        model_output.check_before_training(bool(lexicon or settings["paths"].get("lexicon")))
    for name, path in paths.items():
        reader = settings["corpora"][name]
        reader.update(path=path, options={**(reader.get("options") or {}), **read_options})
    if grams:
        settings["initialize"]["tokenizer"]["grams"] = str(grams)
    manual_records = (
        record.without_guesses()
        for record in suppress_logging(read(paths["train"], **read_options))
    )
    is_lexicon_only = bool(lexicon) and not any(
        record.is_glossed and not record.problem for record in manual_records
    )
    if not paths["train"] and not lexicon:
        raise IGTError("No training data. Pass a corpus of glossed sentences, or --lexicon.")
    try:
        nlp = (
            _train_from_config(settings, ())
            if is_lexicon_only
            else cast(IGTLanguage, init_nlp(settings))
        )
    except (ConfigValidationError, RegistryError) as error:
        raise ModelError(f"Invalid config {config}: {' '.join(str(error).split())}") from None
    if lexicon:
        nlp.add_lexicon(lexicon)
    if dev and is_lexicon_only:
        nlp.meta["performance"] = evaluate(nlp, dev, False)
    elif dev:  # Training is complete. The loop only rereads the corpus and scores on `dev`.
        run_training_loop(nlp, stdout=io.StringIO())
    add_scoring_metadata(
        nlp, suppress_logging(read(paths["train"], **read_options)) if dev else (), dev
    )
    # Remove the user's file names from the config, since the model may be published.
    for name in paths:
        nlp.config["corpora"][name]["path"] = f"${{paths.{name}}}"
        del nlp.config["corpora"][name]["options"]["skip"]
    if grams:
        nlp.config["initialize"]["tokenizer"]["grams"] = None
    return nlp


def _load_config(name: str) -> Config:
    try:
        settings = load_config(resolve_config_path(name), interpolate=False)
        is_valid = settings["nlp"]["lang"] == "igt" and {"train", "dev"} <= set(settings["corpora"])
    except (ConfigValidationError, configparser.Error, KeyError):
        is_valid = False
    if not is_valid:
        raise ModelError(
            f"{name} is not a valid config; start from a copy of {resolve_config_path('default')}."
        )
    return settings


def load_model(
    model: str, lexicon: Sequence[Entry] = (), min_confidence: float | None = None
) -> IGTLanguage:
    """Load and return the model with the directory or package name `model`.

    lexicon: Entries to add to the model.
    min_confidence: If given, overrides the confidence below which a guess is withheld.

    Raise ModelError if the model is not found or is not an igt pipeline.
    """
    try:
        nlp = spacy.load(Path(model) if Path(model, "meta.json").exists() else model)
    except OSError:
        raise ModelError(
            f"'{model}' is neither a model directory nor an installed model. "
            "Create one with spacy-igt train."
        ) from None
    if not isinstance(nlp, IGTLanguage):
        raise ModelError(f"'{model}' is not a glossing model. Create one with spacy-igt train.")
    if lexicon:
        nlp.add_lexicon(lexicon)
    if min_confidence is not None:
        for _, component in nlp.components:
            if isinstance(component, Combiner):
                component.min_confidence = min_confidence
    return nlp
