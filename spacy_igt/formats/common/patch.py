"""The interface of a format whose writer patches the sentences that its reader gave."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ...record.igt import IGT
from ...record.operations import SentenceEdit
from ...record.source import SourceInfo


class Patch(NamedTuple):
    """The result of applying an edit to one sentence."""

    source: SourceInfo
    """The sentence's source, with the patched text in its payload."""
    superseded: Sequence[str] = ()
    """Values that the writer replaced on purpose, although no operation names them.

    Only values that follow from the edited ones belong here, such as a generated word gloss.
    """


class SourceSentence(Protocol):
    """One sentence, parsed from the payload of its source."""

    @property
    def record(self) -> IGT:
        """The sentence's lines and details, as the format's reader gives them."""

    @property
    def text(self) -> str:
        """All of the file's text for this sentence, in a form that `take_inventory` can parse."""

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        """Apply `edit`, whose `old` is `record`. Return None if the text needs no change.

        This changes nothing that an edit does not name, and does not modify the old source.
        It is called at most once. Raises FormatError if the format cannot hold `edit.new`.
        """


class Patcher(Protocol):
    """Holds what the sentences of one output file share, such as spellings and unused ids."""

    def open_sentence(self, source: SourceInfo) -> SourceSentence:
        """Parse a source from the reader, or from a Patch. The cost depends on it alone."""
