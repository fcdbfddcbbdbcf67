"""FLExText, the interlinear XML of FieldWorks Language Explorer (FLEx)."""

from dataclasses import replace
from pathlib import Path

from ..common.base import Format
from .notes import with_guesses_in_note
from .patch import FlexPatcher
from .payload import NAME
from .reader import matches_file, parse_records, read
from .writer import render, render_companions, render_for_import

__all__ = ["FORMAT", "NOTES_FORMAT", "parse_records"]


def _select_output_format(path: Path) -> Format:
    """Return FORMAT, with FLEx's name for phrases if `path` is a file for FLEx to import."""
    return (
        replace(FORMAT, render=render_for_import) if path.suffix.lower() == ".flextext" else FORMAT
    )


FORMAT = Format(
    name=NAME,
    suffixes=(".flextext", ".xml"),
    render=render,
    matches_file=matches_file,
    read=read,
    get_output_encoding=lambda sources: sources[0].encoding,
    make_patcher=FlexPatcher,
    for_output_path=_select_output_format,
    syntax="xml",
    build_companions=render_companions,
)
NOTES_FORMAT = replace(
    FORMAT,
    name="flex-notes",
    requires_explicit_name=True,
    matches_file=None,
    variant_of=(FORMAT, with_guesses_in_note),
)
