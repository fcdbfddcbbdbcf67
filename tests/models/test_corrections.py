"""Lexicons and corrections are an overlay on an immutable model."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError
from spacy_igt.util.collections import merge_mappings

INPUT_RECORD = IGT(text="Zürafalar geldi.", translation="The okapis came.")
CORRECTION = IGT(text="Zürafalar yedi.", morphemes="zürafa-lar ye-di", glosses="giraffe-PL eat-PST")


@pytest.fixture
def model(model_dir):
    return spacy.load(model_dir)


def predict_evidence(model):
    return model(INPUT_RECORD)._.igt.evidence


def test_teaching_changes_no_component(model):
    def serialize_components():
        return [model.tokenizer.to_bytes(), *(pipe.to_bytes() for _, pipe in model.pipeline)]

    before = serialize_components()
    model.teach(CORRECTION)
    model.add_lexicon([("kedi", "cat")])
    assert model(INPUT_RECORD)._.igt.glosses == "giraffe-PL come-PST"
    assert serialize_components() == before


def test_restoring_earlier_corrections_undoes_later_ones(model):
    initial_evidence, initial_corrections = predict_evidence(model), model.corrections
    model.teach(CORRECTION)
    corrected_evidence, corrections = predict_evidence(model), model.corrections
    assert corrected_evidence != initial_evidence
    model.corrections = initial_corrections
    assert predict_evidence(model) == initial_evidence
    model.corrections = corrections
    assert predict_evidence(model) == corrected_evidence


def test_corrections_can_be_saved_separately_and_excluded_on_load(model, model_dir, tmp_path):
    initial_evidence = predict_evidence(model)
    model.teach(CORRECTION)
    model.corrections.to_disk(tmp_path / "mine")
    other = spacy.load(model_dir)
    other.corrections = other.corrections.from_disk(tmp_path / "mine")
    assert predict_evidence(other) == predict_evidence(model)
    model.to_disk(tmp_path / "model")
    assert (
        predict_evidence(spacy.load(tmp_path / "model", exclude=["igt_corrections"]))
        == initial_evidence
    )


def test_corrections_are_rejected_by_a_model_with_another_alphabet(model, trained_on):
    pairs = [("saT-a", "roof-DAT"), ("sat-a", "dust-DAT"), ("meT", "gold"), ("met", "rope")]
    other = trained_on(
        [IGT(morphemes=f"su {form}", glosses=f"water {gloss}") for form, gloss in pairs]
    )
    model.teach(CORRECTION)
    with pytest.raises(IGTError, match="other letters"):
        other.corrections = model.corrections


def test_a_correction_does_not_rebuild_segmenter_tables(model, monkeypatch):
    """Rebuilding them takes time proportional to the size of the model and its lexicons."""
    model.add_lexicon({f"{onset}u{coda}": "thing" for onset in "bcdfghjk" for coda in "lmnprstv"})
    model(INPUT_RECORD)
    monkeypatch.delattr("spacy_igt.models.segmenter.generator.Generator.__init__")
    model.teach(CORRECTION)
    assert model(INPUT_RECORD)._.igt.glosses == "giraffe-PL come-PST"


@given(st.lists(st.dictionaries(st.integers(0, 99), st.integers(), max_size=3), max_size=12))
def test_overlay_mapping_equals_an_updated_copy(steps):
    base = dict.fromkeys(range(0, 140, 2), 0)
    table, expected = base, dict(base)
    for changes in steps:
        table, expected = merge_mappings(table, changes), expected | changes
    assert list(table.items()) == list(expected.items())
    assert len(table) == len(expected)
    assert [table.get(key) for key in range(100)] == [expected.get(key) for key in range(100)]
    assert base == dict.fromkeys(range(0, 140, 2), 0)
