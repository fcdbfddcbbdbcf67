"""Write records as a Xigt corpus. An `<igt>` that was read from Xigt keeps its markup."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...record.alignment import Alignment
from ...record.igt import IGT
from ...record.leipzig import Morpheme, Word
from ...record.status import AnnotationStatus
from ..common import xmlfile
from ..common.cells import get_cell_gloss
from ..common.cells.marks import build_value_marker, join_cell_marker
from ..common.xmlfile import parse_fragment, render_element
from .alignment_writer import ALIGNMENT_KEY, add_alignment_tiers
from .items import AUTO_ATTRIBUTE, SEPARATOR_ATTRIBUTE, WRITTEN_ATTRIBUTE, has_morpheme_boundary
from .parsed_igt import ParsedIgt
from .payload import NAME, get_payload
from .tiers import FAULT_ATTRIBUTE, LABEL_ATTRIBUTES, POS_MARKER_ATTRIBUTE, TIER_TYPES

_EMPTY_CORPUS = xmlfile.XML_DECLARATION + "<xigt-corpus>\n</xigt-corpus>\n"


def render_corpus(records: Sequence[IGT]) -> bytes:
    """Return a corpus of `records`. Those that were read from Xigt must already be patched."""
    if not records:
        return _EMPTY_CORPUS.encode()
    origins_by_id: dict[str, str] = {}
    xml_fragments = []
    xml_fragment: dict[str, Any]
    for index, record in enumerate(records):
        is_native = record.source.format == NAME
        if is_native:
            xml_fragment = {
                **get_payload(record.source),
                "encoding": record.source.encoding or "utf-8",
            }
        else:
            xml_fragment = _build_fragment(record, index)
        # Ids must be unique, but those that repeat within one input file are preserved.
        origin = xml_fragment["frames"][0][0] if is_native else str(index)
        igt_id = xml_fragment["id"]
        while igt_id and origins_by_id.setdefault(igt_id, origin) != origin:
            igt_id = f"{igt_id}-{index + 1}"
        labels = {key: getattr(record, name) for name, key in LABEL_ATTRIBUTES.items()}
        if record.id == igt_id:
            del labels[LABEL_ATTRIBUTES["id"]]
        attributes = {key: value for key, value in {"id": igt_id, **labels}.items() if value}
        if not attributes.items() <= xml_fragment.get("labels", {}).items():
            xml_fragment["raw"] = _set_root_attributes(xml_fragment["raw"], attributes)
        xml_fragments.append(xml_fragment)
    return xmlfile.assemble_fragments(xml_fragments)


def _set_root_attributes(raw: str, attributes: Mapping[str, str | None]) -> str:
    file = xmlfile.parse_fragment(raw)
    for name, value in attributes.items():
        if value and value != file.root.get(name):
            file.set_attribute(file.root, name, value)
            file = xmlfile.parse_fragment(file.render_edited_text())
    return file.text


def _build_fragment(record: IGT, index: int) -> dict:
    """Return the XML fragment for a record of another format, at `index` in the output."""
    igt_id = re.sub(r"[^-.\w]", "_", record.id or str(index + 1))
    igt_id = igt_id if re.match("[a-zA-Z]", igt_id) else f"i{igt_id}"
    corpus = (
        xmlfile.XML_DECLARATION
        + xmlfile.render_element("xigt-corpus", [_render_igt(record, igt_id)])
        + "\n"
    )
    file = xmlfile.XMLFile(corpus)
    xml_fragment = {"id": igt_id, **next(file.extract_fragments(list(file.root)))}
    if alignment := record.source.payload.get(ALIGNMENT_KEY):
        links = Alignment.from_dict(alignment)
        xml_fragment["raw"] = add_alignment_tiers(
            xml_fragment["raw"], {}, links, record.translation
        )
    return xml_fragment


def _render_igt(record: IGT, igt_id: str) -> str:
    """Return an `<igt>` with word tiers if those preserve `record`, and else with whole lines."""
    if not record.problem and record.is_segmented:
        markup = _render_word_tiers(record, igt_id)
        if _get_comparison_key(
            ParsedIgt(parse_fragment(markup).root, {}).record
        ) == _get_comparison_key(record):
            return markup
    tiers = []
    for line, tier_type in TIER_TYPES.items():
        if (value := getattr(record, line)) or line == "text":
            attributes = (
                _get_phrase_attributes(record)
                if line == "text"
                else {AUTO_ATTRIBUTE: get_line_marker(record, line)}
            )
            tier_id = "pos" if line == "pos" else tier_type[0]
            tier_alignment, item_alignment = (None, None) if line == "text" else ("p", "p1")
            item = render_element(
                "item", value or "", id=f"{tier_id}1", alignment=item_alignment, **attributes
            )
            tiers.append(
                render_element("tier", [item], id=tier_id, type=tier_type, alignment=tier_alignment)
            )
    return render_element(
        "igt",
        tiers,
        id=igt_id,
        **{FAULT_ATTRIBUTE: record.auto_fault, POS_MARKER_ATTRIBUTE: record.auto_pos},
    )


def _get_phrase_attributes(record: IGT) -> dict[str, str | None]:
    """Return WRITTEN_ATTRIBUTE, set if the text would otherwise be read as the morpheme line."""
    is_same_line = (
        record.is_segmented and (record.text or "").split() == (record.morphemes or "").split()
    )
    return {
        WRITTEN_ATTRIBUTE: "yes"
        if is_same_line and has_morpheme_boundary(record.text or "")
        else None
    }


def get_line_marker(record: IGT, line: str) -> str | None:
    """Return the guess marker for the item that holds the whole field `line` of `record`."""
    if line == "pos":
        return None
    return join_cell_marker(getattr(record, f"auto_{line}", None), record.auto_crc) or None


def _get_comparison_key(record: IGT) -> list[object]:
    """Return the lines and statuses of `record`, independent of spacing and marker syntax."""
    lines = (record.text or record.morphemes, record.morphemes, record.pos, record.translation)
    statuses = [
        (min(word.status, AnnotationStatus.GUESS), [morpheme.status for morpheme in word.morphemes])
        for word in (() if record.problem else record.words)
        if not word.punctuation
    ]
    return [[(line or "").split() for line in (*lines, record.glosses)], statuses]


def _render_word_tiers(record: IGT, igt_id: str) -> str:
    wordforms = record.wordforms or (record.text or "").split()
    if len(wordforms) != len(record.words):
        wordforms = [word.form for word in record.words]
    words, morphemes, glosses = [], [], []
    for word_number, (word, text) in enumerate(zip(record.words, wordforms, strict=True), start=1):
        words.append(render_element("item", text, id=f"w{word_number}", segmentation="p1"))
        for morpheme_number, morpheme in enumerate(
            () if word.punctuation else word.morphemes, start=1
        ):
            id_suffix = f"{word_number}.{morpheme_number}"
            reference = {"segmentation": f"w{word_number}"}
            morphemes.append(_render_morpheme_item(word, morpheme, f"m{id_suffix}", reference))
            if gloss := get_cell_gloss(word, morpheme):
                glosses.append(
                    _render_gloss_item(gloss, morpheme.status, f"g{id_suffix}", f"m{id_suffix}")
                )
    pos = [
        render_element("item", value, id=f"pos{word_number}", alignment=f"w{word_number}")
        for word_number, value in enumerate((record.pos or "").split(), start=1)
    ]
    translations = [render_element("item", record.translation or "", id="t1", alignment="p1")]
    phrase = render_element(
        "item", record.text or record.morphemes or "", id="p1", **_get_phrase_attributes(record)
    )
    tiers = [
        (True, render_element("tier", [phrase], id="p", type="phrases")),
        (True, render_element("tier", words, id="w", type="words", segmentation="p")),
        (morphemes, render_element("tier", morphemes, id="m", type="morphemes", segmentation="w")),
        (glosses, render_element("tier", glosses, id="g", type="glosses", alignment="m")),
        (pos, render_element("tier", pos, id="pos", type="pos", alignment="w")),
        (
            record.translation,
            render_element("tier", translations, id="t", type="translations", alignment="p"),
        ),
    ]
    return render_element(
        "igt",
        [tier for has_content, tier in tiers if has_content],
        id=igt_id,
        **{POS_MARKER_ATTRIBUTE: record.auto_pos},
    )


def _render_morpheme_item(
    word: Word, morpheme: Morpheme, item_id: str, reference: Mapping[str, str]
) -> str:
    # The marker repeats the whole word, so that a change to any of its morphemes is detected.
    marker = (
        build_value_marker(" ".join(other.raw_form for other in word.morphemes), word.status)
        or None
    )
    separator = None if morpheme.separator in ("", "-") else morpheme.separator
    return render_element(
        "item",
        morpheme.raw_form,
        id=item_id,
        **reference,
        **{SEPARATOR_ATTRIBUTE: separator, AUTO_ATTRIBUTE: marker},
    )


def _render_gloss_item(gloss: str, status: AnnotationStatus, item_id: str, morpheme_id: str) -> str:
    marker = build_value_marker(gloss, status) or None
    return render_element(
        "item", gloss, id=item_id, alignment=morpheme_id, **{AUTO_ATTRIBUTE: marker}
    )
