"""Write morphemes as LIFT, for FLEx or WeSay to import."""

import unicodedata
import uuid
from collections.abc import Iterable, Sequence

from ...record.details import Item, MorphemeDetails, get_item_text
from ...record.leipzig import SEPARATORS
from .xmlfile import XML_DECLARATION, render_element

PRODUCER = "spacy-igt"
# The affix markers that FLEx puts around the lexeme form of each morph type.
_AFFIX_MARKERS = {
    "prefix": "{}-",
    "prefixing interfix": "{}-",
    "suffix": "-{}",
    "suffixing interfix": "-{}",
    "infix": "-{}-",
    "infixing interfix": "-{}-",
    "proclitic": "{}=",
    "enclitic": "={}",
    "simulfix": "={}=",
    "suprafix": "~{}~",
    "bound root": "*{}",
    "bound stem": "*{}",
}


def to_nfd(text: str) -> str:
    """Return `text` in NFD, the form in which FLEx stores and compares strings."""
    return unicodedata.normalize("NFD", text)


def decorate_form(form: str, morph_type: str) -> str:
    """Return `form` with the affix markers of `morph_type` instead of its own: `ta~` as `ta-`."""
    bare_form = form.strip(SEPARATORS).removeprefix("*")
    return _AFFIX_MARKERS.get(morph_type, "{}").format(bare_form) if bare_form else form


def render_lift(morphemes: Iterable[MorphemeDetails]) -> bytes:
    """Return a LIFT file with an entry for each citation form and type, and a sense for each gloss.

    Each of `morphemes` must have a `cf` item.
    """
    entries: dict[tuple[str, ...], list[MorphemeDetails]] = {}
    for morpheme in map(_normalize_morpheme, morphemes):
        citation_form = next(item for item in morpheme.items if item.kind == "cf")
        key = (
            citation_form.text,
            get_item_text(morpheme.items, "hn"),
            morpheme.type,
            citation_form.language,
        )
        entries.setdefault(key, []).append(morpheme)
    markup = [_render_entry(key, entries[key]) for key in sorted(entries)]
    return (
        XML_DECLARATION + render_element("lift", markup, version="0.13", producer=PRODUCER) + "\n"
    ).encode()


def _normalize_morpheme(morpheme: MorphemeDetails) -> MorphemeDetails:
    """Return `morpheme` as FLEx stores it: in NFD, and each form with the markers of its type."""
    items = []
    for kind, language, text in morpheme.items:
        is_typed_form = kind in ("txt", "cf") and morpheme.type
        items.append(
            Item(
                kind,
                language,
                to_nfd(decorate_form(text, morpheme.type) if is_typed_form else text),
            )
        )
    return morpheme._replace(items=tuple(items))


def _render_entry(key: tuple[str, ...], occurrences: Sequence[MorphemeDetails]) -> str:
    citation_form, homograph, morph_type, language = key
    allomorphs = {
        item.text
        for occurrence in occurrences
        for item in occurrence.items
        if item[:2] == ("txt", language)
    } - {citation_form}
    senses = {
        tuple(item for item in occurrence.items if item.kind == "gls"): occurrence
        for occurrence in occurrences
    }
    children = [
        render_element("lexical-unit", [_render_form(citation_form, language)]),
        *_render_morph_type(morph_type),
    ]
    children += [
        render_element(
            "variant", [_render_form(allomorph, language), *_render_morph_type(morph_type)]
        )
        for allomorph in sorted(allomorphs)
    ]
    for glosses, occurrence in senses.items():
        sense_children = [
            render_element("gloss", [render_element("text", gloss.text)], lang=gloss.language)
            for gloss in glosses
        ]
        # FLEx would import an affix's `v:Tense` or `v>n` as the name of a new category.
        if (pos := get_item_text(occurrence.items, "msa")) and not {":", ">"} & set(pos):
            sense_children.insert(0, render_element("grammatical-info", value=pos))
        children.append(
            render_element(
                "sense", sense_children, id=_make_guid(*key, *(gloss.text for gloss in glosses))
            )
        )
    guid = _make_guid(*key)
    order = homograph if homograph.isdecimal() else None
    return render_element(
        "entry",
        children,
        id=f"{_strip_affix_markers(citation_form)}_{guid}",
        guid=guid,
        order=order,
    )


def _make_guid(*parts: str) -> str:
    """Return a deterministic GUID for `parts`, so that a second import creates no duplicates."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "\n".join([PRODUCER, *parts])))


def _strip_affix_markers(form: str) -> str:
    return form.strip(SEPARATORS).removeprefix("*") or form


def _render_form(text: str, language: str) -> str:
    return render_element(
        "form", [render_element("text", _strip_affix_markers(text))], lang=language
    )


def _render_morph_type(morph_type: str) -> list[str]:
    return [render_element("trait", name="morph-type", value=morph_type)] if morph_type else []
