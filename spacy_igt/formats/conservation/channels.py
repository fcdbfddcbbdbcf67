"""Channels: the tiers, markers, columns and keys under which a file stores its values."""

import re

Value = tuple[str, str, tuple[str | None, ...]]
"""A channel, a text in it, and the start and end times of that text if it has any."""

NO_CHANNEL = ""
"""The channel of text that has no marker, tier or column."""
ARCHIVE_PREFIX = "former-"
"""A writer that must replace a manual value can keep it under its channel's name plus this."""

# The markers of guesses, and a model's scores, which are regenerated on every write.
GENERATED_NAME = re.compile(
    r"(?i)auto(m|p|ps|crc|fault)?([-_ @].*)?|new-entry|lastUsedAnnotationId"
)
