"""Toolbox and Shoebox interlinear texts."""

from ..common.base import Format
from .payload import NAME
from .reader import TOOLBOX_SUFFIXES, matches_file, read_records
from .writer import make_patcher, render_file

FORMAT = Format(
    name=NAME,
    suffixes=(*TOOLBOX_SUFFIXES, ".txt"),
    render=render_file,
    make_patcher=make_patcher,
    syntax="markers",
    matches_file=matches_file,
    read=read_records,
)
