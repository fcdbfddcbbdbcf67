"""The rescorer's input features for each candidate gloss. The column names are stored in priors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..crf.arrays import (
    Floats,
    Hashes,
    Ints,
    compute_offsets,
    get_segment_sizes,
    sort_segment_indices,
)
from ..crf.hashing import hash_columns, hash_strings
from ..inputs import DECAY_LENGTHS, DocumentContext, Sentence, list_glossed_morphemes
from ..rescoring.cues import Cues
from ..rescoring.rescorer import CandidateTable, Columns, make_ratio_columns
from ..shared_features import TranslationWords
from .batch import MorphemeTable
from .candidates.sources import COPIES, CandidateSource
from .features.inputs import FeatureInputs

_MAX_RESCORED_RANK = 10
_COMPOSED = int(CandidateSource.PHRASE | CandidateSource.SHAPED)


def make_manual_gloss_keys(
    morphemes: MorphemeTable, positions: Ints, glosses: Hashes
) -> dict[str, Hashes]:
    """Return the occurrence keys of `glosses` on the morphemes at `positions`, by context name."""
    form = morphemes.form
    contexts: dict[str, list[NDArray[Any]]] = {
        "anywhere": [],
        "form": [form],
        "word": [morphemes.word_form[morphemes.word], morphemes.morphemes_before],
        "before": [form, morphemes.shift_in_sentence(form, -1)],
        "after": [form, morphemes.shift_in_sentence(form, 1)],
    }
    return {
        name: hash_columns(f"said {name}", glosses, *(column[positions] for column in columns))
        for name, columns in contexts.items()
    }


def learn_gloss_cues(sentences: Sequence[Sentence]) -> Cues:
    """Learn translation cues for each gloss and each (form, gloss) pair in `sentences`."""
    rows = list_glossed_morphemes(sentences)
    keys = _make_cue_keys(
        hash_strings(row[0] for row in rows), hash_strings(row[1] for row in rows)
    )
    words = TranslationWords([sentence.translation for sentence in sentences])
    return Cues.from_occurrences(keys, np.tile(np.array([row[2] for row in rows], int), 2), words)


def _make_cue_keys(forms: Hashes, glosses: Hashes) -> Hashes:
    return np.concatenate([glosses, hash_columns("cued", forms, glosses)])


def build_gloss_table(
    inputs: FeatureInputs, probabilities: Floats, cues: Cues, context: DocumentContext
) -> tuple[Ints, CandidateTable]:
    """Select the candidates to rescore, and return their rows and their feature table.

    probabilities: The calibrated probability of each candidate in `inputs`.
    """
    candidates = inputs.candidates
    is_real = candidates.sources != CandidateSource.NONE.value
    rank = np.empty(len(probabilities), np.int64)
    order = sort_segment_indices(np.where(is_real, probabilities, -1), candidates.starts)
    rank[order] = np.arange(len(order)) - candidates.starts[candidates.position]
    # A candidate with no source is attested, or from a user, an open class or the document.
    rows = np.flatnonzero(is_real & ((rank < _MAX_RESCORED_RANK) | (candidates.sources == 0)))
    positions = candidates.position[rows]
    columns = {
        **_make_candidate_columns(inputs, rows),
        **_make_translation_columns(inputs, rows, probabilities[rows]),
        **make_ratio_columns("repeats", inputs.duplicate_count[rows].astype(float), positions),
        **_make_cue_columns(inputs, rows, cues),
        **_make_manual_columns(inputs, rows, context),
        **_make_revision_columns(inputs, rows, context),
        **_make_prediction_columns(inputs, rows, context),
    }
    glosses = [candidates.glosses[row] for row in rows.tolist()]
    return rows, CandidateTable(
        compute_offsets(np.bincount(positions)), glosses, probabilities[rows], columns
    )


def _make_candidate_columns(inputs: FeatureInputs, rows: Ints) -> Columns:
    candidates, morphemes = inputs.candidates, inputs.morphemes
    positions = candidates.position[rows]
    is_constrained = np.zeros(len(morphemes), bool)
    is_constrained[list(morphemes.constraints)] = True
    unseen_counts = np.bincount(morphemes.sentence, candidates.frequency == 0)
    return {
        "frequency": np.log1p(candidates.frequency[positions]) / 4,
        "unseen": candidates.frequency[positions] == 0,
        "count": np.log1p(candidates.count[rows]) / 4,
        "share": candidates.count_ratio[rows],
        "advised": is_constrained[positions],
        "user's": candidates.is_user_only[rows],
        "user's and found": candidates.is_user_only[rows] * inputs.matches.stem_coverage[rows],
        "has stem": candidates.stem_count[rows] > 0,
        "gloss count": np.log1p(inputs.gloss_count[rows]) / 4,
        "likeness": candidates.form_similarity[rows],
        "copy": candidates.sources[rows] & COPIES > 0,
        "composed": candidates.sources[rows] & _COMPOSED > 0,
        "class share": np.sqrt(candidates.class_ratio[rows]),
        "lemma": candidates.sources[rows] & CandidateSource.LEMMA.value > 0,
        "variant": candidates.sources[rows] & CandidateSource.KNOWN_VARIANT.value > 0,
        "unseen in sentence": np.log1p(unseen_counts[morphemes.sentence[positions]]) / 2,
        "length": inputs.length[positions] / 8,
        "whole word": (morphemes.morphemes_before + morphemes.morphemes_after == 0)[positions],
        "words": np.log1p(np.minimum(morphemes.words_before + morphemes.words_after, 30))[positions]
        / 3,
    }


def _make_translation_columns(inputs: FeatureInputs, rows: Ints, probabilities: Floats) -> Columns:
    matches, positions = inputs.matches, inputs.candidates.position[rows]
    # The probability mass with which other morphemes match the same translation word.
    word = matches.word[rows] + 1
    pair_ids = np.unique(positions * (word.max() + 1) + word, return_inverse=True)[1]
    competing_mass = (
        np.bincount(word, probabilities)[word] - np.bincount(pair_ids, probabilities)[pair_ids]
    ) * (word > 0)
    return {
        "translated": (get_segment_sizes(inputs.words.starts) > 0)[
            inputs.morphemes.sentence[positions]
        ],
        "found": matches.stem_coverage[rows],
        "dice": matches.dice[rows],
        "similarity": matches.similarity[rows],
        "free fit": matches.discounted_fit[rows],
        "rivals": np.minimum(competing_mass, 1.5),
        "distance": matches.distance[rows],
        "content word": matches.get_word_values(inputs.words.is_content)[rows],
        "lemma count": np.log1p(matches.lemma_count[rows]) / 4,
        "lemma as gloss": matches.gloss_count[rows] / (matches.lemma_count[rows] + 1),
    }


def _make_cue_columns(inputs: FeatureInputs, rows: Ints, cues: Cues) -> Columns:
    morphemes, positions = inputs.morphemes, inputs.candidates.position[rows]
    keys = _make_cue_keys(morphemes.form[positions], inputs.candidates.gloss[rows])
    support, opposition = cues.score_keys(
        keys, np.tile(morphemes.sentence[positions], 2), inputs.words
    )
    names = "gloss cued", "morpheme cued", "gloss not cued", "morpheme not cued"
    return dict(
        zip(names, np.log1p([*np.split(support, 2), *np.split(opposition, 2)]), strict=True)
    )


def _make_manual_columns(inputs: FeatureInputs, rows: Ints, context: DocumentContext) -> Columns:
    """Return columns for how often nearby sentences have each gloss as a manual annotation."""
    morphemes, positions = inputs.morphemes, inputs.candidates.position[rows]
    keys = make_manual_gloss_keys(morphemes, positions, inputs.candidates.gloss[rows])
    nearby = context.manual.count_nearby(
        np.concatenate(list(keys.values())),
        np.tile(morphemes.index_in_document[positions], len(keys)),
    )
    counts = dict(
        zip(keys, nearby.reshape(len(DECAY_LENGTHS), len(keys), -1).swapaxes(0, 1), strict=True)
    )
    columns = {
        f"said anywhere {decay}": np.log1p(counts["anywhere"][decay]) / 2 for decay in (0, 2)
    }
    for name, decays in (("form", (0, 1, 2)), ("word", (0, 2)), ("before", (2,)), ("after", (2,))):
        for decay in decays:
            columns |= make_ratio_columns(f"said {name} {decay}", counts[name][decay], positions)
    return columns


def _make_revision_columns(inputs: FeatureInputs, rows: Ints, context: DocumentContext) -> Columns:
    """Return columns that compare each gloss's manual count with its predicted count."""
    morphemes, positions = inputs.morphemes, inputs.candidates.position[rows]
    pair = morphemes.form[positions], inputs.candidates.gloss[rows]
    keys = np.concatenate(
        [hash_columns("guessed before", *pair), hash_columns("guessed and then said", *pair)]
    )
    expected, actual = np.split(
        context.manual.count_nearby(keys, np.tile(morphemes.index_in_document[positions], 2)),
        2,
        axis=1,
    )
    columns = {
        f"revised {decay}": np.log((actual[decay] + 0.5) / (expected[decay] + 0.5))
        for decay in range(3)
    }
    return columns | {"overruled": np.log1p(np.maximum(expected[-1] - 2 * actual[-1], 0))}


