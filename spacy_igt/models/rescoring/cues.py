"""Cues: translation terms associated with a morpheme or a gloss, such as `not` for NEG."""

from typing import Any, NamedTuple

import numpy as np

from ..crf.arrays import Floats, Hashes, Ints, compute_offsets, expand_ranges
from ..crf.hashing import hash_columns
from ..shared_features import TranslationWords
from ..stored_keys import KeyTable, export_fields, import_fields

_STORED_KEYS: KeyTable = {
    "keys": "keys",
    "terms": "terms",
    "present": "present",
    "absent": "absent",
}
_MAX_CUES_PER_KEY = 3
# A pseudo-count, in sentences, that smooths P(term | key) towards P(term).
_SMOOTHING = 3.0
# The log-likelihood, in nats, that a cue must gain on the training translations.
_MIN_GAIN = 4.0
# Longer translations are skipped: they contain every cue, and their pairs dominate the run time.
_MAX_TERMS = 150


class Cues(NamedTuple):
    """One row per (key, term) pair, sorted by key. A term is a translation word, lemma or tag."""

    keys: Hashes = np.zeros(0, np.uint64)
    terms: Hashes = np.zeros(0, np.uint64)
    present: Floats = np.zeros(0)
    """log(P(term | key) / P(term)), which is positive."""
    absent: Floats = np.zeros(0)
    """log(P(no term | key) / P(no term)), which is negative."""

    @classmethod
    def from_occurrences(cls, keys: Hashes, sentence_ids: Ints, words: TranslationWords) -> "Cues":
        """Select the most informative translation terms for each distinct key.

        keys, sentence_ids: The hash and the sentence index of each occurrence.
        words: The translations of those sentences.
        """
        terms, term_sentences = _deduplicate_by_sentence(*_list_terms(words))
        sizes = np.bincount(term_sentences, minlength=len(words.starts) - 1)
        is_usable = (sizes > 0) & (sizes <= _MAX_TERMS)
        keys, sentence_ids = _deduplicate_by_sentence(
            keys[is_usable[sentence_ids]], sentence_ids[is_usable[sentence_ids]]
        )
        unique_keys, key, key_counts = np.unique(keys, return_inverse=True, return_counts=True)
        unique_terms, term, term_counts = np.unique(terms, return_inverse=True, return_counts=True)
        starts = compute_offsets(sizes)
        row, term_row = expand_ranges(starts[sentence_ids], starts[sentence_ids + 1])
        pairs, joint_count = np.unique(
            key[row] * len(unique_terms) + term[term_row], return_counts=True
        )
        key, term = np.divmod(pairs[joint_count > 1], max(len(unique_terms), 1))
        joint_count, key_count = joint_count[joint_count > 1], key_counts[key]
        marginal = term_counts[term] / (np.count_nonzero(sizes) + 1)
        conditional = (joint_count + _SMOOTHING * marginal) / (key_count + _SMOOTHING)
        present, absent = np.log(conditional / marginal), np.log((1 - conditional) / (1 - marginal))
        gain = (joint_count * present + (key_count - joint_count) * absent) * (present > 0)
        order = np.lexsort((-gain, key))
        rank = np.arange(len(order)) - key[order].searchsorted(key[order])
        selected = order[(rank < _MAX_CUES_PER_KEY) & (gain[order] >= _MIN_GAIN)]
        return cls(
            unique_keys[key[selected]],
            unique_terms[term[selected]],
            present[selected],
            absent[selected],
        )

    def score_keys(
        self, keys: Hashes, sentence_ids: Ints, words: TranslationWords
    ) -> tuple[Floats, Floats]:
        """Return the evidence for and against each of `keys`, as two non-negative arrays.

        sentence_ids: For each key, the index of its sentence's translation in `words`.
        """
        row, cue = expand_ranges(
            self.keys.searchsorted(keys), self.keys.searchsorted(keys, "right")
        )
        observed = np.sort(np.append(hash_columns("term", *_list_terms(words)), ~np.uint64(0)))
        expected = hash_columns("term", self.terms[cue], sentence_ids[row])
        is_present = observed[observed.searchsorted(expected)] == expected
        is_absent = ~is_present & (np.diff(words.starts) > 0)[sentence_ids[row]]
        weights = self.present[cue] * is_present, -self.absent[cue] * is_absent
        support, opposition = (
            np.bincount(row, column, len(keys)).astype(float) for column in weights
        )
        return support, opposition

    def to_dict(self) -> dict[str, Any]:
        """Serialize the cues to a dict of arrays."""
        return export_fields(self, _STORED_KEYS)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Cues":
        """Deserialize the output of `to_dict`."""
        return cls(**import_fields(data, _STORED_KEYS))


def _list_terms(words: TranslationWords) -> tuple[Hashes, Ints]:
    """Return the hashes of all words, lemmas and tags, and the sentence index of each."""
    return np.concatenate([words.word, words.lemma, words.tag]), np.tile(words.sentence, 3)


def _deduplicate_by_sentence(keys: Hashes, sentence_ids: Ints) -> tuple[Hashes, Ints]:
    """Return the distinct (key, sentence index) pairs as two arrays, sorted by sentence."""
    indices = np.unique(hash_columns("once", keys, sentence_ids), return_index=True)[1]
    indices = indices[sentence_ids[indices].argsort(kind="stable")]
    return keys[indices], sentence_ids[indices]
