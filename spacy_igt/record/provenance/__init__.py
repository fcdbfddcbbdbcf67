"""Markers and checksums that separate guessed annotation from manual annotation."""
