"""Extract an example from ODIN's tagged lines, which were extracted automatically from PDF files.

Noise is removed only if the lines then align word for word. No line is truncated to make it align.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ...record.leipzig import SEPARATORS, convert_word_glosses, is_punctuation, parse_lines
from ...util.errors import AlignmentError

# Author citation, construction name, language name, other comment.
_REMARK_TAGS = {"AC", "CN", "LN", "EX"}
# A heading, the text, its transliteration and its morphemes.
_MAX_LANGUAGE_LINES = 4
_LABELS_PATTERN = re.compile(
    r"\s*(?:(?:\(\s*(?:\d[\w.'’-]*|[a-z]|[ivx]+)\s*\)|\(\d+|\d*[a-z]?\)|[A-Z]?\d+[a-z]?\.|cf\."
    r"|(?:[a-z]|[ivx]+)['’]?\.|[AQ]\d?:)(?:\s+|$))*"
)
_BRACKETED_REMARK_PATTERN = re.compile(r"\s[(\[][^()\[\]]*[)\]]\s*$")
_TRAILING_REMARK_PATTERN = re.compile(r"(?<=\S)\s{3,}+\S++(?:\s{1,2}\S++)*+\s*$")
_LEADING_NAME_PATTERN = re.compile(r"^\s*[A-Z]\w+:?\s{3,}")
# Traces, gaps and the labels of brackets, which authors do not gloss.
_NOTATION_PATTERN = re.compile(r"(?<!\S)(?:t[ijk]?|_+[ijk]?|\[[A-Z]{1,3}P|\[S)[.?\]]*(?!\S)")
_SPURIOUS_SPACE_PATTERN = re.compile(rf"(?<=\w) (?=[.{re.escape(SEPARATORS)}]\w)")
_PERSON_THEN_GRAM_PATTERN = re.compile(r"(?<!\S)([^\s\d]*+\d\S*+) (?=[A-Z]{2,}(?!\S))")
_COLUMN_START_PATTERN = re.compile(r"(?<=\s\s)\S")
_OPENING_QUOTE_PATTERN = re.compile(r"^[*?#]*\s*[`'‘\"“]+")
_CLOSING_QUOTE_PATTERN = re.compile(r"['’\"”](?=[.,;:]?\s*(?:$|[(\[]|or$|lit\b))")
_DICTIONARY_ENTRY_PATTERN = re.compile(r"([^`'‘\"“]\S*(?:\s+[^\s`'‘\"“]\S*)*)\s+([`'‘\"“].*)")


class Line(NamedTuple):
    """One of ODIN's lines."""

    tag: str
    """Such as `L+CR`: L (language), G (gloss) or T (translation), then any secondary tags."""
    text: str

    @property
    def primary_tag(self) -> str:
        """The first part of `tag`, such as `L`."""
        return self.tag.partition("+")[0]

    @property
    def secondary_tags(self) -> set[str]:
        """The other parts of `tag`, such as `CR` (corrupted)."""
        return set(self.tag.split("+")[1:])


class OdinExample(NamedTuple):
    """The three lines of an example. `error` describes why they do not align, if they do not."""

    source: str
    glosses: str = ""
    translation: str = ""
    error: str | None = None


def find_example(versions: Sequence[Sequence[Line]]) -> OdinExample:
    """Return the example from the first of `versions` that aligns, or else the first with any text.

    versions: The lines of each ODIN tier, from the most processed to the raw one.
    """
    examples = []
    for lines in versions:
        if _is_truncated(lines, versions[-1]):
            continue
        examples.append(example := _parse_example(lines))
        if example.glosses and not example.error:
            return example
    return next((example for example in examples if example.source), examples[0])


def _is_truncated(lines: Sequence[Line], raw_lines: Sequence[Line]) -> bool:
    """Return whether `lines` lack a word of `raw_lines` that ends in a colon.

    ODIN's cleaning mistakes such a word, which may end in a long vowel, for a heading.
    """
    retained_words = {
        word for line in lines if line.primary_tag == "L" for word in line.text.split()
    }
    raw_texts = (
        line.text
        for line in raw_lines
        if line.primary_tag == "L" and not line.secondary_tags & _REMARK_TAGS
    )
    words = (word for text in raw_texts for word in text.split() if word.endswith(":"))
    return any(word not in retained_words for word in words if not _LABELS_PATTERN.fullmatch(word))


