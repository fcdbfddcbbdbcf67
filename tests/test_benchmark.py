"""Word accuracy on the real corpora's development files must not fall below these minimums."""

import pytest
import spacy

from spacy_igt import read
from spacy_igt.evaluation.breakdown import analyse_sentences
from spacy_igt.evaluation.scores import evaluate

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("language", "min_segmented", "min_unsegmented"),
    [
        ("git", 54.0, 47.5),
        ("lez", 88.0, 84.9),
        ("nyb", 88.5, 88.0),
        pytest.param("ntu", 94.5, 90.1, marks=slow),
        pytest.param("ddo", 89.0, 85.6, marks=slow),
        pytest.param("usp", 84.8, 82.7, marks=slow),
        pytest.param("ctn", 67.4, 63.0, marks=slow),
        pytest.param("palula", 87.5, 84.0, marks=slow),
    ],
)
def test_word_accuracy(trained_on, real_data, language, min_segmented, min_unsegmented):
    pipeline = "es_core_news_md" if language == "usp" else "en_core_web_md"
    if not spacy.util.is_package(pipeline):
        pytest.skip(f"needs {pipeline}: run scripts/setup {pipeline}")
    directory = real_data / "benchmark" / language
    model = trained_on(list(read(directory / "train.txt")), pipeline)
    for unsegmented, min_accuracy in ((False, min_segmented), (True, min_unsegmented)):
        scores = evaluate(model, read(directory / "dev.txt"), unsegmented)
        assert 100 * scores["word_acc"] >= min_accuracy
    error = analyse_sentences(model, read(directory / "dev.txt"))[0]["calibration_error"]
    assert error <= {"git": 0.065, "ctn": 0.04, "usp": 0.03}.get(language, 0.025)
