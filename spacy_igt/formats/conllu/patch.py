"""Apply an edit to one CoNLL-U sentence, without changing its dependency tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from ...record.editing import SurfaceWord, get_surface_words
from ...record.igt import AUTO_LINES, IGT
from ...record.leipzig import to_nfc
from ...record.operations import SentenceEdit, diff_words
from ...record.pos import get_pos_tags
from ...record.provenance.markers import ProvenanceFields
from ...record.source import SourceInfo
from ...util.errors import FormatError
from ..common.cells import build_line_fields
from ..common.patch import Patch
from ..common.tag_markers import realign_tag_marker
from ..conservation.channels import ARCHIVE_PREFIX
from .analyses import UNIVERSAL_TAGS, GlossConvention, write_group_tags, write_words
from .block import FORM, Block, Row
from .groups import (
    SKIP_KEY,
    STRUCTURE_KEYS,
    TAG_KEY,
    Group,
    group_rows,
    read_group_tags,
    read_words,
)
from .payload import NAME, Payload, get_raw_text
from .reader import build_record
from .tiers import UNALIGNED_KEYS, get_translation_key
from .tokens import update_tokens


class ConlluPatcher:
    """Opens the CoNLL-U sentences among `records`, which share one gloss convention."""

    def __init__(self, records: Iterable[IGT]) -> None:
        sources = (record.source for record in records if record.source.format == NAME)
        self._convention = GlossConvention(map(get_raw_text, sources))

    def open_sentence(self, source: SourceInfo) -> "ConlluSentence":
        """Return the sentence that `source` holds."""
        return ConlluSentence(source, self._convention)


class ConlluSentence:
    """One sentence of a CoNLL-U file."""

    def __init__(self, source: SourceInfo, convention: GlossConvention) -> None:
        self._source, self._convention = source, convention
        self._translation_key = get_translation_key(source)
        self.text = get_raw_text(source)

    @cached_property
    def record(self) -> IGT:
        """The sentence as the reader gives it."""
        return build_record(Block(self.text), self._translation_key, source=self._source)

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Return the source with `edit` applied, or None if its text does not change."""
        if not (edit.changed_lines or edit.operations):
            return None
        block, new, changed_lines = Block(self.text), edit.new, set(edit.changed_lines)
        superseded: list[str] = []
        if "translation" in changed_lines:
            block.set_comment(self._translation_key, new.translation)
        if "text" in changed_lines and (new.text or "").strip():
            if not block.find_syntax_error():
                superseded += update_tokens(block, edit.old.text or "", new.text or "", new.place)
            block.set_comment("text", new.text)
        if new.problem:
            if not changed_lines.isdisjoint(UNALIGNED_KEYS):
                write_unaligned_lines(block, new)
            for name in changed_lines.intersection(AUTO_LINES):
                block.set_comment(name, getattr(new, name))
        elif edit.operations or changed_lines - {"translation"}:
            superseded += self._patch_analysis(block, new)
        raw = block.serialize()
        raw = to_nfc(raw) if to_nfc(self.text) == self.text else raw
        if raw == self.text:
            return None
        return Patch(replace(self._source, payload=Payload(raw=raw)), superseded)

    def _patch_analysis(self, block: Block, new: IGT) -> list[str]:
        """Write the words, tags and markers of `new` to `block`. Return the superseded values."""
        if error := block.find_syntax_error():
            raise FormatError(f"{new.place}: cannot store an analysis, because {error}.")
        superseded = list(_iter_structure_values(block))
        groups = group_rows(block.word_rows)
        shared_rows = [
            row
            for group in groups
            if len(group) > 1 or len(read_words(group)) != 1
            for row in group
        ]
        if unaligned_lines := _remove_unaligned_lines(block, new):
            # The rows hold the analysis from before it became misaligned.
            stale_record = build_record(block, self._translation_key)
            superseded += [*unaligned_lines, stale_record.morphemes or ""]
            superseded.append(stale_record.glosses or "")
        words = get_surface_words(new)
        if not any(map(read_words, groups)):
            for row in block.word_rows:
                row.set_attribute(SKIP_KEY, "")
        if not block.word_rows:
            block.rows = [Row.from_form(" ".join(text.split())) for text, _ in words]
            block.renumber_rows()
        if new.is_segmented or new.is_glossed:
            old = build_record(block, self._translation_key)
            regions = list(_divide_rows(group_rows(block.word_rows), old, new))
        else:
            words = [SurfaceWord.from_text(row.cells[FORM]) for row in block.word_rows]
            regions = [
                ([row], range(index, index + 1)) for index, row in enumerate(block.word_rows)
            ]
        for rows, indices in regions:
            write_words(rows, [words[index] for index in indices], self._convention)
        if len(words) == len(new.words):
            write_tags_to_rows(block, new, shared_rows)
        write_markers(block, new)
        return superseded


