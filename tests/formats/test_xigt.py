import pickle
import re
from dataclasses import replace

import pytest
import srsly
from hypothesis import given, settings
from hypothesis import strategies as st
from xigt.codecs import xigtxml

from spacy_igt import IGT, read, write
from spacy_igt.util.errors import FormatError
from support.paths import FIXTURES

ENRICHED = FIXTURES / "enriched.xml"
PHRASE = '<tier id="p" type="phrases"><item id="p1">{}</item></tier>'
WORDS = """<tier id="w" type="words" segmentation="p">
<item id="w1" segmentation="p1[0:6]"/><item id="w2" segmentation="p1[7:12]"/></tier>"""


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out.xml"


def create_corpus(path, *igts):
    body = "".join(f'<igt id="i{number}">{igt}</igt>\n' for number, igt in enumerate(igts, start=1))
    path.write_text(f"<xigt-corpus>\n{body}</xigt-corpus>\n", encoding="utf-8")
    return path


def load_corpus(path):
    with path.open("rb") as file:
        return xigtxml.load(file)


def list_analyses(record):
    return [
        (
            word.form,
            word.guessed,
            [(morpheme.gloss, morpheme.guessed) for morpheme in word.morphemes],
        )
        for word in record.words
        if not word.punctuation
    ]


def make_glossed_records():
    """Return the fixture's records as a pipeline would gloss them."""
    first, second = read(ENRICHED)
    return [
        replace(
            first,
            morphemes="Çocuk-lar bahçe=de oyna-uyor",
            auto_morphemes="*** bahçe=de ***",
            glosses="play.around-PL garden=LOC play.around-PROG.3SG",
            auto_glosses="play.around-*** garden=LOC ***-***",
        ),
        replace(
            second,
            morphemes="kitap-ı masa-ya koy-du-m",
            auto_morphemes="kitap-ı masa-ya koy-du-m",
            glosses="book-ACC table-DAT put-PST-1SG",
            auto_glosses="book-ACC table-DAT put-PST-1SG",
        ),
    ]


def test_an_enriched_record_is_read_from_its_tiers(caplog):
    record, _ = read(ENRICHED)
    assert record.place == f"{ENRICHED}: i1"
    assert record.text == "Çocuklar bahçede oynuyor"
    assert record.morphemes == "Çocuk-lar bahçede oyna-uyor"
    assert record.glosses == "***-PL *** play.around-PROG.3SG"
    assert record.pos == "NOUN *** VERB"
    assert record.translation == "The children play in the garden & laugh"
    assert "other dependencies tiers" in record.source.extras
    [message] = caplog.messages
    assert "took 't' for the translation line (--translation-tier can choose 't-de')" in message


def test_a_tier_is_chosen_by_its_id():
    record, _ = read(ENRICHED, translation_tier="t-de")
    assert record.translation == "Die Kinder spielen im Garten"
    with pytest.raises(FormatError, match="give --translation-tier one of t, t-de"):
        list(read(ENRICHED, translation_tier="fr"))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf"])
def test_unchanged_records_give_the_same_bytes(output_path, newline, bom):
    output_path.write_bytes(original := bom + ENRICHED.read_bytes().replace(b"\n", newline))
    records = pickle.loads(pickle.dumps(list(read(output_path))))
    assert records == list(read(ENRICHED))
    packed = srsly.msgpack_dumps([record.to_dict() for record in records])
    output_path.unlink()
    write(output_path, [IGT(**data) for data in srsly.msgpack_loads(packed)])
    assert output_path.read_bytes() == original


def test_glossing_only_adds_items_and_keeps_them_in_order(output_path):
    write(output_path, make_glossed_records())
    lines = iter(output_path.read_text(encoding="utf-8").splitlines())
    assert all(line in lines for line in ENRICHED.read_text(encoding="utf-8").splitlines())
    assert list(read(output_path)) == make_glossed_records()
    igt = load_corpus(output_path)["i1"]
    assert [(igt.get_item(item.alignment).value(), item.value()) for item in igt["g"]] == [
        ("Çocuk", "play around"),
        ("lar", "PL"),
        ("bahçe", "garden"),
        ("de", "LOC"),
        ("oyna", "play around"),
        ("-uyor", "PROG"),
        ("-uyor", "3SG"),
    ]


