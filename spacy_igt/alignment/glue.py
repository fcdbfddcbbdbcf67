"""Detaching and reattaching glued tokens (Li et al. 2016, section 5)."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ..record.alignment import GLUE, SIDES, Alignment, Link, Member
from ..record.leipzig import is_punctuation
from ..util.errors import IGTError
from .matching import english

# Maps the position of a glued target token to that of its new head, or to None for no change.
HeadRule = Callable[[Alignment, int], int | None]


def detach(alignment: Alignment) -> Alignment:
    """Return `alignment` with each glued token in its own "not translated, correct" link."""
    links = []
    for link in alignment.links:
        source, target = (
            tuple(member for member in side if not member.is_glued) for side in link[:2]
        )
        if source or target:
            links.append(Link(source, target, link.type))
        for side in SIDES:
            for member in getattr(link, side):
                if member.is_glued:
                    detached = Member(
                        member.position, tuple(tag for tag in member.tags if tag != GLUE)
                    )
                    links.append(
                        Link((detached,), ()) if side == "source" else Link((), (detached,))
                    )
    return replace(alignment, links=tuple(links))


def to_previous(alignment: Alignment, position: int) -> int | None:
    """Return the position of the last content token of the translation before `position`.

    This attaches `of` to `island` in `island of Japan`. Return None if there is no such token, or
    if punctuation other than a quote or a hyphen intervenes.
    """
    return _find_content_token(alignment, range(position - 1, -1, -1))


def to_next(alignment: Alignment, position: int) -> int | None:
    """Return the position of the first content token after `position`, or None as `to_previous`
    does.
    """
    return _find_content_token(alignment, range(position + 1, len(alignment.target)))


def _find_content_token(alignment: Alignment, positions: Iterable[int]) -> int | None:
    for position in positions:
        token = alignment.target[position]
        if is_punctuation(token) and token not in ("'", "’", '"', "”", "“", "-"):
            return None
        if english.is_content_morpheme(token):
            return position
    return None


def reattach(
    alignment: Alignment, words: str | Collection[str] = "of", rule: HeadRule = to_previous
) -> Alignment:
    """Return `alignment` with the glued target tokens that are in `words` moved to new heads.

    Raise IGTError if `alignment` has links but no target tokens.

    words: One word or several, compared without case.
    rule: Takes the alignment and a token's position, and returns its new head's position or None.
    """
    if alignment.links and not alignment.target:
        raise IGTError(
            "Cannot reattach: the alignment has no target tokens. "
            "Put the token files in the directory of the .ma file."
        )
    selected_words = {word.lower() for word in ([words] if isinstance(words, str) else words)}
    target_sides = [list(link.target) for link in alignment.links]
    side_by_position = {member.position: side for side in target_sides for member in side}
    for member, _ in alignment.iter_members("target"):
        if member.is_glued and alignment.target[member.position].lower() in selected_words:
            head = rule(alignment, member.position)
            if head in side_by_position and member in side_by_position[member.position]:
                side_by_position[member.position].remove(member)
                side_by_position[member.position] = side_by_position[head]
                side_by_position[head].append(member)
                side_by_position[head].sort()
    pairs = zip(alignment.links, target_sides, strict=True)
    links = (link._replace(target=tuple(side)) for link, side in pairs if side or link.source)
    return replace(alignment, links=tuple(links))
