"""Random edits of every kind that the review page or a program makes, each with its EditScope."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from spacy_igt import IGT
from spacy_igt.record import leipzig
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, SurfaceWord, get_surface_words, repair_record
from spacy_igt.record.pos import get_pos_tags
from spacy_igt.record.provenance.checksums import Tag, WordProvenance
from spacy_igt.record.status import AnnotationStatus
from spacy_igt.util.errors import IGTError
from support.oracle import EditScope

GLOSSES = ("PST", "3SG.POSS", "go.out", "house", "niño", "être", "дом", "1PL:INCL", "say.IPFV")
FORMS = ("ta", "ŋa", "kʼe", "mé", "lu", "ßi", "ны", "ʔo", "ri")
LETTERS = "aeoukəŋéüш"
TAGS = ("n", "v", "adj", "PROPN", "сущ", "v.tr")
TRANSLATIONS = (
    "The old man went home.",
    'She said: "Come here, <now> & quickly!"',
    "Él no sabía qué hacer; se fue.",
    "Они пошли к реке.",
)
PLACEHOLDER_GLOSS = "NC"
"""Multi-CAST's "not considered", which is read as a missing gloss and replaced by a new one."""
MAX_ATTEMPTS = 6
_CONVENTIONS = Conventions()


class Edit(NamedTuple):
    kind: str
    record: IGT
    """The result."""
    scope: EditScope
    word_index: int


class InapplicableEditError(Exception):
    """The kind of edit does not apply to the selected word."""


def require(condition):
    if not condition:
        raise InapplicableEditError


