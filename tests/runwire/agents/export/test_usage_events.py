import json
import subprocess
import sys
from dataclasses import replace

import pytest

import runwire
from tests.support import EXAMPLES, agent_streams, example, jsonl, outside, recordings, stream_id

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
    [usage] = [event["payload"] for event in events if event["kind"] == "runwire.usage"]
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
    [(jsonl(example("claude-code")), False), (jsonl(example("codex")), False), (gemini(), True)],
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
