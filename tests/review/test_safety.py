"""Saved edits are never lost, outside changes are never overwritten, and access is restricted."""

import resource
import signal
import socket
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from spacy_igt import IGT, read, write
from support.elan import build_aligned_eaf, build_eaf
from support.review import ReviewProcess

UNGLOSSED = [IGT(morphemes=line) for line in ("kedi gel-di", "ev-de", "çocuk-lar", "kitap")]
GLOSSES = ["cat come-PST", "house-LOC", "child-PL", "book"]


def read_glosses(path):
    return [record.glosses for record in read(path)]


@pytest.fixture
def story(tmp_path):
    write(tmp_path / "story.txt", UNGLOSSED)
    return tmp_path / "story.txt"


def test_edits_survive_a_closed_tab_and_a_killed_server(review, visit, model_dir, story):
    server = review(story, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses().press("PageDown", "Enter")
    tab.page.close()
    tab = visit(server.url).wait_until_saved()
    assert read_glosses(story) == [None, "house-LOC", None, None]
    tab.wait_for_guesses().press("Enter")
    server.stop(signal.SIGKILL)
    expect(tab.page.locator("#saving")).to_have_text("Stopped")
    assert read_glosses(story)[1] == "house-LOC"

    server = review(story, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses()
    assert tab.get_cursor()[0] == 3
    tab.press("Enter")
    assert server.stop(signal.SIGTERM)[0] == 0
    assert read_glosses(story) == [None, *GLOSSES[1:]]
    assert list(read(story.with_name("story.txt.original"))) == UNGLOSSED


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_edits_are_reported_as_unsaved_while_the_disk_is_full(review, visit, model_dir, story):
    story.write_text(story.read_text() + f"\\nt {'long ' * 5000}\n")
    server = review(story, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses().press("Enter").wait_until_saved()
    saved_content = story.read_bytes()

    def limit_file_size(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_file_size(len(saved_content) // 2)  # The journal still fits.
    tab.press("Enter")
    expect(tab.page.locator("#saving")).to_have_text("1 sentence not saved")
    assert "make room on the disk" in tab.get_text("#notices")
    limit_file_size(story.with_name(".story.txt.review").stat().st_size + 10)
    assert "make room on the disk" in tab.press("Enter").get_text("#message")
    assert story.read_bytes() == saved_content
    limit_file_size(resource.RLIM_INFINITY)
    tab.wait_until_saved()
    assert read_glosses(story) == [*GLOSSES[:2], None, None]
    tab.press("Enter").wait_until_saved()
    assert read_glosses(story) == [*GLOSSES[:3], None]


def test_the_page_reports_a_lost_edit_and_the_recovered_ones(review, visit, model_dir, story):
    server = review(story, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses()
    moved_path = story.rename(story.with_name("away"))
    tab.replace_cell(0, 0, 0, "kitten")
    server.stop(signal.SIGKILL)
    tab.replace_cell(0, 1, 0, "arrive")
    notices = tab.page.locator("#notices")
    expect(notices).to_contain_text("last edit to sentence 1 (gloss: arrive) was not confirmed")

    moved_path.rename(story)
    tab = visit(review(story, "--model", model_dir).url).wait_until_saved()
    assert "recovered edits to 1 sentence" in tab.get_text("#notices")
    assert "kedi gel-di" in tab.get_text("#notices")
    assert read_glosses(story)[0] == "kitten ***-***"


def test_a_repair_applies_to_its_sentence_after_an_outside_insertion(
    review, visit, model_dir, story
):
    aligned, misaligned = (
        IGT(morphemes="su", glosses="water"),
        IGT(morphemes="ev-de", glosses="hut"),
    )
    write(story, [aligned, misaligned], force=True)
    tab = visit(review(story, "--model", model_dir).url).press("Enter")
    tab.page.get_by_label("Glosses", exact=True).fill("hut-LOC")
    write(story, [IGT(morphemes="yol", glosses="road"), *read(story)])
    expect(tab.page.locator("#notices")).to_contain_text("Close it there")
    tab.page.get_by_role("button", name="Save", exact=True).click()
    tab.wait_until_idle().wait_until_saved()
    assert read_glosses(story) == ["road", "water", "hut-LOC"]
    assert tab.get_cursor()[0] == 2


def test_an_edit_in_elan_is_never_overwritten(review, visit, model_dir, tmp_path):
    def save_in_elan(glosses, translations):
        lines = {"mb": "kedi gel-di|ev-de|kitap", "mb=ge": glosses, "mb=ft": translations}
        path.write_text(build_eaf(lines))

    path = tmp_path / "story.eaf"
    save_in_elan("||", "a|b|c")
    server = review(path, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses().press("Enter").wait_until_saved()
    tab.click(1, 0, 0).type("home")
    # ELAN still has the original content in memory, and saves it with its own changes.
    save_in_elan("|hut-LOC|", "a|b|a tome")
    expect(tab.page.locator("#notices")).to_contain_text("Close it there")
    assert "Another program has changed story.eaf" in tab.press("Enter").get_text("#message")
    assert tab.get_line("glosses", 1) == "hut-LOC"
    assert tab.get_text("#saving") != "Saved"
    assert "cat   come-PST" in tab.get_text("#notices")
    assert read_glosses(path) == [None, "hut-LOC", None]

    tab.page.get_by_text("Use mine").click()
    tab.wait_until_idle().wait_until_saved()
    assert read_glosses(path) == ["cat come-PST", "hut-LOC", None]
    assert list(read(path))[2].translation == "a tome"


def test_edits_overwritten_between_reviews_are_listed_as_conflicts(review, visit, model_dir, story):
    server = review(story, "--model", model_dir)
    visit(server.url).wait_for_guesses().press("Enter", "Enter")
    assert server.stop()[0] == 0
    # Another program saves the original content, with one new gloss.
    write(
        story, [UNGLOSSED[0], IGT(morphemes="ev-de", glosses="hut-LOC"), *UNGLOSSED[2:]], force=True
    )

    tab = visit(review(story, "--model", model_dir).url)
    tab.page.get_by_text("Use mine").first.click()
    expect(tab.page.get_by_text("Use mine")).to_have_count(1)
    tab.page.get_by_text("Keep the file’s").click()
    tab.wait_until_idle().wait_until_saved()
    assert read_glosses(story) == ["cat come-PST", "hut-LOC", None, None]


def test_unsaved_edits_merge_with_outside_changes_at_the_next_start(
    review, visit, model_dir, story
):
    server = review(story, "--model", model_dir)
    tab = visit(server.url).wait_for_guesses()
    story.rename(story.with_name("away"))
    tab.press("Enter", "Enter")
    exit_code, message = server.stop()
    assert exit_code == 1
    assert "lacks the changes to 2 sentences" in message
    assert not story.exists()

    outside_record = IGT(morphemes="ev-de", glosses="hut-LOC")
    write(story, [IGT(morphemes="su"), UNGLOSSED[0], outside_record, *UNGLOSSED[2:]], force=True)
    tab = visit(review(story, "--model", model_dir).url)
    tab.page.get_by_text("Keep the file’s").click()
    tab.wait_until_idle().wait_until_saved()
    assert read_glosses(story) == [None, "cat come-PST", "hut-LOC", None, None]


def test_an_unencodable_edit_does_not_block_other_edits(review, visit, model_dir, tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes("\\m kedi\n\n\\m çocuk\n\n\\m ev\n".encode("cp1252"))
    tab = visit(review(path, "--model", model_dir, "--encoding", "cp1252").url).wait_for_guesses()
    tab.replace_cell(0, 0, 0, "kət")
    assert "cp1252 has no 'ə'" in tab.get_text("#message")
    assert tab.is_typing()
    tab.press("Escape", "PageDown", "Enter").wait_until_saved()
    assert [record.glosses for record in read(path, encoding="cp1252")] == [None, "child", None]


@pytest.fixture(scope="module")
def media_server(model_dir, tmp_path_factory):
    """A directory of ELAN files with valid and invalid media links, and its review's parsed URL."""
    directory = tmp_path_factory.mktemp("guarded") / "texts"
    directory.mkdir()
    for name, url in ("a", "file:///C:/old/a%20b.wav"), ("b", "notes.pdf"), ("c", "../out.wav"):
        (directory / f"{name}.eaf").write_text(build_eaf({"tx": "ev"}).replace("a.wav", url))
    for name in "a b.wav", "notes.pdf", "../out.wav":
        (directory / name).write_text(f"content of {name}")
    server = ReviewProcess(directory, "--model", model_dir)
    yield directory, urlsplit(server.url)
    server.stop()


def fetch(url, path, method="GET", **headers):
    """Request `path` from the server at `url`, and return (status, body, headers)."""
    connection = HTTPConnection(url.hostname, url.port)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def test_requests_need_the_secret_path_and_the_same_origin(media_server):
    _, url = media_server
    status_path = f"{url.path}api/status"
    assert url.hostname == "127.0.0.1"
    assert len(url.path) > 30
    assert fetch(url, status_path, Origin=f"http://{url.netloc}")[0] == 200
    for path in "/", "/api/status", f"{url.path[:-2]}/api/status", "/%C3%A9/":
        assert fetch(url, path)[0] == 403
    assert fetch(url, status_path, Host=f"example.org:{url.port}")[0] == 403
    for origin in "http://example.org", "null", "http://127.0.0.1:1":
        assert fetch(url, f"{url.path}api/edit", "POST", Origin=origin)[0] == 403
    assert "default-src 'self'" in fetch(url, url.path)[2]["Content-Security-Policy"]
    # The port is free on another loopback address only if the server does not listen on all.
    if sys.platform == "linux":
        socket.create_server(("127.0.0.2", url.port)).close()


def test_only_media_in_the_corpus_directory_is_served(media_server):
    _, url = media_server
    assert fetch(url, f"{url.path}media/0/0")[:2] == (200, "content of a b.wav")
    for path in "media/1/0", "media/2/0", "a.eaf", "../server.py", "%2e%2e/server.py", "docs":
        assert fetch(url, url.path + path)[0] == 404, path


def test_a_second_review_of_a_file_is_refused(media_server, cli):
    directory, url = media_server
    exit_code, _, message = cli("review", directory / "a.eaf", "--no-browser")
    assert exit_code == 1
    assert "open in another spacy-igt review" in message
    assert "cannot be used" in cli("review", directory, "--port", url.port)[2]


def test_an_edit_that_deletes_other_annotation_needs_confirmation(
    review, visit, model_dir, tmp_path
):
    path = tmp_path / "aligned.eaf"
    morphs = [("sha", "bird", "S a"), ("-lar", "PL", "l a r"), ("-n", "GEN", "n")]
    path.write_text(build_aligned_eaf([("shalarn", "n", morphs)]), "utf-8")
    original_content, messages = path.read_bytes(), []
    tab = visit(review(path, "--model", model_dir).url)

    tab.page.once("dialog", lambda dialog: (messages.append(dialog.message), dialog.dismiss()))
    tab.replace_cell(0, 0, None, "sha-lar-n-a").wait_until_saved()
    assert "'n' from tier 'ph'" in messages[0]
    assert path.read_bytes() == original_content

    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab.press("Escape").replace_cell(0, 0, None, "sha-lar-n-a").wait_until_saved()
    assert next(read(path)).morphemes == "sha-lar-n-a"
