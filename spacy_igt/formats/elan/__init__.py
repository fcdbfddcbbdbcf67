"""ELAN annotation documents (.eaf). `parts` describes how a record stores its part of a file."""

from ..common.base import Format
from .payload import NAME
from .reader import matches_file, read
from .writer import get_encoding, make_patcher, render, sort_in_file_order

FORMAT = Format(
    name=NAME,
    suffixes=(".eaf",),
    render=render,
    make_patcher=make_patcher,
    matches_file=matches_file,
    read=read,
    get_output_encoding=get_encoding,
    sort_in_file_order=sort_in_file_order,
    syntax="xml",
)
