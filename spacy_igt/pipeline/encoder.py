"""igt_encoder: contextual transformer vectors for the words of the translation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..models.crf.arrays import Floats, compute_offsets
from ..models.inputs import normalize_rows
from ..util.collections import BatchCache
from ..util.errors import ModelError
from ..util.progress import track
from .base import Component, get_reference_states
from .resources import Resources
from .state import NO_VECTORS, SentenceState
from .tokenizer import GetExamples

_BATCH_SIZE = 32
# In words. A longer translation is split into spans, which are encoded separately.
_SPAN_LENGTH = 96
_MAX_CACHED_WORDS = 1 << 15
# Hugging Face's tokenizers raise an error if two threads use one at once.
_transformer_lock = Lock()

# Maps the words of a translation to a matrix with one row per word.
_Encodings = dict[tuple[str, ...], Floats]


class Encoder(Component):
    """Encodes translations with a frozen transformer, a copy of which is saved with the model."""

    def __init__(self, nlp: Language, name: str, *, model: str) -> None:
        super().__init__(nlp, name)
        self.model_name = model
        self._transformer_bytes: bytes | None = None
        self._set_axes({})

    @cached_property
    def _transformer(self) -> Any:
        try:
            from spacy_transformers.layers import TransformerModel
            from spacy_transformers.span_getters import configure_strided_spans
        except ImportError:
            raise ModelError(
                f"{self.name} needs spacy-transformers; install spacy-igt with its transformer "
                "extra, as in `pip install '.[transformer]'`."
            ) from None
        spans = configure_strided_spans(_SPAN_LENGTH, _SPAN_LENGTH)
        model = TransformerModel(self.model_name, spans, {"use_fast": True})
        try:
            return (
                model.from_bytes(self._transformer_bytes)
                if self._transformer_bytes
                else model.initialize()
            )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"The encoder '{self.model_name}' could not be loaded. Expected a directory or "
                f"the name of a Hugging Face model. {str(error).splitlines()[0]}"
            ) from None

    def initialize(self, get_examples: GetExamples, *, nlp: Language | None = None) -> None:
        """Compute the principal axes of the encoded training translations.

        Raise ModelError if igt_translation does not precede this component.
        """
        states = get_reference_states(get_examples)
        self.nlp.read_translations(states, before=self.name)
        if states[0].vectors is NO_VECTORS:
            raise ModelError(f"{self.name} requires igt_translation earlier in the pipeline.")
        raw_encodings = self._encode_translations(states)
        # Subtract the mean, since all of an encoder's vectors point in a similar direction.
        token_vectors = np.concatenate(
            [*raw_encodings.values(), *self._encode_docs([Doc(Vocab(), ["a", "b"])])]
        )
        mean = token_vectors.mean(axis=0)
        token_vectors -= mean
        rotation = np.linalg.eigh(token_vectors.T @ token_vectors)[1][:, ::-1].copy()
        self._set_axes({"mean": mean, "rotation": rotation})
        self._assign_encodings(states, raw_encodings)

    def _set_axes(self, axes: dict[str, Floats]) -> None:
        self._axes, self._word_cache = axes, BatchCache(self._encode_words, _MAX_CACHED_WORDS)

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Encode the translations of `states`."""
        self.read_translations(states)

    def read_translations(self, states: Sequence[SentenceState]) -> None:
        """Add encodings to each translation that lacks them, and add this encoder to each state's
        `vectors`.
        """
        if not self._axes:
            raise self.make_untrained_error()
        pending = [state for state in states if state.translation.encodings is None]
        self._assign_encodings(pending, self._encode_translations(pending))
        for state in states:
            state.vectors = replace(state.vectors, encoded=self.get_vectors)

    def get_vectors(self, words: Sequence[str]) -> Floats:
        """Return one row per word of `words`: its context-free encoding, or zeros for an empty
        string.
        """
        encodings, zeros = (
            self._word_cache(sorted(filter(None, words))),
            np.zeros_like(self._axes["mean"]),
        )
        return np.array([encodings[word] if word else zeros for word in words], np.float32)

    def _encode_words(self, words: list[str]) -> list[Floats]:
        vocab = Vocab()
        encoded = self._encode_docs([Doc(vocab, [word], [False]) for word in words])
        return [self._project_encodings(encoding)[0] for encoding in encoded]

    def _encode_translations(self, states: Sequence[SentenceState]) -> _Encodings:
        all_translations = (state.translation for state in states)
        translations = {
            tuple(translation.words): translation
            for translation in all_translations
            if translation.words
        }
        vocab = Vocab()
        docs = [
            Doc(vocab, list(translation.words), list(translation.spaces))
            for translation in translations.values()
        ]
        return dict(zip(translations, self._encode_docs(docs), strict=True))

    def _assign_encodings(self, states: Sequence[SentenceState], raw_encodings: _Encodings) -> None:
        projected = {
            words: self._project_encodings(encoding).astype(np.float16)
            for words, encoding in raw_encodings.items()
        }
        for state in states:
            if words := tuple(state.translation.words):
                state.set_translation(state.translation._replace(encodings=projected[words]))

    def _project_encodings(self, encodings: Floats) -> Floats:
        """Centre `encodings`, rotate them onto the principal axes, and normalize each row."""
        return normalize_rows((encodings - self._axes["mean"]) @ self._axes["rotation"])

    def _encode_docs(self, docs: Sequence[Doc]) -> list[Floats]:
        """Return the token vectors of each Doc. Docs are batched by length to reduce padding."""
        order = sorted(range(len(docs)), key=lambda index: len(docs[index].text))
        batches = [
            order[start : start + _BATCH_SIZE] for start in range(0, len(order), _BATCH_SIZE)
        ]
        encodings: dict[int, Floats] = {}
        for batch in track(batches, "Encoding translations"):
            encodings.update(
                zip(batch, self._compute_token_vectors([docs[i] for i in batch]), strict=True)
            )
        return [encodings[index] for index in range(len(docs))]

    def _compute_token_vectors(self, docs: list[Doc]) -> Iterator[Floats]:
        """Yield a matrix for each Doc, with the mean of each token's wordpiece vectors."""
        with _transformer_lock:
            encoded = self._transformer.predict(docs).doc_data
        for data in encoded:
            hidden_states = np.asarray(data.model_output.last_hidden_state)
            wordpiece_vectors = hidden_states.reshape(-1, hidden_states.shape[-1])[
                data.align.dataXd.ravel()
            ]
            cumulative_sums = np.concatenate(
                [np.zeros_like(hidden_states[0, :1]), wordpiece_vectors.cumsum(axis=0)]
            )
            lengths = data.align.lengths
            yield (
                np.diff(cumulative_sums[compute_offsets(lengths)], axis=0)
                / np.maximum(lengths, 1, dtype="f")[:, None]
            )

    def get_state(self) -> dict[str, Any]:
        """Return the serialized transformer and the principal axes."""
        return {
            "encoder": self._transformer_bytes or self._transformer.to_bytes(),
            "axes": self._axes,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `get_state` returned."""
        self._transformer_bytes = state["encoder"]
        self._set_axes(state["axes"])
        vars(self).pop("_transformer", None)
