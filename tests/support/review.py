"""A real `spacy-igt review` process, and a driver for its page."""

import signal
import subprocess
import sys

import pytest

# The first start also compiles the Numba kernels.
STARTUP_TIMEOUT_MS = 180_000
ACTION_TIMEOUT_MS = 30_000


class ReviewProcess:
    """Runs `spacy-igt review` with `arguments`, and reads its `url`."""

    def __init__(self, *arguments, **popen_options):
        command = [sys.executable, "-m", "spacy_igt", "review", "--no-browser"]
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen_options,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()

    def stop(self, signal_number=signal.SIGINT):
        """Send `signal_number`, wait for the process to exit, and return (exit code, stderr)."""
        self.process.send_signal(signal_number)
        _, stderr = self.process.communicate(timeout=60)
        return self.process.returncode, stderr


class ReviewPage:
    """Drives the review at `url` in the Playwright `page`. Each action waits until it is idle.

    `page_errors` collects uncaught script errors, and requests to URLs outside `url`.
    """

    def __init__(self, page, url):
        self.page, self.page_errors = page, []
        page.set_default_timeout(ACTION_TIMEOUT_MS)
        page.on("pageerror", lambda error: self.page_errors.append(error.stack))
        page.on(
            "request",
            lambda request: (
                request.url.startswith(url.partition("#")[0])
                or self.page_errors.append(request.url)
            ),
        )
        page.goto(url)

    def wait_for_guesses(self):
        self.page.wait_for_selector(
            ".current :is(.igt-gloss.igt-guess, .igt-gloss.igt-doubtful)",
            timeout=STARTUP_TIMEOUT_MS,
        )
        return self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_selector("body[data-busy=false]")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait_until_idle()
        return self

    def type(self, text):
        self.page.keyboard.type(text)
        return self.wait_until_idle()

    def click(self, sentence_index, word_index, morpheme_index=None):
        """Click a word's segmentation, or with `morpheme_index` one of its glosses."""
        column = self.locate_sentence(sentence_index).locator(".igt-word").nth(word_index)
        column.locator(
            ".igt-form" if morpheme_index is None else f"[data-slot='{morpheme_index}']"
        ).click()
        return self.wait_until_idle()

    def replace_cell(self, sentence_index, word_index, morpheme_index, text):
        """Type `text` over a word's segmentation, or with `morpheme_index` over a gloss."""
        self.click(sentence_index, word_index, morpheme_index)
        self.page.keyboard.press("Control+a")
        self.page.keyboard.press("Backspace")
        return self.type(text).press("Enter")

    def is_typing(self):
        return self.page.locator("#field.typing").count() > 0

    def wait_until_saved(self):
        self.page.wait_for_selector("#saving.saved")
        return self

    def locate_sentence(self, sentence_index=None):
        """Return the locator of the sentence at `sentence_index`, by default the current one."""
        return self.page.locator(
            ".current" if sentence_index is None else f"[data-number='{sentence_index}']"
        )

    def get_line(self, name, sentence_index=None):
        """Return the displayed line `name` of a sentence: "form", "glosses" or "pos"."""
        return " ".join(
            self.locate_sentence(sentence_index).locator(f".igt-{name}").all_text_contents()
        )

    def get_cursor(self):
        """Return the index of the current sentence, and the text of the cell at the cursor."""
        sentence_index = int(self.locate_sentence().get_attribute("data-number"))
        return sentence_index, self.page.locator(".cursor").text_content()

    def get_text(self, selector):
        return self.page.locator(selector).text_content()


@pytest.fixture
def review():
    """A function that starts a review process. Any that still runs after the test is killed."""
    servers = []

    def start_review(*arguments, **popen_options):
        servers.append(ReviewProcess(*arguments, **popen_options))
        return servers[-1]

    yield start_review
    for server in servers:
        server.process.kill()
        server.process.communicate()


@pytest.fixture
def visit(browser):
    """A function that opens a review's URL in a new tab. The test fails on any `page_errors`."""
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=ACTION_TIMEOUT_MS)
    context, tabs = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def open_tab(url):
        tabs.append(ReviewPage(context.new_page(), url))
        return tabs[-1].wait_until_idle()

    yield open_tab
    context.close()
    page_errors = [error for tab in tabs for error in tab.page_errors]
    assert page_errors == [], page_errors
