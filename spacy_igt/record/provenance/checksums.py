"""Checksums and tag markers that detect manual edits to guessed annotation.

`zürafa-lar` over `yak-PL` becomes `4821:0937-5512#1234`: a checksum for the word's form, one for
each segment of its gloss, and after `#` one for the whole line. They consist of digits because
find-and-replace is mostly used on letters.

A tag marker repeats the `pos` line with `***` for each manually tagged word, and ends in its own
checksum.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...util.collections import CACHE_SIZE
from ..leipzig import SEGMENT_PATTERN, UNGLOSSED, is_punctuation, replace_words, to_nfc
from ..status import AnnotationStatus

_FLAG_BY_STATUS = {
    AnnotationStatus.MANUAL: "*",
    AnnotationStatus.AMBIGUOUS: "?",
    AnnotationStatus.UNVERIFIED: "!",
    AnnotationStatus.GUESS: "",
    AnnotationStatus.UNSEGMENTED: "_",
}
_STATUS_BY_FLAG = {flag: status for status, flag in _FLAG_BY_STATUS.items()}
_FLAG_PATTERN = re.compile(r"(?<=\d)[*?!_]")


class WordProvenance(NamedTuple):
    """A word's form and gloss, with the status of each. The review page uses the field names."""

    form: str
    gloss: str
    status: AnnotationStatus = AnnotationStatus.MANUAL
    """The status of the segmentation."""
    statuses: tuple[AnnotationStatus, ...] = ()
    """The status of each segment of `gloss`. May be empty if all are manual."""

    @property
    def is_punctuation(self) -> bool:
        """Whether the word is free-standing punctuation on both lines."""
        return bool(self.form) and is_punctuation(self.form) and is_punctuation(self.gloss)

    @property
    def segments(self) -> list[tuple[str, AnnotationStatus]]:
        """Each segment of `gloss`, with its status."""
        segments = SEGMENT_PATTERN.findall(self.gloss)
        return list(
            zip(segments, self.statuses or [AnnotationStatus.MANUAL] * len(segments), strict=True)
        )


def compute_checksum(text: str) -> str:
    """Return a four-digit checksum of the NFC form of `text`."""
    return f"{zlib.crc32(to_nfc(text).encode(errors='replace')) % 10_000:04}"


@lru_cache(CACHE_SIZE)
def hash_word(form: str, gloss: str) -> WordProvenance:
    """Return a word with checksums for `form` and the segments of `gloss`.

    The result is comparable with the words that `parse_checksums` returns.
    """
    return WordProvenance(
        form and compute_checksum(form),
        SEGMENT_PATTERN.sub(lambda match: compute_checksum(match[0]), gloss),
    )


def format_checksums(words: Iterable[WordProvenance]) -> str:
    """Return the checksum line for `words`, which ends in a checksum of the line itself."""
    entries = " ".join(map(_format_entry, words))
    return f"{entries}#{compute_checksum(entries)}"


def parse_checksums(line: str) -> tuple[list[WordProvenance], bool]:
    """Return the hashed words of a checksum `line`, and whether its final checksum matches."""
    entries, _, line_checksum = " ".join(line.split()).rpartition("#")
    return list(map(_parse_entry, entries.split())), compute_checksum(entries) == line_checksum


@lru_cache(CACHE_SIZE)
def _format_entry(word: WordProvenance) -> str:
    codes = (
        _FLAG_BY_STATUS[status]
        if status is AnnotationStatus.MANUAL
        else compute_checksum(segment) + _FLAG_BY_STATUS[status]
        for segment, status in word.segments
    )
    gloss = SEGMENT_PATTERN.sub(lambda _: next(codes), word.gloss)
    return (
        f"{compute_checksum(word.form)}{_FLAG_BY_STATUS[word.status]}:{gloss}"
        if word.form
        else gloss
    )


@lru_cache(CACHE_SIZE)
def _parse_entry(entry: str) -> WordProvenance:
    form, _, gloss = entry.rpartition(":")
    statuses = tuple(map(_parse_status, SEGMENT_PATTERN.findall(gloss)))
    return WordProvenance(
        _FLAG_PATTERN.sub("", form), _FLAG_PATTERN.sub("", gloss), _parse_status(form), statuses
    )


def _parse_status(code: str) -> AnnotationStatus:
    return _STATUS_BY_FLAG.get(code[-1:], AnnotationStatus.GUESS)


_CHECKSUM_SEPARATOR = " || "
_AMBIGUOUS_CHECKSUM = "?"


class Tag(NamedTuple):
    """A word's part of speech, such as `v`, or those of its morphemes, such as `v-sfx`."""

    text: str = ""
    status: AnnotationStatus = AnnotationStatus.MANUAL


def decode_tags(line: str | None, marker: str | None) -> list[Tag]:
    """Return a Tag for each word of `line`, a `pos` line, with its status from `marker`."""
    texts = ["" if not word.strip("*") else word for word in (line or "").split()]
    if not marker:
        return list(map(Tag, texts))
    marker_line, _, stored_checksum = " ".join(marker.split()).partition(_CHECKSUM_SEPARATOR)
    guesses = marker_line.split()
    if len(guesses) != len(texts):
        return [
            Tag(text, AnnotationStatus.AMBIGUOUS if text in guesses else AnnotationStatus.MANUAL)
            for text in texts
        ]
    # Find-and-replace changes the marker along with the line, and then any tag may be manual.
    status = (
        AnnotationStatus.GUESS
        if stored_checksum == compute_checksum(marker_line)
        else AnnotationStatus.AMBIGUOUS
    )
    pairs = zip(texts, guesses, strict=True)
    return [
        Tag(text, status if text == guess else AnnotationStatus.MANUAL) for text, guess in pairs
    ]


def encode_tags(tags: Sequence[Tag], old_line: str | None = None) -> dict[str, str | None]:
    """Return the `pos` and `auto_pos` fields for `tags`.

    old_line: The previous `pos` line. Its spacing is kept if it has one word for each tag.
    """
    texts = [tag.text or UNGLOSSED for tag in tags]
    line = " ".join(texts)
    if old_line and len(old_line.split()) == len(texts):
        line = replace_words(old_line, enumerate(texts))
    statuses = {tag.status for tag in tags if tag.text} - {AnnotationStatus.MANUAL}
    marker_line = " ".join(tag.text if tag.text and tag.status else UNGLOSSED for tag in tags)
    marker_checksum = (
        compute_checksum(marker_line)
        if statuses == {AnnotationStatus.GUESS}
        else _AMBIGUOUS_CHECKSUM
    )
    return {
        "pos": line if any(tag.text for tag in tags) else None,
        "auto_pos": marker_line + _CHECKSUM_SEPARATOR + marker_checksum if statuses else None,
    }
