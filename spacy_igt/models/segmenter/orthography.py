"""How a corpus transfers the capitals and punctuation of the text to the morpheme line."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...record.igt import IGT
from ...record.leipzig import is_punctuation, normalize_form, split_punctuation, to_nfc
from ...util.collections import find_most_frequent_values
from ..stored_keys import export_fields, import_fields
from .analyses import BOUNDARY_PATTERN

DROPPED, ATTACHED, DETACHED = "dropped", "attached", "apart"
_DEFAULT_PUNCTUATION_KEY = ""
_CAPITAL_PREFIX = "^"
# Field of Orthography -> key in saved models. The keys must not change.
_STORED_KEYS = {
    "marks": "marks",
    "spellings": "spellings",
    "keeps_capital": "keeps_capital",
    "dropped_remarks": "dropped_remarks",
}


@dataclass
class Orthography:
    """A corpus's conventions for capitals, punctuation and bracketed words on the morpheme line."""

    marks: dict[str, str]
    """The most frequent outcome of each punctuation character: DROPPED, ATTACHED or DETACHED."""
    spellings: dict[str, str]
    """Each normalized morpheme's spelling; under `^morpheme`, that in a capitalized word."""
    keeps_capital: list[bool]
    """Whether a rare word retains its capital: [inside a sentence, at its start]."""
    dropped_remarks: float
    """The ratio of bracketed words that the morpheme line omits."""

    @classmethod
    def from_records(
        cls, records: Sequence[IGT], word_analyses: Sequence[tuple[list[str], list[str | None]]]
    ) -> "Orthography":
        """Learn the conventions of `records`.

        word_analyses: The result of `extract_word_analyses` for each record.
        """
        spellings, capitalised = [], defaultdict(list)
        for surface_words, analyses in word_analyses:
            for surface_form, analysis, at_start in zip(
                surface_words, analyses, detect_sentence_starts(surface_words), strict=True
            ):
                morphemes = BOUNDARY_PATTERN.split(analysis or "")[::2]
                capital_index = _find_capitalized_morpheme(
                    split_punctuation(surface_form)[1], morphemes
                )
                for index, morpheme in enumerate(morphemes):
                    key = _make_spelling_key(normalize_form(morpheme), index == capital_index)
                    spellings.append((key, morpheme))
                if capital_index is not None:
                    first = morphemes[capital_index]
                    capitalised[normalize_form(first)].append((at_start, first[0].isupper()))
        votes = Counter(occurrences[0] for occurrences in capitalised.values())
        keeps_capital = [
            votes[False, True] >= votes[False, False],
            votes[True, True] > votes[True, False],
        ]
        omissions = [
            analysis == ""
            for surface_words, analyses in word_analyses
            for analysis, is_bracketed in zip(
                analyses, detect_bracketed_words(surface_words), strict=True
            )
            if is_bracketed and analysis is not None
        ]
        drop_rate = sum(omissions) / (len(omissions) + 1)
        return cls(
            _learn_punctuation_outcomes(records),
            find_most_frequent_values(spellings),
            keeps_capital,
            drop_rate,
        )

    def format_analysis(
        self,
        analysis: str,
        surface_form: str,
        at_start: bool,
        names: Collection[str],
        keep_words: bool,
    ) -> str:
        """Restore capitals and punctuation to the normalized `analysis` of `surface_form`.

        at_start: Whether the word starts a sentence, which would explain its capital.
        names: The normalized proper nouns of the translation, whose capitals are not positional.
        keep_words: If True, omit detached punctuation, so that no word is added.
        """
        prefix, form, suffix = split_punctuation(to_nfc(surface_form))
        parts = BOUNDARY_PATTERN.split(analysis)
        capital_index = _find_capitalized_morpheme(form, parts[::2])
        for index, morpheme in enumerate(parts[::2]):
            spelling = self.spellings.get(_make_spelling_key(morpheme, index == capital_index))
            if spelling is None:
                spelling = self._infer_spelling(
                    morpheme, form, index == capital_index, at_start and morpheme not in names
                )
            parts[2 * index] = spelling
        formatted = "".join(parts)
        if not (prefix or suffix):
            return formatted
        (detached_before, before), (detached_after, after) = map(
            self._partition_punctuation, (prefix, suffix)
        )
        word = before + formatted + after if formatted else ""
        return (
            word if keep_words else " ".join(filter(None, (detached_before, word, detached_after)))
        )

    def format_punctuation(self, text: str) -> str:
        """Return the free-standing punctuation `text`, or "" if the morpheme line omits it."""
        return "" if self._get_outcome(text[0]) == DROPPED else text

    def to_dict(self) -> dict[str, Any]:
        """Serialize the fields under their stored keys."""
        return export_fields(self, _STORED_KEYS)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Orthography":
        """Deserialize the output of `to_dict`."""
        return cls(**import_fields(data, _STORED_KEYS))

    def _infer_spelling(self, morpheme: str, form: str, has_capital: bool, at_start: bool) -> str:
        """Choose the case of a `morpheme` of the word `form` that has no entry in `spellings`."""
        known_spelling = self.spellings.get(morpheme)
        keeps_capital = self.keeps_capital[at_start]
        if (
            known_spelling is None
            and (keeps_capital or not has_capital)
            and (offset := normalize_form(form).find(morpheme)) >= 0
        ):
            raw_form = form[offset : offset + len(morpheme)]
            if normalize_form(raw_form) == morpheme:
                return raw_form
        spelling = known_spelling or morpheme
        # Capitalize a known lowercase morpheme only if sentence-initial words usually are.
        is_capitalized = has_capital and (
            self.keeps_capital[True] if known_spelling else keeps_capital
        )
        return spelling[:1].upper() + spelling[1:] if is_capitalized else spelling

    def _partition_punctuation(self, punctuation: str) -> tuple[str, str]:
        """Return the detached and the attached characters of `punctuation`."""
        detached, attached = (
            "".join(char for char in punctuation if self._get_outcome(char) == outcome)
            for outcome in (DETACHED, ATTACHED)
        )
        return detached, attached

    def _get_outcome(self, char: str) -> str:
        return self.marks.get(char) or self.marks.get(_DEFAULT_PUNCTUATION_KEY, DROPPED)


