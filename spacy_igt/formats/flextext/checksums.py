"""Checksums that detect edits to a guess, because FLEx's status does not repeat the value."""

import unicodedata
import zlib
from collections.abc import Iterable

from ...record.details import Item
from ...record.provenance.checksums import (
    WordProvenance,
    compute_checksum,
    format_checksums,
    hash_word,
    parse_checksums,
)
from ...record.provenance.diff import propagate_statuses
from ...record.provenance.markers import encode_as_segment
from ...record.status import AnnotationStatus
from ..common.cells import TieredWord

# FLEx's importer ignores a word's items of unknown types.
CHECKSUMS = "auto-crc"
# Covers the other items of a guess, so that manual additions can be detected.
DETAILS_CHECKSUM = "auto-details-crc"


def hash_details(items: Iterable[Item], language: str) -> str | None:
    """Return the checksum of `items` other than forms and glosses in `language`; None if none."""
    others = sorted(item for item in items if item.kind != "txt" and item[:2] != ("gls", language))
    return (
        f"{zlib.crc32(repr([tuple(item) for item in others]).encode()) % 10**6:06}"
        if others
        else None
    )


def compute_checksums(word: TieredWord, stored: str = "") -> str | None:
    """Return the checksums of `word`, or None without a guess. `_encode_word` uses `stored`."""
    provenance = _encode_word(word, stored)
    return format_checksums([provenance]) if provenance.status or any(provenance.statuses) else None


def verify_statuses(word: TieredWord, checksums: str) -> TieredWord:
    """Return `word` without the guess status on values edited since `checksums` were written."""
    if not checksums:
        return word
    stored_words, is_intact = parse_checksums(checksums)
    (current,) = propagate_statuses([hash_word(*_encode_word(word, checksums)[:2])], stored_words)
    statuses = [status for _, status in current.segments]

    def merge_statuses(
        xml_status: AnnotationStatus, checksum_status: AnnotationStatus
    ) -> AnnotationStatus:
        if not xml_status:
            return AnnotationStatus.MANUAL
        return checksum_status if is_intact else AnnotationStatus.AMBIGUOUS

    cells = (
        cell._replace(statuses=(merge_statuses(cell.status, status),))
        for cell, status in zip(word.cells, statuses, strict=False)
    )
    return word._replace(cells=tuple(cells), status=merge_statuses(word.status, current.status))


def _encode_word(word: TieredWord, stored: str) -> WordProvenance:
    """Return `word` as its checksums cover it, with each gloss in NFC.

    Up to version 0.4.0 a gloss was not normalized, so NFD is used if only that is in `stored`.
    """

    def encode_gloss(gloss: str) -> str:
        candidates = [
            encode_as_segment(unicodedata.normalize(form, gloss)) for form in ("NFC", "NFD")
        ]
        return next(
            (candidate for candidate in candidates if compute_checksum(candidate) in stored),
            candidates[0],
        )

    return WordProvenance(
        " ".join(cell.form for cell in word.cells) or word.text,
        "-".join(encode_gloss(cell.gloss) for cell in word.cells),
        min(word.status, AnnotationStatus.GUESS),
        tuple(cell.status for cell in word.cells),
    )
