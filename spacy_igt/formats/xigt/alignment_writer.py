"""Add an alignment to an `<igt>`, as a `bilingual-alignments` tier like INTENT's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby

from ...record.alignment import Alignment
from ...record.igt import IGT
from ...record.leipzig import is_punctuation
from ..common.xmlfile import Element, parse_fragment, render_element
from .alignment_reader import ALIGNMENT_TIER_TYPE, TOKEN_TIER_TYPE, is_guessed_link
from .items import AUTO_ATTRIBUTE
from .parsed_igt import ParsedIgt

ALIGNMENT_KEY = "alignment"


def with_alignment(record: IGT, alignment: Alignment) -> IGT:
    """Return a copy of `record` whose payload has `alignment`, for the Xigt writer to add."""
    payload = {**record.source.payload, ALIGNMENT_KEY: alignment.to_dict()}
    return replace(record, source=replace(record.source, payload=payload))


def add_alignment_tiers(
    raw: str, requested_ids: Mapping[str, str], alignment: Alignment, translation: str | None
) -> str:
    """Return the `<igt>` markup `raw` with `alignment`, which replaces that of an earlier run."""
    if not alignment.token_pairs():
        return raw
    file = parse_fragment(_remove_replaceable_tiers(raw))
    parsed = ParsedIgt(file.root, requested_ids)
    tier_ids = _iter_unused_tier_ids(
        {element.get("id") or "" for element in file.root.iter("{*}*")}
    )
    tiers: list[str] = []
    source_tier_id, gloss_refs = _ensure_source_tier(parsed, alignment, tier_ids, tiers)
    translation_tier_id, word_refs = _add_translation_word_tier(
        parsed, alignment, translation or "", tier_ids, tiers
    )
    tier_id = next(tier_ids)
    items: list[str] = []
    for link in alignment.links:
        source = ",".join(word_refs[position] for position in link.get_positions("target"))
        refs = (gloss_refs[position] for position in link.get_positions("source"))
        target = ",".join(dict.fromkeys(filter(None, refs)))
        if source and target:
            item_id, marker = f"{tier_id}.{len(items) + 1}", f"{source} {target}"
            items.append(
                render_element("item", id=item_id, source=source, target=target, auto=marker)
            )
    attributes = {
        "source": translation_tier_id,
        "target": source_tier_id,
        AUTO_ATTRIBUTE: str(len(items)),
    }
    tiers.append(render_element("tier", items, id=tier_id, type=ALIGNMENT_TIER_TYPE, **attributes))
    file.append_child(file.root, "\n".join(tiers))
    return file.render_edited_text()


def _iter_unused_tier_ids(existing_ids: set[str]) -> Iterator[str]:
    used_prefixes = {existing_id.partition(".")[0] for existing_id in existing_ids}
    return (tier_id for number in count(1) if (tier_id := f"al{number}") not in used_prefixes)


def list_replaceable_values(raw: str) -> list[str]:
    """Return the types and item texts of the tiers in `raw` that `add_alignment_tiers` replaces."""
    tiers = _find_replaceable_tiers(parse_fragment(raw).root)
    texts = [item.text or "" for tier in tiers for item in tier.iterfind("{*}item")]
    return [*texts, *(tier.get("type", "") for tier in tiers)]


def _remove_replaceable_tiers(raw: str) -> str:
    file = parse_fragment(raw)
    for tier in _find_replaceable_tiers(file.root):
        file.remove(tier)
    return file.render_edited_text()


def _find_replaceable_tiers(igt: Element) -> list[Element]:
    """Return the tiers that an earlier run wrote, unless their links were edited manually."""
    tiers = igt.findall("{*}tier")
    stale_tiers = [
        tier
        for tier in tiers
        if tier.get("type") == ALIGNMENT_TIER_TYPE and _has_only_guessed_links(tier)
    ]
    linked_ids = {tier.get(side) for tier in stale_tiers for side in ("source", "target")}
    other_tiers = [tier for tier in tiers if tier not in stale_tiers]
    referenced_ids = {
        value for tier in other_tiers for name, value in tier.attrib.items() if name != "id"
    }
    return [
        tier
        for tier in tiers
        if tier in stale_tiers
        or (
            tier.get("id") in linked_ids - referenced_ids
            and tier.get(AUTO_ATTRIBUTE) == ALIGNMENT_TIER_TYPE
        )
    ]


def is_generated_tier(tier: Element) -> bool:
    """Return whether `add_alignment_tiers` wrote `tier`, and it has no manually edited link."""
    return tier.get(AUTO_ATTRIBUTE) == ALIGNMENT_TIER_TYPE or (
        tier.get("type") == ALIGNMENT_TIER_TYPE and _has_only_guessed_links(tier)
    )


def _has_only_guessed_links(tier: Element) -> bool:
    items = tier.findall("{*}item")
    return tier.get(AUTO_ATTRIBUTE) == str(len(items)) and all(
        is_guessed_link(item.attrib) for item in items
    )


def _ensure_source_tier(
    parsed: ParsedIgt, alignment: Alignment, tier_ids: Iterator[str], tiers: list[str]
) -> tuple[str, Sequence[str]]:
    """Return the id of the tier that has the source tokens, and a reference for each token.

    It is the most specific tier of `parsed` that has every token. If there is none, the markup of a
    new tier, with the next of `tier_ids`, is appended to `tiers`.
    """
    if alignment.level == "word":
        candidates = [[[items.word] for items in parsed.words]]
        group_indices: Sequence[int | None] = range(len(alignment.source))
    else:
        glosses, morphemes = [], []
        words = parsed.record.words if parsed.words else ()
        for items, word in zip(parsed.words, words, strict=True):
            has_same_count = len(items.morphemes) == len(word.morphemes)
            glosses += items.glosses if has_same_count else [[]] * len(word.morphemes)
            morphemes += (
                [[morpheme] for morpheme in items.morphemes]
                if has_same_count
                else [[]] * len(word.morphemes)
            )
        candidates, group_indices = [glosses, morphemes], alignment.source_morpheme_indices
    group_count = max(
        (group_index + 1 for group_index in group_indices if group_index is not None), default=0
    )
    for groups in (
        candidate for candidate in candidates if len(candidate) == group_count and any(candidate)
    ):
        token_items = [
            [] if group_index is None else groups[group_index] for group_index in group_indices
        ]
        if all(
            items or is_punctuation(token)
            for items, token in zip(token_items, alignment.source, strict=True)
        ):
            tier = next(items[0].tier for items in groups if items)
            return tier.id, [",".join(item.id for item in items) for items in token_items]
    tier_id = next(tier_ids)
    item_ids = [f"{tier_id}.{number}" for number in range(1, len(alignment.source) + 1)]
    tokens = [
        render_element("item", text, id=item_id)
        for item_id, text in zip(item_ids, alignment.source, strict=True)
    ]
    tiers.append(
        render_element("tier", tokens, id=tier_id, type=TOKEN_TIER_TYPE, auto=ALIGNMENT_TIER_TYPE)
    )
    return tier_id, item_ids


def _add_translation_word_tier(
    parsed: ParsedIgt,
    alignment: Alignment,
    translation: str,
    tier_ids: Iterator[str],
    tiers: list[str],
) -> tuple[str, Sequence[str]]:
    """Append a tier of translation words to `tiers`. Return its id and each token's reference."""
    if translation_items := parsed.list_line_items("translations"):
        parent_id, parent_reference = (
            translation_items[0].tier.id,
            ",".join(item.id for item in translation_items),
        )
    else:  # Without a translation as its parent, the tier would be read as the source words.
        parent_id = next(tier_ids)
        parent_reference = f"{parent_id}.1"
        tiers.append(
            render_element(
                "tier",
                [render_element("item", translation, id=parent_reference)],
                id=parent_id,
                type="translations",
            )
        )
    tier_id, items, refs = next(tier_ids), [], []
    word_indices = alignment.target_token_indices or range(len(alignment.target))
    for word_index, group in groupby(range(len(word_indices)), word_indices.__getitem__):
        item_id, word = f"{tier_id}.{word_index + 1}", ""
        tokens = [alignment.target[position] for position in group]
        for token in tokens:
            refs.append(f"{item_id}[{len(word)}:{len(word + token)}]" if tokens[1:] else item_id)
            word += token
        items.append(render_element("item", word, id=item_id, segmentation=parent_reference))
    tiers.append(
        render_element(
            "tier",
            items,
            id=tier_id,
            type="words",
            segmentation=parent_id,
            auto=ALIGNMENT_TIER_TYPE,
        )
    )
    return tier_id, refs
