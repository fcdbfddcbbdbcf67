"""Candidate features for rare morphemes, whose gloss may be unattested with them."""

import numpy as np
from rapidfuzz import fuzz, process

from ....record.conventions.alphabet import unescape_letters
from ....record.leipzig import strip_diacritics
from ...crf.features import FeatureBuilder
from ..candidates.sources import COPIES, CandidateSource
from .inputs import FeatureInputs

_SOURCES = np.array(list(CandidateSource))


def add_source_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features of each candidate's sources and of the similar forms that suggested it."""
    if not inputs.is_rare.any():
        return
    add, candidates, positions = features.add, inputs.candidates, inputs.candidates.position
    add("sources", candidates.sources, inputs.familiarity, value=inputs.is_rare)
    # One row for each source of each candidate.
    rows, source = np.nonzero(candidates.sources[:, None] & _SOURCES)
    position, morphemes = positions[rows], inputs.morphemes
    edges = morphemes.morphemes_before[position] == 0, morphemes.morphemes_after[position] == 0
    add("source", source, inputs.familiarity[rows], rows=rows)
    add("source and capital", source, inputs.capital[rows], rows=rows)
    add("source and length", source, inputs.length[position], value=0.5, rows=rows)
    add("source and edges", source, *edges, value=0.5, rows=rows)
    similarity, has_neighbour = candidates.form_similarity, candidates.form_similarity > 0
    best = np.maximum.reduceat(similarity, candidates.starts[:-1])[positions]
    add("likeness", inputs.familiarity, value=2 * similarity - has_neighbour)
    add(
        "likeness band",
        (10 * similarity).astype(int),
        inputs.matches.stem_coverage > 0,
        value=has_neighbour,
    )
    add("likest", inputs.familiarity, value=has_neighbour & (similarity == best))
    add("lenders", value=candidates.neighbour_count / 3)


def add_spelling_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add the string similarity of form and gloss, which is high for loanwords and names."""
    if not inputs.is_rare.any():
        return
    add, candidates = features.add, inputs.candidates
    rows = np.flatnonzero(inputs.is_rare)
    glosses = map(candidates.glosses.__getitem__, rows.tolist())
    positions = candidates.position[rows].tolist()
    spellings = {
        position: strip_diacritics(unescape_letters(inputs.morphemes.forms[position]))
        for position in set(positions)
    }
    forms = list(map(spellings.__getitem__, positions))
    similarity = (
        process.cpdist(forms, list(map(strip_diacritics, glosses)), scorer=fuzz.ratio) / 100
    )
    similarity *= candidates.sources[rows] & COPIES == 0
    add("resemblance band", inputs.familiarity[rows], (8 * similarity).astype(int), rows=rows)
    add("resemblance", value=3 * np.maximum(similarity - 0.3, 0), rows=rows)
    is_capitalized = np.array([gloss[:1].isupper() for gloss in candidates.distinct_glosses])
    has_capital = is_capitalized[candidates.gloss_index[rows]]
    add("capitals", inputs.capital[rows], has_capital, candidates.stem_count[rows] > 0, rows=rows)


def add_new_gloss_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features of how the gloss was composed, and of the translation word that it matches."""
    if not inputs.is_rare.any():
        return
    add, candidates, matches = features.add, inputs.candidates, inputs.matches
    morphemes, words = inputs.morphemes, inputs.words
    (rows,) = candidates.pattern.nonzero()
    add("pattern", candidates.pattern[rows], value=0.5, rows=rows)
    tag = matches.get_word_values(words.tag)[rows]
    add("pattern and tag", candidates.pattern[rows], tag, value=0.25, rows=rows)

    (rows,) = inputs.is_rare.nonzero()
    familiarity, stem_count = inputs.familiarity[rows], candidates.stem_count[rows]
    add(
        "most taken", np.minimum(stem_count, 2), value=matches.max_competing_weight[rows], rows=rows
    )
    coverage_band = (3 * matches.stem_coverage[rows]).astype(int)
    add("stems", stem_count, coverage_band, familiarity, value=0.5, rows=rows)
    add("shape", candidates.shape[rows], familiarity, value=0.25, rows=rows)

    # Which translation words tend to become glosses, and for which types of morpheme.
    rows = rows[matches.word[rows] >= 0]
    familiarity = inputs.familiarity[rows]
    word = matches.word[rows]
    positions = candidates.position[rows]
    rate = (matches.gloss_count[rows] + 0.3) / (matches.lemma_count[rows] + 1)
    count_band = np.minimum(matches.lemma_count[rows], 3)
    add("rate band", familiarity, (5 * rate).astype(int), count_band, value=0.5, rows=rows)
    add("rate", familiarity, value=rate, rows=rows)
    pos = words.pos[word]
    add("role", words.dep[word], pos, value=0.25, rows=rows)
    add("pos and length", pos, inputs.length[positions], value=0.25, rows=rows)
    affixes = (
        np.minimum(morphemes.morphemes_before[positions], 2),
        np.minimum(morphemes.morphemes_after[positions], 2),
    )
    add("pos and affixes", pos, *affixes, value=0.25, rows=rows)


def add_open_class_features(features: FeatureBuilder, inputs: FeatureInputs) -> None:
    """Add features for glosses shared by the morpheme's form class, such as names."""
    candidates = inputs.candidates
    (rows,) = candidates.class_ratio.nonzero()
    positions, ratio = candidates.position[rows], candidates.class_ratio[rows]
    form_class = np.array(candidates.form_classes)[positions]
    familiarity = inputs.familiarity[rows]
    features.add("class", form_class, familiarity, rows=rows)
    features.add("class share", form_class, value=2 * np.sqrt(ratio), rows=rows)
    features.add("class and capital", form_class, inputs.capital[rows], rows=rows)
    # Such a gloss is never in the translation, but the name itself is.
    is_copy = candidates.sources & COPIES > 0
    is_named = np.bincount(candidates.position, is_copy * inputs.matches.stem_coverage) > 0
    features.add(
        "class and name", candidates.gloss[rows], is_named[positions], familiarity, rows=rows
    )
    next_separator = inputs.morphemes.shift_in_word(inputs.morphemes.separator, 1)[positions]
    features.add(
        "class and separators",
        form_class,
        inputs.morphemes.separator[positions],
        next_separator,
        rows=rows,
    )
