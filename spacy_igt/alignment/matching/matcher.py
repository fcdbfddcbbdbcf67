"""Matching of one sentence's glosses with its translation, the most reliable evidence first."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from ...models.inputs import Sentence, Vectors
from ...record.grams import GramList
from . import english, phrases
from .associations import Associations
from .board import AlignmentState, MatchCandidate, MatchType
from .english import SYNONYMS
from .source import GlossPart, PartKind, SourceSide
from .target import TargetSide

_SAME_FORM_SCORE, _SAME_BASE_SCORE, _SYNONYM_SCORE, _CUE_SCORE = 1.0, 0.9, 0.6, 0.5
_MIN_SPELLING_PERCENT = 80
_MIN_SIMILARITY, _CONFIDENT_SIMILARITY = 0.55, 0.75
_CONFIDENT_PHI = 0.4
# If a long translation repeats a word, only this many occurrences are candidates for a gloss.
_MAX_CANDIDATES = 12
_PUNCTUATION_TABLE = str.maketrans(
    dict.fromkeys("“”„«»‘’`'", '"') | {"–": "-", "—": "-", "。": "."}
)


class Matcher(AlignmentState):
    """Finds the matches of a sentence, one type of evidence at a time."""

    def __init__(self, sentence: Sentence, grams: GramList) -> None:
        super().__init__(SourceSide(sentence.words, grams), TargetSide(sentence.translation))
        self._by_form = _build_token_index((form,) for form in self.target.forms)
        pairs = zip(self.target.forms, self.target.lemmas, strict=True)
        self._by_base = _build_token_index(
            {english.compute_base(form), english.compute_base(lemma)} for form, lemma in pairs
        )

    def match_by_rule(self) -> None:
        """Add the matches that need no corpus: identical words, similar spellings and synonyms."""
        self.resolve_candidates(self._propose_same_words(PartKind.CONTENT))
        phrases.match_compounds(self)
        self.resolve_candidates(self._propose_similar_spellings())
        self.resolve_candidates(self._propose_same_words(PartKind.FUNCTION))
        self.resolve_candidates(self._propose_synonyms())
        self.resolve_candidates(self._propose_same_punctuation())
        self._match_function_words()

    def collect_unmatched(self) -> tuple[frozenset[str], frozenset[str]]:
        """Return the unmatched gloss parts and target lemmas, except punctuation and articles."""
        part_indices = self.list_unmatched_parts(PartKind.CONTENT, PartKind.FUNCTION, PartKind.GRAM)
        tokens = (
            token
            for token in self.list_unmatched_targets()
            if not self.target.is_punctuation[token]
        )
        return (
            frozenset(self.source.parts[index].text for index in part_indices),
            frozenset(self.target.lemmas[token] for token in tokens) - english.ARTICLES,
        )

    def match_remaining(self, associations: Associations, vectors: Vectors) -> None:
        """Add the matches that are based on `associations`, word `vectors` or the grams' cues."""
        self.resolve_candidates(self._propose_associated(associations, PartKind.CONTENT))
        phrases.match_light_verbs(self)
        self.resolve_candidates(self._propose_similar_vectors(vectors))
        self._match_function_words()
        self.resolve_candidates(self._propose_cue_words(PartKind.FUNCTION, PartKind.CONTENT))
        phrases.match_repetitions(self)
        phrases.match_idiom(self)
        self._match_function_words()
        self.resolve_candidates(
            self._propose_associated(associations, PartKind.FUNCTION, PartKind.GRAM)
        )
        self._match_agreement()
        self._match_inflections()

    def _match_function_words(self) -> None:
        self.resolve_candidates(self._propose_same_words(PartKind.FUNCTION))
        self.resolve_candidates(self._propose_cue_words(PartKind.PERSON, PartKind.GRAM))

    def _select_nearby_targets(self, part_index: int, tokens: Sequence[int]) -> Sequence[int]:
        """Return the unmatched `tokens` among the _MAX_CANDIDATES around the expected position."""
        if len(tokens) > _MAX_CANDIDATES:
            start = max(
                bisect_left(tokens, self.estimate_target_position(part_index))
                - _MAX_CANDIDATES // 2,
                0,
            )
            tokens = tokens[start : start + _MAX_CANDIDATES]
        return [token for token in tokens if token not in self.matched_targets]

    def _propose_same_words(self, kind: PartKind) -> Iterator[MatchCandidate]:
        for index in self.list_unmatched_parts(kind):
            part = self.source.parts[index]
            key = english.compute_base(part.text)
            match_type = (
                MatchType.AFFIX if key == "be" and self.source.is_affix(part) else MatchType.WORD
            )
            for token in self._select_nearby_targets(index, self._by_base.get(key, ())):
                if part.text not in english.ARTICLES or self._has_support(part, token):
                    is_same = self.target.forms[token] == part.text
                    yield MatchCandidate(
                        index, token, _SAME_FORM_SCORE if is_same else _SAME_BASE_SCORE, match_type
                    )

    def _propose_synonyms(self) -> Iterator[MatchCandidate]:
        for index in self.list_unmatched_parts(PartKind.CONTENT, PartKind.FUNCTION):
            synonyms = SYNONYMS.get(english.compute_base(self.source.parts[index].text), ())
            tokens = sorted({token for base in synonyms for token in self._by_base.get(base, ())})
            yield from (
                MatchCandidate(index, token, _SYNONYM_SCORE)
                for token in self._select_nearby_targets(index, tokens)
            )

    def _list_unmatched_content(self) -> tuple[list[int], list[int]]:
        """Return the indices of the unmatched content parts and content tokens."""
        tokens = [token for token in self.list_unmatched_targets() if self.target.is_content[token]]
        return self.list_unmatched_parts(PartKind.CONTENT), tokens

    def _propose_similar_spellings(self) -> Iterator[MatchCandidate]:
        """Yield candidates for typos, and for names in a different transcription."""
        part_indices, tokens = self._list_unmatched_content()
        forms = {token: self.target.forms[token] for token in tokens}
        for index in part_indices:
            text = self.source.parts[index].text
            matches = process.extract(
                text, forms, scorer=fuzz.ratio, score_cutoff=_MIN_SPELLING_PERCENT
            )
            for form, score, token in matches:
                if min(len(text), len(form)) > 4 or self.target.pos[token] == "PROPN":
                    yield MatchCandidate(index, token, score / 100)

    def _propose_similar_vectors(self, vectors: Vectors) -> Iterator[MatchCandidate]:
        part_indices, tokens = self._list_unmatched_content()
        if not part_indices or not tokens:
            return
        glosses = [self.source.parts[index].text for index in part_indices]
        table = vectors(glosses + [self.target.lemmas[token] for token in tokens])
        for index, row in zip(
            part_indices, table[: len(part_indices)] @ table[len(part_indices) :].T, strict=True
        ):
            word = self.source.parts[index].word
            similarity = {
                tokens[column]: float(row[column])
                for column in np.flatnonzero(row >= _MIN_SIMILARITY)
            }
            for token in self._select_nearby_targets(index, list(similarity)):
                # Vectors are also similar for words that merely occur in the same contexts.
                is_verb = self.target.pos[token] == "VERB"
                is_compatible = not (
                    self.source.is_noun(word) if is_verb else self.source.is_verb(word)
                )
                has_position_support = self.score_position(index, token) > 0
                if is_compatible and (
                    has_position_support or similarity[token] >= _CONFIDENT_SIMILARITY
                ):
                    yield MatchCandidate(index, token, similarity[token])

    def _propose_associated(
        self, associations: Associations, *kinds: PartKind
    ) -> Iterator[MatchCandidate]:
        for index in self.list_unmatched_parts(*kinds):
            part = self.source.parts[index]
            is_content = part.kind is PartKind.CONTENT
            for lemma, phi in associations.get(part.text, {}).items():
                for token in self._select_nearby_targets(
                    index, self._by_base.get(english.compute_base(lemma), ())
                ):
                    if is_content and self.target.is_content[token]:
                        yield MatchCandidate(index, token, phi)
                    elif phi >= _CONFIDENT_PHI and self._has_support(part, token):
                        yield MatchCandidate(index, token, phi, self._classify_match(part, token))

    def _iter_cue_tokens(self, part_index: int) -> Iterator[Sequence[int]]:
        """Yield the target tokens of each cue word of the gloss part at `part_index`."""
        part = self.source.parts[part_index]
        table = self._by_base if part.kind is PartKind.PERSON else self._by_form
        return (table[word] for word in sorted(part.cue.words) if word in table)

    def _propose_cue_words(self, *kinds: PartKind) -> Iterator[MatchCandidate]:
        for index in self.list_unmatched_parts(*kinds):
            part = self.source.parts[index]
            # A free pronoun needs no host, and English may negate a different word than the source.
            is_free = part.kind is PartKind.PERSON and not self.source.is_affix(part)
            for tokens in self._iter_cue_tokens(index):
                for token in self._select_nearby_targets(index, tokens):
                    if self._has_support(part, token):
                        score = _SAME_FORM_SCORE if is_free else _CUE_SCORE
                        yield MatchCandidate(index, token, score, self._classify_match(part, token))
                    elif is_free or part.text == "NEG" or self._is_literal_match(part, token):
                        yield MatchCandidate(index, token, 0)

    def _is_literal_match(self, part: GlossPart, token: int) -> bool:
        """Return whether an apparent gram is a word in capitals, such as `USA`, that equals
        `token`.
        """
        return self.target.is_content[token] and self.target.forms[token] == part.text.lower()

    def _classify_match(self, part: GlossPart, token: int) -> MatchType:
        is_lexical = part.cue.lexical and self.target.deps[token] != "poss"
        is_word = (
            is_lexical or self._is_literal_match(part, token) or not self.source.is_affix(part)
        )
        return MatchType.WORD if is_word else MatchType.AFFIX

    def _has_support(self, part: GlossPart, token: int) -> bool:
        """Return whether `token` depends on the translation of the word of `part`, or of a nearby
        word.
        """
        has_stem = self.source.is_affix(part) and part.word in self.anchors
        offsets = (0,) if has_stem and part.kind is not PartKind.FUNCTION else range(-2, 4)
        anchors = (
            anchor for offset in offsets for anchor in self.anchors.get(part.word + offset, ())
        )
        is_main_verb = self.target.pos[token] == "VERB"
        are_related = self.target.are_related if is_main_verb else self.target.is_attached_to
        return any(are_related(token, anchor) for anchor in anchors)

    def _match_agreement(self) -> None:
        for index in self.list_unmatched_parts(PartKind.PERSON):
            pronouns = self.source.parts[index].cue.words
            for verb in self.anchors.get(self.source.parts[index].word, ()):
                for token in self.target.children.get(verb, ()):
                    is_pronoun = english.PRONOUNS.get(self.target.forms[token]) in pronouns
                    if is_pronoun and index not in self.matched_parts:
                        self.add_match([index], [token], MatchType.AGREEMENT)

    def _propose_same_punctuation(self) -> Iterator[MatchCandidate]:
        by_text = _build_token_index(
            (text.translate(_PUNCTUATION_TABLE),) for text in self.target.texts
        )
        for index in self.list_unmatched_parts(PartKind.PUNCTUATION):
            punctuation = self.source.parts[index].text.translate(_PUNCTUATION_TABLE)
            yield from (
                MatchCandidate(index, token, 1, MatchType.PUNCTUATION)
                for token in self._select_nearby_targets(index, by_text.get(punctuation, ()))
            )

    def _match_inflections(self) -> None:
        """Match each gram to the anchors of its word whose English tag expresses that gram."""
        for index, part in enumerate(self.source.parts):
            for anchor in self.anchors.get(part.word, ()) if part.cue.tags else ():
                if self.target.tags[anchor] in part.cue.tags:
                    self.add_match([index], [anchor], MatchType.INFLECTION)


def _build_token_index(token_keys: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    """Map each key to the indices of the tokens that have it."""
    table = defaultdict(list)
    for token, keys in enumerate(token_keys):
        for key in keys:
            table[key].append(token)
    return dict(table)
