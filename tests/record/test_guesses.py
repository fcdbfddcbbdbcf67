"""`gloss` fills missing glosses, and never treats a manual edit as a guess."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.record.status import AnnotationStatus
from support.paths import FIXTURES

SAFETY_FIXTURES = FIXTURES / "safety"
SUFFIXES = [".txt", ".sfm", ".csv", ".jsonl", ".flextext", ".eaf", ".xml"]
YAK_RECORD = IGT(morphemes="zürafa-lar gel-di", translation="The yaks came.")
parametrize_refresh = pytest.mark.parametrize(
    "options", [(), ("--refresh",)], ids=["fill", "refresh"]
)


@pytest.fixture
def gloss(cli, model_dir, tmp_path):
    """Gloss a file in place, or a copy of a fixture, and return its records."""

    def run(path, *options):
        if isinstance(path, str):
            path = Path(shutil.copy(SAFETY_FIXTURES / path, tmp_path))
        code, _, messages = cli("gloss", model_dir, path, "--output", path, *options)
        assert code == 0, messages
        return list(read(path))

    return run


def get_manual_glosses(record):
    return [
        morpheme.gloss
        for word in record.words
        for morpheme in word.morphemes
        if morpheme.gloss and not morpheme.guessed
    ]


def replace_in_file(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_refresh_replaces_a_guess(gloss, tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    lines = {"morphemes": "çocuk-lar ge-ldi", "glosses": "tot-*** a-B"}
    stale = IGT(
        text="Çocuklar geldi", **lines, **{f"auto_{name}": line for name, line in lines.items()}
    )
    write(path, [stale])
    (filled,) = gloss(path)
    assert (filled.morphemes, filled.glosses, get_manual_glosses(filled)) == (
        stale.morphemes,
        "tot-PL a-B",
        [],
    )
    original_bytes = path.read_bytes()
    gloss(path)
    assert path.read_bytes() == original_bytes
    (refreshed,) = gloss(path, "--refresh")
    assert (refreshed.morphemes, refreshed.glosses) == ("çocuk-lar gel-di", "child-PL come-PST")


def test_retained_guess_gets_the_current_models_confidence(nlp):
    record = IGT(morphemes="çocuk-lar", glosses="tot-PL", auto_glosses="tot-PL")
    stem, plural = nlp(nlp.make_doc(record, refresh=False))
    assert (stem._.gloss, stem._.origin, stem._.confidence) == ("tot", "earlier guess", 0)
    assert stem._.alternatives[0][0] == "child"
    assert plural._.confidence > 0.5


@parametrize_refresh
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_swapped_guesses_become_manual(gloss, tmp_path, suffix, options):
    path = tmp_path / f"in{suffix}"
    write(path, read(SAFETY_FIXTURES / "swapped-guesses.txt"))
    expected = [["yak", "elk"], ["yak", "elk"], ["dog", "cat"], ["giraffe", "yak", "llama"]]
    assert list(map(get_manual_glosses, gloss(path, *options))) == expected


def test_unverified_guesses_are_replaced_only_by_refresh(gloss, nlp):
    (record,) = read(SAFETY_FIXTURES / "find-and-replace.txt")
    assert nlp(record)._.igt == record
    assert not get_manual_glosses(record)
    assert gloss("find-and-replace.txt") == [record]
    assert gloss("find-and-replace.txt", "--refresh")[0].glosses == "yak-PL come-PST"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_find_and_replace_is_an_edit_although_it_changes_the_marker(gloss, nlp, tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    write(path, [nlp(YAK_RECORD)._.igt])
    path.write_text(re.sub(r"\byak\b", "giraffe", path.read_text("utf-8")), "utf-8")
    for record in nlp(next(read(path)))._.igt, *gloss(path, "--refresh"):
        assert (record.glosses, get_manual_glosses(record)) == ("giraffe-PL come-PST", ["giraffe"])


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".jsonl", ".eaf"])
def test_find_and_replace_on_a_segmentation_is_an_edit(gloss, nlp, tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    write(path, [nlp(IGT(text="Çocuklar geldi."))._.igt])
    # ELAN stores each morph in a separate annotation.
    edits = {">gel<": ">geld<", ">-di<": ">-i<", "gel -di": "geld -i"}
    for old, new in edits.items() if suffix == ".eaf" else [("gel-di", "geld-i")]:
        replace_in_file(path, old, new)
    (record,) = gloss(path, "--refresh")
    assert record.morphemes == "çocuk-lar geld-i"
    assert not get_manual_glosses(record)
    assert [word.guessed for word in record.words] == [True, False]


def test_gloss_edited_in_flex_xml_makes_its_segmentation_manual(gloss, nlp, tmp_path):
    path = tmp_path / "in.flextext"
    write(path, [nlp(IGT(text="Çocuklar geldi."))._.igt])
    replace_in_file(path, ">child<", ">kid<")
    assert get_manual_glosses(*gloss(path, "--refresh")) == ["kid"]
    first, second = etree.parse(path).iter("morphemes")
    assert first.get("analysisStatus") is None
    assert second.get("analysisStatus")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_checksums_make_glosses_ambiguous(gloss, tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    write(path, [IGT(morphemes="ev", glosses="hut", auto_glosses="hut")])
    path.write_text(re.sub(r"#\d{4}", "#", path.read_text("utf-8")), "utf-8")
    (record,) = gloss(path, "--refresh")
    assert record.glosses == "hut"
    assert not get_manual_glosses(record)


def test_duplicating_a_guessed_word_makes_both_copies_ambiguous(gloss, tmp_path):
    path = tmp_path / "in.txt"
    write(path, [IGT(morphemes="ev su", glosses="hut ale", auto_glosses="hut ale")])
    replace_in_file(path, "\\m ev su\n\\g hut", "\\m ev ev su\n\\g hut hut")
    for _ in range(2):
        (record,) = gloss(path, "--refresh")
        assert record.glosses == "hut hut water"
        assert not get_manual_glosses(record)


def test_shifted_guesses_without_checksums_are_ambiguous():
    record = IGT(morphemes="b c d", glosses="B C own", auto_glosses="A B C")
    statuses = [word.morphemes[0].status for word in record.words]
    assert statuses == [
        AnnotationStatus.AMBIGUOUS,
        AnnotationStatus.AMBIGUOUS,
        AnnotationStatus.MANUAL,
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("\\auto hut ale hut\n", "", ["hut", "ale", "hut"]),
        ("\\auto hut ale hut", "\\auto hut ale ***", [None, None, "hut"]),
        ("\\auto hut ale hut", "\\auto hut hut", [None, "ale", None]),
    ],
)
def test_removing_a_guess_from_its_marker_approves_it(tmp_path, old, new, expected):
    path = tmp_path / "in.txt"
    write(path, [IGT(morphemes="ev su ev", glosses="hut ale hut", auto_glosses="hut ale hut")])
    replace_in_file(path, old, new)
    morphemes = [word.morphemes[0] for word in next(read(path)).words]
    assert [None if morpheme.guessed else morpheme.gloss for morpheme in morphemes] == expected


def test_markers_set_with_replace_identify_guesses(nlp):
    record = replace(nlp(YAK_RECORD)._.igt, glosses="a-B c-D", auto_glosses="a-B c-D")
    assert not get_manual_glosses(record)
    assert nlp(record)._.igt.glosses == "yak-PL come-PST"


@parametrize_refresh
@pytest.mark.parametrize(
    "name", ["elan-person-gloss-overwritten.eaf", "toolbox-person-gloss-overwritten.sfm"]
)
def test_glosses_stay_aligned_with_their_cells(gloss, tmp_path, name, options):
    (record,) = gloss(name, *options)
    for suffix in SUFFIXES:
        write(tmp_path / f"out{suffix}", [record])
        morphemes = [word.morphemes[0] for word in next(read(tmp_path / f"out{suffix}")).words]
        actual = {
            morpheme.form: None if morpheme.guessed else morpheme.gloss for morpheme in morphemes
        }
        assert actual == {"bolo": "dog", "/": "PAUSE", "tami": None, "zenu": "aunt", "keru": "/"}


@parametrize_refresh
def test_manual_punctuation_gloss_is_preserved(gloss, options):
    glosses = [record.glosses for record in gloss("punctuation-as-gloss.txt", *options)]
    assert glosses == ["come-PST ?", "come-PST-!", "[...]", "come-…"]


@pytest.mark.parametrize("placeholder", ["***", "???", "?", "_"])
def test_a_placeholder_is_filled(nlp, placeholder):
    assert nlp(
        replace(YAK_RECORD, glosses=f"{placeholder}-PL come-{placeholder}")
    )._.igt.glosses == ("yak-PL come-PST")


def test_question_mark_is_a_gloss_if_the_corpus_has_question_markers(trained_on):
    question = IGT(morphemes="gel-di mu", glosses="come-PST ?", translation="Did she come?")
    unknown = IGT(morphemes="xol gel-di", glosses="? come-PST", translation="It came.")
    model = trained_on([question, unknown])
    guessed = model(IGT(morphemes="gel-di mu"))._.igt
    assert guessed.glosses == "come-PST ?"
    assert not get_manual_glosses(guessed)
    assert model(replace(question, glosses="come-? ?"))._.igt.glosses == "come-? ?"
    assert model(IGT(morphemes="xol"))[0]._.origin != "seen in training"


def test_guesses_next_to_a_clause_boundary_keep_their_status_in_csv(cli, model_dir, tmp_path):
    cli(
        "gloss",
        model_dir,
        SAFETY_FIXTURES / "placeholders-then-csv.txt",
        "-o",
        tmp_path / "out.csv",
    )
    (record,) = read(tmp_path / "out.csv")
    assert (record.glosses, get_manual_glosses(record)) == ("# cat-PL come-PST", ["PL", "come"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_training_ignores_fully_guessed_records(cli, model_dir, trained_on, tmp_path, suffix):
    path = tmp_path / f"guesses{suffix}"
    write(path, read(SAFETY_FIXTURES / "guesses-only.flextext"))
    corpus = [IGT(text="Inuga hoeta.", morphemes="inu-ga hoe-ta", glosses="dog-NOM bark-PST")]
    assert trained_on([*corpus, *read(path)]).to_bytes() == trained_on(corpus).to_bytes()
    code, _, messages = cli("teach", model_dir, path, "-o", tmp_path / "taught")
    assert code == 1
    assert "nothing to teach" in messages


def test_training_ignores_guessed_words_in_a_manual_record(trained_on):
    def serialize_trained_model(form, gloss):
        markers = {"auto_morphemes": f"*** {form}", "auto_glosses": f"***-*** {gloss}"}
        lines = {"morphemes": f"inu-ga {form}", "glosses": f"dog-NOM {gloss}"}
        return trained_on([IGT(text="inuga hoeta", **lines, **markers)]).to_bytes()

    assert serialize_trained_model("hoe-ta", "bark-PST") == serialize_trained_model(
        "h-oe-ta", "a-B-C"
    )


def test_guess_by_flex_is_preserved_or_replaced_entirely(gloss, nlp, tmp_path):
    name = "flex-own-guess.flextext"
    (record,) = gloss(name)
    assert (tmp_path / name).read_bytes() == (SAFETY_FIXTURES / name).read_bytes()
    assert nlp(record)._.igt == record
    (record,) = gloss(name, "--refresh")
    word = etree.parse(tmp_path / name).find(".//word")
    assert word.get("guid")
    assert not get_manual_glosses(record)
    assert word.xpath(".//@analysisStatus") == ["guess"]
    marker_types = {"auto-crc", "auto-details-crc", "new-entry"}
    assert {item.get("type") for item in word.iter("item")} == {"txt", "gls", *marker_types}
    assert not word.xpath("item[@type='gls'] | .//item[@lang='es']")


def test_manually_glossed_flex_word_gets_no_guessed_morphemes(gloss, tmp_path):
    path = tmp_path / "in.flextext"
    write(path, [IGT(text="evde", glosses="a.la.casa"), IGT(morphemes="ev", glosses="house")])
    replace_in_file(path, 'lang="en">a.la.casa', 'lang="es">a.la.casa')
    gloss(path, "--gloss-tier", "en")
    word = etree.parse(path).find(".//word")
    assert word.find("morphemes") is None
    assert word.xpath("item[@lang='en']/@analysisStatus")


def test_filling_a_real_flex_export_unlinks_no_word(cli, model_dir, real_data, tmp_path):
    path = real_data / "formats/flextext/moeller-lezgi/FLExTxtExport2.xml"
    assert cli("gloss", model_dir, path, "-o", tmp_path / "out.xml")[0] == 0
    pairs = zip(
        *(
            etree.parse(xml_path).iterfind(".//words/word")
            for xml_path in (path, tmp_path / "out.xml")
        ),
        strict=True,
    )
    analysed = [new for old, new in pairs if old.xpath("morphemes/morph/item[normalize-space()]")]
    assert sum(bool(word.xpath(".//@analysisStatus")) for word in analysed) >= 144
    assert not [word for word in analysed if word.xpath("morphemes/@analysisStatus")]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".spacy"])
def test_misaligned_record_stays_misaligned_in_every_format(tmp_path, suffix):
    (misaligned,) = read(SAFETY_FIXTURES / "text-misaligned-then-converted.txt")
    plain_words = replace(misaligned, glosses="dog wolf-down")
    broken = IGT(morphemes="a b", glosses="A B", fault="the columns do not line up")
    shifted = IGT(morphemes="av, men hon", glosses="off , she")
    for record in misaligned, plain_words, broken, shifted:
        write(tmp_path / f"out{suffix}", [record], force=True)
        (reloaded,) = read(tmp_path / f"out{suffix}")
        assert reloaded.problem
        assert (reloaded.morphemes, reloaded.glosses) == (
            record.morphemes,
            record.glosses,
        )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_equal_to_the_morpheme_line_round_trips(tmp_path, suffix):
    write(tmp_path / f"out{suffix}", read(SAFETY_FIXTURES / "text-equals-morphemes.txt"))
    assert list(read(tmp_path / f"out{suffix}")) == list(
        read(SAFETY_FIXTURES / "text-equals-morphemes.txt")
    )


@pytest.mark.parametrize("suffix", [".flextext", ".eaf", ".xml"])
def test_control_character_does_not_abort_conversion_to_xml(cli, tmp_path, suffix):
    code, _, messages = cli(
        "convert", SAFETY_FIXTURES / "manual-line-break.txt", tmp_path / f"out{suffix}"
    )
    assert code == 0
    assert f"U+000B at {SAFETY_FIXTURES / 'manual-line-break.txt'}:1" in messages
    assert [record.translation for record in read(tmp_path / f"out{suffix}")] == [
        "The cat came.",
        "Water.",
    ]


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("out.eaf", IGT(text="1984")),  # A tier of only numbers is detected as labels.
        ("out.txt", IGT(morphemes="a b", glosses="X .", by_column=True)),
        ("out.jsonl", IGT(morphemes="a b", glosses="X .", by_column=True)),
    ],
)
def test_write_raises_if_a_record_would_not_round_trip(tmp_path, name, record):
    (tmp_path / name).write_text("old")
    with pytest.raises(IGTError, match=f"{name} was not written.*{re.escape(record.place)}"):
        write(tmp_path / name, [record])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_misaligned_cells_are_reported_even_if_their_totals_match(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("Primary_Text,Analyzed_Word,Gloss\nabc,a-b\t=c,X\t=Y-Z\n")
    assert "'X' does not fit 'a-b'" in next(read(path)).problem


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_dash_in_a_cell_is_a_missing_gloss_in_every_format(tmp_path, suffix):
    path = tmp_path / "in.csv"
    path.write_text("Primary_Text,Analyzed_Word,Gloss\nev su,ev\tsu,hut\t-\n")
    write(tmp_path / f"out{suffix}", read(path))
    assert [record.glosses for record in read(tmp_path / f"out{suffix}")] == ["hut ***"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_consecutive_separators_round_trip(tmp_path, suffix):
    write(tmp_path / f"out{suffix}", [IGT(morphemes="ta~-ka ev-de", glosses="look-DISTR hut-LOC")])
    assert [get_manual_glosses(record) for record in read(tmp_path / f"out{suffix}")] == [
        ["look", "DISTR", "hut", "LOC"]
    ]
