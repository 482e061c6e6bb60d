"""Playwright is imported late, as the quick tests run without it."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.support import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE = 4_000
"""In milliseconds. Only a test that fails waits so long, and a busy machine fails none."""

# Two frames later, so that a layout which moves after the jump has done so.
_IS_ON_SCREEN = """async (element) => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const box = element.getClientRects()[0];
  const [x, y] = [box.left + Math.min(box.width / 2, 20), box.top + Math.min(box.height / 2, 8)];
  return element.contains(document.elementFromPoint(x, y));
}"""


@contextmanager
def launched(name):
    """Start the system's `chromium` or `firefox`. Playwright's own builds need a download."""
    from playwright.sync_api import sync_playwright

    program = require("firefox-esr" if name == "firefox" else name)
    with sync_playwright() as playwright:
        if name == "firefox":  # This channel speaks WebDriver BiDi, which needs no patched build.
            browser = playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


def expect(actual):
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE)
    return sync_api.expect(actual)


def assert_on_screen(locator):
    """Its start is in the window, stays there, and has nothing over it, such as a toolbar."""
    expect(locator).to_be_in_viewport()
    assert locator.evaluate(_IS_ON_SCREEN), locator.bounding_box()


def photograph(page, name):
    if folder := os.environ.get("RUNWIRE_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder, f"{name}.png"))
