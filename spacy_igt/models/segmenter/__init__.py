"""Morphological segmentation: a CRF labels each surface word with one of its proposed analyses."""
