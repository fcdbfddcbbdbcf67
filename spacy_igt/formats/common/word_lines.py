"""Unread marker lines that have one item for each word, and so follow joins and splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from ...record.igt import IGT
from ...record.leipzig import UNAMBIGUOUS_BOUNDARY, UNGLOSSED, Word
from ...record.operations import OperationKind, SentenceEdit
from ...record.pos import transfer_tags
from ...record.provenance.checksums import Tag
from ...record.wordforms import extract_letters

_SAMPLE_SIZE = 500
# A note or a second translation only occasionally has as many words as its sentence.
_MIN_SENTENCE_COUNT, _MIN_ALIGNED_RATIO = 3, 0.9
_MIN_TRANSCRIPTION_RATIO = 0.7


def find_word_lines(records: Iterable[IGT]) -> set[str]:
    """Return the names in `source.extras` of the lines that annotate each analysed word.

    A line that transcribes the text is not one, since joining words does not change the text.
    """
    total_counts: Counter[str] = Counter()
    aligned_counts: Counter[str] = Counter()
    transcription_counts: Counter[str] = Counter()
    candidates = (
        record
        for record in records
        if record.source.extras and record.is_segmented and not record.problem
    )
    for record in islice(candidates, _SAMPLE_SIZE):
        for name, values in record.source.extras.items() if len(record.words) > 1 else ():
            items = " ".join(values).split()
            total_counts[name] += bool(items)
            if _get_annotated_indices(record.words, items):
                aligned_counts[name] += 1
                transcription_counts[name] += _is_transcription(items, record)
    return {
        name
        for name, count in aligned_counts.items()
        if count >= max(_MIN_SENTENCE_COUNT, _MIN_ALIGNED_RATIO * total_counts[name])
        and transcription_counts[name] < _MIN_TRANSCRIPTION_RATIO * count
    }


def has_word_count_change(edit: SentenceEdit) -> bool:
    """Return whether `edit` joins, splits or inserts words of an aligned, segmented sentence."""
    is_aligned = edit.old.is_segmented and not edit.old.problem
    return is_aligned and any(
        len(operation.old) != len(operation.new) > 0 for operation in edit.operations
    )


def update_word_line(line: str, edit: SentenceEdit) -> str:
    """Return `line` with an item for each word of `edit.new`.

    Return it unchanged if it does not fit `edit.old`, or if a word that has an item is deleted.
    """
    items, old_words = line.split(), edit.old.words
    if not (indices := _get_annotated_indices(old_words, items)):
        return line
    old_items: Mapping[int, str] = dict(zip(indices, items, strict=True))
    has_punctuation, is_by_morpheme = (
        len(items) == len(old_words),
        _has_same_boundaries(items, [old_words[index] for index in indices]),
    )
    new_items: list[str] = []
    next_index = 0
    for kind, old, new in edit.operations:
        if kind is not OperationKind.REPLACE_WORDS or len(old) == len(new):
            continue
        if not new and any(index in old_items for index in old):
            return line
        new_items += filter(None, map(old_items.get, range(next_index, old.start)))
        next_index = old.stop
        words = [edit.new.words[index] for index in new]
        words = [word for word in words if has_punctuation or not word.punctuation]
        tags = [Tag(old_items.get(index, "")) for index in old]
        tags = transfer_tags([old_words[index] for index in old], tags, words, is_by_morpheme)
        new_items += (tag.text or UNGLOSSED for tag in tags)
    new_items += filter(None, map(old_items.get, range(next_index, len(old_words))))
    return " ".join(new_items)


def _get_annotated_indices(words: Sequence[Word], items: Sequence[str]) -> Sequence[int]:
    """Return the index in `words` for each of `items`. Empty if their numbers differ."""
    if len(items) == len(words):
        return range(len(words))
    indices = [index for index, word in enumerate(words) if not word.punctuation]
    return indices if len(indices) == len(items) else ()


def _has_same_boundaries(items: Sequence[str], words: Sequence[Word]) -> bool:
    """Return whether each item has a segment for each morpheme, and some word has several."""
    counts = [len(UNAMBIGUOUS_BOUNDARY.findall(word.form)) for word in words]
    return any(counts) and counts == [len(UNAMBIGUOUS_BOUNDARY.findall(item)) for item in items]


def _is_transcription(items: Sequence[str], record: IGT) -> bool:
    """Return whether `items` are about as long as the written words, and are not segmented."""
    wordforms = (record.text or "").split()
    if len(wordforms) != len(items) or _has_same_boundaries(items, record.words):
        return False
    lengths = (
        (len(extract_letters(item)), len(extract_letters(wordform)))
        for item, wordform in zip(items, wordforms, strict=True)
    )
    similar_count = sum(
        abs(item_length - wordform_length) <= max(item_length, wordform_length, 3) // 3
        for item_length, wordform_length in lengths
    )
    return similar_count >= _MIN_TRANSCRIPTION_RATIO * len(items)
