"""A model of a FLEx project and of its LIFT and FLExText importers. FLEx itself is not run.

The rules were read from `BIRDInterlinearImporter.cs`, `LinguaLinksImport.cs` and
`FlexInterlinear.cs` in sillsdev/FieldWorks, and from `Strings.cs` in sillsdev/liblcm. The model
shares no code with spacy-igt. It is of the newest importer, in FLEx 9.3.4 and later.
"""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

AFFIX_MARKERS = {
    "prefix": ("", "-"),
    "prefixing interfix": ("", "-"),
    "suffix": ("-", ""),
    "suffixing interfix": ("-", ""),
    "infix": ("-", "-"),
    "infixing interfix": ("-", "-"),
    "proclitic": ("", "="),
    "enclitic": ("=", ""),
    "bound root": ("*", ""),
    "bound stem": ("*", ""),
}


def to_nfd(text):
    return unicodedata.normalize("NFD", text or "")


@dataclass
class Entry:
    """A lexicon entry with one sense. Like all of FLEx's strings, its own are NFD."""

    lexeme_forms: dict
    """By writing system, with the affix markers of the entry's morph type."""
    glosses: dict
    homograph_number: str = "0"
    part_of_speech: str = ""

    def __post_init__(self):
        for strings in self.lexeme_forms, self.glosses:
            strings.update({language: to_nfd(text) for language, text in strings.items()})


class Morph(NamedTuple):
    form: str
    entry: Entry | None
    """The entry whose sense the morph is linked to."""


@dataclass
class Analysis:
    word_glosses: dict = field(default_factory=dict)
    categories: dict = field(default_factory=dict)
    morphs: list = field(default_factory=list)

    def list_glosses(self, language):
        """Return each morph's gloss in NFC, or None for a morph that is linked to no sense."""
        return [
            entry and unicodedata.normalize("NFC", entry.glosses.get(language, ""))
            for _, entry in self.morphs
        ]


class Segment(NamedTuple):
    analyses: list
    """An Analysis for each word that is not punctuation, or None for a bare wordform."""
    speaker: str | None
    times: tuple | None


