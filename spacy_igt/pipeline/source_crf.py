"""igt_source_crf: proposes glosses for each morpheme, with their probabilities."""

from collections.abc import Sequence

from spacy.language import Language

from ..models.inputs import CorrectionCounts, Glosser, Hypothesis, make_training_sentences
from ..models.segmenter.drafts import compute_word_choices
from ..models.segmenter.joint import GlossedDraft, GlossRequest, choose_segmentations
from ..record.igt import IGT
from .base import ModelComponent, get_reference_states
from .resources import Resources
from .state import NO_VECTORS, SentenceState
from .tokenizer import GetExamples


class SourceCRF(ModelComponent[Glosser]):
    """Assigns each state's `hypotheses`. Given `proposals`, also chooses the segmentation."""

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, seed: int = 0
    ) -> None:
        """Train the model on the examples of `get_examples`, with the random seed `seed`."""
        states = get_reference_states(get_examples)
        sentences = make_training_sentences(
            self.nlp.prepare_training_records(states, before=self.name)
        )
        vectors = states[0].vectors if states else NO_VECTORS
        self.model.fit(sentences, self.nlp.resources.conventions.grams, vectors, seed)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Assign `hypotheses` to each aligned state. Raise ModelError if the model is untrained."""
        if not self.model.is_trained:
            raise self.make_untrained_error()
        self._gloss_drafts(
            [state for state in states if not state.proposals and not state.draft.problem],
            resources,
        )
        self._gloss_proposals([state for state in states if state.proposals], resources)

    def _gloss_drafts(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Gloss the `states` that have no segmentation proposals."""
        for state in states:
            if not state.latest_draft.is_segmented:  # Without a segmenter, use whole words.
                state.segmented_draft = resources.conventions.add_gloss_placeholders(state.draft)
        predictions = self._predict([(state, state.latest_draft) for state in states], resources)
        for state, hypotheses in zip(states, predictions, strict=True):
            state.hypotheses = hypotheses

    def _gloss_proposals(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Choose each state's segmentation and hypotheses jointly, from its `proposals`."""
        proposals = [state.proposals for state in states if state.proposals]

        def gloss_requests(requests: Sequence[GlossRequest]) -> list[GlossedDraft]:
            drafts = [proposals[index].build_draft(analyses) for index, analyses in requests]
            pairs = [
                (states[index], draft.record)
                for draft, (index, _) in zip(drafts, requests, strict=True)
            ]
            return list(map(GlossedDraft, drafts, self._predict(pairs, resources)))

        chosen = choose_segmentations(proposals, self.nlp.segmentation_rescorer, gloss_requests)
        for state, (options, glossed) in zip(states, chosen, strict=True):
            draft, hypotheses = glossed.draft, glossed.hypotheses
            state.segmented_draft, state.word_choices = (
                draft.record,
                compute_word_choices(draft, options),
            )
            state.hypotheses = hypotheses

    def _predict(
        self, drafts: Sequence[tuple[SentenceState, IGT]], resources: Resources
    ) -> list[list[list[Hypothesis]]]:
        """Return the hypotheses for each morpheme of each (state, segmented record) in `drafts`."""
        if not drafts:
            return []
        sentences = [state.make_sentence(draft, resources) for state, draft in drafts]
        first_state, _ = drafts[0]
        correction_counts = CorrectionCounts(
            resources.corrections.gloss_counts, resources.corrections.lexicon.find_similar_glosses
        )
        return self.model.predict(
            sentences, first_state.vectors, correction_counts, resources.context
        )

    @property
    def reads_context(self) -> bool:
        """Whether the model uses document context, and so needs a Document's first pass."""
        return getattr(self.model, "rescorer", None) is not None
