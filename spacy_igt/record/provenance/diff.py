"""Diffing a sentence against its provenance markers, to find the guesses that are unedited.

If two interpretations of the edits give different statuses, the status is AMBIGUOUS.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import Indel

from ...util.collections import CACHE_SIZE
from ..leipzig import SEGMENT_PATTERN, UNAMBIGUOUS_BOUNDARY
from ..status import AnnotationStatus
from .checksums import WordProvenance

# The distinct words for each result of `_get_key`.
WordsByKey = Mapping[str, set[WordProvenance]]


def propagate_statuses(
    words: Sequence[WordProvenance], marked_words: Sequence[WordProvenance]
) -> list[WordProvenance]:
    """Return the current `words` with the statuses that they inherit from `marked_words`.

    marked_words: The words as they were when the markers were written.
    """
    has_forms = all(word.form for word in (*words, *marked_words))
    if not has_forms:
        words, marked_words = (
            [word._replace(form="") for word in side] for side in (words, marked_words)
        )
    keys, marked_keys = list(map(_get_key, words)), list(map(_get_key, marked_words))
    if keys == marked_keys:
        return list(map(_copy_statuses, words, marked_words))
    if not has_forms and len(words) == len(marked_words):
        positional_result = list(map(_copy_statuses, words, marked_words))
        if not _has_shifted(keys, marked_keys):
            return positional_result
        return merge_statuses([positional_result, _propagate_by_alignment(words, marked_words)])
    if not has_forms:  # Without forms, a gloss may have moved to another word.
        return merge_statuses([_propagate_by_alignment(words, marked_words), words])
    return _propagate_by_alignment(words, marked_words)


def merge_statuses(interpretations: Sequence[Sequence[WordProvenance]]) -> list[WordProvenance]:
    """Merge several `interpretations` of the same words. Statuses that differ become AMBIGUOUS."""
    return list(map(_merge_word_statuses, zip(*interpretations, strict=True)))


def _merge_word_statuses(versions: Sequence[WordProvenance]) -> WordProvenance:
    version_statuses = ([status for _, status in word.segments] for word in versions)
    statuses = tuple(map(_resolve_status, zip(*version_statuses, strict=True)))
    return versions[0]._replace(
        status=_resolve_status([version.status for version in versions]), statuses=statuses
    )


def _resolve_status(statuses: Sequence[AnnotationStatus]) -> AnnotationStatus:
    """Return the status on which all `statuses` agree, or AMBIGUOUS if they differ."""
    return statuses[0] if len(set(statuses)) == 1 else AnnotationStatus.AMBIGUOUS


def _get_key(word: WordProvenance) -> str:
    """Return the string by which `word` is matched: its form, or else its gloss."""
    return word.form or word.gloss


def _has_shifted(keys: list[str], marked_keys: list[str]) -> bool:
    """Return whether a run of words has moved, as when one word was added and another removed."""
    blocks = Indel.editops(keys, marked_keys).as_matching_blocks()
    has_more_matches = sum(block.size for block in blocks) > sum(map(str.__eq__, keys, marked_keys))
    return has_more_matches and any(block.size > 1 and block.a != block.b for block in blocks)


def _propagate_by_alignment(
    words: Sequence[WordProvenance], marked_words: Sequence[WordProvenance]
) -> list[WordProvenance]:
    """Propagate statuses where words were added, removed or changed.

    A word that occurs once on each side, in the same order as the others, is an anchor. Each gap
    between two anchors is compared separately.
    """
    keys, marked_keys = list(map(_get_key, words)), list(map(_get_key, marked_words))
    counts, marked_counts = Counter(keys), Counter(marked_keys)
    anchors = [
        (index + offset, marked_index + offset)
        for index, marked_index, size in Indel.editops(keys, marked_keys).as_matching_blocks()
        for offset in range(size)
        if counts[keys[index + offset]] == marked_counts[keys[index + offset]] == 1
    ]
    bounds = list(pairwise([(-1, -1), *anchors, (len(words), len(marked_words))]))
    gaps = [
        (words[start + 1 : end], marked_words[marked_start + 1 : marked_end])
        for (start, marked_start), (end, marked_end) in bounds
    ]
    unpaired = _group_by_key(word for new, old in gaps for word in _find_unpaired(old, new))
    result: list[WordProvenance] = []
    for ((start, marked_start), (end, marked_end)), (new, old) in zip(bounds, gaps, strict=True):
        if new:
            displaced_guesses = _find_displaced_guesses(
                words[max(start, 0) : end + 1], marked_words[max(marked_start, 0) : marked_end + 1]
            )
            result += _propagate_in_gap(new, old, unpaired, displaced_guesses)
        if end < len(words):
            result.append(_copy_statuses(words[end], marked_words[marked_end]))
    return result


def _find_displaced_guesses(
    words: Sequence[WordProvenance], marked_words: Sequence[WordProvenance]
) -> set[str]:
    """Return the guessed segments of `marked_words` that no longer occur under a marked form."""
    keys = set(map(_get_key, marked_words))
    guesses = Counter(
        segment for word in marked_words for segment, status in word.segments if status
    )
    remaining = Counter(
        segment for word in words if _get_key(word) in keys for segment, _ in word.segments
    )
    return set(guesses - remaining)


def _propagate_in_gap(
    words: Sequence[WordProvenance],
    marked_words: Sequence[WordProvenance],
    unpaired: WordsByKey,
    displaced_guesses: set[str],
) -> Iterator[WordProvenance]:
    """Yield `words`, which lie between two anchors, with statuses from `marked_words`.

    unpaired: The marked words of the whole sentence that were moved or removed.
    """
    added, removed = (
        _group_by_key(_find_unpaired(words, marked_words)),
        _group_by_key(_find_unpaired(marked_words, words)),
    )
    marked_by_key = _group_by_key(marked_words)
    replaced = displaced_guesses | _collect_guesses(
        word for key in removed for word in marked_by_key[key]
    )
    # The remaining words have the same count and order on both sides.
    unchanged_words = (
        word
        for word in marked_words
        if _get_key(word) not in added and _get_key(word) not in removed
    )
    for index, word in enumerate(words):
        key = _get_key(word)
        if key not in added and key not in removed:
            yield _copy_statuses(word, next(unchanged_words))
        elif key in marked_by_key or key in unpaired:
            # Any copy of a repeated word may be the one that was added, removed or moved.
            interpretations = [
                _copy_statuses(word, candidate)
                for candidate in marked_by_key.get(key) or unpaired[key]
            ]
            yield _merge_word_statuses(
                [*interpretations, _mark_ambiguous(word, replaced)]
                if key in added
                else interpretations
            )
        elif len(words) == len(marked_words) and _is_form_edited(
            word, marked_words[index], removed
        ):
            yield _copy_statuses(word, marked_words[index])
        else:
            yield _mark_ambiguous(word, replaced)


def _find_unpaired(
    words: Sequence[WordProvenance], others: Sequence[WordProvenance]
) -> list[WordProvenance]:
    """Return the `words` that have no counterpart when they are aligned in order with `others`."""
    sides = list(map(_get_key, words)), list(map(_get_key, others))
    # Always in one direction, so that both sides agree on which words were paired.
    if sides[0] <= sides[1]:
        return [words[edit.src_pos] for edit in Indel.editops(*sides) if edit.tag == "delete"]
    return [words[edit.dest_pos] for edit in Indel.editops(*sides[::-1]) if edit.tag == "insert"]


def _group_by_key(words: Iterable[WordProvenance]) -> WordsByKey:
    groups: dict[str, set[WordProvenance]] = {}
    for word in words:
        groups.setdefault(_get_key(word), set()).add(word)
    return groups


@lru_cache(CACHE_SIZE)
def _copy_statuses(word: WordProvenance, marked_word: WordProvenance) -> WordProvenance:
    """Return `word` with the status from `marked_word` for each unchanged form and segment.

    Glosses are split at unambiguous separators first, since one like `1SG>2SG` has two segments.
    """
    word = word._replace(
        status=marked_word.status if word.form == marked_word.form else AnnotationStatus.MANUAL
    )
    glosses, marked_glosses = (
        UNAMBIGUOUS_BOUNDARY.split(version.gloss)[::2] for version in (word, marked_word)
    )
    if len(glosses) != len(marked_glosses):
        return _mark_ambiguous(word, _collect_guesses([marked_word]))
    remaining = iter(marked_word.segments)
    statuses: list[AnnotationStatus] = []
    for gloss, marked_gloss in zip(glosses, marked_glosses, strict=True):
        segments, marked_segments = (
            SEGMENT_PATTERN.findall(gloss),
            [next(remaining) for _ in SEGMENT_PATTERN.findall(marked_gloss)],
        )
        if len(segments) != len(marked_segments):
            statuses += [AnnotationStatus.MANUAL] * len(segments)
            continue
        for segment, (marked_segment, status) in zip(segments, marked_segments, strict=True):
            statuses.append(status if segment == marked_segment else AnnotationStatus.MANUAL)
    return word._replace(statuses=tuple(statuses))


def _is_form_edited(word: WordProvenance, marked_word: WordProvenance, removed: WordsByKey) -> bool:
    """Return whether `word` is `marked_word` with a new form and all the same guesses."""
    has_same_guesses = _copy_statuses(word, marked_word).statuses == marked_word.statuses
    return _get_key(marked_word) in removed and any(marked_word.statuses) and has_same_guesses


def _collect_guesses(words: Iterable[WordProvenance]) -> set[str]:
    return {
        segment
        for word in words
        for segment, status in word.segments
        if status is not AnnotationStatus.MANUAL
    }


def _mark_ambiguous(word: WordProvenance, guesses: set[str]) -> WordProvenance:
    """Give AMBIGUOUS to each segment of `word` that is in `guesses`, since it may be manual."""
    statuses = (
        AnnotationStatus.AMBIGUOUS if segment in guesses else AnnotationStatus.MANUAL
        for segment, _ in word.segments
    )
    return word._replace(statuses=tuple(statuses))
