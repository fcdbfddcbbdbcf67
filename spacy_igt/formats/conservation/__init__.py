"""The conservation check: a write may remove only the values that its edits name.

It shares no code with the readers, so it also protects the tiers that they ignore.
"""
