"""Random edits of real Xigt files, with the `xigt` library as the oracle for resolved values."""

import os
import random
import re
from dataclasses import replace

import pytest
from xigt import ref
from xigt.codecs import xigtxml
from xigt.errors import XigtError

from spacy_igt import read, write
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record
from spacy_igt.util.errors import IGTError

FILES = [
    *(f"intent/{name}.xml" for name in ("555", "ctn-train-tests", "kor-ex", "odin-tests")),
    *(f"intent/{name}.xml" for name in ("xigt-projection-tests", "multiple_lang_lines")),
    "intent/deu_no_gloss_line.xml",
    *(f"odin-2.0/{name}.xml" for name in ("hau", "lez")),
    *(f"xigt-examples/{name}.xml" for name in ("abkhaz", "kor", "kor-ex", "kor-minimal")),
]
REFERENCES = ("alignment", "segmentation", "content", "source", "target", "head", "dep", "children")
SEQUENCE_COUNT = int(os.environ.get("SPACY_IGT_XIGT_SEQUENCES", "8"))
EDITS_PER_SEQUENCE = 5
WORD_EDITS = ("gloss", "empty", "segment", "split", "join", "clear", "clear gloss", "tag", "untag")


def make_word_edit(record, kind, rng):
    """Return the edited record, and the indices of the old words that the edit names."""
    words = get_surface_words(record)
    editor, index = RecordEditor(record, words, Conventions()), rng.randrange(len(words))
    text, word = words[index]
    morpheme_index = rng.randrange(len(word.morphemes))
    letters = re.sub(r"[-=\s]", "", rng.choice([text, word.form]))
    offset = rng.randrange(len(letters) + 1)
    parts = list(filter(None, [letters[:offset], letters[offset:] + rng.choice(["", "", "q"])]))
    edits = {
        "gloss": lambda: editor.set_gloss(index, morpheme_index, rng.choice(["NEW", "go out"])),
        "empty": lambda: editor.set_gloss(index, morpheme_index, ""),
        "segment": lambda: editor.set_segmentation(index, rng.choice("--=").join(parts)),
        "split": lambda: editor.set_segmentation(index, " ".join(parts)),
        "join": lambda: editor.join_words(index),
        "clear": lambda: editor.clear_annotation(index, None),
        "clear gloss": lambda: editor.clear_annotation(index, morpheme_index),
        "tag": lambda: editor.set_pos_tag(index, rng.choice(["N", "V.tr"])),
        "untag": lambda: editor.set_pos_tag(index, ""),
    }
    return edits[kind](), {index, index + 1} if kind == "join" else {index}


def make_edit(record, rng):
    """Return the kind of a random edit, its result, and the indices of the words that it names."""
    kind = rng.choice([*WORD_EDITS, "translate", "repair"])
    if kind == "translate":
        words = (record.translation or "").split()
        words.insert(rng.randint(0, len(words)), "indeed")
        del words[rng.randrange(len(words))]
        return kind, replace(record, translation=" ".join(words) or None), set()
    if not record.problem and kind != "repair":
        return kind, *make_word_edit(record, kind, rng)
    forms = (record.morphemes or record.text or "ka").split()
    glosses = [re.sub(r"[^-=]*\w[^-=]*", "X", form) for form in forms]
    if not record.problem:
        glosses = [word.gloss for word in record.words]
    index, text = rng.randrange(len(forms)), record.text or ""
    replacement = rng.choice([[], ["zu-m"], ["zu-m", forms[index]]])
    if rng.random() < 0.5:
        text = text.replace(forms[index].replace("-", ""), " ".join(replacement), 1)
    forms[index : index + 1] = replacement
    glosses[index : index + 1] = ["ZU-M", glosses[index]][: len(replacement)]
    return "repair", repair_record(record, text, " ".join(forms), " ".join(glosses)), None


