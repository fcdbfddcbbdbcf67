"""Train a small model, and print its stored keys and its hashed feature names as JSON.

python -m support.stored_names CONFIG_NAME
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import srsly
from spacy.strings import hash_string

from spacy_igt import IGT, read, write
from spacy_igt.cli import main as run_command
from support.paths import ROOT

SAMPLE = ROOT / "assets" / "turkish"
# The keys of these mappings come from the corpus.
DATA_KEYED = ("words", "glosses", "known", "forced", "analyses")


def list_key_paths(value, path):
    """Return the path of every dictionary key in `value` that the code chooses."""
    if not isinstance(value, dict) or b"nd" in value or len(value) > 30:
        return []
    keys = [key for key in value if isinstance(key, str)]
    if path.endswith(DATA_KEYED) and not any(isinstance(value[key], dict) for key in keys):
        return []
    nested = (list_key_paths(value[key], f"{path}/{key}") for key in keys)
    return [f"{path}/{key}" for key in keys] + [child for paths in nested for child in paths]


def record_feature_names(names):
    """Add to `names` each string that the CRF package hashes directly."""
    from spacy_igt.models.crf import features, hashing

    def record_and_hash(text):
        # A feature's name is its function's first argument, whereas corpus strings come in lists.
        caller = sys._getframe(1)
        first_arguments = map(caller.f_locals.get, caller.f_code.co_varnames[:1])
        if any(argument is text for argument in first_arguments) and text[:1].isalpha():
            names.add(text)
        return hash_string(text)

    features.hash_string = hashing.hash_string = record_and_hash


def collect_names(config_name, directory):
    import spacy

    feature_names = set()
    record_feature_names(feature_names)
    tagged = IGT(text="evde", morphemes="ev-de", glosses="house-LOC", pos="n-sfx")
    write(directory / "train.txt", [*list(read(SAMPLE / "train.txt"))[:40], *[tagged] * 40])
    arguments = ["train", directory / "train.txt", "-o", directory / "model"]
    arguments += ["--config", config_name, "--translation-model", "en_core_web_md"]
    try:
        run_command(list(map(str, arguments)))
    except SystemExit as stop:
        assert not stop.code
    list(spacy.load(directory / "model").document(read(SAMPLE / "new.txt")))
    key_paths = [
        key_path
        for path in sorted((directory / "model").glob("*/state.msgpack"))
        for key_path in list_key_paths(srsly.msgpack_loads(path.read_bytes()), path.parent.name)
    ]
    return {"keys": sorted(key_paths), "features": sorted(feature_names)}


if __name__ == "__main__":
    output, sys.stdout = sys.stdout, sys.stderr
    with TemporaryDirectory() as temporary_directory:
        json.dump(collect_names(sys.argv[1], Path(temporary_directory)), output, indent=1)
