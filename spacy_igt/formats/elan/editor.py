"""Apply edit operations to a sentence that has an annotation for each word or morph."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from ...record.details import get_word_details
from ...record.editing import SurfaceWord
from ...record.leipzig import NON_WORD_LABEL_PATTERN, UNKNOWN, Word, is_gap
from ...record.operations import OperationKind, SentenceEdit, get_word_pairs, get_word_tags
from ...record.pos import has_morpheme_tags
from ...record.provenance.checksums import Tag
from ...record.status import AnnotationStatus
from ...record.wordforms import extract_letters, get_wordforms
from ...util.errors import FormatError
from ..common.cells import Granularity, SurfaceFormIndex, TieredWord
from ..common.placeholders import is_non_speech, strip_label
from .details import is_same_tag
from .document import TIME_SUBDIVISION, Annotation
from .regrouping import Regrouper, has_dependants
from .sentence import read_marker
from .tiers import MARKER_TYPE
from .timeline import divide_interval
from .words import TieredSentence, WordAnnotations, strip_labels

Sentence = TypeVar("Sentence", bound=TieredSentence)
NO_CELLS = TieredWord((), Granularity.MORPH)


class WordRun(NamedTuple):
    """Consecutive words that are rewritten together."""

    old: range
    """Indices into the sentence's `words`."""
    new: range
    """Indices into the new record's words."""
    replaces_words: bool
    """Whether the wordforms change, and not only their analysis."""


