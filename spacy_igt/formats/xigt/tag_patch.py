"""Apply an edit to the parts of speech that are aligned to a words tier."""

from collections.abc import Sequence

from ...record.igt import IGT
from ...record.leipzig import is_optional_punctuation
from ...record.operations import SentenceEdit, diff_words
from ...record.pos import get_pos_tags, transfer_tags
from ...record.provenance.checksums import Tag, decode_tags, encode_tags
from ...util.errors import FormatError
from .item_editor import ItemEditor
from .items import SafeItem, WordItems, join_tags


def remove_guessed_tags(record: IGT) -> dict[str, str | None]:
    """Return the fields `pos` and `auto_pos` of `record` with only its manual tags."""
    tags = decode_tags(record.pos, record.auto_pos)
    return encode_tags([Tag() if tag.status else tag for tag in tags], record.pos)


def compute_word_tags(edit: SentenceEdit) -> list[Tag] | None:
    """Return a tag for each word of `edit.new`, or None if the items need no further change.

    If the edit leaves the `pos` line as it was, the tags follow their words.
    Raises FormatError if it sets a line that does not fit the words.
    """
    old, new = edit.old, edit.new
    if not {"pos", "auto_pos"}.isdisjoint(edit.changed_lines):
        if (tags := get_pos_tags(new)) is None:
            raise FormatError(
                f"{new.place}: expected one part of speech for each of the {len(new.words)} "
                f"words on the words tier, but got pos={new.pos!r}."
            )
        return tags
    if not (old.pos and edit.operations) or (old_tags := get_pos_tags(old)) is None:
        return None
    tags = []
    for run in diff_words(old, new):
        old_slice = slice(run.old.start, run.old.stop)
        new_words = new.words[run.new.start : run.new.stop]
        if run.is_equal:
            tags += old_tags[old_slice]
        else:
            tags += transfer_tags(old.words[old_slice], old_tags[old_slice], new_words, False)
    return tags


def set_word_tags(editor: ItemEditor, words: Sequence[WordItems], tags: Sequence[Tag]) -> None:
    """Make the `pos` items of each of `words` read as its element of `tags`."""
    word_tier = words[0].word.tier
    tier = editor.ensure_tier("pos", editor.parsed.select_tier("pos", word_tier), word_tier)
    previous: SafeItem | None = None
    for items, tag in zip(words, tags, strict=True):
        tag_items, current = items.tags, join_tags(items.tags)
        # A record has no tag for punctuation that is tagged with punctuation.
        is_implicit = (
            not tag.text
            and is_optional_punctuation(current)
            and is_optional_punctuation(items.word.value())
        )
        if current != tag.text and not is_implicit:
            tag_items = editor.set_annotation(tag_items, tag.text, tier, items.word, previous)
        previous = tag_items[-1] if tag_items else previous
