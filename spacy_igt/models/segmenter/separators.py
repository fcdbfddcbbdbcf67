"""Joining morphemes into an analysis, with the separators that the corpus uses between them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from ...record.leipzig import UNAMBIGUOUS_SEPARATORS, is_punctuation
from ...util.collections import BoundedCache, find_most_frequent_values
from ..shared_features import classify_reduplicants
from .analyses import BOUNDARY_PATTERN
from .inventory import WordAnalysis

# Fewer distinct reduplicated pairs may be a coincidence.
_MIN_REDUPLICANTS = 3


class SeparatorModel:
    """Predicts the separator between two morphemes."""

    def __init__(self, entries: Sequence[WordAnalysis], use_reduplication: bool) -> None:
        triples = []
        for entry in entries:
            parts = BOUNDARY_PATTERN.split(entry.analysis)
            triples += [
                (left, separator, right)
                for left, separator, right in zip(
                    parts[::2], parts[1::2], parts[2::2], strict=False
                )
                if left and right
            ]
        unambiguous = Counter(
            separator for _, separator, _ in triples if separator in UNAMBIGUOUS_SEPARATORS
        )
        self._default = (
            unambiguous.most_common(1)[0][0] if unambiguous else UNAMBIGUOUS_SEPARATORS[0]
        )
        self._by_pair = find_most_frequent_values(
            (f"{left} {right}", separator) for left, separator, right in triples
        )
        self._by_right = find_most_frequent_values(
            (right, separator) for _, separator, right in triples
        )
        self._by_left = find_most_frequent_values(
            (left, separator) for left, separator, _ in triples
        )
        reduplications = [
            (side, separator)
            for left, separator, right in (set(triples) if use_reduplication else ())
            for side in filter(None, classify_reduplicants([left, right]))
        ]
        self.by_reduplicant_side = {
            side: separator
            for (side, separator), count in sorted(
                Counter(reduplications).items(), key=itemgetter(1, 0)
            )
            if count >= _MIN_REDUPLICANTS
        }
        """The separator for each side on which the corpus has reduplicants."""
        self._continuations = BoundedCache(self._make_continuation)

    def join_morphemes(self, morphemes: Sequence[str]) -> str | None:
        """Join `morphemes`, or return None for punctuation or unbalanced infix brackets."""
        if any(map(is_punctuation, morphemes)):
            return None
        analysis = morphemes[0] + "".join(map(self._continuations.__getitem__, pairwise(morphemes)))
        count = analysis.count
        return analysis if count("<") == count(">") and count("‹") == count("›") else None

    def _make_continuation(self, pair: tuple[str, str]) -> str:
        """Return the second morpheme of `pair`, preceded by its separator."""
        left, right = pair
        separator = self._by_pair.get(f"{left} {right}")
        if separator is None and self.by_reduplicant_side:
            separator = self.by_reduplicant_side.get(max(classify_reduplicants(pair)))
        if separator is None:
            # The shorter morpheme is probably the affix, which determines the separator.
            before, after = self._by_right.get(right), self._by_left.get(left)
            first, second = (before, after) if len(right) <= len(left) else (after, before)
            separator = first or second or self._default
        return separator + right
