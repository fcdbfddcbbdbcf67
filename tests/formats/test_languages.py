"""Identifying the language of glosses and translations."""

import subprocess
import sys

import pytest
from lxml import etree

from spacy_igt import IGT, read, write
from spacy_igt.formats.common.languages import (
    identify_gloss_language,
    identify_translation_language,
)

SPANISH_GLOSSES, SPANISH_TRANSLATION = "perro venir-PST", "El perro vino a la casa de mi madre."


def make_record(glosses, translation):
    return IGT(morphemes="mula pan-ta", glosses=glosses, translation=translation)


@pytest.mark.parametrize(
    ("glosses", "translation", "expected"),
    [
        (SPANISH_GLOSSES, SPANISH_TRANSLATION, ("es", "es")),
        ("chien venir-PST", "Le chien est venu chez nous hier soir.", ("fr", "fr")),
        ("dog come-PST", "The dog came.", ("en", "en")),
        ("dog come-PST", SPANISH_TRANSLATION, (None, "es")),
        (SPANISH_GLOSSES, "The dog came to my mother's house.", (None, "en")),
        ("dog come-PST", None, (None, None)),
        (None, "", (None, None)),
    ],
)
def test_languages_of_one_sentence(glosses, translation, expected):
    records = [make_record(glosses, translation)]
    actual = identify_gloss_language(iter(records)), identify_translation_language(iter(records))
    assert actual == expected


@pytest.mark.parametrize(
    "translation",
    [
        "Go!",
        "Dogs bark.",
        "Juan Carlos de la Cruz y Rodríguez slept.",
        "Ngozi Chukwuemeka Adichie saw Oluwaseun Nwachukwu.",
        "Maria ate tortillas.",
    ],
)
def test_short_english_is_never_another_language(translation):
    records = [make_record("tortilla eat-PST", translation)]
    assert identify_translation_language(records) in ("en", None)
    assert identify_gloss_language(records) in ("en", None)


def test_glosses_without_translations_are_identified():
    nouns = "perro mujer niño árbol cabeza pueblo hermano camino fuego noche hijo ciudad trabajo"
    verbs = "llegar decir hacer querer tener llevar hablar dejar llamar volver comer llorar jugar"
    pairs = zip(nouns.split(), verbs.split(), strict=True)
    records = [make_record(f"{noun} {verb}-PST", None) for noun, verb in pairs]
    assert identify_gloss_language(records) == "es"


@pytest.mark.parametrize(
    ("declared", "expected"), [("pt-BR", "pt"), ("fra", "fr"), ("tpi", "tpi"), ("en", "es")]
)
def test_a_declared_language_other_than_english_takes_precedence(tmp_path, declared, expected):
    path = tmp_path / "text.flextext"
    write(path, [make_record(SPANISH_GLOSSES, SPANISH_TRANSLATION)])
    tree = etree.parse(path)
    for element in tree.xpath("//*[@lang='en' or @lang='es']"):
        element.set("lang", declared)
    tree.write(path, encoding="utf-8")
    assert identify_gloss_language(read(path)) == expected
    assert identify_translation_language(read(path)) == expected


def test_english_loads_neither_the_identifier_nor_spacy(sample):
    code = (
        "import sys, spacy_igt; from spacy_igt.formats.common import languages; "
        "print(languages.identify_gloss_language(spacy_igt.read(sys.argv[1])), *sys.modules)"
    )
    command = [sys.executable, "-c", code, sample / "train.txt"]
    language, *modules = subprocess.check_output(command, text=True).split()
    assert language == "en"
    assert not {"spacy", "py3langid"} & set(modules)


@pytest.mark.parametrize(
    ("glosses", "translation", "expected"),
    [(SPANISH_GLOSSES, SPANISH_TRANSLATION, "es"), ("dog come-PST", None, "en")],
)
def test_lift_glosses_are_labelled_with_their_language(
    cli, tmp_path, glosses, translation, expected
):
    write(tmp_path / "text.txt", [make_record(glosses, translation)])
    assert cli("lexicon", tmp_path / "text.txt", "-o", tmp_path / "words.lift")[0] == 0
    assert etree.parse(tmp_path / "words.lift").xpath("//gloss/@lang") == [expected] * 3
