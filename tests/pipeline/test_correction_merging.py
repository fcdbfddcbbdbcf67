"""document.correct keeps what a correction does not state, also when threads call it."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.record.details import Details, Item, MorphemeDetails, WordDetails, get_word_details

TEXT, MORPHEMES, GLOSSES = "Kirpi eve geldi.", "kirpi ev-e gel-di", "yak house-DAT come-PST"
ORIGINAL = IGT(
    text=TEXT, morphemes=MORPHEMES, glosses=GLOSSES, pos="N N V", translation="It came home."
)
CORRECTION = IGT(text=TEXT, morphemes=MORPHEMES, glosses="hedgehog *** ***")
CORRECTED_GLOSSES = "hedgehog house-DAT come-PST"


def apply_correction(nlp, original, correction):
    document = nlp.document([original])
    document.correct(0, correction)
    return document.records[0]


@pytest.mark.parametrize(
    ("stated", "expected_changes"),
    [
        (CORRECTION.to_dict(), {"glosses": CORRECTED_GLOSSES}),
        ({"morphemes": MORPHEMES}, {}),
        ({"text": TEXT, "translation": "It arrived."}, {"translation": "It arrived."}),
        ({"text": TEXT, "glosses": CORRECTED_GLOSSES}, {"glosses": CORRECTED_GLOSSES}),
        ({"text": TEXT, "pos": "PROPN *** ***"}, {"pos": "PROPN N V"}),
        ({"text": TEXT, "pos": "", "translation": ""}, {"pos": "", "translation": ""}),
        ({"morphemes": MORPHEMES, "glosses": ""}, {"glosses": ""}),
        (
            {"morphemes": MORPHEMES, "glosses": "??? *** ***"},
            {"glosses": "??? house-DAT come-PST"},
        ),
        (
            {"morphemes": "kirpi ev-e gel-d-i"},
            {"morphemes": "kirpi ev-e gel-d-i", "glosses": "yak house-DAT come-PST-***"},
        ),
        (
            {"text": "Eve kirpi geldi."},
            {
                "text": "Eve kirpi geldi.",
                "morphemes": "ev-e kirpi gel-di",
                "glosses": "house-DAT yak come-PST",
            },
        ),
        (
            {"text": "Kirpi dün eve geldi.", "morphemes": "kirpi dün ev-e gel-di"},
            {
                "text": "Kirpi dün eve geldi.",
                "morphemes": "kirpi dün ev-e gel-di",
                "glosses": "yak *** house-DAT come-PST",
                "pos": "N *** N V",
            },
        ),
    ],
)
def test_unstated_fields_are_kept(nlp, stated, expected_changes):
    expected = replace(ORIGINAL, **expected_changes)
    assert apply_correction(nlp, ORIGINAL, IGT(**stated)) == expected


@pytest.mark.parametrize(
    ("morphemes", "expected"),
    [
        ("kirpi ev e gel-di", "n n case v-tense"),
        ("kirpi-ev-e gel-di", "n-n-case v-tense"),
        ("kirpi ev-e gel-di-∅", "n n-case v-tense-***"),
        ("kirpi ev-ya gel-di", "n n-case v-tense"),
        ("kirpi ev-e gel-DI", "n n-case v-tense"),
    ],
)
def test_morpheme_tags_follow_their_morphemes(nlp, caplog, morphemes, expected):
    original = replace(ORIGINAL, pos="n n-case v-tense")
    assert apply_correction(nlp, original, IGT(morphemes=morphemes)).pos == expected
    assert not caplog.text


def test_joined_words_keep_their_tags(nlp):
    merged = apply_correction(nlp, ORIGINAL, IGT(morphemes="kirpi ev-e-gel-di"))
    assert (merged.pos, merged.glosses) == ("N N.V", "yak house-DAT-come-PST")


def test_tags_that_fit_no_word_are_reported(nlp, caplog):
    merged = apply_correction(nlp, ORIGINAL, IGT(text="Kirpi uyuyor.", morphemes="kirpi uyu-yor"))
    assert merged.pos == "N ***"
    assert "pos values 'N', 'V'" in caplog.text


def test_glosses_that_fit_no_morpheme_are_reported(nlp, caplog):
    merged = apply_correction(nlp, ORIGINAL, IGT(morphemes="kirpi eve gel-di"))
    assert merged.glosses == "yak house come-PST"
    assert "glosses values 'DAT'" in caplog.text


def test_word_tags_survive_the_first_segmentation(nlp):
    merged = apply_correction(nlp, IGT(text=TEXT, pos="N N V", translation="Hi."), CORRECTION)
    assert merged == replace(CORRECTION, pos="N N V", translation="Hi.")


def test_guesses_neither_replace_manual_annotation_nor_become_manual(nlp):
    guessed = nlp(IGT(text=TEXT))._.igt
    assert apply_correction(nlp, ORIGINAL, guessed).without_guesses() == ORIGINAL
    merged = apply_correction(nlp, guessed, CORRECTION)
    assert merged.without_guesses().glosses == CORRECTION.glosses
    merged = apply_correction(nlp, guessed, IGT(text=TEXT, translation="Hi."))
    assert merged.without_guesses() == IGT(text=TEXT, translation="Hi.")


def test_a_misaligned_sentence_keeps_its_glosses(nlp):
    misaligned = replace(ORIGINAL, morphemes="kirpi eve gel-di")
    assert apply_correction(nlp, misaligned, IGT(morphemes=MORPHEMES)) == ORIGINAL
    with pytest.raises(IGTError, match="nothing was corrected"):
        apply_correction(nlp, misaligned, IGT(morphemes="kirpi"))


def test_details_of_unchanged_morphemes_are_kept(nlp):
    suffix = MorphemeDetails("suffix", (Item("cf", "tr", "-DI"),))
    details = Details.from_words(
        [(ORIGINAL.words[2], WordDetails((), (MorphemeDetails("root"), suffix)))]
    )
    correction = IGT(morphemes=MORPHEMES, glosses="*** *** arrive-***")
    merged = apply_correction(nlp, replace(ORIGINAL, details=details), correction)
    assert get_word_details(merged.words[2], merged.details).morphemes == (
        MorphemeDetails(),
        suffix,
    )


@pytest.mark.parametrize("suffix", [".txt", ".flextext", ".eaf", ".conllu", ".jsonl"])
@pytest.mark.parametrize("is_from_other_file", [False, True])
def test_writing_back_changes_only_the_corrected_gloss(nlp, tmp_path, suffix, is_from_other_file):
    path, output_path, correction = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}", CORRECTION
    write(path, [replace(ORIGINAL, id="7", speaker="Ayşe")])
    if is_from_other_file:
        write(tmp_path / "in.tsv", [CORRECTION])
        correction = replace(next(read(tmp_path / "in.tsv")), document=None, id=None)
    (original,) = read(path)
    document = nlp.document([original])
    document.correct(0, correction)
    write(output_path, document.records)
    (actual,) = read(output_path)
    assert actual.glosses.split() == original.glosses.replace("yak", "hedgehog").split()
    assert (actual.pos.split(), actual.translation) == (original.pos.split(), "It came home.")
    assert (actual.text, actual.id, actual.speaker) == (TEXT, original.id, original.speaker)


def test_a_record_from_the_same_file_replaces_the_sentence(nlp, tmp_path):
    write(tmp_path / "in.txt", [ORIGINAL])
    (original,) = read(tmp_path / "in.txt")
    cleared = replace(original, glosses=None, translation=None)
    assert apply_correction(nlp, original, cleared) == cleared


STEMS = [f"z{vowel}{consonant}pa" for vowel in "aeiou" for consonant in "bcdfgklm"]


@pytest.fixture
def run_in_threads():
    """Call a function on each index of STEMS in four threads, with frequent thread switches."""

    def run_function(function):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(function, range(len(STEMS))))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield run_function
    sys.setswitchinterval(interval)


def make_glossed_record(index):
    return IGT(morphemes=STEMS[index], glosses=f"thing{index}", translation=f"Number {index}.")


def test_concurrent_corrections_are_all_kept_and_undone(nlp, run_in_threads):
    records = [IGT(morphemes=stem) for stem in STEMS]
    document = nlp.document(records)

    def correct_and_read(index):
        document.correct(index, make_glossed_record(index))
        assert document[index]._.igt.glosses == f"thing{index}"

    run_in_threads(correct_and_read)
    assert list(document.records) == list(map(make_glossed_record, range(len(STEMS))))
    assert set(document.corrections.lexicon.glosses) == set(STEMS)
    run_in_threads(lambda _: document.undo())
    assert list(document.records) == records


def test_concurrent_teaching_and_lexicons_are_all_kept(trained_on, run_in_threads):
    model = trained_on([ORIGINAL])

    def teach_stem(index):
        if index % 2:
            model.teach(make_glossed_record(index))
        else:
            model.add_lexicon({STEMS[index]: f"thing{index}"})

    run_in_threads(teach_stem)
    actual = [model(IGT(morphemes=stem))._.igt.glosses for stem in STEMS]
    assert actual == [f"thing{index}" for index in range(len(STEMS))]
