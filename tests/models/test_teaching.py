"""A user's lexicon and corrections, on a trained model."""

import pickle
from dataclasses import replace

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.models.corrections import Corrections
from spacy_igt.training import runs

GIRAFFE_RECORD = IGT(morphemes="zürafa-lar gel-di", translation="The animals came.")
POLYSEMOUS_ENTRIES = [("kıyı", "shore"), ("kıyı", "edge")]


@pytest.fixture
def model(model_dir):
    """A separate copy of the model, since these tests modify it."""
    return spacy.load(model_dir)


def test_an_entry_glosses_an_unseen_morpheme_without_retraining(model):
    assert model(GIRAFFE_RECORD)[0]._.origin != "lexicon"
    model.add_lexicon({"Zürafa": "tall giraffe"})
    token = model(GIRAFFE_RECORD)[0]
    assert (token._.gloss, token._.origin) == ("tall.giraffe", "lexicon")
    assert model(GIRAFFE_RECORD)._.igt.auto_glosses == "tall.giraffe-PL come-PST"


def test_context_chooses_among_entries_and_seen_glosses(model):
    model.add_lexicon([*POLYSEMOUS_ENTRIES, ("ev", "hut")])
    for morphemes, word in [("kıyı", "shore"), ("kıyı", "edge"), ("ev", "hut"), ("ev", "house")]:
        doc = model(IGT(morphemes=f"{morphemes}-de", translation=f"It is at the {word}."))
        assert doc[0]._.gloss == word
        assert doc[0]._.origin == ("seen in training" if word == "house" else "lexicon")
        assert doc[0]._.alternatives


def test_a_forced_entry_overrides_context_but_not_a_manual_gloss(model):
    model.add_lexicon([("ev", "home")], force=True)
    record = IGT(morphemes="ev-de ev-de", glosses="*** hut-LOC", translation="in the house")
    assert model(record)._.igt.glosses == "home-LOC hut-LOC"
    assert (model(record)[0]._.confidence, model(record)[0]._.origin) == (1, "lexicon")


def test_an_affix_delimiter_restricts_an_entry_to_that_position(model):
    model.add_lexicon([("-zu", "-EVID"), ("zu-", "PREV-"), ("<qu>", "ITER"), ("=xo", "=too")])
    doc = model(IGT(morphemes="gel-zu zu-gel zu ge<qu>l gel=xo xo"))
    lexicon_glosses = [token._.gloss for token in doc if token._.origin == "lexicon"]
    assert lexicon_glosses == ["EVID", "PREV", "ITER", "too", "too"]


def test_segmented_entries_are_split_and_empty_entries_are_ignored(model):
    model.add_lexicon([("zürafa-qa", "giraffe-DIM"), ("xyz", "???"), ("-", "DASH"), ("", "")])
    doc = model(IGT(morphemes="ev-qa zürafa xyz"))
    assert [token._.gloss for token in doc][:3] == ["house", "DIM", "giraffe"]
    assert doc[3]._.origin != "lexicon"


def test_entries_help_to_segment_raw_text(model):
    record = IGT(text="Hurdalar geldi.", translation="The things came.")
    model.add_lexicon([("hurdalar", "scrap")])
    assert model(record)._.igt.glosses == "scrap come-PST"


def test_a_correction_is_forced_in_its_sentence_and_generalizes_to_others(model):
    guessed = model(GIRAFFE_RECORD)._.igt
    model.teach(replace(guessed, glosses="okapi-PL arrive-PST"))
    assert model(GIRAFFE_RECORD)._.igt.glosses == "okapi-PL arrive-PST"
    other = IGT(morphemes="çocuk-lar gel-di zürafa", translation="The children came.")
    doc = model(other)
    assert doc._.igt.glosses == "child-PL come-PST okapi"
    assert "arrive" in dict(doc[2]._.alternatives)


def test_the_latest_correction_takes_precedence(model):
    for gloss in ("okapi", "giraffe", "okapi"):
        model.teach(replace(GIRAFFE_RECORD, glosses=f"{gloss}-PL come-PST"))
        assert model(GIRAFFE_RECORD)[0]._.gloss == gloss


def test_a_corrected_segmentation_is_reproduced(model):
    record = IGT(text="Çocuklar xorabam.", translation="The children sang.")
    model.teach(replace(record, morphemes="çocuklar xo-rab-am", glosses="kids PFV-sing-3PL"))
    assert model(record)._.igt.glosses == "kids PFV-sing-3PL"
    assert model(IGT(text="Xorabam."))._.igt.glosses == "PFV-sing-3PL"


def test_teach_rejects_guesses_and_invalid_records(model):
    before = model.to_bytes()
    with pytest.raises(IGTError, match="nothing to teach"):
        model.teach(model(IGT(text="Zürafalar geldi."))._.igt)
    with pytest.raises(IGTError, match=r"has 2 morphemes.*nothing was taught"):
        model.teach([IGT(morphemes="qa", glosses="x"), IGT(morphemes="ev-de", glosses="home")])
    assert model.to_bytes() == before


def test_corrections_are_saved_without_the_sentence_text(model, tmp_path):
    raw = IGT(text="Xorabam quuzdu.", translation="Zyzzyvas warbled yonder.")
    model.teach(replace(raw, morphemes="xo-rab-am quuz-du", glosses="PFV-sing-3PL far-ABL"))
    model.add_lexicon(POLYSEMOUS_ENTRIES[:1], force=True)
    model.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded(raw)._.igt.evidence == model(raw)._.igt.evidence
    assert loaded(raw)._.igt.glosses == "PFV-sing-3PL far-ABL"
    assert loaded("kıyı-da")[0]._.gloss == "shore"
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"Zyzzyvas" not in saved
    assert b"am quuz" not in saved


