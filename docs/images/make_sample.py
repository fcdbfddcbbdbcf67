"""Remake sample.png from the Turkish sample. Needs chromium on PATH, and Charis SIL."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from spacy_igt import read, render
from spacy_igt.training.runs import train

IMAGE_DIRECTORY = Path(__file__).resolve().parent
SAMPLE_DIRECTORY = IMAGE_DIRECTORY.parent.parent / "assets" / "turkish"
SENTENCE_INDICES = (3, 1, 5)


def main() -> None:
    with TemporaryDirectory() as directory:
        nlp = train([SAMPLE_DIRECTORY / "train.txt"], Path(directory, "model"))
    docs = list(nlp.pipe(read(SAMPLE_DIRECTORY / "new.txt")))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-quic",
            ],
        )
        page = browser.new_page(viewport={"width": 680, "height": 100}, device_scale_factor=2)
        html = render(docs[index] for index in SENTENCE_INDICES)
        page.set_content(f'<!DOCTYPE html><body style="margin:4px 20px">{html}')
        page.set_viewport_size(
            {"width": 680, "height": page.evaluate("document.documentElement.scrollHeight")}
        )
        page.locator(".igt-word", has_text="ahır").locator(".igt-gloss").first.focus()
        screenshot = page.screenshot()
    Image.open(io.BytesIO(screenshot)).convert("RGB").quantize(128).save(
        IMAGE_DIRECTORY / "sample.png", optimize=True
    )


if __name__ == "__main__":
    main()
