"""Edit the words of a record, and fill its empty cells with predictions.

Each edit returns the record with only that change. Guesses that were only displayed are not added.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..util.collections import CACHE_SIZE
from ..util.errors import AlignmentError, IGTError
from . import leipzig
from .conventions import Conventions
from .igt import IGT
from .leipzig import (
    SEGMENT_PATTERN,
    SEPARATORS,
    UNAMBIGUOUS_SEPARATORS,
    UNGLOSSED,
    UNKNOWN,
    Morpheme,
    Word,
    normalize_form,
    replace_words,
)
from .pos import get_pos_tags, has_morpheme_tags, transfer_tags, with_tags
from .provenance.checksums import Tag, WordProvenance
from .provenance.markers import (
    ProvenanceFields,
    encode_provenance,
    get_word_provenance,
    with_new_glosses,
    with_statuses,
)
from .sequence_diff import match_forms
from .status import AnnotationStatus
from .wordforms import extract_letters, get_wordforms


def with_guesses(retained: IGT, draft: IGT, guesses: Mapping[int, str | None]) -> IGT:
    """Return the finished record, with `guesses` inserted and marked.

    retained: The input record, without the guesses that are being replaced.
    draft: That record with a morpheme line, and a placeholder for each missing gloss.
    guesses: The new glosses by morpheme index, with None for a withheld gloss.
    """
    is_glossed_by_word = retained.is_glossed and not retained.is_segmented
    if (
        not guesses
        and retained.is_glossed
        and not retained.auto_crc
        and _is_gloss_marker_current(retained)
    ):
        return retained
    line_source = retained if is_glossed_by_word else draft
    if not guesses:
        line_source = retained
    words = assign_draft_statuses(retained, draft)
    return _insert_glosses(
        retained, line_source.morphemes, line_source.glosses, words, guesses, AnnotationStatus.GUESS
    )


def with_manual_glosses(record: IGT, glosses: Mapping[int, str | None]) -> IGT:
    """Return `record` with manual `glosses`, keyed by morpheme index. None clears a gloss."""
    if all(word.column is None for word in record.words):
        placeholder_line = " ".join(word.gloss for word in record.words if not word.punctuation)
        record = replace(record, glosses=placeholder_line)
    return _insert_glosses(
        record, record.morphemes, record.glosses, record.words, glosses, AnnotationStatus.MANUAL
    )


def assign_draft_statuses(retained: IGT, draft: IGT) -> Sequence[Word]:
    """Return the words of `draft`. Annotation in `retained` keeps its status; the rest is GUESS."""
    if not (retained.is_segmented or retained.is_glossed):
        return [_with_status(word, AnnotationStatus.GUESS) for word in draft.words]
    if not (retained.auto_glosses or retained.auto_morphemes):
        return draft.words
    return [
        _with_status(new, AnnotationStatus.GUESS if new.guessed else old.status)
        if new.guessed or not old.is_glossed
        else old
        for old, new in zip(retained.words, draft.words, strict=True)
    ]


def _is_gloss_marker_current(record: IGT) -> bool:
    """Return whether encoding the statuses of `record` again would give the same `auto_glosses`."""
    words = list(map(get_word_provenance, record.words))
    markers = encode_provenance(words, record.glosses, [word.column for word in record.words])
    return (markers.auto_glosses or "").split() == (record.auto_glosses or "").split()


@lru_cache(CACHE_SIZE)
def _with_status(word: Word, status: AnnotationStatus) -> Word:
    return word if word.punctuation else word._replace(status=status)


def _insert_glosses(
    record: IGT,
    morphemes: str | None,
    old_gloss_line: str | None,
    words: Sequence[Word],
    glosses: Mapping[int, str | None],
    status: AnnotationStatus,
) -> IGT:
    """Return `record` with the line `morphemes`, and `glosses` inserted into `old_gloss_line`.

    words: The parsed words of those two lines.
    status: The status of the inserted glosses.
    """
    marked_words, edits, start = [], [], 0
    for word in words:
        indices = range(start, start := start + len(word.morphemes))
        new_glosses = tuple(
            [glosses[index] or UNGLOSSED if index in glosses else None for index in indices]
        )
        marked_words.append(with_new_glosses(word, new_glosses, status))
        if word.column is not None and any(new_glosses):
            edits.append((word.column, marked_words[-1].gloss))
    line = replace_words(old_gloss_line, edits) if old_gloss_line else old_gloss_line
    markers = encode_provenance(marked_words, line, [word.column for word in words])
    return replace(record, morphemes=morphemes, glosses=line, **markers._asdict())


class SurfaceWord(NamedTuple):
    """A word's surface form in the text, with its analysis."""

    text: str
    word: Word

    @classmethod
    def from_provenance(cls, text: str, provenance: WordProvenance) -> "SurfaceWord":
        """Parse `provenance` as the analysis of `text`. Raise AlignmentError if misaligned."""
        word = leipzig.parse_word(provenance.form, provenance.gloss or None)
        return cls(text, with_statuses(word, provenance.status, provenance.statuses))

    @classmethod
    def from_text(cls, text: str) -> "SurfaceWord":
        """Return the surface form `text` as an unsegmented, unglossed word."""
        if leipzig.is_punctuation(text):
            return cls.from_provenance(text, WordProvenance(text, ""))
        return cls.from_provenance(
            text,
            WordProvenance(leipzig.to_single_form(text), UNGLOSSED, AnnotationStatus.UNSEGMENTED),
        )


