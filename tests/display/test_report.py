"""The error analysis of a model, and the report that `evaluate --report` renders from it."""
# ruff: noqa: F811

import json
from dataclasses import replace

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.display.report import render_report
from spacy_igt.evaluation.breakdown import ErrorAnalysis, ScoredPrediction, analyse_sentences
from spacy_igt.evaluation.scores import evaluate
from spacy_igt.record.status import Evidence
from spacy_igt.training import runs
from support.browser import browser, chromium, has_horizontal_scroll, measure_min_contrast, show  # noqa: F401


@pytest.fixture(scope="module")
def model(trained_on):
    return trained_on([IGT(morphemes="ev-de kedi-ler", glosses="house-LOC cat-PL")])


def make_prediction(gold, morphemes, glosses, confidences):
    """Return a prediction for `gold`, which is a pair of a morpheme line and a gloss line."""
    predicted = IGT(morphemes=morphemes, glosses=glosses, auto_glosses=glosses)
    morpheme_glosses = [morpheme.gloss for word in predicted.words for morpheme in word.morphemes]
    evidence = [
        Evidence(*pair, "copied", []) for pair in zip(morpheme_glosses, confidences, strict=True)
    ]
    return ScoredPrediction(
        IGT(morphemes=gold[0], glosses=gold[1]), replace(predicted, evidence=evidence)
    )


def make_analysis(model, *predictions):
    return ErrorAnalysis(predictions, model.resources.vocabulary, unsegmented=False)


def list_confusions(breakdown):
    return [
        (*confusion[:3], len(confusion.occurrences)) for confusion in breakdown.list_confusions()
    ]


@pytest.fixture(scope="module")
def example_analysis(model):
    """Six glosses are scored: not the full stop, `???`, or the partly glossed word."""
    return make_analysis(
        model,
        make_prediction(
            ("ev-de su .", "house-LOC water ."), "ev-de su .", "house-DAT su .", [1, 0.9, 0.2, 1]
        ),
        make_prediction(
            ("Ev-de x y-z kedi", "home-LOC ??? a-*** cat"),
            "Ev-de x y-z kedi",
            "home-DAT x b-z cat",
            [0.95, 0.55, 0.1, 0.1, 0.1, 0.5],
        ),
    )


def test_calibration_matches_manual_calculation(example_analysis):
    assert example_analysis.compute_bins() == [
        pytest.approx((0.2, 1, 0.2, 0)),
        pytest.approx((0.5, 2, 0.525, 1 / 2)),
        pytest.approx((0.9, 3, 0.95, 2 / 3)),
    ]
    assert example_analysis.compute_calibration_error() == pytest.approx(
        (0.2 + 2 * 0.025 + 3 * (0.95 - 2 / 3)) / 6
    )


def test_coverage_matches_manual_calculation(example_analysis):
    assert example_analysis.compute_thresholds([0, 0.9, 1.5]) == [
        (0, 1, 3 / 6),
        (0.9, 3 / 6, 2 / 3),
    ]
    accuracies = [1, 1, 2 / 3, 2 / 4, 3 / 5, 3 / 6]
    assert [point[1:] for point in example_analysis.compute_coverage_curve()] == [
        (retained_count / 6, accuracy) for retained_count, accuracy in enumerate(accuracies, 1)
    ]


def test_groups_and_confusions_match_manual_calculation(example_analysis):
    assert example_analysis.count_groups() == {
        ("seen", "stem"): (3, 3, 2),
        ("seen", "gram"): (2, 0, 2),
        ("unseen", "stem"): (1, 0, 0),
    }
    assert list_confusions(example_analysis) == [("de", "LOC", "DAT", 2), ("su", "water", "su", 1)]


def test_a_withheld_gloss_is_scored_by_its_top_alternative(model):
    evidence = [Evidence(None, 0.3, "copied", [("water", 0.3)])]
    predicted = IGT(morphemes="su", glosses="***", evidence=evidence)
    breakdown = make_analysis(
        model, ScoredPrediction(IGT(morphemes="su", glosses="water"), predicted)
    )
    assert breakdown.compute_calibration_error() == pytest.approx(0.7)


