"""Starting a studio, and working its page as a user would."""

import base64
import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from tests.cli.commands import start

# The browser has nothing to fetch but the page.
_OFFLINE = [
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def running(*arguments, **options):
    """The process of `huelex studio`, with its page's `address`."""
    with start("studio", "--no-browser", *arguments, **options) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address, process.stderr.read()
            yield process
        finally:
            process.terminate()
            process.wait(30)


@contextmanager
def chromium():
    """The system's Chromium under Playwright. Skips the test if either is missing."""
    api = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or pytest.skip("needs Chromium: apt-get install chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


class User:
    """Each action returns once the page shows its outcome."""

    def __init__(self, page, address):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(address)
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-settled=true]", state="attached")

    def state(self, expression):
        return self.page.evaluate(f"import('./state.js').then(({{ state }}) => state.{expression})")

    def text(self, selector):
        return self.page.locator(selector).text_content()

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def drag(self, *points):
        first, *rest = points
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up()
        self.settle()

    def on_picture(self, *pixels):
        """Where these pixels of the source are on the screen."""
        pane = self.page.locator("#names-pane").bounding_box()
        scale = pane["width"] / self.state("source.width")
        return [(pane["x"] + scale * x, pane["y"] + scale * y) for x, y in pixels]

    def handle(self, kind):
        """Where the chosen ellipsoid's first handle of a kind is on the screen."""
        handles = self.page.evaluate("import('./space.js').then((space) => space.handles())")
        x, y = next(handle["at"] for handle in handles if handle["kind"] == kind)
        canvas = self.page.locator("#space").bounding_box()
        return np.array([canvas["x"] + x, canvas["y"] + y])

    def names(self):
        """The pixels of the canvas that shows the names, as RGBA."""
        url = self.page.evaluate("document.getElementById('names').toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))

    def download(self, name):
        self.page.click("#show-keep")
        with self.page.expect_download() as download:
            self.page.click(f"#download-{name}")
        self.page.keyboard.press("Escape")
        return download.value.path()
