"""Assembly of a sentence's matches into links that contain every token exactly once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from ...record.alignment import CORRECT, GLUE, INCORRECT, Alignment, Link, Member
from .attachment import Attachment, find_source_attachments, find_target_attachment
from .board import AlignmentState, MatchType
from .source import PartKind
from .target import TargetSide

_SOURCE, _TARGET = 0, 1


@dataclass(eq=False)
class _MutableLink:
    sides: tuple[list[Member], list[Member]] = field(default_factory=lambda: ([], []))
    type: str = CORRECT


class _LinkBuilder:
    """Accumulates links. `side` is _SOURCE or _TARGET, and a token is given by its index."""

    def __init__(self) -> None:
        self._links: list[_MutableLink] = []
        self.link_by_token: tuple[dict[int, _MutableLink], dict[int, _MutableLink]] = ({}, {})

    def link_tokens(self, sources: Iterable[int], targets: Iterable[int]) -> None:
        """Link `sources` with `targets`, unless that would also connect unrelated tokens."""
        tokens = set(sources), set(targets)
        links = {self.link_by_token[side].get(token) for side in (0, 1) for token in tokens[side]}
        link, *other_links = [existing for existing in links if existing] or [
            self._create_link(CORRECT)
        ]
        linked = [{member.position for member in side} for side in link.sides]
        added = [tokens[side] - linked[side] for side in (0, 1)]
        if not other_links and all(
            linked[1 - side] <= tokens[1 - side] for side in (0, 1) if added[side]
        ):
            for side in (0, 1):
                for token in added[side]:
                    self._add_member(link, side, Member(token))

    def attach_glued(self, side: int, token: int, link: _MutableLink | None) -> None:
        """Add `token` to `link` as glued, unless `link` is None or `token` is already linked."""
        if link and token not in self.link_by_token[side]:
            self._add_member(link, side, Member(token, (GLUE,)))

    def attach_remaining(self, side: int, attachments: Sequence[Attachment]) -> None:
        """Glue each unlinked token of `side` to its head, or give it a "not translated" link.

        attachments: One for each token. A cycle of heads is broken by a correct one-sided link.
        """
        link_by_token = self.link_by_token[side]
        for start in range(len(attachments)):
            dependents: dict[int, None] = {}
            token = start
            while token not in link_by_token:
                attachment = attachments[token]
                if isinstance(attachment, str) or token in dependents:
                    link_type = attachment if isinstance(attachment, str) else CORRECT
                    self._add_member(self._create_link(link_type), side, Member(token))
                else:
                    dependents[token], token = None, attachment
            for dependent in dependents:
                self.attach_glued(side, dependent, link_by_token[token])

    def build_links(self) -> tuple[Link, ...]:
        """Return the links in source order, followed by those that have only target tokens."""
        links = (
            Link(tuple(sorted(entry.sides[0])), tuple(sorted(entry.sides[1])), entry.type)
            for entry in self._links
        )
        return tuple(sorted(links, key=lambda link: (not link.source, link)))

    def _create_link(self, link_type: str) -> _MutableLink:
        self._links.append(_MutableLink(type=link_type))
        return self._links[-1]

    def _add_member(self, link: _MutableLink, side: int, member: Member) -> None:
        link.sides[side].append(member)
        self.link_by_token[side][member.position] = link


def build_morpheme_alignment(state: AlignmentState) -> Alignment:
    """Build the morpheme-level alignment of `state`, splitting target tokens at inflections."""
    source, target, links = state.source, state.target, _LinkBuilder()
    token_morphemes = [target.split_inflection(token) for token in range(target.size)]
    spans = [range(*ends) for ends in pairwise(accumulate(map(len, token_morphemes), initial=0))]
    for match in sorted(state.matches, key=lambda match: match.match_type):
        part = -1 if match.match_type is MatchType.INFLECTION else 0
        links.link_tokens(match.sources, [spans[token][part] for token in match.targets])
    attachments: list[Attachment] = []
    for token, span in enumerate(spans):
        attachment = (
            CORRECT
            if span[0] in links.link_by_token[_TARGET]
            else find_target_attachment(target, token)
        )
        attachments += [
            attachment if isinstance(attachment, str) else spans[attachment][0],
            *[span[0]] * (len(span) - 1),
        ]
    links.attach_remaining(_TARGET, attachments)
    links.attach_remaining(
        _SOURCE, find_source_attachments(source, set(links.link_by_token[_SOURCE]))
    )
    return Alignment(
        links.build_links(),
        tuple(token.text for token in source.tokens),
        tuple(morpheme for morphemes in token_morphemes for morpheme in morphemes),
        source_morpheme_indices=tuple(token.morpheme for token in source.tokens),
        target_token_indices=tuple(
            token for token, morphemes in enumerate(token_morphemes) for _ in morphemes
        ),
    )


def build_word_alignment(state: AlignmentState) -> Alignment:
    """Build the alignment of the whitespace-separated words in `state`.

    A function word that matches only an affix has no source word of its own, so it is glued.
    """
    source, target, links = state.source, state.target, _LinkBuilder()
    spans = [list(span) for _, span in groupby(range(target.size), target.word_indices.__getitem__)]
    is_punctuation = [all(target.is_punctuation[token] for token in span) for span in spans]
    for match in sorted(state.matches, key=lambda match: match.match_type):
        sources = [source.tokens[token].word for token in match.sources]
        targets = [target.word_indices[token] for token in match.targets]
        if match.match_type is MatchType.PUNCTUATION:
            if source.words[sources[0]].punctuation and is_punctuation[targets[0]]:
                links.link_tokens(sources, targets)
        elif match.match_type is MatchType.AFFIX:
            links.attach_glued(_TARGET, targets[0], links.link_by_token[_SOURCE].get(sources[0]))
        elif match.match_type is not MatchType.INFLECTION:
            links.link_tokens(sources, targets)
    links.attach_remaining(_TARGET, [_find_word_attachment(target, span) for span in spans])
    content = {part.word for part in source.parts if part.kind is PartKind.CONTENT}
    attachments = [INCORRECT if word in content else CORRECT for word in range(len(source.words))]
    links.attach_remaining(_SOURCE, attachments)
    return Alignment(
        links.build_links(),
        tuple(word.form for word in source.words),
        tuple("".join(target.texts[token] for token in span) for span in spans),
        level="word",
    )


def _find_word_attachment(target: TargetSide, span: Sequence[int]) -> Attachment:
    """Combine the attachments of the tokens in `span`, one target word, into that of the word."""
    attachments = [find_target_attachment(target, token) for token in span]
    heads = (
        target.word_indices[attachment]
        for attachment in attachments
        if isinstance(attachment, int) and attachment not in span
    )
    return INCORRECT if INCORRECT in attachments else next(heads, CORRECT)
