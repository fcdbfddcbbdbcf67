"""Registration of igt_aligner. Every `spacy.load` imports this module, so its imports are lazy."""

from spacy.language import Language
from spacy.pipeline import Pipe

from ..pipeline.factories import require_igt


@Language.factory("igt_aligner", requires=["doc._.translation"], assigns=["doc._.alignment"])
def make_aligner(nlp: Language, name: str) -> Pipe:
    """Create the component that links morphemes to the words of the translation."""
    from .component import Aligner

    require_igt(nlp, name)
    return Aligner(nlp, name)
