"""The spaCy pipeline that analyses translations. All models in a process share one copy of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
import spacy
from spacy.language import Language
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc
from spacy.util import load_config_from_str, load_model_from_config, minibatch
from thinc.api import Model, NumpyOps

from ..models.crf.arrays import Floats
from ..models.crf.hashing import hash_string
from ..models.inputs import normalize_rows
from ..util.collections import BoundedCache
from ..util.errors import ModelError
from ..util.gc_tuning import raise_gc_threshold
from .token_rules import Columns, TokenRules

PARSER_BATCH_SIZE = 64
# Vectors are looked up by hash, so the strings, which take longest to load, are not needed.
# Without strings, a saved pipeline also contains no word that it has processed.
_EXCLUDED_PARTS = ["strings"]
_UNUSED_COMPONENTS = ["ner", "senter"]
_MAX_CACHED_PIPELINES = 4
_MAX_VOCAB_SIZE = 20_000


class SavedPipeline(NamedTuple):
    """The serialized config and weights of a pipeline, which suffice to run it uninstalled."""

    config: str
    pipeline: bytes


class TranslationPipeline:
    """Parses translations and looks up word vectors. Threads may share it."""

    def __init__(self, saved: SavedPipeline, parser: Language) -> None:
        self.saved, self._parser, self._lock = saved, _prepare_parser(parser), Lock()
        self._rules = TokenRules(parser)

    def parse(
        self, texts: Iterable[str | list[str]], disable: Sequence[str] = ()
    ) -> Iterator[Columns]:
        """Yield the Translation columns for each string or word list in `texts`.

        disable: The names of components to skip.
        """
        parser, disabled_names = self._parser, [*disable, *self._rules.component_names]
        for batch in minibatch(texts, PARSER_BATCH_SIZE):
            with self._limit_vocab_growth():
                docs = [
                    Doc(parser.vocab, text) if isinstance(text, list) else text for text in batch
                ]
                if len(docs) == 1:  # A direct call is faster than `pipe`.
                    parses = self._rules.compute_columns([parser(docs[0], disable=disabled_names)])
                else:
                    parses = self._rules.compute_columns(
                        list(
                            parser.pipe(docs, batch_size=PARSER_BATCH_SIZE, disable=disabled_names)
                        )
                    )
            yield from parses

    def tokenize(self, text: str) -> tuple[str, ...]:
        """Return the tokens of `text`, without running the other components."""
        with self._limit_vocab_growth():
            return tuple([token.text for token in self._parser.tokenizer(text)])

    @contextmanager
    def _limit_vocab_growth(self) -> Iterator[None]:
        """Lock the parser. Once its vocab has _MAX_VOCAB_SIZE entries, free new words on exit."""
        with self._lock:  # A memory zone must not free words that another thread is using.
            if len(self._parser.vocab) < _MAX_VOCAB_SIZE:
                yield
                return
            with self._parser.vocab.memory_zone():
                yield
            for _, component in self._parser.components:
                if isinstance(component, Lemmatizer):
                    component.cache.clear()

    def get_vectors(self, words: Sequence[str]) -> Floats:
        """Return one unit-length row per word of `words`, or zeros for a word without a vector."""
        table = self._parser.vocab.vectors
        if table.mode == "floret":
            return normalize_rows(np.asarray(table.get_batch(words)))
        if not table.size:
            return np.zeros((len(words), 1), np.float32)
        rows = np.array([table.key2row.get(hash_string(word), -1) for word in words], np.int64)
        vectors = np.asarray(table.data)[rows]
        vectors[rows < 0] = 0
        return normalize_rows(vectors)

    def __reduce__(self) -> tuple[object, tuple[SavedPipeline]]:
        return load_saved_pipeline, (self.saved,)


@raise_gc_threshold()
def _deserialize_pipeline(saved: SavedPipeline) -> TranslationPipeline:
    parser = load_model_from_config(load_config_from_str(saved.config))
    return TranslationPipeline(saved, parser.from_bytes(saved.pipeline, exclude=_EXCLUDED_PARTS))


_pipeline_cache = BoundedCache(_deserialize_pipeline, _MAX_CACHED_PIPELINES)


def load_saved_pipeline(saved: SavedPipeline) -> TranslationPipeline:
    """Return the pipeline serialized in `saved`, from the cache if possible."""
    return _pipeline_cache[saved]


def load_installed_pipeline(name: str) -> tuple[TranslationPipeline, Mapping[str, str]]:
    """Load the pipeline with the package name or directory `name`.

    Return it with the text of its licence files by file name. Raise ModelError if it is not found.
    """
    # Bypass the cache for a directory, which may have changed since it was loaded.
    return _load_by_name.__wrapped__(name) if Path(name).exists() else _load_by_name(name)


@lru_cache(_MAX_CACHED_PIPELINES)
@raise_gc_threshold()
def _load_by_name(name: str) -> tuple[TranslationPipeline, Mapping[str, str]]:
    try:
        parser = spacy.load(name, exclude=[*_UNUSED_COMPONENTS, *_EXCLUDED_PARTS])
    except (OSError, ImportError):
        raise ModelError(
            f"The translation pipeline '{name}' is not installed; run `python -m spacy download "
            f"{name if '_core_' in name else 'en_core_web_md'}`, or name another with "
            "--translation-model (blank:xx needs no download)."
        ) from None
    saved = SavedPipeline(parser.config.to_str(), parser.to_bytes(exclude=_EXCLUDED_PARTS))
    files = sorted(parser.path.glob("LICEN[CS]E*")) if parser.path else []
    pipeline = _pipeline_cache.setdefault(saved, TranslationPipeline(saved, parser))
    return pipeline, {file.name: file.read_text("utf-8") for file in files}


def _prepare_parser(parser: Language) -> Language:
    """Restore the label strings of `parser`, and speed it up with NumPy's matrix products and
    hashed lemma lists. Return `parser`.
    """
    for labels in parser.pipe_labels.values():
        for label in labels:
            parser.vocab.strings.add(label)
    ops = NumpyOps(use_blis=False)
    for _, component in parser.components:
        if isinstance(component, Lemmatizer) and component.lookups.has_table("lemma_index"):
            index = component.lookups.get_table("lemma_index")
            for pos, lemmas in list(index.items()):
                index[pos] = dict.fromkeys(lemmas)
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                layer.ops = ops if layer.ops.name == ops.name else layer.ops
    return parser
