"""`write` and the commands replace an existing file only if no manual work is lost."""

import shutil
from dataclasses import replace

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.util.errors import FormatError
from support.elan import build_eaf
from support.paths import FIXTURES

SAFETY = FIXTURES / "safety"
STORY = [
    IGT(text="Evde su", morphemes="ev-de su", glosses="house-LOC water", translation="Water."),
    IGT(text="Kitap", morphemes="kitap", glosses="book", translation="A book."),
]
SUFFIXES = [".txt", ".sfm", ".csv", ".jsonl", ".flextext", ".eaf", ".xml", ".conllu", ".spacy"]
# For each syntax, a file with a value `unread` that no reader puts on a record's lines.
UNREAD_VALUES = {
    "marker.txt": "\\m ev\n\\g house\n\\dial unread\n",
    "comment.txt": "# unread\n\\m ev\n\\g house\n",
    "column.csv": "Analyzed_Word,Gloss,Remark\nev,house,unread\n",
    "key.jsonl": '{"morphemes": "ev", "glosses": "house", "meta": {"tags": ["unread"]}}\n',
    "feats.conllu": "1\tev\t_\t_\t_\tCase=unread\t_\t_\t_\tMSeg=ev|MGloss=house\n\n",
    "misc.conllu": "1\tev\t_\t_\t_\t_\t_\t_\t_\tMSeg=ev|MGloss=house|Note=unread\n\n",
    "author.eaf": build_eaf({"mb": "ev", "mb=ge": "house"}).replace('AUTHOR=""', 'AUTHOR="unread"'),
}


@pytest.fixture(params=SUFFIXES)
def path(request, tmp_path):
    write(tmp_path / f"story{request.param}", STORY)
    return tmp_path / f"story{request.param}"


def read_glosses(path):
    return [record.glosses for record in read(path)]


@pytest.mark.parametrize(
    "select_records",
    [
        lambda path: [],
        lambda path: list(read(path))[:1],
        lambda path: [replace(record, glosses=None) for record in STORY],
        lambda path: [replace(STORY[0], glosses="water-LOC house"), STORY[1]],
    ],
    ids=["nothing", "subset", "unglossed", "swapped"],
)
def test_write_refuses_to_delete_manual_work_unless_forced(path, select_records):
    content, records = path.read_bytes(), select_records(path)
    with pytest.raises(FormatError, match=r"was not replaced: that would lose .*force=True"):
        write(path, records)
    assert path.read_bytes() == content
    write(path, records, force=True)
    assert path.read_bytes() != content


def test_records_can_be_edited_and_saved_repeatedly(path):
    records = list(read(path))
    for gloss in "tome", "volume":
        records[1] = replace(records[1], glosses=gloss)
        write(path, records)
        assert read_glosses(path) == ["house-LOC water", gloss]


def test_stale_records_do_not_overwrite_a_later_edit(path):
    stale = list(read(path))
    write(path, [replace(record, translation="Changed.") for record in read(path)])
    with pytest.raises(FormatError, match="would lose"):
        write(path, stale)


def test_records_can_be_appended(path):
    write(path, [*read(path), IGT(text="Yol", morphemes="yol", glosses="road")])
    assert read_glosses(path) == ["house-LOC water", "book", "road"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_new_guesses_replace_earlier_ones(nlp, trained_on, tmp_path, suffix):
    other_nlp = trained_on([IGT(text="evde", morphemes="e-vde", glosses="at-home", pos="p-n")])
    for model in nlp, other_nlp, nlp:
        record = model(IGT(text="evde", translation="At home."))._.igt
        write(tmp_path / f"out{suffix}", [record])
        assert read_glosses(tmp_path / f"out{suffix}") == [record.glosses]


@pytest.mark.parametrize("name", UNREAD_VALUES)
def test_conversion_does_not_overwrite_unread_values(cli, tmp_path, name):
    path, copy = tmp_path / name, tmp_path / "copy.sfm"
    assert "unread" in UNREAD_VALUES[name]
    path.write_text(UNREAD_VALUES[name], "utf-8")
    assert cli("convert", path, copy)[0] == 0
    status, _, message = cli("convert", copy, path, *["--format", "text"] * name.endswith("txt"))
    assert status == 1
    assert "would lose" in message
    assert path.read_text("utf-8") == UNREAD_VALUES[name]


@pytest.mark.parametrize(("name", "format"), [("project.fwbackup", "flex"), ("notes.xlsx", "cldf")])
def test_a_read_only_format_is_never_replaced(cli, model_dir, tmp_path, name, format):
    path = shutil.copy(SAFETY / name, tmp_path)
    for command in ("gloss", model_dir, path, "-o", path), ("convert", path, path):
        status, _, message = cli(*command)
        assert status == 1
        assert "can be read but not written" in message
        assert "--format" not in message
        assert cli(*command, "--format", format)[0] == 1
    with pytest.raises(FormatError, match="was not replaced"):
        write(path, read(path), format)
    assert (tmp_path / name).read_bytes() == (SAFETY / name).read_bytes()


def test_approve_requires_an_output_for_a_read_only_format(cli, tmp_path):
    path = shutil.copy(SAFETY / "guessed.xlsx", tmp_path)
    status, _, message = cli("approve", path)
    assert status == 1
    assert "Pass --output" in message
    assert cli("approve", path, "-o", tmp_path / "out.csv")[0] == 0
    assert all(record.is_finished for record in read(tmp_path / "out.csv"))


def test_approve_refuses_standard_input_without_an_output(cli, monkeypatch):
    with (FIXTURES / "files-0.4.0" / "glossed.txt").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        status, _, message = cli("approve", "-")
    assert status == 2
    assert "--output" in message


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_guessed_tags_beside_a_manual_one_can_be_approved(cli, trained_on, tmp_path, suffix):
    corpus = [IGT(morphemes="ev su", glosses="house water", pos="n v")] * 3
    partial = IGT(text="ev su", morphemes="ev su", pos="propn ***")
    path = tmp_path / f"out{suffix}"
    write(path, [trained_on(corpus)(partial)._.igt])
    assert cli("approve", path)[0] == 0
    (approved,) = read(path)
    # FLEx has one status per word, so a guessed tag is not written into a manual word.
    expected = "propn ***" if suffix == ".flextext" else "propn v"
    assert (approved.pos, approved.auto_pos) == (expected, None)
