"""Moeller & Hulden (2018): segmenting words and glossing their affixes in one step."""
