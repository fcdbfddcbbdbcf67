"""Compounds: n-grams of surface words that are one word of the morpheme line (`nu fa`, `nu_fa`)."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...record.igt import IGT
from ...record.leipzig import is_punctuation, split_punctuation
from ...record.wordforms import link_words
from .analyses import make_word_key, normalize_analysis

KEY_SEPARATOR = "_"
"""Replaces each space in a word key."""
_NGRAM_SIZES = (3, 2)


class Compound(NamedTuple):
    """A span of surface words, with its word key and its normalized analysis."""

    start: int
    end: int
    key: str
    analysis: str


def find_compounds(record: IGT) -> list[Compound]:
    """Return the compounds among the manually segmented words of `record`."""
    surface_words = (record.text or "").split()
    compounds = []
    for indices, word_indices in (
        link_words(surface_words, [word.form for word in record.words]) if surface_words else ()
    ):
        if len(indices) > 1 and indices[-1] - indices[0] < len(indices) and not record.wordforms:
            word, start, end = record.words[word_indices[0]], indices[0], indices[-1] + 1
            if not word.guessed:
                key = make_word_key(" ".join(surface_words[start:end]))
                compounds.append(
                    Compound(start, end, key, normalize_analysis(split_punctuation(word.form)[1]))
                )
    return compounds


def iter_unjoined_keys(record: IGT, compounds: Iterable[Compound]) -> Iterator[str]:
    """Yield the word key of each n-gram of surface words in `record` that no compound covers.

    Yield nothing unless the whole morpheme line is manual.
    """
    surface_words, spans = (record.text or "").split(), {compound[:2] for compound in compounds}
    for size in _NGRAM_SIZES if record.is_segmented and not record.auto_morphemes else ():
        for start in range(len(surface_words) - size + 1):
            if not any(first <= start and start + size <= end for first, end in spans):
                yield make_word_key(" ".join(surface_words[start : start + size]))


def count_consistent_compounds(records: Sequence[IGT]) -> Counter[tuple[str, str]]:
    """Count the (word key, analysis) pairs of the n-grams that `records` mostly join."""
    record_compounds = list(map(find_compounds, records))
    counts = Counter(
        (compound.key, compound.analysis)
        for compounds in record_compounds
        for compound in compounds
    )
    joined_counts = Counter(key for key, _ in counts.elements())
    pairs = zip(records, record_compounds, strict=True) if counts else ()
    unjoined_counts = Counter(
        key for pair in pairs for key in iter_unjoined_keys(*pair) if key in joined_counts
    )
    return Counter(
        {
            pair: count
            for pair, count in counts.items()
            if joined_counts[pair[0]] > unjoined_counts[pair[0]]
        }
    )


def merge_compounds(words: Sequence[str], is_compound: Callable[[str], bool]) -> list[str]:
    """Return `words` with each compound merged into one string that keeps its spaces.

    is_compound: Tests the word key of an n-gram. Longer n-grams are tried first.
    """
    merged, index = [], 0
    while index < len(words):
        ngrams = (
            words[index : index + size] for size in _NGRAM_SIZES if index + size <= len(words)
        )
        texts = (" ".join(ngram) for ngram in ngrams if not any(map(is_punctuation, ngram)))
        merged.append(
            next((text for text in texts if is_compound(make_word_key(text))), words[index])
        )
        index += merged[-1].count(" ") + 1
    return merged
