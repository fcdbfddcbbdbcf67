"""The `doc._` and `token._` extension attributes, which are views of the SentenceState."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ..formats.doc_record import Stage
from ..models.segmenter.drafts import CERTAIN_CHOICE
from ..record.alignment import Alignment
from ..record.igt import IGT
from ..record.wordforms import get_wordforms
from ..util.errors import IGTError
from .state import SentenceState, find_state, get_sentence_state


class SegmentedWord(NamedTuple):
    """One word of a sentence with its segmentation. `doc._.words` is a list of these."""

    text: str
    """The word as it appears on the text line."""
    morphemes: str
    """The word as it appears on the morpheme line, with separators."""
    glosses: str
    """The word as it appears on the gloss line."""
    span: Span
    """The word's tokens in the Doc."""
    confidence: float
    """The probability of this segmentation, or 1 if it was in the input."""
    alternatives: list[tuple[str, float]]
    """Other (segmentation, probability) pairs, most probable first."""


def register_extensions() -> None:
    """Register the extension attributes on Doc and Token.

    Only `token._.gloss` is writable; setting another raises IGTError. On a Doc without an IGT
    record, or a token that was merged or split, each is None, except that `token._.alternatives` is
    empty.
    """
    doc_getters: dict[str, Callable[[SentenceState, Doc], Any]] = {
        "igt": _get_record,
        "translation": _get_translation,
        "words": _get_words,
        "alignment": _get_alignment,
    }
    for name, doc_getter in doc_getters.items():
        getter, setter = (
            partial(_call_doc_getter, doc_getter),
            partial(_reject_assignment, f"doc._.{name}"),
        )
        Doc.set_extension(name, getter=getter, setter=setter, force=True)
    for name, token_getter in (
        ("confidence", partial(_get_evidence_field, "confidence")),
        ("origin", partial(_get_evidence_field, "origin")),
        ("alternatives", _get_alternatives),
    ):
        setter = partial(_reject_assignment, f"token._.{name}")
        Token.set_extension(name, getter=token_getter, setter=setter, force=True)
    Token.set_extension("gloss", getter=_get_gloss, setter=_set_gloss, force=True)


def _reject_assignment(name: str, owner: Doc | Token, value: Any) -> None:
    """Raise IGTError. Without a setter, spaCy would accept `value` but return the old one."""
    raise IGTError(f"{name} cannot be set. Set token._.gloss, or pass a modified record to nlp.")


def _call_doc_getter(getter: Callable[[SentenceState, Doc], Any], doc: Doc) -> Any:
    state = find_state(doc)
    return getter(state, doc) if state else None


def _get_record(state: SentenceState, doc: Doc) -> IGT:
    """`doc._.igt`: the sentence's record, including its guesses and evidence once it is glossed."""
    state.apply_tag_edits(doc)
    if state.stage is not Stage.GLOSSED:
        return state.record
    return replace(state.record, evidence=state.evidence)


def _get_morpheme_index(token: Token) -> int | None:
    state = find_state(token.doc)
    return state.get_morpheme_index(token) if state else None


def _get_gloss(token: Token) -> str | None:
    """`token._.gloss`: the morpheme's gloss, or None if it has none."""
    return None if _get_morpheme_index(token) is None else token.tag_ or None


def _set_gloss(token: Token, gloss: str | None) -> None:
    """Store `gloss` in the record as the manual gloss of `token`. An empty value clears it."""
    index = _get_morpheme_index(token)
    if index is None:
        raise IGTError(
            f"Cannot set token._.gloss: '{token.text}' is not a morpheme of an IGT record."
        )
    get_sentence_state(token.doc).set_manual_glosses({index: gloss or None})
    token.tag_ = gloss or ""


def _get_evidence_field(field_name: str, token: Token) -> Any:
    """`token._.confidence` and `token._.origin`: the probability that the gloss is correct, and its
    source. Both are None before glossing.
    """
    state = find_state(token.doc)
    if state is None or (index := state.get_morpheme_index(token)) is None:
        return None
    if (token.tag_ or None) != state.tags[index]:
        state.apply_tag_edits(token.doc)
    return getattr(state.evidence[index], field_name) if state.stage is Stage.GLOSSED else None


def _get_alternatives(token: Token) -> list[tuple[str, float]]:
    """`token._.alternatives`: other (gloss, probability) pairs, most probable first."""
    return [
        (gloss, probability)
        for gloss, probability in _get_evidence_field("alternatives", token) or ()
    ]


def _get_translation(state: SentenceState, doc: Doc) -> Doc | None:
    """`doc._.translation`: a Doc of the analysed translation, or None if there is none."""
    translation = state.translation
    if not translation.words:
        return None
    column_names = ["words", "lemmas", "pos", "tags", "morphs", "spaces"]
    if all(translation.deps):  # They are empty if the translation was not parsed.
        column_names += ["deps", "heads"]
    columns: dict[str, Any] = {name: list(getattr(translation, name)) for name in column_names}
    return Doc(doc.vocab, **columns)


def _get_alignment(state: SentenceState, doc: Doc) -> Alignment | None:
    """`doc._.alignment`: the links to the translation from igt_aligner, or None without that
    component.
    """
    # The links are token indices, so retokenization invalidates them.
    return state.alignment if state.alignment and state.has_original_tokens(doc) else None


def _get_words(state: SentenceState, doc: Doc) -> list[SegmentedWord]:
    """`doc._.words`: a SegmentedWord for each word. It is empty if the record has a `problem`."""
    state.apply_tag_edits(doc)
    draft = state.draft
    if draft.problem:
        return []
    is_glossed = state.stage is Stage.GLOSSED
    glossed_words = state.record.words if is_glossed else draft.words
    choices = state.get_word_choices() if is_glossed else [CERTAIN_CHOICE] * len(draft.words)
    words, start = [], 0
    for word, glossed_word, wordform, (confidence, other_analyses) in zip(
        draft.words, glossed_words, get_wordforms(draft), choices, strict=True
    ):
        end = start + sum(len(morpheme.token) for morpheme in word.morphemes)
        span = doc.char_span(start, end, alignment_mode="expand")
        assert span is not None
        alternatives = [(segmentation, probability) for segmentation, probability in other_analyses]
        words.append(
            SegmentedWord(wordform, word.form, glossed_word.gloss, span, confidence, alternatives)
        )
        start = end + 1
    return words
