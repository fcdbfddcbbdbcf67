"""Matching candidate glosses against the words of the translation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..crf.arrays import Floats, Ints
from ..crf.counts import CountView
from ..crf.hashing import hash_columns
from ..inputs import Vectors, normalize_rows
from ..shared_features import TranslationWords
from .batch import MorphemeTable
from .candidates import Candidates
from .lexicon import Lexicon


class TranslationMatches:
    """Match scores, with one row per candidate. They are 0 without a stem or a translation.

    The fit of a candidate and a word is 1 for an exact stem match, and otherwise derived from their
    Dice coefficient or vector similarity. A word's competing weight is its fit to the other
    morphemes' candidates, weighted by their count ratios.

    dice, similarity: The maximum over the translation words.
    discounted_fit: The maximum fit, after discounting each word by its competing weight.
    competing_weight, distance: The best word's competing weight and relative distance.
    max_competing_weight: The maximum over the exactly matching words, capped at 1.
    lemma_count: The training count of the best word's lemma.
    """

    def __init__(
        self,
        morphemes: MorphemeTable,
        words: TranslationWords,
        candidates: Candidates,
        lexicon: Lexicon,
        counts: CountView,
        vectors: Vectors,
    ) -> None:
        from .matching_kernel import (
            CooccurrenceTables,
            GlossColumns,
            TokenColumns,
            match_candidates,
        )

        group = morphemes.group[morphemes.sentence]
        word_group = morphemes.group[words.sentence]
        lemma_count = counts.get_counts(hash_columns("lemma", words.lemma), word_group)
        stems = self.stems = [lexicon.main_stem[gloss] for gloss in candidates.distinct_glosses]
        """The main stem of each of `candidates.distinct_glosses`."""
        spellings = {
            spelling: row for row, spelling in enumerate(dict.fromkeys(stems + words.lemmas))
        }
        rows = np.fromiter(map(spellings.__getitem__, stems + words.lemmas), np.int64)
        table = vectors(list(spellings)) if words.lemmas else np.zeros((1, 1))
        if words.encodings is not None:
            table, rows[len(stems) :] = _append_contextual_vectors(
                table, rows[len(stems) :], words.encodings
            )
        glosses = GlossColumns(
            candidates.starts,
            *words.get_window(morphemes.sentence, morphemes.relative_position),
            morphemes.relative_position,
            group,
            candidates.position,
            candidates.gloss,
            candidates.stems,
            candidates.stem_count,
            candidates.count_ratio,
            counts.get_counts(hash_columns("stem", candidates.gloss), group[candidates.position]),
            rows[candidates.gloss_index],
        )
        tokens = TokenColumns(
            words.word,
            words.lemma,
            words.is_word,
            words.is_content,
            words.relative_position,
            lemma_count,
            rows[len(stems) :],
        )
        pairs = CooccurrenceTables(
            counts.trained.table, counts.corrections.table, counts.held_out.table
        )
        results = match_candidates(glosses, tokens, pairs, np.ascontiguousarray(table, np.float32))
        self.stem_coverage = results[0]
        """The fraction of the candidate's stems that occur in the translation."""
        self.dice, self.similarity, self.discounted_fit = results[1:4]
        self.word = results[4].astype(np.int64)
        """The row of the translation word that fits best, or -1."""
        self.competing_weight, self.distance, self.max_competing_weight = results[5:]
        self._word, self._has_word = np.maximum(self.word, 0), self.word >= 0
        self.lemma_count = self.get_word_values(lemma_count)
        self.gloss_count = self.get_word_values(
            counts.get_counts(hash_columns("lemma as gloss", words.lemma), word_group)
        )
        """The number of sentences in which the best word was the stem of a gloss."""

    def get_word_values(self, column: NDArray[Any]) -> NDArray[Any]:
        """Return a `column` of `TranslationWords` at each candidate's best word, or 0 if none."""
        if not len(column):
            return np.zeros(len(self.word), column.dtype)
        return column[self._word] * self._has_word


def _append_contextual_vectors(
    table: Floats, lemma_rows: Ints, encodings: Floats
) -> tuple[Floats, Ints]:
    """Append a row per token to `table`: its lemma's vector, ending in its contextual encoding.

    Return the normalized table, and the indices of the new rows.
    """
    tokens = table[lemma_rows]
    tokens[:, -encodings.shape[1] :] = encodings
    return normalize_rows(np.concatenate([table, tokens])), len(table) + np.arange(len(tokens))
