"""Change some items of one `<igt>`, while every other item keeps its id and its resolved value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise

from xigt import Tier, ref
from xigt.errors import XigtError

from ...record.leipzig import UNGLOSSED
from ...record.sequence_diff import match_forms
from ..common.xmlfile import Element, XMLFile, render_element
from ..conservation.channels import ARCHIVE_PREFIX
from .alignment_reader import format_link_marker, is_guessed_link
from .items import AUTO_ATTRIBUTE, SEPARATOR_ATTRIBUTE, WRITTEN_ATTRIBUTE, SafeItem
from .parsed_igt import ParsedIgt
from .references import REFERENCE_ATTRIBUTES, TargetChange, find_selection, rewrite_expression
from .serialization import format_new_item, serialize_tier

# These identify an item or describe its current value, so they are not annotation.
_STRUCTURAL_ATTRIBUTES = frozenset(["id", AUTO_ATTRIBUTE, SEPARATOR_ATTRIBUTE, WRITTEN_ATTRIBUTE])


class ItemEditor:
    """Collects changes to the items of `parsed`, which was read from `file`.

    The items are modified in place, and `item.value()` is always the value that an item will have.
    Call `serialize` once, after the last change.
    """

    def __init__(self, file: XMLFile, parsed: ParsedIgt) -> None:
        self._file, self.parsed = file, parsed
        self.superseded: list[str] = []
        """The values that were dropped because they repeat or follow from an edited value."""
        self._tiers = list(parsed.tiers)
        self._items: dict[str, list[SafeItem]] = {tier.id: list(tier) for tier in self._tiers}
        self._old_values: dict[SafeItem, str] = {}
        self._referrers: dict[str, list[SafeItem]] = defaultdict(list)
        for item in self._iter_items():
            with suppress(XigtError, RecursionError):
                self._old_values[item] = item.value()
            for name in self._list_reference_attributes(item):
                for target_id in ref.ids(item.attributes[name]):
                    self._referrers[target_id].append(item)
        # An id that a dangling reference names is reserved too.
        self._used_ids = {element.get("id") for element in file.root.iter("{*}*")}
        self._used_ids.update(self._referrers)
        self._id_numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        self._successors: dict[SafeItem, SafeItem | None] = {}
        self._assigned_references: set[tuple[SafeItem, str]] = set()

    def get_old_value(self, item: SafeItem) -> str:
        """Return the value of `item` before any change, or "" if it had none that resolves."""
        return self._old_values.get(item, "")

    def ensure_tier(self, tier_type: str, tier: Tier | None, parent: Tier | None) -> Tier:
        """Return `tier`, or if it is None a new tier aligned to `parent`, written only if used."""
        if tier is not None:
            return tier
        tier_id = self.parsed.requested_ids.get(
            tier_type, "pos" if tier_type == "pos" else tier_type[0]
        )
        if tier_id in self._used_ids:
            tier_id = self.generate_id(f"{tier_type}-")
        self._used_ids.add(tier_id)
        self._tiers.append(Tier(tier_id, tier_type, alignment=getattr(parent, "id", None)))
        self._items[tier_id] = []
        return self._tiers[-1]

    def generate_id(self, prefix: str) -> str:
        """Return an unused id that consists of `prefix` and a number."""
        candidates = (f"{prefix}{number}" for number in self._id_numbers[prefix])
        new_id = next(candidate for candidate in candidates if candidate not in self._used_ids)
        self._used_ids.add(new_id)
        return new_id

    def add_item(
        self, tier: Tier, previous: SafeItem | None, value: str, **attributes: str
    ) -> SafeItem:
        """Insert an item into `tier` after `previous`, or at the start if that is None."""
        item = SafeItem.create(tier, {"id": self.generate_id(tier.id), **attributes}, value)
        items = self._items[tier.id]
        items.insert(0 if previous is None else items.index(previous) + 1, item)
        self._assigned_references.update((item, name) for name in attributes)
        return item

    def set_reference(self, item: SafeItem, name: str, expression: str) -> None:
        """Set the reference attribute `name`. `expression` refers to the edited values."""
        item.attributes[name] = expression
        self._assigned_references.add((item, name))

    def attach_item(
        self, item: SafeItem, parent: SafeItem, value: str, start: int, *, use_span: bool
    ) -> int:
        """Make `item` a part of `parent`, and return the offset at which `value` ends in it.

        `value` is searched in `parent` from the offset `start`. With `use_span`, the reference
        selects it, and replaces the item's text if that is `value`.
        """
        name = "segmentation" if "segmentation" in item.attributes else "alignment"
        selection = find_selection(value, parent.id, parent.value(), start)
        is_attached = set(ref.ids(item.attributes.get(name, ""))) == {parent.id}
        is_unchanged = self._old_values.get(item) == item.value() or value != item.value()
        if not (is_attached and is_unchanged and self._old_values.get(parent) == parent.value()):
            is_value_reference = name == "segmentation" and "content" not in item.attributes
            if selection and use_span and is_value_reference:
                self.set_reference(item, name, selection[0])
                item.text = None if value == item.value() else item.text
            else:
                self.set_reference(item, name, parent.id)
                item.text = item.value() if is_value_reference else item.text
        return selection[1] if selection else start

    def detach_item(self, item: SafeItem) -> None:
        """Remove the reference from `item` to its parent, and keep its value."""
        if "content" not in item.attributes:
            item.text = item.value()
        item.set_attribute("alignment", None)
        item.set_attribute("segmentation", None)

    def merge_items(self, items: Sequence[SafeItem], survivor: SafeItem) -> None:
        """Remove `items` except `survivor`, which inherits their dependants and attributes."""
        names = dict.fromkeys(name for item in items for name in self._list_annotations(item))
        for name in names if len(items) > 1 else ():
            values = [item.attributes[name] for item in items if name in item.attributes]
            if len(set(values)) == 1 and name in survivor.attributes:
                self.superseded += values[1:]
            elif name == "type":  # Programs interpret a type, so it must stay a single value.
                values = [value for value in values if value != survivor.attributes.get(name)]
                self._append_attribute(survivor, ARCHIVE_PREFIX + name, values)
            elif name.startswith(ARCHIVE_PREFIX):
                others = (item for item in items if item is not survivor)
                values = [item.attributes[name] for item in others if name in item.attributes]
                self._append_attribute(survivor, name, values)
            elif not name.startswith("{"):  # The prefix of a namespace is not known here.
                survivor.attributes[name] = ".".join(values)
        for item in items:
            if item is not survivor:
                self._remove_item(item, survivor)
                self._referrers[survivor.id] += self._referrers[item.id]

    def clear_item(self, item: SafeItem, *, keep: bool = False) -> bool:
        """Remove `item`, or make it a placeholder if it has dependants, attributes or `keep`.

        Returns whether the item still exists.
        """
        has_dependants = any(other not in self._successors for other in self._referrers[item.id])
        if not (keep or has_dependants or self._list_annotations(item)):
            self._remove_item(item, None)
            return False
        item.set_value(UNGLOSSED)
        item.set_attribute(AUTO_ATTRIBUTE, None)
        return True

    def set_annotation(
        self,
        items: Sequence[SafeItem],
        value: str,
        tier: Tier,
        parent: SafeItem,
        previous: SafeItem | None,
    ) -> list[SafeItem]:
        """Make `items`, which annotate `parent` on `tier`, read as `value`, and return them.

        Several items share the period-separated parts of `value`, so an unchanged part keeps its
        item. An empty `value` clears them. New items are inserted after `previous`.
        """
        if not value:
            return [item for item in items if self.clear_item(item)]
        parts = value.split(".")
        if len(items) < 2 or not all(parts):
            parts = [value]
        old_values = [item.value().strip() for item in items]
        result = []
        for part, match in zip(parts, match_forms(old_values, parts), strict=True):
            if match.primary_index is None:
                previous = self.add_item(tier, previous, part, alignment=parent.id)
            else:
                previous = items[match.primary_index]
                self.merge_items([items[index] for index in match.old_indices], previous)
                if old_values[match.primary_index] != part:
                    previous.set_value(part)
            result.append(previous)
        self.order_items(result)
        return result

    def order_items(self, items: Sequence[SafeItem]) -> None:
        """Move `items`, which are on one tier, as needed to give them this document order."""
        for previous, item in pairwise(items):
            siblings = self._items[item.tier.id]
            if siblings.index(item) < siblings.index(previous):
                siblings.remove(item)
                siblings.insert(siblings.index(previous) + 1, item)

    def serialize(self) -> str:
        """Update every reference to a changed item, and return the markup of the `<igt>`."""
        changes = dict(self._iter_changes())
        for item in dict.fromkeys(item for item_id in changes for item in self._referrers[item_id]):
            if item not in self._successors:
                self._update_references(item, changes)
        elements = self._file.root.findall("{*}tier")
        obsolete_ids = self._find_obsolete_tiers(elements)
        for tier, element in zip(self.parsed.tiers, elements, strict=False):
            if tier.id in obsolete_ids:
                self._file.remove(element)
            else:
                serialize_tier(self._file, element, self._items[tier.id])
        for tier in self._tiers[len(self.parsed.tiers) :]:
            if items := list(map(format_new_item, self._items[tier.id])):
                markup = render_element(
                    "tier", items, id=tier.id, type=tier.type, **tier.attributes
                )
                self._file.append_child(self._file.root, markup)
        return self._file.render_edited_text()

    def _find_obsolete_tiers(self, elements: Sequence[Element]) -> set[str]:
        """Return the ids of the tiers that held only guesses, all of which have been removed."""
        if self.parsed.words and self.parsed.has_gloss_line:
            return set()  # Without its gloss tier, the record would be read from the lines.
        tier_ids = {
            tier.id
            for tier, element in zip(self.parsed.tiers, elements, strict=False)
            if len(element)
            and not self._items[tier.id]
            and all(child.get(AUTO_ATTRIBUTE) for child in element)
            and set(element.attrib) <= {"id", "type", "alignment"}
        }
        other_tiers = (tier for tier in self._tiers if tier.id not in tier_ids)
        referenced_ids = {
            value
            for tier in other_tiers
            if self._items[tier.id] or tier.igt is not None
            for value in tier.attributes.values()
        }
        return tier_ids - referenced_ids - set(self.parsed.requested_ids.values())

    def _iter_items(self) -> Iterator[SafeItem]:
        return (item for tier in self.parsed.tiers for item in tier)

    def _list_reference_attributes(self, item: SafeItem) -> list[str]:
        """Return the item's standard references, and those for which its tier names a tier."""
        tier = item.tier
        return [
            name
            for name in item.attributes
            if name in REFERENCE_ATTRIBUTES
            or (name not in ("id", "type") and tier.attributes.get(name, "") in self._items)
        ]

    def _list_annotations(self, item: SafeItem) -> list[str]:
        """Return the names of the attributes of `item` that hold values of their own."""
        excluded = _STRUCTURAL_ATTRIBUTES.union(self._list_reference_attributes(item))
        return [name for name in item.attributes if name not in excluded]

    def _append_attribute(self, item: SafeItem, name: str, values: Sequence[str]) -> None:
        item.attributes[name] = ".".join(filter(None, [item.attributes.get(name), *values]))

    def _remove_item(self, item: SafeItem, successor: SafeItem | None) -> None:
        self._items[item.tier.id].remove(item)
        self._successors[item] = successor

    def _iter_changes(self) -> Iterator[tuple[str, TargetChange]]:
        """Yield the id of each original item that was merged or has a new value."""
        for item in self._iter_items():
            successor: SafeItem | None = item
            while successor in self._successors:
                successor = self._successors[successor]
            if successor is None or (successor is item and item not in self._old_values):
                continue
            old_value = self.get_old_value(item)
            if successor is not item or item.value() != old_value:
                yield item.id, TargetChange(successor.id, old_value, successor.value())

    def _update_references(self, item: SafeItem, changes: dict[str, TargetChange]) -> None:
        """Adjust the references of `item`, and give it its own text if they no longer yield it."""
        was_guessed_link = is_guessed_link(item.attributes)
        value_attribute = "content" if "content" in item.attributes else "segmentation"
        for name in self._list_reference_attributes(item):
            if (item, name) in self._assigned_references:
                continue
            defines_value = name == value_attribute and item.text is None
            item.attributes[name], is_exact = rewrite_expression(
                item.attributes[name], changes, defines_value=defines_value
            )
            if defines_value and not is_exact and item in self._old_values:
                item.text = item.value()
        if was_guessed_link:
            item.attributes[AUTO_ATTRIBUTE] = format_link_marker(item.attributes)
