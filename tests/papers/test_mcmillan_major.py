"""McMillan-Major (2020). Tables and examples are numbered as in the paper."""

import logging
import pickle
from dataclasses import replace

import pytest
import spacy
from spacy.util import load_config, load_model_from_config

from spacy_igt import IGT, read, write
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.models.inputs import Sentence, Translation
from spacy_igt.papers.mcmillan_major import crfs, features
from spacy_igt.papers.mcmillan_major.features import DUMMY, PUNCTUATION, UNSUPPORTED
from spacy_igt.papers.mcmillan_major.features import NOT_ALIGNED as NA
from spacy_igt.papers.mcmillan_major.rules import Rules
from spacy_igt.papers.mcmillan_major.scores import compute_paper_scores
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.pipeline.state import get_sentence_state
from spacy_igt.record.grams import GramList
from spacy_igt.training.runs import resolve_config_path, train
from spacy_igt.util.errors import ModelError

GRAMS = {"n": "case", "a": "case", "by": "case", "cause": "voice", "past": "tense", "pass": "voice"}


def parse_translation(line):
    """Build a Translation from `line`, which has `word/lemma/POS/tag/role` for each word."""
    words, lemmas, pos, tags, deps = zip(*(word.split("/") for word in line.split()), strict=True)
    return Translation(words, lemmas, pos, tags, deps=deps)


def make_sentence(morphemes, glosses=None, translation=None):
    words = IGT(morphemes=morphemes, glosses=glosses).words
    return Sentence(words, (), parse_translation(translation) if translation else Translation())


EXAMPLE_2 = make_sentence(
    "yakko-ga wakko-o butai-ni agar-ase-ta",
    translation="yakko/yakko/PROPN/NNP/nsubj made/make/VERB/VBD/ROOT wakko/wakko/PROPN/NNP/dobj "
    "rise/rise/VERB/VB/ccomp onto/onto/ADP/IN/prep the/the/DET/DT/det stage/stage/NOUN/NN/pobj",
)


def combine_predictions(training, test_sentence, source, labels=(), **settings):
    """Return the gloss line that the rules choose. A `?` in `source` means no prediction."""
    rules, restored = Rules(), Rules(**settings)
    rules.fit([make_sentence(*lines) for lines in training], GramList({"PAST": "tense"}))
    restored.set_state(rules.get_state())
    hypotheses = [
        [(morpheme.form, 0.5, "copied") if gloss == "?" else (gloss, 0.5, "seen in training")]
        for morpheme, gloss in zip(
            features.list_morphemes(test_sentence), source.split(), strict=True
        )
    ]
    test_sentence = test_sentence._replace(
        translation=test_sentence.translation._replace(labels=labels)
    )
    return " ".join(candidates[0][0] for candidates in restored.combine(test_sentence, hypotheses))


def test_source_features_match_table_5():
    actual = features.extract_source_features(EXAMPLE_2)
    assert {name: [item[name] for item in actual[:3]] for name in actual[0]} == {
        "m": ["yakko", "ga", "wakko"],
        "w": ["yakko-ga", "yakko-ga", "wakko-o"],
        "w-1": ["BOS", "BOS", "yakko-ga"],
        "w+1": ["wakko-o", "wakko-o", "butai-ni"],
        "m-1": ["NONE", "yakko", "NONE"],
        "m+1": ["ga", "NONE", "o"],
    }
    assert actual[-1]["w+1"] == "EOS"


def test_translation_features_match_table_6():
    actual = features.extract_translation_features(EXAMPLE_2.translation)
    assert {name: [item[name] for item in actual[:3]] for name in actual[0]} == {
        "tw": ["yakko", "made", "wakko"],
        "ds": ["nsubj", "root", "dobj"],
        "ps": ["nnp", "vbd", "nnp"],
        "lem": ["yakko", "make", "wakko"],
    }


