"""The segmentations and lexicon entries that a user has added since training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...record.grams import GramList
from ...util.collections import merge_mappings
from ..crf.counts import NO_COUNTS, Counts
from ..crf.hashing import hash_strings
from ..inputs import ParsedRecord
from .analyses import extract_word_analyses
from .compounds import Compound, find_compounds, iter_unjoined_keys
from .examples import (
    SegmentedSentence,
    collect_glossed_forms,
    count_analyses,
    hash_word_positions,
    make_segmented_sentences,
)
from .inventory import GlossedForms, Inventory
from .proposals import RawSentence

# The search tables are rebuilt once the recent entries reach this ratio of all their entries.
_REBUILD_RATIO = 0.05


@dataclass(frozen=True)
class SegmentationCorrections:
    """The segmenter's part of a user's corrections."""

    inventory: Inventory = field(default_factory=Inventory)
    analysis_by_position: Mapping[int, str] = field(default_factory=dict)
    """The corrected analyses, keyed by `hash_word_positions`."""
    unjoined_counts: Counts = NO_COUNTS
    """How often each n-gram of surface words was not joined into a compound."""
    recent: Inventory | None = None
    """The latest sentences' entries, which extend the search tables without a rebuild."""

    def with_morphemes(self, lexicon: GlossedForms, grams: GramList) -> "SegmentationCorrections":
        """Return a copy that also has the morphemes of `lexicon`."""
        added = Inventory.from_morphemes(lexicon, grams)
        return replace(self, inventory=self.inventory.merge(added))

    def with_sentences(
        self, corpus: Sequence[ParsedRecord], grams: GramList, weight: int, trained_word_count: int
    ) -> "SegmentationCorrections":
        """Return a copy that also has the segmentations of `corpus`, each counted `weight` times.

        trained_word_count: The number of distinct words in the model's training data.
        """
        examples = make_segmented_sentences(
            corpus, (extract_word_analyses(record) for record, _ in corpus)
        )
        records = [record for record, _ in corpus]
        compounds = list(map(find_compounds, records))
        compound_counts = Counter(
            (compound.key, compound.analysis)
            for record_compounds in compounds
            for compound in record_compounds
        )
        word_counts, compound_counts = (
            Counter({key: weight * count for key, count in counts.items()})
            for counts in (count_analyses(examples), compound_counts)
        )
        added = Inventory.from_words(
            word_counts, compound_counts, collect_glossed_forms(corpus), grams
        )
        unjoined_keys = (
            key
            for pair in zip(records, compounds, strict=True)
            for key in iter_unjoined_keys(*pair)
        )
        extended = replace(
            self,
            analysis_by_position=merge_mappings(
                self.analysis_by_position, _index_by_position(examples, compounds)
            ),
            unjoined_counts=self.unjoined_counts
            + Counts.from_keys(hash_strings(unjoined_keys).repeat(weight)),
        )
        recent = self.recent.merge(added) if self.recent else added
        if len(recent.counted_entries) < _REBUILD_RATIO * (
            trained_word_count + len(self.inventory.counted_entries)
        ):
            return replace(extended, recent=recent)
        return replace(extended, inventory=self.inventory.merge(recent), recent=None)

    def has_sentence(self, sentence: RawSentence) -> bool:
        """Return whether a sentence with the same words and translation has been corrected."""
        return any(
            key in self.analysis_by_position for key in hash_word_positions([sentence]).tolist()
        )

    def to_dict(self) -> dict[str, Any]:
        """Serialize the corrections as plain data."""
        data = {
            "corrections": sorted(self.analysis_by_position.items()),
            "apart": self.unjoined_counts.to_dict(),
        }
        return self.inventory.to_dict() | data | {"recent": self.recent and self.recent.to_dict()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "SegmentationCorrections":
        """Deserialize the output of `to_dict`."""
        return cls(
            Inventory.from_dict(data),
            dict(data["corrections"]),
            Counts.from_dict(data["apart"]),
            Inventory.from_dict(data["recent"]) if data.get("recent") else None,
        )


def _index_by_position(
    examples: Sequence[SegmentedSentence], compounds: Sequence[Sequence[Compound]]
) -> dict[int, str]:
    """Map the position hash of each word in `examples` to its analysis, where that is known."""
    analyses: list[str | None] = []
    for (_, word_analyses), sentence_compounds in zip(examples, compounds, strict=True):
        word_analyses = list(word_analyses)
        for start, end, _, analysis in sentence_compounds:
            if word_analyses[start] is None:  # The analysis has no separator to split it at.
                word_analyses[start:end] = [analysis] + [""] * (end - start - 1)
        analyses += word_analyses
    keys = hash_word_positions([sentence for sentence, _ in examples]).tolist()
    return {
        key: analysis for key, analysis in zip(keys, analyses, strict=True) if analysis is not None
    }
