"""Output for FLEx, ELAN, Toolbox and CLDF keeps the corpus's details and opens in those tools."""

import zipfile
from dataclasses import replace

import pympi
import pytest
import spacy
from lxml import etree
from pycldf import Dataset

from spacy_igt import IGT, IGTError, read, train, write
from spacy_igt.formats.lexicon import read_lexicon
from spacy_igt.record.details import get_word_details
from support.elan import LAYOUTS, build_eaf
from support.flex_importer import Entry, Project, import_glosses, to_nfd
from support.formats import EDGE_CASE_LINES, count_schema_violations, round_trip

# Form, type, citation form, homograph number, gloss, what a variant adds to it, part of speech.
MORPHS = {
    "kol": ("root", "kol", "2", "arm and hand", "", "n"),
    "bıç": ("root", "bıçak", "", "knife", ".pl", "n"),
    "ye": ("root", "ye", "", "eat", "", "v"),
    "-miştir": ("suffix", "-mIştIr", "", "hearsay past", "", "v:Tense"),
    "=ile": ("enclitic", "=ile", "", "INS", "", "post"),
}
WORDS = {"kolile": ("kol", "=ile"), "yemiştir": ("ye", "-miştir"), "bıç": ("bıç",), "kol": ("kol",)}


def make_project(*extra_entries):
    rows = MORPHS.values()
    entries = [Entry({"xx": cf}, {"de": gloss}, hn or "0") for _, cf, hn, gloss, *_ in rows]
    return Project([*entries, *extra_entries])


def build_item(kind, language, text):
    return f'<item type="{kind}" lang="{language}">{text}</item>' if text else ""


def build_flex_word(text, is_analysed):
    def build_morph(form):
        kind, cf, hn, gloss, appended, pos = MORPHS[form]
        items = (
            build_item("txt", "xx", form) + build_item("cf", "xx", cf) + build_item("hn", "xx", hn)
        )
        items += build_item("gls", "fr", f"le {gloss}") + build_item("gls", "de", gloss)
        items += build_item("glsAppend", "de", appended) + build_item("msa", "de", pos)
        return f'<morph type="{kind}">{items}</morph>'

    if not is_analysed:
        return f"<word>{build_item('txt', 'xx', text)}</word>"
    word_items = build_item("gls", "de", f"so {text}") + build_item(
        "pos", "de", MORPHS[WORDS[text][0]][-1] + " word"
    )
    morphemes = f"<morphemes>{''.join(map(build_morph, WORDS[text]))}</morphemes>"
    return f"<word>{build_item('txt', 'xx', text)}{morphemes}{word_items}</word>"


def write_flex_text(path, sentences, is_analysed=True):
    phrases = "".join(
        f'<phrase speaker="{"AB"[index % 2]}" begin-time-offset="{1000 * index}" '
        f'end-time-offset="{1000 * index + 1500}" media-file="m">'
        f"<words>{''.join(build_flex_word(form, is_analysed) for form in line.split())}</words>"
        f"{build_item('gls', 'de', 'etwas')}</phrase>"
        for index, line in enumerate(sentences)
    )
    media = '<media-files offset-type=""><media guid="m" location="story.wav"/></media-files>'
    text = f"<paragraphs><paragraph><phrases>{phrases}</phrases></paragraph></paragraphs>{media}"
    path.write_text(f"<document><interlinear-text>{text}</interlinear-text></document>", "utf-8")
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    lines = ["kolile yemiştir", "bıç yemiştir kol", "kol bıç", "kolile bıç yemiştir"]
    return write_flex_text(tmp_path_factory.mktemp("flex") / "corpus.flextext", lines * 2)


@pytest.fixture(scope="module")
def flex_model(corpus):
    train(corpus, corpus.parent / "model", translation_model="blank:de", gloss_tier="de")
    return corpus.parent / "model"


def read_morphs(path):
    return [
        (morph.get("type"), [(i.get("type"), i.get("lang"), to_nfd(i.text)) for i in morph])
        for morph in etree.parse(path).iter("morph")
    ]


