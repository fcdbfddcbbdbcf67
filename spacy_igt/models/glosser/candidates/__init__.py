"""Generating the candidate glosses of each morpheme."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import merge

import numpy as np

from ...crf.arrays import compute_offsets, get_segment_ids
from ...crf.hashing import hash_string, unpack_rows
from ...inputs import LabelCounts, LexiconConstraint, SimilarGlossFinder
from ...shared_features import FREQUENCY_BANDS, PREFIXED, SUFFIXED, TranslationWords
from ..batch import MorphemeTable
from ..lexicon import MAX_STEMS, NO_CANDIDATE, Lexicon
from ..open_classes import classify_forms
from .sources import (
    NO_SUPPORT,
    CandidateSource,
    Support,
    propose_from_form,
    propose_from_translation,
)

MAX_RARE_FREQUENCY = 2
# The cost is quadratic in the candidates, and a corpus of many authors has hundreds for `a`.
_MAX_ATTESTED = 32
# A user's new gloss starts with this fraction of the morpheme's count, so that it can compete.
_USER_GLOSS_RATIO = 0.1
_SUPPORT_DTYPE = np.dtype(
    [("sources", "i8"), ("similarity", "f8"), ("neighbours", "i8"), ("pattern", "u8")]
)


class Candidates:
    """The candidate glosses of a batch, as columns with one row per candidate.

    `starts` delimits each morpheme's candidates, and `position` is each candidate's morpheme.
    `frequency`, `frequency_band` and `form_classes` have one row per morpheme.
    """

    def __init__(
        self,
        morphemes: MorphemeTable,
        translation: TranslationWords,
        lexicon: Lexicon,
        fix_existing: bool,
        pooled_glosses: Mapping[str, Sequence[str]] = {},
        find_similar_glosses: SimilarGlossFinder = lambda forms: {},
    ) -> None:
        """Generate the candidates of `morphemes` from `lexicon` and `translation`.

        fix_existing: If True, a morpheme's existing gloss is its only candidate.
        pooled_glosses: Extra candidates for rare forms, from the rest of the document.
        find_similar_glosses: Finds extra candidates for rare forms in a user's corrections.
        """
        self._morphemes, self._translation, self._lexicon = morphemes, translation, lexicon
        self._pooled_glosses, self._find_similar_glosses = pooled_glosses, find_similar_glosses
        self._groups = morphemes.group[morphemes.sentence].tolist()
        gloss_counts, frequencies = lexicon.glosses.look_up_forms(morphemes.forms, self._groups)
        self.frequency = np.array(frequencies, np.int64)
        """The total gloss count of each morpheme."""
        self.form_classes = classify_forms(morphemes)
        # A reduplicant matches a known morpheme only by coincidence, so it is treated as rare.
        reduplicant_classes = [
            form_class for form_class in (PREFIXED, SUFFIXED) if lexicon.open_classes[form_class]
        ]
        is_reduplicant = np.isin(self.form_classes, reduplicant_classes)
        may_be_new = (self.frequency <= MAX_RARE_FREQUENCY) | is_reduplicant
        is_open = may_be_new & ~morphemes.is_punctuation
        attested = {index: dict(gloss_counts[index]) for index in morphemes.constraints}
        for index, constraint in morphemes.constraints.items():
            gloss_counts[index] = _apply_constraint(gloss_counts[index], constraint)
            self.frequency[index] = sum(count for _, count in gloss_counts[index])
            is_open[index] = False
        fixed = {
            index: morphemes.forms[index]
            for index in morphemes.is_punctuation.nonzero()[0].tolist()
        }
        if fix_existing:
            fixed |= {index: gloss for index, gloss in enumerate(morphemes.glosses) if gloss}
        for index, gloss in fixed.items():
            gloss_counts[index], is_open[index] = [(gloss, max(self.frequency[index], 1))], False
        for index in (self.frequency > _MAX_ATTESTED).nonzero()[0].tolist():
            if len(gloss_counts[index]) > _MAX_ATTESTED and index not in morphemes.constraints:
                gloss_counts[index] = gloss_counts[index][:_MAX_ATTESTED]
        options = self._add_new_glosses(is_open.nonzero()[0].tolist(), gloss_counts)

        self.starts = compute_offsets(map(len, gloss_counts))
        self.position = get_segment_ids(self.starts)
        self.frequency_band = FREQUENCY_BANDS.searchsorted(self.frequency, "right")
        self.glosses = [gloss for counts in gloss_counts for gloss, _ in counts]
        self.count = np.array([count for counts in gloss_counts for _, count in counts], np.int64)
        self.count_ratio = self.count / np.maximum(self.frequency, 1)[self.position]
        self.is_user_only = np.zeros(len(self.position), bool)
        """Whether only a user's lexicon or corrections give the morpheme this gloss."""
        for index, glosses in attested.items():
            flags = [gloss not in glosses for gloss, _ in gloss_counts[index]]
            self.is_user_only[self.starts[index] : self.starts[index + 1]] = flags
        table = np.zeros(len(self.position), _SUPPORT_DTYPE)
        table[is_open[self.position]] = options
        self.sources, self.form_similarity = table["sources"].copy(), table["similarity"].copy()
        self.neighbour_count, self.pattern = table["neighbours"], table["pattern"]
        self._set_gloss_columns()
        self.class_ratio = np.zeros(len(self.position))
        """The fraction of the forms in the morpheme's form class that have this gloss."""
        form_classes = np.array(self.form_classes)[self.position]
        for form_class, ratios in enumerate(lexicon.open_classes):
            for gloss, ratio in ratios:
                is_match = (form_classes == form_class) & (self.gloss == hash_string(gloss))
                self.class_ratio[is_match] = ratio

    def _add_new_glosses(
        self, rare_indices: list[int], gloss_counts: list[LabelCounts]
    ) -> list[Support]:
        """Extend `gloss_counts` in place at `rare_indices`; return the support of their glosses."""
        morphemes, lexicon = self._morphemes, self._lexicon
        supports: list[Support] = []
        forms = [morphemes.forms[index] for index in rare_indices]
        nearest = lexicon.similar_forms.find_nearest(forms)
        corrections = self._find_similar_glosses(forms)
        sentence, translated = -1, {}
        for index, form in zip(rare_indices, forms, strict=True):
            group = self._groups[index]
            if sentence != morphemes.sentence[index]:
                sentence = int(morphemes.sentence[index])
                translated = propose_from_translation(self._translation, sentence, lexicon, group)
            neighbours = (
                (lexicon.glosses.get_label_counts(other, group), similarity)
                for other, similarity in nearest[form]
            )
            corrected = (
                ([(gloss, 1)], similarity) for gloss, similarity in corrections.get(form, ())
            )
            similar = merge(neighbours, corrected, key=lambda item: -item[1])
            form_based = propose_from_form(morphemes.items[index].form, similar)
            counts = dict(gloss_counts[index])
            options = dict.fromkeys(counts, NO_SUPPORT) | form_based | translated
            for gloss in form_based.keys() & translated.keys():
                sources, similarity, neighbour_count, _ = form_based[gloss]
                other = translated[gloss]
                options[gloss] = (sources | other[0], similarity, neighbour_count, other[3])
            for gloss, _ in lexicon.open_classes[self.form_classes[index]]:
                options.setdefault(gloss, NO_SUPPORT)
            for gloss in self._pooled_glosses.get(form, ()):
                options.setdefault(gloss, NO_SUPPORT)
            options[NO_CANDIDATE] = (CandidateSource.NONE.value, 0.0, 0, 0)
            gloss_counts[index] = list((dict.fromkeys(options, 0) | counts).items())
            supports += options.values()
        return supports

    def _set_gloss_columns(self) -> None:
        indices = {gloss: index for index, gloss in enumerate(dict.fromkeys(self.glosses))}
        self.distinct_glosses = list(indices)
        self.gloss_index = np.fromiter(map(indices.__getitem__, self.glosses), np.int64)
        """Each candidate's index in `distinct_glosses`."""
        attributes = unpack_rows(
            map(self._lexicon.packed_attributes.__getitem__, indices), 5 + MAX_STEMS
        )
        attributes = attributes.take(self.gloss_index, axis=1)
        self.gloss, self.gloss_class, self.category, self.shape = attributes[:4]
        self.stems, self.stem_count = attributes[4:-1], attributes[-1].view(np.int64)


def _apply_constraint(gloss_counts: LabelCounts, constraint: LexiconConstraint) -> LabelCounts:
    """Return `gloss_counts` plus the counts of `constraint`, or only its forced gloss."""
    counts = Counter(dict(gloss_counts[:_MAX_ATTESTED]))
    total = counts.total()
    if constraint.forced:
        return [(constraint.forced, total + 1)]
    for gloss, count in constraint.glosses[:_MAX_ATTESTED]:
        counts[gloss] = counts.get(gloss, int(_USER_GLOSS_RATIO * total)) + count
    return counts.most_common()
