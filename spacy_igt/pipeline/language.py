"""The registered `igt` language, which accepts IGT records as well as strings."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from threading import Lock
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from spacy.language import BaseDefaults
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config_from_str, registry
from thinc.api import Config, Optimizer

from ..formats.doc_record import USER_DATA_KEY, Stage
from ..models.inputs import ParsedRecord
from ..models.rescoring.rescorer import Rescorer
from ..record.details import attach_details
from ..record.igt import IGT
from ..record.status import AnnotationStatus
from ..record.tiers import Tiers, check_gloss_tier
from ..record.validation import report_problems
from ..util.errors import AlignmentError, ModelError, format_count
from ..util.gc_tuning import raise_gc_threshold
from . import extensions, spacy_train
from .document import Document
from .examples import make_model_input
from .serialization import SerializableLanguage
from .state import SentenceState, find_state, get_sentence_state
from .tokenizer import GetExamples

if TYPE_CHECKING:
    from ..formats.lexicon import LexiconSource

logger = logging.getLogger("spacy_igt")

# For each value of `refresh`, the lowest annotation status that glossing replaces.
_MIN_REPLACED_STATUS = {
    False: AnnotationStatus.UNSEGMENTED,
    None: AnnotationStatus.GUESS,
    True: AnnotationStatus.UNVERIFIED,
}
# Two threads that teach at once must not both start from the same corrections.
_corrections_lock = Lock()
_APPLY_HINT = "Use spacy-igt gloss, or make a .spacy file with spacy-igt convert."


@runtime_checkable
class TranslationReader(Protocol):
    """A component that needs only the translation, so that it can also run on training data."""

    def read_translations(self, states: Sequence[SentenceState]) -> None:
        """Add this component's analysis to the `translation` and `vectors` of each state."""


class IGTDefaults(BaseDefaults):
    """The default config of `spacy.blank("igt")`."""

    config = load_config_from_str('[nlp]\n[nlp.tokenizer]\n@tokenizers = "spacy_igt.Tokenizer.v1"')


