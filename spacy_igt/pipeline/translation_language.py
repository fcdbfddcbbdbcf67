"""Choosing a spaCy pipeline for the language of a corpus's translations."""

import logging
from collections.abc import Sequence

from spacy.util import get_installed_models

from ..formats.common.languages import classify_translations
from ..record.igt import IGT
from ..util.languages import ENGLISH, UNKNOWN

logger = logging.getLogger("spacy_igt")
ENGLISH_PIPELINE = "en_core_web_md"
_BLANK_PIPELINE = "blank:xx"
# The languages that spaCy has a pipeline for, besides English.
_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_RECOMMENDED_PIPELINES = {code: f"{code}_core_news_md" for code in _NEWS_LANGUAGES.split()} | {
    "zh": "zh_core_web_md"
}
# In order of preference: pipelines with word vectors first, and the smaller of those first.
_SIZES = ("md", "lg", "sm")


def choose_translation_pipeline(records: Sequence[IGT], english_pipeline: str) -> str:
    """Return the name of the spaCy pipeline to use for the translations of `records`.

    This is `english_pipeline` unless they are in another language. In that case, log a warning and
    return an installed pipeline for that language, or else a blank one.
    """
    language_code = classify_translations(records)
    if language_code in (None, ENGLISH):
        return english_pipeline
    installed = get_installed_models()
    candidates = (
        package
        for size in _SIZES
        for package in installed
        if package.startswith(f"{language_code}_core_") and package.endswith(size)
    )
    name, recommended = (
        next(candidates, _BLANK_PIPELINE),
        _RECOMMENDED_PIPELINES.get(language_code or ""),
    )
    hint = (
        f" For better results, run `python -m spacy download {recommended}`."
        if recommended and not name.endswith(_SIZES[:2])
        else ""
    )
    logger.warning(
        "The translations are in %s, so %s is used. Set --translation-model to override this.%s",
        *(
            "an unidentified language" if language_code == UNKNOWN else f"'{language_code}'",
            name,
            hint,
        ),
    )
    return name
