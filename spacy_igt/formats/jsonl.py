"""JSON Lines: one record per line, with the evidence for its predicted glosses."""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from ..record.details import Details, get_word_details
from ..record.igt import IGT, LABELS, LINES
from ..record.leipzig import EDGE_PUNCTUATION
from ..record.operations import SentenceEdit
from ..record.source import NO_SOURCE, SourceInfo
from ..util.errors import FormatError
from ..util.files import MAX_FILE_SIZE, encode_chunks, get_common_encoding, read_lines
from .common.base import Format, ReadOptions
from .common.markers import BOM, detect_newline
from .common.patch import Patch
from .common.tier_selection import (
    TIER_OPTIONS,
    TierSelection,
    make_missing_tier_error,
    report_tier_selections,
    uses_default_markers,
)

EVIDENCE_KEY = "auto_evidence"
# A checksum of the lines that the evidence describes, to detect later edits to them.
CHECKSUM_KEY = "auto_checksum"
_CHECKSUMMED_LINES = (
    "text",
    "morphemes",
    "pos",
    "glosses",
    "translation",
    "auto_morphemes",
    "auto_glosses",
)
_CONFIDENCE_DIGITS = 4


def compute_evidence_changes(record: IGT, stored_members: Mapping[str, Any]) -> dict[str, Any]:
    """Return the evidence members of `record` that differ from `stored_members`.

    A value of None means that the stored member is stale and must be removed.
    """
    if items := _serialize_evidence(record):
        new_members = {EVIDENCE_KEY: items, CHECKSUM_KEY: _compute_checksum(record)}
        return {
            key: value for key, value in new_members.items() if stored_members.get(key) != value
        }
    if CHECKSUM_KEY in stored_members and stored_members[CHECKSUM_KEY] != _compute_checksum(record):
        return {EVIDENCE_KEY: None, CHECKSUM_KEY: None}
    return {}


def _compute_checksum(record: IGT) -> str:
    lines = [(getattr(record, line) or "").split() for line in _CHECKSUMMED_LINES]
    return f"{zlib.crc32(json.dumps(lines).encode()):08x}"


def _strip_punctuation(gloss: str | None) -> str:
    """Strip edge punctuation, since a gloss's final period may be parsed as the sentence's."""
    return (gloss or "").strip(EDGE_PUNCTUATION)


def _serialize_evidence(record: IGT) -> list[dict[str, Any]]:
    """Return an object for each morpheme, or [] if the evidence does not match the record."""
    if not record.evidence or record.problem:
        return []
    morphemes = [
        (word_index, word, morpheme)
        for word_index, word in enumerate(record.words)
        for morpheme in word.morphemes
    ]
    if len(morphemes) != len(record.evidence):
        return []
    items = []
    for (word_index, word, morpheme), evidence in zip(morphemes, record.evidence, strict=True):
        if not word.punctuation and _strip_punctuation(evidence.gloss) != _strip_punctuation(
            morpheme.gloss
        ):
            return []
        items.append(
            {
                "word": word_index,
                "form": morpheme.form,
                "gloss": evidence.gloss,
                "confidence": round(float(evidence.confidence), _CONFIDENCE_DIGITS),
                "origin": evidence.origin,
                "alternatives": [
                    {"gloss": gloss, "confidence": round(float(confidence), _CONFIDENCE_DIGITS)}
                    for gloss, confidence in evidence.alternatives
                ],
            }
        )
    return items


NAME = "jsonl"
SUFFIXES = (".jsonl", ".ndjson")
_ALTERNATIVE_KEYS = {
    "text": ("transcription", "sentence"),
    "morphemes": ("segmentation",),
    "glosses": ("gloss",),
}
# The provenance markers of glosses. Each gloss key has a separate pair.
_GLOSS_MARKER_LINES = ("auto_glosses", "auto_crc")
_DETAILS_KEY = "igt_details"
_MAX_SAMPLED_OBJECTS = 200
_LINE_BREAK_PATTERN = re.compile(r"\r\n|\r|\n")
_JSON_DELIMITER_PATTERN = re.compile(r"\s*[{:,]\s*")
_ESCAPED_SURROGATE_PATTERN = re.compile(r"\\u[dD][89a-fA-F]")
# With evidence, a record is many times as long as it is in plain text.
_MAX_JSONL_FILE_SIZE = 20 * MAX_FILE_SIZE
_decode_json_value = json.JSONDecoder().raw_decode


