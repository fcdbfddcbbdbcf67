"""igt_translation: lemmas, parts of speech and dependencies for the free translation."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..models.inputs import Translation
from ..util.progress import track
from .base import Component, get_reference_states
from .resources import Resources
from .state import SentenceState, WordVectors, normalize_translation_line
from .token_rules import Columns
from .tokenizer import GetExamples
from .translation_language import choose_translation_pipeline
from .translation_pipeline import (
    PARSER_BATCH_SIZE,
    SavedPipeline,
    TranslationPipeline,
    load_installed_pipeline,
    load_saved_pipeline,
)


class TranslationParser(Component):
    """Parses translations with another spaCy pipeline, a copy of which is saved with the model."""

    def __init__(self, nlp: Language, name: str, *, model: str) -> None:
        super().__init__(nlp, name)
        self.model_name = model
        self._pipeline: TranslationPipeline | None = None
        self._licences: Mapping[str, str] = {}

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        follow_language: bool = True,
    ) -> None:
        """Load the translation pipeline, so that a missing one raises ModelError before training.

        follow_language: Replace an English pipeline if the translations are in another language.
        """
        if follow_language and self._pipeline is None and self.model_name.startswith("en_"):
            records = [state.record for state in get_reference_states(get_examples)]
            self.model_name = choose_translation_pipeline(records, self.model_name)
            self.nlp.get_pipe_config(self.name)["model"] = self.model_name
        _ = self.pipeline

    @property
    def pipeline(self) -> TranslationPipeline:
        """The translation pipeline: the one saved with the model, or else the installed one."""
        if self._pipeline is None:
            self._pipeline, self._licences = load_installed_pipeline(self.model_name)
        return self._pipeline

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Parse the translations of `states`."""
        self.read_translations(states)

    def read_translations(self, states: Sequence[SentenceState]) -> None:
        """Assign each state's `vectors` and `translation`, parsing each distinct uncached line
        once.
        """
        vectors = WordVectors(self.pipeline.get_vectors)
        pending: dict[str, list[SentenceState]] = {}
        for state in states:
            state.vectors = vectors
            if not state.translation.words and (line := normalize_translation_line(state.record)):
                if state.translation_cache and line in state.translation_cache:
                    state.translation = state.translation_cache[line]
                else:
                    pending.setdefault(line, []).append(state)
        parses = self.analyse_lines(list(pending)) if pending else ()
        for columns, line_states in zip(parses, pending.values(), strict=True):
            for state in line_states:
                state.set_translation(Translation(*columns))

    def analyse_lines(self, lines: Sequence[str]) -> Iterable[Columns]:
        """Return the Translation columns for each translation in `lines`."""
        has_many_batches = len(lines) > PARSER_BATCH_SIZE
        return self.pipeline.parse(
            track(lines, "Parsing translations") if has_many_batches else lines
        )

    def get_state(self) -> dict[str, Any]:
        """Return the whole translation pipeline, so that a saved model needs none installed."""
        saved = self.pipeline.saved
        return {"config": saved.config, "pipeline": saved.pipeline, "licences": self._licences}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `get_state` returned."""
        self._pipeline = load_saved_pipeline(SavedPipeline(state["config"], state["pipeline"]))
        self._licences = state["licences"]

    def to_disk(self, path: str | Path, **settings: Any) -> None:
        """Save the translation pipeline and its licence files to the directory `path`."""
        super().to_disk(path)
        for name, text in self._licences.items():
            Path(path, Path(name).name).write_text(text, "utf-8")
