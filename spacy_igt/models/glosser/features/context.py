"""The glosser's features of a morpheme's surroundings. Each is crossed with each candidate."""

import numpy as np

from ...crf.arrays import Hashes, compute_offsets, expand_ranges, shift_within_segments
from ...crf.features import FeatureBuilder
from ...shared_features import SPELLING_KEYS
from ...stored_keys import export_fields
from ..batch import find_neighbour_pairs
from .inputs import FeatureInputs

_ENCODING_DIMENSIONS = 48
_DENSE_SCALE = 3.0


def _add_neighbour_feature(
    features: FeatureBuilder, name: str, nearest: Hashes, *further: Hashes
) -> None:
    """Add the feature only where `nearest` is not 0, which means no neighbour or an unseen one.

    At a sentence boundary these features would be redundant, and outweigh those of the word.
    """
    features.add(name, nearest, *further, value=nearest != 0)


def add_word_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features of the morpheme, its word, and their position in the sentence."""
    morphemes, is_seen = inputs.morphemes, inputs.is_seen
    features.add("bias")
    features.add("band", inputs.candidates.frequency_band)
    form, before, after = morphemes.form, morphemes.morphemes_before, morphemes.morphemes_after
    features.add("form", form, value=is_seen)
    features.add("word", morphemes.word_form[morphemes.word], before, value=is_seen)
    features.add("slot", np.minimum(before, 3), np.minimum(after, 3))
    features.add("separators", morphemes.separator, morphemes.shift_in_word(morphemes.separator, 1))
    features.add("first", morphemes.word_first[morphemes.word])
    features.add("last", morphemes.word_last[morphemes.word])
    for name, distance, at_edge in (
        ("start", morphemes.words_before, before == 0),
        ("end", morphemes.words_after, after == 0),
    ):
        features.add(f"from {name}", np.minimum(distance, 3))
        features.add(f"form from {name}", form, np.minimum(distance, 2), at_edge, value=is_seen)
    for name, column in export_fields(morphemes.spelling, SPELLING_KEYS).items():
        features.add(f"spelling {name}", column)
    features.add("capital", morphemes.spelling.shape, morphemes.words_before == 0, before == 0)


def add_nearby_forms(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features of the morphemes and words on either side."""
    morphemes, is_seen = inputs.morphemes, inputs.is_seen
    form, shift = morphemes.form, morphemes.shift_by_words
    shifted_forms = {
        offset: morphemes.shift_in_sentence(form, offset) for offset in (-3, -2, -1, 1, 2, 3)
    }
    for offset, neighbour in shifted_forms.items():
        _add_neighbour_feature(features, f"form {offset}", neighbour)
    features.add("forms around", shifted_forms[-1], form, shifted_forms[1], value=is_seen)
    punctuation = morphemes.spelling.punctuation[morphemes.word_starts[:-1]]
    for side in (-1, 1):
        features.add(
            f"forms {side}", form, shifted_forms[side], shifted_forms[2 * side], value=is_seen
        )
        features.add(f"in word {side}", morphemes.shift_in_word(form, side))
        features.add(
            f"in word with form {side}", morphemes.shift_in_word(form, side), form, value=is_seen
        )
        _add_neighbour_feature(features, f"word {side}", shift(morphemes.word_form, side))
        _add_neighbour_feature(features, f"word {2 * side}", shift(morphemes.word_form, 2 * side))
        features.add(
            f"first of word {side}", shift(morphemes.word_first, side), form, value=is_seen
        )
        features.add(f"last of word {side}", shift(morphemes.word_last, side), form, value=is_seen)
        _add_neighbour_feature(
            features, f"last of word {2 * side}", shift(morphemes.word_last, 2 * side)
        )
        _add_neighbour_feature(features, f"punctuation {side}", shift(punctuation, side))


def add_nearby_glosses(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features of the top-ranked glosses of the morphemes on either side."""
    shift = inputs.morphemes.shift_in_sentence
    candidates = inputs.candidates
    top_ranked = inputs.top_ranked
    gloss = candidates.gloss[top_ranked] * inputs.is_seen
    gloss_class = candidates.gloss_class[top_ranked] * inputs.is_seen
    category = inputs.category[top_ranked] * inputs.is_seen
    for side in (-1, 1):
        for offset in (side, 2 * side):
            _add_neighbour_feature(features, f"gloss {offset}", shift(gloss, offset))
            _add_neighbour_feature(features, f"class {offset}", shift(gloss_class, offset))
        for name, values in (("classes", gloss_class), ("categories", category)):
            _add_neighbour_feature(
                features, f"{name} {side}", shift(values, side), shift(values, 2 * side)
            )
    features.add("classes around", shift(gloss_class, -1), shift(gloss_class, 1))


def add_bare_stems(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add the nearest uninflected word on either side, which a verb often agrees with."""
    morphemes = inputs.morphemes
    is_whole_word = (
        morphemes.morphemes_before + morphemes.morphemes_after == 0
    ) & ~morphemes.is_punctuation
    rows = np.flatnonzero(is_whole_word & (inputs.candidates.stem_count[inputs.top_ranked] > 0))
    forms = np.append(morphemes.form[rows], np.uint64(0))
    sentences = np.append(morphemes.sentence[rows], -1)
    index = np.arange(len(morphemes))
    before, after = np.searchsorted(rows, index) - 1, np.searchsorted(rows, index, side="right")
    for name, nearest in (("before", before), ("after", after)):
        stem_forms = forms[nearest] * (sentences[nearest] == morphemes.sentence)
        features.add(f"bare stem {name}", stem_forms, morphemes.form)


def add_bag_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add bag-of-words features of the nearby morphemes and the translation's lemmas."""
    morphemes, words, rows = inputs.morphemes, inputs.words, inputs.frequent_rows
    sentence = morphemes.sentence[rows]
    row, other = find_neighbour_pairs(rows, morphemes.sentence_starts, morphemes.sentence)
    features.add("bag", morphemes.form[other], other > row, rows=row)
    row, word = expand_ranges(*words.get_window(sentence, morphemes.relative_position[rows]))
    features.add("translation", words.lemma[word], value=0.5, rows=rows[row])


def add_syntax_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add the syntax of the translation word matched by the stem, which signals tense and case."""
    words, (rows, word) = inputs.words, inputs.stem_matches
    head = words.head[word]
    features.add("tag", words.tag[word], rows=rows)
    features.add("dep", words.dep[word], rows=rows)
    features.add("dep and tags", words.dep[word], words.tag[word], words.tag[head], rows=rows)
    features.add("head", words.lemma[head], rows=rows)
    for side in (-1, 1):
        features.add(
            f"beside {side}",
            shift_within_segments(words.word, side, words.sentence)[word],
            rows=rows,
        )
    children = np.argsort(words.head, kind="stable")
    starts = compute_offsets(np.bincount(words.head, minlength=len(children)))
    row, child = expand_ranges(starts[word], starts[word + 1])
    child = children[child]
    features.add("child", words.word[child], value=~words.is_content[child], rows=rows[row])
    features.add("child dep", words.dep[child], words.tag[child], rows=rows[row])


def add_encoding_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add the igt_encoder vector, if any, of the translation word matched by the word's stem."""
    if (encodings := inputs.words.encodings) is not None:
        rows, word = inputs.stem_matches
        features.add_dense("encoding", encodings[word, :_ENCODING_DIMENSIONS] * _DENSE_SCALE, rows)
