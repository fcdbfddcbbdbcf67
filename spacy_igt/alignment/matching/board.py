"""The matches of one sentence, and the selection among competing match candidates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from .cues import CASE_ROLES
from .source import PartKind, SourceSide
from .target import TargetSide

# The offset of each neighbouring source word, and the weight of its translation's position.
_NEIGHBOUR_WEIGHTS = ((1, 0.12), (-1, 0.1), (2, 0.05), (-2, 0.04))
_SAME_WORD_BONUS, _SAME_ROLE_BONUS, _DISTANCE_PENALTY = 0.3, 0.1, 0.1


class MatchType(IntEnum):
    """The type of a match. If two matches cannot share a link, the lower value takes precedence."""

    WORD = 0
    AFFIX = 1
    """An affix, such as a case or tense, with the equivalent function word."""
    INFLECTION = 2
    """A gram with the suffix of its host's translation, or with an irregular form."""
    AGREEMENT = 3
    """A person marker with a pronoun that is also matched to a separate source word."""
    PUNCTUATION = 4


class Match(NamedTuple):
    """The indices of source tokens and of the target tokens that translate them."""

    match_type: MatchType
    sources: tuple[int, ...]
    targets: tuple[int, ...]


class MatchCandidate(NamedTuple):
    """A possible match of a gloss part with a target token, both given by index."""

    part: int
    target: int
    score: float
    match_type: MatchType = MatchType.WORD


class AlignmentState:
    """The source and target sides of a sentence, and the matches found so far."""

    def __init__(self, source: SourceSide, target: TargetSide) -> None:
        self.source, self.target = source, target
        self.matches: list[Match] = []
        self.matched_parts: set[int] = set()
        """The indices of the matched gloss parts."""
        self.targets_by_part: dict[int, Sequence[int]] = {}
        """The target tokens of each gloss part that has a WORD match."""
        self.matched_targets: set[int] = set()
        """The indices of the matched target tokens."""
        self.anchors: dict[int, list[int]] = defaultdict(list)
        """For each source word, the target tokens of its WORD matches."""

    def add_match(
        self,
        part_indices: Sequence[int],
        targets: Sequence[int],
        match_type: MatchType = MatchType.WORD,
    ) -> None:
        """Match the gloss parts at `part_indices` with the target tokens `targets`.

        An INFLECTION match leaves both available for other matches.
        """
        parts = [self.source.parts[index] for index in part_indices]
        self.matches.append(Match(match_type, tuple(part.token for part in parts), tuple(targets)))
        if match_type is not MatchType.INFLECTION:
            self.matched_parts.update(part_indices)
            self.matched_targets.update(targets)
        if match_type is MatchType.WORD:
            self.targets_by_part.update(dict.fromkeys(part_indices, tuple(targets)))
            for word in {part.word for part in parts}:
                self.anchors[word] += targets

    def list_unmatched_parts(self, *kinds: PartKind) -> list[int]:
        """Return the indices of the unmatched gloss parts of the given `kinds`."""
        parts = enumerate(self.source.parts)
        return [
            index for index, part in parts if part.kind in kinds and index not in self.matched_parts
        ]

    def list_unmatched_targets(self) -> list[int]:
        """Return the indices of the unmatched target tokens."""
        return [index for index in range(self.target.size) if index not in self.matched_targets]

    def resolve_candidates(self, candidates: Iterable[MatchCandidate]) -> None:
        """Add one-to-one matches from `candidates`.

        Candidates without competitors are added first. Their positions then help to rank the rest.
        """
        remaining = list(candidates)
        for uncontested_only in (True, *[False] * len(remaining)):
            remaining = [
                candidate
                for candidate in remaining
                if candidate.part not in self.matched_parts
                and candidate.target not in self.matched_targets
            ]
            if not remaining:
                return
            by_part, by_target = defaultdict(list), defaultdict(list)
            if not uncontested_only:
                remaining.sort(
                    key=lambda candidate: (
                        -candidate.score - self.score_position(candidate.part, candidate.target)
                    )
                )
            for candidate in remaining:
                by_part[candidate.part].append(candidate)
                by_target[candidate.target].append(candidate)
            for candidate in remaining:
                for_part, for_target = by_part[candidate.part], by_target[candidate.target]
                is_best = for_part[0] is candidate is for_target[0]
                if is_best and not (uncontested_only and len(for_part) + len(for_target) > 2):
                    self.add_match([candidate.part], [candidate.target], candidate.match_type)

    def score_position(self, part_index: int, token: int) -> float:
        """Score how well the target `token` suits the part at `part_index` in position and role."""
        part, target = self.source.parts[part_index], self.target
        score = (
            -_DISTANCE_PENALTY
            * abs(self.estimate_target_position(part_index) - token)
            / target.size
        )
        if any(self.are_adjacent(token, anchor) for anchor in self.anchors.get(part.word, ())):
            score += _SAME_WORD_BONUS
        for offset, weight in _NEIGHBOUR_WEIGHTS:
            anchors = self.anchors.get(part.word + offset, ())
            score += weight * any(target.are_related(token, anchor) for anchor in anchors)
            score += weight / 2 * (token + offset in anchors)
        cases = (CASE_ROLES.get(gram, ()) for gram in self.source.grams_by_word[part.word])
        return score + _SAME_ROLE_BONUS * any(target.deps[token] in roles for roles in cases)

    def are_adjacent(self, token: int, anchor: int) -> bool:
        """Return whether two target tokens are neighbours in the sentence or in its parse."""
        return abs(token - anchor) == 1 or self.target.are_related(token, anchor)

    def estimate_target_position(self, part_index: int) -> float:
        """Return the position of the part at `part_index` if the translation had the source's
        order.
        """
        ratio = (self.source.parts[part_index].word + 0.5) / len(self.source.words)
        return ratio * self.target.size - 0.5
