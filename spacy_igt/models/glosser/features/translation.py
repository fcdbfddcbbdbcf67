"""Candidate features from the match between a gloss and the translation."""

import numpy as np

from ...crf.arrays import get_segment_sizes
from ...crf.features import FeatureBuilder
from ..candidates.sources import CandidateSource
from .inputs import CANDIDATE_FEATURE_SCALE, FeatureInputs, compute_log_band

_INFLECTIONS = int(CandidateSource.LEMMA | CandidateSource.SURFACE)
_COMPETING_WEIGHT_BANDS = np.array([0.1, 0.3, 0.6, 0.9])


def add_translation_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add whether the gloss's stems are in the translation, and whether others compete for them."""
    add, matches, words = features.add, inputs.matches, inputs.words
    familiarity = inputs.familiarity
    positions, matched = inputs.candidates.position, matches.word >= 0
    translated = (get_segment_sizes(words.starts) > 0)[inputs.morphemes.sentence][positions]
    missing = translated & (inputs.candidates.stem_count > 0) & (matches.stem_coverage == 0)
    add("found", familiarity, value=matches.stem_coverage)
    add("all found", value=matches.stem_coverage == 1)
    add("missing", familiarity, value=missing)
    add("dice", familiarity, value=2 * matches.dice)
    add("similarity", familiarity, value=matches.similarity)
    add("similarity band", (8 * matches.similarity).astype(int), inputs.is_attested, value=missing)
    add("free fit", familiarity, value=matches.discounted_fit)
    add(
        "taken",
        familiarity,
        _COMPETING_WEIGHT_BANDS.searchsorted(matches.competing_weight, "right"),
        value=matched,
    )
    add("distance", familiarity, value=3 * matches.distance)
    add("commonness", familiarity, compute_log_band(matches.lemma_count, 12), value=matched)
    pos, is_rare_match = matches.get_word_values(words.pos), matched & inputs.is_rare
    inflection = inputs.candidates.sources & _INFLECTIONS
    add("pos", pos, familiarity, value=matched)
    add("tag and source", matches.get_word_values(words.tag), inflection, value=is_rare_match)
    add("pos and capital", pos, inputs.capital, value=is_rare_match)
    spelling = inputs.morphemes.spelling
    for name, letters in (("start", spelling.start), ("end", spelling.end)):
        add(
            f"pos and {name}",
            pos,
            letters[positions],
            value=is_rare_match / CANDIDATE_FEATURE_SCALE,
        )


def add_neighbour_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Relate the matched translation word to the morpheme's affixes and to its neighbours' matches.

    A stem's affixes signal its role, and adjacent words tend to be close in the translation too.
    """
    add, morphemes, words, matches = features.add, inputs.morphemes, inputs.words, inputs.matches
    rows = np.flatnonzero((matches.word >= 0) & features.row_mask)
    word, positions = matches.word[rows], inputs.candidates.position[rows]
    is_seen = inputs.candidates.frequency > 0
    gloss_class = inputs.candidates.gloss_class[inputs.top_ranked] * is_seen
    anchors = np.where(is_seen, matches.word[inputs.top_ranked] + 1, 0)
    anchors = np.maximum.reduceat(anchors, morphemes.word_starts[:-1])
    for side in (-1, 1):
        affix = morphemes.shift_in_word(gloss_class, side)[positions]
        for name, column in (("pos", words.pos), ("dep", words.dep), ("tag", words.tag)):
            add(
                f"{name} and affix {side}",
                column[word],
                affix,
                value=1 / CANDIDATE_FEATURE_SCALE,
                rows=rows,
            )
        neighbour = morphemes.shift_in_sentence(morphemes.form, side)[positions]
        add(
            f"pos and form {side}",
            words.pos[word],
            neighbour,
            value=inputs.is_rare[rows] / CANDIDATE_FEATURE_SCALE,
            rows=rows,
        )
        other = morphemes.shift_by_words(anchors, side)[positions] - 1
        head, other_head = words.head[word], words.head[other]
        relation = head == other, other_head == word, other_head == head
        add(
            f"offset {side}",
            np.minimum(np.maximum(word - other, -4), 4),
            value=0.5 * (other >= 0),
            rows=rows,
        )
        add(f"relation {side}", *relation, value=0.5 * (other >= 0), rows=rows)
