"""Building the glosser's training set, with each sentence's group held out of the counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...record.documents import make_folds
from ...record.grams import GramList
from ...record.leipzig import to_nfc
from ...util.collections import find_most_frequent_values
from ...util.progress import track
from ..crf.arrays import Flags, Hashes, Ints
from ..crf.counts import NO_COUNTS, Counts, CountView
from ..crf.hashing import hash_columns, hash_strings
from ..crf.model import TrainingBatch
from ..inputs import Sentence, Vectors, list_glossed_morphemes
from .batch import MorphemeTable, iter_batches
from .calibration import CalibrationInputs, make_calibration_inputs
from .candidates import Candidates
from .candidates.sources import CandidateSource
from .features import GLOSSER_GROUPS
from .features.inputs import FeatureInputs
from .lattice import build_gloss_lattice
from .lexicon import LabelCountIndex, Lexicon
from .occurrences import list_occurrence_keys
from .open_classes import NO_OPEN_CLASSES, learn_open_classes
from .shapes import Shapes

BLOCK_COUNT = 5
_SLICES_PER_BLOCK = 10
_FOLD_COUNT = 3
_MAX_SMALL_CORPUS_MORPHEMES = 25_000


class PreparedBatch(NamedTuple):
    """A training batch, with the data that calibration needs to hold part of it out."""

    batch: TrainingBatch
    blocks: Ints
    """The calibration block of each sentence, from 0 to BLOCK_COUNT - 1."""
    inputs: CalibrationInputs


class TrainingSet(NamedTuple):
    """The corpus statistics, and the batches on which the CRF is trained."""

    lexicon: Lexicon
    views: list[list[PreparedBatch]]
    """The batches of the whole corpus, once for each hold-out grouping."""


def make_training_set(
    sentences: Sequence[Sentence], grams: GramList, vectors: Vectors, seed: int
) -> TrainingSet:
    """Build the lexicon of `sentences`, and their lattices with each one's group held out.

    seed: Seeds the order of the sentences and the random folds.
    """
    if not sentences:
        shapes = Shapes.from_glosses({}, {}, grams)
        return TrainingSet(
            Lexicon(LabelCountIndex({}), NO_COUNTS, {}, grams, shapes, NO_OPEN_CLASSES), [[]]
        )
    order = np.random.default_rng(seed).permutation(len(sentences))
    corpus_batches = list(iter_batches(sentences, order))
    glossed = list_glossed_morphemes(sentences)
    forms, glosses, gloss_sentences = zip(*glossed, strict=True) if glossed else ((), (), ())
    tagged = (
        zip(sentence.translation.lemmas, sentence.translation.pos, strict=True)
        for sentence in sentences
    )
    pos_by_lemma = find_most_frequent_values(pair for pairs in tagged for pair in pairs)
    occurrences = [list_occurrence_keys(source, grams) for source in corpus_batches]
    keys, key_sentences = map(np.concatenate, zip(*occurrences, strict=True))
    tables = [source.morphemes for source in corpus_batches]
    lexicon = Lexicon(
        LabelCountIndex(dict.fromkeys(sorted(set(forms)), ())),
        Counts.from_keys(keys),
        _learn_categories(sentences, grams),
        grams,
        Shapes.from_glosses(dict.fromkeys(glosses), pos_by_lemma, grams),
        learn_open_classes(tables),
    )
    duplicate_keys = np.concatenate([table.group for table in tables])[order.argsort()]
    is_small = sum(map(len, tables)) <= _MAX_SMALL_CORPUS_MORPHEMES
    blocks, groupings = _make_groupings(sentences, duplicate_keys, is_small, seed)

    def prepare_view(groups: Hashes) -> Iterator[PreparedBatch]:
        """Yield training batches in which each sentence's group in `groups` is held out."""
        gloss_groups = groups[np.array(gloss_sentences, np.int64)].tolist()
        lexicon.glosses = LabelCountIndex.from_occurrences(
            zip(forms, glosses, gloss_groups, strict=True)
        )
        counts = CountView(
            lexicon.counts,
            held_out=Counts.from_keys(hash_columns("group", keys, groups[key_sentences])),
        )
        for source in track(corpus_batches, "Listing candidates"):
            source.morphemes.group = groups[source.sentence_indices]
            candidates = Candidates(source.morphemes, source.words, lexicon, fix_existing=False)
            inputs = FeatureInputs(source, candidates, lexicon, counts, vectors)
            lattice = build_gloss_lattice(inputs, GLOSSER_GROUPS)
            batch = TrainingBatch(lattice, _find_gold_candidates(source.morphemes, candidates))
            yield PreparedBatch(
                batch,
                blocks[source.sentence_indices],
                make_calibration_inputs(source.morphemes, candidates),
            )

    views = [list(prepare_view(groups)) for groups in groupings]
    # Serialize and reload, to drop the per-group counts, which only training needs.
    return TrainingSet(Lexicon.from_dict(lexicon.to_dict()), views)


