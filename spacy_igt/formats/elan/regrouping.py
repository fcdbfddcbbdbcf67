"""Merge, split, insert and remove the annotations of words or morphs, keeping their dependants."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...record.leipzig import SEPARATORS, to_nfc, to_single_form
from ...record.sequence_diff import FormMatch, Run, diff_spellings, match_forms
from ...record.status import AnnotationStatus
from ..common.cells.marks import parse_value_status
from ..common.placeholders import PAUSE, is_non_speech
from .boundaries import Interval, compute_intervals, list_aligned_children
from .details import classify_detail_tier
from .document import ASSOCIATION, TIME_SUBDIVISION, Annotation, Document
from .sentence import read_marker
from .tiers import MARKER_TYPE, Layout

_JOINER_AT_SEPARATOR = re.compile(f"\0(?=[{SEPARATORS}])|(?<=[{SEPARATORS}])\0")

Groups = dict[Annotation, list[Annotation]]
"""In order, each resulting annotation with the old ones that were merged into it."""


def get_form_key(form: str) -> str:
    """Return `form` as it is compared: as one morpheme, without affix delimiters."""
    return to_nfc(to_single_form(form.strip().strip(SEPARATORS)) or form)


class Regrouper:
    """Changes the structure of one sentence. The caller then writes its forms and glosses."""

    def __init__(self, document: Document, layout: Layout) -> None:
        self._document, self._layout = document, layout
        self._written_tiers = {layout.word, layout.morpheme, layout.gloss}

    def regroup(
        self,
        units: Sequence[Annotation],
        old_forms: Sequence[str],
        new_forms: Sequence[str],
        morphs: Sequence[Sequence[Annotation]] = (),
    ) -> Groups:
        """Turn `units`, which are consecutive but for placeholders, into one for each new form.

        `morphs`, if given, are the existing annotations that belong under each new form.
        """
        old_keys, new_keys = (list(map(get_form_key, side)) for side in (old_forms, new_forms))
        if old_keys == new_keys and not morphs:
            return {unit: [unit] for unit in units}
        runs, matches = diff_spellings(old_keys, new_keys), match_forms(old_keys, new_keys)
        intervals: list[Interval] = []
        if units[0].slots:
            self._align_siblings(units[0])
            if morphs and morphs[0][0].slots:
                intervals = self._enclose_morphs(units, morphs)
            else:
                intervals = compute_intervals(self._document, units, old_keys, new_keys, runs)
        groups = self._create_groups(units, matches, runs)
        old_spans = {unit: self._document.get_span(unit) for unit in units}
        if intervals:
            self._retime_groups(groups, matches, intervals, units)
        if morphs:
            self._distribute_morphs(units, list(groups), morphs)
        for survivor, group in groups.items():
            if len(group) > 1:
                self.merge(group, survivor)
        for survivor in groups if intervals else ():
            if old_spans.get(survivor) != self._document.get_span(survivor) or groups[survivor][1:]:
                self._fit_children(survivor)
        return groups

    def merge(self, group: Sequence[Annotation], survivor: Annotation) -> None:
        """Move the values and symbolic dependants of `group` to its member `survivor`."""
        document, layout = self._document, self._layout
        for tier in survivor.tier.children:
            children = [child for member in group for child in member.children.get(tier, ())]
            if tier.type == MARKER_TYPE or all(child.parent is survivor for child in children):
                continue
            is_gloss_of_unit = tier is layout.gloss and layout.unit in tier.lineage
            if tier.is_aligned or not (tier.constraint == ASSOCIATION or is_gloss_of_unit):
                document.set_children(survivor, tier, children)
                continue
            retained = survivor.children.get(tier) or children[:1]
            merged = [child for child in children if child not in retained[1:]]
            if retained[0].parent is not survivor and tier in self._written_tiers:
                retained[0].value = ""
            document.set_children(survivor, tier, retained)
            if len(merged) > 1:
                self.merge(merged, retained[0])
        self._merge_values(group, survivor)
        for member in group:
            if member is not survivor:
                document.successor_ids[member.id] = survivor.id
                document.remove(member)

    def _merge_values(self, group: Sequence[Annotation], survivor: Annotation) -> None:
        """Join the manual values of `group`, unless the caller writes that tier."""
        tier, superseded = survivor.tier, self._document.superseded
        others = [member.value for member in group if member is not survivor]
        if tier in self._written_tiers or all(map(is_non_speech, filter(None, others))):
            superseded += filter(_is_disposable, others)
            return
        values: list[str] = []
        for member in group:
            is_guess = (
                parse_value_status(member.value, read_marker([member])) > AnnotationStatus.AMBIGUOUS
            )
            if is_guess or _is_disposable(member.value):
                superseded.append(member.value)
            elif member.value != PAUSE:
                values.append(member.value)
        for marker in [a for a in survivor.iter_descendants() if a.tier.type == MARKER_TYPE]:
            if marker.parent is survivor:
                self._document.remove(marker)
        detail_tier = classify_detail_tier(tier.id)
        is_of_morph = self._layout.by_morph and self._layout.unit in tier.lineage
        joiner = "." if is_of_morph or (detail_tier and detail_tier.kind == "msa") else " "
        joined = "\0".join(filter(None, values))
        survivor.value = _JOINER_AT_SEPARATOR.sub("", joined).replace("\0", joiner)

    def _create_groups(
        self, units: Sequence[Annotation], matches: Sequence[FormMatch], runs: Sequence[Run]
    ) -> Groups:
        """Return the groups of `matches`, inserting an annotation for each added form."""
        groups: Groups = {}
        for run in runs:
            for index in run.new:
                match = matches[index]
                if match.primary_index is not None:
                    groups[units[match.primary_index]] = [units[i] for i in match.old_indices]
                    continue
                is_before = index == run.new.start and (bool(run.old) or not groups)
                neighbour = units[run.old.start] if is_before else next(reversed(groups))
                assert neighbour.parent is not None
                added = self._document.create_annotation(neighbour.tier)
                siblings = list(neighbour.parent.children[added.tier])
                siblings.insert(siblings.index(neighbour) + (not is_before), added)
                self._document.set_children(neighbour.parent, added.tier, siblings)
                groups[added] = []
        return groups

    def _align_siblings(self, unit: Annotation) -> None:
        """Give the unaligned slots beside `unit` their estimated times, if a tier relies on them.

        Another number of units would change the estimates, and so the parents of its annotations.
        """
        timeline = self._document.timeline
        if not (unit.parent and unit.tier.needs_aligned_slots):
            return
        siblings = unit.parent.children[unit.tier]
        unaligned = {slot for a in siblings for slot in a.slots} - timeline.aligned_times.keys()
        timeline.aligned_times.update({slot: timeline.get_time(slot) for slot in unaligned})
        for tier in self._document.tiers.values() if unaligned else ():
            users = (a for a in tier.annotations if not unaligned.isdisjoint(a.slots))
            self._document.superseded += (annotation.value for annotation in users)

    def _enclose_morphs(
        self, words: Sequence[Annotation], morphs: Sequence[Sequence[Annotation]]
    ) -> list[Interval]:
        """Return an interval around each list of `morphs`. Together they span `words`."""
        document, tier = self._document, words[0].tier
        slots = [words[0].slots[0]]
        for left, right in ((before[-1], after[0]) for before, after in pairwise(morphs)):
            left_end, right_start = document.get_span(left)[1], document.get_span(right)[0]
            for old_left, old_right in pairwise(words):
                old_end, old_start = document.get_span(old_left)[1], document.get_span(old_right)[0]
                if left_end <= old_end <= old_start <= right_start:
                    slots += [old_left.slots[1], old_right.slots[0]]
                    break
            else:
                slot = right.slots[0]
                if tier.needs_aligned_slots and slot not in document.timeline.aligned_times:
                    slot = document.add_slot(tier, right_start, (left.slots[0], right.slots[1]))
                slots += [slot, slot]
        slots.append(words[-1].slots[1])
        return list(zip(slots[::2], slots[1::2], strict=True))

    def _retime_groups(
        self,
        groups: Groups,
        matches: Sequence[FormMatch],
        intervals: Sequence[Interval],
        units: Sequence[Annotation],
    ) -> None:
        """Set the intervals, and assign time-aligned dependants and covered placeholders."""
        document, tier = self._document, units[0].tier
        siblings = [a for a in tier.annotations if a.slots and not a.is_removed]
        starts = {annotation: document.get_span(annotation)[0] for annotation in siblings}
        old_units = list(units)
        for (survivor, group), match, interval in zip(
            groups.items(), matches, intervals, strict=True
        ):
            if interval != survivor.slots and tier not in self._written_tiers:
                document.superseded += (member.value for member in group)
            elif interval != survivor.slots and match.is_unchanged:
                document.superseded.append(survivor.value)
            document.set_interval(survivor, interval)
            start, end = document.get_span(survivor)
            if covered := [a for a in siblings if a not in units and start <= starts[a] < end]:
                document.superseded += (a.value for a in covered if not is_non_speech(a.value))
                group[:] = sorted(
                    dict.fromkeys([*group, *covered, survivor]), key=lambda a: starts.get(a, start)
                )
                old_units += covered
        survivors = list(groups)
        for child in [child for unit in old_units for child in list_aligned_children(unit)]:
            parent = min(survivors, key=lambda unit: self._measure_distance(child, unit))
            if parent is not child.parent:
                children = [*parent.children.get(child.tier, ()), child]
                document.set_children(parent, child.tier, sorted(children, key=document.get_span))

    def _measure_distance(self, child: Annotation, unit: Annotation) -> float:
        """Return how far the middle of `child` is outside `unit`. It is negative inside."""
        middle, (start, end) = (
            sum(self._document.get_span(child)) / 2,
            self._document.get_span(unit),
        )
        return max(start - middle, middle - end)

    def _distribute_morphs(
        self,
        old_words: Sequence[Annotation],
        new_words: Sequence[Annotation],
        morphs: Sequence[Sequence[Annotation]],
    ) -> None:
        """Put each list of `morphs` under its new word. A placeholder follows the morph before."""
        tier = morphs[0][0].tier
        if tier.is_aligned or tier.parent is None:
            return  # `_retime_groups` has assigned them by time.
        owners = {
            morph: word for word, group in zip(new_words, morphs, strict=True) for morph in group
        }
        children: dict[Annotation, list[Annotation]] = {word: [] for word in new_words}
        owner = new_words[0]
        for morph in [morph for word in old_words for morph in word.find_related(tier)]:
            owner = owners.get(morph, owner)
            children[owner].append(morph)
        for word, word_morphs in children.items():
            self._document.set_children(
                self._document.ensure_annotation(word, tier.parent), tier, word_morphs
            )

    def _fit_children(self, parent: Annotation) -> None:
        """Re-time the children of `parent` as far as their tiers' constraints require."""
        document = self._document
        start, end = document.get_span(parent)
        for tier, children in parent.children.items():
            for index, child in enumerate(children if tier.is_aligned else ()):
                child_start, child_end = document.get_span(child)
                first, last = child.slots
                if tier.constraint == TIME_SUBDIVISION:
                    first = first if index else parent.slots[0]
                    last = (children[index + 1].slots[0] if children[index + 1 :] else None) or (
                        parent.slots[1]
                    )
                else:
                    first = parent.slots[0] if child_start < start else first
                    last = parent.slots[1] if child_end > end else last
                if (first, last) != child.slots:
                    self._retime_child(child, (first, last))

    def _retime_child(self, child: Annotation, interval: Interval) -> None:
        """Shortening a measured dependant is left for the conservation check to report."""
        document, tier = self._document, child.tier
        old_start, old_end = map(document.timeline.aligned_times.get, child.slots)
        document.set_interval(child, interval)
        start, end = document.get_span(child)
        is_shortened = (old_start is not None and start > old_start) or (
            old_end is not None and end < old_end
        )
        is_retimed = (old_start, old_end) != tuple(
            map(document.timeline.aligned_times.get, interval)
        )
        if is_retimed and (not is_shortened or tier.is_reparented or tier in self._written_tiers):
            document.superseded.append(child.value)
        self._fit_children(child)


def _is_disposable(value: str) -> bool:
    """Return whether `value` is a mere placeholder. The conservation check reports a lost pause."""
    return is_non_speech(value) and value != PAUSE


def has_dependants(annotation: Annotation) -> bool:
    """Return whether `annotation` or a descendant has a manual value."""
    return any(
        member.value
        and member.tier.type != MARKER_TYPE
        and parse_value_status(member.value, read_marker([member])) <= AnnotationStatus.AMBIGUOUS
        for member in (annotation, *annotation.iter_descendants())
    )
