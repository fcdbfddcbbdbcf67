"""Edit a sentence whose morphemes and glosses are whole lines."""

import re
from collections.abc import Sequence

from ...record.operations import SentenceEdit
from ...record.sequence_diff import diff_sequences
from ..common.base import has_same_lines
from ..common.cells.marks import join_cell_marker
from .document import Tier
from .sentence import SentenceAnnotations, collapse_to_word
from .tiers import GENERATED_TYPE

# Separates the values of a line that is spread over several annotations. XML cannot contain it.
_ANNOTATION_BREAK = "\0"


def write_lines(sentence: SentenceAnnotations, edit: SentenceEdit) -> None:
    """Write the lines that `edit` changes. Unchanged words keep their spelling and spacing."""
    old, new, layout = edit.old, edit.new, sentence.layout
    separator = "\t" if "\t" in sentence.annotation.get_value_on(layout.morpheme) else " "
    for name, tier in (("morphemes", layout.morpheme), ("glosses", layout.gloss)):
        if tier and not has_same_lines(new, old, (name, f"auto_{name}", "auto_crc")):
            guessed_line = separator.join((getattr(new, f"auto_{name}") or "").split())
            marker = join_cell_marker(guessed_line, new.auto_crc)
            _write_line(sentence, tier, getattr(new, name), separator, marker)
    if not has_same_lines(new, old, ("pos", "auto_pos")):
        tier = sentence.find_pos_tier() or sentence.document.ensure_tier(
            f"pos@{layout.sentence.id.rpartition('@')[2]}", layout.sentence, GENERATED_TYPE
        )
        _write_line(sentence, tier, new.pos, separator, new.auto_pos or "")


def _write_line(
    sentence: SentenceAnnotations, tier: Tier, line: str | None, separator: str, marker: str
) -> None:
    words = (line or "").split()
    if not (annotations := sentence.annotation.find_related(tier)):
        sentence.set_value(sentence.annotation, tier, separator.join(words), marker)
        return
    old_text = _ANNOTATION_BREAK.join(annotation.value for annotation in annotations)
    values = _replace_words(old_text, words, separator).split(_ANNOTATION_BREAK)
    for annotation, value in zip(annotations, values, strict=True):
        annotation.value = value.strip()
    sentence.set_marker(annotations[0], marker)


def _replace_words(text: str, words: Sequence[str], default_separator: str) -> str:
    """Return `text` with its words changed to `words`, and with all its annotation breaks."""
    has_tabs = "\t" in text
    segments = re.split(r"([^\s\0](?:[^\t\0]*[^\s\0])?)" if has_tabs else r"([^\s\0]+)", text)
    spaces, cells = segments[::2], segments[1::2]
    separator = "\t" if has_tabs else " " if cells[1:] else default_separator
    result: list[str] = []
    for run in diff_sequences([collapse_to_word(cell, ".") for cell in cells], words):
        for old_index, new_index in zip(run.old, run.new, strict=False):
            space = spaces[old_index] or (separator if result else "")
            result.append(space + (cells[old_index] if run.is_equal else words[new_index]))
        result += (separator + words[index] for index in run.new[len(run.old) :])
        for index in run.old[len(run.new) :]:
            result.append(_ANNOTATION_BREAK * spaces[index].count(_ANNOTATION_BREAK))
    patched = "".join([*result, spaces[-1]])
    # Without any tab, a space inside the only cell would separate two words.
    return collapse_to_word(patched, ".") if has_tabs and len(words) == 1 else patched
