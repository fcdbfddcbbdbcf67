"""Interleave edits, outside saves, kills, renames and restarts, and check every acknowledged edit.

Each sentence has a note with a serial number, which only the test reads, and each typed value is
unique. So a plain line parser can tell in which sentence each value ended up.
"""

import re
from dataclasses import dataclass
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from spacy_igt.review.corpus_file import StaleError
from spacy_igt.util.errors import FormatError
from support.examples import get_example_count
from support.saving import OfflineReview

MARKERS = {
    "text": {"text": "t", "morphemes": "m", "glosses": "g", "translation": "l"},
    "toolbox": {"text": "tx", "morphemes": "mb", "glosses": "ge", "translation": "ft"},
}
# Two sentences have a duplicate: one with another translation, and one without any.
SENTENCES = [
    ("bolo-na nari-ti", "The dogs saw."),
    ("tami keru-na", ""),
    ("poku-ti zuna", "Yaks ate."),
    ("bolo-na nari-ti", "They saw dogs."),
    ("wanu leki-ko", "It rains."),
    ("tami keru-na", ""),
    ("sefa-mo hirda", "Come home."),
]
TRANSLATION = "translation"
sentence_choices = st.integers(0, 50)


class SimulatedKillError(BaseException):
    """Ends a save between replacing the file and recording that in the journal."""


@dataclass
class AcknowledgedEdit:
    serial: int
    field: object
    """TRANSLATION, or the index of the word whose first gloss was typed."""
    is_required: bool = True
    """False once a user has knowingly replaced, deleted or discarded it."""


def get_serial(block):
    return int(re.search(r"\\nt serial (\d+)", block)[1])


def get_line(block, marker):
    match = re.search(rf"(?m)^\\{marker}\b *(.*)$", block)
    return match[1] if match else ""


def set_line(block, marker, value):
    return re.sub(rf"(?m)^\\{marker}\b.*$", rf"\\{marker} {value}", block, count=1)


def list_tokens(text):
    return re.findall(r"mine[a-z]+", text)