def resolve_items(path):
    """Return the items of the only `<igt>` by id, their values, and its dangling references."""
    with path.open("rb") as file:
        [igt] = xigtxml.load(file)
    items = {item.id: item for tier in igt for item in tier}
    assert len(items) == sum(map(len, igt))
    values = {}
    for item_id, item in items.items():
        try:
            values[item_id] = item.value()
        except (XigtError, KeyError):
            values[item_id] = XigtError
    targets = {target for item in items.values() for target in list_targets(item, REFERENCES)}
    return items, values, targets - items.keys()


def list_targets(item, attribute_names):
    return [
        item_id for name in attribute_names for item_id in ref.ids(item.attributes.get(name, ""))
    ]


def list_named_ids(items, kind, word_indices):
    """Return the ids of the items whose values an edit of `kind` may change."""
    if kind == "translate":
        return {item_id for item_id, item in items.items() if item.tier.type == "translations"}
    tier_types = {"morphemes", "glosses"}
    tier_types |= {"pos"} if kind in ("tag", "untag", "repair", "split", "join") else set()
    words = [item_id for item_id, item in items.items() if item.tier.id == "w"]
    is_line = {
        item_id: item.tier.alignment in (None, "p") and not item.tier.segmentation
        for item_id, item in items.items()
    }
    if any(is_line[item_id] and item.tier.type == "morphemes" for item_id, item in items.items()):
        tier_types.add("pos")  # The word indices need not be those of the words tier.
    word_ids = {
        item_id for index, item_id in enumerate(words) if kind == "repair" or index in word_indices
    }
    named = set(word_ids) if kind in ("repair", "split", "join") else set()
    for _ in range(2):
        named |= {
            item_id
            for item_id, item in items.items()
            if item.tier.type in tier_types
            and (word_ids | named).intersection(list_targets(item, REFERENCES[:2]))
        }
    line_types = {"morphemes", "glosses", "pos", *["phrases"] * (kind == "repair")}
    return named | {
        item_id for item_id in items if is_line[item_id] and items[item_id].tier.type in line_types
    }


def list_analyses(record):
    return [
        [(morpheme.form.strip("-="), morpheme.gloss) for morpheme in word.morphemes]
        for word in record.words
        if not (word.punctuation or word.guessed)
    ]


@pytest.mark.parametrize("name", FILES)
def test_edits_keep_the_ids_and_resolved_values_of_all_other_items(real_data, tmp_path, name):
    records, rng = list(read(real_data / "formats/xigt" / name)), random.Random(name)
    saved_count = 0
    for sequence in range(SEQUENCE_COUNT):
        path = tmp_path / f"{sequence}.xml"
        write(path, [rng.choice(records)])
        for _ in range(EDITS_PER_SEQUENCE):
            [record] = read(path)
            try:
                kind, edited, word_indices = make_edit(record, rng)
            except IGTError:
                continue  # The Editor rejects it, for example a join of the last word.
            old_items, old_values, old_dangling_ids = resolve_items(path)
            write(path, [edited])
            _, values, dangling_ids = resolve_items(path)
            context = kind, record, edited, path
            unnamed_ids = old_items.keys() - list_named_ids(old_items, kind, word_indices)
            changed_ids = {
                item_id
                for item_id in unnamed_ids
                if values.get(item_id, KeyError) != old_values[item_id]
            }
            assert not changed_ids, context
            assert dangling_ids <= old_dangling_ids, context
            assert all(
                old_values.get(item_id) is XigtError
                for item_id in values
                if values[item_id] is XigtError
            )
            [saved] = read(path)
            assert saved.translation == edited.translation, context
            if not edited.problem and edited.is_segmented:
                assert list_analyses(saved) == list_analyses(edited), context
            if kind in WORD_EDITS:
                assert re.findall(r"[^\s*]+", saved.pos or "") == re.findall(
                    r"[^\s*]+", edited.pos or ""
                ), context
            saved_count += 1
    assert saved_count > SEQUENCE_COUNT * EDITS_PER_SEQUENCE / 2
