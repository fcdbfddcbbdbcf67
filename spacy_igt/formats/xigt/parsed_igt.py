"""Convert one Xigt `<igt>` element to a record."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from xigt import Tier
from xigt.errors import XigtError

from ...record import leipzig
from ...record.igt import IGT
from ...util.errors import AlignmentError
from ..common.cells import Cell, Granularity, TieredWord, build_record_from_words
from ..common.cells.marks import split_cell_marker
from ..common.xmlfile import Element
from . import odin
from .items import (
    AUTO_ATTRIBUTE,
    WRITTEN_ATTRIBUTE,
    SafeItem,
    WordItems,
    get_morpheme_values,
    get_parent_tier,
    group_items_by_parent,
    has_morpheme_boundary,
    is_odin_tier,
    join_item_values,
    join_tags,
    load_tiers,
    read_word_cells,
)
from .tiers import FAULT_ATTRIBUTE, OPTIONS_BY_TIER_TYPE, POS_MARKER_ATTRIBUTE

_ODIN_STATES = ("normalized", "cleaned", "clean", "raw")


class ParsedIgt:
    """An `<igt>` `element`, its `record`, and the tiers and items that the record was read from.

    Invalid tiers raise no exception, but give a record that has a `fault`.

    requested_ids: The tier id that the user selected, by tier type.
    """

    def __init__(self, element: Element, requested_ids: Mapping[str, str]) -> None:
        self.element, self.requested_ids = element, requested_ids
        self.tiers: list[Tier] = []
        self.used_tiers: dict[tuple[str, str | None], Tier] = {}
        """The tiers that were read, by their type and their parent's (None for a whole line)."""
        self.candidate_ids: dict[str, list[str]] = {}
        """The tier ids for each type that had several candidates, the selected one first."""
        self.words: list[WordItems] = []
        """Empty unless the record was read word by word."""
        self.cells: list[TieredWord] = []
        """One for each of `words`."""
        self.has_odin_lines = False
        self.has_gloss_line = False
        """Whether ODIN's lines or a tier hold the glosses as a whole line."""
        self.is_loaded = False
        """False if the tiers are invalid, for example because an id is repeated."""
        try:
            self.tiers = load_tiers(element)
            self.is_loaded = True
            self.record = self._read_record()
        except RecursionError:
            self._set_fault("its items have a circular reference")
        except (XigtError, ValueError) as error:
            self._set_fault(str(error).rstrip("."))

    def _set_fault(self, fault: str) -> None:
        """Set a record that has `fault`, and the text and translation if those resolve."""
        self.words, self.cells = [], []
        try:
            text, translation = self._read_line("phrases"), self._read_line("translations")
        except (XigtError, ValueError, RecursionError):
            text = translation = ""
        self.record = IGT(text=text, translation=translation or None, fault=fault)

    def select_tier(self, tier_type: str, parent: Tier | None = None) -> Tier | None:
        """Return the tier of `tier_type` under `parent`, or None, and add it to `used_tiers`.

        Without `parent`, the tier must annotate the whole sentence.
        """
        candidates = [
            tier
            for tier in self.tiers
            if tier.type == tier_type and get_parent_tier(tier) is parent
        ]
        requested_id = self.requested_ids.get(tier_type)
        if any(tier.id == requested_id for tier in self.tiers if tier.type == tier_type):
            candidates = [tier for tier in candidates if tier.id == requested_id]
        elif requested_id and tier_type in ("glosses", "translations"):
            return None  # Another tier would be in another language.
        elif len(candidates) > 1 and tier_type in OPTIONS_BY_TIER_TYPE:
            self.candidate_ids[tier_type] = [str(tier.id) for tier in candidates]
        if not candidates:
            return None
        self.used_tiers[tier_type, None if parent is None else parent.type] = candidates[0]
        return candidates[0]

    def list_stale_items(self) -> list[SafeItem]:
        """Return the items that still have a guess marker although they were edited manually."""
        stale_items: list[SafeItem] = []
        for items, cells, word in zip(
            self.words, self.cells, self._get_aligned_words(), strict=False
        ):
            stale_items += () if word.guessed else items.morphemes
            for group, cell in zip(items.glosses, cells.cells, strict=False):
                stale_items += () if cell.status else group
        return [item for item in stale_items if AUTO_ATTRIBUTE in item.attributes]

    def _get_aligned_words(self) -> Sequence[leipzig.Word]:
        return () if not self.words or self.record.problem else self.record.words

    def list_line_items(self, tier_type: str) -> list[SafeItem]:
        """Return the items of the whole line of `tier_type`, without alternative versions."""
        items = list(self.select_tier(tier_type) or ())
        if tier_type == "translations":
            return list({item.alignment: item for item in reversed(items)}.values())[::-1]
        return [
            item for item in items if item.attributes.get("type") == items[0].attributes.get("type")
        ]

    def _read_record(self) -> IGT:
        versions = _list_odin_versions(self.tiers)
        example = odin.find_example(versions) if versions else odin.OdinExample("")
        self.has_odin_lines = bool(example.source)
        self.has_gloss_line = any(map(_has_glosses, versions)) or any(
            tier.type == "glosses" and len(tier) and get_parent_tier(tier) is None
            for tier in self.tiers
        )
        try:
            record = self._read_from_words()
        except (XigtError, AlignmentError):
            # Fall back to whole lines: ODIN's, which the tiers derive from, or manual ones.
            if not (self.has_odin_lines or self.list_line_items("morphemes")):
                raise
            record = None
        if record is None:
            self.words, self.cells, self.used_tiers = [], [], {}
            record = self._read_from_lines(example)
        translation = self._read_line("translations", example.translation)
        markers = {
            "auto_fault": self.element.get(FAULT_ATTRIBUTE),
            "auto_pos": self.element.get(POS_MARKER_ATTRIBUTE),
        }
        return replace(record, translation=translation or None, **markers)

    def _read_line(self, tier_type: str, odin_text: str | None = None) -> str:
        """Return the whole line of `tier_type`. `odin_text` overrides items that only refer to
        ODIN.
        """
        items = self.list_line_items(tier_type)
        has_explicit_value = bool(items) and (bool(self.words) or any(item.text for item in items))
        if self.has_odin_lines and odin_text is not None and not has_explicit_value:
            return odin_text
        return " ".join(item.value() for item in items).strip()

    def _read_from_lines(self, example: odin.OdinExample) -> IGT:
        """Return the record that the sentence-level tiers and ODIN's `example` give."""
        source = self._read_line("phrases", example.source)
        glosses = self._read_line("glosses", example.glosses)
        lines: dict[str, Any] = {
            "morphemes": self._read_line("morphemes") or None,
            "glosses": None if glosses == leipzig.UNGLOSSED else glosses or None,
            "pos": self._read_line("pos") or None,
        }
        if not self.list_line_items("pos"):
            lines["pos"] = _format_tag_line(self._list_tagged_words(len(source.split())))
        has_morpheme_line = bool(self.list_line_items("morphemes"))
        # ODIN's language line is the author's analysis. A phrase is one if the glosses align.
        if self.has_odin_lines:
            is_analysis = bool(lines["glosses"]) or (
                has_morpheme_boundary(source) and not has_morpheme_line
            )
        else:
            as_morphemes = IGT(morphemes=source, glosses=glosses)
            is_analysis = (
                has_morpheme_boundary(source)
                and as_morphemes.is_glossed
                and not as_morphemes.problem
            )
        if is_analysis and not lines["morphemes"]:
            lines["morphemes"] = source
        for line in ("morphemes", "glosses"):
            markers = [
                item.attributes.get(AUTO_ATTRIBUTE, "") for item in self.list_line_items(line)
            ]
            guessed_line, checksums = split_cell_marker(" ".join(markers))
            lines[f"auto_{line}"] = guessed_line or None
            lines["auto_crc"] = checksums or lines.get("auto_crc")
        is_odin_text = (source, glosses) == (example.source, example.glosses)
        is_repaired = not is_odin_text or has_morpheme_line or self._has_written_attribute()
        record = IGT(text=source, fault=None if is_repaired else example.error, **lines)
        return self._remove_repeated_text(record)

    def _read_from_words(self) -> IGT | None:
        """Fill `words` and `cells` and return their record, or None if lines must be read."""
        words = self.select_tier("words")
        if words is None and len(self.select_tier("morphemes") or ()) > 1:
            words = self.select_tier("morphemes")
        if not words:
            return None
        morphemes = self.select_tier("morphemes", words)
        word_gloss_tier = self.select_tier("glosses", words)
        morpheme_gloss_tier = self.select_tier("glosses", morphemes) if morphemes else None
        if word_gloss_tier is None and morpheme_gloss_tier is None and self.has_gloss_line:
            return None
        word_glosses, glosses = (
            group_items_by_parent(word_gloss_tier, words),
            group_items_by_parent(morpheme_gloss_tier, morphemes),
        )
        if self.has_odin_lines and any(
            " " in word.value() and WRITTEN_ATTRIBUTE not in word.attributes for word in words
        ):
            return None  # The line was edited after the words' offsets were computed.
        morphemes_by_word = group_items_by_parent(morphemes, words)
        self.words = self._list_tagged_words(len(words), words)
        for items in self.words:
            items.morphemes, items.word_glosses = (
                morphemes_by_word[items.word.id],
                word_glosses[items.word.id],
            )
            items.glosses = [glosses[morpheme.id] for morpheme in items.morphemes]
        fault = self._read_cells()
        pos = _format_tag_line(self.words)
        record = build_record_from_words(
            self.cells, self._read_line("phrases"), pos=pos, fault=fault
        )
        return self._remove_repeated_text(record)

    def _read_cells(self) -> str | None:
        """Fill `cells`, and return the first mismatch between a word gloss and its morphemes."""
        fault = None
        for items in self.words:
            try:
                self.cells.append(read_word_cells(items))
            except AlignmentError as error:
                if self.has_odin_lines:
                    raise
                fault = fault or str(error)
                form = "-".join(map(leipzig.to_single_form, get_morpheme_values(items)))
                cell = Cell(form or leipzig.ZERO, join_item_values(items.word_glosses))
                self.cells.append(TieredWord((cell,), Granularity.WORD, items.word.value().strip()))
        return fault

    def _remove_repeated_text(self, record: IGT) -> IGT:
        """Remove a text that repeats the segmented line, unless it has WRITTEN_ATTRIBUTE."""
        text = record.text or ""
        is_repeated = (
            has_morpheme_boundary(text) and text.split() == (record.morphemes or "").split()
        )
        return (
            replace(record, text=None)
            if is_repeated and not self._has_written_attribute()
            else record
        )

    def _has_written_attribute(self) -> bool:
        return any(WRITTEN_ATTRIBUTE in item.attributes for item in self.list_line_items("phrases"))

    def list_taggable_words(self) -> list[WordItems]:
        """Return the words whose `pos` items make the tags of a record that is read from lines."""
        if self.list_line_items("pos"):
            return []
        text = self.record.text or self.record.morphemes or ""
        return self._list_tagged_words(len(text.split()))

    def _list_tagged_words(self, word_count: int, words: Tier | None = None) -> list[WordItems]:
        """Return the items of `words` with their tags, or [] unless there are `word_count`.

        `words` defaults to the words tier.
        """
        words = words or self.select_tier("words")
        if not words or len(words) != word_count:
            return []
        tags = group_items_by_parent(self.select_tier("pos", words), words, strict=False)
        return [WordItems(word, tags=tags[word.id]) for word in words]


def _format_tag_line(words: Sequence[WordItems]) -> str | None:
    """Return the `pos` line of `words`, or None if none of them has a tag."""
    tags = [join_tags(items.tags) for items in words]
    return " ".join(tag or leipzig.UNGLOSSED for tag in tags) if any(tags) else None


def _list_odin_versions(tiers: Iterable[Tier]) -> list[list[odin.Line]]:
    """Return the lines of each ODIN tier, from the most processed tier to the raw one."""

    def get_state_rank(tier: Tier) -> int:
        state = tier.attributes.get("state") or tier.type.partition("-")[2]
        return _ODIN_STATES.index(state) if state in _ODIN_STATES else len(_ODIN_STATES)

    return [
        [odin.Line(item.attributes.get("tag", ""), item.value()) for item in tier]
        for tier in sorted(filter(is_odin_tier, tiers), key=get_state_rank)
    ]


def _has_glosses(lines: Sequence[odin.Line]) -> bool:
    return any(line.primary_tag == "G" and line.text.strip() for line in lines)
