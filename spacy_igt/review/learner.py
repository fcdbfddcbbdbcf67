"""The editor's model, which applies each correction and is retrained as the corpus grows."""

import gc
import logging
from collections.abc import Callable, Hashable, Sequence
from threading import RLock, Thread
from typing import NamedTuple

from ..models.enrichment import MetadataAnnotator
from ..pipeline.combiner import Combiner
from ..pipeline.document import Document
from ..pipeline.language import IGTLanguage
from ..record.details import Entry
from ..record.igt import IGT
from ..training import runs
from ..util.errors import format_count
from ..util.progress import report_progress_to

logger = logging.getLogger("spacy_igt")
# Retraining is worth its cost only once the corpus has grown by this factor.
RETRAIN_GROWTH_FACTOR = 1.5


class TrainingProgress(NamedTuple):
    """The state of the running training job, for the page's progress bar."""

    task: str
    step: str = ""
    completed_ratio: float = 0.0
    """The completed part of `step`, from 0 to 1."""


class Page(NamedTuple):
    """The sentences that are glossed together as one document."""

    key: Hashable
    """Identifies the page."""
    records: Sequence[IGT]
    get_other_records: Callable[[], Sequence[IGT]]
    """Returns the rest of the corpus, which the model may learn from."""


class _TrainedModel(NamedTuple):
    """A pipeline, and the records that it has learned."""

    nlp: IGTLanguage
    training_records: frozenset[IGT]

    def create_document(self, page: Page, other_records: Sequence[IGT]) -> Document:
        """Return a Document of `page` that has also learned the new work in `other_records`."""
        # A Document keeps the corrections that `nlp` has when it is created, so they can be reset.
        original_corrections = self.nlp.corrections
        new_records = [
            record
            for record in other_records
            if record not in self.training_records and runs.is_trainable(record)
        ]
        if new_records:
            self.nlp.teach(new_records)
        try:
            return Document(self.nlp, page.records, learned_records=self.training_records)
        finally:
            self.nlp.corrections = original_corrections


class BackgroundTrainer:
    """Keeps the review model up to date with corrections. Callers must hold `lock`.

    nlp: The initial pipeline, loaded from --model or untrained.
    lock: The session lock, also taken when a new model is swapped in.
    retrain: If True, train a new model whenever the count of complete sentences grows by
        RETRAIN_GROWTH_FACTOR. If False, only call `nlp.teach`.
    lexicon: Entries added to each retrained model.
    """

    def __init__(
        self, nlp: IGTLanguage, lock: RLock, *, retrain: bool, lexicon: Sequence[Entry] = ()
    ) -> None:
        self.nlp, self._lock, self._should_retrain, self._lexicon = nlp, lock, retrain, lexicon
        self._model: _TrainedModel | None = None
        self._open_page: tuple[Page, Document] | None = None
        self._last_complete_count: int | None = None
        """The number of complete sentences when training last started."""
        self.progress: TrainingProgress | None = None
        """None unless training is running."""
        self.error: str | None = None
        self.training_count = 0
        """The number of training runs that have finished."""

    def train_if_needed(self, complete_count: int, get_corpus: Callable[[], Sequence[IGT]]) -> None:
        """Start training on `get_corpus()` in a background thread, if it is due.

        It is due on the first call, and with `retrain` whenever `complete_count`, the number of
        complete sentences, has grown enough and no training is running.
        """
        if self._last_complete_count is not None:
            has_grown = complete_count > RETRAIN_GROWTH_FACTOR * self._last_complete_count
            if self.progress or not self._should_retrain or not has_grown:
                return
        self._last_complete_count = complete_count
        self.progress = TrainingProgress("Preparing the model")
        Thread(target=self._run_training, args=[get_corpus()], daemon=True).start()

    def get_document(self, page: Page) -> Document | None:
        """Return the Document of `page` with every correction so far, or None without a model."""
        if self._model is None:
            return None
        if self._open_page is None or self._open_page[0].key != page.key:
            self._open_page = page, self._model.create_document(page, page.get_other_records())
        document = self._open_page[1]
        for index, (old, new) in enumerate(zip(document.records, page.records, strict=True)):
            if old is not new and (old.lines, old.problem) != (new.lines, new.problem):
                # An undone repair makes the record misaligned again, which `correct` rejects.
                if new.without_guesses().problem:
                    self._open_page = None
                    return self.get_document(page)
                document.correct(index, new)
        return document

    def get_annotator(self) -> MetadataAnnotator:
        """Return the annotator of details and parts of speech, with the open page's corrections."""
        corrections = self._open_page[1].corrections if self._open_page else self.nlp.corrections
        combiners = (pipe for _, pipe in self.nlp.components if isinstance(pipe, Combiner))
        return next(
            (combiner.get_annotator(corrections) for combiner in combiners), MetadataAnnotator()
        )

    def invalidate_document(self, changed_page_key: Hashable) -> None:
        """Drop the cached Document, unless the change is on its own page and so can be applied.

        changed_page_key: The key of the page whose sentence changed, or None if any may have.
        """
        if self._open_page and self._open_page[0].key != changed_page_key:
            self._open_page = None

    def _run_training(self, corpus: Sequence[IGT]) -> None:
        """Train on `corpus` and swap the model in. A failure is stored in `error`."""
        try:
            records = list(filter(runs.is_trainable, corpus))
            task = f"Learning from {format_count(len(records), 'sentence')}"
            with report_progress_to(
                lambda *step: setattr(self, "progress", TrainingProgress(task, *step))
            ):
                model = _TrainedModel(self._train_pipeline(records), frozenset(records))
            self._swap_model(model)
        except Exception as error:
            logger.exception("The model could not be trained.")
            self.error = f"The model could not be trained: {error}"
        finally:
            self.progress = None

    def _train_pipeline(self, records: Sequence[IGT]) -> IGTLanguage:
        """Return a new pipeline trained on `records`, or without `retrain` teach them to `nlp`."""
        if not self._should_retrain:
            is_known = self.nlp.resources.vocabulary.has_sentence
            new_records = [record for record in records if not is_known(record.without_guesses())]
            if new_records:
                self.nlp.teach(new_records)
            return self.nlp
        nlp = runs.train_on_records(records, self.nlp.get_pipe_config("igt_translation")["model"])
        if self._lexicon:
            nlp.add_lexicon(self._lexicon)
        return nlp

    def _swap_model(self, model: _TrainedModel) -> None:
        """Warm up `model` outside the lock, so that no key press waits for it, then activate it."""
        with self._lock:
            old_page = self._open_page
            page = old_page and old_page[0]._replace(records=old_page[1].records)
            other_records = page.get_other_records() if page else ()
        warmup_page = page or Page(None, [IGT(text="a b", translation="c")] * 2, list)
        document = model.create_document(warmup_page, other_records)
        _ = document[0]
        with self._lock:
            self._open_page = (page, document) if page and self._open_page is old_page else None
            self._model, self.nlp = model, model.nlp
            self.training_count += 1
        # Each full garbage collection would traverse the models and the corpus, and delay a key.
        gc.freeze()
