"""English word lists, synonyms and inflection rules for matching glosses to a translation.

Synonyms are listed because the vectors of spaCy's medium pipelines are pruned, and miss many pairs,
such as `kid` and `child`.
"""

import re
from collections import defaultdict
from functools import lru_cache

import snowballstemmer

from ...record.leipzig import is_punctuation, strip_diacritics
from ...util.collections import CACHE_SIZE


def _parse_word_families(text: str) -> dict[str, str]:
    """Map each word to the first of its comma-separated group, as in `go went gone, do did`."""
    return {word: group.split()[0] for group in text.split(",") for word in group.split()}


def make_word_set(text: str) -> frozenset[str]:
    """Return the set of the whitespace-separated words in `text`."""
    return frozenset(text.split())


# Without context, a lemmatizer leaves forms such as `thought`, `left` and `felt` unchanged.
_IRREGULAR_LEMMAS = _parse_word_families("""
    be am is are was were been being 'm 're, have has had having 've, do does did done doing,
    will 'll wo, not n't cannot, can ca, a an, arise arose arisen, awake awoke awoken,
    bear bore born borne, beat beaten, become became, begin began begun, bend bent, bind bound,
    bite bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
    build built, burn burnt, buy bought, catch caught, choose chose chosen, cling clung,
    come came, creep crept, deal dealt, die dying dead death, dig dug, draw drew drawn,
    dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed,
    feel felt, fight fought, find found, flee fled, fly flew flown flight, forbid forbade forbidden,
    forget forgot forgotten, forgive forgave forgiven, freeze froze frozen, get got gotten,
    give gave given, go goes went gone going, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, keep kept, kneel knelt, know knew known knowledge, lay laid,
    lead led, leap leapt, learn learnt, leave left, lend lent, lie lain lying, light lit,
    lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, ring rang rung,
    rise rose risen, run ran, say said, see saw seen, seek sought, sell sold, send sent, sew sewn,
    shake shook shaken, shine shone, shoot shot, show shown, shrink shrank shrunk, sing sang sung,
    sink sank sunk, sit sat, sleep slept asleep, slide slid, speak spoke spoken speech,
    spend spent, spill spilt, spin spun, spit spat, spring sprang sprung, stand stood,
    steal stole stolen, stick stuck, sting stung, strike struck, swear swore sworn, sweep swept,
    swell swollen, swim swam swum, swing swung, take took taken, teach taught, tear tore torn,
    tell told, think thought, throw threw thrown, tie tying, understand understood,
    wake woke woken, wear wore worn, weave wove woven, weep wept, win won, write wrote written,
    child children, man men, woman women, person people, foot feet, tooth teeth, goose geese,
    mouse mice, louse lice, ox oxen, wife wives, knife knives, wolf wolves, calf calves,
    half halves, thief thieves, loaf loaves, good better best well, bad worse worst,
    this these, that those, who whom whose, strong strength, long length, high height, hot heat,
    one 1 first once, two 2 second twice, three 3 third thrice, four 4 fourth, five 5 fifth,
    six 6 sixth, seven 7 seventh, eight 8 eighth, nine 9 ninth, ten 10 tenth, eleven 11,
    twelve 12, fifteen 15, twenty 20, thirty 30, forty 40, fifty 50, hundred 100, thousand 1000
""")
PRONOUNS = _parse_word_families("""
    i me my mine myself, we us our ours ourselves, you your yours yourself yourselves thou thee thy,
    he him his himself, she her hers herself, it its itself, they them their theirs themselves
""")
REFLEXIVES = frozenset(word for word in PRONOUNS if "sel" in word)
ENDINGS = make_word_set("s es d ed n en ing r er st est")
ARTICLES = make_word_set("the a an")
PREPOSITIONS = make_word_set("""
    about above across after against along among around at before behind below beside between by
    down during for from in inside into near of off on onto out outside over through to toward
    towards under until up upon with within without
""")
CONJUNCTIONS = make_word_set(
    "and or but if when while because since as that so than though although"
)
AUXILIARIES = make_word_set("be have do will would shall should can could may might must")
_FUNCTION_WORDS = (
    ARTICLES
    | PREPOSITIONS
    | CONJUNCTIONS
    | AUXILIARIES
    | make_word_set("this not who which there 's self")
).union(PRONOUNS)

