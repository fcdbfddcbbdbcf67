"""Verify that a newly written file reads back as the records that were written to it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from ..record.igt import IGT
from ..record.leipzig import (
    SEPARATORS,
    UNAMBIGUOUS_BOUNDARY,
    Morpheme,
    Word,
    is_optional_punctuation,
    to_nfc,
)
from ..record.source import NO_SOURCE, SourceInfo
from ..util.errors import FormatError
from .common.base import Format, ReadOptions, suppress_logging
from .common.losses import LossTracker
from .common.tier_selection import TIER_OPTIONS
from .reading import finalize_records


def read_back(
    path: Path,
    format: Format,
    native_sources: Sequence[SourceInfo],
    first_record: IGT | None = None,
) -> Iterator[IGT]:
    """Read the newly written file at `path` as `format`, without logging.

    The tiers are those that the first of `native_sources` was read from, or else the writing
    systems of `first_record`.
    """
    assert format.read is not None
    source = native_sources[0] if native_sources else NO_SOURCE
    encoding = format.get_output_encoding(native_sources) if native_sources else None
    # A record that declares writing systems is written in those, and the file may have others.
    languages = first_record.details.languages if first_record and first_record.details else ()
    tiers = source.tiers or dict(zip(TIER_OPTIONS.values(), languages, strict=False))
    options = ReadOptions(
        encoding=encoding, preferred_tiers=tiers if native_sources or format.name == "flex" else {}
    )
    if format.read_back:
        records = format.read_back(path, options, source)
    else:
        records = format.read(path, options)
    return suppress_logging(finalize_records(records, options))


def verify_round_trip(
    records: Iterable[IGT],
    staged_path: Path,
    output_path: Path,
    format: Format,
    native_sources: Sequence[SourceInfo],
    loss_tracker: LossTracker,
) -> set[int]:
    """Compare `records` with the file at `staged_path`, and return the indices of masked problems.

    A problem is masked if a misaligned record reads back differently: a reader repairs what it can,
    and so may turn it into an aligned but wrong record. Lost labels and extras are counted in
    `loss_tracker`.

    Raises FormatError, naming `output_path`, on any other difference.
    """
    records = iter(records)
    if (first_record := next(records, None)) is None:
        return set()
    masked_indices = set()
    pairs = _pair_records(
        chain([first_record], records),
        read_back(staged_path, format, native_sources, first_record),
        format,
    )
    try:
        for index, (record, reread_record) in pairs:
            if _is_from_other_tier(record, format, native_sources):
                continue
            difference = describe_difference(record, reread_record)
            if difference and reread_record and record.problem and not record.auto_fault:
                masked_indices.add(index)
            elif difference:
                raise FormatError(f"{record.place}: {difference}")
            elif reread_record:
                loss_tracker.track_round_trip(record, reread_record)
    except FormatError as error:
        reason = str(error).replace(str(staged_path), output_path.name).rstrip(".")
        raise FormatError(
            f"{output_path} was not written, since it would not read back as {format.name}. "
            f"{reason}; change that, or write another format."
        ) from None
    return masked_indices


def _pair_records(
    records: Iterable[IGT], reread_records: Iterable[IGT], format: Format
) -> Iterator[tuple[int, tuple[IGT, IGT | None]]]:
    """Yield (index, (record, reread record or None)), in the order of the file."""
    indexed: Iterable[tuple[int, IGT]] = enumerate(records)
    if format.sort_in_file_order:
        indexed = format.sort_in_file_order(list(indexed))
    for item, reread_record in zip_longest(indexed, reread_records):
        if item is None:
            raise FormatError(f"{reread_record.place}: the file would contain an extra record")
        yield item[0], (item[1], reread_record)


def _is_from_other_tier(record: IGT, format: Format, native_sources: Sequence[SourceInfo]) -> bool:
    """Return whether `record` is native, but was read from other tiers than the first source.

    Records that were read in different languages may keep them, but are read back in only one.
    """
    is_native = record.source.format == format.name
    return is_native and record.source.tiers != native_sources[0].tiers


def describe_difference(record: IGT, reread: IGT | None) -> str | None:
    """Return how `reread`, which was read from a written file, misrepresents `record`, or None."""
    if reread is None:
        return "it would be missing"
    has_same_pairing = record.by_column == reread.by_column or not _is_pairing_ambiguous(record)
    if (
        record.lines == reread.lines
        and has_same_pairing
        and bool(record.fault) == bool(reread.fault)
    ):
        return None
    if record.problem:
        exceeds_limit = reread.fault and not reread.glosses  # The reader then returns no lines.
        is_complete = exceeds_limit or _extract_alphanumerics(
            record.glosses or ""
        ) == _extract_alphanumerics(reread.glosses or "")
        return None if reread.problem and is_complete else "its lines would change"
    for name in ("text", "translation"):
        expected, actual = (
            to_nfc(getattr(version, name) or "").split() for version in (record, reread)
        )
        if expected and expected != actual:
            return f"its {name} would be '{getattr(reread, name) or ''}'"
    if reread.problem:
        return f"it would be misaligned ({reread.problem})"
    if not (record.is_segmented or record.is_glossed):
        return "it would count as analysed" if reread.is_annotated else None
    words, reread_words = (
        [word for word in version.words if not word.punctuation] for version in (record, reread)
    )
    if len(words) != len(reread_words) and _get_spacing_independent_key(
        record
    ) == _get_spacing_independent_key(reread):
        return None
    if len(words) != len(reread_words):
        return f"its words would be '{reread.aligned_lines[0]}'"
    is_analysed = reread.is_segmented or reread.is_glossed
    for word, reread_word in zip(words, reread_words, strict=True):
        if not _is_word_preserved(word, reread_word, is_analysed):
            if (word.form, word.gloss) == (reread_word.form, reread_word.gloss):
                return f"'{word.form}' would lose its guess status"
            return (
                f"'{word.form}' over '{word.gloss}' would be "
                f"'{reread_word.form}' over '{reread_word.gloss}'"
            )
    return None


def _get_spacing_independent_key(record: IGT) -> list[tuple[str, str, bool]]:
    """Return a comparison key that ignores spaces next to separators.

    If an affix or clitic has its own cell, a file cannot show whether it is a separate word.
    """
    line = re.sub(f" (?=[{SEPARATORS}])|(?<=[{SEPARATORS}]) ", "", to_nfc(record.aligned_lines[0]))
    morphemes = (morpheme for word in record.words for morpheme in word.morphemes)
    return [
        (line, "", False),
        *((*_get_morpheme_key(morpheme), morpheme.guessed) for morpheme in morphemes),
    ]


def _is_pairing_ambiguous(record: IGT) -> bool:
    """Return whether forms and glosses could pair differently by column than on lines."""
    forms, glosses = (record.morphemes or "").split(), (record.glosses or "").split()
    return len(forms) == len(glosses) and list(map(is_optional_punctuation, forms)) != list(
        map(is_optional_punctuation, glosses)
    )


def _is_word_preserved(word: Word, reread: Word, is_analysed: bool) -> bool:
    """Return whether `reread` matches `word`. A format may respell a gloss, or omit a guess."""
    if word.morphemes == reread.morphemes and word.guessed == reread.guessed:
        return True
    manual, reread_manual = (
        sorted(
            _get_morpheme_key(morpheme)
            for morpheme in version.morphemes
            if morpheme.gloss and not morpheme.guessed
        )
        for version in (word, reread)
    )
    guesses, reread_guesses = (
        sorted(
            _extract_alphanumerics(
                "".join(morpheme.gloss or "" for morpheme in version.morphemes if morpheme.guessed)
            )
        )
        for version in (word, reread)
    )
    if manual != reread_manual or reread_guesses not in (guesses, []):
        return False
    if word.guessed:
        return reread.guessed or not is_analysed
    # A word glossed as one morpheme has no segmentation independent of its gloss.
    return _split_host_forms(word) == _split_host_forms(reread) and (
        not reread.guessed or len(reread.morphemes) == 1
    )


def _get_morpheme_key(morpheme: Morpheme) -> tuple[str, str]:
    return _extract_alphanumerics(morpheme.form), _extract_alphanumerics(
        morpheme.gloss or ""
    ) or morpheme.gloss or ""


def _split_host_forms(word: Word) -> list[str]:
    """Return the letters between the unambiguous separators of `word`, without infixes.

    Ambiguous separators and infixes are ignored because their parse depends on the gloss.
    """
    without_infixes = re.sub("<[^<>]*>|‹[^‹›]*›", "", word.form)
    return list(
        filter(None, map(_extract_alphanumerics, UNAMBIGUOUS_BOUNDARY.split(without_infixes)))
    )


def _extract_alphanumerics(text: str) -> str:
    return "".join(filter(str.isalnum, to_nfc(text)))
