"""A handler runs at each line of an `emit` in turn, which no timer could be relied on to do."""

import gc
import io
import itertools
import signal
import subprocess
import sys

import pytest

import runwire
from runwire.emit import (
    AgentCodeEmitter,
    Bus,
    EmitError,
    FanOut,
    FileSink,
    Journal,
    MemorySink,
    RuntimeEmitter,
    Streamer,
    StreamSink,
)


def interrupt(call, handler, step):
    """Call `handler` as the `step`th function of `call` starts or returns. False if it had fewer.

    Those are the places where Python runs signal handlers.
    """
    steps, has_fired = itertools.count(), []

    def profile(frame, event, argument):
        if event in ("call", "c_return") and next(steps) == step:
            sys.setprofile(None)
            has_fired.append(True)
            handler()

    gc.disable()  # What a handler raises inside a finalizer is lost.
    sys.setprofile(profile)
    try:
        call()
    except SystemExit:
        assert has_fired
    finally:
        sys.setprofile(None)
        gc.enable()
    return bool(has_fired)


def at_every_step(scenario):
    scenario(-1)  # Fills the caches, so that every later call takes the same steps.
    assert len(list(itertools.takewhile(scenario, itertools.count()))) > 20


@pytest.fixture(params=["memory", "file", "stream", "bus"])
def make_sink(request, tmp_path):
    names = itertools.count()

    def make():
        match request.param:
            case "memory":
                return (memory := MemorySink()), lambda: memory.content
            case "file":
                file = FileSink(tmp_path / f"{next(names)}.jsonl")
                return file, lambda: file.close() or file.path.read_bytes()
            case "stream":
                out = io.TextIOWrapper(io.BytesIO())
                return StreamSink(out), lambda: out.flush() or out.buffer.getvalue()
        entries = (bus := Bus()).subscribe()
        return bus, lambda: bus.close() or b"".join(entry.line for entry in entries)

    return make


def test_an_event_from_a_handler_is_written_in_order(make_sink):
    def scenario(step):
        sink, content = make_sink()
        journal, told = Journal(sink, "r"), []

        def handler():
            payload = {"source": "first"}
            told.append(journal.emit("shutdown.requested", payload).seq)
            payload["source"] = "changed"
            with pytest.raises(EmitError):
                journal.emit("job.queued", {"index": -1})
            told.append(journal.emit("shutdown.draining").seq)

        if not interrupt(lambda: journal.emit("run.started"), handler, step):
            return False
        events = list(runwire.read(content(), "productize"))
        assert [event.seq for event in events] == [1, 2, 3]
        requested, draining = (events[number - 1] for number in told)
        assert (requested.payload.source, draining.kind) == ("first", "shutdown.draining")
        assert [event.ts.datetime for event in events] == sorted(e.ts.datetime for e in events)
        return True

    at_every_step(scenario)


def test_a_handler_that_exits_leaves_its_event_and_no_gap(make_sink):
    def scenario(step):
        sink, content = make_sink()
        journal = Journal(sink, "r")
        journal.emit("run.started")

        def handler():
            journal.emit("shutdown.requested")
            sys.exit(1)

        if not interrupt(lambda: journal.emit("job.queued", {"index": 0}), handler, step):
            return False
        journal.emit("run.cancelled")
        events = list(runwire.read(content()))
        assert [event.kind for event in events[-2:]] == ["shutdown.requested", "run.cancelled"]
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        return True

    at_every_step(scenario)


def test_a_handler_can_end_the_run_and_close_everything(tmp_path):
    def scenario(step):
        file, bus, out = FileSink(tmp_path / f"{step}.jsonl"), Bus(), io.StringIO()
        streamer, journal = Streamer(bus, "raw-json", out, wait=0), Journal(FanOut(file, bus), "r")

        def handler():
            journal.emit("run.cancelled")
            file.close()
            bus.close()
            streamer.join()
            sys.exit(1)

        if not interrupt(lambda: journal.emit("run.started"), handler, step):
            file.close()
            bus.close()
            return False
        last = file.path.read_text().splitlines()[-1]
        assert "run.cancelled" in last
        assert out.getvalue().splitlines()[-1] == last
        return True

    at_every_step(scenario)


