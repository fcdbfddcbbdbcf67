"""The comparison of one sentence's values before and after an edit, shared by all formats."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

# Separators and the placeholders for a missing value. No token contains them.
_IGNORED_CHARACTERS = frozenset("-=.~–•<>‹›:_*?%‑‐∅…")
# spacy-igt's markers of guesses, of new lexicon entries, and of how cells or rows form words.
_GENERATED_TIER = re.compile(
    r"(?:^|[/@ ])(?:auto|new-entry|(?:escaped|derived)_columns|items_per_word)"
    r"|^MISC/M(?:Join|Split|Skip|Tag)$",
    re.I,
)
_FORMER_TIER = re.compile(r"(?<![^/ ])former[-_]?", re.I)


def _classify_character(character):
    category = unicodedata.category(character)
    if character in _IGNORED_CHARACTERS or character.isspace() or category == "Cf":
        return "ignored"
    return "letter" if category[0] in "LMN" else "symbol"


@lru_cache(100_000)
def split_tokens(text):
    """Return the runs of letters and digits in `text`, and each symbol such as `#`, in NFC."""
    tokens = []
    for kind, run in groupby(unicodedata.normalize("NFC", text or ""), _classify_character):
        characters = "".join(run)
        if kind != "ignored":
            tokens.extend([characters] if kind == "letter" else characters)
    return tuple(tokens)


@dataclass
class EditScope:
    """What the edits to one sentence name. Each field is a list of strings."""

    removed: list = field(default_factory=list)
    """Old values. Each may disappear once, from one tier."""
    added: list = field(default_factory=list)
    """New values."""
    changed_morphs: list = field(default_factory=list)
    """The old forms of morphs that are respelled, merged, split, removed or resized."""
    changed_words: list = field(default_factory=list)
    """The old segmented and written forms of words whose morphs or boundaries change."""
    edited_words: list = field(default_factory=list)
    """The segmented and written forms of all words that an edit applies to."""
    moved: list = field(default_factory=list)
    """Values that must stay on their tier, but may move to another word."""

    def __add__(self, other):
        names = (scope_field.name for scope_field in fields(self))
        return EditScope(*(getattr(self, name) + getattr(other, name) for name in names))

    def count_tokens(self, *field_names):
        """Return a Counter of the tokens in the given fields."""
        texts = (text for name in field_names for text in getattr(self, name))
        return Counter(token for text in texts for token in split_tokens(text))


class Value(NamedTuple):
    """The content of an annotation, item, cell or attribute."""

    tier: str
    text: str
    anchor: str | None = None
    """The form of the word or morph that it belongs to."""
    is_on_morph: bool = False
    is_copy: bool = False
    """Whether it repeats another tier, so that a removed value may disappear from both."""


def pair_sentences(old_sentences, new_sentences, check_sentence):
    """Return the file's violations, and for each changed sentence a function of an EditScope."""
    if len(old_sentences) != len(new_sentences):
        return [f"expected {len(old_sentences)} sentences, got {len(new_sentences)}"], []
    pairs = zip(old_sentences, new_sentences, strict=True)
    return [], [partial(check_sentence, old, new) for old, new in pairs if old != new]


def is_generated_tier(tier):
    """Return whether `tier` holds spacy-igt's own markers, such as `auto-ge`."""
    return bool(_GENERATED_TIER.search(tier))


