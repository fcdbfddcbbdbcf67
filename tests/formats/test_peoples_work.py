"""Under any sequence of operations, manual glosses stay manual and guesses stay guesses."""

from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from spacy_igt import IGT, read, write
from spacy_igt.record.status import AnnotationStatus
from support.editors import EDITORS
from support.examples import get_example_count

CORPUS = [
    IGT(text="bolona nariti", morphemes="bolo-na nari-ti", glosses="dog-PL see-PST"),
    IGT(text="tamina keru pokuti", morphemes="tami-na keru poku-ti", glosses="kid-PL hut eat-PST"),
    IGT(text="bolo tami nariti", morphemes="bolo tami nari-ti", glosses="dog kid see-PST"),
]
OTHER_GLOSSES = ["wolf-DU spy-PFV", "cub-DU den gnaw-PFV", "wolf cub spy-PFV"]
NEW_TEXT = [
    IGT(text="bolona zuna bolona nariti", translation="Dogs saw yaks."),
    IGT(text="tami keruna pokuti", morphemes="tami keru-na poku-ti", glosses="*** shed-*** ***"),
]
GAP = "***"


@dataclass
class ExpectedMorpheme:
    """The expected state of one morpheme."""

    form: str
    gloss: str
    is_manual: bool
    guess: str | None = None
    """The gloss that the model last guessed for this morpheme."""


class EditingStateMachine(RuleBasedStateMachine):
    def __init__(self, models, directory, suffix, by_word):
        super().__init__()
        self.models, self.directory, self.by_word = models, directory, by_word
        self.path = directory / f"start{suffix}"
        self.unused_glosses = (
            f"own{chr(97 + index % 26)}{chr(97 + index // 26)}" for index in count()
        )
        self.sentences = []
        self.guesses = set()
        """The last guesses. After words are restructured, their provenance may be ambiguous."""
        self.is_restructured = False

    @property
    def editor(self):
        return EDITORS[self.path.suffix](self.path)

    @initialize()
    def create_file(self):
        write(self.path, NEW_TEXT, force=True)
        if self.by_word:
            self.merge_morpheme_annotations()
        self.gloss_file(0, False, 0)

    def merge_morpheme_annotations(self):
        """Rewrite the ELAN file with one annotation for all the morphemes of a word."""
        write(self.path, [IGT(text=record.text) for record in CORPUS], force=True)
        tier = 'LINGUISTIC_TYPE_REF="{}" PARENT_REF="words"'
        content = self.path.read_text("utf-8").replace(
            tier.format("spacy-igt-parts"), tier.format("spacy-igt")
        )
        self.path.write_text(content, "utf-8")
        for sentence_index, record in enumerate(CORPUS):
            for word_index, word in enumerate(record.words):
                gaps = [GAP] * len(word.morphemes)
                self.editor.insert_word(sentence_index, word_index, word.form.split("-"), gaps)

    @rule(
        model_index=st.integers(0, 1),
        refresh=st.sampled_from([False, None, True]),
        min_confidence=st.sampled_from([0, 0, 0.8]),
    )
    def gloss_file(self, model_index, refresh, min_confidence):
        nlp, before = self.models[model_index], list(read(self.path))
        nlp.get_pipe("igt_combiner").min_confidence = min_confidence if self.sentences else 0
        write(self.path, [nlp(nlp.make_doc(record, refresh=refresh))._.igt for record in before])
        after = list(read(self.path))
        for old, new in zip(before, after, strict=True):
            for word_index, word in enumerate(old.words if old.is_glossed else ()):
                for morpheme_index, morpheme in enumerate(word.morphemes):
                    is_retained = refresh is False or morpheme.status <= AnnotationStatus.AMBIGUOUS
                    if morpheme.gloss and is_retained:
                        actual = new.words[word_index].morphemes[morpheme_index]
                        assert (actual.gloss, actual.status) == (morpheme.gloss, morpheme.status)
            assert list_manual_glosses(new) == list_manual_glosses(old)
        self.sentences = [
            [list(map(to_expected_morpheme, word.morphemes)) for word in record.words]
            for record in after
        ]
        self.guesses = {morph.guess for morph in self.list_morphs()}
        self.is_restructured = False

    @rule(suffix=st.sampled_from(list(EDITORS)))
    def convert_file(self, suffix):
        records, self.path = list(read(self.path)), self.directory / f"next{suffix}"
        write(self.path, records, "xigt" if suffix == ".xml" else None, force=True)

    def list_morphs(self):
        return [morph for words in self.sentences for word in words for morph in word]

    def draw_word_indices(self, data):
        sentence_index = data.draw(st.integers(0, len(self.sentences) - 1))
        return sentence_index, data.draw(st.integers(0, len(self.sentences[sentence_index]) - 1))

    def save_word(self, sentence_index, word_index):
        word = self.sentences[sentence_index][word_index]
        self.editor.set_word(
            sentence_index,
            word_index,
            [morph.form for morph in word],
            [morph.gloss for morph in word],
        )

    @rule(data=st.data())
    def replace_a_gloss(self, data):
        sentence_index, word_index = self.draw_word_indices(data)
        morph = data.draw(st.sampled_from(self.sentences[sentence_index][word_index]))
        morph.gloss, morph.is_manual = next(self.unused_glosses), True
        self.save_word(sentence_index, word_index)

    @rule(data=st.data())
    def swap_two_glosses(self, data):
        sentence_index, word_index = self.draw_word_indices(data)
        words = self.sentences[sentence_index]
        other_index = data.draw(st.integers(0, len(words) - 1))
        first, second = (
            data.draw(st.sampled_from(words[index])) for index in (word_index, other_index)
        )
        if first.gloss != second.gloss and GAP not in (first.gloss, second.gloss):
            first.gloss, second.gloss = second.gloss, first.gloss
            first.is_manual = second.is_manual = True
            self.save_word(sentence_index, word_index)
            self.save_word(sentence_index, other_index)

    @rule(data=st.data(), forms=st.sampled_from([["wanu"], ["leki", "ko"], ["bolo", "na"]]))
    def insert_a_word(self, data, forms):
        sentence_index, word_index = self.draw_word_indices(data)
        word = [ExpectedMorpheme(form, next(self.unused_glosses), True) for form in forms]
        self.sentences[sentence_index].insert(word_index, word)
        self.editor.insert_word(sentence_index, word_index, forms, [morph.gloss for morph in word])
        self.is_restructured = True

    @rule(data=st.data())
    def delete_a_word(self, data):
        sentence_index, word_index = self.draw_word_indices(data)
        if len(self.sentences[sentence_index]) > 2:
            del self.sentences[sentence_index][word_index]
            self.editor.delete_word(sentence_index, word_index)
            self.is_restructured = True

    @rule(data=st.data(), keeps_the_gloss=st.booleans())
    def segment_a_word(self, data, keeps_the_gloss):
        sentence_index, word_index = self.draw_word_indices(data)
        first, *others = self.sentences[sentence_index][word_index]
        if others:
            first.form += others.pop(0).form
        elif len(first.form) > 1:
            first.form, others = (
                first.form[:-1],
                [ExpectedMorpheme(first.form[-1], next(self.unused_glosses), True)],
            )
        if not keeps_the_gloss:
            first.gloss, first.is_manual = next(self.unused_glosses), True
        self.sentences[sentence_index][word_index] = [first, *others]
        self.save_word(sentence_index, word_index)
        self.is_restructured = True

    @rule(data=st.data())
    def find_and_replace(self, data):
        forms = {morph.form for morph in self.list_morphs()}
        words = {
            "".join(morph.form for morph in word)
            for sentence in self.sentences
            for word in sentence
        }
        if glosses := sorted({morph.gloss for morph in self.list_morphs()} - {GAP} - forms - words):
            old, new = data.draw(st.sampled_from(glosses)), next(self.unused_glosses)
            self.editor.replace_all(old, new)
            for morph in self.list_morphs():
                if morph.gloss == old:
                    morph.gloss, morph.is_manual = new, True

    @invariant()
    def check_glosses_and_provenance(self):
        actual = [
            morpheme
            for record in read(self.path)
            for word in record.words
            for morpheme in word.morphemes
        ]
        for morph, morpheme in zip(self.list_morphs(), actual, strict=True):
            assert (morpheme.form, morpheme.gloss or GAP) == (morph.form, morph.gloss)
            if not morph.is_manual:
                assert morpheme.guessed or morph.gloss == GAP
            elif morph.gloss != morph.guess:  # Otherwise the edit restored the model's guess.
                could_be_a_guess = self.is_restructured and morph.gloss in self.guesses
                assert morpheme.status <= (
                    AnnotationStatus.AMBIGUOUS if could_be_a_guess else AnnotationStatus.MANUAL
                )


