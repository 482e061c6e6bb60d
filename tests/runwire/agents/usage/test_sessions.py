"""Session logs in made-up homes, whose true figures can be read off the helpers' arguments."""

import csv
import json
import os
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime

import genai_prices
import pytest
from msgspec.structs import replace

import runwire
from runwire.agents.facts import Request
from runwire.agents.usage.prices import Prices
from tests.support import cli, jsonl

A, B = (f"{c * 8}-0000-4000-8000-000000000000" for c in "ab")
MODEL = "claude-sonnet-4-5"


def at(day, hour=12, second=0):
    return f"2026-03-{day:02}T{hour:02}:00:{second:02}Z"


def write(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(events))
    return path


def line(type, time, session=A, **fields):
    common = {"uuid": "u", "parentUuid": None, "cwd": "/work/shop", "version": "2.1.300"}
    return {"type": type, "sessionId": session, "timestamp": time, **common, **fields}


def prompt(time, content="Go.", **fields):
    return line("user", time, message={"role": "user", "content": content}, **fields)


def result(time, call, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call, "is_error": failed, "content": ""}
    return prompt(time, [block], **fields)


def our_price(request, when):
    request = replace(request, at=when)
    Prices().price([request])
    return request.cost


def reply(time, id, output, call=None, model=MODEL, **fields):
    block = {"type": "text", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call, "name": "Bash", "input": {}}
    message = {"id": id, "model": model, "role": "assistant", "content": [block]}
    message["usage"] = {
        "input_tokens": 100,
        "cache_read_input_tokens": 900,
        "output_tokens": output,
    }
    message["stop_reason"] = "tool_use" if call else "end_turn"
    return line("assistant", time, message=message, **fields)


FIRST = [
    prompt(at(1, 23)),
    reply(at(1, 23, 1), "m1", 1, call="c1"),
    reply(at(1, 23, 1), "m1", 10, call="c1"),
    result(at(1, 23, 4), "c1", failed=True, toolUseResult={"agentId": "x"}),
    reply(at(2), "m2", 20),
]
SUBAGENT = [reply(at(1, 23, 2), "m3", 300, isSidechain=True, agentId="x")]
FORK = [*({**each, "sessionId": B} for each in FIRST), reply(at(9), "m4", 4000, session=B)]


@pytest.fixture
def home(tmp_path):
    project = tmp_path / ".claude/projects/-work-shop"
    write(project / f"{A}.jsonl", FIRST)
    write(project / f"{A}/subagents/agent-x.jsonl", SUBAGENT)
    write(project / f"{B}.jsonl", FORK)
    write(
        project / f"{'c' * 8}{A[8:]}.jsonl", [{"type": "summary", "summary": "s", "leafUuid": "u"}]
    )
    write(project / f"{A}/subagents/journal.jsonl", [{"step": 1}])
    write(tmp_path / ".claude/history.jsonl", [{"display": "Go."}])
    return tmp_path / ".claude"


def test_a_session_has_its_sub_agents_and_a_copy_counts_once(home):
    runs = {run.run_id: run for run in runwire.summarize(home)}
    assert {
        id: (r.outcome, r.input_tokens, r.output_tokens, r.tool_calls) for id, r in runs.items()
    } == {
        A: ("succeeded", 3000, 330, 1),
        B: ("succeeded", 1000, 4000, 0),
    }
    first = runs[A]
    assert (first.started, first.models, first.project) == (at(1, 23), (MODEL,), "/work/shop")
    assert (first.lower_bound, first.estimated) == ((), ("cost_usd",))
    assert first.cost_usd == pytest.approx((300 * 3 + 2700 * 0.3 + 330 * 15) / 1e6)


@pytest.mark.parametrize(("uuid", "warnings"), [("first", 1), ("another", 2)])
def test_warnings_at_one_time_are_copies_only_if_their_lines_are(tmp_path, uuid, warnings):
    for session, id in ((A, "first"), (B, uuid)):
        failure = line("system", at(1), session, subtype="api_error", uuid=id)
        write(tmp_path / f"{session}.jsonl", [prompt(at(1), session=session), failure])
    assert sum(run.warnings for run in runwire.summarize(tmp_path)) == warnings


def test_a_missing_sub_agent_makes_lower_bounds(home):
    (run,) = runwire.summarize(home / f"projects/-work-shop/{A}.jsonl")
    assert run.output_tokens == 30
    assert {"output_tokens", "denials", "compactions"} <= set(run.lower_bound)


def test_a_reply_in_progress_lines_counts_once(tmp_path):
    nested = [line("progress", at(1), data={"message": each}) for each in SUBAGENT * 2]
    (run,) = runwire.summarize(jsonl([*FIRST, *nested]))
    assert run.output_tokens == 330