@registry.languages("igt")
class IGTLanguage(SerializableLanguage):
    """A spaCy pipeline for interlinear glossed text in any language.

    `spacy.load` and `spacy_igt.train` return one. Call it on an IGT record, a string or a Doc to
    get a Doc with one token per morpheme, whose `doc._.igt` is the glossed record. The first line
    of a string is the text or the morphemes, and any further lines are the translation. Manual
    annotation in the input is never changed.
    """

    lang = "igt"
    Defaults = IGTDefaults

    @property
    def segmentation_rescorer(self) -> Rescorer | None:
        """The rescorer of the component that proposes segmentations, or None if there is none."""
        rescorers = (getattr(pipe, "segmentation_rescorer", None) for _, pipe in self.components)
        return next(filter(None, rescorers), None)

    @property
    def config(self) -> Config:
        """The pipeline's config, as in spaCy.

        spaCy's training loop reads this just before it deletes the earlier models, so reading it
        from there raises ModelError if those contain corrections that would be lost.
        """
        config = super().config
        spacy_train.check_before_training_loop(sys._getframe(1), config, self.corrections)
        return config

    @config.setter
    def config(self, value: Config) -> None:
        self._config = value

    @property
    def tiers(self) -> Tiers:
        """The tiers that the model was trained on, for `read(path, tiers=nlp.tiers)`."""
        return self.resources.conventions.tiers

    def make_doc(self, text: IGT | str, *, refresh: bool | None = None) -> Doc:
        """Return an unglossed Doc for the record or string `text`.

        refresh: Which earlier guesses in a record are replaced. False: none. None: those whose
            checksums show that they are unedited. True: also those that have no checksums.
        """
        if isinstance(text, IGT):
            return self.tokenizer.make_draft_state(text, _MIN_REPLACED_STATUS[refresh]).make_doc(
                self.vocab
            )
        return super().make_doc(text)

    def _ensure_doc(self, doc_like: IGT | str | Doc | bytes) -> Doc:
        if isinstance(doc_like, IGT | str):
            doc = self.make_doc(doc_like)
        else:
            doc = self._prepare_doc(super()._ensure_doc(doc_like))
        if (state := doc.user_data[USER_DATA_KEY]).sentence_index is None:
            state.resources = self.resources
        return doc

    def document(self, records: Iterable[IGT], *, refresh: bool | None = None) -> Document:
        """Return a Document that glosses `records` with one another as context, and accepts
        corrections. The model itself is not modified.

        records: The sentences of one text, in order.
        refresh: As for `make_doc`.

        Raise IGTError if an item is not a record or a Doc, or if there are too many sentences.
        """
        return Document(self, records, refresh)

    def _prepare_doc(self, doc: Doc) -> Doc:
        """Return a Doc that is ready to be glossed, given a `doc` of any pipeline or stage."""
        if find_state(doc) is None:
            return self.tokenizer.make_draft_state(IGT(morphemes=doc.text)).make_doc(
                self.vocab, template_doc=doc
            )
        state = get_sentence_state(doc)
        if state.stage is Stage.DRAFTED and state.has_original_tokens(doc):
            # An earlier run of only some components may have left intermediate results.
            doc.user_data[USER_DATA_KEY] = state.copy_draft()
            return doc
        draft_state = self.tokenizer.make_draft_state(state.record, state.min_replaced_status)
        draft_state.translation = state.translation._replace(labels=())
        return draft_state.make_doc(self.vocab, template_doc=doc)

    def pipe(self, texts: Iterable[Any], **settings: Any) -> Iterator[Any]:
        """Gloss `texts` (records, strings or Docs) in batches, and yield a Doc for each, in order.

        Each sentence is glossed on its own; use `document` to gloss with context.

        settings: The keyword arguments of spaCy's `Language.pipe`.
        """
        # `spacy apply` reads the files itself, and its arguments do not reveal what it dropped.
        if sys._getframe(1).f_globals.get("__name__") == "spacy.cli.apply":
            texts = _check_apply_inputs(texts)
        return super().pipe(texts, **settings)

    def update(self, examples: Iterable[Example], *arguments: Any, **settings: Any) -> Any:
        """Update the trainable non-igt components on `examples`, and return the losses, as in
        spaCy.

        The igt components learn only from `initialize` and `teach`, so log a warning, or raise
        ModelError if no component is trainable.
        """
        # `spacy train` passes `sgd=False`, and only examples that `initialize` has learned.
        if settings.get("sgd") is not False:
            message = (
                "The igt components learn nothing from nlp.update. "
                "Use nlp.teach for corrections, or retrain the model."
            )
            if not any(getattr(pipe, "is_trainable", False) for _, pipe in self.pipeline):
                raise ModelError(message)
            logger.warning(message)
        return super().update(examples, *arguments, **settings)

    @raise_gc_threshold()
    def initialize(
        self, get_examples: GetExamples | None = None, *, sgd: Optimizer | None = None
    ) -> Optimizer:
        """Train the igt components on all examples at once, and return the optimizer, as in spaCy.

        Misaligned records are logged and skipped.

        get_examples: A function that returns the training Examples.

        Raise ModelError if `get_examples` is None or no record has aligned manual glosses.
        """
        if get_examples is None:
            raise ModelError(
                "get_examples is None, but an igt pipeline learns from a corpus. "
                "Use spacy-igt train or spacy train."
            )
        spacy_train.check_before_initialization(sys._getframe(), self.config, self.corrections)
        examples = _filter_aligned_examples(list(get_examples()), "training")
        examples = [
            example
            for example in examples
            if get_sentence_state(example.reference).manual_record.is_annotated
        ]
        if not any(
            get_sentence_state(example.reference).manual_record.is_glossed for example in examples
        ):
            raise ModelError(
                "No record has aligned manual glosses, so there is nothing to train on. "
                "Add glosses, approve guesses, or fix the errors that spacy-igt validate reports."
            )
        return self.fit(examples, sgd)

    @raise_gc_threshold()
    def fit(self, examples: list[Example], sgd: Optimizer | None = None) -> Optimizer:
        """Train as `initialize` does, on `examples` that are already validated. If there are none,
        the model has only its prior.
        """
        # By default, `spacy package` would exclude later releases, which can all load this model.
        self.meta.setdefault("requirements", [f"spacy-igt>={version('spacy-igt')}"])
        _add_corpus_metadata(
            self.meta, [get_sentence_state(example.reference).manual_record for example in examples]
        )
        # Reuse one list, so that each component sees what earlier ones added to the Docs.
        return super().initialize(lambda: examples, sgd=sgd)

    def read_translations(self, states: Sequence[SentenceState], before: str | None = None) -> None:
        """Run each TranslationReader on `states`, even if it is frozen.

        before: The name of the component to stop at. None runs all readers.
        """
        for name, component in self.components:
            if name == before:
                return
            if isinstance(component, TranslationReader):
                component.read_translations(states)

    def prepare_training_records(
        self, states: Sequence[SentenceState], before: str | None = None
    ) -> list[ParsedRecord]:
        """Return a training record with a parsed translation for each manually annotated state.

        before: The name of the component being trained. Only translation readers before it run.
        """
        states = [state for state in states if state.manual_record.is_annotated]
        self.read_translations(states, before)
        return [state.make_training_record(self.resources.conventions) for state in states]

    @raise_gc_threshold()
    def add_lexicon(self, lexicon: "LexiconSource", *, force: bool = False) -> None:
        """Add the entries of `lexicon` to `corrections`, without retraining.

        lexicon: The path of a table or a LIFT file, or (morpheme, gloss) pairs, or a mapping.
        force: If True, an entry's gloss is always chosen. Otherwise it is one candidate among
            others.

        Raise IGTError if the lexicon cannot be read.
        """
        from ..formats.lexicon import load_lexicon_entries

        entries = load_lexicon_entries(lexicon)
        if force:
            entries = [
                attach_details(entry._replace(forced=True), entry.details) for entry in entries
            ]
        with _corrections_lock:
            self.corrections = self.corrections.with_entries(entries, self.resources.conventions)

    @raise_gc_threshold()
    def teach(self, records: IGT | Iterable[IGT]) -> None:
        """Add the manual annotation of `records` to `corrections`, without retraining.

        records: One record or several. Guesses in them are ignored.

        Raise AlignmentError if a record is misaligned, and ModelError if none has manual morphemes
        or glosses. The model is then unchanged.
        """
        manual_records = [
            record.without_guesses()
            for record in ([records] if isinstance(records, IGT) else records)
        ]
        if misaligned := next((record for record in manual_records if record.problem), None):
            raise AlignmentError(f"{misaligned.place}: {misaligned.problem}; nothing was taught.")
        for record in manual_records:
            check_gloss_tier(record, self.tiers)
        training_records = self.prepare_training_records(
            list(map(SentenceState.from_record, manual_records))
        )
        if not training_records:
            raise ModelError(
                "No record has manual morphemes or glosses, so there is nothing to teach. "
                "Correct or approve some guesses first."
            )
        with _corrections_lock:
            corrections = self.corrections.with_sentences(
                training_records, self.resources.vocabulary
            )
            self.corrections = corrections.with_metadata(manual_records)

    def evaluate(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Gloss the reference records of `examples`, and return the scores by name.

        Misaligned records are logged and skipped. The predicted Docs are rebuilt, because spaCy's
        corpus reader drops their translations, and a gold gloss in one would be kept as manual and
        scored as correct.

        settings: The keyword arguments of spaCy's `Language.evaluate`.
        """
        rebuilt_examples = []
        for example in _filter_aligned_examples(list(examples), "evaluation"):
            input_state, gold = (
                find_state(example.predicted),
                get_sentence_state(example.reference).record,
            )
            check_gloss_tier(gold, self.tiers)
            record = make_model_input(
                gold, input_state is not None and input_state.is_scored_from_text
            )
            rebuilt_examples.append(Example(self.make_doc(record), example.reference))
        return super().evaluate(rebuilt_examples, **settings)


def _check_apply_inputs(texts: Iterable[Any]) -> Iterator[Any]:
    """Yield `texts`, warning once about strings. Raise ModelError for one that is a whole file."""
    has_warned = False
    for text in texts:
        if isinstance(text, str) and (text.strip().count("\n") > 1 or text.startswith("\\")):
            raise ModelError(f"spacy apply treats a whole text file as one sentence. {_APPLY_HINT}")
        if isinstance(text, str) and not has_warned:
            has_warned = True
            logger.warning(
                "spacy apply passes plain strings to the model, so a second line is treated as the "
                f"translation, and a JSONL file's translation is dropped. {_APPLY_HINT}"
            )
        yield text


def _add_corpus_metadata(meta: dict[str, Any], records: Sequence[IGT]) -> None:
    """Add the training corpus's size to `meta`. Names are omitted, since they may be private."""
    sizes = meta["trained_on"] = {
        "documents": len({record.document for record in records}),
        "sentences": len(records),
        "words": sum(not word.punctuation for record in records for word in record.words),
    }
    meta["description"] = meta.get("description") or (
        f"A spacy-igt glossing model, trained on {format_count(sizes['words'], 'word')} in "
        f"{format_count(sizes['sentences'], 'sentence')} "
        f"of {format_count(sizes['documents'], 'text')}."
    )


def _filter_aligned_examples(examples: list[Example], purpose: str) -> list[Example]:
    """Return the aligned `examples`, and log the others as left out of `purpose`."""
    records = [get_sentence_state(example.reference).manual_record for example in examples]
    report_problems(records, f"left out of {purpose}")
    return [
        example for example, record in zip(examples, records, strict=True) if not record.problem
    ]


extensions.register_extensions()
