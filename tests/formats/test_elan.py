from dataclasses import replace

import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.util.errors import FormatError
from support.elan import LAYOUTS, TEXTS, TRANSLATIONS, UNANALYSED, build_eaf


def with_guesses(record, morphemes, glosses):
    return replace(
        record, morphemes=morphemes, glosses=glosses, auto_morphemes=morphemes, auto_glosses=glosses
    )


def read_annotations(path):
    return {
        element.get("ANNOTATION_ID"): (
            element.getparent().getparent().get("TIER_ID"),
            element[0].text,
        )
        for element in etree.parse(path).iterfind("TIER/ANNOTATION/*")
    }


@pytest.fixture
def create_file(tmp_path):
    def write_eaf(tiers, name="in.eaf"):
        (tmp_path / name).write_text(build_eaf(tiers), encoding="utf-8")
        return tmp_path / name

    return write_eaf


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out.eaf"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_common_layouts_need_no_options(create_file, layout):
    first, second = read(create_file(LAYOUTS[layout]))
    assert first == IGT(
        text="evden çıktı",
        morphemes="ev-den çık-tı",
        glosses="house-ABL come.out-PST",
        translation="she left home",
        pos="n-sfx v-sfx" if layout == "toolbox" else None,
    )
    assert (second.text, second.is_glossed, second.problem) == ("evde değil", False, None)


@pytest.mark.parametrize("layout", LAYOUTS | UNANALYSED)
def test_writing_guesses_preserves_existing_annotations(create_file, output_path, layout):
    path = create_file((LAYOUTS | UNANALYSED)[layout])
    write(output_path, read(path))
    assert output_path.read_bytes() == path.read_bytes()
    for lines in [("ev-de değil", "house-LOC NEG"), ("evde de=ğ<i>-l", "home A=b<C>-***")]:
        first, second = read(output_path)
        write(output_path, [first, with_guesses(second, *lines)])
        reread = list(read(output_path))
        assert reread[0] == first
        assert (reread[1].morphemes, reread[1].glosses) == lines
        assert reread[1].without_guesses().glosses is None
        assert all(word.guessed for word in reread[1].words)
        assert read_annotations(path).items() <= read_annotations(output_path).items()
    last_id = etree.parse(output_path).findtext("HEADER/PROPERTY")
    assert int(last_id) == max(int(name[1:]) for name in read_annotations(output_path))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_edited_guess_becomes_manual(create_file, output_path, layout):
    first, second = read(create_file(LAYOUTS[layout]))
    write(output_path, [first, with_guesses(second, "ev-de değil", "house-LOC NEG")])
    output_path.write_text(output_path.read_text("utf-8").replace("LOC", "INESS", 1), "utf-8")
    edited = list(read(output_path))[1]
    assert edited.without_guesses().glosses == "***-INESS ***"
    assert [word.guessed for word in edited.words] == [False, True]


def test_deleting_marker_tiers_approves_guesses(create_file, output_path):
    first, second = read(create_file(LAYOUTS["toolbox"]))
    write(output_path, [first, with_guesses(second, "ev-de çık", "house-ABL come.out")])
    tree = etree.parse(output_path)
    gloss_values = tree.xpath("TIER[@TIER_ID='ge@A']//ANNOTATION_VALUE/text()")[4:]
    assert gloss_values == ["house", "-ABL", "come out"]
    for tier in tree.xpath("TIER[@TIER_ID='auto-ge@A' or @TIER_ID='auto-mb@A']"):
        tree.getroot().remove(tier)
    tree.write(output_path)
    assert list(read(output_path))[1].without_guesses().glosses == "house-ABL come.out"


def test_speakers_are_read_in_time_order_and_gestures_are_not(create_file, output_path, caplog):
    speakers = {"tx@A": "a b|e f", "tx@A=ge@A": "A B", "tx@B": "c d", "gestures": "nod"}
    path = create_file(speakers)
    records = list(read(path))
    assert [record.text for record in records] == ["a b", "c d", "e f"]
    assert "not those under 'gestures'" in caplog.text
    write(output_path, [records[0], with_guesses(records[1], "c d", "C D"), records[2]])
    assert [record.glosses for record in read(output_path)] == ["A B", "C D", None]
    assert {("gestures", "nod"), ("glosses@B", "C"), ("glosses@B", "D")} <= set(
        read_annotations(output_path).values()
    )


def test_alternative_gloss_tiers_are_logged_and_selectable(create_file, caplog):
    path = create_file({**LAYOUTS["toolbox"], "mb@A=gn@A": "casa|ABL|salir|PST"})
    assert next(read(path)).glosses == "house-ABL come.out-PST"
    assert "took 'ge@A' for the gloss line (--gloss-tier can choose 'gn@A')" in caplog.text
    assert next(read(path, gloss_tier="gn")).glosses == "casa-ABL salir-PST"
    with pytest.raises(FormatError, match=r"no tier 'gx'; give --gloss-tier one of ref@A, "):
        list(read(path, gloss_tier="gx"))


def test_ambiguous_tier_names_require_an_option(create_file):
    path = create_file(
        {"tx": "ab c", "tx<wd": "ab,c", "wd<mb": "a,b|c", "mb=x": "X|Y|Z", "mb=y": "n|n|v"}
    )
    with pytest.raises(FormatError, match=r"any of 'x', 'y' may hold the glosses.*--gloss-tier"):
        list(read(path))
    assert next(read(path, gloss_tier="x")).glosses == "X-Y Z"


