"""Alignment of morphemes with the translation, and operations on alignments."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..formats import write
from ..formats.alignments import parse_ma_line, read_alignments, write_alignments
from ..record.alignment import LEVELS, Alignment, Link, Member
from ..record.igt import IGT
from ..util.errors import IGTError
from ..util.files import PathLike
from .consistency import check_consistency
from .glue import detach, reattach, to_next, to_previous
from .summaries import count_features, extract_lexicon

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

__all__ = [
    "Alignment",
    "Link",
    "Member",
    "align",
    "check_consistency",
    "count_features",
    "detach",
    "extract_lexicon",
    "parse_ma_line",
    "read_alignments",
    "reattach",
    "to_next",
    "to_previous",
    "write_alignments",
    "write_xigt",
]


def align(
    records: "Iterable[IGT | Doc]",
    *,
    level: str = "morpheme",
    nlp: "Language | None" = None,
    translation_model: str | None = None,
) -> list[Alignment]:
    """Return an alignment for each of `records`, from its glosses and the corpus's co-occurrences.

    level: "morpheme" or "word". Any other value raises IGTError.
    nlp: A model that supplies the grams and the translation pipeline. It does not gloss.
    translation_model: A spaCy pipeline to parse with, instead of that of `nlp` or en_core_web_md.
    """
    import spacy

    from ..pipeline.state import SentenceState, get_sentence_state
    from .component import align_records

    if level not in LEVELS:
        raise IGTError(f"Unknown level {level!r}. Expected one of: {', '.join(LEVELS)}.")
    states = [
        SentenceState.from_record(record) if isinstance(record, IGT) else get_sentence_state(record)
        for record in records
    ]
    model: Any = nlp or spacy.blank("igt")
    parser = model
    if translation_model or "igt_translation" not in model.pipe_factories.values():
        parser = spacy.blank("igt")
        parser.add_pipe("igt_translation", config={"model": translation_model or "en_core_web_md"})
        states = [SentenceState.from_record(state.record) for state in states]
    parser.read_translations(states)
    igt_records, grams = [state.record for state in states], model.resources.conventions.grams
    return align_records(states, igt_records, grams, level, associations=None)


def write_xigt(path: PathLike, records: Iterable[IGT], alignments: Iterable[Alignment]) -> None:
    """Write `records` to `path` as Xigt, with `alignments` in `bilingual-alignments` tiers."""
    from ..formats.xigt import with_alignment

    write(path, [with_alignment(*pair) for pair in zip(records, alignments, strict=True)], "xigt")
