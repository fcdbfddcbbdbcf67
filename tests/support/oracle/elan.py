"""The oracle for ELAN documents: annotations by id, with their parents and resolved times."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from lxml import etree

from .values import Value, compare_values, is_generated_tier, split_tokens
from .xml_tree import find_lost_elements

_PHONE_TIER = re.compile(r"ph(@|$)")


class Annotation(NamedTuple):
    tier: str
    text: str
    parent_id: str | None
    previous_id: str | None
    times: tuple | None
    """Start and end in milliseconds, None for an unaligned slot. None for a reference."""
    attributes: tuple
    """Those that are neither ids nor times, such as CVE_REF."""


class Document(NamedTuple):
    sentences: dict
    """The annotations by id, for each top-level annotation's id."""
    defects: set
    skeleton: object
    """The root element without annotations and time slots."""


def compare_files(before, after):
    """Return the file's violations, and a check for each changed tree of annotations."""
    old, new = _parse_document(before), _parse_document(after)
    violations = sorted(new.defects - old.defects) + find_lost_elements(old.skeleton, new.skeleton)
    return violations, [
        partial(_check_sentence, old.sentences.get(root_id, {}), new.sentences.get(root_id, {}))
        for root_id in {**old.sentences, **new.sentences}
        if old.sentences.get(root_id) != new.sentences.get(root_id)
    ]


