"""Scoring a model through `nlp.evaluate`."""

from collections.abc import Iterable
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer

from ..pipeline.examples import make_examples
from ..record.igt import IGT
from ..util.errors import IGTError

NO_GOLD_MESSAGE = (
    "No record has aligned manual glosses, so there is nothing to score against. "
    "Pass a manually glossed file."
)


def evaluate(
    nlp: Language, gold: Iterable[IGT], unsegmented: bool = False, scorer: Scorer | None = None
) -> dict[str, Any]:
    """Score `nlp` against the manual glosses of the `gold` records, and return the scores by name.

    unsegmented: Give the model only the text and the translation, so that segmentation is scored
        too.
    scorer: The spaCy Scorer to use instead of the pipeline's default.

    Raise IGTError if no record has aligned manual glosses.
    """
    scores = nlp.evaluate(make_examples(nlp, gold, unsegmented), scorer=scorer)
    if not scores.get("words"):
        raise IGTError(NO_GOLD_MESSAGE)
    return scores
