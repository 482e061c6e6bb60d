"""Opens the site in a browser. Set RUNWIRE_SCREENSHOTS to a folder to keep pictures of it."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, photograph
from tests.support import AWKWARD, ROOT, cli


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    from runwire.catalog import built_in_names

    folder = tmp_path_factory.mktemp("site")
    done = cli(
        "docs", *built_in_names(), AWKWARD, "--site", "--manual", ROOT / "docs", "--out", folder
    )
    assert done.returncode == 0, done.stderr
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(site):
    foreign = []

    def keep_local(route):
        if route.request.url.startswith(site):
            return route.continue_()
        foreign.append(route.request.url)
        return route.abort()

    with chromium() as browser:
        page = browser.new_page()
        page.route("**/*", keep_local)
        yield page
    assert foreign == []


def test_search_finds_a_field(site, page):
    page.goto(site)
    photograph(page, "home")
    page.locator(".md-search__button").click()
    page.get_by_placeholder("Search").fill("jobs_canceled")
    result = page.locator("a[href*='productize/kinds/run/']", has_text="jobs_canceled")
    expect(result.first).to_be_visible()
    photograph(page, "search")
    result.first.click()
    expect(page.get_by_role("cell", name="jobs_canceled")).to_be_in_viewport()
    photograph(page, "kind")


def test_dark_mode_and_schema_download(site, page):
    page.goto(f"{site}reference/codex/")
    page.get_by_title("Switch to dark mode").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    photograph(page, "dark")
    address = page.get_by_role("link", name="Download the JSON Schema").evaluate(
        "link => link.href"
    )
    assert page.request.get(address).json()["title"] == "codex"


def test_descriptions_stay_text(site, page):
    page.goto(f"{site}reference/awkward/kinds/events/")
    expect(page.locator("article")).to_contain_text(
        "# | <script>alert(1)</script> {{ 7 * 7 }} {% x %} [a](javascript:b)"
    )
    expect(page.get_by_role("cell", name="a | b", exact=True)).to_be_visible()
    assert page.locator("article script, article a[href^=javascript]").count() == 0
    page.locator(".md-search__button").click()
    page.get_by_placeholder("Search").fill("hard on a generator")
    expect(page.locator("a[href*='awkward']", has_text="<script>").first).to_be_visible()


def test_a_foreign_file_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert cli("docs", "codex", "--site", "--out", tmp_path).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"
