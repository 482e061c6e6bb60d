"""Opens the site in a browser. Set RUNWIRE_SCREENSHOTS to a folder to keep pictures of it."""

import json
import re
import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from runwire.catalog import built_in_names
from tests.browser import assert_on_screen, expect, launched, photograph
from tests.support import AWKWARD, ROOT, cli, record, write_json

pytestmark = pytest.mark.slow

BELOW = "project/docs"
"""A site on GitHub Pages is not at the root of its host."""
OWN = {
    "type": "object",
    "properties": {
        "type": {"const": "plotted"},
        "retries": {"type": "integer", "default": 3, "deprecated": True, "maximum": 9},
        "point": {"type": "array", "prefixItems": [{"type": "number"}] * 2, "minItems": 2},
        "source": {"oneOf": [record(["path"], path={}), record(["url"], url={})]},
        "help": {
            "description": "See [the guide](https://example.com/g), not [this](javascript:x).\n\n"
            "- one <b>bold</b>\n- two ![picture](https://example.com/p.png)"
        },
        "wide": record(**{f"field_{n}": {"description": "Words. " * 20} for n in range(1500)}),
    },
    "required": ["type", "point"],
}


class Pages(SimpleHTTPRequestHandler):
    def send_error(self, code, *_):
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(Path(self.directory, BELOW, "404.html").read_bytes())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    catalogs = [*built_in_names(), AWKWARD, write_json(root / "own.json", OWN)]
    done = cli("docs", *catalogs, "--site", "--manual", ROOT / "docs", "--out", root / BELOW)
    assert done.returncode == 0, done.stderr
    return root / BELOW


