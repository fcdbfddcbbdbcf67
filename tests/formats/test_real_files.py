"""Read, gloss, write and train on real corpus files."""

import csv
import json
import re
from itertools import islice
from pathlib import Path

import pytest
from lxml import etree

from spacy_igt import read, write
from support.formats import (
    count_schema_violations,
    count_xml_contents,
    extract_analyses,
    get_xml_suffix,
    gloss_file,
)

VATLONGOS = "flextext/interlineaR-vatlongos/vatlongos.xml"
AINGAE = "elan/lingview/20170804_kuke_chiste_FACQ.eaf"
# For each real file: the number of aligned records with a manual gloss.
USABLE_RECORD_COUNTS = {
    "flextext/cldflex-apalai/apalai.flextext": 61,
    "flextext/dictionaria-kalamang/glosses.flextext": 108,
    "flextext/flextext2dlx/test.xml": 46,
    VATLONGOS: 468,
    "flextext/lingview/103.xml": 8,
    "flextext/moeller-lezgi/FLExTxtExport2.xml": 79,
    "flextext/phonfieldwork-zilo/zilo_test.flextext": 71,
    "flextext/sil-converters/FullyAnalyzed.flextext": 1,
    "flextext/sil-converters/Unglossed.flextext": 0,
    "elan/ijal-monkey/AYA1_MonkeyandThunder.eaf": 35,
    AINGAE: 161,
    "elan/multicast-sanzhi/mc_sanzhi_asabali.eaf": 65,
    "elan/poio/example.eaf": 0,
    "elan/poio/turkish.eaf": 9,
}
# The manifest counts an ELAN file's largest root tier, and this file has a second speaker.
OTHER_SPEAKER_COUNTS = {"elan/poio/example.eaf": 7}
GLOSS_TIERS = {"GL", "Gloss", "Glosa", "gloss", "P-Gloss"}


@pytest.mark.parametrize("name", USABLE_RECORD_COUNTS)
def test_real_files_match_the_manifest_count_and_round_trip(real_data, tmp_path, name):
    with (real_data / "formats/MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert {path for path in rows if re.match("flextext/|elan/", path)} == set(USABLE_RECORD_COUNTS)
    path, output_path = real_data / "formats" / name, tmp_path / f"out{Path(name).suffix}"
    records = list(read(path))
    assert len(records) == int(rows[name]["sentences"].split()[0]) + OTHER_SPEAKER_COUNTS.get(
        name, 0
    )
    assert (
        sum(record.is_glossed and not record.problem for record in records)
        == USABLE_RECORD_COUNTS[name]
    )
    write(output_path, records)
    assert output_path.read_bytes() == path.read_bytes()
    output_path.unlink()
    write(output_path, records[1::7])
    assert list(read(output_path)) == records[1::7]
    assert not count_schema_violations(real_data, output_path) - count_schema_violations(
        real_data, path
    )


@pytest.mark.parametrize(
    "name", [name for name, usable_count in USABLE_RECORD_COUNTS.items() if not usable_count]
)
def test_train_reports_a_real_file_without_training_data(real_data, cli, tmp_path, name):
    path, model = real_data / "formats" / name, tmp_path / "model"
    exit_code, _, messages = cli(
        "train", path, "--output", model, "--translation-model", "blank:en"
    )
    assert exit_code != 0
    assert "train on" in messages
    assert not model.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name, usable_count in USABLE_RECORD_COUNTS.items() if usable_count]
)
def test_glossing_real_files_preserves_all_other_content(real_data, trained_on, tmp_path, name):
    path = real_data / "formats" / name
    unglossed_path, first_output, second_output = (
        tmp_path / f"{stem}{get_xml_suffix(name)}" for stem in ("bare", "1", "2")
    )
    tree = etree.parse(path)
    for item in tree.xpath("//words//item[starts-with(@type, 'gls')]"):
        item.getparent().remove(item)
    for tier in tree.iterfind("TIER"):
        for value in tier.iter("ANNOTATION_VALUE") if tier.get("TIER_ID") in GLOSS_TIERS else ():
            value.text = None
    tree.write(unglossed_path, encoding="utf-8")
    assert not any(record.is_glossed for record in read(unglossed_path))
    model = trained_on(list(islice(read(path), 100)))
    records = gloss_file(model, unglossed_path, first_output)
    reread = list(read(first_output))
    assert sum(record.is_glossed for record in reread) >= USABLE_RECORD_COUNTS[name]
    assert not any(record.without_guesses().is_glossed for record in reread)
    assert not count_xml_contents(unglossed_path) - count_xml_contents(first_output)
    assert not count_schema_violations(real_data, first_output) - count_schema_violations(
        real_data, path
    )
    mismatch_count = sum(
        extract_analyses(actual) != extract_analyses(expected)
        for actual, expected in zip(reread, records, strict=True)
    )
    assert mismatch_count == len(tree.xpath("//item[@type='punct'][.='rus']"))  # FLEx analyses none
    gloss_file(model, first_output, second_output)
    assert second_output.read_bytes() == first_output.read_bytes()


def copy_without_glosses(path, copy):
    if path.suffix != ".csv":
        copy.write_bytes(re.sub(rb"(?m)^\\g[el]\b.*\n", b"", path.read_bytes()))
        return
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row | {"Gloss": ""} for row in csv.DictReader(file)]
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def read_without_glosses(path):
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix != ".csv":
            return [line.split() for line in file if not re.match(r"\\(ge|auto)", line)]
        return [
            row | {"Gloss": "", "Auto_Gloss": "", "Auto_CRC": "", "Escaped_Columns": ""}
            for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize(
    "name",
    [
        "toolbox/unboxer-pemon/pem_txt_tb.txt",
        "cldf/yawarana/examples.csv",
        pytest.param("cldf/multicast-kalamang/utterances.csv", marks=pytest.mark.slow),
    ],
)
def test_a_real_file_without_its_glosses_is_glossed(cli, model_dir, real_data, tmp_path, name):
    path = real_data / "formats" / name
    unglossed_path, output_path = tmp_path / f"bare{path.suffix}", tmp_path / f"out{path.suffix}"
    copy_without_glosses(path, unglossed_path)
    assert cli("gloss", model_dir, unglossed_path, "--output", output_path)[0] == 0
    assert read_without_glosses(output_path) == read_without_glosses(path)
    for before, after in zip(read(unglossed_path), read(output_path), strict=True):
        assert after.is_glossed
        assert not after.problem
        assert after.without_guesses() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "toolbox/dictionaria-daakaka/examples.sfm",
        "cldf/multicast-kalamang/utterances.csv",
        VATLONGOS,
        AINGAE,
    ],
)
def test_training_from_a_real_file_beats_lookup(cli, real_data, tmp_path, name):
    path = real_data / "formats" / name
    records = list(read(path))
    train, held_out = (tmp_path / f"{part}{path.suffix}" for part in ("train", "held-out"))
    write(train, records[: -(len(records) // 5)])
    write(held_out, records[-(len(records) // 5) :])
    model, metrics = tmp_path / "model", tmp_path / "metrics.json"
    assert cli("train", train, "--output", model, "--translation-model", "blank:en")[0] == 0
    assert cli("evaluate", model, held_out, "--output", metrics)[0] == 0
    scores = json.loads(metrics.read_text())
    assert scores["word_acc"] > scores["lookup_word_acc"]
    assert scores["morpheme_acc"] > scores["lookup_morpheme_acc"]
