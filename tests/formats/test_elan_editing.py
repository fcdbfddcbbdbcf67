"""What each kind of edit does to the tiers of an ELAN file."""

import shutil
from dataclasses import replace

import pympi
import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.formats.common.base import get_media_span
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.details import get_word_details
from spacy_igt.record.editing import RecordEditor, get_surface_words, repair_record
from spacy_igt.record.pos import get_pos_tags, with_tags
from spacy_igt.record.provenance.checksums import Tag
from spacy_igt.record.source import SourceInfo
from spacy_igt.record.status import AnnotationStatus
from spacy_igt.review.media import find_recording
from spacy_igt.util.errors import DataLossError
from support.elan import LAYOUTS, build_aligned_eaf, build_eaf, describe_tiers
from support.formats import count_schema_violations
from support.paths import FIXTURES

ALIGNED = build_aligned_eaf(
    [
        ("shalarn", "n", [("sha", "bird", "S a"), ("-lar", "PL", "l a r"), ("-n", "GEN", "n")]),
        ("ko", "adv", [("ko", "here", "k o")]),
        ("<p:>", "<p:>", [("<p:>", "<p:>", "<p:>")]),
        ("mi", "q", [("mi", "Q", "m i")]),
    ]
)
GRAID = {
    "tx": "ata kura gel",
    "tx<words": "#,0,a-ta,ku,=ra,#,gel",
    "words=gloss": "#|0_I|N-go|bird|=and|#|come",
    "gloss=graid": "##|0.1:s|v:pred|np:p|=rn|#cv|v:aux",
    "graid=refind": "|101||102|||103",
}
WRITING = FIXTURES / "writing"


def open_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


def add_guesses(record, morphemes, glosses):
    guesses = {"auto_morphemes": morphemes, "auto_glosses": glosses, "auto_crc": None}
    return replace(record, morphemes=morphemes, glosses=glosses, **guesses)


def save_edit(path, edit_record, **options):
    """Edit the first record of `path` in place, and return the tiers that changed."""
    before, records = describe_tiers(path), list(read(path))
    write(path, [edit_record(records[0]), *records[1:]], **options)
    pympi.Elan.Eaf(str(path), suppress_version_warning=True)
    return {name: row for name, row in describe_tiers(path).items() if row != before.get(name)}


def save_action(path, action, *arguments, **options):
    """Like `save_edit`, for the method of Editor that is named `action`."""
    return save_edit(path, lambda r: getattr(open_editor(r), action)(*arguments), **options)


@pytest.fixture
def create_file(tmp_path):
    def create_file(content):
        path = tmp_path / "in.eaf"
        path.write_text(content if isinstance(content, str) else build_eaf(content), "utf-8")
        return path

    return create_file


OTHER_MORPHS = "mb4 ko 600-800, mb5 <p:> 800-900, mb6 mi 900-1100"
OTHER_GLOSSES = "gl4 here <mb4, gl5 <p:> <mb5, gl6 Q <mb6"


@pytest.mark.parametrize(
    ("form", "gloss", "expected_morphs", "expected_glosses"),
    [
        ("sha-lar-m", "bird-PL-GEN", "mb1 sha 0-200, mb2 -lar 200-500, mb3 -m 500-600", None),
        ("shal-ar-n", "bird-PL-GEN", "mb1 shal 0-300, mb2 -ar 300-500, mb3 -n 500-600", None),
        ("sha-larn", "bird-X", "mb1 sha 0-200, mb2 -larn 200-600", "gl1 bird <mb1, gl2 X <mb2"),
        ("sha-lar", "bird-PL", "mb1 sha 0-200, mb2 -lar 200-600", "gl1 bird <mb1, gl2 PL <mb2"),
        (
            "sh-a-lar-n",
            "bird-X-PL-GEN",
            "mb1 sh 0-100, a2 -a 100-200, mb2 -lar 200-500, mb3 -n 500-600",
            "gl1 bird <mb1, a3 X <a2, gl2 PL <mb2, gl3 GEN <mb3",
        ),
    ],
)
def test_resegmenting_keeps_phones_and_unchanged_morphs(
    create_file, form, gloss, expected_morphs, expected_glosses
):
    expected = {"mb": f"{expected_morphs}, {OTHER_MORPHS}"}
    if expected_glosses:
        expected["gl"] = f"{expected_glosses}, {OTHER_GLOSSES}"
    assert save_action(create_file(ALIGNED), "set_segmentation", 0, form, gloss) == expected


