"""Building spaCy Examples whose predicted side contains no gold glosses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from spacy.language import Language
from spacy.training import Example

from ..record.igt import IGT
from ..record.leipzig import join_morphemes
from ..record.source import NO_SOURCE
from .state import SentenceState


def make_model_input(gold: IGT, unsegmented: bool = False) -> IGT:
    """Return `gold` without its guesses, glosses, parts of speech and details.

    unsegmented: Also remove the morphemes, leaving only the text and the translation.
    """
    manual_record = gold.without_guesses()
    if not unsegmented:
        return replace(
            manual_record, glosses=None, pos=None, auto_pos=None, details=None, source=NO_SOURCE
        )
    text = manual_record.text or " ".join(
        map(join_morphemes, (manual_record.morphemes or "").split())
    )
    return IGT(text=text, translation=manual_record.translation)


def make_examples(
    nlp: Language, records: Iterable[IGT], unsegmented: bool = False
) -> Iterator[Example]:
    """Yield an Example of each record, for `nlp.initialize` and `nlp.evaluate`.

    unsegmented: Withhold the morphemes from the predicted side, so that segmentation is scored too.
    """
    for record in records:
        predicted = SentenceState.from_record(make_model_input(record, unsegmented))
        predicted.is_scored_from_text = unsegmented
        reference = SentenceState.from_record(record)
        yield Example(predicted.make_doc(nlp.vocab), reference.make_doc(nlp.vocab))