@pytest.mark.parametrize("input_suffix", ["flextext", "txt"])
def test_guesses_include_lexical_details_from_the_corpus(cli, flex_model, tmp_path, input_suffix):
    line, output_path = "bıç kolile yemiştir", tmp_path / "out.flextext"
    write_flex_text(tmp_path / "in.flextext", [line], is_analysed=False)
    write(tmp_path / "in.txt", [IGT(text=line)])
    assert (
        "Error"
        not in cli("gloss", flex_model, tmp_path / f"in.{input_suffix}", "-o", output_path)[2]
    )
    assert read_morphs(output_path) == read_morphs(
        write_flex_text(tmp_path / "gold.flextext", [line])
    )
    tree = etree.parse(output_path)
    assert tree.xpath("//word/item[@type='gls' or @type='pos']/text()")[:2] == ["so bıç", "n word"]
    assert set(tree.xpath("//@analysisStatus")) == {"guess"}
    assert not next(read(output_path, gloss_tier="de")).without_guesses().pos
    assert import_glosses(make_project(), output_path, "de") == [None] * 3


def test_approved_words_are_linked_once_the_new_entries_are_imported(cli, flex_model, tmp_path):
    path = write_flex_text(tmp_path / "in.flextext", ["kolile zorpamiştir"], is_analysed=False)
    path.write_text(path.read_text("utf-8").replace("etwas", "Zorpa"), "utf-8")
    cli("gloss", flex_model, path, "-o", path)
    lift = tmp_path / "in.new-entries.lift"
    assert not lift.exists()
    assert "in.new-entries.lift goes with it" in cli("approve", path, "--gloss-tier", "de")[2]
    (entry,) = Project().import_lift(lift)
    assert (entry.lexeme_forms, entry.glosses) == ({"xx": "zorpa"}, {"de": "zorpa"})
    expected = [["arm and hand", "INS"], ["zorpa", "hearsay past"]]
    assert import_glosses(make_project(), path, "de") == expected
    assert b"guess" not in path.read_bytes()
    assert b"auto" not in path.read_bytes()


def test_converted_corpus_imports_into_an_empty_project(sample, tmp_path):
    records = list(read(sample / "dev.txt"))
    write(tmp_path / "dev.flextext", records)
    expected = [[m.gloss for m in word.morphemes] for record in records for word in record.words]
    assert import_glosses(Project(), tmp_path / "dev.flextext") == expected


def test_guess_in_a_manual_word_is_not_linked(flex_model, tmp_path):
    record = spacy.load(flex_model)(IGT(morphemes="kol=ile", glosses="limb=***"))._.igt
    write(tmp_path / "out.flextext", [record])
    assert [kind for kind, *_ in read_morphs(tmp_path / "out.flextext")[1][1]] == ["txt", "gls"]


def test_new_morphs_link_to_lexicon_entries(flex_model, tmp_path):
    (tmp_path / "words.lift").write_text(
        '<lift><entry order="3"><lexical-unit><form lang="xx"><text>zorp</text></form>'
        '</lexical-unit><trait name="morph-type" value="bound root"/>'
        '<variant><form lang="xx"><text>zorpa</text></form></variant>'
        '<sense><gloss lang="de"><text>wild ox</text></gloss></sense></entry></lift>'
    )
    nlp = spacy.load(flex_model)
    nlp.add_lexicon(tmp_path / "words.lift")
    write(tmp_path / "out.flextext", [nlp(IGT(morphemes="zorpa=ile"))._.igt.approved()])
    project = make_project(Entry({"xx": "*zorp"}, {"de": "wild ox"}, "3"))
    assert import_glosses(project, tmp_path / "out.flextext", "de") == [["wild ox", "INS"]]
    assert not (tmp_path / "out.new-entries.lift").exists()


def test_refresh_preserves_manual_additions_to_a_guess(cli, flex_model, tmp_path):
    path = write_flex_text(tmp_path / "in.flextext", ["kolile"], is_analysed=False)
    cli("gloss", flex_model, path, "-o", path)
    path.write_text(path.read_text("utf-8").replace("le INS", "avec"), "utf-8")
    assert cli("gloss", flex_model, path, "-o", path, "--refresh")[0] == 0
    assert "avec" in path.read_text("utf-8")


