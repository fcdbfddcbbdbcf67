"""Build cells for a record's word, following the spelling conventions of the target file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ....record import leipzig
from ....record.details import GLOSS_ITEMS, NO_DETAILS, MorphemeDetails, get_item_text
from ....record.editing import is_marked_unknown
from ....record.igt import IGT
from ....record.leipzig import INFIX, SEPARATORS, UNAMBIGUOUS_BOUNDARY, Morpheme, Word
from ....record.provenance.markers import get_word_provenance
from ....record.status import AnnotationStatus
from ....util.collections import CACHE_SIZE
from .word import CLITIC, DEFAULT_GRAMS, HYPHEN, Cell, Granularity, TieredWord, split_delimiters


class SurfaceFormIndex:
    """The most frequent surface form of each manual gloss among the `words` of a file.

    For example, a file may have `come out` for `come.out`, and `=ACC` under `=ma`.
    """

    def __init__(self, words: Iterable[TieredWord] = ()) -> None:
        cell_counts = Counter(
            (cell.form, cell.gloss, word.granularity is Granularity.MORPH)
            for word in words
            for cell in word.cells
            if cell.gloss and not cell.status
        )
        surface_counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        affix_votes = 0
        for (form, gloss, is_morph), count in cell_counts.items():
            (prefix, bare_form, suffix), bare_gloss = (
                split_delimiters(form),
                split_delimiters(gloss)[1],
            )
            if (
                bare_form
                and bare_gloss
                and (is_morph or not UNAMBIGUOUS_BOUNDARY.search(bare_form))
            ):
                key = leipzig.to_single_gloss(gloss)
                surface_counts[(key,)][bare_gloss] += count
                surface_counts[key, *Cell(form).delimiters][gloss] += count
                if prefix or suffix:
                    affix_votes += count if bare_gloss != gloss else -count
        self._most_frequent = {
            key: counter.most_common(1)[0][0] for key, counter in surface_counts.items()
        }
        self.has_delimited_glosses = affix_votes >= 0
        """Whether affix glosses mostly repeat the delimiter: `-NOM` under `-ga`, not `NOM`."""

    def without_spellings(self) -> "SurfaceFormIndex":
        """Return an index with the same `has_delimited_glosses` that respells no gloss."""
        empty_index = SurfaceFormIndex()
        empty_index.has_delimited_glosses = self.has_delimited_glosses
        return empty_index

    def spell_gloss(self, gloss: str) -> str:
        """Return the file's most frequent surface form of `gloss`, or `gloss` if it has none."""
        return self._most_frequent.get((gloss,), gloss)

    def spell_morph_gloss(self, morph: Cell, gloss: str) -> str:
        """Like `spell_gloss`, but prefer the form used under morphs delimited like `morph`."""
        return self._most_frequent.get((gloss, *morph.delimiters)) or self.spell_gloss(gloss)


def build_word_cells(
    word: Word, granularity: Granularity, surface_forms: SurfaceFormIndex
) -> list[Cell]:
    """Return the cells of `word` at `granularity`, with each separator attached to its affix."""
    if granularity is Granularity.MORPH:
        details = [NO_DETAILS] * len(word.morphemes)
        return [cell for cell, _ in build_morphs_with_details(word, surface_forms, details)]
    cells = _split_into_affix_cells(word) if granularity is Granularity.AFFIX else None
    return [
        cell._replace(
            gloss="".join(map(surface_forms.spell_gloss, UNAMBIGUOUS_BOUNDARY.split(cell.gloss)))
        )
        for cell in cells
        or [Cell(word.form, word.gloss, statuses=get_word_provenance(word).statuses)]
    ]


def get_cell_gloss(word: Word, morpheme: Morpheme) -> str:
    """Return the gloss to store for `morpheme`: UNKNOWN if manually cleared, "" if missing."""
    return morpheme.gloss or (leipzig.UNKNOWN if is_marked_unknown(word, morpheme) else "")