@lru_cache(2)
def _parse_document(content):
    root = etree.fromstring(content)
    slots = list(root.iter("TIME_SLOT"))
    times = {
        slot.get("TIME_SLOT_ID"): int(time) if (time := slot.get("TIME_VALUE")) else None
        for slot in slots
    }
    defects = {"a time slot id is repeated"} if len(times) < len(slots) else set()
    annotations, slot_ids = {}, {}
    for tier in root.iter("TIER"):
        tier_id = tier.get("TIER_ID")
        for element in tier.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            attributes = dict(element.items())
            annotation_id, span = attributes.pop("ANNOTATION_ID"), None
            if annotation_id in annotations:
                defects.add(f"the id {annotation_id} is repeated")
            if element.tag == "ALIGNABLE_ANNOTATION":
                pair = attributes.pop("TIME_SLOT_REF1"), attributes.pop("TIME_SLOT_REF2")
                slot_ids[annotation_id], span = pair, (times.get(pair[0]), times.get(pair[1]))
                if pair[0] not in times or pair[1] not in times:
                    defects.add(f"{tier_id}: {annotation_id} has a dangling time slot")
            annotations[annotation_id] = Annotation(
                tier_id,
                element[0].text or "",
                attributes.pop("ANNOTATION_REF", None),
                attributes.pop("PREVIOUS_ANNOTATION", None),
                span,
                tuple(sorted(attributes.items())),
            )
    parent_tiers = {tier.get("TIER_ID"): tier.get("PARENT_REF") for tier in root.iter("TIER")}
    _resolve_timed_parents(annotations, slot_ids, parent_tiers)
    defects.update(_find_reference_defects(annotations, parent_tiers))
    defects.update(_find_time_defects(annotations))
    sentences = defaultdict(dict)
    for annotation_id, annotation in annotations.items():
        root_id = [annotation_id, *_list_ancestor_ids(annotation, annotations)][-1]
        sentences[root_id][annotation_id] = annotation
    for element in root.xpath("TIER | TIME_ORDER"):
        del element[:]
    for element in root.xpath("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        element.getparent().remove(element)
    return Document(dict(sentences), defects, root)


def _list_ancestor_ids(annotation, annotations):
    ancestor_ids = []
    while annotation.parent_id in annotations and annotation.parent_id not in ancestor_ids:
        ancestor_ids.append(annotation.parent_id)
        annotation = annotations[annotation.parent_id]
    return ancestor_ids


def _resolve_timed_parents(annotations, slot_ids, parent_tiers):
    """Set the parent of each alignable annotation, by its start time or else by shared slots."""
    starts, id_by_start_slot, id_by_end_slot = defaultdict(list), {}, {}
    for annotation_id, (start_slot, end_slot) in slot_ids.items():
        annotation = annotations[annotation_id]
        id_by_start_slot[annotation.tier, start_slot] = annotation_id
        id_by_end_slot[annotation.tier, end_slot] = annotation_id
        if annotation.times[0] is not None:
            starts[annotation.tier].append((annotation.times[0], annotation_id))
    for tier_starts in starts.values():
        tier_starts.sort()
    for annotation_id in slot_ids:
        annotation = annotations[annotation_id]
        parent_tier, sibling_id, parent_id = parent_tiers[annotation.tier], annotation_id, None
        for _ in slot_ids if parent_tier else ():  # The bound ends a cycle of slots.
            start_slot, start = slot_ids[sibling_id][0], annotations[sibling_id].times[0]
            parent_id = id_by_start_slot.get((parent_tier, start_slot))
            if parent_id is None and start is not None:
                index = bisect_right(starts[parent_tier], start, key=lambda entry: entry[0])
                parent_id = starts[parent_tier][index - 1][1] if index else None
            sibling_id = id_by_end_slot.get((annotation.tier, start_slot))
            if parent_id or start is not None or sibling_id is None:
                break
        annotations[annotation_id] = annotation._replace(parent_id=parent_id)


def _find_reference_defects(annotations, parent_tiers):
    positions = Counter()
    for annotation_id, annotation in annotations.items():
        tier, parent = annotation.tier, annotations.get(annotation.parent_id)
        if (parent and parent.tier) != parent_tiers[tier]:
            yield f"{tier}: {annotation_id} has no parent on the tier {parent_tiers[tier]}"
        if annotation.previous_id:
            previous = annotations.get(annotation.previous_id)
            if not previous or (previous.tier, previous.parent_id) != (tier, annotation.parent_id):
                yield f"{tier}: PREVIOUS_ANNOTATION of {annotation_id} is not a sibling"
        if annotation.times is None:
            positions[tier, annotation.parent_id, annotation.previous_id] += 1
    for (tier, parent_id, _), count in positions.items():
        if count > 1:
            yield f"{tier}: children of {parent_id} share a position"


def _find_time_defects(annotations):
    spans = defaultdict(list)
    for annotation_id, annotation in annotations.items():
        if annotation.times is None or None in annotation.times:
            continue
        (start, end), parent = annotation.times, annotations.get(annotation.parent_id)
        spans[annotation.tier].append((start, end, annotation_id))
        if start >= end:
            yield f"{annotation.tier}: {annotation_id} has no duration"
        if parent and parent.times and parent.times[1] is not None and end > parent.times[1]:
            yield f"{annotation.tier}: {annotation_id} ends after its parent"
    for tier, tier_spans in spans.items():
        for (_, end, _), (start, _, annotation_id) in pairwise(sorted(tier_spans)):
            if start < end:
                yield f"{tier}: {annotation_id} overlaps the previous annotation"


def _list_preceding_ids(annotation, annotations):
    preceding_ids = []
    while annotation.previous_id in annotations and annotation.previous_id not in preceding_ids:
        preceding_ids.append(annotation.previous_id)
        annotation = annotations[annotation.previous_id]
    return preceding_ids


def _check_sentence(old_annotations, new_annotations, scope):
    old_values, new_values = (
        [Value(annotation.tier, annotation.text) for annotation in annotations.values()]
        for annotations in (old_annotations, new_annotations)
    )
    violations = compare_values(old_values, new_values, scope)
    named_tokens = scope.count_tokens("removed", "changed_morphs", "moved").keys()
    word_tokens = scope.count_tokens("changed_words").keys()
    edited_tokens = scope.count_tokens("edited_words").keys()
    changed_words = set(map(split_tokens, scope.changed_words))

    def is_named(annotation):
        """Return whether the edit may replace, re-time or delete `annotation` itself."""
        tokens = split_tokens(annotation.text)
        if _PHONE_TIER.match(annotation.tier) or annotation.parent_id is None:
            return False
        if not tokens:
            parent = old_annotations[annotation.parent_id]
            parent_tokens = split_tokens(parent.text)
            return not parent_tokens or not edited_tokens.isdisjoint(parent_tokens)
        is_part_of_word = len(tokens) > 1 or annotation.times is None
        return (
            not named_tokens.isdisjoint(tokens)
            or tokens in changed_words
            or (is_part_of_word and word_tokens >= set(tokens))
        )

    def is_replaced(annotation_id):
        """Return whether the annotation is named, and is no longer exactly as it was."""
        old, new = old_annotations[annotation_id], new_annotations.get(annotation_id)
        return is_named(old) and (new is None or (new.text, new.times) != (old.text, old.times))

    def is_merged_morph(annotation_id):
        """Return whether the annotation is gone, and its named form was on a child tier."""
        children = (key for key, old in old_annotations.items() if old.parent_id == annotation_id)
        return annotation_id not in new_annotations and any(map(is_replaced, children))

    for annotation_id, old in old_annotations.items():
        new = new_annotations.get(annotation_id)
        if new == old or is_generated_tier(old.tier) or is_named(old):
            continue
        label = f"{old.tier}: {annotation_id} ({old.text!r})"
        may_move = any(map(is_replaced, _list_ancestor_ids(old, old_annotations)))
        if new is None:
            # A reference may be combined with another, which `compare_values` has checked.
            hosts = [annotation_id, *_list_ancestor_ids(old, old_annotations)]
            is_merged = may_move or any(map(is_merged_morph, hosts))
            if old.times or not (is_merged or old.tier.startswith("former")):
                violations.append(f"{label} is deleted, or is in another sentence")
            continue
        if new.times != old.times:
            violations.append(f"{label} is re-timed from {old.times} to {new.times}")
        if new.parent_id not in old_annotations and old.parent_id:  # The parent was split.
            may_move = may_move or is_named(old_annotations[old.parent_id])
        if new.tier != old.tier or (new.parent_id != old.parent_id and not may_move):
            violations.append(f"{label} moved from {old.parent_id} to {new.parent_id}")
        if new.attributes != old.attributes and new.text == old.text:
            violations.append(f"{label} lost the attributes {old.attributes}")
        old_preceding_ids = _list_preceding_ids(old, old_annotations)
        for preceding_id in _list_preceding_ids(new, new_annotations):
            sibling = old_annotations.get(preceding_id)
            is_old_sibling = sibling and sibling.parent_id == old.parent_id
            if is_old_sibling and preceding_id not in old_preceding_ids and not is_named(sibling):
                violations.append(f"{label} now follows {preceding_id}")
    return violations
