"""Test the manual's examples, links and generated references.

The examples are the `python` code blocks, and the `$` lines of the `console` code blocks.
"""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from spacy.cli import app as spacy_app

from spacy_igt import read
from spacy_igt.record.status import AnnotationStatus
from support.browser import browser  # noqa: F401
from support.paths import ROOT
from support.review import review, visit  # noqa: F401

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "assets" / "turkish" / "README.md", *sorted(DOCS.rglob("*.md"))]
TUTORIALS = LINGUIST_TUTORIAL, ENGINEER_TUTORIAL = DOCS / "linguist.md", DOCS / "engineer.md"
CODE_BLOCK_PATTERN = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def format_page_id(page):
    return page.relative_to(ROOT).as_posix()


def find_code_blocks(page, *languages):
    """Return `(language, code)` for each code block of `page` that is in one of `languages`."""
    code_blocks = CODE_BLOCK_PATTERN.findall(page.read_text("utf-8"))
    return [(language, code) for language, code in code_blocks if language in languages]


@pytest.fixture
def example_runner(request, cli, model_dir, tmp_path, monkeypatch):
    """A function that runs a page's examples in a copy of the repository.

    The function returns the standard output of each `spacy project` command.
    """
    for directory in ("assets/turkish", "configs", "scripts"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copytree(model_dir, tmp_path / "training" / "model-best")
    monkeypatch.chdir(tmp_path)

    def approve_every_guess(*arguments):
        server = request.getfixturevalue("review")(*arguments)
        review_page = request.getfixturevalue("visit")(server.url)
        for _ in read(ROOT / "assets" / "turkish" / "new.txt"):
            review_page.wait_for_guesses().press("Enter")
        assert server.stop()[0] == 0

    def run_command(line):
        _, program, command, *arguments = shlex.split(line)
        if command == "review":
            approve_every_guess(*arguments)
        elif program == "spacy-igt":
            assert cli(command, *arguments)[0] == 0, line
        elif command != "project":
            assert not spacy_app([command, *arguments], standalone_mode=False), line
        else:
            argv = [sys.executable, "-m", program, command, *arguments]
            return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout

    def run_examples(page):
        namespace, project_outputs = {}, []
        for language, code in find_code_blocks(page, "python", "console"):
            if language == "python":
                exec(compile(code, str(page), "exec"), namespace)
            else:
                project_outputs += filter(None, map(run_command, code.splitlines()))
        return project_outputs

    return run_examples


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if find_code_blocks(page, "python", "console") and page not in TUTORIALS
    ],
    ids=format_page_id,
)
def test_examples_run(example_runner, page):
    example_runner(page)


def test_linguist_tutorial_writes_approved_glosses_to_elan_and_flex(example_runner):
    example_runner(LINGUIST_TUTORIAL)
    for path in "texts/story.eaf", "story.flextext":
        records = list(read(path))
        assert len(records) == 6
        assert all(record.is_finished for record in records)
        assert records[1].glosses.startswith("child-PL lake-LOC")
    assert "child" in Path("morphemes.csv").read_text("utf-8")


def test_engineer_tutorial_packages_a_retrained_model(example_runner):
    *_, packaging_output = example_runner(ENGINEER_TUTORIAL)
    assert len(packaging_output.strip().splitlines()) <= 4
    meta = json.loads(Path("packages/igt_turkish-1.1.0/meta.json").read_text())
    assert meta["trained_on"]["sentences"] == 243 + 6


def test_readme_example_matches_gloss_output(cli, model_dir, sample):
    (_, expected_output), *_ = find_code_blocks(ROOT / "README.md", "text")
    assert cli("gloss", model_dir, sample / "new.txt")[1].startswith(expected_output)


FLEX_TEMPLATE = (
    "<document><interlinear-text><paragraphs><paragraph><phrases><phrase><words>{}"
    "</words></phrase></phrases></paragraph></paragraphs></interlinear-text></document>"
)


@pytest.mark.parametrize(
    ("page_name", "file_template", "expected_guesses"),
    [
        ("text", "{}", ["PL", "come", "PST"]),
        ("toolbox", "{}", ["woman", "come", "PST"]),
        ("flex", FLEX_TEMPLATE, ["LOC"]),
    ],
    ids=["text", "toolbox", "flex"],
)
def test_guess_marker_examples_have_valid_checksums(
    tmp_path, page_name, file_template, expected_guesses
):
    page = DOCS / "reference" / "formats" / f"{page_name}.md"
    _, example = find_code_blocks(page, "text", "xml")[-1]
    (tmp_path / "in").write_text(file_template.format(example), "utf-8")
    (record,) = read(tmp_path / "in")
    morphemes = [morpheme for word in record.words for morpheme in word.morphemes]
    statuses = {morpheme.gloss: morpheme.status for morpheme in morphemes if morpheme.guessed}
    assert statuses == dict.fromkeys(expected_guesses, AnnotationStatus.GUESS)


def read_prose(page):
    """Return the text of `page` without its code blocks, where `#` does not start a heading."""
    return CODE_BLOCK_PATTERN.sub("", page.read_text("utf-8"))


def list_anchors(page):
    """Return the anchor that GitHub generates for each heading of `page`."""
    headings = re.findall(r"^#+ (.*)", read_prose(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def find_broken_links(page):
    """Return the relative links and image sources of `page` whose file or anchor is missing."""
    broken_links = []
    for link in re.findall(r'(?:\]\(|\b(?:src|href)=")(?!https?:)([^)"]+)', read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    return broken_links


@pytest.mark.parametrize("page", PAGES, ids=format_page_id)
def test_relative_links_and_anchors_resolve(page):
    assert find_broken_links(page) == []


def test_link_check_detects_missing_files_images_and_anchors(tmp_path):
    page = tmp_path / "page.md"
    links = '[a](page.md#a-title) [b](missing.md) [c](#comment) <img src="missing.png">'
    page.write_text(f"# A title\n{links}\n```sh\n# comment\n```\n", "utf-8")
    assert find_broken_links(page) == ["missing.md", "#comment", "missing.png"]


@pytest.mark.parametrize("file_name", ["cli.md", "python.md"])
def test_generated_reference_is_current(tmp_path, file_name):
    runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))["write_pages"](tmp_path)
    expected = (tmp_path / file_name).read_text("utf-8")
    actual = (DOCS / "reference" / file_name).read_text("utf-8")
    assert actual == expected, f"{file_name} is out of date. Run scripts/make_reference.py."
