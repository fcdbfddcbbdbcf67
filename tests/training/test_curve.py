"""The learning curve and `spacy-igt curve`."""

import json

import pytest

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.training import runs
from spacy_igt.training.curve import compute_learning_curve

BLANK_OPTIONS = ("--translation-model", "blank:en")


def make_record(index):
    return IGT(morphemes=f"{'abcdefghijklmnopqrst'[index] * 3}-ga", glosses=f"thing{index}-NOM")


def test_each_point_scores_a_model_trained_on_its_subset(cli, sample, tmp_path):
    corpus = list(read(sample / "train.txt"))[:40]
    write(tmp_path / "train.txt", corpus)
    outputs = ("--output", tmp_path / "curve.json", "--plot", tmp_path / "curve.svg")
    code, table, _ = cli(
        "curve", tmp_path / "train.txt", "--dev", sample / "dev.txt", *BLANK_OPTIONS, *outputs
    )
    assert code == 0
    points = json.loads((tmp_path / "curve.json").read_text())
    assert [(point["selection"], point["percent"], point["records"]) for point in points] == [
        (selection, percent, percent * 40 // 100)
        for percent in (25, 50, 75, 100)
        for selection in ("initial", "random")
    ]
    write(tmp_path / "half.txt", corpus[:20])
    half_model = runs.train(
        [tmp_path / "half.txt"], tmp_path / "model", translation_model="blank:en"
    )
    expected = evaluate(half_model, read(sample / "dev.txt"))["morpheme_acc"]
    accuracies = [point["scores"]["morpheme_acc"] for point in points]
    assert accuracies[2] == expected != accuracies[3]
    assert accuracies[0] < accuracies[6] == accuracies[7]
    (row,) = (line.split() for line in table.splitlines() if "initial 50%" in line)
    assert (row[2], row[5]) == ("20", f"{100 * expected:.1f}")
    assert "Morpheme accuracy" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize("config", ["default", "mcmillan-major"])
def test_the_last_tenth_and_its_duplicates_are_held_out_by_default(config):
    unusable = [IGT(text="unglossed"), IGT(morphemes="a b", glosses="misaligned")]
    corpus = [*unusable, *map(make_record, range(20)), make_record(19)]
    _, point = compute_learning_curve(
        corpus, percents=[100], config=config, translation_model="blank:en"
    )
    assert (point.records, point.words) == (18, 18)
    assert point.scores["sentences"] == point.scores["new_sentences"] == 3
    assert point.scores["morpheme_acc"] == 0.5


def test_a_config_with_a_custom_scorer_reports_its_scores(cli, sample, tmp_path):
    options = ("--config", "moeller-hulden", "--percents", "50", "--plot", tmp_path / "curve.svg")
    code, table, _ = cli("curve", sample / "dev.txt", *options)
    assert code == 0
    assert "Position P" in table
    (row,) = (line.split() for line in table.splitlines() if "initial 50%" in line)
    assert float(row[6]) > 30
    assert "Labelled-position F1" in (tmp_path / "curve.svg").read_text()


def test_the_seed_determines_the_random_subsets():
    def compute_accuracies(seed):
        corpus, test = (
            map(make_record, range(20)),
            [make_record(index) for index in range(20) for _ in range(index)],
        )
        points = compute_learning_curve(
            corpus, test, percents=[50], seed=seed, translation_model="blank:en"
        )
        return [point.scores["word_acc"] for point in points]

    first, repeated, other = map(compute_accuracies, (0, 0, 1))
    assert first == repeated != other
    assert first[0] == other[0] == sum(range(10)) / sum(range(20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--percents", "0,50"), "from 1 to 100"),
        (("--percents", "half"), "whole numbers"),
        (("--plot", "notes.txt"), ".png"),
        (("--output", "notes.txt"), ".json"),
        (("--dev", "in.json", "--output", "in.json"), "input file"),
        (("--dev", "absent.txt"), "absent.txt"),
        (("--config", "absent"), "Unknown config"),
    ],
)
def test_invalid_options_are_rejected(cli, sample, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    code, _, error = cli("curve", sample / "dev.txt", *options)
    assert code
    assert message in error
    assert not list(tmp_path.iterdir())


def test_insufficient_data_raises():
    with pytest.raises(IGTError, match="two different"):
        compute_learning_curve([make_record(0)] * 5)
    with pytest.raises(IGTError, match="No record for evaluation"):
        compute_learning_curve([make_record(0)], [IGT(text="unglossed")])
