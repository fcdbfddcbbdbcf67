"""One sentence of interlinear glossed text: its notation, and the provenance of its annotation."""
