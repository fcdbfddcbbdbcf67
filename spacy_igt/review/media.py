"""Locate the audio or video recording that a corpus file names for a sentence."""

import mimetypes
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..formats.common.base import get_media_span
from ..record.igt import IGT


class Recording(NamedTuple):
    """An interval of an audio or video file. `start` and `end` are in seconds."""

    path: Path
    start: float
    end: float


def find_recording(record: IGT, directory: Path) -> Recording | None:
    """Return the recording of `record`, preferring audio to video.

    Return None if the record has no times, or no media file in `directory` or a subdirectory.
    """
    if (clip := get_media_span(record.source)) is None:
        return None
    recordings = [
        Recording(path, (clip.start + offset) / 1000, (clip.end + offset) / 1000)
        for url, offset in clip.list_locations()
        for path in _list_candidate_paths(url, directory)
        if path.is_file()
    ]
    return min(
        recordings, key=lambda recording: _guess_media_type(recording.path) != "audio", default=None
    )


@lru_cache(1 << 10)
def _list_candidate_paths(url: str, directory: Path) -> list[Path]:
    """Return the audio and video paths under `directory` that `url` may refer to.

    The URL is usually from another computer, so only its last one or two components are used.
    """
    split_urls = (re.split(r"[/\\]", text) for text in (url, unquote(url)) if "\0" not in text)
    tails = (components[-length:] for components in split_urls for length in (1, 2))
    paths = (directory.joinpath(*tail) for tail in tails if ".." not in tail and ":" not in tail[0])
    return [
        path
        for path in paths
        if _guess_media_type(path) in ("audio", "video") and len(path.name) < 200
    ]


def _guess_media_type(path: Path) -> str:
    """Return the top-level MIME type of `path`, such as "audio", or "" if it is unknown."""
    return (mimetypes.guess_type(path.name)[0] or "").partition("/")[0]
