"""One-to-many and many-to-many matches: the "maximum match" of Li et al. (2016)."""

from itertools import pairwise

from . import english
from .board import AlignmentState
from .source import PartKind

_MAX_IDIOM_LENGTH = 3
_MAX_REPETITION_DISTANCE = 3


def match_compounds(state: AlignmentState) -> None:
    """Match two gloss parts with one token (`fire wood`, `firewood`), or one part with two."""
    parts, forms = state.source.parts, state.target.forms
    by_base = {
        english.compute_base(forms[token]): token for token in state.list_unmatched_targets()
    }
    by_bigram = {left + right: token for token, (left, right) in enumerate(pairwise(forms))}
    for index in state.list_unmatched_parts(PartKind.CONTENT):
        text = parts[index].text
        following = "".join(part.text for part in parts[index + 1 : index + 2])
        if following and (token := by_base.get(english.compute_base(text + following))) is not None:
            sources, targets = [index, index + 1], [token]
        elif text in by_bigram:
            sources, targets = [index], [by_bigram[text], by_bigram[text] + 1]
        else:
            continue
        if state.matched_parts.isdisjoint(sources) and state.matched_targets.isdisjoint(targets):
            state.add_match(sources, targets)


def match_repetitions(state: AlignmentState) -> None:
    """Match parts that the source repeats but English does not: `very very`, `NEG go NEG`."""
    parts = state.source.parts
    for index in state.list_unmatched_parts(PartKind.CONTENT, PartKind.FUNCTION, PartKind.GRAM):
        part = parts[index]
        if part.kind is not PartKind.CONTENT and part.text not in ("this", "that", "not", "NEG"):
            continue
        distance = 1 if part.kind is PartKind.CONTENT else _MAX_REPETITION_DISTANCE
        words = state.source.parts_by_word[max(part.word - distance, 0) : part.word + distance + 1]
        duplicates = (other for word in words for other in word if parts[other].text == part.text)
        if targets := next(filter(None, map(state.targets_by_part.get, duplicates)), None):
            state.add_match([index], targets)


def match_light_verbs(state: AlignmentState) -> None:
    """Match a light verb with the translation of the preceding word: `help do`, `helped`."""
    for index in state.list_unmatched_parts(PartKind.CONTENT, PartKind.FUNCTION):
        part = state.source.parts[index]
        if english.compute_base(part.text) not in english.LIGHT_VERBS or part.word in state.anchors:
            continue
        previous_anchors = state.anchors.get(part.word - 1, ())
        carries_tense = state.source.is_verb(part.word) and not state.source.is_verb(part.word - 1)
        if (
            carries_tense
            and len(previous_anchors) == 1
            and state.target.pos[previous_anchors[0]] == "VERB"
        ):
            state.add_match([index], previous_anchors)


def match_idiom(state: AlignmentState) -> None:
    """Match the unmatched content of both sides, if it forms one predicate on each."""
    source, target = state.source, state.target
    part_indices = [
        index
        for index in state.list_unmatched_parts(PartKind.CONTENT)
        if source.parts[index].word not in state.anchors
    ]
    tokens = [token for token in state.list_unmatched_targets() if target.is_content[token]]
    verbs = [token for token in tokens if target.pos[token] == "VERB"]
    if not part_indices or len(verbs) != 1 or len(tokens) > _MAX_IDIOM_LENGTH:
        return
    words = range(source.parts[part_indices[0]].word, source.parts[part_indices[-1]].word + 1)
    is_phrase = sum(map(source.is_verb, words)) <= 1 and all(
        token in verbs
        or (target.is_attached_to(token, verbs[0]) and "subj" not in target.deps[token])
        for token in tokens
    )
    if (
        len(words) > _MAX_IDIOM_LENGTH
        or not is_phrase
        or any(word in state.anchors for word in words)
    ):
        return
    # A one-to-one pair could be a mistranslation, so it requires more matched words.
    if len(state.anchors) >= (1 if len(words) + len(tokens) > 2 else 2):
        state.add_match(part_indices, tokens)
