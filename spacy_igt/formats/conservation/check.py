"""Compare two inventories, and report the values that disappeared without an edit naming them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..common.losses import format_truncated_list
from .channels import NO_CHANNEL
from .inventory import Inventory

LostTokens = Mapping[str, Sequence[str]]
"""The lost tokens of each channel."""

_MAX_LISTED_CHANNELS, _MAX_LISTED_TOKENS = 4, 3


def find_losses(before: Inventory, after: Inventory, released: Counter[str]) -> LostTokens:
    """Return the tokens of `before` that `after` lacks, or has at other times.

    Each occurrence of a token in `released` accounts for one lost occurrence. An annotation whose
    reference no longer resolves counts as lost.
    """
    allowance = released.copy()
    missing = before.entries - after.entries
    if any(entry.channel == NO_CHANNEL for entry in missing):
        # Unmarked text is not lost when it is given a marker.
        for entry, count in (after.entries - before.entries).items():
            unmarked = entry._replace(channel=NO_CHANNEL)
            missing[unmarked] -= min(count, missing[unmarked])
    losses: dict[str, list[str]] = {}
    for entry, count in missing.items():
        allowed_count = min(count, allowance[entry.token])
        allowance[entry.token] -= allowed_count
        if count > allowed_count:
            losses.setdefault(entry.channel, []).extend([entry.token] * (count - allowed_count))
    for entry in after.dangling_references - before.dangling_references:
        losses.setdefault(entry.channel, []).append(f"the link to {entry.token}")
    return losses


def format_losses(losses: LostTokens) -> str:
    """Return a phrase such as `'b', 'i' and 3 more from tier 'ph@A'`."""
    phrases = []
    for channel, tokens in list(losses.items())[:_MAX_LISTED_CHANNELS]:
        quoted = [f"'{token}'" for token in tokens[:_MAX_LISTED_TOKENS]]
        phrases.append(
            f"{format_truncated_list(quoted, len(tokens))} from {channel or 'the unmarked lines'}"
        )
    if len(losses) > _MAX_LISTED_CHANNELS:
        phrases.append(f"values from {len(losses) - _MAX_LISTED_CHANNELS} other tiers")
    return "; ".join(phrases)