def is_analysed(word: Word, text: str) -> bool:
    """Return whether `word` has an analysis, and is not only a placeholder copy of its `text`."""
    if word.punctuation:
        return False
    return word.is_glossed or not word.guessed or word.form != leipzig.to_single_form(text)


def _split_into_affix_cells(word: Word) -> list[Cell] | None:
    """Return a cell for the stem and each affix, or None if form and gloss split differently."""
    forms, glosses = UNAMBIGUOUS_BOUNDARY.split(word.form), UNAMBIGUOUS_BOUNDARY.split(word.gloss)
    if forms[1::2] != glosses[1::2] or any(map(leipzig.is_punctuation, forms[::2])):
        return None
    if any(form != form.strip(SEPARATORS) for form in forms[::2]):
        return None  # Splitting `ta~-ka` into cells would merge its two separators.
    stem_index = 2 * _find_stem_index(forms[::2], glosses[::2])
    cells = []
    for index in range(0, len(forms), 2):
        span = slice(
            index - 1 if index > stem_index else index,
            index + 2 if index < stem_index else index + 1,
        )
        cells.append(Cell("".join(forms[span]), "".join(glosses[span])))
    return cells


def build_morphs_with_details(
    word: Word, surface_forms: SurfaceFormIndex, details: Sequence[MorphemeDetails]
) -> list[tuple[Cell, MorphemeDetails]]:
    """Return a (cell, details) pair for each morph of `word`. An infix precedes its host stem.

    `details` has one item for each morpheme. The cells take their morph types and spellings from
    it, unless that would change the word's separators.
    """
    morphs = _build_morphs(word, surface_forms, details)
    detailed_morphs = [
        (_apply_details(cell, morph_details), morph_details) for cell, morph_details in morphs
    ]
    if detailed_morphs == morphs or _has_same_form(word, detailed_morphs):
        return detailed_morphs
    # Possibly only one morph's type conflicts with the separators, so try them one at a time.
    for index, (cell, morph_details) in enumerate(detailed_morphs):
        trial = [*morphs[:index], (cell, morph_details), *morphs[index + 1 :]]
        morphs[index] = (
            (cell if _has_same_form(word, trial) else morphs[index][0]._replace(gloss=cell.gloss)),
            morph_details,
        )
    return morphs


def order_details_by_cell(
    word: TieredWord, details: Sequence[MorphemeDetails]
) -> list[MorphemeDetails]:
    """Reorder `details`, one for each morpheme of `word`, to match the word's cells.

    If the counts differ, return NO_DETAILS for every cell.
    """
    details_by_index = dict(zip((part.cell_index for part in word.parts), details, strict=False))
    is_same_count = len(word.parts) == len(details)
    return [
        details_by_index.get(index, NO_DETAILS) if is_same_count else NO_DETAILS
        for index in range(len(word.cells))
    ]


def is_representable_as_morph_cells(record: IGT) -> bool:
    """Return whether the words of `record` survive a round trip through one cell per morph."""
    words = () if record.problem or not record.is_segmented else record.words
    return all(map(_is_word_representable, words)) and (
        record.is_segmented or not record.is_glossed
    )


@lru_cache(CACHE_SIZE)
def _is_word_representable(word: Word) -> bool:
    if word.punctuation or word.status is AnnotationStatus.UNSEGMENTED:
        return not word.punctuation or word.gloss in ("", word.form)
    tiered_word = TieredWord(
        tuple(build_word_cells(word, Granularity.MORPH, SurfaceFormIndex())), Granularity.MORPH
    )
    return tiered_word.line_word[:2] == (word.form, word.gloss)


def _has_same_form(word: Word, morphs: Sequence[tuple[Cell, MorphemeDetails]]) -> bool:
    """Return whether joining the cells of `morphs` reproduces `word.form`."""
    return (
        TieredWord(tuple(cell for cell, _ in morphs), Granularity.MORPH).line_word.form == word.form
    )


