"""Retake page.png: `python docs/images/screenshot.py [PAGE.html]`.

With no page given, it shows what the English pipeline finds in reports.jsonl. Needs Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent


def photograph(page: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1100, "height": 3000}, device_scale_factor=1.5)
        tab.goto(page.resolve().as_uri())
        tab.wait_for_selector(".arrows path", state="attached")
        tab.locator("body").screenshot(path=HERE / "page.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "page.html")
        if not sys.argv[1:]:
            command = Path(sys.executable).with_name("spacy-events")
            subprocess.run([command, "extract", HERE / "reports.jsonl", "-o", page], check=True)
        photograph(page)
