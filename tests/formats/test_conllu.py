import unicodedata
from dataclasses import replace

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import (
    RecordEditor,
    get_surface_words,
    is_annotation_complete,
    repair_record,
)
from spacy_igt.record.pos import get_pos_tags, with_tags
from spacy_igt.record.provenance.checksums import Tag
from spacy_igt.record.status import AnnotationStatus
from spacy_igt.util.errors import FormatError
from support.paths import FIXTURES

WRITING_FIXTURES = FIXTURES / "writing"
TREE = """\
# sent_id = 1
# text = Tavuna ke mirok.
1-2 Tavuna _ _ _ _ _ _ _ Note=range
1 Tavu tavu NOUN n Case=Nom 4 nsubj 4:nsubj Gloss=hound|MGloss=dog|MSeg=tavu
2 na na DET det _ 1 det 1:det MGloss=PL|MSeg=na
3 ke ke PART _ _ 4 advmod 4:advmod MGloss=too|MSeg=ke|Start=5
4 mirok mir VERB v Tense=Past 0 root 0:root MGloss=sleep-PST|MSeg=mir-ok|SpaceAfter=No
4.1 _ _ _ _ _ _ _ 4:conj _
5 . . PUNCT _ _ 4 punct 4:punct _

"""
TAVU, NA = "Gloss=hound|MGloss=dog|MSeg=tavu", "MGloss=PL|MSeg=na"
KE, MIROK = "MGloss=too|MSeg=ke|Start=5", "MGloss=sleep-PST|MSeg=mir-ok|SpaceAfter=No"


def to_conllu(text):
    """Return `text` with tabs between the ten columns of each row."""
    lines = text.splitlines(keepends=True)
    return "".join(line if line[0] == "#" else line.replace(" ", "\t", 9) for line in lines)


def create_file(tmp_path, text=TREE):
    path = tmp_path / "in.conllu"
    path.write_bytes(to_conllu(text).encode())
    return path


def copy_fixture(tmp_path, name):
    return create_file(tmp_path, (WRITING_FIXTURES / name).read_text(encoding="utf-8"))


def open_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


def save_edit(path, edit):
    """Apply `edit` to an Editor for the only sentence of `path`, and return the file's text."""
    (record,) = read(path)
    edited = edit(open_editor(record))
    write(path, [edited])
    (actual,) = read(path)
    assert (actual.morphemes, actual.glosses) == (edited.morphemes, edited.glosses)
    return path.read_bytes().decode()


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (lambda editor: editor.set_gloss(0, 0, "wolf"), "MGloss=dog", "MGloss=wolf"),
        (lambda editor: editor.set_gloss(3, 1, ""), "sleep-PST", "sleep-???"),
        (lambda editor: editor.set_gloss(2, 0, ""), "MGloss=too", "MGloss=???"),
        (
            lambda editor: editor.set_segmentation(3, "mi-r-ok"),
            "MGloss=sleep-PST|MSeg=mir-ok",
            "MGloss=sleep-***-PST|MSeg=mi-r-ok",
        ),
        (lambda editor: editor.clear_annotation(0, None), TAVU, "Gloss=hound|MGloss=_"),
        (lambda editor: editor.clear_annotation(2, None), KE, "Start=5"),
        (lambda editor: editor.join_words(0), NA, f"{NA}|MJoin=Yes"),
        (lambda editor: editor.join_words(2), MIROK, f"{MIROK}|MJoin=Yes"),
        (
            lambda editor: editor.set_segmentation(3, "mir ok"),
            MIROK,
            "MGloss=sleep PST|MSeg=mir ok|SpaceAfter=No|MSplit=mir ok",
        ),
        (lambda editor: editor.set_pos_tag(0, "name"), "NOUN n ", "NOUN name "),
        (lambda editor: editor.set_pos_tag(2, "ADV"), "PART _", "ADV _"),
        (lambda editor: editor.set_pos_tag(2, "focus"), "PART _", "PART focus"),
        (lambda editor: editor.set_pos_tag(2, ""), KE, f"{KE}|MTag=_"),
    ],
)
def test_edit_changes_only_the_named_values(tmp_path, edit, old, new):
    assert save_edit(create_file(tmp_path), edit) == to_conllu(TREE.replace(old, new))


