"""Read ELAN sentences that are divided into words or morphs, each with its own annotation."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from ...record import leipzig
from ...record.details import Details
from ...record.igt import IGT
from ...record.leipzig import Word
from ...record.pos import with_tags
from ...record.provenance.checksums import compute_checksum as compute_text_checksum
from ...record.status import AnnotationStatus
from ..common.cells import HYPHEN, Cell, Granularity, TieredWord, build_record_from_words
from ..common.cells.marks import (
    build_gloss_marker,
    join_cell_marker,
    parse_gloss_statuses,
    parse_value_status,
    split_cell_marker,
)
from ..common.cells.rows import group_cells_by_text
from ..common.cells.word import is_word_aligned
from ..common.placeholders import (
    CLAUSE_BOUNDARY,
    clear_graid_placeholder,
    is_non_speech,
    is_placeholder,
    strip_label,
)
from .details import DetailTiers, is_guessed_detail
from .document import Annotation, Document, Tier
from .sentence import SentenceAnnotations, collapse_to_word, read_marker
from .tiers import GENERATED_SUBDIVISION_TYPE, GENERATED_TYPE, JOIN_TYPE, MARKER_TYPE, Layout

# In the marker of a guessed segmentation, precedes the checksum of inherited manual dependants.
INHERITED_SEPARATOR = " ++ "
_JOIN_MARKER = "+"
_PERIOD_AT_SEPARATOR = re.compile("\0(?=[-=])|(?<=[-=])\0")
# The morph types that cannot be inferred from a morph's form.
_BOUND_TYPES = ("infix", "clitic", "bound stem", "bound root")


class WordAnnotations(NamedTuple):
    """The annotations of one word."""

    whole: Annotation | None
    """The annotation of the word as a whole, if it has one."""
    units: list[Annotation]
    """Its annotations on the glossed level."""


def strip_labels(value: str) -> str:
    """Return the speech in a word's `value`: `ka ye` for `<<fs>ka> <p:> ye`."""
    stripped = leipzig.NON_WORD_LABEL_PATTERN.sub(lambda match: strip_label(match[0]), value)
    return value if stripped == value else " ".join(stripped.split())


def compute_checksum(annotations: Sequence[Annotation]) -> str:
    """Return four digits that depend on the values of `annotations`, but not on their order."""
    values = "\n".join(sorted(annotation.value for annotation in annotations))
    return compute_text_checksum(values)


def split_inherited_checksum(marker: str) -> tuple[str, str]:
    """Return `marker` without the checksum of inherited dependants, and that checksum or ""."""
    head, separator, checksum = marker.rpartition(INHERITED_SEPARATOR)
    return (head, checksum) if separator and checksum.isdecimal() else (marker, "")


def make_morph_cell(form: str, morph_type: str) -> Cell:
    """Return the unglossed cell that an annotation `form` with this `morph_type` is read as."""
    segments = leipzig.split_segments(form)
    if (
        len(segments) == 5
        and segments[1] + segments[3] in ("<>", "‹›")
        and not segments[0] + segments[4]
    ):
        return Cell(HYPHEN + segments[2] + HYPHEN, morph_type="infix")
    return Cell(form, morph_type=morph_type if morph_type in _BOUND_TYPES else "")


def open_sentence(
    document: Document, layout: Layout, annotation: Annotation
) -> "SentenceAnnotations":
    """Return the sentence `annotation`, wrapped in the class that handles `layout`."""
    if layout.unit is layout.sentence:
        return SentenceAnnotations(document, layout, annotation)
    return (MorphSentence if layout.by_morph else WordSentence)(document, layout, annotation)


