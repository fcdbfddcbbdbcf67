"""Edit the sentences of one file repeatedly, at a cost that depends only on what changed."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..record.igt import IGT, LABELS
from ..record.merge import copy_fields
from ..record.pos import get_pos_tags
from ..util.errors import FormatError
from ..util.files import encode_text
from .common.base import ReadOptions
from .common.losses import replace_invalid_xml_characters
from .conservation.check import find_losses, format_losses
from .conservation.inventory import take_file_inventory, take_text_inventory
from .conservation.released import count_tokens
from .patching import patch_record
from .reading import finalize_records
from .rendering import build_companions, remove_default_document, render_chunks, select_format
from .round_trip import describe_difference


class FileEditor:
    """A file's sentences, each either as it was read or with its latest patch.

    Every patch starts from the sentence as it was read, so setting the original record again
    restores the original bytes.

    path: The file that holds the sentences.
    records: All of its records, as `read` gave them.
    """

    def __init__(self, path: Path, records: Sequence[IGT]) -> None:
        self._path = path
        self._originals = list(map(remove_default_document, records))
        self._records = list(self._originals)
        self._sources = [records[0].source]
        self._format = select_format(path, records[0].source.format, self._sources)
        make_patcher = self._format.make_patcher
        self._patcher = make_patcher(self._originals) if make_patcher else None

    def patch_record(self, record: IGT, *, allow_loss: bool = False) -> IGT:
        """Return `record` with its changes applied to its source, for `set_record`.

        `record` must have the source of one of the file's records. Raises DataLossError as
        `patch_record` does, and FormatError if the file cannot hold the record.
        """
        record = remove_default_document(record.with_checksums())
        syntax = self._format.syntax
        if syntax == "xml":
            record = replace_invalid_xml_characters(record)
        if self._patcher is None or syntax is None:
            return record  # A DocBin stores each record whole.
        patched, _, sentence = patch_record(self._patcher, syntax, record, allow_loss=allow_loss)
        if difference := describe_difference(record, sentence.record) or _describe_lost_tags(
            record, sentence.record
        ):
            raise FormatError(
                f"{record.place}: {self._path.name} cannot hold this edit, because {difference}."
            )
        if syntax not in ("xml", "json"):  # These have escapes for every character.
            encode_text(sentence.text, [record.source.encoding])
        return patched

    def read_patched(self, record: IGT, patched_record: IGT) -> IGT:
        """Return `record` with its lines as they will read back, given its patched version."""
        if self._patcher is None:
            return record
        (stored,) = finalize_records(
            [self._patcher.open_sentence(patched_record.source).record], ReadOptions()
        )
        return copy_fields(record, stored, (*LABELS, "source"))

    def verify_assembly(self) -> None:
        """Raise FormatError if the unedited sentences do not add up to the whole file.

        Each patch is checked on its own, so this covers whatever lies outside the sentences.
        """
        content, syntax = self.render(self._originals), self._format.syntax
        if syntax is None or content == self._path.read_bytes():
            return
        encoding = self._format.get_output_encoding(self._sources)
        before = take_file_inventory(self._path, syntax, encoding)
        after = take_text_inventory(content.decode(encoding or "utf-8"), syntax)
        if losses := find_losses(before, after, Counter()):
            raise FormatError(f"{self._path} was not saved: it would lose {format_losses(losses)}.")

    def set_record(self, index: int, patched_record: IGT | None) -> None:
        """Set the sentence at `index` to a result of `patch_record`, or with None restore it."""
        self._records[index] = patched_record or self._originals[index]

    def get_records(self) -> list[IGT]:
        """Return a snapshot for `render`, which another thread may render while edits continue."""
        return list(self._records)

    def render(self, records: Sequence[IGT] | None = None) -> bytes:
        """Return the content of the file, with the current records or with a snapshot of them."""
        return b"".join(render_chunks(self._format, records or self._records, self._sources))

    def build_companions(self, staged_path: Path) -> dict[Path, bytes]:
        """Return the files that accompany the content at `staged_path`, by their paths."""
        return build_companions(self._format, staged_path, self._path, self._sources)


def _describe_lost_tags(record: IGT, stored: IGT) -> str | None:
    """Return which manual parts of speech of `record` would not read back as `stored`, or None."""
    tags = (tag.text for tag in get_pos_tags(record) or () if not tag.status)
    lost = count_tokens(tags) - count_tokens([stored.pos])
    return f"it would lose the part of speech '{next(iter(lost))}'" if lost else None
