"""The `spacy-igt` command."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ..util.errors import IGTError
from . import alignment, corpora, curve, evaluation, models, review, suggest

app = typer.Typer(
    help="Gloss interlinear text automatically.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (review, models, evaluation, corpora, alignment, suggest, curve):
    for command in module.COMMANDS:
        app.command()(command)


class _DuplicateMessageFilter(logging.Filter):
    """Pass each log message once. spaCy reads a training corpus twice, and would repeat them."""

    def __init__(self) -> None:
        super().__init__()
        self._logged_messages: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._logged_messages
        self._logged_messages.add(record.getMessage())
        return is_new


@contextmanager
def report_errors_and_warnings() -> Iterator[None]:
    """Print the library's warnings to stderr. On IGTError or OSError, print it and exit with 1."""
    handler, logger = logging.StreamHandler(), logging.getLogger("spacy_igt")
    handler.addFilter(_DuplicateMessageFilter())
    logger.addHandler(handler)
    try:
        yield
    except (IGTError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Legacy consoles cannot encode most of Unicode.
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # Garbage collection of spaCy's objects at exit takes 0.3 seconds.
    with report_errors_and_warnings():
        app(arguments, prog_name="spacy-igt")
