"""Keep the FORM column in agreement with `# text` when the text is edited."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ...record.sequence_diff import diff_sequences, match_forms
from ...util.errors import FormatError
from .block import DEPS, FORM, HEAD, ID, UNSPECIFIED, Block, Row


def update_tokens(block: Block, old_text: str, new_text: str, location: str) -> list[str]:
    """Change the rows of `block` to spell `new_text`, and return the forms that were replaced.

    Nothing changes unless the rows spell `old_text`. Raises FormatError, which names `location`,
    if rows would have to be added to or removed from a dependency tree.
    """
    old_words, new_words = old_text.split(), new_text.split()
    tokens = list(_iter_surface_tokens(block.rows))
    forms = ["".join(row.cells[FORM].split()) for row in tokens]
    if "".join(forms) != "".join(old_words):
        return []
    word_ends = list(accumulate(map(len, old_words)))
    word_indices = [
        bisect_right(word_ends, offset) for offset in accumulate(map(len, forms), initial=0)
    ]
    replaced_forms = []
    for run in reversed(diff_sequences(old_words, new_words)):
        if run.is_equal:
            continue
        start, stop = (
            sum(word_index < end for word_index in word_indices[:-1])
            for end in (run.old.start, run.old.stop)
        )
        words = [new_words[index] for index in run.new]
        start, stop = _trim_unchanged_tokens(forms, start, stop, words)
        replaced_forms += forms[start:stop]
        if stop - start == len(words):
            for row, word in zip(tokens[start:stop], words, strict=True):
                row.cells[FORM] = word
        elif _has_references(block):
            raise FormatError(
                f"{location}: the new text needs {len(words)} rows in place of {stop - start}, but "
                "the rows have dependencies or ranges. Add or remove words in a treebank editor."
            )
        else:
            block.rows[start:stop] = _replace_rows(tokens[start:stop], words)
            block.renumber_rows()
    return replaced_forms


def _iter_surface_tokens(rows: Sequence[Row]) -> Iterator[Row]:
    """Yield the multiword ranges, and the words that are in no range."""
    range_end = 0
    for row in rows:
        if (end := row.cells[ID].partition("-")[2]).isdecimal():
            range_end = int(end)
            yield row
        elif row.is_word and int(row.cells[ID]) > range_end:
            yield row


def _trim_unchanged_tokens(
    forms: Sequence[str], start: int, stop: int, words: list[str]
) -> tuple[int, int]:
    """Narrow `forms[start:stop]` and `words` by the punctuation at the edges of both."""
    while stop - start > 1 and words and words[0][1:].strip(forms[start]):
        if forms[start][:1].isalnum() or not words[0].startswith(forms[start]):
            break
        words[0], start = words[0].removeprefix(forms[start]), start + 1
    while stop - start > 1 and words and words[-1][:-1].strip(forms[stop - 1]):
        if forms[stop - 1][:1].isalnum() or not words[-1].endswith(forms[stop - 1]):
            break
        words[-1], stop = words[-1].removesuffix(forms[stop - 1]), stop - 1
    return start, stop


def _has_references(block: Block) -> bool:
    """Return whether anything in `block` depends on the numbering of its rows."""
    return any(
        not row.is_word or {row.cells[HEAD], row.cells[DEPS]} != {UNSPECIFIED} for row in block.rows
    )


def _replace_rows(rows: Sequence[Row], forms: Sequence[str]) -> list[Row]:
    """Return a row for each of `forms`, reusing the one of `rows` that it continues."""
    matches = match_forms([row.cells[FORM] for row in rows], forms)
    new_rows = []
    for form, match in zip(forms, matches, strict=True):
        row = Row.from_form(form) if match.primary_index is None else rows[match.primary_index]
        row.cells[FORM] = form
        new_rows.append(row)
    return new_rows
