"""The per-sentence state that the pipeline's components pass forward."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from spacy.tokens import Doc
from srsly import msgpack_encoders

from ..formats.doc_record import USER_DATA_KEY, DocRecord
from ..models.crf.arrays import Floats
from ..models.inputs import (
    Hypothesis,
    ParsedRecord,
    Sentence,
    Translation,
    Vectors,
    make_zero_vectors,
)
from ..models.segmenter.drafts import CERTAIN_CHOICE, SegmentationProposals, WordChoice
from ..record.alignment import Alignment
from ..record.conventions import Conventions
from ..record.editing import assign_draft_statuses
from ..record.igt import IGT, MAX_LINE_LENGTH
from ..record.leipzig import QUESTION_MARK, Word, to_nfc
from ..record.wordforms import get_wordforms
from ..util.errors import IGTError
from .resources import Resources

_STORED_COLUMN_COUNT = Translation._fields.index("encodings")


@dataclass(frozen=True)
class WordVectors:
    """The vector lookup for words of the translation's language, in translations and in glosses."""

    static: Vectors = make_zero_vectors
    encoded: Vectors | None = None

    def __call__(self, words: Sequence[str]) -> Floats:
        """Return one row per word of `words`: its static vector, then its encoding if any."""
        static = self.static(words)
        return np.hstack([static, self.encoded(words)]) if self.encoded else static


NO_VECTORS = WordVectors()


