"""The rules of section 4.2, which combine the two models' predictions into one gloss line."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...models.inputs import MAX_ALTERNATIVES, Hypothesis, Sentence, Translation
from ...record.grams import GramList
from ...record.leipzig import is_punctuation, normalize_form, to_single_gloss
from ...record.status import Origin
from .features import DUMMY, NOT_ALIGNED, PUNCTUATION, list_morphemes, select_training_indices

# Dependency labels, in spaCy's English scheme and in Universal Dependencies.
_SUBJECT_ROLES = ("nsubj", "nsubjpass", "nsubj:pass")
_OBJECT_ROLES = ("dobj", "obj")
_ROLES_BY_CASE = {
    "nom": _SUBJECT_ROLES,
    "erg": _SUBJECT_ROLES,
    "acc": _OBJECT_ROLES,
    "abs": _OBJECT_ROLES + _SUBJECT_ROLES,
    "dat": ("dative", "iobj", "pobj", "obl"),
    "gen": ("poss", "nmod:poss", "nmod"),
    "loc": ("pobj", "obl"),
}
_NOUN_TAGS = ("NOUN", "PROPN")
# A pipeline without a tagger leaves the part of speech empty.
_CONTENT_TAGS = (*_NOUN_TAGS, "VERB", "ADJ", "ADV", "NUM", "")


class Rules:
    """The paper's combination rules. It implements the Strategy protocol.

    affix_grams: If True, the grams of a stem's whole word, and not only those predicted for the
        stem, select the stem's translation word.
    """

    def __init__(self, affix_grams: bool = False) -> None:
        self.affix_grams = affix_grams
        self.grams = GramList()
        # Each morpheme's glosses in training, most frequent first.
        self.glosses_by_form: dict[str, list[str]] = {}

    def fit(self, sentences: Sequence[Sentence], grams: GramList) -> None:
        """Record each morpheme's glosses in `sentences`, and store `grams`."""
        morphemes = (
            morph
            for index in select_training_indices(sentences)
            for morph in list_morphemes(sentences[index])
        )
        counts = Counter(
            (normalize_form(morph.form), morph.gloss) for morph in morphemes if morph.gloss
        )
        self.grams, self.glosses_by_form = grams, {}
        for form, gloss in sorted(counts, key=lambda pair: (pair[0], -counts[pair], pair[1])):
            self.glosses_by_form.setdefault(form, []).append(gloss)

    def combine(
        self, sentence: Sentence, hypotheses: Sequence[Sequence[Hypothesis]]
    ) -> list[Sequence[Hypothesis]]:
        """Return each morpheme's `hypotheses`, with the gloss that the rules choose first."""
        resolver = _SentenceResolver(self, sentence, [candidates[0] for candidates in hypotheses])
        return list(map(_rank_choice_first, resolver.resolve(), hypotheses))

    def get_state(self) -> dict[str, Any]:
        """Return the glosses and grams that `fit` stored."""
        return {"seen": self.glosses_by_form, "grams": self.grams.custom_grams}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self.glosses_by_form, self.grams = state["seen"], GramList(state["grams"])


class _Choice(NamedTuple):
    gloss: str
    origin: Origin
    word: "_TranslationWord | None" = None
    """The translation word that this choice consumes."""


class _TranslationWord(NamedTuple):
    position: int
    form: str
    lemma: str
    pos: str
    role: str
    label: str


