"""Small ELAN documents in common tier layouts."""

import re
from itertools import count
from xml.sax.saxutils import escape

from lxml import etree

CONSTRAINTS = {
    "=": "Symbolic_Association",
    "<": "Symbolic_Subdivision",
    "~": "Time_Subdivision",
    "^": "Included_In",
}


def build_eaf(tiers):
    """Return a document from `tiers`, {"parent<child": values}, with an operator of CONSTRAINTS.

    `|` separates the values for each parent annotation, and `,` the subdivisions of one.
    """
    id_counter, annotations_by_tier, slots, body = count(1), {}, [], ""

    def add_slot(time):
        name = f"ts{len(slots) + 1}"
        value = "" if time is None else f' TIME_VALUE="{time}"'
        slots.append(f'<TIME_SLOT TIME_SLOT_ID="{name}"{value}/>')
        return name, time

    for key, values in tiers.items():
        operator = next((operator for operator in CONSTRAINTS if operator in key), None)
        parent, name = key.split(operator) if operator else (None, key)
        annotations_by_tier[name], tier_markup = [], ""
        for index, group in enumerate(values.split("|")):
            if operator and not group:
                continue
            parent_id, parent_slots = (
                annotations_by_tier[parent][index] if operator else (None, None)
            )
            parent_slots = parent_slots or (add_slot(index * 1000), add_slot(index * 1000 + 900))
            parts = group.split(",") if operator not in (None, "=") else [group]
            times = [
                parent_slots[0][1] + 10 * n if operator == "^" else None
                for n in range(1, len(parts))
            ]
            boundaries = [
                parent_slots[0],
                *map(add_slot, times if operator in ("~", "^") else ()),
                parent_slots[1],
            ]
            for value_index, value in enumerate(parts):
                annotation_id = f"a{next(id_counter)}"
                if operator in ("=", "<"):
                    kind, links, span = "REF", f'ANNOTATION_REF="{parent_id}"', parent_slots
                    links += (
                        f' PREVIOUS_ANNOTATION="{annotations_by_tier[name][-1][0]}"'
                        if value_index
                        else ""
                    )
                else:
                    kind, span = "ALIGNABLE", boundaries[value_index : value_index + 2]
                    links = f'TIME_SLOT_REF1="{span[0][0]}" TIME_SLOT_REF2="{span[1][0]}"'
                annotations_by_tier[name].append((annotation_id, span))
                tier_markup += (
                    f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{annotation_id}" {links}>'
                    f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>"
                )
        link = f' PARENT_REF="{parent}"' if operator else ""
        kind = CONSTRAINTS.get(operator, "default-lt")
        body += f'<TIER LINGUISTIC_TYPE_REF="{kind}"{link} TIER_ID="{name}">{tier_markup}</TIER>\n'
    body += '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="default-lt"/>'
    used_constraints = [constraint for constraint in CONSTRAINTS.values() if constraint in body]
    body += "".join(
        f'<LINGUISTIC_TYPE CONSTRAINTS="{constraint}" LINGUISTIC_TYPE_ID="{constraint}"/>'
        for constraint in used_constraints
    )
    body += "".join(
        f'<CONSTRAINT DESCRIPTION="" STEREOTYPE="{constraint}"/>' for constraint in used_constraints
    )
    return (
        '<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" VERSION="3.0" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        'xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd"><HEADER>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="a.wav" MIME_TYPE="audio/x-wav"/>'
        f'<PROPERTY NAME="lastUsedAnnotationId">{next(id_counter) - 1}</PROPERTY></HEADER>\n'
        f"<TIME_ORDER>{''.join(slots)}</TIME_ORDER>\n{body}</ANNOTATION_DOCUMENT>"
    )


def describe_tiers(path):
    """Return each tier's annotations in file order, as `id value start-end` or `id value <parent`.

    An unaligned slot is shown as `?`.
    """
    tree = etree.parse(path)
    times = {s.get("TIME_SLOT_ID"): s.get("TIME_VALUE", "?") for s in tree.iter("TIME_SLOT")}

    def describe_annotation(element):
        if parent_id := element.get("ANNOTATION_REF"):
            position = f"<{parent_id}"
        else:
            position = "-".join(times[element.get(f"TIME_SLOT_REF{side}")] for side in "12")
        return " ".join(filter(None, [element.get("ANNOTATION_ID"), element[0].text, position]))

    return {
        tier.get("TIER_ID"): ", ".join(map(describe_annotation, tier.iterfind("ANNOTATION/*")))
        for tier in tree.iter("TIER")
    }


