"""Determine the role of each marker, which varies by project, and split a file into records."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ...util.errors import FormatError
from ..common.base import ReadOptions, logger
from ..common.markers import Field
from ..common.placeholders import is_filler
from ..common.tier_detection import (
    SAMPLE_SIZE,
    compute_coverage_ratio,
    detect_line_tiers,
    is_note_tier,
    select_top_scoring_tiers,
)
from ..common.tier_selection import (
    TIER_OPTIONS,
    TierSelection,
    format_tier_flag,
    make_missing_tier_error,
    report_tier_selections,
    uses_default_markers,
)
from .record import INTERLINEAR_ROLES, get_base_marker

HEADER_MARKER = "_sh"
TEXT_ID_MARKER = "id"
# The standard markers for each role, in order of preference. The writer uses the first.
STANDARD_MARKERS = {
    "text": "tx t txt text utterance transcription",
    "words": "auto_wd wd w word words wrd mot",
    "morphemes": "mb m mr mph mrph morph morpheme morphemes",
    "glosses": "ge gl g gls gloss glosses mgl",
    "pos": "ps p pos",
    "translation": "ft f fte fe l free translation",
    "auto_morphemes": "autom",
    "auto_glosses": "auto",
    "auto_crc": "autocrc",
    "auto_pos": "autops",
    "auto_fault": "autofault",
}
# Patterns for other languages' lines, and for markers that some projects use otherwise.
_FALLBACK_PATTERNS = {
    "text": "trs orth ort or ut utt",
    "morphemes": "mo mor mp",
    "glosses": r"mg eg ig gn g[a-z] (ge|gl|gls|gloss)[_-]\w+",
    "translation": r"te tf e en eng trans tl fn ft[_-]?\w{1,3} f[a-z] tn ot tr",
}
DEFAULT_MARKERS = {role: names.split()[0] for role, names in STANDARD_MARKERS.items()}
_SHOEBOX_MARKERS = {"morphemes": "m", "glosses": "g", "pos": "p", "translation": "f"}
_REFERENCE_MARKERS = ("ref", "rf", "utterance_id", "segnum")
_LANGUAGE_MARKER_PATTERN = re.compile(r"(?:gl|ft)_([a-z]{2,3})")


def parse_marker_language(marker: str) -> str | None:
    """Return the language code in a marker such as `ft_es`, or None if it has none."""
    match = _LANGUAGE_MARKER_PATTERN.fullmatch(marker)
    return match[1] if match else None


def list_candidate_markers(role: str, markers: Sequence[str]) -> list[str]:
    """Return those of `markers` whose names suit `role`, in order of preference."""
    patterns = f"{STANDARD_MARKERS[role]} {_FALLBACK_PATTERNS.get(role, '')}".split()
    matches = (
        marker for pattern in patterns for marker in markers if re.fullmatch(pattern, marker)
    )
    return list(dict.fromkeys(matches))


def choose_markers(path: Path, fields: Sequence[Field], options: ReadOptions) -> dict[str, str]:
    """Return the marker for each role, with defaults for the lines that `fields` lack.

    Logs each ambiguous choice. Raises FormatError, which names `path`, if no marker holds the text
    or one that `options` requests is missing.
    """
    value_counts: Counter[str] = Counter()
    for field in fields:
        if field.marker and field.marker != HEADER_MARKER:
            value_counts[get_base_marker(field)] += not is_filler(field.value)
    marker_list = ", ".join(f"\\{marker}" for marker, _ in value_counts.most_common(30)) or "none"
    selected = {}
    for role, option in TIER_OPTIONS.items():
        # A missing language-specific line is added, instead of using another language's line.
        preferred = options.preferred_tiers.get(option, "")
        is_language_specific = (
            list_candidate_markers(role, [preferred])
            and preferred not in STANDARD_MARKERS[role].split()
        )
        addable_markers = (
            [preferred] if is_language_specific and role in ("glosses", "translation") else []
        )
        if (
            name := (options.get_requested_tier(option, [*value_counts, *addable_markers]) or "")
            .lstrip("\\")
            .lower()
        ):
            if name not in value_counts and not list_candidate_markers(role, [name]):
                available = [f"\\{marker}" for marker, _ in value_counts.most_common()]
                raise make_missing_tier_error(path, "marker", option, f"\\{name}", available)
            selected[role] = name
    selections = []
    for role in STANDARD_MARKERS:
        candidate_markers = [
            marker
            for marker in list_candidate_markers(role, list(value_counts))
            if marker not in selected.values()
        ]
        if role in selected or not candidate_markers:
            continue
        if role == "glosses" and candidate_markers[1:] and "morphemes" in selected:
            tiers = _sample_tiers(fields, selected["morphemes"])
            gloss_tiers = {
                marker: tiers.get(marker, [])
                for marker in candidate_markers
                if 2 * value_counts[marker] >= value_counts[candidate_markers[0]]
            }
            gloss_tiers = {
                marker: list(map(_fill_placeholders, tier)) for marker, tier in gloss_tiers.items()
            }
            best_markers = select_top_scoring_tiers(
                gloss_tiers, partial(compute_coverage_ratio, tiers[selected["morphemes"]])
            )
            candidate_markers = best_markers + [
                marker for marker in candidate_markers if marker not in best_markers
            ]
        # An empty gloss line is selected in order to be filled; other roles prefer content.
        selected[role] = max(
            candidate_markers, key=lambda marker: role == "glosses" or value_counts[marker] > 0
        )
        alternatives = [
            f"\\{marker}"
            for marker in candidate_markers
            if marker != selected[role] and value_counts[marker]
        ]
        is_standard = selected[role] in STANDARD_MARKERS[role].split() or parse_marker_language(
            selected[role]
        )
        if role in TIER_OPTIONS and (alternatives or not is_standard):
            selections.append(
                TierSelection(TIER_OPTIONS[role], f"\\{selected[role]}", alternatives)
            )
    for role, marker in _detect_markers_by_content(
        path, fields, selected, list(value_counts)
    ).items():
        selected[role] = marker
        selections.append(TierSelection(TIER_OPTIONS[role], f"\\{marker}", ()))
    if not {"text", "words", "morphemes"} & selected.keys():
        raise FormatError(
            f"{path}: could not detect the text marker; "
            f"name it with --text-tier or --morpheme-tier (the file has {marker_list})."
        )
    report_tier_selections(path, selections)
    _report_unknown_lines(path, fields, selected)
    defaults = DEFAULT_MARKERS | (_SHOEBOX_MARKERS if selected.get("text") == "t" else {})
    used_markers = set(selected.values())
    unused_defaults = {
        role: f"{name}2" if name in used_markers else name for role, name in defaults.items()
    }
    markers = unused_defaults | selected
    return markers | _choose_guess_markers(fields, markers, list(value_counts))


def _fill_placeholders(line: str) -> str:
    """Return `line` with a word for each `***` and `???`, which hold the position of a gloss."""
    return line if is_filler(line) else re.sub(r"[*?]{3}", "gloss", line)


def _sample_tiers(fields: Sequence[Field], key_marker: str) -> dict[str, list[str]]:
    """Return a sample of each marker's values, with one value for each field of `key_marker`."""
    rows: list[dict[str, str]] = [{}]
    for field in fields:
        if (marker := get_base_marker(field)) in rows[-1] and key_marker in rows[-1]:
            if len(rows) == SAMPLE_SIZE:
                break
            rows.append({})
        if marker:
            rows[-1][marker] = " ".join(field.value.split())
    rows = [row for row in rows if key_marker in row]
    return {
        marker: [row.get(marker, "") for row in rows]
        for marker in {key_marker: 0, **{row_marker: 0 for row in rows for row_marker in row}}
    }


