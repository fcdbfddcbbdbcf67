"""An ELAN file as a shell and parts, which are keyed by their offsets in the original text.

A sentence's annotations are spread over the tiers. So each record carries the shell, which is the
file without its annotations and slots, and its own parts. Any selection of records assembles into
a valid file.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from ..common.xmlfile import Element, XMLFile, render_element
from .document import ASSOCIATION, PREVIOUS, SUBDIVISION
from .payload import AddedTier, Changes, Part, Payload

LINK_SETS = "REF_LINK_SET"
# The elements that a file is valid without.
_PART_PATHS = ("TIME_ORDER/TIME_SLOT", "TIER/ANNOTATION", "CONTROLLED_VOCABULARY/*", LINK_SETS)
# The root's children up to the last that is ever added, in the schema's order.
_ORDER = ("HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT")
# Some programs cannot open a file whose constraints are not described.
_DESCRIPTIONS = {
    ASSOCIATION: "One annotation for each annotation of the parent tier",
    SUBDIVISION: "Annotations in a row under one of the parent tier, with no times of their own",
}
_LINK_ATTRIBUTES = ("REF1", "REF2", "REFS")
_LINK_TARGETS = re.compile(rf"""(\s(?:{"|".join(_LINK_ATTRIBUTES)})\s*=\s*["'])([^"']*)""")


def split_file(file: XMLFile) -> tuple[dict[Element, Part], list[Part]]:
    """Return the part of each optional element of `file`, and the shell that lies between them."""
    parts, shell, position = {}, [], 0
    elements = [element for path in _PART_PATHS for element in file.root.iterfind(path)]
    for element in sorted(elements, key=file.spans.__getitem__):
        span = file.spans[element]
        start = span.start - len(file.get_leading_whitespace(element))
        if start > position:
            shell.append((position, file.text[position:start]))
        parts[element] = (start, file.text[start : span.end])
        position = span.end
    return parts, [*shell, (position, file.text[position:])]


def assemble_sentence(payload: Payload) -> str:
    """Return a document with only the sentence of `payload`, including its changes."""
    parts = dict([*payload["parts"], *payload.get("link_sets", ())])
    changes = [payload["changes"]] if "changes" in payload else []
    return assemble_parts(payload["shell"], parts, changes)


def assemble_file(payloads: Sequence[Payload]) -> str:
    """Return the file that holds the sentences of `payloads`, which all come from one file."""
    shell = payloads[0]["shell"]
    parts: dict[int, str] = {}
    for payload in payloads:
        parts.update(payload["parts"])
        parts.update(payload.get("unowned_parts", ()))
    patched = sorted((p for p in payloads if "changes" in p), key=lambda p: p.get("number", 0))
    text = assemble_parts(shell, parts, [payload["changes"] for payload in patched])
    length = sum(map(len, parts.values())) + sum(len(fragment) for _, fragment in shell)
    is_subset = length != shell[-1][0] + len(shell[-1][1])
    return _remove_dangling_links(text) if is_subset or (patched and LINK_SETS in text) else text


def assemble_parts(
    shell: Sequence[Part], parts: Mapping[int, str], changes: Sequence[Changes]
) -> str:
    """Return the text of `shell` and `parts`, with `changes` applied. Parses only `shell`."""
    if not changes:
        texts = {**dict(shell), **parts}
        return "".join(map(texts.__getitem__, sorted(texts)))
    texts = dict(parts)
    for sentence_changes in changes:
        texts.update(sentence_changes["replaced"])
    if successor_ids := {old: new for c in changes for old, new in c["successor_ids"].items()}:
        for offset in [offset for offset, text in texts.items() if LINK_SETS in text]:
            texts[offset] = _redirect_links(texts[offset], successor_ids)
    ordered = [*texts.items(), *(part for c in changes for part in c["inserted"])]
    ordered.sort(key=itemgetter(0))
    file = XMLFile("".join(fragment for _, fragment in shell))
    appended: dict[str, list[str]] = {}
    for tier_id, text in (pair for c in changes for pair in c["appended"].items()):
        appended.setdefault(tier_id, []).append(text)
    # Insertions at one position keep their order, and the schema requires this one.
    _declare_tiers(file, {t["id"]: t for c in changes for t in c["tiers"]}.values(), appended)
    bounds = [bisect_left(ordered, offset, key=itemgetter(0)) for offset, _ in shell]
    positions = accumulate(len(fragment) for _, fragment in shell)
    for position, (start, end) in zip(positions, pairwise(bounds), strict=False):
        file.insert_text(position, "".join(text for _, text in ordered[start:end]))
    for element in file.root.iterchildren("TIER"):
        if annotations := appended.get(element.get("TIER_ID", "")):
            file.append_text(element, "".join(annotations))
    last_number = max(c["last_annotation_number"] for c in changes)
    counter = file.root.find("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']")
    if last_number and counter is not None:
        file.set_text(counter, str(last_number))
    return file.render_edited_text()


def build_linguistic_type(name: str, constraint: str | None) -> str:
    """Return the markup that declares a type of tier."""
    return render_element(
        "LINGUISTIC_TYPE",
        CONSTRAINTS=constraint,
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID=name,
        TIME_ALIGNABLE="false" if constraint else "true",
    )


def list_link_targets(link: Element) -> list[str]:
    """Return the ids that a child of REF_LINK_SET refers to."""
    return " ".join(link.get(name, "") for name in _LINK_ATTRIBUTES).split()


def _declare_tiers(
    file: XMLFile, tiers: Iterable[AddedTier], appended: Mapping[str, Sequence[str]]
) -> None:
    """Add `tiers` to the shell `file` with their annotations, and the types that they need."""

    def find_predecessor(name: str) -> Element:
        return next(file.root.iterchildren(*_ORDER[: _ORDER.index(name) + 1], reversed=True))

    constraints = {}
    for tier in tiers:
        constraints[tier["type"]] = tier["constraint"]
        markup = render_element(
            "TIER",
            LINGUISTIC_TYPE_REF=tier["type"],
            PARENT_REF=tier["parent"],
            PARTICIPANT=tier["participant"] or None,
            TIER_ID=tier["id"],
        )
        predecessor = find_predecessor("TIER")
        indentation = file.get_indentation(predecessor)
        if annotations := "".join(appended.get(tier["id"], ())):
            markup = f"{markup[:-2]}>{annotations}{indentation}</TIER>"
        file.insert_text(file.spans[predecessor].end, indentation + markup)
    declared_types = file.root.xpath("LINGUISTIC_TYPE/@LINGUISTIC_TYPE_ID")
    for name in (name for name in constraints if name not in declared_types):
        markup = build_linguistic_type(name, constraints[name])
        file.insert_after(find_predecessor("LINGUISTIC_TYPE"), markup)
    for name in dict.fromkeys(constraints.values()):
        if file.root.find(f"CONSTRAINT[@STEREOTYPE='{name}']") is None:
            markup = render_element("CONSTRAINT", DESCRIPTION=_DESCRIPTIONS[name], STEREOTYPE=name)
            file.insert_after(find_predecessor("CONSTRAINT"), markup)


def _redirect_links(text: str, successor_ids: Mapping[str, str]) -> str:
    def resolve_id(match: re.Match[str]) -> str:
        annotation_id = match[0]
        while annotation_id in successor_ids:
            annotation_id = successor_ids[annotation_id]
        return annotation_id

    if not text.lstrip().startswith(f"<{LINK_SETS}"):
        return text
    return _LINK_TARGETS.sub(lambda match: match[1] + re.sub(r"\S+", resolve_id, match[2]), text)


def _remove_dangling_links(text: str) -> str:
    file = XMLFile(text)
    ids = set(file.root.xpath(f"TIER/ANNOTATION/*/@ANNOTATION_ID | {LINK_SETS}/*/@REF_LINK_ID"))
    for annotation in file.root.iterfind(f"TIER/ANNOTATION/*[@{PREVIOUS}]"):
        if annotation.get(PREVIOUS) not in ids:
            file.set_attribute(annotation, PREVIOUS, None)
    for link in file.root.iterfind(f"{LINK_SETS}/*"):
        if not ids.issuperset(list_link_targets(link)):
            file.remove(link)
    return file.render_edited_text()
