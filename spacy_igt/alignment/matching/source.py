"""The source side of an alignment: its tokens, and the stems and grams of their glosses."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ...record.grams import GramList, get_standard_gram, split_gloss_parts, to_uppercase_gram
from ...record.leipzig import Morpheme, Word, is_punctuation
from ...util.collections import CACHE_SIZE
from . import english
from .cues import (
    CANONICAL_GRAMS,
    CASE_ROLES,
    GRAM_CUES,
    VERBAL_GRAMS,
    WORD_CUES,
    Cue,
    make_person_cue,
)

_PERSON_PATTERN = re.compile(
    r"(12|[1-4])([MF](?=[SP]))?(SG|PL|DU|DL|NSG|MIN|AUG|[SPD](?!OSS|AT|UB))?(.*)"
)
_SINGULAR = ("SG", "S", "MIN")
_GENDER_AND_NUMBER = re.compile("([MFN]|I+|IV)(SG|PL)")
_INNER_SEPARATOR = re.compile(r"[-=~<‹›]|(?<=\w\w)['’](?=\w\w)")
_QUOTES = "'`‘’\"“”«»*?!#$\u00ad"
_PUNCTUATION_TOKEN = re.compile(r"\.+|-+|_+|\*+|.")


class PartKind(Enum):
    """The kind of a gloss part, from the most lexical to the least."""

    CONTENT = auto()
    FUNCTION = auto()
    PERSON = auto()
    GRAM = auto()
    PUNCTUATION = auto()


class ParsedPart(NamedTuple):
    """A stem, gram or punctuation token of a gloss, without its position."""

    kind: PartKind
    text: str
    """A stem in lower case, or a gram's canonical name."""
    cue: Cue = Cue()


class GlossPart(NamedTuple):
    """A ParsedPart with the indices of its source token and its word."""

    kind: PartKind
    text: str
    cue: Cue
    token: int
    word: int


class SourceToken(NamedTuple):
    """A morpheme or a punctuation mark."""

    text: str
    word: int
    morpheme: int | None
    """Its index among the sentence's morphemes; None for punctuation attached to one."""


class SourceSide:
    """A sentence's source tokens, and the parts of their glosses."""

    def __init__(self, words: Sequence[Word], grams: GramList) -> None:
        self.words = words
        self.tokens: list[SourceToken] = []
        self.parts: list[GlossPart] = []
        self.parts_by_word: list[range] = []
        self.grams_by_word: list[set[str]] = []
        self._kinds_by_word: list[set[PartKind]] = []
        morpheme_count = 0
        for index, word in enumerate(words):
            start = len(self.parts)
            for text, offset, parsed_parts in _tokenize_word(word, grams):
                self.parts += [
                    GlossPart(*parsed, len(self.tokens), index) for parsed in parsed_parts
                ]
                morpheme = None if offset is None else morpheme_count + offset
                self.tokens.append(SourceToken(text, index, morpheme))
            self.parts_by_word.append(range(start, len(self.parts)))
            morpheme_count += len(word.morphemes)
            word_parts = self.parts[start:]
            self.grams_by_word.append(
                {part.text for part in word_parts if part.kind is PartKind.GRAM}
            )
            self._kinds_by_word.append({part.kind for part in word_parts})

    def is_verb(self, word_index: int) -> bool:
        """Return whether the word at `word_index` has a verbal gram, such as a tense or aspect."""
        return word_index >= 0 and not VERBAL_GRAMS.isdisjoint(self.grams_by_word[word_index])

    def is_noun(self, word_index: int) -> bool:
        """Return whether the word at `word_index` has a case gram and no verbal gram."""
        return not self.is_verb(word_index) and not self.grams_by_word[word_index].isdisjoint(
            CASE_ROLES
        )

    def is_affix(self, part: GlossPart) -> bool:
        """Return whether the word of `part` also has a part of a more lexical PartKind."""
        kinds = self._kinds_by_word[part.word]
        return any(kind.value < part.kind.value for kind in kinds)


# A token's text, its morpheme's index in the word (None for attached punctuation), and its parts.
_Token = tuple[str, int | None, Sequence[ParsedPart]]


def _tokenize_word(word: Word, grams: GramList) -> Sequence[_Token]:
    if word.punctuation:
        return _tokenize_punctuation(word.form, 0)
    return _tokenize_morphemes(word.morphemes, grams)


