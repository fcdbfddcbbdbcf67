"""Rendering of records and scores for a terminal, a notebook or a browser."""
