"""Write records as CoNLL-U. Sentences that were read from CoNLL-U keep their text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...record.details import get_item_text, get_word_details
from ...record.editing import get_surface_words
from ...record.igt import AUTO_LINES, IGT
from ...record.leipzig import to_nfc
from ...record.source import SourceInfo
from ...util.files import encode_chunks
from ..common.markers import BOM, detect_newline
from .analyses import GlossConvention, write_words
from .block import UNSPECIFIED, Block, Row, escape_value
from .groups import MORPHEME_GLOSS_KEY, WORD_GLOSS_KEY, find_gloss_key
from .patch import write_markers, write_tags_to_rows, write_unaligned_lines
from .payload import NAME, get_raw_text
from .tiers import DEFAULT_TRANSLATION_KEY, DOCUMENT_KEY, get_translation_key

_DOCUMENT_COMMENT_PATTERN = re.compile(rf"#\s*(?i:{DOCUMENT_KEY})")


def stream_blocks(records: Iterable[IGT], native_sources: Sequence[SourceInfo]) -> Iterator[bytes]:
    """Yield the encoded text of each record. A CoNLL-U record keeps the text in its source."""
    newline, translation_key = "\n", DEFAULT_TRANSLATION_KEY
    if native_sources:
        newline = detect_newline(get_raw_text(native_sources[0]))
        translation_key = get_translation_key(native_sources[0])
    texts = _iter_block_texts(records, newline, translation_key)
    return encode_chunks(texts, (source.encoding for source in native_sources))


def _iter_block_texts(records: Iterable[IGT], newline: str, translation_key: str) -> Iterator[str]:
    document, separator = None, ""
    for sentence_number, record in enumerate(records, 1):
        if record.source.format == NAME:
            raw = _update_comments(record, document, translation_key)
        else:
            raw = to_nfc(
                _build_block(record, sentence_number, document, translation_key).serialize(newline)
            )
        yield separator + (raw.removeprefix(BOM) if sentence_number > 1 else raw)
        line_break_count = raw[len(raw.rstrip()) :].count(newline)
        document, separator = record.document, newline * max(2 - line_break_count, 0)


def _update_comments(record: IGT, previous_document: str | None, translation_key: str) -> str:
    """Return the text of `record`, with the comments that its position in the output needs."""
    raw = get_raw_text(record.source)
    has_same_key = get_translation_key(record.source) == translation_key
    if (
        has_same_key
        and record.document == previous_document
        and not _DOCUMENT_COMMENT_PATTERN.search(raw)
    ):
        return raw
    block = Block(raw)
    comments = block.get_comments()
    if record.document != (comments.get(DOCUMENT_KEY, previous_document) or None):
        block.set_comment(DOCUMENT_KEY, record.document)
    if not has_same_key and not comments.get(translation_key):
        block.set_comment(translation_key, record.translation)
    return raw if block.get_comments() == comments else block.serialize()


def _build_block(
    record: IGT, sentence_number: int, previous_document: str | None, translation_key: str
) -> Block:
    """Return the block for a record of another format. `sentence_number` is its default id."""
    block, words = Block(), get_surface_words(record)
    text = record.text or " ".join(word.text for word in words)
    comments = {
        DOCUMENT_KEY: record.document if record.document != previous_document else None,
        "sent_id": record.id or str(sentence_number),
        "speaker_id": record.speaker,
        "text": text,
        translation_key: record.translation,
    }
    for key, value in comments.items():
        block.set_comment(key, value)
    forms = [" ".join(word.text.split()) for word in words] or text.split() or [UNSPECIFIED]
    block.rows = list(map(Row.from_form, forms))
    block.renumber_rows()
    if record.problem:
        for name in AUTO_LINES:
            block.set_comment(name, getattr(record, name))
        write_unaligned_lines(block, record)
        return block
    convention = GlossConvention()
    for row, written in zip(block.rows, words, strict=True):
        write_words([row], [written], convention)
        if word_gloss := get_item_text(get_word_details(written.word, record.details).items, "gls"):
            row.set_attribute(WORD_GLOSS_KEY, escape_value(" ".join(word_gloss.split())))
            if find_gloss_key(row) == WORD_GLOSS_KEY:
                row.set_attribute(MORPHEME_GLOSS_KEY, UNSPECIFIED)
    write_tags_to_rows(block, record)
    write_markers(block, record)
    return block
