"""Scores, compared with hand-calculated values and with the `glossing` package."""

from dataclasses import replace

import pytest
from glossing import evaluate_glosses
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.training import Example

from spacy_igt import IGT, read
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.pipeline.state import SentenceState


def score_prediction(model, gold, predicted):
    example = Example(
        *(SentenceState.from_record(record).make_doc(model.vocab) for record in (predicted, gold))
    )
    return model.get_pipe("igt_combiner").score([example])


@pytest.fixture(scope="module")
def model(trained_on):
    return trained_on([IGT(morphemes="kuruma-ga nusum-are-ta", glosses="car-nom steal-PASS-PST")])


def test_the_worked_example_of_mcmillan_major(model):
    gold = IGT(
        morphemes="yuube kuruma-ga doroboo-ni nusum-are-ta",
        glosses="last.night car-nom robber-by.dat steal-PASS-PST",
    )
    scores = score_prediction(
        model, gold, replace(gold, glosses="last car-nom thief-by steal-PASS-PST")
    )
    assert (scores["morpheme_acc"], scores["word_acc"]) == (5 / 8, 2 / 4)
    # Unlike ODIN's gram list, the built-in one does not contain `by`.
    assert (scores["stem_p"], scores["stem_r"]) == (4 / 5, 4 / 6)
    assert (scores["gram_p"], scores["gram_r"]) == (3 / 3, 3 / 4)
    assert scores["morpheme_error_rate"] == 3 / 8
    assert (scores["unseen_morphemes"], scores["unseen_morpheme_acc"]) == (3, 0)
    assert (scores["unseen_stem_p"], scores["unseen_stem_r"]) == (2 / 3, 2 / 4)
    assert (scores["lookup_morpheme_acc"], scores["new_word_acc"]) == (5 / 8, 2 / 4)


def test_the_official_rule_compares_by_position_and_splits_on_hyphens_only(model):
    gold = IGT(text="ab c . de", morphemes="a-b c . d=e", glosses="A-B C . D=E")
    predicted = IGT(text=gold.text, morphemes="ab c . d=e", glosses="A C . D=E")
    scores = score_prediction(
        model,
        gold,
        replace(predicted, auto_morphemes=predicted.morphemes, auto_glosses=predicted.glosses),
    )
    assert (scores["word_acc"], scores["morpheme_acc"]) == (3 / 4, 1 / 5)
    assert scores["morpheme_error_rate"] == 1 / 5
    assert (scores["segmentation_acc"], scores["segmentation_f"]) == (2 / 3, 2 * 3 / 9)


def test_a_training_sentence_is_not_new(model):
    gold = IGT(morphemes="Kuruma-ga nusum-are-ta .", glosses="car-nom steal-PASS-PST .")
    scores = score_prediction(model, gold, gold)
    assert (scores["word_acc"], scores["new_sentences"], scores["new_word_acc"]) == (1, 0, None)


def test_guesses_are_not_gold(model):
    gold = IGT(morphemes="kuruma-ga nusum", glosses="car-nom take", auto_glosses="car-nom ***")
    scores = model.evaluate(make_examples(model, [gold, replace(gold, auto_glosses=gold.glosses)]))
    assert (scores["sentences"], scores["words"], scores["word_acc"]) == (1, 1, 0)


def test_gold_glosses_never_reach_the_model(model):
    gold = IGT(morphemes="kuruma-ga", glosses="wagon-ERG")
    doc = SentenceState.from_record(gold).make_doc(model.vocab)
    assert model.evaluate([Example(doc, doc)])["morpheme_acc"] == 0


@pytest.mark.parametrize("unsegmented", [False, True])
def test_scores_agree_with_the_glossed_lines(nlp, sample, unsegmented):
    gold = list(read(sample / "dev.txt"))
    inputs = [
        replace(record, glosses=None, morphemes=None if unsegmented else record.morphemes)
        for record in gold
    ]
    matches = [
        expected == actual
        for record, doc in zip(gold, nlp.pipe(inputs), strict=True)
        for expected, actual in zip(record.glosses.split(), doc._.igt.glosses.split(), strict=True)
    ]
    scores = nlp.evaluate(make_examples(nlp, gold, unsegmented))
    assert scores["word_acc"] == sum(matches) / len(matches)
    assert scores["lookup_word_acc"] < scores["word_acc"] < 1
    assert (scores["segmentation_acc"] is not None) == unsegmented


def test_an_extra_predicted_word_does_not_shift_other_words(model):
    gold = IGT(text="ab c de", morphemes="a-b c d=e", glosses="x-B y z=E")
    lines = {"morphemes": "um a-b c d=e", "glosses": "um x-B y z=E"}
    provenance = {f"auto_{line}": value for line, value in lines.items()}
    scores = score_prediction(model, gold, IGT(text=gold.text, **lines, **provenance))
    assert (scores["segmentation_acc"], scores["stem_r"], scores["stem_p"]) == (1, 1, 3 / 4)


def test_word_accuracy_is_also_reported_without_punctuation(model):
    gold = IGT(morphemes="a , b .", glosses="A , B .")
    scores = score_prediction(model, gold, replace(gold, glosses="A , C ."))
    assert (scores["word_acc"], scores["word_acc_no_punct"]) == (3 / 4, 1 / 2)


gloss_lines = st.lists(st.sampled_from(["a", "a-B", "b=C-D", "???", ",", "x.y-B"]), max_size=5)


@settings(max_examples=60)
@given(st.lists(st.tuples(gloss_lines, gloss_lines), min_size=1, max_size=3))
def test_the_morpheme_error_rate_matches_the_glossing_package(model, pairs):
    gold_lines, predicted_lines = (
        [" ".join(["a", *pair[side]]) for pair in pairs] for side in (0, 1)
    )
    examples = [
        Example(
            *(SentenceState.from_record(make_record(line)).make_doc(model.vocab) for line in pair)
        )
        for pair in zip(predicted_lines, gold_lines, strict=True)
    ]
    expected = evaluate_glosses(predicted_lines, gold_lines)["morphemes"]["error_rate"]
    scores = model.get_pipe("igt_combiner").score(examples)
    assert scores["morpheme_error_rate"] == pytest.approx(expected)


def make_record(glosses):
    return IGT(morphemes=glosses.replace("???", "q"), glosses=glosses)