def test_joined_word_keeps_each_morph_in_its_row(tmp_path):
    path = create_file(tmp_path)
    save_edit(path, lambda editor: editor.join_words(0))
    assert next(read(path)).pos == "n.det PART v PUNCT"
    expected = TREE.replace(NA, "MGloss=DEF|MSeg=na|MJoin=Yes")
    assert save_edit(path, lambda editor: editor.set_gloss(0, 1, "DEF")) == to_conllu(expected)
    expected = expected.replace(TAVU, f"{TAVU}|MTag=name")
    assert save_edit(path, lambda editor: editor.set_pos_tag(0, "name")) == to_conllu(expected)


def test_joined_word_can_become_one_morph_and_be_cleared(tmp_path):
    path = create_file(tmp_path)
    save_edit(path, lambda editor: editor.join_words(0))
    expected = TREE.replace(NA, "MJoin=Yes")
    actual = save_edit(path, lambda editor: editor.set_segmentation(0, "tavuna", "pack"))
    assert actual == to_conllu(expected.replace("dog|MSeg=tavu", "pack|MSeg=tavuna"))
    actual = save_edit(path, lambda editor: editor.clear_annotation(0, None))
    assert actual == to_conllu(expected.replace(TAVU, "Gloss=hound|MGloss=_"))


def test_joining_a_split_word_restores_the_file(tmp_path):
    path = create_file(tmp_path)
    save_edit(path, lambda editor: editor.set_segmentation(3, "mir ok"))
    assert save_edit(path, lambda editor: editor.join_words(3)) == to_conllu(TREE)


def test_part_of_a_split_row_joins_the_previous_row(tmp_path):
    path = create_file(tmp_path)
    split_text = save_edit(path, lambda editor: editor.set_segmentation(3, "mir ok"))
    expected = split_text.replace("MSplit=mir ok", "MSplit=mir ok|MJoin=Yes")
    assert save_edit(path, lambda editor: editor.join_words(2)) == expected


def test_word_that_a_program_omits_keeps_its_row(tmp_path):
    path = create_file(tmp_path)
    (record,) = read(path)
    lines = {"morphemes": "tavu na mir-ok .", "glosses": "dog PL sleep-PST", "wordforms": None}
    write(path, [replace(record, **lines)])
    assert path.read_text() == to_conllu(TREE.replace(KE, "Start=5|MSkip=Yes"))
    assert next(read(path)).morphemes == lines["morphemes"]


def test_respelled_text_changes_the_form_column(tmp_path):
    path = create_file(tmp_path)
    (record,) = read(path)
    write(path, [replace(record, text="Tavuna ke mirog.")])
    assert path.read_text() == to_conllu(TREE.replace("mirok", "mirog"))
    with pytest.raises(FormatError, match=r"in.conllu:1: the new text needs 0 rows in place of 1"):
        write(path, [replace(next(read(path)), text="Tavuna mirog.")])


def test_longer_text_adds_a_row_to_a_sentence_without_a_tree(tmp_path):
    path = create_file(tmp_path, "# text = mirok\n1 mirok mir _ _ _ _ _ _ _\n\n")
    (record,) = read(path)
    write(path, [IGT(text="tavu mirok", source=record.source)])
    expected = "# text = tavu mirok\n1 tavu _ _ _ _ _ _ _ _\n2 mirok mir _ _ _ _ _ _ _\n\n"
    assert path.read_text() == to_conllu(expected)


def test_repair_changes_only_the_misaligned_word(tmp_path):
    path = create_file(tmp_path, TREE.replace("sleep-PST", "sleep-PST-3"))
    (record,) = read(path)
    write(path, [repair_record(record, record.text, record.morphemes, "dog PL too sleep-PST")])
    assert path.read_text() == to_conllu(TREE)


def test_repair_moves_unaligned_comments_to_the_rows(tmp_path):
    path = tmp_path / "out.conllu"
    write(path, [IGT(text="mirok", morphemes="mir-ok", glosses="sleep-PST-3")])
    write(path, [repair_record(next(read(path)), "mirok", "mir-ok", "sleep-PST")])
    expected = (
        "# sent_id = 1\n# text = mirok\n1 mirok _ _ _ _ _ _ _ MSeg=mir-ok|MGloss=sleep-PST\n\n"
    )
    assert path.read_text() == to_conllu(expected)


