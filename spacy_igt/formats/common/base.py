"""The interface of a file format, and the title and media helpers that readers share."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...record.igt import IGT, LINES
from ...record.source import SourceInfo
from ...util.files import MAX_FILE_SIZE, get_common_encoding
from .patch import Patcher

Syntax = Literal["xml", "markers", "table", "conllu", "json"]

# Reports automatic tier selections, and any data that an output format cannot store.
logger = logging.getLogger("spacy_igt")
_is_logging_suppressed = ContextVar("is_quiet", default=False)
logger.addFilter(lambda _: not _is_logging_suppressed.get())


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Options for reading a file. All but `preferred` are keywords of `read` and CLI options."""

    encoding: str | None = None
    # Each selects the marker, tier, column or language code to read for one line of a record.
    text_tier: str | None = None
    morpheme_tier: str | None = None
    gloss_tier: str | None = None
    translation_tier: str | None = None
    preferred_tiers: Mapping[str, str] = field(default_factory=dict)
    """Maps the name of an unset tier option to the tier to read, if the file has that tier."""

    def get_requested_tier(self, option_name: str, tier_names: Iterable[str]) -> str | None:
        """Return the tier set by `option_name`, such as "gloss_tier".

        If that option is unset, return `preferred_tiers[option_name]` when `tier_names` contains
        it, ignoring case, and otherwise None.
        """
        if explicit_tier := getattr(self, option_name):
            return explicit_tier
        preferred_tier = self.preferred_tiers.get(option_name)
        is_available = preferred_tier and preferred_tier.lower() in (
            name.lower() for name in tier_names
        )
        return preferred_tier if is_available else None


def _get_shared_encoding(native_sources: Sequence[SourceInfo]) -> str | None:
    return get_common_encoding(source.encoding for source in native_sources)


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format: the functions that detect, read and write it, and its capabilities.

    A record or source is "native" to a format if it was read from a file of that format.
    """

    name: str
    """The value that its reader stores in `source.format`, and that `--format` accepts."""
    suffixes: tuple[str, ...]
    """The suffixes that select it for writing, and that identify its files in a directory."""
    render: Callable[[Sequence[IGT]], bytes] | None = None
    """Returns the content of a file. A native record has its original text in its source."""
    stream: Callable[[Iterable[IGT], Sequence[SourceInfo]], Iterator[bytes]] | None = None
    """An alternative to `render` that yields the content in chunks. Its second argument is the
    first native source of each encoding."""
    make_patcher: Callable[[Iterable[IGT]], Patcher | None] | None = None
    """Takes all records of an output file, and returns the Patcher for the native ones, or None
    if they cannot keep their text and will be rebuilt."""
    syntax: Syntax | None = None
    """How the conservation check parses a file. None for a binary or write-only format."""
    matches_file: Callable[[Path, str], bool] | None = None
    """Returns whether a file is in this format, given its path and the start of its text."""
    read: Callable[[Path, ReadOptions], Iterator[IGT]] | None = None
    read_back: Callable[[Path, ReadOptions, SourceInfo], Iterator[IGT]] | None = None
    """Replaces `read` when verifying a file just written from records with the given source."""
    get_output_encoding: Callable[[Sequence[SourceInfo]], str | None] = _get_shared_encoding
    """Returns the encoding of a file written from records with the given native sources."""
    sort_in_file_order: Callable[[list[tuple[int, IGT]]], list[tuple[int, IGT]]] | None = None
    """Sorts (index, record) pairs into their order in the file, if the format reorders them."""
    build_companions: Callable[[Path, Path, str | None], Mapping[Path, bytes]] | None = None
    """Returns the content of each companion file, such as CLDF metadata, by path. Its arguments
    are the staged file's path, the output path and the encoding."""
    variant_of: "tuple[Format, Callable[[IGT], IGT]] | None" = None
    """The format that actually writes the file, and a function to apply to each record first."""
    for_output_path: "Callable[[Path], Format] | None" = None
    """Returns the variant of this format that `write` uses for a path."""
    has_details: bool = False
    """For a write-only format: whether it stores the details of words and morphemes."""
    requires_explicit_name: bool = False
    """Whether only its name selects it, because its suffixes select another format."""
    accepts_grams: bool = False
    """Whether `render` accepts the keyword `grams`."""
    default_output_format: str | None = None
    """For a read-only format: the name of the format to write its records in by default."""
    max_file_size: int = MAX_FILE_SIZE
    unsupported_fields: tuple[str, ...] = ()
    """For a write-only format: the fields of a record, such as `pos`, that it cannot store."""

    @property
    def default_suffix(self) -> str:
        """The suffix for a new file."""
        return self.suffixes[0]


