"""Scores for glosses and segmentations."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any

from rapidfuzz.distance import Levenshtein
from spacy.training import Example
from spacy.util import registry

from ..models.vocabulary import TrainingVocabulary
from ..record.conventions import Conventions
from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import (
    SEGMENT_PATTERN,
    UNGLOSSED,
    Morpheme,
    Word,
    is_optional_punctuation,
    to_nfc,
)
from ..record.pairing import get_normalized_forms, pair_scored_words
from ..record.pos import get_pos_tags, split_pos_tag
from .examples import make_model_input
from .state import get_sentence_state

SUBSETS = ("", "unseen_", "new_")
# The numerator and denominator counts of each score.
_RATIOS = {
    "word_acc": ("correct words", "words"),
    "word_acc_no_punct": ("correct non-punctuation words", "non-punctuation words"),
    "morpheme_acc": ("correct morphemes", "morphemes"),
    "morpheme_error_rate": ("error rate sum", "error rate count"),
    "stem_p": ("correct stems", "predicted stems"),
    "stem_r": ("correct stems", "gold stems"),
    "gram_p": ("correct grams", "predicted grams"),
    "gram_r": ("correct grams", "gold grams"),
    "segmentation_acc": ("correct segmentations", "segmentations"),
    "segmentation_f": ("shared forms", "forms"),
}
_SEGMENTATION_COUNTS = (*_RATIOS["segmentation_acc"], *_RATIOS["segmentation_f"])


@registry.scorers("spacy_igt.GlossScorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    """Return the default scorer of igt_combiner. docs/reference/scores.md defines its scores."""
    return score_examples


def score_examples(
    examples: Iterable[Example], *, baseline: TrainingVocabulary, conventions: Conventions
) -> dict[str, Any]:
    """Return each score of _RATIOS for each prefix of SUBSETS, or None where its denominator is 0.

    The same scores with the prefix `lookup_` are those of the most-frequent-gloss baseline.

    examples: Examples whose predicted Docs are already glossed.
    baseline: The training vocabulary, which defines unseen morphemes and new sentences.
    conventions: The notation conventions, which define grams and placeholders.
    """
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        gold = get_sentence_state(example.reference).manual_record
        if gold.problem or not gold.is_glossed:
            continue
        gold = conventions.without_placeholders(gold)
        predicted = get_sentence_state(example.predicted).record
        unsegmented = not predicted.without_guesses().is_segmented
        lookup_prediction = baseline.gloss_by_lookup(make_model_input(gold, unsegmented))
        subsets = ("",) if baseline.has_sentence(gold) else ("", "new_")
        for system, prediction in (("", predicted), ("lookup_", lookup_prediction)):
            counts = _count_by_position(gold, prediction)
            counts["sentences"] = 1
            counts.update(_count_tags(gold, prediction) if gold.pos and not system else ())
            unseen_counts = totals[f"{system}unseen_"]
            for _, gold_word, word in pair_scored_words(gold, prediction):
                word_counts = _count_word(gold_word, word, conventions.grams, unsegmented)
                counts.update(word_counts)
                if not all(
                    baseline.has_morpheme(morpheme.raw_form) for morpheme in gold_word.morphemes
                ):
                    unseen_counts.update(
                        _count_unseen(gold_word, word, baseline, conventions.grams)
                    )
                    unseen_counts.update({key: word_counts[key] for key in _SEGMENTATION_COUNTS})
            for subset in subsets:
                totals[system + subset].update(counts)
    scores: dict[str, Any] = {"sentences": totals[""]["sentences"]}
    scores["new_sentences"] = totals["new_"]["sentences"]
    for subset in SUBSETS:
        scores[f"{subset}words"] = totals[subset]["words"]
        scores[f"{subset}morphemes"] = totals[subset]["morphemes"]
        for prefix in (subset, f"lookup_{subset}"):
            for name, (numerator, denominator) in _RATIOS.items():
                counts = totals[prefix]
                scores[prefix + name] = (
                    counts[numerator] / counts[denominator] if counts[denominator] else None
                )
    overall = totals[""]
    scores["pos_acc"] = overall["correct tags"] / overall["tags"] if overall["tags"] else None
    # `spacy benchmark accuracy` displays only spaCy's standard score names.
    scores["tag_acc"] = scores["morpheme_acc"]
    return scores


def _is_scored(gloss_word: str) -> bool:
    """Return whether `gloss_word` is fully glossed. Guesses are placeholders by this point."""
    return UNGLOSSED not in gloss_word


def _count_by_position(gold: IGT, predicted: IGT) -> Counter[str]:
    """Count matches by the SIGMORPHON 2023 rule: split both gloss lines and compare by position."""
    gold_words = to_nfc(gold.aligned_lines[1] or "").split()
    words = to_nfc(predicted.glosses or "").split()
    segments = [segment for word in words for segment in word.split("-")]
    gold_segments: list[str] = []
    for word, counterpart in zip(gold_words, words + [""] * len(gold_words), strict=False):
        # An unscored word must not shift the positions of later morphemes.
        parts = word.split("-")
        gold_segments += parts if _is_scored(word) else [UNGLOSSED] * len(counterpart.split("-"))
    counts: Counter[str] = Counter()
    gold_non_punctuation, non_punctuation = (
        [word for word in side if not is_optional_punctuation(word)] for side in (gold_words, words)
    )
    sides = [
        ("words", gold_words, words),
        ("non-punctuation words", gold_non_punctuation, non_punctuation),
        ("morphemes", gold_segments, segments),
    ]
    for name, expected, actual in sides:
        counts[name] = sum(map(_is_scored, expected))
        counts[f"correct {name}"] = sum(
            gold_item == item and _is_scored(gold_item)
            for gold_item, item in zip(expected, actual, strict=False)
        )
    scored = [
        (gold_word, word)
        for gold_word, word in zip_longest(gold_words, words, fillvalue="")
        if _is_scored(gold_word)
    ]
    expected, actual = (_split_glosses(pair[side] for pair in scored) for side in (0, 1))
    if expected:
        counts["error rate count"] = 1
        rates: Any = counts  # Counter is typed for integers, but a rate is a float.
        rates["error rate sum"] = _compute_error_rate(expected, actual)
    return counts


def _split_glosses(words: Iterable[str]) -> list[str]:
    """Split `words` as the `glossing` package does, dropping punctuation that cannot be a gloss."""

    def is_counted(word: str) -> bool:
        is_punctuation = all(unicodedata.category(char)[0] == "P" for char in word)
        return not is_punctuation or any(symbol in word for symbol in ("??", "'", "-"))

    return [gloss for word in words if is_counted(word) for gloss in re.split("[-=]", word)]


def _compute_error_rate(expected: Sequence[str], actual: Sequence[str]) -> float:
    """Return a sentence's error rate as in `glossing`: at most 1, unless `actual` is empty."""
    return (
        min(Levenshtein.distance(expected, actual) / len(expected), 1) if actual else len(expected)
    )


