"""What a stream used, model by model, and what that costs."""

import json
import warnings

import genai_prices
import pytest

import runwire
from tests.runwire.summaries import ending, summary, tokens
from tests.support import EXAMPLES, cli, example, jsonl

SESSION = "0a0a0a0a-1111-4222-8333-444444444444"
MAIN, SMALL = "claude-sonnet-4-5", "claude-haiku-4-5"


def event(type, **fields):
    return {"type": type, "session_id": SESSION, **fields}


def system(subtype, **fields):
    return event("system", subtype=subtype, **fields)


INIT = example("claude-code")[0] | {"session_id": SESSION, "model": MAIN}


def reply(id, input, model=MAIN, parent=None, call=None, written=0):
    block = {"type": "text", "text": "ok"}
    if call:
        block = {"type": "tool_use", "id": call, "name": "Agent", "input": {}}
    usage = {"input_tokens": input, "cache_creation_input_tokens": written, "output_tokens": 1}
    message = {"id": id, "model": model, "role": "assistant", "content": [block], "usage": usage}
    return event("assistant", message=message, parent_tool_use_id=parent)


def answered(call):
    block = {"type": "tool_result", "tool_use_id": call, "content": "launched"}
    return event("user", message={"role": "user", "content": [block]}, parent_tool_use_id=None)


def counts(**inputs):
    return {
        MAIN if name == "main" else SMALL: {
            "inputTokens": n,
            "outputTokens": n // 10,
            "costUSD": n / 1e4,
        }
        for name, n in inputs.items()
    }


def result(own, by_model, **fields):
    return event(
        "result",
        **{"subtype": "success", "is_error": False, "result": "ok", "num_turns": 1},
        **{"duration_ms": 5, "duration_api_ms": 5, "modelUsage": by_model, **fields},
        usage={"input_tokens": own, "output_tokens": 5},
        total_cost_usd=sum(each["costUSD"] for each in by_model.values()),
    )


def by_model(events, **options):
    groups = runwire.summarize_by("model", jsonl(events), **options).groups
    return {group.key: (group.input_tokens, group.cost_usd) for group in groups}


LAUNCH = [
    INIT,
    reply("m1", 100, call="c"),
    system("task_started", task_id="t", tool_use_id="c", task_type="local_agent", description=""),
    answered("c"),
    reply("m2", 200),
    reply("m3", 4000, SMALL, parent="c"),
]
WHOLE = counts(main=600, small=4000)
HELD = [
    INIT,
    reply("m4", 300),
    result(300, WHOLE, model_usage_since_last_result=WHOLE),
    result(300, WHOLE),
]


def test_a_turn_that_a_background_task_starts_is_of_the_same_process():
    ended = system("task_notification", task_id="t", status="completed")
    run = summary([*LAUNCH, ended, *HELD])
    assert (run.outcome, tokens(run), run.lower_bound) == ("succeeded", (4600, None, 460), ())
    assert by_model([*LAUNCH, ended, *HELD]) == {SMALL: (4000, 0.4), MAIN: (600, 0.06)}


def test_the_wait_for_a_background_task_is_part_of_the_duration():
    ended = system("task_notification", task_id="t", status="completed")
    events = [*LAUNCH, ended, *HELD]
    timed = [e | {"written_at": f"2026-03-14T10:00:{n:02}Z"} for n, e in enumerate(events)]
    assert summary(timed).duration_ms == 9000  # Up to the first result. The second repeats it.
    assert summary(events).duration_ms == 5 + 5


def test_a_total_with_room_for_a_turn_without_a_result_is_not_added_to_it():
    run = summary([*LAUNCH, *HELD])
    assert run.input_tokens == 4600 and "input_tokens" in run.lower_bound


def test_a_killed_process_is_added_to_one_that_starts_again():
    again = counts(main=300)
    run = summary([*LAUNCH, INIT, reply("m4", 300), result(300, again)])
    assert run.input_tokens == 4600 and "input_tokens" in run.lower_bound


def test_a_process_that_is_killed_as_a_task_ends_is_not_lost():
    ended = system("task_notification", task_id="t", status="completed")
    run = summary([*LAUNCH, ended, INIT, reply("m4", 300), result(300, counts(main=300))])
    assert run.input_tokens == 4600 and run.cost_usd > 0.03
    assert {"input_tokens", "cost_usd"} <= set(run.lower_bound)


