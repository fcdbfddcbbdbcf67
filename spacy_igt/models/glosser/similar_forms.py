"""Finding the known forms with the most similar spelling."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz, process

from ...record.leipzig import strip_diacritics
from ...util.collections import BatchCache

_MAX_NEIGHBOURS = 12
_MIN_SIMILARITY_PERCENT = 55
_CHUNK_SIZE = 500
# In a larger lexicon, a form is compared only with forms that start or end similarly.
_MAX_EXHAUSTIVE_SIZE = 6000
_BUCKET_SIZE = 1000

Neighbours = list[tuple[str, float]]


class SimilarForms:
    """A cached nearest-neighbour search over `known_forms`, by edit distance."""

    def __init__(self, known_forms: Iterable[str]) -> None:
        self._known_forms = list(known_forms)
        self._cache = BatchCache(self._search_forms)

    def find_nearest(self, forms: Iterable[str]) -> Mapping[str, Neighbours]:
        """Map each of `forms` to other known forms and their similarity (0 to 1), highest first."""
        return self._cache(forms)

    def _search_forms(self, forms: list[str]) -> Iterator[Neighbours]:
        scores: dict[str, dict[int, int]] = defaultdict(dict)
        for queries, rows in self._iter_comparisons(forms):
            choices = (
                [self.spellings[row] for row in rows] if self._sorted_indexes else self.spellings
            )
            for start in range(0, len(queries), _CHUNK_SIZE):
                chunk = queries[start : start + _CHUNK_SIZE]
                table = process.cdist(
                    list(map(strip_diacritics, chunk)), choices, scorer=fuzz.ratio, dtype=np.uint8
                )
                for form, form_scores in zip(chunk, table, strict=True):
                    (similar,) = (form_scores >= _MIN_SIMILARITY_PERCENT).nonzero()
                    best = similar[
                        (100 - form_scores[similar]).argsort(kind="stable")[:_MAX_NEIGHBOURS]
                    ]
                    best_rows = map(rows.__getitem__, best.tolist())
                    scores[form].update(zip(best_rows, form_scores[best].tolist(), strict=True))
        for form in forms:
            best = sorted([(-score, row) for row, score in scores[form].items()])[:_MAX_NEIGHBOURS]
            neighbours = [
                (self._known_forms[row], -negated_score / 100) for negated_score, row in best
            ]
            yield [neighbour for neighbour in neighbours if neighbour[0] != form]

    @cached_property
    def spellings(self) -> list[str]:
        """The known forms without diacritics."""
        return list(map(strip_diacritics, self._known_forms))

    @cached_property
    def _sorted_indexes(self) -> list[tuple[int, list[str], list[int]]]:
        """For a large lexicon, (step, sorted spellings, rows) read forwards and backwards."""
        indexes = []
        for step in (1, -1) if len(self._known_forms) > _MAX_EXHAUSTIVE_SIZE else ():
            pairs = sorted((spelling[::step], row) for row, spelling in enumerate(self.spellings))
            indexes.append((step, [spelling for spelling, _ in pairs], [row for _, row in pairs]))
        return indexes

    def _iter_comparisons(self, forms: list[str]) -> Iterator[tuple[list[str], Sequence[int]]]:
        """Yield groups of `forms`, each with the rows of the known forms to compare them with."""
        if forms and self._known_forms and not self._sorted_indexes:
            yield forms, range(len(self._known_forms))
        for step, spellings, rows in self._sorted_indexes:
            buckets = defaultdict(list)
            for form in forms:
                buckets[bisect(spellings, strip_diacritics(form)[::step]) // _BUCKET_SIZE].append(
                    form
                )
            for bucket, queries in buckets.items():
                start = bucket * _BUCKET_SIZE - _BUCKET_SIZE // 2
                yield queries, rows[max(start, 0) : start + 2 * _BUCKET_SIZE]
