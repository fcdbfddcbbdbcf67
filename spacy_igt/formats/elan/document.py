"""An editable model of an ELAN document, as trees of tiers and annotations."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ...util.errors import FormatError
from ..common.placeholders import is_filler
from ..common.xmlfile import Element, XMLFile, get_element_text
from .identifiers import IdAllocator
from .timeline import Timeline, divide_interval

ASSOCIATION = "Symbolic_Association"
SUBDIVISION = "Symbolic_Subdivision"
TIME_SUBDIVISION = "Time_Subdivision"
ROOT = "ANNOTATION_DOCUMENT"
MAX_TIERS = 1000
MAX_TIER_DEPTH = 64
SLOT_REFS = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
PREVIOUS = "PREVIOUS_ANNOTATION"


@dataclass(eq=False, repr=False)
class Tier:
    """A tier, with its parent, child tiers and annotations."""

    id: str
    type: str
    constraint: str | None = None
    parent: "Tier | None" = None
    participant: str = ""
    element: Element | None = None
    """None for a tier that is written only once it has an annotation."""
    is_written_empty: bool = False
    """Whether it is written even without an annotation."""
    is_reparented: bool = False
    """Whether it is independent in the file, and linked to its parent only by time."""
    is_paired: bool = False
    """Whether it is used one to one with its parent, though its type allows more."""
    children: list["Tier"] = field(default_factory=list)
    annotations: list["Annotation"] = field(default_factory=list)

    @property
    def lineage(self) -> list["Tier"]:
        """The tiers from the root down to this one, inclusive."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def level(self) -> "Tier":
        """The nearest tier, starting at this one, that is not one to one with its parent."""
        is_paired = self.constraint == ASSOCIATION or self.is_reparented or self.is_paired
        return self.parent.level if self.parent and is_paired else self

    @property
    def is_aligned(self) -> bool:
        """Whether its annotations have time slots."""
        return self.constraint not in (ASSOCIATION, SUBDIVISION)

    @property
    def needs_aligned_slots(self) -> bool:
        """Whether it or a tier below it has times but is not a time subdivision."""
        if self.constraint == TIME_SUBDIVISION:
            return any(child.needs_aligned_slots for child in self.children)
        return self.is_aligned

    @property
    def speaker(self) -> str:
        """The speaker in its name, as in `tx@Ana`, or else its participant."""
        return self.id.partition("@")[2] or self.participant

    @property
    def language(self) -> str | None:
        """Its language code, if the file declares one."""
        return None if self.element is None else self.element.get("LANG_REF")

    @cached_property
    def values(self) -> list[str]:
        """The values of its annotations, without empty and filler values."""
        return [
            annotation.value for annotation in self.annotations if not is_filler(annotation.value)
        ]


@dataclass(eq=False, repr=False, slots=True)
class Annotation:
    """One value on a tier, with the annotations that depend on it."""

    id: str
    tier: Tier
    value: str
    slots: tuple[str, ...] = ()
    previous: str | None = None
    element: Element | None = None
    parent: "Annotation | None" = None
    children: dict[Tier, list["Annotation"]] = field(default_factory=dict)
    is_removed: bool = False

    def find_related(self, tier: Tier | None) -> list["Annotation"]:
        """Return the annotations of `tier` that are below, parallel to or above this one."""
        if tier is self.tier:
            return [self]
        if tier and tier.parent is self.tier:
            return list(self.children.get(tier, ()))
        lineage = tier.lineage if tier else []
        ancestor: Annotation | None = self
        while ancestor and ancestor.tier not in lineage:
            ancestor = ancestor.parent
        if ancestor is None:
            return []
        matches = [ancestor]
        for child_tier in lineage[lineage.index(ancestor.tier) + 1 :]:
            matches = [child for parent in matches for child in parent.children.get(child_tier, ())]
        return matches

    def get_value_on(self, tier: Tier | None, joiner: str = " ") -> str:
        """Return the non-empty values of the related annotations on `tier`, joined by `joiner`."""
        return joiner.join(
            annotation.value for annotation in self.find_related(tier) if annotation.value
        )

    def iter_ancestors(self) -> Iterator["Annotation"]:
        """Yield this annotation, and then its ancestors from the nearest to the root."""
        yield self
        if self.parent:
            yield from self.parent.iter_ancestors()

    def iter_descendants(self) -> Iterator["Annotation"]:
        """Yield all the annotations that depend on this one, at any depth."""
        for children in self.children.values():
            for child in children:
                yield child
                yield from child.iter_descendants()

    @property
    def interval(self) -> tuple[str, ...]:
        """Its time slots, or those of the nearest ancestor that has any."""
        return next((ancestor.slots for ancestor in self.iter_ancestors() if ancestor.slots), ())


