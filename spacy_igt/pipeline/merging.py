"""Merging a partial correction into a sentence, so that what it does not state is kept."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..record import leipzig
from ..record.details import NO_DETAILS, Details, WordDetails, get_word_details
from ..record.editing import SurfaceWord, get_surface_words
from ..record.igt import IGT, LABELS
from ..record.leipzig import Word
from ..record.pos import get_pos_tags, has_morpheme_tags, transfer_tags, with_tags
from ..record.provenance.markers import (
    ProvenanceFields,
    encode_provenance,
    get_word_provenance,
    with_new_glosses,
)
from ..record.status import AnnotationStatus
from ..record.wordforms import get_wordforms
from .word_matching import WordMatches, match_words

logger = logging.getLogger("spacy_igt")
_FILE_PATTERN = re.compile(r"(.+?):[\d ]")  # In a location such as "story.eaf:12".


def merge_correction(original: IGT, correction: IGT) -> IGT:
    """Return `correction`, completed with the annotation of `original` that it does not state.

    A field is unstated if it is None, and a gloss, segmentation or part of speech if it is a
    placeholder or a guess. A `correction` from the same file as `original` is a complete record,
    so only its missing labels are filled in. The result may have a `problem`.
    """
    if _is_from_same_file(original, correction):
        return replace(correction, **_get_unstated_fields(original, correction, LABELS))
    unstated = _get_unstated_fields(original, correction, (*LABELS, "text", "translation"))
    merged = replace(correction, **unstated, source=original.source or correction.source)
    merged = _merge_analysis_lines(original, merged)
    if original.problem or merged.problem:
        return _keep_pos_line(original, replace(merged, details=merged.details or original.details))
    matches = match_words(original, merged)
    merged = _merge_words(original, merged, matches)
    matches = match_words(original, merged)
    if correction.glosses is None:
        positions = set(matches.morphemes.values())
        unmatched_glosses = [
            morpheme.gloss
            for i, word in enumerate(original.words)
            for j, morpheme in enumerate(word.morphemes)
            if morpheme.gloss and not morpheme.guessed and (i, j) not in positions
        ]
        _report_removed_values(original, "glosses", unmatched_glosses)
    merged = _merge_pos_tags(original, merged, matches)
    merged = _merge_word_alignment(original, merged, matches)
    return replace(merged, details=_merge_details(original, merged, matches))


def _is_from_same_file(original: IGT, correction: IGT) -> bool:
    """Return whether both records were read from one file, or derived from records that were."""
    if not (original.source and correction.source):
        return False
    first, second = (_FILE_PATTERN.match(record.place) for record in (original, correction))
    return first[1] == second[1] if first and second else original.source == correction.source


def _get_unstated_fields(original: IGT, correction: IGT, names: Sequence[str]) -> dict[str, Any]:
    """Return the values in `original` of the fields in `names` that are None in `correction`."""
    return {name: getattr(original, name) for name in names if getattr(correction, name) is None}


def _merge_analysis_lines(original: IGT, merged: IGT) -> IGT:
    """Copy whole morpheme and gloss lines from `original`, where `merged` has no words to match."""
    has_same_text = merged.text == original.text
    if merged.morphemes is None and merged.glosses is None and has_same_text:
        names = (
            "morphemes",
            "glosses",
            *ProvenanceFields._fields,
            "by_column",
            "fault",
            "auto_fault",
        )
        return replace(merged, **{name: getattr(original, name) for name in names})
    if original.problem:
        lines = _get_unstated_fields(original.without_guesses(), merged, ("morphemes", "glosses"))
        return replace(merged, **lines)
    if merged.morphemes is None and merged.glosses is not None and has_same_text:
        segmented = replace(
            merged, morphemes=original.morphemes, auto_morphemes=original.auto_morphemes
        )
        return merged if segmented.problem else segmented
    return merged


def _merge_words(original: IGT, merged: IGT, matches: WordMatches) -> IGT:
    """Fill unstated segmentations and glosses of `merged` with the manual ones of `original`."""
    if not (original.is_segmented or original.is_glossed) or merged.morphemes == "":
        return merged
    if merged.glosses == "":
        original = replace(original, glosses=None, auto_glosses=None)
    stated_words = [surface_word.word for surface_word in get_surface_words(merged)]
    words = list(stated_words)
    for word_index, word in enumerate(stated_words):
        original_index = matches.words.get(word_index)
        original_word = None if original_index is None else original.words[original_index]
        is_same_wordform = word_index not in matches.respelled_words
        if original_word and is_same_wordform and _takes_precedence(original_word, word):
            words[word_index] = original_word
        elif not word.punctuation:
            words[word_index] = _merge_glosses(original, word, word_index, matches)
    if words == stated_words:
        return merged
    marked_words = list(map(get_word_provenance, words))
    forms = [word.form for word in marked_words]
    line, columns = leipzig.build_gloss_line(
        forms, [word.gloss for word in marked_words], merged.by_column
    )
    has_glosses = leipzig.UNKNOWN in line or any(word.is_glossed for word in words)
    glosses = line if has_glosses else merged.glosses
    provenance = encode_provenance(marked_words, glosses, columns)
    is_glossed_by_word = not (original.is_segmented or merged.is_segmented)
    is_glossed_by_word &= forms == (merged.text or "").split()
    # The old markers are cleared first, since their checksums are tied to them.
    return replace(
        replace(merged, **ProvenanceFields()._asdict()),
        morphemes=None if is_glossed_by_word else " ".join(forms),
        glosses=glosses,
        **provenance._asdict(),
    )


def _takes_precedence(original_word: Word, word: Word) -> bool:
    """Return whether `word` is unsegmented or a guess, and `original_word` may be manual."""
    return original_word.status < min(word.status, AnnotationStatus.GUESS)


def _merge_glosses(original: IGT, word: Word, word_index: int, matches: WordMatches) -> Word:
    """Return `word` with the manual gloss of each matched morpheme whose gloss is unstated."""
    for morpheme_index in range(len(word.morphemes)):
        if (position := matches.morphemes.get((word_index, morpheme_index))) is None:
            continue
        original_word, morpheme = original.words[position[0]], word.morphemes[morpheme_index]
        original_morpheme = original_word.morphemes[position[1]]
        gloss = original_morpheme.gloss or original_word.gloss[slice(*original_morpheme.gloss_span)]
        is_manual = original_morpheme.status < AnnotationStatus.GUESS and gloss not in (
            "",
            leipzig.UNGLOSSED,
        )
        is_stated = morpheme.gloss and morpheme.status <= original_morpheme.status
        is_stated = is_stated or word.gloss[slice(*morpheme.gloss_span)] == leipzig.UNKNOWN
        if is_manual and not is_stated:
            glosses: list[str | None] = [None] * len(word.morphemes)
            glosses[morpheme_index] = gloss
            marked = with_new_glosses(word, tuple(glosses), original_morpheme.status)
            word = SurfaceWord.from_provenance(word.form, marked).word
    return word


def _keep_pos_line(original: IGT, merged: IGT) -> IGT:
    """Copy the whole part-of-speech line of `original`, unless `merged` states one."""
    if merged.pos is not None:
        return merged
    return replace(merged, pos=original.pos, auto_pos=original.auto_pos)


def _merge_pos_tags(original: IGT, merged: IGT, matches: WordMatches) -> IGT:
    """Fill unstated parts of speech of `merged`, and log the manual ones that fit no word."""
    original_tags, stated_tags = get_pos_tags(original), get_pos_tags(merged)
    if not original.pos or merged.pos == "" or original_tags is None or stated_tags is None:
        return _keep_pos_line(original, merged)
    has_same_forms = [word.form for word in original.words] == [word.form for word in merged.words]
    if has_same_forms and merged.pos is None:
        return _keep_pos_line(original, merged)
    tags, removed_tags = list(stated_tags), dict(enumerate(original_tags))
    for original_indices, indices in matches.groups:
        original_words = [original.words[i] for i in original_indices]
        words = [merged.words[i] for i in indices]
        group_tags = [removed_tags.pop(i) for i in original_indices]
        if [word.form for word in words] != [word.form for word in original_words]:
            is_by_morpheme = has_morpheme_tags(original)
            group_tags = transfer_tags(original_words, group_tags, words, is_by_morpheme)
        for index, tag in zip(indices, group_tags, strict=True):
            is_stated = tags[index].text and tags[index].status <= tag.status
            if tag.text and tag.status < AnnotationStatus.GUESS and not is_stated:
                tags[index] = tag
    if merged.pos is None:
        texts = [tag.text for tag in removed_tags.values() if tag.text and not tag.status]
        _report_removed_values(original, "pos", texts)
    return merged if tags == stated_tags else with_tags(merged, tags)


def _report_removed_values(original: IGT, field_name: str, values: Sequence[str]) -> None:
    """Log the manual `values` of the field `field_name` whose word or morpheme no longer exists."""
    if values:
        logger.warning(
            f"{original.place}: the correction has no word or morpheme for the {field_name} values "
            f"{', '.join(map(repr, values))}, which were removed. Pass {field_name}= to keep them."
        )


def _merge_word_alignment(original: IGT, merged: IGT, matches: WordMatches) -> IGT:
    """Copy `wordforms` and `by_column` from `original`, where they still describe the words."""
    if original.by_column and not merged.by_column:
        by_column = replace(merged, by_column=True)
        merged = by_column if not by_column.problem and by_column.words == merged.words else merged
    if merged.wordforms is not None or original.wordforms is None or merged.text != original.text:
        return merged
    if len(merged.words) != len(original.words) or any(i != j for i, j in matches.words.items()):
        return merged
    return replace(merged, wordforms=tuple(get_wordforms(original)))


def _merge_details(original: IGT, merged: IGT, matches: WordMatches) -> Details | None:
    """Return the details of both records, with those of unchanged morphemes in changed words."""
    if original.details is None:
        return merged.details
    pairs = []
    for word_index, word in enumerate(merged.words):
        morphemes = [NO_DETAILS] * len(word.morphemes)
        for morpheme_index, morpheme in enumerate(word.morphemes):
            if position := matches.morphemes.get((word_index, morpheme_index)):
                original_word = original.words[position[0]]
                previous = original_word.morphemes[position[1]]
                if (previous.form, previous.gloss) == (morpheme.form, morpheme.gloss):
                    word_details = get_word_details(original_word, original.details)
                    morphemes[morpheme_index] = word_details.morphemes[position[1]]
        pairs.append((word, WordDetails((), tuple(morphemes))))
    retained, stated = Details.from_words(pairs) or Details({}), merged.details or Details({})
    words = {**retained.words, **original.details.words, **stated.words}
    return Details(words, original.details.languages or stated.languages)
