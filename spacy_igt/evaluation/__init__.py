"""Scoring a model against manual glosses, and analysing its errors."""