def _make_prediction_columns(
    inputs: FeatureInputs, rows: Ints, context: DocumentContext
) -> Columns:
    """Return columns from the first-pass predictions for the document's other sentences.

    They measure how the form was glossed there, and how often it co-occurs with the gloss's stem.
    """
    candidates, morphemes = inputs.candidates, inputs.morphemes
    positions = candidates.position[rows]
    form, lemma = (
        morphemes.form[positions],
        hash_strings(inputs.matches.stems)[candidates.gloss_index[rows]],
    )
    keys = [
        hash_columns("guessed form", form),
        hash_columns("guessed gloss", form, candidates.gloss[rows]),
        hash_columns("guessed pair", form, lemma),
        hash_columns("guessed lemma", lemma),
        hash_columns("guessed anywhere", candidates.gloss[rows]),
    ]
    nearby = context.predicted.count_nearby(
        np.concatenate(keys), np.tile(morphemes.index_in_document[positions], len(keys))
    )
    forms, glosses, pairs, lemmas, anywhere = nearby.reshape(
        len(DECAY_LENGTHS), len(keys), -1
    ).swapaxes(0, 1)
    columns = {
        "pooled dice": 2 * pairs[-1] / (forms[-1] + lemmas[-1] + 0.5),
        "pooled with lemma": pairs[-1] / (forms[-1] + 0.3),
        "pooled for others": np.minimum((anywhere[-1] - glosses[-1]) / (lemmas[-1] + 1), 2),
        "pooled lemma": np.log1p(lemmas[-1]) / 2,
        "pooled lemma nearby": np.log1p(lemmas[0]),
    }
    for decay in (0, 2):
        columns[f"pooled {decay}: share"] = glosses[decay] / (forms[decay] + 0.3)
        columns[f"pooled {decay}: total"] = np.log1p(forms[decay]) / 2
    return columns