def get_surface_words(record: IGT) -> list[SurfaceWord]:
    """Return the words of `record`, analysed or not, or an empty list if it has a `problem`."""
    if record.problem:
        return []
    if not (record.is_segmented or record.is_glossed):
        return list(map(SurfaceWord.from_text, (record.text or "").split()))
    return list(map(SurfaceWord, get_wordforms(record), record.words))


def is_marked_unknown(word: Word, morpheme: Morpheme) -> bool:
    """Return whether the gloss of `morpheme`, in `word`, is the placeholder UNKNOWN."""
    return word.gloss[slice(*morpheme.gloss_span)] == UNKNOWN


def is_annotation_complete(record: IGT) -> bool:
    """Return whether each morpheme of `record` has a manual gloss or the placeholder UNKNOWN."""
    if UNKNOWN not in (record.glosses or "") or record.problem:
        return record.is_finished
    return all(
        not (word.guessed or morpheme.guessed)
        and (morpheme.gloss or is_marked_unknown(word, morpheme))
        for word in record.words
        for morpheme in (() if word.punctuation else word.morphemes)
    )


def without_any_guess(record: IGT) -> IGT:
    """Like `IGT.without_guesses`, but also reset each guessed segmentation to its surface form."""
    manual_record = record.without_guesses()
    for index, (_, word) in enumerate(
        get_surface_words(manual_record) if manual_record.auto_morphemes else ()
    ):
        if word.status not in (AnnotationStatus.MANUAL, AnnotationStatus.UNSEGMENTED):
            manual_record = RecordEditor(
                manual_record, get_surface_words(manual_record), Conventions()
            ).clear_annotation(index, None)
    return manual_record


def repair_record(record: IGT, text: str, morphemes: str, glosses: str) -> IGT:
    """Return `record` with the lines `text`, `morphemes` and `glosses`, and without its faults.

    Raise AlignmentError if the new lines are misaligned, and IGTError if the first two are blank.
    """
    if not (text.strip() or morphemes.strip()):
        raise IGTError("The text and the morphemes are both empty; enter at least one of them.")
    entered_lines = {"text": text, "morphemes": morphemes, "glosses": glosses}
    lines = {
        name: old_line
        if line.split() == ((old_line := getattr(record, name)) or "").split()
        else line.strip() or None
        for name, line in entered_lines.items()
    }
    new_record = replace(record, **lines, fault=None, auto_fault=None, wordforms=None)  # type: ignore[arg-type]
    if new_record.problem:
        raise AlignmentError(f"The lines are still misaligned: {new_record.problem}.")
    return new_record


