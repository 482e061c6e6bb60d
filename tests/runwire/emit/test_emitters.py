import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

import runwire
from runwire.emit import (
    AgentCodeEmitter,
    EmitError,
    FanOut,
    FileSink,
    Journal,
    MemorySink,
    RuntimeEmitter,
    Sequencer,
    new_turn_id,
)
from runwire.events import agent_code, productize
from runwire.events import runtime_events as runtime


def in_threads(work):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1600)))


def test_file_order_is_sequence_order_under_threads(tmp_path):
    with FileSink(tmp_path / "s.jsonl") as sink:
        emitters = [RuntimeEmitter(sink, session_id="s") for _ in range(2)]
        in_threads(lambda n: emitters[n % 2].emit(runtime.StdoutLinePayload(line=str(n))))
        emitters[0].emit("process.exited")
    assert [event.sequence for event in runwire.read(sink.path)] == list(range(1, 1602))
    assert runwire.validate(sink.path).findings == []


def test_runtime_options_and_process_updates():
    clock = lambda: datetime(2026, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))  # noqa: E731
    emitter = RuntimeEmitter(
        sink := MemorySink(), app="a", clock=clock, process=runtime.Process(pid=7)
    )
    first = emitter.emit("acme.thing", [1, None], id="e1", turn_id=new_turn_id(), raw_offset=0)
    emitter.set_provider_session_id("p")
    second = emitter.emit("session.ready", parent_id=first.id)
    third = emitter.emit("session.ready", None, process=runtime.Process(provider="x"))
    assert (first.kind, first.payload, first.raw_offset) == ("acme.thing", [1, None], 0)
    assert first.time == "2026-01-01T00:00:00Z"
    assert re.fullmatch(
        r"ses_[0-9a-f]{32} turn_[0-9a-f]{32} evt_[0-9a-f]{32}",
        f"{first.session_id} {first.turn_id} {second.id}",
    )
    assert (first.process.provider_session_id, second.process.provider_session_id) == (None, "p")
    assert (second.parent_id, second.process.pid, third.process.pid) == ("e1", 7, None)
    assert (second.payload, third.payload) == (runtime.ABSENT, None)
    assert sink.events == [first, second, third]


def test_sequencer_counts_each_session_apart():
    sequencer = Sequencer()
    assert [sequencer.next(session) for session in "aab"] == [1, 2, 1]
    sequencer.forget("a")
    assert sequencer.next("a") == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([productize.JobFailedPayload(index=-1)], "/payload/index: must be at least 0"),
        ([productize.JobFailedPayload(index="0")], "expected an integer"),
        (["job.failed"], "is missing"),
        (["x", {"a": float("nan")}], "cannot be encoded"),
        (["x", {"a": b"bytes"}], "cannot be encoded"),
        (["x", {"a": "\ud83d"}], "surrogate"),
        (["x", {"a": json.loads("[" * 130 + "]" * 130)}], "127 levels"),
        ([productize.Usage()], "payload class"),
    ],
)
def test_a_refused_event_takes_no_number(arguments, words):
    journal = Journal(sink := MemorySink(), "r")
    with pytest.raises(EmitError, match=words):
        journal.emit(*arguments)
    assert journal.emit(productize.RunStartedPayload()).seq == 1
    assert len(sink.entries) == 1


def test_kinds_that_share_a_payload_shape_stay_apart():
    journal = Journal(MemorySink(), "r")
    assert journal.emit(productize.ReviewWatchCleanPayload(pr="1")).kind == "review.watch_clean"


def test_fan_out_tries_every_sink_and_does_not_reuse_the_number():
    def broken(entry):
        if entry.kind == "run.started":
            raise OSError("no")

    journal = Journal(FanOut(broken, sink := MemorySink(), broken), "r")
    with pytest.raises(ExceptionGroup) as failure:
        journal.emit("run.started")
    journal.emit("run.completed")
    assert len(failure.value.exceptions) == 2
    assert [event.seq for event in sink.events] == [1, 2]


