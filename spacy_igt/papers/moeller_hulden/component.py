"""igt_moeller_hulden: segments and glosses in one step."""

from collections.abc import Sequence

from spacy.language import Language

from ...models.segmenter.drafts import compute_word_choices
from ...models.segmenter.proposals import RawSentence
from ...pipeline.base import ModelComponent, get_reference_states
from ...pipeline.resources import Resources
from ...pipeline.state import SentenceState
from ...pipeline.tokenizer import GetExamples
from .system import MoellerHulden


class JointTagger(ModelComponent[MoellerHulden]):
    """Sets both the segmentation and `hypotheses`, so no igt_source_crf needs to follow it."""

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, seed: int = 0
    ) -> None:
        """Train the model on the examples, with the random seed `seed`."""
        corpus = self.nlp.prepare_training_records(
            get_reference_states(get_examples), before=self.name
        )
        self.model.fit(corpus, self.nlp.resources.conventions.grams, seed)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Segment and label `states`, skipping misaligned records. Raise if untrained."""
        if not self.model.is_trained:
            raise self.make_untrained_error()
        states = [state for state in states if not state.draft.problem]
        sentences = [
            (state.draft, RawSentence.from_draft(state.draft, state.translation))
            for state in states
        ]
        analyses = self.model.analyse(sentences, resources.conventions)
        for state, (draft, options, hypotheses) in zip(states, analyses, strict=True):
            state.hypotheses = hypotheses
            if draft:
                state.segmented_draft, state.word_choices = (
                    draft.record,
                    compute_word_choices(draft, options),
                )
