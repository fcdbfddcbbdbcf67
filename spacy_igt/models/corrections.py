"""The corrections and the user lexicon that a trained model applies without retraining."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..record.conventions import Conventions
from ..record.detail_memory import MetadataIndex
from ..record.details import Entry
from ..record.igt import IGT
from ..record.leipzig import (
    SEGMENT_PATTERN,
    SEPARATORS,
    UNAMBIGUOUS_SEPARATORS,
    Morpheme,
    is_punctuation,
    normalize_form,
    parse_word,
    to_nfc,
    to_single_form,
    to_single_gloss,
)
from ..util.collections import merge_mappings
from ..util.errors import AlignmentError, ModelError
from ..util.files import PathLike
from ..util.storage import deserialize_state, read_state_file, serialize_state, write_state_file
from .crf.counts import NO_COUNTS, Counts
from .crf.hashing import hash_string
from .enrichment import MetadataAnnotator
from .glosser.occurrences import count_occurrences
from .glosser.similar_forms import SimilarForms
from .inputs import LexiconConstraint, ParsedRecord, Sentence, make_training_sentence
from .segmenter.taught import SegmentationCorrections
from .stored_keys import KeyTable, export_fields, import_fields
from .vocabulary import TrainingVocabulary

_STORED_KEYS: KeyTable = {
    "glosses": "glosses",
    "forced": "forced",
    "corrections": "corrections",
    "latest_glosses": "latest",
}
_AFFIX_DELIMITER = "-"


@dataclass(frozen=True)
class UserLexicon:
    """Immutable gloss counts by key.

    A key is a normalized form: `ga` in any position, `-ga` as a suffix, `ni-` as a prefix.
    """

    glosses: Mapping[str, dict[str, int]] = field(default_factory=dict)
    forced: dict[str, str] = field(default_factory=dict)
    corrections: Mapping[int, str] = field(default_factory=dict)
    """The corrected gloss of each occurrence, by the hash of its sentence and morpheme index."""
    latest_glosses: dict[str, str] = field(default_factory=dict)
    """The most recent gloss of each form in the corrected sentences."""

    def with_morphemes(self, morphemes: Iterable[tuple[str, str, bool]]) -> "UserLexicon":
        """Return a copy with `morphemes` added. Each is (key, gloss, whether it is forced)."""
        glosses: dict[str, dict[str, int]] = {}
        forced = dict(self.forced)
        for key, gloss, is_forced in morphemes:
            counts = glosses.get(key) or self.glosses.get(key, {})
            glosses[key] = {**counts, gloss: counts.get(gloss, 1)}
            if is_forced:
                forced[key] = gloss
        return replace(self, glosses=merge_mappings(self.glosses, glosses), forced=forced)

    def with_sentences(self, sentences: Iterable[Sentence], weight: int) -> "UserLexicon":
        """Return a copy with the glosses of `sentences` added, each counted `weight` times."""
        glosses: dict[str, dict[str, int]] = {}
        corrections, latest = {}, dict(self.latest_glosses)
        for sentence in sentences:
            morphemes = [morpheme for word in sentence.words for morpheme in word.morphemes]
            for morpheme, occurrence in zip(morphemes, _hash_occurrences(sentence), strict=True):
                if gloss := morpheme.gloss and to_nfc(morpheme.gloss):
                    form = normalize_form(morpheme.form)
                    counts = dict(glosses.get(form) or self.glosses.get(form, {}))
                    count = counts.pop(gloss, 0) + weight
                    # The first key wins a tie: the latest correction, or else the first sense.
                    glosses[form] = {gloss: count, **counts}
                    corrections[occurrence] = latest[form] = gloss
        return UserLexicon(
            merge_mappings(self.glosses, glosses),
            self.forced,
            merge_mappings(self.corrections, corrections),
            latest,
        )

    def find_similar_glosses(self, forms: Iterable[str]) -> dict[str, list[tuple[str, float]]]:
        """Map `forms` to (latest gloss, similarity) for their most similar corrected morphemes."""
        forms = list(forms) if self.latest_glosses else []
        nearest = self._similar_forms.find_nearest(forms)
        return {
            form: [(self.latest_glosses[other], similarity) for other, similarity in nearest[form]]
            for form in forms
        }

    @cached_property
    def _similar_forms(self) -> SimilarForms:
        return SimilarForms(sorted(self.latest_glosses))

    def attach_constraints(self, sentence: Sentence) -> Sentence:
        """Return `sentence` with a constraint for each morpheme that is in this lexicon."""
        if not self.glosses:
            return sentence
        constraints = {}
        for index, (keys, occurrence) in enumerate(
            zip(_iter_lookup_keys(sentence), _hash_occurrences(sentence), strict=True)
        ):
            if matches := [key for key in keys if key in self.glosses]:
                glosses = [item for key in matches for item in self.glosses[key].items()]
                forced = next((self.forced[key] for key in matches if key in self.forced), None)
                constraints[index] = LexiconConstraint(
                    glosses, forced or self.corrections.get(occurrence)
                )
        return sentence._replace(constraints=constraints)

    def to_dict(self) -> dict[str, Any]:
        """Serialize the lexicon to plain data."""
        # Sorted, since insertion order would reveal the corrected sentences.
        tables = export_fields(self, _STORED_KEYS)
        return {key: sorted(table.items()) for key, table in tables.items()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "UserLexicon":
        """Deserialize the output of `to_dict`."""
        tables = {key: dict(items) for key, items in data.items()}
        return cls(**import_fields(tables, _STORED_KEYS))


def split_entry(entry: Entry) -> list[tuple[str, str]]:
    """Return (lexicon key, gloss) for each glossed morpheme of `entry`, which usually has one."""
    form, gloss = entry.form.strip(), to_nfc(entry.gloss).strip().strip(UNAMBIGUOUS_SEPARATORS)
    bare_form = form.strip(f"{SEPARATORS}<>‹› ")
    if not bare_form or is_punctuation(to_single_gloss(gloss)):
        return []
    if bare_form.isalpha():  # The common case. Parsing it would dominate the run time.
        key = normalize_form(bare_form)
    elif len(morphemes := _parse_morphemes(bare_form, gloss)) > 1:
        return [
            pair
            for morpheme in morphemes
            for pair in split_entry(Entry(morpheme.form, morpheme.gloss or ""))
        ]
    else:
        key = normalize_form(parse_word(to_single_form(bare_form), "X").morphemes[0].form)
    # A clitic is often written as a word, so `=` does not restrict the entry's position.
    if form[0] in "-<‹":
        key = _AFFIX_DELIMITER + key
    elif form[-1] == "-":
        key += _AFFIX_DELIMITER
    return [(key, to_single_gloss(gloss))]


def _parse_morphemes(form: str, gloss: str) -> tuple[Morpheme, ...]:
    """Return the morphemes of a single word, or () if `form` and `gloss` do not align as one."""
    try:
        return parse_word(form, gloss).morphemes if len(f"{form} {gloss}".split()) == 2 else ()
    except AlignmentError:
        return ()


def _iter_lookup_keys(sentence: Sentence) -> Iterator[list[str]]:
    """Yield the lexicon keys that match each morpheme of `sentence`, most specific first."""
    for word in sentence.words:
        for ordinal, morpheme in enumerate(word.morphemes, start=1):
            form = normalize_form(morpheme.form)
            is_followed = ordinal < len(word.morphemes) or word.form[-1] in SEPARATORS
            keys = [_AFFIX_DELIMITER + form] if morpheme.separator else []
            if is_followed:
                keys.append(form + _AFFIX_DELIMITER)
            yield [] if word.punctuation else [*keys, form]


def _hash_occurrences(sentence: Sentence) -> list[int]:
    """Hash each morpheme's index with the forms and the translation of `sentence`."""
    forms = [
        normalize_form(morpheme.form) for word in sentence.words for morpheme in word.morphemes
    ]
    sentence_hash = hash_string(
        f"{' '.join(forms)}\n{' '.join(sentence.translation.words).lower()}"
    )
    return [hash_string(f"{sentence_hash} {index}") for index in range(len(forms))]


