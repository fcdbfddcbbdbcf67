"""Identify the language of a corpus's glosses and translations, for formats that label them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...record.igt import IGT
from ...record.leipzig import strip_diacritics
from ...util.languages import ENGLISH, UNKNOWN, identify_language, normalize_language_code

_SAMPLE_SIZE = 100
_WORD_PATTERN = re.compile(r"[^\W\d_]{3,}")
# A gloss matches a translation word that has the same prefix, such as "casa" and "casas".
_PREFIX_LENGTH = 4
_MIN_MATCHING_GLOSS_RATIO = 0.25
# A short list of glosses is unreliable evidence, since some are untranslated words.
_MIN_GLOSS_TEXT_LENGTH = 60
_GLOSS_LANGUAGE_INDEX = 2  # In `Details.languages`.


def identify_translation_language(records: Iterable[IGT]) -> str | None:
    """Return the language code of the translations, or None if the evidence does not show it.

    The code is ISO 639-1, except for a declared language that has only a three-letter code.
    """
    code = classify_translations(records)
    return None if code == UNKNOWN else code


def classify_translations(records: Iterable[IGT]) -> str | None:
    """Like `identify_translation_language`, but return UNKNOWN for unidentified non-English text.

    The language that the file declares takes precedence, unless it is English: annotation tools
    declare English by default, so the text is checked in that case.
    """
    translated_records = [record for record in records if (record.translation or "").strip()]
    declared_code = _get_most_frequent_code(
        record.source.translation_language for record in translated_records
    )
    if declared_code not in (None, ENGLISH):
        return declared_code
    translations = [record.translation or "" for record in _sample_records(translated_records)]
    return identify_language(translations) or declared_code


def identify_gloss_language(records: Iterable[IGT]) -> str | None:
    """Return the language code of the glosses, or None if the evidence does not show it.

    In order of precedence, this is the declared writing system unless that is English, the
    translations' language if the lexical glosses recur in them, or the glosses' own language.
    """
    glossed_records = [record for record in records if record.glosses]
    declared_code = _get_most_frequent_code(
        record.details.languages[_GLOSS_LANGUAGE_INDEX]
        for record in glossed_records
        if record.details and record.details.languages
    )
    if declared_code not in (None, ENGLISH):
        return declared_code
    sample = _sample_records(glossed_records)
    if _has_glosses_in_translations(sample) and (code := identify_translation_language(sample)):
        return code
    glosses = dict.fromkeys(gloss for record in sample for gloss in _list_lexical_glosses(record))
    gloss_text = " ".join(glosses)
    code = identify_language([gloss_text]) if len(gloss_text) >= _MIN_GLOSS_TEXT_LENGTH else None
    return declared_code if code in (None, UNKNOWN) else code


def _get_most_frequent_code(language_tags: Iterable[str | None]) -> str | None:
    """Return the normalized code of the most frequent tag, or None if it names no language."""
    counts = Counter(language_tags)
    return normalize_language_code(max(counts, key=counts.__getitem__, default=None))


def _sample_records(records: Sequence[IGT]) -> Sequence[IGT]:
    """Return evenly spaced `records`: all of them, or from one to two times _SAMPLE_SIZE."""
    return records[:: max(len(records) // _SAMPLE_SIZE, 1)]


def _list_lexical_glosses(record: IGT) -> list[str]:
    """Return the words of the gloss line without capitals, which excludes grams and names."""
    return [word for word in _WORD_PATTERN.findall(record.glosses or "") if word == word.lower()]


def _has_glosses_in_translations(records: Iterable[IGT]) -> bool:
    """Return whether enough lexical glosses occur in the translation of their own sentence."""
    matches: list[bool] = []
    for record in records:
        if record.translation:
            words = _WORD_PATTERN.findall(strip_diacritics(record.translation))
            prefixes = {word[:_PREFIX_LENGTH] for word in words}
            glosses = _list_lexical_glosses(record)
            matches += (strip_diacritics(gloss)[:_PREFIX_LENGTH] in prefixes for gloss in glosses)
    return sum(matches) > _MIN_MATCHING_GLOSS_RATIO * len(matches)
