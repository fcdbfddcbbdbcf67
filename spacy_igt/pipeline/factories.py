"""Registered factories. Every `spacy.load` imports this module, so its other imports are lazy."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.util import registry

from ..util.errors import ModelError

# A combiner's factory metadata. It retokenizes by building a new Doc for a segmented sentence.
COMBINER_FACTORY_META: dict[str, Any] = {
    "requires": ["token._.alternatives"],
    "assigns": ["doc._.igt", "token.tag", "token._.confidence", "token._.origin"],
    "retokenizes": True,
    "default_score_weights": {"word_acc": 0.5, "morpheme_acc": 0.5},
}


def require_igt(nlp: Language, name: str) -> None:
    """Raise ModelError, naming the component `name`, unless `nlp` is an igt pipeline."""
    if nlp.lang != "igt":
        raise ModelError(
            f"{name} needs the igt language, not {nlp.lang!r}. Use spacy.blank('igt')."
        )


def _make_crf(epochs: int, learn_rate: float, l2: float) -> Any:
    from ..models.crf.model import LatticeCRF

    if epochs < 1 or learn_rate <= 0 or l2 < 0:
        raise ModelError(
            "Expected epochs >= 1, learn_rate > 0 and l2 >= 0, "
            f"but got epochs={epochs}, learn_rate={learn_rate}, l2={l2}."
        )
    return LatticeCRF(epochs, learn_rate, l2)


@registry.architectures("spacy_igt.LatticeGlosser.v1")
def make_lattice_glosser(
    epochs: int = 4, learn_rate: float = 0.025, l2: float = 0.001, prior: str | None = "default"
) -> Any:
    """Create the default model of igt_source_crf. Raise ModelError if a setting is out of range.

    epochs: The number of passes over the training data.
    learn_rate: The optimizer's learning rate.
    l2: The strength of L2 regularization.
    prior: The pretrained weights: "default" for the bundled ones, a file path, or None.
    """
    from ..models.glosser.model import LatticeGlosser

    return LatticeGlosser(_make_crf(epochs, learn_rate, l2), prior)


@registry.architectures("spacy_igt.LatticeSegmenter.v1")
def make_lattice_segmenter(
    epochs: int = 4, learn_rate: float = 0.05, l2: float = 0.001, prior: str | None = "default"
) -> Any:
    """Create the default model of igt_segmenter. See `make_lattice_glosser` for parameters."""
    from ..models.segmenter.model import LatticeSegmenter

    return LatticeSegmenter(_make_crf(epochs, learn_rate, l2), prior)


@registry.misc("spacy_igt.OneWordOneStem.v1")
def make_one_word_one_stem() -> Any:
    """Create the default decoding strategy of igt_combiner."""
    from ..models.decoding import OneWordOneStem

    return OneWordOneStem()


@Language.factory(
    "igt_translation",
    default_config={"model": "en_core_web_md", "parse": True},
    assigns=["doc._.translation"],
)
def make_translation(nlp: Language, name: str, model: str, parse: bool) -> Pipe:
    """Create igt_translation, which analyses the free translation.

    model: The name or directory of a spaCy pipeline for the translation's language.
    parse: If False, look up each word's most frequent analysis instead of parsing.
    """
    from .translation import TranslationParser
    from .translation_lookup import TranslationLookup

    require_igt(nlp, name)
    return (TranslationParser if parse else TranslationLookup)(nlp, name, model=model)


@Language.factory(
    "igt_encoder",
    default_config={"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
    requires=["doc._.translation"],
)
def make_encoder(nlp: Language, name: str, model: str) -> Pipe:
    """Create igt_encoder, which encodes the translation with the transformer named `model`."""
    from .encoder import Encoder

    require_igt(nlp, name)
    return Encoder(nlp, name, model=model)


@Language.factory(
    "igt_segmenter",
    default_config={"model": {"@architectures": "spacy_igt.LatticeSegmenter.v1"}},
    assigns=["doc._.words"],
)
def make_segmenter(nlp: Language, name: str, model: Any) -> Pipe:
    """Create igt_segmenter, which proposes segmentations with `model`."""
    from .segmenter import Segmenter

    require_igt(nlp, name)
    return Segmenter(nlp, name, model=model)


@Language.factory(
    "igt_source_crf",
    default_config={"model": {"@architectures": "spacy_igt.LatticeGlosser.v1"}},
    assigns=["token._.alternatives"],
)
def make_source_crf(nlp: Language, name: str, model: Any) -> Pipe:
    """Create igt_source_crf, which proposes glosses with `model`."""
    from .source_crf import SourceCRF

    require_igt(nlp, name)
    return SourceCRF(nlp, name, model=model)


@Language.factory(
    "igt_combiner",
    default_config={
        "strategy": {"@misc": "spacy_igt.OneWordOneStem.v1"},
        "scorer": {"@scorers": "spacy_igt.GlossScorer.v1"},
        "min_confidence": 0.0,
    },
    **COMBINER_FACTORY_META,
)
def make_combiner(
    nlp: Language, name: str, strategy: Any, scorer: Callable, min_confidence: float
) -> Pipe:
    """Create igt_combiner, which chooses the final glosses and finishes the record.

    strategy: Chooses among the hypotheses for each morpheme.
    scorer: Computes the scores of `nlp.evaluate`.
    min_confidence: The confidence below which a guess is withheld.
    """
    from .combiner import Combiner

    require_igt(nlp, name)
    return Combiner(nlp, name, strategy=strategy, scorer=scorer, min_confidence=min_confidence)
