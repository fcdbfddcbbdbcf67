"""Detect which tiers of an ELAN document hold which line, from their names and hierarchy."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...record import leipzig
from ...record.leipzig import SEPARATORS
from ..common import tier_detection
from ..common.base import ReadOptions, logger
from ..common.cells import HYPHEN, Cell
from ..common.placeholders import is_non_speech
from ..common.tier_selection import (
    TierSelection,
    make_missing_tier_error,
    report_tier_selections,
    select_most_frequent,
)
from .document import Document, Tier

GENERATED_TYPE = "spacy-igt"
GENERATED_SUBDIVISION_TYPE = "spacy-igt-parts"
MARKER_TYPE = "spacy-igt-auto"
ARCHIVE_TYPE = "spacy-igt-former"
JOIN_TYPE = "spacy-igt-join"
INTERNAL_TYPES = (MARKER_TYPE, ARCHIVE_TYPE, JOIN_TYPE)
# A tier gets the first role whose pattern matches a word of its name, or else of its type's name.
# Short markers come last, since they can also be a speaker's initials or a language code.
_ROLE_PATTERNS = [
    (role, re.compile(pattern))
    for role, pattern in [
        ("other", "pos|msa|cf|hn|types?|lit(eral)?|notes?|notas?|[ck]omm?ent.*|graid|refind|ipa"),
        (
            "other",
            "gest.*|phonetic|title|unaligned|variant.*|append|prepend|punct|category|part|also",
        ),
        ("gloss", "gls|gloss.*|glos[ae]s?|глосс.*"),
        ("translation", "transl.*|free|tradu.*|u?e?bersetzung|перевод|terjemahan|vertaling"),
        ("text", "transcr.*|transkr.*"),
        ("translation", "english|ingles|anglais|spanish|espanol|french|francais|german|deutsch"),
        ("translation", "russian|portugues.?|indonesian|malay|pisin|bislama|swahili|chinese"),
        ("morpheme", "morph.*|morf.*|морф.*|segmentation|segmented|parsed?"),
        ("word", "words?|wort|worter|palabras?|palavras?|mots?|tokens?|слов[оа]"),
        ("label", "ref|reference|id|segnum|number"),
        ("text", "te?xt[oe]?|spch|speech|utterances?|sentences?|phrases?|ort?h?ogra.*|orth"),
        ("gloss", "gl[a-z]?|g[enr]|mg"),
        ("morpheme", "m[bp]|mor|mph"),
        ("translation", "ft[a-z]{0,3}|f[egnr]|t[fl]|trn?|trans|trad|eng?|spa|es|fra|rus?"),
        ("word", "wd|wrd"),
        ("text", "tx|trs|ts|utt|st"),
        ("other", "ps|nt|ph|rx|ge?ram|lx|com|dt|lg"),
    ]
]
# Generated tiers for the metadata that ELAN normally has in a file name or a tier name.
METADATA_TIER_NAMES = ("document", "speaker")
_ENGLISH = {"en", "eng", "english", "ge", "fe", "fte"}
_LINES = ("text", "morpheme", "gloss", "translation")
# The ratio of a tier's words that must have separators for it to count as segmented.
_MIN_SEGMENTED_RATIO = {"glossed": 0.1, "unglossed": 0.25}
# The first gloss tier with at least this ratio of the largest one's value count is read.
_NEAR_TIE_RATIO = 0.8


class Layout(NamedTuple):
    """The tiers of one speaker. Payloads store the fields in this order.

    unit: The tier whose annotations are glossed: sentences, words or morphs.
    by_morph: Whether `unit` has an annotation for each morph.
    label: The tier of sentence ids.
    """

    sentence: Tier
    unit: Tier
    by_morph: bool
    label: Tier | None
    text: Tier | None
    word: Tier | None
    morpheme: Tier | None
    gloss: Tier | None
    translation: Tier | None


def _list_name_variants(tier: Tier) -> tuple[str, str, str]:
    """Return the id of `tier`, and the id without a speaker, as in `ge` for `ge@A` or `A_ge`."""
    return tier.id, tier.id.partition("@")[0], tier.id.partition("_")[2]


def get_base_name(tier: Tier) -> str:
    """Return the id of `tier` without its speaker prefix or suffix."""
    _, before_speaker, after_speaker = _list_name_variants(tier)
    has_speaker_prefix = (
        after_speaker and "@" not in tier.id and _match_role(tier.id.partition("_")[0]) is None
    )
    return after_speaker if has_speaker_prefix else before_speaker


def split_tier_name(name: str) -> list[str]:
    """Return the lowercase words of the tier name `name`, without its `@speaker` suffix."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.partition("@")[0])
    return re.findall(r"[^\W\d_]+", leipzig.strip_diacritics(spaced))