def test_edit_keeps_line_ends_and_blank_lines(tmp_path):
    text = "\ufeff" + to_conllu(TREE).replace("\n", "\r\n") + "\r\n"
    path = tmp_path / "in.conllu"
    path.write_bytes(text.encode())
    actual = save_edit(path, lambda editor: editor.set_gloss(2, 0, "a|b"))
    assert actual == text.replace("=too", r"=a\pb")


@pytest.mark.parametrize("gloss", ["3 sleep PST", "3- sleep PST", "3- sleep -PST"])
def test_spaces_may_separate_morpheme_glosses(tmp_path, gloss):
    path = create_file(tmp_path, f"1 amirok _ _ _ _ _ _ _ MSeg=a-mir-ok|MGloss={gloss}\n")
    assert next(read(path)).glosses == "3-sleep-PST"


def test_only_gloss_stays_emptied(tmp_path):
    path = create_file(tmp_path, "1 ke _ _ _ _ _ _ _ Gloss=too\n")
    actual = save_edit(path, lambda editor: editor.set_gloss(0, 0, ""))
    assert actual == to_conllu("1 ke _ _ _ _ _ _ _ Gloss=???\n")
    assert is_annotation_complete(next(read(path)))


def test_conversion_reports_every_loss_and_cannot_replace_the_original(tmp_path, caplog):
    path = copy_fixture(tmp_path, "rich.conllu")
    content = path.read_bytes()
    write(tmp_path / "out.txt", read(path))
    for name in ("the MISC key 'Gloss'", "the MISC key 'Note'", "the FEATS column", "the UPOS col"):
        assert name in caplog.text
    with pytest.raises(FormatError, match="was not replaced: that would lose"):
        write(path, read(tmp_path / "out.txt"))
    assert path.read_bytes() == content


def test_conversion_reports_ranges_and_empty_nodes(tmp_path, caplog):
    write(tmp_path / "out.txt", read(create_file(tmp_path)))
    for name in ("multiword tokens", "empty nodes", "dependencies", "lemmas"):
        assert name in caplog.text


@pytest.mark.parametrize(("pos", "columns"), [("NOUN", "NOUN _"), ("n", "_ n")])
def test_only_universal_tags_go_to_upos(tmp_path, pos, columns):
    write(tmp_path / "out.conllu", [IGT(text="tavu", pos=pos)])
    expected = f"# sent_id = 1\n# text = tavu\n1 tavu _ {columns} _ _ _ _ _\n\n"
    assert (tmp_path / "out.conllu").read_text() == to_conllu(expected)


@pytest.mark.parametrize("pos", ["n v", "NOUN VERB"])
def test_withdrawn_guesses_leave_no_tags(tmp_path, pos):
    path = copy_fixture(tmp_path, "bare.conllu")
    content = path.read_bytes()
    (record,) = read(path)
    tags = [Tag(text, AnnotationStatus.GUESS) for text in pos.split()]
    write(path, [with_tags(record, tags)])
    (tagged,) = read(path)
    assert get_pos_tags(tagged) == tags
    write(path, [tagged.without_guesses()])
    assert path.read_bytes() == content


def test_guesses_use_the_gloss_key_of_the_file(cli, tmp_path):
    path = copy_fixture(tmp_path, "gloss-key-only.conllu")
    expected_rows = [line for line in path.read_text().splitlines() if line[:1].isdigit()][:2] * 2
    assert cli("train", path, "-o", tmp_path / "m", "--translation-model", "blank:xx")[0] == 0
    assert cli("gloss", tmp_path / "m", path, "-o", path)[0] == 0
    assert [line for line in path.read_text().splitlines() if line[:1].isdigit()] == expected_rows
    assert list(read(path))[1].without_guesses().glosses == "dog.PL ***"


def test_decomposed_input_is_written_as_nfc(tmp_path):
    lines = {"text": "café né", "morphemes": "caf-é né", "glosses": "thé-É né", "translation": "é"}
    lines |= {"auto_glosses": "thé-*** ***", "speaker": "Zoë"}
    path = tmp_path / "out.conllu"
    write(path, [IGT(**{name: unicodedata.normalize("NFD", line) for name, line in lines.items()})])
    assert unicodedata.is_normalized("NFC", path.read_text(encoding="utf-8"))
    (record,) = read(path)
    assert record.without_guesses().glosses == "***-É né"
    write(path, [open_editor(record).set_gloss(1, 0, "ne\u0301e")])
    assert "MGloss=née" in path.read_text(encoding="utf-8")
