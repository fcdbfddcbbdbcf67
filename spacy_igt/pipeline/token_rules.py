"""Caching the results of a translation pipeline's final rule-based components per distinct token.

The attribute ruler and the lemmatizer take a third of the pipeline's time, and almost all of their
rules match a single token.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler, Lemmatizer
from spacy.tokens import Doc

from ..util.collections import BatchCache

# The first fields of a Translation.
Columns = list[Any]
TokenKey = tuple[int, ...]

_LABELS: list[Any] = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "DEP"]
_SINGLE_TOKEN_ATTRIBUTES = {*_LABELS, "TEXT", "LOWER", "IS_SPACE"}


class TokenRules:
    """An equivalent, cached replacement for a pipeline's attribute ruler and lemmatizer."""

    def __init__(self, parser: Language) -> None:
        self.component_names: list[str] = []
        """The names of the components that this object replaces."""
        self._vocab = parser.vocab
        self._components: list[Any] = []
        self._single_token_components: list[Any] = []
        self._multi_token_matcher = Matcher(parser.vocab)
        self._start_matcher = Matcher(parser.vocab)
        """Matches each token at which a multi-token rule may start. Most sentences have none."""
        self._token_cache = BatchCache(self._label_tokens)
        for name, component in reversed(parser.pipeline):
            if not isinstance(component, Lemmatizer | AttributeRuler):
                break
            self.component_names.append(name)
            self._components.insert(0, component)
            is_ruler = isinstance(component, AttributeRuler)
            self._single_token_components.insert(
                0, self._split_ruler(component) if is_ruler else component
            )

    def _split_ruler(self, ruler: Any) -> AttributeRuler:
        """Return a ruler with the single-token rules of `ruler`, and add the others to the
        matchers.
        """
        single_token_ruler = AttributeRuler(self._vocab)
        for rule in ruler.patterns:
            if all(
                len(pattern) == 1 and set(pattern[0]) <= _SINGLE_TOKEN_ATTRIBUTES
                for pattern in rule["patterns"]
            ):
                single_token_ruler.add(**rule)
            else:
                self._multi_token_matcher.add("multi_token", rule["patterns"])
                first_tokens = (pattern[0] for pattern in rule["patterns"])
                self._start_matcher.add(
                    "start",
                    [
                        [token if set(token) <= _SINGLE_TOKEN_ATTRIBUTES else {}]
                        for token in first_tokens
                    ],
                )
        return single_token_ruler

    def compute_columns(self, docs: Sequence[Doc]) -> list[Columns]:
        """Apply the rules to `docs`, which the rest of the pipeline has processed, and return their
        columns.
        """
        tables = [doc.to_array([*_LABELS, "HEAD", "SPACY"]) for doc in docs]
        keys = [list(map(tuple, table[:, :-2].tolist())) for table in tables]
        labels_by_key = self._token_cache(key for doc_keys in keys for key in doc_keys)
        parses = []
        for doc, table, doc_keys in zip(docs, tables, keys, strict=True):
            rows, start_flags = zip(*map(labels_by_key.__getitem__, doc_keys), strict=True)
            if any(start_flags) and self._multi_token_matcher(doc, allow_missing=True):
                rows = tuple(self._apply_components(self._components, doc))
            heads = table[:, -2].astype(np.int64) + np.arange(len(doc))
            spaces = table[:, -1].astype(bool)
            parses.append([*map(list, zip(*rows, strict=True)), heads.tolist(), spaces.tolist()])
        return parses

    def _label_tokens(self, keys: list[TokenKey]) -> list[tuple[tuple[str, ...], bool]]:
        """Return the labels of each token in `keys`, and whether a multi-token rule may start at
        it.
        """
        doc = Doc(self._vocab, [self._vocab.strings[key[0]] for key in keys])
        labels: Any = np.array(keys, np.uint64)[:, 1:].copy()
        doc.from_array(_LABELS[1:], labels)
        matches = self._start_matcher(doc, allow_missing=True) if len(self._start_matcher) else ()
        start_indices = {start for _, start, _ in matches}
        rows = self._apply_components(self._single_token_components, doc)
        return [(row, index in start_indices) for index, row in enumerate(rows)]

    def _apply_components(self, components: Sequence[Any], doc: Doc) -> list[tuple[str, ...]]:
        for component in components:
            doc = component(doc)
        strings = self._vocab.strings
        rows = ([strings[key] for key in row] for row in doc.to_array(_LABELS).tolist())
        return [(word, lemma or word.lower(), *labels) for word, lemma, *labels in rows]
