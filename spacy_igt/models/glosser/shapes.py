"""A corpus's templates for making a gloss from words: `be.big`, `to_run`, `pick_up`, `dog.PL`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...record.grams import GramList, select_main_stem
from ..stored_keys import KeyTable

SHAPES_KEYS: KeyTable = {"joiner": "joiner", "by_pos": "of_pos"}
"""The stored key of each field of `Shapes`."""
STEM_PLACEHOLDER = "\0"
_MIN_GLOSSES = 3
_MIN_RATIO = 0.02
_MAX_SHAPES = 3
_JOINER_PATTERN = re.compile(r"(?<=[^\W\d_A-Z]{2})[._](?=[^\W\d_A-Z]{2})")


def get_gloss_shape(gloss: str, stems: Sequence[str]) -> str:
    """Return `gloss` with the main one of `stems` replaced by STEM_PLACEHOLDER, or "" if none."""
    return gloss.replace(select_main_stem(stems), STEM_PLACEHOLDER, 1) if stems else ""


class Shapes(NamedTuple):
    """The patterns that new glosses follow."""

    joiner: str
    """The separator between the words of a gloss."""
    by_pos: Mapping[str, Sequence[str]]
    """The most frequent shapes for each part of speech, excluding the bare stem."""

    @classmethod
    def from_glosses(
        cls, glosses: Iterable[str], pos_by_lemma: Mapping[str, str], grams: GramList
    ) -> "Shapes":
        """Find the joiner and the frequent shapes in a corpus's distinct `glosses`."""
        joiners = Counter({".": 0})
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for gloss in glosses:
            joiners.update(_JOINER_PATTERN.findall(gloss))
            if (stems := grams.split(gloss)[0]) and (
                word := select_main_stem(stems)
            ) in pos_by_lemma:
                counts[pos_by_lemma[word]][get_gloss_shape(gloss, stems)] += 1
        by_pos = {
            pos: [
                shape
                for shape, count in shapes.most_common()
                if shape != STEM_PLACEHOLDER
                and count >= max(_MIN_GLOSSES, _MIN_RATIO * shapes.total())
            ][:_MAX_SHAPES]
            for pos, shapes in sorted(counts.items())
        }
        return cls(joiners.most_common(1)[0][0], by_pos)