def _rank_choice_first(choice: _Choice, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Put `choice` first. The rules give no probability, so it keeps the source model's, or 0."""
    probability = sum(probability for gloss, probability, _ in hypotheses if gloss == choice.gloss)
    others = [hypothesis for hypothesis in hypotheses if hypothesis[0] != choice.gloss]
    return [(choice.gloss, min(probability, 1.0), choice.origin.value), *others[:MAX_ALTERNATIVES]]


def _iter_translation_words(translation: Translation) -> Iterable[_TranslationWord]:
    for index, form in enumerate(translation.words):
        lemma, pos, role, label = (
            column[index] if column else ""
            for column in (
                translation.lemmas,
                translation.pos,
                translation.deps,
                translation.labels,
            )
        )
        if not is_punctuation(gloss := to_single_gloss(lemma or form)):
            is_aligned = label not in (NOT_ALIGNED, PUNCTUATION, DUMMY)
            yield _TranslationWord(
                index, normalize_form(form), gloss, pos, role.lower(), label if is_aligned else ""
            )


class _SentenceResolver:
    """Choose one sentence's glosses. Each rule is tried on all morphemes before the next rule.

    A rule takes a morpheme index, and returns a choice, or None if it does not apply.
    """

    def __init__(self, rules: Rules, sentence: Sentence, source: Sequence[Hypothesis]) -> None:
        self.grams, self.affix_grams = rules.grams, rules.affix_grams
        self.morphemes = list_morphemes(sentence)
        self.predicted = [gloss for gloss, _, _ in source]
        self.has_prediction = [origin != Origin.COPIED for _, _, origin in source]
        self.training_glosses = [
            rules.glosses_by_form.get(normalize_form(morpheme.form), [])
            for morpheme in self.morphemes
        ]
        self.siblings: list[range] = []
        for word in sentence.words:
            start, size = len(self.siblings), len(word.morphemes)
            self.siblings += [range(start, start + size)] * size
        self.unused_words = {
            word.position: word for word in _iter_translation_words(sentence.translation)
        }
        self.choices: dict[int, _Choice] = {}

    def resolve(self) -> list[_Choice]:
        self._apply(
            self._choose_manual_gloss,
            self._choose_agreed_gloss,
            self._choose_translation_prediction,
            self._choose_source_prediction,
        )
        # Only unseen morphemes remain. They are assumed to be stems.
        self._apply(
            self._choose_aligned_lemma, self._choose_exact_match, self._choose_any_aligned_lemma
        )
        self._apply(self._choose_lemma_by_grams, self._choose_fallback)
        return [self.choices[index] for index in range(len(self.morphemes))]

    def _apply(self, *rules: Callable[[int], _Choice | None]) -> None:
        for rule in rules:
            for index in range(len(self.morphemes)):
                if index not in self.choices and (choice := rule(index)):
                    self.choices[index] = choice
                    if choice.word:
                        del self.unused_words[choice.word.position]

    def _find_unused_word(
        self, predicate: Callable[[_TranslationWord], object]
    ) -> _TranslationWord | None:
        return next(filter(predicate, self.unused_words.values()), None)

    def _find_word_for_gloss(self, gloss: str) -> _TranslationWord | None:
        """Return the first unused translation word whose label, form or lemma matches `gloss`."""
        stems = set(map(normalize_form, self.grams.split(gloss)[0]))
        return self._find_unused_word(
            lambda word: (
                word.label == gloss or word.form in stems or normalize_form(word.lemma) in stems
            )
        )

    def _choose_manual_gloss(self, index: int) -> _Choice | None:
        """Keep an existing gloss, and copy punctuation that had no gloss in training."""
        morpheme = self.morphemes[index]
        if morpheme.gloss:
            return _Choice(morpheme.gloss, Origin.GIVEN, self._find_word_for_gloss(morpheme.gloss))
        if is_punctuation(morpheme.form) and not self.training_glosses[index]:
            return _Choice(to_single_gloss(morpheme.form) or morpheme.form, Origin.COPIED)
        return None

    def _choose_agreed_gloss(self, index: int) -> _Choice | None:
        """Choose a training gloss of the morpheme that both models predict."""
        gloss = self.predicted[index]
        word = gloss in self.training_glosses[index] and self._find_unused_word(
            lambda word: word.label == gloss
        )
        return _Choice(gloss, Origin.SEEN, word) if word else None

    def _choose_translation_prediction(self, index: int) -> _Choice | None:
        """Choose a training gloss of the morpheme that the translation model predicts."""
        for gloss in self.training_glosses[index]:
            if word := next(
                (word for word in self.unused_words.values() if word.label == gloss), None
            ):
                return _Choice(gloss, Origin.SEEN, word)
        return None

    def _choose_source_prediction(self, index: int) -> _Choice | None:
        """Choose the source model's gloss if it is a training gloss, or else another that is."""
        gloss, training_glosses = self.predicted[index], self.training_glosses[index]
        if not training_glosses:
            return None
        if gloss not in training_glosses:
            gloss = next(filter(self._find_word_for_gloss, training_glosses), training_glosses[0])
        return _Choice(gloss, Origin.SEEN, self._find_word_for_gloss(gloss))

    def _choose_aligned_lemma(self, index: int) -> _Choice | None:
        """Choose the lemma of a word whose label is the source model's prediction."""
        return _make_lemma_choice(
            self._find_unused_word(lambda word: word.label == self.predicted[index])
        )

    def _choose_exact_match(self, index: int) -> _Choice | None:
        """Copy a form that also occurs in the translation, such as a name."""
        form = self.morphemes[index].form
        word = self._find_unused_word(lambda word: word.form == normalize_form(form))
        return word and _Choice(to_single_gloss(form), Origin.COPIED, word)

    def _choose_any_aligned_lemma(self, index: int) -> _Choice | None:
        """Choose the lemma of the first unused content word that has a label."""
        return _make_lemma_choice(
            self._find_unused_word(lambda word: word.label and word.pos in _CONTENT_TAGS)
        )

    def _collect_grams(self, index: int) -> list[str]:
        glosses = [self.predicted[index]] if self.has_prediction[index] else []
        if self.affix_grams:
            sibling_choices = (self.choices.get(sibling) for sibling in self.siblings[index])
            glosses += [choice.gloss for choice in sibling_choices if choice]
        return [gram for gloss in glosses for gram in self.grams.split(gloss)[1]]

    def _infer_pos_and_roles(self, index: int) -> tuple[Sequence[str], Sequence[str]] | None:
        """Return the parts of speech and the preferred roles that a morpheme's grams imply."""
        grams = self._collect_grams(index)
        if cases := [
            normalize_form(gram) for gram in grams if self.grams.get_domain(gram) == "case"
        ]:
            return _NOUN_TAGS, [role for case in cases for role in _ROLES_BY_CASE.get(case, ())]
        if any(self.grams.get_domain(gram) in ("tense", "aspect") for gram in grams):
            return ("VERB",), ("root",)
        return None

    def _choose_lemma_by_grams(self, index: int) -> _Choice | None:
        """Choose the lemma of a word with the implied part of speech, plus the predicted grams."""
        pos, roles = self._infer_pos_and_roles(index) or ((), ())
        pos_matches = [word for word in self.unused_words.values() if word.pos in pos]
        role_matches = [word for role in roles for word in pos_matches if word.role == role]
        if not pos_matches:
            return None
        word = (role_matches or pos_matches)[0]
        grams = self.grams.split(self.predicted[index])[1] if self.has_prediction[index] else ()
        return _Choice(".".join([word.lemma, *grams]), Origin.TRANSLATION, word)

    def _choose_fallback(self, index: int) -> _Choice:
        """Choose the source model's gloss, unless it has none or its grams matched no word.

        In those cases, choose the lemma of an unused content word if there is one.
        """
        is_unreliable = not self.has_prediction[index] or self._infer_pos_and_roles(index)
        if is_unreliable and (
            word := self._find_unused_word(lambda word: word.pos in _CONTENT_TAGS)
        ):
            return _Choice(word.lemma, Origin.TRANSLATION, word)
        origin = Origin.SEEN if self.has_prediction[index] else Origin.COPIED
        return _Choice(self.predicted[index], origin)


def _make_lemma_choice(word: _TranslationWord | None) -> _Choice | None:
    return word and _Choice(word.lemma, Origin.TRANSLATION, word)