class RecordEditor:
    """Applies one manual edit to a record. Each method returns a new record, or raises IGTError.

    record: The stored record. AlignmentError is raised if it has a `problem`.
    displayed_words: Its words as displayed, with guesses. Word indices refer to this sequence.
    conventions: The notation for new gloss placeholders.
    """

    def __init__(
        self, record: IGT, displayed_words: Sequence[SurfaceWord], conventions: Conventions
    ) -> None:
        if record.problem:
            raise AlignmentError(f"Fix this sentence first: {record.problem}.")
        self._record, self._displayed_words, self._conventions = (
            record,
            list(displayed_words),
            conventions,
        )
        self._stored_words = (
            get_surface_words(record) if record.is_segmented or record.is_glossed else []
        )
        if _get_spellings(self._stored_words) == _get_spellings(displayed_words):
            self._retained_words = self._stored_words
        else:  # The displayed word boundaries are a guess too.
            self._retained_words = [
                SurfaceWord.from_text(displayed.text) if displayed.word.guessed else displayed
                for displayed in displayed_words
            ]

        self._tags = (
            get_pos_tags(record)
            if self._retained_words is self._stored_words
            else [Tag()] * len(displayed_words)
        )
        """None if the record has a `pos` line that is not aligned with these words."""
        if self._retained_words is not self._stored_words and record.without_guesses().pos:
            self._tags = None

    def set_pos_tag(self, word_index: int, raw_tag: str) -> IGT:
        """Set the part of speech of a word. `raw_tag` may have one part for each morpheme."""
        if self._tags is None:
            raise IGTError("The parts of speech are not aligned with the words; fix the file.")
        text = re.sub(rf"\s*([{UNAMBIGUOUS_SEPARATORS}])\s*", r"\1", raw_tag.strip()).replace(
            " ", "."
        )
        # Like a gloss, a tag for each morpheme approves the displayed segmentation.
        word = (
            self._get_editable_word(word_index)
            if SEGMENT_PATTERN.findall(text)[1:]
            else self._retained_words[word_index]
        )
        return self._splice_words(word_index, word_index + 1, [word], [Tag(text)])

    def approve_all(self, tags: Sequence[str] = ()) -> IGT:
        """Make the displayed analyses manual, and also `tags`, the displayed parts of speech."""
        words = [
            displayed
            if displayed.word.status is AnnotationStatus.UNSEGMENTED
            else _as_manual(displayed)
            for displayed in self._displayed_words
        ]
        return self._build_record(
            words, list(map(Tag, tags)) if tags and self._tags else self._tags
        )

    def set_gloss(self, word_index: int, morpheme_index: int, raw_gloss: str) -> IGT:
        """Set the gloss of one morpheme, or of all if `raw_gloss` has a segment for each.

        An empty `raw_gloss`, or a placeholder, is stored as UNKNOWN.
        """
        text, word = self._get_editable_word(word_index)
        gloss = raw_gloss.strip().strip(UNAMBIGUOUS_SEPARATORS)
        glosses: list[str | None] = [None] * len(word.morphemes)
        if len(glosses) == len(SEGMENT_PATTERN.findall(gloss)) > 1 and " " not in gloss:
            glosses = [*SEGMENT_PATTERN.findall(gloss)]
        elif leipzig.is_gap(gloss):
            glosses[morpheme_index] = UNKNOWN
        else:
            has_ambiguous_boundary = leipzig.find_ambiguous_boundary(word.form)
            glosses[morpheme_index] = (
                leipzig.sanitize_gloss(gloss)
                if has_ambiguous_boundary
                else leipzig.to_single_gloss(gloss)
            )
        new_word = SurfaceWord.from_provenance(
            text, with_new_glosses(word, tuple(glosses), AnnotationStatus.MANUAL)
        )
        return self._splice_words(word_index, word_index + 1, [new_word])

    def set_segmentation(
        self, word_index: int, segmentation: str, glosses: str | None = None
    ) -> IGT:
        """Replace the morphemes of a word.

        segmentation: The new morphemes. Spaces split the word, and an empty string omits it.
        glosses: The new glosses. By default, the manual glosses follow their morphemes.
        """
        forms = segmentation.split()
        if not forms and self._record.source.has_word_tier:
            raise IGTError("This word is part of the file's text, so it cannot be left out.")
        if glosses is None:
            words = self._resegment_words(forms, [self._retained_words[word_index].word])
        else:
            words = list(leipzig.parse_lines(segmentation, glosses))
        texts = _split_surface_form(self._displayed_words[word_index].text, forms)
        return self._splice_words(word_index, word_index + 1, list(map(SurfaceWord, texts, words)))

    def join_words(self, word_index: int) -> IGT:
        """Join the word at `word_index` with the next one."""
        pair = self._displayed_words[word_index : word_index + 2]
        if len(pair) < 2 or any(displayed.word.punctuation for displayed in pair):
            raise IGTError("No word follows this one, so it cannot be joined.")
        left, right = (displayed.word.form for displayed in pair)
        has_separator = left[-1] in SEPARATORS or right[0] in SEPARATORS
        form = left + (right.lstrip(left[-1]) if left[-1] in SEPARATORS else right)
        form = form if has_separator else f"{left}{UNAMBIGUOUS_SEPARATORS[0]}{right}"
        (word,) = self._resegment_words(
            [form],
            [retained.word for retained in self._retained_words[word_index : word_index + 2]],
        )
        text = " ".join(displayed.text for displayed in pair)
        return self._splice_words(word_index, word_index + 2, [SurfaceWord(text, word)])

    def clear_annotation(self, word_index: int, morpheme_index: int | None) -> IGT:
        """Remove one gloss, or the word's whole analysis if `morpheme_index` is None.

        A model may then guess the removed annotation again.
        """
        text, word = self._retained_words[word_index]
        if morpheme_index is None:
            return self._splice_words(word_index, word_index + 1, [SurfaceWord.from_text(text)])
        if word.form != self._displayed_words[word_index].word.form:
            return self._record
        gaps = tuple(
            UNGLOSSED if index == morpheme_index else None for index in range(len(word.morphemes))
        )
        new_word = SurfaceWord.from_provenance(
            text, with_new_glosses(word, gaps, AnnotationStatus.MANUAL)
        )
        return self._splice_words(word_index, word_index + 1, [new_word])

    def replace_words(self, words: Sequence[SurfaceWord], tags: Sequence[Tag]) -> IGT:
        """Return the record with all its words and parts of speech replaced."""
        return self._build_record(words, tags)

    def _get_editable_word(self, word_index: int) -> SurfaceWord:
        """Return a word with its displayed segmentation as manual, and only its stored glosses."""
        (text, retained), displayed = (
            self._retained_words[word_index],
            self._displayed_words[word_index].word,
        )
        if displayed.punctuation:
            raise IGTError("Punctuation takes no gloss.")
        if retained.status is AnnotationStatus.UNSEGMENTED or retained.form != displayed.form:
            (retained,) = self._resegment_words([displayed.form], [])
        return SurfaceWord(text, retained._replace(status=AnnotationStatus.MANUAL))

    def _resegment_words(self, forms: Sequence[str], old_words: Sequence[Word]) -> list[Word]:
        """Return a word for each of `forms`, with the manual glosses of `old_words`."""
        placeholders = (self._conventions.make_placeholder_gloss(form) or None for form in forms)
        words = list(map(leipzig.parse_word, forms, placeholders))
        glosses = iter(_transfer_glosses(old_words, words))
        gloss_words = (word.with_glosses([next(glosses) for _ in word.morphemes]) for word in words)
        return [
            leipzig.parse_word(form, gloss or None)
            for form, gloss in zip(forms, gloss_words, strict=True)
        ]

    def _splice_words(
        self,
        start: int,
        stop: int,
        replacements: Sequence[SurfaceWord],
        new_tags: Sequence[Tag] = (),
    ) -> IGT:
        """Replace the words from `start` to `stop`. Without `new_tags`, transfer the old tags."""
        tags = self._tags
        if tags and not new_tags:
            old_words, new_words = (
                [surface_word.word for surface_word in side]
                for side in (self._retained_words[start:stop], replacements)
            )
            is_by_morpheme = has_morpheme_tags(self._record)
            new_tags = transfer_tags(old_words, tags[start:stop], new_words, is_by_morpheme)
        tags = tags and [*tags[:start], *new_tags, *tags[stop:]]
        return self._build_record(
            [*self._retained_words[:start], *replacements, *self._retained_words[stop:]], tags
        )

    def _build_record(self, words: Sequence[SurfaceWord], tags: Sequence[Tag] | None) -> IGT:
        new_record = self._with_words(words)
        if tags is None or (new_record is self._record and tags == self._tags):
            return new_record
        return with_tags(new_record, tags)

    def _with_words(self, words: Sequence[SurfaceWord]) -> IGT:
        """Return the record with its lines and markers rebuilt from `words`."""
        record, provenances = (
            self._record,
            [get_word_provenance(surface_word.word) for surface_word in words],
        )
        old_provenances = [
            get_word_provenance(surface_word.word) for surface_word in self._stored_words
        ]
        if provenances and provenances == old_provenances:
            return record
        if all(word.is_punctuation for word in provenances):
            raise IGTError("A sentence needs at least one word.")
        forms, glosses = [word.form for word in provenances], [word.gloss for word in provenances]
        morphemes: str | None = _rewrite_line(record.morphemes, forms)
        if (
            record.is_glossed
            and not record.is_segmented
            and forms == [word.form for word in old_provenances]
        ):
            morphemes = None  # A record with word-level glosses gets no morpheme line.
        line, columns = leipzig.build_gloss_line(forms, glosses, record.by_column)
        new_words = [surface_word.word for surface_word in words]
        if (restored := _restore_unpaired_punctuation(record, new_words, line)) != line:
            line, columns = restored, leipzig.pair_words(forms, restored.split())
        has_glosses = UNKNOWN in line or any(surface_word.word.is_glossed for surface_word in words)
        new_gloss_line = _rewrite_line(record.glosses, line.split()) if has_glosses else None
        markers = encode_provenance(provenances, new_gloss_line, columns)
        texts = tuple(surface_word.text for surface_word in words)
        is_text_of_words = record.text and record.source.has_no_text
        # Clear the old markers first, which discards the checksums that are bound to them.
        new_record = replace(
            replace(record, **ProvenanceFields()._asdict()),
            morphemes=morphemes,
            glosses=new_gloss_line,
            text=" ".join(texts) if is_text_of_words else record.text,
            wordforms=texts,
            **markers._asdict(),
        )
        if new_record.problem or _list_glosses(new_record.words) != _list_glosses(new_words):
            raise IGTError("This value would be parsed as punctuation, or shift the other glosses.")
        return new_record


