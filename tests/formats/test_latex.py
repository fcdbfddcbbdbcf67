"""LaTeX output for gb4e and expex."""

import shutil
import subprocess

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.util.errors import FormatError

DOG = IGT(
    text="Inuga hoeta.",
    morphemes="inu-ga hoe-ta .",
    glosses="dog-NOM bark.out-3sg.PST",
    auto_glosses="***-*** bark.out-***",
    translation="The dog barked.",
)
SPECIAL_TEXTS = [
    r"\input{missing.tex}",
    r"\end{document}",
    r"\\",
    r"\xe",
    "}{",
    "50%",
    "$x_1^2$",
    "^^5cend",
    "a&b#1",
    "a//b",
    "//",
    "[x]",
    "<x>",
    "[",
    "]",
    "+",
    "@",
    "*x",
    "a~b",
    "a--b",
    'a|"b"',
    "!`x",
]


def render_body(tmp_path, records, format=None):
    write(tmp_path / "out.tex", records, format)
    document = (tmp_path / "out.tex").read_text().split("\\begin{document}")[1]
    return document.split("\\end{document}")[0].strip().splitlines()


def test_gb4e_is_the_default(tmp_path):
    assert render_body(tmp_path, [DOG]) == [
        r"\begin{exe}",
        r"\ex Inuga hoeta.",
        r"\gll {inu-ga} {hoe-ta} {.}\\",
        r"{dog-\textsc{nom}} {\igtguess{bark.out}-\textsc{3sg}.\textsc{pst}} {}\\",
        r"\glt ‘The dog barked.’",
        r"\end{exe}",
    ]


def test_expex_is_chosen_by_name(tmp_path):
    assert render_body(tmp_path, [IGT(morphemes="ku<r>al", glosses="big<PL>")], "expex") == [
        r"\ex",
        r"\begingl",
        r"\gla {ku\textless{}r\textgreater{}al} //",
        r"\glb {big\textless{}\textsc{pl}\textgreater{}} //",
        r"\endgl",
        r"\xe",
    ]


def test_the_pos_line_is_reported_as_lost(tmp_path, caplog):
    write(tmp_path / "out.tex", [IGT(morphemes="inu", glosses="dog", pos="n"), DOG])
    assert "the gb4e format could not hold the pos line (1 record)" in caplog.text


def test_latex_is_not_read(tmp_path):
    write(tmp_path / "out.tex", [DOG])
    with pytest.raises(FormatError, match="is LaTeX"):
        read(tmp_path / "out.tex")


@pytest.mark.parametrize("format", ["gb4e", "expex"])
@pytest.mark.parametrize("engine", ["lualatex", "xelatex", "pdflatex"])
def test_output_compiles_and_prints_special_characters_literally(tmp_path, engine, format):
    if not all(map(shutil.which, [engine, "kpsewhich", "pdftotext"])):
        pytest.skip(f"needs {engine} and pdftotext: see docs/reference/formats/latex.md")
    for required_file in (f"{format}.sty", f"{engine}.ini"):
        if subprocess.run(["kpsewhich", required_file], capture_output=True).returncode:
            pytest.skip(f"needs {required_file}: see docs/reference/formats/latex.md")
    records = [
        DOG,
        *(
            IGT(text=f"{text} z", morphemes=f"{text} y", glosses=f"{text} y", translation=text)
            for text in SPECIAL_TEXTS
        ),
        *(IGT(text=text, fault="broken") for text in SPECIAL_TEXTS),
        IGT(text="", fault="broken"),
        IGT(text="", translation="alone"),
        IGT(morphemes="one two", glosses="misaligned", translation="a\n\nb\x00\x7f\ufffd"),
        IGT(morphemes="mu-∅ " * 60, glosses="go-3SG " * 60, auto_glosses="go-3SG " * 60),
        IGT(text="theend" if engine == "pdflatex" else "ʔəŋ кошка theend"),
    ]
    write(tmp_path / "out.tex", records, format)
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "out.tex"]
    process = subprocess.run(
        command, cwd=tmp_path, capture_output=True, errors="replace", timeout=300
    )
    assert process.returncode == 0, process.stdout[-2000:]
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "out.pdf", "-"], text=True)
    assert f"({len(records)})" in printed
    assert "theend" in printed
    if engine != "pdflatex":  # Its bitmap fonts do not map glyphs to characters.
        printed = printed.replace(" ", "").lower()
        assert {
            text: printed.count(text) for text in SPECIAL_TEXTS if printed.count(text) < 5
        } == {}


def compile_records(directory, records, format="gb4e"):
    """Write `records` as LaTeX and run LuaLaTeX. Return its exit code and its unwrapped log."""
    if not all(map(shutil.which, ["lualatex", "pdftotext", "fc-list"])):
        pytest.skip("needs lualatex, pdftotext and fc-list: see docs/reference/formats/latex.md")
    write(directory / "out.tex", records, format)
    command = ["lualatex", "-interaction=nonstopmode", "-no-shell-escape", "out.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True, timeout=300)
    return process.returncode, (directory / "out.log").read_text(errors="replace").replace("\n", "")


def require_fonts(text):
    for code in {f"{ord(character):x}" for character in text}:
        has_fontconfig = shutil.which("fc-list")
        if not (has_fontconfig and subprocess.check_output(["fc-list", f":charset={code}"])):
            pytest.skip(f"needs a font with U+{code}: see docs/reference/formats/latex.md")


@pytest.mark.parametrize("format", ["gb4e", "expex"])
def test_other_scripts_are_printed_in_fallback_fonts(tmp_path, format):
    thai, georgian, hebrew = "ภาษาไทย", "ქართული", "שלום"
    require_fonts(thai + georgian + hebrew)
    records = [
        IGT(morphemes=f"{thai} {georgian}-ma {hebrew}", glosses="Thai Georgian-ERG peace"),
        IGT(text="zero\u200bwidth\u200d \u200e\ufeffmarks", translation=thai * 40),
    ]
    exit_code, log = compile_records(tmp_path, records, format)
    assert exit_code == 0, log[-2000:]
    assert "Missing character" not in log
    printed = subprocess.check_output(["pdftotext", tmp_path / "out.pdf", "-"], text=True)
    printed = "".join(printed.split())
    assert printed.count(thai) == 41  # Text beyond the edge of the page would not be extracted.
    assert georgian in printed
    assert hebrew in printed  # pdftotext would reverse letters that were set left to right.


@pytest.mark.parametrize("context", ["a", "ภาษา"])
def test_a_character_in_no_font_fails_the_compilation(tmp_path, context):
    require_fonts(context)
    exit_code, log = compile_records(tmp_path, [IGT(text=f"{context}\U0010fabc")])
    assert exit_code != 0
    assert "Missing character" in log
    assert "U+10FABC" in log
