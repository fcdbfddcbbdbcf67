"""The oracle accepts a correct edit to a small file, and reports each kind of damage beside it."""

import ast
from typing import NamedTuple

import pytest

from support.oracle import EditScope, find_violations
from support.paths import ROOT


def build_timed_tier(tier_id, parent_id, *annotations):
    elements = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{annotation_id}" '
        f'TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}">'
        f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
        for annotation_id, start, end, text in annotations
    )
    parent = f' PARENT_REF="{parent_id}"' if parent_id else ""
    return f'<TIER TIER_ID="{tier_id}"{parent}>{elements}</TIER>'


def build_reference(annotation_id, parent_id, text, previous_id=None):
    previous = f' PREVIOUS_ANNOTATION="{previous_id}"' if previous_id else ""
    return (
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{annotation_id}" '
        f'ANNOTATION_REF="{parent_id}"{previous}>'
        f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    )


def build_reference_tier(tier_id, parent_id, *annotations):
    elements = "".join(build_reference(*annotation) for annotation in annotations)
    return f'<TIER TIER_ID="{tier_id}" PARENT_REF="{parent_id}">{elements}</TIER>'


LAST_PHONE = (
    '<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="p4" TIME_SLOT_REF1="t3" TIME_SLOT_REF2="t4">'
    "<ANNOTATION_VALUE>de</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
)
ELAN = "".join(
    [
        '<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.wav"/></HEADER><TIME_ORDER>',
        *(f'<TIME_SLOT TIME_SLOT_ID="t{index}" TIME_VALUE="{index}00"/>' for index in range(8)),
        "</TIME_ORDER>",
        build_timed_tier("tx", None, ("s1", 0, 5, "Evlerde o"), ("s2", 6, 7, "Gel")),
        build_timed_tier(
            "wd", "tx", ("w1", 0, 4, "evlerde"), ("w2", 4, 5, "o"), ("w3", 6, 7, "gel")
        ),
        build_timed_tier("mb", "wd", ("m1", 0, 2, "ev"), ("m2", 2, 3, "-ler"), ("m3", 3, 4, "-de")),
        build_timed_tier(
            "ph", "mb", ("p1", 0, 1, "e"), ("p2", 1, 2, "v"), ("p3", 2, 3, "l"), ("p4", 3, 4, "de")
        ),
        build_reference_tier("gl", "mb", ("g1", "m1", "house"), ("g3", "m3", "LOC")),
        build_reference_tier("ps", "wd", ("c1", "w1", "n")),
        build_reference_tier("graid", "tx", ("r1", "s1", "##"), ("r2", "s1", "np", "r1")),
        "</ANNOTATION_DOCUMENT>",
    ]
)
FLEX = """<document><interlinear-text><item type="title" lang="en">Home</item><phrases>
<phrase begin-time-offset="10"><words>
<word><item type="txt" lang="tr">evde</item><morphemes>
<morph><item type="txt" lang="tr">ev</item><item type="gls" lang="en">house</item>
<item type="msa" lang="en">n</item></morph>
<morph><item type="txt" lang="tr">-de</item><item type="gls" lang="en">LOC</item>
<item type="gls" lang="de">LOC</item></morph>
</morphemes><item type="gls" lang="en">at home</item></word>
<word guid="w2"><item type="txt" lang="tr">o</item><item type="pos" lang="en">pro</item></word>
</words></phrase>
<phrase><words><word><item type="txt" lang="tr">gel</item></word></words></phrase>
</phrases></interlinear-text></document>"""
TOOLBOX = r"""\ref 1
\tx evde       çocuk uyudu
\mb ev    -de  çocuk uyu   -du
\ge house -LOC child sleep -PST
\gn Haus  -LOC Kind  ruh   -PRT
\nt

\ref 2
\tx gel
"""
TABLE = """ID,Analyzed_Word,Gloss,graid,refind
1,#\tev-de\to,#\thouse-LOC\t3SG,##\tnp:l\tpro:s,∅\t101\t∅
2,gel,come,"v:pred",∅
"""
CONLLU = """# sent_id = 1
# note = slow
1\tevde\tev\tNOUN\tn\tCase=Loc\t2\tobl\t_\tAlignBegin=10|MSeg=ev-de|MGloss=house-LOC
2\tuyu\tuyu\tVERB\tv\t_\t0\troot\t_\tMGloss=sleep

# sent_id = 2
1\tgel\tgel\tVERB\tv\t_\t0\troot\t_\t_

"""
XIGT = """<xigt-corpus><igt id="i1">
<tier id="n" type="odin"><item id="n1" tag="L">ev-de o</item>
<item id="n2">house-LOC he</item></tier>
<tier id="w" type="words"><item id="w1" content="n1[0:5]"/><item id="w2" content="n1[6:7]"/></tier>
<tier id="g" type="glosses"><item id="g1" content="n2[0:5]"/><item id="g2">LOC</item></tier>
<tier id="p" type="pos"><item id="p1" alignment="w2">PRON</item></tier>
<tier id="a" type="bilingual-alignments"><item id="a1" source="w2" target="g2"/></tier>
</igt></xigt-corpus>"""

