"""Converting records to the taggers' input: words as letters, without punctuation."""

import logging
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ...models.segmenter.analyses import make_word_key
from ...models.segmenter.proposals import RawSentence
from ...record.grams import GramList
from ...record.igt import IGT
from ...record.leipzig import INFIX, ZERO, Word, is_punctuation, normalize_form
from ...util.errors import ModelError, format_count
from .pos import parse_word_pos
from .projection import (
    MAX_LETTERS,
    Position,
    find_morpheme_ends,
    label_morphemes,
    list_word_spellings,
    project_word,
)
from .tagging import LetterWord, Phrase

logger = logging.getLogger("spacy_igt")

# One item for each word of a sentence, with None for punctuation.
SentenceWords = Sequence[LetterWord | None]


def make_training_phrases(records: Sequence[IGT], grams: GramList) -> list[Phrase]:
    """Return a phrase with labelled positions for each of `records`.

    A word that is unusable for training becomes a placeholder without letters. Raise ModelError if
    no word is usable.
    """
    words_by_record = list(map(list_word_spellings, records))
    morpheme_ends = find_morpheme_ends(
        spelling for words in words_by_record for word, spelling in words if not word.guessed
    )
    phrases: list[Phrase] = []
    labelled_count = projected_count = 0
    for record, words in zip(records, words_by_record, strict=True):
        tags = [tag for word, tag in _pair_words_with_pos(record) if not word.punctuation]
        phrase = []
        for (word, spelling), pos in zip(words, tags, strict=True):
            labels = None if word.guessed else label_morphemes(word, grams)
            positions = labels and project_word(word, spelling, morpheme_ends.get(spelling), labels)
            phrase.append(LetterWord(spelling.letters if positions else "", pos, positions or ()))
            labelled_count, projected_count = (
                labelled_count + bool(labels),
                projected_count + bool(positions),
            )
        phrases.append(phrase)
    if not projected_count:
        raise ModelError(
            "No word has glossed morphemes that can be projected onto its letters, so there is "
            "nothing to train on; train with the default config."
        )
    if projected_count < labelled_count:
        logger.warning(
            "Left out of training: %s of %s, whose morphemes cannot be projected onto the letters.",
            f"{labelled_count - projected_count:,}",
            format_count(labelled_count, "word"),
        )
    return phrases


def make_unsegmented_words(sentence: RawSentence, pos_line: str | None) -> SentenceWords:
    """Return the words of `sentence` for segmentation, with parts of speech from `pos_line`.

    A manually segmented or overlong word becomes a placeholder without letters.
    """
    letter_words = []
    for index, pos in enumerate(parse_word_pos(sentence.words, pos_line)):
        surface_form = sentence.words[index]
        needs_segmentation = len(surface_form) <= MAX_LETTERS and not (
            sentence.manual_analyses and sentence.manual_analyses[index]
        )
        word = LetterWord(make_word_key(surface_form) if needs_segmentation else "", pos)
        letter_words.append(None if is_punctuation(surface_form) else word)
    return letter_words


def make_segmented_words(record: IGT) -> SentenceWords:
    """Return the words of `record` for labelling: concatenated morphemes with their positions."""
    letter_words = []
    for word, pos in _pair_words_with_pos(record):
        forms = list(filter(None, get_morpheme_letters(word)))
        spans = pairwise(accumulate(map(len, forms), initial=0))
        positions = [Position(start, end, "") for start, end in spans]
        letter_words.append(
            None if word.punctuation else LetterWord("".join(forms), pos, positions)
        )
    return letter_words


def get_morpheme_letters(word: Word) -> list[str]:
    """Return the normalized letters of each morpheme of `word`.

    They are "" for what no tagger is trained on: zero morphemes, infixes and overlong words.
    """
    is_short = len(word.form) <= MAX_LETTERS
    return [
        normalize_form(morph.form)
        if is_short and normalize_form(morph.form) != ZERO and morph.separator != INFIX
        else ""
        for morph in word.morphemes
    ]


def _pair_words_with_pos(record: IGT) -> list[tuple[Word, str | None]]:
    tags = parse_word_pos([word.form for word in record.words], record.pos)
    return list(zip(record.words, tags, strict=True))
