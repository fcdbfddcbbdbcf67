"""Find misaligned records and probable typos, and describe them with their location."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import OSA, LCSseq

from ..util.errors import format_count
from .grams import GramList, split_gloss_parts
from .igt import IGT
from .leipzig import normalize_form, strip_diacritics, to_nfc

logger = logging.getLogger("spacy_igt")
_MAX_LISTED_RECORDS = 20


class ProblemLog:
    """Counts the records that have a `problem`, and stores the messages of the first few."""

    def __init__(self) -> None:
        self._count = 0
        self._lines: list[str] = []

    def add_record(self, record: IGT) -> None:
        """Count `record` if it has a `problem`."""
        self._count += bool(record.problem)
        if record.problem and self._count <= _MAX_LISTED_RECORDS:
            self._lines.append(f"  {record.place}: {record.problem}")

    def report(self, consequence: str) -> None:
        """Log a warning with the problems, if any. `consequence` is a phrase such as "skipped"."""
        unlisted_count = self._count - len(self._lines)
        lines = list(self._lines)
        if unlisted_count:
            lines.append(f"  and {unlisted_count:,} more, which spacy-igt validate lists")
        if lines:
            summary = format_count(self._count, "misaligned or broken record")
            logger.warning("%s %s:\n%s", summary, consequence, "\n".join(lines))


def report_problems(records: Iterable[IGT], consequence: str) -> None:
    """Log the `records` that have a `problem`. `consequence` is a phrase such as "skipped"."""
    problems = ProblemLog()
    for record in records:
        problems.add_record(record)
    problems.report(consequence)


# A spelling is a suspected typo if a similar one is this many times as frequent.
MIN_RATIO = 5
_MAX_LISTED_LOCATIONS = 3
# Shorter words that differ by one letter are too often simply different words.
_MIN_TYPO_LENGTH = 5
# Persons, noun classes and verb grades: here one character does change the meaning.
_NUMBERING_PATTERN = re.compile(r"\d+|^[IVX]+(?![a-z])")

# For each spelling, the record index of each occurrence.
Occurrences = dict[str, list[int]]


@dataclass(frozen=True)
class Finding:
    """A validation error or warning, with its location."""

    location: str
    severity: Literal["error", "warning"]
    code: str
    """`broken` and `misaligned` are errors; `gloss-variant` and `gram-case` are warnings."""
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.severity}: {self.message} [{self.code}]"


def validate(records: Iterable[IGT]) -> list[Finding]:
    """Return the errors and then the warnings for `records`, in order. Guesses are ignored."""
    errors, locations = [], []
    glosses_by_form: dict[str, Occurrences] = defaultdict(lambda: defaultdict(list))
    for index, record in enumerate(records):
        locations.append(record.place)
        if record.problem:
            is_misaligned = record.is_glossed and not record.fault
            code = "misaligned" if is_misaligned else "broken"
            errors.append(Finding(record.place, "error", code, record.problem))
            continue
        for word in record.words:
            for morpheme in word.morphemes:
                if morpheme.gloss and not morpheme.guessed:
                    glosses_by_form[normalize_form(morpheme.form)][to_nfc(morpheme.gloss)].append(
                        index
                    )
    warnings = []
    for record_indices, code, message in sorted(_find_suspected_typos(glosses_by_form)):
        first_location, *other_locations = dict.fromkeys(
            locations[index] for index in record_indices
        )
        if other_locations:
            suffix = " and elsewhere" if len(other_locations) > _MAX_LISTED_LOCATIONS else ""
            message += f" (also at {', '.join(other_locations[:_MAX_LISTED_LOCATIONS])}{suffix})"
        warnings.append(Finding(first_location, "warning", code, message))
    return errors + warnings


def _find_suspected_typos(
    glosses_by_form: Mapping[str, Occurrences],
) -> Iterator[tuple[list[int], str, str]]:
    """Yield the record indices, code and message of each suspected typo."""
    grams = GramList()
    spellings_by_gram: dict[str, Occurrences] = defaultdict(lambda: defaultdict(list))
    for form, occurrences in glosses_by_form.items():
        variants = dict(
            _find_rare_variants(
                occurrences, lambda rare, frequent: are_variants(rare, frequent, grams)
            )
        )
        for gloss, indices in occurrences.items():
            if gloss in variants:
                counts = _format_counts(occurrences, gloss, variants[gloss])
                yield indices, "gloss-variant", f"'{form}' is glossed {counts}"
            else:
                for gram in grams.split(gloss)[1]:
                    if grams.split(gram)[1]:  # Not the `all` of `all.OBL`.
                        spellings_by_gram[normalize_form(gram)][gram] += indices
    # This finds typos on morphemes that are too rare to have a dominant gloss.
    for key, occurrences in spellings_by_gram.items():
        for rare, frequent in (
            _find_rare_variants(occurrences, lambda rare, frequent: True) if len(key) > 1 else ()
        ):
            yield (
                sorted(occurrences[rare]),
                "gram-case",
                f"a gram is written {_format_counts(occurrences, rare, frequent)}",
            )


def _find_rare_variants(
    occurrences: Occurrences, are_similar: Callable[[str, str], bool]
) -> Iterator[tuple[str, str]]:
    """Yield each rare spelling, with the most frequent similar spelling."""
    frequent_spellings = [
        spelling for spelling in occurrences if len(occurrences[spelling]) >= MIN_RATIO
    ]
    frequent_spellings.sort(key=lambda spelling: -len(occurrences[spelling]))
    for rare in occurrences:
        for frequent in frequent_spellings:
            if len(occurrences[frequent]) < MIN_RATIO * len(occurrences[rare]):
                break
            if are_similar(rare, frequent):
                yield rare, frequent
                break


def _format_counts(occurrences: Occurrences, rare: str, frequent: str) -> str:
    times = "once" if len(occurrences[rare]) == 1 else f"{len(occurrences[rare]):,} times"
    return f"'{rare}' {times} but '{frequent}' {len(occurrences[frequent]):,} times"


def are_variants(rare: str, frequent: str, grams: GramList) -> bool:
    """Return whether the glosses `rare` and `frequent` are probably spellings of one meaning."""
    rare_parts, frequent_parts = split_gloss_parts(rare), split_gloss_parts(frequent)
    if strip_diacritics("".join(rare_parts)) == strip_diacritics("".join(frequent_parts)):
        return True
    if len(rare_parts) != len(frequent_parts) or re.findall(r"\d", rare) != re.findall(
        r"\d", frequent
    ):
        return False
    if sorted(rare_parts) == sorted(frequent_parts):
        return ">" not in frequent  # The order of `agent>patient` matters.
    differing = [
        (rare_part, frequent_part)
        for rare_part, frequent_part in zip(rare_parts, frequent_parts, strict=True)
        if rare_part != frequent_part
    ]
    return len(differing) == 1 and _are_variant_parts(*differing[0], grams)


def _are_variant_parts(rare: str, frequent: str, grams: GramList) -> bool:
    short, long = sorted((strip_diacritics(rare), strip_diacritics(frequent)), key=len)
    # A first letter is seldom mistyped: NPST is not a typo for PST, nor `there` for `here`.
    if short[:1] != long[:1] or _NUMBERING_PATTERN.findall(rare) != _NUMBERING_PATTERN.findall(
        frequent
    ):
        return False
    is_swap = sorted(short) == sorted(long)
    is_typo = OSA.distance(short, long) == 1
    if not grams.split(frequent)[1]:
        return is_typo and (len(long) >= _MIN_TYPO_LENGTH or is_swap)
    # 3SGF beside 3SGM is a contrast; PAST beside PST is a longer abbreviation.
    is_abbreviation = LCSseq.similarity(short, long) == len(short) > 1
    domains = {grams.get_domain(rare), grams.get_domain(frequent)} - {None}
    return len(domains) < 2 and (is_abbreviation or (is_typo and is_swap))
