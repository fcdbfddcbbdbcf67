"""Options that several commands share."""

import inspect
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from ..record.details import Entry

Files = Annotated[
    list[Path],
    typer.Argument(
        help="Corpus files or directories, or - for standard input.", show_default=False
    ),
]
Model = Annotated[
    str, typer.Argument(help="A model's directory, or the name of an installed model.")
]
Format = Annotated[
    str | None,
    typer.Option(help="The output format, e.g. expex. By default, the output's suffix decides."),
]
Lexicons = Annotated[
    list[Path] | None,
    typer.Option(
        "--lexicon", help="A table of morphemes and glosses, or a LIFT file. May be repeated."
    ),
]
LexiconLanguage = Annotated[
    str | None,
    typer.Option(help="The language or column of a lexicon's glosses, if it has several."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Overwrite the output even if manual work in it is lost.")
]
Config = Annotated[
    str, typer.Option(help="A built-in training config, such as fast, or the path of a .cfg file.")
]
TranslationModel = Annotated[
    str | None,
    typer.Option(
        help="The spaCy pipeline that parses translations, e.g. es_core_news_md or blank:xx."
    ),
]
Grams = Annotated[
    Path | None,
    typer.Option(
        help="A table of the corpus's grams (grammatical labels), added to the built-in list."
    ),
]
Unsegmented = Annotated[
    bool,
    typer.Option(
        "--unsegmented",
        help="Hide the morpheme line, so that the model must also segment the text.",
    ),
]
ScoresFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="A .json file to save the scores in.")
]
ReadOptions = dict[str, Any]

_STANDARD_INPUT = Path("-")
STANDARD_INPUT_NAME = "standard input"
_TIER_HELP_TEMPLATE = "The marker, tier, column or language of the {}, if a file has several."
_READ_OPTION_HELP = {
    "encoding": "The encoding of files that are not UTF-8, e.g. cp1252.",
    "text_tier": _TIER_HELP_TEMPLATE.format("text"),
    "morpheme_tier": _TIER_HELP_TEMPLATE.format("morphemes"),
    "gloss_tier": _TIER_HELP_TEMPLATE.format("glosses"),
    "translation_tier": _TIER_HELP_TEMPLATE.format("translation"),
}


def read_lexicons(
    paths: list[Path] | None, language: str | None, options: ReadOptions
) -> list[Entry]:
    """Return the entries of the lexicon files in `paths`.

    language: The language or column of the glosses, if a file has several.
    options: The command's read options, of which only `encoding` applies.
    """
    if not paths:
        return []
    from ..formats.lexicon import load_lexicon_entries

    return load_lexicon_entries(paths, options.get("encoding"), language)


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with the --encoding and --*-tier options.

    The options that are set reach `command` in the dictionary `read_options`, as keywords for
    `read`. A `-` among its `files` is replaced by a temporary copy of standard input.
    """

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        options = {name: value for name in _READ_OPTION_HELP if (value := arguments.pop(name))}
        with ExitStack() as stack:
            # A corpus is read more than once, but standard input can be read only once.
            if _STANDARD_INPUT in (files := arguments.get("files") or ()):
                stdin_copy = Path(stack.enter_context(TemporaryDirectory()), STANDARD_INPUT_NAME)
                with stdin_copy.open("wb") as file:
                    shutil.copyfileobj(sys.stdin.buffer, file)
                arguments["files"] = [
                    stdin_copy if path == _STANDARD_INPUT else path for path in files
                ]
            command(**arguments, read_options=options)

    parameters = dict(inspect.signature(command).parameters)
    del parameters["read_options"]
    for name, help_text in _READ_OPTION_HELP.items():
        annotation = Annotated[str | None, typer.Option(help=help_text)]
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )
    run_command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run_command.__annotations__ = {
        name: parameter.annotation for name, parameter in parameters.items()
    }
    return run_command