def _match_role(name: str, speaker: str = "") -> str | None:
    """Return the first role that matches a word of `name` other than `speaker`, or None."""
    tokens = [token for token in split_tier_name(name) if token != speaker.lower()]
    if {"phrase", "gls"} <= set(tokens):  # FLEx's name for a free translation
        return "translation"
    return next(
        (role for role, pattern in _ROLE_PATTERNS if any(map(pattern.fullmatch, tokens))), None
    )


def _is_metadata_tier(tier: Tier) -> bool:
    return tier.type == GENERATED_TYPE and tier.id in METADATA_TIER_NAMES


def _detect_role(tier: Tier) -> str | None:
    if tier.type in INTERNAL_TYPES or _is_metadata_tier(tier):
        return "other"
    return _match_role(tier.id, tier.speaker) or _match_role(tier.type)


def _compute_ratio(values: Iterable[str], predicate: Callable[[str], object]) -> float:
    """Return the ratio of `values` that satisfy `predicate`, or 0 if there are none."""
    results = [bool(predicate(value)) for value in values]
    return sum(results) / max(1, len(results))


def _is_id_tier(tier: Tier) -> bool:
    numeric_ratio = _compute_ratio(tier.values, re.compile(r"\S*\d\d\w?|[\d.]+").fullmatch)
    return _detect_role(tier) == "label" or (numeric_ratio > 0.9 and not _is_metadata_tier(tier))


def _contains_phrases(tier: Tier) -> bool:
    return _compute_ratio(tier.values, lambda value: len(value.split()) > 1) > 0.3


def _contains_whole_lines(tier: Tier) -> bool:
    """Return whether `tier` contains phrases, and each annotation is its parent's only child."""
    parents = {annotation.parent for annotation in tier.annotations}
    return len(parents) == len(tier.annotations) and _contains_phrases(tier)


def _has_separator(word: str) -> bool:
    return len(leipzig.split_segments(word.strip(leipzig.SEPARATORS))) > 1


def _compute_segmented_ratio(tier: Tier) -> float:
    return _compute_ratio((word for value in tier.values for word in value.split()), _has_separator)


def _is_english(tier: Tier) -> bool:
    return tier.language in _ENGLISH or bool(_ENGLISH.intersection(split_tier_name(tier.id)))


