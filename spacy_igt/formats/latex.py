"""Write a LaTeX document with a numbered gb4e or expex example for each record. Write-only."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import Word, strip_diacritics, to_nfc
from ..util.collections import CACHE_SIZE
from ..util.signatures import append_signature
from .common.base import Format
from .latex_fonts import add_script_markup, render_font_setup

_HEADER = r"""% Compile with lualatex or xelatex; pdflatex knows only the commonest Latin letters.
\documentclass{article}
"""
_MACROS = r"""\usepackage{color}
\newcommand{\igtguess}[1]{\textcolor[gray]{0.45}{#1}}% A gloss that nobody has checked.
\newcommand{\igtsource}[1]{\hspace*{\fill}\mbox{(#1)}}% Where an example is from.
"""
_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "#$%&_{}"},
        # After {}, these are not parsed as optional arguments or as expex's special characters.
        **{char: "{}" + char for char in "[]*+@"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "∅": r"\ensuremath{\emptyset}",
    }
)
# Doubled, these make a ligature, or end a line of expex.
_DOUBLED_CHARACTER_PATTERN = re.compile(r"([-',/])(?=\1)")


@lru_cache(CACHE_SIZE)
def _escape(text: str) -> str:
    printable_text = "".join(
        f"U+{ord(char):04X}"
        if unicodedata.category(char) in ("Cc", "Cs") or char == "\ufffd"
        else char
        for char in re.sub(r"\s+", " ", to_nfc(text))
    )
    return add_script_markup(
        _DOUBLED_CHARACTER_PATTERN.sub(r"\1{}", printable_text.translate(_ESCAPES))
    )


@lru_cache(CACHE_SIZE)
def _render_small_capitals(gloss: str, grams: GramList) -> str:
    """Return `gloss` as LaTeX, with its `grams` in small capitals."""
    segments = (
        rf"\textsc{{{_escape(text.lower())}}}" if is_gram and not text.isdigit() else _escape(text)
        for text, is_gram in grams.iter_spans(gloss)
    )
    return _DOUBLED_CHARACTER_PATTERN.sub(r"\1{}", "".join(segments))


def _render_gloss(word: Word, grams: GramList) -> str:
    """Return the gloss of `word` as LaTeX, with guessed morphemes highlighted."""
    segments, position = [], 0
    for start, end in sorted(
        morpheme.gloss_span for morpheme in word.morphemes if morpheme.guessed
    ):
        if start >= position:  # An infix's gloss span may be inside its host's.
            segments.append(_render_small_capitals(word.gloss[position:start], grams))
            segments.append(rf"\igtguess{{{_render_small_capitals(word.gloss[start:end], grams)}}}")
            position = end
    return "".join(segments) + _render_small_capitals(word.gloss[position:], grams)


def _render_lines(record: IGT, grams: GramList) -> tuple[str, str, str, str]:
    """Return the text, forms, glosses and translation of `record` as LaTeX. Any may be empty."""
    translation = (record.translation or "").strip()
    translation = translation and f"‘{_escape(translation)}’"
    translation = " ".join(filter(None, (translation, _render_source(record))))
    if record.problem or not record.is_glossed:
        unaligned_lines = (record.text, record.morphemes, record.glosses)
        text = r"\newline ".join(
            _escape(line.strip()) for line in unaligned_lines if line and line.strip()
        )
        return text, "", "", translation
    text = (record.text or "").strip()
    is_text_distinct = record.is_segmented and text.split() != [word.form for word in record.words]
    return (
        _escape(text) if is_text_distinct else "",
        " ".join(f"{{{_escape(word.form)}}}" for word in record.words),
        " ".join(f"{{{_render_gloss(word, grams)}}}" for word in record.words),
        translation,
    )


def _iter_labels(records: Sequence[IGT]) -> Iterator[str]:
    """Yield a unique, TeX-safe label command for each record, or "" if it has no id."""
    name_counts: Counter[str] = Counter()
    for record in records:
        name = re.sub(
            r"[^A-Za-z0-9.]+", "-", strip_diacritics(f"{record.document or ''} {record.id}")
        ).strip("-")
        name_counts[name] += 1
        suffix = f":{name_counts[name]}" if name_counts[name] > 1 else ""
        yield rf"\label{{ex:{name}{suffix}}}" if record.id else ""


def _render_source(record: IGT) -> str:
    parts = filter(None, (record.speaker, record.document, record.id))
    return rf"\igtsource{{{_escape(', '.join(parts))}}}" if record.id or record.speaker else ""


def _render_gb4e_example(
    label: str, text: str, forms: str, glosses: str, translation: str
) -> list[str]:
    lines = [r"\begin{exe}", rf"\ex{label} {text}"]
    if forms:
        lines += [rf"\gll {forms}\\", rf"{glosses}\\"]
    if translation:
        lines.append(rf"\glt {translation}")
    return [*lines, r"\end{exe}"]


def _render_expex_example(
    label: str, text: str, forms: str, glosses: str, translation: str
) -> list[str]:
    if not forms:
        return [
            rf"\ex{label or '{}'} " + r"\newline ".join(filter(None, (text, translation))),
            r"\xe",
        ]
    tiers = {"glpreamble": text, "gla": forms, "glb": glosses, "glft": translation}
    lines = [rf"\{macro} {line} //" for macro, line in tiers.items() if line]
    return [rf"\ex{label}", r"\begingl", *lines, r"\endgl", r"\xe"]


def _render_document(
    records: Sequence[IGT],
    package_setup: str,
    render_example: Callable[..., list[str]],
    grams: GramList | None = None,
) -> bytes:
    """Return a complete document. `render_example` returns the lines of one example."""
    grams = grams or GramList()
    # TeX limits the length of an input line, and reads a line break as a space.
    wrap = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False).fill
    examples = [
        "\n".join(map(wrap, render_example(label, *_render_lines(record, grams))))
        for record, label in zip(records, _iter_labels(records), strict=True)
    ]
    preamble = _HEADER + render_font_setup("".join(examples)) + _MACROS + package_setup
    blocks = [preamble, r"\begin{document}", *examples, "\\end{document}\n"]
    return append_signature("\n\n".join(blocks).encode(), ".tex")


GB4E = Format(
    name="gb4e",
    suffixes=(".tex",),
    render=partial(
        _render_document,
        package_setup="\\usepackage{gb4e}\n\\noautomath",
        render_example=_render_gb4e_example,
    ),
    accepts_grams=True,
    unsupported_fields=("pos",),
)
EXPEX = Format(
    name="expex",
    suffixes=(".tex",),
    render=partial(
        _render_document, package_setup=r"\usepackage{expex}", render_example=_render_expex_example
    ),
    accepts_grams=True,
    unsupported_fields=("pos",),
)
