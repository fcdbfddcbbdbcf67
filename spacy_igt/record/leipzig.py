"""The Leipzig glossing rules: separators, punctuation, and the alignment of two lines."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, filterfalse
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ..util.collections import CACHE_SIZE
from ..util.errors import AlignmentError, format_count
from .status import AnnotationStatus

UNGLOSSED = "***"
# The placeholder that annotators use for a gloss that they do not know.
UNKNOWN = "???"
# Either the gloss of a question marker or a placeholder, depending on the corpus's conventions.
QUESTION_MARK = "?"
ZERO = "∅"
_ZEROS = frozenset([ZERO, "Ø", "0"])
INFIX = "<"
# Unambiguous separators are always boundaries. Ambiguous ones, and infix brackets, are part of the
# spelling in some orthographies, and are boundaries only where the gloss line has them too.
UNAMBIGUOUS_SEPARATORS = "-="
AMBIGUOUS_SEPARATORS = "~–•"
SEPARATORS = UNAMBIGUOUS_SEPARATORS + AMBIGUOUS_SEPARATORS
# Apostrophes are missing on purpose: they spell glottal stops and ejectives.
EDGE_PUNCTUATION = '.,;:!?¡¿…"“”„«»()[]{}*#—।॥۔،؛؟。、，！？'
_GLOSS_EDGE_PUNCTUATION = ',;"“”„«»'
# A gloss word that matches this is always punctuation, whereas `!` or `…` may be a gloss.
_NON_GLOSS_PATTERN = re.compile(
    f"[.:]?[{_GLOSS_EDGE_PUNCTUATION}]*[.:]?|[{SEPARATORS}<>()\\[\\]{{}}]+"
)
_NON_BREAKING_HYPHEN = "\u2011"

_INFIX_PATTERN = re.compile("<([^<>]+)>|‹([^‹›]+)›")
_SEGMENT_PATTERNS = {
    True: re.compile(f"[^{SEPARATORS}]+"),
    False: re.compile(f"[^{UNAMBIGUOUS_SEPARATORS}]+"),
}
_SEPARATED_SEGMENT_PATTERNS = {
    split_ambiguous: re.compile(
        f"([{SEPARATORS if split_ambiguous else UNAMBIGUOUS_SEPARATORS}]?)({pattern.pattern})"
    )
    for split_ambiguous, pattern in _SEGMENT_PATTERNS.items()
}
_AMBIGUOUS_PATTERN = re.compile(f"[{AMBIGUOUS_SEPARATORS}]")
_AMBIGUOUS_OR_INFIX_PATTERN = re.compile(f"[{AMBIGUOUS_SEPARATORS}<‹]")
UNAMBIGUOUS_BOUNDARY = re.compile(f"([{UNAMBIGUOUS_SEPARATORS}])")
_BOUNDARY = re.compile(f"([{SEPARATORS}<>‹›])")
# A segment: the text between any two separators or infix brackets.
SEGMENT_PATTERN = re.compile(f"[^{SEPARATORS}<>‹›]+")
_PLACEHOLDER_PATTERN = re.compile(r"[*_]|[*?_%]{2,}")
# DoReCo's labels for non-words, such as the pause `<p:>` and the filler `<<fp>um>`.
NON_WORD_LABEL_PATTERN = re.compile(r"<p:>|<<[a-z]{2,3}>[^<>]*>")

_get_gloss_span, _get_first = attrgetter("gloss_span"), itemgetter(0)

Span = tuple[int, int]


class Morpheme(NamedTuple):
    """One morpheme of a word, with its gloss if it has one."""

    form: str
    """The form as entered, without its separator and attached punctuation."""
    separator: str = ""
    """The boundary before it: empty, one of SEPARATORS, or INFIX."""
    prefix: str = ""
    """The punctuation attached before `form`."""
    suffix: str = ""
    """The punctuation attached after `form`."""
    gloss: str | None = None
    gloss_span: Span = (0, 0)
    """The character offsets of the gloss, or of its placeholder, in `Word.gloss`."""
    status: AnnotationStatus = AnnotationStatus.MANUAL
    """The status of the gloss."""

    @property
    def guessed(self) -> bool:
        """Whether the gloss is, or may be, a model's guess."""
        return self.status is not AnnotationStatus.MANUAL

    @property
    def raw_form(self) -> str:
        """The form with its attached punctuation, which some orthographies use as letters."""
        return f"{self.prefix}{self.form}{self.suffix}"

    @property
    def token(self) -> str:
        """The text of the morpheme's token in a Doc, including its separator."""
        if self.separator == INFIX:
            return f"<{self.form}>"
        return f"{self.separator}{self.prefix}{self.form}{self.suffix}"