def _detect_markers_by_content(
    path: Path, fields: Sequence[Field], selected: Mapping[str, str], markers: Sequence[str]
) -> dict[str, str]:
    """Return the non-standard marker for each role that the content of `fields` identifies."""
    known_markers = {
        marker for role in STANDARD_MARKERS for marker in list_candidate_markers(role, markers)
    } | {*selected.values(), *_REFERENCE_MARKERS}
    unknown = [
        marker for marker in markers if marker not in known_markers and not is_note_tier(marker)
    ]
    if not unknown or TIER_OPTIONS.keys() <= selected.keys():
        return {}
    tiers = _sample_tiers(fields, selected.get("morphemes") or selected.get("text") or unknown[0])
    known_tiers = {
        role: tiers.get(marker, []) for role, marker in selected.items() if role in TIER_OPTIONS
    }
    detected = detect_line_tiers(
        path, known_tiers, {f"\\{marker}": tiers.get(marker, []) for marker in unknown}
    )
    return {role: name[1:] for role, name in detected.items()}


def list_other_gloss_markers(markers: Mapping[str, str], file_markers: Sequence[str]) -> list[str]:
    """Return the gloss markers in `file_markers` that have no role in `markers`."""
    return [
        marker
        for marker in list_candidate_markers("glosses", file_markers)
        if marker not in markers.values()
    ]


