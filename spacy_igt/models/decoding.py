"""Choose the final glosses from the glosser's candidates, subject to constraints."""

import re
from collections.abc import Sequence
from typing import Protocol

from ..record.conventions import Conventions, is_question
from ..record.editing import assign_draft_statuses, with_guesses
from ..record.grams import select_main_stem, split_gloss_parts
from ..record.igt import IGT
from ..record.leipzig import (
    Morpheme,
    Word,
    find_ambiguous_boundary,
    is_punctuation,
    normalize_form,
    sanitize_gloss,
    to_nfc,
    to_single_gloss,
)
from ..record.status import Evidence, Origin
from .inputs import MAX_ALTERNATIVES, Hypothesis, LexiconConstraint, Sentence, Translation


class Strategy(Protocol):
    """Chooses among the hypotheses of all morphemes of a sentence jointly."""

    def combine(
        self, sentence: Sentence, hypotheses: Sequence[Sequence[Hypothesis]]
    ) -> list[Sequence[Hypothesis]]:
        """Return the remaining `hypotheses` of each morpheme of `sentence`, the chosen one first.

        The result for a manually glossed morpheme is ignored: the combiner keeps that gloss.
        """


def apply_lexicon_constraint(
    hypotheses: Sequence[Hypothesis], constraint: LexiconConstraint, is_seen: bool
) -> Sequence[Hypothesis]:
    """Return one morpheme's `hypotheses` under `constraint`, which the glosser may have ignored.

    A forced gloss replaces them. Otherwise the lexicon's glosses replace them only if the morpheme
    was not seen in training (`is_seen`) and the top hypothesis is not from the lexicon.
    """
    if constraint.forced:
        return [(constraint.forced, 1.0, Origin.LEXICON.value)]
    if is_seen or hypotheses[0][2] == Origin.LEXICON:
        return hypotheses
    total = sum(count for _, count in constraint.glosses)
    ranked = sorted(constraint.glosses, key=lambda item: -item[1])
    return [(gloss, count / total, Origin.LEXICON.value) for gloss, count in ranked]


_KNOWN_ORIGINS = frozenset([Origin.SEEN.value, Origin.LEXICON.value])


class OneWordOneStem:
    """The default strategy.

    A manual gloss propagates to other occurrences of an unknown morpheme in the same sentence. Two
    different unknown stems are not glossed with the same translation word.
    """

    def combine(
        self, sentence: Sentence, hypotheses: Sequence[Sequence[Hypothesis]]
    ) -> list[Sequence[Hypothesis]]:
        """Return the remaining `hypotheses` of each morpheme, the chosen one first."""
        remaining = list(hypotheses)
        morphemes = [morpheme for word in sentence.words for morpheme in word.morphemes]
        unknown = [
            index
            for index, options in enumerate(hypotheses)
            if options[0][2] not in _KNOWN_ORIGINS
            and not morphemes[index].gloss
            and not is_punctuation(morphemes[index].form)
        ]
        manual = (
            {
                normalize_form(morpheme.form): morpheme.gloss
                for morpheme in morphemes
                if morpheme.gloss
            }
            if unknown
            else {}
        )
        if len(unknown) + len(manual) < 2:
            return remaining
        assignments = _WordAssignments(sentence.translation)
        for form, gloss in manual.items():
            assignments.assign_words(form, gloss, 1.0)
        for index in sorted(unknown, key=lambda index: -hypotheses[index][0][1]):
            form = normalize_form(morphemes[index].form)
            if form in manual:
                remaining[index] = _promote_gloss(manual[form], hypotheses[index])
            else:
                remaining[index] = assignments.resolve_conflicts(
                    morphemes[index].form, hypotheses[index]
                )
                assignments.assign_words(form, *remaining[index][0][:2])
        return remaining


class _WordAssignments:
    """The morpheme assigned to each translation lemma, with the probability of its gloss."""

    def __init__(self, translation: Translation) -> None:
        lemmas = list(map(normalize_form, translation.lemmas))
        self._lemma_by_word = dict(
            zip(lemmas + list(map(normalize_form, translation.words)), lemmas * 2, strict=True)
        )
        self._assignments: dict[str, tuple[str, float]] = {}

    def assign_words(self, form: str, gloss: str, probability: float) -> None:
        """Assign the still unassigned translation words of `gloss` to the morpheme `form`."""
        for word in self._get_gloss_words(gloss):
            self._assignments.setdefault(word, (form, probability))

    def resolve_conflicts(self, form: str, options: Sequence[Hypothesis]) -> Sequence[Hypothesis]:
        """Rescale `options`, and put first the best that uses no word of another morpheme.

        If all of them conflict, the first becomes a copy of `form`.
        """
        conflicts = [
            self._find_conflict(normalize_form(form), gloss, origin) for gloss, _, origin in options
        ]
        if all(conflict is None for conflict in conflicts):
            return options
        pairs = list(zip(options, conflicts, strict=True))
        total = 1 - sum(probability * (conflict or 0) for (_, probability, _), conflict in pairs)
        scaled = [
            (gloss, probability * (1 - (conflict or 0)) / max(total, 1e-9), origin)
            for (gloss, probability, origin), conflict in pairs
        ]
        copy = (to_single_gloss(form), 0.0, Origin.COPIED.value)
        best = scaled.pop(conflicts.index(None)) if None in conflicts else copy
        others = [
            (gloss, min(probability, best[1]), origin) for gloss, probability, origin in scaled
        ]
        return [best, *sorted(others, key=lambda option: -option[1])][: len(options)]

    def _find_conflict(self, form: str, gloss: str, origin: str) -> float | None:
        """Return the highest probability with which another form is assigned a word of `gloss`.

        Return None if there is no such form, or if `origin` is not the translation.
        """
        assignments = [
            self._assignments[word]
            for word in self._get_gloss_words(gloss)
            if word in self._assignments
        ]
        conflicts = [probability for other_form, probability in assignments if other_form != form]
        return max(conflicts) if conflicts and origin == Origin.TRANSLATION else None

    def _get_gloss_words(self, gloss: str) -> list[str]:
        """Return `gloss` and its main translation lemma: "big" for `be.big`, and not "be"."""
        segments = (
            segment
            for segment in split_gloss_parts(gloss)
            if not segment.isupper() or segment == gloss
        )
        lemmas = [
            self._lemma_by_word[word]
            for word in map(normalize_form, segments)
            if word in self._lemma_by_word
        ]
        return (
            [normalize_form(gloss), select_main_stem(lemmas)] if lemmas else [normalize_form(gloss)]
        )