@pytest.fixture(scope="module")
def site(folder):
    handler = partial(Pages, directory=folder.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{BELOW}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with launched("chromium") as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    foreign = []

    def keep_local(route):
        if route.request.url.startswith((site.removesuffix(f"{BELOW}/"), "file:")):
            return route.continue_()
        foreign.append(route.request.url)
        return route.abort()

    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.route("**/*", keep_local)
    yield page
    page.close()
    assert foreign == []


def copied(page, block):
    block.get_by_title("Copy to clipboard").click()
    return page.evaluate("navigator.clipboard.readText()")


def first_result(page, query):
    page.locator(".md-search__button").click()
    page.get_by_placeholder("Search").fill(query)
    result = page.get_by_role("option").first
    expect(result.locator("h2")).to_have_text(query)
    photograph(page, "search")
    return result


@pytest.mark.parametrize("name", ["jobs_canceled", "cost_usd", "id", "missing-end", "unclosed"])
def test_search_leads_to_the_row(site, page, name):
    page.goto(site)
    first_result(page, name).click()
    expect(page.locator("tr:has(:target) td").first).to_have_text(name)
    assert_on_screen(page.locator("tr:has(:target)"))
    photograph(page, "row")


@pytest.mark.parametrize("option", ["--events-only", "--max-cost"])
def test_search_finds_an_option(site, page, option):
    page.goto(site)
    first_result(page, option).click()
    expect(page.locator("code", has_text=option).first).to_be_attached()
    assert_on_screen(page.locator(":target"))


def test_search_finds_the_guide_to_a_command_first(site, page):
    page.goto(site)
    first_result(page, "validate").click()
    expect(page).to_have_url(re.compile("/validating/index.html"))
    assert_on_screen(page.locator("h1"))


def test_a_rule_leads_to_its_row(site, page):
    page.goto(f"{site}reference/anthropic-messages/")
    expect(page.locator("article")).to_contain_text("/delta/stop_reason is null")
    page.get_by_role("link", name="missing-end").first.click()
    expect(page.locator("tr:has(:target) td").first).to_have_text("missing-end")
    assert_on_screen(page.locator("tr:has(:target)"))


def test_it_works_from_disk(folder, page):
    page.goto((folder / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="Validating streams").click()
    expect(page.locator("h1")).to_contain_text("Validating streams")
    first_result(page, "jobs_canceled").click()
    expect(page.locator("tr:has(:target)")).to_be_in_viewport()
    page.locator(".md-header .md-logo").click()
    expect(page.locator("article h2").first).to_contain_text("Install")
    expect(page.get_by_text("pip install .", exact=True)).to_be_in_viewport()


def test_copies_can_be_used_as_they_are(site, page):
    page.goto(f"{site}reference/codex/kinds/item/")
    line = copied(page, page.locator(".language-json").first)
    assert "\n" not in line
    assert "--events-only" in cli("validate", input=line).stderr
    _, *arguments = shlex.split(page.locator("code", has_text="runwire validate").inner_text())
    done = cli(*arguments, input=line)
    assert (done.stdout, done.stderr) == ("Checked 1 event in 1 stream (codex): no findings\n", "")
    page.goto(f"{site}agents/")
    command = "runwire convert docs/examples/streams/codex.jsonl | jq -r .kind | uniq"
    assert copied(page, page.locator(".language-console").first) == command


def test_a_field_table_on_a_phone(site, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}reference/claude-code/types/")
    row = page.locator("tr", has_text="cache_creation_input_tokens").first
    row.scroll_into_view_if_needed()
    photograph(page, "phone")
    name, description = row.locator("code").first, row.locator("td").last
    assert name.evaluate("code => code.getClientRects().length") == 1
    box = description.bounding_box()
    assert box["x"] >= 0 and 250 < box["width"] <= 390 - box["x"]


@pytest.mark.parametrize(
    ("catalog", "rows"),
    [
        ("claude-code", ["tool_use.*assistant.*by /id", "tool_result.*user.*by /tool_use_id"]),
        ("runtime-events", ["use.*by /payload/tool_use/id", "result.*by /payload/tool_result/id"]),
    ],
)
def test_each_event_of_a_scope_has_its_own_key(site, page, catalog, rows):
    page.goto(f"{site}reference/{catalog}/")
    shown = page.locator("tr").all_inner_texts()
    assert all(any(re.search(row, text, re.DOTALL) for text in shown) for row in rows)


def test_a_missing_page_is_styled_and_leads_home(site, page):
    page.goto(f"{site}no/such/page/")
    expect(page.locator("header")).to_have_css("font-weight", "700")
    expect(page.get_by_role("link")).to_have_attribute("href", site)


def test_what_a_schema_says_shows(site, page):
    page.goto(f"{site}reference/own/kinds/events/")
    photograph(page, "own")
    assert page.title().startswith("own: ")
    for name, words in {
        "retries": r"maximum 9.*optional.*Deprecated\. Default: 3",
        "point": "tuple of number, number.*required",
        "source(2).url": "required",
    }.items():
        row = page.locator("tr", has=page.get_by_text(name, exact=True))
        expect(row).to_contain_text(re.compile(words, re.DOTALL))
    row = page.locator("tr", has_text="the guide")
    expect(row.locator("li")).to_have_text(["one <b>bold</b>", "two !picture"])
    links = row.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
    assert links == ["https://example.com/g", "https://example.com/p.png"]


def test_no_page_is_heavy(folder):
    assert len([*folder.glob("reference/own/kinds/*/index.html")]) > 2
    assert max(page.stat().st_size for page in folder.rglob("*.html")) < 200_000


def test_dark_mode(site, page):
    page.goto(f"{site}reference/codex/")
    page.get_by_title("Switch to dark mode").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    photograph(page, "dark")


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_download_saves_a_file_named_after_its_catalog(site, folder, page, is_on_disk):
    page.goto(f"{f'{folder.as_uri()}/' if is_on_disk else site}reference/codex/index.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the JSON Schema").click()
    assert download.value.suggested_filename == "codex.schema.json"
    assert json.loads(download.value.path().read_bytes())["title"] == "codex"


@pytest.mark.parametrize("width", [1280, 390])
def test_no_name_breaks_in_a_table(site, page, width):
    broken_words = """() => {
      const broken = [];
      const article = document.querySelector("article");
      const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        if (!texts.currentNode.parentElement.closest("td")) continue;
        for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
          const range = new Range();
          range.setStart(texts.currentNode, word.index);
          range.setEnd(texts.currentNode, word.index + word[0].length);
          if (range.getClientRects().length > 1) broken.push(word[0]);
        }
      }
      return broken;
    }"""
    page.set_viewport_size({"width": width, "height": 800})
    for path in ("reference/claude-code/types/", "reference/codex/kinds/item/", "validating/"):
        page.goto(site + path)
        assert page.evaluate(broken_words) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_constant_keeps_its_quotes_on_its_line_on_a_phone(site, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}reference/codex/types/")
    constant = page.locator("td code", has_text='"agent_message"').first
    size = constant.evaluate("code => parseFloat(getComputedStyle(code).lineHeight)")
    assert constant.bounding_box()["height"] < 1.5 * size


def test_the_copy_button_can_be_seen_and_hit_on_a_phone(site, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}validating/")
    button = page.get_by_title("Copy to clipboard").first
    text_colour = page.locator("article p").first.evaluate("p => getComputedStyle(p).color")
    expect(button).to_have_css("color", text_colour)
    assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44


def test_pointers_awkward_names_and_every_form_of_link(tmp_path, page):
    events = {name: record(["type"], type={"const": name.lower()}) for name in ("Sent", "Heard")}
    api = write_json(tmp_path / "api.json", {"$defs": events})
    named = [write_json(tmp_path / f"{n}.json", events["Sent"]) for n in ("rules", "templates")]
    pages = {
        "index.md": "# Own\n\n[b](./b.md#b), [c](c.v2.md), [d](d%20e.md), [f][f], `[g](g.md)`\n\n"
        "- [Tuning](more/h.md) has `tune`\n\n[f]: f.md\n",
        "b.md": "# B\n\nPass `--out` to tune it.\n\n## Tuned output\n\nTune the output.",
        **{name: f"# {name}" for name in ("c.v2.md", "d e.md", "f.md", "g.md", "more/h.md")},
    }
    for name, text in pages.items():
        (tmp_path / "manual" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "manual" / name).write_text(text)
    catalogs, out = [f"{api}#/$defs/{name}" for name in events] + named, tmp_path / "site"
    done = cli("docs", *catalogs, "--site", "--manual", tmp_path / "manual", "--out", out)
    assert done.returncode == 0, done.stderr
    page.goto((out / "index.html").as_uri())
    expect(page.locator(".md-nav--primary a.md-nav__link:visible")).to_have_text(
        ["Home", "B", "c.v2.md", "d e.md", "f.md", "more/h.md", "Reference"]
    )
    for query, heading in {"--out": "B", "tune": "more/h.md"}.items():
        first_result(page, query).click()
        expect(page.locator("h1")).to_contain_text(heading)
    for title in ("api Sent", "api Heard", "rules", "templates"):
        page.goto((out / "reference/index.html").as_uri())
        page.locator("td").get_by_role("link", name=title).click()
        expect(page).to_have_title(f"{title} - Own")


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