def test_joining_words_combines_tags_and_keeps_morph_times(create_file):
    assert save_action(create_file(ALIGNED), "join_words", 0) == {
        "wd": "wd1 shalarn ko 0-800, wd3 <p:> 800-900, wd4 mi 900-1100",
        "ps": "ps1 n.adv <wd1, ps3 <p:> <wd3, ps4 q <wd4",
    }


def test_joining_across_pause_keeps_every_word_annotation(create_file):
    path = create_file(ALIGNED)
    original = describe_tiers(path)
    assert save_action(path, "join_words", 1) == {"auto-join-wd": "a2 + <wd4"}
    (record,) = read(path)
    assert (record.morphemes, record.pos) == ("sha-lar-n ko-mi", "n adv.q")
    save_action(path, "set_segmentation", 1, "ko mi")
    assert next(read(path)).morphemes == "sha-lar-n ko mi"
    assert describe_tiers(path)["wd"] == original["wd"]


def test_morph_removed_after_pause_gives_its_time_to_the_next_one(create_file):
    path = create_file(ALIGNED)
    original = describe_tiers(path)
    save_action(path, "set_segmentation", 2, "m-i")
    save_action(path, "join_words", 1)
    save_action(path, "set_segmentation", 1, "ko-i")
    tiers = describe_tiers(path)
    assert tiers["mb"].endswith("mb4 ko 600-800, mb5 <p:> 800-900, a2 -i 900-1100")
    assert (tiers["wd"], tiers["ph"]) == (original["wd"], original["ph"])


def test_splitting_word_divides_it_at_morph_boundary(create_file):
    changed = save_action(create_file(ALIGNED), "set_segmentation", 0, "sha-lar n")
    assert changed.keys() == {"wd"}
    assert changed["wd"].startswith("wd1 shalar 0-500, a2 n 500-600, wd2 ko")


def test_cleared_word_keeps_times_and_later_guess_stays_a_guess(create_file):
    path = create_file(ALIGNED)
    original = describe_tiers(path)
    assert save_action(path, "clear_annotation", 0, None) == {
        "mb": f"mb1 0-200, mb2 200-500, mb3 500-600, {OTHER_MORPHS}",
        "gl": f"gl1 <mb1, gl2 <mb2, gl3 <mb3, {OTHER_GLOSSES}",
    }
    assert next(read(path)).words[0].status is AnnotationStatus.UNSEGMENTED
    guesses = {"auto_morphemes": "sha-larn *** ***", "auto_glosses": "bird-PL *** ***"}
    lines = {"morphemes": "sha-larn ko mi", "glosses": "bird-PL here Q", "auto_crc": None}
    changed = save_edit(path, lambda record: replace(record, **lines, **guesses))
    assert changed["mb"] == f"mb1 sha 0-200, mb2 -larn 200-600, {OTHER_MORPHS}"
    assert describe_tiers(path)["ph"] == original["ph"]
    assert next(read(path)).words[0].status is AnnotationStatus.GUESS


def test_boundary_inside_phone_is_refused_unless_forced(create_file):
    path = create_file(ALIGNED)
    with pytest.raises(DataLossError, match="'n' from tier 'ph'"):
        save_action(path, "set_segmentation", 0, "sha-lar-n-a")
    assert path.read_text("utf-8") == ALIGNED
    changed = save_action(path, "set_segmentation", 0, "sha-lar-n-a", force=True)
    assert "mb3 -n 500-550, a2 -a 550-600" in changed["mb"]


