"""Factories for Moeller & Hulden (2018). Every `spacy.load` imports this, so imports are lazy."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.util import registry

from ...pipeline.factories import require_igt
from ...util.errors import ModelError

_MODEL_NAMES = ("crf", "pipeline", "seq2seq")


def _make_letter_crf(c1: float, c2: float, iterations: int) -> Any:
    from .crf import LetterCRF

    if iterations < 1 or min(c1, c2) < 0:
        raise ModelError(
            "Expected iterations above 0, and c1 and c2 of at least 0, "
            f"but got iterations={iterations}, c1={c1}, c2={c2}."
        )
    return LetterCRF(c1, c2, iterations)


@registry.architectures("spacy_igt.MoellerHuldenCRF.v1")
def make_crf(c1: float = 1.0, c2: float = 0.001, iterations: int = 50) -> Any:
    """Build the CRF that tags each letter with its morpheme's label.

    c1, c2: The L1 and L2 regularisation coefficients.
    iterations: The maximum number of L-BFGS iterations.

    Raise ModelError unless iterations >= 1, c1 >= 0 and c2 >= 0.
    """
    from .pos import OptionalPOS
    from .system import MoellerHulden

    with_pos, without_pos = (_make_letter_crf(c1, c2, iterations) for _ in range(2))
    return MoellerHulden(OptionalPOS(with_pos, without_pos))


@registry.architectures("spacy_igt.MoellerHuldenPipeline.v1")
def make_pipeline(c1: float = 1.0, c2: float = 0.001, iterations: int = 50) -> Any:
    """Build a CRF for boundaries, followed by an SVM for labels. See `make_crf` for parameters."""
    from .pos import OptionalPOS
    from .svm import CRFThenSVM
    from .system import MoellerHulden

    with_pos, without_pos = (CRFThenSVM(_make_letter_crf(c1, c2, iterations)) for _ in range(2))
    return MoellerHulden(OptionalPOS(with_pos, without_pos))


@registry.architectures("spacy_igt.MoellerHuldenSeq2Seq.v1")
def make_seq2seq(
    hidden: int = 128,
    batch_size: int = 32,
    teacher_forcing: float = 0.5,
    epochs: int = 500,
    patience: int = 10,
) -> Any:
    """Build the LSTM encoder-decoder with attention.

    hidden: The size of the embeddings and hidden states.
    batch_size: The number of words per training batch.
    teacher_forcing: The probability that the decoder reads the gold tags in a training batch.
    epochs: The maximum number of epochs.
    patience: The number of epochs without improvement after which training stops.

    Raise ModelError if a value is out of range, or PyTorch is not installed.
    """
    if min(hidden, batch_size, epochs, patience) < 1:
        raise ModelError(
            "Expected hidden, batch_size, epochs and patience above 0, but got "
            f"hidden={hidden}, batch_size={batch_size}, epochs={epochs}, patience={patience}."
        )
    if not 0 <= teacher_forcing <= 1:
        raise ModelError(f"Expected teacher_forcing from 0 to 1, but got {teacher_forcing}.")
    if not find_spec("torch"):
        raise ModelError("The seq2seq model needs PyTorch; install the extra spacy-igt[torch].")
    from .seq2seq import Seq2Seq
    from .system import MoellerHulden

    return MoellerHulden(Seq2Seq(hidden, batch_size, teacher_forcing, epochs, patience))


@registry.architectures("spacy_igt.MoellerHulden.v1")
def make_by_name(
    model: str = "crf",
    c1: float = 1.0,
    c2: float = 0.001,
    iterations: int = 50,
    hidden: int = 128,
    batch_size: int = 32,
    teacher_forcing: float = 0.5,
    epochs: int = 500,
    patience: int = 10,
) -> Any:
    """Build the `model` "crf", "pipeline" or "seq2seq", so that one config override selects it.

    The other parameters are those of `make_crf` and `make_seq2seq`. Raise ModelError for an unknown
    `model`.
    """
    if model not in _MODEL_NAMES:
        raise ModelError(f"Unknown model {model!r}. Expected one of: {', '.join(_MODEL_NAMES)}.")
    if model == "seq2seq":
        return make_seq2seq(hidden, batch_size, teacher_forcing, epochs, patience)
    return make_crf(c1, c2, iterations) if model == "crf" else make_pipeline(c1, c2, iterations)


@Language.factory(
    "igt_moeller_hulden",
    default_config={"model": {"@architectures": "spacy_igt.MoellerHuldenCRF.v1"}},
    assigns=["doc._.words", "token._.alternatives"],
)
def make_joint_tagger(nlp: Language, name: str, model: Any) -> Pipe:
    """Build the component that segments and glosses with `model`."""
    from .component import JointTagger

    require_igt(nlp, name)
    return JointTagger(nlp, name, model=model)


@registry.scorers("spacy_igt.LabelledPositionScorer.v1")
def make_labelled_position_scorer() -> Callable[..., dict[str, Any]]:
    """Return the scorer that adds the paper's labelled-position scores to the default ones."""
    from .scorer import score

    return score
