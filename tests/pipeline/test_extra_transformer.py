"""The transformer config, with a small encoder from Hugging Face."""

import pytest
import spacy

from spacy_igt import IGT, IGTError
from spacy_igt.training import runs

pytest.importorskip("spacy_transformers")

DEFAULT_ENCODER = "paraphrase-multilingual-MiniLM-L12-v2"
SMALL_ENCODER = "all-MiniLM-L6-v2"


def train_model(sample, directory, encoder, **settings):
    config = directory / "config.cfg"
    config.write_text(
        runs.resolve_config_path("transformer").read_text().replace(DEFAULT_ENCODER, encoder)
    )
    runs.train([sample / "train.txt"], directory / "model", config=str(config), **settings)
    return spacy.load(directory / "model")


@pytest.fixture(scope="module")
def model(sample, tmp_path_factory):
    """A model without static vectors, so that word similarity comes only from the encoder."""
    return train_model(
        sample, tmp_path_factory.mktemp("encoder"), SMALL_ENCODER, translation_model="blank:en"
    )


def test_the_encoder_matches_a_gloss_with_a_similar_word(model):
    def predict_swim_probability(translation):
        (token,) = model(IGT(morphemes="yüz", translation=translation))
        return dict([(token._.gloss, token._.confidence), *token._.alternatives])["swim"]

    assert predict_swim_probability("swimmers") > predict_swim_probability("hundreds") + 0.1


def test_a_batch_may_mix_missing_empty_and_long_translations(model):
    translations = ["The children came.", None, "…", "\u200b", "They came. " * 300]
    records = [IGT(text="Çocuklar geldi.", translation=translation) for translation in translations]
    assert {doc._.igt.glosses for doc in model.pipe(records)} == {"child-PL come-PST"}


def test_teach_works_with_the_encoder(model):
    record = IGT(morphemes="zürafa gel-di", glosses="okapi come-PST", translation="It came.")
    model.teach(record)
    assert model("zürafa-lar\nThe animals")[0]._.gloss == "okapi"


def test_a_missing_encoder_raises(sample, tmp_path):
    text = runs.resolve_config_path("transformer").read_text()
    config = tmp_path / "config.cfg"
    config.write_text(text.replace(f"sentence-transformers/{DEFAULT_ENCODER}", str(tmp_path)))
    with pytest.raises(IGTError, match="could not be loaded"):
        runs.train([sample / "dev.txt"], tmp_path / "model", config=str(config))
