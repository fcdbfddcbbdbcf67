"""igt_combiner: chooses the final glosses, and builds the finished record and its Doc."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..formats.doc_record import USER_DATA_KEY, Stage, flatten_morphemes
from ..models.corrections import Corrections
from ..models.decoding import Strategy, apply_lexicon_constraint, finalize_record
from ..models.enrichment import MetadataAnnotator
from ..models.inputs import Hypothesis
from ..record.conventions.alphabet import unescape_letters
from ..record.igt import IGT
from ..record.status import Evidence, Origin
from ..util.collections import BoundedCache
from ..util.errors import ModelError
from ..util.storage import State
from .base import Component, get_reference_states
from .resources import Resources
from .state import SentenceState, get_sentence_state
from .tokenizer import GetExamples

Scorer = Callable[..., dict[str, Any]]
_EXISTING_ORIGINS = (Origin.GIVEN, Origin.EARLIER)
_MAX_CACHED_ANNOTATORS = 4


class Combiner(Component):
    """Reads `hypotheses`, and creates a finished state with `record` and `evidence`."""

    def __init__(
        self, nlp: Language, name: str, *, strategy: Strategy, scorer: Scorer, min_confidence: float
    ) -> None:
        super().__init__(nlp, name)
        self.strategy, self.scorer, self.min_confidence = strategy, scorer, min_confidence
        self._set_annotator(MetadataAnnotator())

    @property
    def min_confidence(self) -> float:
        """The confidence below which a guess is withheld. Setting a value outside 0 to 1 raises
        ModelError.
        """
        return self._min_confidence

    @min_confidence.setter
    def min_confidence(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise ModelError(f"min_confidence must be a probability from 0 to 1, but got {value}.")
        self._min_confidence = value

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, lexicon: str | None = None
    ) -> None:
        """Learn the lexical details and parts of speech of the training examples.

        lexicon: The path of a lexicon to add to the model.
        """
        states = get_reference_states(get_examples)
        corpus = [
            (state.manual_record, state.translation)
            for state in states
            if state.manual_record.is_annotated
        ]
        self._set_annotator(MetadataAnnotator.fit(corpus, self.nlp.resources.conventions.grams))
        if lexicon:
            self.nlp.add_lexicon(lexicon)

    def process(self, docs: Sequence[Doc]) -> Sequence[Doc]:
        """Return the finished Docs. A Doc that the pipeline segmented is replaced by a new Doc
        whose tokens are its morphemes.
        """
        return [self._finish_doc(doc, get_sentence_state(doc)) for doc in docs]

    def _finish_doc(self, doc: Doc, state: SentenceState) -> Doc:
        draft, resources = state.latest_draft, state.resources or self.nlp.resources
        if draft.problem:
            return doc
        record, evidence = finalize_record(
            state.retained_record,
            draft,
            self._rank_hypotheses(state, resources),
            [confidence for confidence, _ in state.get_word_choices()],
            resources.conventions,
            self.min_confidence,
        )
        annotator = self.get_annotator(resources.corrections)
        if annotator and any(
            item.origin not in _EXISTING_ORIGINS for item in _iter_word_evidence(record, evidence)
        ):
            record = annotator.annotate_record(
                record, state.translation, resources.conventions.grams
            )
        # A new state, so that the finished Doc does not keep intermediate results in memory.
        finished = replace(
            state.copy_draft(),
            record=record,
            draft=draft,
            stage=Stage.GLOSSED,
            evidence=evidence,
            word_choices=state.word_choices,
            translation_cache=None,
        )
        if state.segmented_draft:  # The Doc that came in stays a draft, and may be glossed again.
            doc.user_data[USER_DATA_KEY] = state.copy_draft()
            return finished.make_doc(doc.vocab, template_doc=doc)
        doc.user_data[USER_DATA_KEY] = finished
        finished.set_tags(doc, [item.gloss for item in evidence])
        return doc

    def _rank_hypotheses(
        self, state: SentenceState, resources: Resources
    ) -> list[Sequence[Hypothesis]]:
        """Apply the strategy and the lexicon, and return each morpheme's hypotheses, chosen one
        first.
        """
        if state.hypotheses is None:
            raise ModelError(f"{self.name} received no hypotheses. Add igt_source_crf before it.")
        sentence = state.make_sentence(state.latest_draft, resources)
        ranked = self.strategy.combine(sentence, state.hypotheses)
        morphemes = flatten_morphemes(state.latest_draft.words) if sentence.constraints else []
        for index, constraint in sentence.constraints.items():
            is_seen = resources.vocabulary.has_morpheme(morphemes[index].raw_form)
            ranked[index] = apply_lexicon_constraint(ranked[index], constraint, is_seen)
        if not resources.conventions.alphabet.letters:
            return ranked
        # A gloss that was copied from its form may still contain encoded letters.
        return [
            [
                (unescape_letters(gloss), probability, origin)
                for gloss, probability, origin in hypotheses
            ]
            for hypotheses in ranked
        ]

    def get_annotator(self, corrections: Corrections) -> MetadataAnnotator:
        """Return the annotator of lexical details and parts of speech, given `corrections`."""
        return self._annotator_cache[corrections]

    def _set_annotator(self, annotator: MetadataAnnotator) -> None:
        self._trained_annotator, self._annotator_cache = (
            annotator,
            BoundedCache(self._build_annotator, _MAX_CACHED_ANNOTATORS),
        )

    def _build_annotator(self, corrections: Corrections) -> MetadataAnnotator:
        """Overlay the trained annotator with the lexicon's metadata, then with taught metadata."""
        with_lexicon = replace(
            self._trained_annotator,
            memory=self._trained_annotator.memory.with_fallback(corrections.lexicon_metadata),
        )
        return corrections.annotator.overlay_on(with_lexicon)

    def get_state(self) -> State:
        """Return the lexical details and parts of speech learned in training."""
        return self._trained_annotator.to_dict()

    def set_state(self, state: State) -> None:
        """Restore the `state` that `get_state` returned."""
        self._set_annotator(MetadataAnnotator.from_dict(state))

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Return the scorer's scores for `examples`, whose predicted Docs are already glossed."""
        vocabulary = self.nlp.resources.vocabulary
        return self.scorer(examples, baseline=vocabulary, conventions=vocabulary.conventions)


def _iter_word_evidence(record: IGT, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    """Yield the items of `evidence` for the morphemes of `record` that are not punctuation."""
    word_mask = (not word.punctuation for word in record.words for _ in word.morphemes)
    return (item for item, is_word in zip(evidence, word_mask, strict=False) if is_word)