def _count_tags(gold: IGT, predicted: IGT) -> Counter[str]:
    """Count part-of-speech matches by morpheme where `gold` tags each morpheme, and otherwise by
    word.
    """
    expected, actual = get_pos_tags(gold), get_pos_tags(predicted)
    pairs = zip(gold.words, expected or (), strict=False)
    gold_tags = (tag.text for word, tag in pairs if not word.punctuation)
    counts: Counter[str] = Counter()
    for word_index, gold_word, _ in pair_scored_words(gold, predicted):
        gold_tag = next(gold_tags, "") if gold_word.morphemes else ""
        predicted_tag = actual[word_index].text if actual and word_index is not None else ""
        segments = (
            SEGMENT_PATTERN.findall(predicted_tag)
            if split_pos_tag(gold_word, gold_tag)
            else [predicted_tag]
        )
        for gold_segment, segment in zip(
            split_pos_tag(gold_word, gold_tag) or [gold_tag],
            [*segments, *[""] * len(gold_tag)],
            strict=False,
        ):
            counts.update(
                {
                    "tags": bool(gold_segment),
                    "correct tags": bool(gold_segment) and gold_segment == segment,
                }
            )
    return counts


def _count_word(gold: Word, predicted: Word, grams: GramList, unsegmented: bool) -> Counter[str]:
    """Count one word's stem and gram matches, and its segmentation matches if `unsegmented`."""
    counts: Counter[str] = Counter()
    for pair in zip_longest(gold.morphemes, predicted.morphemes):
        _count_parts(counts, *pair, grams)
    if unsegmented:
        expected, actual = get_normalized_forms(gold), get_normalized_forms(predicted)
        counts["segmentations"] = bool(expected)
        counts["correct segmentations"] = expected == actual
        counts["shared forms"] = 2 * (Counter(expected) & Counter(actual)).total()
        counts["forms"] = len(expected) + len(actual)
    return counts


def _count_unseen(
    gold: Word, predicted: Word, vocabulary: TrainingVocabulary, grams: GramList
) -> Counter[str]:
    """Count the matches of one word, and of those of its morphemes that are not in `vocabulary`."""
    counts = Counter({"words": 1, "correct words": to_nfc(gold.gloss) == to_nfc(predicted.gloss)})
    counts.update(
        {"non-punctuation words": 1, "correct non-punctuation words": counts["correct words"]}
    )
    for expected, actual in zip_longest(gold.morphemes, predicted.morphemes):
        if expected and expected.gloss and not vocabulary.has_morpheme(expected.raw_form):
            is_correct = bool(actual) and to_nfc(expected.gloss) == to_nfc(actual.gloss or "")
            counts.update(
                {
                    "morphemes": 1,
                    "error rate count": 1,
                    "correct morphemes": is_correct,
                    "error rate sum": not is_correct,
                }
            )
            _count_parts(counts, expected, actual, grams)
    return counts


def _count_parts(
    counts: Counter[str], gold: Morpheme | None, predicted: Morpheme | None, grams: GramList
) -> None:
    """Add stem and gram matches to `counts`, in any order (McMillan-Major 2020, section 4.3)."""
    if gold and not gold.gloss:
        return
    expected, actual = (
        grams.split(to_nfc((morpheme and morpheme.gloss) or "")) for morpheme in (gold, predicted)
    )
    for kind, gold_parts, parts in zip(("stems", "grams"), expected, actual, strict=True):
        counts[f"gold {kind}"] += len(gold_parts)
        counts[f"predicted {kind}"] += len(parts)
        match_count = (
            len(parts) if parts == gold_parts else (Counter(gold_parts) & Counter(parts)).total()
        )
        counts[f"correct {kind}"] += match_count