def _transfer_glosses(old_words: Sequence[Word], new_words: Sequence[Word]) -> list[str | None]:
    """Return, for each morpheme of `new_words`, the manual gloss that it inherits, or None.

    A morpheme that is unchanged, moved or respelled keeps its gloss. Merged morphemes get theirs
    joined by periods, and a split one keeps its gloss on the part with most of its letters. Only
    the gloss of a deleted morpheme is dropped.
    """
    old_glosses = [
        _get_manual_gloss(word, morpheme) for word in old_words for morpheme in word.morphemes
    ]
    old_forms, new_forms = (
        [normalize_form(morpheme.form) for word in words for morpheme in word.morphemes]
        for words in (old_words, new_words)
    )
    matches = match_forms(old_forms, new_forms)
    sources = [match.primary_index if match.is_unchanged else None for match in matches]
    for new_index, form in enumerate(new_forms):
        if sources[new_index] is None:
            unused = (
                index for index, old in enumerate(old_forms) if old == form and index not in sources
            )
            sources[new_index] = next(unused, None)
    is_punctuation = [word.punctuation for word in new_words for _ in word.morphemes]
    glosses: list[str | None] = []
    for match, source, is_skipped in zip(matches, sources, is_punctuation, strict=True):
        indices = (
            [index for index in match.old_indices if index not in sources]
            if source is None
            else [source]
        )
        inherited = (
            [] if is_skipped else list(filter(None, (old_glosses[index] for index in indices)))
        )
        known = [gloss for gloss in inherited if gloss != UNKNOWN]
        glosses.append(".".join(known or inherited[:1]) or None)
    return glosses


