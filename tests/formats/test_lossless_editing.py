"""Random edits to whole files, saved in rounds and audited by an independent oracle.

LOSSLESS_SEED selects other edits, and LOSSLESS_ROUNDS sets the number of saves per file.
Run with `-rP` to see each file's counts.
"""

import difflib
import os
import re
import shutil
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from spacy_igt import IGT, read, write
from spacy_igt.formats.file_editor import FileEditor
from spacy_igt.record.editing import get_surface_words
from spacy_igt.record.leipzig import UNKNOWN
from spacy_igt.record.pos import get_pos_tags
from spacy_igt.record.status import AnnotationStatus
from spacy_igt.util.errors import FormatError
from support.examples import get_example_count
from support.oracle import EditScope, find_violations, split_tokens
from support.paths import FIXTURES
from support.random_edits import WORD_EDIT_KINDS, draw_edit, draw_repair

SEED = os.environ.get("LOSSLESS_SEED", "0")
ROUND_COUNT = int(os.environ.get("LOSSLESS_ROUNDS") or get_example_count(quick=2, full=4))
SENTENCES_PER_ROUND = 18
EDITS_PER_SENTENCE = 3
MIN_EDIT_COUNT = 100
MAX_EXTRA_ROUNDS = 6
"""A file with few sentences gets up to this many more rounds, to reach MIN_EDIT_COUNT."""
MIN_SAVED_RATIO = 0.99
MAX_REPORTED_FAILURES = 3
MAX_DIFF_LINES = 70

REAL_FILE_PATTERNS = {
    "cldf": ["*formats/cldf/*/examples.csv", "*formats/cldf/*/utterances.csv"],
    "conllu": ["*formats/conllu/*/*.conllu"],
    "elan": ["*formats/elan/*/*.eaf"],
    "flex": ["*formats/flextext/*/*"],
    "toolbox": ["*formats/toolbox/*/*"],
    "xigt": ["*formats/xigt/*/*.xml"],
}
ENCODINGS = {"pem_txt_sb.db": "cp1252", "toolbox.txt": "latin-1"}
FIXTURE_FILES = {
    "cldf": ["cldf/examples.csv", "files-0.2.0/glossed.csv"],
    "conllu": ["treebank.conllu", "reading/glossed.conllu"],
    "elan": ["files-0.2.0/glossed.eaf", "reading/elan-graid-placeholders.eaf"],
    "flex": ["story.flextext", "files-0.2.0/glossed.flextext"],
    "toolbox": ["toolbox/market.sfm", "safety/two-gloss-languages.sfm"],
    "xigt": ["enriched.xml", "files-0.2.0/glossed.xml"],
}


def summarize_record(record):
    """Return what must be equal after saving. A format may choose its own gloss separators."""
    translation = " ".join((record.translation or "").split())
    if record.problem:
        return "misaligned", split_tokens(record.glosses), translation
    words = [word for _, word in get_surface_words(record) if not word.punctuation]
    # A word that awaits its segmentation may have any separators in its placeholder form.
    forms = " ".join(
        word.form if word.is_glossed or word.morphemes[1:] else "".join(split_tokens(word.form))
        for word in words
    )
    forms = unicodedata.normalize("NFC", forms)
    glosses = [
        UNKNOWN if word.gloss[slice(*morph.gloss_span)] == UNKNOWN else split_tokens(morph.gloss)
        for word in words
        for morph in word.morphemes
    ]
    # Where a clitic has its own cell, a file does not store whether it is written apart.
    forms = re.sub(" (?=[-=])|(?<=[-=]) ", "", forms)
    guessed_flags = [morph.guessed for word in words for morph in word.morphemes if morph.gloss]
    tagged_words = zip(record.words, get_pos_tags(record) or (), strict=False)
    tags = " ".join(tag.text for word, tag in tagged_words if not word.punctuation)
    return forms, glosses, guessed_flags, split_tokens(tags), translation


def is_read_back(original, expected, actual):
    """Return whether `actual` has the edited lines, and each cleared word is still unsegmented."""
    if not original.problem and get_pos_tags(original) is None:
        # The editor leaves a `pos` line that does not fit alone. The oracle audits its cells.
        expected, actual = (replace(record, pos=None) for record in (expected, actual))
    expected_count, actual_count = (
        sum(word.status is AnnotationStatus.UNSEGMENTED for _, word in get_surface_words(record))
        for record in (expected, actual)
    )
    return summarize_record(expected) == summarize_record(actual) and expected_count <= actual_count


def format_lines(record):
    names = ("text", "morphemes", "glosses", "pos", "translation", "auto_morphemes", "auto_glosses")
    return "".join(f"    {name}: {line}\n" for name in names if (line := getattr(record, name)))


