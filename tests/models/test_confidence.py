"""Confidence calibration, and glosses for morphemes unseen in training."""

import random
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.models.glosser.similar_forms import SimilarForms
from spacy_igt.training import runs


def generate_random_suffix_corpus(size, seed):
    """Yield `size` records in which `-ka` is PST with probability 0.7, regardless of context."""
    rng = random.Random(seed)
    for _ in range(size):
        stems = [f"{rng.choice('bdgklmnprst')}{rng.choice('aeiou')}x" for _ in range(4)]
        suffix = "PST" if rng.random() < 0.7 else "FUT"
        line = " ".join(stems)
        yield IGT(morphemes=f"{line}-ka", glosses=f"{line.replace('x', 'y')}-{suffix}")


def test_confidence_matches_accuracy_for_a_random_gloss(trained_on):
    model, held_out = (
        trained_on(list(generate_random_suffix_corpus(600, 0))),
        list(generate_random_suffix_corpus(600, 1)),
    )
    docs = list(model.pipe(IGT(morphemes=record.morphemes) for record in held_out))
    accuracy = mean(
        record.glosses.endswith(doc[-1]._.gloss) for record, doc in zip(held_out, docs, strict=True)
    )
    assert mean(doc[-1]._.confidence for doc in docs) == pytest.approx(accuracy, abs=0.06)
    assert 0.95 < mean(doc[0]._.confidence for doc in docs) < 1


def test_confidence_matches_gloss_ratio_in_duplicate_sentences(trained_on):
    duplicates = [IGT(morphemes="cha", glosses=gloss) for gloss in ["says"] * 80 + ["say"] * 20]
    (token,) = trained_on(duplicates)(IGT(morphemes="cha"))
    assert token._.confidence == pytest.approx(0.8, abs=0.02)


word_lists = st.lists(
    st.sampled_from(["zürafa", "penguen", "xq", "ev", "gel-di"]), min_size=1, max_size=6
)
translation_word_lists = st.lists(
    st.sampled_from(["giraffe", "giraffes", "came", "the", "big", "-"]), max_size=5
)


@settings(max_examples=60)
@given(word_lists, translation_word_lists)
def test_alternatives_are_ranked_and_no_translation_word_is_assigned_twice(nlp, forms, translation):
    doc = nlp(IGT(morphemes=" ".join(forms), translation=" ".join(translation)))
    for token in doc:
        probabilities = [
            token._.confidence,
            *(probability for _, probability in token._.alternatives),
        ]
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 <= sum(probabilities) <= 1 + 1e-9
        glosses = [token._.gloss, *dict(token._.alternatives)]
        assert len(set(glosses)) == len(glosses) == len(probabilities) <= 6
    assert len({token.text for token in doc if "giraffe" in token._.gloss}) <= 1


def test_new_glosses_follow_the_corpus_gloss_shapes(trained_on):
    examples = [("ba", "be_big", "It is big."), ("ko", "be_red", "It is red.")]
    examples += [("mi", "be_old", "It is old."), ("su", "sit_down", "She sat down.")]
    records = [
        IGT(morphemes=form, glosses=gloss, translation=line) for form, gloss, line in examples
    ]
    model = trained_on(records, "en_core_web_md")
    for translation, gloss in (("It is small.", "be_small"), ("She stood up.", "stand_up")):
        (token,) = model(IGT(morphemes="zzq", translation=translation))
        assert gloss in [token._.gloss, *dict(token._.alternatives)]


def test_similar_forms_are_found_in_a_large_lexicon():
    rng = random.Random(0)
    known_forms = sorted({"".join(rng.choices("abcdefghijklmnop", k=8)) for _ in range(20_000)})
    variants = {f"z{form[1:]}": form for form in known_forms[::999]}
    variants |= {f"{form[:-1]}z": form for form in known_forms[::997]}
    neighbours = SimilarForms(known_forms).find_nearest(variants)
    assert all((form, 0.88) in neighbours[variant] for variant, form in variants.items())


def train_with_prior(prior, corpus, directory):
    config = directory / "config.cfg"
    config.write_text(runs.resolve_config_path("default").read_text().replace('"default"', prior))
    return runs.train([corpus], directory / "model", config=str(config))


def test_prior_raises_the_correct_gloss_probability_on_a_tiny_corpus(sample, tmp_path):
    write(tmp_path / "two.txt", list(read(sample / "train.txt"))[:2])
    record = IGT(morphemes="zzq", translation="It is the giraffe.")
    (with_prior,), (without_prior,) = (
        train_with_prior(prior, tmp_path / "two.txt", tmp_path)(record)
        for prior in ('"default"', "null")
    )
    probabilities = [
        dict([(token._.gloss, token._.confidence), *token._.alternatives])
        for token in (with_prior, without_prior)
    ]
    assert with_prior._.gloss == "giraffe"
    assert probabilities[0]["giraffe"] > probabilities[1]["giraffe"] + 0.05


def test_missing_prior_error_names_the_file(sample, tmp_path):
    with pytest.raises(IGTError, match=r"'none\.json' is not a valid prior"):
        train_with_prior('"none.json"', sample / "dev.txt", tmp_path)
