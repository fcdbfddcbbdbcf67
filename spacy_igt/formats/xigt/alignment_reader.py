"""Read Xigt's `bilingual-alignments` tiers, which link translation words to glosses."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Indel
from xigt import Item, Tier, ref
from xigt.errors import XigtError

from ...record.alignment import SIDES
from ...record.igt import IGT
from ...record.leipzig import to_nfc
from ..common.xmlfile import parse_fragment
from .items import AUTO_ATTRIBUTE
from .parsed_igt import ParsedIgt
from .payload import NAME, get_payload

ALIGNMENT_TIER_TYPE = "bilingual-alignments"
# The type of the tier that the writer adds if a record has no items to link to.
TOKEN_TIER_TYPE = "tokens"
_SOURCE_TYPES = ("glosses", "morphemes", "words", TOKEN_TIER_TYPE)


def given_links(record: IGT, translation_words: Sequence[str]) -> list[tuple[int, int]] | None:
    """Return the manual links in the `<igt>` of `record`, or None if it has none.

    Each link is a morpheme index and an index into `translation_words`. They come from the first
    alignment tier that has any. Links that are still marked as guesses are ignored.
    """
    if record.source.format != NAME or record.problem:
        return None
    payload = get_payload(record.source)
    if ALIGNMENT_TIER_TYPE not in payload["raw"]:
        return None
    parsed = ParsedIgt(parse_fragment(payload["raw"]).root, payload["choices"])
    if parsed.record.problem or len(parsed.record.words) != len(record.words):
        return None
    for tier in parsed.tiers:
        try:
            if tier.type == ALIGNMENT_TIER_TYPE and (
                pairs := set(_iter_manual_links(tier, parsed, record, translation_words))
            ):
                return sorted(pairs)
        except XigtError:
            continue  # The tier's references do not resolve.
    return None


def is_guessed_link(attributes: Mapping[str, str]) -> bool:
    """Return whether the link with these `attributes` is unchanged since the aligner wrote it."""
    return attributes.get(AUTO_ATTRIBUTE) == format_link_marker(attributes)


def format_link_marker(attributes: Mapping[str, str]) -> str:
    """Return the `auto` attribute that marks a link with these `attributes` as a guess."""
    return " ".join(attributes.get(side, "") for side in SIDES)


def _iter_manual_links(
    tier: Tier, parsed: ParsedIgt, record: IGT, translation_words: Sequence[str]
) -> Iterator[tuple[int, int]]:
    morpheme_indices = _map_items_to_morphemes(parsed, record)
    word_indices = _map_items_to_translation_words(parsed, translation_words)
    for item in tier:
        if not is_guessed_link(item.attributes):
            item_ids = [
                item_id for side in SIDES for item_id in ref.ids(item.attributes.get(side, ""))
            ]
            for morpheme_index in (
                morpheme_index
                for item_id in item_ids
                for morpheme_index in morpheme_indices.get(item_id, ())
            ):
                yield from (
                    (morpheme_index, word_index)
                    for item_id in item_ids
                    for word_index in word_indices.get(item_id, ())
                )


def _map_items_to_morphemes(parsed: ParsedIgt, record: IGT) -> dict[str, Sequence[int]]:
    """Return the morpheme indices in `record` for the id of each word, morpheme or gloss item."""
    starts = [0, *accumulate(len(word.morphemes) for word in record.words)]
    spans = [range(start, end) for start, end in pairwise(starts)]
    indices_by_id: dict[str, Sequence[int]] = {}
    for items, span in zip(parsed.words, spans, strict=False):
        indices_by_id[items.word.id] = span
        for offset, item in enumerate(items.morphemes):
            indices_by_id[item.id] = (
                span[offset : offset + 1] if len(items.morphemes) == len(span) else span
            )
    forms = [morpheme.form for word in record.words for morpheme in word.morphemes]
    glosses = [morpheme.gloss or "" for word in record.words for morpheme in word.morphemes]
    for tier in parsed.tiers:
        if tier.type not in _SOURCE_TYPES or _is_translation_child(tier):
            continue
        if parsed.words and tier.type != TOKEN_TIER_TYPE:
            for item in tier:
                parent_ids = ref.ids(item.alignment or item.segmentation or "")
                indices_by_id.setdefault(
                    item.id,
                    [
                        index
                        for parent_id in parent_ids
                        for index in indices_by_id.get(parent_id, ())
                    ],
                )
        else:  # The record was read from whole lines.
            indices_by_id |= _map_items_to_tokens(
                tier, glosses if tier.type == "glosses" else forms
            )
    return indices_by_id


def _is_translation_child(tier: Tier) -> bool:
    parent = tier.igt.get(tier.segmentation or tier.alignment or "")
    return parent is not None and parent.type == "translations"


def _map_items_to_translation_words(
    parsed: ParsedIgt, words: Sequence[str]
) -> dict[str, Sequence[int]]:
    translations = parsed.select_tier("translations")
    indices_by_id: dict[str, Sequence[int]] = {}
    for tier in parsed.tiers:
        if translations is not None and translations.id in (tier.segmentation, tier.alignment):
            indices_by_id |= _map_items_to_tokens(tier, words)
    return indices_by_id


def _map_items_to_tokens(items: Sequence[Item], tokens: Sequence[str]) -> dict[str, Sequence[int]]:
    """Return the indices of the `tokens` that share characters with each of `items`, by item id."""
    values = ["".join(to_nfc(item.value()).split()) for item in items]
    tokens = [to_nfc(token) for token in tokens]
    ids_by_offset = [item.id for item, value in zip(items, values, strict=True) for _ in value]
    indices_by_offset = [index for index, token in enumerate(tokens) for _ in token]
    indices_by_id: dict[str, dict[int, None]] = {}
    for block in Indel.opcodes("".join(values), "".join(tokens)).as_matching_blocks():
        for offset in range(block.size):
            indices_by_id.setdefault(ids_by_offset[block.a + offset], {})[
                indices_by_offset[block.b + offset]
            ] = None
    return {item_id: list(indices) for item_id, indices in indices_by_id.items()}
