"""The keys and feature names in a saved model must not change when Python names do.

A renamed key or feature would make released models load with missing parts or wrong weights.
Add a name to the snapshot when a model gains one, and never remove a name from it.
"""

import json
import subprocess
import sys

import pytest

from support.paths import FIXTURES, ROOT

SNAPSHOT = json.loads((FIXTURES / "stored-names.json").read_text("utf-8"))


@pytest.mark.parametrize("config_name", SNAPSHOT)
def test_stored_keys_and_feature_names_match_the_snapshot(config_name):
    # A fresh process, because the hashes of feature names are cached.
    command = [sys.executable, "-m", "support.stored_names", config_name]
    output = subprocess.check_output(command, cwd=ROOT / "tests")
    assert json.loads(output) == SNAPSHOT[config_name]
