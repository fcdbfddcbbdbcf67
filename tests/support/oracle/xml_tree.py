"""Generic XML helpers for the oracles of ELAN, FLEx and Xigt."""

from collections import Counter
from functools import lru_cache

from lxml import etree


@lru_cache(2)
def split_document(content, sentence_xpath):
    """Return the serialized elements that `sentence_xpath` selects, and the root without them."""
    root = etree.fromstring(content)
    sentences = []
    for element in root.xpath(sentence_xpath):
        sentences.append(etree.tostring(element, encoding="unicode", with_tail=False))
        element.clear()
    return sentences, root


def find_lost_elements(old_root, new_root):
    """Return a message for each element of `old_root` whose attributes or text `new_root` lacks."""
    old_counts, new_counts = (
        Counter(
            (str(element.tag), tuple(sorted(element.items())), (element.text or "").strip())
            for element in root.iter()
        )
        for root in (old_root, new_root)
    )
    return [f"outside the sentences: lost {element}" for element in old_counts - new_counts]
