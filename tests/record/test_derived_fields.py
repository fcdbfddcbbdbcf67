"""Checksums and evidence are discarded when `replace` changes the lines that they describe."""

import pickle
from copy import deepcopy
from dataclasses import fields, replace

import pytest

from spacy_igt import IGT
from spacy_igt.record.details import Entry, MorphemeDetails
from spacy_igt.record.merge import ANALYSIS_FIELDS, copy_fields
from spacy_igt.record.status import Evidence

EVIDENCE = (Evidence("hut", 0.5, "copied", ()),)
COPY_FUNCTIONS = [replace, deepcopy, lambda record: pickle.loads(pickle.dumps(record))]


@pytest.fixture(params=COPY_FUNCTIONS, ids=["replace", "deepcopy", "pickle"])
def record(request):
    lines = {"morphemes": "ev", "glosses": "hut", "auto_morphemes": "ev", "auto_glosses": "hut"}
    return request.param(IGT(**lines, evidence=EVIDENCE).with_checksums())


def test_checksums_are_discarded_only_when_a_marker_changes(record):
    assert record.auto_crc
    assert replace(record, glosses="tent").auto_crc == record.auto_crc
    assert replace(record, auto_morphemes=None).auto_crc == record.auto_crc
    assert replace(record, auto_glosses="tent").auto_crc is None
    assert replace(record, auto_morphemes=None, auto_glosses=None).auto_crc is None


def test_explicit_checksums_are_accepted_even_if_equal_to_the_old_ones(record):
    checksums = record.auto_crc.encode().decode()
    assert replace(record, auto_glosses=" hut", auto_crc=checksums).auto_crc == checksums


def test_copy_fields_keeps_the_empty_checksums_of_other_markers():
    source, target = (
        IGT(morphemes="ev", glosses=gloss, auto_glosses=gloss, auto_crc="")
        for gloss in ("hut", "tent")
    )
    assert copy_fields(source, target, ANALYSIS_FIELDS).auto_crc == ""


def test_evidence_is_discarded_only_when_a_line_changes(record):
    assert replace(record, id="1").evidence == EVIDENCE
    assert replace(record, translation="A hut.").evidence is None
    assert replace(record, translation="A hut.", evidence=EVIDENCE).evidence == EVIDENCE


def test_to_dict_has_every_public_field_except_evidence():
    names = {field.name for field in fields(IGT) if not field.name.startswith("_")}
    values = dict.fromkeys(names - {"evidence", "source"}, "x") | {"details": ({}, ())}
    assert IGT(**values).to_dict().keys() == names - {"evidence"}


def test_entry_equality_ignores_details():
    plain_entry, detailed_entry = (
        Entry("ev", "hut"),
        Entry("ev", "hut", False, MorphemeDetails("root")),
    )
    assert len({plain_entry, detailed_entry}) == 1
    assert (plain_entry != detailed_entry) is False
    assert plain_entry != Entry("ev", "hut", forced=True)
