import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import runwire
from tests.support import (
    EXAMPLES,
    agent_streams,
    cli,
    example,
    jsonl,
    outside,
    recordings,
    stream_id,
)

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

USAGE = ("input_tokens", "cached_tokens", "output_tokens", "cost_usd")
FOLDERS = [
    EXAMPLES / "claude-home",
    EXAMPLES / "streams",
    *outside("recordings/*-session/*"),
    *outside("outside/session-logs/*/*"),
    *sorted({path.parent for _, path in recordings()}),
]
FILES = [path for name, path in agent_streams() + recordings() if name != "runtime-events"]


def last_usages(source):
    events = map(json.loads, runwire.convert(source))
    return {e["session_id"]: e["payload"] for e in events if e["kind"] == "runwire.usage"}


@pytest.mark.parametrize("source", FOLDERS + FILES, ids=stream_id)
def test_the_last_usage_of_a_run_is_its_summary(source):
    usages = last_usages(source)
    for run in filter(lambda run: run.run_id, runwire.summarize(source)):
        usage = usages.get(run.run_id, {})
        for name in USAGE:
            assert usage.get(name) == getattr(run, name)
            for mark in ("estimated", "lower_bound"):
                assert (name in usage.get(mark, ())) == (name in getattr(run, mark))


@pytest.mark.parametrize("source", FOLDERS, ids=stream_id)
def test_a_converted_folder_sums_up_as_the_folder_does(source):
    def figures(source):
        runs = runwire.summarize(source)
        return sorted(repr(replace(run, path="", line=0, catalog="")) for run in runs)

    assert figures(b"".join(runwire.convert(source))) == figures(source)


def rollout(model):
    usage = {"input_tokens": 1000, "cached_input_tokens": 0, "output_tokens": 100}
    lines = [
        ("session_meta", {"id": "t", "timestamp": "2026-04-01T10:00:00Z", "cwd": "/shop"}),
        ("event_msg", {"type": "task_started"}),
        ("turn_context", {"model": model}),
        ("token_usage_record", {"response_id": "r", "usage": usage}),
        ("event_msg", {"type": "task_complete", "last_agent_message": "Done."}),
    ]
    return jsonl({"timestamp": "2026-04-01T10:00:00Z", "type": t, "payload": p} for t, p in lines)


def test_a_priced_cost_is_an_estimate_and_outlasts_the_origins():
    events = [json.loads(line) for line in runwire.convert(rollout("gpt-4o"), on_error=[].append)]
    for event in events:
        event["payload"].pop("origin", None)
    [run] = runwire.summarize(jsonl(events))
    # $2.50 and $10 for a million tokens.
    assert (run.cost_usd, run.estimated) == (pytest.approx(0.0035), ("cost_usd",))


def test_a_model_without_a_price_has_no_cost():
    events = map(json.loads, runwire.convert(rollout("in-house"), on_error=[].append))
    first, last = [event["payload"] for event in events if event["kind"] == "runwire.usage"]
    for usage in (first, first["request"], last):
        assert usage["input_tokens"] == 1000 and "cost_usd" not in usage


def gemini():
    first, *middle, last = example("gemini-cli")
    stats = {"input_tokens": 1_000_000, "cached": 0, "output_tokens": 0}
    stats = last["stats"] | stats | {"total_tokens": 1_000_000, "models": {}}
    return jsonl([first | {"model": "gemini-2.5-flash"}, *middle, last | {"stats": stats}])


def test_a_stream_has_its_cost_before_it_exits():
    events = list(map(json.loads, runwire.convert(gemini())))
    [usage] = [event["payload"] for event in events if event["kind"] == "runwire.usage"]
    assert (usage["cost_usd"], events[-1]["kind"]) == (pytest.approx(0.30), "process.exited")


@pytest.mark.parametrize(
    ("data", "is_loaded"),
    [(jsonl(example("agent-code")), False), (jsonl(example("codex")), False), (gemini(), True)],
    ids=["stated", "no model", "priced"],
)
def test_prices_are_loaded_only_when_one_is_needed(data, is_loaded):
    code = "import runwire, sys; [*runwire.convert('-')]; sys.exit('genai_prices' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True)
    assert (done.returncode, done.stderr) == (is_loaded, b"")