def _get_manual_gloss(word: Word, morpheme: Morpheme) -> str | None:
    """Return the gloss with any phrase bracket attached to it, or None for a guess or a gap."""
    if morpheme.guessed or not (morpheme.gloss or is_marked_unknown(word, morpheme)):
        return None
    start, end = morpheme.gloss_span
    start -= word.gloss[:start].endswith("[") and "[" not in morpheme.prefix
    end += word.gloss[end:].startswith("]") and "]" not in morpheme.suffix
    return word.gloss[start:end]


def _restore_unpaired_punctuation(record: IGT, words: Sequence[Word], line: str) -> str:
    """Return the new gloss `line` of `words`, with the punctuation that only the old one had."""
    old_tokens, tokens = (record.glosses or "").split(), line.split()
    columns = {word.column for word in record.words}
    if record.by_column or not record.is_glossed or len(columns - {None}) == len(old_tokens):
        return line
    paired_tokens = [token for column, token in enumerate(old_tokens) if column in columns]
    following: dict[int, list[str]] = {}
    new_indices = {
        old_index: new_index
        for new_index, match in enumerate(match_forms(paired_tokens, tokens))
        for old_index in match.old_indices
    }
    paired_count = 0
    for column, token in enumerate(old_tokens):
        paired_count += column in columns
        if column not in columns:
            following.setdefault(new_indices.get(paired_count - 1, -1), []).append(token)
    restored = following.get(-1, []) + [
        token for index, gloss in enumerate(tokens) for token in (gloss, *following.get(index, ()))
    ]
    try:
        parsed = leipzig.parse_lines(" ".join(word.form for word in words), " ".join(restored))
    except AlignmentError:
        return line
    return " ".join(restored) if _list_glosses(parsed) == _list_glosses(words) else line


