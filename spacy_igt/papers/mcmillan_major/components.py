"""The components that McMillan-Major's system adds: its translation CRF, and its combiner."""

from collections.abc import Sequence

from spacy.language import Language

from ...alignment.matching.corpus import link_corpus
from ...formats.xigt import given_links
from ...models.inputs import make_training_sentence, make_training_sentences
from ...pipeline.base import Component, get_reference_states
from ...pipeline.combiner import Combiner
from ...pipeline.resources import Resources
from ...pipeline.state import SentenceState
from ...pipeline.tokenizer import GetExamples
from ...util.storage import State
from .crfs import TranslationModel
from .features import select_training_indices
from .rules import Rules


class TranslationCRF(Component):
    """igt_translation_crf: sets the translation's `labels`, a gloss for each of its words."""

    def __init__(self, nlp: Language, name: str, *, model: TranslationModel) -> None:
        super().__init__(nlp, name)
        self.model = model

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, seed: int = 0
    ) -> None:
        """Train on the links stored with each record, or on the aligner's if it has none."""
        states = get_reference_states(get_examples)
        corpus = self.nlp.prepare_training_records(states, before=self.name)
        all_sentences = [make_training_sentence(*parsed) for parsed in corpus]
        usable_indices = [
            index
            for index in select_training_indices(all_sentences)
            if all_sentences[index].translation.words
        ]
        sentences = [all_sentences[index] for index in usable_indices]
        links = [
            given_links(corpus[index].record, corpus[index].translation.words)
            for index in usable_indices
        ]
        if None in links:
            aligner_links = link_corpus(
                sentences, self.nlp.resources.conventions.grams, states[0].vectors
            )
            links = [
                stored if stored is not None else computed
                for stored, computed in zip(links, aligner_links, strict=True)
            ]
        self.model.fit(sentences, [sentence_links or () for sentence_links in links], seed)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Label the translation of each sentence in `states`, skipping misaligned records."""
        for state in states:
            if not state.draft.problem:
                labels = self.model.predict(state.translation)
                state.translation = state.translation._replace(labels=labels)

    def get_state(self) -> State:
        """Return the model's state."""
        return self.model.get_state()

    def set_state(self, state: State) -> None:
        """Restore a state from `get_state`."""
        self.model.set_state(state)


class RuleCombiner(Combiner):
    """igt_rule_combiner: a combiner whose rules use each morpheme's glosses in training."""

    strategy: Rules

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, lexicon: str | None = None
    ) -> None:
        """Fit the rules on the examples, and add the lexicon file `lexicon`, if any."""
        corpus = self.nlp.prepare_training_records(
            get_reference_states(get_examples), before=self.name
        )
        self.strategy.fit(make_training_sentences(corpus), self.nlp.resources.conventions.grams)
        if lexicon:
            self.nlp.add_lexicon(lexicon)

    def get_state(self) -> State:
        """Return the state of the rules."""
        return self.strategy.get_state()

    def set_state(self, state: State) -> None:
        """Restore a state from `get_state`."""
        self.strategy.set_state(state)
