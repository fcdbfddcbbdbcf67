"""Remake review.png from the Turkish sample. Needs chromium on PATH, and Charis SIL."""

import io
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

IMAGE_DIRECTORY = Path(__file__).resolve().parent
sys.path.append(str(IMAGE_DIRECTORY.parent.parent / "tests"))
from support.browser import CHROMIUM_FLAGS  # noqa: E402
from support.review import ReviewPage, ReviewProcess  # noqa: E402


def main() -> None:
    with TemporaryDirectory() as directory, sync_playwright() as driver:
        for name in "train.txt", "new.txt":
            shutil.copy(IMAGE_DIRECTORY.parent.parent / "assets" / "turkish" / name, directory)
        server = ReviewProcess(directory)
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        page = browser.new_page(viewport={"width": 1200, "height": 640}, device_scale_factor=1.5)
        review_page = ReviewPage(page, server.url).wait_for_guesses().press(*["Enter"] * 4)
        review_page.click(5, 1, 2).wait_until_saved()
        page.evaluate("document.querySelector('[data-number=\"3\"]').scrollIntoView()")
        screenshot = page.screenshot()
        server.stop()
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    image.quantize(256).save(IMAGE_DIRECTORY / "review.png", optimize=True)


if __name__ == "__main__":
    main()
