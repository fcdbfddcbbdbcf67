"""An index of the manual annotation under review: each form's glosses, tags and occurrences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..record.grams import GramList
from ..record.igt import IGT
from ..record.leipzig import normalize_form, split_punctuation, strip_diacritics, to_nfc
from ..record.pos import get_pos_tags
from ..record.validation import MIN_RATIO, are_variants
from ..record.wordforms import get_wordforms

MAX_COMPLETIONS = 8


class Occurrence(NamedTuple):
    """The position of one morpheme in the corpus."""

    file_index: int
    sentence_index: int
    word_index: int
    morpheme_index: int


class Concordance:
    """Counts of manual annotation by normalized form. Guesses are not counted."""

    def __init__(self) -> None:
        self._occurrences: dict[str, dict[str, set[Occurrence]]] = defaultdict(
            lambda: defaultdict(set)
        )
        self._analysis_counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._gloss_counts: Counter[str] = Counter()
        self._tag_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._external_glosses: dict[str, list[str]] = defaultdict(list)

    def add_external_glosses(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Add (form, gloss) `pairs` from a model or lexicon. They rank after the corpus's own."""
        for form, gloss in pairs:
            self._external_glosses[normalize_form(form)].append(gloss)
            self._gloss_counts[gloss] += 0

    def update_counts(
        self, file_index: int, sentence_index: int, record: IGT, increment: int = 1
    ) -> None:
        """Add the manual annotation of `record` to the index, or remove it if `increment` is -1."""
        if record.problem or not record.is_glossed:
            return
        tags = (record.pos and get_pos_tags(record)) or ()
        for word, tag in zip(record.words, tags, strict=False):
            if tag.text and not tag.status:
                for key in _make_tag_keys(word.form, len(word.morphemes)):
                    self._tag_counts[key][tag.text] += increment
        words = zip(record.words, get_wordforms(record), strict=True)
        for word_index, (word, wordform) in enumerate(words):
            manual_morphemes = [
                (morpheme_index, morpheme)
                for morpheme_index, morpheme in enumerate(word.morphemes)
                if morpheme.gloss and not morpheme.guessed
            ]
            for morpheme_index, morpheme in manual_morphemes:
                gloss = to_nfc(morpheme.gloss or "")
                occurrence = Occurrence(file_index, sentence_index, word_index, morpheme_index)
                occurrences = self._occurrences[normalize_form(morpheme.form)][gloss]
                (occurrences.add if increment > 0 else occurrences.discard)(occurrence)
                self._gloss_counts[gloss] += increment
                if increment < 0 and not self._gloss_counts[gloss]:
                    del self._gloss_counts[gloss]
            if len(manual_morphemes) == len(word.morphemes):
                self._analysis_counts[make_word_key(wordform)][word.form, word.gloss] += increment

    def get_occurrences(self, form: str) -> Mapping[str, set[Occurrence]]:
        """Return the occurrences of the morpheme `form` by gloss, most frequent gloss first."""
        items = (
            item for item in self._occurrences.get(normalize_form(form), {}).items() if item[1]
        )
        return dict(sorted(items, key=lambda item: -len(item[1])))

    def count_glosses(self, form: str) -> dict[str, int]:
        """Return the count of each gloss of the morpheme `form`, most frequent first.

        A gloss that only a model or lexicon has for `form` has the count 0.
        """
        counts = {gloss: len(group) for gloss, group in self.get_occurrences(form).items()}
        return counts | {
            gloss: 0
            for gloss in self._external_glosses.get(normalize_form(form), ())
            if gloss not in counts
        }

    def count_analyses(self, wordform: str) -> list[tuple[tuple[str, str], int]]:
        """Return ((segmentation, gloss), count) pairs for `wordform`, most frequent first."""
        return (+self._analysis_counts.get(make_word_key(wordform), Counter())).most_common()

    def count_tags(self, form: str, morpheme_count: int) -> list[tuple[str, int]]:
        """Return (part of speech, count) pairs for the segmented word `form`.

        Its own tags come first, followed by those of other words with the same `morpheme_count`.
        """
        word_tags, fallback_tags = (
            (+self._tag_counts.get(key, Counter())).most_common()
            for key in _make_tag_keys(form, morpheme_count)
        )
        return word_tags + [item for item in fallback_tags if item[0] not in dict(word_tags)]

    def complete_gloss(self, form: str, prefix: str) -> list[tuple[str, int]]:
        """Return up to MAX_COMPLETIONS glosses that start with `prefix`, with their corpus counts.

        The glosses of the morpheme `form` come first.
        """
        prefix, form_counts, counts = (
            strip_diacritics(prefix),
            self.count_glosses(form),
            self._gloss_counts,
        )
        matches = [gloss for gloss in counts if strip_diacritics(gloss).startswith(prefix)]
        matches.sort(
            key=lambda gloss: (gloss not in form_counts, -form_counts.get(gloss, 0), -counts[gloss])
        )
        return [(gloss, counts[gloss]) for gloss in matches[:MAX_COMPLETIONS]]

    def suggest_spelling(self, form: str, gloss: str, grams: GramList) -> str | None:
        """Return the established gloss of which `gloss` is probably a misspelling, or None.

        form: The morpheme for which `gloss` was typed.
        """
        gloss, form_counts = to_nfc(gloss.strip()), self.count_glosses(form)
        if not gloss or form_counts.get(gloss) == 0:
            return None
        # Lexical glosses of different morphemes often differ by one letter, but the spelling of
        # a gram is a corpus-wide convention. So only grams are compared across morphemes.
        is_new_gram = gloss not in self._gloss_counts and not grams.split(gloss)[0]
        corpus_counts = self._gloss_counts.most_common() if is_new_gram else []
        gram_counts = [item for item in corpus_counts if not grams.split(item[0])[0]]
        min_count = MIN_RATIO * form_counts.get(gloss, 0)
        for candidate, count in (*form_counts.items(), *gram_counts):
            if count >= min_count and candidate != gloss and are_variants(gloss, candidate, grams):
                return candidate
        return None


def _make_tag_keys(form: str, morpheme_count: int) -> tuple[str, str]:
    """Return the key of the word `form`, and the key of all words with its `morpheme_count`."""
    return make_word_key(form), f"any of {morpheme_count}"


def make_word_key(word: str) -> str:
    """Return `word` normalized for lookup, without its surrounding punctuation."""
    return normalize_form(split_punctuation(word)[1])
