"""Approved annotation is imported by FLEx, according to the model of its importer."""

import shutil
from dataclasses import replace
from random import Random

import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.record.conventions import Conventions
from spacy_igt.record.editing import RecordEditor, get_surface_words
from spacy_igt.record.leipzig import to_nfc, to_single_gloss
from spacy_igt.record.source import SourceInfo
from support.flex_importer import Entry, Project, import_glosses, to_nfd
from support.formats import count_schema_violations
from support.paths import FIXTURES

CORRECTION = FIXTURES / "flex" / "flex-correction-lost.flextext"
REAL_EXPORTS = [
    "cldflex-apalai/apalai.flextext",
    "dictionaria-kalamang/glosses.flextext",
    "interlineaR-vatlongos/vatlongos.xml",
    "lingview/103.xml",
    "phonfieldwork-zilo/zilo_test.flextext",
    "sil-converters/FullyAnalyzed.flextext",
]


def make_editor(record):
    return RecordEditor(record, get_surface_words(record), Conventions())


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out.flextext"


def test_accented_and_reduplicated_morphs_link(output_path):
    write(output_path, read(FIXTURES / "flex" / "flex-accents-marks.txt"))
    assert import_glosses(Project(), output_path) == [
        *(["café"], ["IPFV", "run"], ["AV", "write"], ["book", "ACC"], ["go", "PST"]),
        *(["dog", "NOM"], ["come"], ["3SG"], ["eat"]),
    ]
    lift_text = output_path.with_suffix(".new-entries.lift").read_text("utf-8")
    assert lift_text == to_nfd(lift_text)
    assert "<variant" not in lift_text
    assert next(read(output_path)).glosses == "café IPFV~run write<AV> book=ACC go-PST"


@pytest.mark.parametrize(
    ("written", "damaged"),
    [
        (to_nfd("kédi</item>\n"), "kédi</item>\n"),
        (to_nfd("café</item>"), "café</item>"),
        ('"cf" lang="qaa">ta-', '"cf" lang="qaa">ta~'),
        ('"cf" lang="qaa"', '"cf" lang="tgl"'),
        ('type="cf"', 'type="former-cf"'),
    ],
)
def test_importer_model_does_not_link_a_damaged_morph(output_path, written, damaged):
    write(output_path, read(FIXTURES / "flex" / "flex-accents-marks.txt"))
    output_path.write_text(output_path.read_text("utf-8").replace(written, damaged), "utf-8")
    assert any(None in glosses for glosses in import_glosses(Project(), output_path))


@pytest.mark.parametrize("merge", [False, True])
def test_corrected_homograph_does_not_revert(output_path, merge):
    first, *others = read(CORRECTION)
    corrected = [make_editor(record).set_gloss(0, 0, "wing").approved() for record in others]
    write(output_path, [first, *corrected])
    actual = import_glosses(Project.from_export(CORRECTION), output_path, merge=merge)
    assert actual == [["blood", "PL"], ["wing", "PL"], ["wing", "PL"]]


def test_importer_model_reverts_a_correction_that_keeps_its_word_gloss(output_path):
    output_path.write_text(CORRECTION.read_text("utf-8").replace(">blood<", ">wing<"), "utf-8")
    project = Project.from_export(CORRECTION)
    project.entries.append(Entry({"qaa": "kan"}, {"en": "wing"}))
    assert import_glosses(project, output_path) == [["blood", "PL"], None, ["blood", "PL"]]


def test_corrected_word_does_not_merge_by_the_guid_of_its_old_analysis(tmp_path, output_path):
    export_path = tmp_path / "export.flextext"
    export_path.write_text(CORRECTION.read_text("utf-8").replace("<word>", '<word guid="g">'))
    first, _, third = read(export_path)
    write(output_path, [first, make_editor(third).set_gloss(0, 0, "wing")])
    actual = import_glosses(Project.from_export(export_path), output_path, merge=True)
    assert actual == [["blood", "PL"], ["wing", "PL"]]
    tree = etree.parse(output_path)
    tree.xpath("//words/word")[1].set("guid", "g")
    tree.write(output_path)
    actual = import_glosses(Project.from_export(export_path), output_path, merge=True)
    assert actual == [["blood", "PL"], ["blood", "PL"]]


@pytest.mark.parametrize("gloss", ["blood", "wing"])
def test_approved_guess_in_a_morph_with_an_entry_links(tmp_path, output_path, gloss):
    export_path = tmp_path / "export.flextext"
    export_path.write_text(CORRECTION.read_text("utf-8").replace(">blood<", "><", 1))
    first, *others = read(export_path)
    write(
        output_path, [replace(first, glosses=f"{gloss}-PL", auto_glosses=f"{gloss}-***"), *others]
    )
    first, *others = read(output_path)
    write(output_path, [first.approved(), *others])
    assert import_glosses(Project.from_export(CORRECTION), output_path)[0] == [gloss, "PL"]
    assert output_path.with_suffix(".new-entries.lift").exists() == (gloss == "wing")


def test_generated_word_gloss_follows_later_corrections(output_path):
    write(output_path, [IGT(morphemes="kitab-lar=ı", glosses="***-***=ACC")])
    for morpheme_index, gloss, expected in (0, "book", "book-***=ACC"), (1, "PL", "book-PL=ACC"):
        write(
            output_path, [make_editor(next(read(output_path))).set_gloss(0, morpheme_index, gloss)]
        )
        word_items = etree.parse(output_path).xpath("//word/item[@type!='txt']/text()")
        assert word_items == [expected]
    assert import_glosses(Project(), output_path) == [["book", "PL", "ACC"]]