def _promote_gloss(promoted: str, options: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Halve the probabilities of `options`, and put `promoted` first with the other half added."""
    previous = sum(probability for gloss, probability, _ in options if gloss == promoted)
    others = [
        (gloss, probability / 2, origin)
        for gloss, probability, origin in options
        if gloss != promoted
    ]
    return [(promoted, (1 + previous) / 2, Origin.SIMILAR_FORM.value), *others]


_QUESTION_GLOSS = re.compile(r"(?i)\b(q|qp|ques|quest|question|int|inter|interr|interrog)\b")


def finalize_record(
    retained: IGT,
    draft: IGT,
    hypotheses: Sequence[Sequence[Hypothesis]],
    segmentation_probabilities: Sequence[float],
    conventions: Conventions,
    min_confidence: float,
) -> tuple[IGT, list[Evidence]]:
    """Return the glossed record, and the evidence for each morpheme of `draft`.

    retained: The input record without the guesses that are being replaced.
    draft: The segmented record that was glossed.
    hypotheses: Those of each morpheme, the chosen one first.
    segmentation_probabilities: One per word.
    min_confidence: A guess with a lower confidence is withheld.
    """
    rows: list[Evidence] = []
    guesses: dict[int, str | None] = {}
    for word, probability in zip(
        assign_draft_statuses(retained, draft), segmentation_probabilities, strict=True
    ):
        for morpheme in word.morphemes:
            index = len(rows)
            options = hypotheses[index]
            if word.punctuation:
                _, _, origin = options[0]
                rows.append(Evidence(word.gloss, probability, origin, []))
            elif morpheme.guessed:
                rows.append(_score_existing_guess(morpheme, options))
            elif _has_manual_gloss(morpheme, retained, options[0], conventions):
                rows.append(Evidence(morpheme.gloss, probability, Origin.GIVEN.value, []))
            else:
                rows.append(_make_guess_evidence(word, options, probability, min_confidence))
                guesses[index] = rows[index].gloss
    return with_guesses(retained, draft, guesses), rows


def _has_manual_gloss(
    morpheme: Morpheme, record: IGT, best: Hypothesis, conventions: Conventions
) -> bool:
    if conventions.is_placeholder(morpheme):
        return _is_question_gloss_plausible(record, best)
    return bool(morpheme.gloss)


def _is_question_gloss_plausible(record: IGT, best: Hypothesis) -> bool:
    """Return whether a manual `?` may be a real gloss and not a placeholder, given `best`."""
    gloss, _, origin = best
    if origin in _KNOWN_ORIGINS:
        return bool(_QUESTION_GLOSS.search(gloss))
    return is_question(record) or not (record.translation or "").strip()


def _make_guess_evidence(
    word: Word,
    options: Sequence[Hypothesis],
    segmentation_probability: float,
    min_confidence: float,
) -> Evidence:
    """Return the evidence for the first of `options`, with no gloss if under `min_confidence`."""
    (gloss, gloss_probability, origin), *others = options
    if find_ambiguous_boundary(word.form):
        gloss = sanitize_gloss(gloss)
    confidence = min(gloss_probability * segmentation_probability, 1.0)
    alternatives = [
        (other, probability * segmentation_probability) for other, probability, _ in others
    ]
    if confidence >= min_confidence:
        return Evidence(gloss, confidence, origin, alternatives)
    alternatives = [(gloss, confidence), *alternatives][:MAX_ALTERNATIVES]
    return Evidence(None, confidence, origin, alternatives)


def _score_existing_guess(morpheme: Morpheme, options: Sequence[Hypothesis]) -> Evidence:
    """Return the evidence under `options` for a guess that is retained from an earlier run."""
    existing = to_nfc(morpheme.gloss or "")
    confidence = sum(probability for gloss, probability, _ in options if gloss == existing)
    others = [(gloss, probability) for gloss, probability, _ in options if gloss != existing]
    return Evidence(morpheme.gloss, confidence, Origin.EARLIER.value, others[:MAX_ALTERNATIVES])