@pytest.mark.parametrize("name", ["input_tokens", "cache_read_input_tokens"])
def test_a_count_that_is_none_makes_a_lower_bound(name):
    event = reply(at(1), "m1", 5)
    event["message"]["usage"][name] = "n/a"
    assert "input_tokens" in runwire.summarize(jsonl([event]))[0].lower_bound


def test_lines_that_end_in_a_carriage_return_are_not_taken_for_half_a_line(tmp_path):
    (path := tmp_path / "s.jsonl").write_bytes(jsonl(FIRST).replace(b"\n", b"\r"))
    done = cli("validate", path)
    assert done.returncode == 1 and "empty" not in done.stdout


def test_half_a_last_line_is_no_fault(home):
    with (home / f"projects/-work-shop/{B}.jsonl").open("ab") as file:
        file.write(jsonl([prompt(at(10), session=B)]) + b'{"type":"assistant","mess')
    (home / f"projects/-work-shop/{'d' * 8}{A[8:]}.jsonl").write_bytes(b'{"type":"us')
    assert [run.outcome for run in runwire.summarize(home)] == ["succeeded", "incomplete"]
    assert cli("validate", home).returncode == 0


@pytest.mark.parametrize(
    ("by", "options", "expected"),
    [
        ("day", {}, {"2026-03-01": 310, "2026-03-02": 20, "2026-03-09": 4000}),
        ("day", {"timezone": "Asia/Tokyo"}, {"2026-03-02": 330, "2026-03-09": 4000}),
        ("day", {"since": "2026-03-02", "until": "2026-03-02"}, {"2026-03-02": 20}),
        ("week", {}, {"2026-02-23": 310, "2026-03-02": 20, "2026-03-09": 4000}),
        ("month", {"until": "2026-03-02T11:00"}, {"2026-03": 310}),
        ("model", {}, {MODEL: 4330}),
        ("project", {"since": "2026-03-03"}, {"/work/shop": 4000}),
        ("agent", {}, {"claude-code-session": 4330}),
    ],
)
def test_groups(home, by, options, expected):
    report = runwire.summarize_by(by, home, **{"timezone": "UTC", **options})
    assert {group.key: group.output_tokens for group in report.groups} == expected
    assert report.total.output_tokens == sum(expected.values())


def test_a_day_can_begin_at_a_quarter_past_the_hour():
    events = [reply(f"2026-03-01T18:{time}Z", time, n) for n, time in ((1, "14:59"), (20, "15:00"))]
    report = runwire.summarize_by("day", jsonl(events), timezone="Asia/Kathmandu")
    assert [(g.key, g.output_tokens) for g in report.groups] == [
        ("2026-03-01", 1),
        ("2026-03-02", 20),
    ]


@pytest.mark.parametrize(
    "odd", [None, "yesterday", 5, "2026-03-01t12:00:01z", "0000-01-01T00:00:00Z"]
)
def test_a_session_lasts_from_its_first_time_to_its_last_in_any_spelling(odd):
    idle = {"attachment": {"type": "todo"}}
    events = [
        prompt("2026-03-01T21:00:00+09:00"),
        line("attachment", odd, **idle),
        reply("2026-03-01T12:00:02.5Z", "m1", 1),
        line("attachment", "2026-03-01T07:00:09-05:00", **idle),
    ]
    (run,) = runwire.summarize(jsonl(events))
    assert (run.started, run.duration_ms) == (at(1), 9000)


def test_a_reply_without_a_time_has_that_of_the_line_before():
    idle = line("attachment", at(5), attachment={"type": "todo"})
    events = [prompt(at(1)), idle, reply(None, "m1", 7), idle | {"timestamp": at(9)}]
    (group,) = runwire.summarize_by("day", jsonl(events), timezone="UTC").groups
    assert (group.key, group.output_tokens) == ("2026-03-05", 7)


@pytest.mark.parametrize("by", ["day", "model", "tool"])
def test_workers_send_every_sort_of_item(home, by):
    retry = line("system", at(9, second=1), session=B, subtype="api_error")
    write(home / f"projects/-work-shop/{B}.jsonl", [*FORK, retry])
    with ProcessPoolExecutor(1) as pool:
        total = runwire.summarize_by(by, home, executor=pool).total
    expected = {
        "day": (4330, 1, 1, None),
        "model": (4330, None, None, None),
        "tool": (None, 1, None, 3000),
    }
    assert (
        total.output_tokens,
        total.tool_failures,
        total.warnings,
        total.duration_ms,
    ) == expected[by]