def test_a_system_that_glosses_no_stems_shows_its_own_score(cli, tmp_path):
    corpus, model_directory, page = (
        tmp_path / "corpus.txt",
        tmp_path / "model",
        tmp_path / "page.html",
    )
    write(
        corpus,
        [IGT(text="evde evler", morphemes="ev-de ev-ler", glosses="house-LOC house-PL")] * 20,
    )
    runs.train([corpus], model_directory, config="moeller-hulden")
    _, table, _ = cli("evaluate", model_directory, corpus, "--unsegmented", "--report", page)
    assert "Labelled-position F1 100.0" in " ".join(table.split())
    assert "<b>100.0%</b> this system glosses no stems" in page.read_text("utf-8")


def test_an_extra_word_does_not_misalign_later_words(model):
    gold = ("ev=de kedi-ler su", "house=LOC cat-PL water")
    breakdown = make_analysis(
        model, make_prediction(gold, "ev de kedi-ler su", "house too cat-PL water", [1] * 5)
    )
    # Both halves of the split word are wrong; the three morphemes after it are correct.
    assert breakdown.compute_thresholds([0]) == [(0, 1, 3 / 5)]
    assert [form for form, *_ in list_confusions(breakdown)] == ["", ""]


@pytest.mark.parametrize("unsegmented", [False, True])
def test_the_analysis_agrees_with_the_scores(nlp, sample, unsegmented):
    gold = list(read(sample / "dev.txt"))
    scores, breakdown = analyse_sentences(nlp, gold, unsegmented)
    expected = evaluate(nlp, gold, unsegmented)
    assert all(scores[key] == expected[key] for key in expected if key != "speed")
    unseen = [group for (seen, _), group in breakdown.count_groups().items() if seen == "unseen"]
    size, model, lookup = map(sum, zip(*unseen, strict=True))
    assert (size, model / size, lookup / size) == tuple(
        scores[key]
        for key in ("unseen_morphemes", "unseen_morpheme_acc", "lookup_unseen_morpheme_acc")
    )


def test_calibration_error_matches_token_confidences(nlp, sample):
    gold = list(read(sample / "dev.txt"))
    gaps, total = [0] * 10, 0
    for record, doc in zip(
        gold, nlp.pipe(replace(record, glosses=None) for record in gold), strict=True
    ):
        expected = [morpheme.gloss for word in record.words for morpheme in word.morphemes]
        for gloss, token in zip(expected, doc, strict=True):
            confidence = token._.confidence
            gaps[min(int(10 * confidence), 9)] += confidence - (token._.gloss == gloss)
            total += 1
    scores, _ = analyse_sentences(nlp, gold)
    assert scores["calibration_error"] == pytest.approx(sum(map(abs, gaps)) / total)


def test_each_sentence_is_glossed_once(model, monkeypatch):
    combiner, glossed = model.get_pipe("igt_combiner"), []
    process = combiner.process
    monkeypatch.setattr(combiner, "process", lambda docs: glossed.extend(docs) or process(docs))
    render_report(
        *analyse_sentences(model, [IGT(morphemes="ev-ler", glosses="house-PL")] * 3), "model", []
    )
    assert len(glossed) == 3


def test_report_handles_no_errors_and_no_calibration_data(model):
    scores, breakdown = analyse_sentences(model, [IGT(morphemes="ev-de", glosses="house-LOC")])
    assert "None: every morpheme has its gold gloss" in render_report(
        scores, breakdown, "model", []
    )
    assert make_analysis(model).compute_calibration_error() is None
    empty = render_report({**scores, "calibration_error": None}, make_analysis(model), "model", [])
    assert "<svg" not in empty


def test_the_page_does_not_grow_with_the_corpus(model):
    scores, _ = analyse_sentences(model, [IGT(morphemes="ev", glosses="house")])

    def measure_report_size(sentence_count):
        predictions = (
            make_prediction(
                (f"w{index % 60}x s{index}", "a b"), f"w{index % 60}x s{index}", "c b", [0.5, 0.9]
            )
            for index in range(sentence_count)
        )
        return len(render_report(scores, make_analysis(model, *predictions), "model", []))

    assert measure_report_size(3000) < 1.02 * measure_report_size(600)


