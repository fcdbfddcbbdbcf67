"""The attested analyses of surface words, and a summary of their morphemes' glosses."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...record.grams import GramList
from ...util.collections import merge_mappings
from .allomorphs import Unit, align_morphemes
from .analyses import BOUNDARY_PATTERN

MAX_WORD_LENGTH = 100
# A word key and its normalized analysis.
AnalysisKey = tuple[str, str]
# Pairs of a normalized morpheme and one of its glosses.
GlossedForms = Sequence[tuple[str, str]]


class WordAnalysis(NamedTuple):
    """A word key with one of its analyses. For a lexicon's morpheme, `surface_form` is empty."""

    surface_form: str
    analysis: str
    units: Sequence[Unit]


class GlossSummary(NamedTuple):
    """The stem glosses of each morpheme, and which morphemes are affixes."""

    stem_glosses: Mapping[str, Sequence[str]] = {}
    affixes: frozenset[str] = frozenset()
    """The morphemes of which at least half of the glosses consist of grams only."""

    @classmethod
    def from_glossed_forms(cls, glossed_forms: GlossedForms, grams: GramList) -> "GlossSummary":
        """Summarize `glossed_forms`, using `grams` to distinguish stems from affixes."""
        stems: dict[str, set[str]] = defaultdict(set)
        affix_votes: Counter[str] = Counter()
        for (form, gloss), count in Counter(glossed_forms).items():
            if stem := grams.get_main_stem(gloss):
                stems[form].add(stem)
            affix_votes[form] += -count if stem else count
        return cls(
            {form: sorted(stems[form]) for form in stems},
            frozenset(form for form in affix_votes if affix_votes[form] >= 0),
        )

    def merge(self, other: "GlossSummary", known_morphemes: Container[str]) -> "GlossSummary":
        """Return the union with `other`, adding none of `known_morphemes` to the affixes."""
        stems = {
            form: sorted({*self.stem_glosses.get(form, ()), *glosses})
            for form, glosses in other.stem_glosses.items()
        }
        affixes = self.affixes.union(form for form in other.affixes if form not in known_morphemes)
        return GlossSummary(merge_mappings(self.stem_glosses, stems), affixes)


@dataclass(frozen=True, eq=False)
class Inventory:
    """The immutable analysis counts of a training corpus, of a user's corrections, or of both."""

    counted_entries: Mapping[AnalysisKey, tuple[WordAnalysis, int]] = field(default_factory=dict)
    gloss_summary: GlossSummary = field(default_factory=GlossSummary)

    @classmethod
    def from_words(
        cls,
        word_counts: Counter[AnalysisKey],
        compound_counts: Counter[AnalysisKey],
        glossed_forms: GlossedForms,
        grams: GramList,
    ) -> "Inventory":
        """Build an inventory from counts of analyses, aligning each word with its morphemes."""
        counts = word_counts + compound_counts
        entries = _align_entries(sorted(counts), compound_counts.keys() - word_counts.keys())
        counted = {entry[:2]: (entry, counts[entry[:2]]) for entry in entries}
        return cls(counted, GlossSummary.from_glossed_forms(glossed_forms, grams))

    @classmethod
    def from_morphemes(cls, glossed_forms: GlossedForms, grams: GramList) -> "Inventory":
        """Build an inventory from a lexicon's morphemes, which belong to no surface word."""
        forms = (form for form, _ in glossed_forms if len(form) <= MAX_WORD_LENGTH)
        counted = {("", form): (WordAnalysis("", form, [(form, form)]), 1) for form in forms}
        return cls(counted, GlossSummary.from_glossed_forms(glossed_forms, grams))

    @cached_property
    def morphemes(self) -> frozenset[str]:
        """The morphemes of all entries."""
        return frozenset(
            form for entry, _ in self.counted_entries.values() for _, form in entry.units
        )

    def merge(self, other: "Inventory") -> "Inventory":
        """Return the sum with `other`, skipping its lexicon morphemes that are already known."""
        counted = dict(self.counted_entries)
        for key, (entry, count) in other.counted_entries.items():
            if entry.surface_form or entry.analysis not in self.morphemes:
                stored_entry, stored_count = counted.get(key, (entry, 0))
                counted[key] = stored_entry, stored_count + count
        merged = Inventory(counted, self.gloss_summary.merge(other.gloss_summary, self.morphemes))
        vars(merged)["morphemes"] = self.morphemes | other.morphemes  # Pre-fill the cache.
        return merged

    def list_entries(self) -> list[tuple[WordAnalysis, int]]:
        """Return (entry, count) pairs sorted by key: corpus order would reveal sentences."""
        return [self.counted_entries[key] for key in sorted(self.counted_entries)]

    def to_dict(self) -> dict[str, Any]:
        """Serialize the inventory as plain data."""
        rows = self.list_entries()
        return {
            "stems": dict(sorted(self.gloss_summary.stem_glosses.items())),
            "affixes": sorted(self.gloss_summary.affixes),
            "entries": [list(entry) for entry, _ in rows],
            "counts": [count for _, count in rows],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Inventory":
        """Deserialize the output of `to_dict`."""
        rows = zip(data["entries"], data["counts"], strict=True)
        counted = {
            (form, analysis): (WordAnalysis(form, analysis, list(map(tuple, units))), count)
            for (form, analysis, units), count in rows
        }
        return cls(counted, GlossSummary(data["stems"], frozenset(data["affixes"])))


def _align_entries(
    pairs: Sequence[AnalysisKey], compounds: Container[AnalysisKey]
) -> list[WordAnalysis]:
    """Return an entry for each pair. `compounds`, fillers and overlong words get no units."""
    morpheme_lists = {
        (form, analysis): morphemes
        for form, analysis in pairs
        if (morphemes := list(filter(None, BOUNDARY_PATTERN.split(analysis)[::2])))
        and max(len(form), len(morphemes)) <= MAX_WORD_LENGTH
        # The words of a compound are also counted separately.
        and (form, analysis) not in compounds
    }
    aligned = align_morphemes(
        [(form, morphemes) for (form, _), morphemes in morpheme_lists.items()]
    )
    units = dict(zip(morpheme_lists, aligned, strict=True))
    return [WordAnalysis(*pair, units.get(pair, [])) for pair in pairs]