def _as_manual(surface_word: SurfaceWord) -> SurfaceWord:
    return SurfaceWord.from_provenance(
        surface_word.text, WordProvenance(surface_word.word.form, surface_word.word.gloss)
    )


def _get_spellings(words: Sequence[SurfaceWord]) -> list[str]:
    return [extract_letters(word.text) for word in words]


def _list_glosses(words: Sequence[Word]) -> list[str | None]:
    return [morpheme.gloss for word in words for morpheme in word.morphemes]


def _rewrite_line(line: str | None, words: Sequence[str]) -> str:
    """Join `words` into a line, with the spacing of `line` if that has the same word count."""
    if line and len(line.split()) == len(words):
        return leipzig.replace_words(line, enumerate(words))
    return " ".join(words)


def _split_surface_form(text: str, forms: Sequence[str]) -> list[str]:
    """Return a surface form for each of `forms`, the words that `text` is split into."""
    if len(forms) == 1 or len(text.split()) == len(forms):
        return [text] if len(forms) == 1 else text.split()
    joined_forms = list(map(leipzig.join_morphemes, forms))
    if normalize_form(text).startswith(normalize_form("".join(joined_forms))):
        offsets = [0, *accumulate(map(len, joined_forms[:-1])), len(text)]
        return [text[start:end] for start, end in pairwise(offsets)] if forms else []
    return [
        text if extract_letters(joined_form) == extract_letters(text) else joined_form
        for joined_form in joined_forms
    ]
