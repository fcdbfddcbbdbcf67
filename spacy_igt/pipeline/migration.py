"""Migrating the models and configs of earlier releases. Only this module knows their layout."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..models.corrections import CORRECTIONS_NAME, Corrections
from ..models.glosser.open_classes import NO_OPEN_CLASSES
from ..record.grams import GramList, list_builtin_grams, split_gloss_parts, to_uppercase_gram
from ..util.errors import ModelError
from ..util.storage import FORMAT_VERSION, State, VersionedState

# The feature groups that models of format 2 were trained with.
_GLOSSER_GROUPS = (
    *("counts", "sources", "spelling", "translation", "neighbours", "new glosses"),
    *("word", "nearby forms", "nearby glosses", "bare stems", "bags", "syntax", "encoding"),
)
_SEGMENTER_GROUPS = ("counts", "units", "glosses", "names", "context")
_SEGMENTER_SETTINGS = {
    "search": {"rare": 1, "most": 8, "reduplicates": False},
    "cuts": None,
    "rescorer": None,
    "cues": {},
}
# The built-in grams when models of format 2 were trained.
_FORMAT_2_GRAMS = """
    1 2 3 A ABL ABS ACC ADJ ADV AGR ALL ANTIP APPL ART AUX BEN CAUS CLF COM COMP COMPL COND COP CVB
    DAT DECL DEF DEM DET DIST DISTR DU DUR ERG EXCL F FOC FUT GEN IMP INCL IND INDF INF INS INTR
    IPFV IRR LOC M N NEG NFUT NMLZ NOM NPST NSG OBJ OBL P PASS PFV PL POSS PRED PRF PROG PROH PROX
    PRS PST PTCP PURP Q QUOT RECP REFL REL RES S SBJ SBJV SG TOP TR VOC
"""
_FORMAT_1_MESSAGE = (
    "This model is of format version 1, which spacy-igt cannot load; "
    "train it anew with spacy-igt train."
)
# Maps a generic factory and a registered function in its config to the factory that replaced them.
_REPLACEMENT_FACTORIES = {
    ("igt_segmenter", "spacy_igt.MoellerHulden.v1"): "igt_moeller_hulden",
    ("igt_combiner", "spacy_igt.McMillanMajorRules.v1"): "igt_rule_combiner",
}


def resolve_factory(factory: str, config: Mapping[str, Any]) -> str:
    """Return the current factory name for a component that any release configured with `factory`
    and `config`.
    """
    sections = (value for value in config.values() if isinstance(value, Mapping))
    names = (section.get("@architectures") or section.get("@misc", "") for section in sections)
    replacements = (
        _REPLACEMENT_FACTORIES[factory, name]
        for name in names
        if (factory, name) in _REPLACEMENT_FACTORIES
    )
    return next(replacements, factory)


def migrate(
    saved: Mapping[str, VersionedState], factories: Mapping[str, str]
) -> dict[str, VersionedState]:
    """Convert the `saved` parts of an earlier model to the current format, and return them by name.

    factories: The factory name of each component.

    Raise ModelError for a model of format 1.
    """
    if any(part.version < 2 for part in saved.values()):
        raise ModelError(_FORMAT_1_MESSAGE)
    old_states = {name: part.state for name, part in saved.items()}
    by_factory = {factories[name]: old_states[name] for name in old_states if name in factories}
    added_grams = _find_added_grams(extract_vocabulary_state(by_factory)["glosses"].values())
    new_states = {
        name: _migrate_component_state(factories.get(name), old_states[name], added_grams)
        for name in old_states
    }
    if "tokenizer" in old_states:
        conventions = {"alphabet": {}, **old_states["tokenizer"]}
        conventions["own_grams"] = added_grams | conventions["own_grams"]
        new_states["tokenizer"] = {
            "conventions": conventions,
            "baseline": extract_vocabulary_state(by_factory),
        }
    new_states[CORRECTIONS_NAME] = extract_corrections_state(by_factory)
    return {name: VersionedState(FORMAT_VERSION, state) for name, state in new_states.items()}


def _find_added_grams(glosses: Iterable[str]) -> dict[str, None]:
    """Return gram-list entries that exclude the grams added since format 2, given a model's
    `glosses`.
    """
    is_gram = GramList().is_gram
    lowercase_parts = (
        part for gloss in glosses for part in split_gloss_parts(gloss) if not part.isupper()
    )
    current_grams = {
        *list_builtin_grams(),
        *(to_uppercase_gram(part) for part in lowercase_parts if is_gram(part)),
    }
    return dict.fromkeys(sorted(current_grams.difference(_FORMAT_2_GRAMS.split())))


def _migrate_component_state(
    factory: str | None, state: State, added_grams: dict[str, None]
) -> State:
    if factory == "igt_source_crf" and "weights" in state:
        if not state["lexicon"].get("shapes"):  # Trained as format 1, and later saved as format 2.
            raise ModelError(_FORMAT_1_MESSAGE)
        lexicon = {
            **state["lexicon"],
            "grams": added_grams | state["lexicon"]["grams"],
            "classes": NO_OPEN_CLASSES,
        }
        return {
            **state,
            "lexicon": lexicon,
            "rescorer": None,
            "cues": {},
            "feature_groups": _GLOSSER_GROUPS,
        }
    if factory == "igt_segmenter" and state:
        return {
            **_migrate_orthography(state),
            **_SEGMENTER_SETTINGS,
            "feature_groups": _SEGMENTER_GROUPS,
        }
    if factory == "igt_moeller_hulden" and state:
        return _migrate_orthography(state)
    if factory == "igt_rule_combiner":
        return {**state["strategy"], "grams": added_grams | state["strategy"]["grams"]}
    return state


def _migrate_orthography(state: State) -> State:
    return {**state, "orthography": {**state["orthography"], "dropped_remarks": 0.0}}


def extract_vocabulary_state(components: Mapping[str, State]) -> State:
    """Return the training vocabulary's state, which format 2 stored in the combiner.

    components: The component states by factory name.
    """
    combiner = _get_combiner_state(components)
    return {name: combiner.get(name, {}) for name in ("glosses", "segmentations", "sentences")}


def extract_corrections_state(components: Mapping[str, State]) -> State:
    """Return the state of the lexicons and corrections that format 2 stored in `components`.

    Format 2 also added their counts to the training counts, where they remain in effect.
    """
    state = Corrections().to_dict()
    state["lexicon"] |= _get_combiner_state(components).get("lexicon", {})
    segmenter = components.get("igt_segmenter", {})
    state["segmentations"]["corrections"] = segmenter.get("corrections", ())
    if state["lexicon"]["glosses"] or state["segmentations"]["corrections"]:
        state["letters"] = ""
    return state


def _get_combiner_state(components: Mapping[str, State]) -> State:
    return components.get("igt_combiner") or components.get("igt_rule_combiner") or {}