class LayoutFinder:
    """Detects the layouts of `document` from `options` and from its tiers.

    `path` is used in messages. Raises FormatError if an option names a tier that does not exist.
    """

    def __init__(self, document: Document, path: Path, options: ReadOptions) -> None:
        self.document = document
        self.path = path
        self.roles = {tier: _detect_role(tier) for tier in document.tiers.values()}
        self.choices: list[TierSelection] = []
        names = [name for tier in document.tiers.values() for name in _list_name_variants(tier)]
        self.requested_tiers = {
            line: self._find_named_tiers(line, name)
            for line in _LINES
            if (name := options.get_requested_tier(f"{line}_tier", names))
        }
        for line, tiers in self.requested_tiers.items():
            self.roles.update(dict.fromkeys(tiers, line))

    def _find_named_tiers(self, line: str, name: str) -> list[Tier]:
        tiers, key = self.document.tiers, leipzig.normalize_form(name)
        matches = [
            tier
            for tier in tiers.values()
            if key in map(leipzig.normalize_form, _list_name_variants(tier))
        ]
        if not matches:
            raise make_missing_tier_error(self.path, "tier", f"{line}_tier", name, list(tiers))
        return matches

    def find_layouts(self) -> list[Layout]:
        """Return a layout for each tier tree that contains speech, and log the tiers selected."""
        self._reparent_independent_tiers()
        self._reparent_analysed_units()
        trees: dict[Tier, list[Tier]] = defaultdict(list)
        for tier in self.document.tiers.values():
            trees[_find_speaker_root(tier)].append(tier)
        layouts = [
            self._build_layout(root, trees[root]) for root in self._select_speech_roots(trees)
        ]
        report_tier_selections(self.path, self.choices)
        return layouts

    def _reparent_independent_tiers(self) -> None:
        """Attach each independent analysis or translation tier to the tier with its times."""
        roots = [tier for tier in self.document.tiers.values() if tier.parent is None]
        candidates = [tier for tier in roots if self.roles[tier] in (None, "text", "label", "word")]
        for tier in roots:
            if self.roles[tier] not in _LINES[1:] or any(
                child.type != MARKER_TYPE for child in tier.children
            ):
                continue
            overlap_counts = {
                parent: len(set(filter(None, self.document.find_parents_by_time(tier, parent))))
                for parent in candidates
                if parent.values and (parent.speaker == tier.speaker or not tier.speaker)
            }
            best = max(
                overlap_counts,
                key=lambda parent: (overlap_counts[parent], bool(self.roles[parent])),
                default=None,
            )
            if best and overlap_counts[best] >= 0.8 * len(tier.annotations):
                self.document.reparent_tier(tier, best)

    def _reparent_analysed_units(self) -> None:
        """Attach an independent glossed tier, such as intonation units, to the translated
        sentences.
        """
        roots = [tier for tier in self.document.tiers.values() if tier.parent is None]
        roles = {
            root: {
                self.roles[tier] for tier in self.roles if tier.values and tier.lineage[0] is root
            }
            for root in roots
        }
        for tier in (
            root for root in roots if "gloss" in roles[root] and "translation" not in roles[root]
        ):
            for parent in roots:
                is_translated = (
                    "translation" in roles[parent] and not {"gloss", "morpheme"} & roles[parent]
                )
                if is_translated and parent.children and parent.speaker == tier.speaker:
                    matched_parents = list(
                        filter(None, self.document.find_parents_by_time(tier, parent))
                    )
                    if len(matched_parents) >= 0.8 * len(tier.annotations):
                        self.document.reparent_tier(tier, parent)
                        break

    def _select_speech_roots(self, trees: dict[Tier, list[Tier]]) -> list[Tier]:
        """Return the roots of the `trees` that contain speech, rather than gestures or notes."""
        roots = [
            root
            for root in trees
            if root.annotations
            and (
                self.roles[root] not in ("other", "translation", "gloss")
                or self._filter_by_role(set(trees[root]) - {root}, "text", "word", "morpheme")
            )
            and not any(child in trees for child in root.children)
        ]

        def filter_roots(*roles: str) -> list[Tier]:
            return [
                root for root in roots if any(self.roles[tier] in roles for tier in trees[root])
            ]

        selected = [
            root for root in roots if set(trees[root]) & set(self.requested_tiers.get("text", ()))
        ]
        if not selected:
            certain_roots = (
                filter_roots("gloss", "morpheme")
                or filter_roots("text", "word", "translation")
                or roots
            )
            selected = [
                root
                for root in roots
                if root in certain_roots
                or self._is_additional_speech(trees[root], certain_roots, trees)
            ]
        skipped_ids = [root.id for root in trees if root not in selected and root.values]
        if skipped_ids and "text" not in self.requested_tiers:
            logger.warning(
                "%s: read the tiers under %s, and not those under %s; --text-tier chooses.",
                self.path,
                ", ".join(repr(root.id) for root in selected) or "none",
                ", ".join(map(repr, skipped_ids)),
            )
        return selected

    def _is_additional_speech(
        self, tree: list[Tier], certain_roots: list[Tier], trees: dict[Tier, list[Tier]]
    ) -> bool:
        """Return whether the unanalysed `tree` is speech like `certain_roots`, not notes."""
        root = next(tier for tier in tree if tier.parent not in tree)
        if not root.values or root.type not in {other_root.type for other_root in certain_roots}:
            return False
        if any(self.roles[tier] in ("text", "word") and tier.values for tier in tree):
            return True
        speech_values = [
            value
            for other_root in certain_roots
            for tier in trees[other_root]
            if self.roles[tier] in (None, "text", "word")
            for value in tier.values
        ]
        has_new_speaker = root.speaker not in (
            "",
            *(other_root.speaker for other_root in certain_roots),
        )
        is_translated = any(self.roles[tier] == "translation" for tier in tree)
        return not _is_id_tier(root) and (
            has_new_speaker
            or is_translated
            or tier_detection.has_shared_vocabulary(root.values, speech_values)
        )

    def _choose_tier(self, line: str, candidates: Sequence[Tier]) -> Tier | None:
        """Return the requested or best of `candidates` for `line`, and record the alternatives."""
        if requested := [tier for tier in candidates if tier in self.requested_tiers.get(line, ())]:
            return requested[0]
        # A role in the tier's name takes precedence over one in its type's name.
        preferred = [tier.id for tier in candidates if _match_role(tier.id, tier.speaker) == line]
        if line in ("gloss", "translation"):
            preferred = [tier.id for tier in candidates if _is_english(tier)]
        if (
            line == "translation"
            and not preferred
            and sum(bool(tier.values) for tier in candidates) > 1
        ):
            preferred = [tier.id for tier in candidates if tier_detection.is_english(tier.values)]
        if line == "gloss" and not preferred:
            # Clearing a few glosses must not switch the file to another language.
            min_count = _NEAR_TIE_RATIO * max((len(tier.values) for tier in candidates), default=0)
            preferred = [tier.id for tier in candidates if len(tier.values) >= min_count]
        selected_id = select_most_frequent(
            {tier.id: len(tier.values) for tier in candidates}, preferred
        )
        if selected_id is None:
            return None
        self._record_choice(
            line,
            selected_id,
            [tier.id for tier in candidates if tier.id != selected_id and tier.values],
        )
        return self.document.tiers[selected_id]

    def _record_choice(self, line: str, selected_id: str, other_ids: Sequence[str]) -> None:
        if other_ids:
            self.choices.append(TierSelection(f"{line}_tier", selected_id, other_ids))

    def _filter_by_role(self, tiers: Iterable[Tier], *roles: str | None) -> list[Tier]:
        return [tier for tier in tiers if self.roles[tier] in roles]

    def _build_layout(self, root: Tier, tiers: list[Tier]) -> Layout:
        """Return the layout of `tiers`, which are the tree under `root`."""
        for tier in tiers:
            is_translation = self.roles[tier] == "translation" and not tier.children
            # A joined word has a space in it, so a short text's words can look like whole lines.
            is_line = self.roles[tier] != "word" and _contains_whole_lines(tier)
            tier.is_paired = tier is not root and (is_translation or is_line)
        self._correct_roles(tiers)
        unit = self._find_unit_tier(root, tiers)
        sentence, word_level = self._find_parent_levels(root, unit, tiers)
        unit_tiers = [tier for tier in tiers if tier.level is unit]
        gloss = self._find_gloss_tier(unit, unit is sentence, tiers)
        morpheme = self._find_morpheme_tier(unit_tiers, gloss)
        # A generated morpheme tier has whole words, though some may be separately written clitics.
        is_generated = morpheme is not None and morpheme.type == GENERATED_TYPE
        by_morph = word_level is not None or (
            unit is not sentence and not is_generated and _contains_morphs(morpheme or unit)
        )
        if by_morph:
            morpheme = morpheme or unit
        word = None
        if word_level or not (by_morph or unit is sentence):
            level = word_level or unit
            word_tiers = [tier for tier in tiers if tier.level is level and tier is not morpheme]
            named = self._filter_by_role(word_tiers, "word", "text")
            word = self._choose_tier(
                "text", named or [tier for tier in word_tiers if tier is level]
            )
        line_tiers = [
            tier for tier in tiers if tier.level is sentence and tier not in (morpheme, gloss)
        ]
        label = next(filter(_is_id_tier, line_tiers), None)
        unnamed = [tier for tier in self._filter_by_role(line_tiers, None) if not _is_id_tier(tier)]
        text_tiers = [
            tier
            for tier in self._filter_by_role(line_tiers, "text", "word")
            if not _is_id_tier(tier)
        ]
        sentence_tiers = [sentence] if sentence in unnamed and sentence.values else []
        wordforms = _sample_values(sentence, word or morpheme)
        matching_tiers = [
            tier
            for tier in unnamed
            if not any(wordforms)
            or tier_detection.is_text_tier(wordforms, _sample_values(sentence, tier))
        ]
        text = self._choose_tier("text", sentence_tiers + text_tiers or matching_tiers)
        translation = self._choose_tier(
            "translation", self._filter_by_role(line_tiers, "translation")
        )
        if translation is None:
            others = {
                tier.id: _sample_values(sentence, tier)
                for tier in unnamed
                if tier is not text and tier.values
            }
            known_lines = {"text": _sample_values(sentence, text) if text else wordforms}
            others = {
                name: tier for name, tier in others.items() if not tier_detection.is_note_tier(name)
            }
            name = tier_detection.detect_line_tiers(self.path, known_lines, others).get(
                "translation"
            )
            translation = self.document.tiers[name] if name else None
            self.choices += [
                TierSelection(
                    "translation_tier",
                    name or "no tier",
                    [other_id for other_id in others if other_id != name],
                )
            ] * bool(others)
        return Layout(sentence, unit, by_morph, label, text, word, morpheme, gloss, translation)

    def _correct_roles(self, tiers: list[Tier]) -> None:
        """Correct the roles of misnamed `tiers`: "gloss" and "translation" are often swapped."""
        lacks_glosses = not self._filter_by_role(tiers, "gloss")
        lacks_translation = not self._filter_by_role(tiers, "translation")
        for tier in tiers:
            if tier.parent is None or any(
                tier in requested for requested in self.requested_tiers.values()
            ):
                continue
            level = tier.level
            if self.roles[tier] == "morpheme" and lacks_glosses and _contains_glosses(tier):
                self.roles[tier] = "gloss"
            elif self.roles[tier] == "translation":
                # A translation tier has one annotation per sentence, not one per word.
                is_subdivided = level.parent and len(level.annotations) > len(
                    level.parent.annotations
                )
                has_other = any(
                    other.level is not level for other in self._filter_by_role(tiers, "translation")
                )
                is_below_sentence = level.parent and (
                    self.roles[level] in ("word", "morpheme") or (is_subdivided and has_other)
                )
                if is_below_sentence and level is not tier and not _contains_phrases(level):
                    self.roles[tier] = "gloss"
            elif self.roles[tier] == "gloss" and lacks_translation and _is_free_translation(tier):
                self.roles[tier] = "translation"

    def _find_unit_tier(self, root: Tier, tiers: list[Tier]) -> Tier:
        """Return the finest analysed level in `tiers`, or else the word or sentence level."""
        named = self._filter_by_role(tiers, "gloss", "morpheme")
        for line in ("morpheme", "gloss"):
            named = [tier for tier in named if tier in self.requested_tiers.get(line, ())] or named
        if named:
            levels = [(bool(tier.values), self._find_glossed_level(tier)) for tier in named]
            return max(levels, key=lambda pair: (pair[0], len(pair[1].lineage)))[1]
        texts = [
            tier
            for tier in self._filter_by_role(tiers, "text")
            if tier.values and not _is_id_tier(tier)
        ]
        subdivisions = [
            tier for tier in self._filter_by_role(tiers, "word") + texts if tier.level is not root
        ]
        if words := [tier.level for tier in subdivisions if not _contains_phrases(tier)]:
            return words[0]
        return next(
            (tier.level for tier in self._filter_by_role(tiers, "translation", "text")), root
        )

    def _find_glossed_level(self, tier: Tier) -> Tier:
        """Return the level that `tier` annotates.

        A gloss tier may subdivide a morph, or subdivide a word in parallel with the morph tier.
        """
        if self.roles[tier] != "gloss" or tier.level is not tier or tier.parent is None:
            return tier.level
        subdivisions = [sibling for sibling in tier.parent.children if sibling.level is sibling]
        named = self._filter_by_role(subdivisions, "morpheme") or self._filter_by_role(
            subdivisions, "word", "text"
        )
        return named[0] if named else tier.parent.level

    def _find_parent_levels(
        self, root: Tier, unit: Tier, tiers: list[Tier]
    ) -> tuple[Tier, Tier | None]:
        """Return the sentence level, and the word level if `unit` subdivides words (else None)."""
        ancestors = [
            tier for tier in unit.lineage[len(root.lineage) - 1 : -1] if tier.level is tier
        ]
        translated = {tier.level for tier in self._filter_by_role(tiers, "translation")}

        def contains_words(level: Tier) -> bool:
            level_tiers = [tier for tier in tiers if tier.level is level and not _is_id_tier(tier)]
            texts = [
                tier
                for tier in self._filter_by_role(level_tiers, "word", "text", None)
                if tier.values
            ]
            if self.roles[level] == "word":
                return True
            return bool(texts) and not _contains_phrases(texts[0])

        contains_lines = self.roles[unit] not in ("word", "morpheme") and not contains_words(unit)
        if not ancestors or unit in translated or (contains_lines and unit.values):
            return unit, None
        # In a word list, each word is a separate record.
        is_word_list = len(ancestors) == 1 or ancestors[-1] in translated
        has_words = contains_words(ancestors[-1]) and not (
            is_word_list and self.roles[unit] != "morpheme"
        )
        word = ancestors[-1] if has_words else None
        nearest = ancestors[-2] if word and not is_word_list else ancestors[-1]
        return next((level for level in reversed(ancestors) if level in translated), nearest), word

    def _find_gloss_tier(self, unit: Tier, is_sentence: bool, tiers: list[Tier]) -> Tier | None:
        """Return the gloss tier of `unit`, or None. `is_sentence`: units are sentences."""
        named = [
            tier
            for tier in self._filter_by_role(tiers, "gloss")
            if self._find_glossed_level(tier) is unit
        ]
        morpheme_tier = next(
            iter(self._filter_by_role((tier for tier in tiers if tier.level is unit), "morpheme")),
            None,
        )
        if (
            morpheme_tier
            and named[1:]
            and not any(tier in self.requested_tiers.get("gloss", ()) for tier in named)
        ):
            # Under one word, a space separates the words of a gloss, not morphemes.
            space = " " if is_sentence else "."
            values_by_id = {
                tier.id: [value.replace(" ", space) for value in _sample_values(unit, tier)]
                for tier in named
            }
            best_ids = tier_detection.select_top_scoring_tiers(
                values_by_id,
                partial(
                    tier_detection.compute_alignment_ratio, _sample_values(unit, morpheme_tier)
                ),
            )
            named = [tier for tier in named if tier.id in best_ids]
        if named or is_sentence:
            return self._choose_tier("gloss", named)
        unnamed = [
            tier
            for tier in self._filter_by_role(tiers, None)
            if tier.level is unit and tier is not unit
        ]
        names = [tier.id for tier in unnamed if tier.values]
        if self.roles[unit] != "morpheme" or not names:
            self._record_choice("gloss", "no tier", names)
            return None
        names = [
            name for name in names if tier_detection.has_grams(self.document.tiers[name].values)
        ] or names
        tier_detection.require_unique_tier(self.path, "glosses", names)
        logger.warning("%s: took '%s' for the glosses; --gloss-tier chooses.", self.path, names[0])
        return self.document.tiers[names[0]]

    def _find_morpheme_tier(self, unit_tiers: list[Tier], gloss: Tier | None) -> Tier | None:
        if named := self._filter_by_role(unit_tiers, "morpheme"):
            return self._choose_tier("morpheme", named)
        min_ratio = _MIN_SEGMENTED_RATIO["glossed" if gloss else "unglossed"]
        segmented = [
            tier
            for tier in self._filter_by_role(unit_tiers, None, "word", "text")
            if tier is not gloss
            and not _is_id_tier(tier)
            and _compute_segmented_ratio(tier) >= min_ratio
        ]
        gloss_parent = gloss and gloss.parent
        # A tier between the text and its glosses holds morphemes, even if few words are segmented.
        is_between = (
            gloss_parent in self._filter_by_role(unit_tiers, None)
            and gloss_parent
            and gloss_parent is not gloss_parent.level
        )
        if gloss_parent in segmented or is_between:
            return gloss_parent
        return max(segmented, key=_compute_segmented_ratio, default=None)


