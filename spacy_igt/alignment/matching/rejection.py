"""Detection of sentences that cannot be aligned."""

from collections import Counter

from ...models.inputs import Sentence
from ...record.leipzig import is_punctuation
from ...record.wordforms import extract_letters

_MIN_OVERLAP = 0.9


def find_rejection_reason(sentence: Sentence) -> str | None:
    """Return the reason why `sentence` cannot be aligned, or None if it can."""
    words = [word for word in sentence.words if not word.punctuation]
    if not words:
        return "blank"
    translation = sentence.translation
    if all(map(is_punctuation, translation.words)):
        return "untranslated"
    spaced = zip(
        translation.words, translation.spaces or [True] * len(translation.words), strict=True
    )
    translated = "".join(word + " " * space for word, space in spaced).split()
    forms = [word.form for word in sentence.words]
    if all(word.form == word.gloss for word in words):
        # The glosses substitute for the source, so they may legitimately resemble the translation.
        is_same = forms == translated and len(words) > 1
    else:
        is_same = any(
            _is_same_language(line, translated) for line in (forms, list(sentence.wordforms))
        )
    return "the same language on both sides" if is_same else None


def _is_same_language(source: list[str], translation: list[str]) -> bool:
    """Return whether the words of `source` and `translation` overlap by at least _MIN_OVERLAP.

    A single word may be a loanword, and names are language-independent, so both give False.
    """
    source_counts, target_counts = (
        Counter(filter(None, map(extract_letters, line))) for line in (source, translation)
    )
    if source_counts.total() < 2 or not any(word[:1].islower() for word in translation):
        return False
    return (
        2
        * (source_counts & target_counts).total()
        / (source_counts.total() + target_counts.total())
        >= _MIN_OVERLAP
    )
