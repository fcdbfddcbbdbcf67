"""Edit a sentence that has an annotation for each morph."""

from collections.abc import Sequence
from itertools import accumulate, chain, islice, pairwise, starmap

from ...record.details import get_word_details
from ...record.leipzig import INFIX, UNKNOWN, Word, to_single_gloss
from ...record.sequence_diff import Run, diff_spellings
from ...record.status import AnnotationStatus
from ..common.cells import HYPHEN, Cell, Granularity, TieredWord, is_analysed
from ..common.cells.building import build_morphs_with_details
from ..common.cells.marks import build_value_marker
from ..common.cells.revising import regloss_cells
from ..common.placeholders import is_non_speech
from .boundaries import find_boundary, list_aligned_children
from .document import Annotation
from .editor import NO_CELLS, TierEditor, WordRun, divide_letters
from .regrouping import get_form_key
from .words import (
    INHERITED_SEPARATOR,
    MorphSentence,
    WordAnnotations,
    compute_checksum,
    make_morph_cell,
)


class MorphEditor(TierEditor[MorphSentence]):
    """Applies operations morph by morph, so that an unchanged morph keeps its annotation."""

    def apply_operations(self) -> None:
        """Change the annotations so that they hold the analysis in `edit.new`."""
        sentence = self._sentence
        is_unbegun = not any(sentence.filter_speech(units) for _, units in sentence.words)
        self._omits_hyphens = self._detect_omitted_hyphens()
        super().apply_operations()
        # Once a word is analysed, the reader skips those that have only a placeholder morph.
        for _, units in sentence.words if is_unbegun and self._results else ():
            for unit in (u for u in units if is_non_speech(u.get_value_on(self._layout.morpheme))):
                self._document.superseded.append(unit.get_value_on(self._layout.morpheme))
                sentence.set_value(unit, self._layout.morpheme, "")
                unit.value = "" if is_non_speech(unit.value) else unit.value

    def _write_run(self, run: WordRun) -> None:
        if not run.replaces_words and self._write_glosses(run.old.start, run.new.start):
            return
        morphs = [self._make_morphs(index, run) for index in run.new]
        old_forms = self._list_old_units(run)
        words: Sequence[WordAnnotations]
        if not (run.replaces_words or morphs[0]):
            words = [self._sentence.words[run.old.start]]
        elif not self._layout.word or (old_forms and (run.new[1:] or self._spans_pause(run))):
            words = self._regroup_morphs_first(run, old_forms, morphs)
        else:
            words = self._regroup_words_first(run, old_forms, morphs)
        for index, (whole, units), word_morphs in zip(run.new, words, morphs, strict=True):
            if word_morphs:
                self._write_morphs(index, WordAnnotations(whole, units), word_morphs)
            elif run.replaces_words or not self._words[index].punctuation:
                self._clear_units(units)
                retained = [unit for unit in units if not unit.is_removed]
                self._results[index] = WordAnnotations(whole, retained), NO_CELLS

    def _regroup_words_first(
        self, run: WordRun, old_forms: dict[Annotation, str], morphs: Sequence[Sequence[Cell]]
    ) -> list[WordAnnotations]:
        """Return the annotations for `morphs`, if no old morph has to be assigned to a new word."""
        words = []
        for whole, word_morphs in zip(self._regroup_words(run), morphs, strict=True):
            self._sentence.set_segments([whole])
            word_forms = {
                u: old_forms[u] for u in whole.find_related(self._layout.unit) if u in old_forms
            }
            forms = [morph.form for morph in word_morphs]
            units = self._regroup_morphs(word_forms, forms, whole) if forms else list(word_forms)
            words.append(WordAnnotations(whole, units))
        return words

    def _regroup_morphs_first(
        self, run: WordRun, old_forms: dict[Annotation, str], morphs: Sequence[Sequence[Cell]]
    ) -> list[WordAnnotations]:
        """Return the annotations for `morphs`. Word boundaries follow those of the morphs."""
        forms = self._list_new_forms(run, list(old_forms.values()), morphs)
        remaining = iter(self._regroup_morphs(old_forms, list(chain.from_iterable(forms)), None))
        units = [list(islice(remaining, len(word_forms))) for word_forms in forms]
        if not self._layout.word:
            return [WordAnnotations(None, word_units) for word_units in units]
        groups = list(map(self._divide_at_pauses, units))
        texts = [
            text
            for index, word_groups in zip(run.new, groups, strict=True)
            for text in self._split_wordform(run, self._wordforms[index], word_groups)
        ]
        remaining = iter(self._regroup_words(run, texts, list(chain.from_iterable(groups))))
        words = []
        for word_units, word_groups in zip(units, groups, strict=True):
            segments = list(islice(remaining, len(word_groups)))
            self._sentence.set_segments(segments)
            words.append(WordAnnotations(segments[0], word_units))
        return words

    def _list_new_forms(
        self, run: WordRun, old_forms: Sequence[str], morphs: Sequence[Sequence[Cell]]
    ) -> list[list[str]]:
        """Return the forms in `morphs`. A word that has none gets stand-ins, to claim its units."""
        forms = [
            [morph.form for morph in word_morphs] or [self._wordforms[index]]
            for index, word_morphs in zip(run.new, morphs, strict=True)
        ]
        owners = [offset for offset, word_forms in enumerate(forms) for _ in word_forms]
        new_keys = [get_form_key(form) for form in chain.from_iterable(forms)]
        runs = diff_spellings(list(map(get_form_key, old_forms)), new_keys)
        for old, new, _ in runs if owners[1:] else [Run(range(len(old_forms)), range(1), False)]:
            if old and len(new) == 1 and not morphs[owners[new.start]]:
                forms[owners[new.start]] = [old_forms[index] for index in old]
        return forms

    def _spans_pause(self, run: WordRun) -> bool:
        """Return whether all old words of `run` have morphs, and a pause lies between two."""
        segments = self._list_old_segments(run)
        has_morphs = all(segment.find_related(self._layout.unit) for segment in segments)
        return has_morphs and any(starmap(self._has_pause_between, pairwise(segments)))

    def _has_pause_between(self, left: Annotation, right: Annotation) -> bool:
        """Return whether a merger of two words would cover another time-aligned annotation."""
        words = self._sentence.annotation.find_related(left.tier)
        return bool(left.slots) and words.index(right) - words.index(left) > 1

    def _divide_at_pauses(self, units: Sequence[Annotation]) -> list[list[Annotation]]:
        """Return the morphs `units` of one word in segments, which keep separate annotations."""
        groups, get_span = [[units[0]]], self._document.get_span
        for left, right in pairwise(units):
            left_word, right_word = (
                u.find_related(self._sentence.word_tier)[0] for u in (left, right)
            )
            is_inside = (
                get_span(left)[1] <= get_span(left_word)[1]
                and get_span(right_word)[0] <= get_span(right)[0]
            )
            if is_inside and self._has_pause_between(left_word, right_word):
                groups.append([])
            groups[-1].append(right)
        return groups

    def _split_wordform(
        self, run: WordRun, wordform: str, groups: Sequence[Sequence[Annotation]]
    ) -> list[str]:
        """Return the part of `wordform` that belongs to each of its `groups` of morphs."""
        sentence = self._sentence
        if len(groups) == 1:
            old_wordform = sentence.read_wordform(self._list_old_segments(run))
            return [wordform if run.replaces_words else old_wordform]
        if run.replaces_words and len(wordform.split()) == len(groups):
            return wordform.split()
        parents = ({u.find_related(sentence.word_tier)[0]: None for u in group} for group in groups)
        return [sentence.read_wordform(list(segments)) for segments in parents]

    def _clear_analysis(self, annotations: WordAnnotations) -> None:
        if self._layout.word:
            self._clear_units(annotations.units)
            return
        for unit in annotations.units:
            self._write_gloss(unit, "", "")

    def _write_glosses(self, old_index: int, new_index: int) -> bool:
        """Set the glosses of a word if its morphs stay the same, and return whether they do."""
        word, annotations = self._words[new_index], self._sentence.words[old_index]
        old_cells = self._sentence.cell_words[old_index]
        if word.status is AnnotationStatus.UNSEGMENTED or word.punctuation:
            return False
        if not (cells := regloss_cells(old_cells, word, self._get_spellings())):
            return False
        for unit, cell, old_cell in zip(annotations.units, cells, old_cells.cells, strict=True):
            if cell != old_cell:
                self._write_gloss(unit, cell.gloss, build_value_marker(cell.gloss, cell.status))
        self._results[new_index] = annotations, TieredWord(tuple(cells), Granularity.MORPH)
        return True

    def _make_morphs(self, index: int, run: WordRun) -> list[Cell]:
        """Return the cells to write for the word at `index`. An unanalysed one may need none."""
        word, wordform = self._words[index], self._wordforms[index]
        if word.punctuation:
            return [] if self._layout.word else [Cell(word.form)]
        if self._layout.word and (
            word.status is AnnotationStatus.UNSEGMENTED or not is_analysed(word, wordform)
        ):
            return []
        details = get_word_details(word, self._edit.new.details).morphemes
        cells = [
            cell for cell, _ in build_morphs_with_details(word, self._get_spellings(), details)
        ]
        old_words = self._sentence.cell_words[run.old.start : run.old.stop]
        if any(map(_has_infix_after_host, old_words)):
            reordered = [
                cells[part.cell_index] for part in TieredWord(tuple(cells), Granularity.MORPH).parts
            ]
            return reordered if _is_read_as(reordered, word) else cells
        return cells

    def _list_old_units(self, run: WordRun) -> dict[Annotation, str]:
        """Return the form of each morph of `run.old`. It is "" for those of a cleared word."""
        forms: dict[Annotation, str] = {}
        for index in run.old:
            whole, units = self._sentence.words[index]
            units = units if self._layout.word else self._list_units(index)
            cells = {unit: self._sentence.read_morph(unit) for unit in units}
            filled = {u: c.form or "?" for u, c in cells.items() if c.form or c.gloss}
            if not self._layout.word and len(filled) < len(units):
                forms |= dict.fromkeys(units, "")
            elif not all(map(is_non_speech, filled.values())):
                forms |= filled
            elif len(run.old) == 1 or not whole:
                forms |= dict.fromkeys(units, "")
            elif units:
                text = self._sentence.read_wordform(self._sentence.list_segments(whole))
                forms |= zip(units, divide_letters(text, len(units)), strict=True)
        return forms

    def _regroup_morphs(
        self, old_forms: dict[Annotation, str], forms: Sequence[str], whole: Annotation | None
    ) -> list[Annotation]:
        """Return a unit for each of `forms`, which replace the keys of `old_forms`."""
        units, known_forms = list(old_forms), list(old_forms.values())
        if not units and whole is None:
            return self._create_top_units(forms)
        with self._sync_parallel_glosses():
            if not units:
                assert whole is not None
                return self._document.append_annotations(whole, self._layout.unit, len(forms))
            if len(units) == len(forms) and not any(known_forms):
                return units
            if not all(known_forms):
                text = "".join(map(get_form_key, forms))
                known_forms = self._reconstruct_forms(units, text)
            result = [
                unit
                for old, new in self._pair_segments(units, known_forms, forms)
                for unit in self._regrouper.regroup(units[old], known_forms[old], forms[new])
            ]
        for unit in () if self._layout.word else result:
            self._check_containment(unit)
        return result

    def _pair_segments(
        self, units: Sequence[Annotation], old_forms: Sequence[str], new_forms: Sequence[str]
    ) -> list[tuple[slice, slice]]:
        """Return slices of the old and new forms, divided at each pause that stays a boundary."""
        starts = [(0, 0)]
        segments = self._divide_at_pauses(units) if self._layout.word else []
        for old_start in accumulate(map(len, segments[:-1])):
            new_start = find_boundary(old_forms, old_start, new_forms)
            if new_start and new_start > starts[-1][1]:
                starts.append((old_start, new_start))
        pairs = pairwise([*starts, (len(old_forms), len(new_forms))])
        return [(slice(start[0], end[0]), slice(start[1], end[1])) for start, end in pairs]

    def _reconstruct_forms(self, units: Sequence[Annotation], text: str) -> list[str]:
        """Return stand-ins for the forms of cleared `units`: their phones, or parts of `text`."""
        if all(unit.value for unit in units):  # Their forms are on a dependent tier.
            return [unit.value for unit in units]
        phones = ["".join(child.value for child in list_aligned_children(u)) for u in units]
        return phones if all(phones) else divide_letters(text, len(units))

    def _write_morphs(self, index: int, annotations: WordAnnotations, morphs: list[Cell]) -> None:
        """Write `morphs` to the units of `annotations`, keeping every spelling that still fits."""
        sentence, word, units = self._sentence, self._words[index], annotations.units
        forms = self._format_forms(word, units, morphs)
        for position, (unit, morph) in enumerate(zip(units, morphs, strict=True)):
            old_form = unit.get_value_on(self._layout.morpheme)
            self._document.superseded += [old_form] if is_non_speech(old_form) else []
            sentence.set_value(unit, self._layout.morpheme, forms[position])
            unit.value = "" if is_non_speech(unit.value) else unit.value
            old_gloss = sentence.read_gloss(unit)[0]
            is_same = (
                to_single_gloss(old_gloss) == to_single_gloss(morph.gloss)
                and old_form == forms[position]
            )
            gloss = (
                old_gloss if is_same and (morph.gloss or UNKNOWN not in old_gloss) else morph.gloss
            )
            morphs[position] = morph._replace(gloss=gloss)
            self._write_gloss(unit, gloss, build_value_marker(gloss, morph.status))
        self._results[index] = annotations, TieredWord(tuple(morphs), Granularity.MORPH)

    def _format_forms(
        self, word: Word, units: Sequence[Annotation], morphs: Sequence[Cell]
    ) -> list[str]:
        """Return the value for each of `units`: the old one if possible, else the file's style."""
        details = self._sentence.details
        forms = [f"<{m.form[1:-1]}>" if m.morph_type == "infix" else m.form for m in morphs]
        types = list(map(details.read_morph_type, units))

        def is_readable(trial_forms: Sequence[str], trial_types: Sequence[str]) -> bool:
            cells = [
                make_morph_cell(form, morph_type)._replace(gloss=morph.gloss)
                for form, morph_type, morph in zip(trial_forms, trial_types, morphs, strict=True)
            ]
            return _is_read_as(cells, word) and (bool(self._layout.word) or _is_one_word(cells))

        if not is_readable(forms, types):
            blank = [""] * len(units)
            for position, unit in enumerate(units):
                alone = [*blank[:position], types[position], *blank[position + 1 :]]
                if is_readable(forms, blank) and not is_readable(forms, alone):
                    details.archive_type(unit)
                    types[position] = ""
        for position, (unit, morph) in enumerate(zip(units, morphs, strict=True)):
            old_form = unit.get_value_on(self._layout.morpheme)
            old_key = get_form_key(make_morph_cell(old_form, "").form).removeprefix("*")
            if old_form and old_key == get_form_key(morph.form).removeprefix("*"):
                preferred = old_form
            else:
                preferred = forms[position].strip(HYPHEN) if self._omits_hyphens else ""
            trial = [*forms[:position], preferred, *forms[position + 1 :]]
            if preferred and trial != forms and is_readable(trial, types):
                forms = trial
        return forms

    def _detect_omitted_hyphens(self) -> bool:
        """Return whether the sentence writes its affixes without hyphens, as `ev`, `de`."""
        words = [word.cells for word in self._sentence.cell_words if len(word.cells) > 1]
        forms = [cell for cells in words for cell in cells if cell.form]
        return bool(forms) and not any(HYPHEN in cell.delimiters for cell in forms)

    def _update_segmentation_marker(self, index: int, units: Sequence[Annotation]) -> None:
        sentence, status = self._sentence, min(self._words[index].status, AnnotationStatus.GUESS)
        forms = sentence.list_forms(units)
        if not forms or sentence.read_status(units) == status:
            return
        marker = build_value_marker(" ".join(form.value for form in forms), status)
        if marker and (dependants := sentence.list_foreign_dependants(units)):
            marker += INHERITED_SEPARATOR + compute_checksum(dependants)
        sentence.set_marker(forms[0], marker)


def _is_read_as(cells: Sequence[Cell], word: Word) -> bool:
    return TieredWord(tuple(cells), Granularity.MORPH).line_word.form == word.form


def _is_one_word(cells: Sequence[Cell]) -> bool:
    """Return whether affix delimiters connect `cells` to each other, and to no other morph."""
    is_connected = all(left.delimiters[1] or right.delimiters[0] for left, right in pairwise(cells))
    return (
        is_connected
        and not (cells[0].delimiters[0] and not cells[0].morph_type)
        and not cells[-1].delimiters[1]
    )


def _has_infix_after_host(word: TieredWord) -> bool:
    pairs = pairwise(word.parts)
    return any(part.boundary == INFIX and host.cell_index < part.cell_index for host, part in pairs)
