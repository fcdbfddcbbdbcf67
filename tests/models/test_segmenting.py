"""Segmentation of raw text through `nlp(igt)`."""

from dataclasses import replace

import pytest

from spacy_igt import IGT, read
from support.paths import FIXTURES

STEMS = ["bala", "dimo", "fuka", "geno", "hilu", "kopa", "lume", "mira", "noku", "pesa"]


def make_corpus(*patterns):
    """Return a record for each stem and each (text, morphemes, glosses) template in `patterns`."""
    return [
        IGT(
            text=text.format(stem, Stem=stem.title()),
            morphemes=morphemes.format(stem, Stem=stem.title()),
            glosses=glosses.format(stem[::-1]),
        )
        for stem in STEMS
        for text, morphemes, glosses in patterns
    ]


def segment_text(model, text, translation=None):
    return model(IGT(text=text, translation=translation))._.igt.morphemes


def test_raw_text_gets_morphemes_and_glosses_marked_as_guesses(nlp):
    raw = IGT(text="Çocuklar gölde oynuyor.", translation="The children are playing in the lake.")
    doc = nlp(raw)
    record = doc._.igt
    assert record.morphemes == record.auto_morphemes == doc.text == "çocuk-lar göl-de oyna-uyor"
    assert record.glosses == "child-PL lake-LOC play-PROG"
    assert record.without_guesses() == raw
    assert [word.text for word in doc._.words] == raw.text.split()
    assert [word.span.text for word in doc._.words] == record.morphemes.split()
    assert [word.glosses for word in doc._.words] == record.glosses.split()


def test_spelling_rules_apply_to_unseen_words(nlp, sample):
    assert "kitabımız" not in (sample / "train.txt").read_text("utf-8").lower()
    assert segment_text(nlp, "Kitabımız nerede?", "Where is our book?").startswith("kitap-")


def test_name_that_ends_like_a_suffix_is_not_split(nlp):
    assert (
        segment_text(nlp, "Dün Belinda geldi.", "Belinda came yesterday.") == "dün Belinda gel-di"
    )


def test_word_confidence_and_alternatives_reflect_segmentation_uncertainty(nlp):
    known, unseen = nlp(IGT(text="Çocuklar zürafalarda"))._.words
    probabilities = [unseen.confidence, *(probability for _, probability in unseen.alternatives)]
    assert len(probabilities) > 1
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1.001
    assert unseen.morphemes not in dict(unseen.alternatives)
    assert all(token._.confidence <= unseen.confidence for token in unseen.span)
    assert known.confidence > unseen.confidence


def test_manual_morpheme_line_is_unchanged(nlp):
    doc = nlp(IGT(text="Çocuklar geldi.", morphemes="Çocuklar  g-eldi"))
    assert (doc._.igt.morphemes, doc._.igt.auto_morphemes) == ("Çocuklar  g-eldi", None)
    assert [(word.confidence, word.alternatives) for word in doc._.words] == [(1, [])] * 2


def test_guessed_words_are_resegmented_and_edited_words_are_retained(nlp):
    record = IGT(text="Çocuklar geldi.", morphemes="ço-cuklar g-eldi", auto_morphemes="x g-eldi")
    refreshed = nlp(record)._.igt
    assert (refreshed.morphemes, refreshed.auto_morphemes) == ("ço-cuklar gel-di", "*** gel-di")
    assert nlp(refreshed)._.igt == refreshed


def test_edited_text_is_resegmented(nlp):
    first = nlp(IGT(text="Çocuklar geldi."))._.igt
    assert nlp(replace(first, text="Annem evde değil."))._.igt.morphemes == "anne-m ev-de değil"


def test_a_word_with_an_edited_gloss_keeps_its_segmentation(nlp):
    record = IGT(
        text="geldi", morphemes="g-eldi", auto_morphemes="g-eldi", glosses="A-b", auto_glosses="X-b"
    )
    refreshed = nlp(record)._.igt
    assert refreshed.morphemes == "g-eldi"
    assert refreshed.glosses.startswith("A-")


def test_translation_disambiguates_segmentations(trained_on):
    records = make_corpus(
        ("{} tani", "{} tan-i", "{} sing-PST"), ("tani {}", "tani {}", "stone {}")
    )
    records += make_corpus(
        ("{} tani", "{} tani", "{} stone"), ("tani {}", "tan-i {}", "sing-PST {}")
    )
    model = trained_on(
        [
            replace(record, translation="we sing" if "sing" in record.glosses else "a stone")
            for record in records
        ]
    )
    assert segment_text(model, "tani", "they sing") == "tan-i"
    assert segment_text(model, "tani", "the stone") == "tani"