class JsonPayload(TypedDict):
    """The payload of a JSON Lines record's source."""

    raw: str
    """The object's line, and the blank lines after it."""
    keys: Mapping[str, str]
    """The file's key for each name in LINES that differs from its key."""


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path` is JSON Lines, by its suffix or by the first line of `head`."""
    if path.suffix.lower() in SUFFIXES:
        return True
    first_object = _parse_object(
        _LINE_BREAK_PATTERN.split(head.removeprefix(BOM).lstrip(), maxsplit=1)[0]
    )
    return isinstance(first_object, dict) and bool(
        {"text", "morphemes"} & {key.lower() for key in first_object}
    )


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each non-blank line. An invalid line gives a record with a `fault`.

    Raises FormatError if no line is a JSON object, or if a required or requested key is missing.
    """
    # A key may first appear on any line, so the file is read twice.
    file_keys: dict[str, Any] = {}
    guessed_objects: list[dict[str, Any]] = []
    for _, raw in _iter_rows(read_lines(path, options.encoding)):
        if isinstance(data := _parse_object(raw.removeprefix(BOM)), dict):
            file_keys |= data
            if "auto_glosses" in data and len(guessed_objects) < _MAX_SAMPLED_OBJECTS:
                guessed_objects.append(data)
    if not file_keys:
        raise FormatError(f"{path} is not JSON Lines; put one whole JSON object on each line.")
    keys = _choose_keys(path, list(file_keys), options)
    other_gloss_keys = [key for key in file_keys if _is_gloss_key(key) and key not in keys.values()]
    keys |= _choose_marker_keys(keys["glosses"], other_gloss_keys, list(file_keys), guessed_objects)
    tiers = {option: keys[line] for line, option in TIER_OPTIONS.items()}
    renamed_keys = {line: key for line, key in keys.items() if key != line}
    known_keys = {CHECKSUM_KEY, _DETAILS_KEY, *keys.values()}
    file_name = str(path)
    for line_number, raw in _iter_rows(read_lines(path, options.encoding)):
        data = _parse_object(raw.removeprefix(BOM))
        members = {} if isinstance(data, str) else data
        other_keys = sorted(members.keys() - known_keys - _extract_labels(members).keys())
        source = SourceInfo(
            format=NAME,
            location=f"{file_name}:{line_number}",
            encoding=options.encoding,
            tiers=tiers,
            extras={
                f"the key '{key}'": _list_extra_values(key, members[key]) for key in other_keys
            },
            has_other_glosses=any(map(members.get, other_gloss_keys)),
            payload=JsonPayload(raw=raw, keys=renamed_keys),
        )
        yield _build_record(data, renamed_keys, source)


def _list_extra_values(key: str, value: Any) -> list[str]:
    """Return the values whose loss a conversion reports. A model's evidence is not reported."""
    return [] if key == EVIDENCE_KEY else [str(value)]


def _is_gloss_key(key: str) -> bool:
    return "gloss" in key.lower() and not key.startswith("auto_")


def _choose_marker_keys(
    gloss_key: str,
    other_gloss_keys: Sequence[str],
    file_keys: Sequence[str],
    guessed_objects: Sequence[Mapping[str, Any]],
) -> dict[str, str]:
    """Return the keys of the provenance markers for `gloss_key`, or {} if they are the defaults."""
    suffixed_keys = {line: f"{line}_{gloss_key}" for line in _GLOSS_MARKER_LINES}
    marker_text, gloss_text, *other_gloss_texts = (
        " ".join(str(data.get(name, "")) for data in guessed_objects)
        for name in ("auto_glosses", gloss_key, *other_gloss_keys)
    )
    is_default_key = gloss_key.strip().lower() in ("glosses", *_ALTERNATIVE_KEYS["glosses"])
    has_default_markers = suffixed_keys["auto_glosses"] not in file_keys and uses_default_markers(
        is_default_key, marker_text, gloss_text, other_gloss_texts
    )
    return {} if has_default_markers else suffixed_keys


def _iter_rows(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each non-blank line, including the blank lines after it."""
    row: list[str] = []
    start_line = 0
    for line_number, line in enumerate(lines, start=1):
        if start_line and not line.isspace():
            yield start_line, "".join(row)
            row, start_line = [], 0
        row.append(line)
        if not start_line and line.removeprefix(BOM).strip():
            start_line = line_number
    if start_line:
        yield start_line, "".join(row)


def _parse_object(line: str) -> dict[str, Any] | str:
    """Return the JSON object on `line`, or an error message."""
    try:
        data = json.loads(line.strip())
        if _ESCAPED_SURROGATE_PATTERN.search(line):
            json.dumps(data, ensure_ascii=False).encode()  # Raises on a lone surrogate.
    except RecursionError:
        return "the JSON is nested too deeply"
    except json.JSONDecodeError as error:
        return f"not valid JSON ({error.msg}: character {error.pos + 1})"
    except ValueError:
        return "the JSON contains an invalid character or a number that is too long"
    return data if isinstance(data, dict) else "the line is not a JSON object"


def _choose_keys(path: Path, file_keys: list[str], options: ReadOptions) -> dict[str, str]:
    """Return the file's key for each name in LINES."""
    key_list = ", ".join(file_keys[:30])
    keys, selections = {}, []
    for line in LINES:
        option_name = TIER_OPTIONS.get(line)
        requested_key = option_name and options.get_requested_tier(option_name, file_keys)
        names = (
            [requested_key.lower()] if requested_key else [line, *_ALTERNATIVE_KEYS.get(line, ())]
        )
        matches = [key for name in names for key in file_keys if key.strip().lower() == name]
        keys[line] = matches[0] if matches else requested_key or line
        # The requested gloss key may be one that glossing will create.
        if option_name and requested_key and not matches and line != "glosses":
            raise make_missing_tier_error(path, "key", option_name, requested_key, file_keys)
        if option_name and (len(matches) > 1 or (requested_key and not matches)):
            selections.append(TierSelection(option_name, keys[line], matches[1:]))
    if keys["text"] not in file_keys and keys["morphemes"] not in file_keys:
        raise FormatError(
            f"{path} has no key 'text' or 'morphemes'; select another key with --text-tier or "
            f"--morpheme-tier (keys: {key_list})."
        )
    report_tier_selections(path, selections)
    return keys


def _join_word_list(value: Any) -> Any:
    """Join `value` with spaces if it is a list of strings, and otherwise return it unchanged."""
    is_word_list = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return " ".join(value) if is_word_list else value


def _extract_labels(data: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(data[name]) for name in LABELS if isinstance(data.get(name), str | int)}


def _build_record(data: dict[str, Any] | str, keys: Mapping[str, str], source: SourceInfo) -> IGT:
    """Build the record for a result of `_parse_object`. `keys` is as in JsonPayload."""
    if isinstance(data, str):
        return IGT(text="", fault=data, source=source)
    lines: dict[str, Any] = {}
    invalid_keys = []
    for line in LINES:
        key = keys.get(line, line)
        value = data.get(key)
        if value is not None and not isinstance(value, str):
            value = _join_word_list(value)
            if not isinstance(value, str):
                invalid_keys.append(key)
                value = None
        lines[line] = value
    if lines["text"] is None and lines["morphemes"] is None:
        lines["text"] = ""
    lines |= _extract_labels(data)
    read_error = (
        f"'{invalid_keys[0]}' is neither a string nor a list of words" if invalid_keys else None
    )
    try:
        details = Details.from_data(data[_DETAILS_KEY]) if _DETAILS_KEY in data else None
    except (TypeError, LookupError, AttributeError):
        details, read_error = (
            None,
            f"'{_DETAILS_KEY}' does not have the structure that spacy-igt writes",
        )
    return IGT(**lines, details=details, fault=read_error, source=source)


def stream(records: Iterable[IGT], native_sources: Sequence[SourceInfo]) -> Iterator[bytes]:
    """Yield a line for each record: its payload if it is native, and otherwise a new object."""
    newline = detect_newline(native_sources[0].payload["raw"]) if native_sources else "\n"
    encoding = get_common_encoding(source.encoding for source in native_sources)
    # A file has one key for each line.
    keys = native_sources[0].payload["keys"] if native_sources else {}
    encode = _make_encoder(encoding)

    def iter_output_rows() -> Iterator[str]:
        previous = ""
        for record in records:
            if record.source.format == NAME:
                row = _rename_keys(record, keys, encode)
            else:
                row = encode(_build_object(record, keys)) + newline
            if previous and not previous.endswith(("\r", "\n")):
                yield newline
            yield row.removeprefix(BOM) if previous else row
            previous = row

    return encode_chunks(iter_output_rows(), [encoding])


def _build_object(record: IGT, keys: Mapping[str, str]) -> dict[str, Any]:
    data = {name: getattr(record, name) for name in LABELS}
    data |= {keys.get(line, line): getattr(record, line) for line in LINES}
    data[keys.get("auto_crc", "auto_crc")] = record.auto_crc or None
    data[_DETAILS_KEY] = record.details
    members = {key: value for key, value in data.items() if value is not None}
    return members | compute_evidence_changes(record, {})


def _make_encoder(encoding: str | None) -> Callable[[Any], str]:
    """Return a JSON encoder that escapes non-ASCII characters if `encoding` was named."""
    return json.JSONEncoder(ensure_ascii=encoding is not None).encode


def _rename_keys(record: IGT, keys: Mapping[str, str], encode: Callable[[Any], str]) -> str:
    """Return the line of a native `record`, with the output file's `keys` instead of its own."""
    raw, old_keys = record.source.payload["raw"], record.source.payload["keys"]
    if (
        old_keys == keys
        or record.fault
        or isinstance(data := _parse_object(raw.removeprefix(BOM)), str)
    ):
        return raw
    changes: dict[str, Any] = {}
    for line in LINES:
        old_key, key = old_keys.get(line, line), keys.get(line, line)
        if key != old_key and key not in data:
            changes |= {key: data.get(old_key), old_key: None}
    return _set_members(raw, changes, encode)


class _Patcher:
    """Opens the sentences of a JSON Lines file, which share no state."""

    def open_sentence(self, source: SourceInfo) -> "_Sentence":
        return _Sentence(source)


class _Sentence:
    """One line of the file. An edit rewrites only the members whose values change."""

    def __init__(self, source: SourceInfo) -> None:
        self._source, self._keys = source, source.payload["keys"]
        self.text: str = source.payload["raw"]
        self._data = _parse_object(self.text.removeprefix(BOM))
        self.record = _build_record(self._data, self._keys, NO_SOURCE)

    def apply_edit(self, edit: SentenceEdit) -> Patch | None:
        old, new, data = edit.old, edit.new, self._data
        if new.fault:
            return None
        if isinstance(data, str):  # The user has retyped a line that is not a JSON object.
            members = _make_encoder(self._source.encoding)(_build_object(new, self._keys))
            return self._make_patch(self.text.replace(self.text.strip(BOM).strip(), members), [])
        changes = {
            name: getattr(new, name) for name in LABELS if getattr(new, name) != getattr(old, name)
        }
        superseded = [getattr(old, name) or "" for name in changes]
        for line in LINES if old.lines != new.lines or old.fault else ():
            key, value = self._keys.get(line, line), getattr(new, line)
            if (value or "") != (_join_word_list(data.get(key)) or ""):
                changes[key] = value.split() if value and isinstance(data.get(key), list) else value
        if new.details and new.details != old.details:
            details = _merge_details(old, new.details)
            if json.loads(json.dumps(details)) != data.get(_DETAILS_KEY):
                changes[_DETAILS_KEY] = details
        changes |= compute_evidence_changes(new, data)
        if not changes:
            return None
        raw = _set_members(self.text, changes, _make_encoder(self._source.encoding))
        return self._make_patch(raw, superseded)

    def _make_patch(self, raw: str, superseded: Sequence[str]) -> Patch:
        payload = JsonPayload(raw=raw, keys=self._keys)
        return Patch(replace(self._source, payload=payload), superseded)


def _merge_details(old: IGT, details: Details) -> Details:
    """Return `details`, plus the entries of `old.details` that do not describe a guess."""
    if not old.details:
        return details
    words = () if old.problem else old.words
    guesses = (
        word
        for word in words
        if word.guessed or any(morpheme.guessed for morpheme in word.morphemes)
    )
    guessed = Details.from_words((word, get_word_details(word, old.details)) for word in guesses)
    guessed_keys = guessed.words if guessed else {}
    manual = {key: value for key, value in old.details.words.items() if key not in guessed_keys}
    return details._replace(words={**manual, **details.words})


def _set_members(raw: str, changes: Mapping[str, Any], encode: Callable[[Any], str]) -> str:
    """Replace or add members of the object in `raw`, and remove those whose value is None."""
    start, end = raw.index("{") + 1, raw.rindex("}")
    members, position = [], start - 1
    while (delimiter := _JSON_DELIMITER_PATTERN.match(raw, position)) and delimiter.end() < end:
        name, position = _decode_json_value(raw, delimiter.end())
        colon = _JSON_DELIMITER_PATTERN.search(raw, position)
        assert colon is not None
        _, position = _decode_json_value(raw, colon.end())
        members.append((name, raw[delimiter.end() : position]))
    new_texts = {
        key: "" if value is None else encode({key: value})[1:-1] for key, value in changes.items()
    }
    texts, old_texts = [new_texts.get(name, text) for name, text in members], dict(members)
    texts += [text for name, text in new_texts.items() if name not in old_texts]
    return raw[:start] + ", ".join(filter(None, texts)) + raw[end:]


FORMAT = Format(
    name=NAME,
    suffixes=SUFFIXES,
    stream=stream,
    make_patcher=lambda records: _Patcher(),
    syntax="json",
    matches_file=matches_file,
    read=read,
    max_file_size=_MAX_JSONL_FILE_SIZE,
)
