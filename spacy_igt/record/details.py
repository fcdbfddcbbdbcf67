"""Lexicon entries, and the metadata that a file stores for words and morphemes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .leipzig import Word

# The item kinds that make up a gloss. An inflected variant adds a prefix or suffix to its entry's.
GLOSS_ITEMS = ("glsPrepend", "gls", "glsAppend")


class Item(NamedTuple):
    """One annotation value. The kinds have the names of FLEx, the format with the most kinds."""

    kind: str
    """`txt` (surface form), `cf` (citation form), `hn` (homograph number), `gls`, `glsPrepend`,
    `glsAppend`, `variantTypes`, `msa` (a morpheme's part of speech), or `pos`."""
    language: str
    """The writing system, or "" for the default one of this kind."""
    text: str


def get_item_text(items: Iterable[Item], kind: str, language: str | None = None) -> str:
    """Return the text of the first of `items` with `kind` and, if given, `language`; or else ""."""
    return next(
        (item.text for item in items if item.kind == kind and language in (None, item.language)), ""
    )


class MorphemeDetails(NamedTuple):
    """The details of a morpheme with a particular gloss."""

    type: str = ""
    """One of FLEx's morph types, such as `root` or `enclitic`."""
    items: tuple[Item, ...] = ()

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> "MorphemeDetails":
        """Build the details from their stored form, nested lists."""
        return cls(data[0], _parse_items(data[1]))


class WordDetails(NamedTuple):
    """The details of a word with a particular analysis."""

    items: tuple[Item, ...]
    """The word-level gloss and part of speech."""
    morphemes: tuple[MorphemeDetails, ...]
    """The details of each morpheme of the word."""

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> "WordDetails":
        """Build the details from their stored form, nested lists."""
        return cls(_parse_items(data[0]), tuple(map(MorphemeDetails.from_data, data[1])))


class Details(NamedTuple):
    """The details of a record, keyed by word form and gloss so that edits cannot misalign them."""

    words: Mapping[str, WordDetails]
    languages: tuple[str, ...] = ()
    """The writing systems of the text, the morphemes, the glosses and the translation."""

    @classmethod
    def from_words(
        cls, pairs: Iterable[tuple[Word, WordDetails]], languages: Sequence[str] = ()
    ) -> "Details | None":
        """Build Details from `pairs` of a word and its details. Return None if there is no data."""
        non_empty_pairs = (
            pair for pair in pairs if pair[1].items or any(map(any, pair[1].morphemes))
        )
        words = {_make_key(word): details for word, details in non_empty_pairs}
        return cls(words, tuple(languages)) if words or languages else None

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> "Details":
        """Build the details from their stored form, nested lists and dicts."""
        words = {key: WordDetails.from_data(value) for key, value in data[0].items()}
        return cls(words, tuple(data[1]))


def get_word_details(word: Word, details: Details | None) -> WordDetails:
    """Return the entry for `word` in its record's `details`, or empty details if none matches."""
    stored = details.words.get(_make_key(word)) if details else None
    is_aligned = stored and len(stored.morphemes) == len(word.morphemes)
    return stored if stored and is_aligned else WordDetails((), (NO_DETAILS,) * len(word.morphemes))


NO_DETAILS = MorphemeDetails()


def _make_key(word: Word) -> str:
    return f"{word.form} {word.gloss}"


def _parse_items(data: Iterable[Sequence[str]]) -> tuple[Item, ...]:
    return tuple(Item(*map(str, values)) for values in data)


class Entry(NamedTuple):
    """One gloss of one morpheme."""

    form: str
    """The raw form, with any affix delimiter: `-ga`, `ni-`, `=ke`, `<um>`."""
    gloss: str
    """The raw gloss, which may contain spaces."""
    forced: bool = False
    """Whether the morpheme gets this gloss in every context."""
    details: MorphemeDetails | None = None
    """Further data from the dictionary, such as the morph type. Equality and hashing ignore it."""

    def __eq__(self, other: object) -> bool:
        return self[:3] == (other[:3] if isinstance(other, Entry) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:3])


def attach_details(entry: Entry, details: MorphemeDetails | None) -> Entry:
    """Return a copy of `entry` with `details`."""
    return entry._replace(details=details)
