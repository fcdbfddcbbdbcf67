"""Rendering a record as HTML, with no ids or scripts, so that many records can share a page."""

import html
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import NamedTuple

from ..record.grams import GramList
from ..record.igt import IGT, get_display_tiers
from ..record.leipzig import Morpheme, Word
from ..record.status import Evidence
from ..util.columns import escape_control_characters, is_right_to_left

DOUBTFUL_BELOW = 0.8


class Links(NamedTuple):
    """The links between a sentence's morphemes and the tokens of its translation."""

    tokens: Sequence[str]
    """The translation's tokens, each with its trailing whitespace."""
    numbers: Mapping[int, int]
    """The link number displayed on each linked token, by token index."""
    targets: Mapping[int, Sequence[int]]
    """The indices of the linked tokens, by morpheme index."""

    def get_linked_tokens(self, morpheme_index: int) -> list[tuple[int, str]]:
        """Return the link number and text of each token linked to `morpheme_index`."""
        return [
            (self.numbers[token_index], self.tokens[token_index].strip())
            for token_index in self.targets.get(morpheme_index, ())
        ]


class GlossDisplay(NamedTuple):
    """The data for displaying one morpheme's gloss."""

    morpheme_index: int
    """The morpheme's index within its word."""
    style: str | None
    """One of "guess", "doubtful" and "withheld", or None for a manual gloss."""
    evidence: Evidence | None
    links: Sequence[tuple[int, str]]


def escape(text: str) -> str:
    """Escape `text` for HTML, and replace its control characters with visible escapes."""
    return html.escape(escape_control_characters(text))


def _format_probability(probability: float) -> str:
    """Return `probability` as an HTML percentage, rounded down so that only 1 gives 100%."""
    return f"{int(100 * probability + 1e-6)}%" if probability >= 0.01 else "&lt;1%"


def _format_dir_attribute(text: str) -> str:
    return ' dir="rtl"' if is_right_to_left(text) else ' dir="ltr"'


