"""Xigt files as their authors published them."""

import csv
import shutil
import subprocess

import pytest
from lxml import etree

from spacy_igt import read, write
from spacy_igt.pipeline.examples import make_examples

HAUSA = "formats/xigt/odin-2.0/hau.xml"


@pytest.mark.slow
def test_every_file_has_the_manifests_count_and_is_written_back_exactly(real_data, tmp_path):
    with (real_data / "formats/MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        counts = {row["path"]: row["sentences"] for row in rows if row["path"].startswith("xigt/")}
    assert counts
    for name, count in counts.items():
        records = list(read(real_data / "formats" / name))
        assert len(records) == int(count), name
        write(tmp_path / "out.xml", records)
        assert (tmp_path / "out.xml").read_bytes() == (real_data / "formats" / name).read_bytes()


@pytest.mark.slow
def test_most_glossed_hausa_examples_are_recovered(real_data):
    records = [record for record in read(real_data / HAUSA) if record.is_glossed]
    assert sum(not record.problem for record in records) > 0.75 * len(records)


@pytest.mark.slow
def test_hausa_beats_lookup_on_a_held_out_fifth(real_data, trained_on):
    usable = [
        record for record in read(real_data / HAUSA) if record.is_glossed and not record.problem
    ]
    nlp = trained_on([record for index, record in enumerate(usable) if index % 5])
    scores = nlp.evaluate(make_examples(nlp, usable[::5]))
    assert scores["word_acc"] > scores["lookup_word_acc"]


def test_a_file_without_a_gloss_line_has_nothing_to_train_on(real_data, cli, tmp_path):
    path = real_data / "formats/xigt/intent/deu_no_gloss_line.xml"
    code, _, messages = cli("train", path, "--output", tmp_path / "model")
    assert code == 1
    assert "to train on" in messages


def list_elements(path):
    nodes = etree.parse(path).iter(etree.Element)
    return [(node.tag, dict(node.attrib), (node.text or "").strip()) for node in nodes]


@pytest.fixture(params=["odin-2.0/lez.xml", "intent/ctn-train-tests.xml", "intent/kor-ex.xml"])
def reglossed(request, real_data, nlp, tmp_path):
    """A real file without its glosses, and the same file glossed by the pipeline."""
    tree = etree.parse(real_data / "formats/xigt" / request.param)
    for element in tree.xpath("//tier[@type='glosses'] | //item[starts-with(@tag, 'G')]"):
        element.getparent().remove(element)
    unglossed_path, glossed_path = tmp_path / "bare.xml", tmp_path / "done.xml"
    tree.write(unglossed_path, encoding="utf-8")
    write(glossed_path, (doc._.igt for doc in nlp.pipe(read(unglossed_path))))
    return unglossed_path, glossed_path


def test_glossing_preserves_all_existing_elements(reglossed, nlp):
    unglossed_path, glossed_path = reglossed
    output_elements = iter(list_elements(glossed_path))
    assert all(element in output_elements for element in list_elements(unglossed_path))
    pairs = list(zip(read(unglossed_path), read(glossed_path), strict=True))
    assert sum(after.is_glossed for _, after in pairs) > 0.8 * len(pairs)
    for before, after in pairs:
        assert after.is_glossed == (not before.problem)
        assert not after.without_guesses().is_glossed
        assert (after.translation, after.pos) == (before.translation, before.pos)
    first_output = glossed_path.read_bytes()
    write(glossed_path, (doc._.igt for doc in nlp.pipe(read(glossed_path))))
    assert glossed_path.read_bytes() == first_output


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("jing"), reason="needs the RELAX NG validator jing")
def test_glossing_adds_no_violation_of_the_schema(reglossed, real_data):
    command = ["jing", "-c", real_data / "formats/schema/xigt/xigt-structure.rnc"]
    before, after = (subprocess.run([*command, path], capture_output=True) for path in reglossed)
    assert after.stdout.count(b"error") == before.stdout.count(b"error")
