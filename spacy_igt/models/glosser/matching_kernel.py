"""The compiled loop that compares each candidate with each word of its translation."""

from typing import Any, NamedTuple

import numpy as np

from ..crf.arrays import CountTable, Flags, Floats, Hashes, Ints
from ..crf.compiling import compile_kernel
from ..crf.hashing import hash_string
from ..crf.kernels import combine_scalar_hash, get_count

(
    STEM_COVERAGE,
    DICE,
    SIMILARITY,
    DISCOUNTED_FIT,
    WORD,
    COMPETING_WEIGHT,
    DISTANCE,
    MAX_COMPETING_WEIGHT,
) = range(8)
_MIN_FIT = 0.3


class GlossColumns(NamedTuple):
    """The kernel's candidate inputs. The first five are per morpheme, the rest per candidate.

    `first` and `end` delimit the morpheme's window of translation words.
    """

    starts: Ints
    first: Ints
    end: Ints
    relative_position: Floats
    group: Hashes
    position: Ints
    gloss: Hashes
    stems: Hashes
    stem_count: Ints
    count_ratio: Floats
    frequency: Ints
    vector_row: Ints


class TokenColumns(NamedTuple):
    """The kernel's translation inputs, with one row per token."""

    word: Hashes
    lemma: Hashes
    is_word: Flags
    is_content: Flags
    relative_position: Floats
    frequency: Ints
    vector_row: Ints


class CooccurrenceTables(NamedTuple):
    """The number of sentences in which a gloss and a lemma co-occur, as in `CountView`."""

    trained: CountTable
    corrections: CountTable
    held_out: CountTable
    salt: np.uint64 = np.uint64(hash_string("pair"))
    group_salt: np.uint64 = np.uint64(hash_string("group"))


@compile_kernel
def _compute_dot_product(vectors: Floats, left: int, right: int) -> Any:
    total = np.float32(0)
    for column in range(vectors.shape[1]):
        total += vectors[left, column] * vectors[right, column]
    return total


@compile_kernel
def match_candidates(
    glosses: GlossColumns, tokens: TokenColumns, pairs: CooccurrenceTables, vectors: Floats
) -> Floats:
    """Compare each candidate in `glosses` with the `tokens` in its morpheme's window.

    Return an array with one column per candidate, and rows indexed by STEM_COVERAGE to
    MAX_COMPETING_WEIGHT. `TranslationMatches` defines them.
    """
    results = np.zeros((8, len(glosses.gloss)))
    starts, first, end = glosses.starts, glosses.first, glosses.end
    size = 0
    for row in range(len(glosses.gloss)):
        position = glosses.position[row]
        size += (end[position] - first[position]) * (glosses.stem_count[row] > 0)
    fits, is_exact = np.zeros(size), np.zeros(size, np.bool_)
    # Each translation word's total fit to all candidates, weighted by their count ratios.
    total_weight = np.zeros(len(tokens.lemma))
    pair = -1
    for row in range(len(glosses.gloss)):
        position, stem_count = glosses.position[row], glosses.stem_count[row]
        stem_bits, gloss_key = 0, combine_scalar_hash(pairs.salt, glosses.gloss[row])
        for word in range(first[position], end[position] if stem_count else 0):
            pair += 1
            if not tokens.is_word[word]:
                continue
            for stem in range(stem_count):
                spelling = glosses.stems[stem, row]
                if spelling == tokens.lemma[word] or spelling == tokens.word[word]:
                    stem_bits, is_exact[pair] = stem_bits | 1 << stem, True
            dice = similarity = 0.0
            if glosses.frequency[row] and tokens.frequency[word]:
                key = combine_scalar_hash(gloss_key, tokens.lemma[word])
                group_key = combine_scalar_hash(
                    combine_scalar_hash(pairs.group_salt, key), glosses.group[position]
                )
                joint_count = get_count(pairs.trained, key) + get_count(pairs.corrections, key)
                joint_count -= get_count(pairs.held_out, group_key)
                dice = 2 * joint_count / (glosses.frequency[row] + tokens.frequency[word] + 1)
            if tokens.is_content[word]:
                similarity = _compute_dot_product(
                    vectors, glosses.vector_row[row], tokens.vector_row[word]
                )
            fits[pair] = 1.0 if is_exact[pair] else max(min(1.5 * dice, 1.0), 2 * similarity - 1)
            total_weight[word] += fits[pair] * glosses.count_ratio[row]
            results[DICE, row] = max(results[DICE, row], dice)
            results[SIMILARITY, row] = max(results[SIMILARITY, row], similarity)
        results[STEM_COVERAGE, row] = (
            (stem_bits & 1) + (stem_bits >> 1 & 1) + (stem_bits >> 2)
        ) / max(stem_count, 1)

    self_weight, start = np.zeros(len(tokens.lemma)), 0
    for position in range(len(first)):
        pair = start
        for word in range(first[position], end[position]):
            self_weight[word] = 0
        for row in range(starts[position], starts[position + 1]):
            for word in range(first[position], end[position] if glosses.stem_count[row] else 0):
                self_weight[word] += fits[pair] * glosses.count_ratio[row]
                pair += 1
        for row in range(starts[position], starts[position + 1]):
            best, results[WORD, row] = 0.0, -1
            for word in range(first[position], end[position] if glosses.stem_count[row] else 0):
                fit, exact, start = fits[start], is_exact[start], start + 1
                if not tokens.is_word[word]:
                    continue
                competing = total_weight[word] - self_weight[word]
                results[DISCOUNTED_FIT, row] = max(
                    results[DISCOUNTED_FIT, row], fit * (1 - min(competing, 1.0))
                )
                results[MAX_COMPETING_WEIGHT, row] = max(
                    results[MAX_COMPETING_WEIGHT, row], exact * min(competing, 1.0)
                )
                distance = abs(glosses.relative_position[position] - tokens.relative_position[word])
                score = fit + exact + 0.2 * tokens.is_content[word]
                score = score - 0.1 * min(competing, 1.0) - 0.1 * distance
                if score >= best:
                    best, is_match = score, fit > _MIN_FIT
                    results[WORD, row] = word if is_match else -1
                    results[COMPETING_WEIGHT, row] = competing * is_match
                    results[DISTANCE, row] = distance * is_match
    return results
