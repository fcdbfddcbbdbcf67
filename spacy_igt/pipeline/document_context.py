"""Indexing a document's annotations and predictions, for lookup by the rescorers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from ..models.crf.arrays import Hashes, compute_offsets, get_segment_ids
from ..models.crf.hashing import hash_columns, hash_strings
from ..models.glosser.batch import MorphemeTable
from ..models.glosser.evidence import make_manual_gloss_keys
from ..models.inputs import (
    DocumentContext,
    OccurrenceIndex,
    ParsedRecord,
    Translation,
    make_training_sentence,
)
from ..models.segmenter.analyses import extract_word_analyses, make_word_key
from ..models.segmenter.examples import make_segmented_sentences
from ..models.shared_features import Spelling
from ..record.leipzig import normalize_form, to_nfc

_MAX_POOLED_GLOSSES = 2
_MIN_POOLED_WEIGHT = 0.3
_MAX_LEMMAS = 60
# The strings of a key, its sentence index and its weight.
_Row = tuple[tuple[str, ...], int, float]


class MorphemeGuess(NamedTuple):
    """A morpheme `form` predicted for a surface `word`, with (gloss, probability) pairs."""

    sentence_index: int
    word: str
    form: str
    probability: float
    """The probability that `word` contains this morpheme."""
    glosses: Sequence[tuple[str, float]]
    is_rare: bool


def index_manual_annotations(
    corpus: Sequence[ParsedRecord], sentence_indices: Sequence[int]
) -> OccurrenceIndex:
    """Index the manual glosses and segmentations of `corpus`.

    sentence_indices: The index of each record in its document.
    """
    indices = np.array(sentence_indices)
    morphemes = MorphemeTable([make_training_sentence(*parsed) for parsed in corpus])
    rows = np.flatnonzero(list(map(bool, morphemes.glosses)))
    glosses = hash_strings(filter(None, morphemes.glosses))
    keys = [
        *make_manual_gloss_keys(morphemes, rows, glosses).values(),
        hash_columns("said form", morphemes.form[rows]),
    ]
    key_sentences = [indices[morphemes.sentence[rows]]] * len(keys)

    examples = make_segmented_sentences(
        corpus, (extract_word_analyses(record) for record, _ in corpus)
    )
    analyses = [analysis for _, word_analyses in examples for analysis in word_analyses]
    words = Spelling.from_words(word for sentence, _ in examples for word in sentence.words).word
    rows = np.flatnonzero([analysis is not None for analysis in analyses])
    keys.append(
        hash_columns("said analysis", words, hash_strings(analysis or "" for analysis in analyses))[
            rows
        ]
    )
    word_starts = compute_offsets(len(word_analyses) for _, word_analyses in examples)
    key_sentences.append(indices[get_segment_ids(word_starts)[rows]])
    return OccurrenceIndex.from_keys(np.concatenate(keys), np.concatenate(key_sentences))


def index_revisions(
    corpus: Sequence[ParsedRecord],
    sentence_indices: Sequence[int],
    guesses: Mapping[int, Sequence[MorphemeGuess]],
) -> OccurrenceIndex:
    """Index the predicted and the manual glosses of the forms that have both in a sentence.

    Their difference separates a document's own convention from a correctly predicted homophone.

    corpus, sentence_indices: The corrected records, and the index of each in its document.
    guesses: The first-pass predictions, by sentence index.
    """
    expected, actual = [], []
    for (record, _), index in zip(corpus, sentence_indices, strict=True):
        morphemes = (morpheme for word in record.words for morpheme in word.morphemes)
        manual = [
            (normalize_form(morpheme.form), to_nfc(morpheme.gloss))
            for morpheme in morphemes
            if morpheme.gloss
        ]
        predicted = [guess for guess in guesses.get(index, ()) if guess.glosses]
        forms = {form for form, _ in manual} & {guess.form for guess in predicted}
        actual += [(pair, index, 1.0) for pair in manual if pair[0] in forms]
        for guess in (guess for guess in predicted if guess.form in forms):
            expected += [
                ((guess.form, to_nfc(gloss)), index, probability)
                for gloss, probability in guess.glosses
            ]
    tables = _hash_rows("before", expected), _hash_rows("and then said", actual)
    return OccurrenceIndex.from_keys(*map(np.concatenate, zip(*tables, strict=True)))


def build_predicted_context(
    guesses: Sequence[MorphemeGuess], translations: Sequence[Translation]
) -> DocumentContext:
    """Build a document's context from its first-pass `guesses` and all its `translations`."""
    lemmas = [
        list(dict.fromkeys(map(normalize_form, parse.lemmas)))[:_MAX_LEMMAS]
        for parse in translations
    ]
    rare = [guess for guess in guesses if guess.is_rare]
    glossed = [
        (guess.form, to_nfc(gloss), guess.sentence_index, guess.probability * probability)
        for guess in guesses
        for gloss, probability in guess.glosses
    ]
    rows: dict[str, Iterable[_Row]] = {
        "form": (((guess.form,), guess.sentence_index, guess.probability) for guess in guesses),
        "form in word": (
            ((guess.form, make_word_key(guess.word)), guess.sentence_index, guess.probability)
            for guess in rare
        ),
        "gloss": (((form, gloss), index, weight) for form, gloss, index, weight in glossed),
        "anywhere": (((gloss,), index, weight) for _, gloss, index, weight in glossed),
        "pair": (
            ((guess.form, lemma), guess.sentence_index, guess.probability)
            for guess in rare
            for lemma in lemmas[guess.sentence_index]
        ),
        "lemma": (((lemma,), index, 1.0) for index, row in enumerate(lemmas) for lemma in row),
    }
    tables = starmap(_hash_rows, rows.items())
    keys, sentence_indices, weights = map(np.concatenate, zip(*tables, strict=True))
    return DocumentContext(
        predicted=OccurrenceIndex.from_keys(keys, sentence_indices, weights),
        pooled_glosses=_pool_glosses(rare),
    )


def _hash_rows(name: str, rows: Iterable[_Row]) -> tuple[Hashes, np.ndarray, np.ndarray]:
    """Return the keys of `rows`, hashed under `name`, their sentence indices and their weights."""
    row_list = list(rows)
    columns = [hash_strings(column) for column in zip(*(row[0] for row in row_list), strict=True)]
    keys = hash_columns(f"guessed {name}", *columns) if row_list else hash_strings([])
    return keys, np.array([row[1] for row in row_list], int), np.array([row[2] for row in row_list])


def _pool_glosses(guesses: Sequence[MorphemeGuess]) -> dict[str, list[str]]:
    """Return the glosses with the highest total probability for each form that recurs."""
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for guess in guesses:
        for gloss, probability in guess.glosses:
            totals[guess.form][to_nfc(gloss)] += guess.probability * probability
    form_counts = Counter(guess.form for guess in guesses)
    return {
        form: [
            gloss
            for gloss in sorted(weights, key=lambda gloss: -weights[gloss])[:_MAX_POOLED_GLOSSES]
            if weights[gloss] >= _MIN_POOLED_WEIGHT
        ]
        for form, weights in totals.items()
        if form_counts[form] > 1
    }
