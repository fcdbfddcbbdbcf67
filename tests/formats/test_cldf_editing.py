import csv
import io
from dataclasses import replace

import pytest
from openpyxl import Workbook

from spacy_igt import IGT, read, write
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import (
    RecordEditor,
    get_surface_words,
    is_annotation_complete,
    repair_record,
)
from spacy_igt.record.source import SourceInfo

# In these rows, `|` stands for the tab between two items.
GRAID_ROW = {
    "Primary_Text": "tavu sela ke mirok",
    "Analyzed_Word": "#|tavu|sela|=ke|0|mir-ok",
    "Gloss": "#|dog|big one|=too|0_he|sleep-PST",
    "LGR_Conformance": "MORPHEME_ALIGNED",
    "graid": "##|np:s|rn|=other|0:p|v:pred",
    "refind": "∅|101|∅|∅|102|∅",
    "Gloss_es": "#|perro|grande|=también|0|dormir-PAS",
    "Comment": "said in one go",
}
AFFIX_ROW = {
    "Primary_Text": "tavuna mirok",
    "Analyzed_Word": "tavu|-na|mir|-ok",
    "Gloss": "dog|PL|sleep|PST",
    "Part_Of_Speech": "n|any affix|v|v>n",
}


def format_table(*rows):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue().replace("|", "\t")


def create_table(tmp_path, *rows):
    path = tmp_path / "in.csv"
    path.write_bytes(format_table(*rows).encode())
    return path


def open_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


def save_edit(path, edit):
    """Apply `edit` to an Editor for the first row of `path`, and return the file's text."""
    first, *rest = read(path)
    edited = edit(open_editor(first))
    write(path, [edited, *rest])
    assert next(read(path)).morphemes == edited.morphemes
    return path.read_bytes().decode()


def list_cells(path):
    delimiter = "\t" if path.suffix == ".tsv" else ","
    with path.open(encoding="utf-8", newline="") as file:
        return [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (
            lambda editor: editor.set_gloss(3, 1, "PFV"),
            {"Gloss": "#|dog|big one|=too|0_he|sleep-PFV"},
        ),
        (
            lambda editor: editor.set_segmentation(3, "mir ok"),
            {
                "Analyzed_Word": "#|tavu|sela|=ke|0|mir|ok",
                "Gloss": "#|dog|big one|=too|0_he|sleep|PST",
                "graid": "##|np:s|rn|=other|0:p|v:pred|***",
                "refind": "∅|101|∅|∅|102|∅|∅",
                "Gloss_es": "#|perro|grande|=también|0|dormir|PAS",
                "Items_Per_Word": "1 1 1 1 1",
            },
        ),
        (
            lambda editor: editor.join_words(0),
            {
                "Analyzed_Word": "#|tavu-sela|=ke|0|mir-ok",
                "Gloss": "#|dog-big one|=too|0_he|sleep-PST",
                "graid": "##|np:s.rn|=other|0:p|v:pred",
                "refind": "∅|101|∅|102|∅",
                "Gloss_es": "#|perro-grande|=también|0|dormir-PAS",
            },
        ),
        (
            lambda editor: editor.join_words(2),
            {
                "Analyzed_Word": "#|tavu|sela|=ke|0|-mir-ok",
                "Gloss": "#|dog|big one|=too|0_he|-sleep-PST",
                "Items_Per_Word": "1 1 2",
            },
        ),
        (
            lambda editor: editor.set_segmentation(3, "m-ir-ok"),
            {
                "Analyzed_Word": "#|tavu|sela|=ke|0|m-ir-ok",
                "Gloss": "#|dog|big one|=too|0_he|***-sleep-PST",
                "Gloss_es": "#|perro|grande|=también|0|***-dormir-PAS",
            },
        ),
        (
            lambda editor: editor.clear_annotation(3, None),
            {
                "Analyzed_Word": "#|tavu|sela|=ke|0|mirok",
                "Gloss": "#|dog|big one|=too|0_he|***",
                "Auto_Analyzed_Word": "*** *** *** mirok",
            },
        ),
    ],
    ids=["gloss", "split", "join", "join-across-placeholder", "resegment", "clear"],
)
def test_unread_columns_follow_their_words(tmp_path, edit, changes):
    assert save_edit(create_table(tmp_path, GRAID_ROW), edit) == format_table(GRAID_ROW | changes)