@pytest.mark.parametrize(
    ("morphemes", "glosses", "expected"),
    [
        ("{}-ka ne", "{}-PL be", "zuvi-ka ne"),
        ("{Stem}-ka, ne.", "{}-PL, be.", "Zuvi-ka, ne."),
        ("{}-ka , ne .", "{}-PL , be .", "zuvi-ka , ne ."),
        ("{}-ka ne-Ø", "{}-PL be-3SG", "zuvi-ka ne-Ø"),
        ("{}=ka ne", "{}=PL be", "zuvi=ka ne"),
    ],
)
def test_output_follows_the_corpus_orthography(trained_on, morphemes, glosses, expected):
    model = trained_on(
        make_corpus(("{Stem}ka, ne.", morphemes, glosses), ("{} to", "{} to", "{} go"))
    )
    assert segment_text(model, "Zuvika, ne.") == expected


def test_clitics_are_joined_fillers_dropped_and_covert_words_inserted(trained_on):
    model = trained_on(
        make_corpus(
            ("te a {} uhm", "te=a {}", "PREP=ART {}"),
            ("na {}", "ZERO na {}", "3SG.ZERO TAM {}"),
            ("{} ke", "{}=ke", "{}=ADD"),
        )
    )
    doc = model(IGT(text="na dimo uhm te a fuka ke"))
    assert doc._.igt.morphemes == "ZERO na dimo te=a fuka=ke"
    assert doc._.igt.glosses == "3SG.ZERO TAM omid PREP=ART akuf=ADD"
    assert [word.text for word in doc._.words][-2:] == ["te a", "fuka ke"]
    assert segment_text(model, "uhm") == "uhm"
    assert segment_text(model, "ke") == "ke"


def test_a_corpus_without_text_lines_trains_the_segmenter(trained_on):
    records = make_corpus(("", "{}-ka", "{}-PL"), ("", "{}-mi", "{}-LOC"))
    model = trained_on([replace(record, text=None) for record in records])
    assert segment_text(model, "balami zuvika") == "bala-mi zuvi-ka"


def test_a_corpus_of_word_glosses_trains(trained_on):
    model = trained_on([IGT(text="inuga hoeta", glosses="dog-NOM barked")])
    record = model(IGT(text="hoeta inuga"))._.igt
    assert (record.morphemes, record.glosses) == ("hoeta inuga", "barked dog:NOM")


def test_word_glosses_are_completed_without_a_morpheme_line(nlp):
    record = nlp(IGT(text="çocuklar ev", glosses="kid-PL ***"))._.igt
    assert (record.morphemes, record.glosses) == (None, "kid-PL house")


def test_overlong_word_is_not_segmented(nlp):
    assert segment_text(nlp, "evler" * 1000) == "evler" * 1000


def test_segmented_sentence_may_exceed_the_input_length_limit(nlp):
    record = nlp(IGT(text="evlerde " * 2500))._.igt
    assert record.problem is None
    assert record.glosses == " ".join(["house-PL-LOC"] * 2500)


def test_without_the_segmenter_each_word_is_one_morpheme(nlp):
    assert nlp(IGT(text="ev çocuk"), disable=["igt_segmenter"])._.igt.glosses == "house child"


@pytest.fixture(scope="module")
def reduplication_model(trained_on):
    return trained_on(list(read(FIXTURES / "letters" / "marks-train.txt")), "en_core_web_md")


@pytest.mark.parametrize(
    ("index", "morphemes", "glosses"),
    [
        (0, "to~toga nari-ti", "DISTR~egg see-PST"),
        (1, "vi~viko poku-ti", "DISTR~rope eat-PST"),
        (8, "pira nu_fa nari-ti", "bird obviously see-PST"),
    ],
)
def test_unseen_reduplicants_and_attested_compounds_are_recognized(
    reduplication_model, index, morphemes, glosses
):
    record = reduplication_model(list(read(FIXTURES / "letters" / "marks-new.txt"))[index])._.igt
    assert (record.morphemes, record.glosses) == (morphemes, glosses)


def test_corrections_determine_whether_a_compound_is_joined(trained_on):
    model = trained_on(make_corpus(("{} u hka", "{} u hka", "{} bird crow")))
    joined = IGT(text="bala u hka ne", morphemes="bala u-hka ne", glosses="x bird-crow too")
    model.teach(joined)
    assert segment_text(model, "dimo u hka") == "dimo u-hka"
    assert segment_text(model, joined.text) == joined.morphemes
    model.teach(make_corpus(("{} u hka", "{} u hka", "{} bird crow"))[:2])
    assert segment_text(model, "noku u hka") == "noku u hka"


def test_quotes_and_bracketed_words_are_omitted_as_in_the_corpus(trained_on):
    model = trained_on(make_corpus(("``{0}ta'' [{0}x said]", "{}-ta", "{}-PST")))
    assert segment_text(model, "``mirata'' [laughs loudly] ``nokuta''") == "mira-ta noku-ta"


def test_unseen_name_gets_the_corpus_gloss_for_names(trained_on):
    model = trained_on(make_corpus(("{} {Stem}ix", "{} {Stem}ix", "{} PN")))
    assert model(IGT(morphemes="bala Wuzu"))._.igt.glosses == "alab PN"
