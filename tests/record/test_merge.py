"""The three-way merge of a sentence, and the matching of morphs across an edit."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt import IGT
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words
from spacy_igt.record.merge import merge_records
from spacy_igt.record.sequence_diff import match_forms
from spacy_igt.util.errors import IGTError

BASE = IGT(text="ba a evde su", morphemes="ba a ev-de su", glosses="one two hut-LOC ale")
FIELD_COUNT = 7
field_values = st.lists(
    st.sampled_from(["x", "X", "y"]), min_size=FIELD_COUNT, max_size=FIELD_COUNT
)


def apply_edit(record, method_name, *arguments):
    return getattr(RecordEditor(record, get_surface_words(record), Conventions()), method_name)(
        *arguments
    )


def build_record(values):
    return IGT(
        morphemes="ev-de su",
        glosses="{}-{} {}".format(*values[:3]),
        pos="{} {}".format(*values[3:5]),
        text=f"evde su{'!' * ord(values[5])}",
        translation=values[6],
    )


@given(field_values, field_values, field_values)
def test_each_field_merges_independently(base, ours, theirs):
    triples = list(zip(base, ours, theirs, strict=True))
    expected = build_record([t if o == b else o for b, o, t in triples])
    merged, has_conflict = merge_records(*map(build_record, (base, ours, theirs)))
    assert merged == expected
    assert has_conflict == any(len(set(triple)) == 3 for triple in triples)


def test_a_join_merges_with_a_change_to_another_word():
    theirs = replace(BASE, glosses="one two hut-INE ale")
    merged, has_conflict = merge_records(BASE, apply_edit(BASE, "join_words", 0), theirs)
    assert (merged.morphemes, merged.glosses) == ("ba-a ev-de su", "one-two hut-INE ale")
    assert not has_conflict


def test_a_gloss_conflicts_with_a_new_segmentation_of_its_word():
    theirs = replace(BASE, morphemes="ba a evde su", glosses="one two inside beer")
    merged, has_conflict = merge_records(BASE, apply_edit(BASE, "set_gloss", 2, 0, "home"), theirs)
    assert (merged.morphemes, merged.glosses) == (BASE.morphemes, "one two home-LOC beer")
    assert has_conflict


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("bi -sō -f", "bi -sō -w", [[0], [1], [2]]),
        ("bi -sō -f", "bi -sōf", [[0], [1, 2]]),
        ("bi -sōf", "bi -sō -f", [[0], [1], []]),
        ("b a a", "ba a", [[0, 1], [2]]),
        ("na- ku -ta", "ku -ta", [[0, 1], [2]]),
        ("ku -ta", "ku -∅ =ta", [[0], [], [1]]),
    ],
)
def test_new_forms_continue_the_old_ones(old, new, expected):
    assert [match.old_indices for match in match_forms(old.split(), new.split())] == expected


@given(*[st.lists(st.text("ab-", min_size=1, max_size=3), min_size=1, max_size=6)] * 2)
def test_every_old_form_has_one_successor_in_order(old, new):
    matches = match_forms(old, new)
    assert len(matches) == len(new)
    assert [index for match in matches for index in match.old_indices] == list(range(len(old)))


@pytest.mark.parametrize(
    ("pos", "edit", "expected"),
    [
        ("pn n-aff v", ("join_words", 0), "pn-n-aff v"),
        ("pn n-aff v", ("set_segmentation", 1, "haloy"), "pn n.aff v"),
        ("pn n-aff v", ("set_segmentation", 1, "hal-o-y"), "pn n-***-aff v"),
        ("pn n-aff v", ("clear_annotation", 1, None), "pn n-aff v"),
        ("pn n-v>n v", ("set_segmentation", 1, "hal-o-y"), "pn n-***-v>n v"),
        ("pn n v", ("join_words", 0), "pn.n v"),
        ("pn n v", ("set_segmentation", 1, "halo y"), "pn n *** v"),
    ],
)
def test_no_edit_drops_a_manual_part_of_speech(pos, edit, expected):
    record = IGT(morphemes="i halo-y iq", glosses="he boy-ERG come", pos=pos)
    assert apply_edit(record, *edit).pos == expected


@pytest.mark.parametrize(
    ("morphemes", "glosses", "edit", "expected"),
    [
        ("bi-sō-f", "be-PST-1SG", ("set_segmentation", 0, "bi-sō-w"), "be-PST-1SG"),
        ("bi-sō-f", "be-PST-1SG", ("set_segmentation", 0, "bi-sōf"), "be-PST.1SG"),
        ("bi-sōf", "be-PST", ("set_segmentation", 0, "bi-sō-f"), "be-PST-***"),
        ("bi-sō-f", "be-PST-1SG", ("set_segmentation", 0, "bi-f-sō"), "be-1SG-PST"),
        ("bi-sō-f", "be-PST-1SG", ("set_segmentation", 0, "bi-f"), "be-1SG"),
        ("a on-a", "*** he-DAT", ("join_words", 0), "***-he-DAT"),
        ("hal-iz", "lead-INF]", ("set_segmentation", 0, "hal-ta-iz"), "lead-***-INF]"),
        ("irid itim gul", "seven man(ABS ) shot", ("set_gloss", 0, 0, "six"), "six man(ABS ) shot"),
        ("irid itim gul", "seven man(ABS ) shot", ("join_words", 0), "seven-man(ABS ) shot"),
    ],
)
def test_an_edit_keeps_the_glosses_that_it_does_not_name(morphemes, glosses, edit, expected):
    assert apply_edit(IGT(morphemes=morphemes, glosses=glosses), *edit).glosses == expected


def test_the_only_word_of_an_unanalysed_sentence_cannot_be_left_out():
    with pytest.raises(IGTError, match="at least one word"):
        apply_edit(IGT(text="yeah"), "set_segmentation", 0, "")
