"""CoNLL-U, with each word's morphemes and glosses in its MISC column."""

from ..common.base import Format
from .patch import ConlluPatcher
from .payload import NAME
from .reader import matches_file, read_records
from .writer import stream_blocks

FORMAT = Format(
    name=NAME,
    suffixes=(".conllu",),
    stream=stream_blocks,
    make_patcher=ConlluPatcher,
    syntax="conllu",
    matches_file=matches_file,
    read=read_records,
)
