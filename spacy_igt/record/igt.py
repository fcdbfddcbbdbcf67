"""The record: one sentence of interlinear glossed text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from ..util.columns import format_columns, wrap_text
from ..util.errors import AlignmentError, IGTError
from . import leipzig
from .details import Details
from .leipzig import UNGLOSSED, Word
from .provenance import marker_updates
from .provenance.markers import ProvenanceFields
from .source import NO_SOURCE, SourceInfo
from .status import AnnotationStatus, Evidence

MAX_LINE_LENGTH = 20_000
_MAX_GROWTH_FACTOR = 100  # Lines that a model generates may exceed MAX_LINE_LENGTH by this factor.
# The fields that a program adds to a record: provenance markers, and a stored validation error.
AUTO_LINES = (*ProvenanceFields._fields, "auto_pos", "auto_fault")
LINES = ("text", "morphemes", "pos", "glosses", "translation", *AUTO_LINES)
# The fields that identify a record within its corpus.
LABELS = ("document", "id", "speaker")
# The keys of `to_dict`, which `.spacy` files store. Each is also a keyword of the constructor.
_STORED_KEYS = (
    *("text", "morphemes", "glosses", "translation", "pos", "document", "id", "speaker"),
    *("auto_morphemes", "auto_glosses", "auto_crc", "auto_pos", "auto_fault"),
    *("by_column", "wordforms", "details", "fault", "source"),
)
_get_lines = attrgetter(*LINES)
_get_evidence_lines = attrgetter(*LINES[: LINES.index("auto_crc")])


class _Binding(NamedTuple):
    """The value of a derived field, and the lines that it was derived from."""

    value: object
    lines: tuple[str | None, ...]


@dataclass(frozen=True, kw_only=True)
class IGT:
    """One sentence of interlinear glossed text. Each line is stored exactly as it was entered.

    Records are immutable: use `dataclasses.replace` to change one. Two records are equal if their
    lines and provenance markers are. The constructor raises IGTError if both `text` and `morphemes`
    are None, or if a line or label is not a string.
    """

    text: str | None = None
    """The sentence in its ordinary spelling."""
    morphemes: str | None = None
    """The sentence segmented into morphemes, such as `inu-ga hoe-ta`."""
    glosses: str | None = None
    """A gloss for each morpheme, with `***` or `???` where one is missing."""
    translation: str | None = None
    """The free translation."""
    pos: str | None = None
    """A part of speech for each word, or for each morpheme."""
    document: str | None = field(default=None, compare=False)
    """The name of the text that the sentence belongs to."""
    id: str | None = field(default=None, compare=False)
    """The identifier of the sentence within its file or document."""
    speaker: str | None = field(default=None, compare=False)
    """The name or code of the speaker."""
    auto_morphemes: str | None = None
    """The morpheme line as a model wrote it, with `***` for each manually segmented word."""
    auto_glosses: str | None = None
    """The gloss line as a model wrote it, with `***` for each manual gloss."""
    auto_crc: str | None = field(default=None, compare=False, repr=False)
    """Checksums of the model's output, or "" if the record's file has markers but no checksums.
    Reset to None when `auto_morphemes` or `auto_glosses` is replaced by another line."""
    auto_pos: str | None = field(default=None, repr=False)
    """The `pos` line as a model wrote it, with `***` for each manual tag, and a checksum."""
    auto_fault: str | None = field(default=None, compare=False, repr=False)
    """The `problem` that the record had before a conversion to a format that would hide it."""
    by_column: bool = field(default=False, compare=False, repr=False)
    """Whether the file explicitly aligns each gloss word with a word of the morpheme line."""
    wordforms: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    """The surface form of each word of the morpheme line, if the file links the two.
    Segmentation does not change the word count of such a record."""
    details: Details | None = field(default=None, compare=False, repr=False)
    """Further annotation of the words and morphemes, such as morph types and citation forms."""
    evidence: Sequence[Evidence] | None = field(default=None, compare=False, repr=False)
    """After glossing, the gloss, confidence, origin and alternatives of each morpheme of
    `words`. Reset to None when a line is replaced."""
    fault: str | None = field(default=None, compare=False, repr=False)
    """The error that the reader encountered in this record, if any."""
    source: SourceInfo = field(default=NO_SOURCE, compare=False, repr=False)
    """The file that the record was read from, and the data that a writer needs to patch it."""
    _checksum_binding: _Binding | None = field(default=None, compare=False, repr=False)
    _evidence_binding: _Binding | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.text is None and self.morphemes is None:
            raise IGTError("An IGT needs text= or morphemes=, as in IGT(morphemes='inu-ga').")
        for name in (*LINES, *LABELS):
            line = getattr(self, name)
            if line is not None and not isinstance(line, str):
                raise IGTError(f"{name}= takes a string, not {type(line).__name__}.")
        if not isinstance(self.source, SourceInfo):
            object.__setattr__(self, "source", SourceInfo.from_dict(self.source))
        if self.wordforms is not None:
            object.__setattr__(self, "wordforms", tuple(self.wordforms))
        if self.details is not None and not isinstance(self.details, Details):
            object.__setattr__(self, "details", Details.from_data(self.details))
        self._discard_stale_fields()

    def _discard_stale_fields(self) -> None:
        """Reset `auto_crc` and `evidence` if `replace` copied them to a record with other lines.

        A copied value is the same object as in its binding. Any other value is bound to the
        current lines. Checksums remain valid if only one of the two markers is removed.
        """
        binding, markers = self._checksum_binding, (self.auto_morphemes, self.auto_glosses)
        if binding and binding.value is self.auto_crc:
            pairs = zip(markers, binding.lines, strict=True)
            if not any(markers) or any(new not in (None, old) for new, old in pairs):
                vars(self).update(auto_crc=None, _checksum_binding=None)
        elif binding or self.auto_crc is not None:
            binding = None if self.auto_crc is None else _Binding(self.auto_crc, markers)
            vars(self).update(_checksum_binding=binding)

        binding = self._evidence_binding
        if binding and binding.value is self.evidence:
            if binding.lines != _get_evidence_lines(self):
                vars(self).update(evidence=None, _evidence_binding=None)
        elif self.evidence is not None:
            evidence = (*self.evidence,)  # A copy, so that the caller's tuple still counts as new.
            binding = _Binding(evidence, _get_evidence_lines(self))
            vars(self).update(evidence=evidence, _evidence_binding=binding)
        elif binding:
            vars(self).update(_evidence_binding=None)

    @property
    def place(self) -> str:
        """The location for messages, such as `corpus.txt:12`, or else the start of the sentence."""
        return self.source.location or repr((self.morphemes or self.text or "")[:40])

    @property
    def is_segmented(self) -> bool:
        """Whether the record has a non-blank morpheme line."""
        return bool(self.morphemes and self.morphemes.strip())

    @property
    def is_glossed(self) -> bool:
        """Whether any morpheme has a gloss, manual or guessed."""
        glosses = (self.glosses or "").split()
        if not all(map(leipzig.is_punctuation, glosses)):
            return True
        punctuation_glosses = {gloss for gloss in glosses if leipzig.can_be_gloss(gloss)}
        if not punctuation_glosses or self.is_too_long:
            return bool(punctuation_glosses)
        form_line = (self.morphemes if self.is_segmented else self.text) or ""
        try:
            words = leipzig.parse_lines(form_line, self.glosses, self.by_column)
        except AlignmentError:
            return bool(punctuation_glosses.difference(form_line.split(), [leipzig.QUESTION_MARK]))
        return any(word.is_glossed for word in words)

    @property
    def is_annotated(self) -> bool:
        """Whether the record has no `problem`, and at least one manually annotated word."""
        if self.problem or not (self.is_segmented or self.is_glossed):
            return False
        return any(not word.guessed and not word.punctuation for word in self.words)

    @property
    def is_finished(self) -> bool:
        """Whether the record has no `problem`, and every morpheme has a manual gloss."""
        if self.problem or not self.is_glossed:
            return False
        words = (word for word in self.words if not word.punctuation)
        return all(
            morpheme.gloss and not morpheme.guessed for word in words for morpheme in word.morphemes
        )

    @property
    def lines(self) -> tuple[str | None, ...]:
        """The values of the fields in LINES, in that order."""
        return _get_lines(self)

    @property
    def provenance_fields(self) -> ProvenanceFields:
        """The values of `auto_morphemes`, `auto_glosses` and `auto_crc`."""
        return ProvenanceFields(self.auto_morphemes, self.auto_glosses, self.auto_crc)

    @cached_property
    def problem(self) -> str | None:
        """The reason why the record cannot be trained on or glossed, or None if it is valid."""
        try:
            _ = self.words
        except AlignmentError as error:
            return str(error)
        return None

    @cached_property
    def aligned_lines(self) -> tuple[str, str | None]:
        """The morpheme line and the gloss line. `text` substitutes for a missing morpheme line.

        Raises AlignmentError if the record has a fault, is blank or too long, or has word glosses
        that do not pair with its text.
        """
        if self.fault:
            raise AlignmentError(self.fault)
        if self.auto_fault:
            raise AlignmentError(f"{self.auto_fault}; fix it, then delete the auto_fault marker")
        if self.is_too_long:
            raise AlignmentError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
        if self.morphemes and self.is_segmented:
            return self.morphemes, self.glosses
        if not self.text or not self.text.strip():
            raise AlignmentError("no text and no morphemes")
        if self.glosses and self.is_glossed:
            return leipzig.convert_word_glosses(self.text, self.glosses)
        return self.text, None

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """The parsed words, each with its morphemes and their glosses.

        Raises AlignmentError if the record has a `problem`.
        """
        morphemes, glosses = self.aligned_lines
        try:
            words = leipzig.parse_lines(morphemes, glosses, self.by_column)
        except AlignmentError:
            if self.is_glossed:
                raise
            words = leipzig.parse_lines(morphemes)  # One `???` may stand for the whole line.
        return marker_updates.decode_statuses(self, words, glosses)

    def approved(self) -> "IGT":
        """Return a copy in which every guess is manual annotation.

        A word that has not been segmented yet is not a guess, and stays unsegmented.
        """
        return marker_updates.approve_guesses(self)

    def with_checksums(self) -> "IGT":
        """Return the record with `auto_crc` computed, if it has markers but no checksums."""
        return marker_updates.add_checksums(self)

    def without_guesses(self) -> "IGT":
        """Return the record with only its manual annotation.

        Guessed glosses and parts of speech become `***`. A guessed segmentation among manual ones
        stays, still marked as a guess, so that the words remain aligned.
        """
        return self.without_status(AnnotationStatus.AMBIGUOUS)

    def without_status(self, min_status: AnnotationStatus) -> "IGT":
        """Return the record without the annotation whose status is `min_status` or higher."""
        return marker_updates.remove_guesses(self, min_status)

    def with_replaceable_words(self, min_status: AnnotationStatus) -> "IGT":
        """Return the same lines, with markers only on the words that may be segmented again.

        min_status: The lowest status of a segmentation that may be replaced.
        """
        return marker_updates.mark_replaceable_words(self, min_status)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `IGT(**data)`, without `evidence` and the fields that are None."""
        data = {name: value for name in _STORED_KEYS if (value := getattr(self, name)) is not None}
        return data | {"source": self.source.to_dict()}

    @property
    def is_too_long(self) -> bool:
        """Whether a line exceeds MAX_LINE_LENGTH, or a generated line far exceeds it."""
        lengths = [len(line or "") for line in _get_lines(self)]
        if max(lengths) <= MAX_LINE_LENGTH:
            return False
        is_derived = self.text and (self.auto_morphemes or self.wordforms)
        input_line = self.text if is_derived else self.morphemes
        if any(
            len(line or "") > MAX_LINE_LENGTH for line in (self.text, input_line, self.translation)
        ):
            return True
        # A model's output for a sentence within the limit must not make the record too long.
        return max(lengths) > _MAX_GROWTH_FACTOR * MAX_LINE_LENGTH

    def __str__(self) -> str:
        return format_interlinear(self)


def get_display_tiers(record: IGT) -> tuple[list[str], tuple[Word, ...]]:
    """Return the lines of `record` to display unaligned, and the words to display in columns."""
    # Placeholders are aligned too, since a model may have withheld every gloss of a sentence.
    if record.problem or not (record.is_glossed or UNGLOSSED in (record.glosses or "")):
        return list(filter(None, (record.text, record.morphemes, record.glosses))), ()
    return [record.text] if record.text and record.is_segmented else [], record.words


def format_interlinear(record: IGT, width: int | None = None) -> str:
    """Return `record` as aligned plain text, wrapped to `width` terminal cells if that is given."""
    unaligned_lines, words = get_display_tiers(record)
    lines = [line for text in unaligned_lines for line in wrap_text(text, width)]
    lines += format_columns([[word.form for word in words], [word.gloss for word in words]], width)
    if record.translation:
        lines += wrap_text(f"‘{record.translation}’", width)
    return "\n".join(lines)
