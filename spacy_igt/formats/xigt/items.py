"""Load Xigt's tiers and items, and convert the items of one word to cells."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xigt import Igt, Item, Tier, ref
from xigt.errors import XigtError, XigtWarning

from ...record import leipzig
from ...record.igt import MAX_LINE_LENGTH
from ...record.leipzig import Morpheme
from ...record.status import AnnotationStatus
from ...util.errors import AlignmentError
from ..common.cells import HYPHEN, Cell, Granularity, TieredWord
from ..common.cells.marks import parse_value_status
from ..common.xmlfile import Element

# On a guessed item, this attribute repeats the guess, so that a manual edit can be detected.
AUTO_ATTRIBUTE = "auto"
SEPARATOR_ATTRIBUTE = "separator"
# On a phrase, this marks the value as the surface text although it has morpheme boundaries.
# On a word, it marks the spaces in the value as intentional.
WRITTEN_ATTRIBUTE = "written"
_MAX_REFERENCE_LENGTH = 1_000
_MAX_RESOLVED_LENGTH = 50 * MAX_LINE_LENGTH


class SafeItem(Item):
    """An item whose value is cached and limited in length, since references can multiply text.

    budget: A list of one number, shared by the items of an `<igt>`: the characters left to resolve.
    """

    text: str | None
    # Two items with equal content are still different items.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self,
        attributes: Mapping[str, str],
        text: str | None,
        element: Element | None,
        budget: list[int],
    ) -> None:
        super().__init__(attributes.get("id"), attributes=dict(attributes), text=text)
        self.element, self._budget = element, budget

    @classmethod
    def create(cls, tier: Tier, attributes: Mapping[str, str], value: str) -> "SafeItem":
        """Return an item of `tier` with the text `value`, which has no element yet."""
        item = cls(attributes, None, None, [0])
        item._parent = tier
        item.set_value(value)
        return item

    def set_value(self, value: str) -> None:
        """Give the item the text `value`, which overrides its references."""
        self.text = self.__dict__["_value"] = value

    def set_attribute(self, name: str, value: str | None) -> None:
        """Set the attribute `name`, or remove it if `value` is None."""
        if value is None:
            self.attributes.pop(name, None)
        else:
            self.attributes[name] = value

    def value(self, refattrs: object = None) -> str:
        """Return the resolved text. Raises XigtError for an invalid or overlong reference."""
        return self._value

    @cached_property
    def _value(self) -> str:
        if len(self.content or self.segmentation or "") > _MAX_REFERENCE_LENGTH:
            raise XigtError(f"a reference is over the limit of {_MAX_REFERENCE_LENGTH} characters")
        try:
            value = super().value() or ""
        except (XigtError, KeyError, ValueError) as error:
            if type(error) is XigtError:
                raise
            raise XigtError(f"item {self.id} has a reference that does not resolve") from None
        self._budget[0] -= len(value)
        if len(value) > MAX_LINE_LENGTH or self._budget[0] < 0:
            raise XigtError(f"its text is over the limit of {MAX_LINE_LENGTH:,} characters a line")
        return value


@dataclass
class WordItems:
    """The items that one word of a record is read from."""

    word: SafeItem
    morphemes: list[SafeItem] = field(default_factory=list)
    glosses: list[list[SafeItem]] = field(default_factory=list)
    """The gloss items of each morpheme."""
    word_glosses: list[SafeItem] = field(default_factory=list)
    """The glosses of the word as a whole."""
    tags: list[SafeItem] = field(default_factory=list)
    """Its parts of speech."""


def load_tiers(element: Element) -> list[Tier]:
    """Return the tiers of the `<igt>` `element`.

    The xigt package's codec is not used, because it does not guard against XML entity expansion.
    """
    budget = [_MAX_RESOLVED_LENGTH]
    tiers = [
        Tier(
            tier.get("id"),
            tier.get("type"),
            attributes=tier.attrib,
            items=[
                SafeItem(item.attrib, item.text, item, budget) for item in tier.iterfind("{*}item")
            ],
        )
        for tier in element.iterfind("{*}tier")
    ]
    igt = Igt()
    igt.extend(tiers)
    with warnings.catch_warnings(action="ignore", category=XigtWarning):
        igt.refresh_indices(referents=False, referrers=False)
    return tiers


def get_parent_tier(tier: Tier) -> Tier | None:
    """Return the tier that `tier` segments or annotates, or None if that is the whole sentence."""
    parent = tier.igt.get(tier.segmentation or tier.alignment or "")
    if parent is None and tier and (parent_ids := _list_parent_ids(tier[0])):
        parent = getattr(tier.igt.get_item(parent_ids[0]), "tier", None)
    is_sentence_level = parent is None or parent.type == "phrases" or is_odin_tier(parent)
    return None if is_sentence_level or tier.type == "translations" else parent


def _list_parent_ids(item: Item) -> list[str]:
    return list(dict.fromkeys(ref.ids(item.segmentation or item.alignment or "")))


def group_items_by_parent(
    tier: Tier | None, parent: Tier, strict: bool = True
) -> dict[str, list[SafeItem]]:
    """Return the items of `tier` by the id of the item of `parent` that each refers to.

    With `strict`, raises AlignmentError for a non-blank item without exactly one such parent.
    """
    items_by_parent = defaultdict(list)
    for item in tier or ():
        parent_ids = _list_parent_ids(item)
        if len(parent_ids) == 1 and parent.get(parent_ids[0]) is not None:
            items_by_parent[parent_ids[0]].append(item)
        elif strict and item.value().strip():
            raise AlignmentError(f"item {item.id} is not aligned with one of the {parent.type}")
    return items_by_parent


def is_odin_tier(tier: Tier) -> bool:
    """Return whether `tier` holds ODIN's lines."""
    return (tier.type or "").partition("-")[0] == "odin"


