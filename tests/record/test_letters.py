"""Models distinguish the letters that a corpus contrasts, and preserve the input's spelling."""

from dataclasses import replace

import pytest
import spacy

from spacy_igt import IGT, read, suggest
from support.paths import FIXTURES


def make_records(*pairs):
    return [
        IGT(text=morphemes.replace("-", ""), morphemes=morphemes, glosses=glosses)
        for morphemes, glosses in pairs
    ] * 3


@pytest.fixture(scope="module")
def letters_model(trained_on, tmp_path_factory):
    directory = tmp_path_factory.mktemp("letters")
    trained_on(list(read(FIXTURES / "letters" / "letters-train.txt"))).to_disk(directory)
    return spacy.load(directory)


def test_each_minimal_pair_is_two_morphemes(letters_model):
    for gold in read(FIXTURES / "letters" / "letters-train.txt"):
        for query in IGT(text=f"{gold.text} vi"), IGT(morphemes=f"{gold.morphemes} vi"):
            actual = letters_model(query)._.igt
            assert (actual.morphemes, actual.glosses) == (
                f"{gold.morphemes} vi",
                f"{gold.glosses} 1SG",
            )


def test_unseen_sentences_distinguish_minimal_pairs(letters_model):
    actual = [
        doc._.igt for doc in letters_model.pipe(read(FIXTURES / "letters" / "letters-new.txt"))
    ]
    assert [(record.morphemes, record.glosses) for record in actual] == [
        ("vi sat-a", "1SG dust-LOC"),
        ("vi ka:-ti", "1SG long-ADJ"),
        ("vi ka-ti", "1SG short-ADJ"),
        ("vi k’a-ti", "1SG fire-ADJ"),
    ]


@pytest.mark.parametrize(
    ("text", "morphemes"),
    [
        ("vi k’ati", "vi k’a-ti"),
        ("Vi sata.", "vi sat-a"),
        ("Sata vi!", "sat-a vi"),
        ("VI SATA", "vi sat-a"),
        ("vi Qompu", "vi Qom-pu"),
        ("vi mo:ti", "vi mo:-ti"),
        ("vi !oti", "vi !o-ti"),
        ("vi saNpu", "vi saN-pu"),
    ],
)
def test_a_word_keeps_its_letters(letters_model, text, morphemes):
    assert letters_model(IGT(text=text))._.igt.morphemes == morphemes


def test_copied_form_is_unescaped(letters_model):
    token = letters_model(IGT(morphemes="vi Qo:T!u"))[1]
    assert "Qo:T!u" in {token._.gloss, *dict(token._.alternatives)}


def test_punctuation_letters_at_word_edges_are_distinguished(trained_on):
    model = trained_on(list(read(FIXTURES / "letters" / "marks-train.txt")))
    queries = list(read(FIXTURES / "letters" / "marks-new.txt"))[2:6]
    assert [doc[1]._.gloss for doc in model.pipe(queries)] == ["tall", "small", "red", "black"]


def test_a_question_mark_is_a_consonant_and_still_ends_questions(trained_on):
    pairs = (
        ("na ?a-ti", "I go-PST"),
        ("na a-ti", "I eat-PST"),
        ("ka? na", "hut I"),
        ("ka na", "fig I"),
    )
    model = trained_on(make_records(*pairs))
    assert model(IGT(text="ka? ka ?ati ati?"))._.igt.glosses == "hut fig go-PST eat-PST"


def test_a_capital_letter_may_also_start_a_sentence(trained_on):
    pairs = ("na saT-a", "I roof-LOC"), ("na sat-a", "I dust-LOC"), ("na tami", "I kid")
    assert trained_on(make_records(*pairs))(IGT(text="Tami saTa"))._.igt.glosses == "kid roof-LOC"


def test_name_capitals_and_punctuation_are_not_letters(trained_on):
    pairs = ("su Deniz gel!", "water Deniz come"), ("su deniz gel", "water sea come")
    model = trained_on(make_records(*pairs, ("de: su mu?", "say water Q"), ("de su", "say water")))
    assert model(IGT(morphemes="gel: Su? De! su"))._.igt.glosses == "come water say water"


def test_large_corpus_learns_a_rare_minimal_pair_but_not_a_typo(trained_on):
    pairs = [("na saT-a", "I roof-LOC"), ("na sat-a", "I dust-LOC"), ("na ka:-a", "I sky-LOC")]
    typo_record = IGT(morphemes="na huP", glosses="I not")
    model = trained_on([*make_records(*pairs, *[("na ka pu", "I fig go")] * 900), typo_record])
    assert model(IGT(morphemes="na saT sat ka: ka Pu"))._.igt.glosses == "I roof dust sky fig go"


def test_non_alternating_diacritic_is_preserved(trained_on):
    model = trained_on(
        make_records(("san-ta", "salt-LOC"), ("şu-ta", "that-LOC"), ("ke-ta", "x-LOC"))
    )
    assert model(IGT(text="şanta"))._.igt.morphemes == "şan-ta"


def test_lexicons_corrections_and_suggestions_distinguish_letters(trained_on):
    model = trained_on(list(read(FIXTURES / "letters" / "letters-train.txt")))
    query = IGT(morphemes="vi mo: mo Tu tu")
    assert {suggestion.form for suggestion in suggest(model, [query]).morphemes} == {
        "mo:",
        "mo",
        "Tu",
        "tu",
    }
    model.add_lexicon({"mo:": "moon", "mo": "moth"})
    model.teach(IGT(morphemes="vi tu Tu", glosses="1SG two toe"))
    assert model(query)._.igt.glosses == "1SG moon moth toe two"


@pytest.fixture(scope="module")
def unspaced():
    return list(read(FIXTURES / "safety" / "no-spaces.txt"))


@pytest.mark.parametrize("others", [0, 400])
def test_model_of_unspaced_text_stores_no_sentence(trained_on, unspaced, others):
    model = trained_on(unspaced + [IGT(text="a b", morphemes="a b", glosses="x y")] * others)
    model.teach(IGT(text="猫吃了鱼。", morphemes="猫 吃-了 鱼", glosses="cat eat-PFV fish"))
    model_bytes = model.to_bytes()
    for line in (
        "猫吃了鱼",
        *(record.text[:-1] for record in unspaced),
        *(record.morphemes for record in unspaced),
    ):
        assert line.encode() not in model_bytes


def test_text_without_spaces_is_glossed(trained_on, unspaced):
    held_out = {record.text: record for record in unspaced[:10]}
    model = trained_on([record for record in unspaced if record.text not in held_out])
    for gold in held_out.values():
        actual = model(replace(gold, morphemes=None, glosses=None))._.igt
        assert (actual.text, actual.morphemes, actual.glosses) == (
            gold.text,
            gold.morphemes,
            gold.glosses,
        )
    actual = model(IGT(text="妈妈买了香蕉，你看了苹果。"))._.igt
    assert actual.morphemes == "妈妈 买-了 香蕉 你 看-了 苹果"