def _make_spelling_key(morpheme: str, has_capital: bool) -> str:
    return _CAPITAL_PREFIX + morpheme if has_capital else morpheme


def detect_bracketed_words(surface_words: Sequence[str]) -> list[bool]:
    """Return for each of `surface_words` whether it lies entirely inside () or []."""
    flags, depth = [], 0
    for text in surface_words:
        prefix, _, suffix = (text, "", text) if is_punctuation(text) else split_punctuation(text)
        opened, closed = (sum(map(text.count, brackets)) for brackets in ("([", ")]"))
        is_whole = text.count("(") + text.count("[") == prefix.count("(") + prefix.count("[")
        flags.append(is_whole and depth + opened > 0 and closed == sum(map(suffix.count, ")]")))
        depth = max(depth + opened - closed, 0)
    return flags


def detect_sentence_starts(surface_words: Sequence[str]) -> list[bool]:
    """Return for each of `surface_words` whether its position alone could explain a capital.

    That holds for the first word, and after any punctuation but a preceding word's `,` or `;`.
    """
    flags, at_start = [], True
    for text in surface_words:
        prefix, _, suffix = (text, "", text) if is_punctuation(text) else split_punctuation(text)
        flags.append(at_start or bool(prefix))
        at_start = bool(suffix.strip(",;"))
    return flags


def _find_capitalized_morpheme(form: str, morphemes: Sequence[str]) -> int | None:
    """Return the index of the first morpheme that starts with the capital of `form`, or None.

    This skips any leading covert morpheme.
    """
    if not form[:1].isupper():
        return None
    initial = normalize_form(form[0])
    return next(
        (
            index
            for index, morpheme in enumerate(morphemes)
            if morpheme and normalize_form(morpheme[0]) == initial
        ),
        None,
    )


def _learn_punctuation_outcomes(records: Sequence[IGT]) -> dict[str, str]:
    outcomes = []
    for record in records:
        text_counts = sum(
            _count_punctuation((record.text or record.morphemes or "").split()), Counter()
        )
        attached, detached = _count_punctuation([word.form for word in record.words])
        for char, count in text_counts.items():
            observed = (
                [DETACHED] * detached[char] + [ATTACHED] * attached[char] + [DROPPED] * count
            )[:count]
            outcomes += [
                (key, outcome) for outcome in observed for key in (char, _DEFAULT_PUNCTUATION_KEY)
            ]
    return find_most_frequent_values(outcomes)


def _count_punctuation(words: Sequence[str]) -> tuple[Counter[str], Counter[str]]:
    """Count the punctuation characters that are attached to `words`, and the free-standing ones."""
    attached = "".join(
        ["".join(split_punctuation(word)[::2]) for word in words if not is_punctuation(word)]
    )
    return Counter(attached), Counter("".join(filter(is_punctuation, words)))