def uses_spans(tier: Tier) -> bool:
    """Return whether any item of `tier` takes its value from its `segmentation` reference."""
    return bool(tier.segmentation) and any(item.segmentation and item.text is None for item in tier)


def has_morpheme_boundary(line: str) -> bool:
    """Return whether `line` contains an unambiguous morpheme separator."""
    return any(separator in line for separator in leipzig.UNAMBIGUOUS_SEPARATORS)


def join_item_values(items: Iterable[SafeItem]) -> str:
    """Return the non-blank values of `items`, joined by periods."""
    return ".".join(filter(None, (item.value().strip() for item in items)))


def join_tags(items: Iterable[SafeItem]) -> str:
    """Return the `pos` items of one word as one tag, without spaces or placeholders."""
    return "_".join(
        join_item_values(item for item in items if item.value() != leipzig.UNGLOSSED).split()
    )


def get_status(items: Sequence[SafeItem], value: str) -> AnnotationStatus:
    """Return the status that the markers on `items` give to `value`, their combined text."""
    markers = (item.attributes.get(AUTO_ATTRIBUTE, "") for item in items)
    return min(
        (parse_value_status(value, marker) for marker in markers), default=AnnotationStatus.MANUAL
    )


def get_morpheme_values(items: WordItems) -> list[str]:
    """Return the text of each morpheme. If none has any, they are the parts of the word."""
    values = [item.value().strip() for item in items.morphemes]
    if values and not any(values):
        text = items.word.value().strip()
        parts = [text] if len(values) == 1 else leipzig.UNAMBIGUOUS_BOUNDARY.split(text)[::2]
        return parts if len(parts) == len(values) else values
    return values


