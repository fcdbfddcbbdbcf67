"""Read and write the detail tiers of words and morphs: parts of speech and lexical entries."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...record.details import Item, MorphemeDetails, WordDetails, get_item_text
from ...record.leipzig import SEPARATORS, Word, to_single_gloss
from ...record.pos import join_pos_tags, split_pos_tag
from ...record.provenance.checksums import Tag
from ...record.status import AnnotationStatus
from ...record.tiers import infer_tier_language
from ..common.cells.marks import build_value_marker, parse_value_status
from ..common.placeholders import is_non_speech
from ..conservation.inventory import tokenize
from .document import Annotation, Tier
from .sentence import SentenceAnnotations, read_marker
from .tiers import GENERATED_TYPE, INTERNAL_TYPES, Layout, split_tier_name

TYPE = "type"
# By item type, the pattern for a word of a tier's name. Its first alternative names a new tier.
_NAME_PATTERNS = {
    "glsAppend": "append",
    "glsPrepend": "prepend",
    "variantTypes": "variant",
    TYPE: "type",
    "cf": "cf|lx|citation",
    "hn": "hn|homograph",
    "msa": "pos|ps|msa|category",
    "gls": "also|gls|gloss(es)?|gl|g[enr]",
}


class DetailTier(NamedTuple):
    """The item type and language that a detail tier holds."""

    kind: str
    language: str = ""
    """Set only for a gloss."""


_POS = DetailTier("msa")


@lru_cache(1 << 8)
def classify_detail_tier(name: str) -> DetailTier | None:
    """Return what a tier called `name` holds if it annotates words or morphs, or None."""
    words = split_tier_name(name)
    matches = (
        item_type
        for item_type, pattern in _NAME_PATTERNS.items()
        if any(re.fullmatch(pattern, word) for word in words)
    )
    if (kind := next(matches, None)) != "gls":
        return DetailTier(kind) if kind else None
    return DetailTier(kind, infer_tier_language(words[-1]) or "")


def iter_detail_tiers(annotation: Annotation, layout: Layout) -> Iterator[tuple[DetailTier, Tier]]:
    """Yield the classified tiers, other than those of `layout`, on the level of `annotation`."""
    level, queue = annotation.tier.level, list(annotation.tier.level.children)
    for tier in queue:
        if tier.level is level and tier.type not in INTERNAL_TYPES:
            queue += tier.children
            if tier not in layout and (detail := classify_detail_tier(tier.id)):
                yield detail, tier


class DetailTiers:
    """Reads and writes the detail tiers for the words of `sentence`."""

    def __init__(self, sentence: SentenceAnnotations) -> None:
        self._sentence, self._layout = sentence, sentence.layout
        self._tier_cache: dict[Tier, dict[DetailTier, Tier]] = {}

    def _get_tiers(self, annotation: Annotation) -> dict[DetailTier, Tier]:
        if annotation.tier not in self._tier_cache:
            self._tier_cache[annotation.tier] = dict(
                reversed([*iter_detail_tiers(annotation, self._layout)])
            )
        return self._tier_cache[annotation.tier]

    def _read_values(self, annotation: Annotation | None) -> dict[DetailTier, Tag]:
        tiers = self._get_tiers(annotation).items() if annotation else ()
        related = ((detail, annotation.find_related(tier)) for detail, tier in tiers if annotation)
        return {
            detail: Tag(
                annotations[0].value,
                parse_value_status(annotations[0].value, read_marker(annotations)),
            )
            for detail, annotations in reversed(list(related))
            if annotations and annotations[0].value and not is_non_speech(annotations[0].value)
        }

    def has_tiers_for(self, words: Sequence[tuple[Annotation | None, list[Annotation]]]) -> bool:
        """Return whether any of `words`, given as (annotation, units), has a detail tier."""
        return any(
            self._get_tiers(annotation)
            for whole, units in words
            for annotation in (whole, *units[:1])
            if annotation
        )

    def read_morph_type(self, unit: Annotation) -> str:
        """Return the morph type of `unit`, or "" if the file has none."""
        return unit.get_value_on(self._get_tiers(unit).get(DetailTier(TYPE)))

    def archive_type(self, unit: Annotation) -> None:
        """Archive the morph type of `unit`, so that it no longer affects how its word is read."""
        for annotation in unit.find_related(self._get_tiers(unit).get(DetailTier(TYPE))):
            if self._read_values(unit)[DetailTier(TYPE)].status < AnnotationStatus.UNVERIFIED:
                self._sentence.archive_value(annotation)
        self._set_detail(unit, DetailTier(TYPE), "", False)

    def read_joined_tag(self, units: Sequence[Annotation], joiner: str = ".") -> Tag:
        """Return the manual parts of speech of `units` as one tag."""
        tags = (self._read_values(unit).get(_POS, Tag()) for unit in units)
        return Tag(
            joiner.join(to_single_gloss(tag.text) for tag in tags if tag.text and not tag.status)
        )

    def remove_tags(self, units: Sequence[Annotation]) -> None:
        """Empty the part of speech of each of `units`, even if it is manual."""
        for unit in units:
            self._set_detail(unit, _POS, "", False, replaces=True)

    def reconcile_cleared_tag(
        self, whole: Annotation | None, units: Sequence[Annotation], tag: Tag
    ) -> Tag:
        """Return the tag to write on a cleared word so that it is read as `tag`.

        That is none if its empty `units` already say so. Their tags are removed if `tag` is empty.
        """
        if _POS in self._read_values(whole):
            return tag
        self.remove_tags(() if tag.text else units)
        return Tag() if is_same_tag(self.read_joined_tag(units), tag) else tag

    def read_details(
        self, word: Word, whole: Annotation | None, morphs: Sequence[tuple[Annotation, str, str]]
    ) -> tuple[WordDetails, Tag]:
        """Return the details and the part of speech of `word`.

        whole: The word's annotation, if it has one.
        morphs: Each morpheme's annotation, form and gloss; empty unless each has an annotation.
        """
        word_values, morph_values = (
            self._read_values(whole),
            [self._read_values(unit) for unit, *_ in morphs],
        )
        tag = word_values.get(_POS, Tag())
        items = [
            Item("pos" if kind == "msa" else kind, code, value.text)
            for (kind, code), value in word_values.items()
            if kind == "gls" or (kind == "msa" and not value.status)
        ]
        tags = [values.get(_POS, Tag()) for values in morph_values]
        if not morphs:
            # An annotation such as `ev-de` has a tag such as `n-sfx`.
            text = (
                "".join(tag.text.split())
                if split_pos_tag(word, tag.text) and len(word.morphemes) > 1
                else to_single_gloss(tag.text)
            )
            return WordDetails((), (MorphemeDetails(),) * len(word.morphemes)), tag._replace(
                text=text
            )
        if not tag.text and any(morph_tag.text for morph_tag in tags):
            status = min(morph_tag.status for morph_tag in tags if morph_tag.text)
            # A tag has one status, so guessed pieces beside manual ones are left out.
            segments = [
                morph_tag.text.strip(SEPARATORS) if status or not morph_tag.status else ""
                for morph_tag in tags
            ]
            tag = Tag(join_pos_tags(word, segments), status)
        else:
            tag = tag._replace(text=to_single_gloss(tag.text))
        morphemes = (
            _build_morpheme_details(values, *morph[1:])
            for values, morph in zip(morph_values, morphs, strict=True)
        )
        return WordDetails(tuple(items), tuple(morphemes)), tag

    def write_word(self, whole: Annotation, items: Sequence[Item], is_guess: bool) -> None:
        """Add the word-level glosses in `items` to the word's annotation `whole`."""
        for kind, language, gloss in items:
            if kind == "gls":
                self._set_detail(whole, DetailTier(kind, language), gloss, is_guess)

    def write_morph(
        self, unit: Annotation, details: MorphemeDetails, gloss: str, is_guess: bool
    ) -> None:
        """Add the lexical entry in `details` to `unit`, replacing only guesses."""
        kinds = (kind for kind in _NAME_PATTERNS if kind not in ("gls", "msa"))
        values = {DetailTier(kind): get_item_text(details.items, kind) for kind in kinds}
        values[DetailTier(TYPE)] = details.type
        # Another language's gloss would be read as the guess of a model for that language.
        for kind, language, text in () if is_guess else details.items:
            if kind == "gls" and text not in gloss:
                values[DetailTier(kind, language)] = text
        for detail, text in values.items():
            self._set_detail(unit, detail, text, is_guess)

    def write_tag(
        self,
        whole: Annotation | None,
        units: Sequence[Annotation],
        word: Word,
        details: WordDetails,
        tag: Tag,
        *,
        is_by_morph: bool,
        replaces: bool,
    ) -> None:
        """Write the part of speech `tag`, and those in `details` where a tier has no manual one.

        whole: The word's annotation, if it has one.
        units: The annotation of each of its morphemes, or none.
        is_by_morph: Whether the sentence has a tag for each morpheme.
        replaces: Whether the edit names the tag, so that `tag` replaces a manual one.
        """
        old_word_tag = self._read_values(whole).get(_POS, Tag())
        old_morph_tags = [self._read_values(unit).get(_POS, Tag()) for unit in units]
        if not replaces and any(
            old.text and not old.status for old in (old_word_tag, *old_morph_tags)
        ):
            tag = Tag()
        word_spelling = get_item_text(details.items, "pos") if units else ""
        has_word_tags = whole is not None and (
            _POS in self._get_tiers(whole) or bool(word_spelling)
        )
        if len(units) == 1 and (old_word_tag.text or old_morph_tags[0].text):
            is_by_morph = not old_word_tag.text
        elif not has_word_tags:
            is_by_morph = True
        segments = split_pos_tag(word, tag.text) if units and is_by_morph else None
        if units and not (whole or segments):  # A tag for the whole word goes on its first morph.
            segments = [to_single_gloss(tag.text), *[""] * (len(units) - 1)]
        if not tag.text and not old_word_tag.text:
            segments = [""] * len(units)
        for index, unit in enumerate(units):
            segment, old = segments[index] if segments else "", old_morph_tags[index]
            is_replaced = replaces and bool(segments) and bool(segment or old.text)
            # The word's tag hid the morph's, so the edit does not name that.
            is_hidden = old_word_tag.text and old.text and old.status < AnnotationStatus.UNVERIFIED
            if is_replaced and is_hidden and to_single_gloss(old.text) != segment:
                self._sentence.archive_value(unit.find_related(self._get_tiers(unit)[_POS])[0])
            spelling = get_item_text(details.morphemes[index].items, "msa")
            is_guess = word.morphemes[index].guessed
            self._set_tag(unit, tag._replace(text=segment), spelling, is_guess, is_replaced)
        if whole:
            word_tag = Tag() if segments else tag
            is_guess = any(morpheme.guessed for morpheme in word.morphemes)
            is_replaced = replaces and bool(word_tag.text or old_word_tag.text)
            self._set_tag(whole, word_tag, word_spelling, is_guess, is_replaced)

    def _set_tag(
        self, anchor: Annotation, tag: Tag, spelling: str, is_guess: bool, replaces: bool
    ) -> None:
        """Write `tag`, as `spelling` if they agree. Without a tag to set, write `spelling`."""
        if tag.text or replaces:
            text = spelling if to_single_gloss(spelling) == tag.text else tag.text
            self._set_detail(anchor, _POS, text, bool(tag.status), replaces)
        else:
            self._set_detail(anchor, _POS, spelling, is_guess)

    def _set_detail(
        self,
        anchor: Annotation,
        detail: DetailTier,
        text: str,
        is_guess: bool,
        replaces: bool = False,
    ) -> None:
        """Write `text` on the `detail` tier of `anchor`. A manual value stays unless `replaces`."""
        tiers = self._get_tiers(anchor)
        detail = next(
            (
                existing
                for existing in tiers
                if existing.kind == detail.kind and existing.language in ("", detail.language[:2])
            ),
            detail,
        )
        old = self._read_values(anchor).get(detail, Tag())
        if old.text and old.status < AnnotationStatus.UNVERIFIED and not replaces:
            return
        if not (old.text or text):
            return
        if old.text and replaces and to_single_gloss(old.text) == to_single_gloss(text):
            text = old.text
        if old.status >= AnnotationStatus.UNVERIFIED and old.text != text:
            self._sentence.document.superseded.append(old.text)
        if detail not in tiers and text:
            level = (
                "morph" if anchor.tier is self._layout.unit and self._layout.by_morph else "word"
            )
            name = "-".join(
                filter(
                    None, (level, _NAME_PATTERNS[detail.kind].partition("|")[0], detail.language)
                )
            )
            speaker = self._layout.sentence.id.partition("@")[2]
            tiers[detail] = self._sentence.document.ensure_tier(
                name + (speaker and f"@{speaker}"), anchor.tier, GENERATED_TYPE
            )
        if detail in tiers:
            self._sentence.set_value(
                anchor,
                tiers[detail],
                text,
                build_value_marker(
                    text, AnnotationStatus.GUESS if is_guess else AnnotationStatus.MANUAL
                ),
            )