@dataclass
class EditedSentence:
    """A sentence with the edits that were saved to it in the current round."""

    original: IGT
    record: IGT
    scope: EditScope = field(default_factory=EditScope)
    kinds: list = field(default_factory=list)
    patched: IGT | None = None
    word_index: int | None = None

    def describe(self):
        return (
            f"{Path(self.original.place).name} {self.kinds}\n"
            f"  before:\n{format_lines(self.original)}  after:\n{format_lines(self.record)}"
        )


class EditingRun:
    """The state of one file over all rounds."""

    def __init__(self, path, seed):
        self.path, self.random = path, Random(seed)
        self.encoding = ENCODINGS.get(path.name)
        self.records = list(read(path, encoding=self.encoding))
        self.format_name = self.records[0].source.format
        self.edit_counts, self.refusals, self.edited_indices = Counter(), [], set()

    def run_round(self, *, use_write, repair):
        """Edit some sentences, save with `write` or FileEditor, and read the file again."""
        self.before, self.editor = self.path.read_bytes(), FileEditor(self.path, self.records)
        selected = self.select_indices()
        misaligned = [index for index, record in enumerate(self.records) if record.problem]
        self.sentences = {
            index: EditedSentence(self.records[index], self.records[index])
            for index in sorted([*selected, *(misaligned if repair else ())])
        }
        for step in range(EDITS_PER_SENTENCE):
            # The repairs come last, so that the oracle checks them only once.
            for index in self.sentences if step == EDITS_PER_SENTENCE - 1 else selected:
                self.edit_sentence(index)
            content = self.editor.render()
            self.check_content(content)
        expected = list(self.records)
        for index, sentence in self.sentences.items():
            expected[index] = sentence.record
        if use_write:
            write(self.path, expected)
            if self.path.read_bytes() != content:
                self.check_content(self.path.read_bytes())
        else:
            self.path.write_bytes(content)
        # In a tiny file, clearing one word can make another gloss tier the fullest.
        is_tiny = len(expected) < SENTENCES_PER_ROUND
        tiers = {self.format_name: expected[0].source.tiers} if is_tiny else None
        self.records = list(read(self.path, encoding=self.encoding, tiers=tiers))
        self.check_records(expected)

    def select_indices(self):
        """Return the aligned sentences to edit, up to half of them edited in an earlier round."""
        aligned = [index for index, record in enumerate(self.records) if not record.problem]
        self.random.shuffle(aligned)
        repeated = [index for index in aligned if index in self.edited_indices]
        candidates = dict.fromkeys(repeated[: SENTENCES_PER_ROUND // 2] + aligned)
        return list(candidates)[:SENTENCES_PER_ROUND]

    def draw_next_edit(self, sentence):
        """Return an edit of the least used kind that applies, or None."""
        if sentence.record.problem:
            return draw_repair(sentence.record, self.random)
        kinds = sorted(
            WORD_EDIT_KINDS, key=lambda kind: self.edit_counts[kind] + self.random.random()
        )
        word_index = self.random.choice([sentence.word_index, None])
        edits = (
            draw_edit(kind, sentence.record, self.random, self.encoding, word_index)
            for kind in kinds
        )
        return next(filter(None, edits), None)

    def edit_sentence(self, index):
        sentence = self.sentences[index]
        if (edit := self.draw_next_edit(sentence)) is None:
            return
        self.edit_counts[edit.kind] += 1
        edited = EditedSentence(
            sentence.original,
            edit.record,
            sentence.scope + edit.scope,
            [*sentence.kinds, edit.kind],
        )
        try:
            edited.patched = self.editor.patch_record(edit.record)
        except FormatError as error:
            self.refusals.append((edit.kind, f"REFUSED: {error}\n{edited.describe()}"))
            return
        except Exception as error:
            error.add_note(edited.describe())
            raise
        edited.word_index = edit.word_index
        self.sentences[index] = edited
        self.editor.set_record(index, edited.patched)
        self.edited_indices.add(index)

    def find_violations(self, content, sentences):
        scopes = [sentence.scope for sentence in sentences if sentence.patched]
        return find_violations(self.format_name, self.before, content, scopes, self.encoding)

    def check_content(self, content):
        """Fail if the oracle rejects `content`, and report the sentences that it rejects alone."""
        if violations := self.find_violations(content, self.sentences.values()):
            reports = list(islice(self.report_sentences(), MAX_REPORTED_FAILURES))
            combined = f"Only in combination: {violations}\n{self.format_diff(content)}"
            pytest.fail("\n".join(reports) or combined, pytrace=False)

    def report_sentences(self):
        for index in self.sentences:
            self.editor.set_record(index, None)
        for index, sentence in self.sentences.items():
            if sentence.patched:
                self.editor.set_record(index, sentence.patched)
                content = self.editor.render()
                self.editor.set_record(index, None)
                if violations := self.find_violations(content, [sentence]):
                    diff = self.format_diff(content)
                    yield f"VIOLATION: {violations}\n{sentence.describe()}{diff}"

    def format_diff(self, content):
        texts = (
            data.decode(self.encoding or "utf-8", "replace") for data in (self.before, content)
        )
        # A new column of a table adds a comma to every row.
        old_lines, new_lines = ([line.strip(" \t,") for line in t.splitlines()] for t in texts)
        diff = difflib.unified_diff(old_lines, new_lines, n=1, lineterm="")
        return "\n".join(islice(diff, 2, MAX_DIFF_LINES))

    def check_records(self, expected_records):
        """Fail unless the file reads as `expected_records`."""
        assert len(self.records) == len(expected_records)
        reports = []
        for index, (expected, actual) in enumerate(
            zip(expected_records, self.records, strict=True)
        ):
            sentence = self.sentences.get(index) or EditedSentence(expected, expected)
            if expected.lines != actual.lines and (
                not sentence.patched or not is_read_back(sentence.original, expected, actual)
            ):
                reports.append(f"MISREAD: {sentence.describe()}  read:\n{format_lines(actual)}")
        if reports:
            pytest.fail("\n".join(reports[:MAX_REPORTED_FAILURES]), pytrace=False)


def check_saved_ratio(runs):
    """Fail if over 1% of the edits in `runs` were refused, with or without the many repairs."""
    edit_counts = sum((run.edit_counts for run in runs), Counter())
    refusals = [refusal for run in runs for refusal in run.refusals]
    refused_counts = Counter(kind for kind, _ in refusals)
    print(
        f"edits={edit_counts.total()} repairs={edit_counts['repair']} "
        f"refused={dict(refused_counts)}"
    )
    for kinds in (WORD_EDIT_KINDS, (*WORD_EDIT_KINDS, "repair")):
        edit_count = sum(edit_counts[kind] for kind in kinds)
        saved_count = edit_count - sum(refused_counts[kind] for kind in kinds)
        if saved_count < MIN_SAVED_RATIO * edit_count:
            reports = [report for kind, report in refusals if kind in kinds]
            summary = f"Saved {saved_count} of {edit_count}. Refused: {dict(refused_counts)}"
            pytest.fail("\n".join([summary, *reports[:10]]), pytrace=False)


def edit_file(original_path, output_directory):
    """Run all rounds on a copy of `original_path`, and return the EditingRun."""
    for metadata_path in original_path.parent.glob("*metadata.json"):
        shutil.copyfile(metadata_path, output_directory / metadata_path.name)
    path = shutil.copyfile(original_path, output_directory / original_path.name)
    run = EditingRun(path, f"{SEED} {original_path.parent.name}/{path.name}")
    for round_index in range(ROUND_COUNT + MAX_EXTRA_ROUNDS):
        word_edit_count = sum(run.edit_counts[kind] for kind in WORD_EDIT_KINDS)
        if round_index >= ROUND_COUNT and word_edit_count >= MIN_EDIT_COUNT:
            break
        run.run_round(use_write=round_index % 4 == 1, repair=round_index == 0)
    print(f"{original_path.name}: edits={run.edit_counts.total()} refused={len(run.refusals)}")
    return run


@pytest.mark.parametrize("format_name", REAL_FILE_PATTERNS)
def test_edits_to_real_files_change_only_named_values(format_name, real_data, tmp_path_factory):
    paths = sorted(
        p for pattern in REAL_FILE_PATTERNS[format_name] for p in real_data.glob(pattern)
    )
    assert paths
    runs = []
    for path in paths:
        runs.append(run := edit_file(path, tmp_path_factory.mktemp(format_name)))
        assert run.format_name == format_name
        if len(run.records) >= SENTENCES_PER_ROUND:
            inapplicable_kinds = {"omit_word"} if run.records[0].source.has_word_tier else set()
            assert set(WORD_EDIT_KINDS) - set(run.edit_counts) <= inapplicable_kinds
            assert run.edit_counts.total() >= MIN_EDIT_COUNT
    check_saved_ratio(runs)


@pytest.mark.parametrize(
    ("format_name", "relative_path"),
    [(name, path) for name, paths in FIXTURE_FILES.items() for path in paths],
)
def test_edits_to_fixture_change_only_named_values(format_name, relative_path, tmp_path):
    run = edit_file(FIXTURES / relative_path, tmp_path)
    check_saved_ratio([run])
    assert run.format_name == format_name
    assert run.edit_counts.total() >= ROUND_COUNT * EDITS_PER_SENTENCE
