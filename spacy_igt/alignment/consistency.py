"""Corpus-wide checks for structural errors, and for links that deviate from the dominant ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..record.alignment import SIDES, Alignment, Link
from ..record.leipzig import is_punctuation, normalize_form
from ..record.validation import Finding

# A translation is dominant if it has at least this count, and this ratio of a form's links.
_MIN_DOMINANT_COUNT = 2
_MIN_DOMINANT_RATIO = 0.6


def check_consistency(alignments: Sequence[Alignment], name: str = "line") -> list[Finding]:
    """Return the errors and warnings of `alignments`, in line order.

    For alignments without tokens, only the structure of the links is checked.

    name: The prefix of each finding's location, `name:line`.
    """
    dominant = _find_dominant_translations(alignments)
    findings = []
    for line_number, alignment in enumerate(alignments, start=1):
        location = f"{name}:{line_number}"
        findings += [
            Finding(location, "error", *error) for error in _iter_structural_errors(alignment)
        ]
        deviations = _iter_deviations(alignment, dominant)
        findings += [
            Finding(location, "warning", "inconsistent", message) for message in deviations
        ]
    return findings


def _iter_structural_errors(alignment: Alignment) -> Iterator[tuple[str, str]]:
    """Yield a (code, message) pair for each missing, repeated or headless token."""
    for side in SIDES if alignment.links else ():
        counts = Counter(member.position for member, _ in alignment.iter_members(side))
        for position in range(len(getattr(alignment, side))):
            if position not in counts:
                yield "unattended", f"{side} token {position + 1} is neither linked nor tagged"
        for position, count in counts.items():
            if count > 1:
                yield "repeated", f"{side} token {position + 1} is listed {count} times"
        for link in alignment.links:
            if getattr(link, side) and not link.get_positions(side):
                yield "headless", f"{link} has glued {side} tokens and no head"


def _iter_linked_forms(alignment: Alignment) -> Iterator[tuple[str, tuple[str, ...], Link]]:
    """Yield (form, target words, link) for each source token that is not glued or punctuation."""
    for link in alignment.links if alignment.source and alignment.target else ():
        words = tuple(map(normalize_form, alignment.get_texts(link, "target")))
        for form in alignment.get_texts(link, "source"):
            if not is_punctuation(form):
                yield normalize_form(form), words, link


def _find_dominant_translations(
    alignments: Sequence[Alignment],
) -> dict[str, tuple[tuple[str, ...], int]]:
    """Map each form that has a dominant translation to that translation's words and count."""
    counts_by_form: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for alignment in alignments:
        for form, words, _ in _iter_linked_forms(alignment):
            if words:
                counts_by_form[form][words] += 1
    most_frequent = {form: counts.most_common(1)[0] for form, counts in counts_by_form.items()}
    return {
        form: (words, count)
        for form, (words, count) in most_frequent.items()
        if count >= max(_MIN_DOMINANT_COUNT, _MIN_DOMINANT_RATIO * counts_by_form[form].total())
    }


def _iter_deviations(
    alignment: Alignment, dominant: dict[str, tuple[tuple[str, ...], int]]
) -> Iterator[str]:
    """Yield a message for each form whose dominant translation is available but not linked."""
    entries = list(_iter_linked_forms(alignment))
    available = Counter(map(normalize_form, alignment.target))
    for form, words, _ in entries:
        available.subtract(word for word in words if word in dominant.get(form, ((), 0))[0])
    for form, words, link in entries:
        expected, count = dominant.get(form, ((), 0))
        if (
            expected
            and not set(expected) & set(words)
            and all(available[word] > 0 for word in expected)
        ):
            actual = f"linked to '{' '.join(words)}'" if words else "not translated"
            expected_text = " ".join(expected)
            yield f"'{form}' is {actual} in {link}, but {count:,} times linked to '{expected_text}'"