GLOSS_SCOPE = EditScope(removed=["LOC"], added=["ESS"], edited_words=["ev-de", "evde"])
RESPELLING_SCOPE = EditScope(
    removed=["-de"],
    added=["-te"],
    changed_morphs=["de"],
    changed_words=["ev-ler-de", "evlerde"],
    edited_words=["ev-ler-de", "evlerde"],
)


class Example(NamedTuple):
    """A file, and a correct edit that replaces `old_text` with `new_text`."""

    content: str
    old_text: str
    new_text: str
    scope: EditScope = GLOSS_SCOPE


EXAMPLES = {
    "elan": Example(ELAN, ">-de<", ">-te<", RESPELLING_SCOPE),
    "flex": Example(FLEX, '"en">LOC', '"en">ESS'),
    "toolbox": Example(TOOLBOX, "house -LOC", "house -ESS"),
    "cldf": Example(TABLE, "LOC", "ESS"),
    "conllu": Example(CONLLU, "-LOC", "-ESS"),
    "xigt": Example(XIGT, ">LOC<", ">ESS<"),
}
MSA_ITEM = '<item type="msa" lang="en">n</item>'
DAMAGES = [
    ("elan", {LAST_PHONE: ""}, "ph: p4 ('de') is deleted"),
    ("elan", {'"t2" TIME_VALUE="200"': '"t2" TIME_VALUE="150"'}, "mb: m1 ('ev') is re-timed"),
    ("elan", {'"t1" TIME_VALUE="100"': '"t1" TIME_VALUE="150"'}, "ph: p1 ('e') is re-timed"),
    ("elan", {'"m1"': '"m9"'}, "mb: m1 ('ev') is deleted"),
    ("elan", {'REF="w1"': 'REF="w2"'}, "ps: c1 ('n') moved"),
    ("elan", {'REF="w1"': 'REF="w3"'}, "ps: lost ['n']"),
    ("elan", {'REF="m3"': 'REF="m9"'}, "gl: g3 has no parent"),
    ("elan", {'REF="m3"': 'REF="m1"'}, "gl: children of m1 share a position"),
    ("elan", {'"m3" TIME_SLOT_REF1="t3"': '"m3" TIME_SLOT_REF1="t4"'}, "m3 has no duration"),
    ("elan", {'"m3" TIME_SLOT_REF1="t3"': '"m3" TIME_SLOT_REF1="t2"'}, "m3 overlaps"),
    ("elan", {">##<": "><"}, "graid: lost ['#', '#']"),
    (
        "elan",
        {' PREVIOUS_ANNOTATION="r1"': "", 'D="r1"': 'D="r1" PREVIOUS_ANNOTATION="r2"'},
        "follows",
    ),
    ("elan", {"a.wav": "b.wav"}, "outside the sentences: lost ('MEDIA_DESCRIPTOR'"),
    ("elan", {">Gel<": ">Git<"}, "tx: lost ['Gel']"),
    ("flex", {MSA_ITEM: ""}, "morph/msa/en: lost ['n']"),
    ("flex", {MSA_ITEM: "", "-de</item>": f"-de</item>{MSA_ITEM}"}, "'n' is no longer on 'ev'"),
    ("flex", {'"de">LOC': '"de">ESS'}, "lost ['LOC']"),
    ("flex", {"at home": "house-ESS"}, "word/gls/en: lost ['at', 'home']"),
    ("flex", {' guid="w2"': ""}, "word 'o': lost ('guid', 'w2')"),
    ("flex", {' begin-time-offset="10"': ""}, "lost ('begin-time-offset', '10')"),
    ("flex", {">Home<": "><"}, "outside the sentences"),
    ("toolbox", {"Kind ": "     "}, "gn: lost ['Kind']"),
    ("toolbox", {"Kind  ruh ": "ruh   Kind"}, "gn: 'Kind' is no longer on 'çocuk'"),
    ("toolbox", {"-LOC Kind  ruh   ": "-LOC Kind ruh "}, "gn: 'ruh' is no longer on 'uyu'"),
    ("toolbox", {"Haus  -LOC": "Haus  -ESS"}, "gn: invented ['ESS']"),
    ("toolbox", {"\\nt": "\\wd evde\n\\nt"}, "wd: invented ['evde']"),
    ("toolbox", {"\\nt\n": ""}, "nt: the empty line is deleted"),
    ("toolbox", {"\\tx gel": "\\tx  gel"}, "a sentence changed that no edit names"),
    ("toolbox", {"\\ref 2\n": ""}, "expected 3 sentences, got 2"),
    ("cldf", {"∅\t101\t∅": "∅\t∅\t101"}, "refind: '101' is no longer on 'ev-de'"),
    ("cldf", {"##\tnp:l": "np:l"}, "graid: lost ['#', '#']"),
    ("cldf", {"pro:s,∅": "pro:s,7"}, "refind: invented ['7']"),
    ("cldf", {'"v:pred"': "v:pred"}, "the quoting or line end of an unedited row changed"),
    ("cldf", {",refind": ",index"}, "expected the header"),
    ("conllu", {"Case=Loc": "_"}, "FEATS: lost ['Case', 'Loc']"),
    ("conllu", {"AlignBegin=10|": ""}, "MISC/AlignBegin: lost ['10']"),
    ("conllu", {"\t2\tobl": "\t1\tobl"}, "HEAD: lost ['uyu']"),
    ("conllu", {"# note = slow\n": ""}, "# note: lost ['slow']"),
    ("xigt", {'id="g2"': 'id="g3"'}, "dangling reference ('a1', 'target', 'g2')"),
    ("xigt", {'id="g1"': 'id="g3"'}, "item g1 ('house') is deleted"),
    ("xigt", {'alignment="w2"': 'alignment="w1"'}, "item p1 lost alignment='w2'"),
    ("xigt", {'<item id="a1" source="w2" target="g2"/>': ""}, "item a1 ('') is deleted"),
    ("xigt", {"house-LOC he": "house-ESS he"}, "ODIN's line n2 changed"),
    ("xigt", {"n1[6:7]": "n1[0:2]"}, "words/w: lost ['o']"),
]
PERMITTED_CHANGES = [
    ("elan", {'"t1"': '"renamed"'}),
    ("flex", {'"gls" lang="en">at home': '"former-gls" lang="en">at home'}),
    ("toolbox", {"\\nt": "\\auto *** sleep\n\\nt"}),
    ("toolbox", {"evde ": "evde  ", "-de ": "-de  ", "-ESS ": "-ESS  ", "-LOC ": "-LOC  "}),
]