def test_commands_accept_lexicons_and_corrections(cli, sample, tmp_path):
    table, new, fixed = (tmp_path / name for name in ("words.csv", "new.txt", "fixed.txt"))
    table.write_text("\ufeffMorpheme;Gloss\r\nzürafa;giraffe\r\n", "utf-8")
    write(new, [GIRAFFE_RECORD])
    write(fixed, [replace(GIRAFFE_RECORD, glosses="***-MANY ***")])
    plain, trained = tmp_path / "plain", tmp_path / "trained"
    train = "train", sample / "dev.txt", "--translation-model", "blank:en"
    assert cli(*train, "-o", plain)[0] == cli(*train, "-o", trained, "--lexicon", table)[0] == 0
    assert "giraffe" not in cli("gloss", plain, new)[1]
    assert "giraffe-PL" in cli("gloss", trained, new)[1]
    assert "giraffe-PL" in cli("gloss", plain, new, "--lexicon", table)[1]
    assert cli("teach", plain, fixed, "--lexicon", table, "-o", plain)[0] == 0
    assert "giraffe-MANY" in cli("gloss", plain, new)[1]
    assert "would be lost" in cli("teach", plain, fixed, "-o", tmp_path)[2]


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "flextext", "eaf", "csv", "xml"])
def test_low_confidence_glosses_are_withheld_and_can_be_filled_later(
    cli, model_dir, tmp_path, suffix
):
    source, output = tmp_path / "in.txt", tmp_path / f"out.{suffix}"
    write(source, [IGT(morphemes="xqz-ler gel-di", translation="The yaks or the elks came.")])
    assert cli("gloss", model_dir, source, "-o", output, "--min-confidence", 0.8)[0] == 0
    (record,) = read(output)
    assert [morpheme.gloss for word in record.words for morpheme in word.morphemes] == [
        None,
        "PL",
        "come",
        "PST",
    ]
    assert not record.without_guesses().is_glossed
    assert cli("gloss", model_dir, output, "-o", output)[0] == 0
    assert "***" not in next(read(output)).glosses


def test_a_withheld_gloss_is_the_first_alternative(model):
    record = IGT(text="Xqzler geldi.", translation="The yaks or the elks came.")
    guess = model(record)[0]
    model.get_pipe("igt_combiner").min_confidence = 0.8
    doc = model(record)
    assert doc._.igt.glosses.startswith("***")
    assert doc[0]._.gloss is None
    assert doc[0]._.alternatives[0] == (guess._.gloss, guess._.confidence)
    with pytest.raises(IGTError, match="probability"):
        model.get_pipe("igt_combiner").min_confidence = 80


def test_a_tie_is_resolved_to_the_first_sense_in_the_lexicon(model):
    model.add_lexicon([("xq", "glorp"), ("xq", "blick"), ("qx", "blick"), ("qx", "glorp")])
    assert [model(IGT(morphemes=form))._.igt.glosses for form in ("xq", "qx")] == ["glorp", "blick"]


fragments = st.sampled_from([*"-=~<>[].,?* ", "ev", "ku", "Ø", "PL", "***", "\n"])
lines = st.lists(fragments, max_size=5).map("".join)


@pytest.fixture(scope="module")
def small_model(trained_on, sample):
    return trained_on(list(read(sample / "train.txt"))[:20])


@given(lines, lines, st.booleans(), st.sampled_from([0, 0.9]))
def test_any_entry_leaves_records_well_formed(small_model, form, gloss, force, threshold):
    small_model.get_pipe("igt_combiner").min_confidence = threshold
    small_model.add_lexicon([(form, gloss)], force=force)
    for record in (IGT(morphemes=f"ev-ku {form} ku<ev>al ev~ku"), IGT(text=f"{form} evku")):
        glossed = small_model(record)._.igt
        assert glossed.problem is None
        assert not glossed.without_guesses().is_glossed
        assert len(glossed.evidence) == sum(len(word.morphemes) for word in glossed.words)


@given(lines, lines, lines)
def test_any_correction_is_rejected_or_reproduced(small_model, text, morphemes, glosses):
    small_model.get_pipe("igt_combiner").min_confidence = 0
    small_model.corrections = Corrections()
    record = IGT(text=text, morphemes=f"qa-{morphemes}", glosses=f"x-{glosses}")
    try:
        small_model.teach(record)
    except IGTError:
        assert record.problem
        return
    glossed = small_model(replace(record, glosses=None))._.igt
    assert glossed.problem is None
    assert glossed.glosses.startswith("x")


@pytest.mark.parametrize("config", ["fast", "mcmillan-major", "moeller-hulden"])
def test_every_config_accepts_lexicons_and_corrections(config, sample, tmp_path):
    write(tmp_path / "few.txt", list(read(sample / "train.txt"))[:30])
    model = runs.train(
        [tmp_path / "few.txt"], tmp_path / "m", config=config, translation_model="blank:en"
    )
    model.add_lexicon([("zürafa", "giraffe")])
    assert model(GIRAFFE_RECORD)[0]._.gloss == "giraffe"
    model.teach(replace(GIRAFFE_RECORD, glosses="okapi-MANY arrive-PST"))
    assert (
        pickle.loads(pickle.dumps(model))(GIRAFFE_RECORD)._.igt.glosses == "okapi-MANY arrive-PST"
    )
