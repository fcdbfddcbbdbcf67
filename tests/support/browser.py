"""Headless Chromium fixtures, and measurements of rendered pages."""

import shutil
from itertools import count

import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright from PyPI")
    executable_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable_path:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        instance = driver.chromium.launch(executable_path=executable_path, args=CHROMIUM_FLAGS)
        yield instance
        instance.close()


@pytest.fixture(scope="module")
def chromium(browser):
    """A browser page that the tests of one module share."""
    return browser.new_page()


@pytest.fixture
def show(chromium, tmp_path):
    """A function that opens `html` from a file, and returns the page.

    The test fails if the page makes another request or writes to the console.
    """
    unexpected_events, file_numbers = [], count()

    def record_request(request):
        if not request.is_navigation_request():
            unexpected_events.append(request.url)

    def record_message(message):
        unexpected_events.append(message.text)

    def open_html(html, width=1000, height=800, scheme="light", media="screen"):
        path = tmp_path / f"page-{next(file_numbers)}.html"
        path.write_text(html, "utf-8")
        chromium.set_viewport_size({"width": width, "height": height})
        chromium.emulate_media(color_scheme=scheme, media=media)
        chromium.mouse.move(0, 0)
        chromium.goto(path.as_uri())
        return chromium

    chromium.on("request", record_request)
    chromium.on("console", record_message)
    yield open_html
    chromium.remove_listener("request", record_request)
    chromium.remove_listener("console", record_message)
    assert unexpected_events == []


def get_computed_style(locator, name, pseudo=None):
    """Return the CSS property `name` of the element at `locator`, or of its `pseudo` element."""
    script = "(element, [name, pseudo]) => getComputedStyle(element, pseudo).getPropertyValue(name)"
    return locator.evaluate(script, [name, pseudo])


def has_horizontal_scroll(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def measure_min_contrast(page):
    """Return the lowest WCAG contrast ratio of any visible text on `page`."""
    return page.evaluate(
        """() => {
        const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
        const computeLuminance = colours => {
            for (const colour of ["white", ...colours]) {
                canvas.fillStyle = colour;
                canvas.fillRect(0, 0, 1, 1);
            }
            const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(n => n / 255)
                .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const hasText = element => [...element.childNodes].some(node => node.data?.trim());
        const textElements = [...document.body.querySelectorAll("*")]
            .filter(element => hasText(element) && element.checkVisibility());
        return Math.min(...textElements.map(element => {
            const backgrounds = [];
            for (let ancestor = element; ancestor; ancestor = ancestor.parentElement)
                backgrounds.unshift(getComputedStyle(ancestor).backgroundColor);
            const property = element instanceof SVGElement ? "fill" : "color";
            const layers = [...backgrounds, getComputedStyle(element)[property]];
            const ratio = computeLuminance(backgrounds) / computeLuminance(layers);
            return Math.max(ratio, 1 / ratio);
        }));
    }"""
    )