class SavingMachine(RuleBasedStateMachine):
    def __init__(self, directory, format_name):
        super().__init__()
        self.markers, self.has_ids = MARKERS[format_name], format_name == "toolbox"
        self.path = directory / "texts" / "story.txt"
        self.path.parent.mkdir()
        self.serials, self.edits = count(), {}
        self.write_blocks([self.make_block(*sentence) for sentence in SENTENCES])
        self.outside_copy = self.read_blocks()
        self.review = OfflineReview(self.path)
        self.page = self.load_page()

    def teardown(self):
        if self.review is None:
            self.start()
        self.restart()
        self.review.kill()

    def make_token(self, prefix):
        return prefix + "".join(chr(ord("a") + int(digit)) for digit in f"{next(self.serials):04}")

    def make_block(self, morphemes, translation):
        lines = {
            "text": morphemes.replace("-", ""),
            "morphemes": morphemes,
            "glosses": re.sub(r"\w+", "old", morphemes),
            "translation": translation,
        }
        block = "".join(f"\\{self.markers[name]} {line}\n" for name, line in lines.items())
        return "\\ref 0\n" * self.has_ids + block + f"\\nt serial {next(self.serials)}"

    def read_blocks(self):
        blocks = self.path.read_text("utf-8").strip().split("\n\n")
        return [block for block in blocks if "serial" in block]

    def write_blocks(self, blocks):
        """Save as the other program, which renumbers the sentences."""
        numbered = (set_line(block, "ref", index) for index, block in enumerate(blocks, start=1))
        header = "\\_sh v3.0  400  Text\n\n" * self.has_ids
        self.path.write_text(header + "\n\n".join(numbered) + "\n", "utf-8")

    def get_record_serial(self, record):
        return int(record.source.extras["\\nt"][0].split()[1])

    def load_page(self):
        """Return what a browser tab knows of each sentence: its version and its serial number."""
        file = self.review.file
        records = enumerate(file.records)
        return [
            (file.get_version(index), self.get_record_serial(record)) for index, record in records
        ]

    def release(self, text):
        """Stop requiring the edits whose tokens occur in `text`."""
        for token in list_tokens(text):
            self.edits[token].is_required = False

    # The review.

    @precondition(lambda self: self.review)
    @rule(
        choice=sentence_choices, field=st.sampled_from([0, 1, TRANSLATION]), is_fresh=st.booleans()
    )
    def edit(self, choice, field, is_fresh):
        self.page = self.load_page() if is_fresh else self.page
        version, serial = self.page[choice % len(self.page)]
        try:
            index = self.review.file.locate_version(choice % len(self.page), version)
        except StaleError:
            return
        token = self.make_token("mine")
        if field == TRANSLATION:
            self.review.set_translation(index, token)
        else:
            self.review.set_gloss(index, field, 0, token)
        for earlier in self.edits.values():
            earlier.is_required &= (earlier.serial, earlier.field) != (serial, field)
        self.edits[token] = AcknowledgedEdit(serial, field)

    @precondition(lambda self: self.review)
    @rule()
    def save(self):
        if self.review.file.target != self.path:
            with pytest.raises(FormatError):
                self.review.save()
            return
        self.review.save()
        self.check_edits()

    @precondition(lambda self: self.review and self.review.file.conflicts)
    @rule(use_ours=st.booleans())
    def resolve_conflict(self, use_ours):
        file = self.review.file
        conflict = file.conflicts[0]
        use_ours &= conflict.sentence_index is not None
        if not use_ours:
            offered = set(list_tokens(str(file.get_conflict_record(conflict).lines)))
            index = conflict.sentence_index
            retained = [] if index is None else list_tokens(str(file.records[index].lines))
            self.release(" ".join(offered.difference(retained)))
        file.resolve_conflict(conflict, use_ours=use_ours)

    @precondition(lambda self: self.review)
    @rule(moment=st.sampled_from(["idle", "during a save", "during an append"]))
    def kill(self, moment):
        file = self.review.file
        if moment == "during a save" and file.target == self.path:
            with patch.object(file, "mark_saved", side_effect=SimulatedKillError):
                try:
                    self.review.save()
                except SimulatedKillError:
                    assert file.pending_edits
        if moment == "during an append":
            for journal_path in self.path.parent.glob(".*.review"):
                with journal_path.open("a") as journal:
                    journal.write('{"type": "edit", "id": "4')
        self.review.kill()
        self.review = None

    @precondition(lambda self: self.review is None)
    @rule()
    def start(self):
        self.review = OfflineReview(self.path)
        self.page = self.load_page()

    @precondition(lambda self: self.review)
    @rule()
    def restart(self):
        self.review.kill()
        self.start()
        self.save()

    # The other program, and the file manager.

    @rule(target_kind=st.sampled_from(["file", "directory"]))
    def rename(self, target_kind):
        name = self.make_token("name")
        if target_kind == "file":
            self.path = self.path.rename(self.path.with_stem(name))
        else:
            self.path = self.path.parent.rename(self.path.parent.with_name(name)) / self.path.name

    @rule(
        change=st.sampled_from(
            ["none", "insert", "duplicate", "delete", "translate", "gloss", "retranscribe"]
        ),
        choice=sentence_choices,
        other_choice=sentence_choices,
        is_stale=st.booleans(),
    )
    def save_outside(self, change, choice, other_choice, is_stale):
        blocks = self.outside_copy = self.outside_copy if is_stale else self.read_blocks()
        index, markers = choice % len(blocks), self.markers
        block, token = blocks[index], self.make_token("theirs")
        if change == "insert":
            blocks.insert(index, self.make_block(f"{token}-ka {token[::-1]}", token))
        elif change == "duplicate":
            duplicate = self.make_block(get_line(block, markers["morphemes"]), token)
            blocks.insert(other_choice % len(blocks), duplicate)
        elif change == "delete" and len(blocks) > len(SENTENCES) - 2:
            self.release(blocks.pop(index))
        elif change == "translate":
            self.release(get_line(block, markers["translation"]))
            blocks[index] = set_line(block, markers["translation"], token)
        elif change == "gloss":
            glosses = get_line(block, markers["glosses"])
            self.release(re.match(r"\w+", glosses)[0])
            blocks[index] = set_line(block, markers["glosses"], re.sub(r"^\w+", token, glosses))
        elif change == "retranscribe":
            for marker in markers["text"], markers["morphemes"]:
                blocks[index] = set_line(
                    blocks[index], marker, get_line(block, marker) + token[-2:]
                )
        self.write_blocks(blocks)

    def check_edits(self):
        """Each edit is in its own sentence, or is offered for it, and is in no other."""
        file, blocks = self.review.file, self.read_blocks()
        assert not file.pending_edits
        locations = [(get_serial(block), block) for block in blocks]
        for conflict in file.conflicts:
            index = conflict.sentence_index
            serial = None if index is None else get_serial(blocks[index])
            locations.append((serial, str(file.get_conflict_record(conflict).lines)))
        present = set()
        for serial, text in locations:
            for token in list_tokens(text):
                assert serial in (None, self.edits[token].serial), f"{token} is misplaced"
                present.add(token)
        required = {token for token, edit in self.edits.items() if edit.is_required}
        assert required - present == set()


@pytest.mark.parametrize("format_name", MARKERS)
def test_no_acknowledged_edit_is_lost_or_misplaced(tmp_path_factory, format_name):
    run_state_machine_as_test(
        lambda: SavingMachine(tmp_path_factory.mktemp("saving"), format_name),
        settings=settings(
            max_examples=get_example_count(quick=60, full=200),
            stateful_step_count=40,
            phases=[Phase.generate, Phase.shrink],
        ),
    )
