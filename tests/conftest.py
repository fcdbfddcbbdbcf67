"""Hypothesis profiles, the --slow option, and the fixtures that all test packages share."""

import gc
import os
from pathlib import Path

import pytest
import spacy
from hypothesis import settings
from spacy.util import load_config, load_model_from_config

from spacy_igt.cli import main
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.training.runs import resolve_config_path, train
from support.examples import FULL_PROFILE, PROFILE_NAME, QUICK_PROFILE
from support.paths import ROOT

settings.register_profile(QUICK_PROFILE, derandomize=True, deadline=None, max_examples=100)
settings.register_profile(FULL_PROFILE, settings.get_profile(QUICK_PROFILE), max_examples=200)
settings.load_profile(PROFILE_NAME)

# Each full garbage collection traverses every model that a fixture holds.
gc.set_threshold(50_000)

SAMPLE_DIRECTORY = ROOT / "assets" / "turkish"

# Tests compile the Numba kernels with bounds checks, into a separate cache directory.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if "slow" in item.keywords and not item.config.getoption("--slow"):
        pytest.skip("slow: pass --slow to run it")


@pytest.fixture(scope="session")
def real_data():
    """The directory of real corpora, which belong to others and are not in the repository."""
    if not os.environ.get("SPACY_IGT_DATA"):
        pytest.skip("needs real corpora: set SPACY_IGT_DATA to their directory")
    return Path(os.environ["SPACY_IGT_DATA"])


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory):
    """The directory of the default pipeline, trained on the sample corpus."""
    path = tmp_path_factory.mktemp("sample") / "model"
    train([SAMPLE_DIRECTORY / "train.txt"], path)
    return path


@pytest.fixture(scope="session")
def nlp(model_dir):
    """The pipeline in `model_dir`."""
    return spacy.load(model_dir)


@pytest.fixture
def cli(capsys):
    """A function that runs spacy-igt with arguments, and returns (exit code, stdout, stderr)."""

    def run_cli(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return exit_info.value.code, *capsys.readouterr()

    return run_cli


@pytest.fixture(scope="session")
def trained_on():
    """A function that trains the default pipeline on `records`, and returns it."""

    def train_pipeline(records, translation_model="blank:en"):
        config = load_config(resolve_config_path("default"))
        config["components"]["igt_translation"]["model"] = translation_model
        model = load_model_from_config(config, auto_fill=True)
        model.initialize(lambda: make_examples(model, records))
        return model

    return train_pipeline


@pytest.fixture(scope="session")
def sample():
    """The directory of the Turkish sample corpus."""
    return SAMPLE_DIRECTORY