def _make_groupings(
    sentences: Sequence[Sentence], duplicate_keys: Hashes, is_small: bool, seed: int
) -> tuple[Ints, list[Hashes]]:
    """Return each sentence's calibration block, and its group in each hold-out grouping.

    duplicate_keys: One hash per sentence, equal for duplicate sentences.
    """
    _, first_indices, inverse = np.unique(duplicate_keys, return_index=True, return_inverse=True)
    names = [sentence.document for sentence in sentences]
    split = make_folds(names, [len(sentence.words) for sentence in sentences], BLOCK_COUNT)
    if split.by_document:
        blocks, groups = np.array(split.fold_indices), hash_strings(name or "" for name in names)
    else:
        # Calibration needs only one block of a large corpus, so each block samples all of it.
        slice_count = BLOCK_COUNT if is_small else BLOCK_COUNT * _SLICES_PER_BLOCK
        blocks = first_indices[inverse] * slice_count // len(duplicate_keys) % BLOCK_COUNT
        groups = blocks.astype(np.uint64) if is_small else duplicate_keys
    if not is_small:
        return blocks, [groups]
    # A small corpus yields few unseen morphemes, so it is also split into random folds.
    folds = np.random.default_rng(seed).integers(_FOLD_COUNT, size=len(duplicate_keys))[inverse]
    return blocks, [groups, folds.astype(np.uint64), duplicate_keys]


def _learn_categories(sentences: Sequence[Sentence], grams: GramList) -> dict[str, str]:
    """Return each gloss's most frequent part of speech, as annotated or else from translations."""
    tags = []
    for sentence in sentences:
        translation = sentence.translation
        words = (*translation.words, *translation.lemmas)
        pos_by_word = dict(zip(words, (*translation.pos, *translation.pos), strict=True))
        morphemes = (morpheme for word in sentence.words for morpheme in word.morphemes)
        for index, morpheme in enumerate(morphemes):
            if morpheme.gloss and (stems := grams.split(morpheme.gloss)[0]):
                pos = sentence.pos[index] if sentence.pos else pos_by_word.get(stems[0])
                if pos:
                    tags.append((to_nfc(morpheme.gloss), pos))
    return find_most_frequent_values(tags)


def _find_gold_candidates(morphemes: MorphemeTable, candidates: Candidates) -> Flags:
    """Flag each morpheme's gold gloss, or "none of these" if that gloss is not a candidate."""
    positions = candidates.position
    is_gold = (
        candidates.gloss == hash_strings(gloss or "" for gloss in morphemes.glosses)[positions]
    )
    is_glossed = np.array(list(map(bool, morphemes.glosses)))
    is_missed = is_glossed & (np.bincount(positions, is_gold) == 0)
    return is_gold | (is_missed[positions] & (candidates.sources == CandidateSource.NONE))
