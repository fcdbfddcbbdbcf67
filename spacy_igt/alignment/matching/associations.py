"""Corpus statistics: glosses and translation words that co-occur among the unmatched ones."""

from collections import Counter
from collections.abc import Iterable, Set
from itertools import product
from math import sqrt

# Stem or gram -> associated lemma -> phi coefficient.
Associations = dict[str, dict[str, float]]

_MIN_COUNT = 3
_MIN_PHI = 0.25
# A pseudo-count of sentences with neither word, so that a tiny corpus has negative examples.
_BACKGROUND_COUNT = 10
# A sentence with more pairs than this is weak evidence for each, and slow to count.
_MAX_PAIRS = 2_500


def compute_associations(unmatched: Iterable[tuple[Set[str], Set[str]]]) -> Associations:
    """Return the gloss-lemma pairs that reach _MIN_COUNT and _MIN_PHI.

    unmatched: For each distinct sentence, the glosses and the lemmas that no rule matched.
    """
    gloss_counts: Counter[str] = Counter()
    lemma_counts: Counter[str] = Counter()
    pair_counts: Counter[tuple[str, str]] = Counter()
    total = _BACKGROUND_COUNT
    for source, target in unmatched:
        if len(source) * len(target) <= _MAX_PAIRS:
            total += 1
            gloss_counts.update(source)
            lemma_counts.update(target)
            pair_counts.update(product(source, target))
    associations: Associations = {}
    for (gloss, lemma), count in sorted(
        item for item in pair_counts.items() if item[1] >= _MIN_COUNT
    ):
        # Unlike Dice, phi is low for two words that are merely both frequent, like ERG and `the`.
        gloss_count, lemma_count = gloss_counts[gloss], lemma_counts[lemma]
        phi = (count * total - gloss_count * lemma_count) / sqrt(
            gloss_count * lemma_count * (total - gloss_count) * (total - lemma_count)
        )
        if phi >= _MIN_PHI:
            associations.setdefault(gloss, {})[lemma] = phi
    return associations
