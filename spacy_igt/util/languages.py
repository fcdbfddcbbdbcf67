"""Identifying the language of sentences."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

ENGLISH = "en"
UNKNOWN = "xx"
"""The code for a language that the identifier does not know."""
_MAX_SENTENCES, _MAX_CHARACTERS = 200, 10_000
# On shorter text, the identifier is too often wrong.
_MIN_CHARACTERS = 40
_MIN_SHORT_SAMPLE_LENGTH, _MIN_LONG_SAMPLE_LENGTH = 10, 120
_MIN_CONFIDENCE, _MAX_ENGLISH_PROBABILITY = 0.5, 0.002
# Frequent in English and rare in other languages, which excludes "a", "in", "i", "no" and "me".
_ENGLISH_FUNCTION_WORDS_TEXT = (
    "the and of to it he she they you we him his them their your my our its that this these those "
    "there is was are were been be has have had did does will would not with from for at by but "
    "if when then what who which where how out up into"
)
_ENGLISH_FUNCTION_WORDS = frozenset(_ENGLISH_FUNCTION_WORDS_TEXT.split())
_MIN_ENGLISH_FUNCTION_WORD_RATIO = 0.2
# Codes that files use, and the ISO 639-1 code that spaCy's pipelines use for the same language.
_CODE_ALIASES_TEXT = (
    "eng:en spa:es rus:ru fra:fr fre:fr deu:de ger:de por:pt ita:it nld:nl dut:nl ind:id msa:ms "
    "zho:zh chi:zh cmn:zh jpn:ja kor:ko ara:ar arb:ar fas:fa pes:fa hin:hi nep:ne npi:ne tha:th "
    "vie:vi tur:tr swa:sw swh:sw amh:am tgl:tl bis:bi pol:pl ukr:uk fin:fi swe:sv dan:da hun:hu "
    "cat:ca ell:el hrv:hr lit:lt mkd:mk ron:ro slv:sl nor:nb nob:nb no:nb"
)
_CODE_ALIASES = dict(pair.split(":") for pair in _CODE_ALIASES_TEXT.split())
# ISO 639-2 codes for undetermined, uncoded, multiple and non-linguistic content, and private use.
_UNSPECIFIED_CODE_PATTERN = re.compile("und|mis|mul|zxx|q[a-t][a-z]")


def normalize_language_code(language_tag: str | None) -> str | None:
    """Return the primary subtag of `language_tag`, as an ISO 639-1 code where one is known.

    "es-MX" and "spa" give "es", and "tpi" stays. Return None if the tag names no language.
    """
    code = re.split("[-_]", (language_tag or "").lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code) or _UNSPECIFIED_CODE_PATTERN.fullmatch(code):
        return None
    return _CODE_ALIASES.get(code, code)


def identify_language(sentences: Sequence[str]) -> str | None:
    """Return the language code of `sentences`, or None if they are too short or ambiguous.

    Return UNKNOWN for text that is not English and fits no known language. Ordinary English is
    recognized by its function words, without loading the language identifier.
    """
    sample = " ".join(dict.fromkeys(sentences))[:_MAX_CHARACTERS]
    words = re.findall(r"\w+", sample.lower())
    if not words:
        return None
    function_word_count = sum(word in _ENGLISH_FUNCTION_WORDS for word in words)
    if function_word_count > _MIN_ENGLISH_FUNCTION_WORD_RATIO * len(words):
        return ENGLISH
    if len(sample) >= _MIN_LONG_SAMPLE_LENGTH:
        return normalize_language_code(classify_sentences(sentences))
    # Names can dominate a short sample, so its other words must give the same language.
    uncapitalized_text = " ".join(word for word in sample.split() if word == word.lower())
    if len(uncapitalized_text) < _MIN_SHORT_SAMPLE_LENGTH:
        return None
    code = _classify_text(sample)
    is_confirmed = code != UNKNOWN and code == _classify_text(uncapitalized_text)
    return normalize_language_code(code) if is_confirmed else None


def classify_sentences(sentences: Iterable[str]) -> str | None:
    """Return the identifier's code for `sentences`, or None if they are too short or ambiguous."""
    sample = " ".join(islice(dict.fromkeys(sentences), _MAX_SENTENCES))[:_MAX_CHARACTERS]
    if len(sample) < _MIN_CHARACTERS:
        return None
    return _classify_text(sample)


def _classify_text(text: str) -> str | None:
    """Return the identifier's most probable code for `text`, or UNKNOWN if its probability is low.

    Return None if another language ranks first but English cannot be ruled out.
    """
    probabilities = dict(_load_identifier().rank(text))
    code = max(probabilities, key=probabilities.__getitem__)
    if code != ENGLISH and probabilities[ENGLISH] > _MAX_ENGLISH_PROBABILITY:
        return None
    return code if probabilities[code] >= _MIN_CONFIDENCE else UNKNOWN


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