@lru_cache(CACHE_SIZE)
def _tokenize_morphemes(morphemes: tuple[Morpheme, ...], grams: GramList) -> Sequence[_Token]:
    parsed = [
        list(_parse_gloss(morpheme.gloss, grams, is_affix=index > 0))
        if morpheme.gloss
        else [_make_unglossed_part(morpheme)]
        for index, morpheme in enumerate(morphemes)
    ]
    word_parts = [part for gloss_parts in parsed for part in gloss_parts]
    has_content = any(part.kind is PartKind.CONTENT for part in word_parts)
    tokens: list[_Token] = []
    for offset, (morpheme, gloss_parts) in enumerate(zip(morphemes, parsed, strict=True)):
        prefix, form, suffix = morpheme.prefix, morpheme.form, morpheme.suffix
        if re.search(r"[][()]", form):  # Keep both brackets of `(u)n` in one token.
            prefix, form, suffix = "", prefix + form + suffix, ""
        # In `go-3-PL` the number belongs to the person before it; in `dog-PL-3`, to the noun.
        following = parsed[offset + 1] if offset + 1 < len(parsed) else []
        features = gloss_parts + following if len(gloss_parts) == 1 else gloss_parts
        gloss_parts = [_disambiguate_part(part, features, has_content) for part in gloss_parts]
        tokens += [
            *_tokenize_punctuation(prefix),
            (form, offset, gloss_parts),
            *_tokenize_punctuation(suffix),
        ]
    return tokens


def _tokenize_punctuation(text: str, offset: int | None = None) -> list[_Token]:
    return [
        (token, offset, [ParsedPart(PartKind.PUNCTUATION, token)])
        for token in _PUNCTUATION_TOKEN.findall(text)
    ]


def _make_unglossed_part(morpheme: Morpheme) -> ParsedPart:
    """Use the form as a stem: it may be a name or loanword, or co-occur with a translation word."""
    return ParsedPart(PartKind.CONTENT, english.normalize_word(morpheme.form))


def _disambiguate_part(
    part: ParsedPart, features: Sequence[ParsedPart], has_content: bool
) -> ParsedPart:
    """Set a person marker's cue from the grams in `features`, and reread `I` beside a stem."""
    if part.kind is PartKind.PERSON:
        names = frozenset(feature.text for feature in features if feature.kind is PartKind.GRAM)
        return part._replace(cue=make_person_cue(part.text, names))
    if part.text == "i" and has_content:  # Beside a stem, `I` is usually a noun class.
        return ParsedPart(PartKind.GRAM, "I", Cue(frozenset(["i"]), lexical=True))
    return part


def _parse_gloss(gloss: str, grams: GramList, is_affix: bool) -> Iterator[ParsedPart]:
    gloss = _INNER_SEPARATOR.sub(".", gloss)
    known_grams = grams.split(gloss)[1]
    for part in split_gloss_parts(gloss):
        text = part if part == "'s" else part.strip(_QUOTES)
        if is_punctuation(text):
            continue
        word = english.normalize_word(text)
        if text.isdigit() and (len(text) > 1 and text != "12"):
            yield ParsedPart(PartKind.CONTENT, word)
        elif part in known_grams or grams.is_gram(text, is_affix):
            yield from _parse_gram(text)
        else:
            kind = PartKind.FUNCTION if english.is_function_word(word) else PartKind.CONTENT
            yield ParsedPart(kind, word.removesuffix("'s") or word, WORD_CUES.get(word, Cue()))


def _parse_gram(text: str) -> Iterator[ParsedPart]:
    """Yield the parts of the gram `text`, splitting combinations such as `3SG` and `MPL`."""
    name = to_uppercase_gram(text)
    if person := _PERSON_PATTERN.fullmatch(name):
        yield ParsedPart(PartKind.PERSON, person[1])
        number = person[3] and ("SG" if person[3] in _SINGULAR else "PL")
        names = [person[2], number, person[4]]
    elif gender_number := _GENDER_AND_NUMBER.fullmatch(name):
        names = list(gender_number.groups())
    else:
        names = [name]
    for name in filter(None, names):
        canonical = get_standard_gram(name)
        canonical = CANONICAL_GRAMS.get(canonical, canonical)
        cue = GRAM_CUES.get(canonical, Cue(frozenset([name.lower()] if name[1:] else [])))
        # The number of a person marker describes the pronoun, not the host's inflection.
        yield ParsedPart(PartKind.GRAM, canonical, Cue() if person and canonical == "PL" else cue)
