"""Codex's streams have no times, and their logs say what they cannot."""

import shutil

import pytest

import runwire
from tests.support import jsonl, outside, stream_id

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

THREAD = "01a2ce98-86bb-72e0-afc3-2a7402f526e7"
STARTED = [{"type": "thread.started", "thread_id": THREAD}, {"type": "turn.started"}]
STREAM_ENDS = {"killed": [], "failed": [{"type": "turn.failed", "error": {"message": "500"}}]}
LOG_ENDS = {"killed": [], "failed": [{"type": "task_complete", "error": {"message": "500"}}]}


def usage(input):
    return {"input_tokens": input, "cached_input_tokens": 0, "output_tokens": input // 10}


def streamed_turn(counter):
    said = {"type": "item.completed", "item": {"id": "i", "type": "agent_message", "text": "ok"}}
    return [*STARTED, said, {"type": "turn.completed", "usage": usage(counter)}]


def logged_turn(used, counter):
    counts = {"last_token_usage": usage(used), "total_token_usage": usage(counter)}
    return [
        {"type": "task_started", "turn_id": f"turn {counter}"},
        {"type": "token_count", "info": counts},
        {"type": "task_complete", "last_agent_message": "ok"},
    ]


def logged_setback(how):
    return [{"type": "task_started", "turn_id": how}, *LOG_ENDS[how]]


def run_of(folder, streams, messages, **head):
    lines = [("session_meta", {"id": THREAD, "cwd": "/", **head})]
    lines.append(("turn_context", {"model": "gpt-5"}))
    for each in messages:
        lines.append((each["type"] if each["type"] == "token_usage_record" else "event_msg", each))
    log = [
        {"timestamp": f"2026-03-01T10:00:{second:02}Z", "type": type, "payload": payload}
        for second, (type, payload) in enumerate(lines)
    ]
    for number, events in enumerate([*streams, log]):
        (folder / f"{number}.jsonl").write_bytes(jsonl(events))
    [run] = runwire.summarize(folder)
    return run


@pytest.mark.parametrize("how", ["killed", "failed"])
def test_a_log_shows_that_a_good_turn_followed_a_bad_one(tmp_path, how):
    streams = [streamed_turn(100), STARTED + STREAM_ENDS[how]]
    run = run_of(tmp_path, streams, logged_setback(how) + logged_turn(100, 100))
    assert (run.outcome, run.input_tokens) == ("succeeded", 100)
    assert "cost_usd" not in run.lower_bound


@pytest.mark.parametrize(("how", "outcome"), [("killed", "incomplete"), ("failed", "failed")])
@pytest.mark.parametrize("is_logged", [True, False])
def test_a_bad_turn_stands_if_it_was_last_or_the_log_lacks_it(tmp_path, how, outcome, is_logged):
    streams = [streamed_turn(100), STARTED + STREAM_ENDS[how]]
    log = logged_turn(100, 100) + (logged_setback(how) if is_logged else [])
    assert run_of(tmp_path, streams, log).outcome == outcome


FAILED = STARTED + STREAM_ENDS["failed"]
ABORTED = [{"type": "task_started"}, {"type": "turn_aborted"}]


@pytest.mark.parametrize(
    ("streams", "log", "outcome"),
    [
        ([FAILED], logged_setback("failed") + ABORTED, "cancelled"),
        ([FAILED, STARTED], logged_setback("failed") + ABORTED, "cancelled"),
        ([FAILED], logged_setback("failed") + logged_setback("killed"), "incomplete"),
        ([FAILED], logged_setback("killed"), "failed"),
        ([streamed_turn(100) + STARTED], logged_turn(100, 100) + ABORTED, "cancelled"),
    ],
)
def test_a_log_that_has_every_bad_turn_has_the_last_word(tmp_path, streams, log, outcome):
    assert run_of(tmp_path, streams, log).outcome == outcome


def test_the_log_of_a_sub_agent_does_not_decide(tmp_path):
    head = {"id": "sub-agent", "parent_thread_id": THREAD}
    run = run_of(tmp_path, [streamed_turn(100)], logged_turn(900, 900), **head)
    assert run.outcome == "succeeded"


def test_a_fork_is_killed_between_a_record_and_its_count(tmp_path):
    record = {"type": "token_usage_record", "response_id": "r", "usage": usage(450)}
    log = [*logged_turn(400, 1400), *logged_setback("killed"), record]
    fork = {"forked_from_id": "parent", "history_base": {"thread_id": "parent"}}
    run = run_of(tmp_path, [streamed_turn(1400)], log, **fork)
    assert (run.outcome, run.input_tokens, run.output_tokens) == ("incomplete", 850, 85)


def test_an_earlier_failure_in_a_log_does_not_explain_a_later_one(tmp_path):
    stream = streamed_turn(100) + STARTED + STREAM_ENDS["failed"]
    log = logged_setback("failed") + logged_turn(100, 100)
    assert run_of(tmp_path, [stream], log).outcome == "failed"


@pytest.mark.parametrize(("counter", "is_exact"), [(1400, True), (1500, False)])
def test_what_a_fork_inherits_is_not_missing_from_its_log(tmp_path, counter, is_exact):
    fork = {"forked_from_id": "parent", "history_base": {"thread_id": "parent"}}
    run = run_of(tmp_path, [streamed_turn(counter)], logged_turn(400, 1400), **fork)
    assert (run.input_tokens, run.output_tokens) == (400, 40)
    assert ("cost_usd" not in run.lower_bound) == is_exact


def test_a_log_shows_a_turn_that_was_killed_after_the_streams(tmp_path):
    log = logged_turn(100, 100) + logged_setback("killed")
    assert run_of(tmp_path, [streamed_turn(100)], log).outcome == "incomplete"


def test_a_stream_has_the_end_that_a_copy_of_its_log_lacks(tmp_path):
    assert run_of(tmp_path, [streamed_turn(100)], logged_turn(100, 100)[:-1]).outcome == "succeeded"


def test_a_cost_lacks_the_output_that_only_the_stream_has(tmp_path):
    *stream, end = streamed_turn(100)
    end = end | {"usage": usage(100) | {"output_tokens": 70}}
    run = run_of(tmp_path, [[*stream, end]], logged_turn(100, 100))
    assert (run.output_tokens, run.lower_bound) == (70, ("cost_usd",))


@pytest.mark.parametrize("home", outside("recordings/codex-session/*/"), ids=stream_id)
def test_a_recorded_stream_adds_nothing_to_its_log(home, tmp_path):
    alone = runwire.summarize(shutil.copytree(home, tmp_path / "home"))
    for stream in home.parent.parent.glob(f"codex/*-{home.name}*"):
        (shutil.copytree if stream.is_dir() else shutil.copy)(stream, tmp_path / stream.name)
    both = {run.run_id: run for run in runwire.summarize(tmp_path)}
    for run in alone:
        joined = both[run.run_id]
        for name in ("outcome", "input_tokens", "output_tokens", "cost_usd"):
            assert getattr(joined, name) == getattr(run, name)
        assert ("cost_usd" in joined.lower_bound) == ("cost_usd" in run.lower_bound)
        assert joined.denials >= run.denials