def _apply_details(cell: Cell, details: MorphemeDetails) -> Cell:
    """Return `cell` with the morph type, and the spelling of form and gloss, from `details`."""
    bare_form = split_delimiters(cell.form)[1]
    forms = (text for kind, _, text in details.items if kind == "txt")
    normalized_forms = (
        (text, leipzig.to_single_form(split_delimiters(text)[1].removeprefix("*")))
        for text in forms
    )
    form = next((text for text, normalized in normalized_forms if normalized == bare_form), None)
    if form is None and (stored_text := get_item_text(details.items, "txt")):
        prefix, stored_form, suffix = split_delimiters(stored_text)
        form = prefix + "*" * stored_form.startswith("*") + bare_form + suffix
    codes = (code for kind, code, _ in details.items if kind == "gls")
    glosses = (
        "".join(get_item_text(details.items, kind, code) for kind in GLOSS_ITEMS) for code in codes
    )
    gloss = next(
        (
            candidate
            for candidate in glosses
            if leipzig.to_single_gloss(candidate) == leipzig.to_single_gloss(cell.gloss)
        ),
        None,
    )
    return cell._replace(
        form=form or cell.form,
        gloss=gloss or cell.gloss,
        morph_type=details.type or cell.morph_type,
    )


def _build_morphs(
    word: Word, surface_forms: SurfaceFormIndex, details: Sequence[MorphemeDetails]
) -> list[tuple[Cell, MorphemeDetails]]:
    """Return a (cell, details) pair for each morph, with its type inferred from its position."""
    host_indices = [
        index for index, morpheme in enumerate(word.morphemes) if morpheme.separator != INFIX
    ]
    typed_indices = [index for index in host_indices if details[index].type]
    # Prefer the morphs whose type is a stem type, then those without a type.
    stem_indices = [
        index for index in typed_indices if Cell("", morph_type=details[index].type).is_stem
    ]
    stem_indices = (
        stem_indices
        or [index for index in host_indices if index not in typed_indices]
        or host_indices
    )
    forms = [word.morphemes[index].form for index in stem_indices]
    stem_index = stem_indices[
        _find_stem_index(forms, [word.morphemes[index].gloss or "" for index in stem_indices])
    ]
    cells: list[tuple[Cell, MorphemeDetails]] = []
    for index, morpheme in enumerate(word.morphemes):
        form, morph_type = morpheme.raw_form, "stem"
        if morpheme.separator == INFIX:
            form, morph_type = f"{HYPHEN}{form}{HYPHEN}", "infix"
        elif index < stem_index:
            later_morphemes = word.morphemes[index + 1 :]
            delimiter = next(
                following.separator for following in later_morphemes if following.separator != INFIX
            )
            form, morph_type = form + delimiter, "proclitic" if delimiter == CLITIC else "prefix"
        elif morpheme.separator and (index > stem_index or index == 0):
            form = morpheme.separator + form
            morph_type = "enclitic" if morpheme.separator == CLITIC else "suffix"
        gloss = surface_forms.spell_morph_gloss(Cell(form), get_cell_gloss(word, morpheme))
        precedes_stem = morph_type == "infix" and cells[-1][0].is_stem
        cell = Cell(form, gloss, morph_type, (morpheme.status,))
        cells.insert(len(cells) - precedes_stem, (cell, details[index]))
    return cells


def _find_stem_index(forms: Sequence[str], glosses: Sequence[str]) -> int:
    """Return the index of the longest form with a lexical gloss, or else of the longest form."""

    def rank_form(index: int) -> tuple[bool, int]:
        gloss = glosses[index].strip(SEPARATORS)
        return not leipzig.is_gap(gloss) and bool(DEFAULT_GRAMS.split(gloss)[0]), len(forms[index])

    return max(range(len(forms)), key=rank_form)
