"""Read an ELAN file into records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...record.igt import IGT
from ...record.source import SourceInfo
from ...util.errors import FormatError
from ..common import xmlfile
from ..common.base import (
    MediaSpan,
    ReadOptions,
    group_extras,
    iter_media_extras,
    logger,
    parse_milliseconds,
)
from ..common.placeholders import PAUSE, is_non_speech
from ..common.xmlfile import Element
from .details import is_guessed_detail
from .document import ROOT, Annotation, Document, Tier
from .parts import LINK_SETS, list_link_targets, split_file
from .payload import NAME, Part, Payload
from .sentence import read_marker
from .tiers import (
    GENERATED_TYPE,
    JOIN_TYPE,
    MARKER_TYPE,
    METADATA_TIER_NAMES,
    Layout,
    LayoutFinder,
    get_base_name,
)
from .words import open_sentence


def matches_file(path: Path, head: str) -> bool:
    """Return whether the file at `path`, whose text starts with `head`, is an ELAN document."""
    return xmlfile.parse_root_name(head) == ROOT or path.suffix.lower() == ".eaf"


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield a record for each sentence of every speaker in the file at `path`, in time order.

    Raises FormatError if the file is not a valid ELAN document.
    """
    file = xmlfile.load_xml(path, options.encoding)
    if file.root.tag != ROOT:
        raise FormatError(
            f"{path}:{file.root.sourceline}: <{file.root.tag}> is not the root of an ELAN file; "
            "save it from ELAN as .eaf."
        )
    document = Document(file, str(path))
    layouts = LayoutFinder(document, path, options).find_layouts()
    _report_orphans(path, layouts)
    sentences = [
        (annotation, layout)
        for layout in layouts
        for annotation in layout.sentence.annotations
        if not _is_pause(annotation, layout)
    ]
    sentences.sort(key=lambda pair: document.get_span(pair[0])[0])
    annotation_groups = [
        [*annotation.iter_ancestors(), *annotation.iter_descendants()]
        for annotation, _ in sentences
    ]
    sentence_annotations = {member for related in annotation_groups for member in related}
    unowned = [
        annotation
        for tier in document.tiers.values()
        for annotation in tier.annotations
        if annotation not in sentence_annotations
    ]
    payloads = _PayloadBuilder(document, sentence_annotations, unowned)
    metadata_tiers = {
        tier.id: tier for tier in document.tiers.values() if tier.type == GENERATED_TYPE
    }
    title, recordings = None, _read_recordings(file.root)
    for sentence_index, ((annotation, layout), related) in enumerate(
        zip(sentences, annotation_groups, strict=True)
    ):
        assert annotation.element is not None
        start, end = document.get_span(annotation)
        clip = list(recordings._replace(start=start, end=end))
        extras = _iter_extras(layout, related if sentence_index else [*related, *unowned])
        line_tiers = {"text_tier": layout.text or layout.word, "morpheme_tier": layout.morpheme}
        source = SourceInfo(
            format=NAME,
            location=f"{path}:{annotation.element.sourceline}",
            encoding=file.encoding,
            tiers=_get_tier_options(layout),
            other_tiers={name: get_base_name(tier) for name, tier in line_tiers.items() if tier},
            translation_language=layout.translation.language if layout.translation else None,
            extras=group_extras([*extras, *iter_media_extras(clip)]),
            clip=clip,
            has_no_text=not annotation.get_value_on(layout.text),
            has_word_tier=layout.word is not None,
            has_other_glosses=_has_other_glosses(layout, related),
            payload=payloads.build_payload(sentence_index, layout, related),
        )
        metadata = {
            name: annotation.get_value_on(metadata_tiers.get(name)) for name in METADATA_TIER_NAMES
        }
        title = metadata["document"] or title
        yield open_sentence(document, layout, annotation).to_record(
            document=title,
            id=annotation.get_value_on(layout.label) or annotation.id,
            speaker=metadata["speaker"]
            or layout.sentence.participant
            or layout.sentence.speaker
            or None,
            source=source,
        )


def _is_pause(sentence: Annotation, layout: Layout) -> bool:
    """Return whether `sentence` is a pause. DoReCo has one between consecutive sentences."""
    return PAUSE in (sentence.value, sentence.get_value_on(layout.text))