def test_join_does_not_merge_two_referents(tmp_path):
    row = GRAID_ROW | {"refind": "∅|101|103|∅|102|∅"}
    changes = {
        "Analyzed_Word": "#|tavu|-sela|=ke|0|mir-ok",
        "Gloss": "#|dog|-big one|=too|0_he|sleep-PST",
        "Items_Per_Word": "2 1 1",
    }
    actual = save_edit(create_table(tmp_path, row), lambda editor: editor.join_words(0))
    assert actual == format_table(row | changes)


def test_one_word_row_has_the_dependants_of_its_table(tmp_path):
    row = {"Primary_Text": "mirok", "Analyzed_Word": "mir-ok", "Gloss": "sleep-PST", "Role": "pred"}
    other = {"Primary_Text": "a b", "Analyzed_Word": "a|b", "Gloss": "x|y", "Role": "s|pred"}
    changes = {"Analyzed_Word": "mir|ok", "Gloss": "sleep|PST", "Role": "pred|…"}
    actual = save_edit(
        create_table(tmp_path, row, other), lambda editor: editor.set_segmentation(0, "mir ok")
    )
    assert actual == format_table(row | changes, other)


def test_column_with_an_item_for_each_morph_is_realigned(tmp_path):
    row = {"Analyzed_Word": "tavu-na|mir-ok", "Gloss": "dog-PL|sleep-PST", "Ids": "a|b|c|d"}
    row["Primary_Text"] = "tavuna mirok"
    changes = {"Analyzed_Word": "tavuna|mir-ok", "Gloss": "dog.PL|sleep-PST", "Ids": "a.b|c|d"}
    actual = save_edit(
        create_table(tmp_path, row), lambda editor: editor.set_segmentation(0, "tavuna")
    )
    assert actual == format_table(row | changes)


def test_space_separated_annotation_is_realigned_but_prose_is_not(tmp_path):
    row = {
        "Analyzed_Word": "tavu sela",
        "Gloss": "dog big",
        "Gloss_es": "can gran",
        "Note": "so so",
    }
    row["Primary_Text"] = "tavu sela"
    changes = {"Analyzed_Word": "tavu-sela", "Gloss": "dog-big", "Gloss_es": "can.gran"}
    actual = save_edit(create_table(tmp_path, row), lambda editor: editor.join_words(0))
    assert actual == format_table(row | changes)


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (
            lambda editor: editor.set_pos_tag(0, "name-any.affix"),
            {"Part_Of_Speech": "name|any affix|v|v>n"},
        ),
        (
            lambda editor: editor.set_segmentation(1, "m-ir-ok"),
            {
                "Analyzed_Word": "tavu|-na|m-|ir|-ok",
                "Gloss": "dog|PL|***|sleep|PST",
                "Part_Of_Speech": "n|any affix|***|v|v>n",
            },
        ),
        (lambda editor: editor.join_words(0), {"Analyzed_Word": "tavu|-na|-mir|-ok"}),
    ],
    ids=["tag", "resegment", "join"],
)
def test_affixes_keep_their_items_and_tags(tmp_path, edit, changes):
    assert save_edit(create_table(tmp_path, AFFIX_ROW), edit) == format_table(AFFIX_ROW | changes)


def test_record_stored_by_an_earlier_release_is_written_back_whole(tmp_path):
    path = create_table(tmp_path, AFFIX_ROW)
    (record,) = read(path)
    stored = {
        key: value
        for key, value in record.source.to_dict().items()
        if key not in ("dependants", "labels")
    }
    old_record = replace(record, pos="n any affix v v>n", source=SourceInfo.from_dict(stored))
    write(tmp_path / "out.csv", [old_record])
    assert (tmp_path / "out.csv").read_bytes() == path.read_bytes()


