"""Xigt XML, the format of ODIN and of the corpora enriched from it."""

from ..common.base import Format
from .alignment_reader import given_links
from .alignment_writer import with_alignment
from .patch import XigtPatcher
from .payload import NAME
from .reader import matches_file, read_records
from .writer import render_corpus

__all__ = ["FORMAT", "given_links", "with_alignment"]

FORMAT = Format(
    name=NAME,
    suffixes=(".xml",),
    render=render_corpus,
    matches_file=matches_file,
    read=read_records,
    make_patcher=XigtPatcher,
    get_output_encoding=lambda sources: sources[0].encoding,
    syntax="xml",
)
