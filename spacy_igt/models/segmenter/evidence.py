"""The segmentation rescorer's input columns that do not depend on glossing."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...record.leipzig import normalize_form
from ..crf.arrays import Floats, Ints, compute_offsets, get_segment_ids
from ..crf.hashing import hash_columns, hash_strings
from ..inputs import DocumentContext, ParsedRecord
from ..rescoring.cues import Cues
from ..rescoring.rescorer import Columns, make_ratio_columns
from ..shared_features import TranslationWords
from .features import SegmentationFeatures
from .proposals import NOT_GENERATED


def learn_morpheme_cues(corpus: Sequence[ParsedRecord]) -> Cues:
    """Learn which translation terms co-occur with each morpheme of `corpus`, ignoring glosses."""
    forms = [
        [normalize_form(morpheme.form) for word in record.words for morpheme in word.morphemes]
        for record, _ in corpus
    ]
    words = TranslationWords([translation for _, translation in corpus])
    return Cues.from_occurrences(
        hash_strings(chain(*forms)), get_segment_ids(compute_offsets(map(len, forms))), words
    )


def compute_analysis_columns(
    features: SegmentationFeatures, sentence_indices: Ints, cues: Cues, context: DocumentContext
) -> Columns:
    """Return the rescorer's columns by name, with a row for each proposal of `features`.

    The names are stored in the prior and in saved models, and must not change.

    sentence_indices: The index of each sentence in its document.
    cues: The result of `learn_morpheme_cues`.
    context: The manual and predicted analyses in the rest of the document.
    """
    proposal_word, unit_proposal = features.proposal_word, features.unit_proposal
    is_new, is_stem = features.is_new, ~features.is_affix
    sentence_index = sentence_indices[features.word_sentence[proposal_word]]
    word_hash = features.spelling.word[proposal_word]

    def sum_units(unit_values: Floats) -> Floats:
        return np.bincount(unit_proposal, unit_values, len(proposal_word)).astype(float)

    is_changed = np.array(features.segments, object) != np.array(features.morphemes, object)
    min_stem_length = np.full(len(proposal_word), 6)
    np.minimum.at(min_stem_length, unit_proposal[is_stem], features.segment_length[is_stem])
    columns = {
        "frequency": np.log1p(features.word_frequency[proposal_word]) / 4,
        "unseen": features.word_frequency[proposal_word] == 0,
        "share": features.count_ratio,
        "loss": features.clipped_score / 8,
        "not generated": features.generator_score == NOT_GENERATED,
        "cut score": features.boundary_score / 8,
        "likeness": features.similarity,
        "new morphemes": np.minimum(sum_units(is_new * 1.0), 2),
        "new letters": np.minimum(sum_units(is_new * features.segment_length), 12) / 6,
        "rare morphemes": np.minimum(sum_units((features.unit_frequency == 1) * 1.0), 2),
        "shortest stem": np.minimum(min_stem_length, 6) / 6,
        "changed": np.minimum(sum_units(is_changed * 1.0), 2),
        "affixes": np.minimum(sum_units(features.is_affix * 1.0), 4) / 2,
        "letters": np.minimum(sum_units(features.segment_length * 1.0), 15) / 8,
        **make_ratio_columns("repeats", features.duplicate_count.astype(float), proposal_word),
        "repeats": features.duplicate_count,
    }
    manual_counts = context.manual.count_nearby(
        hash_columns("said analysis", word_hash, features.analysis), sentence_index
    )
    for window_index, counts in enumerate(manual_counts):
        columns |= make_ratio_columns(f"said {window_index}", counts, proposal_word)

    # A stem is more probable if nearby manual analyses or other words of the document contain it.
    form = hash_strings(features.morphemes)
    manual_uses = context.manual.count_nearby(
        hash_columns("said form", form), sentence_index[unit_proposal]
    )
    anywhere = context.predicted.count_nearby(
        hash_columns("guessed form", form), sentence_index[unit_proposal]
    )[-1]
    in_word = context.predicted.count_nearby(
        hash_columns("guessed form in word", form, word_hash[unit_proposal]),
        sentence_index[unit_proposal],
    )[-1]
    elsewhere = np.log1p(np.maximum(anywhere - in_word, 0))
    support, opposition = cues.score_keys(
        form, features.word_sentence[proposal_word[unit_proposal]], features.translation_words
    )
    for name, is_kind in (("stems", is_stem), ("affixes", ~is_stem)):
        columns[f"{name} cued"] = np.log1p(sum_units(support * is_kind))
        columns[f"{name} not cued"] = np.log1p(sum_units(opposition * is_kind))
    stem_count = np.maximum(sum_units(is_stem * 1.0), 1)
    return columns | {
        "stem said nearby": sum_units(is_stem * np.log1p(manual_uses[0])) / stem_count,
        "stem said": sum_units(is_stem * np.log1p(manual_uses[-1])) / stem_count / 2,
        "new stem in other words": sum_units(is_new * elsewhere),
        "new stem in this word": sum_units(is_new * np.log1p(in_word)) / 2,
        "known stem elsewhere": sum_units((is_stem & ~is_new) * elsewhere) / stem_count / 2,
    }
