import importlib
import json
import logging
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.cli.package import package
from spacy.cli.train import train as spacy_train
from spacy.util import load_config, load_model_from_config

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.papers.moeller_hulden.crf import compute_letter_window, extract_letter_features
from spacy_igt.papers.moeller_hulden.phrases import make_training_phrases
from spacy_igt.papers.moeller_hulden.scorer import score_labelled_positions
from spacy_igt.papers.moeller_hulden.tagging import LetterWord, make_bio_tags
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.record.grams import GramList
from spacy_igt.training import runs
from support.paths import ROOT

MODEL_CONFIG_KEY = "components.igt_segmenter.model"
STEMS = ["bal", "tir", "mop", "duk", "zev", "gof", "pix", "wum"]
# Every stem occurs in both classes, so only the part of speech disambiguates -an.
POS_TAGGED_RECORDS = [
    IGT(text=f"{stem}an", morphemes=f"{stem}-an", glosses=f"x-{gloss}", pos=pos)
    for stem in STEMS
    for gloss, pos in [("GEN", "n"), ("GEN", "n"), ("AOR", "v")]
]


def train_model(records, **settings):
    overrides = {f"{MODEL_CONFIG_KEY}.{name}": value for name, value in settings.items()}
    config = load_config(runs.resolve_config_path("moeller-hulden"), overrides)
    model = load_model_from_config(config, auto_fill=True)
    model.initialize(lambda: make_examples(model, records))
    return model


@pytest.fixture(scope="module", params=["crf", "pipeline"])
def model_directory(request, sample, tmp_path_factory):
    output = tmp_path_factory.mktemp(request.param)
    paths = {"paths.train": str(sample / "train.txt"), "paths.dev": str(sample / "dev.txt")}
    overrides = {**paths, f"{MODEL_CONFIG_KEY}.model": request.param}
    spacy_train(runs.resolve_config_path("moeller-hulden"), output, overrides=overrides)
    return output / "model-best"


@pytest.fixture(scope="module")
def model(model_directory):
    return spacy.load(model_directory)


def make_tag_line(text, morphemes, glosses):
    usable_record = IGT(text="ev", morphemes="ev", glosses="house")
    record = IGT(text=text, morphemes=morphemes, glosses=glosses)
    phrase, _ = make_training_phrases([record, usable_record], GramList())
    return " ".join(tag for word in phrase for tag in make_bio_tags(word))


@pytest.mark.parametrize(
    ("text", "morphemes", "glosses", "expected"),
    [
        # Section 4.1.
        ("авайди", "ава-й-ди", "be-PTP-SBST", "B-stem I-stem I-stem B-PTP B-SBST I-SBST"),
        ("«Evi».", "«ev-i».", "house-ACC", "B-stem I-stem B-ACC"),
        ("ağzı", "ağız-ı", "mouth-ACC", "B-stem I-stem I-stem B-ACC"),
        ("bende", "ben-de", "1SG-LOC", "B-stem I-stem I-stem B-LOC I-LOC"),
        ("ola", "o-la", "***-INS", "B-stem B-INS I-INS"),
        ("tame", "ta-me", "NEG-go", "B-NEG I-NEG B-stem I-stem"),
        ("su", "su-∅", "water-NOM", "B-stem I-stem"),
        # An affix without a gloss, one without letters, an infix, and another script.
        ("evi", "ev-i", "house-***", ""),
        ("evi", "evi-ya", "house-DAT", ""),
        ("kural", "ku<r>al", "big<PL>", ""),
        ("дома", "dom-a", "house-GEN", ""),
    ],
)
def test_morphemes_become_a_tag_on_each_written_letter(text, morphemes, glosses, expected):
    assert make_tag_line(text, morphemes, glosses) == expected


def test_the_window_and_the_features_are_those_of_section_3():
    record = IGT(morphemes="itim-ar-di-k", glosses="man-PL-OBL-AD")
    assert compute_letter_window(make_training_phrases([record], GramList())) == 3
    phrase = [LetterWord("za", "pro"), LetterWord("lagana", "v"), LetterWord("ya", "prt")]
    assert extract_letter_features(phrase, 1, window=2)[4] == {
        "bias": "",
        "letter": "n",
        "1 before": "a",
        "2 before": "ga",
        "1 after": "a",
        "letter from end": "1",
        "word from end": "2",
        "pos": "v",
        "previous pos": "pro",
        "next pos": "prt",
    }


def test_words_that_cannot_be_projected_are_counted(caplog):
    unprojectable = IGT(text="evi", morphemes="evi-ya", glosses="house-DAT")
    with caplog.at_level(logging.WARNING, "spacy_igt"):
        train_model([*POS_TAGGED_RECORDS, unprojectable])
    assert "1 of 25 words" in caplog.text
    with pytest.raises(IGTError, match="nothing to train on"):
        train_model([unprojectable])


