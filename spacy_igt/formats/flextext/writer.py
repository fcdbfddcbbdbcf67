"""Write FLEx texts, and the LIFT file of the new entries that their approved morphs link to.

Phrases that were read from a FLEx text are assembled from their markup; others are built.
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...record.detail_memory import MetadataIndex
from ...record.details import Item, MorphemeDetails
from ...record.documents import group_by_document
from ...record.igt import IGT
from ...record.wordforms import get_wordforms
from ...util.errors import FormatError
from ...util.files import read_head
from ..common import xmlfile
from ..common.base import get_media_span, logger
from ..common.cells import LINES_STORED_AS_NOTES, SurfaceFormIndex
from ..common.languages import identify_gloss_language, identify_translation_language
from ..common.lift import PRODUCER, render_lift
from ..common.xmlfile import Element, XMLFile, XMLFragment, get_element_text, render_element
from .building import WordBuilder, build_item
from .item_editor import NEW_SENSE
from .notes import GUESSES_NOTE
from .payload import NAME, get_payload
from .phrase import LINE_NOTE, NEW_ENTRY, Languages, find_items, is_archived, is_guess
from .tiers import UNKNOWN_LANGUAGE

_WORD_END_TAG = re.compile(r"</word\s*>\Z")
NEW_LANGUAGES = Languages(UNKNOWN_LANGUAGE, UNKNOWN_LANGUAGE, "en", "en")


def render(records: Sequence[IGT]) -> bytes:
    """Return the whole document. The phrases of native records must already be patched."""
    foreign_records = [record for record in records if not _is_native(record)]
    memory = MetadataIndex.learn(records) if foreign_records else MetadataIndex()
    languages = Languages(*memory.languages or _identify_languages(foreign_records))
    if not records:
        return _build_document([], languages, memory).encode()
    fragments: list[XMLFragment] = []
    for is_native, run in groupby(records, _is_native):
        if is_native:
            fragments += (get_payload(record.source)["piece"] for record in run)
        else:
            file = XMLFile(_build_document(list(run), languages, memory))
            fragments += file.extract_fragments(list(file.root.iter("phrase")))
    if foreign_records and not memory.languages:
        logger.warning(
            "FLEx needs writing systems: the text is marked '%s' and the glosses '%s'. Replace "
            "these with your project's codes before you import, both in this file and in its "
            ".new-entries.lift file if it has one.",
            languages.text,
            languages.gloss,
        )
    return xmlfile.assemble_fragments(fragments)


def render_for_import(records: Sequence[IGT]) -> bytes:
    """Like `render`, but rename each phrase called `<word>` to `<phrase>`, as FLEx requires."""
    return render([_rename_phrase(record) if _is_native(record) else record for record in records])


def _rename_phrase(record: IGT) -> IGT:
    fragment = get_payload(record.source)["piece"]
    if not fragment["raw"].startswith("<word"):
        return record
    markup = _WORD_END_TAG.sub("</phrase>", "<phrase" + fragment["raw"].removeprefix("<word"))
    payload = {**record.source.payload, "piece": {**fragment, "raw": markup}}
    return replace(record, source=replace(record.source, payload=payload))


def _is_native(record: IGT) -> bool:
    return record.source.format == NAME


def _identify_languages(records: Sequence[IGT]) -> Languages:
    """Return the writing systems for `records`, which declare none for their vernacular."""
    gloss, translation = identify_gloss_language(records), identify_translation_language(records)
    gloss = gloss or translation or NEW_LANGUAGES.gloss
    return NEW_LANGUAGES._replace(gloss=gloss, translation=translation or gloss)


def _build_document(records: Sequence[IGT], languages: Languages, memory: MetadataIndex) -> str:
    runs = [list(run) for run in group_by_document(records)] or [[]]
    texts = [_build_text(run, languages, memory) for run in runs]
    return xmlfile.XML_DECLARATION + render_element("document", texts, version="2") + "\n"


def _build_text(records: Sequence[IGT], languages: Languages, memory: MetadataIndex) -> str:
    paragraphs = [
        render_element(
            "paragraph",
            [render_element("phrases", [_build_phrase(record, phrase_number, languages, memory)])],
        )
        for phrase_number, record in enumerate(records, start=1)
    ]
    declared = [
        render_element("language", lang=code, vernacular="true" if code in languages[:2] else None)
        for code in dict.fromkeys(languages)
    ]
    children = [render_element("paragraphs", paragraphs), render_element("languages", declared)]
    if records and records[0].document:
        children.insert(0, build_item("title", languages.gloss, records[0].document))
    if urls := dict.fromkeys(url for record in records for url, _ in _list_media(record)):
        media = [render_element("media", guid=_make_guid(url), location=url) for url in urls]
        children.append(render_element("media-files", media, **{"offset-type": ""}))
    return render_element("interlinear-text", children)


def _make_guid(url: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, url))


def _build_phrase(
    record: IGT, phrase_number: int, languages: Languages, memory: MetadataIndex
) -> str:
    text = record.text or ("" if record.problem else " ".join(get_wordforms(record)))
    builder = WordBuilder(languages, SurfaceFormIndex(), memory, by_word=not record.is_segmented)
    children = [
        build_item("txt", languages.text, text),
        build_item("segnum", languages.gloss, record.id or str(phrase_number)),
        render_element("words", [] if record.problem else builder.build_words(record)),
    ]
    if record.translation:
        children.append(build_item("gls", languages.translation, record.translation))
    for name in LINES_STORED_AS_NOTES if record.problem else ():
        if line := getattr(record, name):
            children.append(build_item("note", languages.gloss, LINE_NOTE.format(name, line)))
    if guesses := record.source.payload.get(GUESSES_NOTE):
        children.append(build_item("note", languages.gloss, guesses))
    return render_element(
        "phrase", children, speaker=record.speaker, **_build_media_attributes(record)
    )


def _list_media(record: IGT) -> Sequence[tuple[str, int]]:
    """Return the URL and time origin of each recording of `record`.

    FLEx imports a speaker or times only with a recording, so a missing one gets an empty URL.
    """
    clip = get_media_span(record.source)
    return (clip and clip.media) or ([("", 0)] if clip or record.speaker else [])


def _build_media_attributes(record: IGT) -> dict[str, str]:
    """Return the times and recording of a phrase. FLEx counts from the start of the recording."""
    attributes = {}
    for url, origin in _list_media(record)[:1]:
        if clip := get_media_span(record.source):
            attributes["begin-time-offset"] = str(clip.start + origin)
            attributes["end-time-offset"] = str(clip.end + origin)
        attributes["media-file"] = _make_guid(url)
    return attributes


def render_companions(temporary_path: Path, path: Path, encoding: str | None) -> dict[Path, bytes]:
    """Return the LIFT file of new entries by its path, or an empty dict if there are none.

    temporary_path: The FLEx text that was just written, in `encoding`.
    path: The final path of that text.

    Raises FormatError if the LIFT file exists and another program wrote it.
    """
    if NEW_ENTRY not in temporary_path.read_bytes().decode(encoding or "utf-8", "ignore"):
        return {}
    entries = dict.fromkeys(_iter_new_entries(xmlfile.load_xml(temporary_path, encoding).root))
    lift_path = path.with_suffix(".new-entries.lift")
    if entries and lift_path.exists() and f'producer="{PRODUCER}"' not in read_head(lift_path):
        raise FormatError(
            f"{lift_path} was not written by spacy-igt, so it was not replaced; move it."
        )
    return {lift_path: render_lift(entries)} if entries else {}


def _iter_new_entries(root: Element) -> Iterator[MorphemeDetails]:
    for morph in root.xpath(f"//morph[item[@type='{NEW_ENTRY}'] and item[@type='cf']]"):
        if not is_guess(morph.getparent()):
            yield MorphemeDetails(morph.get("type", ""), tuple(_iter_entry_items(morph)))


def _iter_entry_items(morph: Element) -> Iterator[Item]:
    """Yield the manual items of `morph` that belong to its new entry.

    After a correction, the glosses in other languages still describe the rejected entry.
    """
    marker = find_items(morph, NEW_ENTRY)[0]
    is_corrected = get_element_text(marker) == NEW_SENSE or any(
        map(is_archived, morph.iterchildren("item"))
    )
    for element in morph.iterchildren("item"):
        item = Item(element.get("type"), element.get("lang", ""), get_element_text(element))
        is_outdated = is_corrected and item.kind == "gls" and item.language != marker.get("lang")
        if item.text and not (is_guess(element) or is_archived(element) or is_outdated):
            yield item