class WordEdits:
    """Each method of WORD_EDIT_KINDS edits one word, and returns the record and its EditScope."""

    def __init__(self, record, word_index, random, encoding):
        self.record, self.index, self.random, self.encoding = record, word_index, random, encoding
        self.displayed_words = get_surface_words(record)
        self.editor = RecordEditor(record, self.displayed_words, _CONVENTIONS)
        self.text, self.word = self.displayed_words[word_index]
        self.morph_index = random.randrange(len(self.word.morphemes))
        self.morph = self.word.morphemes[self.morph_index]
        self.parts = re.split("([-=])", self.word.form)
        """The forms at even indices, and the separators at odd indices."""

    def choose(self, values):
        """Return one of `values` that the file's encoding can represent."""
        encoding = self.encoding or "utf-8"
        values = [
            text for text in values if text.encode(encoding, "ignore").decode(encoding) == text
        ]
        require(values)
        return self.random.choice(values)

    def build_scope(self, removed=(), added=(), changed_morphs=None):
        """Return the word's EditScope. `changed_morphs` is None unless its form changes."""
        forms = [self.word.form, self.text]
        if (
            self.word.status is AnnotationStatus.UNSEGMENTED
        ):  # Its written form becomes its first analysis.
            added = [*added, self.word.form]
        # An edit replaces the word's guesses and placeholders, which are not manual work.
        guesses = [morph.gloss for morph in self.word.morphemes if morph.guessed]
        tag = (get_pos_tags(self.record) or [Tag()] * len(self.displayed_words))[self.index]
        guesses += [PLACEHOLDER_GLOSS for morph in self.word.morphemes if not morph.gloss]
        removed = [*removed, *guesses, "" if tag.status is AnnotationStatus.MANUAL else tag.text]
        return EditScope(
            removed=[text for text in removed if text],
            added=list(added),
            changed_morphs=list(changed_morphs or ()),
            changed_words=[] if changed_morphs is None else forms,
            edited_words=forms,
        )

    def get_raw_gloss(self, morph):
        """Return the gloss of `morph` with the punctuation that is attached to it."""
        start, stop = morph.gloss_span
        prefix, suffix = self.word.gloss[:start], self.word.gloss[stop:]
        opening, closing = re.search(r"[^\w=-]*$", prefix)[0], re.match(r"[^\w=-]*", suffix)[0]
        return opening + (morph.gloss or "") + closing

    def get_tag(self):
        tags = get_pos_tags(self.record)
        return tags[self.index].text if tags else ""

    def select_part(self, count=1):
        """Return the index in `parts` of the first of `count` consecutive, non-empty morphs."""
        forms = [form for form in self.parts[::2] if form]
        require(forms == [morph.raw_form for morph in self.word.morphemes])
        indices = [
            index
            for index in range(0, len(self.parts) - 2 * (count - 1), 2)
            if all(self.parts[index : index + 2 * count : 2])
        ]
        require(indices)
        return self.random.choice(indices)

    def split_form(self, form):
        """Return `form` in two halves, cut between two letters."""
        cuts = [index for index in range(1, len(form)) if form[index - 1 : index + 1].isalpha()]
        require(cuts)
        cut = self.random.choice(cuts)
        return form[:cut], form[cut:]

    def replace_parts(self, start, stop, raw_form, resized_forms=()):
        """Retype `parts[start:stop]` as `typed`, which names those morphs and their glosses."""
        old_forms = [part for part in self.parts[start:stop] if part not in "-="]
        form = "".join([*self.parts[:start], raw_form, *self.parts[stop:]])
        # Editor assigns the old glosses to equal forms in order, so those may swap glosses.
        keys = {leipzig.normalize_form(text) for text in (*old_forms, *re.split("[-= ]", raw_form))}
        morphs = [
            m
            for m in self.word.morphemes
            if {*map(leipzig.normalize_form, (m.raw_form, m.form))} & keys
        ]
        removed = [*old_forms, *map(self.get_raw_gloss, morphs)]
        scope = self.build_scope(removed, [raw_form], [*old_forms, *resized_forms])
        return self.editor.set_segmentation(self.index, form), scope

    def set_gloss(self):
        gloss = self.choose(GLOSSES)
        record = self.editor.set_gloss(self.index, self.morph_index, gloss)
        return record, self.build_scope([self.morph.gloss], [gloss])

    def set_word_gloss(self):
        require(len(self.word.morphemes) > 1)
        gloss = "-".join(self.choose(GLOSSES) for _ in self.word.morphemes)
        record = self.editor.set_gloss(self.index, 0, gloss)
        return record, self.build_scope([self.word.gloss], [gloss])

    def empty_gloss(self):
        record = self.editor.set_gloss(self.index, self.morph_index, leipzig.UNKNOWN)
        return record, self.build_scope([self.morph.gloss])

    def clear_gloss(self):
        require(self.morph.gloss)
        record = self.editor.clear_annotation(self.index, self.morph_index)
        return record, self.build_scope([self.morph.gloss])

    def respell_morph(self):
        index = self.select_part()
        left, right = self.split_form(self.parts[index])
        return self.replace_parts(index, index + 1, left + self.choose(LETTERS) + right[1:])

    def move_boundary(self):
        index = self.select_part(2)
        first, separator, second = self.parts[index : index + 3]
        left, right = self.split_form(first + second)
        return self.replace_parts(index, index + 3, left + separator + right)

    def merge_morphs(self):
        index = self.select_part(2)
        return self.replace_parts(index, index + 3, self.parts[index] + self.parts[index + 2])

    def split_morph(self):
        index = self.select_part()
        return self.replace_parts(index, index + 1, "-".join(self.split_form(self.parts[index])))

    def add_morph(self):
        index = self.select_part()
        require(self.parts[index][-1].isalpha())
        neighbours = self.parts[index : index + 3 : 2]
        return self.replace_parts(index + 1, index + 1, f"-{self.choose(FORMS)}", neighbours)

    def remove_morph(self):
        index = self.select_part(2)
        return self.replace_parts(index + 1, index + 3, "", self.parts[index : index + 5 : 2])

    def change_case(self):
        index = self.select_part()
        form = self.parts[index]
        raw_form = form[0].swapcase() + form[1:]
        require(leipzig.normalize_form(raw_form) == leipzig.normalize_form(form))
        record, _ = self.replace_parts(index, index + 1, self.choose([raw_form]))
        return record, self.build_scope([form], [raw_form], [form])

    def change_separator(self):
        index = self.select_part(2) + 1
        raw_form = "=" if self.parts[index] == "-" else "-"
        form = "".join([*self.parts[:index], raw_form, *self.parts[index + 1 :]])
        return self.editor.set_segmentation(self.index, form), self.build_scope(changed_morphs=[])

    def draw_analysis(self):
        """Return a new form and gloss for the word, and the EditScope that replaces the old."""
        require(not re.search("[<>‹›~–•]", self.word.form))
        stem = leipzig.join_morphemes(self.word.form)
        form = "-".join(self.split_form(stem)) if self.random.random() < 0.8 else stem
        gloss = "-".join(self.choose(GLOSSES) for _ in form.split("-"))
        old_forms = [morph.raw_form for morph in self.word.morphemes]
        return (
            form,
            gloss,
            self.build_scope([*old_forms, self.word.gloss], [form, gloss], old_forms),
        )

    def pick_analysis(self):
        form, gloss, scope = self.draw_analysis()
        return self.editor.set_segmentation(self.index, form, gloss), scope

    def segment_open_word(self):
        require(self.word.status is AnnotationStatus.UNSEGMENTED)
        form, _, scope = self.draw_analysis()
        return self.editor.set_segmentation(self.index, form), scope

    def split_word(self):
        if len(self.word.morphemes) > 1:
            index = self.select_part(2) + 1
            record, scope = self.replace_parts(index, index + 1, " ")
        else:
            index = self.select_part()
            raw_form = " ".join(self.split_form(self.parts[index]))
            record, scope = self.replace_parts(index, index + 1, raw_form)
        if self.record.source.has_word_tier:
            new_texts = [text for text, _ in get_surface_words(record)[self.index : self.index + 2]]
            scope += EditScope(removed=[self.text], added=new_texts)
        return record, scope

    def join_words(self):
        record = self.editor.join_words(self.index)
        following = WordEdits(self.record, self.index + 1, self.random, self.encoding)
        return record, self.build_scope(changed_morphs=[]) + following.build_scope(
            changed_morphs=[]
        )

    def clear_word(self):
        old_forms = [morph.raw_form for morph in self.word.morphemes]
        scope = self.build_scope([*old_forms, self.word.gloss], [self.text], old_forms)
        return self.editor.clear_annotation(self.index, None), scope

    def omit_word(self):
        old_forms = [morph.raw_form for morph in self.word.morphemes]
        scope = self.build_scope([*old_forms, self.word.gloss, self.get_tag()], [], old_forms)
        return self.editor.set_segmentation(self.index, ""), scope

    def set_tag(self):
        tag_count = len(self.word.morphemes) if re.search("[-=]", self.get_tag()) else 1
        tag = "-".join(self.choose(TAGS) for _ in range(tag_count))
        return self.editor.set_pos_tag(self.index, tag), self.build_scope([self.get_tag()], [tag])

    def approve_shown_guesses(self):
        """Approve the sentence while the page shows a guess for the word, which the file lacks."""
        if self.word.status is AnnotationStatus.UNSEGMENTED:
            form, gloss, scope = self.draw_analysis()
        else:
            require(not self.morph.gloss)
            glosses = [None if m.gloss else self.choose(GLOSSES) for m in self.word.morphemes]
            form, gloss = self.word.form, self.word.with_glosses(glosses)
            scope = self.build_scope([], filter(None, glosses))
        displayed_words = list(self.displayed_words)
        displayed_words[self.index] = SurfaceWord.from_provenance(
            self.text, WordProvenance(form, gloss, AnnotationStatus.GUESS)
        )
        return RecordEditor(
            self.record, displayed_words, _CONVENTIONS
        ).approve_all(), scope + self.build_guess_scope()

    def build_guess_scope(self):
        """Return the EditScope of the words that have a stored guess."""
        return EditScope(
            edited_words=[
                form
                for text, word in self.displayed_words
                if word.guessed or any(morph.guessed for morph in word.morphemes)
                for form in (text, word.form)
            ]
        )

    def approve_stored_guesses(self):
        require(self.record.auto_glosses)
        return self.editor.approve_all(), self.build_guess_scope()

    def store_guess(self):
        """Fill a missing gloss and mark it as a guess, as `gloss` does."""
        require(not (self.morph.gloss or self.record.auto_glosses or self.record.auto_morphemes))
        require(leipzig.UNKNOWN not in self.word.gloss)
        gloss = self.choose(GLOSSES)
        record = self.editor.set_gloss(self.index, self.morph_index, gloss)
        word = record.words[self.index]
        mask = [
            gloss if index == self.morph_index else "***" for index in range(len(word.morphemes))
        ]
        markers = [leipzig.SEGMENT_PATTERN.sub("***", text) for text in record.glosses.split()]
        markers[word.column] = word.with_glosses(mask)
        record = replace(record, auto_glosses=" ".join(markers)).with_checksums()
        return record, self.build_scope([], [gloss])

    def translate(self):
        translation = self.choose(TRANSLATIONS)
        scope = EditScope(removed=[self.record.translation or ""], added=[translation])
        return replace(self.record, translation=translation), scope

    def replace_lines(self):
        """Change the word on both lines with `dataclasses.replace`, as a program does."""
        require(self.record.is_segmented and self.word.column is not None)
        require(not (self.record.auto_glosses or self.record.auto_morphemes))
        forms, glosses = self.record.morphemes.split(), (self.record.glosses or "").split()
        require(glosses and forms == [word.form for _, word in self.displayed_words])
        forms[self.index], glosses[self.word.column], scope = self.draw_analysis()
        record = replace(self.record, morphemes=" ".join(forms), glosses=" ".join(glosses))
        require(not record.problem)
        return record, scope