def test_missing_glosses_and_punctuation_get_special_labels():
    glossed = make_sentence("inu-ga !", "dog-NA !")._replace(
        translation=Translation(words=["Oh", "the", "dog", "!"])
    )
    assert features.make_source_labels(glossed) == ["dog", "NA", PUNCTUATION]
    labels = features.make_translation_labels(glossed, [(0, 2), (1, 2), (7, 0)])
    assert labels == [DUMMY, NA, "dog", PUNCTUATION]
    first = features.extract_translation_features(glossed.translation)[0]
    assert first == {"tw": "oh", "ds": DUMMY, "ps": DUMMY, "lem": DUMMY}


def test_repeated_and_incomplete_records_are_filtered():
    lines = [("inu-ga", "dog-***"), ("inu-ga", "dog-NOM"), ("Inu-ga.", "hound-NOM"), ("ne", "cat")]
    assert features.select_training_indices([make_sentence(*pair) for pair in lines]) == [1, 3]


def test_examples_3_and_4_make_example_5():
    training = [("yakko-ga butai-ni", "yakko-n stage-dat"), ("o ase-ta", "acc cause-past")]
    source, labels = "yakko n pizza acc taro dat sit cause past", ["yakko", *[NA] * 6]
    final = combine_predictions(training, EXAMPLE_2, source, labels)
    assert final == "yakko n wakko acc stage dat sit cause past"


def test_the_outputs_for_example_6():
    example_6 = make_sentence(
        "yuube kuruma-ga doroboo-ni nusum-are-ta",
        translation="Last/last/ADJ/JJ/amod night/night/NOUN/NN/npadvmod ,/,/PUNCT/,/punct "
        "cars/car/NOUN/NNS/nsubjpass were/be/AUX/VBD/auxpass stolen/steal/VERB/VBN/ROOT "
        "by/by/ADP/IN/agent a/a/DET/DT/det thief/thief/NOUN/NN/pobj",
    )
    training = [("kuruma-ga ni nusum-are-ta", "car-nom by steal-pass-past")]
    labels = ["last", "night", PUNCTUATION, *[NA] * 5, "thief"]
    final = combine_predictions(
        training, example_6, "japanese car nom thief by steal pass past", labels
    )
    assert final == "last car nom thief by steal pass past"


def score_lines(gold, predicted):
    pairs = zip(gold.split(), predicted.split(), strict=True)
    return compute_paper_scores(pairs, {*GRAMS, "nom", "acc", "dat"})


def test_the_scores_of_example_2():
    scores = score_lines(
        "yakko n wakko a stage on rise cause past", "yakko n wakko acc stage dat sit cause past"
    )
    assert scores["accuracy"] == 6 / 9


def test_the_scores_of_example_6():
    assert score_lines(
        "last.night car nom robber by.dat steal pass past", "last car nom thief by steal pass past"
    ) == {"accuracy": 5 / 8, "stem_p": 3 / 4, "gram_p": 4 / 4, "stem_r": 3 / 5, "gram_r": 4 / 5}


SMILED = make_sentence("us-ta", translation="She/she/PRON/PRP/nsubj smiled/smile/VERB/VBD/ROOT")
MISS, SMILE = ("us-ta", "miss-PST"), ("us", "smile")


@pytest.mark.parametrize(
    ("training", "source", "label", "expected"),
    [
        pytest.param([MISS, SMILE], "smile", "smile", "smile", id="agreement"),
        pytest.param([MISS, SMILE], "miss", "smile", "smile", id="translation model"),
        pytest.param([MISS, SMILE], "miss", UNSUPPORTED, "miss", id="unsupported translation"),
        pytest.param([MISS, SMILE], "miss", NA, "miss", id="source model"),
        pytest.param([MISS], "miss", "smile", "miss", id="example 8"),
        pytest.param([MISS, SMILE], "pizza", NA, "smile", id="seen gloss in the translation"),
        pytest.param(
            [("us", "cry"), MISS, ("us-a", "miss-Q")], "pizza", NA, "miss", id="most frequent"
        ),
        pytest.param([("ta", "PST")], "pizza", UNSUPPORTED, "smile", id="aligned lemma"),
        pytest.param([("ta", "PST")], "pizza", NA, "pizza", id="no grams"),
        pytest.param([("ta", "PST")], "?", NA, "smile", id="no prediction"),
        pytest.param([("ta", "PST")], "dog.NOM", NA, "smile", id="no word for the grams"),
    ],
)
def test_rule_precedence(training, source, label, expected):
    assert combine_predictions(training, SMILED, f"{source} PST", [NA, label]) == f"{expected} PST"