def test_raw_text_is_segmented_and_its_affixes_are_glossed(model):
    doc = model(IGT(text="Çocuklar bahçede."))
    assert (doc._.igt.morphemes, doc._.igt.glosses) == ("çocuk-lar bahçe-de", "stem-PL stem-LOC")
    assert doc._.igt.without_guesses() == IGT(text="Çocuklar bahçede.")
    assert all(0.2 < morpheme._.confidence <= 1 for morpheme in doc)
    assert model.meta["performance"]["position_f"] > 0.7


def test_manual_morphemes_and_glosses_are_preserved(model):
    record = IGT(text="Çocuklar bahçede.", morphemes="çocukl-ar bahçe-de", glosses="kid-*** ***-IN")
    result = model(record)._.igt
    assert result.morphemes == record.morphemes
    assert result.glosses.startswith("kid-")
    assert result.glosses.endswith(" stem-IN")
    assert "***" not in result.glosses
    assert result.without_guesses() == record
    assert model("kitap-lar kalem=le")._.igt.glosses == "stem-PL stem=INS"


def test_only_words_without_manual_segmentation_are_segmented(model):
    mixed = IGT(
        morphemes="çocuklar , bahçede",
        glosses="*** , ***",
        auto_morphemes="*** , bahçede",
        wordforms=("çocuklar", ",", "bahçede"),
    )
    result = model(mixed)._.igt
    assert (result.morphemes, result.glosses) == ("çocuklar , bahçe-de", "stem , stem-LOC")
    assert model(result)._.igt == result


def test_separators_and_morphemes_without_letters_follow_the_corpus():
    records = [
        IGT(
            text=f"ni{stem}ga {stem}", morphemes=f"ni={stem}=ga {stem}-∅", glosses="NEG=x=TOP x-NOM"
        )
        for stem in STEMS
    ]
    model = train_model(records)
    assert model(IGT(text="nisutga"))._.igt.morphemes == "ni=sut=ga"
    assert model("sut-Ø")._.igt.glosses == "stem-NOM"


@settings(max_examples=60)
@given(st.text("evlrdaİ0é\u0301 -=~<>'.,[]*∅", max_size=24), st.booleans())
def test_any_line_is_glossed_or_passed_through(model, line, is_segmented):
    record = IGT(morphemes=line) if is_segmented else IGT(text=line)
    result = model(record)._.igt
    assert bool(result.problem) == bool(record.problem)
    if not record.problem:
        assert all(
            morph.gloss for word in result.words if not word.punctuation for morph in word.morphemes
        )
        assert result.text == record.text
        assert result.morphemes == line or not is_segmented


def test_an_overlong_word_is_one_stem(model):
    assert model(IGT(text="evlerde" * 2000))._.igt.glosses == "stem"


@pytest.mark.parametrize("name", ["crf", "pipeline"])
def test_parts_of_speech_are_used_where_the_input_has_them(name):
    model = train_model(POS_TAGGED_RECORDS, model=name)
    model.from_bytes(model.to_bytes())

    def predict_glosses(pos):
        return model(IGT(text="sutan , sutan", pos=pos))._.igt.glosses.split()

    assert predict_glosses("v n") == predict_glosses("V , N") == ["stem-AOR", "stem-GEN"]
    assert model(IGT(morphemes="sut-an", pos="v"))._.igt.glosses == "stem-AOR"
    assert predict_glosses("v ***")[0] == "stem-AOR"
    # No tags, tags from another set, or a line that does not fit: as if training had had none.
    untagged = train_model([replace(record, pos=None) for record in POS_TAGGED_RECORDS], model=name)
    expected = untagged(IGT(text="sutan , sutan"))._.igt.evidence
    for pos in (None, "VERB NOUN", "v"):
        assert model(IGT(text="sutan , sutan", pos=pos))._.igt.evidence == expected


def test_the_command_trains_a_model_that_glosses_files_and_is_scored(cli, sample, tmp_path):
    write(tmp_path / "tagged.txt", POS_TAGGED_RECORDS)
    write(tmp_path / "new.txt", [IGT(text="sutan", pos="v")])
    output_directory, scores = tmp_path / "model", tmp_path / "scores.json"
    assert (
        cli("train", tmp_path / "tagged.txt", "-o", output_directory, "--config", "moeller-hulden")[
            0
        ]
        == 0
    )
    assert cli("gloss", output_directory, tmp_path / "new.txt", "-o", tmp_path / "out.txt")[0] == 0
    assert [record.glosses for record in read(tmp_path / "out.txt")] == ["stem-AOR"]
    assert (
        cli("evaluate", output_directory, tmp_path / "tagged.txt", "--unsegmented", "-o", scores)[0]
        == 0
    )
    # Scoring withholds the POS line, so each -an gets its more frequent gloss.
    assert json.loads(scores.read_text())["position_f"] == pytest.approx(40 / 48)


