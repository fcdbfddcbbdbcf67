"""Building the glosser's CRF lattice from a batch of sentences."""

from collections.abc import Collection

import numpy as np

from ..crf.arrays import Lattice, truncate_hashes
from ..crf.hashing import hash_columns
from ..shared_features import compute_duplicate_bonus
from .features import build_candidate_features, build_context_features
from .features.inputs import FeatureInputs

_PRIOR_WEIGHT = 0.5
# The CRF has no weights for a user's new gloss, so its translation match gets this fixed weight.
_USER_GLOSS_MATCH_WEIGHT = 12.0


def build_gloss_lattice(inputs: FeatureInputs, groups: Collection[str]) -> Lattice:
    """Build the lattice of the candidates in `inputs`, with the feature groups in `groups`."""
    morphemes, candidates, matches = inputs.morphemes, inputs.candidates, inputs.matches
    is_content = matches.get_word_values(inputs.words.is_content)
    fit = matches.stem_coverage + matches.discounted_fit * is_content
    fit += _USER_GLOSS_MATCH_WEIGHT * matches.stem_coverage * candidates.is_user_only
    bonus = compute_duplicate_bonus(inputs.duplicate_count, candidates.position)
    return Lattice(
        sentence_starts=morphemes.sentence_starts,
        candidate_starts=candidates.starts,
        labels=truncate_hashes(
            candidates.gloss * inputs.is_known, candidates.gloss_class, inputs.category
        ),
        links=truncate_hashes(hash_columns("link", morphemes.morphemes_before == 0)).ravel(),
        context_features=build_context_features(inputs, groups),
        candidate_features=build_candidate_features(inputs, groups),
        priors=_PRIOR_WEIGHT * (np.log(candidates.count_ratio + 0.02) + fit) + bonus,
    )
