"""The errors and warnings of `validate`."""

from dataclasses import replace

import pytest

from spacy_igt import IGT, read
from spacy_igt.record.validation import Finding, validate


def make_corpus(*rows):
    """Build records from (count, morphemes, glosses) `rows`, each with a distinct location."""
    lines = [(morphemes, glosses) for count, morphemes, glosses in rows for _ in range(count)]
    return [
        IGT(morphemes=morphemes, glosses=glosses, source={"place": f"a.txt:{line_number}"})
        for line_number, (morphemes, glosses) in enumerate(lines, start=1)
    ]


def test_errors_have_a_file_and_line_number(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("\\m inu-ga\n\\g dog-NOM\n\n\\m inu-ga\n\\g dog\n\n\\t\n\\l nothing\n")
    assert validate(read(path)) == [
        Finding(
            f"{path}:4", "error", "misaligned", "'inu-ga' has 2 morphemes but 'dog' has 1 gloss"
        ),
        Finding(f"{path}:7", "error", "broken", "no text and no morphemes"),
    ]


def test_a_readers_fault_is_an_error():
    record = IGT(text="a", glosses="b", fault="bad id", source={"place": "a.xml: i1"})
    assert list(map(str, validate([record]))) == ["a.xml: i1: error: bad id [broken]"]


def test_typo_warning_has_its_location_and_counts():
    assert validate(make_corpus((200, "mi-ta", "see-PST"), (1, "it-Ta", "go-PAST"))) == [
        Finding(
            "a.txt:201",
            "warning",
            "gloss-variant",
            "'ta' is glossed 'PAST' once but 'PST' 200 times",
        )
    ]


def test_repeated_typo_is_one_finding():
    [finding] = validate(make_corpus((20, "ta", "PST"), (2, "ta", "pst")))
    assert finding.message == "'ta' is glossed 'pst' 2 times but 'PST' 20 times (also at a.txt:22)"


@pytest.mark.parametrize(
    ("frequent", "rare"),
    [
        ("PAST", "PST"),
        ("PL", "PLUR"),
        ("ERG", "EGR"),
        ("3SG", "3.sg"),
        ("3SG", "3S"),
        ("3SG.POSS", "POSS.3SG"),
        ("go.PST", "go.PAST"),
        ("house", "huose"),
        ("go.out", "go_out"),
    ],
)
def test_rare_spelling_variant_is_reported(frequent, rare):
    assert [
        finding.code for finding in validate(make_corpus((20, "a", frequent), (1, "a", rare)))
    ] == ["gloss-variant"]


@pytest.mark.parametrize(
    ("frequent", "rare"),
    [
        ("PST", "DAT"),
        ("bank", "river"),
        ("he", "she"),
        ("1SG", "3SG"),
        ("ABS", "ABL"),
        ("PST", "NPST"),
        ("PFV", "IPFV"),
        ("DU", "DUR"),
        ("3SG.M", "3SG.F"),
        ("II", "III"),
        ("DEM.IPL", "DEM.IIPL"),
        ("here", "there"),
        ("1SG>2SG", "2SG>1SG"),
        ("go", "go.PST"),
    ],
)
def test_homonyms_are_not_reported(frequent, rare):
    assert validate(make_corpus((200, "a", frequent), (1, "a", rare))) == []


def test_two_frequent_spellings_are_not_reported():
    assert validate(make_corpus((20, "ta", "PST"), (10, "ta", "PAST"))) == []


def test_unicode_normalization_variant_is_not_reported():
    assert validate(make_corpus((20, "a", "café"), (1, "a", "cafe\u0301"))) == []


def test_a_gram_in_another_case_is_found_on_a_rare_morpheme():
    [finding] = validate(make_corpus((20, "ta", "PST"), (1, "went", "go.Pst")))
    assert (finding.location, finding.code) == ("a.txt:21", "gram-case")


@pytest.mark.parametrize("guessed", ["PST", "PAST"])
def test_validation_ignores_guesses(guessed):
    records = make_corpus((20, "ta", "PST"), (1, "ta", "PAST"))
    marked = [
        replace(record, auto_glosses=guessed) if record.glosses == guessed else record
        for record in records
    ]
    assert validate(marked) == []