WORD_EDIT_KINDS = (
    *("set_gloss", "set_word_gloss", "empty_gloss", "clear_gloss", "respell_morph"),
    *("move_boundary", "merge_morphs", "split_morph", "add_morph", "remove_morph"),
    *("change_case", "change_separator", "pick_analysis", "split_word", "join_words"),
    *("clear_word", "segment_open_word", "omit_word", "set_tag", "translate", "replace_lines"),
    *("approve_shown_guesses", "store_guess", "approve_stored_guesses"),
)


def draw_edit(kind, record, random, encoding=None, preferred_index=None):
    """Return an Edit of `kind` that changes `record`, or None if no tried word allows one.

    preferred_index: The index of the word to try first.
    """
    words = get_surface_words(record)
    indices = [index for index, (_, word) in enumerate(words) if not word.punctuation]
    random.shuffle(indices)
    if kind in ("segment_open_word", "approve_shown_guesses", "store_guess"):
        indices.sort(key=lambda index: all(morph.gloss for morph in words[index].word.morphemes))
    elif preferred_index in indices:
        indices.insert(0, preferred_index)
    for index in indices[:MAX_ATTEMPTS]:
        try:
            edited, scope = getattr(WordEdits(record, index, random, encoding), kind)()
        except (InapplicableEditError, IGTError):  # Editor rejects a meaningless edit.
            continue
        if edited.lines == record.lines:
            continue
        if edited.is_segmented and not record.is_segmented:  # The whole line is new.
            scope += EditScope(added=[edited.morphemes, *(text for text, _ in words)])
        return Edit(kind, edited, scope, index)
    return None


