"""Aligning records: the rules, the component and the command. The examples are model-written."""

import subprocess
import sys
from functools import cache

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.alignment import align, check_consistency, read_alignments
from spacy_igt.pipeline.examples import make_examples
from support.paths import ROOT


@cache
def get_aligner_pipeline():
    nlp = spacy.blank("igt")
    nlp.add_pipe("igt_translation")
    nlp.add_pipe("igt_aligner")
    return nlp


def make_record(glosses, translation, morphemes=None):
    return IGT(morphemes=morphemes or glosses, glosses=glosses, translation=translation)


def format_links(alignment):
    """Format each link as `source~target`, with glued tokens in brackets and `!` if incorrect."""

    def format_side(members, tokens):
        return " ".join(
            ("({})" if member.is_glued else "{}").format(tokens[member.position])
            for member in members
        )

    return [
        f"{format_side(link.source, alignment.source)}~{format_side(link.target, alignment.target)}"
        + "!" * (link.type != "COR")
        for link in alignment.links
    ]


def align_and_format(glosses, translation, level="morpheme"):
    return format_links(
        *align([make_record(glosses, translation)], level=level, nlp=get_aligner_pipeline())
    )


@pytest.mark.parametrize(
    ("glosses", "translation", "expected"),
    [
        ("meeting start-PST .", "The meeting has started.", ["start~(has) start", "PST~ed", ".~."]),
        (
            "rain cause-PST flood",
            "Rain caused a flood",
            ["cause~cause", "PST~d", "flood~(a) flood"],
        ),
        ("city-PL stop-PST", "The cities stopped", ["city~(The) citi", "PL~es", "stop~stopp"]),
        ("go-NEG-PST-1SG", "I did not go", ["go~go", "NEG~not", "PST~did", "1SG~I"]),
        ("child-DAT give-PST", "He gave it to the child", ["DAT~to", "give PST~(He) gave (it)"]),
        ("dog-NOM straightly run", "The dog runs straight", ["straightly~straight"]),
        ("dog-NOM run", "The dog runs", ["dog (NOM)~(The) dog", "run~run (s)"]),
        ("kid sleep", "A child sleeps", ["kid~(A) child"]),
        ("Muhammed sleep", "Mohammed sleeps", ["Muhammed~Mohammed"]),
        ("man car purchase", "The man buys cars", ["purchase~buy (s)"]),
        ("1SG.POSS father-GEN house", "my father's house", ["1SG.POSS~my", "GEN~'s"]),
        ("1sg come-1sg", "I come", ["1sg 1sg~I"]),
        ("cat come.out", "The cat comes out", ["come.out~come (s) out"]),
        ("fire wood burn", "Firewood burns", ["fire wood~Firewood"]),
        ("boy help do-PST", "The boy helped", ["help do~help", "PST~ed"]),
        ("king eye throw-PST", "The king glanced", ["eye throw~glance", "PST~d"]),
        ("dog and cat COP big", "Dogs and cats are big", ["and~and", "COP~are"]),
        ("event very sad", "The event is very sad .", ["~is", "~."]),
        ("garden dog", "There is a dog in the garden", ["~There", "garden~(in) (the) garden"]),
        ("he win clear", "It is clear that he wins", ["~It", "~is", "~that"]),
        ("sing dance", "They sing and dance", ["~and"]),
        ("bark dog see-1SG", "I see the dog that barks", ["dog~(the) dog (that)"]),
        ("dog bark ,", "The dog barks loudly", ["~loudly!", ",~"]),
        ("dog yesterday-LOC bark", "The dog barks", ["yesterday (LOC)~!"]),
        ("dog NEG", "Not the lamp", ["dog~!", "~(the) lamp!"]),
    ],
)
def test_rules_produce_the_expected_links(glosses, translation, expected):
    actual = align_and_format(glosses, translation)
    assert set(expected) <= set(actual), actual


def test_repeated_words_are_disambiguated_by_their_phrases():
    sentence = make_record("black dog-ACC white dog-NOM bite", "The white dog bites the black dog")
    assert get_aligner_pipeline()(sentence)._.alignment.pairs == [
        (0, 5),
        (1, 6),
        (3, 1),
        (4, 2),
        (6, 3),
    ]


def test_word_level_glues_function_words_that_match_an_affix():
    actual = align_and_format(
        "girl-DAT book-PL give-PST-1SG .", "I gave the books to the girl.", "word"
    )
    assert actual == [
        "girl-DAT~(to) (the) girl.",
        "book-PL~(the) books",
        "give-PST-1SG~I gave",
        ".~",
    ]


def test_attached_punctuation_is_a_token_but_excluded_from_pairs():
    doc = get_aligner_pipeline()(make_record("dog bark-PST", "A dog barked.", "it havla-dı."))
    assert doc._.alignment.source == ("it", "havla", "dı", ".")
    assert str(doc._.alignment) == "1-1[GLU],2(COR) 2-3(COR) 3-4(COR) 4-5(COR)"
    assert doc._.alignment.pairs == [(0, 1), (1, 2), (2, 2)]


POTTER_RECORDS = [
    make_record(f"zorp {verb} lamp", f"The potter {verb}s the lamp")
    for verb in ("see", "lift", "clean")
]


def test_co_occurrences_link_words_that_no_rule_matches():
    assert "zorp~!" in format_links(align(POTTER_RECORDS[:1] * 3, nlp=get_aligner_pipeline())[0])
    assert all(
        "zorp~(The) potter" in format_links(alignment)
        for alignment in align(POTTER_RECORDS, nlp=get_aligner_pipeline())
    )


