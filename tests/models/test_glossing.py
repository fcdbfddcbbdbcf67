"""Glossing records that are already segmented."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.matcher import Matcher

from spacy_igt import IGT, read, write
from support.examples import get_example_count

GARDEN_RECORD = IGT(
    morphemes="çocuk-lar bahçe-de oyna-uyor", translation="The children play in the garden."
)
EDGE_CASE_LINES = [
    ("tana-k-'m", "eat-TR-3"),
    ("sobi", "this.morning"),
    ("saba sebe sibi subu", "come_out be:PST father\\PL 1SG>2SG"),
    ("ku<r>al", "big<PL>"),
    ("mi‹n›at", "small‹DU›"),
    ("bar~bar-im", "red~ATT-PL"),
    ("ta~ka", "stone"),
    ("[tu mar]=ke", "[two man]=ADD"),
    ("nesa nisa", "(boy)friend.PL [F.SG]pour(PFV)"),
    ("a--b -ti na-", "A--B -PST NEG-"),
    ("mu-Ø mu-∅ mu-0", "go-3SG go-3SG go-3SG"),
    ('"ma-ku-ta!"', "NEG-go-IMP"),
    ("badr bidr budr", "ᴄᴏᴍ.ᴘʟ 1sg.abs $3sg"),
    ("café Sora", "coffee sky"),
]


@pytest.fixture(scope="module")
def edge_case_nlp(trained_on):
    records = [IGT(morphemes=line, glosses=glosses) for line, glosses in EDGE_CASE_LINES]
    return trained_on([*records, IGT(morphemes="xol xal sobi", glosses="*** ??? this.morning")])


def test_a_sentence_is_glossed_and_marked_as_a_guess(nlp):
    doc = nlp(GARDEN_RECORD)
    assert [token.text for token in doc] == ["çocuk", "-lar", "bahçe", "-de", "oyna", "-uyor"]
    assert doc.text == GARDEN_RECORD.morphemes
    assert doc._.igt.glosses == doc._.igt.auto_glosses == "child-PL garden-LOC play-PROG"
    assert [token._.gloss for token in doc] == ["child", "PL", "garden", "LOC", "play", "PROG"]
    assert {token._.origin for token in doc} == {"seen in training"}
    assert doc._.igt.without_guesses() == GARDEN_RECORD


def test_the_translation_is_a_parsed_doc(nlp):
    translation = nlp(GARDEN_RECORD)._.translation
    assert translation.text == GARDEN_RECORD.translation
    children = translation[1]
    assert (children.lemma_, children.pos_, children.dep_) == ("child", "NOUN", "nsubj")
    assert (children.head.text, str(children.morph)) == ("play", "Number=Plur")


def test_a_record_without_a_translation_is_glossed(nlp):
    doc = nlp(IGT(morphemes="çocuk-lar"))
    assert (doc._.igt.glosses, doc._.translation) == ("child-PL", None)


def test_an_unseen_stem_is_glossed_from_the_translation(nlp):
    doc = nlp(IGT(morphemes="anne-m kiraz getir-di", translation="My mother brought cherries."))
    assert (doc[2]._.gloss, doc[2]._.origin) == ("cherry", "translation")
    probabilities = [
        doc[2]._.confidence,
        *(probability for _, probability in doc[2]._.alternatives),
    ]
    assert len(probabilities) > 1
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1
    assert doc[2]._.confidence < doc[0]._.confidence


def test_an_unseen_name_is_copied(nlp):
    doc = nlp(IGT(morphemes="Kwame gel-di", translation="Kwame came."))
    assert (doc[0]._.gloss, doc[0]._.origin) == ("Kwame", "copied")


def test_two_unknown_stems_are_not_assigned_the_same_translation_word(nlp):
    doc = nlp(IGT(morphemes="zürafa penguen gör-dü", translation="The giraffe saw it."))
    assert [token._.gloss for token in doc].count("giraffe") == 1


@pytest.mark.parametrize(
    ("translation", "gloss"), [("They swim.", "swim"), ("A hundred.", "hundred")]
)
def test_the_translation_disambiguates_homonyms(nlp, translation, gloss):
    assert nlp(IGT(morphemes="yüz", translation=translation))._.igt.glosses == gloss


def test_manual_glosses_are_preserved(nlp):
    doc = nlp(replace(GARDEN_RECORD, glosses="kid-***  ???  Frolic-IPFV"))
    assert doc._.igt.glosses == "kid-PL  garden-LOC  Frolic-IPFV"
    assert doc._.igt.auto_glosses == "***-PL  garden-LOC  ***-***"
    assert (doc[0]._.origin, doc[0]._.confidence) == ("given by a person", 1)
    assert doc[0]._.alternatives == []


@pytest.mark.parametrize("manual_gloss", ["1SG>2SG", "<place>", "go~PL"])
def test_a_guess_after_a_manual_gloss_with_an_ambiguous_separator_stays_a_guess(nlp, manual_gloss):
    (word,) = nlp(IGT(morphemes="ev-de", glosses=f"{manual_gloss}-***"))._.igt.words
    assert [(morpheme.gloss, morpheme.guessed) for morpheme in word.morphemes] == [
        (manual_gloss, False),
        ("LOC", True),
    ]


def test_a_fully_glossed_record_is_unchanged(nlp):
    record = replace(GARDEN_RECORD, glosses="a-B  c-D e-F", pos="N-X N-X V-X")
    assert nlp(record)._.igt == record


def test_a_manual_gloss_conditions_adjacent_predictions(trained_on):
    stems = [onset + vowel + coda for onset in "bdfgklmnp" for vowel in "aeiou" for coda in "lmns"]
    model = trained_on(
        [IGT(morphemes=f"{stem} ra-ti", glosses="x walk-PST") for stem in stems[::2]]
        + [IGT(morphemes=f"{stem} ra-ti", glosses="x road-LOC") for stem in stems[1::2]]
    )
    for partial_gloss, expected in (("walk-***", "walk-PST"), ("road-***", "road-LOC")):
        glossed = model(IGT(morphemes="zu ra-ti", glosses=f"x {partial_gloss}"))._.igt
        assert glossed.glosses == f"x {expected}"


def test_a_manual_gloss_propagates_to_the_same_unknown_morpheme(nlp):
    record = IGT(morphemes="zürafa zürafa-lar", glosses="okapi ***")
    assert nlp(record)[1]._.gloss == "okapi"


def test_guesses_are_refreshed_and_edits_are_preserved(nlp):
    stale = replace(GARDEN_RECORD, glosses="kid-X yard-Y run-Z", auto_glosses="old-X yard-Y run-Z")
    refreshed = nlp(stale)._.igt
    assert refreshed.glosses == "kid-PL garden-LOC play-PROG"
    assert nlp(refreshed)._.igt == refreshed


def test_guesses_are_recognised_after_a_manual_word_insertion():
    record = IGT(morphemes="x a b-c d-e", glosses="X A B-C D-new", auto_glosses="A B-C D-E")
    assert record.without_guesses().glosses == "X *** ***-*** ***-new"


def test_guesses_misaligned_with_an_edited_morpheme_line_are_refreshed(nlp):
    record = IGT(morphemes="çocuk-lar gel-di", glosses="kids", auto_glosses="kids")
    assert nlp(record)._.igt.glosses == "child-PL come-PST"


@pytest.mark.parametrize(
    "record",
    [
        IGT(morphemes="a b c d", glosses="A B C D E", translation="x"),
        IGT(morphemes="ev-de", glosses="home"),
        IGT(text=""),
        IGT(text="ev " * 10_000),
        IGT(text="evde", translation="home " * 10_000),
    ],
    ids=["words", "morphemes", "empty", "long", "long translation"],
)
def test_an_invalid_record_is_returned_unchanged_and_flagged(nlp, record):
    _, doc, after = nlp.pipe([GARDEN_RECORD, record, GARDEN_RECORD])
    assert doc._.igt == record
    assert doc._.igt.problem
    assert not any(token._.gloss for token in doc)
    assert doc._.words == []
    assert after._.igt.glosses == "child-PL garden-LOC play-PROG"


def test_string_input_is_parsed_as_morphemes_or_text_with_translation(nlp):
    assert nlp("çocuk-lar gel-di")._.igt.auto_morphemes is None
    record = nlp("Çocuklar geldi.\r\nThe children came.")._.igt
    assert (record.text, record.translation) == ("Çocuklar geldi.", "The children came.")
    assert (record.morphemes, record.glosses) == ("çocuk-lar gel-di", "child-PL come-PST")
    assert len(nlp("")) == 0


def test_matcher_finds_glosses(nlp):
    matcher = Matcher(nlp.vocab)
    matcher.add("locative", [[{}, {"TAG": "LOC"}]])
    assert [span.text for span in matcher(nlp(GARDEN_RECORD), as_spans=True)] == ["bahçe-de"]


@pytest.mark.parametrize(("morphemes", "glosses"), EDGE_CASE_LINES)
def test_edge_case_lines_round_trip_through_training_glossing_and_writing(
    edge_case_nlp, tmp_path, morphemes, glosses
):
    write(tmp_path / "out.txt", [edge_case_nlp(IGT(morphemes=morphemes))._.igt])
    (record,) = read(tmp_path / "out.txt")
    assert (record.morphemes, record.glosses) == (morphemes, glosses)


def test_infixes_and_empty_segments_are_tokenized(edge_case_nlp):
    doc = edge_case_nlp(IGT(morphemes="ku<r>al a--b"))
    assert [(token.text, token.tag_) for token in doc] == [
        ("kual", "big"),
        ("<r>", "PL"),
        ("a", "A"),
        ("-b", "B"),
    ]


def test_placeholders_are_never_learned_as_glosses(edge_case_nlp):
    for token in edge_case_nlp(IGT(morphemes="xol xal")):
        assert token._.origin != "seen in training"
        assert not {token._.gloss, *dict(token._.alternatives)} & {"***", "???"}


def test_case_and_unicode_normalization_are_ignored_in_lookup_and_preserved(edge_case_nlp):
    record = edge_case_nlp(IGT(morphemes="CAFE\u0301 sora"))._.igt
    assert (record.morphemes, record.glosses) == ("CAFE\u0301 sora", "coffee sky")


@pytest.mark.parametrize("glosses", ["dog , bark .", "dog bark"])
def test_punctuation_on_the_gloss_line_follows_the_corpus(trained_on, glosses):
    model = trained_on([IGT(morphemes="inu , hoe .", glosses=glosses)])
    assert model(IGT(morphemes="hoe , inu ."))._.igt.glosses.split() == [
        {"dog": "bark", "bark": "dog"}.get(word, word) for word in glosses.split()
    ]


FRAGMENTS = [
    "ev",
    "ku",
    "r",
    "Ø",
    "é",
    "1",
    "'",
    *[
        "",
        "-",
        "=",
        "~",
        "<",
        ">",
        "‹",
        "›",
        "[",
        "]",
        "(",
        ")",
        ".",
        ",",
        "?",
        "*",
        "_",
        '"',
        "#",
        "***",
    ],
]
lines = st.lists(st.sampled_from([*FRAGMENTS, " ", " ", " "]), max_size=10).map("".join)


@settings(max_examples=get_example_count(quick=200, full=400))
@given(st.none() | lines, st.none() | lines, st.none() | lines, lines)
def test_any_record_is_fully_glossed_or_unchanged(
    edge_case_nlp, text, morphemes, glosses, translation
):
    record = IGT(text=text or "", morphemes=morphemes, glosses=glosses, translation=translation)
    doc = edge_case_nlp(record)
    glossed = doc._.igt
    if record.problem:
        assert glossed == record
        return
    assert glossed.problem is None
    output_morphemes = [
        morpheme for word in glossed.words if not word.punctuation for morpheme in word.morphemes
    ]
    assert all(morpheme.gloss for morpheme in output_morphemes)
    manual_glosses = [
        morpheme.gloss for word in record.words for morpheme in word.morphemes if morpheme.gloss
    ]
    assert [
        morpheme.gloss for morpheme in output_morphemes if not morpheme.guessed
    ] == manual_glosses
    assert not record.is_segmented or glossed.morphemes == morphemes
    assert sum(len(word.span) for word in doc._.words) == len(doc)
    assert edge_case_nlp(glossed)._.igt == glossed


def test_a_gloss_with_an_angle_bracket_does_not_break_an_infix(trained_on):
    records = [
        IGT(morphemes="ta-r", glosses="eat-1SG>2SG"),
        IGT(morphemes="ku<m>al", glosses="big<PL>"),
    ]
    assert trained_on(records)(IGT(morphemes="ku<r>al"))._.igt.glosses == "big<1SG.2SG>"


def test_the_suffix_of_an_isolated_word_is_disambiguated_by_its_stem(nlp):
    # In the sample, -ler at the end of a sentence is nearly always a verb's 3PL.
    assert nlp(IGT(morphemes="ev-ler", translation="houses"))._.igt.glosses == "house-PL"
