"""The one path by which a changed record reaches the text of its file."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from ..record.igt import IGT
from ..record.operations import derive_edit
from ..util.errors import DataLossError
from .common.base import Syntax, logger
from .common.patch import Patcher, SourceSentence
from .conservation.check import find_losses, format_losses
from .conservation.inventory import take_text_inventory
from .conservation.released import count_released_tokens, count_tokens


class PatchedRecord(NamedTuple):
    """A record whose source already holds its lines, so that a writer only assembles it."""

    record: IGT
    released: Counter[str]
    """The tokens that the edit was allowed to remove."""
    sentence: SourceSentence
    """The parsed source of `record`."""


def patch_record(
    patcher: Patcher, syntax: Syntax, record: IGT, *, allow_loss: bool = False
) -> PatchedRecord:
    """Apply the differences between `record` and its source to the text in that source.

    Raises DataLossError if the patched text lacks a value or a time that the edit does not name.
    With `allow_loss`, that is logged as a warning instead.
    """
    sentence = patcher.open_sentence(record.source)
    edit, old_text = derive_edit(sentence.record, record), sentence.text
    if (patch := sentence.apply_edit(edit)) is None:
        return PatchedRecord(record, Counter(), sentence)
    patched_sentence = patcher.open_sentence(patch.source)
    released = count_released_tokens(edit) + count_tokens(patch.superseded)
    before, after = (
        take_text_inventory(text, syntax) for text in (old_text, patched_sentence.text)
    )
    if losses := find_losses(before, after, released):
        if not allow_loss:
            raise DataLossError(record.place, format_losses(losses))
        logger.warning("%s: the edit deleted %s.", record.place, format_losses(losses))
    return PatchedRecord(replace(record, source=patch.source), released, patched_sentence)