def test_guesses_are_refreshed_in_place(output_path):
    write(output_path, make_glossed_records())
    record, second = read(output_path)
    refreshed = replace(
        record,
        morphemes="Çocuk-lar bahçede oyna-uyor",
        auto_morphemes="*** bahçede ***",
        glosses="child-PL outside play.around-PROG.3SG",
        auto_glosses="child-*** outside ***-***",
    )
    write(output_path, [refreshed, second])
    assert list(read(output_path)) == [refreshed, second]
    assert "LOC" not in output_path.read_text(encoding="utf-8")


def test_edited_or_approved_guesses_become_manual(output_path):
    write(output_path, make_glossed_records())
    text = output_path.read_text(encoding="utf-8").replace(">garden<", ">yard<")
    text = re.sub(' auto="play around[^"]*"', "", text)
    output_path.write_text(text.replace("put-PST-1SG<", "lay-PST-1SG<"))
    assert [record.without_guesses().glosses for record in read(output_path)] == [
        "play.around-PL yard=*** play.around-PROG.3SG",
        "***-*** ***-*** lay-***-***",
    ]


def test_pipeline_fills_missing_glosses_idempotently(nlp, output_path):
    write(output_path, (doc._.igt for doc in nlp.pipe(read(ENRICHED))))
    first, second = read(output_path)
    assert list_analyses(first)[0] == ("Çocuk-lar", False, [("child", True), ("PL", False)])
    assert first.words[1].guessed
    assert list_analyses(first)[2] == list_analyses(next(read(ENRICHED)))[2]
    assert "***" not in first.glosses + second.glosses
    assert second.without_guesses() == IGT(text=second.text, translation=second.translation)
    first_output = output_path.read_bytes()
    write(output_path, (doc._.igt for doc in nlp.pipe(read(output_path))))
    assert output_path.read_bytes() == first_output


def test_subsets_and_mixtures_make_a_valid_file(output_path, tmp_path):
    first, second = read(ENRICHED)
    write(output_path, [second])
    assert list(read(output_path)) == [second]
    [other] = read(create_corpus(tmp_path / "other.xml", PHRASE.format("inu")))
    mixed = [IGT(text="neko"), other, second, first]
    write(output_path, mixed, force=True)
    assert list(read(output_path)) == mixed
    assert len({igt.id for igt in load_corpus(output_path)}) == 4
    write(output_path, [], force=True)
    assert list(read(output_path)) == []


def test_other_formats_are_written_as_aligned_tiers(output_path):
    record = IGT(text="inuga ka", morphemes="inu=ga ka", glosses="dog=NOM Q", pos="n prt")
    write(output_path, [record])
    [igt] = load_corpus(output_path)
    assert {tier.type: [item.value() for item in tier] for tier in igt} == {
        "phrases": ["inuga ka"],
        "words": ["inuga", "ka"],
        "morphemes": ["inu", "ga", "ka"],
        "glosses": ["dog", "NOM", "Q"],
        "pos": ["n", "prt"],
    }
    assert list(read(output_path)) == [record]


@pytest.mark.parametrize(
    ("morphemes", "glosses"),
    [
        ("ku<r>al", "big<PL>"),
        ("bar~bar-im", "red~ATT-PL"),
        ("ta~ka", "stone"),
        ("[tu mar]=ke", "[two man]=ADD"),
        ("a--b -ti na-", "A--B -PST NEG-"),
        ('"ma-ku-ta!" .', "NEG-go-IMP"),
        ("e\u0301-∅ a&b", "***-1SG>2SG ]]>"),
        ("a-a b c d", "A-A B C D E"),
    ],
)
def test_lines_with_special_characters_round_trip(output_path, morphemes, glosses):
    record = IGT(text="x", morphemes=morphemes, glosses=glosses, translation="<item>&amp;")
    write(output_path, [record])
    assert list(read(output_path)) == [record]


def test_word_glosses_are_split_only_where_the_word_shows_its_parts(output_path):
    glosses = """<tier id="g" type="glosses" alignment="w">
    <item id="g1" alignment="w1">dog-NOM</item><item id="g2" alignment="w2">bark-PST</item>
    </tier>"""
    [record] = read(create_corpus(output_path, PHRASE.format("inu-ga hoeta") + WORDS + glosses))
    assert (record.morphemes, record.glosses) == ("inu-ga hoeta", "dog-NOM bark:PST")


