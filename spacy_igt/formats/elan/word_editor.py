"""Edit a sentence that has an annotation for each word, such as `inu-ga`, and one for its gloss."""

from collections.abc import Sequence
from itertools import islice, pairwise

from ...record import leipzig
from ...record.leipzig import (
    SEGMENT_PATTERN,
    UNAMBIGUOUS_BOUNDARY,
    UNAMBIGUOUS_SEPARATORS,
    UNKNOWN,
    Word,
)
from ...record.provenance.markers import get_word_provenance
from ...record.status import AnnotationStatus
from ...record.wordforms import extract_letters
from ..common.cells import (
    CLITIC,
    Cell,
    Granularity,
    SurfaceFormIndex,
    build_word_cells,
    is_analysed,
)
from ..common.cells.marks import build_gloss_marker, build_value_marker
from ..common.cells.revising import regloss_cells
from .document import Annotation
from .editor import NO_CELLS, TierEditor, WordRun, divide_letters, make_unanalysed_word
from .sentence import collapse_to_word
from .words import WordAnnotations, WordSentence, strip_labels


class WordEditor(TierEditor[WordSentence]):
    """Applies operations word by word. A clitic with its own annotation keeps it."""

    def _write_run(self, run: WordRun) -> None:
        if self._layout.word:
            for index, unit in zip(run.new, self._regroup_words(run), strict=True):
                self._write_word(self._words[index], unit)
                self._results[index] = WordAnnotations(unit, [unit]), NO_CELLS
            return
        if not run.replaces_words and self._write_clitic_glosses(run.old.start, run.new.start):
            return
        old_units = [unit for index in run.old for unit in self._list_units(index)]
        words = [self._words[index] for index in run.new]
        if len(words) == 1 and words[0].status is AnnotationStatus.UNSEGMENTED and old_units:
            # The wordform goes on the first unit. The others keep their dependants for later.
            self._clear_units(old_units[1:])
            old_units = old_units[:1]
        cells = self._divide_words(words, old_units)
        units = iter(self._regroup_units(old_units, [c.form for group in cells for c in group]))
        for index, word, word_cells in zip(run.new, words, cells, strict=True):
            word_units = list(islice(units, len(word_cells)))
            if len(word_units) == 1:
                self._write_word(word, word_units[0])
            else:
                self._write_cells(word, word_units, word_cells)
            whole = None if word_units[1:] else word_units[0]
            self._results[index] = WordAnnotations(whole, word_units), NO_CELLS

    def _clear_analysis(self, annotations: WordAnnotations) -> None:
        for unit in annotations.units:
            form = unit.get_value_on(self._layout.word or self._layout.morpheme)
            self._write_word(make_unanalysed_word(leipzig.join_morphemes(form)), unit)

    def _regroup_units(self, units: Sequence[Annotation], forms: Sequence[str]) -> list[Annotation]:
        if not units:
            return self._create_top_units(forms)
        old_forms = [unit.get_value_on(self._layout.morpheme) for unit in units]
        if not all(old_forms):
            old_forms = divide_letters("".join(forms), len(units), forms)
        old_keys, new_keys = (
            [extract_letters(f) or f for f in side] for side in (old_forms, forms)
        )
        with self._sync_parallel_glosses():
            result = list(self._regrouper.regroup(units, old_keys, new_keys))
        for unit in result:
            self._check_containment(unit)
        return result

    def _divide_words(self, words: Sequence[Word], units: Sequence[Annotation]) -> list[list[Cell]]:
        """Return the cells of each word. It is divided where two of `units` divided an old word."""
        forms = [unit.get_value_on(self._layout.morpheme) for unit in units]
        prefixes, suffixes = {}, {}  # Whether the separator belongs to the left cell.
        for index, (left, right) in enumerate(pairwise(forms), start=1):
            is_on_left = left.endswith(tuple(UNAMBIGUOUS_SEPARATORS))
            if is_on_left or right.startswith(tuple(UNAMBIGUOUS_SEPARATORS)):
                prefixes[extract_letters("".join(forms[:index]))] = is_on_left
                suffixes[extract_letters("".join(forms[index:]))] = is_on_left
        has_cleared_units = not all(forms)
        result = []
        for word_index, word in enumerate(words):
            segments, glosses = (
                UNAMBIGUOUS_BOUNDARY.split(word.form),
                UNAMBIGUOUS_BOUNDARY.split(word.gloss),
            )
            before = "".join(other.form for other in words[:word_index])
            after = "".join(other.form for other in words[word_index + 1 :])
            ends = [0]
            is_divisible = segments[1::2] == glosses[1::2] and not word.guessed
            for index in range(1, len(segments), 2) if is_divisible else ():
                left, right = "".join(segments[:index]), "".join(segments[index + 1 :])
                side = prefixes.get(
                    extract_letters(before + left), suffixes.get(extract_letters(right + after))
                )
                if has_cleared_units and segments[index] == CLITIC and len(ends) < len(units):
                    side = False
                if (
                    side is not None
                    and extract_letters("".join(segments[ends[-1] : index]))
                    and extract_letters(right)
                ):
                    ends.append(index + side)
            spans = pairwise([*ends, max(len(segments), len(glosses))])
            result.append([Cell("".join(segments[a:b]), "".join(glosses[a:b])) for a, b in spans])
        return result

    def _write_clitic_glosses(self, old_index: int, new_index: int) -> bool:
        """Set the glosses of a word that has several units, and return whether its forms stay."""
        word, annotations = self._words[new_index], self._sentence.words[old_index]
        old_cells = self._sentence.cell_words[old_index]
        if len(annotations.units) < 2 or word.guessed:
            return False
        if not (cells := regloss_cells(old_cells, word, self._get_spellings())):
            return False
        self._write_cell_glosses(word, annotations.units, [cell.gloss for cell in cells])
        self._results[new_index] = annotations, NO_CELLS
        return True

    def _write_cells(self, word: Word, units: Sequence[Annotation], cells: Sequence[Cell]) -> None:
        glosses = []
        for unit, cell in zip(units, cells, strict=True):
            self._write_form(unit, cell.form, AnnotationStatus.MANUAL)
            glosses.append(self._restore_gloss_spellings(unit, cell.gloss))
        self._write_cell_glosses(word, units, glosses)

    def _write_cell_glosses(
        self, word: Word, units: Sequence[Annotation], glosses: Sequence[str]
    ) -> None:
        remaining = iter(get_word_provenance(word).statuses)
        for unit, gloss in zip(units, glosses, strict=True):
            joined = collapse_to_word(gloss, ".")
            statuses = tuple(
                next(remaining, AnnotationStatus.MANUAL) for _ in SEGMENT_PATTERN.findall(joined)
            )
            is_missing = leipzig.is_gap(joined) and UNKNOWN not in joined
            if is_missing and gloss != self._sentence.read_gloss(unit)[0]:
                gloss = ""
            self._write_gloss(unit, gloss, build_gloss_marker(joined, statuses))

    def _write_word(self, word: Word, unit: Annotation) -> None:
        """Write the form and gloss of `word`, which has the one annotation `unit`."""
        sentence, layout = self._sentence, self._layout
        text = collapse_to_word(strip_labels(unit.get_value_on(layout.word)), "_")
        if word.punctuation:
            if not layout.word:
                self._write_form(unit, word.form, AnnotationStatus.MANUAL)
            if word.column is not None and not sentence.get_glosses(unit):
                self._write_gloss(unit, word.gloss, "")
            return
        self._write_word_gloss(word, unit, text)
        if layout.word and not is_analysed(word, text):
            sentence.set_value(unit, layout.morpheme, "")
            return
        # A word that is glossed as it stands needs no annotation on the morpheme tier.
        current = sentence.read_word(text, [unit])
        is_bare = not current.cells and word.form == text and len(word.morphemes) == 1
        is_current = (current.line_word.form, current.line_word.status) == (word.form, word.status)
        if word.guessed or not (is_current or (is_bare and self._was_glossed_as_written(unit))):
            self._write_form(unit, word.form, word.status)

    def _was_glossed_as_written(self, unit: Annotation) -> bool:
        pairs = zip(self._sentence.words, self._sentence.cell_words, strict=False)
        is_glossed = any(word.whole is unit and cells.cells for word, cells in pairs)
        return is_glossed and not unit.find_related(self._layout.morpheme)

    def _write_word_gloss(self, word: Word, unit: Annotation, text: str) -> None:
        (cell,) = build_word_cells(word, Granularity.WORD, SurfaceFormIndex())
        gloss = cell.gloss if word.is_glossed or UNKNOWN in word.gloss else ""
        if cell.status and len(word.morphemes) == 1:
            gloss = self._get_spellings().spell_gloss(gloss)
        elif gloss:
            reglossed_cells = regloss_cells(
                self._sentence.read_word(text, [unit]), word, SurfaceFormIndex()
            )
            gloss = (
                reglossed_cells[0].gloss
                if reglossed_cells
                else self._restore_gloss_spellings(unit, gloss)
            )
        joined = collapse_to_word(gloss, ".")
        segment_count = len(SEGMENT_PATTERN.findall(joined))
        statuses = cell.statuses
        if len(statuses) != segment_count:
            statuses = (cell.status,) * segment_count
        self._write_gloss(unit, gloss, build_gloss_marker(joined, statuses))

    def _write_form(self, unit: Annotation, form: str, status: AnnotationStatus) -> None:
        old_value = unit.get_value_on(self._layout.morpheme)
        value = old_value if collapse_to_word(old_value, "_") == form else form
        self._sentence.set_value(
            unit, self._layout.morpheme, value, build_value_marker(value, status)
        )

    def _restore_gloss_spellings(self, unit: Annotation, gloss: str) -> str:
        """Return `gloss` with the existing spelling of each segment that `unit` already has."""
        old_segments = UNAMBIGUOUS_BOUNDARY.split(self._sentence.read_gloss(unit)[0])[::2]
        spellings = {".".join(segment.split()): segment.strip() for segment in old_segments}
        return "".join(
            spellings.get(segment, segment) for segment in UNAMBIGUOUS_BOUNDARY.split(gloss)
        )