_BEFORE_SILENT_E = re.compile(
    "(?:^[^aeiou]*[aeiou][^aeiouwxy]|[cvu]|[^z]z|[aeiou]s|[^aeiourl]l|dg)$"
)


def normalize_word(word: str) -> str:
    """Return `word` in lower case, without accents, and with straight apostrophes."""
    return strip_diacritics(word).replace("’", "'")


@lru_cache(CACHE_SIZE)
def is_function_word(word: str) -> bool:
    """Return whether the normalized `word` is an article, preposition, pronoun or similar."""
    return _IRREGULAR_LEMMAS.get(word, word) in _FUNCTION_WORDS


@lru_cache(CACHE_SIZE)
def compute_base(word: str) -> str:
    """Return the key that `word` shares with its inflected and derived forms: `carri`, `go`."""
    word = _IRREGULAR_LEMMAS.get(word, word)
    if is_function_word(word):
        return PRONOUNS.get(word, word)
    return snowballstemmer.stemmer("english").stemWord(word)  # Stemmers are not thread-safe.


LIGHT_VERBS = frozenset(
    map(compute_base, make_word_set("do make give take put get become happen hit"))
)


def is_content_morpheme(token: str) -> bool:
    """Return whether the unparsed `token` is not a suffix, function word or punctuation."""
    word = normalize_word(token)
    return not (word in ENDINGS or is_function_word(word) or is_punctuation(word))


def restore_spelling(stem: str, following: str) -> str:
    """Undo the change to `stem` before the suffix `following`: `citi es`, `stopp ed`, `mak ing`."""
    if following not in ("es", "ed", "ing", "er", "est"):
        return stem
    if following == "ing" and stem in ("dy", "ly", "ty"):
        return stem[0] + "ie"
    if stem.endswith("i") and following != "ing":
        return stem[:-1] + "y"
    if re.search(r"(?<=\w\w)([bdgmnprt])\1$", stem):
        return stem[:-1]
    has_lost_e = _BEFORE_SILENT_E.search(stem)
    return stem + "e" if following == "ing" and has_lost_e else stem


_GROUPS = """
    say tell speak talk, answer reply respond, ask request beg, call name, shout cry scream yell,
    cry weep, see look watch notice, hear listen, know understand, think believe consider,
    want wish desire, like love, need must should, fear afraid scare fright frighten,
    do make, make build create, get receive obtain take, take carry bring, catch grab seize hold,
    put place set lay, give hand offer, go leave depart, go walk, come arrive reach, return back,
    enter inside, flee escape, stay remain, live dwell reside, begin start, finish end complete,
    stop cease, happen occur, become turn get, hit strike beat, break smash, kill murder,
    throw toss, pull drag draw, lift raise, fall drop, close shut, gather collect, meet find,
    seek search look, buy purchase, teach learn study, help aid, let allow permit, try attempt,
    eat food meal, marry wed, steal rob, can able, child kid baby, boy son lad, girl daughter,
    man person human, man husband, woman wife lady, mother mom mum, father dad, friend companion,
    owner master, king chief ruler, house home, village town, road street way path, land country,
    earth ground soil, forest wood, wood tree log, stone rock, sea ocean, mountain hill,
    river stream, boat ship canoe, car automobile, story tale, word speech language, work job,
    picture photo, gift present, clothes dress, meat flesh, time period, evening night,
    big large great huge, small little, many much lot, all every whole entire everyone everything,
    other another different, good fine nice, bad evil, beautiful pretty, happy glad, sick ill,
    rich wealthy, quick fast, tall high, true real, very really, only just, also too, again back,
    thus so then
"""


def _build_synonym_table() -> dict[str, set[str]]:
    synonyms: dict[str, set[str]] = defaultdict(set)
    for group in _GROUPS.split(","):
        bases = set(map(compute_base, group.split()))
        for key in bases:
            synonyms[key] |= bases
    return dict(synonyms)


# The base of a word -> the bases of its near-synonyms.
SYNONYMS = _build_synonym_table()
