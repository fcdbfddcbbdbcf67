"""Determine which tokens of a block's lines share a column, and which columns form one word."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import Indel, LCSseq

from ...record.leipzig import (
    SEPARATORS,
    UNAMBIGUOUS_BOUNDARY,
    UNAMBIGUOUS_SEPARATORS,
    is_punctuation,
    to_nfc,
)
from ...record.wordforms import extract_letters
from ..common.cells import HYPHEN, Cell, is_lexical_gloss
from ..common.cells.rows import (
    CellGroup,
    align_glosses_to_forms,
    count_groups,
    count_words,
    group_cells,
    is_joined,
)

Measure = Callable[[str], int]
# Toolbox counts UTF-8 bytes, and other tools characters. The last two fit files whose accents
# were decomposed after they had been aligned.
MEASURES: Mapping[str, Measure] = {
    "bytes": lambda text: len(text.encode(errors="replace")),
    "characters": len,
    "composed bytes": lambda text: len(to_nfc(text).encode(errors="replace")),
    "composed characters": lambda text: len(to_nfc(text)),
}
MAX_INDENT = 2
"""The maximum indent of a written word that marks the forms under it as separate words."""
_MIN_ANCHORED_RATIO = 0.6
_MIN_SIMILARITY = 0.4
_BRACKETED_PATTERN = re.compile(r"(?:\[[^\[\]]*\]|\{[^{}]*\}|\S)+")
_TOKEN_PATTERN = re.compile(r"(\s*)(\S+)")


# Each line of a record is tokenized several times.
@lru_cache(256)
def tokenize_line(line: str, measure: Measure) -> tuple[tuple[int, str], ...]:
    """Return the start column and the text of each token of `line`, with widths by `measure`."""
    positioned_tokens, end = [], 0
    measure = len if line.isascii() else measure
    for gap, token in _TOKEN_PATTERN.findall(line.rstrip()):
        end += len(gap)
        positioned_tokens.append((end, token))
        end += measure(token)
    return tuple(positioned_tokens)


def find_token_starts(line: str, measure: Measure) -> set[int]:
    """Return the columns at which the tokens of `line` start."""
    return {start for start, _ in tokenize_line(line, measure)}


def is_padded(*lines: str) -> bool:
    """Return whether any of `lines` has consecutive spaces, which indicate column alignment."""
    return any("  " in line for line in lines)


def _list_measures(default: Measure, *lines: str) -> list[Measure]:
    """Return `default` and the measures that may differ for `lines`. Edited files mix them."""
    others = [] if all(map(str.isascii, lines)) else list(MEASURES.values())
    if others and all(line == to_nfc(line) for line in lines):
        del others[2:]  # For NFC text, these equal the first two.
    return [default, *(measure for measure in others if measure is not default)]


def count_columns(lines: Iterable[str], measure: Measure) -> int:
    """Return the number of distinct token starts in `lines`. Better alignment gives fewer."""
    return len({start for line in lines for start, _ in tokenize_line(line, measure)})


def choose_measure(default: Measure, words: str, forms: str, glosses: str) -> Measure:
    """Return the measure that best aligns `forms` with `words`, and then `glosses` with `forms`."""
    measures = _list_measures(default, words, forms, glosses)
    if len(measures) == 1 or not is_padded(words, forms, glosses):
        return default
    pairs = ((words, forms), (forms, glosses))
    return min(measures, key=lambda measure: [count_columns(pair, measure) for pair in pairs])


def find_grid_measure(default: Measure, lines: Sequence[str]) -> Measure:
    """Return the measure under which most pairs of tokens in `lines` start in the same column."""

    def count_aligned_pairs(measure: Measure) -> int:
        counts = Counter(start for line in lines for start, _ in tokenize_line(line, measure))
        return sum(count * (count - 1) for count in counts.values())

    return (
        max(_list_measures(default, *lines), key=count_aligned_pairs)
        if is_padded(*lines)
        else default
    )


def pair_glosses(
    forms: str, glosses: str, measure: Measure, is_block_padded: bool
) -> list[str] | None:
    """Return the gloss of each token of the line `forms`, or None if the pairing is ambiguous."""
    form_tokens, gloss_tokens = forms.split(), glosses.split()
    if not gloss_tokens:
        return [""] * len(form_tokens)
    has_same_count = len(form_tokens) == len(gloss_tokens)
    if has_same_count and not is_padded(glosses):
        return gloss_tokens
    pairings = [
        _pair_by_position(forms, glosses, candidate)
        for candidate in _list_measures(measure, forms, glosses)
    ]
    cells = min(filter(None, pairings), key=lambda cells: cells.count(""), default=None)
    # A manually shortened gloss shifts the last one out of its column.
    if cells and not (has_same_count and not cells[-1]):
        spaced_cells = [cell for cell in cells if " " in cell]
        # Without padding, a surplus or missing gloss could line up by chance.
        if "" in cells and (is_padded(glosses) or (is_block_padded and not spaced_cells)):
            return cells
        if "" not in cells and (is_block_padded or all(map(is_lexical_gloss, spaced_cells))):
            return cells
    if has_same_count:
        return gloss_tokens
    if is_block_padded and len(phrases := _split_gloss_phrases(forms, glosses, measure)) == len(
        form_tokens
    ):
        return phrases
    if len(bracketed := _BRACKETED_PATTERN.findall(glosses)) == len(form_tokens):
        return bracketed
    return align_glosses_to_forms(form_tokens, gloss_tokens)


def _pair_by_position(forms: str, glosses: str, measure: Measure) -> list[str] | None:
    """Return the text of `glosses` under each form, or None if a gloss is outside the columns."""
    columns = [start for start, _ in tokenize_line(forms, measure)]
    cells: list[list[str]] = [[] for _ in columns]
    end = -2
    for start, token in tokenize_line(glosses, measure):
        index = bisect_right(columns, start) - 1
        if index < 0 or not (start == columns[index] or (cells[index] and start == end + 1)):
            return None
        end = start + measure(token)
        if index + 1 < len(columns) and end >= columns[index + 1]:
            return None
        cells[index].append(token)
    return [" ".join(cell) for cell in cells]


def _split_gloss_phrases(forms: str, glosses: str, measure: Measure) -> list[str]:
    """Split a gloss line whose columns have drifted, keeping a phrase like `ant hill` whole."""
    columns, phrases, end = find_token_starts(forms, measure), [""], -2
    for start, token in tokenize_line(glosses, measure):
        is_close = start == end + 1 and start not in columns and not is_joined(phrases[-1], token)
        if is_close and is_lexical_gloss(phrases[-1]) and is_lexical_gloss(token):
            phrases[-1] += " " + token
        else:
            phrases.append(token)
        end = start + measure(token)
    return phrases[1:]


def group_words(cells: Sequence[Cell], forms: str, words: str, measure: Measure) -> list[CellGroup]:
    """Group `cells`, from the line `forms`, into words by their delimiters and the line `words`."""
    joined, written_words = group_cells(cells, SEPARATORS), words.split()
    # A dash between words would be taken for a delimiter, and the counts could agree by chance.
    if not written_words or (len(joined) == len(written_words) and HYPHEN not in written_words):
        return joined
    words_by_start, columns = (
        dict(tokenize_line(words, measure)),
        dict(tokenize_line(forms, measure)),
    )
    unaligned_starts = words_by_start.keys() - columns.keys()
    # An indented word is above separate words, whatever hyphens it has.
    has_indent = is_padded(words) or words.startswith(" ")
    has_indent &= bool(unaligned_starts) and all(
        word_start - 1 in columns for word_start in unaligned_starts
    )
    is_undelimited = len(joined) == len(cells) and not has_indent
    if is_undelimited and (by_text := _group_by_text(cells, written_words)):
        return by_text
    word_starts = {start for start, word in words_by_start.items() if not is_punctuation(word)}
    if word_starts <= columns.keys():
        start_flags = [
            start in word_starts or words_by_start.get(start) == form
            for start, form in columns.items()
        ]
        return _group_by_position(cells, start_flags, is_padded(forms, words))
    if is_padded(forms, words) and (
        groups := _group_by_spans(cells, words_by_start, columns, joined, measure)
    ):
        return min(groups, joined, key=lambda option: _compute_text_distance(option, written_words))
    options = (joined, group_cells(cells, UNAMBIGUOUS_SEPARATORS), group_cells(cells, HYPHEN))
    matching_options = (
        groups for groups in options if count_groups(groups) == count_words(written_words)
    )
    groups = next(matching_options, joined)
    # The counts may also agree by chance, if the analysis omits or joins written words.
    return min(groups, joined, key=lambda option: _compute_text_distance(option, written_words))


def _group_by_spans(
    cells: Sequence[Cell],
    words: Mapping[int, str],
    forms: Mapping[int, str],
    joined: list[CellGroup],
    measure: Measure,
) -> list[CellGroup] | None:
    """Group `cells` where some `words` start above none of the `forms`. Both are by position.

    That happens when the analysis joins, splits or omits written words. The forms under such a
    word are grouped by their delimiters, and the others by position. Return None if the lines
    have drifted apart, so that too few of the `joined` groups start under a word.
    """
    # An indented word does not follow another after a single space.
    close_starts = {
        start
        for previous, start in pairwise(words)
        if start == previous + measure(words[previous]) + 1
    }
    indents = {
        start - indent: start
        for start in words
        for indent in range(MAX_INDENT, -1, -1)
        if start - indent in forms and not (indent and (start in forms or start in close_starts))
    }
    if sum(group[0].column_index in indents for group in joined) < _MIN_ANCHORED_RATIO * len(
        joined
    ):
        return None
    span_starts = sorted({0, *(start for start in indents if start in forms)})
    loose_spans = {
        bisect_right(span_starts, start)
        for start, word in words.items()
        if start not in forms and not is_punctuation(word)
    }
    groups = [[cell] for cell in cells[:1]]
    for (previous, cell), start in zip(pairwise(cells), list(forms)[1:], strict=True):
        word = words[indents[start]] if start in indents else ""
        opens_word = word == forms[start] or not is_punctuation(word)
        is_loose = bisect_right(span_starts, start) in loose_spans
        is_bare_affix = not is_loose and count_words([previous.form, cell.form]) == 2
        if is_joined(previous.form, cell.form):
            # A delimiter outweighs a written word that only happens to start in this column.
            similarity = Indel.normalized_similarity(
                extract_letters(word), extract_letters(cell.form)
            )
            is_continued = not (opens_word and start in words and similarity >= _MIN_SIMILARITY)
        else:
            is_continued = is_bare_affix and not opens_word
        if is_continued:
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return groups


def _compute_text_distance(
    groups: Sequence[CellGroup], written_words: Sequence[str]
) -> tuple[int, int]:
    """Return the number of `written_words` that `groups` lack, and the distance in characters."""
    forms = ("".join(cell.form for cell in group) for group in groups)
    actual, expected = (
        list(filter(None, map(extract_letters, side))) for side in (forms, written_words)
    )
    missing_count = len(expected) - LCSseq.similarity(actual, expected)
    return missing_count, Indel.distance(" ".join(actual), " ".join(expected))


def _group_by_text(cells: Sequence[Cell], written_words: Sequence[str]) -> list[CellGroup] | None:
    """Group undelimited `cells` by the delimiters in `written_words`, or return None."""
    words = [UNAMBIGUOUS_BOUNDARY.split(word) for word in written_words]
    if [extract_letters(segment) for word in words for segment in word[::2]] != [
        extract_letters(cell.form) for cell in cells
    ]:
        return None
    remaining = iter(cells)
    # A hyphen between two cells is implicit.
    delimiter_lists = (["", *(boundary.strip(HYPHEN) for boundary in word[1::2])] for word in words)
    return [
        [
            cell._replace(form=delimiter + cell.form)
            for delimiter, cell in zip(delimiters, remaining, strict=False)
        ]
        for delimiters in delimiter_lists
    ]


def _group_by_position(
    cells: Sequence[Cell], start_flags: Sequence[bool], is_block_padded: bool
) -> list[CellGroup]:
    groups = [[cell] for cell in cells[:1]]
    for (previous, cell), opens_word in zip(pairwise(cells), start_flags[1:], strict=True):
        is_bare_affix = is_block_padded and count_words([previous.form, cell.form]) == 2
        if not opens_word and (is_bare_affix or is_joined(previous.form, cell.form)):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return groups
