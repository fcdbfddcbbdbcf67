"""Predict part-of-speech tags and lexical metadata for glossed words."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..record.detail_memory import MetadataIndex
from ..record.details import Details, Item, WordDetails, get_item_text, get_word_details
from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import Word, normalize_form, split_punctuation, to_nfc, to_single_gloss
from ..record.pos import get_pos_tags, join_pos_tags, split_pos_tag, with_tags
from ..record.provenance.checksums import Tag
from ..record.status import AnnotationStatus
from ..util.collections import find_most_frequent_values
from .crf.arrays import Floats
from .inputs import Translation
from .stored_keys import KeyTable, export_fields, import_fields

_CLASSIFIER_KEYS: KeyTable = {
    "known_tags": "known",
    "tags": "tags",
    "feature_rows": "rows",
    "weights": "weights",
}
# A tier with fewer tags per glossed word is not treated as a convention of the corpus.
_MIN_TAGGED_RATIO = 0.2
_MAX_TAGS = 60
_MAX_ITERATIONS = 30
_INVERSE_PENALTY = 3.0
_MIN_WEIGHT = 0.05


class TaggingInstance(NamedTuple):
    """A morpheme to be tagged, or the whole `word` if `morpheme_index` is None."""

    word: Word
    morpheme_index: int | None
    translation: Translation
    morpheme_tags: Sequence[str] = ()
    """For a whole word, the tags of its morphemes, if the corpus has them."""

    @property
    def form(self) -> str:
        """The normalized form, without capitals and punctuation."""
        word = self.word
        return normalize_form(
            split_punctuation(word.form)[1]
            if self.morpheme_index is None
            else word.morphemes[self.morpheme_index].form
        )

    @property
    def key(self) -> str:
        """The normalized form and the gloss, as one lookup key."""
        unit = (
            self.word if self.morpheme_index is None else self.word.morphemes[self.morpheme_index]
        )
        return f"{self.form} {to_nfc(unit.gloss or '')}"

    def iter_features(self, grams: GramList) -> Iterator[str]:
        """Yield the feature names for the logistic regression. They are stored in saved models."""
        morphemes, target = self.word.morphemes, self.morpheme_index
        if target is None:
            stem_lengths = [len(grams.get_main_stem(other.gloss or "")) for other in morphemes]
            target = stem_lengths.index(max(stem_lengths))
            yield from (
                f"tag {index == target} {tag}" for index, tag in enumerate(self.morpheme_tags)
            )
        morpheme, gloss = morphemes[target], to_nfc(morphemes[target].gloss or "")
        form, (stems, gloss_grams) = normalize_form(morpheme.form), grams.split(gloss)
        next_separator = "".join(other.separator for other in morphemes[target + 1 :][:1])
        separators = f"{morpheme.separator}|{next_separator}"
        yield from (f"form {form}", f"gloss {gloss}", f"both {form} {gloss}")
        yield from (f"place {separators} {bool(stems)}", f"length {min(len(form), 6)}")
        yield from (f"start {form[:2]}", f"end {form[-2:]}", f"gloss end {gloss[-3:]}")
        is_copied = normalize_form(gloss) == form
        yield f"capitals {morpheme.form[:1].isupper()} {gloss.istitle()} {is_copied}"
        yield from (f"part {part}" for part in (*stems, *gloss_grams))
        yield from (f"domain {grams.get_domain(gram)}" for gram in gloss_grams)
        for index, other in enumerate(morphemes):
            if index != target:
                yield f"beside {index < target} {bool(stems)} {other.gloss}"
        words, lemmas, pos = self.translation[:3]
        stem_forms = {normalize_form(stem) for stem in stems}
        rows = zip(words, lemmas, pos, strict=False)
        yield from {
            f"in translation {word_pos}"
            for word, lemma, word_pos in rows
            if {normalize_form(word), normalize_form(lemma)} & stem_forms
        }


@dataclass(frozen=True)
class TagClassifier:
    """Looks up the most frequent tag by form and gloss, then by form, else uses a regression."""

    known_tags: Mapping[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    feature_rows: Mapping[str, int] = field(default_factory=dict)
    """Each feature's row in `weights`, whose last row is the intercept."""
    weights: Floats = field(default_factory=lambda: np.zeros((1, 0)))

    @classmethod
    def fit(
        cls, examples: Sequence[tuple[TaggingInstance, str]], grams: GramList
    ) -> "TagClassifier":
        """Train on `examples`, each an instance and its tag.

        The regression counts each distinct key once, since unseen items resemble rare ones.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression

        keys = [instance.key for instance, _ in examples]
        known_tags = find_most_frequent_values(zip(keys, (tag for _, tag in examples), strict=True))
        tags = sorted(tag for tag, _ in Counter(known_tags.values()).most_common(_MAX_TAGS))
        known_tags |= find_most_frequent_values((instance.form, tag) for instance, tag in examples)
        if len(tags) < 2:
            return cls(known_tags, tags, {}, np.zeros((1, len(tags))))
        types = {
            key: instance
            for key, (instance, _) in zip(keys, examples, strict=True)
            if known_tags[key] in tags
        }
        vectorizer = DictVectorizer()
        table = vectorizer.fit_transform(
            dict.fromkeys(instance.iter_features(grams), 1) for instance in types.values()
        )
        model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=_MAX_ITERATIONS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(table, [tags.index(known_tags[key]) for key in types])
        weights = np.vstack([model.coef_.T, model.intercept_])
        if len(tags) == 2:
            weights = np.hstack([-weights, weights])
        selected = np.flatnonzero(np.abs(weights[:-1]).max(axis=1) > _MIN_WEIGHT).tolist()
        rows = {vectorizer.feature_names_[column]: row for row, column in enumerate(selected)}
        return cls(known_tags, tags, rows, weights[[*selected, -1]].astype(np.float16))

    def predict_tag(self, instance: TaggingInstance, grams: GramList) -> str:
        """Return the tag of `instance`, or "" if the corpus has no tags at this level."""
        if (
            tag := self.known_tags.get(instance.key) or self.known_tags.get(instance.form)
        ) or not self.tags:
            return tag or ""
        rows = {
            self.feature_rows[feature]
            for feature in instance.iter_features(grams)
            if feature in self.feature_rows
        }
        return self.tags[int(self.weights[[*sorted(rows), -1]].sum(axis=0, dtype=float).argmax())]


@dataclass(frozen=True)
class Tagger:
    """The classifiers for morphemes and for words. Either is empty if the corpus lacks its tags."""

    morphemes: TagClassifier = field(default_factory=TagClassifier)
    words: TagClassifier = field(default_factory=TagClassifier)
    has_morphemes_on_line: bool = True
    """Whether a record's `pos` line has one tag per morpheme, and not one per word."""

    @classmethod
    def fit(cls, corpus: Sequence[tuple[IGT, Translation]], grams: GramList) -> "Tagger":
        """Train on `corpus`: records without guesses, each with its parsed translation."""
        if not any(record.pos or record.details for record, _ in corpus):
            return cls()
        is_by_morpheme = _has_morphemes_on_line([record for record, _ in corpus])
        min_count = _MIN_TAGGED_RATIO * sum(
            word.is_glossed for record, _ in corpus for word in record.words
        )
        examples = list(_iter_examples(corpus, is_by_morpheme))
        morpheme_examples = [
            example for example in examples if example[0].morpheme_index is not None
        ]
        word_examples = [example for example in examples if example[0].morpheme_index is None]
        fitted = (
            TagClassifier.fit(subset, grams)
            if subset and len(subset) >= min_count
            else TagClassifier()
            for subset in (morpheme_examples, word_examples)
        )
        return cls(next(fitted), next(fitted), is_by_morpheme)

    def __bool__(self) -> bool:
        return bool(self.morphemes.known_tags or self.words.known_tags)

    def with_corrections(self, records: Sequence[IGT]) -> "Tagger":
        """Return a copy whose known tags include the manual tags in `records`."""
        corpus = [(record, Translation()) for record in records]
        # One-morpheme words fit either type of `pos` line, so both classifiers get their tags.
        line_types = (
            [_has_morphemes_on_line(records)] if _count_line_types(records) else [True, False]
        )
        examples = [
            example for line_type in line_types for example in _iter_examples(corpus, line_type)
        ]
        morphemes, words = (
            TagClassifier(
                {
                    instance.key: tag
                    for instance, tag in examples
                    if (instance.morpheme_index is None) == is_for_words
                }
            )
            for is_for_words in (False, True)
        )
        return self.with_known_tags(Tagger(morphemes, words, _has_morphemes_on_line(records)))

    def with_known_tags(self, other: "Tagger") -> "Tagger":
        """Return this tagger with `other`'s known tags overriding its own, or `other` if empty."""
        if not (self and other):
            return self or other

        def merge_tags(base: TagClassifier, new: TagClassifier) -> TagClassifier:
            return (
                replace(base, known_tags={**base.known_tags, **new.known_tags})
                if base.known_tags
                else base
            )

        morphemes = merge_tags(self.morphemes, other.morphemes)
        words = merge_tags(self.words, other.words)
        return replace(self, morphemes=morphemes, words=words)

    def predict_tags(
        self, word: Word, translation: Translation, grams: GramList
    ) -> tuple[list[str], str]:
        """Return the tag of each morpheme of `word`, and the word's tag. Any may be empty."""
        tags = [
            self.morphemes.predict_tag(TaggingInstance(word, index, translation), grams)
            if morpheme.gloss
            else ""
            for index, morpheme in enumerate(word.morphemes)
        ]
        return tags, self.words.predict_tag(TaggingInstance(word, None, translation, tags), grams)

    def to_dict(self) -> dict[str, Any]:
        """Serialize the tagger to plain data and arrays."""
        return {
            "morphemes": export_fields(self.morphemes, _CLASSIFIER_KEYS),
            "words": export_fields(self.words, _CLASSIFIER_KEYS),
            "has_morphemes_on_line": self.has_morphemes_on_line,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Tagger":
        """Deserialize the output of `to_dict`. Empty `data` gives a tagger that tags nothing."""
        morphemes, words = (
            TagClassifier(**import_fields(data.get(name, {}), _CLASSIFIER_KEYS))
            for name in ("morphemes", "words")
        )
        return cls(morphemes, words, data.get("has_morphemes_on_line", True))


def _has_morphemes_on_line(records: Sequence[IGT]) -> bool:
    votes = _count_line_types(records)
    return votes[True] >= votes[False]


def _count_line_types(records: Sequence[IGT]) -> Counter[bool]:
    """Count tagged multi-morpheme words by whether they have one tag per morpheme."""
    return Counter(
        split_pos_tag(word, tag.text) is not None
        for record in records
        for word, tag in zip(
            record.words, (record.pos and get_pos_tags(record)) or (), strict=False
        )
        if tag.text and len(word.morphemes) > 1
    )


def _iter_examples(
    corpus: Iterable[tuple[IGT, Translation]], is_by_morpheme: bool
) -> Iterator[tuple[TaggingInstance, str]]:
    """Yield (instance, tag) for each tagged morpheme and word of `corpus`.

    The `pos` line takes precedence over the details, which may spell a tag differently.
    """
    for record, translation in corpus:
        tags = get_pos_tags(record) if record.pos else None
        for index, word in enumerate(record.words if tags or record.details else ()):
            if word.guessed or word.punctuation:
                continue
            details, line_tag = (
                get_word_details(word, record.details),
                tags[index].text if tags else "",
            )
            morpheme_tags = (is_by_morpheme and split_pos_tag(word, line_tag)) or [
                get_item_text(morpheme.items, "msa") for morpheme in details.morphemes
            ]
            for morpheme_index, tag in enumerate(morpheme_tags):
                if tag:
                    yield TaggingInstance(word, morpheme_index, translation), tag
            word_tag = get_item_text(details.items, "pos")
            if not is_by_morpheme and to_single_gloss(word_tag) != line_tag:
                word_tag = line_tag
            if word_tag:
                yield TaggingInstance(word, None, translation, morpheme_tags), word_tag


@dataclass(frozen=True)
class MetadataAnnotator:
    """Predicts details and parts of speech. Falsy if its corpus had only morphemes and glosses."""

    memory: MetadataIndex = field(default_factory=MetadataIndex)
    tagger: Tagger = field(default_factory=Tagger)

    @classmethod
    def fit(cls, corpus: Sequence[tuple[IGT, Translation]], grams: GramList) -> "MetadataAnnotator":
        """Train on `corpus`: records without guesses, each with its parsed translation."""
        return cls(MetadataIndex.learn(record for record, _ in corpus), Tagger.fit(corpus, grams))

    def __bool__(self) -> bool:
        return bool(self.memory or self.tagger)

    def with_corrections(self, records: Sequence[IGT]) -> "MetadataAnnotator":
        """Return a copy updated with the manual details and tags in `records`."""
        return MetadataAnnotator(
            MetadataIndex.learn(records).with_fallback(self.memory),
            self.tagger.with_corrections(records),
        )

    def overlay_on(self, base: "MetadataAnnotator") -> "MetadataAnnotator":
        """Return `base` with this annotator's details and known tags taking precedence."""
        if not self:
            return base
        return MetadataAnnotator(
            self.memory.with_fallback(base.memory), base.tagger.with_known_tags(self.tagger)
        )

    def annotate_record(self, record: IGT, translation: Translation, grams: GramList) -> IGT:
        """Return `record` with details for its glossed words, and a guess for each missing tag."""
        old_tags = get_pos_tags(record)
        word_details, tags = [], []
        for word, tag in zip(record.words, old_tags or [Tag()] * len(record.words), strict=True):
            details = self.memory.complete_details(word, record.details)
            if word.is_glossed and self.tagger:
                details, guess = self._tag_word(word, details, tag, translation, grams)
                tag = tag if tag.text or not guess else Tag(guess, AnnotationStatus.GUESS)
            word_details.append((word, details))
            tags.append(tag)
        languages = (record.details and record.details.languages) or self.memory.languages
        record = replace(record, details=Details.from_words(word_details, languages))
        return record if old_tags is None or tags == old_tags else with_tags(record, tags)

    def _tag_word(
        self,
        word: Word,
        details: WordDetails,
        line_tag: Tag,
        translation: Translation,
        grams: GramList,
    ) -> tuple[WordDetails, str]:
        """Return `details` with their missing tags added, and the text for the `pos` line.

        An item has no status, so a guessed tag is added only to a guessed morpheme or word.
        `line_tag` is the word's tag on the record's `pos` line.
        """
        guesses, word_tag = self.tagger.predict_tags(word, translation, grams)
        is_by_morpheme = self.tagger.has_morphemes_on_line
        line_tags = split_pos_tag(word, line_tag.text) if line_tag.text and is_by_morpheme else None
        guesses = line_tags or guesses
        is_manual = bool(line_tags) and not line_tag.status
        morphemes = tuple(
            morpheme_details._replace(items=_add_missing_item(morpheme_details.items, "msa", guess))
            if is_manual or morpheme.guessed
            else morpheme_details
            for morpheme_details, morpheme, guess in zip(
                details.morphemes, word.morphemes, guesses, strict=True
            )
        )
        is_guess = word.guessed or all(
            morpheme.guessed for morpheme in word.morphemes if morpheme.gloss
        )
        details = WordDetails(
            _add_missing_item(details.items, "pos", word_tag if is_guess else ""), morphemes
        )
        return details, join_pos_tags(word, guesses) if is_by_morpheme else to_single_gloss(
            word_tag
        )

    def to_dict(self) -> dict[str, Any]:
        """Serialize the annotator to plain data and arrays, or to {} if it is empty."""
        return {"memory": self.memory.to_dict(), "tagger": self.tagger.to_dict()} if self else {}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "MetadataAnnotator":
        """Deserialize the output of `to_dict`."""
        return cls(
            MetadataIndex.from_dict(data.get("memory", {})),
            Tagger.from_dict(data.get("tagger", {})),
        )


def _add_missing_item(items: tuple[Item, ...], kind: str, text: str) -> tuple[Item, ...]:
    """Return `items` plus an item of `kind` with `text`, unless one exists or `text` is empty."""
    return (*items, Item(kind, "", text)) if text and not get_item_text(items, kind) else items
