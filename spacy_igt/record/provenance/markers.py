"""The provenance markers that distinguish a model's guesses from manual annotation.

A record repeats the model's output on separate marker lines, and stores checksums of it. A value is
a guess while it matches both.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...util.collections import CACHE_SIZE
from ...util.errors import AlignmentError
from ..leipzig import (
    SEGMENT_PATTERN,
    UNGLOSSED,
    Word,
    is_gap,
    is_optional_punctuation,
    parse_word,
    replace_words,
)
from ..status import AnnotationStatus
from .checksums import WordProvenance, format_checksums, hash_word, parse_checksums
from .diff import merge_statuses, propagate_statuses

_NON_GUESS_STATUSES = (AnnotationStatus.MANUAL, AnnotationStatus.UNSEGMENTED)


class ProvenanceFields(NamedTuple):
    """The marker fields of an IGT. The field names must equal those of IGT."""

    auto_morphemes: str | None = None
    auto_glosses: str | None = None
    auto_crc: str | None = None


class LineWords(NamedTuple):
    """The words of a morpheme line and of a gloss line."""

    forms: Sequence[str]
    glosses: Sequence[str]
    columns: Sequence[int | None] | None
    """The index in `glosses` for each form, or None if the lines cannot be paired."""


class LineStatuses(NamedTuple):
    """The statuses of the words in a LineWords."""

    form_statuses: list[AnnotationStatus]
    gloss_statuses: list[tuple[AnnotationStatus, ...]]
    """For each word of the gloss line, a status per segment. May be empty if all are manual."""


def encode_provenance(
    words: Sequence[WordProvenance], glosses: str | None, columns: Sequence[int | None]
) -> ProvenanceFields:
    """Return the provenance markers for the `words` of a sentence.

    glosses: The gloss line, whose spacing `auto_glosses` copies.
    columns: The index of each word on the gloss line, or None if it has no gloss word.
    """
    non_punctuation = [word for word in words if not word.is_punctuation]
    auto_morphemes = auto_glosses = None
    if any(word.status for word in non_punctuation):
        forms = [word.form if word.status or word.is_punctuation else UNGLOSSED for word in words]
        auto_morphemes = " ".join(forms)
    if glosses and any(any(word.statuses) for word in non_punctuation):
        pairs = zip(columns, words, strict=True)
        marker_words = [
            (column, format_gloss_marker(word)) for column, word in pairs if column is not None
        ]
        auto_glosses = replace_words(glosses, marker_words)
    has_guess = auto_glosses or any(
        word.status not in _NON_GUESS_STATUSES for word in non_punctuation
    )
    return ProvenanceFields(
        auto_morphemes, auto_glosses, format_checksums(non_punctuation) if has_guess else None
    )


@lru_cache(CACHE_SIZE)
def format_gloss_marker(word: WordProvenance) -> str:
    """Return the gloss of `word` with UNGLOSSED for each manual segment."""
    if word.is_punctuation:
        return word.gloss
    segments = (segment if status else UNGLOSSED for segment, status in word.segments)
    return SEGMENT_PATTERN.sub(lambda _: next(segments), word.gloss)


@lru_cache(CACHE_SIZE)
def mask_guesses(word: WordProvenance, min_status: AnnotationStatus) -> WordProvenance:
    """Return `word` with UNGLOSSED for each gloss segment of status `min_status` or higher.

    Unlike `without_glosses`, this accepts a gloss that is not aligned with the morphemes.
    """
    if word.is_punctuation:
        return word
    segments = (UNGLOSSED if status >= min_status else segment for segment, status in word.segments)
    statuses = tuple(
        AnnotationStatus.MANUAL if status >= min_status else status for status in word.statuses
    )
    return word._replace(
        gloss=SEGMENT_PATTERN.sub(lambda _: next(segments), word.gloss), statuses=statuses
    )


def decode_provenance(lines: LineWords, markers: ProvenanceFields) -> LineStatuses:
    """Return the status of each form and gloss segment in `lines`, according to `markers`."""
    if not markers.auto_crc:
        # Markers that a program sets are trusted. Those read from a file may have been edited.
        return _decode_without_checksums(
            lines,
            markers,
            AnnotationStatus.UNVERIFIED if markers.auto_crc == "" else AnnotationStatus.GUESS,
        )
    index_pairs = _find_word_indices(lines)
    words = [
        WordProvenance(
            "" if form_index is None else lines.forms[form_index],
            "" if gloss_index is None else lines.glosses[gloss_index],
        )
        for form_index, gloss_index in index_pairs
    ]
    marked_words, is_intact = parse_checksums(markers.auto_crc)
    decoded_words = propagate_statuses(
        [hash_word(word.form, word.gloss) for word in words], marked_words
    )
    if not is_intact:
        fallback_form_statuses, fallback_gloss_statuses = _decode_without_checksums(
            lines, markers, AnnotationStatus.AMBIGUOUS
        )
        fallback_words = [
            word._replace(
                status=AnnotationStatus.MANUAL
                if form_index is None
                else fallback_form_statuses[form_index],
                statuses=() if gloss_index is None else fallback_gloss_statuses[gloss_index],
            )
            for word, (form_index, gloss_index) in zip(words, index_pairs, strict=True)
        ]
        decoded_words = merge_statuses([decoded_words, fallback_words])
    form_statuses = _apply_marker_removals(
        [[word.form] for word in words],
        [(word.status,) for word in decoded_words],
        [
            [form]
            for form in (markers.auto_morphemes or "").split()
            if not is_optional_punctuation(form)
        ],
    )
    gloss_statuses = _apply_marker_removals(
        [SEGMENT_PATTERN.findall(word.gloss) for word in words],
        [word.statuses for word in decoded_words],
        [
            SEGMENT_PATTERN.findall(gloss)
            for gloss in _split_gloss_marker(markers.auto_glosses or "", words)
        ],
    )
    result = LineStatuses([AnnotationStatus.MANUAL] * len(lines.forms), [()] * len(lines.glosses))
    for (form_index, gloss_index), (status,), statuses in zip(
        index_pairs, form_statuses, gloss_statuses, strict=True
    ):
        if form_index is not None:
            result.form_statuses[form_index] = status
        if gloss_index is not None:
            result.gloss_statuses[gloss_index] = statuses
    return result


def _find_word_indices(lines: LineWords) -> list[tuple[int | None, int | None]]:
    """Return the form index and gloss index of each word that is not punctuation."""
    forms, glosses, columns = lines
    if columns is None:
        return [
            (None, column)
            for column, gloss in enumerate(glosses)
            if not is_optional_punctuation(gloss)
        ]
    return [
        (form_index, column)
        for form_index, column in enumerate(columns)
        if not WordProvenance(
            forms[form_index], "" if column is None else glosses[column]
        ).is_punctuation
    ]


def _split_gloss_marker(line: str, words: Sequence[WordProvenance]) -> list[str]:
    """Return the words of the marker `line`, except punctuation that is not a gloss of `words`."""
    glosses = {word.gloss for word in words}
    return [
        gloss for gloss in line.split() if gloss in glosses or not is_optional_punctuation(gloss)
    ]


def _apply_marker_removals(
    values: Sequence[Sequence[str]],
    statuses: list[tuple[AnnotationStatus, ...]],
    marker_values: Sequence[Sequence[str]],
) -> list[tuple[AnnotationStatus, ...]]:
    """Return `statuses`, updated for the `values` that are no longer in `marker_values`.

    An annotator approves a guess by deleting it from the marker. Each argument has an item per
    word.
    """
    if values == marker_values or not any(map(any, statuses)):
        return statuses
    words = [list(zip(*pair, strict=False)) for pair in zip(values, statuses, strict=True)]
    marker_counts = Counter(value for word in marker_values for value in word)
    missing = Counter(value for word in words for value, status in word if status) - marker_counts

    def resolve_status(index: int, value: str, status: AnnotationStatus) -> AnnotationStatus:
        if not status or value not in missing:
            return status
        if len(marker_values) == len(values):
            return status if value in marker_values[index] else AnnotationStatus.MANUAL
        return AnnotationStatus.AMBIGUOUS if marker_counts[value] else AnnotationStatus.MANUAL

    return [
        tuple(resolve_status(index, *pair) for pair in word) for index, word in enumerate(words)
    ]


def _decode_without_checksums(
    lines: LineWords, markers: ProvenanceFields, status: AnnotationStatus
) -> LineStatuses:
    """Give `status` to each value in `lines` that matches the marker lines."""

    def compare(
        words: Sequence[str], marker_words: Sequence[str]
    ) -> list[tuple[AnnotationStatus, ...]]:
        if not marker_words:
            return [()] * len(words)
        marked_words = [_parse_marker_word(word, status) for word in marker_words]
        return [
            word.statuses
            for word in propagate_statuses(
                [WordProvenance("", text) for text in words], marked_words
            )
        ]

    auto_forms = [encode_as_segment(form) for form in (markers.auto_morphemes or "").split()]
    form_statuses = compare(list(map(encode_as_segment, lines.forms)), auto_forms)
    return LineStatuses(
        [min(statuses, default=AnnotationStatus.MANUAL) for statuses in form_statuses],
        compare(lines.glosses, (markers.auto_glosses or "").split()),
    )


@lru_cache(CACHE_SIZE)
def _parse_marker_word(gloss: str, status: AnnotationStatus) -> WordProvenance:
    statuses = (
        AnnotationStatus.MANUAL if is_gap(segment) else status
        for segment in SEGMENT_PATTERN.findall(gloss)
    )
    return WordProvenance("", gloss, statuses=tuple(statuses))


def encode_as_segment(text: str) -> str:
    """Encode `text` without separators, so that it is compared as a single segment."""
    return UNGLOSSED if is_gap(text) else text.encode(errors="replace").hex()


def decode_word_statuses(
    words: Sequence[Word], glosses: str | None, markers: ProvenanceFields
) -> tuple[Word, ...]:
    """Return the parsed `words` of the gloss line `glosses`, with the statuses from `markers`."""
    gloss_words = (glosses or "").split()
    for word in words:
        if word.column is not None:
            gloss_words[word.column] = word.gloss
    lines = LineWords([word.form for word in words], gloss_words, [word.column for word in words])
    form_statuses, gloss_statuses = decode_provenance(lines, markers)
    return tuple(
        with_statuses(word, status, () if word.column is None else gloss_statuses[word.column])
        for word, status in zip(words, form_statuses, strict=True)
    )


@lru_cache(CACHE_SIZE)
def with_statuses(
    word: Word, status: AnnotationStatus, statuses: tuple[AnnotationStatus, ...]
) -> Word:
    """Return `word` with `status` for its segmentation and `statuses` for its gloss segments."""
    if word.punctuation:
        return word
    morphemes = list(word.morphemes)
    for index, morpheme in enumerate(morphemes if any(statuses) else ()):
        if morpheme.gloss:
            pairs = zip(statuses, _map_segments_to_morphemes(word), strict=True)
            gloss_status = min(
                (
                    segment_status
                    for segment_status, morpheme_index in pairs
                    if morpheme_index == index
                ),
                default=min(statuses),
            )
            morphemes[index] = morpheme._replace(status=gloss_status)
    # A gloss depends on its word's segmentation, so a manual gloss approves that segmentation.
    status = min([status, *(morpheme.status for morpheme in morphemes if morpheme.gloss)])
    return word._replace(morphemes=tuple(morphemes), status=status)


@lru_cache(CACHE_SIZE)
def get_word_provenance(word: Word) -> WordProvenance:
    """Return the form, gloss and statuses of `word`. This is the inverse of `with_statuses`."""
    statuses = tuple(word.morphemes[index].status for index in _map_segments_to_morphemes(word))
    return WordProvenance(word.form, word.gloss, word.status, statuses)


@lru_cache(CACHE_SIZE)
def with_new_glosses(
    word: Word, glosses: tuple[str | None, ...], status: AnnotationStatus
) -> WordProvenance:
    """Return the provenance of `word` after setting some of its glosses.

    glosses: A new gloss for each morpheme, or None to keep the current one.
    status: The status of the new glosses.

    Raise AlignmentError if the new glosses change the number of morphemes.
    """
    if not any(glosses):
        return get_word_provenance(word)
    statuses = [
        morpheme.status
        if gloss is None
        else AnnotationStatus.MANUAL
        if gloss == UNGLOSSED
        else status
        for morpheme, gloss in zip(word.morphemes, glosses, strict=True)
    ]
    new_word = parse_word(word.form, word.with_glosses(glosses))
    adds_gloss = any(gloss not in (None, UNGLOSSED) for gloss in glosses)
    if new_word.punctuation and not adds_gloss:  # Only its glosses made it a word.
        return WordProvenance(new_word.form, new_word.gloss)
    if len(new_word.morphemes) != len(statuses):
        raise AlignmentError(f"'{new_word.gloss}' does not fit '{word.form}'")
    morphemes = (
        morpheme._replace(status=gloss_status)
        for morpheme, gloss_status in zip(new_word.morphemes, statuses, strict=True)
    )
    word_status = (
        AnnotationStatus.MANUAL if status is AnnotationStatus.MANUAL and adds_gloss else word.status
    )
    return get_word_provenance(new_word._replace(morphemes=tuple(morphemes), status=word_status))


def without_glosses(word: Word, min_status: AnnotationStatus) -> WordProvenance:
    """Return `word`'s provenance with UNGLOSSED for glosses of status `min_status` or higher."""
    gaps = (UNGLOSSED if morpheme.status >= min_status else None for morpheme in word.morphemes)
    return with_new_glosses(word, tuple(gaps), AnnotationStatus.MANUAL)


def _map_segments_to_morphemes(word: Word) -> list[int]:
    """Return the index of the morpheme that each gloss segment of `word` belongs to."""
    spans = [morpheme.gloss_span for morpheme in word.morphemes]
    morpheme_indices = []
    for segment in SEGMENT_PATTERN.finditer(word.gloss):
        # An infix's gloss may lie inside its host's, so the later morpheme wins.
        overlapping = [
            index
            for index, (start, end) in enumerate(spans)
            if start < segment.end() and segment.start() < end
        ]
        morpheme_indices.append(overlapping[-1] if overlapping else 0)
    return morpheme_indices
