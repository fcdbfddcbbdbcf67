"""The arrays from which the glosser's features are computed."""

from functools import cached_property

import numpy as np

from ...crf.arrays import (
    Floats,
    Ints,
    compute_segment_argmax,
    get_segment_sizes,
    sort_segment_indices,
)
from ...crf.counts import CountView
from ...crf.hashing import hash_columns
from ...inputs import Vectors
from ..batch import Batch
from ..candidates import MAX_RARE_FREQUENCY, Candidates
from ..lexicon import Lexicon
from ..matching import TranslationMatches

# Scales the few candidate features to learn faster than the many context features, which overfit.
CANDIDATE_FEATURE_SCALE = 4.0
_FREQUENT = 3
_FIXED_ORDER_FREQUENCY = 5


class FeatureInputs:
    """A batch with its candidates. Arrays have one row per candidate unless noted otherwise."""

    def __init__(
        self,
        batch: Batch,
        candidates: Candidates,
        lexicon: Lexicon,
        counts: CountView,
        vectors: Vectors,
    ) -> None:
        _, morphemes, words = batch
        matches = TranslationMatches(morphemes, words, candidates, lexicon, counts, vectors)
        self.morphemes, self.words, self.counts = morphemes, words, counts
        self.candidates, self.matches = candidates, matches
        positions = candidates.position
        self.is_ambiguous = get_segment_sizes(candidates.starts) > 1
        """For each morpheme, whether it has more than one candidate."""
        self.is_seen = candidates.frequency > 0
        """For each morpheme, whether its frequency is above 0."""
        self.length = np.minimum(np.fromiter(map(len, morphemes.forms), np.int64), 8)
        """The length of each morpheme's form, capped at 8."""
        self.top_ranked = _select_top_candidates(candidates, matches)
        """For each morpheme, the candidate that its neighbours' features assume as its gloss."""
        self.is_attested = candidates.count > 0
        frequency = candidates.frequency[positions]
        self.familiarity = np.where(
            frequency > MAX_RARE_FREQUENCY, _FREQUENT, (frequency > 0) * 1 + self.is_attested
        )
        """0: unseen morpheme. 1, 2: rare one, with a new or an attested gloss. 3: frequent."""
        self.is_rare = self.familiarity < _FREQUENT
        capital = hash_columns("capital", morphemes.spelling.shape, morphemes.words_before == 0)
        self.capital = capital[positions]
        group = morphemes.group[morphemes.sentence][positions]
        self.gloss_count = counts.get_counts(hash_columns("gloss", candidates.gloss), group)
        self.duplicate_count = counts.get_counts(
            hash_columns("glossed", morphemes.duplicate_key[positions], candidates.gloss), group
        )
        """How often it was the gloss at this position in duplicates of this sentence."""
        self.is_known = (self.gloss_count > 0) | morphemes.is_punctuation[positions]
        """False for a gloss unseen in training, which has no weights and no category."""
        category = np.where(self.is_known, candidates.category, matches.get_word_values(words.pos))
        has_stem = candidates.stem_count > 0
        self.category = np.where(
            has_stem, hash_columns("category", category), candidates.gloss_class
        )

    @cached_property
    def frequent_rows(self) -> Ints:
        """The ambiguous, frequent morphemes. Rare ones would overfit the wider context features."""
        return np.flatnonzero(self.is_ambiguous & (self.candidates.frequency > MAX_RARE_FREQUENCY))

    @cached_property
    def stem_matches(self) -> tuple[Ints, Ints]:
        """The `frequent_rows` whose word's stem matches a translation word, and that word's row."""
        matches, top_ranked = self.matches, self.top_ranked
        match = matches.word[top_ranked]
        is_content = matches.get_word_values(self.words.is_content)[top_ranked]
        score = (match >= 0) * (1 + matches.stem_coverage[top_ranked] + is_content)
        stem_match = match[compute_segment_argmax(score, self.morphemes.word_starts)][
            self.morphemes.word
        ]
        rows = self.frequent_rows[stem_match[self.frequent_rows] >= 0]
        return rows, stem_match[rows]


def compute_log_band(counts: Ints | Floats, max_band: int) -> Ints:
    """Return floor(log2(counts + 1)), capped at `max_band`: 0 for 0, 1 for 1-2, 2 for 3-6."""
    return np.minimum(np.log2(counts + 1).astype(int), max_band)


def _select_top_candidates(candidates: Candidates, matches: TranslationMatches) -> Ints:
    """Return a heuristic best candidate for each morpheme, as context for its neighbours."""
    # Holding out a sentence can swap two glosses with close counts, which would leak its gold
    # gloss. So a frequent morpheme's glosses keep their order in the whole corpus.
    sorted_ratios = candidates.count_ratio[
        sort_segment_indices(candidates.count_ratio, candidates.starts)
    ]
    is_frequent = candidates.frequency[candidates.position] > _FIXED_ORDER_FREQUENCY
    ratio = np.where(is_frequent, sorted_ratios, candidates.count_ratio)
    return compute_segment_argmax(
        ratio * (1 + 3 * matches.stem_coverage) + 0.01 * candidates.form_similarity,
        candidates.starts,
    )