def _choose_guess_markers(
    fields: Sequence[Field], markers: Mapping[str, str], file_markers: Sequence[str]
) -> dict[str, str]:
    r"""Return gloss-specific guess markers by role, such as `\auto_gs`, or {} for the defaults."""
    gloss_marker = markers["glosses"]
    suffixed_markers = {
        role: f"{markers[role]}_{gloss_marker}" for role in ("auto_glosses", "auto_crc")
    }
    if suffixed_markers["auto_glosses"] in file_markers:
        return suffixed_markers
    compared = [
        markers["auto_glosses"],
        gloss_marker,
        *list_other_gloss_markers(markers, file_markers),
    ]
    values: dict[str, list[str]] = {marker: [] for marker in compared}
    for field in fields if compared[0] in file_markers else ():
        values.get(get_base_marker(field), []).append(field.value)
    guesses, glosses, *other_values = (" ".join(values[marker]) for marker in compared)
    is_standard = gloss_marker in STANDARD_MARKERS["glosses"].split()
    return (
        {}
        if uses_default_markers(is_standard, guesses, glosses, other_values)
        else suffixed_markers
    )


def _report_unknown_lines(path: Path, fields: Sequence[Field], selected: Mapping[str, str]) -> None:
    """Log a warning if a role has no marker, and a frequent unknown marker may hold it."""
    missing = [role for role in TIER_OPTIONS if role not in selected]
    known = {"", HEADER_MARKER, TEXT_ID_MARKER, "nt", *_REFERENCE_MARKERS, *selected.values()}
    counts = Counter(get_base_marker(field) for field in fields if " " in field.value)
    known.update(marker for marker in counts if marker.startswith("auto"))
    sentence_count = max(counts[marker] for marker in selected.values())
    unknown = [
        f"\\{marker}"
        for marker, count in counts.items()
        if marker not in known and count > sentence_count / 2
    ]
    if missing and unknown:
        flags = [format_tier_flag(TIER_OPTIONS[role]) for role in missing]
        descriptions = (" or ".join(names) for names in (missing, unknown, flags))
        logger.warning("%s: found no %s; to read %s as such, use %s.", path, *descriptions)


def split_records(fields: Sequence[Field], markers: Mapping[str, str]) -> Iterator[list[Field]]:
    r"""Yield the fields of each sentence. A text's `\id` and header go with its first sentence."""
    names = [get_base_marker(field) for field in fields]
    counts = Counter(names)
    line_markers = {markers[role] for role in (*INTERLINEAR_ROLES, "translation")}
    first_index = next((index for index, name in enumerate(names) if name in line_markers), 0)
    last_index = max((index for index, name in enumerate(names) if name in line_markers), default=0)
    leading_markers = [name for name in names[:first_index] if name]
    # The first sentence may lack its \ref, but a \ref that ends the file follows its sentence.
    reference_markers = [
        name
        for name in _REFERENCE_MARKERS
        if name in leading_markers or (name == "ref" and name not in names[last_index:])
    ]
    reference = next(filter(counts.get, reference_markers), None) or max(
        leading_markers, key=counts.__getitem__, default=HEADER_MARKER
    )
    # Where references are rare or missing, a sentence ends with its translation, if any has one.
    translation = markers["translation"]
    sentence_count = counts[translation] or (
        0 if reference in _REFERENCE_MARKERS else counts[names[first_index]]
    )
    start_marker = (
        names[first_index]
        if sentence_count > 1.5 * counts[reference] or not counts[reference]
        else None
    )

    # In some projects, \id is a line of each sentence that holds dictionary entry numbers.
    is_id_a_line = (
        TEXT_ID_MARKER not in leading_markers and counts[TEXT_ID_MARKER] >= counts[reference] > 0
    )

    record: list[Field] = []
    seen: set[str] = set()
    for field, name in zip(fields, names, strict=True):
        if (
            (name == reference and (name in seen or seen & line_markers))
            or (
                name == TEXT_ID_MARKER
                and not is_id_a_line
                and _starts_new_text(seen, line_markers, reference, counts)
            )
            or (
                name == start_marker
                and name in seen
                and (translation in seen or not counts[translation])
            )
        ):
            yield record
            record, seen = [], set()
        record.append(field)
        seen.add(name)
    if record:
        yield record


def _starts_new_text(
    seen: set[str], line_markers: set[str], reference: str, counts: Counter[str]
) -> bool:
    r"""Return whether an `\id` after the markers `seen` starts a new text."""
    return bool(seen & line_markers) or (
        reference in seen and counts[TEXT_ID_MARKER] < counts[reference]
    )