def test_runs_that_the_names_of_their_files_decide_stay_the_same(tmp_path):
    """A fork repeats its parent's opening line, and an old log has the ids of earlier sessions."""
    fork = rollout("gpt-4o").replace(b'"t"', b'"fork"').splitlines(True)[0] + rollout("gpt-4o")
    (tmp_path / "rollout-fork.jsonl").write_bytes(fork)
    session = "00000000-0000-4000-8000-000000000001"
    line = {"type": "user", "uuid": "u", "parentUuid": None, "message": {"content": "Go."}}
    log = jsonl(line | {"sessionId": id} for id in ("earlier", session))
    (tmp_path / f"{session}.jsonl").write_bytes(log)
    converted = list(runwire.convert(tmp_path, on_error=[].append))
    for source in (tmp_path, converted):
        assert [run.run_id for run in runwire.summarize(source)] == [session, "fork"]


def reply(id, input, output, model="claude-sonnet-4-5", agent=None, call=None):
    block = {"type": "tool_use", "id": call, "name": "Task", "input": {}}
    usage = {"input_tokens": input, "output_tokens": output}
    message = {"id": id, "model": model, "content": [block] if call else [], "usage": usage}
    return {"type": "assistant", "session_id": "s", "parent_tool_use_id": agent, "message": message}


def answered(call):
    content = [{"type": "tool_result", "tool_use_id": call, "content": ""}]
    return {"type": "user", "session_id": "s", "message": {"role": "user", "content": content}}


def usages_in(source):
    events = map(json.loads, runwire.convert(source, "runtime-events", on_error=[].append))
    return [event["payload"] for event in events if event["kind"] == "runwire.usage"]


def claude_stream(*events):
    return jsonl([example("claude-code")[0] | {"session_id": "s"}, *events])


def test_each_request_has_one_event_with_its_model_and_subagent():
    stream = claude_stream(
        reply("m1", 1000, 1),
        reply("m1", 1000, 100, call="task"),
        reply("m2", 2000, 200, "claude-haiku-4-5", agent="task"),
        answered("task"),
        reply("m3", 4000, 10),
    )
    usages = [usage for usage in usages_in(stream) if "request" in usage]
    names = ("number", "model", "subagent", "input_tokens", "output_tokens")
    assert [tuple(map(usage["request"].get, names)) for usage in usages] == [
        (1, "claude-sonnet-4-5", None, 1000, 100),
        (2, "claude-haiku-4-5", "task", 2000, 200),
        (3, "claude-sonnet-4-5", None, 4000, 10),
    ]
    # A million tokens cost $3 and $15 with Sonnet, and $1 and $5 with Haiku.
    assert [usage["cost_usd"] for usage in usages] == pytest.approx([0.0045, 0.0075, 0.01965])
    assert all("output_tokens" in usage["lower_bound"] for usage in usages)


def test_a_reply_that_grows_after_its_event_replaces_it():
    stream = claude_stream(reply("m1", 50, 1, call="a"), answered("a"), reply("m1", 50, 30))
    usages = [usage for usage in usages_in(stream) if "request" in usage]
    found = [(u["request"]["number"], u["input_tokens"], u["output_tokens"]) for u in usages]
    assert found == [(1, 50, 1), (1, 50, 30)]


def test_the_requests_of_a_later_turn_add_to_the_total_before():
    result = example("claude-code")[-1] | {"session_id": "s", "modelUsage": {}}
    result["usage"] = {"input_tokens": 700, "output_tokens": 70}
    stream = claude_stream(reply("m1", 100, 1), result, reply("m2", 20, 2))
    assert [usage["input_tokens"] for usage in usages_in(stream)][:3] == [100, 700, 720]


def test_a_request_that_a_fork_copied_has_one_event(tmp_path):
    [log] = (EXAMPLES / "claude-home").glob("projects/*/*.jsonl")
    fork = "ffffffff" + log.stem[8:]
    (tmp_path / log.name).write_text(log.read_text())
    (tmp_path / f"{fork}.jsonl").write_text(log.read_text().replace(log.stem, fork))
    requests = [usage["request"] for usage in usages_in(tmp_path) if "request" in usage]
    assert [request["output_tokens"] for request in requests] == [84, 212, 96]


@pytest.mark.slow
def test_a_thread_of_very_many_turns(tmp_path):
    usages = (
        {"input_tokens": n, "cached_input_tokens": 0, "output_tokens": 1} for n in range(100_000)
    )
    ends = ({"type": "turn.completed", "usage": usage} for usage in usages)
    turns = [event for end in ends for event in ({"type": "turn.started"}, end)]
    (tmp_path / "a.jsonl").write_bytes(
        jsonl([{"type": "thread.started", "thread_id": "t"}, *turns])
    )
    assert cli("convert", tmp_path / "a.jsonl", "--out", os.devnull).returncode == 0
