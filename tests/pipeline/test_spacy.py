"""spaCy's own commands and storage, used on an igt pipeline."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import distribution

import catalogue
import pytest
import spacy
import srsly
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate as benchmark_accuracy
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin
from spacy.util import load_config, load_model_from_config

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.pipeline.state import get_sentence_state
from spacy_igt.training import runs


def summarize_doc(doc):
    tokens = [
        (token.text, token._.gloss, token._.confidence, token._.alternatives, token._.origin)
        for token in doc
    ]
    words = [(word.morphemes, word.confidence, word.alternatives) for word in doc._.words]
    return doc._.igt, doc._.igt.place, tokens, words, [token.lemma_ for token in doc._.translation]


@pytest.fixture(scope="module")
def records(sample):
    return list(read(sample / "new.txt"))


@pytest.fixture(scope="module")
def expected(nlp, records):
    return list(map(summarize_doc, nlp.pipe(records)))


def test_every_entry_point_is_registered():
    """`registry.get` falls back on entry points, so it would not notice a misnamed decorator."""
    entries = [
        entry
        for entry in distribution("spacy-igt").entry_points
        if entry.group.startswith("spacy_")
    ]
    loaded = {(entry.group.removeprefix("spacy_"), entry.name): entry.load() for entry in entries}
    kinds = {kind: kind for kind, _ in loaded} | {"internal_factories": "factories"}
    decorated = {
        (kinds[namespace[1]], namespace[-1]): function
        for namespace, function in catalogue.REGISTRY.items()
        if namespace[1] in kinds and getattr(function, "__module__", "").startswith("spacy_igt")
    }
    assert decorated == loaded


@pytest.mark.parametrize("config", ["default", "fast", "mcmillan-major", "moeller-hulden"])
def test_each_requirement_is_assigned_by_an_earlier_component(config):
    model = load_model_from_config(load_config(runs.resolve_config_path(config)), auto_fill=True)
    assert not any(model.analyze_pipes()["problems"].values())
    for name in model.pipe_names[:-1]:
        model.remove_pipe(name)
    assert any(model.analyze_pipes()["problems"].values())


def test_threads_may_share_a_model_and_teach_it(model_dir, records, expected):
    model = spacy.load(model_dir)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            glossed = [doc._.igt for doc in pool.map(model, records)]
            assert glossed == [igt for igt, *_ in expected]
        corrections = [
            IGT(morphemes=f"zo{'x' * index}", glosses=f"thing{index}") for index in range(1, 25)
        ]
        futures = [
            pool.submit(job, record) for record in corrections for job in (model.teach, model)
        ]
        assert all(future.exception() is None for future in futures)
    assert [model(record.morphemes)._.igt.glosses for record in corrections] == [
        record.glosses for record in corrections
    ]


def test_spacy_train_produces_the_same_model_and_scores(nlp, model_dir, sample, tmp_path):
    write(tmp_path / "dev.spacy", read(sample / "dev.txt"))
    paths = {"paths.train": str(sample / "train.txt"), "paths.dev": str(tmp_path / "dev.spacy")}
    spacy_train(runs.resolve_config_path("default"), tmp_path, overrides=paths)
    best_directory = tmp_path / "model-best"
    for name in ("tokenizer", "igt_segmenter", "igt_source_crf", "igt_combiner"):
        file = f"{name}/state.msgpack"
        assert (best_directory / file).read_bytes() == (model_dir / file).read_bytes()
    scores = evaluate(nlp, read(sample / "dev.txt"))
    performance = json.loads((best_directory / "meta.json").read_text())["performance"]
    assert performance["word_acc"] == pytest.approx(scores["word_acc"])
    assert (
        benchmark_accuracy(str(best_directory), tmp_path / "dev.spacy")["tag_acc"]
        == scores["morpheme_acc"]
    )


def test_the_default_config_passes_debug_config(capsys):
    debug_config(runs.resolve_config_path("default"))
    assert "Config is valid" in capsys.readouterr().out


def test_single_calls_match_batch_predictions(nlp, records, expected):
    for record, (igt, _, tokens, _, _) in zip(records, expected, strict=True):
        doc = nlp(record)
        assert doc._.igt == igt
        assert [token._.confidence for token in doc] == pytest.approx(
            [token[2] for token in tokens]
        )


def test_as_tuples_contexts_are_preserved_by_segmentation(nlp, records):
    pairs = nlp.pipe(((record, index) for index, record in enumerate(records)), as_tuples=True)
    assert [context for _, context in pairs] == list(range(len(records)))


def test_a_model_round_trips_through_bytes(nlp, records, expected):
    copy = load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert list(map(summarize_doc, copy.pipe(records))) == expected


def test_docs_round_trip_through_docbin(nlp, records, expected):
    data = DocBin(store_user_data=True, docs=nlp.pipe(records)).to_bytes()
    docs = list(DocBin().from_bytes(data).get_docs(spacy.blank("igt").vocab))
    assert list(map(summarize_doc, docs)) == expected


def test_a_glossed_doc_can_be_glossed_again(nlp, records, expected):
    assert list(map(summarize_doc, nlp.pipe(list(nlp.pipe(records))))) == expected


def test_loading_needs_no_import_and_spawned_workers_agree(model_dir, sample, expected, tmp_path):
    (tmp_path / "run.py").write_text(f"""