GAVE = (
    "Today/today/NOUN/NN/npadvmod smiling/smile/VERB/VBG/amod kings/king/NOUN/NNS/nsubj "
    "gave/give/VERB/VBD/ROOT girls/girl/NOUN/NNS/dative Ann/Ann/PROPN/NNP/poss "
    "cats/cat/NOUN/NNS/dobj in/in/ADP/IN/prep town/town/NOUN/NN/pobj"
)


@pytest.mark.parametrize(
    ("gram", "lemma"),
    [
        *[("NOM", "king"), ("erg", "king"), ("ACC", "cat"), ("DAT", "girl"), ("GEN", "Ann")],
        *[("LOC", "town"), ("INS", "today"), ("PST", "give"), ("PFV", "give")],
    ],
)
def test_grams_select_the_translation_word_for_an_unseen_stem(gram, lemma):
    training = [("ka", gram)]
    assert (
        combine_predictions(training, make_sentence("zu", None, GAVE), f"dog.{gram}")
        == f"{lemma}.{gram}"
    )
    affixed = make_sentence("zu-ka", None, GAVE)
    assert combine_predictions(training, affixed, f"dog {gram}") == f"dog {gram}"
    assert (
        combine_predictions(training, affixed, f"dog {gram}", affix_grams=True) == f"{lemma} {gram}"
    )


def test_a_translation_word_is_used_once():
    test_sentence = make_sentence("zu ri mo", "*** *** give", GAVE)
    assert combine_predictions([], test_sentence, "go.PST go.PST go") == "smile.PST today give"


def train_model(records, translation_model="blank:en"):
    config = load_config(resolve_config_path("mcmillan-major"))
    config["components"]["igt_translation"]["model"] = translation_model
    nlp = load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: make_examples(nlp, records))
    return nlp


@pytest.fixture(scope="module")
def corpus(sample):
    return list(read(sample / "train.txt"))[:40]


@pytest.fixture(scope="module")
def model(corpus, tmp_path_factory):
    directory = tmp_path_factory.mktemp("mcmillan-major")
    write(directory / "train.txt", corpus)
    train([directory / "train.txt"], directory / "model", config="mcmillan-major")
    return spacy.load(directory / "model")


def test_the_config_has_the_authors_settings(model):
    settings = {"algorithm": "l2sgd", "c2": 0.1, "max_iterations": 50}
    source, translation = map(model.get_pipe, ("igt_source_crf", "igt_translation_crf"))
    for crf in source.model.crf, translation.model.crf:
        assert crf.is_trained
        assert crf.settings == {**settings, "all_possible_transitions": True}


@pytest.mark.parametrize("unsegmented", [False, True])
def test_model_fits_its_training_corpus(model, corpus, unsegmented):
    assert evaluate(model, corpus, unsegmented)["morpheme_acc"] > 0.95


def test_a_name_is_copied_and_a_manual_gloss_is_preserved(model, corpus):
    known = corpus[0].words[0].morphemes[0]
    doc = model(
        IGT(morphemes=f"Zeynep {known.form} qq", glosses="*** *** own", translation="Zeynep")
    )
    assert doc._.igt.glosses == f"Zeynep {known.gloss} own"
    assert [token._.origin for token in doc] == ["copied", "seen in training", "given by a person"]