def check_example(format_name, replacements):
    """Return the violations of the format's correct edit, followed by `replacements`."""
    example = EXAMPLES[format_name]
    content = example.content
    for old_text, new_text in [(example.old_text, example.new_text), *replacements.items()]:
        assert old_text in content
        content = content.replace(old_text, new_text)
    return find_violations(format_name, example.content.encode(), content.encode(), [example.scope])


@pytest.mark.parametrize(
    ("format_name", "replacements"), [(name, {}) for name in EXAMPLES] + PERMITTED_CHANGES
)
def test_oracle_accepts_correct_edit(format_name, replacements):
    assert check_example(format_name, replacements) == []


@pytest.mark.parametrize("format_name", EXAMPLES)
def test_oracle_rejects_change_outside_scope(format_name):
    content, old_text, new_text, _ = EXAMPLES[format_name]
    after = content.replace(old_text, new_text).encode()
    assert find_violations(format_name, content.encode(), after, [EditScope()])


@pytest.mark.parametrize(("format_name", "replacements", "expected_message"), DAMAGES)
def test_oracle_reports_damage(format_name, replacements, expected_message):
    assert expected_message in "\n".join(check_example(format_name, replacements))


@pytest.mark.parametrize(("merged_cell", "expected"), [("np:l.pro:s", []), ("np:l", ["pro", "s"])])
def test_dependants_of_joined_words_must_be_combined(merged_cell, expected):
    after = TABLE.replace("ev-de\to", "ev-de-o").replace("LOC\t3SG", "LOC-3SG")
    after = after.replace("np:l\tpro:s,∅\t101\t∅", f"{merged_cell},∅\t101")
    scope = EditScope(changed_words=["ev-de", "o"], edited_words=["ev-de", "o"])
    actual = find_violations("cldf", TABLE.encode(), after.encode(), [scope])
    assert actual == ([f"graid: lost {expected}"] if expected else [])


def test_oracle_does_not_import_spacy_igt():
    paths = list((ROOT / "tests" / "support" / "oracle").glob("*.py"))
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert "from lxml import etree" in imports
    assert [line for line in imports if "spacy_igt" in line or "support" in line] == []
