import asyncio
import io
import json
import threading

import pytest

import runwire
from runwire.emit import Bus, Journal, Streamer
from tests.support import example


def replay(bus, events):
    journal = Journal(bus, "r")
    for event in events:
        journal.emit(event["kind"], event["payload"])
    return journal


def test_slow_subscriber_drops_but_gets_the_terminal_event():
    with Bus() as bus:
        slow, fast = bus.subscribe(3), bus.subscribe()
        replay(bus, example("productize"))
    assert ([entry.event.seq for entry in slow], slow.dropped) == ([1, 2, 10], 7)
    assert (len(list(fast)), fast.dropped) == (10, 0)
    assert list(bus.subscribe()) == []


def test_get_times_out_and_unsubscribing_ends_it():
    subscription = Bus().subscribe()
    with pytest.raises(TimeoutError):
        subscription.get(timeout=0.01)
    subscription.close()
    assert subscription.get() is None


def test_asyncio_subscriber_of_a_threaded_producer():
    bus = Bus()

    def produce():
        with bus:
            replay(bus, example("productize"))

    async def consume():
        subscription = bus.subscribe()
        threading.Timer(0.05, produce).start()
        return [entry.event.seq async for entry in subscription]

    assert asyncio.run(consume()) == list(range(1, 11))


@pytest.mark.parametrize(
    ("mode", "numbers"),
    [("text", []), ("json", [1, 2, 3, 5, 6, 7, 8, 9, 10]), ("raw-json", [*range(1, 11)])],
)
def test_streamer_modes(mode, numbers):
    with Bus() as bus, Streamer(bus, mode, out := io.StringIO()):
        replay(bus, example("productize"))
    lines = out.getvalue().splitlines()
    assert [json.loads(line)["seq"] for line in lines] == numbers
    if lines:
        report = runwire.validate(lines)
        assert (report.envelope, report.findings) == ("lean" if mode == "json" else "full", [])


def test_streamer_waits_for_a_late_terminal_event():
    streamer = Streamer(bus := Bus(), "json", out := io.StringIO(), wait=600)
    journal = replay(bus, example("productize")[:1])
    bus.close()
    threading.Timer(0.05, journal.emit, ["run.cancelled"]).start()
    streamer.join()
    assert [json.loads(line)["type"] for line in out.getvalue().splitlines()] == [
        "run.started",
        "run.cancelled",
    ]


def test_streamer_ends_quietly_without_one():
    streamer = Streamer(bus := Bus(), "json", out := io.StringIO(), wait=0.05)
    replay(bus, example("productize")[:1])
    bus.close()
    streamer.join()
    assert out.getvalue().count("\n") == 1


def test_no_terminal_event_makes_way_for_another():
    with Bus() as bus:
        subscription = bus.subscribe(3)
        for run in "abcde":
            journal = Journal(bus, run)
            journal.emit("run.started")
            journal.emit("run.failed")
    got = [(entry.event.run_id, entry.kind) for entry in subscription]
    assert (got, subscription.dropped) == ([(run, "run.failed") for run in "abcde"], 5)


def test_a_terminal_event_drops_nothing_that_has_been_read():
    subscription = (bus := Bus()).subscribe(1)
    Journal(bus, "a").emit("run.started")
    assert subscription.get().kind == "run.started"
    for run in "ab":
        Journal(bus, run).emit("run.failed")
    bus.close()
    assert (len(list(subscription)), subscription.dropped) == (2, 0)