def test_gloss_over_not_considered_archives_it(tmp_path):
    row = GRAID_ROW | {"Gloss": "#|NC|NC|=too|0_he|sleep-PST"}
    changes = {"Gloss": "#|dog|NC|=too|0_he|sleep-PST", "former-Gloss": "***|NC|***|***|***|***"}
    actual = save_edit(create_table(tmp_path, row), lambda editor: editor.set_gloss(0, 0, "dog"))
    assert actual == format_table(row | changes)


def test_repair_changes_only_the_misaligned_word(tmp_path):
    path = create_table(tmp_path, GRAID_ROW | {"Gloss": GRAID_ROW["Gloss"] + "-3"})
    (record,) = read(path)
    write(
        path, [repair_record(record, record.text, record.morphemes, "dog big.one =too sleep-PST")]
    )
    assert path.read_text(encoding="utf-8") == format_table(GRAID_ROW)


def test_only_gloss_stays_emptied(tmp_path):
    row = {"Primary_Text": "ke", "Analyzed_Word": "ke", "Gloss": "too"}
    path = create_table(tmp_path, row)
    assert save_edit(path, lambda editor: editor.set_gloss(0, 0, "")) == format_table(
        row | {"Gloss": "???"}
    )
    assert is_annotation_complete(next(read(path)))
    write(tmp_path / "new.csv", [IGT(morphemes="ke", glosses="???")])
    assert is_annotation_complete(next(read(tmp_path / "new.csv")))


def test_edit_keeps_the_quoting_of_each_cell(tmp_path):
    path = tmp_path / "in.csv"
    path.write_bytes(b'ID,Analyzed_Word,Gloss,Note\r\n1,"ke","too","a ""b"""')
    actual = save_edit(path, lambda editor: editor.set_gloss(0, 0, "also"))
    assert actual == 'ID,Analyzed_Word,Gloss,Note\r\n1,"ke","also","a ""b"""'


FORMULA_ROWS = [
    ["Primary_Text", "Translated_Text", "Note", "=Sum"],
    ["=1+1", "-2", "@cell", "+3"],
    ["'=a", "b", "'=c", " =d"],
]


def create_workbook(directory):
    workbook = Workbook()
    for row in FORMULA_ROWS:
        workbook.active.append(row)
    for row in workbook.active.iter_rows():
        for cell in row:
            cell.data_type = "s"
    workbook.save(directory / "in.xlsx")
    return [directory / "in.xlsx"]


def create_tab_separated_table(directory):
    (directory / "in.tsv").write_text("".join("\t".join(row) + "\n" for row in FORMULA_ROWS))
    return [directory / "in.tsv"]


def create_second_table(directory):
    (directory / "first.csv").write_text("Primary_Text\nke\n")
    (directory / "second.csv").write_text("".join(",".join(row) + "\n" for row in FORMULA_ROWS))
    return [directory / "first.csv", directory / "second.csv"]


@pytest.mark.parametrize(
    "create_inputs", [create_workbook, create_tab_separated_table, create_second_table]
)
def test_cells_from_another_file_stay_text(tmp_path, create_inputs):
    output_path = tmp_path / "out.csv"
    write(output_path, read(create_inputs(tmp_path)))
    assert not [cell for cell in list_cells(output_path) if cell.lstrip()[:1] in tuple("=+-@")]
    actual = [
        [record.text, record.translation, *(value for (value,) in record.source.extras.values())]
        for record in list(read(output_path))[-2:]
    ]
    assert list(map(sorted, actual)) == list(map(sorted, FORMULA_ROWS[1:]))


def test_only_changed_cells_of_the_same_file_are_escaped(tmp_path):
    row = {"Analyzed_Word": "=ke|tavu", "Gloss": "=too|dog", "graid": "=rn|np", "Total": "=1+1"}
    path = create_table(tmp_path, row)
    changes = {
        "Analyzed_Word": "'=ke|tav|u",
        "Gloss": "'=too|dog|***",
        "graid": "'=rn|np|***",
        "Escaped_Columns": "morphemes glosses column:graid",
    }
    assert save_edit(path, lambda editor: editor.set_segmentation(1, "tav u")) == format_table(
        row | changes
    )
    assert next(read(path)).source.extras["graid"] == ["=rn\tnp\t***"]