def list_manual_glosses(record):
    words = record.words if record.is_glossed else ()
    return [
        (morpheme.form, morpheme.gloss)
        for word in words
        for morpheme in word.morphemes
        if morpheme.gloss and not morpheme.guessed
    ]


def to_expected_morpheme(morpheme):
    gloss = morpheme.gloss or GAP
    is_manual = gloss != GAP and not morpheme.guessed
    return ExpectedMorpheme(morpheme.form, gloss, is_manual, None if is_manual else gloss)


@pytest.fixture(scope="module")
def models(trained_on):
    """Two models that disagree on every gloss, so that a refresh changes every replaceable one."""
    pairs = zip(CORPUS, OTHER_GLOSSES, strict=True)
    other_corpus = [
        IGT(text=record.text, morphemes=record.morphemes, glosses=line) for record, line in pairs
    ]
    return trained_on(CORPUS), trained_on(other_corpus)


@pytest.mark.parametrize(
    ("suffix", "by_word"), [*((suffix, False) for suffix in EDITORS), (".eaf", True)]
)
def test_provenance_survives_any_sequence_of_glossing_converting_and_editing(
    models, tmp_path, suffix, by_word
):
    run_state_machine_as_test(
        lambda: EditingStateMachine(models, tmp_path, suffix, by_word),
        settings=settings(
            max_examples=get_example_count(quick=12, full=25),
            stateful_step_count=20,
            phases=[Phase.generate],  # Shrinking a failure would take many minutes.
        ),
    )
