"""Keep a word gloss consistent with the word's morphs.

FLEx's importer reuses any analysis of the wordform that has the same word gloss, without
comparing morph glosses. A changed analysis therefore arrives only with a changed word gloss.
"""

from collections import Counter
from collections.abc import Sequence

from ...record import details as item_details
from ...record.leipzig import UNGLOSSED, Word, to_nfc
from ..common.xmlfile import Element, get_element_text
from ..conservation.channels import ARCHIVE_PREFIX
from .building import NewWord, generate_word_gloss
from .item_editor import ItemEditor
from .phrase import find_items, find_nonempty_item


def invalidate_word_gloss(editor: ItemEditor, element: Element, word: Word) -> str:
    """Remove the gloss of the `<word>` `element`, whose old analysis is `word`.

    A generated gloss is deleted and a manual one archived. Return the manual text, or "".
    """
    generated, manual_texts = to_nfc(generate_word_gloss(word)), []
    for gloss in filter(get_element_text, find_items(element, "gls", editor.languages.gloss)):
        text = to_nfc(get_element_text(gloss))
        prefix = text.removesuffix(f": {generated}").removesuffix(f": {to_nfc(word.form)}")
        is_generated = prefix in (generated, to_nfc(word.gloss)) or UNGLOSSED in prefix
        if not is_generated and gloss not in editor.guessed:
            manual_texts.append(prefix)
        if is_generated and prefix == text:
            editor.discard_element(gloss)
        else:
            editor.archive_item(gloss)
    return " ".join(manual_texts)


def choose_word_gloss(
    new: NewWord, language: str, retained_text: str, rejected_texts: Sequence[str]
) -> str:
    """Return a word gloss for `new` that is not one of `rejected_texts`, or "" if it has no gloss.

    `retained_text` is a manual word gloss that the edit does not contradict. It stays in front.
    """
    generated = generate_word_gloss(new.word)
    if not count_manual_glosses([new.word]):
        return retained_text
    if retained_text and retained_text != to_nfc(generated):
        return f"{retained_text}: {generated}"
    known = (
        item_details.get_item_text(new.details.items, "gls", language) if new.is_approved else ""
    )
    rejected = set(map(to_nfc, rejected_texts))
    candidates = (text for text in (known, generated) if text and to_nfc(text) not in rejected)
    return next(candidates, f"{generated}: {new.word.form}")


def restore_other_word_glosses(editor: ItemEditor, element: Element) -> None:
    """Restore the word glosses in other languages, which clearing the analysis archived."""
    for gloss in reversed(find_items(element, ARCHIVE_PREFIX + "gls")):
        language = gloss.get("lang")
        if (
            language != editor.languages.gloss
            and find_nonempty_item(element, "gls", language) is None
        ):
            gloss.set("type", "gls")


def count_manual_glosses(words: Sequence[Word]) -> Counter[str]:
    """Return the multiset of the manual morpheme glosses in `words`."""
    morphemes = (morpheme for word in words for morpheme in word.morphemes)
    return Counter(to_nfc(m.gloss) for m in morphemes if m.gloss and not m.guessed)
