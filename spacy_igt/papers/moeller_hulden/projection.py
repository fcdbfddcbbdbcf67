"""Projecting a word's morphemes onto labelled spans of its surface form."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...models.segmenter.allomorphs import align_morphemes
from ...models.segmenter.analyses import make_word_key
from ...record.grams import GramList
from ...record.igt import IGT
from ...record.leipzig import INFIX, ZERO, Word, normalize_form, strip_diacritics, to_nfc
from ...record.wordforms import get_wordforms

STEM = "stem"
# A longer word, such as a URL, is treated as one stem.
MAX_LETTERS = 100


class WordSpelling(NamedTuple):
    """A word's surface form and its morphemes, both case-folded."""

    letters: str
    morphemes: tuple[str, ...]


class Position(NamedTuple):
    """A morpheme's span of letters, with its label."""

    start: int
    end: int
    label: str


def make_word_spelling(word: Word, surface_form: str) -> WordSpelling:
    """Return the case-folded `surface_form` and morphemes of `word`."""
    return WordSpelling(
        make_word_key(surface_form), tuple(normalize_form(morph.form) for morph in word.morphemes)
    )


def list_word_spellings(record: IGT) -> list[tuple[Word, WordSpelling]]:
    """Return each word of `record` with its spelling, excluding punctuation."""
    pairs = zip(record.words, get_wordforms(record), strict=True)
    return [(word, make_word_spelling(word, form)) for word, form in pairs if not word.punctuation]


def find_morpheme_ends(spellings: Iterable[WordSpelling]) -> dict[WordSpelling, list[int]]:
    """Return, for each spelling, the end offset of each morpheme in the surface form.

    All `spellings` are aligned jointly, so each affects the others. Overlong ones are omitted.
    """
    distinct = sorted(
        {spelling for spelling in spellings if max(map(len, spelling)) <= MAX_LETTERS}
    )
    aligned = align_morphemes(
        [(letters, ["" if form == ZERO else form for form in forms]) for letters, forms in distinct]
    )
    return {
        spelling: list(accumulate(len(segment) for segment, _ in units))
        for spelling, units in zip(distinct, aligned, strict=True)
    }


def label_morphemes(word: Word, grams: GramList) -> list[str] | None:
    """Return STEM for each stem of `word` and the gloss for each affix, or None if one has none."""
    glosses = [to_nfc(morpheme.gloss or "") for morpheme in word.morphemes]
    labels = [STEM if grams.split(gloss)[0] else gloss for gloss in glosses]
    if STEM not in labels:  # Its stem is unglossed, or is glossed with grams, as a pronoun is.
        indices = range(len(labels))
        stem_index = max(
            indices, key=lambda index: (not labels[index], len(word.morphemes[index].form))
        )
        labels[stem_index] = STEM
    return labels if all(labels) else None


def make_positions(word: Word, ends: Sequence[int], labels: Sequence[str]) -> list[Position]:
    """Return the positions of `word`'s morphemes, given their end offsets and labels.

    A zero morpheme without letters is omitted. Any other morpheme may have an empty span.
    """
    spans = map(Position, [0, *ends], ends, labels)
    return [
        position
        for position, morpheme in zip(spans, word.morphemes, strict=True)
        if position.end > position.start or normalize_form(morpheme.form) != ZERO
    ]


def project_word(
    word: Word, spelling: WordSpelling, ends: Sequence[int] | None, labels: Sequence[str]
) -> list[Position] | None:
    """Return the positions of `word`, or None if one tag per letter cannot express its analysis.

    That is so for infixes, morphemes without letters, and several morphemes in another script.
    """
    if not ends or any(morpheme.separator == INFIX for morpheme in word.morphemes):
        return None
    in_other_script = set(strip_diacritics(spelling.letters)).isdisjoint(
        strip_diacritics("".join(spelling.morphemes))
    )
    if in_other_script and len(ends) > 1:
        return None
    word_positions = make_positions(word, ends, labels)
    return (
        word_positions
        if word_positions and all(end > start for start, end, _ in word_positions)
        else None
    )
