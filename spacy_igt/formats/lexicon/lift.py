"""Read LIFT, the XML format in which FLEx and WeSay export a dictionary."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...record.details import Entry, Item, MorphemeDetails, attach_details
from ...record.leipzig import is_unknown
from ...util.errors import FormatError, format_count
from ..common.base import logger
from ..common.tier_selection import choose_lexicon_language
from ..common.xmlfile import Element, get_element_text, load_xml
from .affixes import add_affix_delimiters

_SENSE_TAGS = ("sense", "subsense")
_SHORT_DEFINITION_PATTERN = re.compile(r"(?:(?:to|an?|the) )?([^\s,;:()]+(?: [^\s,;:()]+)?)")
# The forms of such a writing system are the names of sound files.
_AUDIO_SUBTAG = "x-audio"


def read(path: Path, encoding: str | None, language: str | None) -> list[Entry]:
    """Return an entry for each form, and each gloss in `language`, of the LIFT file at `path`."""
    root = load_xml(path, encoding).root
    if root.tag != "lift":
        raise FormatError(f"{path} is not LIFT; in FLEx, export the full lexicon as LIFT.")
    lift_entries = [element for element in root.iterfind("entry") if not element.get("dateDeleted")]
    elements_by_id = {
        element.get("id"): element
        for lift_entry in lift_entries
        for element in _iter_entry_and_senses(lift_entry)
    }
    language = _choose_language(path, lift_entries, language)
    entries, skipped_count = [], 0
    for lift_entry in lift_entries:
        direct_glosses = _list_glosses(lift_entry, language)
        new_entries = [
            attach_details(
                Entry(form, gloss), _build_details(lift_entry, gloss) if direct_glosses else None
            )
            for form in _list_forms(lift_entry)
            for gloss in direct_glosses
            or _list_inherited_glosses(lift_entry, language, elements_by_id)
        ]
        entries += new_entries
        skipped_count += not new_entries
    if skipped_count and entries:
        count = format_count(skipped_count, "entry", "entries")
        logger.warning("%s: skipped %s with no form or no gloss in '%s'.", path, count, language)
    return entries


def _iter_entry_and_senses(element: Element) -> Iterator[Element]:
    return element.iter("entry", *_SENSE_TAGS)


def _choose_language(
    path: Path, lift_entries: list[Element], requested_language: str | None
) -> str:
    senses = [sense for lift_entry in lift_entries for sense in lift_entry.iter(*_SENSE_TAGS)]
    glosses, definitions = (
        [
            element.get("lang", "")
            for sense in senses
            for element in sense.iterfind(child_path)
            if get_element_text(element.find("text"))
        ]
        for child_path in ("gloss", "definition/form")
    )
    return choose_lexicon_language(
        path,
        glosses + definitions if requested_language else glosses or definitions,
        requested_language,
    )


def _build_details(lift_entry: Element, gloss: str) -> MorphemeDetails | None:
    """Return the details by which FLEx identifies `lift_entry`, or None without a lexeme form."""
    morph_type, lexeme_forms = (
        _get_morph_type(lift_entry),
        _list_form_texts(lift_entry.iterfind("lexical-unit/form")),
    )
    if not lexeme_forms:
        return None
    citation_form = (
        "*" + lexeme_forms[0].removeprefix("*")
        if "bound" in morph_type
        else add_affix_delimiters(lexeme_forms[0], morph_type)
    )
    items = [Item("cf", "", re.sub("[<>]", "-", citation_form)), Item("gls", "", gloss)]
    if homograph_number := lift_entry.get("order"):
        items.append(Item("hn", "", homograph_number))
    return MorphemeDetails(morph_type, tuple(items))


def _list_texts(element: Element, child_path: str, language: str) -> list[str]:
    children = (
        child for child in element.iterfind(child_path) if child.get("lang", "") == language
    )
    texts = (get_element_text(child.find("text")) for child in children)
    return [text for text in texts if text and not is_unknown(text)]


def _list_glosses(element: Element, language: str) -> list[str]:
    """Return the glosses of an entry or sense and its subsenses, or else short definitions."""
    glosses: list[str] = []
    for sense in element.iter(*_SENSE_TAGS):
        definitions = map(extract_short_definition, _list_texts(sense, "definition/form", language))
        glosses += _list_texts(sense, "gloss", language) or filter(None, definitions)
    return glosses


def extract_short_definition(definition: str) -> str | None:
    """Return `definition` as a gloss if it has one or two words after any article, or else None."""
    match = _SHORT_DEFINITION_PATTERN.fullmatch(definition.rstrip("."))
    return match[1] if match else None


def _list_inherited_glosses(
    lift_entry: Element, language: str, elements_by_id: Mapping[str, Element]
) -> list[str]:
    """Return the glosses of the entry or sense that `lift_entry` is a FLEx variant of, if any."""
    return [
        gloss
        for relation in lift_entry.iterfind("relation[@type='_component-lexeme']")
        if relation.find("trait[@name='variant-type']") is not None
        and (main_element := elements_by_id.get(relation.get("ref", ""))) is not None
        for gloss in _list_glosses(main_element, language)
    ]


def _get_morph_type(element: Element) -> str:
    trait = element.find("trait[@name='morph-type']")
    return "" if trait is None else trait.get("value", "")


def _list_form_texts(forms: Iterator[Element]) -> list[str]:
    non_audio_forms = (form for form in forms if _AUDIO_SUBTAG not in form.get("lang", "").lower())
    return [text for form in non_audio_forms if (text := get_element_text(form.find("text")))]


def _list_forms(lift_entry: Element) -> list[str]:
    """Return the lexeme form and the allomorphs of `lift_entry`, in every writing system."""
    morph_type = _get_morph_type(lift_entry)
    lexeme_forms = _list_form_texts(lift_entry.iterfind("lexical-unit/form"))
    lexeme_forms = lexeme_forms or _list_form_texts(lift_entry.iterfind("citation/form"))
    return [add_affix_delimiters(form, morph_type) for form in lexeme_forms] + [
        add_affix_delimiters(form, _get_morph_type(variant) or morph_type)
        for variant in lift_entry.iterfind("variant")
        for form in _list_form_texts(variant.iterfind("form"))
    ]