class TieredSentence(SentenceAnnotations):
    """A sentence that is divided into words, each with the units that are glossed."""

    def __init__(self, document: Document, layout: Layout, annotation: Annotation) -> None:
        super().__init__(document, layout, annotation)
        gloss = layout.gloss
        # Glosses either depend on the units, or subdivide the units' parent in parallel with them.
        self.has_parallel_glosses = gloss is not None and layout.unit not in gloss.lineage
        self.details = DetailTiers(self)
        self.continuations: dict[Annotation | None, list[Annotation]] = {}
        """For a word that was joined across pauses, the annotations of its later segments."""
        self.words = self._find_words()
        self.is_tokenized = bool(self.words)
        self.cell_words: Sequence[TieredWord] = ()
        """The words' cells, once the sentence has been read."""

    def _find_words(self) -> list[WordAnnotations]:
        raise NotImplementedError

    def _list_wordforms(self, forms: Sequence[str]) -> list[str]:
        """Return each word's surface form, from the word tier, the text or else `forms`."""
        if not self.is_tokenized:
            return self.text.split()
        if self.layout.word:
            return [self.read_wordform(self.list_segments(whole)) for whole, _ in self.words]
        texts = self.text.split()
        return texts if len(texts) == len(forms) else list(map(leipzig.join_morphemes, forms))

    def list_segments(self, whole: Annotation | None) -> list[Annotation]:
        """Return the annotation `whole` of a word, if it has one, and its continuations."""
        return [whole, *self.continuations.get(whole, ())] if whole else []

    def read_wordform(self, segments: Sequence[Annotation]) -> str:
        """Return the speech that the word tier has for `segments`."""
        return strip_labels(
            " ".join(segment.get_value_on(self.layout.word) for segment in segments)
        )

    def _detect_cleared(self, word: TieredWord) -> TieredWord:
        """Return `word` without cells if its one form only stands in for a missing word tier."""
        if self.layout.word or word.status is not AnnotationStatus.GUESS or len(word.cells) != 1:
            return word
        form, gloss = word.cells[0][:2]
        is_cleared = not gloss and len(leipzig.split_segments(form)) == 1
        return TieredWord((), word.granularity, form) if is_cleared else word

    def get_glosses(self, unit: Annotation) -> list[Annotation]:
        """Return the gloss annotations of `unit`. The last unit also gets surplus parallel ones."""
        glosses = unit.find_related(self.layout.gloss)
        if self.has_parallel_glosses and glosses and unit.parent:
            siblings = unit.parent.children[unit.tier]
            index = siblings.index(unit)
            return glosses[index:] if unit is siblings[-1] else glosses[index : index + 1]
        return glosses

    def read_gloss(self, unit: Annotation) -> tuple[str, str]:
        """Return the gloss of `unit` and its provenance marker."""
        glosses = self.get_glosses(unit)
        # Annotations such as `dog` and `-PL` need no period between them.
        joined = _PERIOD_AT_SEPARATOR.sub(
            "", "\0".join(gloss.value for gloss in glosses if gloss.value)
        )
        return clear_graid_placeholder(joined.replace("\0", "."), self._has_graid), read_marker(
            glosses
        )

    @cached_property
    def _has_graid(self) -> bool:
        units = self.annotation.find_related(self.layout.unit)
        opens_clause = [unit.value for unit in units[:1]] == [
            CLAUSE_BOUNDARY
        ] and CLAUSE_BOUNDARY not in self.text
        return opens_clause or any("graid" in name.lower() for name in self.document.tiers)

    def filter_speech(self, units: Sequence[Annotation]) -> list[Annotation]:
        """Return `units` without the pauses and other placeholders."""
        cells = (
            Cell(
                unit.get_value_on(self.layout.morpheme) or unit.value,
                unit.get_value_on(self.layout.gloss),
            )
            for unit in units
        )
        return [
            unit
            for unit, cell in zip(units, cells, strict=True)
            if not is_placeholder(cell, self._has_graid)
        ]

    def _find_read_error(self) -> str | None:
        """Return an error message if a word has different numbers of units and parallel glosses."""
        units = self.annotation.find_related(self.layout.unit) if self.has_parallel_glosses else []
        for parent, group in groupby(units, key=lambda unit: unit.parent):
            unit_count, gloss_count = (
                len(list(group)),
                len(parent.find_related(self.layout.gloss)) if parent else 0,
            )
            if parent and gloss_count not in (0, unit_count):
                return f"'{parent.value}' has {unit_count} parts but {gloss_count} glosses"
        return None

    def remove_stale_markers(self, record: IGT) -> None:
        """Remove the markers of edited values, so that a later edit cannot match one by accident.

        `record` is this sentence as it was read.
        """
        for (_, units), cells, word in zip(self.words, self.cell_words, record.words, strict=False):
            for unit, cell in zip(units, cells.cells, strict=False):
                for form in () if word.guessed else unit.find_related(self.layout.morpheme):
                    self.set_marker(form, "")
                glosses = self.get_glosses(unit)
                if read_marker(glosses) and not all(cell.statuses or [AnnotationStatus.MANUAL]):
                    marker = build_gloss_marker(collapse_to_word(cell.gloss, "."), cell.statuses)
                    self.set_marker(glosses[0], marker)

    def _add_details(self, record: IGT) -> IGT:
        """Return `record` with the parts of speech and lexical details that the file has for it."""
        if record.problem or not self.is_tokenized or not self.details.has_tiers_for(self.words):
            return record
        details, tags = [], []
        for word, (whole, units), cells in zip(
            record.words, self.words, self.cell_words, strict=False
        ):
            word_details, tag = self.details.read_details(
                word, self.get_tag_anchor(whole, units), self.pair_morphs(units, cells, word)
            )
            if (
                word.status is AnnotationStatus.UNSEGMENTED
                and self.layout.by_morph
                and not tag.text
            ):
                tag = self.details.read_joined_tag(units, HYPHEN)
            if self.details.read_joined_tag(self.continuations.get(whole, ())).text:
                tag = self.details.read_joined_tag(self.list_segments(whole))
            details.append((word, word_details))
            tags.append(tag)
        return with_tags(replace(record, details=Details.from_words(details)), tags)

    def get_tag_anchor(
        self, whole: Annotation | None, units: Sequence[Annotation]
    ) -> Annotation | None:
        """Return the annotation for a word's part of speech: its host's, if a clitic is apart."""
        return whole or (units[0] if units and not self.layout.by_morph else None)

    def pair_morphs(
        self, units: Sequence[Annotation], cells: TieredWord, word: Word
    ) -> list[tuple[Annotation, str, str]]:
        """Return the unit, form and gloss of each morpheme of `word`, if each has its own unit."""
        if not self.layout.by_morph or len(cells.parts) != len(word.morphemes):
            return []
        return [(units[part.cell_index], *cells.cells[part.cell_index][:2]) for part in cells.parts]

    @property
    def _is_untokenized(self) -> bool:
        """Whether the word tier is a generated one and has no words for this sentence yet."""
        return not self.is_tokenized and self.word_tier.type == GENERATED_SUBDIVISION_TYPE

    @property
    def word_tier(self) -> Tier:
        """The tier that divides the sentence into words; in a word list, the unit tier."""
        level = self.layout.word.level if self.layout.word else self.layout.unit
        return self.layout.unit if level is self.layout.sentence else level


