import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest

import runwire
from runwire import facts
from tests.support import (
    EXAMPLES,
    agent_streams,
    example,
    jsonl,
    outside,
    recordings,
    stream_id,
    write_json,
)

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

OWN = [*sorted(EXAMPLES.glob("streams/*.jsonl")), *sorted(EXAMPLES.glob("claude-home/**/*.jsonl"))]
OTHERS = {path for _, path in agent_streams() + recordings()}
OTHERS |= {*outside("recordings/*-session/**/*.jsonl")}
STREAMS = [*OWN, *(pytest.param(path, marks=pytest.mark.slow) for path in sorted(OTHERS - {*OWN}))]
PRICES = {"models": {"m": {"input_mtok": 1, "output_mtok": 10}}}


def ignore(error):
    pass


def tracked(chunks, **options):
    tracker = runwire.Tracker(**options)
    found = [fact for chunk in chunks for fact in tracker.feed(chunk)]
    return found + tracker.close(), tracker.runs()


def reply(n, content):
    usage = {"input_tokens": 1000, "output_tokens": 10}
    message = {"id": f"msg_{n}", "model": "m", "content": [content], "usage": usage}
    return {"type": "assistant", "session_id": "s", "uuid": f"a{n}", "message": message}


def call(n):
    return reply(n, {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": "ls"}})


def result(n, is_error=False):
    block = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "x", "is_error": is_error}
    return {"type": "user", "session_id": "s", "message": {"role": "user", "content": [block]}}


INIT = example("claude-code")[0] | {"session_id": "s", "model": "m"}


@pytest.mark.parametrize("path", STREAMS, ids=stream_id)
def test_one_byte_at_a_time_ends_as_the_summary_does(path):
    content = path.read_bytes()
    found, runs = tracked(content[at : at + 1] for at in range(len(content)))
    assert runs == runwire.summarize(content, on_error=ignore)
    assert found == tracked([content])[0]
    lines = [fact.line for fact in found]
    assert lines == sorted(lines) and {*lines} <= {*range(1, content.count(b"\n") + 2)}
    assert [json.loads(fact.to_json())["line"] for fact in found] == lines


@pytest.mark.parametrize("path", STREAMS, ids=stream_id)
def test_the_usage_so_far_is_that_of_a_stream_that_ends_there(path):
    lines = path.read_bytes().splitlines(keepends=True)
    stops = {*random.Random(path.name).choices(range(len(lines)), k=4), len(lines) - 1}
    tracker = runwire.Tracker()
    figures = ("input_tokens", "cached_tokens", "output_tokens", "tool_calls", "tool_failures")
    for index, line in enumerate(lines):
        tracker.feed(line)
        if (runs := tracker.runs()) and index in stops:
            expected = runwire.summarize(b"".join(lines[: index + 1]), on_error=ignore)
            for run, whole in zip(runs, expected, strict=False):
                assert [getattr(run, n) for n in figures] == [getattr(whole, n) for n in figures]
                assert run.cost_usd == pytest.approx(whole.cost_usd)


def test_agents_give_the_same_facts():
    for name in ("claude-code", "codex", "gemini-cli"):
        found, _ = tracked([jsonl(example(name))])
        calls = [fact.id for fact in found if isinstance(fact, facts.CallFact)]
        results = [fact.call_id for fact in found if isinstance(fact, facts.ResultFact)]
        assert calls == results != []
        assert (found[0].kind, found[-1].kind, found[-1].outcome) == ("start", "end", "succeeded")
        assert found[-1].answer == runwire.answer(EXAMPLES / f"streams/{name}.jsonl")
        assert found[-1].line == len(example(name))


def test_a_long_run_has_its_cost_after_each_request(tmp_path):
    tracker = runwire.Tracker(prices=write_json(tmp_path / "prices.json", PRICES))
    tracker.feed(jsonl([INIT, call(0)]))
    for n in range(1, 200):
        request, asked = tracker.feed(jsonl([call(n)]))
        assert (request.cost_usd, asked.id) == (pytest.approx(0.0011), f"t{n}")
        tracker.feed(jsonl([result(n, is_error=n % 2 == 0)]))
        [run] = tracker.runs()
        assert (run.input_tokens, run.tool_calls, run.tool_failures) == (
            1000 * (n + 1),
            n + 1,
            n // 2,
        )
        assert run.cost_usd == pytest.approx(0.0011 * (n + 1)) and run.models == ("m",)
    tracker.feed(jsonl([result(0, is_error=True)]))
    assert tracker.runs()[0].tool_failures == 100


def test_a_run_of_many_turns_adds_up():
    tracker, events = runwire.Tracker(), []
    for n in range(1, 30):
        usage = {"input_tokens": 100 * n, "cached_input_tokens": 0, "output_tokens": 7 * n}
        item = {"id": "item_0", "type": "agent_message", "text": f"Answer {n}"}
        turn = [
            {"type": "thread.started", "thread_id": "t"},
            {"type": "turn.started"},
            {"type": "item.completed", "item": item},
            {"type": "turn.completed", "usage": usage},
        ]
        assert tracker.feed(jsonl(turn))[-1].answer == f"Answer {n}"
        events += turn
        assert (tracker.runs()[0].input_tokens, tracker.runs()[0].output_tokens) == (100 * n, 7 * n)
    assert tracker.runs() == runwire.summarize(jsonl(events))


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "agent-code"])
def test_a_stream_that_is_sent_again_counts_once(name):
    content, tracker = jsonl(example(name)), runwire.Tracker()
    tracker.feed(content)
    [once] = tracker.runs()
    tracker.feed(content)
    assert [replace(run, line=once.line) for run in tracker.runs()] == [once]


