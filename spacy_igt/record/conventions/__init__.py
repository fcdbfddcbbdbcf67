"""The notation conventions of a corpus, learned from its records.

For scripts without spaces, training inserts spaces at the word boundaries of the morpheme line.
Otherwise a model would treat a whole sentence as one word, and store it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Levenshtein

from ..grams import GramList
from ..igt import IGT
from ..leipzig import (
    INFIX,
    QUESTION_MARK,
    UNGLOSSED,
    UNKNOWN,
    Morpheme,
    Word,
    find_ambiguous_boundary,
    is_optional_punctuation,
    is_punctuation,
    join_morphemes,
    make_placeholder_gloss,
    normalize_form,
    replace_words,
    split_segments,
    to_single_form,
)
from ..tiers import learn_tiers
from ..wordforms import get_wordforms
from .alphabet import Alphabet
from .alphabet_learning import learn_alphabet

_MIN_VOTES = 2


def find_question_markers(records: Sequence[IGT]) -> list[str]:
    """Return the normalized forms that `records` mostly gloss `?`. Once suffices in a question."""
    candidate_records = [record for record in records if QUESTION_MARK in (record.glosses or "")]
    forms = {
        normalize_form(morpheme.form)
        for record in candidate_records
        for word in record.words
        for morpheme in word.morphemes
        if _is_question_mark(morpheme.gloss)
    }
    votes: Counter[str] = Counter()
    for record in records if forms else ():
        for morpheme in (
            morpheme for word in record.words for morpheme in word.morphemes if morpheme.gloss
        ):
            if (form := normalize_form(morpheme.form)) in forms:
                weight = _MIN_VOTES if is_question(record) else 1
                votes[form] += weight if _is_question_mark(morpheme.gloss) else -1
    return sorted(form for form, count in votes.items() if count >= _MIN_VOTES)


def _is_question_mark(gloss: str | None) -> bool:
    return gloss == QUESTION_MARK


def is_question(record: IGT) -> bool:
    """Return whether the text or the translation of `record` contains a question mark."""
    return any(
        char in (line or "") for char in "?？؟" for line in (record.text, record.translation)
    )


# A corpus is unspaced if over this ratio of its sentences have two or more words per text token.
_MIN_UNSPACED_RATIO = 0.25
# In any other corpus, a sentence is unspaced if it has this many words per text token.
_MIN_WORDS_PER_TOKEN = 3
_MIN_SIMILARITY = 0.4


def is_unspaced(records: Sequence[IGT]) -> bool:
    """Return whether the text of `records` often lacks spaces between words."""
    ratios = [ratio for record in records if (ratio := _compute_words_per_token(record))]
    return sum(ratio >= 2 for ratio in ratios) > _MIN_UNSPACED_RATIO * len(ratios)


def with_spaces(record: IGT, is_corpus_unspaced: bool) -> IGT:
    """Return `record` with a space in its text at each word boundary of its morpheme line.

    A record whose text already has spaces is unchanged. `is_corpus_unspaced` lowers the threshold.
    """
    if (
        not is_corpus_unspaced
        and (record.morphemes or "").count(" ") < 2 * (record.text or "").count(" ") + 2
    ):
        return record
    ratio = _compute_words_per_token(record)
    if ratio < _MIN_WORDS_PER_TOKEN and not (is_corpus_unspaced and ratio > 1):
        return record
    text = record.text or ""
    words = [join_morphemes(word.form) for word in record.words if not word.punctuation]
    word_indices = [word_index for word_index, word in enumerate(words) for _ in word]
    text_chars, morpheme_chars = (
        [char.lower() for char in line] for line in (text, "".join(words))
    )
    if Levenshtein.normalized_similarity(text_chars, morpheme_chars) < _MIN_SIMILARITY:
        return replace(record, text=None)  # Another script, so its boundaries are unknown.
    spaced_chars, current_word_index = list(text), 0
    for opcode in Levenshtein.opcodes(text_chars, morpheme_chars):
        pairs = zip(
            range(opcode.src_start, opcode.src_end),
            word_indices[opcode.dest_start : opcode.dest_end],
            strict=False,
        )
        for offset, word_index in pairs:
            if word_index != current_word_index and not is_punctuation(text[offset]):
                spaced_chars[offset], current_word_index = " " + text[offset], word_index
    return replace(record, text=" ".join("".join(spaced_chars).split()))


def _compute_words_per_token(record: IGT) -> float:
    """Return the morpheme line's word count per token of the text, or 0 if not applicable."""
    if not record.text or not record.is_segmented or record.wordforms or record.problem:
        return 0
    token_count = sum(not is_punctuation(token) for token in record.text.split())
    return sum(not word.punctuation for word in record.words) / max(token_count, 1)


