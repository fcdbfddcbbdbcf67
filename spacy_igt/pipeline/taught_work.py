"""Checking that saving a model deletes no lexicon entry and no taught sentence."""

from collections.abc import Hashable
from pathlib import Path

from spacy.util import load_config

from ..models.corrections import CORRECTIONS_NAME, Corrections
from ..record.conventions.alphabet import unescape_letters
from ..util.errors import ModelError
from ..util.storage import State, deserialize_state, read_state_file
from . import migration

LOSS_REASON = "its model has a lexicon or corrections that the new one lacks"


def is_model_directory(directory: Path) -> bool:
    """Return whether `directory` contains a saved spaCy pipeline."""
    return (directory / "meta.json").is_file() and (directory / "config.cfg").is_file()


def list_foreign_files(directory: Path) -> list[str]:
    """Return the names in `directory` that are not part of a saved igt pipeline."""
    model_files = {".DS_Store"}
    if is_model_directory(directory):
        settings = load_config(directory / "config.cfg")["nlp"]
        if settings["lang"] == "igt":
            model_files |= {"config.cfg", "meta.json", "tokenizer", "vocab", CORRECTIONS_NAME}
            model_files.update(settings["pipeline"])
    paths = [directory] if directory.is_file() else sorted(directory.glob("*"))
    return [path.name for path in paths if path.name not in model_files]


def read_legacy_states(directory: Path) -> dict[str, State]:
    """Return, by factory name, the states of the components that held corrections in format 2."""
    return {
        settings["factory"]: deserialize_state(read_state_file(directory / name)).state
        for name, settings in load_config(directory / "config.cfg")["components"].items()
        if settings.get("factory") in ("igt_segmenter", "igt_combiner", "igt_rule_combiner")
    }


def read_corrections(directory: Path) -> Corrections:
    """Return the corrections of the model in `directory`, which are empty if it has no model."""
    try:
        if (directory / CORRECTIONS_NAME).is_dir():
            return Corrections.from_disk(directory / CORRECTIONS_NAME)
        states = read_legacy_states(directory) if is_model_directory(directory) else {}
    except FileNotFoundError:  # An interrupted save left no state file.
        return Corrections()
    return Corrections.from_dict(migration.extract_corrections_state(states))


def get_lexicon_entries(corrections: Corrections) -> dict[Hashable, str]:
    """Return each gloss that was added or taught, keyed by what a later entry would replace."""
    lexicon = corrections.lexicon
    # Forms are normalized, since another corpus's alphabet gives the same form another key.
    entries: dict[Hashable, str] = {
        (unescape_letters(form).lower(), gloss): gloss
        for form, glosses in lexicon.glosses.items()
        for gloss in glosses
    }
    return entries | {
        unescape_letters(form).lower(): gloss for form, gloss in lexicon.forced.items()
    }


def get_taught_analyses(corrections: Corrections) -> dict[Hashable, str]:
    """Return each taught gloss and segmentation, keyed by its position in its sentence."""
    tables = corrections.lexicon.corrections, corrections.segmentations.analysis_by_position
    return {(i, key): value for i, table in enumerate(tables) for key, value in table.items()}


def loses_taught_work(
    saved: Corrections,
    new: Corrections,
    base: Corrections | None = None,
    *,
    ignore_lexicon: bool = False,
) -> bool:
    """Return whether replacing `saved` with `new` would delete an entry or a taught analysis.

    base: The corrections that `new` was derived from. Replacing one of their values is no loss.
    ignore_lexicon: Compare only the taught sentences.
    """
    getters = [get_taught_analyses] + ([] if ignore_lexicon else [get_lexicon_entries])
    for get_values in getters:
        new_values, base_values = get_values(new), get_values(base) if base else {}
        for key, value in get_values(saved).items():
            if key not in new_values or value not in (new_values[key], base_values.get(key)):
                return True
    return False


def check_no_taught_work_lost(
    directory: Path,
    new: Corrections,
    override: str,
    *,
    base: Corrections | None = None,
    ignore_lexicon: bool = False,
) -> None:
    """Raise ModelError if saving `new` in `directory` would lose work, naming `override`.

    `base` and `ignore_lexicon` are as for `loses_taught_work`.
    """
    try:
        saved = read_corrections(directory)
        is_lossy = loses_taught_work(saved, new, base, ignore_lexicon=ignore_lexicon)
        reason = LOSS_REASON if is_lossy else None
    except ModelError as error:
        reason = f"its corrections could not be read ({error})"
    if reason:
        raise ModelError(
            f"{directory} was not replaced: {reason}. "
            f"Choose another directory, or pass {override} to replace it."
        )
