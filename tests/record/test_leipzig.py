"""One test for each Leipzig rule that affects alignment, followed by irregular lines."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError
from spacy_igt.record.leipzig import SEPARATORS


def parse_gloss_pairs(morphemes, glosses):
    words = IGT(morphemes=morphemes, glosses=glosses).words
    return [
        (morpheme.form, morpheme.gloss)
        for word in words
        if not word.punctuation
        for morpheme in word.morphemes
    ]


def test_rule_1_words_align_in_order():
    assert parse_gloss_pairs("inu  hoeru", "dog\tbark") == [("inu", "dog"), ("hoeru", "bark")]


def test_rule_2_hyphens_separate_affixes_and_equals_signs_separate_clitics():
    (word,) = IGT(morphemes="ev-de=ki", glosses="house-LOC=REL").words
    assert [(morpheme.token, morpheme.gloss) for morpheme in word.morphemes] == [
        ("ev", "house"),
        ("-de", "LOC"),
        ("=ki", "REL"),
    ]


@pytest.mark.parametrize("gloss", ["this.morning", "come_out", "be:PST", "father\\PL", "1SG>2SG"])
def test_rule_4_one_morpheme_takes_one_gloss_of_many_parts(gloss):
    assert parse_gloss_pairs("sobi", gloss) == [("sobi", gloss)]


@pytest.mark.parametrize("zero", ["Ø", "∅", "0"])
def test_rule_6_zero_morphemes(zero):
    assert parse_gloss_pairs(f"mu-{zero}", "go-3SG") == [("mu", "go"), (zero, "3SG")]


@pytest.mark.parametrize("gloss", ["(boy)friend.PL", "[F.SG]pour(PFV)", "<place>"])
def test_rule_7_brackets_inside_a_gloss_are_preserved(gloss):
    assert parse_gloss_pairs("nesa", gloss) == [("nesa", gloss)]


@pytest.mark.parametrize(
    ("form", "gloss"), [("ku<r>al", "big<PL>"), ("ku‹r›al", "big‹PL›"), ("ku<r>al", "<PL>big")]
)
def test_rule_9_an_infix_follows_its_host(form, gloss):
    assert parse_gloss_pairs(form, gloss) == [("kual", "big"), ("r", "PL")]


def test_rule_10_tilde_is_a_boundary_if_the_gloss_has_one():
    assert parse_gloss_pairs("bar~bar-im", "red~ATT-PL") == [
        ("bar", "red"),
        ("bar", "ATT"),
        ("im", "PL"),
    ]
    assert parse_gloss_pairs("ta~ka", "stone") == [("ta~ka", "stone")]
    assert parse_gloss_pairs("ta ~ ka", "A B") == [("ta", "A"), ("ka", "B")]


@pytest.mark.parametrize(
    ("morphemes", "glosses", "expected"),
    [
        ("tana-k-'m", "eat-TR-3", [("tana", "eat"), ("k", "TR"), ("'m", "3")]),
        ("[tu mar]=ke", "[two man]=ADD", [("tu", "two"), ("mar", "man"), ("ke", "ADD")]),
        ("a--b -ti na-", "A--B -PST NEG-", [("a", "A"), ("b", "B"), ("ti", "PST"), ("na", "NEG")]),
        ('"ma-ku-ta!"', "NEG-go-IMP", [("ma", "NEG"), ("ku", "go"), ("ta", "IMP")]),
        ("ma-ku", '"NEG-go,"', [("ma", "NEG"), ("ku", "go")]),
        ("« ma , ku", "NEG go . »", [("ma", "NEG"), ("ku", "go")]),
        ("xol xal", "*** ???", [("xol", None), ("xal", None)]),
        ("xol-a xal", "*** dog", [("xol", None), ("a", None), ("xal", "dog")]),
        ("inu-ga", "dog-", [("inu", "dog"), ("ga", None)]),
        ("xol xal", "? dog", [("xol", "?"), ("xal", "dog")]),
        ("xol-a hmm", "go-! …", [("xol", "go"), ("a", "!"), ("hmm", "…")]),
        ("hmm , xol", "[...] _", [("hmm", "[...]"), ("xol", None)]),
        ("a / b c", "A PAUSE B /", [("a", "A"), ("/", "PAUSE"), ("b", "B"), ("c", "/")]),
        ("*xol", "***", [("xol", None)]),
    ],
)
def test_irregular_lines_align(morphemes, glosses, expected):
    assert parse_gloss_pairs(morphemes, glosses) == expected


@pytest.mark.parametrize(
    ("morphemes", "glosses", "problem"),
    [
        ("a b c d", "A B C D E", "4 words but 5 on the gloss line"),
        ("inu-ga", "dog", "'inu-ga' has 2 morphemes but 'dog' has 1 gloss"),
        ("a b c!", "A B !", "3 words but 2 on the gloss line"),
        ("a b", "[...]", "2 words but 0 on the gloss line"),
        (" ", None, "no text and no morphemes"),
        ("a " * 10_001, None, "a line is over the limit of 20,000 characters"),
    ],
    ids=["words", "morphemes", "repeated mark", "lone mark", "empty", "long"],
)
def test_misaligned_lines_are_reported_and_not_truncated(morphemes, glosses, problem):
    record = IGT(morphemes=morphemes, glosses=glosses)
    assert record.problem == problem
    assert (record.morphemes, record.glosses) == (morphemes, glosses)


def test_word_glosses_without_a_morpheme_line():
    words = IGT(text="inuga hoe-ta", glosses="dog-NOM bark-PST").words
    assert [[morpheme.gloss for morpheme in word.morphemes] for word in words] == [
        ["dog:NOM"],
        ["bark", "PST"],
    ]


def test_record_requires_text_or_morphemes_as_a_string():
    with pytest.raises(IGTError, match="text= or morphemes="):
        IGT(translation="a dog")
    with pytest.raises(IGTError, match="morphemes= takes a string, not list"):
        IGT(morphemes=["inu"])


def test_a_record_prints_as_columns():
    record = IGT(morphemes="e\u0301-ga 犬 a", glosses="dog-NOM x go", translation="Hi")
    assert str(record) == "e\u0301-ga     犬  a\ndog-NOM  x   go\n‘Hi’"


random_lines = st.text(f"ab'A1 .,[]()<>‹›*?_\"{SEPARATORS}", max_size=14)


@given(random_lines, random_lines, random_lines, random_lines)
@example("<~<", "1-1", "", "1")
def test_random_lines_parse_or_have_a_problem(morphemes, glosses, auto_morphemes, auto_glosses):
    record = IGT(
        morphemes=morphemes,
        glosses=glosses,
        auto_morphemes=auto_morphemes,
        auto_glosses=auto_glosses,
    )
    if record.problem is None:
        assert [word.form for word in record.words] == morphemes.split()
        assert all(word.morphemes for word in record.words)
        assert all(morpheme.form for word in record.words for morpheme in word.morphemes)
        assert record.without_guesses().problem is None


@given(random_lines.filter(str.strip))
def test_glosses_inserted_into_a_random_word_round_trip(morphemes):
    words = [word for word in IGT(morphemes=morphemes).words if not word.punctuation]
    for word in words:
        glosses = [f"G{index}" for index in range(len(word.morphemes))]
        assert [
            gloss for _, gloss in parse_gloss_pairs(word.form, word.with_glosses(glosses))
        ] == glosses