def test_flex_notes_format_writes_guesses_as_notes(cli, flex_model, tmp_path):
    path = write_flex_text(tmp_path / "in.flextext", ["kolile"], is_analysed=False)
    for _ in range(2):
        assert cli("gloss", flex_model, path, "-o", path, "--format", "flex-notes")[0] == 0
    assert not read_morphs(path)
    notes = etree.parse(path).xpath("//phrase/item[@type='note']/text()")
    assert notes == ["Guesses by spacy-igt: kol=ile ‘arm.and.hand=INS’"]


def test_flex_elan_round_trip_preserves_times_speakers_media_and_entries(corpus, tmp_path, caplog):
    records = list(read(corpus, gloss_tier="de"))
    caplog.clear()
    in_elan = round_trip(tmp_path, ".eaf", records)
    assert "could not hold" not in caplog.text
    opened = pympi.Elan.Eaf(str(tmp_path / "out.eaf"))
    assert opened.get_annotation_data_for_tier("text@B")[0][:2] == (1000, 2500)
    assert opened.media_descriptors[0]["MEDIA_URL"] == "story.wav"
    write(tmp_path / "back.flextext", in_elan)
    reread = list(read(tmp_path / "back.flextext", gloss_tier="en"))
    for old, new in zip(records, reread, strict=True):
        assert (new.speaker, new.source.clip, new.pos) == (
            old.speaker,
            old.source.clip,
            old.pos,
        )
        for word in old.words:
            sides = (get_word_details(word, record.details).morphemes for record in (old, new))
            details = [
                [(m.type, {(i.kind, i.text) for i in m.items}) for m in side] for side in sides
            ]
            assert details[0] == details[1]


def test_elan_transcription_gets_aligned_tiers(cli, model_dir, tmp_path):
    path = tmp_path / "story.eaf"
    path.write_text(
        build_eaf({"tx@A": "Çocuklar geldi|Evde", "tx@A=ft@A": "They came.|At home."}), "utf-8"
    )
    cli("gloss", model_dir, path, "-o", path)
    tiers = {
        tier.get("TIER_ID"): tier.xpath(".//ANNOTATION_VALUE/text()")
        for tier in etree.parse(path).iter("TIER")
    }
    assert tiers["words@A"] == ["Çocuklar", "geldi", "Evde"]
    assert tiers["morphemes@A"] == ["çocuk", "-lar", "gel", "-di", "ev", "-de"]
    assert tiers["glosses@A"] == ["child", "PL", "come", "PST", "house", "LOC"]
    assert "glosses@A" in pympi.Elan.Eaf(str(path)).get_tier_names()


def test_new_elan_files_open_in_pympi_and_fit_the_schema(corpus, real_data, tmp_path):
    hard = [IGT(morphemes=morphemes, glosses=glosses) for morphemes, glosses in EDGE_CASE_LINES]
    for records in read(corpus), hard, [IGT(text="ev")]:
        write(tmp_path / "out.eaf", records, force=True)
        assert not count_schema_violations(real_data, tmp_path / "out.eaf")
        assert any(
            name.startswith("words") for name in pympi.Elan.Eaf(str(tmp_path / "out.eaf")).tiers
        )


@pytest.mark.parametrize("name", ["examples.csv", "examples.tsv"])
def test_pycldf_validates_a_new_table_before_and_after_glossing(cli, model_dir, tmp_path, name):
    records = [
        IGT(morphemes="ev-de , kedi .", glosses="house-LOC cat"),
        IGT(text="Çocuklar geldi !", translation="=They came", id="a b", document="story"),
        *(IGT(morphemes=morphemes, glosses=glosses) for morphemes, glosses in EDGE_CASE_LINES),
    ]
    path = tmp_path / name
    write(path, records)
    assert next(read(path)) == records[0]
    for _ in "new", "glossed":
        dataset = Dataset.from_metadata(tmp_path / f"{name}-metadata.json")
        assert dataset.validate()
        assert len(list(dataset["ExampleTable"])) == len(records)
        assert cli("gloss", model_dir, path, "-o", path)[0] == 0
    assert "Auto_Gloss" in {column.name for column in dataset["ExampleTable"].tableSchema.columns}


