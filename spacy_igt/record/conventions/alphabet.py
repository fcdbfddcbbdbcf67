"""The letters of an orthography that look like punctuation or like capitals.

The models fold case and strip punctuation, so that `Ev,` matches `ev`. But an orthography may write
length as `:`, a click as `!`, and a distinct consonant as `Q`. In model input, each such letter is
escaped as a private-use character, which has no case and is not punctuation.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from ...util.collections import BoundedCache
from ..leipzig import is_punctuation, normalize_form, split_punctuation

# Escaping adds this to a letter's code point, which moves it to the last private-use plane.
_ESCAPE_OFFSET = 0x100000
_ESCAPED_PATTERN = re.compile("[\U00100000-\U0010fffd]")
_WORD_PATTERN = re.compile(r"(\S+)")
_SENTENCE_ENDS = (".", "!", "?", "…", ":")
_MAX_MORPHEME_LENGTH = 30


def escape_letter(letter: str) -> str:
    """Return the private-use character that represents `letter` in model input."""
    return chr(_ESCAPE_OFFSET + ord(letter))


def unescape_letters(text: str) -> str:
    """Return `text` with each result of `escape_letter` converted back to its letter."""
    return (
        text
        if text.isascii()
        else _ESCAPED_PATTERN.sub(lambda match: chr(ord(match[0]) - _ESCAPE_OFFSET), text)
    )


def iter_sentence_edges(words: list[str]) -> Iterator[tuple[bool, bool]]:
    """Yield for each of `words` whether it may start a sentence, and whether it ends the line."""
    last_index = max(
        (index for index, word in enumerate(words) if not is_punctuation(word)), default=0
    )
    is_start = True
    for index, word in enumerate(words):
        yield is_start or word[0] in '"“„«(', index == last_index
        if not is_punctuation(word):
            is_start = False
        is_start = is_start or word.rstrip('"”»)').endswith(_SENTENCE_ENDS)


@dataclass
class Alphabet:
    """Converts between the spelling of a corpus and the escaped spelling of model input."""

    letters: str = ""
    """The capitals and punctuation characters that are distinct letters."""
    ambiguous_letters: str = ""
    """The `letters` that are also used as punctuation."""
    morphemes: list[str] = field(default_factory=list)
    """The normalized, escaped morphemes of the corpus, which disambiguate a word's edges."""
    apostrophes: dict[str, str] = field(default_factory=dict)
    """Maps each variant apostrophe to the corpus's most frequent one, or to `"` if the corpus
    uses it only for quotation."""

    def __post_init__(self) -> None:
        self._encoded_words = BoundedCache(self._encode_word)

    def with_morphemes(self, forms: Iterable[str]) -> "Alphabet":
        """Return a copy with the normalized, escaped `forms` added to `morphemes`."""
        return replace(self, morphemes=sorted({*self.morphemes, *forms}))

    def encode(self, line: str) -> str:
        """Return `line` with letters escaped and apostrophes unified. Offsets do not change."""
        if not self._encodable_pattern.search(line):
            return line
        parts = _WORD_PATTERN.split(line)
        words = parts[1::2]
        edges = iter_sentence_edges(words)
        parts[1::2] = [
            self._encoded_words[word, *edge_flags]
            for word, edge_flags in zip(words, edges, strict=True)
        ]
        return "".join(parts)

    def encode_words(self, words: Sequence[str]) -> list[str]:
        """Apply `encode` to the `words` of one sentence, which may contain spaces."""
        line, ends = self.encode(" ".join(words)), accumulate(len(word) + 1 for word in words)
        return [line[end - 1 - len(word) : end - 1] for word, end in zip(words, ends, strict=True)]

    def encode_form(self, form: str) -> str:
        """Encode a `form` that has no sentence context, such as a lexicon entry."""
        return form.translate(self._encoding_table)

    def make_key(self, raw_form: str) -> str:
        """Return the models' lookup key for a morpheme's `raw_form`, which may have punctuation."""
        return normalize_form(split_punctuation(self.encode(raw_form))[1])

    def restore_spelling(self, analysis: str, surface_form: str) -> str:
        """Return `analysis` unescaped, with `surface_form`'s apostrophes and inner capitals."""
        analysis = unescape_letters(analysis)
        form = split_punctuation(surface_form)[1]
        has_inner_capital = not form[1:].islower() and form[1:].lower() != form[1:]
        if not (has_inner_capital or self._variant_apostrophe_pattern.search(surface_form)):
            return analysis
        keeps_case = has_inner_capital and not form.isupper()
        form_start = surface_form.find(form)
        letters = list(analysis)
        sides = (
            [char.lower() for char in text.translate(self._apostrophe_table)]
            for text in (surface_form, analysis)
        )
        for surface_start, analysis_start, size in Levenshtein.opcodes(*sides).as_matching_blocks():
            for offset, surface_char in enumerate(
                surface_form[surface_start : surface_start + size]
            ):
                if surface_char in self.apostrophes or (
                    keeps_case and surface_start + offset > form_start
                ):
                    letters[analysis_start + offset] = surface_char
        return "".join(letters)

    @cached_property
    def _apostrophe_table(self) -> dict[int, str]:
        return {ord(variant): replacement for variant, replacement in self.apostrophes.items()}

    @cached_property
    def _encoding_table(self) -> dict[int, str]:
        return {
            ord(letter): escape_letter(letter) for letter in self.letters
        } | self._apostrophe_table

    @cached_property
    def _encodable_pattern(self) -> re.Pattern[str]:
        return _compile_character_class([*self.letters, *self.apostrophes])

    @cached_property
    def _variant_apostrophe_pattern(self) -> re.Pattern[str]:
        return _compile_character_class(self.apostrophes)

    @cached_property
    def _morpheme_set(self) -> frozenset[str]:
        return frozenset(self.morphemes)

    def _encode_word(self, word_and_edges: tuple[str, bool, bool]) -> str:
        """Encode a word. Known morphemes decide whether an ambiguous edge character is a letter."""
        word, is_start, is_end = word_and_edges
        if is_punctuation(word):
            return word
        is_uppercase = word.isupper() and any(
            letter.isupper() and letter not in self.letters for letter in word
        )
        encoded = "".join(
            char if is_uppercase and char.isupper() else char.translate(self._encoding_table)
            for char in word
        )
        prefix, form, suffix = split_punctuation(encoded)
        first_char = unescape_letters(form[0])
        if first_char != form[0] and (
            is_start if first_char.isupper() else first_char in self.ambiguous_letters
        ):
            form = max(form, first_char + form[1:], key=self._measure_known_prefix)
        candidates = [form]
        while (
            len(form) > 1
            and (last_char := unescape_letters(form[-1])) != form[-1]
            and not last_char.isalpha()
        ):
            if not (is_end or last_char in self.ambiguous_letters):
                break
            candidates.append(form[:-1] + last_char + candidates[-1][len(form) :])
            form = form[:-1]
        best = max(candidates, key=self._measure_known_suffix)
        if (
            not self._measure_known_suffix(best)
            and unescape_letters(best[-1]) in self.ambiguous_letters
        ):
            best = candidates[-1]
        return prefix + best + suffix

    def _measure_known_prefix(self, word: str) -> int:
        """Return the length of the longest known morpheme that `word` starts with."""
        key = normalize_form(split_punctuation(word)[1])[:_MAX_MORPHEME_LENGTH]
        return next(
            (size for size in range(len(key), 0, -1) if key[:size] in self._morpheme_set), 0
        )

    def _measure_known_suffix(self, word: str) -> int:
        key = normalize_form(split_punctuation(word)[1])[-_MAX_MORPHEME_LENGTH:]
        return next(
            (size for size in range(len(key), 0, -1) if key[-size:] in self._morpheme_set), 0
        )


def _compile_character_class(characters: Iterable[str]) -> re.Pattern[str]:
    escaped = re.escape("".join(characters))
    return re.compile(f"[{escaped}]" if escaped else "(?!)")
