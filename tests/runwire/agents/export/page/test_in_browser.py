"""Does what a reader does. One module, so that each browser starts once."""

import re

import pytest

from tests.browser import assert_on_screen, expect, photograph
from tests.made_up import Run, long_run
from tests.support import EXAMPLES, example, jsonl, outside

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}
FAILED_RUN = (EXAMPLES / "failed-run.jsonl").read_bytes()
HOSTILE = (
    """</noscript></title></textarea></style></script>--><script>alert(1)</script>"'"""
    "><img src=x.png onerror=alert(2)>{{ 7 * 7 }}"
)
# The text of the current hit, if all of it can be seen.
SEEN_HIT = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const [range] = CSS.highlights.get("hit");
  const box = range.getBoundingClientRect();
  const corners = [[box.left + 1, box.top + 1], [box.right - 1, box.bottom - 1]];
  const parent = range.startContainer.parentElement;
  const isSeen = corners.every(([x, y]) => parent.contains(document.elementFromPoint(x, y)));
  return isSeen ? range.startContainer.data.slice(range.startOffset).split("\\n")[0] : null;
}"""


@pytest.fixture(scope="session")
def longest(written):
    """It has 10,210 steps. The calls 99, 199 and so on fail."""
    return written(long_run(3400))


@pytest.fixture(scope="session")
def haystack(written):
    """It has 111 needles, each deep in an output that is closed and folded."""
    run = Run()
    for n in range(1, 223):
        [call] = run.say(f"Step {n}.", ("Bash", {"command": f"check part-{n}"}))
        needle = f"needle {n // 2}\n" if n % 2 == 0 else "need\n"
        run.answer(call, "hay\n" * 70 + needle + "hay\n" * 5, is_error=n % 50 == 0)
    return written(run.end("Checked."))


@pytest.fixture(scope="session")
def many_runs(written):
    """Of 105 runs, each third is by Codex, and each fifth fails. Later ones began earlier."""
    streams = []
    for n in range(1, 106):
        if n % 3 == 0:
            streams.append(codex_run(n, has_failed=n % 5 == 0))
            continue
        run = Run(session=f"session-{n}", cwd=f"/work/{'shop' if n % 2 else 'blog'}")
        run.system("status", after=-60 * n, status=None)
        del run.events[0]["written_at"]
        run.hear(f"Task {n}")
        for step in range(n % 7 + 2):
            [call] = run.say(("Bash", {"command": f"check {n}-{step}"}), size=1000 + 5 * n)
            run.answer(call, "fine")
        streams.append(run.end("Over.", is_error=n % 5 == 0, cost=n * 37 % 106 / 10))
    return written(*streams)


def codex_run(number, *, has_failed):
    usage = {"input_tokens": 9, "cached_input_tokens": 0, "output_tokens": 1}
    failed = {"type": "turn.failed", "error": {"message": "stream disconnected"}}
    end = failed if has_failed else {"type": "turn.completed", "usage": usage}
    started = {"type": "thread.started", "thread_id": f"thread-{number}"}
    return jsonl([started, {"type": "turn.started"}, end])


def editing_run():
    run = Run()
    run.hear("Round the totals.")
    deep = "src/shop/checkout/payment_providers/invoice_rounding_rules.py"
    for path, old, new, is_error in [
        (deep, "a = 1", "a = 2", False),
        ("README.md", "Shop", "Store", False),
        ("setup.cfg", "absent", "never written", True),
        (deep, "b = 1\n" * 50, "b = 2\n" * 50, False),
    ]:
        edit = {"file_path": f"/work/shop/{path}", "old_string": old, "new_string": new}
        [call] = run.say(("Edit", edit))
        run.answer(call, "String not found" if is_error else "Updated", is_error=is_error)
    run.hear("Now say that you are done.")
    run.say("Done.")
    return run.end("Done.")


def link(page, name):
    return page.locator("a:visible", has_text=re.compile(f"^{name}"))


def step_with(page, text):
    return page.locator(f".step:has(summary code:text-is('{text}'))")


def search_for(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)


def listed(page):
    names = page.locator("#index tbody tr:visible .name").all_inner_texts()
    return [int(name.partition(".")[0]) for name in names]


# Reading


def test_the_first_screen_of_a_failed_run(page, written):
    page.goto(written(FAILED_RUN))
    photograph(page, "run")
    expect(page.locator("h1")).to_contain_text("failed: overloaded")
    expect(page.get_by_label("Error")).to_contain_text("API Error: 529 Overloaded")
    assert_on_screen(page.get_by_text("~$0.1873"))
    assert_on_screen(page.get_by_text("next and previous failure"))
    expect(page.locator(".lane")).to_have_text(["Model", "Tools", "· Explore"])
    expect(page.locator(".plot .retry")).to_have_count(2)
    expect(page.locator(".plot .compaction")).to_have_count(1)
    expect(page.get_by_text("6 failed, 311 passed")).to_be_visible()
    expect(page.get_by_text("from decimal import")).to_be_hidden()


def test_replies_and_the_answer_are_markdown(page, written):
    text = (
        f"## Plan\n\n{'Words of a paragraph. ' * 20}\n\n```py\nx = 1\n```\n\n"
        "<b>raw</b> ![alt](x.png) [run](javascript:alert(1))\n\n" + "- item\n" * 16 + "- last"
    )
    run = Run()
    run.say(text)
    page.goto(written(run.end(text)))
    for shown in (page.locator(".answer"), page.locator(".step.words")):
        expect(shown.get_by_role("heading", name="Plan")).to_be_visible()
        expect(shown.locator("pre")).to_have_text("x = 1")
        expect(shown.locator("pre")).to_have_css("font-family", re.compile("monospace"))
        expect(shown).to_contain_text("<b>raw</b> ![alt](x.png) run")
        expect(shown.locator("b, img, .markdown a[href], details")).to_have_count(0)
        assert shown.get_by_text("Words of").bounding_box()["width"] < 800


def test_prompts_are_a_click_from_the_top(page, written):
    page.goto(written(editing_run()))
    link(page, "Prompts").click()
    prompts = page.locator(".prompt:visible")
    expect(prompts).to_contain_text(["Round the totals.", "Now say that you are done."])
    assert_on_screen(prompts.first)
    prompts.last.get_by_role("link").click()
    assert_on_screen(page.locator(".step", has_text="Now say"))


def test_changed_files_are_a_click_from_the_top_with_failed_edits_apart(page, written):
    page.goto(written(editing_run()))
    link(page, "Changed files").click()
    assert_on_screen(page.locator(".files"))
    photograph(page, "files")
    expect(page.locator(".files li")).to_have_text(
        [re.compile(r"^README.md \+1 .1 1 edit"), re.compile(r"^src/.* \+51 .51"), "1 failed edit"]
    )
    link(page, "src/shop").click()
    assert_on_screen(page.locator(".file .add", has_text="+a = 2"))
    link(page, "1 failed edit").click()
    failed = page.locator(".file", has_text="never written")
    assert_on_screen(failed)
    expect(failed).to_contain_text(re.compile("setup.cfg.*failed.*String not found", re.DOTALL))
    failed.get_by_role("link").click()
    assert_on_screen(step_with(page, "setup.cfg"))
    page.go_back()
    assert_on_screen(failed)


def test_the_costliest_request_has_a_link_and_the_tallest_bar(page, written):
    """A stream has no cost for a request. At list prices the long reply beats the large context."""
    run = Run()
    for n in range(200):
        size, output = {40: (100_000, 10), 150: (1000, 20_000)}.get(n, (1000, 10))
        [call] = run.say(("Bash", {"command": f"check {n}"}), size=size, output=output)
        run.answer(call, "fine")
    page.goto(written(run.end("Checked.")))
    cost = "$0.3008"  # 200 new tokens at $3 a million, 800 cached at $0.30, and 20,000 out at $15.
    costliest = page.locator(".step", has_text="20,000")
    expect(link(page, "Costliest request")).to_contain_text(cost)
    link(page, "Costliest request").click()
    assert_on_screen(costliest)
    expect(costliest).to_contain_text(cost)
    expect(page.locator(".step .cost")).to_have_count(200)
    link(page, "Top").click()
    bars = page.locator(".costs path")
    heights = bars.evaluate_all("bars => bars.map((bar) => bar.getBBox().height)")
    bars.nth(heights.index(max(heights))).click()
    assert_on_screen(costliest)


def test_times_that_run_backwards_are_unknown(page, written):
    run = Run()
    for n, (before_reply, before_result) in enumerate([(2, 1), (2, -18_000), (18_002, 1), (2, 3)]):
        [call] = run.say(("Bash", {"command": f"check {n}"}), after=before_reply)
        run.answer(call, "fine", after=before_result)
    page.goto(written(run.end("Checked.")))
    expect(page.get_by_text("run backwards")).to_be_visible()
    expect(page.locator(".call summary .aside")).to_have_text(["1.0s", "", "1.0s", "3.0s"])
    requests = page.locator(".step.reply").all_inner_texts()
    assert [text.partition(" out")[2].strip(" ·\n") for text in requests[1:]] == [
        "2.0s",
        "",
        "2.0s",
    ]


def test_clearing_the_conversation_is_no_failure(page, written):
    run = Run().end("", cost=0, local_command="clear", stop_reason=None)
    run.events[-1] |= {"num_turns": 0, "modelUsage": {}}
    run.say("Two.")
    recorded = outside("recordings/claude-code/*-clear.jsonl")
    page.goto(written(run.end("Two."), *(path.read_bytes() for path in recorded)))
    expect(page.locator(".step", has_text="Two.").first).to_be_attached()
    expect(page.locator(".failure, rect.failed, .outcome.failed")).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("no model call")


def test_a_stream_without_times_and_with_a_fault(page, written):
    events = example("codex")
    events[-1]["usage"]["output_tokens"] = "many"
    page.goto(written(jsonl(events)))
    expect(page.get_by_text("shows their order only")).to_be_visible()
    link(page, "Findings").click()
    expect(page.locator(".findings")).to_contain_text("/usage/output_tokens: expected an integer")
    page.locator(".findings a").click()
    assert_on_screen(page.locator(".step").last)


def test_hostile_text_in_every_field_stays_text(page, written):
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
    address = written(run.end(HOSTILE), Run().end(HOSTILE, is_error=True), name="<img src=x.png>")
    for part in ("-prompts", "-files"):
        page.goto(f"{address}#run-1{part}")
        expect(page.locator(f"#run-1{part}")).to_be_visible()  # Only then is it parsed.
    page.goto(f"{address}#run-1")
    expect(page.locator("#run-1-files")).to_be_hidden()
    page.keyboard.press("e")
    expect(page.locator(".answer .markdown")).to_have_text(HOSTILE)
    expect(page.locator(".add")).to_have_text([f"+{HOSTILE}\\x00\\u202e"] * 2)
    expect(page.locator("#index tbody tr")).to_have_count(2)
    assert page.locator("img, textarea, [onerror], main script").count() == 0
    assert page.locator("a[href]:not([href^='#'])").count() == 0
    assert page.locator("main").text_content().count(HOSTILE) >= 16


def test_the_theme_is_remembered(page, written):
    page.goto(written(FAILED_RUN))
    for background in ("rgb(20, 23, 28)", "rgb(255, 255, 255)"):
        page.locator("#theme").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", background)


def test_on_a_phone(page, written, many_runs):
    too_small = """(targets) => targets.filter((target) => {
      const box = target.getBoundingClientRect();
      return box.width < 44 || box.height < 44;
    }).map((target) => target.outerHTML)"""
    targets = page.locator(":is(button, input, select, summary, a[href]):not(svg *, .lane):visible")

    def assert_fits():
        assert page.evaluate("document.body.scrollWidth <= document.documentElement.clientWidth")
        assert targets.evaluate_all(too_small) == []

    page.set_viewport_size(PHONE)
    page.goto(written(editing_run()))
    photograph(page, "phone")
    assert_on_screen(page.get_by_text("~$0.2500"))
    assert_fits()
    path = page.locator("summary code", has_text="invoice_rounding_rules.py").first
    expect(path).to_have_text(re.compile("^src/shop/"))
    assert path.evaluate("code => code.scrollWidth <= code.clientWidth")
    page.get_by_label("Next failure").click()
    assert_on_screen(step_with(page, "setup.cfg"))
    link(page, "Changed files").click()
    assert_on_screen(page.locator(".files"))
    assert_fits()
    page.goto(many_runs)
    assert_on_screen(page.locator("td.cost").first)
    assert_fits()


def test_without_scripts_all_is_there_and_long_output_is_cut_with_a_mark(browser, written):
    if browser.browser_type.name == "firefox":
        return  # Playwright cannot turn its scripts off.
    run = long_run(150)
    [call] = run.say(("Bash", {"command": "yes"}))
    run.answer(call, "first\n" + ("y" * 49 + "\n") * 8000 + "last", is_error=True)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(written(run))
        step = step_with(page, "yes")
        assert step.bounding_box()["height"] < 400
        step.get_by_text("Show all").click()
        expect(step.locator("mark")).to_have_text("[200,010 characters cut here]")
        assert step.bounding_box()["height"] > 10_000


# The list of runs


def test_picking_the_failed_codex_runs(page, many_runs):
    failed_codex_runs = [15, 30, 45, 60, 75, 90, 105]
    page.goto(many_runs)
    photograph(page, "list")
    expect(page.locator("#index tbody tr").first).to_contain_text(
        re.compile("claude-code.*2026-03-14 09:29:00.*shop.*Task 1", re.DOTALL)
    )
    page.locator("[name=agent]").select_option("codex")
    page.locator("[name=outcome]").select_option("failed")
    assert listed(page) == failed_codex_runs
    for name in ("agent", "outcome"):
        page.locator(f"[name={name}]").select_option("")
    page.locator("#search").fill("codex failed")
    assert listed(page) == failed_codex_runs
    page.locator("#search").fill("check 52-3")
    assert listed(page) == [52]
    link(page, "52. ").click()
    assert_on_screen(page.get_by_text("Run 52 of 105"))
    page.keyboard.press("/")
    page.keyboard.press("Enter")
    assert page.evaluate(SEEN_HIT) == "check 52-3"


def test_sorting_the_list(page, many_runs):
    by_claude = [n for n in range(1, 106) if n % 3]
    by_cost = sorted(by_claude, key=lambda n: n * 37 % 106)
    page.goto(many_runs)
    for column, order in [("Cost", by_cost[::-1]), ("Cost", by_cost), ("Start", by_claude[::-1])]:
        page.locator("th button", has_text=column).click()
        assert listed(page)[:70] == order  # Codex states neither, and comes last.


def test_a_link_to_a_run_leads_to_that_run(page, many_runs):
    for number in (104, 57, 2):
        page.goto("about:blank")
        page.goto(f"{many_runs}#run-{number}")
        assert_on_screen(page.get_by_text(f"Run {number} of 105"))
    link(page, "Next run").click()
    assert_on_screen(page.get_by_text("Run 3 of 105"))
    page.reload()
    assert_on_screen(page.get_by_text("Run 3 of 105"))
    link(page, "All runs").click()
    link(page, "88. ").click()
    assert_on_screen(page.get_by_text("Run 88 of 105"))
    page.go_back()
    assert_on_screen(link(page, "88. "))


# Jumps


def test_enter_goes_from_hit_to_hit(page, haystack):
    page.goto(haystack)
    search_for(page, "NEEDLE")
    expect(page.locator("#count")).to_have_text("111 hits")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#search")).to_have_value("NEEDLE")
    expect(page.locator("#count")).to_have_text("2 of 111")
    assert page.evaluate(SEEN_HIT) == "needle 2"
    photograph(page, "hit")
    for button, number in [("previous", 1), ("previous", 111), ("previous", 110), ("next", 111)]:
        page.locator(f"#{button}-hit").click()
        expect(page.locator("#count")).to_have_text(f"{number} of 111")
        assert page.evaluate(SEEN_HIT) == f"needle {number}"
    marked = "[...CSS.highlights.get('found')].map((range) => range.startContainer.data).join()"
    assert "needle 110" in page.evaluate(marked)


def test_clearing_a_search_leaves_the_page_as_it_was(page, haystack):
    page.goto(f"{haystack}#run-1-330")  # The call that checks part 110, which the link opens.
    step = step_with(page, "check part-110")
    assert_on_screen(step)
    top = step.bounding_box()["y"]
    page.keyboard.press("/")
    page.keyboard.type("needle")
    for key in ("Enter", "Enter", "Escape"):
        page.keyboard.press(key)
    assert_on_screen(step)
    assert step.bounding_box()["y"] == pytest.approx(top, abs=1)
    still_open = [f"check part-{n}" for n in (50, 100, 110, 150, 200)]  # Failures were open.
    expect(page.locator("details[open] > summary > code")).to_have_text(still_open)
    expect(page.locator(".more[open], .found")).to_have_count(0)
    assert page.evaluate("[...CSS.highlights.values()].every((marks) => !marks.size)")


def test_jumps_in_a_run_of_10_000_steps(page, longest):
    def assert_at(part):
        assert_on_screen(page.locator(".step.current"))
        expect(page.locator(".step.current summary code")).to_have_text(f"check part-{part}")

    page.goto(f"{longest}#run-1-9010")
    assert_on_screen(page.locator("#run-1-9010"))
    page.keyboard.press("n")
    assert_at(3099)
    page.reload()
    assert_on_screen(page.locator("#run-1-9010"))

    search_for(page, "part-1250")
    page.keyboard.press("Enter")
    assert page.evaluate(SEEN_HIT) == "part-1250"
    page.locator("#next-failure").click()
    assert_at(1299)
    expect(page.locator("#failure-count")).to_have_text("Failure 13 of 34")
    page.locator("#previous-failure").click()
    assert_at(1199)

    for key, failure in [("n", 2099), ("p", 1999)]:
        page.evaluate("document.getElementById('run-1-6150').scrollIntoView()")  # Part 2047.
        expect(page.locator(".step.current")).not_to_be_in_viewport()
        page.keyboard.press(key)
        assert_at(failure)

    page.locator("#top").click()
    page.locator("rect.failed").nth(27).click()
    assert_at(2799)
    assert page.locator(".step").count() == 3400 * 3 + 8 + 2
    assert page.locator(".lanes rect").count() < 1200


def test_keys_go_through_the_failures_of_the_run_that_was_chosen(page, written):
    page.goto(written(FAILED_RUN, FAILED_RUN.replace(b"7c1e5b0a", b"00000000")))
    link(page, "2. ").click()
    assert_on_screen(page.locator("#run-2 h1"))
    focused = page.locator("#run-2 .step:has(.link:focus)")
    for expected in ("1 failed", "6 failed", "529", "1 failed"):
        page.keyboard.press("n")
        expect(focused).to_contain_text(expected)
        assert_on_screen(focused)
    page.locator("#top").click()
    page.locator("#run-2 .lanes svg").first.locator("rect.failed").click()  # The model's lane.
    assert_on_screen(page.locator("#run-2 .step.failure", has_text="529"))


def test_a_tall_step_is_shown_from_its_start_and_has_a_link(page, written):
    run = Run()
    for n in range(4):
        run.say(f"Reply {n}." + "\n\nA paragraph." * 28)
    page.set_viewport_size({"width": 1200, "height": 500})
    page.goto(written(run.end("Over.")) + "#run-1-5")
    assert_on_screen(page.locator("#run-1-5"))
    for key, number in [("j", 6), ("j", 7), ("k", 6), ("k", 5), ("k", 4)]:
        page.keyboard.press(key)
        assert_on_screen(page.locator(f"#run-1-{number}.current"))
    assert page.locator("#run-1-4").bounding_box()["height"] > 500
    expect(link(page, "#4")).to_have_css("text-decoration-line", "underline")
    link(page, "#4").click()
    expect(page).to_have_url(re.compile("#run-1-4$"))
