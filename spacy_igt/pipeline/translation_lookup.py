"""igt_translation without parsing: each word gets its most frequent lemma and tags."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any

from spacy.language import Language

from ..util.collections import BatchCache, BoundedCache, find_most_frequent_values
from .base import get_reference_states
from .state import normalize_translation_line
from .token_rules import Columns
from .tokenizer import GetExamples
from .translation import TranslationParser

# A lemma, a part of speech, a tag and morphological features.
WordTags = tuple[str, ...]
_TRAILING_PUNCTUATION = ",.;:!?"


class TranslationLookup(TranslationParser):
    """Looks up the analyses learned in training, and tags unseen words in isolation."""

    def __init__(self, nlp: Language, name: str, *, model: str) -> None:
        super().__init__(nlp, name, model=model)
        self._trained_tags: dict[str, WordTags] = {}
        self._unseen_tag_cache = BatchCache(self._tag_words)
        self._token_cache = BoundedCache(self._tokenize_chunk)

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        follow_language: bool = True,
    ) -> None:
        """Parse the training translations, and store each word's most frequent analysis."""
        super().initialize(get_examples, follow_language=follow_language)
        records = (state.record for state in get_reference_states(get_examples))
        # A translation without spaces may be a whole sentence, which a model must not store.
        lines = [
            line for line in dict.fromkeys(map(normalize_translation_line, records)) if " " in line
        ]
        parses = (zip(*columns[:5], strict=True) for columns in super().analyse_lines(lines))
        self._trained_tags = find_most_frequent_values(
            (word, tuple(tags)) for rows in parses for word, *tags in rows
        )
        self._token_cache.clear()

    def analyse_lines(self, lines: Sequence[str]) -> Iterable[Columns]:
        """Yield the Translation columns for each of `lines`, with empty dependencies."""
        chunked = [list(map(self._token_cache.__getitem__, line.split(" "))) for line in lines]
        sentences = [list(chain.from_iterable(chunks)) for chunks in chunked]
        trained_tags = self._trained_tags
        unseen_tags = self._unseen_tag_cache(
            sorted(set(chain.from_iterable(sentences)).difference(trained_tags))
        )
        for chunks, words in zip(chunked, sentences, strict=True):
            spaces = [False] * len(words)
            for end in accumulate(map(len, chunks[:-1])):
                spaces[end - 1] = True
            analyses = zip(
                *[trained_tags.get(word) or unseen_tags[word] for word in words], strict=True
            )
            yield [words, *map(list, analyses), [""] * len(words), list(range(len(words))), spaces]

    def _tokenize_chunk(self, chunk: str) -> tuple[str, ...]:
        """Tokenize a `chunk` without spaces, skipping spaCy's tokenizer for known words."""
        if chunk in self._trained_tags:
            return (chunk,)
        if (
            chunk[-1] in _TRAILING_PUNCTUATION
            and chunk[:-1].isalpha()
            and chunk[:-1] in self._trained_tags
        ):
            return chunk[:-1], chunk[-1]
        return self.pipeline.tokenize(chunk)

    def _tag_words(self, words: list[str]) -> Iterable[WordTags]:
        for columns in self.pipeline.parse(([word] for word in words), disable=["parser"]):
            yield tuple([column[0] for column in columns[1:5]])

    def get_state(self) -> dict[str, Any]:
        """Return the translation pipeline and the stored analysis of each word."""
        return super().get_state() | {"words": self._trained_tags}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `get_state` returned."""
        super().set_state(state)
        self._trained_tags = {word: tuple(analysis) for word, analysis in state["words"].items()}
        self._token_cache.clear()
