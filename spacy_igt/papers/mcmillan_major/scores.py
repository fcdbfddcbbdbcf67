"""The scores exactly as section 4.3 defines them, for comparison with the published ones."""

from collections import Counter
from collections.abc import Container, Iterable


def compute_paper_scores(
    pairs: Iterable[tuple[str, str]], grams: Container[str]
) -> dict[str, float | None]:
    """Return accuracy, and stem and gram precision and recall; None where a denominator is 0.

    pairs: Each morpheme's gold and predicted label.
    grams: The label parts that count as grams. Unlike in spacy-igt's scores, a label is split at
        periods only, and every part that is not listed here is a stem.
    """
    counts: Counter[str] = Counter()
    for gold, predicted in pairs:
        counts.update({"labels": 1, "right labels": gold == predicted})
        expected, actual = (Counter(filter(None, label.split("."))) for label in (gold, predicted))
        for name, parts in ("gold", expected), ("predicted", actual), ("right", expected & actual):
            for part in parts.elements():
                counts[f"{name} {'grams' if part in grams else 'stems'}"] += 1
    ratios = {
        "accuracy": ("right labels", "labels"),
        "stem_p": ("right stems", "predicted stems"),
        "stem_r": ("right stems", "gold stems"),
        "gram_p": ("right grams", "predicted grams"),
        "gram_r": ("right grams", "gold grams"),
    }
    return {
        name: counts[numerator] / counts[denominator] if counts[denominator] else None
        for name, (numerator, denominator) in ratios.items()
    }