CORRECTIONS_NAME = "igt_corrections"
"""The directory of the corrections in a saved model, and their name in `exclude`."""
# A correction counts as this many occurrences in training.
_CORRECTION_WEIGHT = 2


@dataclass(frozen=True, eq=False, repr=False)
class Corrections:
    """The lexicon entries and corrected sentences added to a model since it was trained.

    Instances are immutable. The `with_*` methods return new ones, so restoring an earlier instance
    undoes the later additions.
    """

    lexicon: UserLexicon = field(default_factory=UserLexicon)
    gloss_counts: Counts = NO_COUNTS
    segmentations: SegmentationCorrections = field(default_factory=SegmentationCorrections)
    morphemes: frozenset[str] = frozenset()
    """The lexicons' morphemes, if the corpus uses punctuation characters as letters. They tell
    those letters from real punctuation."""
    alphabet_signature: str | None = None
    """Identifies the alphabet in which the forms are encoded. None if nothing was added."""
    lexicon_metadata: MetadataIndex = field(default_factory=MetadataIndex)
    """The details from the lexicons, used only where the corpus has none."""
    annotator: MetadataAnnotator = field(default_factory=MetadataAnnotator)
    """The details and parts of speech from the corrected sentences."""

    def with_entries(self, entries: Iterable[Entry], conventions: Conventions) -> "Corrections":
        """Return a copy with the lexicon `entries` added, encoded according to `conventions`."""
        alphabet, entries = conventions.alphabet, list(entries)
        metadata = self.lexicon_metadata.with_fallback(MetadataIndex.from_entries(entries))
        entries = [entry._replace(form=alphabet.encode_form(entry.form)) for entry in entries]
        keyed = [(*pair, entry.forced) for entry in entries for pair in split_entry(entry)]
        glossed = [(key.strip("-"), gloss) for key, gloss, _ in keyed]
        morphemes = self.morphemes
        if alphabet.letters:
            morphemes |= {
                normalize_form(segment)
                for entry in entries
                for segment in SEGMENT_PATTERN.findall(entry.form)
            }
        return replace(
            self,
            lexicon=self.lexicon.with_morphemes(keyed),
            segmentations=self.segmentations.with_morphemes(glossed, conventions.grams),
            morphemes=morphemes,
            lexicon_metadata=metadata,
            alphabet_signature=_get_alphabet_signature(conventions),
        )

    def with_sentences(
        self, corpus: Sequence[ParsedRecord], vocabulary: TrainingVocabulary
    ) -> "Corrections":
        """Return a copy with the corrected sentences of `corpus` added.

        vocabulary: The training vocabulary of the model that is being corrected.
        """
        conventions, word_count = vocabulary.conventions, len(vocabulary.segmentations)
        sentences, grams = [make_training_sentence(*parsed) for parsed in corpus], conventions.grams
        return replace(
            self,
            lexicon=self.lexicon.with_sentences(sentences, _CORRECTION_WEIGHT),
            gloss_counts=self.gloss_counts
            + count_occurrences(sentences, grams, _CORRECTION_WEIGHT),
            segmentations=self.segmentations.with_sentences(
                corpus, grams, _CORRECTION_WEIGHT, word_count
            ),
            alphabet_signature=_get_alphabet_signature(conventions),
        )

    def with_metadata(self, manual_records: Sequence[IGT]) -> "Corrections":
        """Return these corrections plus the details and parts of speech in `manual_records`."""
        annotated = [
            record
            for record in manual_records
            if (record.pos or record.details) and not record.problem
        ]
        return (
            replace(self, annotator=self.annotator.with_corrections(annotated))
            if annotated
            else self
        )

    def check_alphabet(self, conventions: Conventions) -> None:
        """Raise ModelError if the forms were encoded with another alphabet than `conventions`'."""
        expected = _get_alphabet_signature(conventions)
        if self.alphabet_signature not in (None, expected):
            raise ModelError(
                "These corrections were made for a model with other letters or apostrophes: "
                f"expected {expected!r}, but got {self.alphabet_signature!r}. "
                "Add the lexicons and the corrected sentences to this model directly."
            )

    def to_dict(self) -> dict[str, Any]:
        """Serialize the corrections to plain data and arrays."""
        return {
            "lexicon": self.lexicon.to_dict(),
            "gloss_counts": self.gloss_counts.to_dict(),
            "segmentations": self.segmentations.to_dict(),
            "morphemes": sorted(self.morphemes),
            "letters": self.alphabet_signature,
            "listed": self.lexicon_metadata.to_dict(),
            "described": self.annotator.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Corrections":
        """Deserialize the output of `to_dict`."""
        return cls(
            UserLexicon.from_dict(data["lexicon"]),
            Counts.from_dict(data["gloss_counts"]),
            SegmentationCorrections.from_dict(data["segmentations"]),
            frozenset(data["morphemes"]),
            data["letters"],
            MetadataIndex.from_dict(data.get("listed", {})),
            MetadataAnnotator.from_dict(data.get("described", {})),
        )

    def to_disk(self, directory: PathLike) -> None:
        """Save the corrections to `directory`, without the model."""
        write_state_file(Path(directory), serialize_state(self.to_dict()))

    @classmethod
    def from_disk(cls, directory: PathLike) -> "Corrections":
        """Return the corrections that `to_disk` saved in `directory`."""
        return deserialize_state(read_state_file(Path(directory))).load(cls.from_dict)


def _get_alphabet_signature(conventions: Conventions) -> str:
    alphabet = conventions.alphabet
    return " ".join([alphabet.letters, *map("".join, sorted(alphabet.apostrophes.items()))])