def is_same_tag(first: Tag, second: Tag) -> bool:
    """Return whether two tags have the same status and pieces, however those are separated."""
    return (tokenize(first.text), first.status) == (tokenize(second.text), second.status)


def _build_morpheme_details(
    values: dict[DetailTier, Tag], form: str, gloss: str
) -> MorphemeDetails:
    # An item has no status, so a guessed part of speech would be read as a manual one.
    items = [
        Item(kind, code, value.text)
        for (kind, code), value in values.items()
        if kind != TYPE and not (kind == "msa" and value.status)
    ]
    if not items and DetailTier(TYPE) not in values:
        return MorphemeDetails()
    prefix, suffix = get_item_text(items, "glsPrepend"), get_item_text(items, "glsAppend")
    line_items = (
        Item("txt", "", form),
        Item("gls", "", gloss.removeprefix(prefix).removesuffix(suffix)),
    )
    return MorphemeDetails(values.get(DetailTier(TYPE), Tag()).text, (*line_items, *items))


def is_guessed_detail(annotation: Annotation) -> bool:
    """Return whether `annotation` was written with a guess, and so does not imply its approval."""
    detail, marker = classify_detail_tier(annotation.tier.id), read_marker([annotation])
    return bool(
        detail
        and detail.kind != "gls"
        and parse_value_status(annotation.value, marker) > AnnotationStatus.AMBIGUOUS
    )