class TierEditor(Generic[Sentence]):
    """The part of editing that does not depend on whether words or morphs are glossed."""

    def __init__(
        self, sentence: Sentence, edit: SentenceEdit, get_spellings: Callable[[], SurfaceFormIndex]
    ) -> None:
        self._sentence, self._edit, self._get_spellings = sentence, edit, get_spellings
        self._document, self._layout = sentence.document, sentence.layout
        self._regrouper = Regrouper(self._document, self._layout)
        self._words: Sequence[Word] = edit.new.words
        self._wordforms = get_wordforms(edit.new)
        self._results: dict[int, tuple[WordAnnotations, TieredWord]] = {}
        """By the index of each rewritten word, its annotations and the cells that they hold."""

    def apply_operations(self) -> None:
        """Change the annotations so that they hold the analysis in `edit.new`."""
        edit, sentence = self._edit, self._sentence
        if not (edit.new.is_segmented or edit.new.is_glossed):
            for annotations in sentence.words if edit.operations else ():
                self._clear_analysis(annotations)
            return
        if self._is_word_list and len(self._words) > 1:
            raise FormatError(
                f"{edit.old.place}: each record of this word list is one word, but the edit "
                f"gives it {len(self._words)}."
            )
        is_paired = sentence.is_tokenized and (
            len(sentence.cell_words) == len(sentence.words) == len(get_word_pairs(edit.old))
        )
        everything = WordRun(range(len(sentence.words)), range(len(self._words)), True)
        if not (is_paired or edit.operations or not edit.changed_lines):
            return  # Only the text or translation changed.
        for run in self._list_runs() if is_paired else [everything]:
            if run.new:
                self._write_run(run)
            else:
                self._delete_words([sentence.words[index] for index in run.old])
        self._write_details(is_paired)

    def _write_run(self, run: WordRun) -> None:
        """Write the forms and glosses of `run.new`, and add those words to `_results`."""
        raise NotImplementedError

    def _clear_analysis(self, annotations: WordAnnotations) -> None:
        """Remove the forms and glosses of one word."""
        raise NotImplementedError

    def _update_segmentation_marker(self, index: int, units: Sequence[Annotation]) -> None:
        """Called once all dependants of the word at `index` have been written."""

    @property
    def _is_word_list(self) -> bool:
        return self._layout.word is not None and self._layout.word.level is self._layout.sentence

    def _list_runs(self) -> list[WordRun]:
        """Return the runs of the edit. An insertion is part of the run of an adjacent word."""
        runs: list[WordRun] = []
        for kind, old, new in self._edit.operations:
            if kind is OperationKind.SET_TAG:
                continue
            if not old:
                before = int(old.start > 0)
                old = range(old.start - before, old.stop + 1 - before)
                new = range(new.start - before, new.stop + 1 - before)
            replaces_words = kind is OperationKind.REPLACE_WORDS
            if runs and old.start < runs[-1].old.stop:
                previous, replaces_words = runs.pop(), True
                old, new = range(previous.old.start, old.stop), range(previous.new.start, new.stop)
            runs.append(WordRun(old, new, replaces_words))
        return runs

    def _write_details(self, is_paired: bool) -> None:
        """Write the parts of speech that the edit sets, and the details of rewritten words."""
        sentence, record = self._sentence, self._edit.new
        rewritten, tagged = set(self._results), set() if is_paired else set(self._results)
        for kind, old, new in self._edit.operations if is_paired else ():
            if kind is OperationKind.SET_TAG:
                tagged.update(new)
                for old_index, new_index in zip(old, new, strict=False):
                    unchanged = sentence.words[old_index], sentence.cell_words[old_index]
                    self._results.setdefault(new_index, unchanged)
        tags, is_by_morph = get_word_tags(record), has_morpheme_tags(record)
        for index, ((whole, units), cells) in sorted(self._results.items()):
            word, tag = self._words[index], tags[index]
            if word.punctuation:
                continue
            details, morphs = (
                get_word_details(word, record.details),
                sentence.pair_morphs(units, cells, word),
            )
            if index in rewritten and morphs:
                for (unit, _, gloss), morpheme, morpheme_details in zip(
                    morphs, word.morphemes, details.morphemes, strict=True
                ):
                    sentence.details.write_morph(unit, morpheme_details, gloss, morpheme.guessed)
                if whole:
                    is_guess = any(morpheme.guessed for morpheme in word.morphemes)
                    sentence.details.write_word(whole, details.items, is_guess)
            if index not in tagged and not tag.status:
                tag = Tag()  # A manual tag is a dependant, and has followed its word or morph.
            if (
                word.status is AnnotationStatus.UNSEGMENTED
                and self._layout.by_morph
                and index in tagged
            ):
                tag = self._sentence.details.reconcile_cleared_tag(whole, units, tag)
            is_tag_set = index in tagged
            if is_tag_set and (continuations := sentence.continuations.get(whole)):
                joined = sentence.details.read_joined_tag(sentence.list_segments(whole))
                if is_same_tag(joined, tag):
                    tag, is_tag_set = Tag(), False
                else:
                    sentence.details.remove_tags(continuations)
            sentence.details.write_tag(
                sentence.get_tag_anchor(whole, units),
                [unit for unit, *_ in morphs],
                word,
                details,
                tag,
                is_by_morph=is_by_morph,
                replaces=is_tag_set,
            )
            self._update_segmentation_marker(index, units)

    def _list_old_segments(self, run: WordRun) -> list[Annotation]:
        wholes = (self._sentence.words[index].whole for index in run.old)
        return [segment for whole in wholes for segment in self._sentence.list_segments(whole)]

    def _regroup_words(
        self,
        run: WordRun,
        wordforms: Sequence[str] = (),
        morphs: Sequence[Sequence[Annotation]] = (),
    ) -> list[Annotation]:
        """Return an annotation of the word tier for each of `wordforms`, with that as its value.

        `wordforms` default to those of `run.new`. `morphs` are as for `Regrouper.regroup`.
        """
        tier, wholes = self._layout.word, self._list_old_segments(run)
        if not run.replaces_words and len(wholes) == 1:
            return wholes
        wordforms = wordforms or [self._wordforms[index] for index in run.new]
        if self._is_word_list:
            wholes = [self._sentence.annotation]
        elif not wholes:
            wholes = self._create_top_units(wordforms)
        top_units = self._sentence.annotation.find_related(wholes[0].tier)
        old_values = {unit: unit.get_value_on(tier) for unit in top_units}
        old_keys = [_get_word_key(strip_labels(old_values[whole])) for whole in wholes]
        new_keys = list(map(_get_word_key, wordforms))
        with self._sync_parallel_glosses():
            groups = self._regrouper.regroup(wholes, old_keys, new_keys, morphs)
        for (whole, group), wordform in zip(groups.items(), wordforms, strict=True):
            value = _format_wordform([old_values.get(member, "") for member in group], wordform)
            self._sentence.set_value(whole, tier, value)
            self._check_containment(whole)
        return list(groups)

    def _create_top_units(self, forms: Sequence[str]) -> list[Annotation]:
        """Return an annotation for each of `forms`, in a sentence that has no words yet."""
        sentence, tier = self._sentence, self._sentence.word_tier
        existing = sentence.annotation.find_related(tier)
        # On a time-aligned tier, placeholders occupy the time that the words need.
        reusable = existing if tier.is_aligned else [unit for unit in existing if not unit.value]
        with self._sync_parallel_glosses():
            if not reusable:
                return self._document.append_annotations(sentence.annotation, tier, len(forms))
            self._document.superseded += (u.value for u in reusable if is_non_speech(u.value))
            old_forms = divide_letters("".join(forms), len(reusable), forms)
            return list(self._regrouper.regroup(reusable, old_forms, forms))

    def _check_containment(self, unit: Annotation) -> None:
        """Raise FormatError if the edit made `unit` span two annotations of its parent tier."""
        if not (unit.slots and unit.parent) or unit.tier.is_reparented:
            return
        (start, end), (parent_start, parent_end) = map(self._document.get_span, (unit, unit.parent))
        parents = self._sentence.annotation.find_related(unit.parent.tier)
        if len(parents) > 1 and (start < parent_start or end > parent_end):
            raise FormatError(
                f"{self._edit.old.place}: '{unit.value}' would span two annotations of tier "
                f"'{unit.parent.tier.id}'. Merge those in ELAN first."
            )

    def _list_units(self, word_index: int) -> list[Annotation]:
        """Return the units of a word without a word tier, and the empty ones that clearing left."""
        units = self._sentence.words[word_index].units
        cell_words, last = self._sentence.cell_words, units[-1]
        if not (
            last.parent and cell_words[word_index:] and cell_words[word_index].line_word.status
        ):
            return units
        siblings, result = last.parent.children[last.tier], list(units)
        for sibling in siblings[siblings.index(last) + 1 :]:
            if sibling.get_value_on(self._layout.morpheme) or self._sentence.read_gloss(sibling)[0]:
                break
            result.append(sibling)
        return result

    def _delete_words(self, words: Sequence[WordAnnotations]) -> None:
        for whole, units in words:
            self._clear_units(units)
            for segment in () if self._is_word_list else self._sentence.list_segments(whole):
                if segment not in units:
                    self._sentence.set_value(segment, self._layout.word, "")
                    if not (has_dependants(segment) or segment.slots):
                        self._document.remove(segment)

    def _clear_units(self, units: Sequence[Annotation]) -> None:
        """Remove the values of `units`, and the units too unless they have times or dependants."""
        sentence, layout = self._sentence, self._layout
        has_times = any(unit.slots for unit in units) and not any(map(self._is_guessed, units[:1]))
        for unit in units:
            self._write_gloss(unit, "", "")
            for tier in (layout.morpheme, None if layout.by_morph else layout.word):
                if tier:
                    sentence.set_value(unit, tier, "")
        # Removing some of a time subdivision would leave a gap in it.
        leaves_gap = any(
            unit.parent
            and unit.tier.constraint == TIME_SUBDIVISION
            and len(unit.parent.children[unit.tier]) > len(units)
            for unit in units
        )
        annotations = [a for unit in units for a in (unit, *sentence.get_glosses(unit))]
        if has_times or leaves_gap or any(map(has_dependants, annotations)):
            return
        with self._sync_parallel_glosses():
            for unit in units:
                guesses = (a for a in unit.iter_descendants() if a.tier.type != MARKER_TYPE)
                self._document.superseded += (annotation.value for annotation in guesses)
                self._document.remove(unit)

    def _is_guessed(self, unit: Annotation) -> bool:
        """Return whether the morphemes of `unit` have a guess marker."""
        return bool(read_marker(unit.find_related(self._layout.morpheme)))

    def _write_gloss(self, unit: Annotation, gloss: str, marker: str) -> None:
        """Set the gloss of `unit`. An equivalent one, or a placeholder, keeps its spelling."""
        sentence, tier = self._sentence, self._layout.gloss
        assert tier is not None
        old_gloss, glosses = sentence.read_gloss(unit)[0], sentence.get_glosses(unit)
        if gloss == old_gloss or (not gloss and is_gap(old_gloss) and UNKNOWN not in old_gloss):
            for annotation in glosses[:1]:
                sentence.set_marker(annotation, marker)
            return
        if not old_gloss:  # GRAID's `NC` only says that there is no gloss.
            self._document.superseded += (annotation.value for annotation in glosses)
        if sentence.has_parallel_glosses and unit.parent and len(glosses) != 1:
            self._pair_glosses(unit.parent, self._map_glosses([unit.parent]))
        sentence.set_value(
            sentence.get_glosses(unit)[0] if sentence.has_parallel_glosses else unit,
            tier,
            gloss,
            marker,
        )

    @contextmanager
    def _sync_parallel_glosses(self) -> Iterator[None]:
        """Mirror changes to the units on a gloss tier that subdivides their parent in parallel."""
        sentence, parent_tier = self._sentence, self._layout.unit.parent
        if not sentence.has_parallel_glosses:
            yield
            return
        parents = sentence.annotation.find_related(parent_tier)
        old_units = {parent: parent.find_related(self._layout.unit) for parent in parents}
        glosses = self._map_glosses(parents)
        yield
        units_by_id = {unit.id: unit for unit in self._layout.unit.annotations}
        for unit in [unit for unit in glosses if unit.is_removed]:
            if successor := units_by_id.get(self._document.successor_ids.get(unit.id, "")):
                glosses.setdefault(successor, []).extend(glosses.pop(unit))
            else:
                for gloss in glosses.pop(unit):
                    self._document.remove(gloss)
        for parent in sentence.annotation.find_related(parent_tier):
            units = parent.find_related(self._layout.unit)
            if units != old_units.get(parent) and any(map(glosses.get, units)):
                self._pair_glosses(parent, glosses)

    def _map_glosses(self, parents: Sequence[Annotation]) -> dict[Annotation, list[Annotation]]:
        units = (unit for parent in parents for unit in parent.find_related(self._layout.unit))
        return {unit: self._sentence.get_glosses(unit) for unit in units}

    def _pair_glosses(
        self, parent: Annotation, glosses: dict[Annotation, list[Annotation]]
    ) -> None:
        """Give `parent` exactly one gloss annotation for each unit, merged from its `glosses`."""
        document, tier, paired = self._document, self._layout.gloss, []
        assert tier is not None
        for unit in parent.find_related(self._layout.unit):
            group = glosses.get(unit) or [document.create_annotation(tier)]
            self._regrouper.merge(group, group[0])
            paired.append(group[0])
        document.set_children(parent, tier, paired)
        if tier.is_aligned:
            intervals = [unit.slots for unit in parent.find_related(self._layout.unit)]
            if not all(intervals):
                intervals = document.divide_parent(parent, tier, len(paired))
            for gloss, interval in zip(paired, intervals, strict=True):
                document.superseded += [gloss.value] if gloss.slots != interval else []
                document.set_interval(gloss, interval)


