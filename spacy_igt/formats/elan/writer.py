"""Write ELAN files: assemble the records' original file, or build a new one.

A new file is built with the sentences only, and their analyses are then applied as edits.
"""

import mimetypes
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from ...record.igt import IGT
from ...record.operations import SentenceEdit
from ...record.source import SourceInfo
from ..common import xmlfile
from ..common.base import MediaSpan, get_media_span, logger
from ..common.cells import LINES_STORED_AS_NOTES, SurfaceFormIndex
from ..common.cells.building import is_representable_as_morph_cells
from ..common.xmlfile import XMLFile, render_element
from .changes import collect_changes
from .document import ROOT, Document, Tier
from .parts import assemble_file, assemble_parts, build_linguistic_type, split_file
from .patch import ElanPatcher, write_analysis
from .payload import NAME, get_payload
from .sentence import NOTE_TIER, with_missing_tiers, with_word_tiers
from .tiers import GENERATED_TYPE, METADATA_TIER_NAMES, Layout
from .words import open_sentence

_DEFAULT_SENTENCE_DURATION_MS = 5000
_UNANALYSED = IGT(text="")


def _build_file(records: Sequence[IGT]) -> str:
    """Return the XML of a new file for `records`.

    Their times and recordings are used if they fit one timeline. Otherwise each sentence gets a
    default duration.
    """
    clips = _collect_clips(records)
    speakers = [(record.speaker or "") if clips else "" for record in records]
    boundary_times = (index * _DEFAULT_SENTENCE_DURATION_MS for index in range(len(records) + 1))
    sentence_clips = clips or [MediaSpan(*pair) for pair in pairwise(boundary_times)]
    document = Document(XMLFile(_build_sentence_document(records, sentence_clips, speakers)))
    by_morph, spellings = all(map(is_representable_as_morph_cells, records)), SurfaceFormIndex()
    title = None
    tiers = {
        speaker: _SpeakerTiers(document, speaker, by_morph) for speaker in dict.fromkeys(speakers)
    }
    annotations = {
        annotation.id: annotation
        for speaker_tiers in tiers.values()
        for annotation in speaker_tiers.layout.sentence.annotations
    }
    for annotation_number, (record, speaker) in enumerate(zip(records, speakers, strict=True), 1):
        annotation, speaker_tiers = annotations[f"a{annotation_number}"], tiers[speaker]
        sentence = open_sentence(document, speaker_tiers.layout, annotation)
        sentence.set_value(annotation, speaker_tiers.layout.label, record.id or "")
        sentence.set_value(
            annotation, speaker_tiers.metadata["speaker"], "" if speaker else record.speaker or ""
        )
        if record.document != title:
            title = record.document
            sentence.set_value(annotation, speaker_tiers.metadata["document"], title or "")
        sentence.set_value(annotation, speaker_tiers.layout.translation, record.translation or "")
        for name, tier in speaker_tiers.notes.items() if record.problem else ():
            sentence.set_value(annotation, tier, getattr(record, name) or "")
        if not record.problem and (record.is_segmented or record.is_glossed):
            write_analysis(sentence, SentenceEdit(_UNANALYSED, record), lambda: spellings)
    parts, shell = split_file(document.file)
    return assemble_parts(shell, dict(parts.values()), [collect_changes(document, parts.values())])


class _SpeakerTiers:
    """The tiers of one speaker. Empty ones are written only for words, morphemes and glosses."""

    def __init__(self, document: Document, speaker: str, by_morph: bool) -> None:
        text = document.tiers[_format_tier_id("text", speaker)]

        def add_tier(name: str) -> Tier:
            return document.ensure_tier(_format_tier_id(name, speaker), text, GENERATED_TYPE)

        label, translation = add_tier("id"), add_tier("translation")
        self.notes = {name: add_tier(NOTE_TIER.format(name)) for name in LINES_STORED_AS_NOTES}
        self.metadata = {name: add_tier(name) for name in METADATA_TIER_NAMES}
        layout = Layout(text, text, False, label, text, None, None, None, translation)
        self.layout = with_missing_tiers(document, with_word_tiers(document, layout, by_morph))
        for tier in filter(None, (self.layout.word, self.layout.morpheme, self.layout.gloss)):
            tier.is_written_empty = True


def _format_tier_id(line: str, speaker: str) -> str:
    return f"{line}@{speaker}" if speaker else line


def _collect_clips(records: Sequence[IGT]) -> list[MediaSpan]:
    """Return each record's clip, or an empty list if the clips do not fit one timeline.

    They fit if they are in one recording, are sorted by start, and do not overlap for any speaker.
    """
    clips = list(filter(None, (get_media_span(record.source) for record in records)))
    if len(clips) < len(records) or len({str(clip[2:]) for clip in clips}) > 1:
        return []
    end_by_speaker: dict[str | None, int] = {}
    for previous, clip, record in zip(clips[:1] + clips, clips, records, strict=False):
        if clip.start < max(previous.start, end_by_speaker.get(record.speaker, 0)):
            return []
        end_by_speaker[record.speaker] = clip.end
    return clips


