"""CLDF example tables: a CSV file, read directly or through its metadata file."""

from dataclasses import replace
from functools import partial

from ..common.base import Format
from .patch import TablePatcher
from .payload import NAME
from .reader import build_companions, matches_file, read_back, read_records, read_text_as_table
from .writer import render_table

__all__ = ["FORMAT", "NAME", "TAB_FORMAT", "read_text_as_table"]

FORMAT = Format(
    name=NAME,
    suffixes=(".csv",),
    render=render_table,
    make_patcher=TablePatcher,
    syntax="table",
    matches_file=matches_file,
    read=read_records,
    read_back=read_back,
    build_companions=build_companions,
)
TAB_FORMAT = replace(
    FORMAT, suffixes=(".tsv",), render=partial(render_table, is_tsv=True), matches_file=None
)