def test_model_can_be_packaged_and_pickled(model_directory, model, tmp_path, monkeypatch):
    package(
        model_directory, tmp_path, name="affixes", version="1.0", create_sdist=False, silent=True
    )
    source = tmp_path / "igt_affixes-1.0"
    shutil.copy(source / "meta.json", source / "igt_affixes")  # As building its wheel would.
    monkeypatch.syspath_prepend(source)
    monkeypatch.delitem(sys.modules, "igt_affixes", raising=False)
    expected = model("Çocuklar bahçede.")._.igt.evidence
    for copy in (importlib.import_module("igt_affixes").load(), pickle.loads(pickle.dumps(model))):
        assert copy("Çocuklar bahçede.")._.igt.evidence == expected


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"model": "svm"}, "one of: crf, pipeline, seq2seq"),
        ({"iterations": 0}, "above 0"),
        ({"model": "seq2seq", "teacher_forcing": 2.0}, "from 0 to 1"),
        ({"model": "seq2seq"}, r"install the extra spacy-igt\[torch\]"),
    ],
)
def test_invalid_setting_or_missing_extra_is_reported(setting, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(IGTError, match=message):
        train_model(POS_TAGGED_RECORDS, **setting)


def test_the_pipeline_learns_from_one_label_and_from_two():
    stem_records = [IGT(text=stem, morphemes=stem, glosses="x") for stem in STEMS]
    assert (
        train_model(stem_records, model="pipeline")(IGT(morphemes="sut-an"))._.igt.glosses
        == "stem-stem"
    )
    assert (
        train_model(POS_TAGGED_RECORDS[::3], model="pipeline")(
            IGT(morphemes="sut-an")
        )._.igt.glosses
        == "stem-GEN"
    )


def test_a_morpheme_is_correct_only_if_span_and_label_match():
    text = "um evlerde ağzı, okula suyu sen"
    gold = IGT(
        text=text,
        morphemes="ev-ler-de ağız-ı okul-a suyu-ya sen",
        glosses="house-PL-LOC mouth-ACC school-DAT water-ACC 2SG",
    )
    predicted = IGT(
        text=text,
        morphemes="um evler-de ağz-ı , okul-a suyu sen",
        glosses="stem stem-LOC stem-ACC , college-LOC stem stem",
    )
    scores = score_labelled_positions([(gold, predicted)], GramList())
    counts = {
        label: (label_scores["right"], label_scores["predicted"], label_scores["instances"])
        for label, label_scores in scores["position_per_type"].items()
    }
    assert counts == {
        "stem": (3, 5, 4),
        "ACC": (1, 1, 1),
        "DAT": (0, 0, 1),
        "LOC": (1, 2, 1),
        "PL": (0, 0, 1),
    }
    assert (scores["projected_words"], scores["unprojected_words"]) == (4, 1)
    assert (scores["position_p"], scores["position_r"]) == (5 / 8, 5 / 8)
    assert scores["position_affix_f"] == pytest.approx(4 / 7)
    assert scores["position_macro_r"] == pytest.approx((0.75 + 1 + 1) / 5)
    assert score_labelled_positions([], GramList())["position_f"] is None


def test_the_authors_flex_export_trains_with_its_parts_of_speech(real_data):
    records = list(read(real_data / "formats/flextext/moeller-lezgi/FLExTxtExport2.xml"))
    model, gold = train_model(records[:60]), records[60:]

    def compute_f1(inputs):
        predicted = (doc._.igt for doc in model.pipe(inputs))
        return score_labelled_positions(zip(gold, predicted, strict=True), GramList())["position_f"]

    tagged = compute_f1(IGT(text=record.text, pos=record.pos) for record in gold)
    assert tagged > compute_f1(IGT(text=record.text) for record in gold) > 0.7


@pytest.mark.slow
def test_the_benchmark_writes_the_tables_and_resumes(tmp_path):
    write(tmp_path / "tagged.txt", POS_TAGGED_RECORDS)
    script = [sys.executable, ROOT / "benchmarks" / "moeller_hulden.py", tmp_path / "tagged.txt"]
    options = ["--output", tmp_path / "out", "--systems", "crf,pipeline", "--splits", "2"]

    def run_benchmark(*extra_options):
        return subprocess.run(
            [*script, *options, *extra_options], capture_output=True, encoding="utf-8"
        )

    first, second = run_benchmark(), run_benchmark("--redo", "pipeline")
    assert "| stem | 0.97 | 1.00 | 1.00 | 1.00 | 1.00 | 10 |" in first.stdout
    assert first.stdout == second.stdout == (tmp_path / "out" / "tables.md").read_text("utf-8")
    assert "crf, split" in first.stderr
    assert "crf, split" not in second.stderr
    assert "pipeline, split 2" in second.stderr