def make_unanalysed_word(wordform: str) -> Word:
    """Return the word that stands for `wordform` until it is segmented."""
    return SurfaceWord.from_text(wordform).word


def divide_letters(text: str, part_count: int, forms: Sequence[str] = ()) -> list[str]:
    """Return a stand-in form for each of `part_count` empty units that together spell `text`.

    These are `forms` if there are as many, and otherwise equal parts of `text`.
    """
    if len(forms) == part_count:
        return list(forms)
    offsets = list(divide_interval(0, len(text), part_count))
    return [text[start:end] or "?" for start, end in pairwise(offsets)]


def _get_word_key(wordform: str) -> str:
    return extract_letters(wordform) or wordform


def _format_wordform(old_values: Sequence[str], wordform: str) -> str:
    """Return the word tier's value for `wordform`, with the labels that its `old_values` had."""
    old_text = " ".join(filter(None, old_values))
    is_same = _get_word_key(strip_labels(old_text)) == _get_word_key(wordform)
    outer_speech = " ".join(
        strip_labels(value) for value in (*old_values[:1], *old_values[1:][-1:])
    )
    if is_same or (len(old_values) > 2 and _get_word_key(outer_speech) == _get_word_key(wordform)):
        return old_text
    value = wordform
    for label in NON_WORD_LABEL_PATTERN.findall(old_text):
        speech = strip_label(label)
        if speech and speech in value:
            value = value.replace(speech, label, 1)
        elif speech and not NON_WORD_LABEL_PATTERN.search(value):
            value = f"{label.partition('>')[0]}>{value}>"
        else:
            value = f"{value} {label}"
    return value
