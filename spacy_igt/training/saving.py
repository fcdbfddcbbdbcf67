"""Saving a model as a command's output, without losing an earlier model's corrections."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_config

from ..models.corrections import CORRECTIONS_NAME, Corrections
from ..pipeline import migration
from ..pipeline.taught_work import (
    LOSS_REASON,
    is_model_directory,
    list_foreign_files,
    loses_taught_work,
    read_corrections,
    read_legacy_states,
)
from ..util.errors import ModelError
from ..util.outputs import Output
from ..util.storage import deserialize_state, read_state_file


class ModelOutput(Output):
    """The directory that `train` or `teach` saves to."""

    def __init__(self, path: Path, force: bool = False) -> None:
        super().__init__(path, force)
        if foreign_files := list_foreign_files(path):
            raise ModelError(
                f"{path} holds something other than a model ({foreign_files[0]}), which would be "
                "lost. Set --output to a new directory."
            )
        self.is_guarded = self.is_guarded and is_model_directory(path)

    def check_before_training(self, has_lexicon: bool) -> None:
        """Raise before training if saving is certain to lose corrections.

        has_lexicon: Whether the new model will have a lexicon, which may contain the saved entries.
        """
        if self.is_guarded:
            saved = read_corrections(self.path)
            if loses_taught_work(saved, Corrections(), ignore_lexicon=has_lexicon):
                raise self.make_overwrite_error(LOSS_REASON)

    def save(self, nlp: Language, is_retrained: bool) -> None:
        """Save `nlp`, replacing the directory atomically. Unless forced, raise if corrections would
        be lost.

        is_retrained: If False, `nlp` was only taught, and may replace only an earlier save of
            itself.
        """
        with self.replace_atomically() as new_directory:
            nlp.to_disk(new_directory)
            if self.is_guarded:
                self.check_unchanged()
                if not is_retrained and _read_identity(new_directory) != _read_identity(self.path):
                    raise self.make_overwrite_error("it holds another model")
                if loses_taught_work(read_corrections(self.path), read_corrections(new_directory)):
                    raise self.make_overwrite_error(LOSS_REASON)


def _read_identity(directory: Path) -> tuple[Any, ...]:
    """Return the parts of a saved model that depend on its corpus and config, not on teaching."""
    if (directory / CORRECTIONS_NAME).is_dir():
        baseline = deserialize_state(read_state_file(directory / "tokenizer")).state["baseline"]
    else:
        baseline = migration.extract_vocabulary_state(read_legacy_states(directory))
    components = load_config(directory / "config.cfg")["components"]
    return components, baseline["glosses"], list(baseline["sentences"])
