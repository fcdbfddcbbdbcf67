"""igt_translation compared with the spaCy pipeline that it wraps, and the fast config."""

import pytest
import spacy

from spacy_igt import IGT, read
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.training import runs

# These cover each kind of attribute rule that matches two tokens.
TRANSLATIONS = [
    "Let's go, y'all: there is a wolf and we ain't gonna stay.",
    "The mice were eating their mother-in-law's better cheeses (again)!",
    "She saw a saw; they left on the left.",
    "…",
]


def summarize_parse(doc):
    return [
        (
            token.text_with_ws,
            token.lemma_,
            token.pos_,
            token.tag_,
            str(token.morph),
            token.dep_,
            token.head.i,
        )
        for token in doc
    ]


def test_the_parse_matches_the_original_pipeline(nlp, sample):
    english = spacy.load("en_core_web_md", exclude=["ner"])
    lines = TRANSLATIONS + [record.translation for record in read(sample / "dev.txt")]
    records = [IGT(morphemes="ev", translation=line) for line in lines]
    expected = [summarize_parse(english(line)) for line in lines]
    assert [summarize_parse(doc._.translation) for doc in nlp.pipe(records)] == expected
    assert [summarize_parse(nlp(record)._.translation) for record in records] == expected


@pytest.fixture(scope="module")
def fast(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("fast") / "model"
    runs.train([sample / "train.txt"], path, config="fast")
    return spacy.load(path)


def test_fast_config_looks_up_known_words_and_tags_unseen_ones(fast):
    doc = fast(IGT(text="Annem kiraz getirdi.", translation="My mother brought cherries."))
    assert doc._.igt.glosses == "mother-POSS.1SG cherry bring-PST"
    assert [token.lemma_ for token in doc._.translation] == ["my", "mother", "bring", "cherry", "."]
    assert not doc._.translation.has_annotation("DEP")


@pytest.mark.parametrize("line", TRANSLATIONS)
def test_fast_config_tokenizes_like_the_default(fast, nlp, line):
    record = IGT(morphemes="ev", translation=line)
    tokens = [
        [token.text_with_ws for token in model(record)._.translation] for model in (fast, nlp)
    ]
    assert tokens[0] == tokens[1]


def test_fast_config_accuracy_is_close_to_the_default(fast, nlp, sample):
    fast_score, score = (
        evaluate(model, read(sample / "dev.txt"))["word_acc"] for model in (fast, nlp)
    )
    assert fast_score >= score - 0.03


def test_a_full_vocab_frees_new_words_without_changing_parses(nlp, monkeypatch):
    lines = [*TRANSLATIONS, "The blorfs were snarking at Qwyzzle's glimbers."]
    records = [IGT(morphemes="ev", translation=line) for line in lines]
    monkeypatch.setattr("spacy_igt.pipeline.translation_pipeline._MAX_VOCAB_SIZE", 0)
    actual = [[summarize_parse(doc._.translation) for doc in nlp.pipe(records)] for _ in range(2)]
    assert "blorfs" not in nlp.get_pipe("igt_translation").pipeline._parser.vocab.strings
    monkeypatch.undo()
    assert actual == [[summarize_parse(doc._.translation) for doc in nlp.pipe(records)]] * 2