TAGGED = [
    IGT(morphemes=morphemes, glosses=glosses, pos=pos, translation="it")
    for stem, verb in zip(
        ["ev", "kedi", "su", "göl", "yol"], ["gel", "git", "bak", "koş", "gül"], strict=True
    )
    for morphemes, glosses, pos in [
        (f"{stem}-de {verb}-di", f"{stem}ish-LOC {verb}ed-PST", "n-case v-tense"),
        (f"{verb}-di {stem}", f"{verb}ed-PST {stem}ish", "v-tense n"),
    ]
]


NEW_STEMS = IGT(morphemes="zorpa-de vimbu-di", glosses="yakish-*** dived-***")


@pytest.fixture(scope="module")
def tagging(trained_on):
    return trained_on(TAGGED)


@pytest.mark.parametrize("suffix", [".txt", ".sfm", ".eaf", ".csv", ".jsonl", ".xml", ".conllu"])
def test_parts_of_speech_are_guesses_until_approved(tagging, tmp_path, suffix):
    record = tagging(NEW_STEMS)._.igt
    assert record.pos == "n-case v-tense"
    (reread,) = round_trip(tmp_path, suffix, [record])
    assert (reread.pos, reread.without_guesses().pos) == (record.pos, None)
    (reread,) = round_trip(tmp_path, suffix, [reread.approved()])
    assert reread.without_guesses().pos == record.pos


def test_manual_part_of_speech_is_preserved_and_learned(tagging):
    guessed = tagging(NEW_STEMS)._.igt
    assert (
        tagging(replace(guessed, pos="adj-case v-tense"))._.igt.without_guesses().pos
        == "adj-case ***"
    )
    edited_lines = {
        name: getattr(guessed, name).replace("n-", "adj-") for name in ("pos", "auto_pos")
    }
    assert tagging(replace(guessed, **edited_lines))._.igt.pos == "adj-case v-tense"
    document = tagging.document([guessed, IGT(morphemes="zorpa")])
    document.correct(0, replace(guessed, pos="adj-case v-tense").approved())
    assert document[1]._.igt.pos == "adj"


def test_parts_of_speech_are_written_to_existing_tiers(tagging, tmp_path):
    (tmp_path / "in.sfm").write_text("\\ref 1\n\\tx evde geldi\n\\ft it\n")
    (tmp_path / "in.eaf").write_text(
        build_eaf(
            LAYOUTS["toolbox"]
            | {"ref@A=tx@A": "evden çıktı|evde geldi", "tx@A<wd@A": "evden,çıktı|evde,geldi"}
        ),
        "utf-8",
    )
    for path in tmp_path / "in.sfm", tmp_path / "in.eaf":
        write(path, tagging.document(read(path)))
    lines = (tmp_path / "in.sfm").read_text().splitlines()
    assert lines[2:5] == [
        "\\mb ev    -de   gel   -di",
        "\\ge evish -LOC  geled -PST",
        "\\ps n     -case v     -tense",
    ]
    tags = etree.parse(tmp_path / "in.eaf").xpath(
        "//TIER[@TIER_ID='ps@A']//ANNOTATION_VALUE/text()"
    )
    assert tags == ["n", "sfx", "v", "sfx", "n", "case", "v", "tense"]


def test_parts_of_speech_are_scored(cli, tagging, tmp_path):
    tagging.to_disk(tmp_path / "model")
    write(tmp_path / "gold.txt", [replace(TAGGED[0], pos="n-case v-mood")])
    assert "Parts of speech 75.0" in " ".join(
        cli("evaluate", tmp_path / "model", tmp_path / "gold.txt")[1].split()
    )


