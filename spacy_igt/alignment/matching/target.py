"""The target side of an alignment: each translation token's lookup keys, suffix and host."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from ...models.inputs import Translation
from ...record.leipzig import is_punctuation
from . import english

_SUFFIX_PATTERNS = {
    tag: re.compile(rf"(?<=\w\w){ending}$", re.IGNORECASE)
    for tags, ending in {
        "NNS NNPS VBZ": "(?:(?<=[ioxzhsv])es|s)",
        "VBD VBN": "ed",
        "VBG": "ing",
        "JJR RBR": "er",
        "JJS RBS": "est",
    }.items()
    for tag in tags.split()
}
_FUNCTION_POS = english.make_word_set("ADP AUX CCONJ DET PART SCONJ")
_OBJECT_DEPS = english.make_word_set("pobj pcomp")
_PREDICATE_DEPS = english.make_word_set("acomp attr")


class TargetSide:
    """A parsed translation, with the token attributes that matching needs."""

    def __init__(self, translation: Translation) -> None:
        self.size = size = len(translation.words)
        blank = [""] * size
        self.texts = translation.words
        self.forms = [english.normalize_word(word) for word in translation.words]
        self.lemmas = [english.normalize_word(lemma) for lemma in translation.lemmas] or self.forms
        self.pos, self.tags = translation.pos or blank, translation.tags or blank
        self.deps, self.heads = translation.deps or blank, translation.heads or range(size)
        self.bases = [english.compute_base(lemma) for lemma in self.lemmas]
        self.is_punctuation = [is_punctuation(word) for word in self.texts]
        self.is_content = [self._is_content(index) for index in range(size)]
        # The index of each token's whitespace-separated word.
        self.word_indices = [0, *accumulate(map(int, translation.spaces or [True] * size))][:size]
        self.children: dict[int, list[int]] = defaultdict(list)
        for index, head in enumerate(self.heads):
            if head != index:
                self.children[head].append(index)
        self.hosts = [self._find_host(index) for index in range(size)]

    def _is_content(self, index: int) -> bool:
        if self.is_punctuation[index] or self.pos[index] in _FUNCTION_POS:
            return False
        form = self.forms[index]
        is_main_verb = self.pos[index] == "VERB" and self.lemmas[index] != "be"
        return is_main_verb or not english.is_function_word(form)

    def find_child(self, index: int, labels: frozenset[str]) -> int | None:
        """Return the first dependent of the token at `index` that has one of `labels`, or None."""
        return next(
            (child for child in self.children.get(index, ()) if self.deps[child] in labels), None
        )

    def _find_host(self, index: int) -> int:
        """Return the token's head, but a preposition's object, or a copula's predicate."""
        if not self.deps[index]:  # Without a parse, the host is the next content word.
            following = range(index, min(index + 4, self.size))
            return next((token for token in following if self.is_content[token]), index)
        if (noun := self.find_child(index, _OBJECT_DEPS)) is not None:
            return noun
        if (
            self.lemmas[index] == "be"
            and (predicate := self.find_child(index, _PREDICATE_DEPS)) is not None
        ):
            return predicate
        return self.heads[index]

    def is_attached_to(self, token: int, host: int) -> bool:
        """Return whether `token` depends on `host`, directly or via a function word or modifier."""
        parent = self.hosts[token]
        if parent == host:
            return token != host
        is_intermediate = not self.is_content[parent] or self.deps[parent] in ("amod", "compound")
        return is_intermediate and self.hosts[parent] == host and token != host

    def are_related(self, first: int, second: int) -> bool:
        """Return whether one of the two tokens is the other's head, or is attached to the other."""
        return (
            self.heads[first] == second
            or self.heads[second] == first
            or self.is_attached_to(first, second)
            or self.is_attached_to(second, first)
        )

    def split_inflection(self, index: int) -> Sequence[str]:
        """Split a regular suffix off the token at `index`: `start ed`, `cause d`, `stopp ed`."""
        text, lemma, form = self.texts[index], self.lemmas[index], self.forms[index]
        pattern = _SUFFIX_PATTERNS.get(self.tags[index])
        if pattern is None or form == lemma or lemma in english.AUXILIARIES:
            return (text,)
        ending = form.removeprefix(lemma)
        if ending != form and ending in english.ENDINGS:
            return text[: -len(ending)], text[-len(ending) :]
        suffix = pattern.search(text)
        if suffix and suffix.start() >= len(lemma) - 1 and len(form) > len(lemma):
            return text[: suffix.start()], suffix[0]
        return (text,)
