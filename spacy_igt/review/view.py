"""Build the view of a sentence for the page: its HTML, and the data that the page edits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..display.markup import DOUBTFUL_BELOW, GlossDisplay, RecordWriter, escape
from ..record.editing import (
    SurfaceWord,
    get_surface_words,
    is_annotation_complete,
    is_marked_unknown,
)
from ..record.igt import IGT
from ..record.leipzig import UNKNOWN, Morpheme
from ..record.provenance.checksums import Tag
from ..record.provenance.markers import get_word_provenance, with_new_glosses
from ..record.status import AnnotationStatus, Evidence


class DisplayWord(NamedTuple):
    """A word as the page displays it, with the model's confidence and alternative segmentations."""

    editor_word: SurfaceWord
    evidence: Sequence[Evidence | None]
    """One item for each morpheme, which is None unless its gloss is guessed or withheld."""
    confidence: float = 1.0
    alternatives: Sequence[tuple[str, float]] = ()


def build_display_words(record: IGT, doc: Doc | None) -> list[DisplayWord]:
    """Return the words of `record`, with the guesses of `doc`, the model's output, if given."""
    record_words = get_surface_words(record)
    if doc is None or record.problem or (prediction := doc._.igt).evidence is None:
        return [DisplayWord(word, [None] * len(word.word.morphemes)) for word in record_words]
    evidence, display_words = iter(prediction.evidence), []
    for index, (word, doc_word) in enumerate(zip(prediction.words, doc._.words, strict=True)):
        rows = [next(evidence) for _ in word.morphemes]
        editor_word = SurfaceWord(doc_word.text, word)
        if len(record_words) == len(prediction.words):
            editor_word = _restore_unknown_glosses(editor_word, record_words[index])
        pairs = zip(editor_word.word.morphemes, rows, strict=True)
        guess_evidence = [
            row if morpheme.guessed or (not morpheme.gloss and not row.gloss) else None
            for morpheme, row in pairs
        ]
        display_words.append(
            DisplayWord(editor_word, guess_evidence, doc_word.confidence, doc_word.alternatives)
        )
    # Each part of a wordform that was split has the alternatives of the whole, so drop those.
    shared_alternatives = [
        left.alternatives
        for left, right in pairwise(display_words)
        if _are_from_same_wordform(left, right)
    ]
    return [
        word._replace(alternatives=()) if word.alternatives in shared_alternatives else word
        for word in display_words
    ]


def _are_from_same_wordform(first: DisplayWord, second: DisplayWord) -> bool:
    is_repetition = first.editor_word.text == second.editor_word.text
    return first.alternatives == second.alternatives and not is_repetition


def _restore_unknown_glosses(predicted: SurfaceWord, manual: SurfaceWord) -> SurfaceWord:
    """Return `predicted`, with UNKNOWN wherever `manual` has it.

    The user has marked those glosses as unknown, so an approval must not replace them with guesses.
    """
    if (
        UNKNOWN not in manual.word.gloss
        or manual.word.guessed
        or manual.word.form != predicted.word.form
    ):
        return predicted
    if len(manual.word.morphemes) != len(predicted.word.morphemes):
        return manual
    glosses = tuple(
        UNKNOWN if is_marked_unknown(manual.word, morpheme) else None
        for morpheme in manual.word.morphemes
    )
    return SurfaceWord.from_provenance(
        predicted.text, with_new_glosses(predicted.word, glosses, AnnotationStatus.MANUAL)
    )


class SentenceViewBuilder(RecordWriter):
    """Renders editable sentences. A gloss has its morpheme index, and no tooltip."""

    def build_view(
        self, record: IGT, words: Sequence[DisplayWord], tags: Sequence[Tag] | None
    ) -> dict[str, Any]:
        """Return the JSON data of `record`, displayed as `words`.

        tags: The part of speech of each word, or None to omit that row.
        """
        tag_indices = (
            index for index, word in enumerate(words) if not word.editor_word.word.punctuation
        )
        tag_html = {index: _render_tag(tags[index]) for index in tag_indices} if tags else None
        cells = [(word.editor_word.word, list(self._iter_display_glosses(word))) for word in words]
        plain_lines = [record.text] if words else [record.text, record.morphemes, record.glosses]
        # A placeholder gives a missing translation a cell in which to type one.
        display_record = replace(record, translation=(record.translation or "").strip() or "…")
        return {
            "html": self.render_layout(
                display_record, list(filter(None, plain_lines)), cells, corrections=tag_html
            ),
            "state": "broken"
            if record.problem
            else "finished"
            if is_annotation_complete(record)
            else "open",
            "translation": record.translation or "",
            "lines": record.problem and [record.text, record.morphemes, record.glosses],
            "problem": record.problem,
            "words": [
                _serialize_word(word, cells[index][1]) | {"tag": tags[index].text if tags else None}
                for index, word in enumerate(words)
            ],
        }

    def _iter_display_glosses(self, display_word: DisplayWord) -> Iterator[GlossDisplay]:
        word = display_word.editor_word.word
        pairs = zip(word.morphemes, display_word.evidence, strict=True)
        for index, (morpheme, evidence) in enumerate(pairs):
            style = None if word.punctuation else self.choose_gloss_style(morpheme, evidence)
            yield GlossDisplay(index, style, evidence, ())

    def render_gloss(self, text: str, gloss: GlossDisplay, morpheme: Morpheme | None) -> str:
        """Return the HTML of the gloss `text`, with its morpheme index as `data-slot`."""
        css_class = f" igt-{gloss.style}" if gloss.style else ""
        content = self.typeset(text)
        slot = gloss.morpheme_index
        return f'<span class="igt-gloss{css_class}" data-slot="{slot}">{content}</span>'


def _render_tag(tag: Tag) -> str:
    css_class = " igt-guess" if tag.text and tag.status else ""
    return f'<div class="igt-pos{css_class}" dir="auto">{escape(tag.text or "…")}</div>'


def _serialize_word(display_word: DisplayWord, glosses: Sequence[GlossDisplay]) -> dict[str, Any]:
    text, word = display_word.editor_word
    analysis = get_word_provenance(word)
    morphemes = [
        {
            "form": morpheme.form,
            "gloss": morpheme.gloss or "",
            "mark": gloss.style,
            "isDoubt": gloss.style in ("doubtful", "withheld")
            or not (morpheme.gloss or is_marked_unknown(word, morpheme)),
            "confidence": gloss.evidence and gloss.evidence.confidence,
            "alternatives": gloss.evidence.alternatives if gloss.evidence else (),
        }
        for morpheme, gloss in zip(word.morphemes, glosses, strict=True)
    ]
    return {
        "text": text,
        "form": analysis.form,
        "gloss": analysis.gloss,
        "status": analysis.status,
        "statuses": analysis.statuses,
        "isPunctuation": word.punctuation,
        "isDoubt": word.status is AnnotationStatus.UNSEGMENTED
        or (word.guessed and display_word.confidence < DOUBTFUL_BELOW),
        "confidence": display_word.confidence,
        "alternatives": display_word.alternatives,
        "morphemes": morphemes,
    }
