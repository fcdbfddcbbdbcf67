"""igt_segmenter: proposes segmentations for the words that have no manual one."""

from collections.abc import Sequence
from itertools import islice

from spacy.language import Language

from ..models.rescoring.rescorer import Rescorer
from ..models.segmenter.drafts import Option, SegmentationProposals
from ..models.segmenter.model import LatticeSegmenter
from ..models.segmenter.proposals import RawSentence
from ..record.conventions.alphabet import Alphabet
from .base import ModelComponent, get_reference_states
from .resources import Resources
from .state import SentenceState
from .tokenizer import GetExamples


class Segmenter(ModelComponent[LatticeSegmenter]):
    """Assigns each state's `proposals`, among which igt_source_crf chooses."""

    @property
    def segmentation_rescorer(self) -> Rescorer | None:
        """The rescorer that reranks this component's proposals once they are glossed."""
        return self.model.rescorer

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None, seed: int = 0
    ) -> None:
        """Train the model on the examples of `get_examples`, with the random seed `seed`."""
        corpus = self.nlp.prepare_training_records(
            get_reference_states(get_examples), before=self.name
        )
        self.model.fit(corpus, self.nlp.resources.conventions.grams, seed)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Assign `proposals` to states with unsegmented words. Raise ModelError if untrained."""
        if not self.model.is_trained:
            raise self.make_untrained_error()
        conventions = resources.conventions
        sentences = {
            state: raw_sentence
            for state in states
            if (raw_sentence := RawSentence.from_draft(state.draft, state.translation))
        }
        encoded = [
            self._encode_sentence(sentences[state], state.sentence_index or 0, resources)
            for state in sentences
        ]
        corrections = resources.corrections.segmentations
        predicted = zip(
            encoded, self.model.predict(encoded, corrections, resources.context), strict=True
        )
        for (state, sentence), (encoded_sentence, (options, features)) in zip(
            sentences.items(), predicted, strict=True
        ):
            # Encoding preserves letter offsets, but words may have been split or joined.
            letters = iter("".join(sentence.words).replace(" ", ""))
            words = [
                " ".join(["".join(islice(letters, len(part))) for part in word.split(" ")])
                for word in encoded_sentence.words
            ]
            rows = zip(words, sentence.manual_analyses or [None] * len(words), options, strict=True)
            decoded_options = [_decode_options(*row, conventions.alphabet) for row in rows]
            state.proposals = SegmentationProposals(
                state.draft, words, decoded_options, conventions, features
            )

    def _encode_sentence(
        self, sentence: RawSentence, sentence_index: int, resources: Resources
    ) -> RawSentence:
        """Return `sentence` in the model's alphabet, with predicted word boundaries."""
        alphabet = resources.conventions.alphabet
        words = alphabet.encode_words(sentence.words)
        if sentence.manual_analyses is None:
            corrections = resources.corrections.segmentations
            whitespace_sentence = RawSentence(words, sentence.translation)
            words = list(
                self.model.find_words(
                    whitespace_sentence, corrections, resources.conventions.unspaced
                )
            )
        manual_analyses = sentence.manual_analyses and [
            analysis and alphabet.encode_form(analysis) for analysis in sentence.manual_analyses
        ]
        return RawSentence(words, sentence.translation, manual_analyses, sentence_index)


def _decode_options(
    word: str, manual_analysis: str | None, options: Sequence[Option], alphabet: Alphabet
) -> list[Option]:
    """Return `options` in the original spelling of `word`, or as `manual_analysis` if given."""
    return [
        (manual_analysis or alphabet.restore_spelling(analysis, word), probability)
        for analysis, probability in options
    ]