def compare_values(old_values, new_values, scope, *, count_additions=False):
    """Return a message for each value that is lost, moved or invented outside `scope`.

    count_additions: If True, each added value may appear once. If False, it and the sentence's
        old values may be repeated on other tiers.
    """
    old_values, new_values = (
        [value for value in values if not is_generated_tier(value.tier)]
        for values in (old_values, new_values)
    )
    old_counts, new_counts = _count_by_tier(old_values), _count_by_tier(new_values)
    copy_counts = _count_by_tier(value for value in old_values if value.is_copy)
    lost, gained = {}, {}
    for tier in sorted({*old_counts, *new_counts}):
        old, new = old_counts[tier], new_counts[tier]
        lost[tier], gained[tier] = old - new, new - old
    former_tiers = list(filter(_FORMER_TIER.search, lost))
    archived = sum((gained[tier] for tier in former_tiers), Counter())
    # A value may move to the `former-` tier of its own tier, and back from it.
    for former_tier in former_tiers:
        name = _FORMER_TIER.sub("", former_tier).lower()
        for tier in filter(lambda tier, name=name: tier.lower() == name, lost):
            _cancel_tokens(lost[tier], gained[former_tier])
            _cancel_tokens(lost[former_tier], gained[tier])
    removable, addable = scope.count_tokens("removed"), scope.count_tokens("added")
    named_tokens = set(removable)
    known_tokens = set(addable).union(*old_counts.values(), scope.count_tokens("edited_words"))
    violations, respaced_tokens = [], set()
    for tier in lost:
        respaced_tokens |= _cancel_concatenations(lost[tier], gained[tier])
        respaced_tokens |= _cancel_concatenations(gained[tier], lost[tier])
        lost[tier] -= Counter({t: n for t, n in copy_counts[tier].items() if t in named_tokens})
        _cancel_tokens(lost[tier], removable)
        if lost[tier]:
            violations.append(f"{tier}: lost {list(lost[tier].elements())}")
        if count_additions and tier not in former_tiers:
            _cancel_tokens(gained[tier], addable)
            invented = list(gained[tier].elements())
        else:
            # The wordforms of a split word keep the letter case of the text.
            known_keys = set(map(str.casefold, known_tokens))
            invented = [token for token in gained[tier] if token.casefold() not in known_keys]
        if invented:
            violations.append(f"{tier}: invented {invented}")
    movable = named_tokens | respaced_tokens | set(scope.count_tokens("moved"))
    return violations + _find_moved_values(old_values, new_values, scope, movable, archived)


def _count_by_tier(values):
    counts = defaultdict(Counter)
    for value in values:
        counts[value.tier].update(split_tokens(value.text))
    return counts


def _cancel_tokens(left, right):
    """Subtract the intersection of two Counters from both."""
    common = left & right
    left -= common
    right -= common


def _cancel_concatenations(wholes, parts):
    """Cancel each token of `wholes` that is two tokens of `parts`, and return all those tokens.

    Toolbox writes no space after a cell that fills its column, and a word may be split in two.
    """
    cancelled = set()
    for whole in list(wholes.elements()):
        for index in range(1, len(whole)):
            halves = Counter([whole[:index], whole[index:]])
            if halves <= parts:
                parts -= halves
                wholes -= Counter([whole])
                cancelled |= {whole, *halves}
                break
    return cancelled


def _find_moved_values(old_values, new_values, scope, movable_tokens, archived_tokens):
    """Return a message for each token that left a word or morph whose form is not in `scope`."""
    morph_tokens = scope.count_tokens("changed_morphs").keys()
    word_tokens = scope.count_tokens("changed_words").keys()
    edited_tokens = scope.count_tokens("edited_words").keys()
    remaining = Counter(
        (value.tier, split_tokens(value.anchor), token)
        for value in new_values
        if value.anchor is not None
        for token in split_tokens(value.text)
    )
    violations = []
    for value in old_values:
        anchor = split_tokens(value.anchor)
        changed_tokens = morph_tokens if value.is_on_morph else word_tokens
        if not anchor or not changed_tokens.isdisjoint(anchor):
            continue
        for token in split_tokens(value.text):
            is_archived = token in archived_tokens or _FORMER_TIER.search(value.tier)
            if remaining[value.tier, anchor, token]:
                remaining[value.tier, anchor, token] -= 1
            elif token not in movable_tokens and (
                not is_archived or edited_tokens.isdisjoint(anchor)
            ):
                violations.append(f"{value.tier}: {token!r} is no longer on {value.anchor!r}")
    return violations
