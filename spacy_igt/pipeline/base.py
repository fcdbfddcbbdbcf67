"""The base class of the igt pipeline components."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Generic, Protocol, TypeVar, cast

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..util.errors import ModelError
from ..util.gc_tuning import raise_gc_threshold
from ..util.storage import Serializable, State
from .language import IGTLanguage
from .resources import Resources
from .state import SentenceState, get_sentence_state
from .tokenizer import GetExamples


class Component(Serializable, Pipe):
    """A component that assigns fields of each Doc's SentenceState, independently of other
    components.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        self.nlp, self.name = cast(IGTLanguage, nlp), name

    def annotate(self, states: Sequence[SentenceState], resources: Resources) -> None:
        """Assign this component's fields of each state in `states`, predicting with `resources`."""
        raise NotImplementedError

    def process(self, docs: Sequence[Doc]) -> Sequence[Doc]:
        """Annotate `docs`, each with the resources that its state refers to, and return them."""
        default_resources = self.nlp.resources
        for resources, states in groupby(
            map(get_sentence_state, docs), lambda state: state.resources or default_resources
        ):
            self.annotate(list(states), resources)
        return docs

    @raise_gc_threshold()
    def __call__(self, doc: Doc) -> Doc:
        """Annotate `doc` and return the resulting Doc."""
        return self.process([doc])[0]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate the Docs of `stream` in batches of `batch_size`, and yield them in order."""
        stream = iter(stream)
        while docs := _read_batch(stream, batch_size):
            try:
                with raise_gc_threshold():
                    processed = self.process(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from processed

    def make_untrained_error(self) -> ModelError:
        """Return the error to raise when this component is run before training."""
        return ModelError(f"{self.name} is not trained. Load a model made by spacy-igt train.")


class TrainableModel(Protocol):
    """What a ModelComponent needs in order to save and load its model."""

    @property
    def is_trained(self) -> bool:
        """Whether the model has been trained or loaded."""

    def get_state(self) -> State:
        """Return the serializable state of the model."""

    def set_state(self, state: State) -> None:
        """Restore the `state` that `get_state` returned."""


ModelT = TypeVar("ModelT", bound=TrainableModel)


class ModelComponent(Component, Generic[ModelT]):
    """A component that wraps one trainable `model`, and saves it as its own state."""

    def __init__(self, nlp: Language, name: str, *, model: ModelT) -> None:
        super().__init__(nlp, name)
        self.model = model

    def get_state(self) -> State:
        """Return the model's state, which is empty if it is untrained."""
        return self.model.get_state() if self.model.is_trained else {}

    def set_state(self, state: State) -> None:
        """Restore the `state` that `get_state` returned."""
        if state:
            self.model.set_state(state)


@raise_gc_threshold()
def _read_batch(stream: Iterator[Doc], batch_size: int) -> list[Doc]:
    return list(islice(stream, batch_size))


def get_reference_states(get_examples: GetExamples) -> list[SentenceState]:
    """Return the state of the reference Doc of each training example."""
    return [get_sentence_state(example.reference) for example in get_examples()]
