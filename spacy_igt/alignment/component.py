"""The igt_aligner component, which links morphemes with the translation in the LDC's scheme."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.language import Language

from ..formats.doc_record import flatten_morphemes
from ..models.inputs import Sentence, make_training_sentences
from ..pipeline.base import Component, get_reference_states
from ..pipeline.resources import Resources
from ..pipeline.state import NO_VECTORS, SentenceState
from ..pipeline.tokenizer import GetExamples
from ..record.alignment import Alignment
from ..record.grams import GramList
from ..record.igt import IGT
from ..record.wordforms import get_wordforms
from ..util.errors import ModelError
from ..util.storage import State
from .matching.associations import Associations
from .matching.corpus import align_corpus, learn_associations


class Aligner(Component):
    """Assigns `alignment`. It works untrained; training adds the corpus's co-occurrences."""

    def __init__(self, nlp: Language, name: str) -> None:
        super().__init__(nlp, name)
        self.associations: Associations = {}

    def initialize(self, get_examples: GetExamples, *, nlp: Language | None = None) -> None:
        """Learn the associations between glosses and translation words from `get_examples`."""
        states = get_reference_states(get_examples)
        sentences = make_training_sentences(
            self.nlp.prepare_training_records(states, before=self.name)
        )
        self._check_parsed(states)
        self.associations = learn_associations(sentences, self.nlp.resources.conventions.grams)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Set `alignment` on all `states`. Raise ModelError if a translation is unparsed."""
        self._check_parsed(states)
        records, grams = list(map(_select_tokenized_record, states)), resources.conventions.grams
        alignments = align_records(states, records, grams, "morpheme", self.associations)
        for state, alignment in zip(states, alignments, strict=True):
            state.alignment = alignment

    def _check_parsed(self, states: Sequence[SentenceState]) -> None:
        if any(state.vectors is NO_VECTORS for state in states):
            raise ModelError(
                f"{self.name} needs parsed translations; put igt_translation before it."
            )

    def get_state(self) -> State:
        """Return the learned associations as plain data."""
        return {"associations": self.associations}

    def set_state(self, state: State) -> None:
        """Restore the `state` that `get_state` returned."""
        self.associations = state["associations"]


def align_records(
    states: Sequence[SentenceState],
    records: Sequence[IGT],
    grams: GramList,
    level: str,
    associations: Associations | None,
) -> list[Alignment]:
    """Return the alignment of each of `records` with the parsed translation in its state.

    level: "morpheme" or "word".
    associations: Learned co-occurrences, or None to learn them from `records`.
    """
    if level == "word":
        records = [
            _convert_to_word_glosses(record) if record.problem else record for record in records
        ]
    sentences = [
        Sentence((), (), state.translation)
        if record.problem
        else Sentence(record.words, get_wordforms(record), state.translation)
        for record, state in zip(records, states, strict=True)
    ]
    vectors = states[0].vectors if states else NO_VECTORS
    alignments = align_corpus(sentences, grams, vectors.static, level, associations)
    return [_restore_raw_tokens(*pair) for pair in zip(alignments, records, strict=True)]


def _select_tokenized_record(state: SentenceState) -> IGT:
    """Return the glossed record if it is valid and matches the Doc's tokens, or else the draft."""
    record = state.record
    if not record.problem and len(flatten_morphemes(record.words)) == len(state.tags):
        return record
    return state.draft


def _convert_to_word_glosses(record: IGT) -> IGT:
    """Return `record` with its morpheme line as the text, if that makes it valid.

    Word alignment only requires each word to have a gloss, whatever its morphemes.
    """
    if record.fault or not record.morphemes or not record.glosses:
        return record
    word_record = IGT(text=record.morphemes, glosses=record.glosses, translation=record.translation)
    return record if word_record.problem else word_record


def _restore_raw_tokens(alignment: Alignment, record: IGT) -> Alignment:
    """Use the raw words of `record` as the tokens at word level, or if `record` is invalid.

    The parser normalizes accents, and an invalid record has no morphemes, so it is rejected.
    """
    words = tuple(((record.morphemes if record.is_segmented else record.text) or "").split())
    if record.problem:
        return replace(alignment, source=words, rejected=record.problem if words else "blank")
    if alignment.level == "word":
        return replace(alignment, source=words, target=tuple((record.translation or "").split()))
    return alignment
