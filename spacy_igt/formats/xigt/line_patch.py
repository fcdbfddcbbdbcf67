"""Set a line that an `<igt>` stores whole, such as its translation."""

from collections.abc import Sequence

from ...record.leipzig import UNGLOSSED
from ...record.sequence_diff import match_forms
from .item_editor import ItemEditor
from .items import AUTO_ATTRIBUTE, SafeItem
from .tiers import TIER_TYPES


def set_line(editor: ItemEditor, line: str, value: str | None, marker: str | None) -> SafeItem:
    """Give the record field `line` the text `value` and the guess marker `marker`.

    An item's text overrides its reference, so ODIN's lines are never modified. Returns the first
    item of the line.
    """
    parsed, tier_type = editor.parsed, TIER_TYPES[line]
    text = value or (UNGLOSSED if line == "glosses" else " ")
    items = parsed.list_line_items(tier_type)
    if not items:
        phrases = parsed.select_tier("phrases") or None
        tier = editor.ensure_tier(tier_type, parsed.select_tier(tier_type), phrases)
        is_aligned = phrases and phrases[0].id and tier.alignment == phrases.id
        references = {"alignment": phrases[0].id} if phrases and is_aligned else {}
        items = [editor.add_item(tier, None, text, **references)]
    elif len(items) == 1:
        items[0].set_value(text)
    else:
        items = _distribute_words(editor, items, text)
    for index, item in enumerate(items):
        item.set_attribute(AUTO_ATTRIBUTE, None if index else marker)
    return items[0]


def remove_guessed_line(editor: ItemEditor, line: str) -> None:
    """Remove the items of the record field `line` that a model added."""
    for item in editor.parsed.list_line_items(TIER_TYPES[line]):
        if AUTO_ATTRIBUTE in item.attributes and not (item.content or item.segmentation):
            editor.clear_item(item)


def _distribute_words(editor: ItemEditor, items: Sequence[SafeItem], text: str) -> list[SafeItem]:
    """Put each word of `text` into the item that had it, and return the items that remain."""
    old_words = [(item, word) for item in items for word in editor.get_old_value(item).split()]
    new_words = text.split()
    words_by_item: dict[SafeItem, list[str]] = {}
    item = items[0]
    matches = match_forms([word for _, word in old_words], new_words)
    for word, match in zip(new_words, matches, strict=True):
        item = item if match.primary_index is None else old_words[match.primary_index][0]
        words_by_item.setdefault(item, []).append(word)
    # One item must have text of its own, or else the reader prefers ODIN's line.
    is_unchanged = [word for _, word in old_words] == new_words
    for index, item in enumerate(items):
        words = words_by_item.get(item, [])
        if words != editor.get_old_value(item).split() or (is_unchanged and not index):
            item.set_value(" ".join(words) or " ")
    return list(items)