def test_agent_code_writes_all_types_and_notifies():
    notices, people = [], io.StringIO()
    agent = AgentCodeEmitter(sink := MemorySink(), stderr=people, on_notification=notices.append)
    agent.session_start("s1", "m", os="linux")
    agent.turn_start()
    agent.thinking("t")
    agent.tool_call("Bash", None)
    agent.permission_denied("Bash", "no")
    agent.tool_result("Bash", "no", is_error=True)
    agent.turn_start()
    agent.warning("routine\n\x1b[2J")
    agent.warning("nearly full", notify="context_full")
    agent.compact(5)
    agent.error("e")
    assert agent.emit(agent_code.TextDeltaEvent(content="a", turn=99)).turn == 2
    agent.turn_complete(1, 2, 0.5)
    assert agent.session_end(0.5).turns == 2
    assert (
        runwire.validate(sink.content, require=runwire.load_catalog("agent-code").kinds).findings
        == []
    )
    assert people.getvalue() == "routine\\n\\x1b[2J\nnearly full\ncompacted: freed ~5 tokens\n"
    assert [(n.notification_type, n.session_id, n.message) for n in notices] == [
        ("context_full", "s1", "nearly full")
    ]


def test_agent_code_notifies_without_a_warning_and_by_type():
    every, limits, own, people = [], [], [], io.StringIO()
    agent = AgentCodeEmitter(sink := MemorySink(), stderr=people, on_notification=every.append)
    agent.on_notification(limits.append, "budget_limit")
    agent.on_notification(own.append, notification_type="idle")
    agent.session_start("s1", "m")
    asked = agent.notify("permission_request", "May I?")
    agent.notify("budget_limit", "Spent", title="Stop")
    agent.notify("idle", "Waiting")
    assert ([event.type for event in sink.events], people.getvalue()) == (["session_start"], "")
    assert (asked.session_id, asked.message, asked.title) == ("s1", "May I?", None)
    agent.warning("Over", notify="budget_limit")
    assert [(n.message, n.title) for n in limits] == [("Spent", "Stop"), ("Over", "Budget limit")]
    assert [n.extra for n in own] == [{"message": "Waiting", "title": None}]
    assert every == [asked, limits[0], own[0], limits[1]]


@pytest.mark.parametrize("arguments", [("", "m"), (None, "m"), ("idle", 1), ("idle", "m", 2)])
def test_agent_code_refuses_a_faulty_notification(arguments):
    with pytest.raises(runwire.errors.EmitError, match="notify: "):
        AgentCodeEmitter(MemorySink()).notify(*arguments)


def test_agent_code_turns_never_fall_under_threads():
    agent = AgentCodeEmitter(sink := MemorySink())
    agent.session_start("s", "m")
    in_threads(lambda n: agent.text_delta("x") if n % 3 else agent.turn_start())
    agent.session_end(0)
    assert runwire.validate(sink.content).findings == []


def test_an_integer_field_never_gets_a_fraction_or_an_exponent():
    agent = AgentCodeEmitter(sink := MemorySink())
    agent.turn_start()
    agent.turn_complete(12.0, 1e16, 3.0)
    agent.tool_call("Bash", {"timeout": 2.0})
    Journal(sink, "r").emit("job.queued", {"index": 12.0, "name": "1.0,", "unknown": [5.0]})
    RuntimeEmitter(sink).emit("process.exited", {"exit_code": 2.0}, raw_offset=7.0)
    _, turn, call, job, exited = (json.loads(e.line, parse_float=str) for e in sink.entries)
    assert (turn["input_tokens"], turn["output_tokens"], turn["cost_usd"]) == (12, 10**16, "3.0")
    assert call["input"] == {"timeout": "2.0"}
    assert job["payload"] == {"index": 12, "name": "1.0,", "unknown": ["5.0"]}
    assert list(job) == ["schema_version", "run_id", "seq", "ts", "kind", "payload"]
    assert (exited["raw_offset"], exited["payload"]) == (7, {"exit_code": 2})


def test_a_datetime_is_written_as_a_time():
    moment = datetime(2026, 1, 1, 1, 0, 0, 500_000, timezone(timedelta(hours=1)))
    agent = AgentCodeEmitter(sink := MemorySink())
    assert agent.session_start("s", "m", timestamp=moment).timestamp.datetime == moment
    Journal(sink, "r").emit("acme.thing", {"at": [moment]})
    assert sink.content.count(b'"2026-01-01T00:00:00.500000Z"') == 2


@pytest.mark.parametrize("kind", [(), ("agent.delta",), ("acme.delta",)])
def test_a_payload_class_is_held_to_its_convention(kind):
    emitter = RuntimeEmitter(MemorySink())
    with pytest.raises(EmitError, match="/payload/content: expected a string, got an integer"):
        emitter.emit(*kind, runtime.AgentDeltaPayload(content=5))
    assert emitter.emit("agent.delta", {"content": 5}).sequence == 1
    assert emitter.emit(runtime.AgentDeltaPayload(content="", extra={"mine": 1})).sequence == 2
