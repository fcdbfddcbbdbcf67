"""Training the initial weights of the two CRFs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import spacy

from spacy_igt import IGT
from spacy_igt.models.crf.model import LatticeCRF, TrainingBatch
from spacy_igt.models.glosser.training import make_training_set
from spacy_igt.models.inputs import ParsedRecord, make_training_sentences
from spacy_igt.models.segmenter.model import LatticeSegmenter
from spacy_igt.pipeline.state import SentenceState
from spacy_igt.record.grams import GramList

# (relative start, word count). Excerpts are short, since a prior matters most to small corpora.
EXCERPTS = [(0.0, 300), (0.1, 1200), (0.3, 300), (0.4, 4000)]
# A feature that occurs in fewer corpora is specific to their forms or glosses.
MIN_CORPORA = 3
MIN_WEIGHT = 0.005

Batches = list[TrainingBatch]


def iter_excerpts(corpus: Sequence[ParsedRecord]) -> Iterator[Sequence[ParsedRecord]]:
    mean_word_count = np.mean([len(record.words) for record, _ in corpus])
    for start_ratio, word_count in EXCERPTS:
        start = int(start_ratio * len(corpus))
        yield corpus[start : start + int(word_count / mean_word_count) + 1]


def make_batches(records: Sequence[IGT], seed: int) -> tuple[Batches, Batches]:
    """Return the glosser's and the segmenter's training batches for the EXCERPTS of `records`."""
    nlp = spacy.blank("igt")
    nlp.add_pipe("igt_translation")
    states = list(map(SentenceState.from_record, records))
    rng = np.random.default_rng(seed)
    glosser_batches, segmenter_batches = [], []
    for excerpt in iter_excerpts(nlp.prepare_training_records(states)):
        sentences = make_training_sentences(excerpt)
        views = make_training_set(sentences, GramList(), states[0].vectors, 0).views
        # Each excerpt gets distinct label ids, so that only the properties' weights are shared.
        offset = rng.integers(1 << 30)
        glosser_batches += [_offset_labels(view.batch, offset) for view in views[0] + views[-1]]
        folds = LatticeSegmenter(LatticeCRF(0, 0, 0)).prepare_batches(excerpt, GramList(), 0)
        segmenter_batches += [_offset_labels(batch, offset) for batch in folds]
    return glosser_batches, segmenter_batches


def _offset_labels(batch: TrainingBatch, offset: int) -> TrainingBatch:
    return batch._replace(lattice=batch.lattice._replace(labels=batch.lattice.labels + offset))


def fit_shared_weights(batches: Mapping[str, Batches]) -> dict[int, float]:
    """Train one CRF on the `batches` of all corpora. Return the shared features' weights by key."""
    all_batches = [batch for corpus_batches in batches.values() for batch in corpus_batches]
    crf = LatticeCRF(epochs=2, learn_rate=0.04, l2=0.001)
    crf.fit(
        [all_batches[index] for index in np.random.default_rng(0).permutation(len(all_batches))], 0
    )
    keys_by_corpus = [
        np.unique(
            np.concatenate([batch.lattice.candidate_features.keys for batch in corpus_batches])
        )
        for corpus_batches in batches.values()
    ]
    keys, corpus_counts = np.unique(np.concatenate(keys_by_corpus), return_counts=True)
    weights = crf.weights[keys % len(crf.weights)]
    is_retained = (corpus_counts >= MIN_CORPORA) & (np.abs(weights) >= MIN_WEIGHT)
    return dict(zip(keys[is_retained].tolist(), weights[is_retained].tolist(), strict=True))
