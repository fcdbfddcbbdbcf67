"""Greedy selection of the sentences with the highest annotation value per word."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from typing import NamedTuple


class Gap(NamedTuple):
    """A morpheme occurrence without a manual gloss."""

    form: str
    """The morpheme's normalized form. `word` is normalized in the same way."""
    word: str
    guess: str | None
    error_probability: float
    """The probability that `guess` is wrong."""


class AnnotationTask(NamedTuple):
    """The gaps of one sentence, and the number of words that contain them."""

    gaps: Sequence[Gap]
    word_count: int


# A key for what glossing a gap teaches, and its value at that gap. A key's total value is the sum
# over all its gaps, and only the first selected sentence with that key gains it.
KeyedValue = tuple[Hashable, float]
# The arguments are a gap, whether its morpheme is unseen, and the index of its sentence.
Valuation = Callable[[Gap, bool, int], KeyedValue]


def _score_errors(gap: Gap, is_unseen: bool, sentence_index: int) -> KeyedValue:
    """Value a gap by its error probability, keyed by the morpheme if unseen, or else also by its
    word.
    """
    return gap.form if is_unseen else (gap.word, gap.form), gap.error_probability


def _score_coverage(gap: Gap, is_unseen: bool, sentence_index: int) -> KeyedValue:
    return gap.form, float(is_unseen)


def _score_uncertainty(gap: Gap, is_unseen: bool, sentence_index: int) -> KeyedValue:
    return (sentence_index, gap.word, gap.form), gap.error_probability


STRATEGIES: dict[str, Valuation] = {
    "errors": _score_errors,
    "coverage": _score_coverage,
    "uncertainty": _score_uncertainty,
}
DEFAULT_STRATEGY = "errors"
# The fixed cost of a sentence, in words. Without it, one-word sentences would rank highest.
_SENTENCE_OVERHEAD = 4


def rank_tasks(
    tasks: Sequence[AnnotationTask], known_forms: Container[str], strategy: Valuation
) -> Iterator[int]:
    """Yield the indices of `tasks`, each time choosing the one that adds the most value per word.

    known_forms: The morphemes that do not count as unseen.
    strategy: The function that values each gap.
    """
    value_by_key: dict[Hashable, float] = defaultdict(float)
    task_keys = []
    for index, task in enumerate(tasks):
        keyed_values = [strategy(gap, gap.form not in known_forms, index) for gap in task.gaps]
        for key, value in keyed_values:
            value_by_key[key] += value
        task_keys.append(list(dict(keyed_values)))

    def compute_priority(index: int) -> tuple[float, int]:
        gain = sum(map(value_by_key.__getitem__, task_keys[index]))
        return -gain / (tasks[index].word_count + _SENTENCE_OVERHEAD), index

    heap = sorted(map(compute_priority, range(len(tasks))))
    while heap:
        # A task's value only decreases, so the top task is the best if its priority is unchanged.
        _, index = stale = heapq.heappop(heap)
        if (current := compute_priority(index)) != stale:
            heapq.heappush(heap, current)
            continue
        value_by_key.update(dict.fromkeys(task_keys[index], 0.0))
        yield index
