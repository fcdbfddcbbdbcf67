"""The registered corpus reader, which lets `spacy train` read any supported format."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..formats import read
from ..pipeline.examples import make_examples


@registry.readers("spacy_igt.Corpus.v1")
def make_corpus(
    path: str | list[str] | None, unsegmented: bool = False, options: dict[str, Any] | None = None
) -> Callable[[Language], Iterator[Example]]:
    """Return a function that reads Examples for a pipeline.

    path: The files or directories to read. None gives an empty corpus.
    unsegmented: Withhold the morphemes from the model when scoring.
    options: Keyword arguments for `read`.
    """
    return lambda nlp: make_examples(nlp, read(path or [], **options or {}), unsegmented)
