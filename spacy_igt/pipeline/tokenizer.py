"""The tokenizer, which prepares each record for glossing and learns the corpus's conventions."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import cast

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..formats.doc_record import Stage
from ..models.vocabulary import TrainingVocabulary
from ..record.conventions import Conventions
from ..record.grams import read_grams
from ..record.igt import IGT
from ..record.status import AnnotationStatus
from ..record.tiers import check_gloss_tier
from ..util.storage import Serializable, State
from .resources import Resources
from .serialization import SerializableLanguage
from .state import SentenceState, get_sentence_state

GetExamples = Callable[[], Iterable[Example]]


class RecordTokenizer(Serializable):
    """Creates Docs, splitting morphemes by the conventions of the training corpus.

    The trained part of `nlp.resources` is learned here, and saved as the `tokenizer` part of a
    model.
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp, self.vocab = cast(SerializableLanguage, nlp), nlp.vocab

    @property
    def conventions(self) -> Conventions:
        """The notation conventions of the training corpus."""
        return self.nlp.resources.conventions

    def __call__(self, text: str) -> Doc:
        """Return a Doc for `text`, whose first line is the text or the morphemes, and whose other
        lines are the translation.
        """
        first_line, *other_lines = text.strip().splitlines() or [""]
        translation = " ".join(other_lines).strip() or None
        if self.nlp.resources.vocabulary.is_morpheme_line(first_line):
            record = IGT(morphemes=first_line, translation=translation)
        else:
            record = IGT(text=first_line, translation=translation)
        return self.make_draft_state(record).make_doc(self.vocab)

    def make_draft_state(
        self, record: IGT, min_replaced_status: AnnotationStatus = AnnotationStatus.GUESS
    ) -> SentenceState:
        """Return a state for glossing `record`, whose draft has a placeholder for each missing
        gloss.

        min_replaced_status: Annotation with this status or a higher one is removed from the draft.
        """
        conventions = self.conventions
        check_gloss_tier(record, conventions.tiers)
        state = SentenceState(record, record, Stage.DRAFTED, min_replaced_status)
        draft = state.retained_record.with_replaceable_words(min_replaced_status)
        if not draft.problem and (draft.is_segmented or draft.is_glossed):
            draft = conventions.add_gloss_placeholders(draft)
        state.draft = draft
        return state

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        grams: str | None = None,
        own_letters: bool = True,
    ) -> None:
        """Learn the conventions and the vocabulary of the training examples.

        grams: The path of a file that lists the corpus's grams.
        own_letters: Whether to learn which capitals and punctuation characters are letters.
        """
        states = [get_sentence_state(example.reference) for example in get_examples()]
        custom_grams = read_grams(Path(grams)) if grams else {}
        conventions = Conventions.learn(
            [state.manual_record for state in states], custom_grams, own_letters
        )
        records = (state.make_training_record(conventions).record for state in states)
        vocabulary = TrainingVocabulary.from_records(
            [record for record in records if record.is_glossed], conventions
        )
        self.nlp.resources = Resources.from_vocabulary(vocabulary).with_corrections(
            self.nlp.resources.corrections
        )

    def get_state(self) -> State:
        """Return the trained conventions and vocabulary. The corrections are saved separately."""
        vocabulary = self.nlp.resources.trained_vocabulary
        return {"conventions": vocabulary.conventions.to_dict(), "baseline": vocabulary.to_dict()}

    def set_state(self, state: State) -> None:
        """Restore the `state` that `get_state` returned, and reset `nlp.corrections`."""
        conventions = Conventions.from_dict(state["conventions"])
        self.nlp.resources = Resources.from_vocabulary(
            TrainingVocabulary.from_dict(state["baseline"], conventions)
        )


@registry.tokenizers("spacy_igt.Tokenizer.v1")
def make_tokenizer() -> Callable[[Language], RecordTokenizer]:
    """Return the function that creates the tokenizer of an igt pipeline."""
    return RecordTokenizer
