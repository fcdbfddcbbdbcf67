"""The vocabulary of the training corpus, and the lookup baseline that scores are compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..record.conventions import Conventions
from ..record.conventions.alphabet import unescape_letters
from ..record.igt import IGT
from ..record.leipzig import (
    SEGMENT_PATTERN,
    is_punctuation,
    normalize_form,
    replace_words,
    split_punctuation,
    to_single_gloss,
)
from ..record.wordforms import get_wordforms, make_sentence_key
from ..util.collections import find_most_frequent_values
from .crf.hashing import hash_string


@dataclass(frozen=True)
class TrainingVocabulary:
    """The morphemes, words and sentences of a training corpus."""

    glosses: dict[str, str] = field(default_factory=dict)
    """The most frequent gloss of each normalized morpheme."""
    segmentations: dict[str, str] = field(default_factory=dict)
    """The most frequent segmentation of each normalized surface word."""
    sentence_hashes: set[int] = field(default_factory=set)
    conventions: Conventions = field(default_factory=Conventions)

    @classmethod
    def from_records(cls, records: Sequence[IGT], conventions: Conventions) -> "TrainingVocabulary":
        """Collect the vocabulary of `records`, which come from `conventions.for_training`."""
        morphemes = (
            morpheme for record in records for word in record.words for morpheme in word.morphemes
        )
        return cls(
            find_most_frequent_values(
                (normalize_form(morpheme.form), morpheme.gloss)
                for morpheme in morphemes
                if morpheme.gloss
            ),
            find_most_frequent_values(
                (
                    normalize_form(split_punctuation(surface_form)[1]),
                    split_punctuation(word.form)[1],
                )
                for record in records
                for word, surface_form in zip(record.words, get_wordforms(record), strict=True)
                if not word.guessed and not word.punctuation
            ),
            {hash_string(make_sentence_key(record)) for record in records if record.is_glossed},
            conventions,
        )

    def to_dict(self) -> dict[str, Any]:
        """Serialize the vocabulary, except `conventions`, to plain data."""
        tables = {"glosses": self.glosses, "segmentations": self.segmentations}
        return {**tables, "sentences": sorted(self.sentence_hashes)}

    @classmethod
    def from_dict(cls, data: dict[str, Any], conventions: Conventions) -> "TrainingVocabulary":
        """Deserialize the output of `to_dict`, and attach `conventions`."""
        return cls(data["glosses"], data["segmentations"], set(data["sentences"]), conventions)

    def has_morpheme(self, form: str) -> bool:
        """Return whether `form` was glossed in training. It may include attached punctuation."""
        return self.conventions.alphabet.make_key(form) in self.glosses

    def has_sentence(self, record: IGT) -> bool:
        """Return whether a training sentence has the same morphemes as `record`."""
        return (
            hash_string(make_sentence_key(self.conventions.encode_training_record(record)))
            in self.sentence_hashes
        )

    def is_morpheme_line(self, line: str) -> bool:
        """Return whether `line` is already segmented, and not raw text with a hyphenated name."""
        words = self.conventions.find_segmented_words(line)
        segmented_score = sum(map(self._score_segmented_word, words))
        if not segmented_score:
            return False
        keys = (
            self.conventions.alphabet.make_key(word) for word in line.split() if word not in words
        )
        unsegmented_count = sum(
            len(SEGMENT_PATTERN.findall(self.segmentations.get(key, ""))) > 1 for key in keys
        )
        return segmented_score >= unsegmented_count

    def _score_segmented_word(self, word: str) -> float:
        """Score a `word` that contains separators: 0 for a name, 1 for a known affix, else 0.5."""
        first, *others = SEGMENT_PATTERN.findall(word) or [word]
        if not others or any(
            self.has_morpheme(segment) and not segment.istitle() for segment in others
        ):
            return 1
        if split_punctuation(first)[1][0].isupper() and (self.glosses or others[0][0].isupper()):
            return 0 if others[0][0].isupper() or not self.has_morpheme(first) else 0.5
        return 0.5

    def gloss_by_lookup(self, record: IGT) -> IGT:
        """Return `record` with each morpheme's most frequent gloss, or its form if it is unseen.

        An unsegmented record first gets each word's most frequent segmentation.
        """
        conventions = self.conventions
        record = conventions.encode_record(record)
        if not record.is_segmented:
            words = [
                word if is_punctuation(word) else split_punctuation(word)[1]
                for word in (record.text or "").split()
            ]
            line = " ".join(self.segmentations.get(normalize_form(word), word) for word in words)
            record = replace(record, morphemes=line)
        draft = conventions.add_gloss_placeholders(record)
        edits = (
            (
                word.column,
                word.with_glosses(
                    [
                        self.glosses.get(
                            normalize_form(morpheme.form), to_single_gloss(morpheme.form)
                        )
                        for morpheme in word.morphemes
                    ]
                ),
            )
            for word in draft.words
            if word.column is not None and not word.punctuation
        )
        glosses = unescape_letters(replace_words(draft.glosses or "", edits))
        return replace(draft, morphemes=unescape_letters(draft.morphemes or ""), glosses=glosses)
