"""Suggesting sentences to gloss and unseen morphemes to look up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..record.conventions.alphabet import unescape_letters
from ..record.igt import IGT
from ..record.leipzig import split_punctuation
from ..record.status import Origin
from ..util.errors import IGTError, ModelError
from .selection import DEFAULT_STRATEGY, STRATEGIES, AnnotationTask, Gap, rank_tasks

if TYPE_CHECKING:
    from spacy.language import Language

    from ..models.vocabulary import TrainingVocabulary
    from ..pipeline.resources import Resources


class SuggestedSentence(NamedTuple):
    """A sentence that is suggested for manual glossing."""

    record: IGT
    """The input record, without the model's new guesses."""
    position: int
    """The index of the record in the input."""
    words: int
    """The number of its words that lack manual glosses."""
    unseen: list[str]
    """Its unseen morphemes, except those of the sentences suggested before it."""


class UnseenMorpheme(NamedTuple):
    """A morpheme that has no gloss in training, a lexicon or the input's manual annotation."""

    form: str
    occurrences: int
    """The number of times that it occurs in the input."""
    guess: str | None
    """The model's most frequent guess for it, if any."""
    word: str
    """The first word that contains it, with separators."""
    record: IGT
    """The record that contains `word`."""


@dataclass(frozen=True)
class Suggestions:
    """The result of `suggest`."""

    sentences: list[SuggestedSentence]
    """The sentences to gloss, most useful first."""
    morphemes: list[UnseenMorpheme]
    """The unseen morphemes, most frequent first."""
    open_sentences: int
    """The number of aligned records that lack some manual gloss."""
    broken: list[IGT]
    """The records that were skipped because they have a `problem`."""


def suggest(
    nlp: "Language",
    records: Iterable[IGT],
    *,
    sentences: int | None = 20,
    morphemes: int | None = 20,
    strategy: str = DEFAULT_STRATEGY,
) -> Suggestions:
    """Gloss `records` with `nlp`, and return the sentences and morphemes most useful to annotate.

    sentences: The maximum number of sentences, or None for all.
    morphemes: The maximum number of unseen morphemes, or None for all.
    strategy: How a sentence is valued: by the expected errors in all records that glossing it would
        prevent ("errors"), by the frequency of its unseen morphemes ("coverage"), or by its own
        expected errors ("uncertainty").

    Raise IGTError for an unknown `strategy` or a negative limit, and ModelError if `nlp` is not a
    trained igt pipeline.
    """
    if strategy not in STRATEGIES:
        raise IGTError(f"Unknown strategy {strategy!r}. Expected one of: {', '.join(STRATEGIES)}.")
    if min(sentences or 0, morphemes or 0) < 0:
        raise IGTError(
            f"Expected non-negative limits, but got sentences={sentences}, morphemes={morphemes}."
        )
    pool = CandidatePool(get_training_vocabulary(nlp))
    pairs = ((record, record) for record in records)
    for doc, record in nlp.pipe(pairs, as_tuples=True):  # type: ignore[call-overload]
        pool.add_record(record, doc._.igt)
    return Suggestions(
        list(islice(pool.rank_sentences(strategy), sentences)),
        pool.list_unseen_morphemes()[:morphemes],
        len(pool),
        pool.misaligned_records,
    )


def get_training_vocabulary(nlp: "Language") -> "TrainingVocabulary":
    """Return the training vocabulary of `nlp`. Raise ModelError unless it is a trained igt
    pipeline.
    """
    resources: Resources | None = getattr(nlp, "resources", None)
    if resources is None or not resources.vocabulary.glosses:
        raise ModelError("Suggestions need a trained igt pipeline. Use spacy-igt train.")
    return resources.vocabulary


class CandidatePool:
    """The records that lack manual glosses, with a model's guesses for them."""

    def __init__(self, vocabulary: "TrainingVocabulary") -> None:
        self.misaligned_records: list[IGT] = []
        self._vocabulary = vocabulary
        self._record_count = 0
        self._records: list[tuple[IGT, int]] = []
        self._tasks: list[AnnotationTask] = []
        self._first_occurrences: dict[str, tuple[str, str, IGT]] = {}
        # The morphemes of these records that are glossed in training, in a lexicon, or manually.
        self._known_forms: set[str] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def add_record(self, record: IGT, prediction: IGT) -> None:
        """Add `record`, given the model's `prediction` for it."""
        self._record_count += 1
        if prediction.problem:
            self.misaligned_records.append(record)
            return
        gaps: list[Gap] = []
        unglossed_indices, alphabet = set(), self._vocabulary.conventions.alphabet
        morphemes = (
            (word_index, word, morpheme)
            for word_index, word in enumerate(prediction.words)
            for morpheme in word.morphemes
        )
        for (word_index, word, morpheme), evidence in zip(
            morphemes, prediction.evidence or (), strict=False
        ):
            if word.punctuation:
                continue
            form = alphabet.make_key(morpheme.raw_form)
            if (
                evidence.origin in (Origin.GIVEN, Origin.LEXICON)
                or form in self._vocabulary.glosses
            ):
                self._known_forms.add(form)
            if evidence.origin != Origin.GIVEN:
                guess = evidence.gloss or next((gloss for gloss, _ in evidence.alternatives), None)
                gaps.append(Gap(form, alphabet.make_key(word.form), guess, 1 - evidence.confidence))
                unglossed_indices.add(word_index)
                if form not in self._first_occurrences:
                    bare_form = unescape_letters(
                        split_punctuation(alphabet.encode(morpheme.raw_form))[1]
                    )
                    self._first_occurrences[form] = (
                        alphabet.restore_spelling(bare_form, morpheme.raw_form),
                        word.form,
                        record,
                    )
        if gaps:
            self._records.append((record, self._record_count - 1))
            self._tasks.append(AnnotationTask(gaps, len(unglossed_indices)))

    def rank_sentences(self, strategy: str = DEFAULT_STRATEGY) -> Iterable[SuggestedSentence]:
        """Yield the sentences that lack manual glosses, ranked by `strategy`, best first."""
        covered = set(self._known_forms)
        for index in rank_tasks(self._tasks, self._known_forms, STRATEGIES[strategy]):
            gaps, word_count = self._tasks[index]
            new_forms = dict.fromkeys(gap.form for gap in gaps if gap.form not in covered)
            covered.update(new_forms)
            unseen_forms = [self._first_occurrences[form][0] for form in new_forms]
            yield SuggestedSentence(*self._records[index], word_count, unseen_forms)

    def list_unseen_morphemes(self) -> list[UnseenMorpheme]:
        """Return the unseen morphemes, most frequent first."""
        gaps_by_form: dict[str, list[Gap]] = defaultdict(list)
        for task in self._tasks:
            for gap in task.gaps:
                if gap.form not in self._known_forms:
                    gaps_by_form[gap.form].append(gap)
        morphemes = []
        for gaps in sorted(
            gaps_by_form.values(),
            key=lambda group: (-len(group), -sum(gap.error_probability for gap in group)),
        ):
            form, word, record = self._first_occurrences[gaps[0].form]
            [(guess, _)] = Counter(gap.guess for gap in gaps).most_common(1)
            morphemes.append(UnseenMorpheme(form, len(gaps), guess, word, record))
        return morphemes