def build_fwdata(evaluation):
    def build_object(kind, guid, owner="", **fields):
        def build_content(value):
            is_text = isinstance(value, str)
            return (
                value
                if is_text
                else "".join(f'<objsur guid="{target_guid}"/>' for target_guid in value)
            )

        inner = "".join(
            f"<{name}>{build_content(value)}</{name}>" for name, value in fields.items()
        )
        return f'<rt class="{kind}" guid="{guid}" ownerguid="{owner}">{inner}</rt>'

    def build_unicode(text, ws="xx"):
        return f'<AUni ws="{ws}">{text}</AUni>'

    objects = [
        build_object(
            "LangProject", "p", CurVernWss="<Uni>xx</Uni>", CurAnalysisWss="<Uni>en</Uni>"
        ),
        build_object("CmAgent", "person", Approves=["yes"]).replace(
            "<App", '<Human val="True"/><App'
        ),
        build_object("CmAgent", "parser", Approves=["parsed"]),
        build_object("CmAgentEvaluation", "yes"),
        build_object("CmAgentEvaluation", "parsed"),
        build_object(
            "MoMorphType", "sfx", Name=build_unicode("suffix", "en"), Prefix="<Uni>-</Uni>"
        ),
        build_object("MoMorphType", "root", Name=build_unicode("root", "en")),
        build_object("Text", "t", Name=build_unicode("Story", "en"), Contents=["st"]),
        build_object("StText", "st", Paragraphs=["para"]),
        build_object(
            "StTxtPara", "para", Contents="<Str><Run>Gölde. Göl.</Run></Str>", Segments=["s1", "s2"]
        ),
        build_object(
            "Segment",
            "s1",
            Analyses=["a"],
            FreeTranslation='<AStr ws="en"><Run>In it.</Run></AStr>',
        ),
        build_object("Segment", "s2").replace("></rt>", '><BeginOffset val="8"/></rt>'),
        build_object("WfiWordform", "w", Form=build_unicode("gölde")),
        build_object("WfiAnalysis", "a", "w", Evaluations=[evaluation], MorphBundles=["b0", "b1"]),
    ]
    for index, (form, kind, gloss) in enumerate(
        [("göl", "root", "small lake"), ("de", "sfx", "LOC")]
    ):
        objects += [
            build_object("WfiMorphBundle", f"b{index}", Morph=[f"m{index}"], Sense=[f"g{index}"]),
            build_object("LexEntry", f"e{index}", LexemeForm=[f"m{index}"], Senses=[f"g{index}"]),
            build_object(
                "MoForm", f"m{index}", f"e{index}", Form=build_unicode(form), MorphType=[kind]
            ),
            build_object("LexSense", f"g{index}", f"e{index}", Gloss=build_unicode(gloss, "en")),
        ]
    return f'<languageproject version="7000072">{"".join(objects)}</languageproject>'


def test_a_flex_backup_is_a_corpus_and_a_lexicon(tmp_path):
    backup = tmp_path / "project.fwbackup"
    with zipfile.ZipFile(backup, "w") as archive:
        archive.writestr("project.fwdata", build_fwdata("yes"))
    first, second = read(backup)
    assert (first.document, first.text, first.glosses) == ("Story", "Gölde.", "small.lake-LOC")
    assert (first.translation, second.text, second.is_annotated) == ("In it.", "Göl.", False)
    assert [entry[:2] for entry in read_lexicon(backup)] == [("göl", "small lake"), ("-de", "LOC")]
    with pytest.raises(IGTError, match="can be read but not written"):
        write(backup, [first])
    (tmp_path / "parsed.fwdata").write_text(build_fwdata("parsed"), "utf-8")
    assert not any(record.is_annotated for record in read(tmp_path / "parsed.fwdata"))


@pytest.mark.parametrize(
    ("name", "segment_count", "entry_count"), [("german", 2, 20), ("spanish", 8, 15)]
)
def test_real_backups_have_expected_counts(real_data, name, segment_count, entry_count):
    path = real_data / "more-formats" / "fwbackup" / "flextrans" / f"{name}.fwbackup"
    records = list(read(path))
    assert sum(record.is_glossed for record in records) == segment_count
    assert (
        len(
            {
                (entry.details.type, *(i for i in entry.details.items if i.kind in ("cf", "hn")))
                for entry in read_lexicon(path)
            }
        )
        == entry_count
    )


def test_manual_part_of_speech_keeps_its_spelling(nlp, tmp_path):
    path = tmp_path / "text.flextext"
    write(path, [IGT(text="evde")])
    tree = etree.parse(path)
    etree.SubElement(tree.find(".//word"), "item", type="pos", lang="en").text = "place name"
    tree.write(path, encoding="utf-8")
    for change in lambda record: nlp(record)._.igt, IGT.approved:
        write(path, list(map(change, read(path))))
        assert etree.parse(path).xpath("//word/item[@type='pos']/text()") == ["place name"]
        assert next(iter(read(path))).is_glossed