def test_a_counter_that_goes_on_counts_once_for_each_model():
    first = [INIT, reply("m1", 100), result(100, counts(main=100, small=50))]
    second = [INIT, reply("m2", 200), result(200, counts(main=300, small=50))]
    assert by_model(first + second) == {SMALL: (50, 0.005), MAIN: (300, 0.03)}


def test_a_killed_run_is_priced_by_its_requests_each_at_its_tier():
    def price(model, input, written=0):
        usage = genai_prices.Usage(
            input_tokens=input + written, cache_write_tokens=written, output_tokens=1
        )
        return float(genai_prices.calc_price(usage, model).total_price)

    events = [INIT, reply("m1", 250_000), reply("m2", 9, written=500), reply("m3", 70, SMALL)]
    run = summary(events)
    expected = price(MAIN, 250_000) + price(MAIN, 9, 500) + price(SMALL, 70)
    assert run.cost_usd == pytest.approx(expected) and "cost_usd" in run.lower_bound
    assert by_model(events)[SMALL] == (70, pytest.approx(price(SMALL, 70)))


def logged(*inputs):
    base = {"sessionId": SESSION, "cwd": "/p", "version": "2.1.200", "isSidechain": False}
    lines = []
    for n, input in enumerate(inputs, 1):
        message = reply(f"m{n}", input)["message"] | {"stop_reason": "end_turn"}
        at = {**base, "timestamp": f"2026-05-0{n}T10:00:00Z", "parentUuid": None}
        lines.append(
            {**at, "type": "user", "uuid": f"u{n}", "message": {"role": "user", "content": "go"}}
        )
        lines.append({**at, "type": "assistant", "uuid": f"a{n}", "message": message})
    return lines


@pytest.mark.parametrize(
    ("log", "changes", "expected"),
    [
        ([100], {}, ("succeeded", 100, False)),
        ([100, 700], {}, ("succeeded", 800, False)),
        ([100], {"subtype": "error_max_turns"}, ("failed", 100, False)),
        ([60], {}, ("succeeded", 100, True)),
    ],
)
def test_a_stream_and_its_log_are_one_run(tmp_path, log, changes, expected):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100)) | changes]
    (tmp_path / "run.jsonl").write_bytes(jsonl(stream))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(*log)))
    [run] = runwire.summarize(tmp_path)
    assert (run.outcome, run.input_tokens, "input_tokens" in run.lower_bound) == expected
    events = map(json.loads, runwire.convert(tmp_path, on_error=[].append))
    *_, last = (event["payload"] for event in events if event["kind"] == "runwire.usage")
    assert last["input_tokens"] == expected[1]


@pytest.fixture
def prices(tmp_path):
    path = tmp_path / "prices.yaml"
    rates = "{input_mtok: 2, output_mtok: 10, cache_read_mtok: 0.5}"
    path.write_text(f"models:\n  ours: {rates}\naliases:\n  {SMALL}: ours\n  gw/large: {MAIN}\n")
    return path


def test_own_rates_replace_the_stated_cost_of_their_model_only(prices):
    events = [INIT, reply("m1", 600), result(600, WHOLE)]
    own = (4000 * 2 + 400 * 10) / 1e6
    assert by_model(events, prices=prices) == {SMALL: (4000, own), MAIN: (600, 0.06)}
    assert runwire.summarize(jsonl(events), prices=prices)[0].cost_usd == pytest.approx(own + 0.06)


@pytest.mark.parametrize("written", [MAIN, f"{MAIN}[1m]"])
def test_the_size_of_its_context_makes_no_other_model(prices, written):
    wide = {f"{MAIN}[1m]": counts(main=600)[MAIN]}
    events = [INIT | {"model": f"{MAIN}[1m]"}, reply("m1", 600), result(600, wide)]
    assert summary(events).models == (MAIN,)
    prices.write_text(json.dumps({"models": {written: {"input_mtok": 1e6, "output_mtok": 0}}}))
    assert by_model(events, prices=prices) == {MAIN: (600, 600)}