@dataclass(eq=False)
class SentenceState(DocRecord):
    """The data of one sentence, stored in its Doc. Later components read each field and never clear
    it.

    igt_combiner creates a new state for the finished Doc, without the intermediate results.
    """

    resources: Resources | None = None
    """Set by `nlp` or a Document: the resources that every component uses for this sentence."""
    sentence_index: int | None = None
    """Set by a Document: the sentence's index in it. `nlp` then leaves `resources` unchanged."""
    translation_cache: dict[str, Translation] | None = None
    """Set by a Document: its parsed translations, keyed by normalized translation line."""
    is_scored_from_text: bool = False
    """Set by the corpus reader: whether `nlp.evaluate` withholds the morphemes."""
    translation: Translation = Translation()  # noqa: RUF009  It is immutable.
    """Set by igt_translation. Later components may add columns to it."""
    vectors: WordVectors = NO_VECTORS
    """Set by igt_translation. igt_encoder adds its encodings to it."""
    proposals: SegmentationProposals | None = None
    """Set by igt_segmenter if the sentence has unsegmented words."""
    segmented_draft: IGT | None = None
    """Set by the component that chooses the segmentation: `draft` with the chosen morphemes."""
    word_choices: Sequence[WordChoice] = ()
    """Set with `segmented_draft`: the confidence and alternatives of each word's segmentation."""
    hypotheses: Sequence[Sequence[Hypothesis]] | None = None
    """Set by igt_source_crf: the gloss candidates for each morpheme of `latest_draft`."""
    alignment: Alignment | None = None
    """Set by igt_aligner."""
    _training_cache: tuple[IGT, Conventions, IGT] | None = None

    @classmethod
    def from_record(cls, record: IGT) -> Self:
        """Return a state that only stores `record`, for training or scoring, not glossing."""
        return cls(record, record)

    @property
    def latest_draft(self) -> IGT:
        """`segmented_draft` if it is set, and otherwise `draft`."""
        return self.segmented_draft or self.draft

    def copy_draft(self) -> Self:
        """Return a copy without the segmentations and hypotheses that components assigned."""
        return replace(self, proposals=None, segmented_draft=None, word_choices=(), hypotheses=None)

    def set_translation(self, translation: Translation) -> None:
        """Assign `translation`, and store it in `translation_cache` if there is one."""
        self.translation = translation
        if self.translation_cache is not None:
            self.translation_cache[normalize_translation_line(self.record)] = translation._replace(
                labels=()
            )

    def get_word_choices(self) -> Sequence[WordChoice]:
        """Return a choice for each word of `latest_draft`. An input segmentation is certain."""
        return self.word_choices or [CERTAIN_CHOICE] * len(self.latest_draft.words)

    def make_sentence(self, draft: IGT, resources: Resources) -> Sentence:
        """Return the model input for `draft`. Retained guesses are hidden from the model."""
        conventions = resources.conventions
        encoded = conventions.encode_record(draft)
        words = encoded.words
        if self.retained_record.auto_glosses or QUESTION_MARK in (draft.glosses or ""):
            pairs = zip(words, assign_draft_statuses(self.retained_record, draft), strict=True)
            words = tuple(_keep_manual_glosses(*pair, conventions) for pair in pairs)
        sentence = Sentence(
            words, get_wordforms(encoded), self.translation, sentence_index=self.sentence_index or 0
        )
        return resources.corrections.lexicon.attach_constraints(sentence)

    def make_training_record(self, conventions: Conventions) -> ParsedRecord:
        """Return the manual annotation, normalized by `conventions`, with the parsed translation.

        The normalized record is cached, because every trainable component requests it.
        """
        cached = self._training_cache
        if cached is None or cached[0] is not self.record or cached[1] is not conventions:
            cached = self._training_cache = (
                self.record,
                conventions,
                conventions.encode_training_record(self.manual_record),
            )
        return ParsedRecord(cached[2], self.translation)

    def set_manual_glosses(self, edits: Mapping[int, str | None]) -> None:
        """Set manual glosses from `edits`, keyed by morpheme index. Raise IGTError during
        segmentation.
        """
        if self.proposals or self.segmented_draft:
            raise IGTError(
                f"{self.record.place} is being segmented, so its tokens are not its morphemes yet. "
                "Set glosses after igt_combiner."
            )
        super().set_manual_glosses(edits)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`, without the components' intermediate results."""
        annotations = {
            "unsegmented": self.is_scored_from_text,
            "translation": self.translation.words and self.translation[:_STORED_COLUMN_COUNT],
            "segmentations": not self.segmented_draft and self.word_choices,
            "alignment": self.alignment and self.alignment.to_dict(),
        }
        data = super().to_dict() | {name: value for name, value in annotations.items() if value}
        if self.translation.encodings is not None:
            data["encodings"] = self.translation.encodings
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], doc: Doc) -> Self:
        """Restore a state from the `data` that `to_dict` returned, and the `doc` that it was stored
        with.
        """
        state = super().from_dict(data, doc)
        state.is_scored_from_text = data.get("unsegmented", False)
        translation = Translation(*data.get("translation", ()))
        state.translation = translation._replace(encodings=data.get("encodings"))
        state.word_choices = data.get("segmentations", ())
        if "alignment" in data:
            state.alignment = Alignment.from_dict(data["alignment"])
        return state

    # `resources` and `vectors` refer to the model, so a copy shares them and a pickle omits them.
    def __copy__(self) -> Self:
        return replace(self)

    def __deepcopy__(self, memo: object) -> Self:
        return replace(self)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (self.to_dict(),)


@msgpack_encoders.register("spacy_igt.SentenceState")
def _encode_state(value: Any, chain: Callable[[Any], Any] | None = None) -> Any:
    """Convert a state to plain data for DocBin and `Doc.to_bytes`. Pass other values to `chain`."""
    if isinstance(value, DocRecord):
        return value.to_dict()
    return chain(value) if chain else value


def normalize_translation_line(record: IGT) -> str:
    """Return the translation of `record` in NFC, single-spaced, or "" if over MAX_LINE_LENGTH."""
    line = record.translation or ""
    return to_nfc(" ".join(line.split())) if len(line) <= MAX_LINE_LENGTH else ""


def find_state(doc: Doc) -> SentenceState | None:
    """Return the state of `doc`, or None if it comes from another pipeline or is part of a
    sentence.
    """
    state = doc.user_data.get(USER_DATA_KEY)
    if isinstance(state, Mapping):  # The Doc was deserialized, or comes from another process.
        state = doc.user_data[USER_DATA_KEY] = SentenceState.from_dict(state, doc)
    return state if state is not None and state.matches_doc(doc) else None


def get_sentence_state(doc: Doc) -> SentenceState:
    """Return the state of `doc`, updated with any glosses set on its tokens.

    Raise IGTError if `doc` has no state.
    """
    state = find_state(doc)
    if state is None:
        raise IGTError(
            "This Doc holds no IGT record. Make Docs with an igt pipeline, "
            "and store them with DocBin(store_user_data=True)."
        )
    state.apply_tag_edits(doc)
    return state


def _keep_manual_glosses(word: Word, word_with_statuses: Word, conventions: Conventions) -> Word:
    """Return `word` without glosses that are guesses or placeholders in `word_with_statuses`."""
    morphemes = (
        morpheme._replace(gloss=None)
        if status_morpheme.guessed or conventions.is_placeholder(status_morpheme)
        else morpheme
        for morpheme, status_morpheme in zip(
            word.morphemes, word_with_statuses.morphemes, strict=True
        )
    )
    return word._replace(morphemes=tuple(morphemes))
