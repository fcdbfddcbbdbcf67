"""Rerank the candidates of the glosser and the segmenter, starting from a shared prior."""
