"""The representation of a record in a spaCy Doc.

Tokens are morphemes, whitespace ends a word, and `tag_` is the gloss. Everything else is a
DocRecord under one key of `user_data`, which is serialized to plain data when the Doc is stored or
sent to another process.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..record.editing import with_manual_glosses
from ..record.igt import IGT
from ..record.leipzig import Morpheme, Word
from ..record.status import AnnotationStatus, Evidence, Origin
from ..util.errors import IGTError

USER_DATA_KEY = "igt"
_DRAFT_LINES = ("text", "morphemes", "glosses", "pos", "auto_morphemes", "wordforms", "by_column")
_EVIDENCE_COLUMNS = ("confidences", "origins", "alternatives")


class Stage(Enum):
    """The processing stage of a Doc."""

    STORED = auto()
    """The Doc only stores its record, like the reference Doc of an Example."""
    DRAFTED = auto()
    """The Doc is ready to be glossed. It stays in this stage if its record has a problem."""
    GLOSSED = auto()


@dataclass(eq=False)
class DocRecord:
    """A Doc's record and its state. Fields are never mutated, so copies may share them."""

    record: IGT
    """The input record or, once the Doc is glossed, the output record."""
    draft: IGT
    """The working copy that the tokens represent, with a placeholder for each missing value."""
    stage: Stage = Stage.STORED
    min_replaced_status: AnnotationStatus = AnnotationStatus.GUESS
    """The lowest status that glossing may replace."""
    tags: Sequence[str | None] = ()
    """The gloss last assigned to each token. A token with a different `tag_` has been edited."""
    evidence: Sequence[Evidence] = ()
    """The evidence for each morpheme, once the Doc is glossed."""

    def __post_init__(self) -> None:
        if self.record.evidence:
            self.record = replace(self.record, evidence=None)

    @cached_property
    def retained_record(self) -> IGT:
        """The record without the guesses that glossing will replace."""
        return self.record.without_status(self.min_replaced_status)

    @cached_property
    def manual_record(self) -> IGT:
        """The record without any guess."""
        return self.record.without_guesses()

    def make_doc(self, vocab: Vocab, template_doc: Doc | None = None) -> Doc:
        """Build the record's Doc, with the user data and context of `template_doc`, if any."""
        words = _get_token_words(self.draft)
        morphemes = flatten_morphemes(words)
        spaces = [False] * len(morphemes)
        for end in accumulate([len(word.morphemes) for word in words[:-1]]):
            spaces[end - 1] = True
        doc = Doc(vocab, words=[morpheme.token for morpheme in morphemes], spaces=spaces)
        if template_doc is not None:
            doc.user_data.update(template_doc.user_data)
            doc._context = template_doc._context
        doc.user_data[USER_DATA_KEY] = self
        self.tags = [None] * len(morphemes)
        self.set_tags(doc, [item.gloss for item in self.evidence or morphemes])
        return doc

    def set_tags(self, doc: Doc, glosses: Sequence[str | None]) -> None:
        """Set the `tag_` of each token of `doc` to the corresponding item of `glosses`."""
        for index, (old_gloss, gloss) in enumerate(zip(self.tags, glosses, strict=True)):
            if gloss != old_gloss:
                doc[index].tag_ = gloss or ""
        self.tags = glosses

    def matches_doc(self, doc: Doc) -> bool:
        """Return whether `doc` is the whole sentence. `Span.as_doc` copies user data to a part."""
        return len(doc) == len(self.tags) or doc.text.rstrip() == _build_doc_text(self.draft)

    @cached_property
    def _morpheme_indices(self) -> dict[tuple[int, str], int]:
        """The index of each morpheme, keyed by its token's character offset and text."""
        indices: dict[tuple[int, str], int] = {}
        start = 0
        for word in _get_token_words(self.draft):
            for morpheme in word.morphemes:
                indices[start, morpheme.token] = len(indices)
                start += len(morpheme.token)
            start += 1
        return indices

    def get_morpheme_index(self, token: Token) -> int | None:
        """Return the index of the morpheme for `token`, or None if it was merged or split."""
        return self._morpheme_indices.get((token.idx, token.text))

    def has_original_tokens(self, doc: Doc) -> bool:
        """Return whether the tokens of `doc` are still exactly the record's morphemes."""
        return [(token.idx, token.text) for token in doc] == list(self._morpheme_indices)

    def apply_tag_edits(self, doc: Doc) -> None:
        """Copy each `tag_` that was changed on a token of `doc` to the record, as a manual gloss.

        Raises IGTError if the token was merged or split, or the tag is not a valid gloss for it.
        """
        strings = doc.vocab.strings
        tags = [strings[tag] if tag else None for tag in doc.to_array("TAG").tolist()]
        if tags == self.tags:
            return
        edits = {}
        for token, tag in zip(doc, tags, strict=True):
            index = self.get_morpheme_index(token)
            if index is not None and tag != self.tags[index]:
                edits[index] = tag
            # A merged token has the gloss of one of its parts.
            elif index is None and tag and tag not in self.tags:
                raise IGTError(
                    f"'{token.text}' matches no morpheme because it was merged or split, so "
                    f"the gloss '{tag}' cannot be stored. Set glosses before retokenizing."
                )
        if edits:
            self.set_manual_glosses(edits)

    def set_manual_glosses(self, edits: Mapping[int, str | None]) -> None:
        """Set the manual glosses in `edits`, keyed by morpheme index. Tokens are not updated."""
        if self.stage is Stage.DRAFTED:
            record = _apply_gloss_edits(self.retained_record, edits, len(self.tags))
            draft = replace(self.draft, glosses=with_manual_glosses(self.draft, edits).glosses)
        else:
            record = _apply_gloss_edits(self.record, edits, len(self.tags))
            draft = record if self.stage is Stage.STORED else self.draft
        self.record, self.draft = record, draft
        for cached in (DocRecord.retained_record, DocRecord.manual_record):
            vars(self).pop(cached.func.__name__, None)  # type: ignore[attr-defined]
        self.tags = [edits.get(index, tag) for index, tag in enumerate(self.tags)]
        self.evidence = [
            _make_manual_evidence(edits[index]) if index in edits else evidence
            for index, evidence in enumerate(self.evidence)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for `from_dict`. Its keys are part of the `.spacy` file format."""
        data: dict[str, Any] = {"record": self.record.to_dict(), "glosses": self.tags}
        if self.stage is not Stage.STORED:
            lines = {name: getattr(self.draft, name) for name in _DRAFT_LINES}
            # The problem may be in a line that is not among _DRAFT_LINES.
            data["draft"] = {**lines, "fault": self.draft.problem}
            data["replaces"] = int(self.min_replaced_status)
        if self.stage is Stage.GLOSSED:
            _, *columns = zip(*self.evidence, strict=True)
            data.update(zip(_EVIDENCE_COLUMNS, columns, strict=True))
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], doc: Doc) -> Self:
        """Restore a DocRecord from the result of `to_dict`, and the `doc` it was stored with."""
        # Version 0.2.0 stored the id in the source.
        record = IGT(**{"id": data["record"].get("source", {}).get("id"), **data["record"]})
        doc_record = cls(
            record,
            record,
            min_replaced_status=AnnotationStatus(data.get("replaces", AnnotationStatus.GUESS)),
        )
        if "draft" in data:
            doc_record.draft, doc_record.stage = IGT(**data["draft"]), Stage.DRAFTED
        if "glosses" in data:
            doc_record.tags = list(data["glosses"])
        elif doc_record.matches_doc(
            doc
        ):  # A Doc of version 0.2.0 has its glosses on its tokens only.
            doc_record.tags = [token.tag_ or None for token in doc]
        if "origins" in data:
            columns = (data[name] for name in _EVIDENCE_COLUMNS)
            doc_record.evidence, doc_record.stage = (
                list(map(Evidence, doc_record.tags, *columns)),
                Stage.GLOSSED,
            )
        return doc_record


def flatten_morphemes(words: Sequence[Word]) -> list[Morpheme]:
    """Return the morphemes of all `words`, which correspond to a Doc's tokens."""
    return [morpheme for word in words for morpheme in word.morphemes]


def _get_token_words(record: IGT) -> tuple[Word, ...]:
    """Return the words to tokenize. If `record` has a problem, try to parse only its forms."""
    if not record.problem:
        return record.words
    unglossed_record = IGT(
        morphemes=(record.morphemes if record.is_segmented else record.text) or ""
    )
    return () if unglossed_record.problem else unglossed_record.words


def _build_doc_text(record: IGT) -> str:
    words = _get_token_words(record)
    return " ".join("".join(morpheme.token for morpheme in word.morphemes) for word in words)


def _make_manual_evidence(gloss: str | None) -> Evidence:
    return Evidence(gloss, 1.0 if gloss else 0.0, Origin.GIVEN.value, ())


def _get_punctuation_flags(record: IGT) -> list[bool]:
    return [word.punctuation for word in record.words]


def _apply_gloss_edits(record: IGT, edits: Mapping[int, str | None], morpheme_count: int) -> IGT:
    """Return `record` with the manual glosses in `edits`. Raises IGTError if one is invalid."""
    is_analysed = not record.problem and (record.is_segmented or record.is_glossed)
    if not is_analysed or len(flatten_morphemes(record.words)) != morpheme_count:
        raise IGTError(
            f"{record.place} has no morphemes to attach a gloss to "
            f"({record.problem or 'it is not segmented yet'}); set the lines of a new IGT instead."
        )
    try:
        edited_record = with_manual_glosses(record, edits)
        morphemes = flatten_morphemes(edited_record.words)
        is_valid = all(morphemes[index].gloss == gloss for index, gloss in edits.items())
        is_valid = is_valid and _get_punctuation_flags(edited_record) == _get_punctuation_flags(
            record
        )
    except IGTError:
        is_valid = False
    if not is_valid:
        quoted_glosses = ", ".join(repr(gloss) for gloss in edits.values())
        raise IGTError(
            f"{quoted_glosses} cannot be that token's gloss. A gloss has no spaces or separators, "
            "as in 'come.out', and punctuation has none."
        )
    return edited_record
