"""Protecting the models in the output directory of `spacy train`.

spaCy's training loop deletes `model-best` and `model-last` before it saves. It passes its output
directory to no callback, so the directory is read from the calling frame.
"""

from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from thinc.api import Config

from ..models.corrections import Corrections
from ..util.errors import ModelError
from .taught_work import check_no_taught_work_lost, list_foreign_files

_OVERRIDE = "--system.force true"
_MODEL_NAMES = ("model-best", "model-last")


def check_before_initialization(frame: FrameType, config: Config, corrections: Corrections) -> None:
    """If `frame` runs under `spacy train`, raise ModelError for a loss that is already certain."""
    for caller in _iterate_callers(frame):
        if _is_train_function(caller, "spacy.cli.train"):
            settings = config.interpolate()["initialize"]
            if settings["before_init"] or settings["after_init"]:
                return  # A callback may teach the model, so only the later check can tell.
            adds_lexicon = any(
                options.get("lexicon") for options in settings["components"].values()
            )
            _check_output_directory(caller, config, corrections, ignore_lexicon=adds_lexicon)


def check_before_training_loop(frame: FrameType, config: Config, corrections: Corrections) -> None:
    """If `frame` is spaCy's training loop, raise ModelError if it would delete a user's work."""
    if _is_train_function(frame, "spacy.training.loop"):
        _check_output_directory(frame, config, corrections, ignore_lexicon=False)
        if "force" in config.get("system", {}):
            # `config` is saved with the model, and must not force a later run.
            config["system"]["force"] = False


def _check_output_directory(
    frame: FrameType, config: Config, corrections: Corrections, ignore_lexicon: bool
) -> None:
    """Check both models in the directory that is the variable `output_path` of `frame`."""
    output_directory = frame.f_locals["output_path"]
    if output_directory is None or config.get("system", {}).get("force") is True:
        return
    for directory in (Path(output_directory, name) for name in _MODEL_NAMES):
        check_no_taught_work_lost(directory, corrections, _OVERRIDE, ignore_lexicon=ignore_lexicon)
        if foreign_files := list_foreign_files(directory):
            raise ModelError(
                f"{directory} was not replaced: it contains {foreign_files[0]!r}, which is not "
                f"part of an igt model. Choose another directory, or pass {_OVERRIDE} to delete it."
            )


def _iterate_callers(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield `frame` and the frames that called it, innermost first."""
    while frame:
        yield frame
        frame = frame.f_back


def _is_train_function(frame: FrameType, module_name: str) -> bool:
    """Return whether `frame` executes the function `train` of the module `module_name`."""
    return frame.f_code.co_name == "train" and frame.f_globals.get("__name__") == module_name