@pytest.mark.parametrize(
    ("name", "rate"),
    [("m-20250929", 1), ("m@20250929", 1), ("m-2025-09-29", 1), ("m-20260101", 2), ("m-2", None)],
)
def test_own_rates_hold_for_each_snapshot_without_its_own(prices, name, rate):
    rates = {"m": 1e6, "m-20260101": 2e6}
    models = {name: {"input_mtok": each, "output_mtok": 0} for name, each in rates.items()}
    prices.write_text(json.dumps({"models": models}))
    with warnings.catch_warnings(action="ignore"):
        [run] = runwire.summarize(jsonl([INIT, reply("m1", 1, name)]), prices=prices)
    assert run.cost_usd == rate


SNAPSHOT = f"{MAIN}-20250929"
SPELLINGS = [SNAPSHOT, f"us.anthropic.{SNAPSHOT}-v1:0", f"{MAIN}@20250929", f"{SNAPSHOT}[1m]"]


@pytest.mark.parametrize("written", [MAIN, *SPELLINGS])
@pytest.mark.parametrize("used", SPELLINGS)
def test_own_rates_hold_for_each_spelling_and_through_an_alias(prices, written, used):
    models = {written: {"input_mtok": 1e6, "output_mtok": 0}}
    prices.write_text(json.dumps({"models": models, "aliases": {"gateway": used}}))
    events = [INIT, reply("m1", 3, used), reply("m2", 4, "gateway")]
    assert runwire.summarize(jsonl(events), prices=prices)[0].cost_usd == 7


@pytest.mark.parametrize(
    ("written", "used", "is_found"),
    [
        ("gpt-5.5", "openai.gpt-5.5", True),
        ("gpt-oss-120b", "openai.gpt-oss-120b-1:0", True),
        ("claude-3-5-sonnet", "claude-3-5-sonnet-v2@20241022", True),
        (MAIN, f"publishers/anthropic/models/{MAIN}@20250929", True),
        (MAIN, f"anthropic/{MAIN}", True),
        ("gpt-5", "openai:gpt-5", True),
        ("qwen3-coder", "qwen.qwen3-coder-v1:0", True),
        ("azure/gpt-5", "litellm_proxy/azure/gpt-5", True),
        ("azure/gpt-5", "gpt-5", False),
        ("deepseek", "deepseek-v3", False),
        ("codex", "gpt-5.codex", False),
    ],
)
def test_own_rates_hold_for_a_hosts_name(prices, written, used, is_found):
    prices.write_text(json.dumps({"models": {written: {"input_mtok": 1e6, "output_mtok": 0}}}))
    with warnings.catch_warnings(action="ignore"):
        [run] = runwire.summarize(jsonl([INIT, reply("m1", 3, used)]), prices=prices)
    assert (run.cost_usd == 3) == is_found


def test_own_rates_are_those_of_the_same_region(prices):
    rates = {f"{region}.anthropic.{SNAPSHOT}-v1:0": n for n, region in enumerate(["us", "eu"], 1)}
    models = {name: {"input_mtok": n * 1e6, "output_mtok": 0} for name, n in rates.items()}
    prices.write_text(json.dumps({"models": models}))
    events = [INIT, reply("m1", 1, f"bedrock/eu.anthropic.{SNAPSHOT}-v1:0[1m]")]
    assert runwire.summarize(jsonl(events), prices=prices)[0].cost_usd == 2


def test_own_rates_cannot_differ_by_the_size_of_the_context(prices):
    rates = {MAIN: 1, f"{MAIN}[1m]": 2}
    models = {name: {"input_mtok": each, "output_mtok": 0} for name, each in rates.items()}
    prices.write_text(json.dumps({"models": models}))
    with pytest.raises(runwire.RunwireError, match="size of context"):
        runwire.summarize(jsonl([INIT]), prices=prices)


