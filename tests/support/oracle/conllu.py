"""The oracle for CoNLL-U files: values by comment, column and MISC key."""

import re

from .values import Value, compare_values, pair_sentences, split_tokens

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_SENTENCE_END = re.compile(r"(?<=\n\n)|(?<=\n\r\n)")


def compare_files(before, after):
    """Return the file's violations, and a check for each changed sentence."""
    return pair_sentences(_SENTENCE_END.split(before), _SENTENCE_END.split(after), _check_sentence)


def _split_rows(sentence):
    lines = (line for line in sentence.splitlines() if line and not line.startswith("#"))
    return [dict(zip(_COLUMNS, line.split("\t"), strict=True)) for line in lines]


def _list_values(sentence):
    comments = re.findall(r"^# *([^=\r\n]*?) *(?:= *(.*?))?\r?$", sentence, re.M)
    values = [Value(f"# {key}", text or key) for key, text in comments]
    rows = _split_rows(sentence)
    form_by_id = {row["ID"]: row["FORM"] for row in rows}
    for row in rows:
        form = row["FORM"]
        entries = [entry.partition("=") for entry in row["MISC"].split("|") if entry != "_"]
        misc = {key: text.replace(r"\s", " ").replace(r"\p", "|") for key, _, text in entries}
        gloss_tokens = set(split_tokens(misc.get("MGloss")))
        # The analysis of a row that was split into words follows those words.
        anchors = dict.fromkeys(("MSeg", "MGloss", "XPOS"), misc.get("MSeg") or form)
        for key, text in misc.items():
            is_copy = key == "Gloss" and gloss_tokens.issuperset(split_tokens(text))
            values.append(Value(f"MISC/{key}", text, anchors.get(key, form), is_copy=is_copy))
        # Rows may be renumbered, so a head is identified by its form.
        values.append(Value("HEAD", form_by_id.get(row["HEAD"], row["HEAD"]), form, is_copy=True))
        values += [
            Value(column, row[column], anchors.get(column, form))
            for column in ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "DEPREL", "DEPS")
        ]
    return values


def _check_sentence(old_sentence, new_sentence, scope):
    return compare_values(_list_values(old_sentence), _list_values(new_sentence), scope)