def build_aligned_eaf(words):
    """Return a one-sentence document with time-aligned words, morphs and phones of 100 ms.

    `words` has a wordform, a part of speech and (form, gloss, phones) triples for each word.
    """
    rows = {name: [] for name in ("tx", "wd", "ps", "mb", "gl", "ph")}
    slot_count = 0

    def add_annotation(tier, value, *, start=None, parent_id=None):
        annotation_id = f"{tier}{len(rows[tier]) + 1}"
        kind, links = "REF", f'ANNOTATION_REF="{parent_id}"'
        if parent_id is None:
            kind, links = "ALIGNABLE", f'TIME_SLOT_REF1="ts{start}" TIME_SLOT_REF2="ts{slot_count}"'
        rows[tier].append(
            f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{annotation_id}" {links}>'
            f"<ANNOTATION_VALUE>{escape(value)}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>"
        )
        return annotation_id

    for wordform, pos, morphs in words:
        word_start = slot_count
        for form, gloss, phones in morphs:
            morph_start = slot_count
            for phone in phones.split():
                slot_count += 1
                add_annotation("ph", phone, start=slot_count - 1)
            add_annotation("gl", gloss, parent_id=add_annotation("mb", form, start=morph_start))
        add_annotation("ps", pos, parent_id=add_annotation("wd", wordform, start=word_start))
    add_annotation("tx", " ".join(word[0] for word in words if word[0] != "<p:>"), start=0)
    empty = build_eaf(dict.fromkeys(["tx", "tx^wd", "wd=ps", "wd^mb", "mb=gl", "mb^ph"], ""))
    slots = (
        f'<TIME_SLOT TIME_SLOT_ID="ts{index}" TIME_VALUE="{100 * index}"/>'
        for index in range(slot_count + 1)
    )
    document = re.sub("(?<=<TIME_ORDER>).*(?=</TIME_ORDER>)", "".join(slots), empty)
    return re.sub(
        r'(TIER_ID="(\w+)">).*(?=</TIER>)', lambda m: m[1] + "".join(rows[m[2]]), document
    )


TEXTS = "evden çıktı|evde değil"
TRANSLATIONS = "she left home|not at home"
WORDS = "evden,çıktı|evde,değil"
# In each, the first sentence is glossed and the second is not analysed.
LAYOUTS = {
    "toolbox": {
        "ref@A": "t.001|t.002",
        "ref@A=tx@A": TEXTS,
        "tx@A<wd@A": WORDS,
        "wd@A<mb@A": "ev,-den|çık,-tı",
        "mb@A=ps@A": "n|sfx|v|sfx",
        "mb@A=ge@A": "house|-ABL|come out|-PST",
        "ref@A=ft@A": TRANSLATIONS,
    },
    "flex": {
        "A_paragraph": "|",
        "A_paragraph^A_phrase-segnum-en": "1|2",
        "A_phrase-segnum-en=A_phrase-txt-tr": TEXTS,
        "A_phrase-segnum-en=A_phrase-gls-en": TRANSLATIONS,
        "A_phrase-segnum-en~A_word-txt-tr": WORDS,
        "A_word-txt-tr=A_word-gls-en": "from home|left",
        "A_word-txt-tr<A_morph-txt-tr": "ev,-den|çık,-tı",
        "A_morph-txt-tr=A_morph-cf-tr": "ev|-DAn|çık|-DI",
        "A_morph-txt-tr=A_morph-gls-en": "house|ABL|come out|PST",
    },
    "not cut into words yet": {
        "Transcription": TEXTS,
        "Transcription=Translation": TRANSLATIONS,
        "Transcription<Words": "evden,çıktı",
        "Words<Morphemes": "ev,den|çık,tı",
        "Morphemes<Glosses": "house|ABL|come,out|PST",
    },
    "time-aligned morphs": {
        "tx": TEXTS,
        "tx=ft": TRANSLATIONS,
        "tx^wd": WORDS,
        "wd~mb": "ev,-den|çık,-tı",
        "mb=gl": "house|ABL|come out|PST",
    },
    "glosses in step with morphs": {
        "tx": TEXTS,
        "tx=ft": TRANSLATIONS,
        "tx<wd": WORDS,
        "wd<mb": "ev,-den|çık,-tı",
        "wd<ge": "house,ABL|come out,PST",
    },
    "morphs without words": {
        "tx": TEXTS,
        "tx=ft": TRANSLATIONS,
        "tx<mb": "ev,-den,çık,-tı",
        "mb=English": "house|-ABL|come out|-PST",
    },
    "hyphenated words": {
        "utterance": TEXTS,
        "utterance=utterance_translation": TRANSLATIONS,
        "utterance<words": "ev-den,çık-tı",
        "words=gloss": "house-ABL|come out-PST",
    },
    "segmented beside each word": {
        "Ayşe": TEXTS,
        "Ayşe=English": TRANSLATIONS,
        "Ayşe^word": WORDS,
        "word=morph": "ev-den|çık -tı",
        "word=gloss": "house-ABL|come.out -PST",
    },
    "lines": {
        "TUR": TEXTS,
        "TUR=ENG": TRANSLATIONS,
        "TUR=TUR2": "ev-den\tçık-tı",
        "TUR2=GL": "house-ABL\tcome out-PST",
    },
    "lines on subdividing tiers, under a title": {
        "title": "One|Two",
        "title^tx": TEXTS,
        "tx<ft": TRANSLATIONS,
        "tx<mb": "ev-den çık-tı",
        "mb<ge": "house-ABL come.out-PST",
    },
    "independent tiers": {
        "text": TEXTS,
        "translation": TRANSLATIONS,
        "morphemes": "ev-den çık-tı",
        "gloss": "house-ABL come.out-PST",
    },
}
UNANALYSED = {
    "text only": {"Ayşe": TEXTS},
    "words under numbered phrases": {"par": "|", "par^phrase": "1|2", "phrase~word": WORDS},
    "text and words": {"Speech": TEXTS, "Speech~Words": WORDS, "Words=POS": "n|v"},
}
