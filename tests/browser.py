"""Playwright is imported late, as the quick tests run without it."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.support import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)


def expect(actual):
    from playwright import sync_api

    return sync_api.expect(actual)


def photograph(page, name):
    if folder := os.environ.get("RUNWIRE_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder, f"{name}.png"))
