"""Glosses shared by a class of forms, such as `PN` for any name or `RED` for any reduplicant."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..shared_features import NOT_REDUPLICANT, classify_reduplicants
from .batch import MorphemeTable

_OTHER, _NAME = NOT_REDUPLICANT, 3
# A gloss with fewer forms may just have the allomorphs of one affix.
_MIN_FORMS = 5
_MIN_RATIO = 0.015
_MAX_GLOSSES = 2

# For each form class, its shared glosses, each with the fraction of the class that has it.
OpenClasses = Sequence[Sequence[tuple[str, float]]]
NO_OPEN_CLASSES: OpenClasses = [()] * (_NAME + 1)


def classify_forms(morphemes: MorphemeTable) -> list[int]:
    """Return the form class of each morpheme: PREFIXED, SUFFIXED, _NAME or _OTHER."""
    classes = [_NAME if morpheme.form[:1].isupper() else _OTHER for morpheme in morphemes.items]
    starts = morphemes.word_starts
    for word in np.flatnonzero(np.diff(starts) > 1).tolist():
        start, end = starts[word : word + 2].tolist()
        for index, label in enumerate(classify_reduplicants(morphemes.forms[start:end]), start):
            classes[index] = label or classes[index]
    return classes


def learn_open_classes(tables: Iterable[MorphemeTable]) -> OpenClasses:
    """Find the glosses that many distinct forms of one class share in the morpheme `tables`."""
    entries = {
        entry
        for table in tables
        for entry in zip(classify_forms(table), table.forms, table.glosses, strict=True)
    }
    form_counts: dict[int, Counter[str]] = defaultdict(Counter)
    for form_class, _, gloss in entries:
        if gloss:
            form_counts[form_class][gloss] += 1
    return [
        _select_shared_glosses(form_counts[form_class])
        for form_class in range(len(NO_OPEN_CLASSES))
    ]


def _select_shared_glosses(form_counts: Counter[str]) -> list[tuple[str, float]]:
    """Return (gloss, ratio) for the top glosses in `form_counts` that reach the thresholds."""
    ranked = sorted(form_counts.items(), key=lambda item: (-item[1], item[0]))[:_MAX_GLOSSES]
    ratios = ((gloss, count, count / form_counts.total()) for gloss, count in ranked)
    return [
        (gloss, ratio)
        for gloss, count, ratio in ratios
        if count >= _MIN_FORMS and ratio >= _MIN_RATIO
    ]
