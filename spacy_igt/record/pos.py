"""Reading and updating a record's parts of speech, word by word."""

from collections.abc import Sequence
from dataclasses import replace

from .igt import IGT
from .leipzig import (
    INFIX,
    SEGMENT_PATTERN,
    UNAMBIGUOUS_BOUNDARY,
    UNAMBIGUOUS_SEPARATORS,
    UNGLOSSED,
    Word,
    is_optional_punctuation,
    make_placeholder_gloss,
    to_single_gloss,
)
from .provenance.checksums import Tag, decode_tags, encode_tags
from .sequence_diff import match_forms
from .status import AnnotationStatus


def get_pos_tags(record: IGT) -> list[Tag] | None:
    """Return a tag for each word of `record`, or None if it is invalid or `pos` is misaligned."""
    if record.problem:
        return None
    words, tags = record.words, decode_tags(record.pos, record.auto_pos)
    if len(tags) == len(words):
        return [
            Tag() if word.punctuation and is_optional_punctuation(tag.text) else tag
            for word, tag in zip(words, tags, strict=True)
        ]
    word_tags = [tag for tag in tags if not (tag.text and is_optional_punctuation(tag.text))]
    if tags and len(word_tags) != sum(not word.punctuation for word in words):
        return None
    remaining = iter(word_tags)
    return [Tag() if word.punctuation else next(remaining, Tag()) for word in words]


def with_tags(record: IGT, tags: Sequence[Tag]) -> IGT:
    """Return `record` with `tags`, one per word. Punctuation is tagged only if it was before."""
    old_texts = (record.pos or "").split()
    if len(old_texts) == len(tags):
        pairs = zip(record.words, tags, old_texts, strict=True)
        tags = [
            Tag(old_text) if word.punctuation and is_optional_punctuation(old_text) else tag
            for word, tag, old_text in pairs
        ]
    else:
        tags = [tag for word, tag in zip(record.words, tags, strict=True) if not word.punctuation]
    return replace(record, **encode_tags(tags, record.pos))  # type: ignore[arg-type]


def split_pos_tag(word: Word, tag: str) -> list[str] | None:
    """Split `tag` into a part of speech per morpheme of `word`, or return None if counts differ."""
    segments = SEGMENT_PATTERN.findall(tag)
    if all(morpheme.separator in UNAMBIGUOUS_SEPARATORS for morpheme in word.morphemes):
        segments = list(filter(None, UNAMBIGUOUS_BOUNDARY.split(tag)[::2]))  # `v>n` is one tag.
    if len(segments) != len(word.morphemes):
        return None
    return ["" if segment == UNGLOSSED else segment for segment in segments]


def join_pos_tags(word: Word, morpheme_tags: Sequence[str]) -> str:
    """Join `morpheme_tags` with the separators of `word`: the inverse of `split_pos_tag`."""
    texts = [to_single_gloss(tag) or UNGLOSSED for tag in morpheme_tags]
    separators = ["", *(morpheme.separator for morpheme in word.morphemes[1:])]
    parts = (
        f"<{text}>" if separator == INFIX else separator + text
        for separator, text in zip(separators, texts, strict=False)
    )
    return "".join(parts) if any(morpheme_tags) else ""


def has_morpheme_tags(record: IGT) -> bool:
    """Return whether the `pos` line of `record` tags morphemes rather than whole words."""
    return bool(UNAMBIGUOUS_BOUNDARY.search(record.pos or ""))


def transfer_tags(
    old_words: Sequence[Word],
    old_tags: Sequence[Tag],
    new_words: Sequence[Word],
    is_by_morpheme: bool,
) -> list[Tag]:
    """Return a tag for each of `new_words`, which replace `old_words`. No manual tag is dropped.

    The tags of words or morphemes that merge are joined by periods, and a word or morpheme that
    is split keeps its tag on the part with most of its letters. Guessed tags are left out, to be
    guessed again. `is_by_morpheme` says whether the sentence tags each morpheme.
    """
    texts = [tag.text if tag.status is AnnotationStatus.MANUAL else "" for tag in old_tags]
    if not any(texts) or not new_words:
        return [Tag()] * len(new_words)
    segments = [
        split_pos_tag(word, text or make_placeholder_gloss(word.form))
        for word, text in zip(old_words, texts, strict=True)
    ]
    is_cleared = any(word.status is AnnotationStatus.UNSEGMENTED for word in new_words)
    if is_cleared or not is_by_morpheme or None in segments:
        old_forms, new_forms = ([word.form for word in side] for side in (old_words, new_words))
        return list(map(Tag, _merge_texts(old_forms, texts, new_forms)))
    old_forms, new_forms = (
        [morpheme.form for word in side for morpheme in word.morphemes]
        for side in (old_words, new_words)
    )
    old_segments = [segment for word_segments in segments for segment in word_segments or ()]
    new_segments = iter(_merge_texts(old_forms, old_segments, new_forms))
    return [
        Tag(join_pos_tags(word, [next(new_segments) for _ in word.morphemes])) for word in new_words
    ]


def _merge_texts(
    old_forms: Sequence[str], old_texts: Sequence[str], new_forms: Sequence[str]
) -> list[str]:
    return [
        ".".join(filter(None, (old_texts[index] for index in match.old_indices)))
        for match in match_forms(old_forms, new_forms)
    ]
