"""The sources of new candidate glosses for rare morphemes."""

from collections.abc import Iterable, Iterator
from enum import IntFlag
from itertools import islice

from ....record.leipzig import is_punctuation, normalize_form, to_nfc, to_single_gloss
from ...crf.hashing import hash_string
from ...inputs import LabelCounts
from ...shared_features import TranslationWords
from ..lexicon import Lexicon
from ..shapes import STEM_PLACEHOLDER

_MAX_NEIGHBOURS, _GLOSSES_PER_NEIGHBOUR = 6, 2
_MAX_TRANSLATED, _MAX_COMPOSED = 80, 24
_VARIANTS_PER_STEM = 4
_HYPHEN = "-"
_NON_COMPLEMENT_POS = ("PRON", "CCONJ", "PART", "PROPN")


class CandidateSource(IntFlag):
    """The sources of a candidate gloss. The values and their order are hashed into features."""

    COPY = 1
    CAPITALISED_COPY = 2
    SIMILAR_FORM = 4
    LEMMA = 8
    SURFACE = 16
    PHRASE = 32
    KNOWN_VARIANT = 64
    NONE = 128
    SHAPED = 256


_COPY, _CAPITALISED, _SIMILAR, _LEMMA, _SURFACE, _PHRASE, _VARIANT, _, _SHAPED = map(
    int, CandidateSource
)

COPIES = _COPY | _CAPITALISED

# A gloss's source flags, the maximum similarity and the number of the similar forms that have it,
# and the hash of the pattern that composed it.
Support = tuple[int, float, int, int]
NO_SUPPORT: Support = (0, 0.0, 0, 0)


def propose_from_form(
    form: str, neighbours: Iterable[tuple[LabelCounts, float]]
) -> dict[str, Support]:
    """Propose `form` itself, as for a name or a loanword, and the glosses of similar forms.

    neighbours: The gloss counts and the similarity of each similar form, most similar first.
    """
    copy = to_single_gloss(to_nfc(form))
    if is_punctuation(copy):
        copy = "UNKNOWN"
    capitalised = copy[:1].upper() + copy[1:]
    options = {copy: (_COPY, 0.0, 0, 0)}
    sources = COPIES if capitalised == copy else _CAPITALISED
    options[capitalised] = (sources, 0.0, 0, 0)
    for gloss_counts, similarity in islice(
        (item for item in neighbours if item[0]), _MAX_NEIGHBOURS
    ):
        for gloss, _ in gloss_counts[:_GLOSSES_PER_NEIGHBOUR]:
            sources, previous, neighbour_count, _ = options.get(gloss, NO_SUPPORT)
            options[gloss] = (sources | _SIMILAR, max(previous, similarity), neighbour_count + 1, 0)
    return options


def propose_from_translation(
    words: TranslationWords, sentence_index: int, lexicon: Lexicon, group: int
) -> dict[str, Support]:
    """Propose the words and phrases of the translation at `sentence_index` as glosses.

    group: The hold-out group, whose glosses in `lexicon` are not proposed as variants.
    """
    rows = range(*words.starts[sentence_index : sentence_index + 2].tolist())
    options: dict[str, Support] = {}
    for gloss, source in islice(_iter_word_glosses(words, rows, lexicon, group), _MAX_TRANSLATED):
        options[gloss] = (options.get(gloss, NO_SUPPORT)[0] | source, 0.0, 0, 0)
    for gloss, source, pattern in islice(
        _iter_composed_glosses(words, rows, lexicon), _MAX_COMPOSED
    ):
        sources = options.get(gloss, NO_SUPPORT)[0] | source
        options[gloss] = (sources, 0.0, 0, hash_string(pattern))
    return options


def _iter_word_glosses(
    words: TranslationWords, rows: range, lexicon: Lexicon, group: int
) -> Iterator[tuple[str, int]]:
    """Yield (gloss, source) for the lemmas, surface forms and known variants of `rows`."""
    for row in rows:
        if not words.is_word[row]:
            continue
        word, lemma = (
            to_single_gloss(to_nfc(words.words[row])),
            to_single_gloss(to_nfc(words.lemmas[row])),
        )
        if not is_punctuation(lemma):
            yield lemma, _LEMMA
        if not words.is_content[row]:
            continue
        yield word, _SURFACE
        if words.pos_names[row] != "PROPN" or word.lower() in lexicon.glosses_by_stem:
            yield word.lower(), _SURFACE
        if variants := lexicon.glosses_by_stem.get(normalize_form(lemma)):
            known = (gloss for gloss in variants if lexicon.has_gloss(gloss, group))
            for gloss in islice(known, _VARIANTS_PER_STEM):
                yield gloss, _VARIANT


def _iter_composed_glosses(
    words: TranslationWords, rows: range, lexicon: Lexicon
) -> Iterator[tuple[str, int, str]]:
    """Yield (gloss, source, pattern name) for multi-part glosses in the corpus's style."""
    joiner, shapes = lexicon.shapes
    pos, lemmas = words.pos_names, words.lemmas
    for first, *middle, last in _iter_phrases(words, rows):
        # A verb takes its lemma, and a modifier its surface form: `pick.up`, `dried.meat`.
        modifies = words.head[first] == last
        parts = [words.words[first].lower() if modifies else lemmas[first]]
        parts += [*(words.words[row] for row in middle), lemmas[last]]
        gloss = joiner.join(to_single_gloss(to_nfc(part)) for part in parts)
        relation = words.dep_names[first if modifies else last]
        pattern = f"{pos[first]} {pos[last]} {relation} {len(middle)} {last - first > 1}"
        yield gloss, _PHRASE, pattern
    for row in rows:
        for shape in shapes.get(pos[row], ()) if words.is_content[row] else ():
            yield (
                shape.replace(STEM_PLACEHOLDER, to_single_gloss(to_nfc(lemmas[row]))),
                _SHAPED,
                f"{shape} {pos[row]}",
            )


def _iter_phrases(words: TranslationWords, rows: range) -> Iterator[list[int]]:
    """Yield the rows of hyphenated words, adjacent heads and dependents, and particle verbs."""
    text, is_word, is_content, head = words.words, words.is_word, words.is_content, words.head
    for row in rows[:-1]:
        if not is_word[row]:
            continue
        if text[row + 1] == _HYPHEN and (row == rows[0] or text[row - 1] != _HYPHEN):
            last = row
            while last + 2 in rows and text[last + 1] == _HYPHEN and is_word[last + 2]:
                last += 2
            if last > row:
                yield list(range(row, last + 1, 2))
        elif is_content[row] and is_word[row + 1]:
            is_modifier = head[row] == row + 1 and words.dep_names[row] != "nsubj"
            is_complement = (
                head[row + 1] == row and words.pos_names[row + 1] not in _NON_COMPLEMENT_POS
            )
            if (is_modifier and is_content[row + 1]) or is_complement:
                yield [row, row + 1]
    for row in rows:
        if words.dep_names[row] == "prt" and head[row] < row - 1:
            yield [head[row], row]
