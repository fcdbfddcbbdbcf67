"""The model data that all components share: vocabulary, conventions, corrections and context."""

from dataclasses import dataclass, field, replace

from ..models.corrections import Corrections
from ..models.inputs import DocumentContext
from ..models.vocabulary import TrainingVocabulary
from ..record.conventions import Conventions


@dataclass(frozen=True, eq=False)
class Resources:
    """An immutable snapshot, so that a correction cannot affect a sentence being glossed."""

    trained_vocabulary: TrainingVocabulary = field(default_factory=TrainingVocabulary)
    """The vocabulary and conventions learned in training."""
    corrections: Corrections = field(default_factory=Corrections)
    vocabulary: TrainingVocabulary = field(default_factory=TrainingVocabulary)
    """`trained_vocabulary`, with an alphabet that includes the morphemes of added lexicons."""
    context: DocumentContext = DocumentContext()  # noqa: RUF009  It is immutable.
    """The annotation and guesses of the enclosing Document. It is empty outside one."""

    @classmethod
    def from_vocabulary(cls, vocabulary: TrainingVocabulary) -> "Resources":
        """Return the resources of a model that has `vocabulary` and no corrections."""
        return cls(vocabulary, Corrections(), vocabulary)

    @property
    def conventions(self) -> Conventions:
        """The notation conventions of the training corpus."""
        return self.vocabulary.conventions

    def with_corrections(self, corrections: Corrections) -> "Resources":
        """Return a copy with `corrections`. Raise ModelError if they were made for another
        alphabet.
        """
        conventions, vocabulary = self.trained_vocabulary.conventions, self.vocabulary
        corrections.check_alphabet(conventions)
        if corrections.morphemes is not self.corrections.morphemes:
            alphabet = conventions.alphabet.with_morphemes(corrections.morphemes)
            vocabulary = replace(
                self.trained_vocabulary, conventions=replace(conventions, alphabet=alphabet)
            )
        return Resources(self.trained_vocabulary, corrections, vocabulary)