def test_a_handler_gets_the_turn_that_it_is_written_in():
    def scenario(step):
        agent = AgentCodeEmitter(sink := MemorySink())
        agent.session_start("s", "m")
        if not interrupt(agent.turn_start, lambda: agent.error("stopped"), step):
            return False
        assert [(event.type, event.turn) for event in sink.events[1:]] in (
            [("error", 0), ("turn_start", 1)],
            [("turn_start", 1), ("error", 1)],
        )
        return True

    at_every_step(scenario)


def test_a_handler_can_emit_while_its_thread_reads_the_bus():
    def scenario(step):
        subscription = (bus := Bus()).subscribe()
        journal, got = Journal(bus, "r"), []

        def read():
            with pytest.raises(TimeoutError):
                while True:
                    got.append(subscription.get(timeout=0.001).kind)

        if not interrupt(read, lambda: journal.emit("shutdown.requested"), step):
            return False
        bus.close()
        assert got + [entry.kind for entry in subscription] == ["shutdown.requested"]
        return True

    at_every_step(scenario)


def test_a_sink_can_emit():
    def echo(entry):
        if entry.kind == "turn.started":
            emitter.emit("acme.seen", parent_id=entry.event.id)

    emitter = RuntimeEmitter(FanOut(echo, sink := MemorySink()))
    emitter.emit("turn.started")
    assert [(e.sequence, e.kind) for e in sink.events] == [(1, "turn.started"), (2, "acme.seen")]


def test_a_sink_can_write_elsewhere_at_once(tmp_path):
    def note(entry):
        with FileSink(tmp_path / "notes.jsonl") as file:
            emitter = RuntimeEmitter(file)
            emitter.emit("acme.seen")
            emitter.emit("acme.noted")
        seen.extend(event.kind for event in runwire.read(file.path))

    seen = []
    RuntimeEmitter(note).emit("turn.started")
    assert seen == ["acme.seen", "acme.noted"]


def test_an_exit_in_one_sink_does_not_starve_the_next():
    with pytest.raises(SystemExit):
        Journal(FanOut(sys.exit, sink := MemorySink()), "r").emit("run.started")
    assert [event.kind for event in sink.events] == ["run.started"]


FULL_PIPE = """
import signal, sys
from runwire.emit import Journal, StreamSink
journal = Journal(StreamSink(sys.stdout), "r")
def handle(*_):
    journal.emit("shutdown.requested")
    print(file=sys.stderr, flush=True)
    sys.exit(0)
signal.signal(signal.SIGALRM, handle)
journal.emit("run.started")
signal.setitimer(signal.ITIMER_REAL, 0.2)
journal.emit("shutdown.draining", {"source": "x" * 2_000_000})
signal.pause()
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
@pytest.mark.parametrize("options", [[], ["-u"]])
def test_an_exit_while_the_pipe_is_full_tears_no_line(options):
    command = [sys.executable, *options, "-c", FULL_PIPE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stderr.readline() == b"\n"
        events = list(runwire.read(child.stdout.read(), "productize"))
    assert (events[-1].kind, events[-1].seq) == ("shutdown.requested", len(events))


TIMER = """
import signal, sys, threading
from runwire.emit import Bus, FanOut, FileSink, Journal, StreamSink
(bus := Bus()).subscribe()
journal, count = Journal(FanOut(FileSink(sys.argv[1]), StreamSink(sys.stdout), bus), "r"), 0
def handle(*_):
    global count
    journal.emit("shutdown.requested")
    count += 1
def work():
    while count < 200:
        journal.emit("job.queued", {"index": 0})
signal.signal(signal.SIGALRM, handle)
journal.emit("run.started")
(thread := threading.Thread(target=work)).start()
while count < 200:
    before = count
    signal.setitimer(signal.ITIMER_REAL, 0.0003)
    while count == before:
        journal.emit("job.queued", {"index": 0})
thread.join()
journal.emit("run.cancelled")
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_real_signals_beside_a_thread(tmp_path):
    path = tmp_path / "events.jsonl"
    printed = subprocess.check_output([sys.executable, "-c", TIMER, path], timeout=120)
    assert printed == path.read_bytes()
    assert printed.count(b"shutdown.requested") == 200
    assert runwire.validate(printed).findings == []
