"""The training filter, features and labels of the two CRFs."""

from collections.abc import Sequence

from ...models.inputs import Sentence, Translation
from ...record.leipzig import Morpheme, is_punctuation, normalize_form, split_punctuation

# No gloss contains `=`, so these cannot collide with a gloss NA or PUNC in a corpus.
NOT_ALIGNED = "=NA="
PUNCTUATION = "=PUNC="
DUMMY = "=DUMMY="
# Not in the paper: it replaces a predicted gloss that the word never had in training.
UNSUPPORTED = "=UNSUPPORTED="
SPECIAL_LABELS = (NOT_ALIGNED, PUNCTUATION, DUMMY, UNSUPPORTED)


def list_morphemes(sentence: Sentence) -> list[Morpheme]:
    """Return the morphemes of all words of `sentence`, in order."""
    return [morpheme for word in sentence.words for morpheme in word.morphemes]


def select_training_indices(sentences: Sequence[Sentence]) -> list[int]:
    """Return the index of the first fully glossed copy of each source line (section 4's filter)."""
    first_indices: dict[tuple[str, ...], int] = {}
    for index, sentence in enumerate(sentences):
        if DUMMY not in make_source_labels(sentence):
            first_indices.setdefault(tuple(_normalize_words(sentence)), index)
    return list(first_indices.values())


def make_source_labels(sentence: Sentence) -> list[str]:
    """Return each morpheme's gloss, or PUNCTUATION or DUMMY if it has none."""
    return [
        morpheme.gloss or (PUNCTUATION if is_punctuation(morpheme.form) else DUMMY)
        for morpheme in list_morphemes(sentence)
    ]


def extract_source_features(sentence: Sentence) -> list[dict[str, str]]:
    """Return the features of the paper's Table 5 for each morpheme of `sentence`."""
    words = ["BOS", *_normalize_words(sentence), "EOS"]
    features = []
    for word_index, word in enumerate(sentence.words, 1):
        forms = ["NONE", *(normalize_form(morpheme.form) for morpheme in word.morphemes), "NONE"]
        features += [
            {
                "m": forms[form_index],
                "w": words[word_index],
                "w-1": words[word_index - 1],
                "w+1": words[word_index + 1],
                "m-1": forms[form_index - 1],
                "m+1": forms[form_index + 1],
            }
            for form_index in range(1, len(forms) - 1)
        ]
    return features


def make_translation_labels(sentence: Sentence, links: Sequence[tuple[int, int]]) -> list[str]:
    """Return, for each translation word, the first linked morpheme's gloss or a special label.

    links: (morpheme index, word index) pairs.
    """
    glosses = dict(enumerate(morpheme.gloss for morpheme in list_morphemes(sentence)))
    glosses_by_word = {
        word: glosses.get(index) or DUMMY for index, word in sorted(links, reverse=True)
    }
    return [
        PUNCTUATION if is_punctuation(word) else glosses_by_word.get(index, NOT_ALIGNED)
        for index, word in enumerate(sentence.translation.words)
    ]


def extract_translation_features(translation: Translation) -> list[dict[str, str]]:
    """Return the features of the paper's Table 6 for each word of `translation`."""
    columns = {
        "tw": translation.words,
        "ds": translation.deps,
        "ps": translation.tags,
        "lem": translation.lemmas,
    }
    return [
        {
            name: normalize_form(column[index] if column else "") or DUMMY
            for name, column in columns.items()
        }
        for index in range(len(translation.words))
    ]


def _normalize_words(sentence: Sentence) -> list[str]:
    return [normalize_form(split_punctuation(word.form)[1]) for word in sentence.words]