class Word(NamedTuple):
    """A word of the morpheme line, with the corresponding word of the gloss line."""

    form: str
    """The word as entered on the morpheme line."""
    gloss: str
    """The word as entered on the gloss line, with UNGLOSSED for each missing gloss."""
    morphemes: tuple[Morpheme, ...]
    """An infix follows its host. Free-standing punctuation is one morpheme without a gloss."""
    punctuation: bool = False
    column: int | None = None
    """The index of the word on the gloss line, or None if it has no gloss word."""
    status: AnnotationStatus = AnnotationStatus.MANUAL
    """The status of the segmentation."""

    @property
    def guessed(self) -> bool:
        """Whether the segmentation is a guess, may be one, or is missing."""
        return self.status is not AnnotationStatus.MANUAL

    @property
    def is_glossed(self) -> bool:
        """Whether any of its morphemes has a gloss."""
        return any(morpheme.gloss for morpheme in self.morphemes)

    def with_glosses(self, glosses: Sequence[str | None]) -> str:
        """Return `gloss` with `glosses` substituted, one per morpheme. None keeps a gloss."""
        result = self.gloss
        edits = zip(map(_get_gloss_span, self.morphemes), glosses, strict=True)
        for (start, end), gloss in sorted(edits, key=_get_first, reverse=True):
            if gloss is not None:
                result = result[:start] + gloss + result[end:]
        return result


class _Segment(NamedTuple):
    """The text between two separators, with its offsets in the word."""

    separator: str
    text: str
    span: Span
    infixes: tuple[tuple[str, Span], ...] = ()


def to_nfc(text: str) -> str:
    """Return `text` in Unicode normal form C, in which glosses are compared."""
    return unicodedata.normalize("NFC", text)


@lru_cache(CACHE_SIZE)
def normalize_form(form: str) -> str:
    """Return the lookup key for `form`: lower case and NFC, with ZERO for every zero morpheme."""
    if form in _ZEROS:
        return ZERO
    return to_nfc(to_nfc(form).replace("İ", "i").lower())


@lru_cache(CACHE_SIZE)
def strip_diacritics(form: str) -> str:
    """Return `form` in lower case and without diacritics, for similarity comparisons."""
    return "".join(
        filterfalse(unicodedata.combining, unicodedata.normalize("NFD", normalize_form(form)))
    )


@lru_cache(CACHE_SIZE)
def is_gap(gloss: str) -> bool:
    """Return whether `gloss`, of a morpheme or a word, is empty or has only placeholders."""
    # The longer placeholders may have the word's punctuation attached.
    return all(
        _PLACEHOLDER_PATTERN.fullmatch(segment)
        or (is_punctuation(segment) and not is_optional_punctuation(segment))
        for segment in _SEGMENT_PATTERNS[True].findall(re.sub("[‹›]", "", gloss))
    )


def is_unknown(gloss: str) -> bool:
    """Return whether `gloss` is a placeholder, in a context where a lone `?` counts as one."""
    return gloss == QUESTION_MARK or _PLACEHOLDER_PATTERN.fullmatch(gloss) is not None


def can_be_gloss(word: str) -> bool:
    """Return whether `word`, of the gloss line, is a gloss if it is aligned with a word."""
    return not is_gap(word) and not _NON_GLOSS_PATTERN.fullmatch(word)


