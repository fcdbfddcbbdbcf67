"""Alignment of a corpus's morphemes with the words of its translations, based on the glosses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...models.inputs import Sentence, Vectors
from ...record.alignment import Alignment
from ...record.grams import GramList
from ...util.gc_tuning import raise_gc_threshold
from ...util.progress import track
from .assembly import build_morpheme_alignment, build_word_alignment
from .associations import Associations, compute_associations
from .matcher import Matcher
from .rejection import find_rejection_reason


@raise_gc_threshold()
def align_corpus(
    sentences: Sequence[Sentence],
    grams: GramList,
    vectors: Vectors,
    level: str = "morpheme",
    associations: Associations | None = None,
) -> list[Alignment]:
    """Return an alignment for each of `sentences`. A rejected one has a reason and no links.

    vectors: Looks up static word vectors.
    level: "morpheme" or "word".
    associations: Learned co-occurrences, or None to learn them from `sentences`.
    """
    matchers = [Matcher(sentence, grams) for sentence in sentences]
    reasons = [find_rejection_reason(sentence) for sentence in sentences]
    usable = [matcher for matcher, reason in zip(matchers, reasons, strict=True) if not reason]
    for matcher in usable:
        matcher.match_by_rule()
    if associations is None:
        associations = _learn_from_matchers(usable)
    for matcher in track(usable, "Aligning"):
        matcher.match_remaining(associations, vectors)
    assemble = build_word_alignment if level == "word" else build_morpheme_alignment
    return [
        replace(alignment, links=(), rejected=reason) if reason else alignment
        for alignment, reason in zip(map(assemble, matchers), reasons, strict=True)
    ]


def link_corpus(
    sentences: Sequence[Sentence], grams: GramList, vectors: Vectors
) -> list[list[tuple[int, int]]]:
    """Return the (morpheme index, translation token index) pairs of each sentence, unglued only."""
    return [alignment.pairs for alignment in align_corpus(sentences, grams, vectors)]


def learn_associations(sentences: Sequence[Sentence], grams: GramList) -> Associations:
    """Learn which glosses and words of `sentences` co-occur, among those that no rule matches."""
    matchers = [
        Matcher(sentence, grams) for sentence in sentences if not find_rejection_reason(sentence)
    ]
    for matcher in matchers:
        matcher.match_by_rule()
    return _learn_from_matchers(matchers)


def _learn_from_matchers(matchers: Iterable[Matcher]) -> Associations:
    # Duplicate sentences count once.
    distinct = {tuple(matcher.target.forms): matcher for matcher in matchers}
    return compute_associations(matcher.collect_unmatched() for matcher in distinct.values())