def is_writable(format: Format) -> bool:
    """Return whether `format` has a writer."""
    return bool(format.render or format.stream)


def suppress_logging(records: Iterator[IGT]) -> Iterator[IGT]:
    """Yield `records`, and discard the log messages emitted while each one is read.

    This is for files that the user did not ask to read.
    """
    while True:
        token = _is_logging_suppressed.set(True)
        try:
            record = next(records, None)
        finally:
            _is_logging_suppressed.reset(token)
        if record is None:
            return
        yield record


def is_named_after_file(record: IGT) -> bool:
    """Return whether `record.document` is only the default name derived from its file's name."""
    return record.document is not None and record.document == record.source.file_as_document


def has_same_lines(first: IGT, second: IGT, line_names: Sequence[str] = LINES) -> bool:
    """Return whether two records have equal lines in `line_names`, ignoring whitespace."""
    return all(
        (getattr(first, name) or "").split() == (getattr(second, name) or "").split()
        for name in line_names
    )


def group_extras(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Group (name, value) `pairs` by name, in sorted order, for `SourceInfo.extras`."""
    extras: dict[str, list[str]] = {}
    for name, value in sorted(pairs):
        extras.setdefault(name, []).append(value)
    return extras


class TitleDeduplicator:
    """Counts the titles seen so far in one file."""

    def __init__(self) -> None:
        self._title_counts: Counter[str] = Counter()

    def make_unique(self, title: str) -> str | None:
        """Return `title`, with a number appended if it was seen before. None for the first ""."""
        self._title_counts[title] += 1
        if self._title_counts[title] == 1:
            return title or None
        return f"{title or 'untitled'} ({self._title_counts[title]})"


class MediaSpan(NamedTuple):
    """A time span and its recordings. `SourceInfo.clip` stores the fields as a list, in order."""

    start: int
    """In milliseconds."""
    end: int
    media: Sequence[tuple[str, int]] = ()
    """Each recording's path or URL as in the file, and its time origin in milliseconds."""
    relative_urls: Sequence[tuple[str, str]] = ()
    """Pairs of a URL in `media` and another URL of that recording, relative to the corpus file."""

    def get_relative_url(self, url: str) -> str | None:
        """Return the relative URL of the recording at `url`, if the file gives one."""
        return next(
            (relative_url for media_url, relative_url in self.relative_urls if media_url == url),
            None,
        )

    def list_locations(self) -> list[tuple[str, int]]:
        """Return `media` with a further entry for each relative URL, for finding the files."""
        return [
            (location, origin)
            for url, origin in self.media
            for location in filter(None, (url, self.get_relative_url(url)))
        ]


def get_media_span(source: SourceInfo) -> MediaSpan | None:
    """Return the media span of `source`, or None if it has no valid start and end times."""
    span = MediaSpan(*source.clip) if source.clip else None
    if span is None or span.start >= span.end:
        return None
    is_legacy = source.format == "elan" and len(source.clip or ()) < len(MediaSpan._fields)
    return _pair_relative_urls(span) if is_legacy else span


def _pair_relative_urls(span: MediaSpan) -> MediaSpan:
    """Convert a span saved by an earlier release, which listed a relative URL as a recording."""
    media: list[tuple[str, int]] = []
    relative_urls: dict[str, str] = {}
    for url, origin in span.media:
        previous_url = media[-1][0] if media and media[-1][1] == origin else ""
        is_same_file = url.startswith(".") or previous_url.endswith(url)
        if previous_url and previous_url not in relative_urls and is_same_file:
            relative_urls[previous_url] = url
        else:
            media.append((url, origin))
    return span._replace(media=media, relative_urls=list(relative_urls.items()))


def parse_milliseconds(text: str | None) -> int:
    """Return `text` as an integer, or 0 unless it is a decimal number of fewer than 20 digits."""
    return int(text) if text and text.isdecimal() and len(text) < 20 else 0


def iter_media_extras(clip_data: Sequence[Any]) -> Iterator[tuple[str, str]]:
    """Yield the (name, value) extras for a `SourceInfo.clip`, identical in every format."""
    if span := get_media_span(SourceInfo(clip=clip_data)):
        origin = span.media[0][1] if span.media else 0
        yield "time codes", f"{span.start + origin} {span.end + origin}"
        yield from (("media links", url) for url, _ in span.media[:1])