@lru_cache(CACHE_SIZE)
def is_punctuation(word: str) -> bool:
    """Return whether `word` consists only of punctuation, is empty, or is a non-word label."""
    if word.startswith("<") and NON_WORD_LABEL_PATTERN.fullmatch(word):
        return True
    return not word[:1].isalnum() and all(
        (unicodedata.category(char)[0] == "P" and char not in "&@") or char in "~=<>|+"
        for char in word
    )


@lru_cache(CACHE_SIZE)
def find_ambiguous_boundary(word: str) -> tuple[str, str] | None:
    """Return the first ambiguous separator (or INFIX) of `word` and its normalized segment.

    The segment extends to the nearest unambiguous separators. Return None if there is no such
    boundary.
    """
    for segment in (
        _SEGMENT_PATTERNS[False].findall(word) if _AMBIGUOUS_OR_INFIX_PATTERN.search(word) else ()
    ):
        separator = next((char for char in segment if char in AMBIGUOUS_SEPARATORS), None)
        if separator or _INFIX_PATTERN.search(segment):
            return separator or INFIX, normalize_form(split_punctuation(segment)[1])
    return None


@lru_cache(CACHE_SIZE)
def split_punctuation(segment: str) -> tuple[str, str, str]:
    """Split `segment` into its leading punctuation, form and trailing punctuation."""
    form = segment.strip(EDGE_PUNCTUATION)
    if not form:
        return "", segment, ""
    start = len(segment) - len(segment.lstrip(EDGE_PUNCTUATION))
    return segment[:start], form, segment[start + len(form) :]


def split_segments(word: str) -> list[str]:
    """Split `word` into segments (even indices) and separators or infix brackets (odd indices)."""
    return _BOUNDARY.split(word)


@lru_cache(CACHE_SIZE)
def join_morphemes(word: str) -> str:
    """Return the segmented `word` without its separators and zero morphemes."""
    return "".join(filterfalse(_ZEROS.__contains__, split_segments(word)[::2])) or word


@lru_cache(CACHE_SIZE)
def to_single_gloss(text: str) -> str:
    """Convert `text` to one gloss: the parts of `brother-in-law` are joined by periods."""
    if text.isalnum():
        return text
    segments = re.split(rf"[{SEPARATORS}\s]+", _INFIX_PATTERN.sub(r" \1\2 ", text))
    return re.sub(r"(?<=[.,:;])\n", "", "\n".join(filter(None, segments))).replace("\n", ".")


def sanitize_gloss(gloss: str) -> str:
    """Convert `gloss` to one gloss without angle brackets, for a word with an infix or `~`.

    In such a word, a bracket in a gloss would be parsed as a boundary.
    """
    return to_single_gloss(re.sub("[<>‹›]", " ", gloss))


def to_single_form(text: str) -> str:
    """Convert `text` to one morpheme, by replacing its inner spaces, hyphens and equals signs."""
    joined = "_".join(text.strip().strip(UNAMBIGUOUS_SEPARATORS).split())
    return joined.replace("-", _NON_BREAKING_HYPHEN).replace("=", "꞊")


@lru_cache(CACHE_SIZE)
def _parse_segments(word: str, split_ambiguous: bool) -> list[_Segment]:
    return [
        _Segment(match[1], match[2], match.span(2))
        for match in _SEPARATED_SEGMENT_PATTERNS[split_ambiguous].finditer(word)
    ]


def _extract_infixes(segment: _Segment) -> _Segment:
    """Return `segment` with its bracketed infixes moved from `text` to `infixes`."""
    host = _INFIX_PATTERN.sub("", segment.text)
    if host == segment.text or not host.strip(EDGE_PUNCTUATION.replace("*", "")):
        return segment
    matches = list(_INFIX_PATTERN.finditer(segment.text))
    offset = segment.span[0]
    infixes = tuple(
        (match[0][1:-1], (offset + match.start() + 1, offset + match.end() - 1))
        for match in matches
    )
    start = segment.text.find(host) if matches[0].start() else segment.text.rfind(host)
    span = (offset + start, offset + start + len(host)) if start >= 0 else segment.span
    return _Segment(segment.separator, host, span, infixes)


