"""The annotation status of a gloss, and the evidence for a predicted gloss."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple


class AnnotationStatus(IntEnum):
    """The higher the status, the more freely a model may replace the annotation.

    Only MANUAL annotation is used for training and scoring. The integer values are stored in
    `.spacy` files and sent to the review page.
    """

    MANUAL = 0
    """Entered or approved by an annotator."""
    AMBIGUOUS = 1
    """Either a guess or manual: an edit has made it undecidable. It is never replaced."""
    UNVERIFIED = 2
    """Marked as a guess but without a checksum, so an edit may be undetected."""
    GUESS = 3
    """A model's unedited output."""
    UNSEGMENTED = 4
    """A surface form that is a placeholder for a missing segmentation."""


class Origin(StrEnum):
    """The source of a morpheme's gloss. The values are public and stored."""

    GIVEN = "given by a person"
    LEXICON = "lexicon"
    SEEN = "seen in training"
    TRANSLATION = "translation"
    SIMILAR_FORM = "similar form"
    COPIED = "copied"
    EARLIER = "earlier guess"


class Evidence(NamedTuple):
    """A model's prediction for one morpheme."""

    gloss: str | None
    """None if the gloss was withheld for low confidence; it is then the first alternative."""
    confidence: float
    origin: str
    alternatives: Sequence[tuple[str, float]]
    """Other candidate glosses, each with its probability."""
