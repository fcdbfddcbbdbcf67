"""The morpheme and gloss statistics of the training corpus.

While the CRF is trained, each sentence's group (at least the sentence and its duplicates) is
subtracted from the counts. Otherwise the CRF would never encounter an unseen morpheme.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, repeat
from typing import Any

from ...record.grams import GramList
from ...record.leipzig import UNGLOSSED, normalize_form
from ...util.collections import BoundedCache
from ..crf.counts import Counts
from ..crf.hashing import hash_string, pack_row
from ..inputs import LabelCounts
from ..stored_keys import export_fields, import_fields
from .open_classes import OpenClasses
from .shapes import SHAPES_KEYS, Shapes, get_gloss_shape
from .similar_forms import SimilarForms

MAX_STEMS = 3
_MAX_PRECOMPUTED_GLOSSES = 5000
NO_CANDIDATE = UNGLOSSED
"""The "none of these" candidate. It absorbs probability when no other candidate fits."""


class LabelCountIndex:
    """The labels of each form with their counts, most frequent first."""

    def __init__(self, labels: dict[str, LabelCounts]) -> None:
        self.labels = labels
        self._by_group: dict[tuple[int, str], Counter[str]] = {}

    @classmethod
    def from_occurrences(cls, occurrences: Iterable[tuple[str, str, int]]) -> "LabelCountIndex":
        """Count `occurrences`, each of which is (form, label, group)."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        by_group: dict[tuple[int, str], Any] = defaultdict(dict)
        for (form, label, group), count in Counter(occurrences).items():
            counts[form][label] += count
            by_group[group, form][label] = count
        # Sorted, since the order of first occurrence would reveal the training sentences.
        index = cls({form: counts[form].most_common() for form in sorted(counts)})
        index._by_group = by_group
        return index

    def get_label_counts(self, form: str, group: int) -> LabelCounts:
        """Return the label counts of `form`, excluding its occurrences in `group`."""
        label_counts = self.labels.get(form, ())
        if held_out := self._by_group.get((group, form)):
            remaining = [(label, count - held_out.get(label, 0)) for label, count in label_counts]
            return [item for item in remaining if item[1]]
        return label_counts

    def look_up_forms(
        self, forms: list[str], groups: list[int]
    ) -> tuple[list[LabelCounts], list[int]]:
        """Return the label counts of each of `forms`, excluding its group, and their totals."""
        keys = list(zip(forms, groups if self._by_group else repeat(0), strict=False))
        counts_by_key = {key: self.get_label_counts(*key) for key in set(keys)}
        totals = {key: sum([count for _, count in counts]) for key, counts in counts_by_key.items()}
        return list(map(counts_by_key.__getitem__, keys)), list(map(totals.__getitem__, keys))


class Lexicon:
    """The glosser's statistics of its training corpus, apart from the CRF weights."""

    def __init__(
        self,
        glosses: LabelCountIndex,
        counts: Counts,
        categories: dict[str, str],
        grams: GramList,
        shapes: Shapes,
        open_classes: OpenClasses,
    ) -> None:
        self.glosses = glosses
        """The gloss counts of each normalized morpheme."""
        self.counts = counts
        """The counts of glosses in their contexts, and together with translation lemmas."""
        self.categories = categories
        """The most frequent part of speech of each gloss."""
        self.grams = grams
        self.shapes, self.open_classes = shapes, open_classes
        self.similar_forms = SimilarForms(glosses.labels)
        self.packed_attributes = BoundedCache(self._pack_attributes)
        self.main_stem = BoundedCache(grams.get_main_stem)

    def to_dict(self) -> dict[str, Any]:
        """Serialize the lexicon to plain data and arrays, without the per-group counts."""
        return {
            "glosses": self.glosses.labels,
            "counts": self.counts.to_dict(),
            "categories": self.categories,
            "grams": self.grams.custom_grams,
            "shapes": export_fields(self.shapes, SHAPES_KEYS),
            "classes": self.open_classes,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Lexicon":
        """Deserialize the output of `to_dict`."""
        return cls(
            LabelCountIndex(data["glosses"]),
            Counts.from_dict(data["counts"]),
            data["categories"],
            GramList(data["grams"]),
            Shapes(**import_fields(data["shapes"], SHAPES_KEYS)),
            data["classes"],
        )

    def warm_caches(self) -> None:
        """Fill the lazy caches, so that the first predictions are not slower than later ones."""
        _ = self.glosses_by_stem, self.similar_forms.spellings
        for gloss in islice(self.forms_by_gloss, _MAX_PRECOMPUTED_GLOSSES):
            _ = self.packed_attributes[gloss], self.main_stem[gloss]

    def _pack_attributes(self, gloss: str) -> bytes:
        """Pack the hashes of `gloss`, its class, category, shape and stems, then its stem count."""
        stems, grams = self.grams.split(gloss)
        class_parts = ("stem", *grams) if stems else grams
        gloss_class = gloss if gloss == NO_CANDIDATE else ".".join(class_parts)
        names = gloss, gloss_class, self.categories.get(gloss, ""), get_gloss_shape(gloss, stems)
        padded = (*map(normalize_form, stems), *[""] * MAX_STEMS)[:MAX_STEMS]
        return pack_row(*map(hash_string, names + padded), min(len(stems), MAX_STEMS))

    @cached_property
    def forms_by_gloss(self) -> dict[str, list[str]]:
        """The forms attested with each gloss."""
        forms = defaultdict(list)
        for form, label_counts in self.glosses.labels.items():
            for gloss, _ in label_counts:
                forms[gloss].append(form)
        return dict(forms)

    @cached_property
    def glosses_by_stem(self) -> dict[str, list[str]]:
        """The glosses that contain each normalized stem, such as `arrive.PL` for `arrive`."""
        glosses = defaultdict(list)
        for gloss in self.forms_by_gloss:
            for stem in self.grams.split(gloss)[0]:
                glosses[normalize_form(stem)].append(gloss)
        return dict(glosses)

    def has_gloss(self, gloss: str, group: int) -> bool:
        """Return whether `gloss` occurs in any sentence outside `group`."""
        return any(
            gloss == attested
            for form in self.forms_by_gloss.get(gloss, ())
            for attested, _ in self.glosses.get_label_counts(form, group)
        )
