"""The JSON bodies that the page posts. A field's name, or its alias if it has one, is its key."""

from typing import Literal

from pydantic import BaseModel, Field, NonNegativeInt

from ..record.editing import SurfaceWord
from ..record.igt import MAX_LINE_LENGTH
from ..record.provenance.checksums import WordProvenance
from ..record.status import AnnotationStatus

_LINE_FIELD = Field("", max_length=MAX_LINE_LENGTH)


class SentenceLocation(BaseModel):
    """The index of a file in the session, and of a sentence in that file."""

    file: NonNegativeInt
    sentence: NonNegativeInt


class SentencesRequest(BaseModel):
    """The index of a file, and the indices of some sentences on one of its pages."""

    file: NonNegativeInt
    sentences: list[NonNegativeInt]


class SubmittedWord(BaseModel):
    """A word as the page displayed it. An approval applies to this, not to a later guess."""

    text: str
    form: str
    gloss: str
    status: AnnotationStatus
    statuses: tuple[AnnotationStatus, ...]
    tag: str | None = None
    confidence: float = 1.0
    alternatives: list[tuple[str, float]] = []
    """The model's other segmentations, with their probabilities."""

    @property
    def editor_word(self) -> SurfaceWord:
        """This word in the form that `Editor` takes."""
        analysis = WordProvenance(self.form, self.gloss, self.status, self.statuses)
        return SurfaceWord.from_provenance(self.text, analysis)


class CellRequest(SentenceLocation):
    """One editable value of a sentence: a word's segmentation, or the gloss of a morpheme."""

    version: int
    """The version of the sentence that the page displays."""
    words: list[SubmittedWord] = []
    word: NonNegativeInt = 0
    """An index into `words`."""
    morpheme_index: NonNegativeInt | None = Field(None, alias="slot")
    """The morpheme's index in that word, or None for the whole word."""


class EditRequest(CellRequest):
    """One edit. The action "mend" repairs a misaligned sentence, and "go back" is undo or redo."""

    action: Literal[
        "approve", "gloss", "segment", "join", "clear", "tag", "translate", "mend", "go back"
    ]
    text: str = _LINE_FIELD
    """The new value of the cell, or for "mend" the new text line."""
    glosses: str | None = None
    """For "segment", the word's glosses if a whole analysis was picked. For "mend", the line."""
    morphemes: str = _LINE_FIELD
    """For "mend", the new morpheme line."""
    to_version: int = 0
    """For "go back", the version to restore."""
    prefetch_indices: list[NonNegativeInt] = Field([], alias="also")
    """Other sentences to include in the response, with updated guesses."""
    allow_loss: bool = False
    """Whether the user has agreed to delete the annotation that this edit cannot keep."""


class CompletionRequest(BaseModel):
    """The typed `prefix` of a gloss for the morpheme `form`."""

    form: str
    prefix: str = Field("", alias="typed", max_length=MAX_LINE_LENGTH)


class OccurrenceRequest(SentenceLocation):
    """A lookup of the occurrences of the morpheme `form` in other sentences."""

    form: str
    gloss: str | None = None
    """The gloss for which to list many examples. Every other gloss gets a few."""


class ConflictResolution(BaseModel):
    """The user's decision on edits that conflict with another program's changes to a file."""

    file: NonNegativeInt
    epoch: int
    conflict_count: int = Field(alias="of")
    """The number of conflicts that the page lists. With `epoch`, it detects a stale list."""
    conflict_index: NonNegativeInt | None = Field(alias="change")
    """None for all conflicts."""
    restore: bool
    """True to apply the user's edits, and False to keep the file's version."""
    allow_loss: bool = False
