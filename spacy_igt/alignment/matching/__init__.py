"""Matching morphemes with the words of the translation, by their glosses."""
