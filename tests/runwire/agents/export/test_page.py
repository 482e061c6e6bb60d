"""Opens pages from disk. Set RUNWIRE_SCREENSHOTS to a folder to keep pictures of them."""

import pytest

from runwire.agents.export.page import render
from runwire.input import folders
from tests.browser import chromium, expect, photograph
from tests.made_up import Run, long_run
from tests.support import EXAMPLES, cli, example, jsonl, outside, recordings, stream_id

pytestmark = pytest.mark.slow

HOSTILE = (
    """</noscript></title></textarea></style></script>--><script>alert(1)</script>"'"""
    "><img src=x.png onerror=alert(2)>{{ 7 * 7 }}"
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def opened(browser, tmp_path):
    trouble = []

    def open(*streams, name="run", fragment="", **options):
        paths = [tmp_path / f"{name}{n}.jsonl" for n in range(len(streams))]
        for path, stream in zip(paths, streams, strict=True):
            path.write_bytes(bytes(stream))
        out = tmp_path / "run.html"
        assert cli("view", *paths, "--out", out).returncode < 2
        assert out.stat().st_mode & 0o777 == 0o600
        page = browser.new_page(**options)
        for event in ("console", "dialog", "pageerror"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda sent: sent.url.startswith(out.as_uri()) or trouble.append(sent))
        page.goto(out.as_uri() + fragment)
        return page

    yield open
    assert trouble == []


def failed_run():
    return (EXAMPLES / "failed-run.jsonl").read_bytes()


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (390, "dark")])
def test_a_failed_run(opened, width, scheme):
    page = opened(failed_run(), viewport={"width": width, "height": 900}, color_scheme=scheme)
    photograph(page, f"run-{scheme}")
    expect(page.locator("h1")).to_contain_text("failed: overloaded")
    expect(page.get_by_label("Error")).to_contain_text("API Error: 529 Overloaded")
    expect(page.get_by_text("~$0.1873")).to_be_in_viewport()
    expect(page.locator(".lane")).to_have_text(["Model", "Tools", "· Explore"])
    expect(page.locator(".plot .retry")).to_have_count(2)
    expect(page.locator(".plot .compaction")).to_have_count(1)
    expect(page.locator(".diff .add")).to_have_text("+ return gross.quantize(CENT, ROUND_HALF_UP)")
    expect(page.get_by_text("6 failed, 311 passed")).to_be_visible()
    expect(page.get_by_text("from decimal import")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")


def test_keys_search_and_links(opened):
    page = opened(failed_run())
    focused = page.locator(".step:has(.link:focus)")
    for expected in ("1 failed", "6 failed", "529", "1 failed"):
        page.keyboard.press("n")
        expect(focused).to_contain_text(expected)
        expect(focused).to_be_in_viewport()
    page.keyboard.press("/")
    page.keyboard.type("FROM decimal")
    expect(page.locator(".step:visible")).to_have_count(1)
    expect(page.get_by_text("from decimal import")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".step:visible")).to_have_count(25)
    assert page.url.endswith("#run-1-23")


def test_hostile_text_in_every_field_stays_text(opened):
    run = Run(session=HOSTILE, model=HOSTILE, cwd=HOSTILE)
    run.events += long_run(150).events[1:-1]
    for event in run.events:
        event["session_id"] = HOSTILE
    run.hear(HOSTILE)
    edit = {"file_path": HOSTILE, "old_string": HOSTILE, "new_string": f"{HOSTILE}\0\u202e"}
    calls = run.say(
        {"type": "thinking", "thinking": HOSTILE},
        HOSTILE,
        (HOSTILE, {HOSTILE: HOSTILE, "subagent_type": HOSTILE}),
        ("Edit", edit),
    )
    run.say(HOSTILE, agent=calls[0])
    for call in calls:
        run.answer(call, HOSTILE, is_error=True)
    run.system("informational", level="warning", content=HOSTILE, **{HOSTILE: 1})
    run.end(HOSTILE)
    page = opened(run, Run().end(HOSTILE, is_error=True), name="<img src=x.png>")
    page.keyboard.press("e")
    expect(page.locator(".answer")).to_have_text(HOSTILE)
    expect(page.locator(".diff .add")).to_have_text(f"+{HOSTILE}\\x00\\u202e")
    expect(page.locator("#index tbody tr")).to_have_count(2)
    assert page.locator("img, textarea, [onerror], main script").count() == 0
    assert page.locator("a[href]:not([href^='#'])").count() == 0
    assert page.locator("main").text_content().count(HOSTILE) >= 16


def test_a_long_run_has_every_step(opened):
    page = opened(long_run(3400), fragment="#run-1-9000")
    expect(page.locator("#run-1-9000")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("part-3399")
    expect(page.locator(".step:visible")).to_have_count(1)
    assert page.locator(".step").count() == 3400 * 3 + 8 + 2
    assert page.locator(".lanes rect").count() < 1200


def test_long_output_is_folded_and_cut_with_a_mark(opened):
    run = Run()
    [call] = run.say(("Bash", {"command": "yes"}))
    run.answer(call, "first\n" + "y\n" * 200_000 + "last", is_error=True)
    page = opened(run, java_script_enabled=False)
    expect(page.get_by_text("first")).to_be_visible()
    expect(page.locator("mark")).to_be_hidden()
    page.locator(".fold summary").click()
    expect(page.locator("mark")).to_have_text("[199,978 characters cut here]")
    assert page.locator(".fold").text_content().endswith("last")


def test_a_stream_without_times_and_with_a_fault(opened):
    events = example("codex")
    events[-1]["usage"]["output_tokens"] = "many"
    page = opened(jsonl(events))
    expect(page.get_by_text("shows their order only")).to_be_visible()
    expect(page.locator(".findings")).to_contain_text("/usage/output_tokens: expected an integer")


def test_the_input_is_not_overwritten(tmp_path):
    path = tmp_path / "run.log"
    path.write_bytes(failed_run())
    assert cli("view", path, "--out", path).returncode == 2
    assert path.read_bytes() == failed_run()


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize(
    "source",
    [EXAMPLES / "streams", *(path for _, path in recordings()), *outside("recordings/*-session/*")],
    ids=stream_id,
)
def test_every_recording_renders(source):
    assert b"".join(render(folders.expand([source]), None, None, 1 << 26)).endswith(b"</html>")


def test_keys_go_on_from_the_run_that_was_chosen(opened):
    page = opened(failed_run(), failed_run().replace(b"7c1e5b0a", b"00000000"))
    page.get_by_role("link", name="2. run1.jsonl").click()
    expect(page.locator("#run-2 h1")).to_be_in_viewport()
    page.keyboard.press("n")
    expect(page.locator("#run-2-4 .link")).to_be_focused()