class RecordWriter:
    """Render records as HTML, and track the styles and links that their legend and CSS need.

    grams: Decides which parts of a gloss are set in small capitals.
    doubtful_below: The confidence below which a guess is styled as doubtful.
    """

    def __init__(self, grams: GramList, doubtful_below: float = DOUBTFUL_BELOW) -> None:
        self.grams, self.doubtful_below = grams, doubtful_below
        self.used_styles: set[str] = set()
        self.max_link_count = 0
        self._typeset_cache: dict[str, str] = {}

    def render_record(
        self,
        record: IGT,
        links: Links | None = None,
        corrections: Mapping[int, str] | None = None,
        outlined_index: int | None = None,
    ) -> str:
        """Return `record` as HTML.

        links: The links between its morphemes and its translation.
        corrections: HTML to display under words, by word index.
        outlined_index: The index of a word to outline.
        """
        unaligned_lines, words = get_display_tiers(record)
        word_glosses = list(self._iter_word_glosses(record, links)) if words else []
        return self.render_layout(
            record, unaligned_lines, word_glosses, links, corrections, outlined_index
        )

    def render_layout(
        self,
        record: IGT,
        unaligned_lines: Sequence[str],
        words: Sequence[tuple[Word, Sequence[GlossDisplay]]],
        links: Links | None = None,
        corrections: Mapping[int, str] | None = None,
        outlined_index: int | None = None,
    ) -> str:
        """Return `record` as HTML, with the given lines and words between its labels and
        translation.

        unaligned_lines: Lines of text to display whole.
        words: The words to display in columns, each with its glosses.

        The other parameters are those of `render_record`.
        """
        lines = [
            f'<div class="igt-text"{_format_dir_attribute(line)}>{escape(line)}</div>'
            for line in unaligned_lines
        ]
        if labels := [
            f"<bdi>{escape(label)}</bdi>" for label in (record.id, record.speaker) if label
        ]:
            lines.insert(0, f'<div class="igt-labels">{" · ".join(labels)}</div>')
        source_text = " ".join(word.form for word, _ in words) or "".join(unaligned_lines[:1])
        if words:
            cells = (
                f'<div class="igt-word{" igt-outlined" if index == outlined_index else ""}">'
                f"{self._render_word_cell(word, glosses)}{(corrections or {}).get(index, '')}</div>"
                for index, (word, glosses) in enumerate(words)
            )
            lines.append(f'<div class="igt-words">{"".join(cells)}</div>')
        if record.translation and record.translation.strip():
            translation_html = (
                self._render_linked_translation(links)
                if links and words
                else escape(record.translation.strip())
            )
            direction = _format_dir_attribute(record.translation)
            quoted = f"’{translation_html}‘" if "rtl" in direction else f"‘{translation_html}’"
            lines.append(f'<div class="igt-translation"{direction}>{quoted}</div>')
        if record.problem:
            problem = escape(record.problem)
            lines.append(f'<div class="igt-problem" dir="ltr">Not aligned: {problem}</div>')
        return f'<div class="igt-record"{_format_dir_attribute(source_text)}>{"".join(lines)}</div>'

    def typeset(self, gloss: str) -> str:
        """Return a morpheme's or a word's `gloss` as HTML, with its grams in small capitals."""
        if gloss not in self._typeset_cache:
            self._typeset_cache[gloss] = "".join(self._typeset_segments(gloss))
        return self._typeset_cache[gloss]

    def render_legend(self) -> str:
        """Return the HTML legend for the styles rendered so far, or "" if there are none."""
        meanings = {
            "guess": ("guess", "by the model"),
            "doubtful": ("doubtful", f"confidence under {100 * self.doubtful_below:g}%"),
            "withheld": ("***", "withheld"),
        }
        items = [
            f'<span><span class="igt-sample igt-{style}">{sample}</span> {meaning}</span>'
            for style, (sample, meaning) in meanings.items()
            if style in self.used_styles
        ]
        if self.max_link_count:
            items.append('<span><span data-links="1"></span> link to the translation</span>')
        return f'<div class="igt-legend">{"".join(items)}</div>' if items else ""

    def render_link_css(self) -> str:
        """Return CSS that highlights both ends of a link when either is hovered over or focused."""
        selectors = ",".join(
            f".igt-record:has(.igt-link-{number}:is(:hover,:focus)) .igt-link-{number}"
            for number in range(1, self.max_link_count + 1)
        )
        return selectors and selectors + "{background:var(--igt-lit)}"

    def _typeset_segments(self, gloss: str) -> Iterator[str]:
        for text, is_gram in self.grams.iter_spans(gloss):
            yield f'<span class="igt-gram">{escape(text)}</span>' if is_gram else escape(text)

    def _iter_word_glosses(
        self, record: IGT, links: Links | None
    ) -> Iterator[tuple[Word, list[GlossDisplay]]]:
        record_evidence, indices = record.evidence, count()
        for word in record.words:
            glosses: list[GlossDisplay] = []
            for morpheme, index in zip(word.morphemes, indices, strict=False):
                is_manual = word.punctuation or (morpheme.gloss and not morpheme.guessed)
                evidence = record_evidence[index] if record_evidence and not is_manual else None
                linked_tokens = links.get_linked_tokens(index) if links else []
                glosses.append(
                    GlossDisplay(
                        len(glosses),
                        self.choose_gloss_style(morpheme, evidence),
                        evidence,
                        linked_tokens,
                    )
                )
            yield word, glosses

    def choose_gloss_style(self, morpheme: Morpheme, evidence: Evidence | None) -> str | None:
        """Return "withheld", "doubtful" or "guess" for `morpheme`, or None if its gloss is manual.

        The style is also recorded for the legend.
        """
        if evidence and evidence.gloss is None:
            style = "withheld"
        elif evidence and evidence.confidence < self.doubtful_below:
            style = "doubtful"
        elif evidence or morpheme.guessed:
            style = "guess"
        else:
            return None
        self.used_styles.add(style)
        return style

    def _render_word_cell(self, word: Word, glosses: Sequence[GlossDisplay]) -> str:
        form = escape(word.form)
        if word.guessed and not word.punctuation:
            self.used_styles.add("guess")
            form = f'<span class="igt-guess">{form}</span>'
        segments = list(_split_word_gloss(word))
        last_positions = {
            morpheme_index: position for position, (morpheme_index, _) in enumerate(segments)
        }
        line = []
        for position, (morpheme_index, text) in enumerate(segments):
            if morpheme_index is None:
                line.append(escape(text))
            else:
                morpheme = (
                    word.morphemes[morpheme_index]
                    if last_positions[morpheme_index] == position
                    else None
                )
                line.append(self.render_gloss(text, glosses[morpheme_index], morpheme))
        # Only stems decide the text direction: the gram in `כלב-PL` is in Latin letters.
        stems = (
            stem for morph in word.morphemes for stem in self.grams.split(morph.gloss or "")[0]
        )
        direction = _format_dir_attribute("" if word.gloss.isascii() else "".join(stems))
        return (
            f'<div class="igt-form"{_format_dir_attribute(word.form)}>{form}</div>'
            f'<div class="igt-glosses"{direction}>{"".join(line)}</div>'
        )

    def render_gloss(self, text: str, gloss: GlossDisplay, morpheme: Morpheme | None) -> str:
        """Return one segment of a word's gloss as HTML, with its tooltip and link numbers.

        text: The segment. An infix can split its host's gloss into two segments.
        morpheme: The glossed morpheme, or None if a later segment of its gloss follows. Only the
            last segment gets the tooltip and link numbers.
        """
        classes = ["igt-gloss", *(f"igt-link-{number}" for number, _ in gloss.links)]
        classes += [f"igt-{gloss.style}"] if gloss.style else []
        attributes, tooltip = f'class="{" ".join(classes)}"', ""
        if morpheme and (gloss.evidence or gloss.links):
            attributes, tooltip = (
                f'{attributes} tabindex="0"',
                self._render_tooltip(morpheme, gloss),
            )
        numbers = ",".join(str(number) for number, _ in gloss.links)
        badge = f'<span data-links="{numbers}"></span>' if morpheme and numbers else ""
        return f"<span {attributes}>{self.typeset(text)}{tooltip}</span>{badge}"

    def _render_tooltip(self, morpheme: Morpheme, gloss: GlossDisplay) -> str:
        rows, notes = [], []
        if evidence := gloss.evidence:
            chosen = [] if evidence.gloss is None else [(evidence.gloss, evidence.confidence)]
            rows = [
                f"<bdi>{self.typeset(candidate)}</bdi>"
                f'<i style="--p:{probability:.0%}">{_format_probability(probability)}</i>'
                for candidate, probability in (*chosen, *evidence.alternatives)
            ]
            notes.append(f"{(gloss.style or '').title()} · {escape(evidence.origin)}")
        if gloss.links:
            notes.append("Linked to " + ", ".join(f"‘{escape(word)}’" for _, word in gloss.links))
        return (
            f'<span class="igt-tip" role="tooltip" hidden><b><bdi>{escape(morpheme.form)}</bdi></b>'
            f"{''.join(rows)}{''.join(f'<small>{note}</small>' for note in notes)}</span>"
        )

    def _render_linked_translation(self, links: Links) -> str:
        self.max_link_count = max(self.max_link_count, len(links.numbers))
        fragments = []
        for index, token in enumerate(links.tokens):
            word, space = escape(token.rstrip()), " " * token[-1:].isspace()
            if number := links.numbers.get(index):
                badge = f'<span data-links="{number}"></span>'
                word = f'<span class="igt-link-{number}">{word}</span>{badge}'
            fragments.append(word + space)
        return "".join(fragments).strip()


def _split_word_gloss(word: Word) -> Iterator[tuple[int | None, str]]:
    """Yield (morpheme index, text) for each segment of `word.gloss`; None indexes a separator."""
    morpheme_indices: list[int | None] = [None] * len(word.gloss)
    # An infix is listed after its host, so its span overwrites the overlapping part of the host's.
    for index, morpheme in enumerate(word.morphemes):
        start, end = morpheme.gloss_span
        morpheme_indices[start:end] = [index] * (end - start)
    for morpheme_index, pairs in groupby(
        zip(morpheme_indices, word.gloss, strict=True), itemgetter(0)
    ):
        yield morpheme_index, "".join(char for _, char in pairs)