class Document:
    """An ELAN file's tiers and annotations, as a tree that can be edited.

    name: The file's name in error messages.
    ids: The allocator for the whole file, if `file` holds only one of its sentences.
    estimated_times: As `estimates` of Timeline.
    """

    def __init__(
        self,
        file: XMLFile,
        name: str = "ELAN",
        ids: IdAllocator | None = None,
        estimated_times: Mapping[str, int] | None = None,
    ) -> None:
        self.file = file
        self.timeline = Timeline(file.root, estimated_times or {})
        self.superseded: list[str] = []
        """The values that edits replaced or re-timed as a mechanical consequence."""
        self.successor_ids: dict[str, str] = {}
        """For the id of each annotation that was merged into another, the id of that one."""
        self._ids = ids or IdAllocator(lambda: file.text)
        self._constraints = {
            element.get("LINGUISTIC_TYPE_ID"): element.get("CONSTRAINTS")
            for element in file.root.iterchildren("LINGUISTIC_TYPE")
        }
        self.tiers: dict[str, Tier] = {}
        for element in file.root.iterchildren("TIER"):
            self._read_tier(element, name)
        self._link_tiers(name)
        for tier in sorted(self.tiers.values(), key=lambda tier: len(tier.lineage)):
            self.timeline.estimate_times(
                filter(None, (annotation.slots for annotation in tier.annotations))
            )
        for tier in self.tiers.values():
            if tier.parent:
                self.attach_annotations(tier, tier.parent)

    def _read_tier(self, element: Element, file_name: str) -> None:
        type_id = element.get("LINGUISTIC_TYPE_REF", "")
        tier = Tier(
            element.get("TIER_ID", ""), type_id, self._constraints.get(type_id), element=element
        )
        tier.participant = element.get("PARTICIPANT", "")
        if self.tiers.setdefault(tier.id, tier) is not tier:
            raise FormatError(
                f"{file_name}:{element.sourceline}: two tiers are named '{tier.id}'; rename one."
            )
        if len(self.tiers) > MAX_TIERS:
            raise FormatError(f"{file_name} is over the limit of {MAX_TIERS:,} tiers; split it.")
        for child in element.iterfind("ANNOTATION/*"):
            slots = tuple(map(child.get, SLOT_REFS)) if child.tag == "ALIGNABLE_ANNOTATION" else ()
            value = get_element_text(next(child.iterchildren("ANNOTATION_VALUE"), None))
            tier.annotations.append(
                Annotation(
                    child.get("ANNOTATION_ID", ""), tier, value, slots, child.get(PREVIOUS), child
                )
            )

    def _link_tiers(self, file_name: str) -> None:
        for tier in self.tiers.values():
            assert tier.element is not None
            tier.parent = self.tiers.get(tier.element.get("PARENT_REF"))
            if tier.parent:
                tier.parent.children.append(tier)
        for tier in self.tiers.values():
            ancestor: Tier | None = tier
            for _ in range(MAX_TIER_DEPTH):
                ancestor = ancestor and ancestor.parent
            if ancestor:
                raise FormatError(
                    f"{file_name}: the parents of tier '{tier.id}' form a cycle, or exceed the "
                    f"depth limit of {MAX_TIER_DEPTH}; correct their PARENT_REF."
                )

    def get_span(self, annotation: Annotation) -> tuple[int, int]:
        """Return the start and end of `annotation`, in milliseconds."""
        start, end = map(self.timeline.get_time, annotation.interval or ("", ""))
        return start, end

    def find_parents_by_time(self, tier: Tier, parent: Tier) -> list[Annotation | None]:
        """Return the annotation of `parent` (or None) at the midpoint of each one of `tier`."""
        candidates = sorted(
            (candidate for candidate in parent.annotations if candidate.slots), key=self.get_span
        )
        starts = [self.get_span(candidate)[0] for candidate in candidates]
        parents: list[Annotation | None] = []
        for annotation in tier.annotations:
            midpoint = sum(self.get_span(annotation)) / 2
            index = bisect_right(starts, midpoint) - 1
            is_inside = index >= 0 and midpoint <= self.get_span(candidates[index])[1]
            parents.append(candidates[index] if is_inside else None)
        return parents

    def attach_annotations(self, tier: Tier, parent: Tier) -> None:
        """Link each annotation of `tier` to its parent on the tier `parent`, and order the
        siblings.
        """
        parents: Sequence[Annotation | None]
        if any(annotation.slots for annotation in tier.annotations):
            tier.annotations.sort(key=self.get_span)
            parents = self.find_parents_by_time(tier, parent)
            if tier.constraint == TIME_SUBDIVISION:
                by_slots = _find_parents_by_slots(tier, parent)
                parents = list(map(by_slots.get, tier.annotations, parents))
        else:
            by_id = {annotation.id: annotation for annotation in parent.annotations}
            parents = [by_id.get(_get_parent_id(annotation)) for annotation in tier.annotations]
        for annotation, parent_annotation in zip(tier.annotations, parents, strict=True):
            annotation.parent = parent_annotation
            if parent_annotation:
                parent_annotation.children.setdefault(tier, []).append(annotation)
        for parent_annotation in parent.annotations:
            if len(siblings := parent_annotation.children.get(tier, [])) > 1:
                parent_annotation.children[tier] = _sort_by_previous_id(siblings)

    def reparent_tier(self, tier: Tier, parent: Tier) -> None:
        """Treat the independent `tier` as a child of `parent`, which has the same times."""
        tier.parent, tier.is_reparented = parent, True
        parent.children.append(tier)
        self.attach_annotations(tier, parent)

    def ensure_tier(
        self, name: str, parent: Tier, type_id: str, constraint: str = ASSOCIATION
    ) -> Tier:
        """Return the added tier `name`, which is written only if it gets an annotation."""
        tier_id = self._ids.allocate_tier_id(name, parent.id, self.tiers.__contains__)
        if tier_id not in self.tiers:
            self.tiers[tier_id] = Tier(tier_id, type_id, constraint, parent, parent.participant)
            parent.children.append(self.tiers[tier_id])
        return self.tiers[tier_id]

    def ensure_annotation(self, anchor: Annotation, tier: Tier) -> Annotation:
        """Return the first annotation of `tier` related to `anchor`, or a new empty one."""
        if matches := anchor.find_related(tier):
            return matches[0]
        return self.append_annotations(anchor, tier, 1)[0]

    def create_annotation(self, tier: Tier) -> Annotation:
        """Return a new empty annotation, which the caller must pass to `set_children`."""
        tier.annotations.append(Annotation(self._ids.allocate_annotation_id(), tier, ""))
        return tier.annotations[-1]

    def append_annotations(self, anchor: Annotation, tier: Tier, count: int) -> list[Annotation]:
        """Add `count` empty annotations to `tier`, under the parent that is related to `anchor`.

        On a time-aligned tier they divide the parent equally, so it must have none there yet.
        """
        assert tier.parent is not None
        parent = self.ensure_annotation(anchor, tier.parent)
        annotations = [self.create_annotation(tier) for _ in range(count)]
        self.set_children(parent, tier, [*parent.children.get(tier, ()), *annotations])
        if tier.is_aligned and annotations:
            intervals = self.divide_parent(parent, tier, count)
            for annotation, interval in zip(annotations, intervals, strict=True):
                self.set_interval(annotation, interval)
        return annotations

    def divide_parent(self, parent: Annotation, tier: Tier, count: int) -> list[tuple[str, ...]]:
        """Return `count` equal intervals for annotations of `tier` that together span `parent`."""
        bounds, times = parent.interval, list(divide_interval(*self.get_span(parent), count))
        if tier.constraint != TIME_SUBDIVISION:  # Only that constraint shares its parent's slots.
            return list(pairwise([self.add_slot(tier, time, bounds) for time in times]))
        inner_slots = [self.add_slot(tier, time, bounds) for time in times[1:-1]]
        return list(pairwise([bounds[0], *inner_slots, bounds[1]]))

    def add_slot(self, tier: Tier, time: int, bounds: tuple[str, ...]) -> str:
        """Return a new slot between the slots `bounds`. It is unaligned if `tier` allows that."""
        if bounds[0] not in self.timeline.order:
            raise FormatError(
                f"Cannot add to tier '{tier.id}': the time slot '{bounds[0]}' does not exist."
            )
        slot_id = self._ids.allocate_slot_id()
        self.timeline.add_slot(slot_id, time, bounds, tier.needs_aligned_slots)
        return slot_id

    def set_interval(self, annotation: Annotation, slots: tuple[str, ...]) -> None:
        """Set the slots of `annotation`. Raises FormatError unless its duration is positive."""
        start, end = map(self.timeline.aligned_times.get, slots)
        if slots != annotation.slots and start is not None and end is not None and start >= end:
            raise FormatError(
                f"Cannot add to tier '{annotation.tier.id}' at {start} ms: each annotation needs "
                "at least 1 ms. Lengthen the parent annotation in ELAN."
            )
        annotation.slots = slots

    def set_children(self, parent: Annotation, tier: Tier, children: Sequence[Annotation]) -> None:
        """Make `children` the annotations of `tier` under `parent`, detaching them from others."""
        for child in children:
            if child.parent is not parent:
                self._detach(child)
                child.parent = parent
        parent.children[tier] = list(children)
        for index, child in enumerate(children if tier.constraint == SUBDIVISION else ()):
            child.previous = children[index - 1].id if index else None

    def remove(self, annotation: Annotation) -> None:
        """Delete `annotation` and its descendants."""
        self._detach(annotation)
        for removed in (annotation, *annotation.iter_descendants()):
            removed.is_removed = True

    def _detach(self, annotation: Annotation) -> None:
        if parent := annotation.parent:
            siblings = [
                sibling for sibling in parent.children[annotation.tier] if sibling is not annotation
            ]
            self.set_children(parent, annotation.tier, siblings)
            annotation.parent = None


