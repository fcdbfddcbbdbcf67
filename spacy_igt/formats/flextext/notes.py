"""Write guesses as a note on each phrase, which is the only way for FLEx to display them."""

from dataclasses import replace

from ...record.editing import without_any_guess
from ...record.igt import IGT

GUESSES_NOTE = "Guesses by spacy-igt:"
"""The prefix of such a note, and its key in the payload of a record's source."""


def with_guesses_in_note(record: IGT) -> IGT:
    """Return `record` without its guesses, which are listed in its payload for the writer."""
    if record.problem or not (record.auto_glosses or record.auto_morphemes):
        return record
    guessed_words = [
        word for word in record.words if any(morpheme.guessed for morpheme in word.morphemes)
    ]
    summary = ", ".join(f"{word.form} ‘{word.gloss}’" for word in guessed_words)
    payload = {**record.source.payload, GUESSES_NOTE: summary and f"{GUESSES_NOTE} {summary}"}
    return replace(without_any_guess(record), source=replace(record.source, payload=payload))
