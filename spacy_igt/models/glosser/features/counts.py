"""Candidate features from how often the morpheme had the gloss, alone and in each context."""

from collections.abc import Iterator

import numpy as np

from ...crf.arrays import Hashes, Ints
from ...crf.features import FeatureBuilder
from ...crf.hashing import hash_columns
from ..candidates import MAX_RARE_FREQUENCY
from ..occurrences import iter_affix_contexts, iter_form_contexts
from .inputs import FeatureInputs, compute_log_band


def add_count_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add the gloss's relative frequency for the morpheme, overall and in each context."""
    add, candidates, positions = features.add, inputs.candidates, inputs.candidates.position
    group = inputs.morphemes.group[inputs.morphemes.sentence][positions]
    log_ratio = np.log(np.where(inputs.is_attested, candidates.count_ratio, 1)) / 2
    add("attested", candidates.frequency_band[positions], inputs.is_attested)
    add("share", value=log_ratio)
    add("share by band", candidates.frequency_band[positions], value=log_ratio)
    add(
        "count",
        np.minimum(candidates.count, 5),
        np.minimum(candidates.frequency[positions], MAX_RARE_FREQUENCY + 1),
    )

    def count_in_contexts(contexts: Iterator[Hashes], rows: Ints) -> Ints:
        """Return how often each candidate in `rows` was the gloss in each of `contexts`."""
        keys = hash_columns(
            "glossed", np.array(list(contexts))[:, positions[rows]], candidates.gloss[rows]
        )
        groups = np.broadcast_to(group[rows], keys.shape)
        return inputs.counts.get_counts(keys.ravel(), groups).reshape(keys.shape)

    (rows,) = (inputs.is_attested & features.row_mask).nonzero()
    count = count_in_contexts(iter_form_contexts(inputs.morphemes), rows)
    cell = positions[rows] + len(inputs.morphemes) * np.arange(len(count))[:, None]
    total = np.bincount(cell.ravel(), count.ravel())[cell]
    ratios, absences = count / (total + 0.5), (count == 0) * np.log1p(total) / 2
    for index, (ratio, absence) in enumerate(zip(ratios, absences, strict=True)):
        add(f"share in {index}", value=ratio, rows=rows)
        add(f"never in {index}", value=absence, rows=rows)
    (rows,) = inputs.is_rare.nonzero()
    if len(rows):
        rare_counts = [
            inputs.gloss_count[rows],
            *count_in_contexts(iter_affix_contexts(inputs.morphemes), rows),
        ]
        for index, count in enumerate(rare_counts):
            add(
                f"stood in {index}", inputs.familiarity[rows], compute_log_band(count, 6), rows=rows
            )
