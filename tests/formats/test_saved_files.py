"""Files written by a release must open in every later one, with their guesses still guesses.

Never regenerate a fixture. In each, one gloss was manually corrected to `fowl`.
"""

import shutil

import pytest

from spacy_igt import IGT, read, write
from support.paths import FIXTURES

FILES_0_2 = FIXTURES / "files-0.2.0"
FILES_0_4 = FIXTURES / "files-0.4.0"
parametrize_0_2_files = pytest.mark.parametrize(
    "name", sorted(path.name for path in FILES_0_2.iterdir())
)
LINES = [
    ("çocuk-lar oyna-uyor", "child-PL play-PROG", "The children play."),
    ("kuş-lar oyna-uyor", "fowl-PL play-PROG", "The birds play."),
]


def read_lines(path):
    return [(record.morphemes, record.glosses, record.translation) for record in read(path)]


def read_manual_glosses(path):
    morphemes = (
        morpheme for record in read(path) for word in record.words for morpheme in word.morphemes
    )
    return [morpheme.gloss for morpheme in morphemes if morpheme.gloss and not morpheme.guessed]


@parametrize_0_2_files
@pytest.mark.parametrize("suffix", [".txt", ".sfm", ".csv", ".jsonl", ".flextext", ".eaf", ".xml"])
def test_files_of_0_2_0_are_read_and_converted_without_loss(tmp_path, name, suffix):
    write(tmp_path / f"out{suffix}", read(FILES_0_2 / name))
    for path in FILES_0_2 / name, tmp_path / f"out{suffix}":
        assert (read_lines(path), read_manual_glosses(path)) == (LINES, ["fowl"])


@parametrize_0_2_files
def test_only_refresh_replaces_the_guesses_of_0_2_0(cli, trained_on, tmp_path, name):
    other_glosses = "hen-DU romp-IPFV"
    corpus = [
        IGT(text=record.text, morphemes=record.morphemes, glosses=other_glosses)
        for record in read(FILES_0_2 / name)
    ]
    trained_on(corpus).to_disk(tmp_path / "model")
    path = shutil.copy(FILES_0_2 / name, tmp_path)
    assert cli("gloss", tmp_path / "model", path, "-o", path)[0] == 0
    assert read_lines(path) == LINES
    assert cli("gloss", tmp_path / "model", path, "-o", path, "--refresh")[0] == 0
    assert [record.glosses for record in read(path)] == [other_glosses, "fowl-DU romp-IPFV"]
    assert read_manual_glosses(path) == ["fowl"]


@pytest.mark.parametrize("name", sorted(path.name for path in FILES_0_4.iterdir()))
def test_files_of_0_4_0_keep_their_guesses_and_can_be_patched(tmp_path, name):
    """Each DocBin stores the sources of the file whose suffix it is named after."""
    suffix = "." + name.removesuffix(".spacy").replace("-", ".").partition(".")[2]
    path, records = tmp_path / f"out{suffix}", list(read(FILES_0_4 / name))
    assert (read_lines(FILES_0_4 / name), read_manual_glosses(FILES_0_4 / name)) == (
        LINES,
        ["fowl"],
    )
    write(path, records)
    assert path.read_bytes() == (FILES_0_4 / f"glossed{suffix}").read_bytes()
    write(path, [record.approved() for record in records], force=True)
    assert read_lines(path) == LINES
    assert len(read_manual_glosses(path)) == 8