def write_unaligned_lines(block: Block, record: IGT) -> None:
    """Store the lines of the misaligned `record` as comments of `block`."""
    for name, key in UNALIGNED_KEYS.items():
        block.set_comment(key, getattr(record, name))


def write_tags_to_rows(block: Block, record: IGT, shared_rows: Sequence[Row] = ()) -> None:
    """Store the parts of speech of `record`, whose words `block` holds, if they fit those words.

    `shared_rows` were joined or split before this edit, and keep their XPOS and UPOS.
    """
    if (tags := get_pos_tags(record)) is None:
        return
    is_universal = all(tag.text in UNIVERSAL_TAGS for tag in tags if tag.text)
    remaining = zip(record.words, tags, strict=True)
    for group in group_rows(block.word_rows):
        old_texts = read_group_tags(group, len(read_words(group)))
        # A `pos` line may omit punctuation, whose tag then stays.
        texts = [
            tag.text or (old_text if word.punctuation else "")
            for old_text, (word, tag) in zip(old_texts, remaining, strict=False)
        ]
        keep_columns = group[0] in shared_rows
        write_group_tags(group, texts, is_universal=is_universal, keep_columns=keep_columns)


def write_markers(block: Block, record: IGT) -> None:
    """Store the guess markers of the aligned `record`, unless the rows of `block` imply them."""
    groups = [(group, read_words(group)) for group in group_rows(block.word_rows)]
    stored_tags = [tag for group, words in groups for tag in read_group_tags(group, len(words))]
    markers = {name: getattr(record, name) for name in AUTO_LINES}
    markers["auto_pos"] = realign_tag_marker(record, stored_tags)
    implied = build_line_fields([word for _, words in groups for word in words])
    if [implied.get(name) for name in ProvenanceFields._fields] == [
        marker or None for marker in record.provenance_fields
    ]:
        markers |= ProvenanceFields()._asdict()
    for name, value in markers.items():
        block.set_comment(name, value)


def _iter_structure_values(block: Block) -> Iterator[str]:
    """Yield the attribute values that only record how the words map to the rows."""
    for attributes in (row.get_attributes() for row in block.word_rows):
        yield from (attributes.get(key.lower(), "") for key in (*STRUCTURE_KEYS, TAG_KEY))


def _remove_unaligned_lines(block: Block, new: IGT) -> list[str]:
    """Remove the comments that held a misaligned record, and return their values."""
    comments = block.get_comments()
    if get_pos_tags(new) is None:
        block.set_comment(
            ARCHIVE_PREFIX + UNALIGNED_KEYS["pos"], comments.get(UNALIGNED_KEYS["pos"])
        )
    for key in UNALIGNED_KEYS.values():
        block.set_comment(key, None)
    return [comments[key] for key in UNALIGNED_KEYS.values() if comments.get(key)]


def _divide_rows(groups: Sequence[Group], old: IGT, new: IGT) -> Iterator[tuple[Group, range]]:
    """Yield the shortest runs of rows that hold whole words of `new`, with those words' indices.

    `groups` hold the words of `old`. An inserted word goes with the rows before it.
    """
    old_ends = list(accumulate(len(read_words(group)) for group in groups))
    # The index in `new` of each word boundary of `old` that both records have.
    boundaries = {run.old.start: run.new.start for run in diff_words(old, new) if run.old}
    boundaries |= {0: 0, old_ends[-1]: len(new.words)}
    rows, start = [], 0
    for group, old_end in zip(groups, old_ends, strict=True):
        rows += group
        if old_end in boundaries:
            yield rows, range(start, boundaries[old_end])
            rows, start = [], boundaries[old_end]
