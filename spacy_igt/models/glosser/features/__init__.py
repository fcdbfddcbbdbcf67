"""The glosser's feature groups.

Candidate features do not depend on the identity of the gloss, so they generalize to unseen glosses
and other languages. Context features describe a morpheme's surroundings, and are crossed with each
of its candidates.
"""

from collections.abc import Callable, Collection, Mapping

from ...crf.arrays import Features
from ...crf.features import FeatureBuilder
from . import context, counts, new_glosses, translation
from .inputs import CANDIDATE_FEATURE_SCALE, FeatureInputs

FeatureGroup = Callable[[FeatureBuilder, FeatureInputs], None]

CANDIDATE_GROUPS: Mapping[str, FeatureGroup] = {
    "counts": counts.add_count_features,
    "sources": new_glosses.add_source_features,
    "spelling": new_glosses.add_spelling_features,
    "translation": translation.add_translation_features,
    "neighbours": translation.add_neighbour_features,
    "new glosses": new_glosses.add_new_gloss_features,
    "open classes": new_glosses.add_open_class_features,
}
CONTEXT_GROUPS: Mapping[str, FeatureGroup] = {
    "word": context.add_word_features,
    "nearby forms": context.add_nearby_forms,
    "nearby glosses": context.add_nearby_glosses,
    "bare stems": context.add_bare_stems,
    "bags": context.add_bag_features,
    "syntax": context.add_syntax_features,
    "encoding": context.add_encoding_features,
}
GLOSSER_GROUPS = (*CANDIDATE_GROUPS, *CONTEXT_GROUPS)


def build_candidate_features(inputs: FeatureInputs, groups: Collection[str]) -> Features:
    """Build one feature row per candidate, from the CANDIDATE_GROUPS named in `groups`."""
    builder = FeatureBuilder(
        inputs.is_ambiguous[inputs.candidates.position], CANDIDATE_FEATURE_SCALE
    )
    return _build_features(builder, inputs, CANDIDATE_GROUPS, groups)


def build_context_features(inputs: FeatureInputs, groups: Collection[str]) -> Features:
    """Build one feature row per morpheme, from the CONTEXT_GROUPS named in `groups`."""
    return _build_features(FeatureBuilder(inputs.is_ambiguous), inputs, CONTEXT_GROUPS, groups)


def _build_features(
    builder: FeatureBuilder,
    inputs: FeatureInputs,
    available: Mapping[str, FeatureGroup],
    groups: Collection[str],
) -> Features:
    for name, add_features in available.items():
        if name in groups:
            add_features(builder, inputs)
    return builder.build()