class WordSentence(TieredSentence):
    """A sentence with an annotation for each word, such as `inu-ga`, and one for its gloss."""

    def _find_words(self) -> list[WordAnnotations]:
        tiers = (self.layout.word, self.layout.morpheme, self.layout.gloss)
        units = self.filter_speech(self.annotation.find_related(self.layout.unit))
        units = [
            unit
            for unit in units
            if any(map(unit.get_value_on, tiers[:2])) or self.read_gloss(unit)[0]
        ]
        if (
            self.layout.word
            or not self.layout.morpheme
            or self.layout.morpheme.type == GENERATED_TYPE
        ):
            return [WordAnnotations(unit, [unit]) for unit in units]
        # A separately annotated clitic or hyphen joins its word, if the text writes them together.
        cells = [
            Cell(unit.get_value_on(self.layout.morpheme) or "?", column_index=index)
            for index, unit in enumerate(units)
        ]
        is_generated = all(
            read_marker(unit.find_related(self.layout.morpheme))
            or leipzig.is_punctuation(cell.form)
            for unit, cell in zip(units, cells, strict=True)
        )
        joiners = (
            ("",)
            if is_generated
            else (leipzig.SEPARATORS, HYPHEN)
            if not self.text
            else ("", leipzig.SEPARATORS, HYPHEN)
        )
        groups = (
            [units[cell.column_index or 0] for cell in group]
            for group in group_cells_by_text(cells, self.text, joiners)
        )
        return [WordAnnotations(None if group[1:] else group[0], group) for group in groups]

    def read_cell_words(self) -> Sequence[TieredWord]:
        """Return the cells of each word."""
        units = [units for _, units in self.words]
        forms = [
            "".join(unit.get_value_on(self.layout.morpheme) for unit in word_units)
            for word_units in units
        ]
        texts = [collapse_to_word(text, "_") for text in self._list_wordforms(forms)]
        if not units:
            return [TieredWord((), Granularity.WORD, text) for text in texts]
        return list(map(self.read_word, texts, units))

    def read_word(self, text: str, units: Sequence[Annotation]) -> TieredWord:
        """Return the cells of the word that is written `text` and annotated by `units`."""
        if len(units) == 1:
            return self._detect_cleared(self._read_unit(text, units[0]))
        cells = (self._read_unit("", unit).cells for unit in units)
        return TieredWord(
            tuple(cell for unit_cells in cells for cell in unit_cells), Granularity.WORD, text
        )

    def _read_unit(self, text: str, unit: Annotation) -> TieredWord:
        annotations = unit.find_related(self.layout.morpheme)
        raw_form = " ".join(annotation.value for annotation in annotations)
        form = collapse_to_word(raw_form, "_")
        gloss, marker = self.read_gloss(unit)
        guessed_gloss, checksums = split_cell_marker(marker)
        joined_gloss = collapse_to_word(gloss, ".")
        statuses = parse_gloss_statuses(
            joined_gloss, join_cell_marker(collapse_to_word(guessed_gloss, "."), checksums)
        )
        status = parse_value_status(raw_form, read_marker(annotations))
        if not form and not gloss:
            return TieredWord((), Granularity.WORD, text)
        if not form:  # The word is glossed without being segmented.
            form, status = text or leipzig.ZERO, min(statuses, default=AnnotationStatus.MANUAL)
        is_one_morph = joined_gloss and not is_word_aligned(form, joined_gloss)
        is_one_morph = is_one_morph and (
            not annotations or len(leipzig.parse_word(form).morphemes) == 1
        )
        # Keep the spaces in the file's spelling of a gloss, so that new glosses can copy it.
        cell = Cell(
            form,
            gloss if collapse_to_word(gloss, " ") == gloss else joined_gloss,
            statuses=statuses,
        )
        grain = Granularity.MORPH if is_one_morph else Granularity.WORD
        return TieredWord((cell,), grain, text or leipzig.join_morphemes(form), status)

    def _read_record(self, fields: dict[str, Any]) -> IGT:
        self.cell_words = self.read_cell_words()
        if not self.cell_words or self._is_untokenized:
            return IGT(text=self.text, **fields)
        record = self._add_details(
            build_record_from_words(
                self.cell_words, self.text, fault=self._find_read_error(), **fields
            )
        )
        if self.layout.word:
            return record
        wordforms = record.wordforms if record.auto_morphemes else None
        return replace(record, text=self.text or None, wordforms=wordforms)