def _parse_example(lines: Sequence[Line]) -> OdinExample:
    translation = _extract_translation(lines)
    blocks = list(_iter_blocks(lines))
    if not blocks:
        return _parse_dictionary_entry(lines) or OdinExample("", translation=translation)
    source = _collapse_whitespace(" ".join(line.text for sources, _ in blocks for line in sources))
    glosses = _collapse_whitespace(" ".join(line.text for _, glosses in blocks for line in glosses))
    if not glosses:
        return OdinExample(source, "", translation)
    try:
        pairs = [_align_block(*block) for block in blocks]
    except AlignmentError as error:
        return OdinExample(source, glosses, translation, str(error))
    return OdinExample(
        " ".join(pair[0] for pair in pairs), " ".join(pair[1] for pair in pairs), translation
    )


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _replace_with_spaces(match: re.Match[str]) -> str:
    """Return as many spaces as `match` has characters, so that column offsets are preserved."""
    return " " * len(match[0])


def _remove_labels(line: Line) -> Line:
    return line._replace(text=_LABELS_PATTERN.sub(_replace_with_spaces, line.text, count=1))


def _iter_blocks(lines: Sequence[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Yield each run of language lines with its gloss lines. A wrapped example has several."""
    lines = [_remove_labels(line) if line.primary_tag == "L" else line for line in lines]
    sources: list[Line] = []
    content_lines = (line for line in lines if line.primary_tag in ("L", "G") and line.text.strip())
    for primary_tag, group in groupby(content_lines, lambda line: line.primary_tag):
        run = list(group)
        run = [line for line in run if _has_words(line)] or run
        if primary_tag == "G":
            yield sources, run
        sources = run if primary_tag == "L" else []
    if sources:
        yield sources, []


def _has_words(line: Line) -> bool:
    """Return False for a line that has only accents, footnote markers or a remark."""
    text = (
        _BRACKETED_REMARK_PATTERN.sub("", f" {line.text}")
        if line.secondary_tags & _REMARK_TAGS
        else line.text
    )
    return sum(map(str.isalpha, text)) > 1


def _align_block(sources: list[Line], gloss_lines: list[Line]) -> tuple[str, str]:
    """Return the aligned morpheme and gloss lines of one block, or raise AlignmentError."""
    if not 0 < len(sources) <= _MAX_LANGUAGE_LINES or len(gloss_lines) != 1:
        raise AlignmentError(
            f"{len(sources)} language and {len(gloss_lines)} gloss lines are in one block"
        )
    if sum("CR" in line.secondary_tags for line in sources) > 1:
        raise AlignmentError("the language line is corrupted and split over several lines")
    # Try the line nearest the glosses first, and one that may only name the construction last.
    sources = sorted(sources, key=lambda line: not line.secondary_tags & _REMARK_TAGS)[::-1]
    glosses = gloss_lines[0].text
    attempts = [(text, glosses) for line in sources for text in _list_text_variants(line)]
    attempts += [(attempts[0][0], _SPURIOUS_SPACE_PATTERN.sub("", glosses))]
    # A corrupted language line may lack the word that a gloss belongs to.
    if len(sources) == 1 and "CR" not in sources[0].secondary_tags:
        attempts += [(attempts[0][0], _join_spaced_glosses(attempts[0][0], glosses))]
    errors = []
    for source, gloss_line in attempts:
        try:
            return _align_lines(source, gloss_line)
        except AlignmentError as error:
            errors.append(error)
    raise errors[0]


def _align_lines(source: str, glosses: str) -> tuple[str, str]:
    """Return `source` and `glosses` aligned word for word, or raise AlignmentError."""
    aligned = convert_word_glosses(source, glosses)
    if _has_column_mismatch(source, glosses):
        raise AlignmentError("the columns of the glosses contradict their order")
    for word in parse_lines(*aligned):
        if is_punctuation(word.form) and not word.punctuation:
            raise AlignmentError(f"'{word.gloss}' would be the gloss of '{word.form}'")
    return aligned


def _find_shared_columns(source: str, glosses: str) -> list[int]:
    """Return the offsets at which both lines start a word after two or more spaces."""
    starts = [
        {match.start() for match in _COLUMN_START_PATTERN.finditer(line)}
        for line in (source, glosses)
    ]
    return sorted(starts[0] & starts[1])


def _has_column_mismatch(source: str, glosses: str) -> bool:
    """Return whether a shared column has unequal numbers of words and glosses.

    In the totals, a word without a gloss and a gloss in two parts would cancel out.
    """
    offsets = [0, *_find_shared_columns(source, glosses)]
    return any(
        len(_split_words(source[start:end])) != len(_split_words(glosses[start:end]))
        for start, end in pairwise(offsets)
    )


def _list_text_variants(line: Line) -> list[str]:
    """Return the text of `line` with and without possible noise, the most probable first."""
    text = line.text
    without_remark = _BRACKETED_REMARK_PATTERN.sub("", text)
    if line.secondary_tags & _REMARK_TAGS:
        variants = [without_remark, text, _TRAILING_REMARK_PATTERN.sub("", text)]
        if "LN" in line.secondary_tags:
            variants.append(_LEADING_NAME_PATTERN.sub(_replace_with_spaces, text))
    else:
        variants = [text, without_remark]
    variants += [_NOTATION_PATTERN.sub(_replace_with_spaces, variant) for variant in variants]
    return [variant for variant in dict.fromkeys(variants) if variant.strip()] or [text]


def _split_words(text: str) -> list[str]:
    return [word for word in text.split() if not is_punctuation(word)]


def _join_spaced_glosses(source: str, glosses: str) -> str:
    """Join glosses such as `come out` or `3SG PERF` with periods, where one word is above them.

    The lines are divided at their shared columns. Returns `glosses` unchanged if a column still has
    unequal numbers of words and glosses.
    """
    offsets = [0, *_find_shared_columns(source, glosses), max(len(source), len(glosses))]
    cells = []
    for start, end in pairwise(offsets):
        word_count, cell = len(_split_words(source[start:end])), glosses[start:end].strip()
        if len(_split_words(cell)) > word_count == 1 and "  " not in cell:
            cell = _SPURIOUS_SPACE_PATTERN.sub("", cell).replace(" ", ".")
        elif len(_split_words(cell)) > word_count:
            cell = _PERSON_THEN_GRAM_PATTERN.sub(r"\1.", _SPURIOUS_SPACE_PATTERN.sub("", cell))
        if len(_split_words(cell)) != word_count:
            return glosses
        cells.append(cell)
    return " ".join(cells)


def _unquote(text: str) -> str:
    """Remove the quotation marks around `text`, and any remark after them.

    ODIN's cleaning may have left only the closing mark.
    """
    text, opening_count = _OPENING_QUOTE_PATTERN.subn("", _collapse_whitespace(text))
    inside, *rest = _CLOSING_QUOTE_PATTERN.split(text, maxsplit=1)
    is_closed = opening_count or (
        "".join(rest).strip(" .") and not re.search(r"\s[`'‘\"“]", inside)
    )
    return (inside if is_closed else text).strip()


def _extract_translation(lines: Sequence[Line]) -> str:
    """Return the first translation in `lines`, without alternative and literal translations."""
    translation_lines = [line for line in lines if line.primary_tag == "T"]
    continuations = [
        line for line in translation_lines[1:] if not line.secondary_tags & {"AL", "LT"}
    ]
    return _unquote(" ".join(line.text for line in translation_lines[:1] + continuations))


def _parse_dictionary_entry(lines: Sequence[Line]) -> OdinExample | None:
    """Parse a line that has a form and its quoted translation, or return None if there is none."""
    line = next((line for line in lines if line.primary_tag == "L-T"), None)
    if line is None:
        return None
    text = _collapse_whitespace(_remove_labels(line).text)
    if "DB" in line.secondary_tags:
        return OdinExample(text, error="two examples share one line")
    if match := _DICTIONARY_ENTRY_PATTERN.fullmatch(text):
        return OdinExample(match[1], translation=_unquote(match[2]))
    return OdinExample(text, error="the translation cannot be separated from the text")