def test_no_special_label_reaches_a_gloss_line():
    nlp = train_model([IGT(morphemes=f"{form} , . !", glosses="dog , . !") for form in "ab"])
    doc = nlp(IGT(morphemes="a zz yy ?", translation="Dog."))
    assert doc._.igt.glosses == "dog zz yy ?"
    assert not [gloss for token in doc for gloss, _ in token._.alternatives if "=" in gloss]


def test_empty_and_misaligned_records_pass_through(model):
    records = [IGT(text=""), IGT(morphemes="a b", glosses="c"), IGT(morphemes="?")]
    assert [doc._.igt for doc in model.pipe(records)] == records


def test_model_can_be_pickled(corpus):
    nlp = train_model(corpus[:8])
    unglossed = replace(corpus[0], glosses=None)
    assert pickle.loads(pickle.dumps(nlp))(unglossed)._.igt.glosses == corpus[0].glosses


def test_teach_adds_a_gloss(corpus):
    nlp = train_model(corpus[:8])
    nlp.teach(IGT(morphemes="kiraz", glosses="cherry"))
    assert nlp(IGT(morphemes="kiraz", translation="Fruit"))._.igt.glosses == "cherry"


XIGT = """<igt id="{form}">
<tier id="p" type="phrases"><item id="p1">{form} neru</item></tier>
<tier id="w" type="words" segmentation="p">
<item id="w1" segmentation="p1[0:3]"/><item id="w2" segmentation="p1[4:8]"/></tier>
<tier id="m" type="morphemes" segmentation="w">
<item id="m1" segmentation="w1"/><item id="m2" segmentation="w2"/></tier>
<tier id="g" type="glosses" alignment="m">
<item id="g1" alignment="m1">dog</item><item id="g2" alignment="m2">sleep</item></tier>
<tier id="t" type="translations" alignment="p"><item id="t1">the dog sleep</item></tier>
<tier id="tw" type="words" segmentation="t"><item id="tw1" segmentation="t1[0:3]"/>
<item id="tw2" segmentation="t1[4:7]"/><item id="tw3" segmentation="t1[8:13]"/></tier>
{tier}</igt>"""
LINKS = """<tier id="a" type="bilingual-alignments" source="tw" target="g">
<item id="a1" source="tw1" target="g2"/></tier>"""


@pytest.mark.parametrize(
    ("tier", "labels"), [("", [NA, "dog", "sleep"]), (LINKS, ["sleep", NA, NA])]
)
def test_xigt_alignments_override_the_aligner(tier, labels, tmp_path):
    igts = "".join(XIGT.format(form=form, tier=tier) for form in ("inu", "ken", "wan", "kou"))
    (tmp_path / "in.xml").write_text(f"<xigt-corpus>{igts}</xigt-corpus>")
    records = list(read(tmp_path / "in.xml"))
    nlp, unglossed = train_model(records), replace(records[0], glosses=None)
    with nlp.select_pipes(disable="igt_combiner"):
        assert get_sentence_state(nlp(unglossed)).translation.labels == labels


def test_a_corpus_with_no_complete_record_is_rejected():
    with pytest.raises(ModelError, match="a gloss for every morpheme"):
        train_model([IGT(morphemes="inu-ga", glosses="dog-***")])


def test_a_large_label_set_logs_a_warning_before_training(caplog, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(crfs.SuiteCRF, "fit", stop)
    for size in 50, 4000:
        records = [IGT(morphemes=f"m{number}", glosses=f"g{number}") for number in range(size)]
        model = spacy.registry.architectures.get("spacy_igt.McMillanMajorSource.v1")()
        with caplog.at_level(logging.WARNING), pytest.raises(KeyboardInterrupt):
            model.fit([Sentence(record.words, ()) for record in records], GramList(), None, 0)
        assert ("4,000 different glosses" in caplog.text and "hours" in caplog.text) == (size > 50)