def read_word_cells(items: WordItems) -> TieredWord:
    """Return a word's morphemes with their glosses.

    Raises AlignmentError if its only gloss is a word gloss that does not fit the morphemes.
    """
    text, word_gloss = items.word.value().strip(), join_item_values(items.word_glosses)
    unspaced_text = "_".join(text.split())
    values = get_morpheme_values(items)
    glosses = [join_item_values(group) for group in items.glosses]
    is_punctuation_word = leipzig.is_punctuation(unspaced_text) and leipzig.is_punctuation(
        "".join(values + glosses)
    )
    if (is_punctuation_word and leipzig.is_punctuation(word_gloss)) or not (
        values or word_gloss or has_morpheme_boundary(text)
    ):
        return TieredWord((), Granularity.MORPH, text)
    if set(values) == {leipzig.UNGLOSSED} and all(map(leipzig.is_gap, glosses)):
        # Placeholders are what remains of an analysis that was cleared.
        return TieredWord(
            (),
            Granularity.MORPH,
            leipzig.join_morphemes(text) if has_morpheme_boundary(text) else text,
        )
    if values:
        forms = [value.strip(leipzig.SEPARATORS) or value for value in values]
        text_morphemes = _match_text_morphemes(items)
        has_segmented_text = len(text_morphemes) > 1
        text_morphemes = text_morphemes or parse_word_text(
            "-".join(map(leipzig.to_single_form, forms)), word_gloss
        )
        if len(text_morphemes) != len(forms):
            if word_gloss and not any(glosses):
                raise AlignmentError(f"'{word_gloss}' does not fit the morphemes of '{text}'")
            text_morphemes = [Morpheme(form) for form in forms]
        cells = [
            _build_cell(form, separator, gloss or part.gloss, get_status(group, gloss))
            for form, gloss, group, part, separator in zip(
                forms, glosses, items.glosses, text_morphemes, _read_separators(items), strict=True
            )
        ]
    else:
        cells = [
            _build_cell(morpheme.raw_form, morpheme.separator, morpheme.gloss)
            for morpheme in parse_word_text(unspaced_text, word_gloss)
        ]
        has_segmented_text = len(cells) > 1
    status = get_status(items.morphemes, " ".join(values))
    text = leipzig.join_morphemes(text) if has_segmented_text else text
    return TieredWord(tuple(cells), Granularity.MORPH, text, status)


def _build_cell(
    form: str, separator: str, gloss: str | None, status: AnnotationStatus = AnnotationStatus.MANUAL
) -> Cell:
    form = form.strip(leipzig.SEPARATORS) or form or leipzig.ZERO
    if separator == leipzig.INFIX:
        return Cell(HYPHEN + form + HYPHEN, gloss or "", "infix", (status,))
    return Cell(separator + form, gloss or "", "", (status,))


def parse_word_text(word: str, gloss: str) -> list[Morpheme]:
    """Return the morphemes that the separators in `word` show, each with its part of `gloss`."""
    gloss = ".".join(gloss.split())
    lines = (word, None) if leipzig.is_gap(gloss) else leipzig.convert_word_glosses(word, gloss)
    return [morpheme for parsed in leipzig.parse_lines(*lines) for morpheme in parsed.morphemes]


def _match_text_morphemes(items: WordItems) -> list[Morpheme]:
    """Return the morphemes that the word's text shows, or [] unless its items are the same."""
    word_gloss = join_item_values(items.word_glosses)
    text_morphemes = parse_word_text("_".join(items.word.value().split()), word_gloss)
    forms = (value.strip(leipzig.SEPARATORS) or value for value in get_morpheme_values(items))
    return (
        text_morphemes
        if [morpheme.form for morpheme in text_morphemes]
        == [leipzig.split_punctuation(form)[1] for form in forms]
        else []
    )


def infer_separators(items: WordItems) -> list[str]:
    """Return the boundary before each morpheme, from the word's text, its edges or its type."""
    if text_morphemes := _match_text_morphemes(items):
        return [morpheme.separator for morpheme in text_morphemes]
    values = get_morpheme_values(items)
    types = [item.attributes.get("type", "").lower() for item in items.morphemes]
    separators = [""]
    for index in range(1, len(values)):
        delimiters = [
            character
            for character in values[index][:1] + values[index - 1][-1:]
            if character in leipzig.SEPARATORS
        ]
        is_clitic = types[index - 1] == "proclitic" or types[index] in ("clitic", "enclitic")
        separators.append(delimiters[0] if delimiters else "=" if is_clitic else "-")
    return separators


def _read_separators(items: WordItems) -> list[str]:
    """Return the boundary before each morpheme. A `separator` attribute takes precedence."""
    explicit = [None, *(item.attributes.get(SEPARATOR_ATTRIBUTE) for item in items.morphemes[1:])]
    return [
        separator if separator and separator in (*leipzig.SEPARATORS, leipzig.INFIX) else inferred
        for separator, inferred in zip(explicit, infer_separators(items), strict=True)
    ]