def test_inputs_and_other_files_are_not_overwritten(cli, model_dir, sample, tmp_path):
    gold = tmp_path / "gold.html"
    gold.write_bytes((sample / "dev.txt").read_bytes())
    for option, path, message in (
        ("--report", gold, "is an input"),
        ("--output", model_dir / "meta.json", "is an input"),
        ("--report", tmp_path / "corpus.txt", "must end in .html"),
        ("--report", gold / "page.html", "cannot be written"),
    ):
        code, table, messages = cli("evaluate", model_dir, gold, option, path)
        assert code
        assert not table
        assert message in messages
    assert gold.read_bytes() == (sample / "dev.txt").read_bytes()


def test_report_displays_the_saved_scores(cli, show, model_dir, sample, tmp_path):
    page_file, output = tmp_path / "page.html", tmp_path / "scores.json"
    code, table, _ = cli(
        "evaluate",
        model_dir,
        sample / "dev.txt",
        "--unsegmented",
        "--report",
        page_file,
        "-o",
        output,
    )
    scores, html = json.loads(output.read_text()), page_file.read_text("utf-8")
    formatted = {
        key: f"{100 * value:.1f}" for key, value in scores.items() if isinstance(value, float)
    }
    assert code == 0
    assert f"Calibration error {formatted['calibration_error']}" in " ".join(table.split())
    assert str(sample) not in html
    assert str(model_dir.parent) not in html

    page = show(html)
    row = page.locator("#scores tr", has_text="Stem recall").inner_text().split()
    assert row[2:4] == [formatted["stem_r"], f"({formatted['lookup_stem_r']})"]
    row = page.locator("#groups tr", has_text="Unseen morphemes").inner_text().split()
    assert row[2:4] == [str(scores["unseen_morphemes"]), formatted["unseen_morpheme_acc"]]
    assert f"{formatted['calibration_error']}%" in page.locator("#calibration").inner_text()
    assert page.get_by_role("img").count() == 2

    assert page.locator(".example:visible").count() == 0
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    example = page.locator(".example:visible").first
    assert example.locator(".location").inner_text().startswith("dev.txt:")
    assert example.locator(".igt-outlined .gold").count() == 1

    for scheme, media in (("light", "screen"), ("dark", "screen"), ("dark", "print")):
        page = show(html, 320, scheme=scheme, media=media)
        page.locator("summary").first.click()
        assert not has_horizontal_scroll(page)
        assert measure_min_contrast(page) >= 4.5
    assert page.locator("details").last.locator(".example").first.is_visible()


def test_the_charts_plot_their_tables(show, model, example_analysis):
    scores, _ = analyse_sentences(model, [IGT(morphemes="ev", glosses="house")])
    page = show(render_report(scores, example_analysis, "model", []))
    get_points_script = """svg => {
        const frame = [...svg.querySelectorAll(".grid")].map(line => line.getBBox());
        const [bottom, top] = [frame[0], frame.at(-1)];
        return [...svg.querySelectorAll("circle")].map(dot => [
            (dot.cx.baseVal.value - top.x) / top.width,
            (bottom.y - dot.cy.baseVal.value) / (bottom.y - top.y)]);
    }"""
    assert page.locator("#calibration svg").evaluate(get_points_script) == [
        pytest.approx([bin_.confidence, bin_.accuracy], abs=0.001)
        for bin_ in example_analysis.compute_bins()
    ]
    # Accuracy runs from 50% to 100% here, and all six glosses together have 50%.
    first, *_, last = page.locator("#coverage svg").evaluate(get_points_script)
    assert first + last == pytest.approx([1, 0, 1 / 6, 1], abs=0.001)


@pytest.mark.parametrize("unsegmented", [False, True])
def test_markup_in_a_corpus_is_displayed_and_not_executed(show, model, tmp_path, unsegmented):
    word, sentence = "<img/src/onerror", '</div></title><img src=x onerror="console.log(1)">{{ 7 }}'
    gold = tmp_path / "<img src=x>.txt"
    text, morphemes = f"{word} {word}a", f"{word} {word}-a"
    write(
        gold,
        [IGT(text=text, morphemes=morphemes, glosses=f"{word}s {word}-A", translation=sentence)],
    )
    page = show(
        render_report(*analyse_sentences(model, read(gold), unsegmented), "<img src=y>", [gold])
    )
    assert page.locator("img, script").count() == 0
    assert page.title() == "<img src=y> on <img src=x>.txt"
    assert page.locator(".igt-translation").first.text_content() == f"‘{sentence}’"
    assert page.locator("summary ins").first.text_content() == f"{word}s"
