"""Rules for an unmatched token, which is either glued to a head or tagged as not translated."""

from ...record.alignment import CORRECT, INCORRECT
from .english import ARTICLES, AUXILIARIES, CONJUNCTIONS, PREPOSITIONS, PRONOUNS, make_word_set
from .source import PartKind, SourceSide
from .target import TargetSide

# The index of the head to glue a token to, or the type of its one-sided link.
Attachment = int | str

_GLUED_DEPS = make_word_set("det predet aux auxpass aux:pass prep agent case prt")
_UNATTACHED_DEPS = make_word_set("cop expl cc preconj mark intj punct")
_UNATTACHED_POS = make_word_set("CCONJ SCONJ INTJ PUNCT")
_RELATIVE_TAGS = make_word_set("WDT WP WP$ WRB")
_CLAUSE_DEPS = make_word_set("ccomp xcomp advcl csubj")
_IMPERSONAL_VERBS = make_word_set("rain snow hail seem appear happen")
_NEGATIONS = make_word_set("not n't no never")


def find_target_attachment(target: TargetSide, token: int) -> Attachment:
    """Return the head or the link type for the unmatched token at index `token` of `target`."""
    form, dep, pos = target.forms[token], target.deps[token], target.pos[token]
    if target.is_punctuation[token] and dep != "case":
        return CORRECT
    if form in _NEGATIONS and pos != "INTJ":
        return INCORRECT
    if (noun := _find_antecedent(target, token)) is not None:
        return noun
    is_copula = target.lemmas[token] == "be" and not dep.startswith("aux")
    is_conjunction = form in CONJUNCTIONS and pos == "ADV"
    if is_copula or is_conjunction or dep in _UNATTACHED_DEPS or _is_expletive(target, token):
        return CORRECT
    if target.is_content[token]:
        return CORRECT if pos in _UNATTACHED_POS else INCORRECT
    is_attached = dep in _GLUED_DEPS or pos in ("ADP", "AUX", "DET") or form in PRONOUNS
    if not dep:  # Without a parse, fall back to the word lists.
        is_attached = form in ARTICLES | PREPOSITIONS or target.bases[token] in AUXILIARIES - {"be"}
    if is_attached and target.hosts[token] != token:
        return target.hosts[token]
    return INCORRECT if pos in ("PRON", "ADV", "NUM", "NOUN", "PROPN") else CORRECT


def _find_antecedent(target: TargetSide, token: int) -> int | None:
    """Return the noun that the clause of the relative marker `token` modifies, or else None."""
    if target.tags[token] not in _RELATIVE_TAGS and target.forms[token] != "that":
        return None
    if target.tags[token] == "DT" and target.deps[token] == "det":
        return None
    clause = target.heads[token]
    for _ in range(3):  # `in whose house`
        if target.deps[clause] == "relcl":
            return target.heads[clause]
        if target.pos[clause] in ("VERB", "AUX") and target.deps[clause] != "xcomp":
            break
        clause = target.heads[clause]
    return None


def _is_expletive(target: TargetSide, token: int) -> bool:
    if target.forms[token] != "it" or not target.deps[token].startswith("nsubj"):
        return False
    verb = target.heads[token]
    is_anticipatory = (
        target.lemmas[verb] == "be" and target.find_child(verb, _CLAUSE_DEPS) is not None
    )
    return is_anticipatory or target.lemmas[verb] in _IMPERSONAL_VERBS


def find_source_attachments(source: SourceSide, linked: set[int]) -> list[Attachment]:
    """Return the head or the link type that each token of `source` gets if it is unmatched.

    An affix is glued to its word's stem, and an unlinked word of grams only is correctly not
    translated.

    linked: The indices of the tokens that already have a link, which are preferred as stems.
    """
    content = {part.token for part in source.parts if part.kind is PartKind.CONTENT}
    punctuation = {part.token for part in source.parts if part.kind is PartKind.PUNCTUATION}
    stems: dict[int, int] = {}
    for candidates in (content & linked, content, linked - punctuation):
        for token in sorted(candidates):
            stems.setdefault(source.tokens[token].word, token)
    return [
        INCORRECT
        if index in content
        else CORRECT
        if index in punctuation
        else stems.get(word, CORRECT)
        for index, (_, word, _) in enumerate(source.tokens)
    ]
