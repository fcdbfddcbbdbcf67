"""Functions that decode or rewrite the provenance markers (`auto_*` fields) of a whole record."""

from dataclasses import replace
from typing import Any, ClassVar, Protocol, TypeVar

from ...util.errors import AlignmentError
from .. import leipzig
from ..leipzig import UNGLOSSED, Word
from ..source import SourceInfo
from ..status import AnnotationStatus
from . import markers
from .checksums import Tag, WordProvenance, decode_tags, encode_tags
from .markers import LineWords, ProvenanceFields


class _Record(Protocol):
    """The attributes of IGT that this module uses. It cannot import IGT, which imports it."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def text(self) -> str | None: ...
    @property
    def morphemes(self) -> str | None: ...
    @property
    def glosses(self) -> str | None: ...
    @property
    def pos(self) -> str | None: ...
    @property
    def auto_morphemes(self) -> str | None: ...
    @property
    def auto_glosses(self) -> str | None: ...
    @property
    def auto_crc(self) -> str | None: ...
    @property
    def auto_pos(self) -> str | None: ...
    @property
    def auto_fault(self) -> str | None: ...
    @property
    def by_column(self) -> bool: ...
    @property
    def wordforms(self) -> tuple[str, ...] | None: ...
    @property
    def fault(self) -> str | None: ...
    @property
    def source(self) -> SourceInfo: ...
    @property
    def is_glossed(self) -> bool: ...
    @property
    def is_too_long(self) -> bool: ...
    @property
    def problem(self) -> str | None: ...
    @property
    def words(self) -> tuple[Word, ...]: ...


Record = TypeVar("Record", bound=_Record)


def decode_statuses(
    record: _Record, words: tuple[Word, ...], glosses: str | None
) -> tuple[Word, ...]:
    """Return the parsed `words` of `record` with the statuses that its markers give them.

    glosses: The gloss line that `words` were parsed from.
    """
    if not _has_markers(record):
        return words
    words = markers.decode_word_statuses(words, glosses, _get_markers(record))
    if record.auto_crc:
        return words
    return tuple(_detect_unsegmented(word, record.text or "") for word in words)


def approve_guesses(record: Record) -> Record:
    """Return `record` without markers, except on the words that are not segmented yet."""
    marker = (
        None
        if record.problem
        else mark_replaceable_words(record, AnnotationStatus.UNSEGMENTED).auto_morphemes
    )
    return replace(record, **ProvenanceFields(marker)._asdict(), auto_pos=None)


def add_checksums(record: Record) -> Record:
    """Return `record` with `auto_crc` set, if it has markers and its two lines can be paired."""
    if record.auto_crc is not None or not _has_markers(record):
        return record
    if (pairing := _pair_lines(record)) is None:
        return record
    words, columns = pairing
    return replace(
        record, auto_crc=markers.encode_provenance(words, record.glosses, columns).auto_crc
    )


def remove_guesses(record: Record, min_status: AnnotationStatus) -> Record:
    """Return `record` without the annotation whose status is `min_status` or higher.

    The morpheme line is removed only as a whole, and only if the text can be segmented again.
    """
    record = _remove_tags(record, min_status)
    if not _has_markers(record):
        return record
    result = _remove_glosses(record, min_status)
    is_unedited = (record.morphemes or "").split() == (record.auto_morphemes or "").split()
    can_resegment = is_unedited and (record.text or "").strip() and record.wordforms is None
    if not can_resegment or _is_segmentation_in_use(record) or result.problem:
        return result
    if all(word.status >= min_status or word.punctuation for word in result.words):
        return replace(result, morphemes=None, auto_morphemes=None, auto_crc=None)
    return result


def mark_replaceable_words(record: Record, min_status: AnnotationStatus) -> Record:
    """Return `record` with markers only on segmentations of status `min_status` or higher.

    If another line depends on the segmentation, only unsegmented words are marked.
    """
    if record.problem or not _has_markers(record):
        return record
    min_status = AnnotationStatus.UNSEGMENTED if _is_segmentation_in_use(record) else min_status
    forms = [word.form if word.status >= min_status else UNGLOSSED for word in record.words]
    has_marked_word = any(word.status >= min_status for word in record.words)
    return replace(
        record, **ProvenanceFields(" ".join(forms) if has_marked_word else None)._asdict()
    )


def _get_markers(record: _Record) -> ProvenanceFields:
    return ProvenanceFields(record.auto_morphemes, record.auto_glosses, record.auto_crc)


def _has_markers(record: _Record) -> bool:
    return bool(record.auto_glosses or record.auto_morphemes)


def _detect_unsegmented(word: Word, text: str) -> Word:
    """Give `word` the status UNSEGMENTED if it is marked, unglossed and equal to its surface form.

    Without checksums, the marker of an unsegmented word is the same as that of a guess.
    """
    if not word.guessed or word.is_glossed:
        return word
    is_surface_form = len(word.morphemes) == 1 or word.form in text
    return word._replace(status=AnnotationStatus.UNSEGMENTED) if is_surface_form else word


def _is_segmentation_in_use(record: _Record) -> bool:
    """Return whether another line has an item for each morpheme, and so depends on them."""
    has_tags = record.wordforms is None and leipzig.UNAMBIGUOUS_BOUNDARY.search(record.pos or "")
    return bool(has_tags or record.source.has_other_glosses)


def _remove_tags(record: Record, min_status: AnnotationStatus) -> Record:
    if not record.auto_pos or min_status > AnnotationStatus.GUESS:
        return record
    tags = decode_tags(record.pos, record.auto_pos)
    tags = [Tag() if tag.status >= min_status else tag for tag in tags]
    return replace(record, **encode_tags(tags, record.pos))


def _remove_glosses(record: Record, min_status: AnnotationStatus) -> Record:
    """Replace each gloss of status `min_status` or higher by UNGLOSSED.

    This accepts a misaligned record, since its guesses may be the only cause of the misalignment.
    """
    if not record.auto_glosses or record.fault or record.auto_fault or record.is_too_long:
        return record
    if (pairing := _pair_lines(record)) is None:
        lines = LineWords([], (record.glosses or "").split(), None)
        _, gloss_statuses = markers.decode_provenance(
            lines, ProvenanceFields(None, record.auto_glosses, record.auto_crc)
        )
        words = [
            WordProvenance("", gloss, statuses=statuses)
            for gloss, statuses in zip(lines.glosses, gloss_statuses, strict=True)
        ]
        columns: list[int | None] = list(range(len(words)))
    else:
        words, columns = pairing
    if record.problem:
        masked_words = [markers.mask_guesses(word, min_status) for word in words]
    else:
        masked_words = [markers.without_glosses(word, min_status) for word in record.words]
    edits = [
        (column, new.gloss)
        for column, old, new in zip(columns, words, masked_words, strict=True)
        if column is not None and new.gloss != old.gloss
    ]
    if not edits and min_status is not AnnotationStatus.AMBIGUOUS:
        return record
    record = replace(record, glosses=leipzig.replace_words(record.glosses or "", edits))
    if not record.is_glossed:
        record = replace(record, glosses=None, auto_glosses=None)
    if pairing is None:
        return record
    return replace(
        record, **markers.encode_provenance(masked_words, record.glosses, columns)._asdict()
    )


def _pair_lines(record: _Record) -> tuple[list[WordProvenance], list[int | None]] | None:
    """Return each word's provenance and its index on the gloss line.

    Return None if the morpheme and gloss lines cannot be paired word by word.
    """
    if not record.problem:
        return list(map(markers.get_word_provenance, record.words)), [
            word.column for word in record.words
        ]
    forms, glosses = (record.morphemes or "").split(), (record.glosses or "").split()
    if not forms or record.is_too_long:
        return None
    try:
        columns = leipzig.pair_words(forms, glosses, record.by_column)
    except AlignmentError:
        return None
    form_statuses, gloss_statuses = markers.decode_provenance(
        LineWords(forms, glosses, columns), _get_markers(record)
    )
    words = [
        WordProvenance(form, "", status)
        if column is None
        else WordProvenance(form, glosses[column], status, gloss_statuses[column])
        for form, status, column in zip(forms, form_statuses, columns, strict=True)
    ]
    return words, columns
