"""Find a sentence again after its file has changed, by its content and its id, never its index."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from ..formats.common.base import get_media_span, is_named_after_file
from ..record.igt import IGT
from ..record.wordforms import extract_sentence_letters

# How strongly each attribute distinguishes a sentence from its duplicates. Its content outweighs
# its context. An id counts for less than two neighbours, as programs renumber sentences.
_WEIGHTS = {
    "text": 20,
    "translation": 20,
    "document": 20,
    "times": 20,
    "id": 3,
    "speaker": 2,
    "previous": 2,
    "next": 2,
}
# One neighbour, or an id alone, does not tell a sentence from a duplicate inserted beside it.
_MIN_SCORE_MARGIN = 4
_MIN_RETRANSCRIPTION_SIMILARITY = 60

Attributes = Mapping[str, str]


class SentenceKey(NamedTuple):
    """The data that identifies a sentence. Journals store the fields by position, in this order."""

    content: str
    """The letters of its text."""
    attributes: Attributes
    """Its values for the keys of _WEIGHTS. The neighbours are checksums of their content."""
    distinctive_names: Sequence[str] = ()
    """The attributes in which it differs from some duplicate: a sentence with the same content."""
    duplicate_score: int = 0
    """The best score of any duplicate against this key."""
    group_size: int = 1
    """The number of sentences with this content."""
    group_rank: int = 0
    """How many of them precede it. This is used only while `group_checksum` holds."""
    group_checksum: str = ""
    """A checksum of the neighbours of all of them."""


class SentenceMatch(NamedTuple):
    """The current index of a sentence, and whether its text has changed."""

    sentence_index: int
    is_retranscribed: bool = False


class SentenceIndex:
    """The sentences of one file by their content. `records` is shared with the caller."""

    def __init__(self, records: Sequence[IGT]) -> None:
        self._records = records
        self._contents = list(map(extract_sentence_letters, records))
        self._groups: dict[str, list[int]] = defaultdict(list)
        for index, content in enumerate(self._contents):
            self._groups[content].append(index)

    def update(self, index: int) -> None:
        """Index the record at `index` again, after the caller has replaced it."""
        old_content, content = self._contents[index], extract_sentence_letters(self._records[index])
        if content != old_content:
            self._groups[old_content].remove(index)
            self._groups[content] = sorted([*self._groups[content], index])
            self._contents[index] = content

    def get_group(self, content: str) -> Sequence[int]:
        """Return the indices of the sentences that have `content`."""
        return self._groups.get(content, ())

    def make_key(self, index: int) -> SentenceKey:
        """Return the key of the sentence at `index`."""
        content, attributes = self._contents[index], self._get_attributes(index)
        group = self.get_group(content)
        duplicates = [self._get_attributes(other) for other in group if other != index]
        distinctive_names = [
            name
            for name, value in attributes.items()
            if not duplicates or any(duplicate.get(name) != value for duplicate in duplicates)
        ]
        key = SentenceKey(content, attributes, distinctive_names)
        return key._replace(
            duplicate_score=max((_compute_score(key, other) for other in duplicates), default=0),
            group_size=len(group),
            group_rank=group.index(index),
            group_checksum=self._compute_group_checksum(group),
        )

    def find(self, keys: Sequence[SentenceKey]) -> SentenceMatch | None:
        """Return the sentence that had `keys`, newest first. None if it is gone or ambiguous."""
        for key in keys:
            if (index := self._find_exact(key)) is not None:
                return SentenceMatch(index)
        for key in keys:
            if (index := self._find_retranscribed(key)) is not None:
                return SentenceMatch(index, is_retranscribed=True)
        return None

    def _find_exact(self, key: SentenceKey) -> int | None:
        if not (group := self.get_group(key.content)):
            return None
        scores = {index: _compute_score(key, self._get_attributes(index)) for index in group}
        best_index, *other_indices = sorted(group, key=scores.__getitem__, reverse=True)
        best_score = scores[best_index]
        if len(group) == key.group_size == 1:
            return None if _is_contradicted(key, self._get_attributes(best_index)) else best_index
        is_same_size = len(group) == key.group_size
        is_same_group = is_same_size and self._compute_group_checksum(group) == key.group_checksum
        if is_same_group and scores[group[key.group_rank]] == best_score:
            return group[key.group_rank]
        # If a duplicate has gone, it may have been this one, so every attribute must agree.
        if len(group) < key.group_size and best_score < _compute_score(key, key.attributes):
            return None
        margin = best_score - max(map(scores.__getitem__, other_indices), default=0)
        is_distinct = margin >= _MIN_SCORE_MARGIN and best_score > key.duplicate_score
        return best_index if is_distinct else None

    def _find_retranscribed(self, key: SentenceKey) -> int | None:
        """Return the one similar sentence that shares two of the key's id and neighbours."""
        neighbours = key.attributes.get("previous"), key.attributes.get("next")
        matches = []
        for index, content in enumerate(self._contents):
            similarity = fuzz.ratio(content, key.content)
            if content == key.content or similarity < _MIN_RETRANSCRIPTION_SIMILARITY:
                continue
            attributes = self._get_attributes(index)
            shared = dict(attributes.items() & key.attributes.items())
            is_former_neighbour = _compute_checksum(content) in neighbours
            if len(shared.keys() & {"id", "previous", "next"}) > 1 and not is_former_neighbour:
                matches.append(index)
        return matches[0] if len(matches) == 1 else None

    def _get_attributes(self, index: int) -> Attributes:
        previous, following = self._get_neighbours(index)
        return {**get_attributes(self._records[index]), "previous": previous, "next": following}

    def _get_neighbours(self, index: int) -> tuple[str, str]:
        previous = _compute_checksum(self._contents[index - 1]) if index else "start"
        is_last = index + 1 == len(self._contents)
        return previous, "end" if is_last else _compute_checksum(self._contents[index + 1])

    def _compute_group_checksum(self, group: Sequence[int]) -> str:
        return _compute_checksum(repr(list(map(self._get_neighbours, group))))


def get_attributes(record: IGT) -> Attributes:
    """Return the identifying attributes that `record` has, without its neighbours."""
    clip = get_media_span(record.source)
    values = {
        "text": record.text,
        "translation": record.translation,
        "document": None if is_named_after_file(record) else record.document,
        "times": clip and f"{clip.start} {clip.end}",
        "id": record.id,
        "speaker": record.speaker,
    }
    return {name: value for name, value in values.items() if value}


def _is_contradicted(key: SentenceKey, attributes: Attributes) -> bool:
    """Return whether a sentence has another translation or document, and other surroundings."""
    shared_names = key.attributes.keys() & attributes.keys()
    different_names = {name for name in shared_names if key.attributes[name] != attributes[name]}
    has_same_context = (shared_names - different_names) & {"times", "previous", "next"}
    return bool(different_names & {"translation", "document"}) and not has_same_context


def _compute_score(key: SentenceKey, attributes: Attributes) -> int:
    names = key.distinctive_names
    return sum(_WEIGHTS[name] for name in names if attributes.get(name) == key.attributes[name])


def _compute_checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
