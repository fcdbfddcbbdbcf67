"""Format selection, reading directories, and reports of conversion losses."""

import json
import subprocess
import sys

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_igt import IGT, read, write
from spacy_igt.formats import check_output
from spacy_igt.util.errors import FormatError
from spacy_igt.util.files import MAX_FILE_SIZE

CLDF_TERMS = "http://cldf.clld.org/v1.0/terms.rdf"
DOG = "\\t inuga\n\\m inu-ga\n\\g dog-NOM\n\\l the dog\n"
CAT = "\\t nekoga\n\\m neko-ga\n\\g cat-NOM\n\\l the cat\n"


def write_file(directory, name, content):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_explicit_format_overrides_the_suffix(tmp_path):
    write(tmp_path / "out.spacy", read(write_file(tmp_path, "in.txt", DOG)), format="text")
    assert (tmp_path / "out.spacy").read_text() == DOG


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("out.docx", None, r"unknown suffix '.docx'. Expected one of .*\.txt.*--format"),
        ("out.txt", "word", "Unknown format 'word'; choose one of .*text"),
        ("directory.txt", None, "is a directory"),
        ("file/out.txt", None, "not a writable directory"),
    ],
)
def test_invalid_output_is_rejected_before_records_are_consumed(tmp_path, name, format, message):
    (tmp_path / "directory.txt").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(FormatError, match=message):
        check_output(tmp_path / name, format)
    records = iter([IGT(text="inu")])
    with pytest.raises(FormatError, match=message):
        write(tmp_path / name, records, format)
    assert len(list(records)) == 1


def test_check_output_creates_no_files(tmp_path):
    check_output(tmp_path / "new" / "OUT.TXT")
    assert not list(tmp_path.iterdir())


def test_losses_are_reported_once_with_counts(tmp_path, caplog):
    def make_record(number, glosses, extras):
        source = {"format": "elan", "place": f"a.eaf: a{number}", "extras": extras}
        return IGT(morphemes="inu-ga", glosses=glosses, source=source)

    records = [make_record(1, "dog-NOM", ["notes", "times"]), make_record(2, "dog", ["times"])]
    write(tmp_path / "out.txt", records)
    [message] = caplog.messages
    assert "could not hold times (2 records), notes (1 record)" in message
    assert "1 record with a fault" in message
    assert "a.eaf: a2" in message


@pytest.mark.parametrize("name", ["out.txt", "out.spacy"])
def test_lossless_write_logs_nothing(tmp_path, caplog, name):
    write(tmp_path / name, read(write_file(tmp_path, "in.txt", DOG + "\\note barks\n")))
    assert not caplog.messages


def test_docbin_round_trips_through_spacy(tmp_path):
    path = tmp_path / "out.spacy"
    records = list(read(write_file(tmp_path, "in.txt", DOG + CAT)))
    write(path, records)
    docs = list(DocBin().from_disk(path).get_docs(Vocab()))
    assert [token.tag_ for token in docs[1]] == ["cat", "NOM"]
    docs[0].user_data["._.", "speaker", None, None] = "A"
    DocBin(docs=docs, store_user_data=True).to_disk(path)
    assert list(read(path)) == records
    DocBin(docs=[Doc(Vocab(), words=["inu"])]).to_disk(path)
    with pytest.raises(FormatError, match="Doc 1 holds no IGT record"):
        list(read(path))


def test_reading_a_directory_logs_skipped_files(tmp_path, caplog):
    write_file(tmp_path, "b/cat.TXT", CAT)
    write_file(tmp_path, "a.txt", DOG)
    write_file(tmp_path, ".trash/old.txt", DOG)
    non_corpus_files = {
        "README.txt": "Records look like this:\n" + DOG,
        "LICENSE": "MIT",
        "schema.xml": "<schema/>",
        "languages.csv": "ID,Name\njpn,Japanese\n",
        "empty.txt": "",
        "wide.txt": DOG.encode("utf-16"),
    }
    for name, content in non_corpus_files.items():
        write_file(tmp_path, name, content)
    assert [record.glosses for record in read(tmp_path)] == ["dog-NOM", "cat-NOM"]
    [message] = caplog.messages
    assert all(name in message for name in non_corpus_files)
    assert "wide.txt (if it is UTF-16, pass --encoding utf-16)" in message


