"""How long a run took, where the times of its events run backwards."""

import json

import pytest

import runwire
from runwire.agents.trace.traced_runs import RunTracer
from runwire.agents.usage.prices import Prices
from tests.made_up import Run
from tests.runwire.agents.usage.test_sessions import A, B, prompt, reply, result, write
from tests.support import jsonl

MINUTE = 60_000
CASES = [
    ("10:00 10:01 10:02 10:04", 4, False, "10:00"),
    ("10:00 10:03 10:01 10:04", 4, False, "10:00"),
    ("10:00 10:01 05:02 10:04", 4, True, "10:00"),
    ("10:00 15:01 10:02 10:04", 4, True, "10:00"),
    ("10:00 08:00 08:01 10:04", 4, True, "10:00"),
    ("10:00 05:01 05:02 05:04", None, False, "10:00"),
    ("10:00 10:01 10:02 05:04", None, False, "10:00"),
    ("10:00 10:08 10:09 10:01 10:09 10:02 10:10", 10, True, "10:00"),
]


def stamps(times):
    return [f"2026-03-14T{time}:00Z" for time in times.split()]


def log(times):
    first, *middle, last = stamps(times)
    steps = [
        result(time, f"c{n - 1}") if n % 2 else reply(time, f"m{n}", 5, f"c{n}")
        for n, time in enumerate(middle)
    ]
    return jsonl([prompt(first), *steps, reply(last, "last", 5)])


def stream(times):
    """It is cut off, and so states no duration."""
    run = Run()
    for _ in stamps(times):
        run.say("More.")
    run.events[0].pop("written_at")
    for event, time in zip(run.events[1:], stamps(times), strict=True):
        event["timestamp"] = time
    return bytes(run)


def tracked(content):
    tracker = runwire.Tracker()
    for line in content.splitlines(keepends=True):
        tracker.feed(line)
    return tracker.runs()


def viewed(content):
    tracer = RunTracer(None, None, 1 << 26, Prices())
    tracer.add(content)
    return [traced.summary for traced in tracer.traced_runs()]


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize("read", [runwire.summarize, tracked, viewed])
@pytest.mark.parametrize("saved_as", [log, stream])
@pytest.mark.parametrize(("times", "minutes", "is_estimate", "start"), CASES)
def test_every_command_gives_one_duration(read, saved_as, times, minutes, is_estimate, start):
    [run] = read(saved_as(times))
    assert run.duration_ms == (minutes and minutes * MINUTE)
    assert ("duration_ms" in run.estimated) == is_estimate
    assert [run.started] == stamps(start)


def test_two_clocks_that_take_turns_give_no_duration():
    [run] = runwire.summarize(log("05:00 10:01 05:02 10:03 05:04 10:05"))
    assert run.duration_ms is None


def test_a_call_that_ends_before_it_begins_has_no_duration():
    content = log("10:00 10:01 05:02 10:03 10:05 10:06")
    calls = runwire.summarize_rows("calls", content)
    assert [call.duration_ms for call in calls] == [None, 2 * MINUTE]
    [group] = runwire.summarize_by("tool", content).groups
    assert group.duration_ms == 2 * MINUTE
    assert "duration_ms" in group.lower_bound


@pytest.mark.parametrize(
    ("times", "minutes", "is_estimate"),
    [("10:02 10:09", 9, False), ("09:01 09:02", 4, True), ("11:01 11:02", 4, True)],
    ids=["in the background", "an hour behind", "an hour ahead"],
)
def test_a_sub_agent_on_another_clock(tmp_path, times, minutes, is_estimate):
    (tmp_path / "a.jsonl").write_bytes(log("10:00 10:01 10:02 10:04"))
    inner = [reply(time, time, 5, isSidechain=True, agentId="x") for time in stamps(times)]
    (tmp_path / "b.jsonl").write_bytes(jsonl(inner))
    [run] = runwire.summarize(tmp_path)
    assert (run.duration_ms, "duration_ms" in run.estimated) == (minutes * MINUTE, is_estimate)


def forked(folder, mark, before=()):
    """The parent works from 08:00 to 08:01, and its fork from 10:00 to 10:04."""
    old, answered, asked, called, got, ended = stamps("08:00 08:01 10:00 10:01 10:02 10:04")
    parent = [prompt(old), reply(answered, "m1", 100)]
    own = [prompt(asked), reply(called, "m2", 20, "c"), result(got, "c"), reply(ended, "m3", 30)]
    fork = [*before, *(line | mark for line in parent), *own]
    write(folder / f"{A}.jsonl", parent)
    write(folder / f"{B}.jsonl", [line | {"sessionId": B} for line in fork])
    return folder


@pytest.mark.parametrize("mark", [{}, {"forkedFrom": {"sessionId": A}}])
def test_a_fork_does_not_last_since_its_parent_began(tmp_path, mark):
    parent, fork = runwire.summarize(forked(tmp_path, mark))
    assert (parent.duration_ms, parent.lower_bound) == (MINUTE, ())
    assert (fork.duration_ms, fork.lower_bound) == (3 * MINUTE, ("duration_ms",))
    assert fork.started.startswith("2026-03-14T10:01")


def test_a_period_that_has_all_of_a_fork_has_its_duration(tmp_path):
    queued = {"type": "queue-operation", "operation": "enqueue", "timestamp": stamps("10:00")[0]}
    [fork] = runwire.summarize(forked(tmp_path, {}, [queued]), since="2026-03-14T09:00Z")
    assert (fork.duration_ms, fork.output_tokens) == (4 * MINUTE, 50)


def test_the_trace_of_a_fork_begins_with_its_own_prompt(tmp_path):
    [line] = runwire.convert(forked(tmp_path, {}), "otlp")
    roots = [trace["scopeSpans"][0]["spans"][0] for trace in json.loads(line)["resourceSpans"]]
    took = [int(root["endTimeUnixNano"]) - int(root["startTimeUnixNano"]) for root in roots]
    assert [round(nanoseconds / 60e9) for nanoseconds in took] == [1, 4]


def test_the_copies_in_a_sub_agents_file_do_not_shorten_its_session(tmp_path):
    asked, answered = stamps("08:00 08:01")
    own = [prompt(asked), reply(answered, "m1", 100)]
    copied = {"isSidechain": True, "agentId": "x", "forkedFrom": {"sessionId": A}}
    write(tmp_path / f"{A}.jsonl", own)
    write(tmp_path / "agent-x.jsonl", [line | copied for line in own])
    [run] = runwire.summarize(tmp_path)
    assert (run.duration_ms, run.lower_bound) == (MINUTE, ())
