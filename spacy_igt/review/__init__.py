"""`spacy-igt review`: a browser-based editor whose model learns from each correction."""
