"""Factories for McMillan-Major (2020). Every `spacy.load` imports this, so imports are lazy."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.util import registry

from ...pipeline.factories import COMBINER_FACTORY_META, require_igt
from ...util.errors import ModelError


def _make_crf(c2: float, max_iterations: int, all_possible_transitions: bool) -> Any:
    from ..crfsuite import SuiteCRF

    if c2 <= 0 or max_iterations < 1:
        raise ModelError(
            "Expected c2 > 0 and max_iterations >= 1, "
            f"but got c2={c2}, max_iterations={max_iterations}."
        )
    return SuiteCRF(
        algorithm="l2sgd",
        c2=c2,
        max_iterations=max_iterations,
        all_possible_transitions=all_possible_transitions,
    )


@registry.architectures("spacy_igt.McMillanMajorSource.v1")
def make_source_model(
    c2: float = 0.1, max_iterations: int = 50, all_possible_transitions: bool = True
) -> Any:
    """Build the CRF from morphemes to glosses.

    c2: The L2 regularisation coefficient.
    max_iterations: The maximum number of SGD epochs.
    all_possible_transitions: Whether label pairs that are absent from training get weights.

    Raise ModelError unless c2 > 0 and max_iterations >= 1.
    """
    from .crfs import SourceModel

    return SourceModel(_make_crf(c2, max_iterations, all_possible_transitions))


@registry.architectures("spacy_igt.McMillanMajorTranslation.v1")
def make_translation_model(
    c2: float = 0.1, max_iterations: int = 50, all_possible_transitions: bool = True
) -> Any:
    """Build the CRF from translation words to glosses. See `make_source_model` for parameters."""
    from .crfs import TranslationModel

    return TranslationModel(_make_crf(c2, max_iterations, all_possible_transitions))


@registry.misc("spacy_igt.McMillanMajorRules.v1")
def make_rules(affix_grams: bool = False) -> Any:
    """Build the rules that combine the two CRFs. See `Rules` for `affix_grams`."""
    from .rules import Rules

    return Rules(affix_grams)


@Language.factory(
    "igt_translation_crf",
    default_config={"model": {"@architectures": "spacy_igt.McMillanMajorTranslation.v1"}},
    requires=["doc._.translation"],
)
def make_translation_crf(nlp: Language, name: str, model: Any) -> Pipe:
    """Build the component that labels each translation word with a gloss from `model`."""
    from .components import TranslationCRF

    require_igt(nlp, name)
    return TranslationCRF(nlp, name, model=model)


@Language.factory(
    "igt_rule_combiner",
    default_config={
        "strategy": {"@misc": "spacy_igt.McMillanMajorRules.v1"},
        "scorer": {"@scorers": "spacy_igt.GlossScorer.v1"},
        "min_confidence": 0.0,
    },
    **COMBINER_FACTORY_META,
)
def make_rule_combiner(
    nlp: Language, name: str, strategy: Any, scorer: Callable, min_confidence: float
) -> Pipe:
    """Build the combiner that applies the paper's rules, given as `strategy`.

    min_confidence: A gloss with a lower confidence is withheld.
    """
    from .components import RuleCombiner

    require_igt(nlp, name)
    return RuleCombiner(nlp, name, strategy=strategy, scorer=scorer, min_confidence=min_confidence)