def draw_repair(record, random):
    """Return an Edit that fits the glosses of a misaligned `record` to its morphemes, or None."""
    forms, glosses = (record.morphemes or "").split(), (record.glosses or "").split()
    if not (forms and glosses):
        return None
    if len(forms) != len(glosses) and not any(map(leipzig.is_optional_punctuation, glosses)):
        forms = [form for form in forms if not leipzig.is_punctuation(form)]
    scope, new_glosses = EditScope(moved=glosses), []
    if len(forms) == len(glosses):
        pairs = list(zip(forms, glosses, strict=True))
    else:
        shapes = (
            [leipzig.SEGMENT_PATTERN.sub("x", text) for text in line] for line in (forms, glosses)
        )
        pairs = [
            pair
            for _, start, stop, gloss_start, gloss_stop in SequenceMatcher(
                None, *shapes, autojunk=False
            ).get_opcodes()
            for pair in zip_longest(forms[start:stop], glosses[gloss_start:gloss_stop])
        ]
    for form, gloss in pairs:
        if form and gloss and not IGT(morphemes=form, glosses=gloss).problem:
            new_glosses.append(gloss)
            continue
        scope.removed.append(gloss or "")
        if form:
            new_glosses.append(_fit_gloss(form, gloss or "", random))
            scope += EditScope(added=new_glosses[-1:], changed_words=[form], edited_words=[form])
    try:
        edited = repair_record(record, record.text or "", record.morphemes, " ".join(new_glosses))
    except IGTError:
        return None
    return Edit("repair", edited, scope, 0) if edited.lines != record.lines else None


def _fit_gloss(form, gloss, random):
    """Return a gloss with the separators of `form`, reusing the segments of `gloss` in order."""
    if leipzig.is_punctuation(form):
        return form
    segments = iter(leipzig.SEGMENT_PATTERN.findall(gloss))
    return leipzig.SEGMENT_PATTERN.sub(
        lambda _: next(segments, None) or random.choice(GLOSSES[:4]), form
    )