import multiprocessing, sys, spacy
if __name__ == "__main__":
    spacy.blank("en")
    assert "numba" not in sys.modules
    assert "lxml" not in sys.modules
    nlp = spacy.load({str(model_dir)!r})
    from spacy_igt import read
    multiprocessing.set_start_method("spawn")
    for doc in nlp.pipe(read({str(sample / "new.txt")!r}), n_process=2, batch_size=3):
        print(doc._.igt.glosses)
""")
    run = subprocess.run([sys.executable, tmp_path / "run.py"], capture_output=True, text=True)
    assert run.stdout.splitlines() == [igt.glosses for igt, *_ in expected], run.stderr


def test_a_saved_model_contains_no_sentences_or_file_names(model_dir, sample):
    saved = b"".join(path.read_bytes() for path in model_dir.rglob("*") if path.is_file())
    for record in list(read(sample / "train.txt"))[::10]:
        for line in (record.text, record.morphemes, record.glosses, record.translation):
            assert " " not in line or line.encode() not in saved
    assert str(sample).encode() not in saved
    assert (model_dir / "igt_translation" / "LICENSE").read_text().startswith("Copyright")


def test_words_that_occur_only_in_translations_are_not_saved(trained_on, tmp_path):
    model = trained_on([IGT(morphemes="inu", glosses="dog", translation="the dog of Zxqvarn")])
    model(IGT(morphemes="inu", translation="Qwzzlt's dog"))
    assert not any(word in model.to_bytes() for word in (b"Zxqvarn", b"zxqvarn", b"Qwzzlt"))


def test_guesses_are_not_trained_on(trained_on):
    manual_records = [IGT(text="inuga", morphemes="inu-ga", glosses="dog-NOM")]
    guess = IGT(text="nekoga", morphemes="ne-koga", glosses="a-B")
    guess = replace(guess, auto_morphemes=guess.morphemes, auto_glosses=guess.glosses)
    with_guess, without_guess = trained_on([*manual_records, guess]), trained_on(manual_records)
    for name, component in without_guess.pipeline:
        assert with_guess.get_pipe(name).to_bytes() == component.to_bytes()


def test_a_later_format_version_is_rejected(nlp):
    data = srsly.msgpack_dumps({"format_version": 99, "state": {}})
    with pytest.raises(IGTError, match=r"format version 99.*upgrade spacy-igt"):
        spacy.blank("igt").add_pipe("igt_source_crf").from_bytes(data)


def test_untrained_or_non_igt_pipelines_raise():
    blank = spacy.blank("igt")
    blank.add_pipe("igt_source_crf")
    with pytest.raises(IGTError, match="igt_source_crf is not trained"):
        blank("inu-ga")
    with pytest.raises(IGTError, match="learns from a corpus"):
        blank.initialize()
    with pytest.raises(IGTError, match="needs the igt language"):
        spacy.blank("en").add_pipe("igt_combiner")


def test_components_keep_earlier_fields_and_finished_docs_drop_them(nlp):
    draft = nlp.make_doc(IGT(text="Çocuklar eve geldi.", translation="The children came home."))
    doc, state = draft, get_sentence_state(draft)
    assigned = {}
    for _, component in nlp.pipeline:
        doc = component(doc)
        values = state.translation, state.proposals, state.segmented_draft, state.word_choices
        values += (state.hypotheses,)
        assert all(values[index] is value for index, value in assigned.items())
        assigned = {index: value for index, value in enumerate(values) if value}
    assert len(assigned) == 5
    for final_state in get_sentence_state(doc), get_sentence_state(draft):
        assert (final_state.proposals, final_state.segmented_draft, final_state.hypotheses) == (
            None,
        ) * 3
