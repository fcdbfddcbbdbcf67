"""The spaCy project and the wheels, run as users run them."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest

from spacy_igt import IGT, read, write
from support.paths import ROOT


def run_command(*command, cwd):
    process = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
    return process.stdout


@pytest.fixture
def checkout(tmp_path):
    directory = tmp_path / "checkout"
    for name in ("assets/turkish", "benchmarks", "configs", "scripts", "spacy_igt"):
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("project.yml", "setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, directory)
    return directory


def run_workflow(checkout, workflow, **variables):
    options = [part for name, value in variables.items() for part in (f"--vars.{name}", value)]
    return run_command(
        sys.executable, "-m", "spacy", "project", "run", workflow, ".", *options, cwd=checkout
    )


@pytest.mark.slow
def test_the_whole_workflow_on_a_users_corpus(checkout, sample):
    run_workflow(checkout, "all", corpus=sample / "train.txt", translation_model="blank:en")
    trained, packaged = (
        json.loads((checkout / "metrics" / name).read_text())
        for name in ("dev.json", "package.json")
    )
    assert trained["sentences"] == trained["new_sentences"] == 27
    assert packaged["word_acc"] == trained["word_acc"] > trained["lookup_word_acc"]


def test_a_corpus_may_have_any_name(checkout, sample, tmp_path):
    corpus = tmp_path / "A'ingae texts.flextext"
    write(corpus, read(sample / "train.txt"))
    run_workflow(checkout, "convert", corpus=corpus)
    assert len(list(read(checkout / "corpus" / "dev.spacy"))) == 27


def make_records(letters):
    return [IGT(morphemes=f"{letter}-ga", glosses=f"{letter}-NOM") for letter in letters]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"train.txt": "ab", "dev.txt": "c", "story.sfm": "de"}, {"train": "abde", "dev": "c"}),
        ({"train/1.txt": "a", "train/2.csv": "b", "dev/1.txt": "cd"}, {"train": "ab", "dev": "cd"}),
        ({"Train.txt": "a", "lez-dev.txt": "b", "all.txt": "abc"}, {"train": "aac", "dev": "b"}),
        (
            {"x.txt": "abc", "dev.txt": "b", "test.txt": "c"},
            {"train": "a", "dev": "b", "test": "c"},
        ),
    ],
    ids=["third file", "directories", "copy of dev", "test"],
)
def test_convert_uses_every_file_and_keeps_a_users_split(tmp_path, files, expected):
    for name, letters in files.items():
        write(tmp_path / "texts" / name, make_records(letters))
    runpy.run_path(str(ROOT / "scripts/split_corpus.py"))["main"](tmp_path / "texts", tmp_path)
    actual = {
        path.stem: "".join(sorted(record.morphemes[0] for record in read(path)))
        for path in tmp_path.glob("*.spacy")
    }
    assert actual == expected


@pytest.mark.slow
def test_the_benchmark_workflow_on_a_local_directory(checkout, sample):
    for language in ("git", "lez"):
        shutil.copytree(sample, checkout / "data" / language)
    config = checkout / "configs" / "default.cfg"
    config.write_text(config.read_text().replace("en_core_web_md", "blank:en"))
    table = run_workflow(
        checkout, "benchmark", benchmark_data="data", benchmark_languages="git,lez"
    )
    scores = json.loads((checkout / "metrics" / "benchmark.json").read_text())
    row = " | ".join([f"{100 * scores['lez']['segmented']['word_acc']:.1f}"] * 3)
    assert f"| Morphemes given | {row} |" in table


@pytest.fixture
def small_corpus(sample, tmp_path):
    for name in ("train.txt", "dev.txt"):
        write(tmp_path / "small" / name, list(read(sample / name))[:16])
    return tmp_path / "small"


@pytest.mark.slow
def test_the_whole_workflow_with_mcmillan_majors_config(checkout, small_corpus):
    config = "configs/mcmillan-major.cfg"
    run_workflow(checkout, "all", corpus=small_corpus, config=config, translation_model="blank:en")
    trained, packaged = (
        json.loads((checkout / "metrics" / name).read_text())
        for name in ("dev.json", "package.json")
    )
    assert packaged["morpheme_acc"] == trained["morpheme_acc"] > 0.2


@pytest.mark.slow
def test_the_curve_workflow(checkout, small_corpus):
    table = run_workflow(checkout, "curve", corpus=small_corpus, translation_model="blank:en")
    points = json.loads((checkout / "metrics" / "curve.json").read_text())
    assert [point["records"] for point in points] == [4, 4, 8, 8, 12, 12, 16, 16]
    assert "random 75%" in table
    assert (checkout / "metrics" / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_odin_run_ignores_case_and_punctuation_and_resumes(tmp_path, capsys, monkeypatch):
    config = tmp_path / "paper.cfg"
    settings = (ROOT / "configs" / "mcmillan-major.cfg").read_text()
    config.write_text(settings.replace("en_core_web_md", "blank:en"))
    train = [IGT(morphemes=f"{stem}-ga ne", glosses=f"{stem}-NOM sleep") for stem in "pqrstu"]
    dev = [IGT(morphemes="Ne, [P=ga] !", glosses="Sleep, [p=nom] !"), train[0]]
    for language in ("nob", "ita"):
        write(tmp_path / f"odin-{language}" / "train.txt", [*train, train[0]])
        write(tmp_path / f"odin-{language}" / "dev.txt", dev)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    main = runpy.run_path(str(ROOT / "benchmarks" / "mcmillan_major.py"))["main"]

    def run_odin_benchmark(languages):
        main(
            tmp_path,
            ROOT / "spacy_igt" / "record" / "grams.tsv",
            languages,
            str(config),
            tmp_path / "models",
        )
        table, messages = capsys.readouterr()
        return table, re.findall(r"Training .*odin-(\w+)", messages)

    assert run_odin_benchmark("nob")[1] == ["nob"]
    table, trained = run_odin_benchmark("nob,ita")
    assert trained == ["ita"]
    assert "| here | 6 / 1 | 6 / 1 |" in table
    assert "| Accuracy | published | 63.1 | 59.9 | 61.5 |\n|  | paper | 100.0 |" in table
    write(tmp_path / "odin-nob" / "train.txt", train[:5], force=True)
    assert run_odin_benchmark("nob,ita")[1] == ["nob"]


def test_the_wheel_contains_every_module_and_the_configs(checkout):
    run_command(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=checkout)
    (wheel,) = checkout.glob("dist/*.whl")
    source = (path for path in (checkout / "spacy_igt").rglob("*") if path.is_file())
    expected = {path.relative_to(checkout).as_posix() for path in source}
    assert expected | {"spacy_igt/configs/default.cfg"} <= set(ZipFile(wheel).namelist())


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_trains_and_loads_a_packaged_model(checkout, sample, tmp_path, source):
    if source == "wheel":
        run_command(sys.executable, "-m", "build", "--wheel", cwd=checkout)
        (requirement,) = checkout.glob("dist/*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    run_workflow(checkout, "all")
    (model,) = checkout.glob("packages/*/dist/*.whl")
    run_command(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    bin_directory = tmp_path / "venv" / "bin"
    for package in (requirement, model):
        run_command(bin_directory / "pip", "install", package, cwd=tmp_path)
    options = ("--output", "model", "--translation-model", "blank:en")
    run_command(bin_directory / "spacy-igt", "train", sample / "train.txt", *options, cwd=tmp_path)
    code = """
import spacy
assert not spacy.util.is_package("en_core_web_md")
print(spacy.load("igt_glosser")("kiraz getir-di\\nShe brought cherries.")._.igt.glosses)
"""
    assert run_command(bin_directory / "python", "-c", code, cwd=tmp_path) == "cherry bring-PST\n"