def _make_morphemes(segment: _Segment, gloss_segment: _Segment) -> Iterator[Morpheme]:
    """Yield the morpheme of `segment` and then its infixes, with glosses from `gloss_segment`."""
    prefix, form, suffix = split_punctuation(segment.text)
    gloss, (start, end) = gloss_segment.text, gloss_segment.span
    if not _PLACEHOLDER_PATTERN.fullmatch(gloss):
        # Punctuation that the gloss line repeats is not part of the gloss.
        edge_punctuation = (prefix + _GLOSS_EDGE_PUNCTUATION, suffix + _GLOSS_EDGE_PUNCTUATION)
        left_stripped = gloss.lstrip(
            edge_punctuation[0].replace("*", "") if UNGLOSSED in gloss else edge_punctuation[0]
        )
        stripped = left_stripped.rstrip(
            edge_punctuation[1].replace("*", "") if UNGLOSSED in gloss else edge_punctuation[1]
        )
        # A bracket around a phrase opens at one gloss and closes at another.
        if stripped.startswith("[") and "]" not in stripped and stripped[1:2].isalnum():
            left_stripped, stripped = left_stripped[1:], stripped[1:]
        elif stripped.endswith("]") and "[" not in stripped and stripped[-2:-1].isalnum():
            stripped = stripped[:-1]
        if stripped:
            start, end = (
                start + len(gloss) - len(left_stripped),
                end - len(left_stripped) + len(stripped),
            )
            gloss = stripped
    morpheme_gloss = None if is_gap(gloss) else gloss
    yield Morpheme(form, segment.separator, prefix, suffix, morpheme_gloss, (start, end))
    for (infix, _), (gloss, span) in zip(segment.infixes, gloss_segment.infixes, strict=True):
        yield Morpheme(infix, INFIX, "", "", None if is_gap(gloss) else gloss, span)


# Words consist of few distinct segments, so an uncached word mostly hits this cache.
@lru_cache(CACHE_SIZE)
def _pair_segment(
    separator_and_text: tuple[str, str], gloss_segment: _Segment
) -> tuple[Morpheme, ...]:
    segment = _Segment(*separator_and_text, (0, 0))
    host, host_gloss = _extract_infixes(segment), _extract_infixes(gloss_segment)
    if len(host.infixes) == len(host_gloss.infixes):
        segment, gloss_segment = host, host_gloss
    return tuple(_make_morphemes(segment, gloss_segment))


def _pair_segments(form: str, gloss: str, split_ambiguous: bool) -> tuple[Morpheme, ...] | None:
    """Return the glossed morphemes of a word, or None if the segment counts differ."""
    segments, gloss_segments = (
        _SEPARATED_SEGMENT_PATTERNS[split_ambiguous].findall(form),
        _parse_segments(gloss, split_ambiguous),
    )
    if not split_ambiguous and _AMBIGUOUS_PATTERN.search(form):
        finer_segments = _SEPARATED_SEGMENT_PATTERNS[True].findall(form)
        if len(finer_segments) == len(segments):
            segments = finer_segments  # `ta~` is the same morpheme, however its gloss is read.
    if len(segments) != len(gloss_segments):
        return None
    return tuple(chain.from_iterable(map(_pair_segment, segments, gloss_segments)))


@lru_cache(CACHE_SIZE)
def make_placeholder_gloss(
    form: str, split_ambiguous: bool = True, mirrored_punctuation: str = ""
) -> str:
    """Return the gloss word for `form` with every gloss missing, such as `***-***<***>`.

    split_ambiguous: Whether ambiguous separators and infix brackets are boundaries.
    mirrored_punctuation: The attached punctuation that the gloss line repeats.
    """
    return _SEGMENT_PATTERNS[split_ambiguous].sub(
        lambda match: _make_placeholder_segment(match[0], split_ambiguous, mirrored_punctuation),
        form,
    )


@lru_cache(CACHE_SIZE)
def _make_placeholder_segment(text: str, split_ambiguous: bool, mirrored_punctuation: str) -> str:
    segment = _Segment("", text, (0, 0))
    segment = _extract_infixes(segment) if split_ambiguous else segment
    prefix, _, suffix = split_punctuation(segment.text)
    brackets = "‹›" if "‹" in text else "<>"
    parts = [char for char in prefix if char in mirrored_punctuation]
    parts += [UNGLOSSED, UNGLOSSED.join(brackets) * len(segment.infixes)]
    if not segment.infixes:
        parts += [char for char in suffix if char in mirrored_punctuation]
    return "".join(parts)