def _find_parents_by_slots(tier: Tier, parent: Tier) -> dict[Annotation, Annotation]:
    """Return the parent of each time subdivision whose chain of slots spans that parent."""
    by_start = {child.slots[0]: child for child in tier.annotations if child.slots}
    parents: dict[Annotation, Annotation] = {}
    for candidate in (annotation for annotation in parent.annotations if annotation.slots):
        chain, slot_id = [], candidate.slots[0]
        while slot_id != candidate.slots[1] and (child := by_start.pop(slot_id, None)):
            chain.append(child)
            slot_id = child.slots[1]
        if slot_id == candidate.slots[1]:
            parents.update(dict.fromkeys(chain, candidate))
    return parents


def _get_parent_id(annotation: Annotation) -> str:
    return "" if annotation.element is None else annotation.element.get("ANNOTATION_REF", "")


def _sort_by_previous_id(siblings: list[Annotation]) -> list[Annotation]:
    """Return `siblings` in PREVIOUS_ANNOTATION order, or unchanged if that chain is broken."""
    by_previous_id = {annotation.previous: annotation for annotation in siblings}
    chain: list[Annotation] = []
    while annotation := by_previous_id.pop(chain[-1].id if chain else None, None):
        chain.append(annotation)
    return chain if len(chain) == len(siblings) else siblings
