"""Represent manual annotation as hashable keys, to detect what one corpus has and another lacks."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from ..record.igt import IGT
from ..record.leipzig import is_gap, to_nfc
from ..record.wordforms import extract_letters, extract_sentence_letters
from .common.base import is_named_after_file


class AnnotationKey(NamedTuple):
    """Identifies one manually entered value."""

    description: str
    """The value's name in a message."""
    context: Hashable = None
    """Distinguishes it from other keys with the same description."""


KeyExtractor = Callable[[IGT], Iterator[AnnotationKey]]


def find_first_loss(
    read_old_records: Callable[[], Iterable[IGT]],
    new_records: Iterable[IGT],
    iter_keys: KeyExtractor,
) -> str | None:
    """Return the description and location of the first key that `new_records` lack, or None.

    read_old_records: Returns the existing records. It may be called twice.
    iter_keys: Yields the keys of one record.
    """
    missing_counts = Counter(
        hash(annotation) for record in read_old_records() for annotation in iter_keys(record)
    )
    for key_hash in (
        hash(annotation) for record in new_records for annotation in iter_keys(record)
    ):
        if key_hash in missing_counts:
            missing_counts[key_hash] -= 1
    if max(missing_counts.values(), default=0) <= 0:
        return None
    lost = (
        (annotation, record)
        for record in read_old_records()
        for annotation in iter_keys(record)
        if missing_counts[hash(annotation)] > 0
    )
    return next(
        (f"{annotation.description} at {record.place}" for annotation, record in lost), "something"
    )


def iter_annotation_keys(record: IGT) -> Iterator[AnnotationKey]:
    """Yield a key for every manual value of `record`, for comparing two files of one format."""
    manual_record, sentence = record.without_guesses(), extract_sentence_letters(record)
    yield from (
        AnnotationKey(f"the {name}", (sentence, line))
        for name, line in _iter_whole_lines(manual_record)
    )
    for word in manual_record.words if manual_record.is_annotated else ():
        if not word.guessed and not word.punctuation:
            yield AnnotationKey(f"the word '{to_nfc(word.form)}'", sentence)
        for morpheme_index, morpheme in enumerate(word.morphemes):
            if morpheme.gloss:
                yield AnnotationKey(
                    f"the gloss '{to_nfc(morpheme.gloss)}'",
                    (sentence, to_nfc(word.form), morpheme_index),
                )
    tags = (tag for tag in (manual_record.pos or "").split() if not is_gap(tag))
    yield from (AnnotationKey(f"the part of speech '{tag}'", sentence) for tag in tags)
    for name, values in record.source.extras.items():
        yield from (AnnotationKey(name, value) for value in values if value)
    title = None if is_named_after_file(record) else record.document
    labels = {"id": record.id, "speaker": record.speaker, "title": title}
    yield from (AnnotationKey(f"the {name} '{label}'") for name, label in labels.items() if label)


def iter_sentence_and_gloss_keys(record: IGT) -> Iterator[AnnotationKey]:
    """Yield keys for the sentence and its manual glosses only.

    Every format preserves these, so they can be compared before `record` is written.
    """
    manual_record = record.without_guesses()
    if not manual_record.problem:
        yield AnnotationKey("the sentence", extract_sentence_letters(record))
        glosses = (morpheme.gloss for word in manual_record.words for morpheme in word.morphemes)
        yield from (
            AnnotationKey("a manual gloss", extract_letters(gloss)) for gloss in glosses if gloss
        )


def _iter_whole_lines(manual_record: IGT) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each line that is compared as a whole, and not by word."""
    lines = {"sentence": manual_record.text, "translation": manual_record.translation}
    if manual_record.problem:
        lines |= {"morpheme line": manual_record.morphemes, "gloss line": manual_record.glosses}
    return ((name, " ".join(to_nfc(line).split())) for name, line in lines.items() if line)
