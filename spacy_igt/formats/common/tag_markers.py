"""Keep the marker of guessed parts of speech aligned with the tags that a file stores."""

from collections.abc import Sequence

from ...record.igt import IGT
from ...record.leipzig import UNGLOSSED
from ...record.pos import get_pos_tags
from ...record.provenance.checksums import Tag, encode_tags


def realign_tag_marker(record: IGT, stored_tags: Sequence[str]) -> str | None:
    """Return `record.auto_pos` for a file that will read back `stored_tags`, one for each word.

    The two differ if the file tags punctuation and the `pos` line of `record` omits it.
    """
    tags = get_pos_tags(record) if record.auto_pos else None
    texts = [text or UNGLOSSED for text in stored_tags]
    if tags is None or len(tags) != len(texts) or texts == (record.pos or "").split():
        return record.auto_pos
    pairs = zip(stored_tags, tags, strict=True)
    return encode_tags([Tag(text, tag.status) for text, tag in pairs])["auto_pos"]