def _sample_values(level: Tier, tier: Tier | None) -> list[str]:
    """Return the value on `tier` for each of the first speech annotations of `level`."""
    speech = (annotation for annotation in level.annotations if not is_non_speech(annotation.value))
    return [
        annotation.get_value_on(tier) for annotation in islice(speech, tier_detection.SAMPLE_SIZE)
    ]


def _contains_glosses(tier: Tier) -> bool:
    """Return whether `tier` has grams, and a gloss for each morpheme of its parent tier."""
    if tier.parent is None or not tier_detection.has_grams(tier.values):
        return False
    return tier_detection.is_gloss_tier(
        _sample_values(tier.parent, tier.parent), _sample_values(tier.parent, tier)
    )


def _find_speaker_root(tier: Tier) -> Tier:
    """Return the root of `tier`'s tree, or of its branch if speakers share a paragraph tier."""
    for ancestor in tier.lineage[1:]:
        siblings = ancestor.parent.children if ancestor.parent else []
        speakers = {sibling.speaker for sibling in siblings if sibling.type == ancestor.type}
        if ancestor.level is ancestor and ancestor.children and len(speakers - {""}) > 1:
            return ancestor
    return tier.lineage[0]


def _contains_morphs(tier: Tier) -> bool:
    """Return whether affixes on `tier` are separate annotations, as in `dog`, `-s`."""
    segmented_ratio = _compute_ratio(tier.values, _has_separator)
    # Clitics stand alone beside whole words too, so they count only where no word is segmented.
    delimiters = {HYPHEN} if segmented_ratio else set(SEPARATORS)
    return (
        _compute_ratio(tier.values, lambda value: not delimiters.isdisjoint(Cell(value).delimiters))
        > segmented_ratio
    )


def _is_free_translation(tier: Tier) -> bool:
    pairs = [
        (annotation.parent.value, annotation.value)
        for annotation in tier.annotations
        if annotation.parent and annotation.value
    ]
    mismatch_count = sum(len(source.split()) != len(gloss.split()) for source, gloss in pairs)
    is_unsegmented = _compute_segmented_ratio(tier) < _MIN_SEGMENTED_RATIO["glossed"]
    return _contains_phrases(tier.level) and is_unsegmented and 2 * mismatch_count > len(pairs)
