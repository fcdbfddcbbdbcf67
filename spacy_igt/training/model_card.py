"""Evaluation metadata, from which `spacy package` generates a model's README."""

from collections.abc import Iterable, Sequence

from ..pipeline.language import IGTLanguage
from ..record.igt import IGT
from ..util.errors import format_count

_OVERLAP_NOTE = " Other sentences of the same texts were trained on, so a new text may score lower."


def add_scoring_metadata(nlp: IGTLanguage, train: Iterable[IGT], dev: Sequence[IGT]) -> None:
    """Describe the evaluation on `dev`, and its overlap with `train`, in `nlp.meta`.

    Sets `scored_on` and `notes`. Both contain only counts, since names may be private.
    """
    manual_records = (record.without_guesses() for record in dev)
    scored = [record for record in manual_records if record.is_glossed and not record.problem]
    if not scored:
        nlp.meta["notes"] = "This model has not been scored."
        return
    document_names = {record.document for record in scored}
    statistics = nlp.meta["scored_on"] = {
        "documents": len(document_names),
        "documents_in_training": len(document_names & {record.document for record in train}),
        "sentences": len(scored),
        "sentences_in_training": sum(map(nlp.resources.vocabulary.has_sentence, scored)),
        "unsegmented": nlp.config["corpora"]["dev"].get("unsegmented", False),
    }
    nlp.meta["notes"] = (
        f"The scores are on {format_count(len(scored), 'sentence')} of "
        f"{format_count(len(document_names), 'text')}, each glossed on its own from its "
        f"{'text' if statistics['unsegmented'] else 'morphemes'} and "
        f"translation. Training saw a copy of {statistics['sentences_in_training']:,} of them."
        f"{_OVERLAP_NOTE if statistics['documents_in_training'] else ''}"
    )