class Project:
    """A lexicon, and the analyses of each wordform."""

    def __init__(self, entries=()):
        self.entries = list(entries)
        self._analyses = defaultdict(list)
        self._analyses_by_guid = {}

    @classmethod
    def from_export(cls, path):
        """Return the project that exported the text at `path`, as far as the text shows it."""
        project, entries = cls(), {}
        for word in etree.parse(path).xpath("//words/word[item[@type='txt']]"):
            analysis = Analysis()
            if _has_approved_morphemes(word) or word.find("morphemes") is None:
                analysis.word_glosses = _collect_items(word, "gls")
                analysis.categories = _collect_items(word, "pos")
            for morph in word.iterfind("morphemes/morph"):
                homograph_number = next(iter(_collect_items(morph, "hn").values()), "0")
                entry = Entry(_collect_items(morph, "cf"), _collect_items(morph, "gls"))
                entry.homograph_number = homograph_number
                entry = entries.setdefault(repr(entry), entry) if entry.lexeme_forms else None
                if _has_approved_morphemes(word):
                    analysis.morphs.append(Morph(to_nfd(_find_text(morph, "txt")), entry))
            is_analysed = analysis.morphs or analysis.word_glosses
            project._analyses[to_nfd(_find_text(word, "txt"))] += [analysis] if is_analysed else []
            if word.get("guid"):
                project._analyses_by_guid[word.get("guid")] = analysis if is_analysed else None
        project.entries = list(entries.values())
        return project

    def import_lift(self, path):
        """Add the senses of the LIFT file at `path`, and return them as entries."""
        entries = []
        for element in etree.parse(path).iter("entry"):
            morph_type = element.xpath("string(trait[@name='morph-type']/@value)")
            forms = {
                form.get("lang"): form.findtext("text").join(
                    AFFIX_MARKERS.get(morph_type, ("", ""))
                )
                for form in element.iterfind("lexical-unit/form")
            }
            # An entry whose form is taken becomes a further homograph.
            is_taken = any(
                entry.lexeme_forms.get(language) == to_nfd(form)
                for language, form in forms.items()
                for entry in self.entries
            )
            homograph_number = "new" if is_taken else element.get("order", "0")
            for sense in element.iterfind("sense"):
                glosses = {
                    gloss.get("lang"): gloss.findtext("text") for gloss in sense.iterfind("gloss")
                }
                part_of_speech = sense.xpath("string(grammatical-info/@value)")
                entries.append(Entry(dict(forms), glosses, homograph_number, part_of_speech))
        for entry in self.entries:
            forms = entry.lexeme_forms.items()
            if entry.homograph_number == "0" and any(
                new_entry.lexeme_forms.items() & forms for new_entry in entries
            ):
                entry.homograph_number = "1"
        self.entries += entries
        return entries

    def import_text(self, path, *, merge=False):
        """Return a Segment for each `<phrase>`. An element with another name is skipped.

        merge: Whether the user merges the text into the one that it was exported from.
        """
        segments = []
        for phrase in etree.parse(path).xpath("//paragraph/phrases/phrase"):
            words = phrase.xpath("words/word[item[@type='txt']]")
            analyses = [self._import_word(word, merge) for word in words]
            if phrase.get("media-file"):
                guids = phrase.xpath("ancestor::interlinear-text/media-files/media/@guid")
                assert phrase.get("media-file") in guids, "The importer fails on an unknown guid."
                times = phrase.get("begin-time-offset"), phrase.get("end-time-offset")
                segments.append(Segment(analyses, phrase.get("speaker"), times))
            else:
                segments.append(Segment(analyses, None, None))
        return segments

    def _import_word(self, word, merge):
        morphemes = word.find("morphemes")
        if morphemes is not None and not _is_approved(morphemes):
            return None
        glosses = _collect_items(word, "gls", approved_only=True)
        if merge and word.get("guid") in self._analyses_by_guid:
            # The file's morphs are ignored, and its word gloss overwrites the project's.
            analysis = self._analyses_by_guid[word.get("guid")] or (Analysis() if glosses else None)
            if analysis:
                analysis.word_glosses.update(glosses)
            return analysis
        wordform, morphs = to_nfd(_find_text(word, "txt")), word.findall("morphemes[1]/morph")
        is_known, categories = wordform in self._analyses, _collect_items(word, "pos")
        analyses = self._analyses[wordform]
        if not glosses and not (morphs and is_known):
            return None
        for analysis in analyses + self._analyses.get(wordform.lower(), []):
            if _is_matching_analysis(analysis, morphs, glosses, categories):
                return analysis
        analyses.append(Analysis(glosses, categories, list(map(self._link_morph, morphs))))
        return analyses[-1]

    def _link_morph(self, morph):
        """The last item of each type counts, whatever its status. Its text is not normalized."""
        items = {item.get("type"): (item.get("lang"), item.text) for item in morph.iter("item")}
        assert "txt" in items, "The importer fails on a morph without a form."
        form = to_nfd(items["txt"][1])
        if "cf" not in items or "gls" not in items:
            return Morph(form, None)
        (language, lexeme_form), (gloss_language, gloss) = items["cf"], items["gls"]
        entries = [
            entry for entry in self.entries if entry.lexeme_forms.get(language) == lexeme_form
        ]
        homograph_number = items["hn"][1] if "hn" in items else "0"
        entries = [
            entry for entry in entries if entry.homograph_number == homograph_number
        ] or entries
        entries = [entry for entry in entries if entry.glosses.get(gloss_language) == gloss]
        part_of_speech = items["msa"][1] if "msa" in items else None
        entries = [entry for entry in entries if entry.part_of_speech == part_of_speech] or entries
        return Morph(form, entries[0] if entries else None)


def _is_matching_analysis(analysis, morphs, glosses, categories):
    """Morph glosses are never compared, and morph forms only if their counts are equal."""
    forms = [to_nfd(_find_text(morph, "txt")) for morph in morphs]
    if len(forms) == len(analysis.morphs) and forms != [morph.form for morph in analysis.morphs]:
        return False
    return (
        bool(analysis.word_glosses)
        and glosses.items() <= analysis.word_glosses.items()
        and categories.items() <= analysis.categories.items()
    )


def _is_approved(element):
    return element.get("analysisStatus", "humanApproved") == "humanApproved"


def _has_approved_morphemes(word):
    return word.find("morphemes") is not None and _is_approved(word.find("morphemes"))


def _find_text(parent, item_type):
    return parent.findtext(f"item[@type='{item_type}']")


def _collect_items(parent, item_type, approved_only=False):
    """Return the NFD text of each item of `item_type`, by writing system."""
    return {
        item.get("lang"): to_nfd(item.text)
        for item in parent.iterfind(f"item[@type='{item_type}']")
        if item.text and (_is_approved(item) or not approved_only)
    }


def import_glosses(project, path, language="en", *, merge=False):
    """Import the text at `path` after its LIFT file, if any. Return each word's morph glosses.

    The result has None for a word that stays bare, and for a morph that is linked to no sense.
    """
    if (lift_path := path.with_suffix(".new-entries.lift")).exists():
        project.import_lift(lift_path)
    return [
        analysis and analysis.list_glosses(language)
        for segment in project.import_text(path, merge=merge)
        for analysis in segment.analyses
    ]