def _guess_mime_type(url: str) -> str:
    """Return the type by which ELAN knows `url`. Python's name for WAV varies by platform."""
    if url.lower().endswith(".wav"):
        return "audio/x-wav"
    return mimetypes.guess_type(url.lower())[0] or "unknown"


def _build_sentence_document(
    records: Sequence[IGT], clips: Sequence[MediaSpan], speakers: Sequence[str]
) -> str:
    """Return the XML of a document with only a text tier for each of `speakers`."""
    times = sorted(
        (time, index, side)
        for index, clip in enumerate(clips)
        for side, time in enumerate(clip[:2])
    )
    slots = {(index, side): f"ts{number}" for number, (_, index, side) in enumerate(times, 1)}
    sentences: dict[str, list[str]] = {} if records else {"": []}
    for index, (record, speaker) in enumerate(zip(records, speakers, strict=True)):
        annotation = render_element(
            "ALIGNABLE_ANNOTATION",
            [render_element("ANNOTATION_VALUE", record.text or "")],
            ANNOTATION_ID=f"a{index + 1}",
            TIME_SLOT_REF1=slots[index, 0],
            TIME_SLOT_REF2=slots[index, 1],
        )
        sentences.setdefault(speaker, []).append(render_element("ANNOTATION", [annotation]))
    header = [
        render_element(
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=url,
            MIME_TYPE=_guess_mime_type(url),
            RELATIVE_MEDIA_URL=clips[0].get_relative_url(url),
            TIME_ORIGIN=str(origin) if origin else None,
        )
        for url, origin in (clips[0].media if clips else ())
    ]
    header.append(render_element("PROPERTY", str(len(records)), NAME="lastUsedAnnotationId"))
    time_slots = [
        render_element("TIME_SLOT", TIME_SLOT_ID=slots[index, side], TIME_VALUE=str(time))
        for time, index, side in times
    ]
    children = [
        render_element("HEADER", header, MEDIA_FILE="", TIME_UNITS="milliseconds"),
        render_element("TIME_ORDER", time_slots),
        *(
            render_element(
                "TIER",
                annotations,
                LINGUISTIC_TYPE_REF="sentence",
                PARTICIPANT=speaker or None,
                TIER_ID=_format_tier_id("text", speaker),
            )
            for speaker, annotations in sentences.items()
        ),
        build_linguistic_type("sentence", None),
    ]
    attributes = {
        "AUTHOR": "",
        "DATE": datetime.now(UTC).isoformat(timespec="seconds"),
        "FORMAT": "3.0",
        "VERSION": "3.0",
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    return xmlfile.XML_DECLARATION + render_element(ROOT, children, **attributes) + "\n"


def render(records: Sequence[IGT]) -> bytes:
    """Return the records' own file if they all come from one, and otherwise a new file."""
    sources = [record.source for record in records]
    if _are_of_one_file(sources):
        text = assemble_file(list(map(get_payload, sources)))
        return xmlfile.encode_xml(text, sources[0].encoding or "utf-8")
    if native_sources := [source for source in sources if source.format == NAME]:
        lost = sorted({extra for source in native_sources for extra in source.extras})
        logger.warning(
            "An ELAN file has one time line, so records of several files are written without their "
            "%s; write each file separately to keep these.",
            ", ".join(lost),
        )
    return _build_file(records).encode()


def make_patcher(records: Iterable[IGT]) -> ElanPatcher | None:
    """Return the patcher for `records`, or None if `render` will build a new file for them."""
    record_list = list(records)
    is_one_file = _are_of_one_file([record.source for record in record_list])
    return ElanPatcher(record_list) if is_one_file else None


def _are_of_one_file(sources: Sequence[SourceInfo]) -> bool:
    payloads = (get_payload(source) for source in sources if source.format == NAME)
    keys = {(payload["file"], payload["annotation"]) for payload in payloads}
    return len(keys) == len(sources) and len({file for file, _ in keys}) == 1


def get_encoding(native_sources: Sequence[SourceInfo]) -> str | None:
    """Return the encoding of the file that all `native_sources` come from, or None if several."""
    return native_sources[0].encoding if _are_of_one_file(native_sources) else None


def sort_in_file_order(records: list[tuple[int, IGT]]) -> list[tuple[int, IGT]]:
    """Sort the (index, record) pairs `records` by sentence index, if all are from one ELAN file."""
    if not _are_of_one_file([record.source for _, record in records]):
        return records
    return sorted(records, key=lambda pair: get_payload(pair[1].source).get("number", 0))
