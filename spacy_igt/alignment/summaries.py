"""Summaries of an aligned corpus: the counts of Table 4 in Li et al. (2016), and a lexicon."""

from collections import Counter
from collections.abc import Iterable

from ..record.alignment import CORRECT, MISTOKENIZED, TYPO, Alignment
from ..record.leipzig import is_punctuation, normalize_form
from ..util.errors import IGTError
from .matching import english


def count_features(alignments: Iterable[Alignment]) -> dict[str, int]:
    """Return the counts of `alignments` by label: the six rows of Table 4, and three more.

    Labels that contain "alignment" count links; the others count tokens or segments.
    """
    alignments = list(alignments)
    links = [link for alignment in alignments for link in alignment.links]
    translated = [link for link in links if link.is_translated]
    tags = Counter(
        tag for link in links for member in link.source + link.target for tag in member.tags
    )
    untranslated_counts = Counter(
        link.type == CORRECT
        for link in links
        if not link.is_translated
        for member in link.source + link.target
        if not member.is_glued
    )
    return {
        "Translated-correct alignment": sum(link.type == CORRECT for link in translated),
        "Translated-incorrect alignment": sum(link.type != CORRECT for link in translated),
        "Alignment with attached morphs": sum(
            any(member.is_glued for member in link.source + link.target) for link in translated
        ),
        "Not-translated correct morphs": untranslated_counts[True],
        "Tokenization errors": tags[MISTOKENIZED],
        "Typo": tags[TYPO],
        "Not-translated incorrect morphs": untranslated_counts[False],
        "Segments": len(alignments),
        "Rejected segments": sum(not alignment.links for alignment in alignments),
    }


def extract_lexicon(alignments: Iterable[Alignment]) -> list[tuple[str, str, int]]:
    """Return (source form, content word, count) for the correct links of `alignments`.

    The entries are sorted by form, then by descending count. Raise IGTError if an alignment has
    such links but no tokens.
    """
    alignments = list(alignments)
    affixes = _find_grammatical_forms(alignments)
    counts: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        for link in alignment.links:
            if not link.is_translated or link.type != CORRECT:
                continue
            if not (alignment.source and alignment.target):
                raise IGTError(
                    "Cannot extract a lexicon: an alignment has no source or no target tokens. "
                    "Put the token files in the directory of the .ma file."
                )
            forms = [normalize_form(text) for text in alignment.get_texts(link, "source")]
            # `went` is linked to a stem and a tense affix; only the stem belongs in the lexicon.
            forms = [form for form in forms if form not in affixes] or forms
            words = [
                _restore_target_word(alignment, position)
                for position in link.get_positions("target")
            ]
            words = [word for word in words if word not in english.ENDINGS]
            if forms and any(map(english.is_content_morpheme, words)):
                counts[" ".join(dict.fromkeys(forms)), " ".join(words)] += 1
    entries = [
        (form, word, count) for (form, word), count in counts.items() if not is_punctuation(form)
    ]
    return sorted(entries, key=lambda entry: (entry[0], -entry[2], entry[1]))


def _find_grammatical_forms(alignments: Iterable[Alignment]) -> set[str]:
    """Return the forms that are more often glued or grammatical than a content word's only link."""
    votes: Counter[str] = Counter()
    for alignment in (
        candidate for candidate in alignments if candidate.source and candidate.target
    ):
        for member, link in alignment.iter_members("source"):
            words = alignment.get_texts(link, "target")
            form = normalize_form(alignment.source[member.position])
            if member.is_glued or (words and not any(map(english.is_content_morpheme, words))):
                votes[form] += 1
            elif words and len(link.get_positions("source")) == 1:
                votes[form] -= 1
    return set(+votes)


def _restore_target_word(alignment: Alignment, position: int) -> str:
    """Return the target token at `position`, undoing any spelling change caused by its suffix."""
    stem, *following = map(normalize_form, alignment.target[position : position + 2])
    return english.restore_spelling(stem, following[0]) if following else stem