def test_directory_without_a_corpus_raises(tmp_path):
    write_file(tmp_path, "notes.txt", "Buy milk.")
    with pytest.raises(FormatError, match=r"contains no corpus \(only notes.txt\)"):
        read(tmp_path)


def test_cldf_table_with_metadata_is_read_once(tmp_path, caplog):
    table = write_file(tmp_path, "examples.csv", "ID,Primary_Text,Gloss\n1,inu,dog\n")
    column = {"name": "Primary_Text", "propertyUrl": f"{CLDF_TERMS}#primaryText"}
    tables = [{"url": "examples.csv", "tableSchema": {"columns": [column]}}]
    metadata = write_file(tmp_path, "cldf-metadata.json", json.dumps({"tables": tables}))
    write_file(tmp_path, "package.json", "{}")
    assert [record.text for record in read(tmp_path)] == ["inu"]
    assert caplog.messages == [f"{tmp_path}: skipped files that are not corpora: package.json."]
    assert [record.text for record in read([table, metadata])] == ["inu"]


@pytest.mark.parametrize(
    ("origins", "name", "expected"),
    [
        (["toolbox"], "out.txt", "toolbox"),
        (["toolbox", "jsonl"], "out.txt", "text"),
        (["jsonl"], "out.txt", "text"),
        (["jsonl"], "out.XML", "xigt"),
        (["flex"], "out.xml", "flex"),
    ],
)
def test_shared_suffix_selects_the_native_format(tmp_path, origins, name, expected):
    for origin in origins:
        write(tmp_path / origin, read(write_file(tmp_path, "in.txt", DOG)), origin)
    write(tmp_path / name, read(tmp_path / origin for origin in origins))
    assert {record.source.format for record in read(tmp_path / name)} == {expected}


def test_suffix_selects_the_delimiter_of_an_explicit_format(tmp_path):
    write(tmp_path / "out.tsv", [IGT(text="inu")], "cldf")
    assert (tmp_path / "out.tsv").read_text().startswith("ID\t")


def test_several_files_are_read_in_the_order_given(tmp_path):
    paths = [write_file(tmp_path, "b.txt", CAT), str(write_file(tmp_path, "a.txt", DOG))]
    assert [record.text for record in read(paths)] == ["nekoga", "inuga"]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"", None, "is empty"),
        ("\ufeff\r\n \r\n", None, "is empty"),
        (DOG.encode("utf-16"), None, r"in\.txt:1: .*not valid UTF-8.*--encoding"),
        (DOG.encode("utf-16-le"), None, "not UTF-8 text.*--encoding"),
        ((DOG + "\n\\t café\n").encode("cp1252"), None, r"in\.txt:6: .*--encoding"),
        (DOG, "utf-9", "Unknown encoding 'utf-9'"),
        (DOG, "base64", "Unknown encoding 'base64'"),
        ("<html><p>Buy milk.", None, "is a web page"),
    ],
)
def test_unreadable_file_error_states_the_cause(tmp_path, content, encoding, message):
    with pytest.raises(FormatError, match=message):
        list(read(write_file(tmp_path, "in.txt", content), encoding=encoding))


def test_explicit_encoding_is_used_for_format_detection(tmp_path):
    [record] = read(write_file(tmp_path, "in.txt", DOG.encode("utf-16")), encoding="utf-16")
    assert record.glosses == "dog-NOM"


def test_os_errors_are_raised_as_format_errors(tmp_path):
    with pytest.raises(FormatError, match="does not exist"):
        read(tmp_path / "gone.txt")
    records = read(write_file(tmp_path, "in.txt", DOG))
    (tmp_path / "in.txt").unlink()
    with pytest.raises(FormatError, match=r"in\.txt cannot be read \(No such file"):
        list(records)


def test_file_over_the_size_limit_is_rejected(tmp_path):
    path = write_file(tmp_path, "in.txt", DOG)
    with path.open("r+b") as file:
        file.truncate(MAX_FILE_SIZE + 1)
    with pytest.raises(FormatError, match="over the limit"):
        read(path)


def test_reading_a_file_does_not_import_spacy(sample):
    code = f"import sys, spacy_igt; next(spacy_igt.read({str(sample)!r})); print(*sys.modules)"
    assert "spacy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
