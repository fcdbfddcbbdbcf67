"""Read a FLEx text into records."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ...record.details import GLOSS_ITEMS
from ...record.igt import IGT
from ...record.source import SourceInfo
from ...record.status import AnnotationStatus
from ...util.errors import FormatError
from ..common import xmlfile
from ..common.base import (
    ReadOptions,
    TitleDeduplicator,
    group_extras,
    iter_media_extras,
    parse_milliseconds,
)
from ..common.xmlfile import Element, XMLFile, get_element_text
from .checksums import CHECKSUMS, DETAILS_CHECKSUM
from .notes import GUESSES_NOTE
from .payload import NAME, Payload
from .phrase import CLEARED_PREFIX, NEW_ENTRY, Phrase, find_nonempty_item, is_archived, is_guess
from .tiers import choose_languages

_CLEARED_KINDS = [CLEARED_PREFIX + kind for kind in ("txt", *GLOSS_ITEMS, NEW_ENTRY)]
_EXTRAS = {
    "note": "notes",
    "lit": "literal translations",
    "pos": "parts of speech",
    "msa": "parts of speech",
    "cf": "lexicon entries",
    "hn": "lexicon entries",
    "variantTypes": "lexicon entries",
    "guid": "guids",
}


def matches_file(path: Path, head: str) -> bool:
    """Return whether the file at `path`, whose text starts with `head`, is a FLEx text."""
    is_flex = xmlfile.parse_root_name(head) == "document" and "<interlinear-text" in head
    return is_flex or path.suffix.lower() == ".flextext"


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each phrase of the file at `path`."""
    return parse_records(xmlfile.load_xml(path, options.encoding), path, options)


def parse_records(
    file: XMLFile, path: Path, options: ReadOptions, has_line_numbers: bool = True
) -> Iterator[IGT]:
    """Yield a record for each phrase of `file`. Raises FormatError unless it is a FLEx text.

    has_line_numbers: Whether the lines of `file` are those of the file at `path`. If not, a
        record's location is its text's title and its phrase number.
    """
    if file.root.tag != "document":
        raise FormatError(
            f"{path}:{file.root.sourceline}: <{file.root.tag}> is not the root of a FLEx text; "
            "export the text from FLEx as FLExText."
        )
    # Older versions of FLEx name a phrase <word>.
    elements = file.root.xpath("*/paragraphs/paragraph/phrases/*[self::phrase or self::word]")
    languages = choose_languages(path, file.root, elements, options)
    by_word = _is_glossed_by_word(file.root)
    tiers = {f"{line}_tier": code for line, code in languages._asdict().items()}
    metadata, titles = _list_metadata(file.root), TitleDeduplicator()
    documents = {
        text: titles.make_unique(_read_title(text)) for text in file.root.iterchildren("*")
    }
    texts_with_metadata = {text for text in documents if _list_metadata(text)}
    locations = {media.get("guid"): media.get("location") for media in file.root.iter("media")}
    for element, fragment in zip(elements, file.extract_fragments(elements), strict=True):
        phrase, text = Phrase(element, languages), list(element.iterancestors())[-2]
        clip = _read_clip(element, locations)
        phrase_id = get_element_text(find_nonempty_item(element, "segnum")) or element.get("guid")
        source = SourceInfo(
            format=NAME,
            location=f"{path}:{element.sourceline}"
            if has_line_numbers
            else f"{path}: {documents[text]} {phrase_id}",
            extras=group_extras(chain(_iter_extras(phrase), iter_media_extras(clip)))
            | _build_text_extras(text in texts_with_metadata, metadata),
            encoding=options.encoding,
            tiers=tiers,
            translation_language=languages.translation,
            has_word_tier=True,
            has_no_text=not phrase.text,
            clip=clip,
            payload=Payload(languages=list(languages), by_word=by_word, piece=fragment),
        )
        metadata = []  # It is in the first record's extras.
        speaker = element.get("speaker") or None
        record = phrase.to_record(
            document=documents[text], id=phrase_id, speaker=speaker, source=source
        )
        yield phrase.add_details(record)


def _is_glossed_by_word(root: Element) -> bool:
    """Return whether the document `root` has manual word glosses and no manual segmentation."""
    segmented = (
        morphemes
        for morphemes in root.iter("morphemes")
        if len(morphemes) and not is_guess(morphemes)
    )
    glosses = root.iterfind(".//words/word/item[@type='gls']")
    return next(segmented, None) is None and any(
        get_element_text(gloss) and not is_guess(gloss) for gloss in glosses
    )


def _read_clip(phrase: Element, locations: Mapping[str, str | None]) -> list[Any]:
    times = (parse_milliseconds(phrase.get(f"{end}-time-offset")) for end in ("begin", "end"))
    location = locations.get(phrase.get("media-file"))
    return [*times, [(location, 0)] if location else []]


def _read_title(text: Element) -> str:
    return get_element_text(find_nonempty_item(text, "title")) or get_element_text(
        find_nonempty_item(text, "title-abbreviation")
    )


def _list_metadata(parent: Element) -> list[str]:
    """Return the item values of the text or document `parent`, except the records' titles."""
    items = parent.xpath("self::interlinear-text/item | interlinear-text/item")
    values = ((get_element_text(item), _read_title(item.getparent())) for item in items)
    return [value for value, title in values if value not in ("", title)]


def _build_text_extras(has_metadata: bool, metadata: list[str]) -> dict[str, list[str]]:
    return {"text metadata": metadata} if has_metadata or metadata else {}


def _iter_extras(phrase: Phrase) -> Iterator[tuple[str, str]]:
    """Yield a description and a value ("" for a guess) for the data of `phrase` on no line."""
    element = phrase.element
    yield from ((_EXTRAS[name], value) for name, value in element.items() if name in _EXTRAS)
    by_word = {word.element for word in phrase.words if word.by_word}
    # The items of a replaceable guess are not manual annotation.
    guesses = (
        word.element for word in phrase.words if word.analysis.status > AnnotationStatus.AMBIGUOUS
    )
    in_guesses = {item for word in guesses if word is not None for item in word.iter("item")}
    for item in element.iter("item"):
        if (value := get_element_text(item)) and (name := _describe_extra(item, phrase, by_word)):
            yield name, "" if item in in_guesses or is_guess(item) else value


def _describe_extra(item: Element, phrase: Phrase, by_word: set[Element]) -> str | None:
    """Return the description of `item`, or None if it is on a record's line or is internal.

    by_word: The `<word>` elements whose word gloss is on the gloss line.
    """
    languages = phrase.languages
    kind, language, parent = item.get("type"), item.get("lang"), item.getparent()
    if kind in _CLEARED_KINDS:
        return None
    if is_archived(item):
        return "former values"
    if kind == "txt":
        line_language = languages.morpheme if parent.tag == "morph" else languages.text
        return None if language == line_language else f"spellings in {language}"
    if kind == "gls" and parent is phrase.element:
        return (
            None
            if get_element_text(item) == phrase.translation
            else f"other translations ({language})"
        )
    if kind == "gls" and parent.tag == "word" and parent not in by_word:
        return "word glosses"
    if kind in GLOSS_ITEMS:
        return None if language == languages.gloss else f"glosses in {language}"
    if kind in ("punct", "segnum", CHECKSUMS, DETAILS_CHECKSUM, NEW_ENTRY) or (
        kind == "note"
        and (phrase.misaligned_lines or get_element_text(item).startswith(GUESSES_NOTE))
    ):
        return None
    if kind == "pos" and item is phrase.find_pos_item(parent):
        return None
    return _EXTRAS.get(kind, f"'{kind}' items")