@lru_cache(CACHE_SIZE)
def parse_word(form: str, gloss: str | None = None) -> Word:
    """Pair each morpheme of `form` with its part of `gloss`, or with a placeholder if that is None.

    Raise AlignmentError if the numbers of morphemes and glosses differ.
    """
    if is_punctuation(form) and (gloss is None or is_punctuation(gloss)):
        return Word(form, gloss or "", (Morpheme(form),), True)
    if gloss is None:
        return parse_word(form, make_placeholder_gloss(form))
    # An ambiguous separator that occurs only in the gloss is part of the gloss.
    for split_ambiguous in (True, False) if _AMBIGUOUS_PATTERN.search(form) else (False,):
        if morphemes := _pair_segments(form, gloss, split_ambiguous):
            return Word(form, gloss, morphemes)
    if is_punctuation(form) and gloss == to_single_gloss(gloss):
        morpheme = Morpheme(form, gloss=gloss, gloss_span=(0, len(gloss)))
        return Word(form, gloss, (morpheme,))
    if is_gap(gloss) or is_unknown(gloss):
        return parse_word(form)
    if (filled_gloss := _fill_gaps(form, gloss)) != gloss:
        return parse_word(form, filled_gloss)
    raise AlignmentError(
        f"'{form}' has {format_count(len(_parse_segments(form, False)), 'morpheme')} "
        f"but '{gloss}' has {format_count(len(_parse_segments(gloss, False)), 'gloss', 'glosses')}"
    )


def _fill_gaps(form: str, gloss: str) -> str:
    """Insert UNGLOSSED for each empty segment of `gloss`: `dog-` under `inu-ga` gives `dog-***`."""
    forms, glosses = UNAMBIGUOUS_BOUNDARY.split(form), UNAMBIGUOUS_BOUNDARY.split(gloss)
    if len(forms) != len(glosses):
        return gloss
    return "".join(
        gloss_part or (form_part and UNGLOSSED)
        for form_part, gloss_part in zip(forms, glosses, strict=True)
    )


@lru_cache(CACHE_SIZE)
def is_optional_punctuation(word: str) -> bool:
    """Return whether `word` is punctuation that one line may omit, rather than a placeholder."""
    return is_punctuation(word) and UNGLOSSED not in word and UNKNOWN not in word


def pair_words(
    forms: Sequence[str], glosses: Sequence[str], by_column: bool = False
) -> list[int | None]:
    """Return the index in `glosses` for each of `forms`, or None for unpaired punctuation.

    by_column: Whether the words come from aligned cells, so that equal counts pair by index.

    Raise AlignmentError if the words cannot be paired.
    """
    form_is_punct, gloss_is_punct = (
        list(map(is_optional_punctuation, forms)),
        list(map(is_optional_punctuation, glosses)),
    )
    is_same_length = len(forms) == len(glosses)
    if form_is_punct == gloss_is_punct or (by_column and is_same_length):
        return list(range(len(forms)))
    words = [form for form in forms if not is_optional_punctuation(form)]
    has_same_word_count = len(words) == gloss_is_punct.count(False)
    if not has_same_word_count:
        # Punctuation such as a pause may have a gloss, and a word's gloss may be punctuation.
        form_set = set(forms)
        if is_same_length and _can_pair_by_index(forms, glosses, form_set):
            return list(range(len(forms)))
        if len(words) != len(glosses) or not _can_pair_by_index(words, glosses, form_set):
            gloss_count = gloss_is_punct.count(False)
            raise AlignmentError(
                f"{format_count(len(words), 'word')} but {gloss_count} on the gloss line"
            )
        gloss_is_punct = [False] * len(glosses)
    elif is_same_length and _can_pair_by_index(forms, glosses):
        # Both may occur in one sentence, but a comma is more often omitted than glossed.
        pairs = zip(forms, form_is_punct, gloss_is_punct, strict=True)
        glossed_punctuation = [
            form
            for form, is_form_punct, is_gloss_punct in pairs
            if is_form_punct and not is_gloss_punct
        ]
        if all(form.strip(EDGE_PUNCTUATION) for form in glossed_punctuation):
            return list(range(len(forms)))
    columns: list[int | None] = []
    column = 0
    for is_form_punct in form_is_punct:
        if is_form_punct and not (column < len(glosses) and gloss_is_punct[column]):
            columns.append(None)
            continue
        while gloss_is_punct[column] and not is_form_punct:
            column += 1
        columns.append(column)
        column += 1
    return columns


