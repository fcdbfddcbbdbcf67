"""nlp.document uses the other sentences as context, and learns from manual corrections."""

from dataclasses import replace

import pytest

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.record import documents

CORRECTION = IGT(text="Çocuk evde.", morphemes="çocuk ev-de", glosses="child abode-LOC")
STORY = [
    IGT(text="Çocuk evde.", id="1", speaker="Ayşe"),
    IGT(text="Annem evden geldi."),
    IGT(text="Kadın eve geldi."),
    IGT(text="Babam evde."),
]


def get_gloss_lines(docs):
    return [doc._.igt.glosses for doc in docs]


def summarize_doc(doc):
    return doc._.igt, [(token._.gloss, round(token._.confidence, 5)) for token in doc]


def test_a_document_is_a_sequence_of_docs_that_can_be_written(nlp, sample, tmp_path):
    records = list(read(sample / "new.txt"))
    document = nlp.document(iter(records))
    expected = list(map(summarize_doc, document))
    assert len(document) == len(records) == len(expected)
    assert [summarize_doc(document[index]) for index in range(len(records))] == expected
    assert list(map(summarize_doc, [*document[1:3], document[-1]])) == [
        *expected[1:3],
        expected[-1],
    ]
    with pytest.raises(IndexError):
        document[len(records)]
    write(tmp_path / "out.eaf", document)
    assert [record.glosses for record in read(tmp_path / "out.eaf")] == get_gloss_lines(document)
    assert list(nlp.document([])) == []


def test_a_one_sentence_document_matches_a_direct_call(nlp):
    assert summarize_doc(nlp.document(STORY[1:2])[0]) == summarize_doc(nlp(STORY[1]))


def test_recent_corrections_override_training_glosses(nlp):
    document = nlp.document([*STORY, IGT(text="Çocuk eve geldi.")])
    assert all("house" in gloss_line for gloss_line in get_gloss_lines(document))
    document.correct(0, CORRECTION)
    document.correct(1, IGT(morphemes="anne-m ev-den gel-di", glosses="***-*** abode-*** ***"))
    document.correct(2, IGT(morphemes="kadın ev-e gel-di", glosses="woman abode-DAT come-PST"))
    assert get_gloss_lines(document)[1:] == [
        "mother-POSS.1SG abode-ABL come-PST",
        "woman abode-DAT come-PST",
        "father-POSS.1SG abode-LOC",
        "child abode-DAT come-PST",
    ]
    assert (document[0]._.igt.id, document[0]._.igt.speaker) == ("1", "Ayşe")
    assert "house" in nlp(STORY[3])._.igt.glosses


def test_manual_glosses_in_later_sentences_are_used(nlp):
    later_records = [
        IGT(morphemes="anne-m ev-den gel-di", glosses="mother-POSS.1SG abode-ABL come-PST"),
        IGT(morphemes="kadın ev-e gel-di", glosses="woman abode-DAT come-PST"),
    ]
    records = [STORY[3], CORRECTION, *later_records]
    assert get_gloss_lines(nlp.document(records))[0] == "father-POSS.1SG abode-LOC"
    guessed = [replace(record, auto_glosses=record.glosses) for record in records]
    assert "house" in get_gloss_lines(nlp.document(guessed, refresh=False))[0]


def test_a_corrected_stem_is_segmented_in_other_words(nlp):
    document = nlp.document([IGT(text="Kirpide."), IGT(text="Kirpideler geldi.")])
    document.correct(0, IGT(text="Kirpide.", morphemes="kirpide", glosses="hedgehog"))
    assert document[1]._.igt.glosses == "hedgehog-PL come-PST"


def test_later_translations_determine_the_gloss_of_an_unseen_stem(nlp):
    records = [
        IGT(text="Zorpalar geldi.", translation="The yaks or the elks came."),
        IGT(text="Zorpa evde.", translation="The yak is in the house."),
        IGT(text="Çocuk zorpayı gördü.", translation="The child saw the yak."),
    ]
    for word in ("yak", "elk"):
        variants = [
            replace(record, translation=record.translation.replace("yak", word))
            for record in records
        ]
        stem = nlp.document([records[0], *variants[1:]])[0][0]
        assert (stem.text, stem._.gloss) == ("zorpa", word)


