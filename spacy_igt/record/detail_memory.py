"""An index of the details in a corpus, used to annotate the same morphemes and words again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..util.collections import find_most_frequent_values
from .details import (
    NO_DETAILS,
    Details,
    Entry,
    Item,
    MorphemeDetails,
    WordDetails,
    get_item_text,
    get_word_details,
)
from .igt import IGT
from .leipzig import (
    INFIX,
    SEPARATORS,
    Word,
    normalize_form,
    split_punctuation,
    to_nfc,
    to_single_form,
    to_single_gloss,
)


@dataclass(frozen=True)
class MetadataIndex:
    """An immutable index of manually annotated details, keyed by form and gloss."""

    morphemes: Mapping[str, MorphemeDetails] = field(default_factory=dict)
    words: Mapping[str, WordDetails] = field(default_factory=dict)
    languages: tuple[str, ...] = ()
    has_word_glosses: bool = False

    @classmethod
    def learn(cls, records: Iterable[IGT]) -> "MetadataIndex":
        """Index the most frequent details of the manually glossed morphemes and words."""
        detailed_records = [record for record in records if record.details and not record.problem]
        pairs = [
            (word, details)
            for record in detailed_records
            for word in record.words
            if word.is_glossed and not any(morpheme.guessed for morpheme in word.morphemes)
            if (details := get_word_details(word, record.details)).items
            or any(map(any, details.morphemes))
        ]
        morphemes = find_most_frequent_values(
            (key, morpheme_details)
            for word, details in pairs
            for keys, morpheme_details in zip(
                _iter_morpheme_keys(word), details.morphemes, strict=True
            )
            for key in (keys if any(morpheme_details) else ())
        )
        languages = Counter(
            record.details.languages for record in detailed_records if record.details
        )
        word_gloss_count = sum(bool(get_item_text(details.items, "gls")) for _, details in pairs)
        return cls(
            morphemes,
            find_most_frequent_values((_make_word_key(word), details) for word, details in pairs),
            max(filter(None, languages), key=languages.__getitem__, default=()),
            2 * word_gloss_count > len(pairs),
        )

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> "MetadataIndex":
        """Index the details of lexicon `entries`. The first entry for a form and gloss wins."""
        morphemes: dict[str, MorphemeDetails] = {}
        for entry in entries:
            if entry.details:
                form = to_single_form(entry.form.strip(f"{SEPARATORS}<> "))
                morphemes.setdefault(_make_key(form, to_single_gloss(entry.gloss)), entry.details)
        return cls(morphemes)

    def __bool__(self) -> bool:
        return bool(self.morphemes or self.words or self.languages)

    def with_fallback(self, fallback: "MetadataIndex") -> "MetadataIndex":
        """Return the union of this index and `fallback`. This index takes precedence."""
        if not (self and fallback):
            return self or fallback
        return MetadataIndex(
            {**fallback.morphemes, **self.morphemes},
            {**fallback.words, **self.words},
            self.languages or fallback.languages,
            self.has_word_glosses or fallback.has_word_glosses,
        )

    def complete_details(self, word: Word, record_details: Details | None) -> WordDetails:
        """Return the details of `word` from `record_details`, with missing ones from this index."""
        existing = get_word_details(word, record_details)
        indexed = self.words.get(_make_word_key(word))
        is_fully_glossed = word.morphemes and all(morpheme.gloss for morpheme in word.morphemes)
        default_items = (
            (Item("gls", "", word.gloss),) if self.has_word_glosses and is_fully_glossed else ()
        )
        morpheme_level = (
            next((self.morphemes[key] for key in keys if key in self.morphemes), NO_DETAILS)
            for keys in _iter_morpheme_keys(word)
        )
        word_level = indexed.morphemes if indexed else existing.morphemes
        choices = zip(existing.morphemes, word_level, morpheme_level, strict=False)
        return WordDetails(
            existing.items or (indexed.items if indexed else default_items),
            tuple(next(filter(any, candidates), NO_DETAILS) for candidates in choices),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`, sorted so that the order reveals no sentence."""
        tables = {name: sorted(getattr(self, name).items()) for name in ("morphemes", "words")}
        return tables | {"languages": self.languages, "has_word_glosses": self.has_word_glosses}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "MetadataIndex":
        """Build the index from the result of `to_dict`. Empty `data` gives an empty index."""
        return cls(
            {key: MorphemeDetails.from_data(value) for key, value in data.get("morphemes", ())},
            {key: WordDetails.from_data(value) for key, value in data.get("words", ())},
            tuple(data.get("languages", ())),
            data.get("has_word_glosses", False),
        )


def _make_key(form: str, gloss: str) -> str:
    return f"{normalize_form(form)} {to_nfc(gloss)}"


def _make_word_key(word: Word) -> str:
    return _make_key(split_punctuation(word.form)[1], word.gloss)


def _iter_morpheme_keys(word: Word) -> Iterator[tuple[str, ...]]:
    """Yield the keys of each morpheme of `word`: first with adjacent separators, then without."""
    next_separators = [morpheme.separator for morpheme in word.morphemes[1:]] + [""]
    for morpheme, next_separator in zip(word.morphemes, next_separators, strict=True):
        key = _make_key(morpheme.form, morpheme.gloss or "")
        yield (
            (f"{key} {morpheme.separator}|{next_separator.replace(INFIX, '')}", key)
            if morpheme.gloss
            else ()
        )