def build_gloss_line(
    forms: Sequence[str], glosses: Sequence[str], by_column: bool
) -> tuple[str, Sequence[int | None]]:
    """Return the gloss line for `forms` and their `glosses`, and each word's index on that line.

    Punctuation with an empty gloss is omitted, unless the line would then pair differently.
    `by_column` is as for `pair_words`.
    """
    column_indices = iter(range(len(glosses)))
    columns = [next(column_indices) if gloss else None for gloss in glosses]
    non_empty_glosses = list(filter(None, glosses))
    try:
        if pair_words(forms, non_empty_glosses, by_column) == columns:
            return " ".join(non_empty_glosses), columns
    except AlignmentError:
        pass
    line = " ".join(gloss or form for form, gloss in zip(forms, glosses, strict=True))
    return line, range(len(forms))


def _can_pair_by_index(
    forms: Sequence[str], glosses: Sequence[str], form_set: Container[str] = ()
) -> bool:
    """Return whether no word's gloss would be punctuation that only repeats the sentence's."""
    return all(
        is_optional_punctuation(form)
        or not is_optional_punctuation(gloss)
        or is_unknown(gloss)
        or (can_be_gloss(gloss) and gloss not in form_set and not form.endswith(gloss))
        for form, gloss in zip(forms, glosses, strict=True)
    )


# Each component rebuilds the record from its Doc, and so requests the same parse.
@lru_cache(CACHE_SIZE // 4)
def parse_lines(
    morphemes: str, glosses: str | None = None, by_column: bool = False
) -> tuple[Word, ...]:
    """Return the words of the line `morphemes`, paired with those of the line `glosses`.

    `by_column` is as for `pair_words`. Raise AlignmentError if the lines are misaligned.
    """
    forms, gloss_words = morphemes.split(), (glosses or "").split()
    if not gloss_words:
        return tuple(map(parse_word, forms))
    return tuple(
        parse_word(form)
        if column is None
        else Word(*parse_word(form, gloss_words[column])[:4], column)
        for form, column in zip(forms, pair_words(forms, gloss_words, by_column), strict=True)
    )


def replace_words(line: str, replacements: Iterable[tuple[int, str]]) -> str:
    """Return `line` with `replacements`, pairs of a word index and a word. Spacing is kept."""
    parts = re.split(r"(\S+)", line)
    for index, word in replacements:
        parts[2 * index + 1] = word
    return "".join(parts)


def convert_word_glosses(text: str, glosses: str) -> tuple[str, str]:
    """Return morpheme and gloss lines for a `text` whose `glosses` are word-level.

    A word whose gloss has segments that the text lacks becomes one morpheme, and those segments are
    joined by colons (Leipzig rule 4C). Raise AlignmentError if the words cannot be paired.
    """
    forms, gloss_words = text.split(), glosses.split()
    for index, column in enumerate(pair_words(forms, gloss_words)):
        if column is None:
            continue
        try:
            parse_word(forms[index], gloss_words[column])
        except AlignmentError:
            forms[index] = to_single_form(forms[index])
            gloss_words[column] = ":".join(
                segment.text for segment in _parse_segments(gloss_words[column], False)
            )
    return " ".join(forms), " ".join(gloss_words)


def is_unanalysed(word: Word) -> bool:
    """Return whether `word` is punctuation, or has not been segmented."""
    return word.punctuation or word.status is AnnotationStatus.UNSEGMENTED