def test_repair_changes_only_the_misaligned_gloss(create_file):
    path = create_file({**GRAID, "words=gloss": GRAID["words=gloss"].replace("N-", "N-N-")})
    expected = describe_tiers(path)["gloss"].replace("N-N-", "N-")

    def fix_glosses(record):
        return repair_record(record, record.text, record.morphemes, "N-go bird=and come")

    assert save_edit(path, fix_glosses) == {"gloss": expected}


def test_joining_across_graid_placeholder_keeps_clitic_and_all_values(create_file):
    changed = save_action(create_file(GRAID), "join_words", 1)
    values = {name: [a.split(" <")[0] for a in row.split(", ")] for name, row in changed.items()}
    assert values["words"] == ["a2 #", "a3 0", "a4 a-ta", "a5 ku", "a7 #", "a8 =ra-gel"]
    assert values["graid"][3:] == ["a19 np:p", "a21 #cv", "a22 =rn v:aux"]
    assert "refind" not in changed


def test_merging_morphs_joins_one_to_one_values_and_redirects_links(create_file):
    tiers = {"tx": "evde", "tx<wd": "evde", "wd<mb": "ev,-de", "mb=ge": "house|LOC", "mb=nt": "x|y"}
    link = '<REF_LINK_SET LINK_SET_ID="s"><CROSS_REF_LINK REF_LINK_ID="l" REF1="a1" REF2="a4"/>'
    end = "</ANNOTATION_DOCUMENT>"
    path = create_file(build_eaf(tiers).replace(end, f"{link}</REF_LINK_SET>{end}"))
    expected = {"mb": "a3 evde <a2", "ge": "a5 home <a3", "nt": "a7 x.y <a3"}
    assert save_action(path, "set_segmentation", 0, "evde", "home") == expected
    assert etree.parse(path).xpath("//@REF2") == ["a3"]


def test_contradicted_morph_type_is_archived(create_file):
    tiers = {"tx<wd": "evde", "wd<mb": "ev,=de", "mb=ge": "house|LOC", "mb=type": "stem|clitic"}
    path = create_file({"tx": "evde", **tiers})
    assert save_action(path, "set_segmentation", 0, "ev-de") == {
        "mb": "a3 ev <a2, a4 -de <a2",
        "type": "a7 stem <a3, a8 <a4",
        "former-type": "a9 clitic <a8",
    }


EDITS = [
    ("set_gloss", 0, 1, "???"),
    ("set_segmentation", 0, "e-v-den"),
    ("set_segmentation", 0, "evden"),
    ("set_segmentation", 0, "ev den"),
    ("join_words", 0),
    ("clear_annotation", 1, None),
    ("set_pos_tag", 0, "adj-sfx"),
]


