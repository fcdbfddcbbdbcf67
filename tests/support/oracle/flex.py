"""The oracle for FLEx texts: items by level, type and language, on their word or morph."""

from collections import Counter
from functools import lru_cache, partial

from lxml import etree

from .values import EditScope, Value, compare_values, pair_sentences, split_tokens
from .xml_tree import find_lost_elements, split_document

_PHRASE_XPATH = "//phrases/*"
_GLOSS_ITEMS = ".//morph/item[starts-with(@type, 'gls') and @lang=$language]"
# A generated word gloss joins all the morphs' glosses, or those that are not guesses.
_GLOSS_XPATHS = (f"{_GLOSS_ITEMS}/text()", f"{_GLOSS_ITEMS}[not(@analysisStatus='guess')]/text()")


def compare_files(before, after):
    """Return the file's violations, and a check for each changed phrase."""
    old_phrases, old_root = split_document(before, _PHRASE_XPATH)
    new_phrases, new_root = split_document(after, _PHRASE_XPATH)
    check_phrase = partial(_check_phrase, _collect_morph_details(before))
    violations, checks = pair_sentences(old_phrases, new_phrases, check_phrase)
    return violations + find_lost_elements(old_root, new_root), checks


@lru_cache(1)
def _collect_morph_details(content):
    """Return the tokens of each item, such as `msa`, that a morph may get from its entry."""
    # The entry of a morph with several glosses supplies those in the other languages.
    xpath = "//morph/item[@type!='txt' and (@type!='gls' or ../item[@type='gls'][2])]/text()"
    return set(map(split_tokens, set(etree.fromstring(content).xpath(xpath, smart_strings=False))))


def _get_form(element):
    """Return the text of the first `txt` item of a word or morph, or else `cf` or `punct`."""
    texts = (element.findtext(f"item[@type='{name}']") for name in ("txt", "cf", "punct"))
    return next(filter(None, texts), "")


def _list_values(phrase):
    values = []
    for item in phrase.iter("item"):
        owner, text = item.getparent(), "".join(item.itertext())
        level = "phrase" if owner is phrase else owner.tag
        item_type, language = item.get("type"), item.get("lang")
        anchor = None if owner is phrase else _get_form(owner)
        originals = [anchor] if item_type == "cf" else []
        if (level, item_type) == ("word", "gls"):
            originals = [
                " ".join(owner.xpath(xpath, language=language or "")) for xpath in _GLOSS_XPATHS
            ]
        is_copy = sorted(split_tokens(text)) in (sorted(split_tokens(line)) for line in originals)
        tier = f"{level}/{item_type}/{language}"
        if item_type in ("former-guid", "former-type"):  # These keep an attribute, not an item.
            continue
        values.append(Value(tier, text, anchor, level == "morph", is_copy))
    return values


def _count_attributes(phrase, edited_tokens):
    """Count the attributes of the phrase and of everything outside the edited words."""
    counts = Counter(("phrase", "", attribute) for attribute in phrase.items())
    for child in phrase.xpath("*[not(self::words)] | words/*"):
        form = _get_form(child)
        if edited_tokens.isdisjoint(split_tokens(form)) and (split_tokens(form) or not len(child)):
            counts.update(
                (element.tag, form, attribute)
                for element in child.iter("*")
                for attribute in element.items()
                if not element.get("type", "").startswith("auto")
            )
    return counts


def _check_phrase(morph_details, old_xml, new_xml, scope):
    old_phrase, new_phrase = etree.fromstring(old_xml), etree.fromstring(new_xml)
    new_values = _list_values(new_phrase)
    details = [value.text for value in new_values if split_tokens(value.text) in morph_details]
    scope += EditScope(added=details)
    violations = compare_values(_list_values(old_phrase), new_values, scope)
    edited_tokens = scope.count_tokens("edited_words").keys()
    lost = _count_attributes(old_phrase, edited_tokens) - _count_attributes(new_phrase, set())
    return violations + [f"{tag} {form!r}: lost {attribute}" for tag, form, attribute in lost]