@pytest.mark.parametrize("is_native", [False, True])
def test_emptied_gloss_is_stored_but_never_becomes_a_sense(output_path, is_native):
    record = next(read(CORRECTION)) if is_native else IGT(morphemes="kan-ru", glosses="blood-PL")
    write(output_path, [make_editor(record).set_gloss(0, 0, "")])
    assert next(read(output_path)).glosses == "???-PL"
    project = Project.from_export(CORRECTION) if is_native else Project()
    assert import_glosses(project, output_path) == [[None, "PL"]]
    assert "???" not in repr(project.entries) + repr(project.import_text(output_path))


def test_phrases_named_word_are_renamed_only_for_a_flextext_file(tmp_path, output_path):
    path = FIXTURES / "flex" / "flex-phrases-named-word.xml"
    write(tmp_path / "out.xml", read(path))
    assert (tmp_path / "out.xml").read_bytes() == path.read_bytes()
    assert Project().import_text(path) == []
    shutil.copyfile(path, output_path)
    write(output_path, read(output_path))
    actual = import_glosses(Project.from_export(path), output_path)
    assert actual == [["blood", "PL"], None, ["blood", "PL"]]


def test_speakers_and_times_are_imported_without_a_recording(output_path):
    records = [
        IGT(text="a", speaker="Ana", source=SourceInfo(clip=[100, 900, []])),
        IGT(text="b", speaker="Bo"),
        IGT(text="c", source=SourceInfo(clip=[100, 900, [("story.wav", 50)]])),
        IGT(text="d"),
    ]
    write(output_path, records)
    assert [segment[1:] for segment in Project().import_text(output_path)] == [
        *(("Ana", ("100", "900")), ("Bo", (None, None)), (None, ("150", "950")), (None, None))
    ]
    assert [record.source.clip[2] for record in read(output_path)] == [
        [],
        [],
        [("story.wav", 0)],
        [],
    ]


def test_new_file_and_its_lift_file_name_the_identified_language(output_path, caplog):
    translations = [
        "Los perros duermen en la casa porque hace mucho frío.",
        "La mujer vio a los perros cuando llegaba a su casa.",
        "Los niños quieren que los perros jueguen con ellos en la casa.",
    ]
    record = IGT(morphemes="tavu-na mir", glosses="perro-PL casa")
    write(output_path, [replace(record, translation=text) for text in translations])
    assert set(etree.parse(output_path).xpath("//item[@type='gls']/@lang")) == {"es"}
    assert import_glosses(Project(), output_path, "es") == [["perro", "PL"], ["casa"]] * 3
    assert "'qaa' and the glosses 'es'" in caplog.text
    assert ".new-entries.lift file" in caplog.text


def correct_random_word(record, random):
    """Return `record` with one finished word corrected, and that word's index, or None."""
    indices = [
        index
        for index, word in enumerate(record.words)
        if all(morpheme.gloss and not morpheme.guessed for morpheme in word.morphemes)
    ]
    if not indices:
        return None
    index = random.choice(indices)
    word, gloss = record.words[index], f"été{random.randrange(1000)}"
    if random.random() < 0.5 or "<" in word.form:
        morpheme_index = random.randrange(len(word.morphemes))
        return make_editor(record).set_gloss(index, morpheme_index, gloss), index
    return make_editor(record).set_segmentation(
        index, f"{word.form}-ñé", f"{word.gloss}-{gloss}"
    ), index


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("name", REAL_EXPORTS)
def test_corrections_to_real_exports_are_imported(real_data, output_path, name, merge):
    path, random = real_data / "formats" / "flextext" / name, Random(name)
    records = list(read(path))[:100]
    corrections = [
        None if record.problem else correct_random_word(record, random) for record in records
    ]
    pairs = zip(corrections, records, strict=True)
    write(output_path, [correction[0] if correction else record for correction, record in pairs])
    assert not count_schema_violations(real_data, output_path) - count_schema_violations(
        real_data, path
    )
    project, language = Project.from_export(path), records[0].source.tiers["gloss_tier"]
    project.import_lift(output_path.with_suffix(".new-entries.lift"))
    segments = project.import_text(output_path, merge=merge)
    phrases = etree.parse(output_path).xpath("//phrase")
    checked_count = 0
    for correction, segment, phrase in zip(corrections, segments, phrases, strict=True):
        if not correction:
            continue
        word = phrase.xpath("words/word[item[@type='txt' or @type='punct']]")[correction[1]]
        analysis = segment.analyses[len(word.xpath("preceding-sibling::word[item[@type='txt']]"))]
        # FLEx ignores `glsAppend`, so each morph is expected to have its `gls` alone.
        expected = word.xpath(".//morph/item[@type='gls' and @lang=$code]/text()", code=language)
        pairs = zip(analysis.morphs, analysis.list_glosses(language), strict=True)
        assert [gloss for morph, gloss in pairs if morph.form] == list(map(to_nfc, expected))
        new_glosses = {morpheme.gloss for morpheme in correction[0].words[correction[1]].morphemes}
        assert new_glosses & {
            to_single_gloss(to_nfc(text)) for text in expected if to_nfc(text)[0] == "é"
        }
        checked_count += 1
    assert checked_count >= len(records) // 2
