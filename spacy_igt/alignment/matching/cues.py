"""How English expresses each gram: by function words, or by inflecting the host."""

from typing import NamedTuple

from .english import PREPOSITIONS, REFLEXIVES, make_word_set


class Cue(NamedTuple):
    """The expressions of a gram in an English translation."""

    words: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    """The Penn tags of the inflected forms."""
    lexical: bool = False
    """Whether it corresponds to a word even as an affix: true of negation, but not of case."""


def _make_cue(function_words: str = "", tags: str = "", lexical: bool = False) -> Cue:
    return Cue(make_word_set(function_words), make_word_set(tags), lexical)


_BE_FORMS = "be am is are was were been being 'm 're 's"
_NEGATIONS = "not n't no never none nothing nobody neither nor without cannot"
_THIRD_PERSON = "he him his she her it its they them their"
_PREPOSITIONS = " ".join(PREPOSITIONS)

# Each key lists grams that English expresses identically. The first is their canonical name.
_CUES_BY_GRAM_GROUP = {
    "PST AOR": _make_cue("did was were had", "VBD VBN"),
    "PRS NPST": _make_cue("do does am is are 'm 're", "VBZ"),
    "FUT": _make_cue("will 'll wo shall would going", lexical=True),
    "PRF": _make_cue("have has had 've 'd", "VBN VBD"),
    "PFV COMPL": _make_cue("have has had 've", "VBD VBN"),
    "PROG CONT DUR IPFV": _make_cue(_BE_FORMS, "VBG"),
    "HAB": _make_cue("used usually would always"),
    "PASS": _make_cue(f"{_BE_FORMS} get got", "VBN"),
    "PTCP": _make_cue("who which", "VBG VBN"),
    "CVB GER SEQ SIM ANT": _make_cue("and when while after having", "VBG"),
    "NMLZ MSD VN": _make_cue("", "VBG"),
    "INF": _make_cue("to"),
    "PURP": _make_cue("to for so"),
    "COND": _make_cue("if would 'd"),
    "IRR SBJV OPT": _make_cue("would will 'll should may might let"),
    "POT ABIL": _make_cue("can ca could may able"),
    "DES": _make_cue("want wants wanted", lexical=True),
    "HORT JUSS": _make_cue("let"),
    "CAUS": _make_cue("make makes made let cause causes caused", lexical=True),
    "NEG": _make_cue(_NEGATIONS, lexical=True),
    "PROH": _make_cue("not n't never", lexical=True),
    "Q": _make_cue("? whether"),
    "COP EXIST": _make_cue(_BE_FORMS),
    "AUX": _make_cue(f"{_BE_FORMS} have has had do does did"),
    "PL NSG DU": _make_cue("", "NNS NNPS"),
    "CMPR": _make_cue("more than", "JJR RBR"),
    "SUPL": _make_cue("most", "JJS RBS"),
    "GEN POSS": _make_cue("of 's '"),
    "DAT": _make_cue("to for"),
    "BEN": _make_cue("for"),
    "LOC ESS INESS ADESS": _make_cue("in at on inside"),
    "SUPER": _make_cue("on onto upon over"),
    "ALL LAT DIR ILL VERS": _make_cue("to into onto toward towards"),
    "ABL ELAT INELAT": _make_cue("from out off than"),
    "INS": _make_cue("with by"),
    "COM ASSOC SOC": _make_cue("with"),
    "PERL": _make_cue("through along across"),
    "PRIV ABESS": _make_cue("without"),
    "ERG": _make_cue("by"),
    "PREP POSTP ADP": _make_cue(_PREPOSITIONS, lexical=True),
    "DEF": _make_cue("the"),
    "INDF": _make_cue("a an some"),
    "DET ART": _make_cue("the a an", lexical=True),
    "DEM": _make_cue(f"this that these those {_THIRD_PERSON}", lexical=True),
    "PROX": _make_cue("this these here"),
    "DIST": _make_cue("that those there"),
    "REL SUBR": _make_cue("who whom whose which that", lexical=True),
    "COMP QUOT": _make_cue("that"),
    "CONJ": _make_cue("and but or", lexical=True),
    "ADD": _make_cue("also too and even"),
    "REFL": Cue(REFLEXIVES, lexical=True),
    "RECP": _make_cue("each other another"),
}
CANONICAL_GRAMS = {
    name: names.split()[0] for names in _CUES_BY_GRAM_GROUP for name in names.split()
}
GRAM_CUES = {names.split()[0]: cue for names, cue in _CUES_BY_GRAM_GROUP.items()}
GRAM_CUES |= dict.fromkeys(make_word_set("NOM ACC SG ACT DECL FOC SBJ NFIN IMP"), Cue())  # Covert.

# A function word in a gloss may be translated by any other word of its group.
_FUNCTION_WORD_GROUPS = (
    "a an one some",
    "the this that these those",
    "who whom which that",
    "of 's",
    _NEGATIONS,
    "and also too",
    "but however yet though although",
    "because since as",
    "when while as if after",
    "will 'll wo shall would",
    "can ca could may might",
    "must should",
    "self " + " ".join(REFLEXIVES),
    "do does did make makes made",
    "in into inside within at on onto upon",
    "to into toward towards for at",
    "from out off",
    "with by",
)
WORD_CUES = {
    word: _make_cue(" ".join(group for group in _FUNCTION_WORD_GROUPS if word in group.split()))
    for word in " ".join(_FUNCTION_WORD_GROUPS).split()
}

VERBAL_GRAMS = make_word_set("PST PRS FUT PRF PFV PROG HAB CVB INF IMP PASS COND IRR")
_PRONOUN_BY_GENDER = {"M": "he", "F": "she", "N": "it"}
_ROLES = {
    "NOM ERG SBJ": "nsubj nsubjpass",
    "ACC OBJ": "dobj obj",
    "DAT": "dative iobj pobj",
    "GEN": "poss pobj",
}
# The dependency labels that a word in each case tends to have in the translation.
CASE_ROLES = {
    case: make_word_set(roles) for cases, roles in _ROLES.items() for case in cases.split()
}


def make_person_cue(person: str, grams: frozenset[str]) -> Cue:
    """Return the cue of subject pronouns for `person`, such as "3", given its `grams`."""
    is_plural, is_singular = "PL" in grams or person == "12", "SG" in grams
    if person == "2":
        return _make_cue("you", lexical=True)
    if person in ("1", "12"):
        return _make_cue("we" if is_plural else "i" if is_singular else "i we", lexical=True)
    if is_plural:
        return _make_cue("they", lexical=True)
    gendered = " ".join(pronoun for gram, pronoun in _PRONOUN_BY_GENDER.items() if gram in grams)
    return _make_cue(
        (gendered or "he she") + (" it" if is_singular else " it they"), "VBZ", lexical=True
    )
