"""Utilities that are independent of glossing: errors, files, caches, progress and storage."""