@pytest.mark.parametrize(("input", "is_marked"), [(200_000, False), (200_001, True)])
def test_a_total_may_hide_a_request_of_a_dearer_tier(input, is_marked):
    usage = {"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0}
    [run] = runwire.summarize(
        jsonl(ending(example("codex"), usage=usage)), model="gemini-3.1-pro-preview"
    )
    assert ("cost_usd" in run.lower_bound) == is_marked


def test_the_searches_of_a_codex_stream_are_priced(prices):
    prices.write_text("models: {ours: {input_mtok: 0, output_mtok: 0, web_searches_kcount: 1000}}")
    *stream, end = example("codex")
    for number, action in enumerate(["search", "open_page", "search"]):
        item = {"id": f"s{number}", "type": "web_search", "query": "", "action": {"type": action}}
        stream += [{"type": type, "item": item} for type in ("item.started", "item.completed")]
    assert runwire.summarize(jsonl([*stream, end]), prices=prices, model="ours")[0].cost_usd == 2


def test_a_stream_that_names_no_model_is_priced_as_the_one_given(prices):
    stream = jsonl(example("codex"))
    [run] = runwire.summarize(stream, prices=prices, model="ours")
    expected = (5400 * 2 + 16_000 * 0.5 + 410 * 10) / 1e6
    assert (run.cost_usd, run.models, run.lower_bound) == (pytest.approx(expected), ("ours",), ())
    [aliased], [plain] = (
        runwire.summarize(stream, prices=prices, model=name) for name in ("gw/large", MAIN)
    )
    assert aliased.cost_usd == plain.cost_usd > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("models: {a: {input: 1}}", "unknown field `input`"),
        ("models: {a: {input_mtok: -1, output_mtok: 1}}", ">= 0"),
        ("models: [", "line 2"),
    ],
)
def test_a_faulty_file_of_prices_is_named(prices, text, cause):
    prices.write_text(text + "\n")
    with pytest.raises(runwire.RunwireError, match=f"prices.yaml: .*{cause}"):
        runwire.summarize(jsonl(example("codex")), prices=prices)


def test_several_keys_and_outcomes():
    report = runwire.summarize_by(["month", "outcome"], jsonl(logged(1, 2)), timezone="UTC")
    [group] = report.groups
    assert (group.key, group.keys) == (
        "2026-05 / succeeded",
        {"month": "2026-05", "outcome": "succeeded"},
    )
    assert group.outcomes == {"succeeded": 1, "failed": 0, "cancelled": 0, "incomplete": 0}
    days = runwire.summarize_by(["model", "day"], jsonl(logged(1, 2)), timezone="UTC").groups
    assert [(each.keys["day"], each.input_tokens) for each in days] == [
        ("2026-05-01", 1),
        ("2026-05-02", 2),
    ]


@pytest.mark.parametrize("format", ["text", "markdown", "json", "csv"])
@pytest.mark.parametrize("view", [[], ["--by", "day"], ["--rows", "requests"]])
def test_every_format_states_why_the_gate_failed(format, view):
    stream = jsonl([INIT, reply("m1", 600), result(600, WHOLE)]).decode()
    done = cli("summary", "--max-cost", "0.1", "--format", format, *view, input=stream)
    assert done.returncode == 1 and "--max-cost 0.1: the total is ~$0.4600" in done.stdout


@pytest.mark.parametrize(("options", "passed"), [([], False), (["--accept-lower-bound"], True)])
def test_a_lower_bound_passes_only_if_it_is_accepted(options, passed):
    stream = jsonl([INIT, reply("m1", 600)]).decode()
    done = cli("summary", "--max-cost", "1", "--format", "json", *options, input=stream)
    assert (done.returncode == 0, json.loads(done.stdout)["gate"]["passed"]) == (passed, passed)


def test_the_cache_writes_of_a_codex_stream_are_priced(prices):
    prices.write_text("models: {ours: {input_mtok: 1, output_mtok: 0, cache_write_mtok: 3}}")
    usage = {"input_tokens": 900, "cache_write_input_tokens": 400, "output_tokens": 1}
    stream = jsonl(ending(example("codex"), usage=usage | {"cached_input_tokens": 0}))
    [run] = runwire.summarize(stream, prices=prices, model="ours")
    assert run.cost_usd == pytest.approx((500 + 400 * 3) / 1e6)


def test_a_period_keeps_the_mark_of_a_stream_that_has_more_than_its_log(tmp_path):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100, small=900))]
    (tmp_path / "run.jsonl").write_bytes(jsonl(stream))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(100)))
    [run] = runwire.summarize(tmp_path, since="2020-01-01")
    assert run.input_tokens == 100 and "cost_usd" in run.lower_bound


