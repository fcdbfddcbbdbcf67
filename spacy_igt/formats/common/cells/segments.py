"""Split a word at its hyphens and clitic boundaries, where a file may divide it into cells."""

from collections.abc import Sequence
from typing import NamedTuple

from ....record.leipzig import UNAMBIGUOUS_BOUNDARY, UNAMBIGUOUS_SEPARATORS


class Segment(NamedTuple):
    """A form and its gloss, with the separators on either side of them."""

    form: str
    gloss: str
    before: str = ""
    after: str = ""


def split_forms(form: str) -> list[str]:
    """Return the non-empty parts of `form` between its separators, or else `form` itself."""
    return [part for part in UNAMBIGUOUS_BOUNDARY.split(form)[::2] if part.strip()] or [form]


def split_segments(form: str, gloss: str) -> list[Segment]:
    """Return the segments of a word. It is one segment unless `gloss` has the same separators."""
    bare_form, bare_gloss = form.strip(UNAMBIGUOUS_SEPARATORS), gloss.strip(UNAMBIGUOUS_SEPARATORS)
    forms, glosses = UNAMBIGUOUS_BOUNDARY.split(bare_form), UNAMBIGUOUS_BOUNDARY.split(bare_gloss)
    if forms[1::2] != glosses[1::2] or not all(forms + glosses):
        return [Segment(form, gloss)]
    prefix, _, suffix = form.partition(bare_form)
    separators = [prefix, *forms[1::2], suffix]
    return list(map(Segment, forms[::2], glosses[::2], separators, separators[1:]))


def join_segments(segments: Sequence[Segment]) -> tuple[str, str]:
    """Return the form and the gloss of consecutive `segments`, without the outer separators."""
    first, *rest = segments
    return (
        first.form + "".join(segment.before + segment.form for segment in rest),
        first.gloss + "".join(segment.before + segment.gloss for segment in rest),
    )
