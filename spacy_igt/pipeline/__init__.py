"""The `igt` language and its registered spaCy components."""
