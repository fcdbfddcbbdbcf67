"""Font selection and script layout for LaTeX output, so that no character is silently omitted."""

import re
import textwrap
import unicodedata

_FONT_SETUP = r"""\usepackage{iftex}
\tracinglostchars=3 % A character that no font has is an error.
\iftutex
  \usepackage{fontspec}
  \defaultfontfeatures[\rmfamily]{}% Apostrophes and hyphens stay as typed.
  % Name a font here that has your script and small capitals.
  \IfFontExistsTF{Charis SIL}{\def\igtfont{Charis SIL}}{\def\igtfont{Latin Modern Roman}}
  \setmainfont{\igtfont}
\else
  \usepackage[T1]{fontenc}
\fi
"""
# TeX reads this code before Lua does, so it has no "#", "%", "~" or Lua comment.
_FONT_FALLBACK = r"""\ifluatex % Take the characters that the main font lacks from other fonts.
\IfFontExistsTF{igt-rescan}{}{}% A failed lookup adds newly installed fonts to the font index.
\normalfont
\directlua{
  local main_font, missing_by_script = font.getfont(font.current()), {}
  for _, code in ipairs({
CODE_POINTS
  }) do
    if not main_font.characters[code] then
      local buffer = luaharfbuzz.Buffer.new()
      buffer:add_codepoints({code})
      buffer:guess_segment_properties()
      local script = tostring(buffer:get_script()):lower():match("[a-z]+") or "zyyy"
      missing_by_script[script] = missing_by_script[script] or {}
      missing_by_script[script][code] = true
    end
  end
  local installed, fallbacks, fonts_by_script = {}, {}, {}
  local index = next(missing_by_script) and luaotfload.aux.read_font_index().mappings
  for _, entry in ipairs(index or {}) do
    local name, subfont = entry.fontname or "lastresort", (entry.subfont or 1) - 1
    local is_usable = lfs.isfile(entry.fullpath) and not name:find("lastresort")
    local face = is_usable and luaharfbuzz.Face.new(entry.fullpath, subfont)
    if face then
      local is_regular = (entry.italicangle or 0) == 0 and (entry.pfmweight or 400) == 400
      local is_serif = name:find("serif") or name:find("naskh")
      table.insert(installed, {
        glyphs = luaharfbuzz.Font.new(face),
        preference = (is_regular and 0.5 or 0) + (is_serif and 0.25 or 0),
        request = "[" .. entry.fullpath .. "](" .. subfont .. "):mode=harf",
      })
    end
  end
  local function find_best_font(missing)
    local best_font, best_score = nil, 0.9
    for _, candidate in ipairs(installed) do
      local score = candidate.preference
      for code in pairs(missing) do
        if candidate.glyphs:get_nominal_glyph(code) then score = score + 1 end
      end
      if score > best_score then best_font, best_score = candidate, score end
    end
    return best_font
  end
  local uses_main_font = {latn = true, cyrl = true, grek = true, zyyy = true, zinh = true}
  for script, missing in table.sortedhash(missing_by_script) do
    for best_font in find_best_font, missing do
      for code in pairs(missing) do
        if best_font.glyphs:get_nominal_glyph(code) then missing[code] = nil end
      end
      table.insert(fallbacks, best_font.request)
      if not (uses_main_font[script] or fonts_by_script[script]) then
        fonts_by_script[script] = best_font.request .. ";script=" .. script .. ";fallback=igt"
      end
    end
  end
  if next(fallbacks) then
    table.insert(fallbacks, 1, main_font.specification.specification)
    luaotfload.add_fallback("igt", fallbacks)
    luaotfload.add_multiscript("igt", fonts_by_script)
    token.set_macro("igtfallback", "fallback=igt;multiscript=igt")
  end
}
\ifdefined\igtfallback\setmainfont{\igtfont}[RawFeature={\igtfallback}]\fi
\fi
"""
_RIGHT_TO_LEFT_MACRO = r"""\ifluatex
  \newcommand{\igtrtl}[1]{\leavevmode{\textdir TRT #1}}% Right-to-left text.
\else
  \newcommand{\igtrtl}[1]{\ifxetex\TeXXeTstate=1 \leavevmode\beginR#1\endR\else#1\fi}
\fi
"""
# Characters other than Latin-1 and quotation marks, which every main font has.
_UNCOMMON_CHARACTER_PATTERN = re.compile("[^\x00-\xff‘’“”]")
_RIGHT_TO_LEFT = (
    "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e900-\U0001e94b"
)
_RIGHT_TO_LEFT_PATTERN = re.compile(
    f"[{_RIGHT_TO_LEFT}](?:[ ,.:;!?=\u200c\u200d-]*[{_RIGHT_TO_LEFT}])*"
)
# Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese have no spaces between words.
_UNSPACED_RUN_PATTERN = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef\U00020000-\U0003ffff]{20,}"
)
_LINE_BREAK = r"\hfil\penalty500\hfilneg{}"
_MIN_BREAK_DISTANCE = 8
# Thai and Lao vowels that follow their consonant, though Unicode classes them as letters.
_TRAILING_VOWELS = "ะาำະາຳ"
# Thai and Lao vowels that precede their consonant, and the Myanmar and Khmer stacking signs.
_JOINING_CHARACTERS = "เแโใไເແໂໃໄ\u1039\u17d2"


def render_font_setup(body: str) -> str:
    """Return the preamble lines that select fonts for the characters in the document `body`."""
    characters = sorted(set(_UNCOMMON_CHARACTER_PATTERN.findall(body)))
    setup = _FONT_SETUP
    if characters:
        code_points = ", ".join(f"0x{ord(character):04X}" for character in characters)
        lines = textwrap.indent(textwrap.fill(code_points, 96), "    ")
        setup += _FONT_FALLBACK.replace("CODE_POINTS", lines)
    return setup + (_RIGHT_TO_LEFT_MACRO if r"\igtrtl{" in body else "")


def add_script_markup(escaped_text: str) -> str:
    """Mark right-to-left runs, and allow line breaks in long runs of scripts without spaces."""
    marked_text = _RIGHT_TO_LEFT_PATTERN.sub(r"\\igtrtl{\g<0>}", escaped_text)
    return _UNSPACED_RUN_PATTERN.sub(lambda match: _insert_line_breaks(match[0]), marked_text)


def _insert_line_breaks(run: str) -> str:
    """Insert optional line breaks in `run`, never before a mark or inside a consonant stack."""
    chunks = [""]
    for character in run:
        is_boundary = (
            len(chunks[-1]) >= _MIN_BREAK_DISTANCE
            and unicodedata.category(character) == "Lo"
            and character not in _TRAILING_VOWELS
            and chunks[-1][-1] not in _JOINING_CHARACTERS
        )
        if is_boundary:
            chunks.append("")
        chunks[-1] += character
    return _LINE_BREAK.join(chunks)