def test_undo_and_a_second_correction_revert_the_first(nlp):
    document = nlp.document(STORY)
    initial = list(map(summarize_doc, document))
    document.correct(0, CORRECTION)
    corrected = list(map(summarize_doc, document))
    document.correct(0, replace(CORRECTION, glosses="child hut-LOC"))
    assert "abode" not in str(
        [token._.alternatives for token in document[3]] + get_gloss_lines(document)
    )
    document.undo()
    assert list(map(summarize_doc, document)) == corrected
    document.undo()
    assert list(map(summarize_doc, document)) == initial
    with pytest.raises(IGTError, match="No correction is left"):
        document.undo()


def test_a_correction_during_iteration_applies_to_the_next_doc(nlp):
    document, gloss_lines = (
        nlp.document([IGT(morphemes="zorpa")] * 2 + [IGT(morphemes="zorpa-da")]),
        [],
    )
    for index, doc in enumerate(document):
        gloss_lines.append(doc._.igt.glosses)
        if index == 0:
            document.correct(0, IGT(morphemes="zorpa", glosses="yak"))
    assert gloss_lines[1:] == ["yak", "yak-LOC"]


def test_guesses_are_not_learned_until_approved(nlp):
    records = [IGT(morphemes="zorpa", translation="a yak"), IGT(morphemes="zorpa-lar")]
    document = nlp.document(records)
    guessed = document[0]._.igt
    document.correct(0, guessed)
    assert document[1][0]._.origin != "lexicon"
    assert guessed.approved().without_guesses().glosses == guessed.glosses == "yak"
    document.correct(0, guessed.approved())
    assert (document[1][0]._.gloss, document[1][0]._.origin) == ("yak", "lexicon")


def test_invalid_input_raises_and_leaves_the_document_unchanged(nlp):
    misaligned = IGT(morphemes="ev-de", glosses="house")
    document = nlp.document([misaligned, STORY[0]])
    assert document[0]._.igt == misaligned
    with pytest.raises(IGTError, match=r"2 morphemes.*nothing was corrected"):
        document.correct(1, misaligned)
    assert list(document.records) == [misaligned, STORY[0]]
    with pytest.raises(IGTError, match="IGT records, not str"):
        nlp.document(["ev-de"])


def test_the_gloss_command_limits_context_to_one_window_of_one_text(
    cli, model_dir, tmp_path, monkeypatch
):
    monkeypatch.setattr(documents, "MAX_WINDOW_SIZE", 3)
    unglossed, glossed = IGT(morphemes="zorpa-lar"), IGT(morphemes="zorpa", glosses="yak")
    write(tmp_path / "in" / "a.txt", [unglossed, glossed, unglossed, unglossed])
    write(tmp_path / "in" / "b.txt", [unglossed])
    assert cli("gloss", model_dir, tmp_path / "in", "-o", tmp_path / "out.txt")[0] == 0
    actual = [
        (record.document, record.glosses.startswith("yak")) for record in read(tmp_path / "out.txt")
    ]
    assert actual == [("a", True)] * 3 + [("a", False), ("b", False)]


def test_revising_an_early_correction_keeps_later_ones(nlp):
    records = [IGT(morphemes=line) for line in ("zorpa", "vimbu", "zorpa-lar vimbu-da")]
    document = nlp.document(records)
    for index, gloss in (0, "yak"), (1, "hut"), (0, "elk"):
        document.correct(index, replace(records[index], glosses=gloss))
    assert document[2]._.igt.glosses == "elk-PL hut-LOC"
    assert "yak" not in str(document[2][0]._.alternatives)


def test_a_document_parses_each_translation_once(nlp, monkeypatch):
    pipeline, parsed_lines = nlp.get_pipe("igt_translation").pipeline, []
    parse = pipeline.parse
    monkeypatch.setattr(pipeline, "parse", lambda lines: parsed_lines.extend(lines) or parse(lines))
    lines = ["The child is at home.", "My mother came."]
    document = nlp.document([replace(STORY[i], translation=line) for i, line in enumerate(lines)])
    list(document)
    document.correct(0, CORRECTION)
    assert [doc._.translation.text for doc in document] == lines
    assert parsed_lines == lines
