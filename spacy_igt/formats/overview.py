"""Summarize how a file was read: the tier for each line, and the data that was not read."""

from collections.abc import Sequence

from ..record.igt import IGT
from .common.losses import format_truncated_list
from .common.tier_selection import TIER_OPTIONS

_MAX_LISTED_EXTRAS = 12


class ReadSummary:
    """Accumulates the tiers and the extras of one file's records."""

    def __init__(self) -> None:
        self._tiers: dict[str, dict[str, None]] = {line: {} for line in TIER_OPTIONS}
        self._extra_names: dict[str, None] = {}
        self.sample: IGT | None = None
        """The first record with the most lines, preferring records without a problem."""

    def add_record(self, record: IGT) -> None:
        """Include `record` in the summary."""
        tier_names = {**record.source.tiers, **record.source.other_tiers}
        for line, option_name in TIER_OPTIONS.items():
            if getattr(record, line) and (name := tier_names.get(option_name)):
                self._tiers[line][name] = None
        self._extra_names |= dict.fromkeys(record.source.extras)
        if self.sample is None or _rank_sample(record) > _rank_sample(self.sample):
            self.sample = record

    def format_lines(self) -> Sequence[str]:
        """Return the lines of the summary. They are equal for files that were read the same way."""
        tiers = [
            f"{line} from {' and '.join(map(repr, tier_names))}"
            for line, tier_names in self._tiers.items()
            if tier_names
        ]
        extras = format_truncated_list(
            list(self._extra_names)[:_MAX_LISTED_EXTRAS], len(self._extra_names)
        )
        return [
            *([f"Read {', '.join(tiers)}."] if tiers else []),
            *([f"Kept, but on no line: {extras}."] if extras else []),
        ]


def _rank_sample(record: IGT) -> tuple[bool, int]:
    return not record.problem, sum(bool(getattr(record, line)) for line in TIER_OPTIONS)