def test_a_period_that_has_a_whole_run_changes_nothing(tmp_path):
    timed = reply("m1", 100) | {"timestamp": "2026-05-01T10:00:00Z"}
    (tmp_path / "run.jsonl").write_bytes(jsonl([INIT, timed, result(100, WHOLE)]))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(100)))
    [run] = runwire.summarize(tmp_path, since="2020-01-01")
    assert (run.input_tokens, run.cost_usd) == (4600, pytest.approx(0.46))


def test_a_stream_does_not_hide_a_later_prompt_without_a_reply(tmp_path):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100))]
    (tmp_path / "run.jsonl").write_bytes(jsonl(stream))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(100, 700)[:-1]))
    assert [run.outcome for run in runwire.summarize(tmp_path)] == ["incomplete"]


def test_only_a_log_shows_the_days_of_a_process(tmp_path):
    timed = reply("m1", 100) | {"timestamp": "2026-05-01T10:00:00Z"}
    (tmp_path / "run.jsonl").write_bytes(jsonl([INIT, timed, result(600, WHOLE)]))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(100, 500)))
    days = runwire.summarize_by("day", tmp_path, timezone="UTC").groups
    assert [(day.key, day.input_tokens) for day in days] == [
        ("2026-05-01", 100),
        ("2026-05-02", 500),
    ]
    assert all("input_tokens" in day.lower_bound for day in days)


def test_a_log_gives_the_duration_that_its_stream_lacks(tmp_path):
    end = result(100, WHOLE) | {"duration_ms": None}
    (tmp_path / "run.jsonl").write_bytes(jsonl([INIT, reply("m1", 100), end]))
    (tmp_path / f"{SESSION}.jsonl").write_bytes(jsonl(logged(60, 40)))
    [run] = runwire.summarize(tmp_path)
    assert (run.input_tokens, run.duration_ms) == (4600, 24 * 3600 * 1000)


def test_an_alias_replaces_a_stated_cost(prices):
    prices.write_text(f"aliases: {{{SMALL}: {MAIN}}}")
    usage = genai_prices.Usage(input_tokens=4000, output_tokens=400)
    expected = float(genai_prices.calc_price(usage, MAIN).total_price)
    events = [INIT, reply("m1", 600), result(600, WHOLE)]
    assert by_model(events, prices=prices)[SMALL] == (4000, pytest.approx(expected))


def test_a_run_without_a_time_fails_the_gate_of_a_period():
    streams = [EXAMPLES / f"streams/{name}.jsonl" for name in ("codex", "productize")]
    done = cli("summary", "--since", "2020-01-01", "--fail-unless-succeeded", *streams)
    assert done.returncode == 1 and "left 1 run without any time out" in done.stderr


def test_results_that_name_no_call_give_no_further_rows():
    start, *_ = example("agent-code")
    call = next(each for each in example("agent-code") if each["type"] == "tool_call")
    answer = next(each for each in example("agent-code") if each["type"] == "tool_result")
    rows = runwire.summarize_rows("calls", jsonl([start, call, call, answer, answer]))
    assert [(row.tool, row.result) for row in rows] == [(call["tool"], "succeeded")] * 2


def test_a_stream_that_is_resumed_on_another_day_counts_on_both():
    def process(day, name, own, running):
        at = {"timestamp": f"2026-03-0{day}T10:00:00Z"}
        return [INIT, reply(name, own) | at, result(own, counts(main=running), uuid=name)]

    stream = jsonl([*process(1, "a", 1000, 1000), *process(2, "b", 500, 1500)])
    days = runwire.summarize_by("day", stream, timezone="UTC").groups
    assert [(day.key, day.input_tokens) for day in days] == [
        ("2026-03-01", 1000),
        ("2026-03-02", 500),
    ]
    [run] = runwire.summarize(stream, since="2026-03-02", timezone="UTC")
    assert (run.input_tokens, run.cost_usd) == (500, pytest.approx(0.05))


def test_a_call_without_a_result_may_have_failed():
    run = summary([INIT, reply("a", 10, call="c"), result(10, counts(main=10))])
    assert (run.tool_failures, run.lower_bound) == (0, ("tool_failures",))