class MorphSentence(TieredSentence):
    """A sentence with an annotation for each morph."""

    def _find_words(self) -> list[WordAnnotations]:
        layout = self.layout
        if layout.word:
            words = self.annotation.find_related(layout.word.level)
            units = {word: word.find_related(layout.unit) for word in words}
            speech_units = {
                word: self.filter_speech(word_units) for word, word_units in units.items()
            }
            # A word with only a placeholder under it is skipped, unless that is true of all words.
            has_speech_units = any(speech_units.values())
            return self._join_segments(
                WordAnnotations(word, speech_units[word] or units[word])
                for word in words
                if word.get_value_on(layout.word) or word.get_value_on(layout.morpheme)
                if speech_units[word]
                or not (
                    is_non_speech(word.get_value_on(layout.word))
                    or (units[word] and has_speech_units)
                )
            )
        # Without a word tier, only affix delimiters show which morphs form a word.
        groups: list[list[Annotation]] = []
        is_bound = False
        for unit in self.filter_speech(self.annotation.find_related(layout.unit)):
            morph = self.read_morph(unit)
            if not (morph.form or morph.gloss):
                continue
            if not groups or not (is_bound or (morph.delimiters[0] and not morph.morph_type)):
                groups.append([])
            groups[-1].append(unit)
            is_bound = bool(morph.delimiters[1])
        return [WordAnnotations(None, group) for group in groups]

    def _join_segments(self, segments: Iterable[WordAnnotations]) -> list[WordAnnotations]:
        """Return `segments` as words. One with a join marker continues the previous word."""
        words: list[WordAnnotations] = []
        for whole, units in segments:
            if words and whole and whole.get_value_on(self._find_join_tier()):
                self.continuations.setdefault(words[-1].whole, []).append(whole)
                words[-1].units.extend(units)
            else:
                words.append(WordAnnotations(whole, list(units)))
        return words

    def _find_join_tier(self) -> Tier | None:
        return next((tier for tier in self.word_tier.children if tier.type == JOIN_TYPE), None)

    def set_segments(self, segments: Sequence[Annotation]) -> None:
        """Mark the consecutive annotations `segments` of the word tier as one whole word."""
        tier = self._find_join_tier()
        for marker in segments[0].find_related(tier):
            self.document.remove(marker)
        for segment in segments[1:]:
            name = f"auto-join-{segment.tier.id}"
            tier = tier or self.document.ensure_tier(name, segment.tier, JOIN_TYPE)
            self.document.ensure_annotation(segment, tier).value = _JOIN_MARKER
        self.continuations[segments[0]] = list(segments[1:])

    def read_morph(self, unit: Annotation) -> Cell:
        """Return the cell of the morph `unit`."""
        gloss, marker = self.read_gloss(unit)
        cell = make_morph_cell(
            unit.get_value_on(self.layout.morpheme), self.details.read_morph_type(unit)
        )
        gloss = "" if not cell.form and is_non_speech(gloss) else gloss
        return cell._replace(gloss=gloss, statuses=(parse_value_status(gloss, marker),))

    def list_forms(self, units: Sequence[Annotation]) -> list[Annotation]:
        """Return the non-empty annotations of `units` on the morpheme tier."""
        return [
            form for unit in units for form in unit.find_related(self.layout.morpheme) if form.value
        ]

    def list_foreign_dependants(self, units: Sequence[Annotation]) -> list[Annotation]:
        """Return the non-empty descendants of `units` that did not come with a guess."""
        line_tiers = {self.layout.morpheme, self.layout.gloss}
        return [
            annotation
            for unit in units
            for annotation in unit.iter_descendants()
            if annotation.value
            and annotation.tier not in line_tiers
            and annotation.tier.type != MARKER_TYPE
            and not is_guessed_detail(annotation)
        ]

    def read_status(self, units: Sequence[Annotation]) -> AnnotationStatus:
        """Return the status of the segmentation into `units`."""
        # The first morph's marker holds the whole word, so that deleting a morph counts as an edit.
        forms = self.list_forms(units)
        marker, inherited_checksum = split_inherited_checksum(read_marker(forms))
        status = parse_value_status(" ".join(form.value for form in forms), marker)
        dependants = self.list_foreign_dependants(units) if status else []
        for annotation in () if inherited_checksum == compute_checksum(dependants) else dependants:
            # A manual annotation on a morph approves it; another model's guess does not.
            is_guess = parse_value_status(annotation.value, read_marker([annotation]))
            status = min(
                status, AnnotationStatus.AMBIGUOUS if is_guess else AnnotationStatus.MANUAL
            )
        return status

    def read_word(self, text: str, units: Sequence[Annotation]) -> TieredWord:
        """Return the cells of the word that is written `text` and has the morphs `units`."""
        morphs = tuple(map(self.read_morph, units))
        morphs = () if all(is_non_speech(morph.form) for morph in morphs) else morphs
        is_punctuation = leipzig.is_punctuation(text) and all(
            morph.form in ("", text) for morph in morphs
        )
        is_punctuation = is_punctuation and all(
            leipzig.is_punctuation(morph.gloss) for morph in morphs
        )
        status = self.read_status(units)
        return self._detect_cleared(
            TieredWord(() if is_punctuation else morphs, Granularity.MORPH, text, status)
        )

    def read_cell_words(self) -> Sequence[TieredWord]:
        """Return each word's cells."""
        forms = [
            "".join(unit.get_value_on(self.layout.morpheme) for unit in units)
            for _, units in self.words
        ]
        texts = self._list_wordforms(forms)
        units = [units for _, units in self.words] or [[] for _ in texts]
        return list(map(self.read_word, texts, units))

    def _read_record(self, fields: dict[str, Any]) -> IGT:
        self.cell_words = self.read_cell_words()
        if self._is_untokenized:
            return IGT(text=self.text, **fields)
        return self._add_details(
            build_record_from_words(
                self.cell_words, self.text, fault=self._find_read_error(), **fields
            )
        )
