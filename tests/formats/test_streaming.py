"""Plain text and JSON Lines are streamed in constant memory, and files are replaced atomically."""

import tracemalloc
from dataclasses import replace

import pytest

from spacy_igt import IGT, IGTError, read, write
from spacy_igt.formats import rendering
from spacy_igt.record.status import Evidence

DOG = IGT(text="inuga", morphemes="inu-ga", glosses="dog-NOM", translation="the dog." * 10)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(rendering, "_BATCH_SIZE", 50)


@pytest.mark.parametrize("source", ["in.txt", "in.jsonl"])
@pytest.mark.parametrize("target", ["out.txt", "out.jsonl"])
def test_memory_does_not_grow_with_the_file(cli, tmp_path, source, target):
    def measure_peak_memory(record_count):
        write(tmp_path / source, [DOG] * record_count, force=True)
        (tmp_path / target).unlink(missing_ok=True)
        tracemalloc.start()
        _, output, _ = cli("convert", tmp_path / source, tmp_path / target)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert f"Wrote {record_count:,} record" in output
        return peak_bytes

    measure_peak_memory(1)  # Warm up, so that imports are not measured.
    assert measure_peak_memory(2500) < 1.5 * measure_peak_memory(500)


@pytest.mark.parametrize("name", ["corpus.txt", "corpus.jsonl"])
def test_a_file_may_be_written_while_it_is_read(tmp_path, name):
    path = tmp_path / name
    write(path, [replace(DOG, text=f"inu {number}") for number in range(120)])
    write(path, (replace(record, pos="N-X") for record in read(path)))
    assert list(read(path)) == [
        replace(DOG, text=f"inu {number}", pos="N-X") for number in range(120)
    ]


def test_late_failure_leaves_the_output_unchanged_and_no_temporary_file(tmp_path):
    source, target = tmp_path / "in.txt", tmp_path / "out.txt"
    write(source, [DOG] * 200)
    source.write_bytes(source.read_bytes() + "\\t café\n".encode("cp1252"))
    target.write_text("old")
    with pytest.raises(IGTError, match=r"in\.txt:1001: "):
        write(target, read(source))
    assert target.read_text() == "old"
    assert set(tmp_path.iterdir()) == {source, target}


def test_late_native_record_determines_the_line_terminator(tmp_path):
    (tmp_path / "in.txt").write_bytes(b"\\t neko\r\n")
    write(tmp_path / "out.txt", [*[DOG] * 120, *read(tmp_path / "in.txt")])
    content = (tmp_path / "out.txt").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n") == 602


def test_evidence_survives_spooling(tmp_path):
    record = IGT(morphemes="inu", glosses="dog", evidence=[Evidence("dog", 0.5, "copied", [])])
    write(tmp_path / "out.jsonl", [record] * 120)
    assert (tmp_path / "out.jsonl").read_text().count('"confidence": 0.5') == 120


def test_a_long_toolbox_file_keeps_its_format(tmp_path):
    write(tmp_path / "in.txt", [DOG] * 120, "toolbox")
    write(tmp_path / "out.txt", read(tmp_path / "in.txt"))
    assert (tmp_path / "out.txt").read_bytes() == (tmp_path / "in.txt").read_bytes()