class _PayloadBuilder:
    """Distributes the parts of `document` among its sentences."""

    def __init__(
        self, document: Document, owned: Iterable[Annotation], unowned: Iterable[Annotation]
    ) -> None:
        self._document, root, tiers = document, document.file.root, document.tiers.values()
        self._parts, self._shell = split_file(document.file)
        self._unowned = set(self._parts).difference(_iter_elements(document, owned))
        self._unowned.update(_iter_elements(document, unowned))
        self._adopted = {
            tier.id: tier.parent.id for tier in tiers if tier.is_reparented and tier.parent
        }
        self._paired = [tier.id for tier in tiers if tier.is_paired]
        self._entries = defaultdict(list)
        for entry in root.iterfind("CONTROLLED_VOCABULARY/*[@CVE_ID]"):
            self._entries[entry.get("CVE_ID")].append(entry)
        self._link_sets = defaultdict(list)
        for link in root.iterfind(f"{LINK_SETS}/*"):
            for target in list_link_targets(link):
                self._link_sets[target].append(link.getparent())

    def build_payload(
        self, sentence_index: int, layout: Layout, annotations: Sequence[Annotation]
    ) -> Payload:
        """Return the payload of the sentence `annotations[0]`; the rest are related to it."""
        # With its vocabulary entries, a sentence makes a valid file on its own.
        entry_ids = (
            annotation.element.get("CVE_REF")
            for annotation in annotations
            if annotation.element is not None
        )
        entries = (entry for id in entry_ids for entry in self._entries.get(id, ()))
        payload = Payload(
            annotation=annotations[0].id,
            number=sentence_index,
            layout=[field.id if isinstance(field, Tier) else field for field in layout],
            adopted=self._adopted,
            paired=self._paired,
            file=self._document.file.digest,
            shell=self._shell,
            parts=self._list_parts([*_iter_elements(self._document, annotations), *entries]),
        )
        if sentence_index == 0:
            payload["unowned_parts"] = self._list_parts(self._unowned)
        if link_sets := [
            links for annotation in annotations for links in self._link_sets.get(annotation.id, ())
        ]:
            payload["link_sets"] = self._list_parts(link_sets)
        timeline = self._document.timeline
        slots = (
            slot for annotation in annotations[0].iter_ancestors() for slot in annotation.slots
        )
        if times := {
            slot: timeline.get_time(slot) for slot in slots if slot not in timeline.aligned_times
        }:
            payload["estimated_times"] = times
        return payload

    def _list_parts(self, elements: Iterable[Element]) -> list[Part]:
        return sorted({self._parts[element] for element in elements})


def _iter_elements(document: Document, annotations: Iterable[Annotation]) -> Iterator[Element]:
    """Yield the `<ANNOTATION>` and `<TIME_SLOT>` elements of `annotations`."""
    for annotation in annotations:
        assert annotation.element is not None
        yield annotation.element.getparent()
        slots = document.timeline.elements
        yield from (slots[slot] for slot in annotation.slots if slot in slots)


def _report_orphans(path: Path, layouts: Sequence[Layout]) -> None:
    """Log a warning about the annotations on the tiers of `layouts` that are in no sentence."""
    orphan_ids = {
        annotation.id: None
        for layout in layouts
        for tier in layout
        if isinstance(tier, Tier) and tier is not layout.sentence
        for annotation in tier.annotations
        if annotation.value and not annotation.find_related(layout.sentence)
    }
    if orphan_ids:
        logger.warning(
            "%s: annotations that belong to no sentence are not read: %d, such as %s.",
            path,
            len(orphan_ids),
            next(iter(orphan_ids)),
        )


def _iter_extras(layout: Layout, annotations: Sequence[Annotation]) -> Iterator[tuple[str, str]]:
    """Yield a description and a value for each of `annotations` that is on no tier of `layout`.

    The value is empty for a guess.
    """
    for annotation in annotations:
        if (
            annotation.value
            and not is_non_speech(annotation.value)
            and annotation.tier not in layout
            and annotation.tier.type not in (GENERATED_TYPE, MARKER_TYPE, JOIN_TYPE)
        ):
            yield (
                f"tier {annotation.tier.id}",
                "" if read_marker([annotation]) else annotation.value,
            )


def _read_recordings(root: Element) -> MediaSpan:
    """Return an empty clip that lists each recording of the document `root` once."""
    media, relative_urls = [], []
    for descriptor in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        relative_url = descriptor.get("RELATIVE_MEDIA_URL")
        if url := descriptor.get("MEDIA_URL") or relative_url:
            media.append((url, parse_milliseconds(descriptor.get("TIME_ORIGIN"))))
            relative_urls += [(url, relative_url)] if relative_url else []
    return MediaSpan(0, 0, media, relative_urls)


def _get_tier_options(layout: Layout) -> dict[str, str]:
    """Return the names of the gloss and translation tiers of `layout`, by read option."""
    tiers = {"gloss_tier": layout.gloss, "translation_tier": layout.translation}
    return {option: get_base_name(tier) for option, tier in tiers.items() if tier}


def _has_other_glosses(layout: Layout, annotations: Sequence[Annotation]) -> bool:
    """Return whether a guessed segmentation in `annotations` has dependants besides its glosses."""
    if layout.by_morph:
        return False  # MorphSentence.read_status checks this for each word.
    guessed = (
        annotation
        for annotation in annotations
        if annotation.tier is layout.morpheme and read_marker([annotation])
    )
    return any(
        descendant.value
        and descendant.tier is not layout.gloss
        and descendant.tier.type != MARKER_TYPE
        and not is_guessed_detail(descendant)
        for morphemes in guessed
        for descendant in morphemes.iter_descendants()
    )
