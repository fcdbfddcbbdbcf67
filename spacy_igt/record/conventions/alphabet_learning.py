"""Learning which capitals, punctuation characters and apostrophes are letters in a corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from ..igt import IGT
from ..leipzig import is_punctuation, normalize_form, split_punctuation, strip_diacritics, to_nfc
from .alphabet import Alphabet, iter_sentence_edges

# Length, a click and the glottal stop. No orthography is known to need the comma or the period.
_PUNCTUATION_LETTERS = ":!?"
_APOSTROPHES = "'’‘ʼ"
# Unicode classifies the palochka as a capital, but it is also used as the lowercase letter.
_CASELESS = "Ӏ"
_NAME_GLOSS_PATTERN = re.compile(r"(?i)name|\b(pn|np|prop|nprop|propn)\b")
_MIN_NAME_SIMILARITY = 60
# One unusual spelling per this many ordinary occurrences is treated as a typo.
_MAX_PUNCTUATION_RATIO, _MAX_NAME_RATIO, _MAX_OCCURRENCE_RATIO = 4, 10, 2000
# Only between two letters. In `ki/??ku` or `go?'`, the character is a note or punctuation.
_INNER_PUNCTUATION_PATTERN = re.compile(rf"(?<=[\w\u0300-\u036f'’])[{_PUNCTUATION_LETTERS}](?=\w)")
_QUOTE_PATTERN = re.compile("[`'‘’]")
_EDGE_QUOTE_PATTERN = re.compile(
    rf"(?<!\w){_QUOTE_PATTERN.pattern}+|{_QUOTE_PATTERN.pattern}+(?!\w)"
)


class _Occurrence(NamedTuple):
    """A glossed morpheme, with the _PUNCTUATION_LETTERS that are attached before and after it."""

    prefix: str
    form: str
    suffix: str
    gloss: str
    is_first: bool
    is_last: bool
    """Whether the morpheme is the last of its word."""
    starts_sentence: bool
    ends_line: bool


def learn_alphabet(records: Sequence[IGT]) -> Alphabet:
    """Infer the alphabet from the glossed morphemes of `records`."""
    occurrences = Counter(
        occurrence for record in records for occurrence in _iter_occurrences(record)
    )
    apostrophes = _map_apostrophe_variants(records, occurrences) | dict.fromkeys(
        _find_quotation_marks(records), '"'
    )
    punctuation_letters, ambiguous_letters, letter_occurrences = _find_punctuation_letters(
        records, occurrences
    )
    letters = "".join(sorted(punctuation_letters | _find_capital_letters(occurrences)))
    alphabet = Alphabet(letters, "".join(sorted(ambiguous_letters)), apostrophes=apostrophes)
    capitalized_starts = Counter(
        occurrence.form[0].isupper()
        for occurrence in occurrences.elements()
        if occurrence.starts_sentence
    )
    forms = set()
    for occurrence in occurrences if letters else ():
        form = (
            occurrence.prefix + occurrence.form + occurrence.suffix
            if occurrence in letter_occurrences
            else occurrence.form
        )
        has_sentence_case = (
            occurrence.starts_sentence and capitalized_starts[True] > capitalized_starts[False]
        )
        forms.add(form[0].lower() + form[1:] if has_sentence_case else form)
    return alphabet.with_morphemes(
        normalize_form(split_punctuation(alphabet.encode_form(form))[1]) for form in forms
    )


def _find_quotation_marks(records: Sequence[IGT]) -> list[str]:
    """Return the apostrophes that occur at the edges of surface forms but rarely in morphemes."""
    edge_counts, morpheme_counts = Counter[str](), Counter[str]()
    for record in records:
        if record.is_segmented and (matches := _EDGE_QUOTE_PATTERN.findall(record.text or "")):
            edge_counts.update("".join(matches))
        morpheme_counts.update(_QUOTE_PATTERN.findall(record.morphemes or ""))
    # Apostrophes are often confused, so any on the morpheme line is evidence for all of them.
    return [
        char for char, count in edge_counts.items() if count >= 3 + 10 * morpheme_counts.total()
    ]


def _iter_occurrences(record: IGT) -> Iterator[_Occurrence]:
    edges = iter_sentence_edges([word.form for word in record.words])
    for word, (is_start, is_end) in zip(record.words, edges, strict=True):
        last_index = len(word.morphemes) - 1
        for index, morpheme in enumerate(word.morphemes):
            if morpheme.gloss and not is_punctuation(morpheme.form):
                prefix, suffix = morpheme.prefix, morpheme.suffix
                yield _Occurrence(
                    prefix[len(prefix.rstrip(_PUNCTUATION_LETTERS)) :],
                    to_nfc(morpheme.form),
                    suffix[: len(suffix) - len(suffix.lstrip(_PUNCTUATION_LETTERS))],
                    morpheme.gloss,
                    index == 0,
                    index == last_index,
                    is_start and index == 0,
                    is_end and index == last_index,
                )


class _LetterEvidence:
    """The occurrences that suggest that one character is a letter."""

    def __init__(self) -> None:
        self.forms: set[str] = set()
        self._count = self._minimal_pair_count = 0

    def add(self, form: str, count: int, is_minimal_pair: bool) -> None:
        self.forms.add(form)
        self._count += count
        self._minimal_pair_count += count * is_minimal_pair

    def is_significant(self, total_count: int) -> bool:
        """Return whether the evidence is too frequent in `total_count` occurrences to be typos."""
        return self._minimal_pair_count > 1 or self._count * _MAX_OCCURRENCE_RATIO > total_count


def _find_punctuation_letters(
    records: Sequence[IGT], occurrences: Counter[_Occurrence]
) -> tuple[set[str], set[str], set[_Occurrence]]:
    """Return the punctuation characters that are letters, those that are also punctuation, and the
    occurrences in which they are letters.

    A letter always accompanies its morpheme. Punctuation is optional, and does not change the
    gloss.
    """
    plain_pairs = {
        (normalize_form(occurrence.form), occurrence.gloss)
        for occurrence in occurrences
        if not occurrence.prefix + occurrence.suffix
    }
    forms = {form for form, _ in plain_pairs}
    counts: Counter[tuple[str, str, str]] = Counter()
    for occurrence, count in occurrences.items():
        counts[occurrence.prefix, normalize_form(occurrence.form), occurrence.suffix] += count
    letter_evidence: dict[str, _LetterEvidence] = defaultdict(_LetterEvidence)
    punctuated_forms, letter_occurrences = defaultdict(set), set()
    for occurrence, count in occurrences.items():
        form = normalize_form(occurrence.form)
        inner = occurrence.prefix * (not occurrence.is_first) + occurrence.suffix * (
            not occurrence.is_last
        )
        outer = occurrence.prefix * occurrence.is_first + occurrence.suffix * occurrence.is_last
        has_plain_variant = (form, occurrence.gloss) in plain_pairs
        letters = {*inner, *_INNER_PUNCTUATION_PATTERN.findall(form)}
        if has_plain_variant and outer:
            for char in outer:
                punctuated_forms[char].add(form)
        else:
            is_informative = form in forms or counts[occurrence.prefix, form, occurrence.suffix] > 1
            # The last word of a question may occur nowhere else, so its `?` is weak evidence.
            final = occurrence.suffix if occurrence.ends_line and occurrence.suffix != ":" else ""
            letters.update(outer.removesuffix(final) if is_informative else ())
            if not final or is_informative:
                letter_occurrences.add(occurrence)
        for char in letters:
            letter_evidence[char].add(form, count, form in forms and not has_plain_variant)
    letters = {
        char
        for char, evidence in letter_evidence.items()
        if len(evidence.forms) * _MAX_PUNCTUATION_RATIO > len(punctuated_forms[char])
        and evidence.is_significant(occurrences.total())
    }
    omitted_letters = {
        char
        for char in letters
        for record in records
        if (record.text or "").count(char) > _count_in_words(record, char)
    }
    return (
        letters,
        {char for char in letters if punctuated_forms[char]} | omitted_letters,
        letter_occurrences,
    )


def _count_in_words(record: IGT, char: str) -> int:
    return sum(word.form.count(char) for word in record.words if not word.punctuation)


def _find_capital_letters(occurrences: Counter[_Occurrence]) -> set[str]:
    """Return the capitals that occur inside morphemes, or that distinguish two morphemes."""
    glosses_by_form = defaultdict(set)
    for occurrence in occurrences:
        glosses_by_form[occurrence.form].add(occurrence.gloss)
    letter_evidence: dict[str, _LetterEvidence] = defaultdict(_LetterEvidence)
    case_variants, name_forms = defaultdict(set), defaultdict(set)
    for occurrence, count in occurrences.items():
        form = occurrence.form
        if form == form.lower() or (form.isupper() and len(form) > 1):
            continue
        if _is_name(occurrence):
            name_forms[form[0]].add(form)
            continue
        for index, capital in enumerate(form):
            if not capital.isupper() or capital in _CASELESS or ord(capital) > 0xFFFD:
                continue
            lowercase_glosses = glosses_by_form.get(
                form[:index] + capital.lower() + form[index + 1 :], ()
            )
            if occurrence.gloss in lowercase_glosses:
                if index or not occurrence.starts_sentence:
                    case_variants[capital].add(form)
            elif form[:index][-1:].islower() or (
                lowercase_glosses
                and _is_distinct(occurrence, lowercase_glosses, glosses_by_form[form])
            ):
                # A word-initial capital may belong to a name, so it is not a minimal pair.
                letter_evidence[capital].add(
                    form, count, bool(lowercase_glosses and (index or not occurrence.is_first))
                )
    return {
        capital
        for capital, evidence in letter_evidence.items()
        if len(evidence.forms) > len(case_variants[capital])
        and len(evidence.forms) * _MAX_NAME_RATIO > len(name_forms[capital])
        and evidence.is_significant(occurrences.total())
    }


def _is_distinct(occurrence: _Occurrence, lowercase_glosses: set[str], glosses: set[str]) -> bool:
    return not occurrence.starts_sentence and lowercase_glosses.isdisjoint(glosses)


def _is_name(occurrence: _Occurrence) -> bool:
    gloss = occurrence.gloss
    has_capital = next(
        (char for char in occurrence.form if char.lower() != char.upper()), ""
    ).isupper()
    return has_capital and bool(
        (gloss[0].isupper() and gloss[1:2].islower())
        or _NAME_GLOSS_PATTERN.search(gloss)
        or fuzz.ratio(strip_diacritics(occurrence.form), strip_diacritics(gloss))
        >= _MIN_NAME_SIMILARITY
    )


def _map_apostrophe_variants(
    records: Sequence[IGT], occurrences: Counter[_Occurrence]
) -> dict[str, str]:
    """Map each apostrophe to the most frequent one, unless the corpus contrasts the two.

    Text editors often substitute one apostrophe for another.
    """
    counts = Counter(
        char for occurrence in occurrences for char in occurrence.form if char in _APOSTROPHES
    )
    if not counts:
        return {}
    [(most_frequent, _)] = counts.most_common(1)
    in_text = {
        char for char in _APOSTROPHES if any(char in (record.text or "") for record in records)
    }
    glossed_forms = {
        (normalize_form(occurrence.form), occurrence.gloss) for occurrence in occurrences
    }
    forms = {form for form, _ in glossed_forms}
    replacements = {}
    for variant in _APOSTROPHES.replace(most_frequent, ""):
        respelled = [
            (form.replace(variant, most_frequent), gloss)
            for form, gloss in glossed_forms
            if variant in form
        ]
        same_gloss_count = sum(pair in glossed_forms for pair in respelled)
        other_gloss_count = sum(form in forms for form, _ in respelled) - same_gloss_count
        if same_gloss_count > other_gloss_count or not (respelled or variant in in_text):
            replacements[variant] = most_frequent
    return replacements