@pytest.mark.parametrize("action", EDITS, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_edit_reads_back_from_valid_file(create_file, real_data, layout, action):
    path = create_file(LAYOUTS[layout])
    first, second = read(path)
    edited = getattr(open_editor(first), action[0])(*action[1:])
    save_edit(path, lambda record: replace(edited, source=record.source))
    actual, other = read(path)
    for name in ("morphemes", "glosses", "pos"):
        assert getattr(actual, name) == getattr(edited, name)
    assert other.without_guesses().glosses == second.glosses
    assert not count_schema_violations(real_data, path)


def test_lone_hyphen_morph_keeps_its_gloss(cli, model_dir, tmp_path):
    path = WRITING / "lone-hyphen-morph.eaf"
    assert cli("gloss", model_dir, path, "-o", tmp_path / "out.eaf")[0] == 0
    assert describe_tiers(tmp_path / "out.eaf")["ge"] == describe_tiers(path)["ge"]


@pytest.mark.parametrize(
    ("name", "expected_times"),
    [
        ("elan-time-subdivided-morphs", "0-? ?-? ?-? ?-? ?-3000"),
        (
            "elan-included-in-under-time-subdivision",
            "0-500 500-1000 1000-1500 1500-2000 2000-3000",
        ),
    ],
)
def test_morphs_under_unaligned_words_get_valid_times(tmp_path, name, expected_times):
    path = shutil.copyfile(WRITING / f"{name}.eaf", tmp_path / "in.eaf")
    changed = save_edit(path, lambda r: add_guesses(r, "I-nou na-bit nihit", "a-b c-d e"))
    assert "words" not in changed
    assert " ".join(morph.split()[-1] for morph in changed["mb"].split(", ")) == expected_times
    assert next(read(path)).glosses == "a-b c-d e"
    save_edit(path, lambda record: open_editor(open_editor(record).approve_all()).join_words(0))
    assert next(read(path)).glosses == "a-b-c-d e"


def test_guessed_tags_never_become_manual(create_file):
    path = create_file(LAYOUTS["flex"])
    tags = [Tag("n-sfx", AnnotationStatus.GUESS), Tag("v-sfx", AnnotationStatus.GUESS)]
    save_edit(path, lambda record: with_tags(record, tags))
    record = next(read(path))
    assert get_pos_tags(record) == tags
    morphs = get_word_details(record.words[0], record.details).morphemes
    assert "msa" not in {item.kind for morph in morphs for item in morph.items}
    path.write_text(path.read_text("utf-8").replace(">n<", ">adj<"), "utf-8")
    assert next(read(path)).without_guesses().pos == "adj-*** ***"
    save_edit(path, lambda r: replace(r, morphemes="ev-den çıktı", glosses="house-ABL left"))
    assert next(read(path)).without_guesses().pos == "adj-*** ***"


def test_clearing_a_gloss_does_not_switch_gloss_language(create_file):
    tiers = {"tx": "a b c d e", "tx<wd": "a,b,c,d,e", "wd=Gloss": "A|B|C|D|E"}
    path = create_file({**tiers, "wd=Glosa": "V|W|X|Y|Z"})
    save_action(path, "clear_annotation", 0, 0)
    assert next(read(path)).glosses == "*** B C D E"


def test_patches_in_any_order_get_unique_ids_and_one_new_tier(create_file):
    path = create_file({"tx": "ab|cd"})
    records = list(read(path))
    editor = FileEditor(path, records)
    for index, form in (1, "cd"), (0, "a-b"), (1, "c-d"):
        editor.set_record(index, editor.patch_record(replace(records[index], morphemes=form)))
    path.write_bytes(editor.render())
    assert describe_tiers(path)["words@tx"] == "a5 ab <a1, a8 cd <a2"
    assert etree.parse(path).findtext("HEADER/PROPERTY") == "10"
    assert [record.morphemes for record in read(path)] == ["a-b", "c-d"]


@pytest.mark.parametrize("is_legacy", [False, True])
def test_new_files_list_each_recording_once(tmp_path, is_legacy):
    records = list(read(WRITING / "elan-time-subdivided-morphs.eaf"))
    url, relative_url = "file:///C:/rec/s.wav", "../rec/s.wav"
    clip = [0, 3000, [(url, 0), (relative_url, 0)]] if is_legacy else records[0].source.clip
    source = SourceInfo(format="elan", clip=clip)
    assert list(get_media_span(source).media) == [(url, 0)]
    record = IGT(text="ev", source=SourceInfo(clip=list(get_media_span(source))))
    write(tmp_path / "out.eaf", [record])
    write(
        tmp_path / "out.flextext",
        [replace(records[0], source=replace(records[0].source, clip=clip))],
    )
    (descriptor,) = etree.parse(tmp_path / "out.eaf").iter("MEDIA_DESCRIPTOR")
    expected = {"MEDIA_URL": url, "MIME_TYPE": "audio/x-wav", "RELATIVE_MEDIA_URL": relative_url}
    assert dict(descriptor.attrib) == expected
    assert etree.parse(tmp_path / "out.flextext").xpath("//@location") == [url]


def test_recording_is_found_by_its_relative_url(create_file, tmp_path):
    content = build_eaf({"tx": "ev"}).replace('"a.wav"', '"a.wav" RELATIVE_MEDIA_URL="./b.wav"')
    (tmp_path / "b.wav").touch()
    assert find_recording(next(read(create_file(content))), tmp_path).path == tmp_path / "b.wav"