def test_tools(home):
    (group,) = runwire.summarize_by("tool", home).groups
    assert (group.key, group.tool_calls, group.tool_failures, group.duration_ms) == (
        "Bash",
        1,
        1,
        3000,
    )


def test_an_unknown_model_is_named_once_and_costs_null(tmp_path):
    events = [reply(at(1), "m1", 5), *(reply(at(1), n, 5, model="=homemade") for n in "xy")]
    done = cli("summary", "--by", "model", "--format", "csv", write(tmp_path / "s.jsonl", events))
    rows = [(row["key"], row["cost_usd"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert (rows[0], done.stderr.count("=homemade")) == (("'=homemade", ""), 1)
    with pytest.warns(runwire.StreamWarning):
        assert "cost_usd" in runwire.summarize(tmp_path / "s.jsonl")[0].lower_bound


@pytest.mark.parametrize("model", [MODEL, "gemini-2.5-pro", "gpt-5"])
@pytest.mark.parametrize("size", [5000, 200_000, 200_001, 600_000])
def test_kept_rates_give_the_librarys_price(model, size):
    when = datetime(2026, 3, 1, tzinfo=UTC)
    writes = {"cache_write_tokens": 900, "cache_write_1h_tokens": 200} if model == MODEL else {}
    usage = genai_prices.Usage(
        input_tokens=size, cache_read_tokens=3000, output_tokens=70, **writes
    )
    true = genai_prices.calc_price(usage, model, genai_request_timestamp=when).total_price
    ours = our_price(Request("r", model, size, 3000, 70, *writes.values()), when)
    assert ours == pytest.approx(float(true))


def test_local(home, tmp_path):
    moved = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
    env = {k: v for k, v in os.environ.items() if k not in moved} | {"HOME": str(tmp_path)}
    report = json.loads(
        cli("summary", "--local", "--by", "month", "--format", "json", env=env).stdout
    )
    assert (report["total"]["runs"], report["groups"][0]["output_tokens"]) == (2, 4330)
    table = cli("summary", "--local", env=env).stdout
    assert max(map(len, table.splitlines())) <= 100
    done = cli("summary", "--local", env=env | {"CLAUDE_CONFIG_DIR": str(tmp_path / "other")})
    assert done.returncode == 2 and "other/projects" in done.stderr and ".codex" in done.stderr


def rollout(home, thread, *payloads, **meta):
    head = {"id": thread, "timestamp": at(1), "cwd": "/w", **meta}
    lines = [("session_meta", head), ("turn_context", {"model": "gpt-5", "cwd": "/w"})]
    lines += [("event_msg", payload) for payload in payloads]
    events = [
        {"timestamp": at(1, second=n), "type": t, "payload": p} for n, (t, p) in enumerate(lines)
    ]
    return write(home / f"sessions/2026/03/01/rollout-{thread}.jsonl", events)


def counted(total, last):
    usages = {"total_token_usage": total, "last_token_usage": last}
    info = {name: {"input_tokens": n, "output_tokens": 1} for name, n in usages.items()}
    return {"type": "token_count", "info": info}


def test_codex_replays_count_once_and_sub_agents_fold_at_any_depth(tmp_path):
    first = [
        {"type": "task_started"},
        counted(100, 100),
        counted(100, 100),
        {"type": "task_complete"},
    ]
    parent = rollout(tmp_path, "p", *first)
    fork = rollout(
        tmp_path,
        "f",
        *first,
        counted(120, 20),
        {"type": "turn_aborted", "reason": "x"},
        forked_from_id="p",
    )
    rollout(tmp_path, "s", counted(3, 3), parent_thread_id="p")
    rollout(tmp_path, "t", counted(4, 4), parent_thread_id="s")
    parent.with_suffix(".jsonl.zst").write_bytes(b"half written")
    runs = {run.run_id: (run.outcome, run.input_tokens) for run in runwire.summarize(tmp_path)}
    assert runs == {"p": ("succeeded", 107), "f": ("cancelled", 20)}
    assert "input_tokens" in runwire.summarize(fork)[0].estimated


def test_unrelated_sessions_with_the_same_counts_each_count(tmp_path):
    rollout(tmp_path, "p", counted(100, 100), counted(300, 200), counted(100, 100))
    rollout(tmp_path, "q", {"type": "task_started"}, counted(100, 100))
    assert [run.input_tokens for run in runwire.summarize(tmp_path)] == [400, 100]


@pytest.mark.parametrize(
    ("payloads", "ending"),
    [([], "incomplete"), ([{"type": "error", "message": "401"}], "failed")],
)
def test_a_codex_turn_without_work_is_no_success(tmp_path, payloads, ending):
    path = rollout(tmp_path, "p", {"type": "task_started"}, *payloads, {"type": "task_complete"})
    assert runwire.summarize(path)[0].outcome == ending


def test_a_split_field_inside_what_is_no_object_is_a_fault(tmp_path):
    path = rollout(tmp_path, "p", [])
    assert [(f.line, f.pointer) for f in runwire.validate(path)] == [(3, "/payload")]
    errors = []
    [run] = runwire.summarize(path, on_error=errors.append)
    assert (run.outcome, [error.line for error in errors]) == ("incomplete", [3])


HEADER = {"sessionId": A, "projectHash": "h", "startTime": at(1), "lastUpdated": at(1)}
ANSWER = {
    "id": "g",
    "timestamp": at(1),
    "type": "gemini",
    "content": "Done.",
    "model": "gemini-2.5-pro",
}
COUNTED = {**ANSWER, "tokens": {"input": 50, "output": 2, "thoughts": 5}}


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([HEADER, ANSWER, COUNTED, COUNTED], "succeeded"),
        ([HEADER, COUNTED, {"$rewindTo": "g"}], "incomplete"),
        ([HEADER, COUNTED, {"$patch": {"removeIds": ["g"]}}], "incomplete"),
        ([HEADER, COUNTED, {"$set": {"messages": []}}], "incomplete"),
        ([{**HEADER, "messages": [COUNTED]}], "succeeded"),
    ],
)
def test_gemini_pays_once_for_each_reply(events, outcome):
    (run,) = runwire.summarize(jsonl(events))
    assert (run.run_id, run.outcome, run.input_tokens, run.output_tokens) == (A, outcome, 50, 7)


def test_a_kind_that_a_key_tells_has_its_own_faults():
    report = runwire.validate(jsonl([HEADER, {"$rewindTo": 5}]))
    assert [(finding.line, finding.pointer) for finding in report] == [(2, "/$rewindTo")]


def test_a_converted_home_sums_up_the_same(home):
    converted = b"\n".join(runwire.convert(home, "runtime-events"))
    assert runwire.validate(converted).ok
    assert sorted(run.output_tokens for run in runwire.summarize(converted)) == [330, 4000]


def test_a_stream_without_a_cost_is_priced_by_model():
    counts = {"input_tokens": 100_000, "output_tokens": 10, "total_tokens": 101_000}
    stats = {**counts, "models": {"gemini-2.5-pro": counts}}
    events = [
        {"type": "init", "session_id": "s", "model": "auto"},
        {"type": "result", "status": "success", "stats": stats},
    ]
    (run,) = runwire.summarize(jsonl({**event, "timestamp": at(1)} for event in events))
    assert (run.models, run.cost_usd) == (("gemini-2.5-pro",), pytest.approx(0.125 + 0.01))
    assert "cost_usd" in run.estimated and "cost_usd" not in run.lower_bound


@pytest.mark.parametrize("input", [50, 80])  # Its log lacks the request that chose the model.
def test_a_gemini_stream_does_not_hide_the_thinking_in_its_log(tmp_path, input):
    head = {"timestamp": at(1), "session_id": A, "model": ANSWER["model"]}
    stats = {"input_tokens": input, "output_tokens": 2, "total_tokens": input + 7}
    said = {"type": "message", "timestamp": at(1), "role": "assistant", "content": "Done."}
    end = {"type": "result", "timestamp": at(1), "status": "success", "stats": stats}
    write(tmp_path / "stream.jsonl", [head | {"type": "init"}, said, end])
    write(tmp_path / "log.jsonl", [HEADER, COUNTED])
    [group] = runwire.summarize_by("model", tmp_path).groups
    assert (group.key, group.input_tokens, group.output_tokens) == (ANSWER["model"], input, 7)


def test_a_period_has_a_turn_that_failed_in_it_before_any_request():
    failure = reply(at(9, second=1), "m2", 0, isApiErrorMessage=True, error="rate_limit")
    log = jsonl([prompt(at(1)), reply(at(1), "m1", 5), prompt(at(9)), failure])
    (run,) = runwire.summarize(log, since="2026-03-08")
    assert (run.outcome, run.output_tokens) == ("failed", 0)
    for since in (None, "2026-03-08"):
        day = runwire.summarize_by("day", log, since=since, timezone="UTC").groups[-1]
        assert (day.key, day.outcomes["failed"], day.lower_bound) == ("2026-03-09", 1, ())
    assert runwire.summarize(log, since="2026-03-03", until="2026-03-07") == []