def test_trained_co_occurrences_are_serialized():
    nlp = spacy.blank("igt")
    nlp.add_pipe("igt_translation", config={"model": "blank:en"})
    nlp.add_pipe("igt_aligner")
    untrained = nlp.get_pipe("igt_aligner").to_bytes()
    nlp.initialize(lambda: make_examples(nlp, POTTER_RECORDS))
    trained = nlp.get_pipe("igt_aligner").to_bytes()
    record = make_record("zorp sleep", "The potter sleeps")
    for state, expected_pairs in (untrained, [(1, 2)]), (trained, [(0, 1), (1, 2)]):
        nlp.get_pipe("igt_aligner").from_bytes(state)
        assert nlp(record)._.alignment.pairs == expected_pairs


def test_component_runs_after_a_trained_model_and_survives_docbin(nlp):
    sentence = IGT(morphemes="ev-ler-de", translation="in the houses")
    assert nlp(sentence)._.alignment is None
    nlp.add_pipe("igt_aligner")
    try:
        doc = nlp(sentence)
    finally:
        nlp.remove_pipe("igt_aligner")
    assert doc._.alignment.pairs == [(0, 2), (1, 2), (2, 0)]
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (restored,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    assert (restored._.alignment, restored._.alignment.pairs) == (
        doc._.alignment,
        doc._.alignment.pairs,
    )


def test_component_requires_parsed_translations():
    nlp = spacy.blank("igt")
    nlp.add_pipe("igt_aligner")
    with pytest.raises(IGTError, match="put igt_translation before it"):
        nlp(POTTER_RECORDS[0])


EDGE_CASE_TOKENS = (
    "the dog dog-PL of 's I 3sg-NEG be , . ? - __ (x) go(PST) a--b -ti ku<r>al [two] *** é́ , n't"
)
LINES = st.lists(st.sampled_from(EDGE_CASE_TOKENS.split()), min_size=1, max_size=9).map(" ".join)


@settings(max_examples=60)
@given(LINES, LINES, st.sampled_from(["morpheme", "word"]))
def test_every_token_is_in_exactly_one_link(glosses, translation, level):
    glosses, translation = f"cat {glosses}", f"{translation} cats"
    (alignment,) = align(
        [make_record(glosses, translation)], level=level, nlp=get_aligner_pipeline()
    )
    assert alignment.links
    assert check_consistency([alignment]) == []
    if level == "word":
        assert (alignment.source, alignment.target) == (
            *map(tuple, map(str.split, (glosses, translation))),
        )


def test_a_long_repetitive_sentence_keeps_its_order():
    (alignment,) = align(
        [make_record("dog " * 600, "dogs " * 600)], level="word", nlp=get_aligner_pipeline()
    )
    assert alignment.pairs == [(index, index) for index in range(600)]


def test_command_writes_a_line_for_each_record(cli, tmp_path):
    records = [
        make_record("dog-PL bark-PST", "The dogs barked", "it-ler havla-dı"),
        make_record("dog", None, "it"),
        make_record("the dog bark.3SG", "The dog barks.", "the dog barks"),
        make_record("dog bark-PST", "The dog barked", "it havladı"),
        IGT(text="", translation="Nothing"),
    ]
    write(tmp_path / "in.txt", records)
    arguments = "align", tmp_path / "in.txt", "-o", tmp_path / "out.ma"
    exit_code, _, messages = cli(*arguments)
    assert exit_code == 0
    assert (
        tmp_path / "out.ma"
    ).read_text() == "1-1[GLU],2(COR) 2-3(COR) 3-4(COR) 4-5(COR)" + "\n" * 5
    assert (tmp_path / "out.source.tok").read_text("utf-8").startswith("it ler havla dı\nit\n")
    assert (tmp_path / "out.target.tok").read_text().startswith("The dog s bark ed\n\n")
    for reason in "untranslated", "same language", "1 morpheme but", "blank":
        assert reason in messages
    assert cli(*arguments, "--level", "word", "--translation-model", "blank:en")[0] == 0
    assert str(read_alignments(tmp_path / "out.ma")[3]) == "1-1[GLU],2(COR) 2-3(COR)"


def test_the_command_glosses_with_a_model(cli, model_dir, tmp_path):
    write(tmp_path / "in.txt", [IGT(morphemes="ev-ler", translation="houses")])
    arguments = "align", tmp_path / "in.txt", "-o", tmp_path / "out.pharaoh"
    assert "give --model" in cli(*arguments, "--translation-model", "blank:en")[2]
    assert cli(*arguments, "--model", model_dir)[0] == 0
    assert (tmp_path / "out.pharaoh").read_text() == "0-0 1-1\n"


def test_command_does_not_overwrite_inputs_or_unrelated_files(cli, tmp_path):
    write(tmp_path / "in.txt", POTTER_RECORDS)
    (tmp_path / "out.source.tok").write_text("mine")
    for output, message in ("in.txt", "is an input"), ("out.ma", "in the way"):
        exit_code, _, stderr = cli(
            "align", tmp_path / "in.txt", "-o", tmp_path / output, "--format", "ma"
        )
        assert exit_code == 1
        assert message in stderr
    assert list(read(tmp_path / "in.txt")) == POTTER_RECORDS
    assert (tmp_path / "out.source.tok").read_text() == "mine"


def test_f1_against_gold_links(real_data):
    script = ROOT / "benchmarks" / "alignment.py"
    table = real_data / "alignment" / "gloss-translation.dev.tsv"
    result = subprocess.run(
        [sys.executable, script, table], capture_output=True, text=True, check=True
    )
    scores = [float(row.split("|")[-2]) for row in result.stdout.splitlines()[2:]]
    assert len(scores) == 3
    assert min(scores) >= 0.92
