"""The keys counted in a glossed sentence: each gloss in its contexts, and with each lemma."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...record.grams import GramList
from ..crf.arrays import Hashes, Ints, expand_ranges
from ..crf.counts import Counts
from ..crf.hashing import hash_columns, hash_strings
from ..inputs import Sentence
from ..shared_features import TranslationWords
from .batch import Batch, MorphemeTable, iter_batches


def count_occurrences(sentences: Sequence[Sentence], grams: GramList, weight: int) -> Counts:
    """Count the occurrence keys of `sentences`, with each occurrence counted `weight` times."""
    sentence_batches = iter_batches(sentences, np.arange(len(sentences)))
    keys = np.concatenate([list_occurrence_keys(batch, grams)[0] for batch in sentence_batches])
    return Counts.from_keys(keys.repeat(weight))


def list_occurrence_keys(batch: Batch, grams: GramList) -> tuple[Hashes, Ints]:
    """Return the keys to count in `batch`, and the corpus index of each key's sentence."""
    sentence_indices, morphemes, words = batch
    glossed = {row: gloss for row, gloss in enumerate(morphemes.glosses) if gloss}
    rows, gloss = np.array(list(glossed), np.int64), hash_strings(glossed.values())
    contexts = [
        morphemes.duplicate_key,
        *iter_form_contexts(morphemes),
        *iter_affix_contexts(morphemes),
    ]
    keys = [hash_columns("glossed", context[rows], gloss) for context in contexts]
    keys.append(hash_columns("gloss", gloss))
    pairs, sentences = _list_cooccurrence_keys(morphemes, words, grams)
    sentences = np.concatenate([np.tile(morphemes.sentence[rows], len(keys)), sentences])
    return np.concatenate([*keys, pairs]), sentence_indices[sentences]


def iter_form_contexts(morphemes: MorphemeTable) -> Iterator[Hashes]:
    """Yield one hash column per context type, combining each form with its word or neighbours."""
    form, separator = morphemes.form, morphemes.separator
    before, after = morphemes.shift_in_sentence(form, -1), morphemes.shift_in_sentence(form, 1)
    word = hash_columns("word", morphemes.word_form[morphemes.word], morphemes.morphemes_before)
    yield hash_columns(
        "edges", form, morphemes.morphemes_before == 0, morphemes.morphemes_after == 0
    )
    yield word
    yield hash_columns("written", word, morphemes.spelling.word)
    yield hash_columns("before", form, before, separator)
    yield hash_columns("after", form, after, morphemes.shift_in_sentence(separator, 1))
    yield hash_columns("between", form, before, after)
    for side in (-1, 1):
        yield hash_columns(
            f"word {side}", word, morphemes.shift_by_words(morphemes.word_form, side)
        )


def iter_affix_contexts(morphemes: MorphemeTable) -> Iterator[Hashes]:
    """Yield hash columns of the previous and the next form in the word, without the form itself."""
    for side in (-1, 1):
        yield hash_columns(f"affix {side}", morphemes.shift_in_word(morphemes.form, side))


def _list_cooccurrence_keys(
    morphemes: MorphemeTable, words: TranslationWords, grams: GramList
) -> tuple[Hashes, Ints]:
    """Return the keys that `TranslationMatches` looks up, and the sentence index of each.

    A key is listed once per sentence. It is the hash of a stem's gloss, of a translation's lemma,
    of a gloss with a nearby lemma, or of a lemma that is used as a gloss.
    """
    stems = [grams.get_main_stem(gloss) if gloss else "" for gloss in morphemes.glosses]
    (rows,) = np.array(list(map(bool, stems)), bool).nonzero()
    gloss = hash_strings([gloss or "" for gloss in morphemes.glosses])[rows]
    first, end = words.get_window(morphemes.sentence, morphemes.relative_position)
    pair, word = expand_ranges(first[rows], end[rows])
    pair, word = pair[words.is_word[word]], word[words.is_word[word]]
    stem = hash_strings(stems)[rows][pair]
    as_gloss = word[(stem == words.lemma[word]) | (stem == words.word[word])]
    key_groups = [
        (hash_columns("pair", gloss[pair], words.lemma[word]), words.sentence[word]),
        (hash_columns("stem", gloss), morphemes.sentence[rows]),
        (hash_columns("lemma", words.lemma), words.sentence),
        (hash_columns("lemma as gloss", words.lemma[as_gloss]), words.sentence[as_gloss]),
    ]
    keys = np.concatenate([keys for keys, _ in key_groups])
    sentences = np.concatenate([sentences for _, sentences in key_groups])
    unique_rows = np.unique(hash_columns("once", keys, sentences), return_index=True)[1]
    return keys[unique_rows], sentences[unique_rows]
