"""Labelled-position scores (Moeller & Hulden 2018, section 5), for any model's output.

A morpheme is correct if it covers the same letters of the surface form as a gold one, and has the
same label: "stem", or the affix's gloss.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from spacy.training import Example

from ...models.vocabulary import TrainingVocabulary
from ...pipeline import scorer
from ...pipeline.state import get_sentence_state
from ...record.conventions import Conventions
from ...record.grams import GramList
from ...record.igt import IGT
from ...record.leipzig import UNGLOSSED, Word, parse_word
from ...record.pairing import pair_indices
from .projection import (
    STEM,
    Position,
    WordSpelling,
    find_morpheme_ends,
    label_morphemes,
    list_word_spellings,
    make_positions,
    make_word_spelling,
    project_word,
)

_WordWithSpelling = tuple[Word, WordSpelling]


def score(
    examples: Iterable[Example], *, baseline: TrainingVocabulary, conventions: Conventions
) -> dict[str, Any]:
    """Return the default scores of `examples`, and those of `score_labelled_positions`."""
    examples = list(examples)
    pairs = [
        (get_sentence_state(example.reference).record, get_sentence_state(example.predicted).record)
        for example in examples
    ]
    training_spellings = [
        make_word_spelling(parse_word(form, conventions.make_placeholder_gloss(form)), surface_form)
        for surface_form, form in baseline.segmentations.items()
    ]
    default_scores = scorer.score_examples(examples, baseline=baseline, conventions=conventions)
    return default_scores | score_labelled_positions(pairs, conventions.grams, training_spellings)


def score_labelled_positions(
    pairs: Iterable[tuple[IGT, IGT]], grams: GramList, extra_spellings: Iterable[WordSpelling] = ()
) -> dict[str, Any]:
    """Return the labelled-position scores of `pairs` of a gold and a predicted record.

    extra_spellings: Further words that help to align morphemes with letters.

    Gold words that cannot be projected onto their letters are counted, but not scored.
    """
    manual_pairs = ((gold.without_guesses(), predicted) for gold, predicted in pairs)
    word_pairs = [
        pair
        for gold, predicted in manual_pairs
        if gold.is_glossed and not gold.problem
        for pair in _pair_words(
            list_word_spellings(gold), [] if predicted.problem else list_word_spellings(predicted)
        )
    ]
    spellings = [
        *extra_spellings,
        *(gold[1] for gold, _ in word_pairs if gold and not gold[0].guessed),
    ]
    # Predictions must not affect gold boundaries, so those are computed again without them.
    ends = find_morpheme_ends(
        [*spellings, *(predicted[1] for _, predicted in word_pairs if predicted)]
    )
    ends |= find_morpheme_ends(spellings)
    correct_counts, gold_counts, predicted_counts = Counter[str](), Counter[str](), Counter[str]()
    projected_count = unprojected_count = 0
    for gold, predicted in word_pairs:
        expected: list[Position] | None = []
        if gold:
            word, spelling = gold
            if word.guessed or not (labels := label_morphemes(word, grams)):
                continue
            expected = project_word(word, spelling, ends.get(spelling), labels)
            projected_count, unprojected_count = (
                projected_count + bool(expected),
                unprojected_count + (not expected),
            )
        if expected is not None:
            actual = (
                _make_predicted_positions(predicted[0], ends.get(predicted[1]), grams)
                if predicted
                else []
            )
            gold_counts.update(position.label for position in expected)
            predicted_counts.update(position.label for position in actual)
            correct_counts.update(position.label for position in expected if position in actual)
    scores = summarize_label_counts(
        {
            label: {
                "right": correct_counts[label],
                "predicted": predicted_counts[label],
                "instances": gold_counts[label],
            }
            for label in {*gold_counts, *predicted_counts}
        }
    )
    return scores | {"projected_words": projected_count, "unprojected_words": unprojected_count}


def summarize_label_counts(counts: dict[str, dict[str, int]]) -> dict[str, Any]:
    """Return micro-averaged, macro-averaged (over gold labels) and per-label scores.

    counts: For each label, the counts "right", "predicted" and "instances" (in the gold data).
    """
    sorted_labels = sorted(counts, key=lambda label: (-counts[label]["instances"], label))
    by_label = {label: _compute_prf([counts[label]]) for label in sorted_labels}
    scores: dict[str, Any] = {}
    for prefix, labels in (
        ("", sorted_labels),
        ("affix_", [label for label in sorted_labels if label != STEM]),
    ):
        pooled = _compute_prf([counts[label] for label in labels])
        gold_label_scores = [by_label[label] for label in labels if counts[label]["instances"]]
        for metric in "prf":
            macro = (
                fmean(label_scores[metric] for label_scores in gold_label_scores)
                if gold_label_scores
                else None
            )
            scores[f"position_{prefix}{metric}"] = pooled[metric] if labels else None
            scores[f"position_{prefix}macro_{metric}"] = macro
    scores["position_per_type"] = {
        label: by_label[label] | counts[label] for label in sorted_labels
    }
    return scores


def _compute_prf(counts: Sequence[dict[str, int]]) -> dict[str, float]:
    correct, predicted, expected = (
        sum(label_counts[name] for label_counts in counts)
        for name in ("right", "predicted", "instances")
    )
    return {
        "p": correct / max(predicted, 1),
        "r": correct / max(expected, 1),
        "f": 2 * correct / max(predicted + expected, 1),
    }


def _make_predicted_positions(
    word: Word, ends: Sequence[int] | None, grams: GramList
) -> list[Position]:
    labels = label_morphemes(word, grams) or [morph.gloss or UNGLOSSED for morph in word.morphemes]
    return make_positions(word, ends or [0] * len(labels), labels)


def _pair_words(
    gold: Sequence[_WordWithSpelling], predicted: Sequence[_WordWithSpelling]
) -> Iterator[tuple[_WordWithSpelling | None, _WordWithSpelling | None]]:
    """Pair gold and predicted words that have the same letters, and any other word with None."""
    gold_forms, predicted_forms = (
        [spelling.letters for _, spelling in side] for side in (gold, predicted)
    )
    for gold_index, predicted_index in pair_indices(gold_forms, predicted_forms):
        if (
            gold_index is not None
            and predicted_index is not None
            and gold_forms[gold_index] == predicted_forms[predicted_index]
        ):
            yield gold[gold_index], predicted[predicted_index]
            continue
        if gold_index is not None:
            yield gold[gold_index], None
        if predicted_index is not None:
            yield None, predicted[predicted_index]
