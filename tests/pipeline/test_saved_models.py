"""A model that a release saved must make the same predictions in every later release.

Features are hashed by name, so renaming one would silently invalidate old weights. Never regenerate
a fixture: add one for each new format version.
"""

import shutil

import pytest
import spacy
import srsly

from spacy_igt import IGTError
from support.paths import FIXTURES


def load_fixture_model(version, directory):
    """Unpack the model of format `version` into `directory`, and load it.

    It was trained with blank:en on the first 12 sample sentences, and from format 3 on also on `su
    saT-a sat-a`.
    """
    shutil.unpack_archive(FIXTURES / f"model-format-{version}.zip", directory)
    return spacy.load(directory)


@pytest.mark.parametrize(
    ("version", "confidences"),
    [
        (2, [0.9007, 0.9757, 0.4648, 0.9482, 0.9419]),
        (3, [0.8079, 0.9491, 0.3621, 0.9079, 0.9207]),
    ],
)
def test_a_saved_model_reproduces_its_predictions(tmp_path, version, confidences):
    nlp = load_fixture_model(version, tmp_path)
    doc = nlp("Çocuklar pazarda oynuyor.\nThe children play at the market.")
    assert [(token.text, token._.gloss) for token in doc] == [
        ("çocuk", "child"),
        ("-lar", "PL"),
        ("pazarda", "at"),
        ("oyna", "play"),
        ("-uyor", "PROG"),
    ]
    assert [token._.confidence for token in doc] == pytest.approx(confidences, abs=1e-3)


@pytest.mark.parametrize("version", [2, 3])
def test_a_saved_lexicon_and_correction_are_restored(tmp_path, version):
    assert (
        load_fixture_model(version, tmp_path)("zürafa kuş-lar")._.igt.glosses == "giraffe bird-PL"
    )


def test_a_saved_alphabet_and_tiers_are_restored(tmp_path):
    nlp = load_fixture_model(3, tmp_path)
    assert nlp("su saT sat")._.igt.glosses == "water roof dust"
    assert nlp.tiers == {"toolbox": {"gloss_tier": "ge", "translation_tier": "ft"}}


def test_an_older_model_can_be_taught_and_saved(cli, tmp_path):
    load_fixture_model(2, tmp_path / "model")
    (tmp_path / "new.txt").write_text("\\m kedi\n\\g cat\n")
    assert cli("teach", tmp_path / "model", tmp_path / "new.txt", "-o", tmp_path / "model")[0] == 0
    assert spacy.load(tmp_path / "model")("kedi çocuk")._.igt.glosses == "cat child"


@pytest.mark.parametrize(
    ("config", "expected_glosses", "confidences"),
    [
        (
            "fast",
            ["child-PL play-PROG", "home-LOC-REL fowl-PL", "giraffe bazaar-da"],
            [0.966, 0.976, 0.956, 0.952],
        ),
        (
            "mcmillan-major",
            ["child-PL play-PROG", "home-LOC-REL fowl-PL", "giraffe bazaar-1SG"],
            [0.414, 0.346, 0.352, 0.535],
        ),
        (
            "moeller-hulden",
            ["stem stem-PROG", "stem stem", "giraffe bazaar-PST"],
            [0.299, 0.355, 0.324],
        ),
    ],
)
def test_format_2_is_fully_migrated_for_each_config(
    tmp_path, config, expected_glosses, confidences
):
    """Each has an entry, a forced entry and a taught sentence. Expected values are from 0.2.0."""
    migrated = load_fixture_model(f"2-{config}", tmp_path / "old")
    migrated.to_disk(tmp_path / "new")
    texts = ["Çocuklar oynuyor.\nThe children play.", "Evdeki kuşlar\nthe fowls at home"]
    for nlp in (migrated, spacy.load(tmp_path / "new")):
        docs = list(nlp.pipe([*texts, "zürafa pazar-da"]))
        assert [doc._.igt.glosses for doc in docs] == expected_glosses
        assert [token._.confidence for token in docs[0]] == pytest.approx(confidences, abs=1e-3)


def test_format_1_raises_and_asks_for_retraining(tmp_path):
    load_fixture_model(2, tmp_path)
    for part in tmp_path.glob("*/state.msgpack"):
        srsly.write_msgpack(part, srsly.read_msgpack(part) | {"format_version": 1})
    with pytest.raises(IGTError, match=r"format version 1.*train it anew"):
        spacy.load(tmp_path)


def test_a_model_with_unknown_feature_groups_is_rejected(tmp_path):
    load_fixture_model(3, tmp_path)
    part = tmp_path / "igt_source_crf" / "state.msgpack"
    saved = srsly.read_msgpack(part)
    saved["state"]["feature_groups"] = [*saved["state"]["feature_groups"], "prosody"]
    srsly.write_msgpack(part, saved)
    with pytest.raises(IGTError, match=r"features 'prosody'.*upgrade spacy-igt"):
        spacy.load(tmp_path)


@pytest.mark.parametrize(("version", "grams"), [(2, ("pst",)), (3, ("pres", "pst"))])
def test_a_model_keeps_the_gram_list_that_it_was_trained_with(tmp_path, version, grams):
    load_fixture_model(version, tmp_path / "old").to_disk(tmp_path / "new")
    nlp = spacy.load(tmp_path / "new")
    glosser = nlp.get_pipe("igt_source_crf").model
    for gram_list in (nlp.resources.conventions.grams, glosser.lexicon.grams):
        assert gram_list.split("go.pres.pst")[1] == grams


def test_a_saved_model_omits_unused_weights(model_dir, nlp):
    for name in ("igt_segmenter", "igt_source_crf"):
        size = (model_dir / name / "state.msgpack").stat().st_size
        assert size < nlp.get_pipe(name).model.crf.weights.nbytes / 2