def test_a_log_with_each_line_twice_has_each_fact_once():
    log = max(EXAMPLES.glob("claude-home/**/*.jsonl"), key=lambda path: path.stat().st_size)
    lines = log.read_bytes().splitlines(keepends=True)
    once, twice = tracked(lines)[0], tracked(line * 2 for line in lines)[0]
    assert [replace(fact, line=0) for fact in twice] == [replace(fact, line=0) for fact in once]
    assert runwire.answer(line * 2 for line in lines) == once[-1].answer
    assert {"prompt", "call", "result", "request", "end"} <= {fact.kind for fact in once}


def test_a_restart_skips_by_line():
    lines = (EXAMPLES / "streams/claude-code.jsonl").read_bytes().splitlines(keepends=True)
    whole = tracked(lines)[0]
    for stop in range(1, len(lines) + 1):
        relayed = runwire.Tracker().feed(b"".join(lines[:stop]))
        assert relayed + [fact for fact in whole if fact.line > relayed[-1].line] == whole


def test_damage_is_a_fact_and_holds_no_text():
    found, [run] = tracked([jsonl([INIT, call(1)]), b'{"secret": \n', jsonl([call(2)]), b'{"ty'])
    damage = [fact for fact in found if isinstance(fact, facts.DamageFact)]
    assert [fact.line for fact in damage] == [3, 5] and "secret" not in str(damage)
    assert (run.outcome, run.tool_calls) == ("incomplete", 2)


def test_a_turn_without_a_model_call_is_no_success():
    usage = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
    events = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]
    found, _ = tracked([jsonl([*events, {"type": "turn.completed", "usage": usage}])])
    assert (found[-1].outcome, found[-1].reason) == ("incomplete", "no model call")


def test_a_converted_stream_gives_the_facts_of_its_source():
    source = EXAMPLES / "streams/codex.jsonl"
    direct, converted = tracked([source.read_bytes()])[0], tracked(runwire.convert(source))[0]
    assert [replace(fact, line=0) for fact in converted] == [replace(f, line=0) for f in direct]


def test_nothing_is_opened_once_it_is_made():
    program = """
import sys, runwire
contents = [open(path, "rb").read() for path in sys.argv[1:]]
contents += [("noise\\n" + contents[0].decode()).encode("utf-16"), contents[0][:-9]]
trackers = [runwire.Tracker() for _ in contents]
sys.addaudithook(lambda event, args: event in ("open", "os.listdir") and print(args[0]))
for tracker, content in zip(trackers, contents):
    tracker.feed(content), tracker.runs(), tracker.close()
print(len(trackers))
"""
    printed = subprocess.check_output([sys.executable, "-c", program, *OWN], text=True)
    assert printed.splitlines() == [str(len(OWN) + 2)]


def test_misuse_is_named():
    tracker = runwire.Tracker(catalog="codex")
    with pytest.raises(TypeError, match="takes bytes, not str"):
        tracker.feed("{}")
    assert tracker.runs() == tracker.close() == tracker.close() == []
    assert [(run.outcome, run.reason) for run in tracker.runs()] == [("incomplete", "no events")]
    with pytest.raises(runwire.RunwireError, match="this Tracker is closed"):
        tracker.feed(b"{}")
    with pytest.raises(runwire.DetectionError, match="cannot tell the format"):
        tracked([b'{"unheard": "of"}\n'])
