"""Read a whole FLEx project: a `.fwdata` file, or a `.fwbackup` that contains one. Read-only.

The file is a flat list of objects that reference one another by GUID. liblcm defines their classes.
"""

import unicodedata
import zipfile
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from ..record.details import Entry, Item, MorphemeDetails, attach_details
from ..record.igt import IGT
from ..record.leipzig import to_nfc
from ..util.errors import FormatError
from ..util.files import MAX_FILE_SIZE
from . import flextext
from .common import xmlfile
from .common.base import Format, ReadOptions
from .common.tier_selection import choose_lexicon_language
from .common.xmlfile import Element, XMLFile, render_element
from .flextext.building import build_item

_ROOT_TAG = "languageproject"
_ENGLISH = "en"


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path`, whose text starts with `head`, is a FLEx project or backup."""
    is_backup = head.startswith("PK") and ".fwdata" in head
    return (
        is_backup
        or xmlfile.parse_root_name(head) == _ROOT_TAG
        or path.suffix.lower() in FORMAT.suffixes
    )


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield the records of all texts as FLEx would export them, without unapproved analyses."""
    project = _Project(path)
    texts = list(map(project.render_text, project.iter_objects("Text")))
    file = XMLFile(
        xmlfile.XML_DECLARATION + render_element("document", texts, version="2") + "\n", str(path)
    )
    return flextext.parse_records(file, path, options, has_line_numbers=False)


def read_entries(path: Path, language: str | None) -> list[Entry]:
    """Return an entry for each form of the project's lexicon, and each gloss in `language`."""
    project = _Project(path)
    sense_details = [
        details
        for entry in project.iter_objects("LexEntry")
        for details in project.iter_sense_details(entry)
    ]
    codes = (
        item.language for details in sense_details for item in details.items if item.kind == "gls"
    )
    language = choose_lexicon_language(path, codes, language)
    return [
        attach_details(Entry(form.removeprefix("*"), gloss), details)
        for details in sense_details
        for kind, _, form in details.items
        for *key, gloss in (details.items if kind == "txt" else ())
        if key == ["gls", language]
    ]


def _load_project_xml(path: Path) -> XMLFile:
    if not zipfile.is_zipfile(path):
        return xmlfile.load_xml(path)
    try:
        with zipfile.ZipFile(path) as archive:
            member = next(
                (info for info in archive.infolist() if info.filename.endswith(".fwdata")), None
            )
            if member is None or member.file_size > MAX_FILE_SIZE:
                raise FormatError(f"{path} has no .fwdata file of at most {MAX_FILE_SIZE:,} bytes.")
            return XMLFile(archive.read(member).decode(), str(path))
    except (zipfile.BadZipFile, UnicodeDecodeError, RuntimeError) as error:
        raise FormatError(f"{path} is damaged ({error}); back the project up again.") from None


def _get_strings(element: Element | None, field_name: str) -> dict[str, str]:
    """Return the non-empty text of a field of `element`, keyed by writing system."""
    strings = () if element is None else element.iterfind(f"{field_name}/*")
    return {
        string.get("ws", ""): text for string in strings if (text := _join_runs(string).strip())
    }


def _join_runs(string: Element) -> str:
    return "".join(run.text or "" for run in (string.findall("Run") or [string]))


def _get_items(
    kind: str, element: Element | None, field_name: str, template: str = "{}"
) -> list[Item]:
    """Return an Item of `kind` for each writing system of a field, formatted with `template`."""
    return [
        Item(kind, code, template.format(text))
        for code, text in _get_strings(element, field_name).items()
    ]


def _get_integer(element: Element, field_name: str) -> int:
    value = next(iter(element.xpath(f"{field_name}/@val")), "")
    return int(value) if value.isdecimal() else 0


class _Project:
    """The objects of a FLEx project, with methods that render its texts as FLExText markup."""

    def __init__(self, path: Path) -> None:
        root = _load_project_xml(path).root
        if root.tag != _ROOT_TAG:
            raise FormatError(f"{path} is not a FLEx project; in FLEx, back the project up.")
        self._objects = {element.get("guid"): element for element in root.iterchildren("rt")}
        human_agents = (
            agent for agent in self.iter_objects("CmAgent") if agent.xpath("Human/@val") == ["True"]
        )
        self._approvals = {
            evaluation
            for agent in human_agents
            for evaluation in self._resolve_all(agent, "Approves")
        }
        settings = next(self.iter_objects("LangProject"), None)
        self._vernacular_languages, self._analysis_languages = (
            [*_get_strings(settings, field_name).get("", "").split(), _ENGLISH]
            for field_name in ("CurVernWss", "CurAnalysisWss")
        )

    def iter_objects(self, class_name: str) -> Iterator[Element]:
        return (element for element in self._objects.values() if element.get("class") == class_name)

    def _resolve_all(self, element: Element | None, field_name: str) -> list[Element]:
        """Return the objects that a field of `element` references."""
        guids = () if element is None else element.xpath(f"{field_name}/objsur/@guid")
        return [self._objects[guid] for guid in guids if guid in self._objects]

    def _resolve_first(self, element: Element | None, field_name: str) -> Element | None:
        return next(iter(self._resolve_all(element, field_name)), None)

    def _find_owner(self, element: Element | None, class_name: str) -> Element | None:
        """Return the nearest object of `class_name` among `element` and its owners."""
        for _ in range(20):
            if element is None or element.get("class") == class_name:
                return element
            element = self._objects.get(element.get("ownerguid"))
        return None

    def _get_preferred_string(self, element: Element | None, field_name: str) -> str:
        """Return a field's text in the first analysis writing system that has one, or in any."""
        texts = _get_strings(element, field_name)
        return next(
            (texts[code] for code in (*self._analysis_languages, *texts) if code in texts), ""
        )

    def render_text(self, text: Element) -> str:
        """Return the `<interlinear-text>` markup for a Text object."""
        paragraphs = [
            render_element(
                "paragraph", [render_element("phrases", phrases)], guid=paragraph.get("guid")
            )
            for paragraph_number, paragraph in enumerate(
                self._resolve_all(self._resolve_first(text, "Contents"), "Paragraphs"), 1
            )
            if (phrases := list(self._render_phrases(paragraph, paragraph_number)))
        ]
        children = [build_item(*title) for title in _get_items("title", text, "Name")]
        children.append(render_element("paragraphs", paragraphs))
        recordings = self._resolve_all(self._resolve_first(text, "MediaFiles"), "MediaURIs")
        if media := [
            render_element(
                "media",
                guid=recording.get("guid"),
                location=self._get_preferred_string(recording, "MediaURI"),
            )
            for recording in recordings
        ]:
            children.append(render_element("media-files", media, **{"offset-type": ""}))
        return render_element("interlinear-text", children, guid=text.get("guid"))

    def _render_phrases(self, paragraph: Element, paragraph_number: int) -> Iterator[str]:
        # Offsets count the UTF-16 units of the decomposed text.
        contents = "".join(map(_join_runs, paragraph.iterfind("Contents/Str")))
        code_units = unicodedata.normalize("NFD", contents).encode("utf-16-le")
        segments: list[Element | None] = [*self._resolve_all(paragraph, "Segments")] or [None]
        starts = [
            0 if segment is None else 2 * _get_integer(segment, "BeginOffset")
            for segment in segments
        ]
        for segment_number, (segment, start, end) in enumerate(
            zip_longest(segments, starts, starts[1:]), 1
        ):
            if not (text := to_nfc(code_units[start:end].decode("utf-16-le", "ignore")).strip()):
                continue
            label = (
                f"{paragraph_number}.{segment_number}"
                if len(segments) > 1
                else str(paragraph_number)
            )
            notes = (
                note_item
                for note in self._resolve_all(segment, "Notes")
                for note_item in _get_items("note", note, "Content")
            )
            trailing_items = (
                *_get_items("gls", segment, "FreeTranslation"),
                *_get_items("lit", segment, "LiteralTranslation"),
                *notes,
            )
            children = [
                build_item("txt", self._vernacular_languages[0], text),
                build_item("segnum", self._analysis_languages[0], label),
            ]
            children.append(
                render_element(
                    "words", list(map(self._render_word, self._resolve_all(segment, "Analyses")))
                )
            )
            yield render_element(
                "phrase",
                [*children, *(build_item(*trailing_item) for trailing_item in trailing_items)],
                **self._get_phrase_attributes(segment),
            )

    def _get_phrase_attributes(self, segment: Element | None) -> dict[str, str | None]:
        recording = self._resolve_first(segment, "MediaURI")
        return {
            "guid": None if segment is None else segment.get("guid"),
            "speaker": self._get_preferred_string(self._resolve_first(segment, "Speaker"), "Name")
            or None,
            "begin-time-offset": self._get_preferred_string(segment, "BeginTimeOffset") or None,
            "end-time-offset": self._get_preferred_string(segment, "EndTimeOffset") or None,
            "media-file": None if recording is None else recording.get("guid"),
        }

    def _render_word(self, token: Element) -> str:
        """Return the `<word>` markup for a punctuation, wordform, analysis or word gloss object."""
        if token.get("class") == "PunctuationForm":
            return render_element(
                "word",
                [
                    build_item(
                        "punct",
                        self._vernacular_languages[0],
                        self._get_preferred_string(token, "Form"),
                    )
                ],
            )
        children = [
            build_item(*form_item)
            for form_item in _get_items("txt", self._find_owner(token, "WfiWordform"), "Form")
        ]
        analysis = self._find_owner(token, "WfiAnalysis")
        if self._approvals.intersection(self._resolve_all(analysis, "Evaluations")):
            bundles = map(self._get_bundle_details, self._resolve_all(analysis, "MorphBundles"))
            if morphs := [
                render_element(
                    "morph",
                    [build_item(*morph_item) for morph_item in morph_items],
                    type=morph_type or None,
                )
                for morph_type, morph_items in bundles
            ]:
                children.append(render_element("morphemes", morphs))
            glosses = _get_items("gls", token, "Form") if token.get("class") == "WfiGloss" else []
            children += [build_item(*gloss_item) for gloss_item in glosses]
            if pos := self._get_preferred_string(
                self._resolve_first(analysis, "Category"), "Abbreviation"
            ):
                children.append(build_item("pos", self._analysis_languages[0], pos))
        return render_element("word", children)

    def _get_bundle_details(self, bundle: Element) -> MorphemeDetails:
        morph, sense = self._resolve_first(bundle, "Morph"), self._resolve_first(bundle, "Sense")
        if morph is None:
            return MorphemeDetails("", tuple(_get_items("txt", bundle, "Form")))
        return self._build_details(
            morph,
            sense,
            self._resolve_first(bundle, "Msa"),
            self._resolve_first(bundle, "InflType"),
        )

    def iter_sense_details(self, entry: Element) -> Iterator[MorphemeDetails]:
        """Yield details for each form and sense of `entry`. A variant uses its main entry's."""
        variants = (
            reference
            for reference in self._resolve_all(entry, "EntryRefs")
            if not _get_integer(reference, "RefType")
        )
        main_entries = [
            component
            for reference in variants
            for component in self._resolve_all(reference, "ComponentLexemes")
        ]
        senses = self._resolve_all(entry, "Senses") or [
            sense
            for main_entry in main_entries
            for sense in (
                [main_entry]
                if main_entry.get("class") == "LexSense"
                else self._resolve_all(main_entry, "Senses")
            )
        ]
        for sense in senses:
            senses += [
                subsense
                for subsense in self._resolve_all(sense, "Senses")
                if subsense not in senses
            ]
            for morph in self._resolve_all(entry, "LexemeForm") + self._resolve_all(
                entry, "AlternateForms"
            ):
                yield self._build_details(
                    morph, sense, self._resolve_first(sense, "MorphoSyntaxAnalysis"), None
                )

    def _build_details(
        self, morph: Element, sense: Element | None, msa: Element | None, inflection: Element | None
    ) -> MorphemeDetails:
        entry = self._find_owner(morph if sense is None else sense, "LexEntry")
        items = [
            *self._get_delimited_forms("txt", morph),
            *self._get_delimited_forms("cf", self._resolve_first(entry, "LexemeForm")),
        ]
        if entry is not None and (homograph := _get_integer(entry, "HomographNumber")):
            items.append(Item("hn", self._vernacular_languages[0], str(homograph)))
        items += _get_items("glsPrepend", inflection, "GlossPrepend") + _get_items(
            "gls", sense, "Gloss"
        )
        items += _get_items("glsAppend", inflection, "GlossAppend")
        if pos := self._format_grammatical_info(msa):
            items.append(Item("msa", self._analysis_languages[0], pos))
        names = _get_strings(self._resolve_first(morph, "MorphType"), "Name")
        return MorphemeDetails(names.get(_ENGLISH, ""), tuple(items))

    def _get_delimited_forms(self, kind: str, morph: Element | None) -> list[Item]:
        """Return the forms of `morph` as items of `kind`, with the delimiters of its morph type."""
        prefix, suffix = (
            self._get_preferred_string(self._resolve_first(morph, "MorphType"), side)
            for side in ("Prefix", "Postfix")
        )
        return [
            form_item._replace(text=prefix + form_item.text + suffix)
            for form_item in _get_items(kind, morph, "Form")
        ]

    def _format_grammatical_info(self, msa: Element | None) -> str:
        """Format `msa` as FLEx displays it under a morph: `n`, `v:Tense` or `v>n`."""
        pos, from_pos, to_pos = (
            self._get_preferred_string(
                self._resolve_first(msa, f"{side}PartOfSpeech"), "Abbreviation"
            )
            for side in ("", "From", "To")
        )
        if from_pos or to_pos:
            return f"{from_pos}>{to_pos}"
        slots = "/".join(
            self._get_preferred_string(slot, "Name") for slot in self._resolve_all(msa, "Slots")
        )
        is_inflection = pos and msa is not None and msa.get("class") == "MoInflAffMsa"
        return f"{pos}:{slots or 'Any'}" if is_inflection else pos


FORMAT = Format(
    name="fwdata",
    suffixes=(".fwdata", ".fwbackup"),
    matches_file=matches_file,
    read=read,
    default_output_format="flex",
)