# The key of each field in a saved model.
_STORED_KEYS = {
    "separators": "separators",
    "ambiguous_splits": "soft_splits",
    "repeats_punctuation": "repeats_marks",
    "mirrored_punctuation": "mirrored",
    "custom_grams": "own_grams",
    "alphabet": "alphabet",
    "question_markers": "question_markers",
    "unspaced": "unspaced",
    "tiers": "tiers",
}
_STORED_ALPHABET_KEYS = {
    "letters": "letters",
    "ambiguous_letters": "also_punctuation",
    "morphemes": "morphemes",
    "apostrophes": "apostrophes",
}


@dataclass
class Conventions:
    """The notation conventions that a model learns from its training corpus."""

    separators: str = "-="
    """The morpheme separators that the corpus uses."""
    ambiguous_splits: dict[str, bool] = field(default_factory=lambda: {INFIX: True})
    """Whether an ambiguous separator is a boundary, by separator and by segment containing one."""
    repeats_punctuation: bool = True
    """Whether the gloss line repeats free-standing punctuation."""
    mirrored_punctuation: str = "[]"
    """The attached punctuation that the gloss line repeats."""
    custom_grams: Mapping[str, str | None] = field(default_factory=dict)
    alphabet: Alphabet = field(default_factory=Alphabet)
    question_markers: list[str] = field(default_factory=list)
    """The morphemes that the corpus glosses `?`. If there are none, `?` is a placeholder."""
    unspaced: bool = False
    """Whether the text has no spaces between its words."""
    tiers: dict[str, dict[str, str]] = field(default_factory=dict)
    """The tier names that the corpus was read from, by format and then by reading option."""

    @classmethod
    def learn(
        cls, records: Sequence[IGT], custom_grams: dict[str, str], learns_alphabet: bool = True
    ) -> "Conventions":
        """Learn the conventions of the manually annotated `records`.

        custom_grams: The domain of each gram on the user's list.
        learns_alphabet: Whether to detect capitals and punctuation characters that are letters.
        """
        separators: set[str] = set()
        split_votes, mirror_votes = Counter({INFIX: 0}), Counter({"[": 0, "]": 0})
        repeat_votes = 0
        for record in records:
            for word in record.words if record.is_glossed else ():
                if word.punctuation:
                    repeat_votes += _to_vote(word.column is not None)
                elif word.is_glossed:
                    word_separators = {morpheme.separator for morpheme in word.morphemes}
                    separators |= word_separators
                    if boundary := find_ambiguous_boundary(word.form):
                        split_votes.update(
                            dict.fromkeys(boundary, _to_vote(boundary[0] in word_separators))
                        )
                    for morpheme in word.morphemes:
                        start, end = morpheme.gloss_span
                        surrounding_text = word.gloss[:start] + word.gloss[end:]
                        for char in morpheme.prefix + morpheme.suffix:
                            mirror_votes[char] += _to_vote(char in surrounding_text)
        return cls(
            "".join(sorted(separators)),
            {key: votes >= 0 for key, votes in split_votes.items()},
            repeat_votes >= 0,
            "".join(sorted(char for char, votes in mirror_votes.items() if votes >= 0)),
            custom_grams,
            learn_alphabet(records) if learns_alphabet else Alphabet(),
            find_question_markers(records),
            is_unspaced(records),
            learn_tiers(records),
        )

    @cached_property
    def grams(self) -> GramList:
        """The built-in grams and `custom_grams`."""
        return GramList(self.custom_grams)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`."""
        values = asdict(self)
        alphabet = values["alphabet"]
        values["alphabet"] = {key: alphabet[name] for name, key in _STORED_ALPHABET_KEYS.items()}
        return {key: values[name] for name, key in _STORED_KEYS.items()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Conventions":
        """Build the conventions from the result of `to_dict`."""
        values = _map_stored_keys(data, _STORED_KEYS)
        values["alphabet"] = Alphabet(**_map_stored_keys(data["alphabet"], _STORED_ALPHABET_KEYS))
        return cls(**values)

    def encode_record(self, record: IGT) -> IGT:
        """Return `record` as model input: encoded with `alphabet`, with spaces between words."""
        record = with_spaces(record, self.unspaced)
        encode = self.alphabet.encode
        lines = {name: getattr(record, name) for name in ("text", "morphemes")}
        encoded: dict[str, Any] = {name: line and encode(line) for name, line in lines.items()}
        if encoded == lines:
            return record
        if record.wordforms:
            encoded["wordforms"] = self.alphabet.encode_words(record.wordforms)
        if record.auto_morphemes and record.is_segmented:
            pairs = zip(encoded["morphemes"].split(), record.words, strict=True)
            encoded["auto_morphemes"] = " ".join(
                form if word.guessed else UNGLOSSED for form, word in pairs
            )
        return replace(record, **encoded, auto_crc=None)

    def encode_training_record(self, manual_record: IGT) -> IGT:
        """Like `encode_record`, but first remove guessed segmentations and `?` placeholders.

        manual_record: The result of `IGT.without_guesses`.
        """
        return self.encode_record(_without_guessed_words(self.without_placeholders(manual_record)))

    def without_placeholders(self, record: IGT) -> IGT:
        """Return `record` with `???` for each `?` that is not the gloss of a question marker."""
        if QUESTION_MARK not in (record.glosses or ""):
            return record
        edits = []
        for word in record.words:
            replacements = [
                UNKNOWN
                if morpheme.gloss == QUESTION_MARK
                and normalize_form(morpheme.form) not in self.question_markers
                else None
                for morpheme in word.morphemes
            ]
            if any(replacements) and word.column is not None:
                edits.append((word.column, word.with_glosses(replacements)))
        return (
            replace(record, glosses=replace_words(record.glosses or "", edits)) if edits else record
        )

    def is_placeholder(self, morpheme: Morpheme) -> bool:
        """Return whether `morpheme` has a manual `?` in a corpus without question markers."""
        return (
            morpheme.gloss == QUESTION_MARK and not self.question_markers and not morpheme.guessed
        )

    def find_segmented_words(self, line: str) -> list[str]:
        """Return the words of `line` that contain one of `separators`."""
        separators = self.separators.replace(INFIX, "<‹")
        words = (word for word in line.split() if not is_punctuation(word))
        return [
            word
            for word in words
            if any(separator in separators for separator in split_segments(word)[1::2])
        ]

    def make_placeholder_gloss(self, form: str) -> str:
        """Return the gloss word for `form`, with a placeholder for each gloss."""
        if is_punctuation(form):
            return form if self.repeats_punctuation or not is_optional_punctuation(form) else ""
        separator, segment = find_ambiguous_boundary(form) or ("", "")
        split_ambiguous = self.ambiguous_splits.get(
            segment, self.ambiguous_splits.get(separator, False)
        )
        return make_placeholder_gloss(form, split_ambiguous, self.mirrored_punctuation)

    def add_gloss_placeholders(self, record: IGT) -> IGT:
        """Return a draft of `record`, with a morpheme line and a placeholder per missing gloss."""
        morphemes, glosses = record.aligned_lines
        if glosses and record.is_glossed:
            glosses = replace_words(
                glosses,
                (
                    (word.column, self.make_placeholder_gloss(word.form))
                    for word in record.words
                    if word.column is not None and _is_unglossed(word)
                ),
            )
        else:
            glosses = " ".join(filter(None, map(self.make_placeholder_gloss, morphemes.split())))
        return replace(record, morphemes=morphemes, glosses=glosses)


def _map_stored_keys(data: Mapping[str, Any], stored_keys: Mapping[str, str]) -> dict[str, Any]:
    """Return `data` by field name. Raise KeyError for a key that is not in `stored_keys`."""
    field_names = {key: name for name, key in stored_keys.items()}
    return {field_names[key]: value for key, value in data.items()}


def _without_guessed_words(record: IGT) -> IGT:
    """Replace each guessed segmentation by its surface form, so that it is not trained on."""
    if not record.auto_morphemes or not record.is_segmented:
        return record
    pairs = list(zip(record.words, get_wordforms(record), strict=True))
    forms = [
        to_single_form(surface_form) or word.form if word.guessed else word.form
        for word, surface_form in pairs
    ]
    if forms == [word.form for word in record.words]:
        return record
    gaps = (
        (word.column, UNGLOSSED)
        for word in record.words
        if word.guessed and word.column is not None
    )
    marker_words = (
        form if word.guessed else UNGLOSSED for form, (word, _) in zip(forms, pairs, strict=True)
    )
    return replace(
        record,
        morphemes=" ".join(forms),
        glosses=record.glosses and replace_words(record.glosses, gaps),
        auto_morphemes=" ".join(marker_words),
        auto_crc=None,
    )


def _to_vote(is_positive: bool) -> int:
    return 1 if is_positive else -1


def _is_unglossed(word: Word) -> bool:
    return not word.punctuation and not word.is_glossed
