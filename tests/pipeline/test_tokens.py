"""spaCy's APIs for modifying and processing Docs never produce a silently wrong result."""

import json

import pytest
import spacy
from spacy.cli.apply import apply
from spacy.tokens import DocBin

from spacy_igt import IGT, IGTError, read
from spacy_igt.pipeline.examples import make_examples

INPUT_RECORD = IGT(text="Çocuklar eve geldi.", translation="The children came home.")


def set_gloss(token, gloss):
    token._.gloss = gloss


def set_tag(token, gloss):
    token.tag_ = gloss


parametrize_setter = pytest.mark.parametrize("setter", [set_gloss, set_tag])


@parametrize_setter
def test_a_gloss_set_on_a_token_is_manual_in_the_record(nlp, setter, tmp_path):
    doc = nlp(INPUT_RECORD)
    setter(doc[0], "kid")
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    assert (doc[0]._.confidence, doc[0]._.origin) == (1, "given by a person")
    assert doc._.words[0].glosses == "kid-PL"
    assert doc._.igt.evidence[0].gloss == "kid"
    for record in doc._.igt, nlp(doc)._.igt, *read(tmp_path / "docs.spacy"):
        assert record.glosses == "kid-PL house-DAT come-PST"
        assert record.without_guesses().glosses == "kid-*** ***-*** ***-***"


@parametrize_setter
def test_a_gloss_can_be_set_before_glossing_and_cleared_after(nlp, setter):
    doc = nlp.make_doc(IGT(morphemes="çocuk-lar"))
    setter(doc[0], "kid")
    doc = nlp(doc)
    assert doc._.igt.glosses == "kid-PL"
    setter(doc[1], "")
    assert (doc._.igt.glosses, doc[1]._.gloss) == ("kid-***", None)


def test_setting_the_guess_itself_approves_it(nlp):
    doc = nlp(INPUT_RECORD)
    doc[1]._.gloss = "PL"
    assert doc._.igt.without_guesses().glosses == "***-PL ***-*** ***-***"


@parametrize_setter
@pytest.mark.parametrize(
    ("record", "gloss"),
    [
        (INPUT_RECORD, "two words"),
        (INPUT_RECORD, "kid-PL"),
        (IGT(morphemes=", ev"), "comma"),
        (IGT(morphemes="ev-de", glosses="home"), "house"),
    ],
)
def test_a_gloss_that_cannot_be_aligned_raises(nlp, setter, record, gloss):
    doc = nlp(record)
    with pytest.raises(IGTError):
        setter(doc[0], gloss)
        _ = doc._.igt


def test_other_attributes_cannot_be_set(nlp):
    doc = nlp(INPUT_RECORD)
    for owner, name in (doc, "igt"), (doc, "words"), (doc[0], "confidence"), (doc[0], "origin"):
        with pytest.raises(IGTError, match="cannot be set"):
            owner._.set(name, None)


def summarize_tokens(tokens):
    return [
        (token.text, token._.gloss, token._.confidence, token._.origin, token._.alternatives)
        for token in tokens
    ]


def test_retokenizing_clears_only_the_changed_tokens(nlp):
    doc = nlp(INPUT_RECORD)
    original, record = summarize_tokens(doc), doc._.igt
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
        retokenizer.split(doc[4], ["g", "el"], heads=[(doc[4], 0)] * 2)
    empty_values = (None, None, None, [])
    assert summarize_tokens(doc) == [
        ("çocuk-lar", *empty_values),
        *original[2:4],
        ("g", *empty_values),
        ("el", *empty_values),
        original[5],
    ]
    assert doc._.igt == record
    assert doc._.igt.evidence == record.evidence
    assert [word.span.text for word in doc._.words] == record.morphemes.split()
    assert summarize_tokens(nlp(doc)) == original
    with pytest.raises(IGTError, match="not a morpheme"):
        doc[0]._.gloss = "children"


@pytest.mark.parametrize("copy_user_data", [True, False])
def test_a_span_doc_does_not_inherit_the_sentence_state(nlp, copy_user_data):
    span_doc = nlp(INPUT_RECORD)[2:].as_doc(copy_user_data=copy_user_data)
    assert span_doc._.igt is None
    assert {token._.confidence for token in span_doc} == {None}
    assert nlp(span_doc)._.igt.glosses == "house-DAT come-PST"


def test_update_raises_without_trainable_components(nlp):
    examples = list(make_examples(nlp, [IGT(morphemes="ev", glosses="hut")]))
    with pytest.raises(IGTError, match=r"learn nothing.*nlp\.teach"):
        nlp.update(examples)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.txt", "Çocuklar geldi.\nSu var."),
        ("in.jsonl", json.dumps({"text": "Su var.", "translation": "There is water."})),
    ],
)
def test_spacy_apply_warns_about_translations(model_dir, tmp_path, caplog, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    apply(tmp_path / name, tmp_path / "out.spacy", str(model_dir), "text", 1, 1)
    assert "translation" in caplog.text
    assert "spacy-igt gloss" in caplog.text


def test_spacy_apply_rejects_a_multi_sentence_text_file(model_dir, sample, tmp_path):
    with pytest.raises(IGTError, match="spacy-igt gloss"):
        apply(sample / "new.txt", tmp_path / "out.spacy", str(model_dir), "text", 1, 1)
    assert not (tmp_path / "out.spacy").exists()


def test_pipe_does_not_warn_about_strings_outside_spacy_apply(nlp, caplog):
    assert len(list(nlp.pipe(["Su var.", "Su var.\nThere is water."]))) == 2
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    ["Jean-Paul eve geldi.", "Çocuklar ve Ki-moon geldi.", "jean-paul eve geldi", "Ali-Can geldi"],
)
def test_a_line_with_a_hyphenated_name_is_read_as_text(nlp, text):
    record = nlp(text)._.igt
    assert record.text == text
    assert record.morphemes.endswith("gel-di")


@pytest.mark.parametrize("line", ["Kwame-ler geldi", "zürafa gel-di", "xo-lu", "Jean-Paul gel-di"])
def test_a_segmented_line_is_read_as_morphemes(nlp, line):
    record = nlp(line)._.igt
    assert (record.text, record.morphemes) == (None, line)


def test_a_saved_model_omits_words_seen_only_at_inference(model_dir, tmp_path):
    nlp = spacy.load(model_dir)
    doc = nlp(IGT(text="Qwzzlt geldi.", translation="Zxqvarn came."))
    assert doc._.translation[0].text == "Zxqvarn"
    nlp.to_disk(tmp_path)
    for saved in (
        nlp.to_bytes(),
        *(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()),
    ):
        assert b"qwzz" not in saved.lower()
        assert b"zxqvarn" not in saved.lower()


def test_a_saved_model_keeps_the_labels_of_other_components(trained_on, tmp_path):
    nlp = trained_on([IGT(morphemes="inu", glosses="dog")])
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "BEAST", "pattern": [{"TAG": "dog"}]}])
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("inu").ents[0].label_ == "BEAST"