def test_a_free_translation_named_gloss_is_a_translation(create_file):
    first, _ = read(create_file({"tx": TEXTS, "tx=gloss": TRANSLATIONS}))
    assert (first.glosses, first.translation) == (None, "she left home")


def test_a_word_list_has_a_record_for_each_word(create_file):
    path = create_file({"entry": "evde|çık", "entry<mb": "ev,de|çık", "mb=ge": "house|LOC|exit"})
    assert [record.glosses for record in read(path)] == ["house-LOC", "exit"]


def test_subdivisions_follow_their_links_and_not_the_files_order(create_file):
    path = create_file(LAYOUTS["toolbox"])
    tree = etree.parse(path)
    for tier in tree.iterfind("TIER"):
        tier[:] = reversed(tier)
    tree.write(path)
    assert next(read(path)).glosses == "house-ABL come.out-PST"


def test_misaligned_sentence_is_reported_and_preserved(create_file, output_path):
    path = create_file({**LAYOUTS["glosses in step with morphs"], "wd<ge": "house|come out,PST"})
    first, second = read(path)
    assert (first.problem, first.place) == ("'evden' has 2 parts but 1 glosses", f"{path}:3")
    write(output_path, [first, second])
    assert output_path.read_bytes() == path.read_bytes()


def test_a_subset_has_no_other_sentence(create_file, output_path):
    _, second = read(create_file(LAYOUTS["flex"]))
    write(output_path, [second])
    assert list(read(output_path)) == [second]
    assert "evden" not in output_path.read_text("utf-8")
    assert "a.wav" in output_path.read_text("utf-8")


def test_records_of_two_files_are_rebuilt_with_a_data_loss_warning(
    create_file, output_path, caplog
):
    paths = [create_file(LAYOUTS["toolbox"], "a.eaf"), create_file(LAYOUTS["flex"], "b.eaf")]
    write(output_path, read(paths))
    assert list(read(output_path)) == list(read(paths))
    assert "without their media links" in caplog.text


def test_cyclic_tiers_are_rejected(create_file):
    path = create_file({"tx": "a", "tx=ft": "b"})
    path.write_text(path.read_text().replace('TIER_ID="tx"', 'TIER_ID="tx" PARENT_REF="ft"'))
    with pytest.raises(FormatError, match="form a cycle"):
        list(read(path))


def test_oversized_sentence_is_reported_and_preserved(create_file, output_path):
    path = create_file({"tx": "a|b c", "tx<wd": ",".join("a" * 3001) + "|b,c", "wd=ge": "A"})
    first, second = read(path)
    assert ("limit of 3,000 words" in first.problem, second.problem) == (True, None)
    write(output_path, [first, second])
    assert output_path.read_bytes() == path.read_bytes()


def test_speakers_may_share_a_paragraph_tier(create_file):
    tiers = {"paragraph": "|"}
    for speaker, text, words, glosses in [("A", "a b", "a,b", "X|Y"), ("B", "|c d", "c,d", "Z|W")]:
        tiers |= {f"paragraph^tx@{speaker}": text, f"tx@{speaker}<wd@{speaker}": words}
        tiers[f"wd@{speaker}=ge@{speaker}"] = glosses
    assert [(record.text, record.glosses) for record in read(create_file(tiers))] == [
        ("a b", "X Y"),
        ("c d", "Z W"),
    ]


def test_links_to_omitted_sentences_are_removed(create_file, output_path):
    path = create_file({"tx": TEXTS, "tx=ft": TRANSLATIONS})
    links = '<REF_LINK_SET LINK_SET_ID="s"><CROSS_REF_LINK REF_LINK_ID="l" REF1="a1" REF2="a2"/>'
    end = "</ANNOTATION_DOCUMENT>"
    path.write_text(path.read_text("utf-8").replace(end, f"{links}</REF_LINK_SET>{end}"), "utf-8")
    write(output_path, list(read(path))[::-1])
    assert output_path.read_bytes() == path.read_bytes()
    write(output_path, [next(read(path))], force=True)
    assert "CROSS_REF_LINK" not in output_path.read_text("utf-8")


def test_separate_clitics_do_not_turn_words_into_morphs(tmp_path):
    record = IGT(text="evde de mi", morphemes="ev-de =de =mi", glosses="house-LOC =ADD =Q")
    write(tmp_path / "out.eaf", [record])
    assert list(read(tmp_path / "out.eaf")) == [record]


def test_a_subset_has_the_vocabulary_entries_that_it_refers_to(create_file, output_path):
    path = create_file({"tx": "a|b", "tx=ft": "one|two"})
    entries = "".join(f'<CV_ENTRY_ML CVE_ID="{name}"/>' for name in ("used", "unused"))
    vocabulary = f'<CONTROLLED_VOCABULARY CV_ID="v">{entries}</CONTROLLED_VOCABULARY>'
    before, _, after = path.read_text().rpartition("<REF_ANNOTATION ")
    after = after.replace("</ANNOTATION_DOCUMENT>", f"{vocabulary}</ANNOTATION_DOCUMENT>")
    path.write_text(f'{before}<REF_ANNOTATION CVE_REF="used" {after}')
    first, second = read(path)
    write(output_path, [second])
    assert 'CVE_ID="used"' in output_path.read_text()
    assert "unused" not in output_path.read_text()
    write(output_path, [first, second])
    assert output_path.read_bytes() == path.read_bytes()