def test_words_without_morphemes_get_new_tiers(output_path):
    [record] = read(create_corpus(output_path, PHRASE.format("inu-ga hoeta") + WORDS))
    assert [word.guessed for word in record.words] == [False, True]
    lines = {"glosses": "dog-NOM bark-PST", "auto_glosses": "dog-NOM bark-PST"}
    analysed = replace(record, morphemes="inu-ga hoe-ta", auto_morphemes="*** hoe-ta", **lines)
    write(output_path, [analysed])
    assert [list_analyses(record) for record in read(output_path)] == [list_analyses(analysed)]


def test_misaligned_lines_are_refused_on_a_words_tier(output_path):
    record, _ = read(ENRICHED)
    with pytest.raises(FormatError, match="i1: a words tier cannot hold misaligned lines"):
        write(output_path, [replace(record, morphemes="one two", glosses="word")])


def make_exponential_tier(depth):
    items = "".join(
        f'<item id="p{level}" content="p{level + 1}+p{level + 1}"/>' for level in range(depth)
    )
    return f'<tier id="p" type="phrases" content="p">{items}<item id="p{depth}">ha</item></tier>'


@pytest.mark.parametrize(
    ("tiers", "fault"),
    [
        ("", "no text"),
        (PHRASE.format("a") * 2, 'Id "p" already exists'),
        ('<tier id="1" type="phrases"/>', "Invalid ID"),
        (
            '<tier id="p" type="phrases" content="n"><item id="a" content="n1"/></tier>',
            "does not resolve",
        ),
        ('<tier id="p" type="phrases" content="p"><item id="a" content="a"/></tier>', "circular"),
        (make_exponential_tier(60), "over the limit"),
        (
            PHRASE.format("inu-ga hoeta")
            + WORDS
            + '<tier id="g" type="glosses" alignment="w">'
            + '<item id="g1" alignment="w9">x</item></tier>',
            "g1 is not aligned with one of the words",
        ),
    ],
    ids=range(7),
)
def test_invalid_record_is_reported_and_preserved(output_path, tiers, fault):
    original = create_corpus(output_path, tiers, PHRASE.format("inu")).read_bytes()
    invalid, valid = read(output_path)
    assert fault in invalid.problem
    assert valid == IGT(text="inu")
    write(output_path, [invalid, valid])
    assert output_path.read_bytes() == original


def test_entities_are_refused(output_path):
    output_path.write_text('<!DOCTYPE xigt-corpus [<!ENTITY a "b">]><xigt-corpus>&a;</xigt-corpus>')
    with pytest.raises(FormatError, match="entities"):
        list(read(output_path))


segments = st.text("abé&'A1.", min_size=1, max_size=3).map(lambda text: f"x{text}y")
morphemes = st.tuples(st.sampled_from("-=~"), segments, segments, st.sampled_from("ago"))
sentences = st.lists(st.lists(morphemes, min_size=1, max_size=3), min_size=1, max_size=3)


def build_lines(sentence):
    """Return the lines of `sentence`. Each gloss is absent (a), guessed (g) or manual (o)."""

    def format_line(format_cell):
        return " ".join(
            "".join(morpheme[0] + format_cell(*morpheme[1:]) for morpheme in word)[1:]
            for word in sentence
        )

    return {
        "morphemes": format_line(lambda form, gloss, kind: form),
        "glosses": format_line(lambda form, gloss, kind: "***" if kind == "a" else gloss),
        "auto_glosses": format_line(lambda form, gloss, kind: gloss if kind == "g" else "***"),
    }


@settings(max_examples=60)
@given(sentences, sentences)
def test_any_analysis_round_trips_when_built_or_patched(tmp_path_factory, old, new):
    path = tmp_path_factory.getbasetemp() / "any.xml"
    size = min(len(old), len(new))
    record = IGT(text=" ".join("w" * size), **build_lines(old[:size]))
    write(path, [record], force=True)
    [actual] = read(path)
    assert list_analyses(actual) == list_analyses(record)
    record = replace(actual, **build_lines(new[:size]))
    write(path, [record])
    assert [list_analyses(actual) for actual in read(path)] == [list_analyses(record)]
